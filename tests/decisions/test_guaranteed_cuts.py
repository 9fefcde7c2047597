"""Exactly which cuts a guarantee covers, and what it says when it covers none."""

import math

import numpy as np
import pytest
from scipy import stats
from strategies import close_to

import fourfold as ff
from fourfold._decisions.claims import Claim
from fourfold._decisions.guarantee import guaranteed_thresholds

from .cases import (
    OPERATORS,
    RATES,
    analysed,
    chances_of_breaking,
    every_cut,
    in_sequences,
    passes,
    refusal_of,
    sample,
)

TRUTH, SCORES = sample(0, 60, digits=3)
CUTS = list(every_cut(TRUTH, SCORES))
FLAGGED = [c["tp"] + c["fp"] for c in CUTS]
NO_GUARANTEE = "No threshold can be guaranteed to meet"


def covered(rule, confidence, truth=TRUTH, scores=SCORES, **options):
    """Whether each cut keeps a rule, from flagging nothing to flagging everything."""
    analysis = analysed(truth, scores, require=rule, guarantee=confidence, **options)
    return guaranteed_thresholds(analysis.goal, analysis.threshold.points)[0].tolist()


def separated(positives, negatives, rule, confidence=0.95):
    """The choice among scores that put every positive above every negative."""
    counts = [positives, negatives]
    return analysed([1, 0], [1, 0], count=counts, require=rule, guarantee=confidence).choice


class TestRates:
    @pytest.mark.parametrize("name", RATES)
    @pytest.mark.parametrize(("sign", "bound"), [(">=", 0.7), ("<=", 0.4)])
    def test_a_cut_is_covered_if_it_passes_the_binomial_test(self, name, sign, bound):
        expected = [passes(*RATES[name](c), sign, bound, 0.1) for c in CUTS]
        assert covered(f"{name}{sign}{bound}", 0.9) == expected

    def test_requirements_share_the_risk_equally(self):
        expected = [passes(c["tp"], c["fn"], ">=", 0.5, 0.1) for c in CUTS]
        assert covered(["recall>=0.5", "fpr<=0.9", "fnr<=0.9"], 0.7) == expected

    @pytest.mark.parametrize("rule", ["recall>=0.5", "flag_rate<=0.5", "precision>=0.5"])
    def test_a_chance_that_equals_the_risk_is_small_enough(self, rule):
        # Two heads in a row come up a quarter of the time.
        assert any(covered(rule, 0.75, [1, 1], [0.9, 0.9]))
        assert not any(covered(rule, 0.76, [1, 1], [0.9, 0.9]))

    @pytest.mark.parametrize("rule", ["flag_rate<=1", "flag_rate>=0", "flagged<=60", "flagged>=0"])
    def test_a_limit_that_cannot_be_broken_covers_every_cut(self, rule):
        assert all(covered(rule, 0.99))

    def test_a_cut_that_misses_the_bound_here_is_not_covered_at_any_confidence(self):
        assert covered("recall>0.5", 0.51, [1] * 3, [3, 2, 1]) == [False, False, False, True]


class TestNumbersOfFlags:
    @pytest.mark.parametrize("sign", OPERATORS)
    @pytest.mark.parametrize("bound", [9, 20.5, 41])
    def test_a_cut_is_covered_if_a_new_batch_seldom_breaks_the_limit(self, sign, bound):
        expected = chances_of_breaking(FLAGGED, 60, sign, bound) <= 0.1
        assert covered(f"flagged{sign}{bound}", 0.9) == expected.tolist()

    @pytest.mark.parametrize(
        ("rule", "larger"), [("flagged<=9", "flagged<=27"), ("recall>=0.8", "recall>=0.8")]
    )
    def test_three_times_the_cases_are_judged_like_three_copies_of_each(self, rule, larger):
        analysis = analysed(TRUTH, SCORES, require=rule)
        claim = Claim.from_requirement(*analysis.goal.requirements, analysis.threshold.points, 0.1)
        tripled = claim.with_more_cases(3).certified_thresholds()
        assert tripled.tolist() == covered(larger, 0.9, count=[3] * 60)


class TestPredictiveValues:
    @pytest.mark.parametrize("seed", range(4))
    @pytest.mark.parametrize("confidence", [0.8, 0.95])
    @pytest.mark.parametrize(
        ("rule", "good", "bad", "target"),
        [
            ("precision>=0.5", "tp", "fp", 0.5),
            ("precision>=0.65", "tp", "fp", 0.65),
            ("precision<=0.7", "fp", "tp", 0.3),
            ("npv>=0.75", "tn", "fn", 0.75),
            ("precision[0]>=0.75", "tn", "fn", 0.75),
        ],
    )
    def test_the_covered_cuts_are_those_that_a_sequence_of_tests_reaches(
        self, seed, confidence, rule, good, bad, target
    ):
        truth, scores = sample(seed, 64, digits=1 + seed % 2, gap=1.7)
        cuts = list(every_cut(truth, scores))
        walk = cuts[::-1] if good == "tn" else cuts
        safe = list(in_sequences(walk, lambda c: (c[good], c[bad]), target, 1 - confidence, 64))
        assert covered(rule, confidence, truth, scores) == [c in safe for c in cuts]

    def test_a_sequence_that_fails_hands_on_no_risk_but_a_later_one_may_pass(self):
        # The tests start at 4, 8 and 16 flags, with a risk of 1/15 each. 3 of 4 fail, and so do 6
        # of 8 (0.145). 12 of 16 pass (0.038), and 12 of 17 (0.072) would have needed more risk.
        truth = [0, 1, 1, 1] * 4 + [0] * 4
        is_covered = covered("precision>=0.5", 0.8, truth, range(20, 0, -1))
        assert np.flatnonzero(is_covered).tolist() == [16]

    def test_one_hit_may_be_enough_for_a_low_bound(self):
        assert covered("precision>=0.05", 0.9, [1], [1]) == [False, True]

    def test_any_flag_shows_a_precision_of_at_least_nothing(self):
        assert covered("precision>=0", 0.9, [1, 0, 0], [3, 2, 1]) == [False, True, True, True]


class TestAtAPrevalence:
    """A third of these cases are positive, and a fifth of the new ones."""

    @staticmethod
    def highest_rate(positives, negatives, batch=None):
        """Zou and Donner's MOVER, from each class's Clopper-Pearson bound at 90%."""
        rate = 0
        squares = 0
        for share, hits, size in ((0.2, positives, 20), (0.8, negatives, 40)):
            highest = 1 if hits == size else stats.beta.ppf(0.9, hits + 1, size - hits)
            rate += share * hits / size
            squares += (share * (highest - hits / size)) ** 2
        if batch and (upper := rate + math.sqrt(squares)) < 1:
            squares += (stats.binom.ppf(0.9, batch, upper) / batch - upper) ** 2
        return rate + math.sqrt(squares)

    @pytest.mark.parametrize("place", [1, 12, 25, 50, 57])
    @pytest.mark.parametrize(("sign", "cells"), [("<=", ("tp", "fp")), (">=", ("fn", "tn"))])
    def test_the_flag_rate_joins_the_exact_bounds_of_both_classes(self, place, sign, cells):
        highest = self.highest_rate(*(CUTS[place][cell] for cell in cells))
        for room in (1e-9, -1e-9):
            bound = highest + room if sign == "<=" else 1 - highest - room
            assert covered(f"flag_rate{sign}{bound}", 0.9, prevalence=0.2)[place] == (room > 0)

    @pytest.mark.parametrize(("sign", "cells"), [("<=", ("tp", "fp")), (">=", ("fn", "tn"))])
    def test_a_number_of_flags_also_allows_for_the_noise_of_the_new_batch(self, sign, cells):
        most = [60 * self.highest_rate(*(c[cell] for cell in cells), batch=60) for c in CUTS]
        for cap in range(5, 60, 6):
            rule = f"flagged{sign}{cap if sign == '<=' else 60 - cap}"
            assert covered(rule, 0.9, prevalence=0.2) == [each <= cap for each in most]

    @pytest.mark.parametrize(
        ("adjusted", "here"),
        [
            # The odds of a positive are halved, so odds of 3 to 7 there are 6 to 7 here.
            ("precision>=0.3", f"precision>={6 / 13}"),
            ("precision<=0.6", "precision<=0.75"),
            ("npv>=0.9", f"npv>={9 / 11}"),
            ("precision>=0", "precision>=0"),
            ("precision<=1", "precision<=1"),
            ("recall>=0.7", "recall>=0.7"),
        ],
    )
    def test_a_predictive_value_is_tested_as_what_it_amounts_to_in_the_data(self, adjusted, here):
        for scores in (SCORES, SCORES.round().clip(-1, 1)):
            assert covered(adjusted, 0.9, TRUTH, scores, prevalence=0.2) == covered(
                here, 0.9, TRUTH, scores
            )
        assert any(covered(here, 0.9))


class TestTheChoice:
    RULES = ("recall>0.5", "fpr<0.4")
    SAFE = tuple(
        c
        for c in CUTS
        if passes(c["tp"], c["fn"], ">=", 0.5, 0.05) and passes(c["fp"], c["tn"], "<=", 0.4, 0.05)
    )

    def choice(self, **options):
        """The choice under this class's requirements and costs."""
        return analysed(TRUTH, SCORES, require=self.RULES, cost_fp=9, **options).choice

    def test_it_is_the_best_covered_cut_and_stands_beside_the_one_without_a_guarantee(self):
        choice = self.choice(guarantee=0.9)
        plain = self.choice().to_dict()
        assert choice.guarded.covered.tolist() == [c in self.SAFE for c in CUTS]
        decision = choice.to_dict()
        assert decision["value"] == min(9 * c["fp"] + c["fn"] for c in self.SAFE)
        assert decision["unguarded"] == {
            key: plain[key] for key in ("threshold", "value", "counts")
        }
        assert (decision["guarantee"], decision["feasible"]) == (0.9, True)

    def test_it_amounts_to_plain_requirements_with_stricter_bounds(self):
        caught = min(k for k in range(21) if passes(k, 20 - k, ">=", 0.5, 0.05))
        alarms = max(k for k in range(41) if passes(k, 40 - k, "<=", 0.4, 0.05))
        goal = self.choice(guarantee=0.9).guarded.tightened
        conditions = [requirement.condition for requirement in goal.requirements]
        assert [c.operator for c in conditions] == [">=", "<="]
        assert [c.bound for c in conditions] == close_to([caught / 20, alarms / 40])
        assert goal.guarantee is None

    def test_a_requirement_that_fails_here_is_refused_as_it_is_without_a_guarantee(self):
        choice = analysed([0, 1], [2, 1], require="precision>=0.9", guarantee=0.9).choice
        assert choice.refusal.startswith("No threshold meets precision>=0.9.")

    def test_a_cut_with_no_value_of_the_objective_does_not_count_as_covered(self):
        # Of five cases, only flagging none shows that at most half are flagged.
        options = {"maximize": "precision", "require": "flag_rate<=0.5", "guarantee": 0.95}
        assert analysed([1, 1, 0, 0, 0], [5, 4, 3, 2, 1], **options).choice.shortage


class TestTooFewCases:
    @pytest.mark.parametrize(
        ("rule", "positives", "negatives", "wanted", "cases"),
        [
            ("recall>=0.9", 28, 12, "29 positive cases, and these have 28", 42),
            ("fnr<=0.2", 1, 9, "14 positive cases, and these have 1", 140),
            ("specificity>=0.95", 30, 20, "59 negative cases, and these have 20", 148),
            ("fpr<=0.001", 500, 1000, "2,995 negative cases, and these have 1,000", 4493),
        ],
    )
    def test_a_share_of_a_class_takes_enough_hits_in_a_row(
        self, rule, positives, negatives, wanted, cases
    ):
        choice = separated(positives, negatives, rule)
        assert choice.refusal == (
            f"{NO_GUARANTEE} {rule} with 95% confidence: that takes at least {wanted}. "
            "Add cases, or relax a requirement or the guarantee."
        )
        assert (choice.to_dict()["cases_needed"], choice.to_dict()["feasible"]) == (cases, False)

    def test_the_class_that_is_short_is_named_and_not_one_that_has_just_enough(self):
        choice = separated(29, 28, ["recall>=0.9", "specificity>=0.9"], 0.9)
        assert "at least 29 negative cases, and these have 28" in choice.refusal

    def test_rounding_does_not_ask_for_one_case_more(self):
        # The square of 0.3 is 0.09, which is exactly the risk.
        assert "at least 2 positive cases" in separated(1, 1, "recall>=0.3", 0.91).refusal

    @pytest.mark.parametrize("rule", ["recall>=1", "fpr<=0", "precision>=1", "flag_rate<=0"])
    def test_no_number_of_cases_shows_that_a_rate_is_perfect(self, rule):
        assert separated(50, 50, rule).refusal == (
            f"{NO_GUARANTEE} {rule} with 95% confidence: no number of cases can show that a rate "
            "is perfect. Relax a requirement or the guarantee."
        )

    @pytest.mark.parametrize("rule", ["flagged<=0", "flagged<=2"])
    def test_no_number_of_cases_supports_a_tiny_cap(self, rule):
        assert separated(2, 50, rule).shortage.reason == (
            f"{NO_GUARANTEE} {rule} with 95% confidence: a number of flags varies too much from "
            "batch to batch to keep a limit this tight, however many cases there are."
        )

    def test_no_number_of_cases_helps_where_the_bound_is_only_just_met(self):
        choice = analysed([1, 0], [1, 1], require="precision>=0.5", guarantee=0.95).choice
        assert choice.shortage.reason == (
            f"{NO_GUARANTEE} precision>=0.5 with 95% confidence: these cases meet that with no "
            "room to spare."
        )
        assert "cases_needed" not in choice.to_dict()

    @pytest.mark.parametrize("hits", [801, 805, 810, 815, 820])
    def test_otherwise_it_asks_for_about_the_fewest_cases_like_these_that_would_pass(self, hits):
        counts = [hits, 1000 - hits, 1000]
        rules = ["recall>=0.8", "fpr<=0.5"]
        choice = analysed([1, 1, 0], [1, 0, 0], count=counts, require=rules, guarantee=0.9).choice
        needed = choice.shortage.cases_needed

        def is_enough(cases):
            caught = cases * hits / 2000
            missed = cases * (1000 - hits) / 2000
            return stats.beta.ppf(0.05, caught, missed + 1) >= 0.8

        assert (is_enough(needed), is_enough(needed / 1.15)) == (True, False)
        assert choice.shortage.reason == (
            f"{NO_GUARANTEE} recall>=0.8 and fpr<=0.5 with 90% confidence: that would take about "
            f"{needed:,} cases like these 2,000."
        )

    def test_a_limit_on_flags_would_have_to_grow_with_the_cases(self):
        reason = separated(30, 70, ["recall>=0.5", "flagged<=35"]).shortage.reason
        assert reason.endswith("like these 100, with the limit on flags raised in proportion.")

    def test_at_a_prevalence_it_is_the_adjusted_claim_that_needs_more_cases(self):
        # As counted, 90 cases would keep a cap of 4. Restated, the 10 positives are most of them.
        options = {"count": [10, 80], "require": "flagged<=4", "guarantee": 0.95}
        assert analysed([1, 0], [1, 0], **options).choice.is_feasible
        adjusted = analysed([1, 0], [1, 0], prevalence=0.9, **options).choice
        assert "however many cases" in adjusted.refusal


class TestWhatIsNotOffered:
    @pytest.mark.parametrize("name", ["f1", "cost", "macro_recall", "f1[0]"])
    def test_other_metrics_are_refused(self, name):
        rules = ["recall[0]>=0.5", f"{name}>=0.5"]
        assert refusal_of(analysed, TRUTH, SCORES, require=rules, guarantee=0.9) == (
            f"guarantee= does not cover {name}. It covers recall, specificity, fnr, fpr, "
            "precision, npv, flag_rate and flagged. Test the others with check=."
        )

    @pytest.mark.parametrize(
        ("options", "reason"),
        [
            (
                {"sample_weight": [0.5, 1, 1, 2]},
                "needs cases that count equally. Leave out sample_weight=.",
            ),
            (
                {"group": [0, 1, 2, 2]},
                "needs independent cases. Keep one row of each group or id, chosen at random.",
            ),
            (
                {"fold": ([0, 0, 1, 1], [0, 1, 0, 1])},
                "needs independent cases. Keep one repetition, with where=.",
            ),
        ],
    )
    def test_cases_that_are_not_independent_and_equal_are_refused(self, options, reason):
        asked = {"y_score": [4, 3, 2, 1], "require": "recall>=0.1", "guarantee": 0.9}
        assert refusal_of(ff.evaluate, [1, 0, 1, 0], **asked, **options) == f"guarantee= {reason}"

    @pytest.mark.parametrize("options", [{"group": [0, 1, 2, 3]}, {"fold": [0, 0, 1, 1]}])
    def test_groups_of_one_and_plain_folds_are_independent_cases(self, options):
        is_covered = covered("recall>=0.1", 0.9, [1, 0, 1, 0], [4, 3, 2, 1], **options)
        assert is_covered == [False, False, False, True, True]
