"""Every count, metric and best threshold, from textbook definitions in exact fractions.

Slow and plain on purpose, and independent: it imports neither fourfold nor NumPy.
An undefined value is None. A case is (truth, prediction or score, weight).
"""

from fractions import Fraction
from itertools import pairwise
from math import inf, isqrt
from typing import NamedTuple

FOUR_COUNT_METRICS = (
    "accuracy", "baseline_accuracy", "balanced_accuracy", "error_rate", "precision", "recall",
    "specificity", "npv", "fpr", "fnr", "f1", "f2", "f0.5", "jaccard", "mcc", "kappa", "youden",
    "lr_positive", "lr_negative", "prevalence", "flag_rate", "flagged",
)  # fmt: skip
WHOLE_MATRIX_METRICS = (
    "accuracy", "baseline_accuracy", "balanced_accuracy", "error_rate", "mcc", "kappa",
    "linear_kappa", "quadratic_kappa",
)  # fmt: skip

# What an undefined value is worth in an average, where that is not 0.
WORST = {
    "error_rate": 1,
    "fpr": 1,
    "fnr": 1,
    "mcc": -1,
    "kappa": -1,
    "youden": -1,
    "lr_negative": inf,
}


class Four(NamedTuple):
    tp: Fraction
    fp: Fraction
    fn: Fraction
    tn: Fraction


def divide(top, bottom):
    return None if top is None or not bottom else Fraction(top) / Fraction(bottom)


def correlation(covariance, variances):
    """The ratio covariance / sqrt(variances), to 60 places. Equal ratios stay equal."""
    if not variances:
        return None
    size = Fraction(isqrt(int(divide(covariance**2, variances) * 10**120)), 10**60)
    return size if covariance > 0 else -size


def mean(values):
    return divide(sum(values), len(values))


# Four counts


def count_four(decisions):
    """The counts of (is positive, is flagged, weight) triples."""
    tp = fp = fn = tn = Fraction(0)
    for positive, flagged, weight in decisions:
        if positive and flagged:
            tp += weight
        elif flagged:
            fp += weight
        elif positive:
            fn += weight
        else:
            tn += weight
    return Four(tp=tp, fp=fp, fn=fn, tn=tn)


def of_four(name, four):
    tp, fp, fn, tn = map(Fraction, four)
    total = tp + fp + fn + tn
    precision, recall, specificity = divide(tp, tp + fp), divide(tp, tp + fn), divide(tn, tn + fp)
    match name:
        case "accuracy":
            return divide(tp + tn, total)
        case "baseline_accuracy":
            return divide(max(tp + fn, tn + fp), total)
        case "balanced_accuracy":
            return mean([rate for rate in (recall, specificity) if rate is not None])
        case "error_rate":
            return divide(fp + fn, total)
        case "precision":
            return precision
        case "recall":
            return recall
        case "specificity":
            return specificity
        case "npv":
            return divide(tn, tn + fn)
        case "fpr":
            return None if specificity is None else 1 - specificity
        case "fnr":
            return None if recall is None else 1 - recall
        case "jaccard":
            return divide(tp, total - tn)
        case "mcc":
            return correlation(tp * tn - fp * fn, (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        case "kappa":
            return kappa([[tp, fn], [fp, tn]], lambda row, column: row != column)
        case "youden":
            return None if None in (recall, specificity) else recall + specificity - 1
        case "lr_positive":
            return divide(recall, of_four("fpr", four))
        case "lr_negative":
            return divide(of_four("fnr", four), specificity)
        case "prevalence":
            return divide(tp + fn, total)
        case "flag_rate":
            return divide(tp + fp, total)
        case "flagged":
            return tp + fp
    return f_beta(Fraction(name.removeprefix("f")), precision, recall)


def f_beta(beta, precision, recall):
    if precision is None or recall is None:
        return None
    if precision == recall == 0:
        return Fraction(0)
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


# Predicted classes


def classes_of(cases):
    """All values seen, sorted. A 0/1 problem shows both."""
    seen = {label for true, pred, weight in cases if weight for label in (true, pred)}
    return [0, 1] if seen <= {0, 1} else sorted(seen)


def matrix(cases, labels):
    """Rows are the truth. A last column holds invalid predictions, if there are any."""
    rows = [[Fraction(0)] * (len(labels) + 1) for _ in labels]
    for true, pred, weight in cases:
        if weight:
            rows[labels.index(true)][labels.index(pred) if pred in labels else -1] += weight
    return rows if any(row[-1] for row in rows) else [row[:-1] for row in rows]


def normalized(rows, by):
    def total(row, column):
        if by == "true":
            return sum(row)
        return sum(other[column] for other in rows) if by == "pred" else sum(map(sum, rows))

    return [[divide(cell, total(row, column)) for column, cell in enumerate(row)] for row in rows]


def against_rest(cases, label):
    return count_four((true == label, pred == label, weight) for true, pred, weight in cases)


def averaged(name, average, fours):
    """An average over classes, given each one's counts against the rest."""
    fours = [four for four in fours if four.tp + four.fp + four.fn]
    if average == "micro":
        return of_four(name, Four(*(sum(cells) for cells in zip(*fours, strict=True))))
    total = weights = 0
    for four in fours:
        weight = 1 if average == "macro" else four.tp + four.fn
        if weight:
            value = of_four(name, four)
            total += weight * (WORST.get(name, 0) if value is None else value)
            weights += weight
    return inf if total == inf else divide(total, weights)


def of_matrix(name, rows):
    total = sum(map(sum, rows))
    right = sum(row[place] for place, row in enumerate(rows))
    match name:
        case "accuracy":
            return divide(right, total)
        case "error_rate":
            return divide(total - right, total)
        case "baseline_accuracy":
            return divide(max(map(sum, rows)), total)
        case "balanced_accuracy":
            return mean([divide(row[i], sum(row)) for i, row in enumerate(rows) if sum(row)])
        case "mcc":
            true, pred = margins(rows)
            covariance = right * total - sum(true[i] * pred[i] for i in range(len(rows)))
            spread_true = total**2 - sum(size**2 for size in true)
            spread_pred = total**2 - sum(size**2 for size in pred)
            return correlation(covariance, spread_true * spread_pred)
        case "kappa":
            return kappa(rows, lambda row, column: row != column)
    if len(rows[0]) > len(rows):
        return None  # an invalid prediction has no place in the order
    power = {"linear_kappa": 1, "quadratic_kappa": 2}[name]
    return kappa(rows, lambda row, column: abs(row - column) ** power)


def margins(rows):
    return [sum(row) for row in rows], [sum(column) for column in zip(*rows, strict=True)]


def kappa(rows, penalty):
    """Cohen's: one minus the disagreement observed over the disagreement expected by chance."""
    true, pred = margins(rows)
    observed = expected = 0
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            observed += penalty(i, j) * cell * sum(true)
            expected += penalty(i, j) * true[i] * pred[j]
    return 1 - divide(observed, expected) if expected else None


# Scores. The truth is 1 for a positive and 0 for a negative.


def at(cases, threshold, lower_is_positive=False):
    return count_four(
        (true, score <= threshold if lower_is_positive else score >= threshold, weight)
        for true, score, weight in cases
    )


def distinct_scores(cases):
    return sorted({score for _, score, weight in cases if weight})


def thresholds(cases, lower_is_positive=False):
    """One for each way of flagging, from the fewest cases to all."""
    strictest = -inf if lower_is_positive else inf
    return sorted({strictest, *distinct_scores(cases)}, reverse=not lower_is_positive)


def roc_auc(cases, lower_is_positive=False):
    won = pairs = 0
    for first_true, first, first_weight in cases:
        for second_true, second, second_weight in cases:
            if first_true and not second_true:
                weight = Fraction(first_weight * second_weight)
                pairs += weight
                if first == second:
                    won += weight / 2
                elif (first < second) == lower_is_positive:
                    won += weight
    return divide(won, pairs)


def average_precision(cases, lower_is_positive=False):
    total = positives = 0
    for true, score, weight in cases:
        if true and weight:
            total += weight * of_four("precision", at(cases, score, lower_is_positive))
            positives += weight
    return divide(total, positives)


def stretches(cases, lower_is_positive=False):
    """Each (low, high, counts), ascending, over which the threshold changes nothing."""
    scores = distinct_scores(cases)
    found = []
    for low, high in pairwise([-inf, *scores, inf]):
        found.append((low, high, at(cases, low if lower_is_positive else high, lower_is_positive)))
    # No threshold lies beyond an infinitely positive score.
    if lower_is_positive:
        return found[1:] if scores[0] == -inf else found
    return found[:-1] if scores[-1] == inf else found


def best_thresholds(cases, objective, pick, lower_is_positive=False):
    """The value that `pick` (min or max) prefers, and the joined intervals that give it."""
    tried = [
        (low, high, objective(four)) for low, high, four in stretches(cases, lower_is_positive)
    ]
    best = pick((value for _, _, value in tried if value is not None), default=None)
    ties = []
    joins = False
    for low, high, value in tried:
        is_best = value is not None and value == best
        if is_best and joins:
            ties[-1] = (ties[-1][0], high)
        elif is_best:
            ties.append((low, high))
        joins = is_best
    return best, ties
