"""In a stack of masks, or a table of lists, the images and the lists are the independent units."""

import re
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import fourfold as ff

IMAGES = 24
IMAGE = np.arange(IMAGES)


def masks(side, seed=0):
    """True masks of three classes, and predictions whose share of errors differs by image."""
    truth = np.random.default_rng(0).integers(0, 3, (IMAGES, side, side))
    random = np.random.default_rng([1, seed])
    is_wrong = random.random(truth.shape) < random.beta(2, 8, (IMAGES, 1, 1))
    return truth, np.where(is_wrong, (truth + 1) % 3, truth)


def flat(values, like):
    """A value for each pixel in one long column, from one for each pixel or for each image."""
    values = np.asarray(values)
    return values.repeat(like[0].size) if values.ndim == 1 else values.ravel()


def numbers(result, *keys):
    """Every number under some keys of a result's JSON, by its path."""

    def walk(path, node):
        if isinstance(node, dict | list):
            for key, child in node.items() if isinstance(node, dict) else enumerate(node):
                yield from walk(f"{path}/{key}", child)
        elif isinstance(node, int | float):
            yield path, node

    report = result.to_dict()
    keys = keys or ("n", "groups", "rows", "missing", "matrix", "metrics", "slices", "folds")
    return dict(walk("", {key: report.get(key) for key in keys}))


@pytest.fixture(params=[4, 12], ids=["pixels as rows", "a table for each image"])
def side(request):
    return request.param


def test_the_interval_is_as_wide_as_the_images_differ():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, (300, 16, 16))
    pred = truth ^ (random.random(truth.shape) < random.beta(2, 8, (300, 1, 1)))
    by_image = (truth == pred).mean(axis=(1, 2))
    low, high = stats.ttest_1samp(by_image, 0).confidence_interval()
    accuracy = ff.evaluate(truth, pred).metrics["accuracy"]
    assert accuracy.value == pytest.approx(by_image.mean())
    assert accuracy.high - accuracy.low == pytest.approx(high - low, rel=0.05)


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"group": IMAGE // 2},
        {"group": np.array([f"patient {image % 11}" for image in IMAGE])},
        {"sample_weight": IMAGE % 4 / 3},
        {"count": 1 + IMAGE % 3},
        {"by": IMAGE % 2},
        {"fold": IMAGE % 4},
        {"id": IMAGE + 100},
    ],
    ids=lambda columns: "".join(columns),
)
@pytest.mark.parametrize("is_by_pixel", [False, True])
def test_a_column_may_have_a_value_for_each_image_or_for_each_pixel(side, columns, is_by_pixel):
    truth, pred = masks(side)
    long = {name: flat(values, truth) for name, values in {"group": IMAGE, **columns}.items()}
    if is_by_pixel:
        columns = {name: long[name].reshape(truth.shape) for name in columns}
    expected = numbers(ff.evaluate(truth.ravel(), pred.ravel(), **long))
    assert numbers(ff.evaluate(truth, pred, **columns)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "options", [{"ignore": 2}, {"relabel": {2: 1}}, {"missing": "drop"}, {"missing": "wrong"}]
)
def test_pixels_that_differ_in_weight_slice_or_presence_are_all_accounted_for(side, options):
    truth, pred = masks(side)
    random = np.random.default_rng(2)
    if "missing" in options:
        pred = np.ma.masked_array(pred, random.random(truth.shape) < 0.1)
    columns = {
        "sample_weight": random.random(truth.shape) * (random.random(truth.shape) < 0.9),
        "by": random.integers(0, 2, truth.shape),
    }
    long = {name: flat(values, truth) for name, values in {"group": IMAGE, **columns}.items()}
    expected = numbers(ff.evaluate(truth.ravel(), pred.ravel(), **long, **options))
    assert numbers(ff.evaluate(truth, pred, **columns, **options)) == pytest.approx(expected)


def test_costs_may_differ_by_image(side):
    truth, pred = (mask == 1 for mask in masks(side))
    report = ff.evaluate(truth, pred, cost_fp=1, cost_fn=IMAGE + 1.0)
    misses = (truth & ~pred).sum(axis=(1, 2))
    assert report.metrics["cost"].value == misses @ (IMAGE + 1) + (pred & ~truth).sum()


@pytest.mark.parametrize("classes", [1, 3])
def test_scores_are_grouped_by_image_too(classes):
    truth, _ = masks(8)
    scores = np.random.default_rng(3).dirichlet([1, 1, 1], truth.shape)
    long = scores.reshape(-1, 3)
    if classes == 1:
        truth, scores, long = truth == 1, scores[..., 1], long[:, 1]
    expected = ff.evaluate(truth.ravel(), y_score=long, group=flat(IMAGE, truth))
    assert numbers(ff.evaluate(truth, y_score=scores)) == pytest.approx(numbers(expected))


def test_compared_models_are_paired_image_by_image(side):
    truth, old = masks(side)
    _, new = masks(side, seed=1)
    long = ff.compare(
        truth.ravel(), (old.ravel(), new.ravel()), group=flat(IMAGE, truth), metric="macro_iou"
    )
    expected = pytest.approx(numbers(long, "groups", "metrics", "fixed", "broken"))
    sources = {"y": truth, "p": old}, {"y": truth, "p": new}
    stacked = {
        "y": np.concatenate([truth, truth[::-1]]),
        "p": np.concatenate([old, new[::-1]]),
        "model": np.repeat(["old", "new"], IMAGES),
        "image": np.concatenate([IMAGE, IMAGE[::-1]]),
    }
    for comparison in (
        ff.compare(truth, (old, new)),
        ff.compare("y", "p", data=sources),
        ff.compare("y", "p", data=stacked, model="model", id="image"),
    ):
        assert numbers(comparison, "groups", "metrics", "fixed", "broken") == expected
        assert "ids_repeat" not in {finding.code for finding in comparison.findings}


def test_a_truth_from_elsewhere_keeps_its_images():
    truth, pred = masks(8)
    report = ff.evaluate("y", "p", data={"p": pred}, truth_from={"y": truth})
    assert numbers(report) == pytest.approx(numbers(ff.evaluate(truth, pred)))


@pytest.mark.parametrize("ids", [None, np.tile(IMAGE, 2)], ids=["by position", "by id"])
def test_several_runs_share_their_images(ids):
    truth, first = masks(8)
    truth = np.concatenate([truth, truth])
    pred = np.concatenate([first, masks(8, seed=1)[1]])
    run = np.repeat([0, 1], IMAGES)
    long = {"run": flat(run, truth), "group": flat(np.tile(IMAGE, 2), truth)}
    expected = numbers(ff.evaluate(truth.ravel(), pred.ravel(), **long))
    assert numbers(ff.evaluate(truth, pred, run=run, id=ids)) == pytest.approx(expected)


def test_where_picks_images():
    truth, pred = masks(8)
    report = ff.evaluate(
        "y", "p", data={"y": truth, "p": pred, "site": IMAGE % 2}, where={"site": 1}
    )
    expected = ff.evaluate(truth[1::2], pred[1::2])
    assert report.to_dict()["groups"] == IMAGES // 2
    assert numbers(report, "matrix") == numbers(expected, "matrix")
    assert report.metrics["accuracy"].low == pytest.approx(expected.metrics["accuracy"].low)


@pytest.mark.parametrize("layout", ["lists", "channel", "matrix"])
def test_the_first_axis_is_the_unit_in_any_container(layout):
    truth, pred = masks(8)
    change = {
        "lists": np.ndarray.tolist,
        "channel": lambda mask: mask[:, None],
        "matrix": lambda mask: pd.DataFrame(mask.reshape(IMAGES, -1)),
    }[layout]
    assert numbers(ff.evaluate(change(truth), change(pred))) == numbers(ff.evaluate(truth, pred))


@pytest.mark.parametrize("shape", [(-1, 1), (1, -1), (1, -1, 1)])
def test_a_single_row_or_column_is_no_mask(shape):
    truth, pred = masks(4)
    report = ff.evaluate(truth.reshape(shape), pred.reshape(shape))
    assert numbers(report) == numbers(ff.evaluate(truth.ravel(), pred.ravel()))


def words(result):
    return " ".join(str(result).split())


def test_the_report_names_the_unit():
    truth, pred = masks(8)
    assert "The cases come in 24 images, which" in words(ff.evaluate(truth, pred))
    assert "The cases come in 24 images, which" in words(ff.compare(truth, (pred, truth)))
    assert "The cases come in 12 groups, which" in words(ff.evaluate(truth, pred, group=IMAGE // 2))
    of_rows = words(ff.evaluate(truth[0], pred[0]))
    assert "8 rows, which intervals keep whole. If the rows make one image" in of_rows


def test_one_image_says_little_about_others():
    truth, pred = masks(64)
    report = ff.evaluate(truth[:1], pred[:1])
    accuracy = report.metrics["accuracy"]
    assert not accuracy.high - accuracy.low < 0.5
    assert "only 1 image" in words(report)


@pytest.mark.parametrize("source", ["pandas", "text in polars", ".csv", ".jsonl", ".parquet"])
def test_lists_are_units_even_where_some_are_equal(source, tmp_path):
    truth, pred = (mask.reshape(IMAGES, -1) for mask in masks(4))
    order = [*IMAGE, 0, 0, 0, 5]
    tags = {
        name: [mask[image, : 6 + image % 9].tolist() for image in order]
        for name, mask in (("y", truth), ("p", pred))
    }
    sentence = np.repeat(np.arange(len(order)), list(map(len, tags["y"])))
    expected = ff.evaluate(np.concatenate(tags["y"]), np.concatenate(tags["p"]), group=sentence)
    data = frame = pd.DataFrame(tags)
    if source == "text in polars":  # which is counted by a query, in no fixed order
        data = pl.LazyFrame({name: list(map(str, cells)) for name, cells in tags.items()})
    elif source != "pandas":
        data = tmp_path / f"tags{source}"
        {
            ".csv": lambda: frame.to_csv(data, index=False),
            ".jsonl": lambda: frame.to_json(data, orient="records", lines=True),
            ".parquet": lambda: frame.to_parquet(data),
        }[source]()
    report = ff.evaluate("y", "p", data=data)
    keys = ("n", "groups", "matrix", *(() if source == "text in polars" else ("metrics",)))
    assert numbers(report, *keys) == pytest.approx(numbers(expected, *keys))
    assert "The cases come in 28 lists, which" in words(report)


@pytest.mark.parametrize("parts", [1, 3])
def test_the_rows_of_saved_arrays_are_units(parts, tmp_path):
    truth, pred = (mask.reshape(IMAGES, -1) for mask in masks(4))
    for part, rows in enumerate(np.split(IMAGE, parts)):
        np.savez(tmp_path / f"part-{part}.npz", y_true=truth[rows], y_pred=pred[rows])
    expected = numbers(ff.evaluate(truth, pred))
    assert numbers(ff.evaluate(data=tmp_path)) == pytest.approx(expected)


def test_repeated_ids_are_the_groups():
    truth, pred = masks(8)
    report = ff.evaluate(truth, pred, id=IMAGE // 2)
    assert report.to_dict()["groups"] == IMAGES // 2


def test_repetitions_do_not_pass_for_further_images():
    truth, pred = (np.concatenate([mask, mask]) for mask in masks(8))
    folds = np.repeat([0, 1], IMAGES), np.tile(IMAGE % 4, 2)
    assert "groups" not in ff.evaluate(truth, pred, fold=folds).to_dict()
    assert ff.evaluate(truth, pred, fold=folds, id=np.tile(IMAGE, 2)).to_dict()["groups"] == IMAGES


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            {"group": IMAGE[1:]},
            r"group has \(23,\). Give it that shape, or one value for each image",
        ),
        ({"sample_weight": IMAGE - 1}, "sample_weight .* 144 rows"),
        ({"group": [None, *IMAGE[1:]]}, r"group has no value in 144 rows \(the first at image 0\)"),
        ({"fold": np.indices((IMAGES, 12, 12))[2] % 2}, "fold= differs within some images"),
        ({"group": pd.Series(IMAGE), "by": pd.Series(IMAGE, IMAGE[::-1])}, "indexes .* differ"),
    ],
)
def test_columns_that_do_not_fit_the_images_are_refused(columns, message):
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(*masks(12), **columns)


def test_a_wide_one_hot_matrix_is_still_no_mask():
    one_hot = np.eye(100, dtype=int)[:70]
    with pytest.raises(ff.InputError, match="has a single 1"):
        ff.evaluate(one_hot, one_hot)


def test_large_masks_take_less_memory_than_one_of_them():
    truth = np.random.default_rng(0).integers(0, 3, (IMAGES, 512, 512), np.uint8)
    pred = truth[::-1].copy()
    options = {"group": IMAGE // 2, "id": IMAGE, "sample_weight": IMAGE + 1, "ignore": 2}
    ff.evaluate(*masks(8), **options)  # which imports what is needed
    tracemalloc.start()
    ff.evaluate(truth, pred, **options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < truth.nbytes


def two_models(side):
    """True masks, and two models' predictions that are too close to be told apart."""
    truth, old = masks(side)
    return truth, old, masks(side, seed=1)[1]


@pytest.mark.parametrize(
    ("shape", "group", "unit", "groups"),
    [
        ((IMAGES, 8, 8), None, "images", 24),
        ((IMAGES, 64), None, "rows", 24),
        ((IMAGES, 8, 8), IMAGE // 2, "groups", 12),
        ((-1,), IMAGE.repeat(64), "groups", 24),
    ],
)
def test_the_sample_that_would_settle_a_comparison_is_in_groups(shape, group, unit, groups):
    truth, *preds = (mask.reshape(shape) for mask in two_models(8))
    preds.sort(key=lambda pred: (pred == truth).mean())
    comparison = ff.compare(truth, preds, group=group, check="accuracy>=0")
    cases = comparison.to_dict()["checks"][0]["cases_needed"]
    assert cases > truth.size
    for verb in ("settle it", "tell them apart"):
        stated = re.search(rf"bout ([\d,]+) {unit} would {verb}", words(comparison))[1]
        assert 1 <= int(stated.replace(",", "")) / (cases * groups / truth.size) < 1.1


@pytest.mark.parametrize("groups", [1, 2, 4, 6])
def test_too_few_groups_give_no_size(groups):
    truth, *preds = two_models(8)
    comparison = ff.compare(truth, preds, group=IMAGE % groups)
    assert "inconclusive" in words(comparison)
    assert ("would tell" in words(comparison)) == (groups >= 5)
    assert ("cases_needed" in comparison.to_dict()["ranking"]["pairs"][0]) == (groups >= 5)


def sentences():
    """Lists of true tags of several lengths, and two models' predictions."""
    tags = np.array(["O", "B-PER", "I-PER"])
    return [
        [tags[mask[image].ravel()[: 4 + image % 9]].tolist() for image in IMAGE]
        for mask in two_models(4)
    ]


@pytest.mark.parametrize(
    "container",
    [
        list,
        lambda rows: tuple(map(tuple, rows)),
        lambda rows: list(map(np.array, rows)),
        pl.Series,
        pd.Series,
    ],
)
def test_ragged_lists_of_tags_are_groups(container):
    lists = sentences()
    truth, old, new = map(container, lists)
    flat_truth, flat_old, flat_new = map(np.concatenate, lists)
    sentence = IMAGE.repeat(list(map(len, lists[0])))
    keys = ("n", "groups", "metrics", "slices")
    report = ff.evaluate(truth, old, by=IMAGE % 2)
    expected = ff.evaluate(flat_truth, flat_old, by=sentence % 2, group=sentence)
    assert numbers(report, *keys) == pytest.approx(numbers(expected, *keys), nan_ok=True)
    comparison = ff.compare(truth, (old, new))
    expected = ff.compare(flat_truth, (flat_old, flat_new), group=sentence)
    assert numbers(comparison, *keys[:3]) == pytest.approx(numbers(expected, *keys[:3]))


def test_ragged_lists_that_may_be_sets_of_labels_are_not_taken_for_tags():
    truth, pred = [["cat", "dog"], ["cat"]], [["dog", "cat"], ["dog"]]
    with pytest.raises(ff.InputError, match="multilabel=True"):
        ff.evaluate(truth, pred)
    assert ff.evaluate(truth, pred, multilabel=True).metric("micro_f1") == pytest.approx(2 / 3)


def test_entity_tags_are_sequences_even_if_none_repeats():
    truth, pred = [["O", "B-PER"], ["O"]], [["B-PER", "O"], ["O"]]
    report = ff.evaluate(truth, pred)
    assert (report.n, report.to_dict()["groups"]) == (3, 2)
    assert report.metric("accuracy") == pytest.approx(1 / 3)
    assert ff.evaluate(truth, pred, multilabel=True).metric("micro_f1") == 1
    with pytest.raises(ff.InputError, match=r"position 1.*equal length"):
        ff.evaluate(truth, [["O", "O"], ["O", "O", "O"]])


def test_ragged_lists_of_0_and_1_are_tags():
    report = ff.evaluate([[0, 1, 1], [0], [1, 0]], [[0, 1, 0], [0], [0, 0]])
    assert (report.n, report.to_dict()["groups"]) == (6, 3)
    assert report.metric("recall") == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "columns",
    [
        {"y_pred": [["a", "a"], ["b", "b"]]},
        {"y_pred": [["a", "a"], ["b"], ["b"]]},
        {"y_pred": [["a", "a"], ["b"]], "by": [0]},
        {"y_pred": [["a", "a"], ["b"]], "id": [0, 1, 2]},
    ],
)
def test_columns_that_do_not_fit_the_lists_are_refused(columns):
    with pytest.raises(ff.InputError, match="y_true has"):
        ff.evaluate([["a", "a"], ["b"]], **columns)


def largest_first(is_counted):
    """The images that have any such pixels, those with the most first, and their numbers."""
    counts = is_counted.sum(axis=(1, 2))
    images = sorted(np.flatnonzero(counts).tolist(), key=lambda image: -counts[image])
    return images, counts[images].tolist()


def total_count(frame):
    """How many cases the rows of a dataframe stand for."""
    return frame["count"].sum() if "count" in frame else len(frame)


@pytest.mark.parametrize("side", [4, 16])
def test_a_changed_image_is_listed_once_with_its_number_of_pixels(side):
    truth, old, new = two_models(side)
    is_fixed = (old != truth) & (new == truth)
    images, counts = largest_first(is_fixed)
    comparison = ff.compare(truth, (old, new), id=IMAGE)
    assert comparison.to_dict()["cases"]["fixed"] == images
    assert f"Fixed: {images[0]} (×{counts[0]}), {images[1]} (×{counts[1]})" in words(comparison)
    assert total_count(comparison.to_pandas("mistakes").query("change == 'fixed'")) == sum(counts)
    changed = ff.compare(truth, (old, new), show={"image": IMAGE}).to_dict()["changed"]
    listed = [case for case in changed if case["change"] == "fixed" and case["true"] == 0]
    images, counts = largest_first(is_fixed & (truth == 0))
    assert [(int(case["shown"]["image"]), case["count"]) for case in listed] == [
        *zip(images, counts, strict=True)
    ]


@pytest.mark.parametrize("side", [4, 16])
def test_an_image_is_listed_once_in_a_cell_with_its_number_of_pixels(side):
    truth, pred = masks(side)
    images, counts = largest_first((truth == 0) & (pred == 1))
    report = ff.evaluate(truth, pred, id=IMAGE)
    cells = {(cell["true"], cell["pred"]): cell for cell in report.to_dict()["cases"]["cells"]}
    assert (cells[0, 1]["ids"], cells[0, 1]["counts"]) == (images[:20], counts[:20])
    assert f"{images[0]} (×{counts[0]})" in words(report)
    assert total_count(report.to_pandas("mistakes")) == (truth != pred).sum()


def test_an_image_with_scores_is_listed_at_its_most_confident_pixel():
    truth = masks(8)[0] == 1
    score = np.random.default_rng(2).random(truth.shape)
    is_false_alarm = ~truth & (score >= 0.5)
    highest = np.where(is_false_alarm, score, 0).max(axis=(1, 2))
    mistakes = ff.evaluate(truth, y_score=score, id=IMAGE).to_dict()["cases"]["mistakes"]
    assert [(case["id"], case["score"], case["count"]) for case in mistakes if case["pred"]] == [
        (image, highest[image], is_false_alarm[image].sum()) for image in np.argsort(-highest)[:5]
    ]


def test_a_listed_row_gives_its_count():
    columns = {"id": ["a", "b", "c"], "count": [5, 7, 1]}
    report = ff.evaluate([0, 1, 1], [0, 0, 0], **columns)
    assert "b (×7), c" in words(report)
    assert report.to_pandas("mistakes")["count"].tolist() == [7, 1]
    comparison = ff.compare([0, 1, 1], ([0, 0, 0], [0, 1, 1]), **columns)
    assert "Fixed: b (×7), c" in words(comparison)
    assert comparison.to_pandas("mistakes")["count"].tolist() == [7, 1]


@pytest.mark.parametrize(("classes", "name"), [(2, "jaccard"), (3, "macro_jaccard")])
def test_a_comparison_of_masks_has_their_iou(classes, name):
    truth, old, new = (mask % classes for mask in two_models(8))
    ious = [
        ((truth == label) & (new == label)).sum() / ((truth == label) | (new == label)).sum()
        for label in ([1] if classes == 2 else range(3))
    ]
    metrics = ff.compare(truth, (old, new)).to_dict()["metrics"]
    assert metrics[name]["b"] == pytest.approx(np.mean(ious))
    assert name not in ff.compare(truth.ravel(), (old.ravel(), new.ravel())).to_dict()["metrics"]


def test_images_that_share_an_id_are_not_said_to_repeat_it_in_every_pixel():
    report = ff.evaluate(*masks(8), id=IMAGE // 2)
    assert report.to_dict()["groups"] == IMAGES // 2
    assert "ids_repeat" not in [finding.code for finding in report.findings]
