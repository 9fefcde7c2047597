"""What must hold of a frame on a cluster that gives other rows each time that it is read."""

import pytest

import fourfold as ff

CALLS = {
    "ids": lambda frame: ff.evaluate("truth", "pred", data=frame, id="key"),
    "shown": lambda frame: ff.evaluate("truth", "pred", data=frame, show="key"),
    "condition": lambda frame: ff.evaluate("truth", "pred", data=frame, id="key", where={"x": 1}),
    "ranges": lambda frame: ff.evaluate("truth", "pred", data=frame, by="key:quartile"),
    "join": lambda frame: ff.evaluate("truth", "pred", data=frame, truth_from=frame, id="key"),
    "comparison": lambda frame: ff.compare("truth", "pred", data=(frame, frame), id="key"),
}


def assert_refused(name, frame):
    with pytest.raises(ff.InputError, match="persist it first"):
        CALLS[name](frame)
