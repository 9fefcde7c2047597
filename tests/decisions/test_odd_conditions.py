"""Requirements and checks that can be read, but that hardly anyone would write."""

import pytest

import fourfold as ff

TRUTH = [1, 1, 0, 0, 1]
SCORES = [0.9, 0.4, 0.6, 0.2, 0.4]
CLASSES = [0, 1, 2, 2, 1]


def shown_rule(check):
    """The text that a report gives for a check."""
    return ff.evaluate(TRUTH, y_score=SCORES, cost_fn=2, check=check).to_dict()["checks"][0]["rule"]


@pytest.mark.parametrize("check", ["recall>=1e-99%", f"cost<{'9' * 40}e99"])
def test_a_shown_rule_can_be_typed_back_in(check):
    assert shown_rule(shown_rule(check)) == shown_rule(check)


def test_a_bound_past_any_float():
    with pytest.raises(ff.InputError, match="smaller number"):
        shown_rule("cost<1e999")


def test_an_average_of_a_lone_area_is_refused_in_a_comparison():
    with pytest.raises(ff.InputError, match="weighted_roc_auc"):
        ff.compare(TRUTH, y_score=(SCORES, TRUTH), check="weighted_roc_auc>0")


def test_ratios_that_are_infinite_in_both_resamples_give_no_warning():
    comparison = ff.compare(CLASSES, y_pred=(TRUTH, CLASSES), check="macro_lr_negative>0").to_dict()
    assert not comparison["passed"]
