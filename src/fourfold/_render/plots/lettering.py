"""Users' names as they are: not read as TeX or mathematics, and in a font that has them."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text

from fourfold._render.plots import fonts
from fourfold._report import figures
from fourfold._wording import listing

_LONGEST, _LONGEST_LINE = 30, 18
_OWN_SIGNS = "—…≤≥∞"


class Lettering:
    """The fonts of one picture, and the characters for which there is none."""

    def __init__(self) -> None:
        self._families: list[str] = list(rcParams["font.family"])
        self._missing: set[str] = set()
        self.cover(_OWN_SIGNS)

    def names(self, labels: Iterable[object]) -> list[str]:
        """Labels as text that can be drawn, short enough to fit and still distinct."""
        names = [unicodedata.normalize("NFC", figures.visible(label)) for label in labels]
        self.cover("".join(names))
        # Unlike empty boxes, codes tell one name from another.
        codes = {ord(character): ascii(character)[1:-1] for character in self._missing}
        return _shortened([name.translate(codes) for name in names])

    def apply(self, texts: Iterable[Text]) -> None:
        """Have texts drawn literally, whatever the style says."""
        for text in texts:
            text.set_usetex(False)
            text.set_parse_math(False)
            text.set_fontfamily(self._families)

    def apply_to_frame(self, ax: Axes) -> None:
        """The same for the title, the axis labels and the ticks."""
        texts = [child for child in ax.get_children() if isinstance(child, Text)]
        self.apply(set(texts) - set(ax.texts))  # the left, centre and right titles
        for axis in (ax.xaxis, ax.yaxis):
            self.apply([axis.label, axis.get_offset_text()])
            for tick in axis.get_major_ticks():
                self.apply([tick.label1, tick.label2])

    def warn(self) -> None:
        """Say once, on behalf of the caller's caller, which characters could not be drawn."""
        if self._missing:
            warnings.warn(
                f"No installed font has {listing(sorted(self._missing))}, so the picture shows "
                "their codes instead. Install a font that has them, such as Noto Sans CJK for "
                "Chinese, Japanese and Korean.",
                stacklevel=3,
            )

    def cover(self, text: str) -> None:
        """Add the fonts that a text needs."""
        if needed := fonts.lacking(set(text) - self._missing, self._families):
            self._families = [*self._families, *fonts.fallbacks(needed)]
            self._missing |= fonts.lacking(needed, self._families)


def width(text: str) -> int:
    """Roughly how many Latin letters a text is as wide as."""
    return max(
        sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in line)
        for line in text.split("\n")
    )


def folded(name: str) -> str:
    """A long name in two lines, if it has a space to break at."""
    if width(name) <= _LONGEST_LINE:
        return name
    breaks = (f"{name[:at]}\n{name[at + 1 :]}" for at, sign in enumerate(name) if sign == " ")
    return min(breaks, key=width, default=name)


def _shortened(names: list[str]) -> list[str]:
    short = [_elided(name, len(name)) for name in names]
    for text in _repeated(short):
        # These differ only in the part that was cut, so show that part instead of the end.
        alike = [place for place, other in enumerate(short) if other == text]
        letters = enumerate(zip_longest(*(names[place] for place in alike)))
        parting = next((at for at, column in letters if len(set(column)) > 1), 0)
        for place in alike:
            short[place] = _elided(names[place], parting + 8)
    repeated = _repeated(short)
    return [f"{text} #{n}" if text in repeated else text for n, text in enumerate(short, 1)]


def _repeated(texts: list[str]) -> list[str]:
    return [text for text, times in Counter(texts).items() if times > 1]


def _elided(name: str, end: int) -> str:
    """A long name's beginning, and what comes just before `end`."""
    if width(name) <= _LONGEST:
        return name
    half = _LONGEST * len(name) // width(name) // 2
    if end <= 2 * half:
        return f"{name[: 2 * half - 1]}…"
    return f"{name[: half - 1]}…{name[:end][-half:]}{'…' * (end < len(name))}"
