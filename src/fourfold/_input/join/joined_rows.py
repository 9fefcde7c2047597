"""The rows of the predictions and of the truth that make up each case of a join."""

from collections.abc import Sequence

from fourfold._data.accounting import RowAccount
from fourfold._kernels import Array
from fourfold._support.findings import Finding
from fourfold._support.records import record


@record()
class JoinedRows:
    """Each joined case's row among the predictions and among the truths."""

    model_rows: Array
    """It is -1 for a case without a prediction."""
    truth_rows: Array
    """It is -1 for a case that nobody labelled."""
    account: RowAccount
    """The rows read and left out: the predictions', and the true rows that lack a prediction."""
    notes: Sequence[Finding] = ()
