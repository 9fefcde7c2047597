"""Which encoding some text that is not UTF-8 is in."""

import re

_LEGACY = ["cp1252", "cp949", "cp932", "gb18030", "big5", "cp1251", "cp1250", "cp1253", "cp1254"]
_WIDE = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]


def wide_encoding(sample: bytes) -> str | None:
    """UTF-16 or UTF-32 without a byte-order mark."""
    return _likeliest(sample[: len(sample) // 4 * 4], _WIDE)


def legacy_encoding(sample: bytes) -> str | None:
    """A code page. A few labels are too little for statistics, so their shape goes first."""
    if _is_korean(sample.decode("cp949", "replace")):
        return "cp949"
    if _is_western(sample.decode("cp1252", "replace")):
        return "cp1252"
    return _likeliest(sample, _LEGACY)


def _is_korean(text: str) -> bool:
    """Everyday syllables, not inside Latin words. Other scripts come out as rare ones or Hanja."""
    letters = [letter for letter in text if letter.isalpha() and not letter.isascii()]
    everyday = sum("가" <= c <= "힣" and len(c.encode("euc_kr")) == 2 for c in letters)
    inside = len(re.findall(r"[A-Za-z][가-힣][A-Za-z]", text))
    return "\ufffd" not in text and everyday - inside > 0.9 * len(letters)


def _is_western(text: str) -> bool:
    """Accents among plain letters. Other scripts come out as whole words of them, or as signs."""
    runs = re.findall(r"[^\0-\x7f]+", text)
    foreign = re.findall(r"[^\0-\x7f]{3,}|(?<![A-Za-z])[^\0-\x7f]{2}(?![A-Za-z])|[ƒ‚ˆ‹]", text)
    return "\ufffd" not in text and 10 * len(foreign) < len(runs)


def _likeliest(sample: bytes, among: list[str]) -> str | None:
    from charset_normalizer import from_bytes

    found = from_bytes(sample, cp_isolation=among, preemptive_behaviour=False).best()
    return None if found is None else found.encoding
