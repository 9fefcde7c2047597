"""Means and differences over runs, against a two-way analysis of variance worked out here."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit
from sklearn import metrics

import fourfold as ff
from fourfold._intervals.estimate import Settings
from fourfold._intervals.many_models import every_pair
from fourfold._intervals.runs import RunVariance, cases_needed_with_runs

from .compared import around, difference, ends, models_of, named, wilson

CASES = 600
TRUTH = np.arange(CASES) % 2


def are_right(seed, accuracies, own=0.3):
    """A row for each run. All models find the same cases hard, but for a share of their own."""
    random = np.random.default_rng(seed)
    ease = np.random.default_rng(0).random(CASES)
    ease = np.where(random.random(CASES) < own, random.random(CASES), ease)
    shape = len(accuracies), CASES
    ease = np.where(random.random(shape) < 0.3, random.random(shape), ease)
    return ease < np.array(accuracies)[:, None]


def table(outputs, truth=TRUTH, **columns):
    """The long table of a model's outputs, which have a row for each run."""
    run, case = np.divmod(np.arange(outputs.size), len(truth))
    described = {name: values[case] for name, values in columns.items()}
    return {"y": truth[case], "out": outputs.ravel(), "run": run, "id": case, **described}


def answers(is_right):
    return table(np.where(is_right, TRUTH, 1 - TRUTH))


def models(*tables, role="y_pred", **options):
    return models_of("y", data=tables, run="run", id="id", **{role: "out"}, **options)


def components(values):
    """For a table of runs by cases: the mean's variance over runs, and from the residuals."""
    runs, cases = values.shape
    residuals = values - values.mean(0) - values.mean(1, keepdims=True) + values.mean()
    mean_square = np.square(residuals).sum() / ((runs - 1) * (cases - 1))
    return values.mean(1).var(ddof=1) / runs, mean_square / (runs * cases)


def t_test(of_runs, degrees, changes, residual):
    """The standard error and its degrees of freedom, from the parts of the variance."""
    squares = np.square(changes - changes.mean())
    shared = max(changes.var(ddof=1) / len(changes) - residual, 0)
    upper = np.multiply(of_runs, sum(degrees) / stats.chi2.ppf(0.25, sum(degrees)))
    terms = squares.sum() ** 2 / np.square(squares).sum()
    satterthwaite = (upper.sum() + shared) ** 2 / ((upper**2 / degrees).sum() + shared**2 / terms)
    return np.sqrt(sum(of_runs) + shared), satterthwaite


A = are_right(1, [0.70, 0.76, 0.72, 0.79, 0.74])
B = are_right(2, [0.78, 0.84, 0.80])


def test_a_difference_allows_for_the_runs_and_the_cases():
    (w_a, r_a), (w_b, r_b) = components(A * 1.0), components(B * 1.0)
    error, degrees = t_test([w_a, w_b], [4, 2], B.mean(0) - A.mean(0), r_a + r_b)
    gain = B.mean() - A.mean()
    found = difference("accuracy", models(answers(A), answers(B)))
    assert ends(found.change) == around(gain, stats.t.ppf(0.975, degrees) * error)
    assert found.p_value == pytest.approx(2 * stats.t.sf(gain / error, degrees))
    mirrored = difference("accuracy", models(answers(B), answers(A))).mirrored()
    assert ends(mirrored.change) == pytest.approx(ends(found.change))


def test_runs_that_differ_far_more_than_cases_get_welchs_test():
    a, b = are_right(1, [0.2, 0.5, 0.8, 0.4], own=0), are_right(2, [0.9, 0.5, 0.95], own=0)
    welch = stats.ttest_ind(b.mean(1), a.mean(1), equal_var=False)
    found = difference("accuracy", models(answers(a), answers(b)))
    assert found.p_value == pytest.approx(welch.pvalue, rel=0.01)


def test_runs_that_are_copies_get_the_paired_test_of_one():
    copies = [answers(np.tile(each[0], (4, 1))) for each in (A, B)]
    paired = stats.ttest_rel(B[0] * 1, A[0] * 1).confidence_interval()
    assert ends(difference("accuracy", models(*copies)).change) == pytest.approx(paired, abs=3e-4)


def test_a_single_run_is_taken_to_vary_as_the_others_do():
    w, r = components(A * 1.0)
    error, degrees = t_test([w + 5 * w], [4], A.mean(0) - B[0], r + 5 * r)
    found = difference("accuracy", models(answers(B[:1]), answers(A))).change
    assert ends(found) == around(A.mean() - B[0].mean(), stats.t.ppf(0.975, degrees) * error)


def test_models_that_agree_on_a_few_positives_are_not_shown_to_be_equal():
    truth = (np.arange(CASES) < 12) * 1
    same = table(np.tile(truth, (5, 1)), truth)
    found = difference("recall", models(same, same))
    assert found.p_value == 1
    assert found.change.low < -0.1


def test_four_cases_that_every_run_fixes_are_no_proof():
    """McNemar's test of them gives p = 0.125."""
    worse = np.tile(np.arange(CASES) >= 4, (5, 1))
    found = difference("accuracy", models(answers(worse), answers(np.ones((3, CASES), bool))))
    assert found.p_value > 0.05


def test_pairs_are_corrected_by_holm():
    compared = models(*map(answers, (A, B, are_right(3, [0.6, 0.62, 0.58]))))
    pairs = every_pair(named("accuracy"), compared, Settings())
    plain = np.sort([difference("accuracy", [compared[a], compared[b]]).p_value for a, b in pairs])
    adjusted = sorted(pair.adjusted_p_value for pair in pairs.values())
    assert adjusted == pytest.approx(np.maximum.accumulate(plain * [3, 2, 1]))


def own_interval(is_right, name="accuracy", **options):
    report = ff.evaluate("y", "out", data=answers(is_right), run="run", **options).to_dict()
    found = report["runs"]["metrics"][name]
    return found["low"], found["high"]


def test_a_mean_allows_for_the_runs_and_the_cases():
    w, r = components(A * 1.0)
    error, degrees = t_test([w], [4], A.mean(0), r)
    low, high = own_interval(A)
    assert high - low == pytest.approx(2 * stats.t.ppf(0.975, degrees) * error, rel=0.03)
    assert low < A.mean() < high


def test_copies_of_a_run_tell_no_more_than_one():
    assert own_interval(np.tile(A[0], (6, 1))) == pytest.approx(
        wilson(A[0].mean(), CASES), abs=0.004
    )


def test_perfect_runs_keep_the_interval_of_their_cases():
    low, high = own_interval(np.ones((5, CASES), bool), "recall")
    assert (1 - low, high) == pytest.approx((1 - wilson(1, CASES / 2)[0], 1), rel=0.1)


class TestVarianceOverCases:
    """Each metric's is that of the jackknife over the cases, with scikit-learn's values."""

    SIZE = 90
    RANDOM = np.random.default_rng(5)
    Y = (RANDOM.random(SIZE) < 0.45) * 1
    SCORES = expit(1.5 * Y - 0.7 + RANDOM.normal(size=SIZE) + RANDOM.normal(0, 0.6, (2, SIZE)))
    WEIGHT = RANDOM.uniform(0.5, 2, SIZE)

    def jackknife(self, metric, weight, group, scores):
        values = []
        for left_out in np.unique(group):
            kept = group != left_out
            values.append(
                np.mean([metric(self.Y[kept], run[kept], weight[kept]) for run in scores])
            )
        return np.var(values) * (len(values) - 1)

    def of_cases(self, name, rows, **options):
        model, _ = models(rows, rows, role="y_score", threshold=0.5, **options)
        return RunVariance.from_models(named(name), [model], 0).of_cases

    @staticmethod
    def mean_cost(y, score, weight):
        return np.average(np.where(y, 4 * (score < 0.5), score >= 0.5), weights=weight)

    @pytest.mark.parametrize(
        ("name", "metric"),
        [
            ("f1", lambda y, s, w: metrics.f1_score(y, s >= 0.5, sample_weight=w)),
            ("mcc", lambda y, s, w: metrics.matthews_corrcoef(y, s >= 0.5, sample_weight=w)),
            ("roc_auc", lambda y, s, w: metrics.roc_auc_score(y, s, sample_weight=w)),
            ("brier", lambda y, s, w: np.average((y - s) ** 2, weights=w)),
            ("recall[0]", lambda y, s, w: np.average(s[y == 0] < 0.5, weights=w[y == 0])),
        ],
    )
    def test_with_weights_and_groups(self, name, metric):
        group = np.arange(self.SIZE) // 2
        rows = table(self.SCORES, self.Y, w=self.WEIGHT, g=group)
        found = self.of_cases(name, rows, sample_weight="w", group="g")
        expected = self.jackknife(metric, self.WEIGHT, group, self.SCORES)
        assert found == pytest.approx(expected, rel=0.08)

    @pytest.mark.parametrize("prevalence", [None, 0.1])
    def test_of_the_cost(self, prevalence):
        def cost(y, score, weight):
            if prevalence:
                weight = np.where(y, prevalence / y.sum(), (1 - prevalence) / (1 - y).sum())
            return self.SIZE * self.mean_cost(y, score, weight)

        found = self.of_cases("cost", table(self.SCORES, self.Y), cost_fn=4, prevalence=prevalence)
        expected = self.jackknife(cost, np.ones(self.SIZE), np.arange(self.SIZE), self.SCORES)
        assert found == pytest.approx(expected, rel=0.05)

    def test_of_a_metric_without_an_influence_function(self):
        def recall(y, score, _):
            return ff.evaluate(y, y_score=score, interval="none").metric("recall_at_fpr_0.2")

        group = np.arange(self.SIZE) // 6
        found = self.of_cases("recall_at_fpr_0.2", table(self.SCORES, self.Y, g=group), group="g")
        assert found == pytest.approx(self.jackknife(recall, self.WEIGHT, group, self.SCORES))

    def test_of_very_many_classes(self):
        truth = np.arange(CASES) % 60
        rows = table(np.where(A, truth, (truth + 1) % 60), truth)
        model, _ = models(rows, rows)
        found = RunVariance.from_models(named("accuracy"), [model], 0).of_cases
        assert found == pytest.approx(A.mean(0).var(ddof=1) / CASES, rel=0.3)  # of 100 random sets


class TestCasesNeeded:
    @staticmethod
    def needed(a, b):
        compared = models(answers(a), answers(b))
        change = difference("accuracy", compared).change
        return cases_needed_with_runs(
            named("accuracy"), *compared, change, 0, Settings(), power=0.8
        )

    def test_of_copies_is_that_of_a_paired_test(self):
        a, b = are_right(1, [0.75]), are_right(2, [0.76])
        changes = b[0] * 1 - a[0]

        def power(cases):
            return stats.norm.cdf(abs(changes.mean()) / changes.std() * np.sqrt(cases) - 1.96)

        expected = optimize.brentq(lambda cases: power(cases) - 0.8, CASES, 1e9)
        assert expected <= self.needed(np.tile(a, (3, 1)), np.tile(b, (3, 1))) <= 1.12 * expected

    def test_is_none_if_the_runs_alone_leave_it_open(self):
        assert self.needed(are_right(1, [0.6, 0.8, 0.7]), are_right(2, [0.65, 0.85, 0.7])) is None


def test_a_run_that_flags_nothing_is_said_to_count_at_the_worst():
    truth, pred = [1, 1, 0, 0] * 2, [1, 1, 0, 0, 0, 0, 0, 0]
    report = ff.evaluate(truth, pred, run=[0] * 4 + [1] * 4)
    (finding,) = (each for each in report.findings if each.code == "undefined_in_average")
    assert finding.message.startswith("In 1 of the 2 runs, the answers leave precision")
    assert report.metrics["precision"].value == 0.5


def test_runs_that_disagree_keep_a_binary_brier_score_under_one():
    truth, scores = [1, 1, 0, 0] * 2, [0.9, 0.8, 0.2, 0.1, 0.1, 0.3, 0.9, 0.8]
    report = ff.evaluate(truth, y_score=scores, run=[0] * 4 + [1] * 4)
    assert report.metrics["brier"].high == 1
