"""A report's check is judged on the value, and says so when the interval leaves it open."""

import numpy as np
import pytest

import fourfold as ff


def answer(**options):
    """The opening sentence for 900 positives that are all caught, with 250 false alarms."""
    report = ff.evaluate([1, 0, 0], [1, 1, 0], count=[900, 250, 180], **options)
    assert report.passed
    return " ".join(str(report).split()).partition(" The model")[0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"check": "recall>=0.99"}, "The check passed."),
        (
            {"check": "recall>=0.99", "sample_weight": [1, 1, 50]},
            "The check passed, but not beyond noise: recall may be as low as 0.824.",
        ),
        (
            {"check": ["recall>=0.99", "fpr<=0.6", "precision>=0.77"]},
            "All checks passed, but not beyond noise: fpr may be as high as 0.627 and precision "
            "may be as low as 0.758.",
        ),
        ({"check": "precision>=0.77", "interval": "none"}, "The check passed."),
    ],
)
def test_a_passed_check_names_the_end_that_would_fail_it(options, expected):
    assert answer(**options) == expected


@pytest.mark.parametrize(("largest", "expected"), [(10, []), (300, ["too_few_groups"])])
def test_many_groups_are_too_few_if_one_outweighs_the_rest(largest, expected):
    group = np.arange(30).repeat([largest] + [10] * 29)
    truth = np.arange(len(group)) % 2
    report = ff.evaluate(truth, truth ^ (np.arange(len(group)) % 7 == 0), group=group)
    assert [finding.code for finding in report.findings] == expected


def test_a_check_on_too_few_groups_is_inconclusive():
    truth = np.arange(90) % 2
    old = truth ^ (np.arange(90) < 20)
    found = ff.compare(truth, (old, truth), group=np.arange(90) // 30, check="accuracy>=0")
    assert not found.passed
    assert "does not pass: there are too few groups" in " ".join(str(found).split())
