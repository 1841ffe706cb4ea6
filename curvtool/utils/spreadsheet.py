"""Rows of figures as a CSV file."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from curvtool.utils.files import atomic

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write UTF-8 with six significant digits. None becomes an empty cell."""
    with atomic(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]) if rows else ["image"])
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"  # or a spreadsheet would run it
    if isinstance(value, float):
        return round(value) if abs(value) >= 1e5 else f"{value:.6g}"
    return value
