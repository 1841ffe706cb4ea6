"""The requests that change an image's strokes."""

from collections.abc import Callable, Mapping
from typing import Any, get_args

import numpy as np

from curvtool.annotate import request
from curvtool.annotate.branches import branch_at
from curvtool.annotate.masks import Sheet
from curvtool.annotate.ridge import Polarity
from curvtool.annotate.strokes import KINDS
from curvtool.errors import InputError

EDITS = ("draw", "follow", "pick", "erase", "undo", "redo")


def edit(
    sheet: Sheet, action: str, details: Mapping[str, Any], mask: Callable[[], np.ndarray | None]
) -> str:
    """Save one change. Returns what the user must know if there was nothing to do."""
    strokes, name = sheet.strokes, str(details["id"])
    if action in ("undo", "redo"):
        is_known = strokes.set_undone(str(details["of"]), action == "undo")
        return "" if is_known else "That stroke is from an earlier start; use Erase to remove it."
    if action == "erase":
        strokes.erase(name, request.points(details), _distance(details, "width"))
        return ""
    kind = request.one_of(details, "kind", KINDS)
    if action == "follow":
        polarity = request.one_of(details, "polarity", get_args(Polarity))
        ends, snap = request.points(details, 2), _distance(details, "snap")
        points = sheet.follower.follow(ends, polarity, snap)
    elif action == "pick":
        if (shown := mask()) is None and not sheet.prediction.failure:
            raise InputError("The mask is not ready yet")
        points = picked(shown, details)
    else:
        points = request.points(details)
    # A click beside the mask is a step of its own too, so that undoing it takes nothing else.
    strokes.draw(name, kind, points if len(points) else np.array([[-1, -1]]))
    return "" if len(points) else "The mask has no curve there. Add one with Follow or Draw."


def picked(mask: np.ndarray | None, details: Mapping[str, Any]) -> np.ndarray:
    point, snap = request.points(details, 1)[0], _distance(details, "snap")
    return np.zeros((0, 2), int) if mask is None else branch_at(mask, point, snap)


def _distance(details: Mapping[str, Any], key: str) -> float:
    return request.number(details, key, 0, request.MAX_COORDINATE)
