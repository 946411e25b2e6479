"""Turning the bytes of a file that a person saved into text."""

import math

from charset_normalizer import from_bytes

# Among all encodings, a few accented names are too little to tell the right one.
_USUAL = ["utf_8", "utf_16", "cp1252", "gb18030", "cp1251"]


def decode(content: bytes) -> str | None:
    """Return the text, or None if the bytes are not text."""
    matches = from_bytes(content, cp_isolation=_USUAL, threshold=math.inf)
    # They come best first, but a rare character can rank even valid UTF-8 below the others.
    match = min(matches, key=lambda one: "utf_8" not in one.could_be_from_charset, default=None)
    return None if match is None else str(match)
