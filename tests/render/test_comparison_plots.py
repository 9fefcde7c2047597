"""The pictures of several models."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit
from sklearn.metrics import confusion_matrix, roc_auc_score

import fourfold as ff

RANDOM = np.random.default_rng(0)
TRUTH, FOLD = np.arange(120) % 2, np.arange(120) // 30
RISKS = {n: expit(RANDOM.normal(s * (TRUTH - 0.5))) for n, s in (("x", 1), ("y", 3), ("z", 2))}
COMPARISON = ff.compare(TRUTH, y_score=RISKS, fold=FOLD)


def drawn(**options):
    ax = ff.plot(COMPARISON, ax=Figure().subplots(), **options)
    return ax, {artist.get_gid(): artist for artist in ax.get_children()}


def test_a_model_has_its_folds_as_dots_and_one_colour_in_every_plot():
    (_, ranked), (_, curves) = drawn(), drawn(kind="roc")
    areas = [roc_auc_score(TRUTH[k == FOLD], RISKS["y"][k == FOLD]) for k in range(4)]
    assert ranked["folds-0"].get_offsets()[:, 0].tolist() == pytest.approx(areas)
    assert ranked["value-0"].get_color() == curves["roc-2-curve"].get_color()
    assert curves["roc-2-curve"].get_label().startswith("y:")


@pytest.mark.parametrize(("pair", "names"), [(None, "xy"), (("z", "x"), "zx")])
def test_the_change_of_the_matrix(pair, names):
    ax, _ = drawn(kind="matrix", pair=pair)
    before, after = (confusion_matrix(TRUTH, RISKS[name] >= 0.5) for name in names)
    assert [int(text.get_text()) for text in ax.texts] == (after - before).ravel().tolist()


def test_a_pair_must_name_models():
    with pytest.raises(ff.InputError, match="two of the models"):
        drawn(kind="matrix", pair=("x", "w"))
