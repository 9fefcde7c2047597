"""Drawing leaves the settings of the host program as they were, from any number of threads."""

import logging
import re
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.axis import Axis
from matplotlib.figure import Figure

import fourfold as ff
from fourfold._api.result import content_of
from fourfold._render.plots import lettering

REPORT = ff.evaluate(list("abcabc"), list("abcaab"))
JOBS = [
    lambda: content_of(REPORT, ".png"),
    lambda: content_of(REPORT, ".svg"),
    lambda: ff.plot(REPORT, ax=Figure().subplots()),
    lambda: ff.plot(REPORT.matrix, ax=Figure().subplots()),
]


def settings():
    return {
        "filters": list(warnings.filters),
        "display": (warnings.showwarning, warnings._showwarnmsg_impl),
        "matplotlib": dict(dict.items(mpl.rcParams)),
        "logging": [logging.getLogger(name).level for name in ("", "matplotlib", "fontTools")],
        "numpy": np.geterr(),
    }


def test_threads_leave_the_settings_as_they_were(monkeypatch):
    """Matplotlib sets a formatter while its own filters are in place, so threads meet there."""
    set_formatter = Axis.set_major_formatter

    def slowly(axis, formatter):
        time.sleep(0.01)
        set_formatter(axis, formatter)

    for job in JOBS:  # imports may add filters
        job()
    monkeypatch.setattr(Axis, "set_major_formatter", slowly)
    before = settings()
    with ThreadPoolExecutor(4) as pool:
        for running in [pool.submit(job) for job in JOBS * 2]:
            running.result()
    assert settings() == before


def test_the_host_keeps_and_changes_its_settings_while_a_picture_is_saved(monkeypatch):
    save = Figure.savefig
    meeting = threading.Barrier(2, timeout=60)

    def after_a_pause(figure, *arguments, **options):
        meeting.wait()
        meeting.wait()
        save(figure, *arguments, **options)

    content_of(REPORT, ".svg")
    monkeypatch.setattr(Figure, "savefig", after_a_pause)
    with mpl.rc_context(), ThreadPoolExecutor(1) as pool:
        before = settings()
        saving = pool.submit(content_of, REPORT, ".svg")
        meeting.wait()
        meanwhile = settings()
        mpl.rcParams["lines.linewidth"] = 7
        warnings.filterwarnings("ignore", "the host's own")
        changed = settings()
        meeting.wait()
        saving.result()
        assert (meanwhile, settings()) == (before, changed)


def test_each_reference_in_an_svg_has_its_own_target():
    reports = [ff.evaluate([1, 1, 0], y_score=[0.9, score, 0.5]) for score in (0.2, 0.7)]
    targets = []
    for report in reports:
        svg = content_of(report, ".svg").decode()
        clips = re.findall(r"url\(#(.*?)\)", svg)
        references = {*clips, *re.findall(r'href="#(.*?)"', svg)}
        assert references <= set(re.findall(r' id="(.*?)"', svg))
        targets.append(set(clips))
    assert all(targets)
    assert not targets[0] & targets[1]


def test_a_plot_warns_once_of_letters_that_no_font_has(monkeypatch):
    monkeypatch.setattr(lettering, "_FALLBACKS", ())
    matrix = ff.ConfusionMatrix([[1, 0], [0, 1]], labels=["개", "猫"])
    with pytest.warns(UserWarning, match="No installed font") as caught:
        ff.plot(matrix, ax=Figure().subplots())
    assert [warning.filename for warning in caught] == [__file__]
