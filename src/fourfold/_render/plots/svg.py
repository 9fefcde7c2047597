"""Repeatable ids in SVG files, so that a picture that is saved again has the same bytes."""

import hashlib
import re

_HASHED_ID = re.compile(rb"\b\w+[0-9a-f]{10}\b")
_DEFINITION = re.compile(rb'<\w[^<>]* id="(%b)"' % _HASHED_ID.pattern)


def with_repeatable_ids(svg: bytes) -> bytes:
    """An SVG in which Matplotlib's random ids are numbered instead.

    The new ids start with a hash of the picture, so that two pictures on one web page share none.
    Matplotlib's own remedy, `svg.hashsalt`, is a setting of the whole process.
    """
    numbers = {name: b"%d" % number for number, name in enumerate(_DEFINITION.findall(svg))}

    def renamed(prefix: bytes) -> bytes:
        """The SVG with each random id replaced by `prefix` and the id's number."""
        names = {name: prefix + number for name, number in numbers.items()}
        return _HASHED_ID.sub(lambda match: names.get(match[0], match[0]), svg)

    digest = hashlib.sha256(renamed(b"")).hexdigest()[:10]
    return renamed(f"id{digest}-".encode())
