"""The stability of a threshold, against known populations and a bootstrap of the rows."""

import numpy as np
import pytest
from scipy.stats import norm

import fourfold as ff


def sample(n, seed=0):
    """A random truth, with normal scores that are higher for the positives."""
    random = np.random.default_rng(seed)
    truth = random.random(n) < 0.3
    return truth, random.normal(1.5 * truth)


def decide(truth, score, **options):
    """The choice of a threshold for these cases."""
    return ff.evaluate(truth, y_score=score, **options).to_dict()["decision"]


def test_out_of_bag_is_near_what_the_threshold_costs_on_new_data():
    results = []
    for seed in range(60):
        decision = decide(*sample(150, seed), cost_fp=1, cost_fn=3, resamples=50)
        cut = decision["threshold"]
        true = 150 * (0.7 * norm.sf(cut) + 3 * 0.3 * norm.cdf(cut - 1.5))
        results.append((decision["value"], decision["stability"]["out_of_bag"], true))
    in_sample, out_of_bag, true = np.mean(results, axis=0)
    assert in_sample < 0.92 * true
    assert out_of_bag == pytest.approx(true, rel=0.05)


@pytest.mark.parametrize("n", [300, 3000])
@pytest.mark.parametrize("heavy", [False, True])
def test_agrees_with_resampled_rows(n, heavy):
    truth, score = sample(n)
    random = np.random.default_rng(1)
    order = np.argsort(-score)
    truth = truth[order]
    score = score[order]
    amount = random.lognormal(0, 2, n) if heavy else np.full(n, 3.0)
    times = random.multinomial(n, np.full(n, 1 / n), 500)

    def costs(times):
        missed = times * truth * amount
        return (times * ~truth).cumsum(1) + missed.sum(1, keepdims=True) - missed.cumsum(1)

    best = costs(times).argmin(1)
    left_out = times == 0
    out_of_bag = costs(left_out)[np.arange(500), best] * n / left_out.sum(1)
    stability = decide(truth, score, cost_fp=1, cost_fn=amount if heavy else 3)["stability"]
    assert stability["out_of_bag"] == pytest.approx(out_of_bag.mean(), rel=0.05)
    assert stability["range"] == pytest.approx(np.quantile(score[best], [0.025, 0.975]), abs=0.2)


@pytest.mark.parametrize("n", [800, 20_000])
def test_a_tight_cap_fails_half_the_time_and_a_loose_one_never(n):
    rules = [f"flagged<={n // 10}", f"flagged<={n // 2}"]
    tight, loose = decide(*sample(n), maximize="recall", require=rules)["requirements"]
    assert 0.38 < tight["fails_on_new_data"] < 0.56
    assert loose["fails_on_new_data"] == 0


def test_resamples_without_a_feasible_threshold_are_counted():
    truth = [1, 0, 0, 1, 0, 1, 0, 0, 0, 0]
    score = np.arange(10, 0, -1)
    stability = decide(truth, score, maximize="recall", require="precision>=1")["stability"]
    assert 0.2 < stability["infeasible_resamples"] / stability["resamples"] < 0.9**10 + 0.05


def test_copies_within_a_group_add_no_certainty():
    truth, score = sample(200)
    group = np.arange(200).repeat(10)
    alone = decide(truth, score, maximize="f1")["stability"]
    copied = decide(truth[group], score[group], maximize="f1", group=group)["stability"]
    assert copied["out_of_bag"] == pytest.approx(alone["out_of_bag"], abs=0.012)
    assert copied["range"] == pytest.approx(alone["range"], abs=0.2)


def test_lower_is_positive_mirrors_the_range():
    truth, score = sample(200)
    up = decide(truth, score, maximize="f1")["stability"]
    down = decide(truth, -score, maximize="f1", lower_is_positive=True)["stability"]
    assert down == up | {"range": [-end for end in up["range"][::-1]]}


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_weights_does_not_matter(scale):
    weight = np.random.default_rng(1).lognormal(size=100)
    a, b = (
        decide(*sample(100), maximize="f1", sample_weight=weight * k)["stability"]
        for k in (1, scale)
    )
    assert (b["range"], b["out_of_bag"]) == (a["range"], pytest.approx(a["out_of_bag"]))


def test_a_seed_fixes_the_resamples():
    first, again, other = (decide(*sample(100), cost_fn=2, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first["stability"] != other["stability"]


@pytest.mark.parametrize(("truth", "score"), [([1], [0.3]), ([0, 0], [0.1, 0.9]), ([0, 1], [1, 1])])
def test_the_range_holds_the_threshold_on_tiny_inputs(truth, score):
    decision = decide(truth, np.array(score, float), cost_fn=2)
    low, high = decision["stability"]["range"]
    assert low <= decision["threshold"] <= high


@pytest.mark.slow
def test_the_chance_of_failing_is_near_that_on_truly_new_data():
    random = np.random.default_rng(0)
    promised = []
    failed = []
    truth = np.arange(400) < 80
    for _ in range(60):
        score, *fresh = random.normal(1.8 * truth, size=(21, 400))
        decision = decide(truth, score, maximize="recall", require="precision>=0.8")
        promised.append(decision["requirements"][0]["fails_on_new_data"])
        flagged = np.array(fresh) >= decision["threshold"]
        failed.append(np.mean((flagged & truth).sum(1) < 0.8 * flagged.sum(1)))
    assert np.mean(promised) == pytest.approx(np.mean(failed), abs=0.1)
