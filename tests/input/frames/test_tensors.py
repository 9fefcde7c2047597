"""Stand-ins that refuse what the real PyTorch and JAX refuse, so neither need be installed."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import fourfold as ff

TRUTH, SCORE = np.array([1, 1, 0, 0]), np.array([0.75, 0.25, 0.5, 0.125], np.float32)


@dataclass
class Tensor:
    __module__ = "torch"

    values: np.ndarray
    dtype: str = "torch.float32"
    requires_grad: bool = False
    device: str = "cpu"

    def detach(self):
        return replace(self, requires_grad=False)

    def cpu(self):
        return replace(self, device="cpu")

    def to_dense(self):
        return self

    def float(self):
        return replace(self, dtype="torch.float32")

    def is_floating_point(self):
        return "float" in self.dtype

    def numpy(self, *_, **__):
        if self.requires_grad or self.device != "cpu" or self.dtype == "torch.bfloat16":
            raise TypeError("NumPy cannot hold this tensor.")
        return self.values

    __array__ = numpy

    @property
    def shape(self):
        return self.values.shape

    @property
    def ndim(self):
        return self.values.ndim

    def item(self):
        return self.values.item()

    def __iter__(self):
        return (replace(self, values=np.asarray(value)) for value in self.values)


class Parameter(Tensor):
    pass


class JaxArray:
    def __init__(self, values):
        self.values = values.copy()
        self.values.flags.writeable = False

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize(
    "score",
    [
        Tensor(SCORE, requires_grad=True),
        Tensor(SCORE, "torch.bfloat16"),
        Tensor(SCORE[:, None], "torch.bfloat16", requires_grad=True, device="cuda:0"),
        Parameter(SCORE, requires_grad=True),
        list(Tensor(SCORE, requires_grad=True, device="cuda:0")),
        list(Tensor(SCORE[:, None], requires_grad=True, device="cuda:0")),
        JaxArray(SCORE),
    ],
)
def test_tensors_as_scores(score):
    truth = Tensor(TRUTH, "torch.int64", device="cuda:0")
    report = ff.evaluate(truth, y_score=score).to_dict()
    assert report["counts"] == {"tp": 1, "fp": 1, "fn": 1, "tn": 1}
    assert report["metrics"]["roc_auc"]["value"] == 0.75
