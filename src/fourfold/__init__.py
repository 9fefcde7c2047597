"""Evaluate a classifier from its predictions."""

from fourfold._analysis.thresholds import choose_threshold
from fourfold._tables.counts import Counts
from fourfold._tables.matrix import ConfusionMatrix
from fourfold._tables.sweep import Sweep
from fourfold.errors import InputError

__version__ = "0.1.0"
