"""Guarantees from a labelled sample, held against SciPy's distributions and against plain ones."""

import numpy as np
import pandas as pd
import pytest
from running import as_json, codes
from scipy import special, stats

import fourfold as ff
from fourfold._decisions.choice import operating_points
from fourfold._decisions.guarantee import guaranteed_thresholds

from .cases import analysed, refusal_of, sample

ROWS = 10_000


def population():
    """Cases with their `known` class, and a `truth` for 150 flagged ones and 250 others."""
    random = np.random.default_rng(0)
    known = (random.random(ROWS) < 0.2) * 1
    score = special.expit(3 * random.normal(3 * known - 1.5) - 1.4)
    frame = pd.DataFrame({"known": known, "score": score, "flag": score >= 0.5})
    by_flag = frame.groupby("flag")
    is_labelled = by_flag.cumcount() < np.where(frame["flag"], 150, 250)
    size = by_flag["known"].transform("size")
    return frame.assign(truth=frame["known"].where(is_labelled).astype("Int64"), size=size)


ALL_ROWS = population()
SHEET = ALL_ROWS.dropna()
SHEET = SHEET.assign(weight=SHEET["size"] / np.where(SHEET["flag"], 150, 250))
SHEET = SHEET.assign(band=np.where(SHEET["flag"], "2 of 2 by score", "1 of 2 by score"))
LIGHT, HEAVY = sorted(set(SHEET["weight"]))
OF_ALL_ROWS = {"data": ALL_ROWS, "missing": "unlabelled"}
OF_SHEET = {"data": SHEET, "strata": ("band", "size")}


def covered(rule, truth="truth", scores="score", **options):
    """Whether each cut keeps a rule with 95% confidence, from flagging nothing to flagging all."""
    analysis = analysed(truth, scores, require=rule, guarantee=0.95, **options)
    points = operating_points(analysis.predictions, options.get("prevalence"))
    return guaranteed_thresholds(analysis.goal, points)[0].tolist()


def lower_bound(successes, failures, unseen, risk=0.05):
    """Fay's lower bound on the successes' share of the weight, by the F distribution."""
    if not len(successes):
        return 0
    parts = successes.to_numpy(), np.append(failures, unseen)
    degrees_of_freedom = [2 * part.sum() ** 2 / (part**2).sum() for part in parts]
    odds = parts[0].sum() / parts[1].sum() * stats.f.ppf(risk, *degrees_of_freedom)
    return odds / (1 + odds)


def weights_by_cell(threshold):
    """The weights of the labelled cases in tp, fp, fn and tn."""
    flagged = SHEET["score"] >= threshold
    ill = SHEET["truth"] == 1
    cells = flagged & ill, flagged & ~ill, ~flagged & ill, ~flagged & ~ill
    return [SHEET["weight"][cell] for cell in cells]


CUTS = [np.inf, *np.sort(SHEET["score"])[::-1]]


@pytest.mark.parametrize(
    "rule",
    ["recall>=0.7", "fnr<=0.3", "specificity>=0.8", "precision>=0.6", "npv>=0.8", "flag_rate<=0.4"],
)
def test_one_stratum_guarantees_what_its_labelled_cases_do_by_themselves(rule):
    truth, scores = sample(1)
    strata = np.zeros(150, int), np.full(150, 4000)
    alone = covered(rule, truth, scores)
    assert covered(rule, truth, scores, strata=strata) == alone
    assert 0 < sum(alone) < len(alone)


@pytest.mark.parametrize("source", [OF_ALL_ROWS, OF_SHEET], ids=["all rows", "sheet"])
class TestTwoStrata:
    def test_recall_allows_for_a_miss_among_the_heavy_cases(self, source):
        cells = map(weights_by_cell, CUTS)
        expected = [lower_bound(tp, fn, HEAVY) >= 0.8 for tp, _, fn, _ in cells]
        assert covered("recall>=0.8", **source) == expected
        assert any(expected)

    def test_a_false_alarm_is_light_while_only_light_cases_are_flagged(self, source):
        cells = list(map(weights_by_cell, CUTS[:150]))
        expected = [lower_bound(tn, fp, LIGHT) >= 0.99 for _, fp, _, tn in cells]
        assert covered("specificity>=0.99", **source)[:150] == expected
        assert any(expected)
        assert not any(lower_bound(tn, fp, HEAVY) >= 0.99 for _, fp, _, tn in cells)

    def test_precision_is_covered_only_where_its_own_test_passes(self, source):
        unseen = np.where(np.arange(401) < 150, LIGHT, HEAVY)
        cells = map(weights_by_cell, CUTS)
        bounds = np.array(
            [lower_bound(*each[:2], at) for each, at in zip(cells, unseen, strict=True)]
        )
        is_covered = covered("precision>=0.8", **source)
        assert bounds[is_covered].min() >= 0.8
        assert is_covered[149]

    def test_a_score_that_runs_the_other_way_covers_the_same_cuts(self, source):
        mirrored = source["data"].assign(score=1 - source["data"]["score"])
        for rule in ("recall>=0.8", "precision>=0.8", "npv>=0.9", "flagged<=1500", "flagged>=900"):
            found = covered(rule, **source | {"data": mirrored}, lower_is_positive=True)
            assert found == covered(rule, **source)

    def test_precision_at_a_prevalence_allows_for_the_doubt_about_both_classes(self, source):
        cuts = np.flatnonzero(covered("precision>=0.5", **source, prevalence=0.05))
        tp, fp, fn, tn = weights_by_cell(CUTS[cuts[-1]])
        hits = 0.05 * lower_bound(tp, fn, HEAVY, 0.025)
        assert hits >= 0.95 * (1 - lower_bound(tn, fp, LIGHT, 0.025))


class TestAHeavyCaseMayBeFlagged:
    RULE = "specificity>=0.99"

    def test_where_the_strata_only_look_like_bands(self):
        assert not any(covered(self.RULE, **OF_SHEET | {"strata": ("flag", "size")}))

    def test_where_they_are_bands_of_another_column(self):
        renamed = SHEET.rename(columns={"score": "other"})
        assert not any(covered(self.RULE, scores="other", **OF_SHEET | {"data": renamed}))

    def test_where_the_rows_belie_the_names_of_the_bands(self):
        changed = SHEET.assign(
            score=SHEET["score"].mask(SHEET.index == SHEET["score"].idxmin(), 0.6)
        )
        assert not any(covered(self.RULE, **OF_SHEET | {"data": changed}))


@pytest.mark.parametrize(("overridden", "suffix"), [(0, " by score"), (1, "")])
def test_a_sheet_says_so_only_if_its_strata_are_bands_in_all_the_rows(overridden, suffix):
    pred = ALL_ROWS["flag"] | (ALL_ROWS["score"].rank() <= overridden)
    sheet = ff.sample(
        ALL_ROWS[["score"]].assign(pred=pred * 1), n=100, y_pred="pred", y_score="score"
    )
    assert sheet["stratum"].str.fullmatch(rf"\d of \d{suffix}").all()


def test_a_grade_is_judged_by_its_own_stratum_if_every_row_was_read():
    graded = ALL_ROWS.assign(score=ALL_ROWS["flag"] * 1.0)
    tp, fp, _, _ = weights_by_cell(0.5)
    bound = lower_bound(tp, fp, HEAVY)
    assert covered(f"precision>={bound:.3f}", **OF_ALL_ROWS | {"data": graded})[1]


@pytest.mark.parametrize("rule", ["flagged<=1500", "flag_rate>=0.3", "flag_rate[0]>=0.8"])
def test_flags_are_guaranteed_by_all_the_rows_as_if_each_had_a_label(rule):
    by_every_row = np.array(covered(rule, "known", data=ALL_ROWS))
    flagged = [(ALL_ROWS["score"] >= cut).sum() for cut in CUTS]
    between_cuts = zip(flagged, [*flagged[1:], ROWS + 1], strict=True)
    expected = [by_every_row[first:end].all() for first, end in between_cuts]
    assert covered(rule, **OF_ALL_ROWS) == expected


@pytest.mark.parametrize("share_of_flagged", [0.1, 0.5, 0.95])
def test_a_recall_just_under_the_bound_is_guaranteed_in_at_most_one_sample_in_twenty(
    share_of_flagged,
):
    """Every outcome of 30 labels among 1,000 flagged cases and 60 among 6,000 others."""
    share_of_others = share_of_flagged * 1000 / 6000  # so the true recall is 0.5
    risk = 0
    for hits in range(1, 31):
        for misses in range(61):
            counts = [hits, 30 - hits, misses, 60 - misses]
            strata = [1, 1, 0, 0], [1000, 1000, 6000, 6000]
            if not covered("recall>=0.5", [1, 0, 1, 0], strata[0], count=counts, strata=strata)[1]:
                break
            chance = stats.binom.pmf([hits, misses], [30, 60], [share_of_flagged, share_of_others])
            risk += chance.prod()
    assert 0 < risk <= 0.05


def test_as_many_labels_as_a_refusal_asks_for_give_the_guarantee():
    goal = {"require": "recall>=0.96", "guarantee": 0.95}
    choice = analysed("truth", "score", **OF_SHEET, **goal).choice
    times = choice.shortage.cases_needed / 400
    assert f"about {choice.shortage.cases_needed:,} labels drawn like these 400." in choice.refusal
    for count, is_enough in ((np.floor(times), False), (np.ceil(times), True)):
        copies = OF_SHEET | {"data": SHEET.assign(n=int(count)), "count": "n"}
        assert analysed("truth", "score", **copies, **goal).choice.is_feasible == is_enough


def test_a_refusal_says_if_it_would_take_more_labels_than_there_are_cases():
    goal = {"require": "recall>=0.9995", "guarantee": 0.95}
    message = refusal_of(ff.evaluate, "truth", y_score="score", **OF_SHEET, **goal)
    assert "and there are only 10,000 cases. Add cases and labels, or relax" in message


def test_the_advice_on_a_fragile_requirement_leads_to_a_saved_guarantee(folder):
    ALL_ROWS[["truth", "score"]].to_csv("audit.csv", index=False)
    goal = "--require 'recall>=0.85' --maximize precision"
    findings = as_json(f"report audit.csv --missing unlabelled {goal}")["findings"]
    (finding,) = (each for each in findings if each["code"] == "requirement_is_fragile")
    _, command = finding["message"].split("run: fourfold ")
    report = as_json(command.replace("--format json", "-o rule.decision"))
    assert "requirement_is_fragile" not in codes(report)
    assert report["threshold"] < report["decision"]["unguarded"]["threshold"]
    assert ff.load("rule.decision").to_dict()["guarantee"] == 0.95


def test_a_limit_on_the_flags_is_fragile_only_where_they_are_estimated():
    goal = {"maximize": "flag_rate", "require": "flagged<=1200"}
    for source, is_fragile in ((OF_SHEET, True), (OF_ALL_ROWS, False)):
        report = ff.evaluate("truth", y_score="score", **source, **goal).to_dict()
        assert ("requirement_is_fragile" in codes(report)) == is_fragile


def test_a_comparison_rules_out_the_model_that_the_labels_cannot_guarantee():
    noise = np.random.default_rng(1).normal(0, 4, ROWS)
    frame = ALL_ROWS.assign(weak=special.expit(special.logit(ALL_ROWS["score"]) + noise))
    comparison = ff.compare(
        "truth",
        y_score=["weak", "score"],
        **OF_ALL_ROWS | {"data": frame},
        require=["recall>=0.7", "specificity>=0.93"],
        guarantee=0.9,
    )
    assert comparison.to_dict()["requirements"]["not_met_by"] == ["weak"]
