"""What a model gave for the cases. Each of the five kinds of output is a type.

| One class a case   | Any number of labels a case |
|--------------------|-----------------------------|
| `PredictedClasses` | `PredictedLabels`           |
| `BinaryScore`      |                             |
| `ClassScores`      | `LabelScores`               |

The first row are `Answers`, which can be counted as they are. Scores become answers at a threshold.
"""

from fourfold._data.predictions.answers import Answers, PredictedClasses, PredictedLabels
from fourfold._data.predictions.base import AllRows, Predictions, StatisticKind, Threshold
from fourfold._data.predictions.binary_score import BinaryScore
from fourfold._data.predictions.scores_by_class import ClassScores, LabelScores, ScoresByClass

__all__ = [
    "AllRows",
    "Answers",
    "BinaryScore",
    "ClassScores",
    "LabelScores",
    "PredictedClasses",
    "PredictedLabels",
    "Predictions",
    "ScoresByClass",
    "StatisticKind",
    "Threshold",
]
