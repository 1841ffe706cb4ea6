"""Reading the values of a request."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

MAX_COORDINATE = 10**6


def points(details: Mapping[str, Any], count: int | None = None) -> np.ndarray:
    array = np.array(details["points"], float)
    is_sound = array.shape[1:] == (2,) and (np.abs(array) < MAX_COORDINATE).all()
    if not is_sound or count not in (None, len(array)):
        raise ValueError(f"points must be a list of {count or 'some'} (row, column)")
    return array


def number(details: Mapping[str, Any], key: str, low: float, high: float) -> float:
    if not low <= float(details[key]) <= high:
        raise ValueError(f"{key} must be from {low} to {high}")
    return float(details[key])


def one_of(details: Mapping[str, Any], key: str, values: Collection[str]) -> Any:
    if details[key] not in values:
        raise ValueError(f"{key} must be one of {', '.join(values)}")
    return details[key]
