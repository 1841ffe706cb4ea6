"""Scores as a person reads them."""

from collections.abc import Mapping
from typing import Any

# A score's label, the factor to its unit, and the unit.
UNITS = {
    "dice": ("Dice", 100, "%"),
    "cldice": ("clDice", 100, "%"),
    "line_f1": ("Line F1", 100, "%"),
    "assd": ("ASSD", 1, "px"),
    "sensitivity": ("Sensitivity", 100, "%"),
    "specificity": ("Specificity", 100, "%"),
    "precision": ("Precision", 100, "%"),
    "accuracy": ("Accuracy", 100, "%"),
    "auc": ("AUC", 100, "%"),
}


def format_scores(summary: Mapping[str, Any]) -> str:
    """The result of `summarize` as a short table, under its protocol."""
    count = len(summary["images"])
    lines = [
        f"{count} image{'s' * (count != 1)}: {summary['protocol']}",
        f"  {'':<16}{'mean':>8}{'std':>8}",
    ]
    for key, (label, factor, unit) in UNITS.items():
        mean, std, undefined = (summary[part][key] for part in ("mean", "std", "undefined"))
        if key == "auc" and mean is None:  # masks alone have none
            continue
        cells = "".join(f"{'-':>8}" if v is None else f"{v * factor:8.2f}" for v in (mean, std))
        note = f"  undefined for {undefined} of {count}, left out" if undefined else ""
        lines.append(f"  {f'{label} ({unit})':<16}{cells}{note}")
    return "\n".join(lines)
