"""Run what a table lacks, and write it as Markdown, CSV and a plot."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from curvtool.apis.work_dir import MARKER
from curvtool.errors import InputError
from curvtool.tables.markdown import markdown
from curvtool.tables.records import Record, cell_record, run_record
from curvtool.tables.runs import Cell, Planner
from curvtool.tables.spec import Table, load_table
from curvtool.tables.workers import OUTPUT, perform_all
from curvtool.utils.console import duration, say, warn
from curvtool.utils.files import PathLike, atomic
from curvtool.utils.spreadsheet import write_csv

TEXT, CELLS, RUNS, PLOT, FOLDERS = "table.md", "table.csv", "runs.csv", "dice_time.png", "runs"


@dataclass(frozen=True)
class Outcome:
    """The rows of table.csv and of runs.csv, and a line for each failure."""

    cells: list[Record]
    runs: list[Record]
    failures: list[str]


def table(
    name: PathLike,
    output: PathLike | None = None,
    datasets: Sequence[str] = (),
    rows: Sequence[str] = (),
    traces: int | None = None,
    seeds: int | None = None,
    scale: float = 1.0,
    overrides: Mapping[str, Any] | None = None,
    dev: bool = False,
    jobs: int = 1,
    run: bool = True,
    dry_run: bool = False,
) -> Outcome:
    """Run the experiments of a table, and write it.

    The arguments are the options of `curvtool table`; `run=False` is `--no-run`.
    Runs are processes, so a script that calls this needs `if __name__ == "__main__":`.
    """
    if not (jobs >= 1 and scale > 0):
        raise InputError(f"jobs={jobs}, scale={scale}: both must be above 0")
    spec = load_table(name).selected(datasets, rows).repeated(traces, seeds)
    folder = Path(output or Path("work_dirs", "tables", spec.path.stem + "-dev" * dev))
    cells = Planner(spec, overrides or {}, scale, dev).cells()
    _name_gaps(cells)
    given = {**spec.options, **(overrides or {})}
    settings = (
        f"Scored on the {'development' if dev else 'test'} images. Budget: --scale {scale:g}"
        f"{''.join(f', {key}={value}' for key, value in given.items())}. "
        "Scores are in percent and ASSD in pixels; ± is the deviation between runs."
    )
    errors: dict[str, str] = {}
    outcome = _gather(spec, cells, folder, errors)
    if dry_run:
        for record in outcome.runs:
            say(f"{record['state']:<9}{_describe(record)}")
        return outcome

    _claim(folder)
    missing = {record["folder"] for record in outcome.runs if run and record["state"] == "missing"}
    # The first run of every cell goes before any second one, so that a partial table is whole.
    numbered = [(index, one) for cell in cells for index, one in enumerate(cell.runs)]
    ordered = {one.name: one for _, one in sorted(numbered, key=lambda pair: pair[0])}
    todo = [one for one in ordered.values() if one.name in missing]
    if todo:
        say(f"Running {len(todo)} of {len(ordered)}. Logs: {folder / FOLDERS / '*' / OUTPUT}")
    _write(spec, outcome, settings, folder)
    with closing(perform_all(todo, folder / FOLDERS, jobs)) as ends:
        for count, (ended, errors[ended.name]) in enumerate(ends, 1):
            outcome = _gather(spec, cells, folder, errors)
            _write(spec, outcome, settings, folder)
            record = next(one for one in outcome.runs if one["folder"] == ended.name)
            say(f"[{count}/{len(todo)}] {_describe(record)}")
    _plot(spec, outcome.cells, folder / PLOT)
    say(f"\n{markdown(spec, outcome.cells, settings)}\nWritten to {folder}")
    return outcome


def _name_gaps(cells: Sequence[Cell]) -> None:
    if not cells:
        raise InputError("--rows and --datasets: these rows are for other data sets")
    absent = {cell.dataset: cell.absent for cell in cells if cell.absent}
    if absent and not any(cell.runs or cell.error for cell in cells):
        raise InputError(
            f"{'; '.join(absent.values())}; set CURVTOOL_DATA (docs/datasets.md has the layouts)"
        )
    for dataset, cause in absent.items():
        warn(f"{dataset} is left out: {cause}")
    for cell in cells:
        if cell.error:
            warn(f"{cell.dataset}, {cell.row.label}: cannot run: {cell.error}")


def _gather(spec: Table, cells: Sequence[Cell], folder: Path, errors: Mapping[str, str]) -> Outcome:
    outcome, root = Outcome([], [], []), folder / FOLDERS
    for cell in cells:
        runs = [run_record(cell, run, root, errors.get(run.name, "")) for run in cell.runs]
        outcome.cells.append(cell_record(spec, cell, runs))
        outcome.runs.extend(runs)
        outcome.failures.extend(_describe(run) for run in runs if run["state"] == "failed")
        if cell.error:
            outcome.failures.append(f"{cell.dataset}, {cell.row.label}: {cell.error}")
    return outcome


def _describe(run: Record) -> str:
    text = f"{run['dataset']}, {run['row']}" + f", traced {run['traced']}" * bool(run["traced"])
    text += f", seed {run['seed']}" * (run["seed"] is not None)
    if run["state"] == "finished":
        return f"{text}: Dice {run['dice']:.2f} in {duration(run['seconds'])}"
    return (
        f"{text}: {run['error']} ({Path(FOLDERS, run['folder'], OUTPUT)})" if run["error"] else text
    )


def _claim(folder: Path) -> None:
    taken = [folder / name for name in (TEXT, CELLS, RUNS, PLOT) if (folder / name).exists()]
    if taken and not (folder / FOLDERS / MARKER).exists():
        raise InputError(f"{taken[0]}: would be overwritten; choose another -o")
    (folder / FOLDERS).mkdir(parents=True, exist_ok=True)
    (folder / FOLDERS / MARKER).touch()


def _write(spec: Table, outcome: Outcome, settings: str, folder: Path) -> None:
    write_csv(folder / CELLS, outcome.cells)
    write_csv(folder / RUNS, outcome.runs)
    with atomic(folder / TEXT) as temporary:
        temporary.write_text(markdown(spec, outcome.cells, settings), encoding="utf-8")
    (folder / PLOT).unlink(missing_ok=True)  # It would show other figures than the table.


def _plot(spec: Table, cells: Sequence[Record], path: Path) -> None:
    timed = [cell for cell in cells if cell["annotation_minutes"]]
    shown = [cell for cell in timed if cell["runs"] or cell.get("dice_published")]
    if shown and not find_spec("matplotlib"):
        warn("the plot needs matplotlib: pip install 'curvtool[analysis]'")
    elif shown:
        from curvtool.tables.plot import dice_against_time

        with atomic(path) as temporary:
            dice_against_time(spec, shown).savefig(temporary, dpi=130)
