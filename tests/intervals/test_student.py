"""Student's t is SciPy's, which a plain report does not wait for."""

import subprocess
import sys
from math import inf

import pytest
from running import EXAMPLES
from scipy import stats

from fourfold._intervals.student import critical_value


@pytest.mark.parametrize("tail", [0.4999, 0.25, 0.05, 0.025, 0.005, 0.001, 1e-7])
def test_critical_values(tail):
    for freedom in (1, 3.9, 4, 4.5, 7, 30, 299.9, 300.1, 1e4, 5e6, 1e15, inf):
        expected = stats.t.isf(tail, freedom)
        assert critical_value(freedom, tail) == pytest.approx(expected, rel=1e-9)


def test_the_usual_critical_values_need_no_scipy(monkeypatch):
    expected = stats.t.isf(0.001, 4)
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    assert critical_value(4, 0.001) == pytest.approx(expected)


def test_a_plain_report_does_not_import_scipy():
    program = (
        f"import sys, fourfold; str(fourfold.evaluate(data={str(EXAMPLES / 'fraud.csv')!r})); "
        "sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
