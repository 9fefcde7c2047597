"""The parts that a column can play in an evaluation."""

from enum import StrEnum


class Role(StrEnum):
    """What a column is used for. Saved decisions store the values, so those must not change."""

    TRUTH = "truth"
    PREDS = "preds"
    SCORES = "scores"
    CONFIDENCE = "confidence"
    WEIGHT = "weight"
    COUNT = "count"
    COST_FP = "cost_fp"
    COST_FN = "cost_fn"
    BY = "by"
    """A column of `by=` whose values are the slices."""
    BY_DATES = "by_dates"
    """A column of `by=` that is cut into periods."""
    BY_NUMBERS = "by_numbers"
    """A column of `by=` that is cut into ranges."""
    SEARCHED = "searched"
    """A column of categories or dates in which weak slices are searched for."""
    SEARCHED_NUMBERS = "searched_numbers"
    """A column of numbers in which weak slices are searched for."""
    SHOW = "show"
    GROUP = "group"
    ID = "id"
    FOLD = "fold"
    RUN = "run"
    MODEL = "model"
    STRATUM = "stratum"
    STRATUM_SIZE = "stratum_size"

    # The roles below serve only while a source is read, and never reach the checked rows.
    SCORE_CLASSES = "score_classes"
    """A column that lists the class of each score in a row's list of scores."""
    INSPECTED = "inspected"
    """A column that is loaded only to see what it holds."""
    IN_SAMPLE = "in_sample"
    """A column that marks the rows which a cluster drew for a sample."""

    @property
    def argument(self) -> str:
        """The name of the option that gives the columns of this role, such as "y_true"."""
        return _ARGUMENTS.get(self, self.value)


_ARGUMENTS = {
    Role.TRUTH: "y_true",
    Role.PREDS: "y_pred",
    Role.SCORES: "y_score",
    Role.WEIGHT: "sample_weight",
    Role.BY_DATES: "by",
    Role.BY_NUMBERS: "by",
    Role.SEARCHED: "find_slices",
    Role.SEARCHED_NUMBERS: "find_slices",
    Role.STRATUM: "strata",
    Role.STRATUM_SIZE: "strata",
}

CLASS_ROLES = (Role.TRUTH, Role.PREDS)
"""The roles whose values are classes."""
OUTPUT_ROLES = (Role.PREDS, Role.SCORES)
"""The roles of a model's output, of which it needs at least one."""
COSTS = (Role.COST_FP, Role.COST_FN)
"""The roles of the costs that differ from row to row."""
STRATA = (Role.STRATUM, Role.STRATUM_SIZE)
"""The roles of the columns of `strata=`. A sheet to label has a column named after each."""
SLICING = (Role.BY, Role.BY_DATES, Role.BY_NUMBERS)
"""The roles of the columns of `by=`."""
SEARCHED = (Role.SEARCHED, Role.SEARCHED_NUMBERS)
"""The roles of the columns in which weak slices are searched for."""
DESCRIBING = (*SLICING, *SEARCHED, Role.SHOW)
"""The roles that only describe the cases, and so may be blank."""
