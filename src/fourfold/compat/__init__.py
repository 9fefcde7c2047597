"""scikit-learn's classification metrics, with its signatures and its conventions.

Only the import changes. Here, and only here, an undefined value is 0 with a warning.

>>> from fourfold.compat import f1_score
>>> f1_score([1, 1, 0, 0], [1, 0, 1, 0])
0.5
"""

from fourfold.compat._agreement import (
    accuracy_score,
    balanced_accuracy_score,
    cohen_kappa_score,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)
from fourfold.compat._areas import average_precision_score, roc_auc_score
from fourfold.compat._curves import precision_recall_curve, roc_curve
from fourfold.compat._matrices import confusion_matrix, multilabel_confusion_matrix
from fourfold.compat._probabilities import brier_score_loss, log_loss, top_k_accuracy_score
from fourfold.compat._ratios import (
    f1_score,
    fbeta_score,
    jaccard_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from fourfold.compat._summary import classification_report

__all__ = [
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "top_k_accuracy_score",
    "zero_one_loss",
]
