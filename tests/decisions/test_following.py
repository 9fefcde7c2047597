"""A decision is judged on new cases by its own rule, and cases that it is not for are refused."""

import numpy as np
import pytest

import fourfold as ff
from fourfold._api.decision import rule_of
from fourfold._decisions.saved_rule import options_for_cases, options_from_rule
from fourfold._options import Options, PerRow

from .cases import analysed, refusal_of

TRUTH = [1, 1, 0, 0]
CHANCES = [0.9, 0.4, 0.6, 0.2]
AMOUNTS = [10, 20, 30, 40]
MATRIX = {0: {0: 0, 1: 1}, 1: {0: 5, 1: 0}}
LOGITS = np.array([[0, 2], [1, 0], [0, 1], [2, 0]])


def decided(truth=TRUTH, y_score=CHANCES, **options):
    """The decision of a report with these options."""
    return ff.evaluate(truth, y_score=y_score, interval="none", **options).decision


def judged(decision, truth=TRUTH, y_score=CHANCES, **options):
    """The report that judges a saved decision."""
    return ff.evaluate(truth, y_score=y_score, threshold=decision, interval="none", **options)


def followed(decision, *, has_rows=True, **given):
    """The options that apply a decision's rule, on top of the options given."""
    return options_from_rule(rule_of(decision), Options.read(given), has_rows=has_rows)


class TestWhatComesFromTheDecision:
    def test_its_threshold_is_kept_though_another_would_now_be_cheaper(self):
        report = judged(decided(cost_fp=2, cost_fn=10), y_score=[0.9, 0.1, 0.35, 0.05])
        assert (report.to_dict()["threshold"], report.metric("cost")) == (0.3, 2 + 10)

    def test_its_requirements_are_held(self):
        decision = decided(require="recall>=1")
        assert list(map(str, followed(decision).require)) == ["recall>=1"]
        assert judged(decision).passed
        assert not judged(decision, y_score=[0.9, 0.1, 0.6, 0.2]).passed

    def test_so_are_its_positive_class_direction_order_of_labels_and_logits(self):
        truth = ["ill", "ill", "well", "well"]
        reading = {"pos_label": "ill", "labels": ["well", "ill"], "lower_is_positive": True}
        decision = decided(truth, [-2, 1, -1, 2], cost_fn=3, logits=True, **reading)
        options = followed(decision)
        assert {name: getattr(options, name) for name in reading} == reading
        assert options.logits

    def test_a_counted_table_has_already_been_read(self):
        decision = decided(cost_fn=3, logits=True, lower_is_positive=True, labels=[1, 0])
        options = followed(decision, has_rows=False)
        assert (options.logits, options.lower_is_positive, options.labels) == (False, False, None)

    def test_a_plain_decision_adds_no_way_of_reading(self):
        options = followed(decided(cost_fn=3))
        assert (options.logits, options.lower_is_positive, options.labels) == (False, False, None)

    def test_what_is_given_beside_it_counts(self):
        decision = decided(cost_fp=2, cost_fn=3, prevalence=0.25)
        given = {"cost_fp": 5, "cost_fn": 0, "prevalence": 0.1, "pos_label": 0, "labels": [1, 0]}
        given |= {"logits": True, "lower_is_positive": True}
        options = followed(decision, **given)
        saved = followed(decision)
        assert {name: getattr(options, name) for name in given} == given
        assert (saved.cost_fp, saved.cost_fn, saved.prevalence) == (2, 3, 0.25)

    def test_its_objective_is_kept_unless_costs_are_given(self):
        def aims(decision, **given):
            options = followed(decision, **given)
            return [aim and aim.name for aim in (options.maximize, options.minimize)]

        highest = decided(maximize="f1")
        assert aims(highest) == ["f1", None]
        assert aims(decided(minimize="fpr")) == [None, "fpr"]
        assert aims(highest, cost_fp=2) == aims(highest, cost_fn=2) == [None, None]
        assert aims(decided(cost_fn=2)) == [None, None]

    def test_it_ranks_by_the_expected_saving_again(self):
        decision = decided(cost_fp=5, cost_fn=AMOUNTS, expected_saving=True)
        # The savings were 8.5, 5, 16 and 4, so the threshold lies between 4 and 5.
        assert judged(decision, cost_fn=[1, 20, 30, 100]).metric("cost") == 1 + 5 + 5

    def test_it_acts_by_its_cost_matrix_again(self):
        assert judged(decided(cost_matrix=MATRIX), y_score=[0.2, 0.1, 0.3, 0.1]).metric("cost") == 6

    @pytest.mark.parametrize("name", ["cost_fp", "cost_fn"])
    def test_a_column_of_costs_that_it_named_is_used_unless_a_cost_is_given(self, name):
        decision = decided(**{name: AMOUNTS})
        predictions = analysed(TRUTH, CHANCES, **{name: AMOUNTS}).predictions
        options = options_for_cases(predictions, followed(decision))
        costs = {"cost_fp": options.cost_fp, "cost_fn": options.cost_fn}
        assert isinstance(costs.pop(name), PerRow)
        assert list(costs.values()) == [None]
        assert getattr(options_for_cases(predictions, followed(decision, **{name: 7})), name) == 7


class TestOptionsThatWouldChangeIt:
    @pytest.mark.parametrize(
        ("made_with", "name", "value"),
        [
            ({"cost_fn": 2}, "maximize", "f1"),
            ({"cost_fn": 2}, "require", "recall>=0.5"),
            ({"cost_matrix": MATRIX}, "cost_fp", 2),
            ({"cost_matrix": MATRIX}, "cost_fn", 2),
            ({"cost_matrix": MATRIX}, "prevalence", 0.1),
        ],
    )
    def test_nothing_is_tuned(self, made_with, name, value):
        assert refusal_of(judged, decided(**made_with), **{name: value}) == (
            f"A saved decision is judged as it is, so {name}= does not apply. Leave it out. To "
            "test something more, use check=."
        )

    @pytest.mark.parametrize(("name", "other"), [("cost_fp", "cost_fn"), ("cost_fn", "cost_fp")])
    def test_the_costs_that_it_ranks_by_may_be_repeated_but_not_changed(self, name, other):
        decision = decided(expected_saving=True, **{name: 3})
        options = followed(decision, **{name: 3, other: 1})
        assert (getattr(options, name), getattr(options, other)) == (3, 1)
        for changed in (name, other):
            assert refusal_of(judged, decision, **{changed: 2}) == (
                f"The decision ranks the cases by its own costs, so another {changed}= would make "
                "it another rule. Leave it out, or choose a new decision."
            )


class TestCasesThatItIsNotFor:
    @pytest.mark.parametrize("name", ["cost_fp", "cost_fn"])
    def test_costs_by_row_must_be_given_again(self, name):
        assert refusal_of(judged, decided(**{name: AMOUNTS})) == (
            f"In the decision, each case has its own cost. Give that with {name}=, as a column or "
            "as one number for all."
        )

    def test_a_cost_matrix_needs_probabilities(self):
        message = refusal_of(judged, decided(cost_matrix=MATRIX), y_score=[9, 4, 6, 2])
        assert message.startswith("The decision acts on the probabilities of 0 and 1, but ")
        assert "between 0 and 1" in message
        assert message.endswith(". Give them with y_score=.")

    def test_a_cost_matrix_knows_only_its_own_classes(self):
        assert refusal_of(judged, decided(cost_matrix=MATRIX), [1, 1, 2, 2]) == (
            "The decision is for 0 and 1, and these cases also have 2. Rename them with relabel=."
        )

    def test_a_threshold_is_for_one_positive_class(self):
        assert refusal_of(judged, decided(cost_fn=2), pos_label=0) == (
            "The decision flags 1, but here the positive class is 0. Leave out pos_label=, or "
            "rename the classes with relabel=."
        )

    @pytest.mark.parametrize(("lower", "flagged"), [(True, "low"), (False, "high")])
    def test_a_threshold_is_for_one_direction(self, lower, flagged):
        decision = decided(cost_fn=2, lower_is_positive=lower)
        turned = ff.Sweep.from_scores(TRUTH, CHANCES, lower_is_positive=not lower)
        assert refusal_of(judged, decision, turned, None) == (
            f"The decision flags {flagged} scores, and these were given the other way round. "
            "Check lower_is_positive=True."
        )

    @pytest.mark.parametrize(
        ("logits", "others", "wanted"),
        [
            (LOGITS, LOGITS[:, 1], "a logit for each class"),
            (LOGITS[:, 1], LOGITS, "one logit a case"),
        ],
    )
    def test_logits_must_come_in_the_same_shape(self, logits, others, wanted):
        decision = decided(y_score=logits, logits=True, cost_fn=9)
        assert judged(decision, y_score=logits).metric("recall") == 1
        assert refusal_of(judged, decision, y_score=others) == (
            f"The decision takes {wanted}. Give that with y_score=."
        )

    def test_a_counted_table_holds_probabilities_whatever_they_were_made_of(self):
        decision = decided(y_score=LOGITS, logits=True, cost_fn=9)
        assert judged(decision, ff.Sweep.from_scores([1, 0], [1, 0]), None).metric("cost") == 0
