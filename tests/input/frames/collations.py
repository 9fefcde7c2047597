"""What must hold of text in an engine whose collation takes several spellings for one."""

from collections import Counter

import numpy as np

import fourfold as ff
from input.frames.scenarios import cells

SPELLINGS = np.array(["cat", "Cat", "cát", "cat "])
ROWS = np.arange(12_000)
COLUMNS = {
    "truth": SPELLINGS[ROWS % 4],
    "pred": SPELLINGS[ROWS % 7 % 4],
    "site": SPELLINGS[ROWS % 5 % 4],
    "key": np.char.add((ROWS // 4).astype(str), SPELLINGS[ROWS % 4]),
}


def assert_text_is_exact(frame):
    """`frame` holds `COLUMNS`, under some collation."""
    truth, pred, site = (COLUMNS[name] for name in ("truth", "pred", "site"))
    pairs = Counter(zip(truth, pred, strict=True))
    assert cells(ff.evaluate("truth", "pred", data=frame)) == pairs
    kept = ff.evaluate("truth", "pred", data=frame, where={"site": "Cat"})
    assert cells(kept) == Counter(zip(truth[site == "Cat"], pred[site == "Cat"], strict=True))
    joined = ff.evaluate("truth", "pred", data=frame, truth_from=frame, id="key")
    assert cells(joined) == pairs
    assert "rows_collected" not in [finding.code for finding in joined.findings]
    for options in ({"by": "site"}, {"group": "site"}):
        found = ff.evaluate("truth", "pred", data=frame, **options).to_dict()
        expected = ff.evaluate("truth", "pred", data=COLUMNS, **options).to_dict()
        assert found.get("slices") == expected.get("slices")
        assert found["metrics"] == expected["metrics"]
