"""What a table's config file says. docs/tables.md describes each entry."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from curvtool.errors import InputError
from curvtool.evaluation.scores import SCORES
from curvtool.pipeline.config import PACKAGED, load_config, suggestion
from curvtool.utils.files import PathLike

TABLES = PACKAGED / "tables"
#: The methods that are not configs.
FIT, GENERAL, SATO, CONVPAINT = "fit", "general", "sato", "convpaint"
T = TypeVar("T")


def _require(holds: bool, name: str, value: Any, expected: str) -> None:
    if not holds:
        raise InputError(f"{name}={value!r}: must be {expected}")


def _is_list(value: Any, kind: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, kind) for item in value)


def _is_count(value: Any, least: int = 0) -> bool:
    return isinstance(value, int) and value >= least


@dataclass(frozen=True)
class Protocol:
    """How a data set is used. `images` counts its training split; times are minutes an image.

    The development images are those named in `dev`, or with `dev_split="val"` all of that split.
    `headline` is the score in the summary.
    """

    title: str = ""
    traced: Sequence[str] = ()
    dev: Sequence[str] = ()
    dev_split: str = "train"
    images: int = 0
    skeleton_minutes: float = 0.0
    mask_minutes: float = 0.0
    headline: str = "dice"

    def __post_init__(self) -> None:
        _require(self.headline in ("dice", "line_f1"), "headline", self.headline, "dice or line_f1")
        for name in ("traced", "dev"):
            value = getattr(self, name)
            _require(_is_list(value, str | int), name, value, "a list of image names")


@dataclass(frozen=True)
class Row:
    label: str
    method: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    datasets: Sequence[str] | None = None
    published: Mapping[str, Sequence[float] | float] = field(default_factory=dict)
    skeletons: int | str = 0
    masks: int | str = 0
    erase: float = 0.0
    rescale: float = 1.0
    invert: bool = False
    half: bool = False
    strokes: int = 0
    corrections: int = 0
    traces: int | None = None

    def __post_init__(self) -> None:
        number = int | float
        checks = dict(
            label=(isinstance(self.label, str), "text"),
            method=(isinstance(self.method, str | None), "a name or a path"),
            options=(isinstance(self.options, dict), "a dict"),
            datasets=(_is_list(self.datasets or [], str), "a list of names"),
            published=(
                isinstance(self.published, dict)
                and all(
                    _is_list(v, number) or isinstance(v, number) for v in self.published.values()
                ),
                "a dict with a number, or a tuple of them, for each data set",
            ),
            skeletons=(isinstance(self.skeletons, int) or self.skeletons == "all", "N or 'all'"),
            masks=(isinstance(self.masks, int) or self.masks == "all", "N or 'all'"),
            erase=(isinstance(self.erase, number) and 0 <= self.erase < 1, "from 0 to below 1"),
            rescale=(isinstance(self.rescale, number) and self.rescale > 0, "above 0"),
            strokes=(_is_count(self.strokes), "a whole number"),
            corrections=(_is_count(self.corrections), "a whole number"),
            traces=(self.traces is None or _is_count(self.traces, 1), "a whole number above 0"),
        )
        for name, (holds, expected) in checks.items():
            _require(holds, name, getattr(self, name), expected)
        is_altered = self.invert or self.rescale != 1
        if self.method != FIT and (self.erase or is_altered or self.corrections):
            raise InputError(f"erase, rescale, invert and corrections are for method={FIT!r} alone")
        if self.method not in (FIT, CONVPAINT) and (self.half or self.strokes):
            raise InputError(f"half and strokes are for the methods {FIT!r} and {CONVPAINT!r}")
        if self.corrections and is_altered:
            raise InputError("corrections cannot be combined with rescale or invert")
        if self.fits_masks and (self.erase or self.half or self.strokes or self.corrections):
            raise InputError("masks='all' leaves no trace for erase, half, strokes or corrections")

    @property
    def fits_masks(self) -> bool:
        """Whether `fit` gets every training mask in place of a trace."""
        return self.method == FIT and self.masks == "all"

    def annotation_minutes(self, protocol: Protocol) -> float | None:
        """An image with a full mask needs no skeleton, so "all" skeletons are those of the rest."""
        masks = protocol.images if self.masks == "all" else int(self.masks)
        skeletons = protocol.images - masks if self.skeletons == "all" else int(self.skeletons)
        return masks * protocol.mask_minutes + skeletons * protocol.skeleton_minutes or None


@dataclass(frozen=True)
class Table:
    path: Path
    datasets: Sequence[str]
    rows: Sequence[Row]
    protocol: Mapping[str, Protocol]
    title: str = ""
    traces: int = 1
    seeds: int = 1
    options: Mapping[str, Any] = field(default_factory=dict)
    published_scores: Sequence[str] = ("dice",)

    def __post_init__(self) -> None:
        for name in ("traces", "seeds"):
            count = getattr(self, name)
            _require(_is_count(count, 1), name, count, "a whole number above 0")
        _require(isinstance(self.options, dict), "options", self.options, "a dict")
        known = _is_list(self.published_scores, str) and set(self.published_scores) <= set(SCORES)
        _require(known, "published_scores", self.published_scores, f"from {', '.join(SCORES)}")

    @property
    def scores(self) -> list[str]:
        return list(dict.fromkeys(["dice", "cldice", "line_f1", "assd", *self.published_scores]))

    def rows_of(self, dataset: str) -> list[Row]:
        return [row for row in self.rows if row.datasets is None or dataset in row.datasets]

    def published(self, row: Row, dataset: str) -> dict[str, float]:
        figures = row.published.get(dataset, ())
        listed = figures if isinstance(figures, Sequence) else [figures]
        if len(listed) > len(self.published_scores):
            raise InputError(f"row {row.label!r} has more figures than published_scores names")
        return dict(zip(self.published_scores, listed, strict=False))

    def repeated(self, traces: int | None, seeds: int | None) -> "Table":
        """With the counts that are given in place of the table's and the rows' own."""
        table = self if seeds is None else replace(self, seeds=seeds)
        if traces is None:
            return table
        return replace(table, traces=traces, rows=[replace(row, traces=None) for row in self.rows])

    def selected(self, datasets: Sequence[str] = (), rows: Sequence[str] = ()) -> "Table":
        """`rows` are labels or methods, in any case, in which `*` stands for anything."""
        if unknown := [name for name in datasets if name not in self.datasets]:
            raise InputError(f"--datasets {unknown[0]}: choose from {', '.join(self.datasets)}")
        for pattern in rows:
            if not any(_matches(row, pattern) for row in self.rows):
                near = suggestion(pattern, [row.label for row in self.rows])
                raise InputError(f"--rows {pattern}: {self.path.stem} has no such row{near}")
        kept = [row for row in self.rows if any(_matches(row, one) for one in rows or ["*"])]
        return replace(self, rows=kept, datasets=list(dict.fromkeys(datasets or self.datasets)))


def _matches(row: Row, pattern: str) -> bool:
    literal = pattern.lower().replace("[", "[[]")
    return any(fnmatchcase(name.lower(), literal) for name in (row.label, row.method or ""))


def find_table(name: PathLike) -> Path:
    for path in (Path(name), TABLES / f"{name}.py"):
        if path.is_file():
            return path
    known = ", ".join(sorted(path.stem for path in TABLES.glob("[!_]*.py")))
    raise InputError(f"{name}: is neither a file nor a packaged table ({known})")


def load_table(name: PathLike) -> Table:
    path = find_table(name)
    entries = {key: value for key, value in load_config(path).items() if not key.startswith("_")}
    try:
        return _table(path, entries)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _table(path: Path, entries: dict[str, Any]) -> Table:
    datasets, rows, own = entries.get("datasets"), entries.get("rows"), entries.get("protocol", {})
    _require(bool(datasets) and _is_list(datasets, str), "datasets", datasets, "a list of names")
    _require(bool(rows) and _is_list(rows, dict), "rows", rows, "a list of dicts")
    is_nested = isinstance(own, dict) and _is_list(list(own.values()), dict)
    _require(is_nested, "protocol", own, "a dict for each data set")
    usual = load_config(TABLES / "_protocol.py")
    built = dict(
        path=path,
        rows=[_build(Row, row, f"row {n}: ") for n, row in enumerate(entries["rows"], 1)],
        protocol={
            name: _build(Protocol, usual.get(name, {}) | own.get(name, {}), f"protocol.{name}: ")
            for name in entries["datasets"]
        },
    )
    table = _build(Table, entries | built, "")
    named = [*own, *(n for row in table.rows for n in (*(row.datasets or ()), *row.published))]
    if unknown := [name for name in named if name not in table.datasets]:
        raise InputError(f"{unknown[0]} is named, but is not among the table's datasets")
    for dataset in table.datasets:
        for row in table.rows:
            table.published(row, dataset)
        labels = [row.label for row in table.rows_of(dataset)]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise InputError(f"two rows are labelled {twice[0]!r}")
    return table


def _build(kind: type[T], entries: Mapping[str, Any], where: str) -> T:
    known = {one.name: one for one in fields(kind)}  # type: ignore[arg-type]
    try:
        for name in entries:
            if name not in known:
                raise InputError(f"has an unknown entry {name!r}{suggestion(name, known)}")
        for name, one in known.items():
            if name not in entries and one.default is one.default_factory is MISSING:
                raise InputError(f"needs a {name}")
        return kind(**entries)
    except InputError as error:
        raise InputError(f"{where}{error}") from None
