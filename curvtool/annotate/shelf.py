"""The model's folder: the current model, the earlier ones, and what was chosen on the page."""

import hashlib
import os
import shutil
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from curvtool.annotate.lessons import ONE_TRACE, Lessons
from curvtool.errors import InputError
from curvtool.imaging.selection import Selection
from curvtool.utils.files import read_json, write_json
from curvtool.utils.spreadsheet import legible

# `inference.store` names them too, but importing that would load PyTorch before the page opens.
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"
RECORDS, EARLIER, GENERAL = "fit", "earlier", "general"
FEEDBACK = Path(RECORDS, "feedback.json")
SLIDERS = ("width_scale", "sensitivity")
# It also marks the folder as one that the page may fit into.
CHOICES = ".page.json"
# Marks a model that made results, which is never deleted. Of the page's others, so many are kept.
USED, KEPT = Path(RECORDS, "used"), 20


@dataclass(frozen=True)
class Choices:
    channel: int | str | None = None
    stack: Any = None
    pixel_size: str = ""
    width_scale: float = 1
    sensitivity: float = 1
    #: Of the last "Run on all": its `commands`, its `warnings`, and the `basis` that it ran on.
    run: dict[str, Any] = field(default_factory=dict)

    @property
    def selection(self) -> Selection:
        return Selection(self.channel, self.stack)


class Shelf:
    """`version` counts the changes of model. Hold `lock` while reading the model's files.

    Args:
        others: models elsewhere that can be restored too.
        overwrite: allow replacing a model that the page did not make.
    """

    def __init__(self, folder: Path, others: list[Path], overwrite: bool) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: is a file; a model is a folder")
        self.folder, self.lock, self.version = folder, threading.RLock(), 0
        self._others = [path for path in others if path.resolve() != folder.resolve()]
        is_ours = any((folder / name).exists() for name in (CHOICES, ONE_TRACE))
        if any(folder.glob("[!.]*")) and not (is_ours or self.has_model):
            raise InputError(f"{folder}: holds other files; choose another folder with --model")
        self.refusal = ""
        if self.has_model and not (is_ours or overwrite):
            self.refusal = (
                f"{folder}: holds a model that was made elsewhere; to fit, start annotate with "
                "--overwrite or with another --model"
            )
        self.choices = Choices(**self.adjustment())
        with suppress(OSError, ValueError, TypeError):
            self.choices = Choices(**read_json(folder / CHOICES))
        self._survey()

    @property
    def has_model(self) -> bool:
        return (self.folder / DESCRIPTION).exists()

    @property
    def is_calibrated(self) -> bool:
        with suppress(OSError, ValueError, KeyError, TypeError):
            return "pixel_size" in read_json(self.folder / DESCRIPTION)["profile"]
        return False

    def choose(self, **changes: Any) -> None:
        with self.lock:
            choices = replace(self.choices, **changes)
            if not self.refusal:
                write_json(self.folder / CHOICES, asdict(choices))
            self.choices = choices
            self._adjust()

    def install(self, source: Path | None) -> None:
        """Make a copy of `source` the current model, or the general one for None."""
        from curvtool.inference import store

        if self.refusal:
            raise InputError(self.refusal)
        with self.lock:
            self.choose()
            aside = self.folder / EARLIER / _fingerprint(self.folder) if self.has_model else None
            try:
                if aside:
                    _copy_records(self.folder, aside)
                    store.copy_model(self.folder, aside)
                    _copy_time(self.folder, aside)
                if source:
                    store.copy_model(source, self.folder)
                    _copy_time(source, self.folder)
                else:
                    for name in (DESCRIPTION, WEIGHTS):
                        (self.folder / name).unlink(missing_ok=True)
                _copy_records(source, self.folder)
                if source and source.parent == self.folder / EARLIER and source != aside:
                    shutil.rmtree(source)
                self._adjust()
                if source and source not in self._restorable.values():
                    self._prune()
            finally:
                self.version += 1
                self._survey()

    def restore(self, name: str) -> None:
        if name not in self._restorable:
            raise InputError("That model is no longer there")
        self.install(self._restorable[name])

    def mark_used(self) -> None:
        if self.lessons.time is not None and not self.refusal:
            (self.folder / USED).touch()

    def adjustment(self) -> dict[str, Any]:
        """The width and the sensitivity that the current model holds."""
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            model = read_json(self.folder / DESCRIPTION)["model"]
            return {name: float(model.get(name, 1)) for name in SLIDERS}
        return {}

    def _adjust(self) -> None:
        """The sliders travel with the model, so that it gives the same masks anywhere."""
        held = self.adjustment()
        wanted = {name: getattr(self.choices, name) for name in held}
        if wanted != held and not self.refusal:
            description = read_json(self.folder / DESCRIPTION)
            description["model"] |= wanted
            write_json(self.folder / DESCRIPTION, description)

    def _earlier(self) -> list[Path]:
        return [path.parent for path in self.folder.glob(f"{EARLIER}/*/{DESCRIPTION}")]

    def _prune(self) -> None:
        unused = [path for path in self._earlier() if not (path / USED).exists()]
        times = {path: Lessons.of(path, self.folder).time for path in unused}
        for _, path in sorted((time, path) for path, time in times.items() if time)[:-KEPT]:
            shutil.rmtree(path)

    def _survey(self) -> None:
        """Sets the current model's `lessons` and `feedback`, and the `listing` for the page."""
        current = [self.folder] if self.has_model else []
        self.lessons = Lessons.of(self.folder, self.folder) if current else Lessons({})
        self.feedback: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self.feedback = read_json(self.folder / FEEDBACK) if current else {}
        listing: list[dict[str, Any]] = []
        self._restorable: dict[str, Path | None] = {GENERAL: None}
        for path in [*current, *self._earlier(), *self._others]:
            if (path / DESCRIPTION).is_file() and (path / WEIGHTS).is_file():
                name = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
                lessons = Lessons.of(path, self.folder)
                entry = dict(id=name, time=lessons.time or (path / WEIGHTS).stat().st_mtime)
                entry |= dict(images=len(lessons.copies), current=path == self.folder)
                listing.append(entry | dict(name=legible(path.name) * (path in self._others)))
                self._restorable |= {} if path == self.folder else {name: path}
        listing.sort(key=lambda entry: entry["time"], reverse=True)
        self.listing = [*listing, dict(id=GENERAL, current=not current)]


def _fingerprint(model: Path) -> str:
    content = b"".join((model / name).read_bytes() for name in (DESCRIPTION, WEIGHTS))
    return hashlib.sha256(content).hexdigest()[:8]


def _copy_time(source: Path, target: Path) -> None:
    status = (source / WEIGHTS).stat()
    os.utime(target / WEIGHTS, ns=(status.st_atime_ns, status.st_mtime_ns))


def _copy_records(source: Path | None, target: Path) -> None:
    shutil.rmtree(target / RECORDS, ignore_errors=True)
    if source and (source / RECORDS).is_dir():
        shutil.copytree(source / RECORDS, target / RECORDS, dirs_exist_ok=True)
