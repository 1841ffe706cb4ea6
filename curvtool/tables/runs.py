"""From a table to its cells, and from a cell to its runs, each with its key. Nothing runs here."""

import copy
import itertools
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from curvtool.apis.fit import CONFIG as FIT_CONFIG
from curvtool.apis.fit import REFIT_CONFIG, fit
from curvtool.apis.train import model_config
from curvtool.datasets.layouts import Layout
from curvtool.errors import CurvtoolError, InputError
from curvtool.inference.loading import load
from curvtool.pipeline.code import fingerprint
from curvtool.pipeline.config import PACKAGED, load_config, override, suggestion
from curvtool.pipeline.plan import Plan, stage_type
from curvtool.registry import DATASETS
from curvtool.tables.convpaint import Convpaint
from curvtool.tables.corrections import Corrector
from curvtool.tables.sato import SatoFilter
from curvtool.tables.spec import CONVPAINT, FIT, GENERAL, SATO, Protocol, Row, Table
from curvtool.utils.shipped import general_folder

BASES = PACKAGED / "_base_"
# In a `fit` row, the options that say which files it gets. The others go to `fit` itself.
DATA_ENTRIES = ("data", "traced", "traces", "held_out", "test_dataloader", "seed")
# The views of the data that the methods without a config read.
VIEWS = {
    FIT: ("traces", "unlabelled"),
    GENERAL: (),
    SATO: ("labelled",),
    CONVPAINT: ("traces", "labelled"),
}
# How many training images are looked through for mistakes to correct.
MAX_REVIEWED = 20


@dataclass(frozen=True)
class Run:
    """`config` is the method's, or for a method without one the data set's alone.

    Runs that would do the same have the same `name`, which ends in a key.
    """

    name: str
    row: Row
    config: dict
    options: dict[str, Any]
    fit_options: dict[str, Any]
    fit_config: dict
    traced: str
    seed: int | None


@dataclass
class Cell:
    dataset: str
    row: Row
    runs: list[Run] = field(default_factory=list)
    #: Why it has no runs: a config that does not resolve, or a data set that is not there.
    error: str = ""
    absent: str = ""


class AbsentError(InputError):
    """The data set's folder does not exist."""


class Planner:
    """`options` and the table's own go to each row that reads them; a row must read its own.

    Args:
        scale: a factor on every `scale` in a run's config, on top of what the options set.
        dev: hold the protocol's development images out, and score them.
    """

    def __init__(
        self, table: Table, options: Mapping[str, Any], scale: float = 1.0, dev: bool = False
    ) -> None:
        self.table, self.options, self.scale, self.dev = table, dict(options), scale, dev
        self._known = set[str]()
        self._fit_config = load_config(FIT_CONFIG)
        self._composed = cache(lambda bases: compose(bases, {}))
        self._keys: dict[str, str] = {}
        self._fit_plans: dict[str, tuple[str, dict]] = {}

    def cells(self) -> list[Cell]:
        cells = [
            Cell(name, row) for name in self.table.datasets for row in self.table.rows_of(name)
        ]
        for cell in cells:
            try:
                runs = list(self._runs(cell.dataset, cell.row)) if cell.row.method else []
                cell.runs = list({run.name: run for run in runs}.values())
            except AbsentError as error:
                cell.absent = str(error)
            except Exception as error:  # A component's constructor can raise anything.
                cell.error = one_line(error)
        runs = [run for cell in cells for run in cell.runs]
        read = {key for run in runs for key in run.options}
        if runs and (unread := [key for key in self.options if key not in read]):
            broken = [f" ({one.row.label} cannot run: {one.error})" for one in cells if one.error]
            hint = broken[0] if broken else suggestion(unread[0], self._known)
            raise InputError(f"--cfg-options {unread[0]}: no row reads it{hint}")
        return cells

    def _runs(self, dataset: str, row: Row) -> Iterator[Run]:
        protocol, method = self.table.protocol[dataset], str(row.method)
        options = {**self.table.options, **row.options, **self.options}
        for_fit = {
            k: v for k, v in options.items() if method == FIT and _top(k) not in DATA_ENTRIES
        }
        bases = find_bases(dataset, method, self.table.path.parent)
        config, given = self._load(bases, {k: options[k] for k in options if k not in for_fit}, row)
        self._choose_images(config, protocol, row)
        if method == FIT and (recipe := repr((for_fit, row.options))) not in self._fit_plans:
            self._fit_plans[recipe] = self._plan_fit(for_fit, row)
        fit_key, fit_options = self._fit_plans[recipe] if method == FIT else ("", {})
        shipped = str(general_folder(GENERAL)) if method in (FIT, GENERAL) else None
        given |= {} if method in VIEWS else self._scaled(config)

        names = [] if "traced" in options else protocol.traced[: row.traces or self.table.traces]
        seeds = range(self.table.seeds)
        for traced, offset in itertools.product([[n] for n in names] or [config["traced"]], seeds):
            plan = Plan(copy.deepcopy(config) | dict(traced=traced), stand_ins=True)
            plan.config["seed"] += offset
            plugins = plan.config.get("custom_imports")
            key = self._key(plan, [fit_key, shipped, row.invert, plugins, *_read_by(row, plan)])
            plan.refuse_unread(name for name in row.options if name in given)
            shown = "+".join(_names(traced)) if plan.reads("traced") else ""
            seed = plan["seed"] if plan.reads("seed") else None
            words = [Path(dataset).stem, Path(method).stem, shown[:20], key]
            name = re.sub(r"[^\w+-]", "_", "-".join(filter(None, words)))
            read = {k: v for k, v in given.items() if plan.reads(k)} | fit_options
            yield Run(name, row, plan.config, read, fit_options, self._fit_config, shown, seed)

    def _key(self, plan: Plan, parts: list[Any]) -> str:
        """Runs share most parts, such as the test images, which are listed and hashed once."""
        for part in parts:
            if repr(part) not in self._keys:
                self._keys[repr(part)] = plan.key(part)
        return plan.key([self._keys[repr(part)] for part in parts])[:10]

    def _load(self, bases: tuple[Path, ...], options: dict, row: Row) -> tuple[dict, dict]:
        """The config, and those of the options that it has a place for."""
        entries = {*self._composed(bases), "custom_imports"}
        self._known |= entries - self.options.keys()
        given = {k: v for k, v in options.items() if k in row.options or _top(k) in entries}
        return compose(bases, given) if given else copy.deepcopy(self._composed(bases)), given

    def _choose_images(self, config: dict, protocol: Protocol, row: Row) -> None:
        layout = DATASETS.build(Plan(config)["data"])
        if not layout.root.is_dir():
            raise AbsentError(f"{layout.root}: no such folder")
        cuts = dict(erase=row.erase, half=row.half, strokes=row.strokes)
        changes: dict[str, Any] = {f"traces.{key}": value for key, value in cuts.items() if value}
        if row.method in VIEWS:
            changes["zoom"] = row.rescale
        if row.method in (SATO, CONVPAINT):
            changes["labelled.names"] = "@traced"
        if row.corrections:
            changes["labelled.names"] = _reviewed(layout, protocol, _names(config["held_out"]))
        if self.dev:
            names = [case.name for case in layout.cases(protocol.dev_split)]
            if protocol.dev_split == "train":  # Copies of a data set differ in what they hold.
                names = [name for name in names if name in _names(list(protocol.dev))]
            if not names:
                raise InputError(f"{layout.root}: has none of the protocol's development images")
            changes["test_dataloader.dataset.split"] = protocol.dev_split
            changes["test_dataloader.dataset.names"] = names
            if protocol.dev_split == "train":
                changes["held_out"] = list(dict.fromkeys([*_names(config["held_out"]), *names]))
        for key, value in changes.items():
            override(config, key, value)

    def _scaled(self, config: dict) -> dict[str, float]:
        """Multiply the config's `scale`, and that of each stage with its own. Returns them."""
        places = {"scale": config} | {
            f"{name}.scale": entry for name, entry in config.items() if stage_type(entry)
        }
        changed = {}
        for key, place in places.items():
            if self.scale != 1 and isinstance(place.get("scale"), int | float):
                changed[key] = place["scale"] = place["scale"] * self.scale
        return changed

    def _plan_fit(self, options: dict, row: Row) -> tuple[str, dict]:
        """The key of `fit`'s recipe before it is given any files, and its overrides."""
        config, given = self._load((FIT_CONFIG,), options, row)
        given |= self._scaled(config)
        plan = Plan(config, stand_ins=True).with_targets()
        plan.refuse_unread(name for name in row.options if name in given)
        read = {key: value for key, value in given.items() if plan.reads(key)}
        # An override may equal a stand-in, and yet replace the value that `fit` would measure.
        return plan.key([_model_of(plan), fingerprint(fit), sorted(read)]), read


def _reviewed(layout: Layout, protocol: Protocol, held_out: list[str]) -> list[str]:
    """The training images that may be corrected, evenly spaced. None is for development."""
    unseen = {*held_out, *_names(list(protocol.dev))}
    names = [case.name for case in layout.cases("train") if case.name not in unseen]
    count = min(len(names), MAX_REVIEWED)
    return [names[index * len(names) // count] for index in range(count)]


def _read_by(row: Row, plan: Plan) -> list[Any]:
    """All of its config that a run's scores depend on."""
    method = str(row.method)
    if not plan["test_dataloader"]:
        raise InputError("test_dataloader: this config has no test set")
    views = ("labelled", "unlabelled", "seed") if row.fits_masks else VIEWS.get(method, ())
    read = [plan[name] for name in (*views, "test_dataloader", "test_evaluator")]
    if row.corrections:
        return [*read, row.corrections, plan["labelled"], fingerprint(Corrector), str(REFIT_CONFIG)]
    if method == GENERAL:
        return [*read, fingerprint(load)]
    if method == CONVPAINT:
        return [*read, fingerprint(Convpaint)]
    if method == SATO:
        return [*read, plan["polarity"], fingerprint(SatoFilter)]
    return read if method == FIT else [*read, _model_of(plan.with_targets())]


def _model_of(plan: Plan) -> list[Any]:
    return [plan["segmenter"], model_config(plan, "segmenter")]


def one_line(error: Exception) -> str:
    return " ".join((str(error) if isinstance(error, CurvtoolError) else repr(error)).splitlines())


def _top(key: str) -> str:
    return key.partition(".")[0]


def _names(value: Any) -> list[str]:
    return [str(name) for name in (value if isinstance(value, list) else [value])]


def find_bases(dataset: str, method: str, folder: Path) -> tuple[Path, ...]:
    """`configs/<dataset>/<method>.py`, or else the two bases. Files are taken from `folder`."""
    if (whole := PACKAGED / dataset / f"{method}.py").is_file():
        return (whole,)
    data = _find_base(dataset, folder, "datasets")
    if method in VIEWS:
        return data, BASES / "runtime.py"
    return data, _find_base(method, folder, "methods", "baselines")


def _find_base(name: str, folder: Path, *kinds: str) -> Path:
    known = {path.stem: path for kind in kinds for path in (BASES / kind).glob("*.py")}
    path = known.get(name, folder / name)
    if not path.is_file():
        raise InputError(
            f"{name}: is neither a file nor one of the packaged {kinds[0]}{suggestion(name, known)}"
        )
    return path.resolve()


def compose(bases: tuple[Path, ...], options: Mapping[str, Any]) -> dict:
    """The config that a file with these as its `_base_` would be."""
    with tempfile.TemporaryDirectory() as scratch:
        leaf = Path(scratch) / "composed.py"
        leaf.write_text(f"_base_ = {[path.as_posix() for path in bases]!a}\n")
        try:
            return load_config(leaf, options)
        except InputError as error:
            raise InputError(str(error).replace(str(leaf), " + ".join(map(str, bases)))) from None
