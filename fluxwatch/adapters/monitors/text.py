"""The text of a file that may be packed."""

from pathlib import Path

import pyarrow as pa

from fluxwatch.adapters.tables import MAX_BYTES
from fluxwatch.config.text import decode
from fluxwatch.errors import InputError

_AGAIN = "Download it again"


def opening(path: Path) -> str:
    """Return enough of a file's start to know its format by; nothing if it cannot be read."""
    try:
        with pa.input_stream(path) as stream:  # unpacks by the name's ending
            return str(stream.read(2**12).decode("utf-8-sig", errors="replace"))
    except OSError, pa.ArrowException:
        return ""


def whole_text(path: Path) -> str:
    """Return all of it."""
    content = bytearray()
    try:
        with pa.input_stream(path) as stream:
            while piece := stream.read(2**24):
                content += piece
                if len(content) > MAX_BYTES:
                    raise InputError(path, f"it holds more than {MAX_BYTES:,} bytes", "Split it")
    except (OSError, pa.ArrowException) as error:
        raise InputError(path, f"it is cut or damaged ({error})", _AGAIN) from error
    if (text := content.decode() if content.isascii() else decode(bytes(content))) is None:
        raise InputError(path, "it is not text", _AGAIN)
    return text
