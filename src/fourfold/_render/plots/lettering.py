"""Draw users' labels literally, not as TeX or mathematics, and short enough to fit."""

import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from fourfold._support import number_format

_MAX_NAME_WIDTH = 30
_MAX_LINE_WIDTH = 18
_FALLBACKS = (
    *("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans CJK KR", "NanumGothic"),
    *("PingFang SC", "Hiragino Sans", "Apple SD Gothic Neo", "Arial Unicode MS"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)
"""The fonts that Linux, macOS and Windows come with. Matplotlib tries each for each character."""
_LAST_RESORT = "Last Resort High-Efficiency"
"""Matplotlib's font of boxes. Unless it is named, Matplotlib warns of each box that it draws."""


def names(labels: Iterable[object]) -> list[str]:
    """Labels as text that can be drawn, short enough to fit and still distinct."""
    return _shortened([unicodedata.normalize("NFC", number_format.printable(x)) for x in labels])


def apply(texts: Iterable[Text]) -> None:
    """Have texts drawn literally, whatever the style says, in a font that has their letters."""
    families = [*rcParams["font.family"], *_installed_fonts([*_FALLBACKS, _LAST_RESORT])]
    for text in texts:
        text.set_usetex(False)
        text.set_parse_math(False)
        text.set_fontfamily(families)


def _installed_fonts(families: Iterable[str]) -> list[str]:
    """The font families among `families` that Matplotlib has found on this machine."""
    installed = set(fontManager.get_font_names())
    return [family for family in families if family in installed]


def apply_to_frame(ax: Axes) -> None:
    """Have the title, the axis labels and the ticks drawn literally."""
    texts = {child for child in ax.get_children() if isinstance(child, Text)} - set(ax.texts)
    for axis in (ax.xaxis, ax.yaxis):
        texts |= {axis.label, axis.get_offset_text()}
        texts |= {label for tick in axis.get_major_ticks() for label in (tick.label1, tick.label2)}
    apply(texts)


def width(text: str) -> int:
    """The width of a text's longest line in Latin letters. An East Asian character counts as 2."""
    return max(
        sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)
        for line in text.split("\n")
    )


def folded(name: str) -> str:
    """A long name in two lines, if it has a space to break at."""
    if width(name) <= _MAX_LINE_WIDTH:
        return name
    spaces = [index for index, character in enumerate(name) if character == " "]
    candidates = (f"{name[:index]}\n{name[index + 1 :]}" for index in spaces)
    return min(candidates, key=width, default=name)


def _shortened(names: list[str]) -> list[str]:
    """Names with the middle of the long ones cut out. Any that are then the same are numbered."""
    short = [_elided(name, len(name)) for name in names]
    for text in _duplicates(short):
        # These differ only in the part that was cut, so show that part instead of the end.
        alike = [index for index, other in enumerate(short) if other == text]
        difference = _first_difference([names[index] for index in alike])
        for index in alike:
            short[index] = _elided(names[index], difference + 8)
    duplicates = _duplicates(short)
    return [f"{text} #{n}" if text in duplicates else text for n, text in enumerate(short, 1)]


def _duplicates(texts: list[str]) -> list[str]:
    """The texts that occur more than once, each listed once."""
    return [text for text, times in Counter(texts).items() if times > 1]


def _first_difference(texts: list[str]) -> int:
    """The index of the first character at which the texts differ, or 0 if they are all equal."""
    for index, characters in enumerate(zip_longest(*texts)):
        if len(set(characters)) > 1:
            return index
    return 0


def _elided(name: str, end: int) -> str:
    """A name cut to fit: its beginning, an ellipsis, and the characters before index `end`."""
    if width(name) <= _MAX_NAME_WIDTH:
        return name
    half = _MAX_NAME_WIDTH * len(name) // width(name) // 2
    if end <= 2 * half:
        return f"{name[: 2 * half - 1]}…"
    beginning = name[: half - 1]
    before_end = name[:end][-half:]
    last_ellipsis = "…" if end < len(name) else ""
    return f"{beginning}…{before_end}{last_ellipsis}"


def warn_of_missing_letters(drawing: Artist) -> None:
    """Warn once, with the remedy, if a figure or an Axes has letters that no font can draw."""
    written = "".join(text.get_text() for text in drawing.findobj(Text))
    missing = {letter for letter in written if not letter.isascii()}
    if not missing:
        return
    for family in [*rcParams["font.family"], *_installed_fonts(_FALLBACKS)]:
        font = get_font(findfont(FontProperties(family=[family])))
        missing = {letter for letter in missing if not font.get_char_index(ord(letter))}
    if missing:
        warnings.warn(
            "No installed font has some letters of the names, so the picture shows boxes for them. "
            "Install one that has, such as Noto Sans CJK for Chinese, Japanese and Korean.",
            stacklevel=3,
        )
