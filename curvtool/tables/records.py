"""A table's finished runs as records."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from curvtool.evaluation.scores import SCORES
from curvtool.evaluation.summary import UNITS
from curvtool.tables.perform import RESULT
from curvtool.tables.runs import Cell, Run
from curvtool.tables.spec import Table
from curvtool.utils.files import read_json

Record = dict[str, Any]
COSTS = ("images", "seconds", "cpu_seconds", "reused", "threads", "device")


def run_record(cell: Cell, run: Run, root: Path, error: str = "") -> Record:
    """Scores are in percent, and ASSD in pixels, as the papers give them."""
    path = root / run.name / RESULT
    result = read_json(path) if path.exists() else {}
    scores = {key: result.get("scores", {}).get(key) for key in SCORES}
    return dict(
        dataset=cell.dataset,
        row=cell.row.label,
        method=cell.row.method,
        traced=run.traced,
        seed=run.seed,
        state="finished" if result else "failed" if error else "missing",
        **{key: None if v is None else v * UNITS[key][1] for key, v in scores.items()},
        **{key: result.get(key) for key in COSTS},
        options=json.dumps(run.options, ensure_ascii=False, default=str),
        folder=run.name,
        error=error,
    )


def cell_record(table: Table, cell: Cell, runs: Sequence[Record]) -> Record:
    """Means over the finished runs, with the sample deviation where there are several."""
    done = [run for run in runs if run["state"] == "finished"]
    record: Record = dict(dataset=cell.dataset, row=cell.row.label, runs=len(done))
    record["planned"], notes = len(runs), []
    published = table.published(cell.row, cell.dataset)
    for key in table.scores:
        values = [run[key] for run in done if run[key] is not None]
        record[key] = float(np.mean(values)) if values else None
        record[f"{key}_std"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
        if key in table.published_scores:
            record[f"{key}_published"] = published.get(key)
        if undefined := len(done) - len(values):
            notes.append(f"{UNITS[key][0]} undefined in {undefined}")
    headline = table.protocol[cell.dataset].headline
    record["headline"] = headline
    record["worst"] = min(
        (run[headline] for run in done if run[headline] is not None), default=None
    )
    if failed := sum(run["state"] == "failed" for run in runs):
        notes.append(f"{failed} failed")
    if not runs:
        notes.append("no data" if cell.absent else "failed" if cell.error else "published only")
    # A run that found its training in the cache says nothing of how long that takes.
    timed = [run for run in done if not run["reused"]] or done
    return record | dict(
        seconds=float(np.mean([run["seconds"] for run in timed])) if timed else None,
        reused=timed[0]["reused"] if timed else None,
        threads=" ".join(sorted({str(run["threads"]) for run in timed})),
        device=" ".join(sorted({run["device"] for run in timed})),
        annotation_minutes=cell.row.annotation_minutes(table.protocol[cell.dataset]),
        note=", ".join(notes),
    )
