"""Rows of figures as a CSV file."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from curvtool.utils.files import atomic

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write UTF-8 with six significant digits. A cell that is None, or missing, stays empty."""
    with atomic(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        columns = dict.fromkeys(column for row in rows for column in row)
        writer = csv.DictWriter(file, list(columns) or ["image"])
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)


def legible(text: str) -> str:
    r"""The bytes of a file's name that are not UTF-8 become escapes, as in `caf\xe9`."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _cell(value: object) -> object:
    if isinstance(value, str):
        quote = "'" if value.startswith(_FORMULA_STARTS) else ""  # or a spreadsheet would run it
        return quote + legible(value)
    if isinstance(value, float):
        return round(value) if abs(value) >= 1e5 else f"{value:.6g}"
    return value
