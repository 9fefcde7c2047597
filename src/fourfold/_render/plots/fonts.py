"""Find installed fonts for the characters that the usual one lacks."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.ft2font import FT2Font

_PREFERRED = (
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "PingFang SC",
    "Apple SD Gothic Neo",
    "Microsoft YaHei",
    "Malgun Gothic",
)
# A font that cannot be read is one fewer to choose from, not an error.
_UNREADABLE = (OSError, RuntimeError, ValueError)


def lacking(characters: Iterable[str], families: Iterable[str]) -> set[str]:
    """The characters that none of the font families has."""
    missing = set(characters)
    for family in families:
        with suppress(*_UNREADABLE):
            wanted = FontProperties(family=[family])
            file = fontManager.findfont(wanted, fallback_to_default=False)
            missing -= _drawn_by(file, missing)
    return missing


def fallbacks(characters: set[str]) -> list[str]:
    """A few families that have as many of the characters as the installed fonts do."""
    families = _among_known(characters)
    if lacking(characters, families):
        _learn_new_fonts()
        families = _among_known(characters)
    return families


def _among_known(characters: set[str]) -> list[str]:
    files = {
        font.name: font.fname
        for font in fontManager.ttflist
        # The Last Resort font has a placeholder for every character.
        if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")
    }
    families: list[str] = []
    for family in sorted(files, key=_preference):
        if not characters:
            break
        if not _drawn_by(files[family], characters):
            continue
        if (rest := lacking(characters, [family])) != characters:
            families.append(family)
            characters = rest
    return families


def _preference(family: str) -> tuple[int, bool, str]:
    rank = _PREFERRED.index(family) if family in _PREFERRED else len(_PREFERRED)
    return rank, "Sans" not in family or "Mono" in family, family


def _drawn_by(file: str, characters: set[str]) -> set[str]:
    with suppress(*_UNREADABLE):
        font = FT2Font(file)
        if font.scalable:  # Matplotlib cannot draw bitmaps, which colour emoji are
            return {character for character in characters if font.get_char_index(ord(character))}
    return set()


@cache
def _learn_new_fonts() -> None:
    """Matplotlib lists fonts once, and does not notice those that are installed later."""
    known = {font.fname for font in fontManager.ttflist}
    for file in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(*_UNREADABLE):
            fontManager.addfont(file)
