"""Which threshold a report is at, and how a choice describes itself."""

import numpy as np
import pytest
from strategies import close_to

import fourfold as ff
from fourfold._decisions.choice import InfeasibleError

from .cases import analysed, refusal_of

TRUTH = [1, 1, 0, 0]
CHANCES = [0.9, 0.4, 0.6, 0.2]


def threshold_of(scores=CHANCES, **options):
    """The threshold that a report with these options is at."""
    return analysed(TRUTH, scores, **options).threshold


class TestOneScore:
    @pytest.mark.parametrize(
        ("options", "value", "source", "chosen", "is_fitted"),
        [
            ({}, 0.5, "default", None, False),
            ({"scores": [9, 7, 3, 2]}, 5, "data", 5, True),
            ({"cost_fn": 9}, 0.3, "chosen", 0.3, True),
            ({"threshold": 0.7}, 0.7, "given", None, False),
            ({"threshold": [0.7, 0.1]}, 0.7, "given", None, False),
            ({"threshold": 0.7, "y_pred": TRUTH}, 0.7, "given", None, False),
            ({"threshold": 0.7, "cost_fn": 9}, 0.7, "given", 0.3, False),
        ],
    )
    def test_it_is_the_given_one_else_the_chosen_one_else_the_default(
        self, options, value, source, chosen, is_fitted
    ):
        at = threshold_of(**options)
        assert (at.value, at.source, at.is_fitted) == (value, source, is_fitted)
        assert (at.choice and at.choice.threshold, at.unmet) == (chosen, ())
        if chosen:
            assert at.points.raw[at.choice.index].tp == at.choice.counts.tp == 2

    def test_beside_predictions_there_is_no_default(self):
        assert threshold_of(y_pred=TRUTH) is None

    def test_a_given_one_lists_the_requirements_that_it_misses(self):
        at = threshold_of(threshold=0.7, require=["recall>=1", "fpr<=0.5", "flagged>=2"])
        assert at.unmet == ("recall>=1", "flagged>=2")

    def test_a_saved_one_is_not_chosen_again_but_can_be_priced_at_every_cut(self):
        options = {"y_score": CHANCES, "interval": "none"}
        decision = ff.evaluate(TRUTH, cost_fn=9, prevalence=0.25, **options).decision
        at = ff.evaluate(TRUTH, threshold=decision, **options)._analysis.threshold
        assert (at.value, at.source, at.choice, at.is_fitted) == (0.3, "saved", None, False)
        assert at.points.counts.tp == close_to([0, 0.5, 0.5, 1, 1])


class TestAChoice:
    def test_as_json_it_has_its_goal_its_place_and_its_ties(self):
        assert threshold_of(maximize="recall").choice.to_dict() == {
            "objective": "recall",
            "direction": "maximize",
            "threshold": 0.4,
            "value": 1,
            "counts": {"tp": 2, "fp": 1, "fn": 0, "tn": 1},
            "ties": [[None, 0.4]],
        }

    def test_as_json_it_says_how_it_does_by_each_requirement(self):
        decision = threshold_of(require=["recall>=1", "precision>=0.9"]).choice.to_dict()
        assert (decision["direction"], decision["feasible"]) == ("minimize", False)
        assert decision["requirements"] == [
            {"rule": "recall>=1", "metric": "recall", "value": 1, "met": True},
            {"rule": "precision>=0.9", "metric": "precision", "value": 2 / 3, "met": False},
        ]

    def test_a_refusal_gives_every_value_at_the_closest_threshold(self):
        assert threshold_of(require=["recall>=1", "precision>=0.9"]).choice.refusal == (
            "No threshold meets recall>=1 and precision>=0.9. The closest is 0.3, where recall is "
            "1 and precision is 0.6667. Relax a requirement."
        )
        undefined = analysed([0, 0], [0.2, 0.4], require="recall>=0.5").choice
        assert "where recall is undefined. " in undefined.refusal

    def test_an_objective_that_is_never_defined_is_refused_with_the_reason(self):
        message = refusal_of(analysed, [1, 1], [0.2, 0.4], maximize="specificity")
        assert message.startswith("specificity is undefined at every threshold: with all flagged, ")
        assert "negative" in message

    def test_a_prevalence_needs_both_classes(self):
        with pytest.raises(ff.InputError, match="prevalence="):
            analysed([1, 1], [0.2, 0.4], maximize="f1", prevalence=0.5)


class TestWhatItIsChosenFor:
    @pytest.mark.parametrize(
        ("options", "title", "shown"),
        [
            ({"cost_fn": 2}, "Cost", "0.25"),
            ({"require": "cost<=9"}, "Cost", "0.25"),
            ({"require": "recall>0", "check": "cost<=9"}, "Cost", "0.25"),
            ({"require": "recall>0", "check": "recall>0"}, "Number of errors", "0.25"),
            ({"maximize": "recall"}, "Recall", "0.250"),
        ],
    )
    def test_errors_are_called_a_cost_only_if_costs_were_spoken_of(self, options, title, shown):
        objective = analysed(TRUTH, CHANCES, **options).goal.objective
        assert (objective.title, objective.formatted(0.25)) == (title, shown)

    @pytest.mark.parametrize(("name", "value"), [("precision[0]", 1), ("precision[1]", 2 / 3)])
    def test_a_metric_may_be_of_either_class(self, name, value):
        assert threshold_of(maximize=name, require="flagged>=3").choice.value == close_to(value)

    @pytest.mark.parametrize("threshold", [0.25, [0.25, 0.75]])
    def test_net_benefit_is_at_the_risk_that_the_given_threshold_stands_for(self, threshold):
        choice = threshold_of(maximize="net_benefit", threshold=threshold).choice
        assert choice.value == close_to((2 - 1 / 3) / 4)

    @pytest.mark.parametrize("threshold", [None, 0.0, 1.0, 1.5])
    def test_without_such_a_risk_it_is_refused(self, threshold):
        assert refusal_of(threshold_of, maximize="net_benefit", threshold=threshold) == (
            "net_benefit weighs a false alarm by the threshold, so choosing by it would just lower "
            "that. Name the risk at which you would act, as in net_benefit_0.1."
        )

    @pytest.mark.parametrize("name", ["roc_auc", "samples_f1"])
    def test_so_is_a_metric_that_takes_more_than_the_four_counts(self, name):
        assert refusal_of(threshold_of, maximize=name) == (
            f"{name} comes from more than the four counts, so it cannot be used to choose a "
            "threshold. Use a metric such as f1, recall, precision, youden or balanced_accuracy."
        )

    @pytest.mark.parametrize("direction", ["maximize", "minimize"])
    def test_costs_beside_a_metric_are_refused(self, direction):
        assert refusal_of(threshold_of, cost_fn=2, **{direction: "f1"}) == (
            f"Costs and {direction}= are two different goals. Give one of them, or make the cost a "
            "requirement: require='cost<=100'."
        )


class TestSeveralLabels:
    """Labels 0 and 1 have 10 positives, and label 2 has 9."""

    TRUTH = np.array([[1, 0, 1], [1, 0, 0], [0, 1, 0], [0, 0, 0]])
    SCORES = np.array([[0.4, 0.6, 0.3], [0.3, 0.6, 0.1], [0.1, 0.8, 0.1], [0.1, 0.6, 0.1]])

    def thresholds(self, scores=SCORES, **options):
        """The labels' thresholds in a report with these options."""
        rows = {"multilabel": True, "count": [9, 1, 10, 5]}
        return analysed(self.TRUTH, scores, **rows, **options).label_thresholds

    def test_each_is_chosen_by_itself_if_it_has_ten_positives(self):
        thresholds = self.thresholds(maximize="f1")
        assert (thresholds.value, thresholds.kept_default) == ((0.2, 0.7, 0.5), (2,))
        assert [choice and choice.value for choice in thresholds.choices] == [1, 1, None]

    def test_costs_by_row_count_for_each(self):
        assert self.thresholds(cost_fn=[9, 0, 9, 9]).choices[0].ties.bounds == [(0.1, 0.4)]

    @pytest.mark.parametrize(
        ("options", "expected"),
        [
            ({}, (0.5, 0.5, 0.5)),
            ({"threshold": 0.25}, (0.25, 0.25, 0.25)),
            ({"threshold": [0.1, 0.2, 0.3]}, (0.1, 0.2, 0.3)),
            ({"threshold": {1: 0.9}}, (0.5, 0.9, 0.5)),
            ({"threshold": {1: 0.9}, "y_pred": TRUTH}, (0.5, 0.9, 0.5)),
        ],
    )
    def test_they_may_be_given_for_all_or_for_some(self, options, expected):
        thresholds = self.thresholds(**options)
        assert (thresholds.value, thresholds.kept_default, thresholds.choices) == (
            expected,
            (),
            (None,) * 3,
        )

    def test_those_that_are_not_given_are_chosen(self):
        assert self.thresholds(threshold={0: 0.9}, maximize="f1").value == (0.9, 0.7, 0.5)

    def test_scores_that_are_no_probabilities_get_their_default_from_the_data(self):
        thresholds = self.thresholds(100 * self.SCORES.round(1))
        assert (
            [choice.threshold for choice in thresholds.choices]
            == list(thresholds.value)
            == [20, 70, 20]
        )

    def test_beside_predictions_there_are_none_unless_a_goal_asks_for_them(self):
        assert self.thresholds(y_pred=self.TRUTH) is None
        assert self.thresholds(y_pred=self.TRUTH, maximize="f1").value == (0.2, 0.7, 0.5)

    def test_a_label_that_cannot_meet_a_requirement_is_named(self):
        with pytest.raises(InfeasibleError, match=r"^For 0: No threshold meets flagged>=26\."):
            self.thresholds(require="flagged>=26")

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"threshold": [0.1, 0.2]}, "threshold= has 2 values for 3 labels. Give one each."),
            ({"threshold": {7: 0.1}}, "threshold= names 7, but the labels are 0, 1 and 2."),
            (
                {"threshold": 0.5, "maximize": "f1"},
                "Every label's threshold is given, so none is left to choose. Leave out "
                "threshold=, or whatever was given to choose by.",
            ),
            *(
                (
                    {"maximize": name},
                    f"{name} cannot be used, as each label's threshold is chosen by itself. Use "
                    "f1, which then applies to every label.",
                )
                for name in ("macro_f1", "f1[0]")
            ),
        ],
    )
    def test_what_does_not_fit_the_labels_is_refused(self, options, message):
        assert refusal_of(self.thresholds, **options) == message
