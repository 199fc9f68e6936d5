"""The text of a file that a user gives."""

from __future__ import annotations

from webmagic.errors import Code, WebError

OFFICE_FILES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .ods begin, and .xls


def text_of(content: bytes, name: str) -> str:
    """Decode UTF-8, or what a byte-order mark names. Any other encoding could only be guessed."""
    from w3lib.encoding import read_bom

    if content.startswith(OFFICE_FILES):
        cause = f"{name} is a workbook or another office file, which is not read."
        raise WebError(Code.INVALID_INPUT, cause, "Save the sheet as CSV (UTF-8).")
    encoding, mark = read_bom(content)
    try:
        return content.removeprefix(mark or b"").decode(encoding or "utf-8")
    except UnicodeDecodeError:
        cause = f"{name} is not UTF-8 text."
        raise WebError(Code.INVALID_INPUT, cause, "Save it again as UTF-8.") from None
