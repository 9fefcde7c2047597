"""What errors and actions cost, on a few cases that can be priced by hand."""

import math

import numpy as np
import pytest
from scipy import stats
from strategies import close_to

import fourfold as ff
from fourfold._api.evaluate import analysis_of
from fourfold._data.resampling import ResamplingUnits
from fourfold._decisions.expected_saving import OtherRanking
from fourfold._intervals.estimate import Settings
from fourfold._metrics.count_arrays import CountArrays

from .cases import analysed, refusal_of


def totals_when_drawn(pricing, *ways):
    """The total of each resample, given as how many times it draws each row."""
    rows = np.arange(len(ways[0]))
    return pricing.resampled(ResamplingUnits(np.ones(len(rows)), rows))(np.array(ways).T).tolist()


def drawn_together(pricing):
    """For each row, the first that agrees with it in every key."""
    keys = list(zip(*pricing.pooling_keys, strict=True))
    return [keys.index(key) for key in keys]


class TestTwoCosts:
    """The rows are a hit, two misses, a false alarm and a true negative."""

    @staticmethod
    def pricing(**options):
        """The pricing of this class's cases with these options."""
        rows = {"y_pred": [1, 0, 0, 1, 0], "count": [1, 2, 1, 3, 5], "id": range(5)}
        return analysed([1, 1, 1, 0, 0], **rows, **options).pricing

    @pytest.mark.parametrize(
        ("costs", "paid"),
        [
            ({"cost_fp": 2, "cost_fn": 7}, [0, 14, 7, 6, 0]),
            ({"cost_fp": 2, "cost_fn": [90, 5, 40, 90, 90]}, [0, 10, 40, 6, 0]),
        ],
    )
    def test_each_wrong_row_pays_for_all_of_its_cases(self, costs, paid):
        pricing = self.pricing(**costs)
        ways = ([1, 1, 1, 1, 1], [0, 2, 0, 3, 0], [4, 0, 1, 0, 0])
        assert (pricing.paid.tolist(), pricing.value) == (paid, sum(paid))
        assert totals_when_drawn(pricing, *ways) == (np.array(ways) @ paid).tolist()

    def test_at_a_prevalence_each_class_is_priced_at_its_new_size(self):
        # The 4 positives stand for 6, and so do the 8 negatives.
        pricing = self.pricing(cost_fp=2, cost_fn=7, prevalence=0.5)
        total = 21 * 6 / 4 + 6 * 6 / 8
        assert [pricing.value, *totals_when_drawn(pricing, [1] * 5)] == close_to([total] * 2)

    def test_a_part_is_priced_by_its_own_rows(self):
        pricing = self.pricing(cost_fp=2, cost_fn=7)
        assert pricing.for_subset(pricing.evaluation.take(np.array([2, 3]))).value == 13

    def test_rows_are_drawn_together_if_they_share_a_cell_and_cost_about_the_same(self):
        assert drawn_together(self.pricing(cost_fn=7)) == [0, 1, 1, 3, 4]
        assert drawn_together(self.pricing(cost_fn=[5, 5, 6, 5, 5])) == [0, 1, 1, 3, 4]
        assert drawn_together(self.pricing(cost_fn=[5, 5, 10, 5, 5])) == [0, 1, 2, 3, 4]

    def test_the_bootstrap_is_that_of_a_binomial_number_of_errors(self):
        pricing = analysed([1, 1], y_pred=[0, 1], count=[3, 7], cost_fn=5).pricing
        estimate = pricing.estimate(Settings(method="bootstrap", level=0.8, resamples=4000))
        assert (estimate.value, estimate.method) == (15, "bootstrap")
        assert [estimate.low, estimate.high] == close_to(
            list(5 * stats.binom.ppf([0.1, 0.9], 10, 0.3))
        )

    def test_resamples_that_never_vary_rule_out_no_cost(self):
        pricing = analysed([1, 0], y_pred=[1, 0], cost_fn=5).pricing
        estimate = pricing.estimate(Settings(method="bootstrap", resamples=9))
        assert estimate == ff.Estimate(0, 0, 10, "poisson")

    def test_the_interval_may_be_left_out(self):
        estimate = self.pricing(cost_fp=2, cost_fn=7).estimate(Settings(method="none"))
        assert (estimate.value, estimate.low, estimate.high) == close_to([27, None, None])


class TestAMatrix:
    COSTS = {  # noqa: RUF012
        "a": {"a": 0, "b": 4, "c": 9, "refer": 1},
        "b": {"a": 6, "b": -1, "c": 5, "refer": 2},
        "c": {"a": 30, "b": 20, "c": 0, "refer": 3},
    }
    TRUTH = ("a", "a", "b", "c", "c")
    COUNTS = (4, 1, 2, 1, 2)
    SURE_OF = {"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1], "?": [0.4, 0.3, 0.3]}  # noqa: RUF012

    def of_predictions(self):
        """The pricing of predicted classes by the cost matrix."""
        options = {"y_pred": list("abbac"), "count": self.COUNTS, "id": range(5)}
        return analysed(self.TRUTH, cost_matrix=self.COSTS, **options).pricing

    def of_probabilities(self, costs=COSTS):
        """The pricing of the cheapest actions by a cost matrix."""
        chances = np.array([self.SURE_OF[answer] for answer in "a?bb?"])
        return analysed(self.TRUTH, chances, count=self.COUNTS, cost_matrix=costs).pricing

    def test_predictions_pay_the_price_of_their_cell(self):
        pricing = self.of_predictions()
        assert pricing.amounts.tolist() == [[4, 1, 0, 0], [0, 2, 0, 0], [1, 0, 2, 0]]
        assert (pricing.value, pricing.share_of_other_actions) == (4 - 2 + 30, None)
        assert totals_when_drawn(pricing, [1, 2, 0, 1, 1], [0, 0, 3, 0, 2]) == [38, -6]
        assert pricing.for_subset(pricing.evaluation.take(np.array([1, 2]))).value == 2

    def test_probabilities_pay_for_the_action_of_lowest_expected_cost(self):
        pricing = self.of_probabilities()
        assert pricing.amounts.tolist() == [[4, 0, 0, 1], [0, 2, 0, 0], [0, 1, 0, 2]]
        assert (pricing.value, pricing.share_of_other_actions) == (1 - 2 + 20 + 6, 3 / 10)

    def test_where_every_action_is_a_class_there_is_no_share_of_others(self):
        costs = {true: {c: row[c] for c in "abc"} for true, row in self.COSTS.items()}
        assert self.of_probabilities(costs).share_of_other_actions is None

    def test_the_best_constant_action_is_the_cheapest_for_all_the_cases(self):
        assert self.of_predictions().best_constant == (3, 5 * 1 + 2 * 2 + 3 * 3)

    def test_rows_are_drawn_together_if_they_share_a_cell(self):
        options = {"y_pred": list("abbac"), "id": range(5), "cost_matrix": self.COSTS}
        pricing = analysed(list("aabac"), **options).pricing
        assert drawn_together(pricing) == [0, 1, 2, 0, 4]

    @staticmethod
    def of_misses(misses, hits, miss, hit=0, alarm=0):
        """The pricing of so many misses and hits, at these costs."""
        costs = {0: {0: alarm, 1: alarm}, 1: {0: miss, 1: hit}}
        options = {"y_pred": [0, 1], "count": [misses, hits], "labels": [0, 1]}
        return analysed([1, 1], cost_matrix=costs, **options).pricing

    def test_three_costs_of_a_tenth_make_three_tenths(self):
        assert self.of_misses(3, 7, miss=0.1).value == 0.3

    def test_weights_below_one_are_priced_too(self):
        options = {"y_pred": [0, 1], "sample_weight": [0.5, 0.25]}
        costs = {0: {0: 0, 1: 8}, 1: {0: 2, 1: 0}}
        assert analysed([1, 0], cost_matrix=costs, **options).pricing.value == 3

    def test_many_errors_have_wilsons_interval_of_their_share(self):
        estimate = self.of_misses(300, 700, miss=7, hit=2).estimate(Settings())
        shares = stats.binomtest(300, 1000).proportion_ci(method="wilson")
        assert (estimate.value, estimate.method) == (3500, "poisson")
        assert [estimate.low, estimate.high] == pytest.approx(2000 + 5000 * np.array(shares), abs=2)

    def test_a_class_that_these_cases_lack_may_yet_occur(self):
        estimate = self.of_misses(0, 1000, miss=7, alarm=500).estimate(Settings())
        assert estimate.high == pytest.approx(-np.log(0.05) * 500)

    def test_an_action_that_is_never_taken_does_not_widen_it(self):
        def interval(price_of_referral):
            costs = {true: row | {"refer": price_of_referral} for true, row in self.COSTS.items()}
            pricing = analysed(self.TRUTH, y_pred=list("abbac"), cost_matrix=costs).pricing
            return pricing.estimate(Settings())

        assert interval(1000) == interval(1)

    def test_a_bootstrap_may_reach_gains(self):
        settings = Settings(method="bootstrap", level=0.8, resamples=4000)
        estimate = self.of_misses(3, 7, 4, -1).estimate(settings)
        misses = np.array([1, 5])
        assert stats.binom.ppf([0.1, 0.9], 10, 0.3).tolist() == misses.tolist()
        assert [estimate.value, estimate.low, estimate.high] == close_to(
            [5, *(4 * misses - (10 - misses))]
        )
        assert estimate.method == "bootstrap"

    def test_the_interval_may_be_left_out(self):
        estimate = self.of_predictions().estimate(Settings(method="none"))
        assert (estimate.value, estimate.low, estimate.high) == close_to([32, None, None])

    @pytest.mark.parametrize(
        ("scores", "options", "total"),
        [([0.4, 0.3], {}, 1), ([0.4, 0.3], {"threshold": 0.5}, 9), ([4, 3], {}, 0)],
    )
    def test_it_chooses_actions_only_from_probabilities_without_a_threshold(
        self, scores, options, total
    ):
        costs = {0: {0: 0, 1: 1}, 1: {0: 9, 1: 0}}
        assert analysed([1, 0], scores, cost_matrix=costs, **options).pricing.value == total

    def test_a_prediction_that_is_no_class_has_no_price(self):
        options = {"labels": "truth", "cost_matrix": {t: self.COSTS[t] for t in "ab"}}
        assert refusal_of(ff.evaluate, ["a", "b"], ["a", "z"], **options) == (
            "Some predictions are no class, so cost_matrix= has no price for them. Leave out "
            "labels= and missing='wrong', and give each a column."
        )

    def test_nor_has_a_score_for_a_class_that_is_ignored(self):
        costs = {true: dict.fromkeys(range(3), 1) for true in range(3)}
        assert refusal_of(analysed, range(4), np.eye(4), ignore=3, cost_matrix=costs) == (
            "One of the scores is for no class, so cost_matrix= has no price for it. Leave out "
            "ignore=, or give that label a row and a column."
        )


class TestTheExpectedSaving:
    """A likely small fraud, an honest payment of the same size, and an unlikely large fraud."""

    TRUTH = (1, 0, 1)
    CHANCES = (0.75, 0.5, 0.25)
    AMOUNTS = (8, 8, 100)

    def analysis(self, **options):
        """The analysis of this class's cases, with costs by row."""
        costs = {"cost_fp": 4, "cost_fn": self.AMOUNTS}
        return analysed(self.TRUTH, self.CHANCES, **costs | options)

    @staticmethod
    def other(analysis):
        """The best choice under the ranking that an analysis does not use."""
        return OtherRanking.from_evaluation(analysis.evaluation, analysis.goal)

    def test_it_is_the_miss_that_a_flag_prevents_less_the_false_alarm(self):
        assert self.analysis(expected_saving=True).predictions.saving.tolist() == [5, 2, 22]
        fixed = self.analysis(expected_saving=True, cost_fn=12)
        assert fixed.predictions.saving.tolist() == [8, 4, 0]

    @pytest.mark.parametrize("options", [{}, {"maximize": "f1"}, {"require": "recall>=0.5"}])
    def test_it_needs_costs(self, options):
        assert refusal_of(analysed, [1, 0], [0.9, 0.1], expected_saving=True, **options) == (
            "expected_saving=True needs costs. Give cost_fp= or cost_fn=."
        )

    def test_it_needs_probabilities(self):
        message = refusal_of(analysed, [1, 0], [3, -1], expected_saving=True, cost_fn=2)
        assert message.startswith("expected_saving=True needs probabilities, but ")
        assert message.endswith(". For logits, use logits=True.")

    def test_each_ranking_stands_beside_the_other(self):
        by_saving, by_chance = (self.other(self.analysis(expected_saving=s)) for s in (False, True))
        assert (by_saving.choice.ties.bounds, by_saving.pricing.value) == ([(2, 5)], 0)
        assert (by_chance.choice.ties.bounds, by_chance.pricing.value) == ([(-math.inf, 0.25)], 4)

    def test_the_other_ranking_takes_the_one_price_that_is_the_same_for_all(self):
        other = self.other(self.analysis(cost_fp=[4, 40, 4], cost_fn=12))
        assert other.pricing.evaluation.predictions.saving.tolist() == [8, -14, 0]

    def test_the_other_ranking_is_chosen_and_priced_at_the_prevalence(self):
        # At 10%, a miss counts 0.15 and a false alarm 2.7, which the large miss still outweighs.
        other = self.other(self.analysis(expected_saving=True, prevalence=0.1))
        assert [other.choice.value, other.pricing.value] == close_to([4 * 2.7] * 2)

    def test_with_the_same_costs_for_all_the_two_rankings_are_one(self):
        assert self.other(self.analysis(cost_fn=8)) is None
        assert self.other(self.analysis(cost_fn=8, expected_saving=True)).pricing.value == 4

    def test_there_is_no_other_without_costs_or_probabilities_or_a_threshold_that_is_allowed(self):
        assert self.other(analysed(self.TRUTH, self.CHANCES, maximize="f1")) is None
        assert self.other(analysed(self.TRUTH, [3, 2, 1], cost_fn=self.AMOUNTS)) is None
        rules = ["recall>=1", "precision>=1"]
        assert self.other(self.analysis(expected_saving=True, require=rules)) is None

    def is_clearly_cheaper(self, alarms, beyond_help, frauds=5000, **options):
        """The saving spares some false alarms at 4. Neither ranking spares the other ones."""
        analysis = analysed(
            [*self.TRUTH, 0],
            [*self.CHANCES, 0.875],
            cost_fp=4,
            cost_fn=[*self.AMOUNTS, 100],
            count=[frauds, alarms, frauds, beyond_help],
            **options,
        )
        return self.other(analysis).is_clearly_cheaper_than(analysis.pricing, Settings())

    def test_the_other_is_clearly_cheaper_if_it_saves_over_a_fiftieth(self):
        assert self.is_clearly_cheaper(20, beyond_help=979)
        assert not self.is_clearly_cheaper(20, beyond_help=980)

    def test_what_it_saves_must_also_be_beyond_noise(self):
        # A count of k has a standard error of about its root, and here k degrees of freedom.
        for alarms in (5, 6, 7, 8):
            is_clear = stats.t.ppf(0.975, alarms) * math.sqrt(alarms) < alarms
            assert self.is_clearly_cheaper(alarms, beyond_help=1) == is_clear

    def test_a_saving_on_most_of_a_few_cases_is_steadier_than_such_a_count(self):
        assert self.is_clearly_cheaper(6, beyond_help=0, frauds=1)

    def test_at_a_prevalence_the_number_of_negatives_is_no_source_of_noise(self):
        assert not self.is_clearly_cheaper(5, beyond_help=1)
        assert self.is_clearly_cheaper(5, beyond_help=1, prevalence=0.9994)


@pytest.mark.parametrize(
    ("options", "totals"),
    [
        ({"cost_fp": 2, "cost_fn": 7}, [2 * 3 + 7 * 5, 2 * 30 + 7 * 10]),
        (
            {"cost_fp": 2, "cost_fn": 7, "prevalence": 0.5},
            [2 * 10 * 3 / 14 + 7 * 10 * 5 / 6, 2 * 30 + 7 * 10],
        ),
        ({"cost_matrix": {0: {0: 1, 1: 2}, 1: {0: 7, 1: -3}}}, [-3 + 6 + 35 + 11, 10]),
        (
            {"cost_matrix": {0: {0: 1, 1: 2}, 1: {0: 7, 1: -3}}, "pos_label": 0},
            [1 + 21 + 10 - 33, 50 + 210 + 20 - 90],
        ),
    ],
)
def test_any_counts_can_be_priced(options, totals):
    pricing = analysis_of(ff.evaluate([0, 1, 1], [0, 1, 0], **options)).pricing
    counts = CountArrays(
        tp=np.array([1, 50]), fp=np.array([3, 30]), fn=np.array([5, 10]), tn=np.array([11, 30])
    )
    assert pricing.total_for_counts(counts) == pytest.approx(totals)
