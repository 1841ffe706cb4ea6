"""From a config to its stages, in order, each with its key. Nothing is built here."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from curvtool.datasets.sources import FileSource
from curvtool.engine.loop import build_step_loader
from curvtool.engine.ranks import from_first
from curvtool.errors import InputError, suggestion
from curvtool.inference.store import DESCRIPTION, WEIGHTS
from curvtool.pipeline import components
from curvtool.pipeline.code import fingerprint
from curvtool.pipeline.entries import is_reference, unread_text
from curvtool.pipeline.stage import MEASURED, Stage
from curvtool.registry import BACKGROUNDS, CURVES, DATASETS, STAGES, SYNTHESIZERS
from curvtool.utils.cache import cache_root
from curvtool.utils.files import digest, read_json

# They change how fast or how safely a stage is built, not what it holds.
NOT_IN_KEY = ("num_workers", "checkpoint_seconds", "compile")


@dataclass(frozen=True)
class Step:
    name: str
    stage: Stage
    folder: Path
    inputs: list[FileSource]
    #: The content of the inputs' files, as it went into the key.
    digests: dict[Path, str]
    #: The stage's resolved arguments, before and after `Stage.settle`.
    given: dict
    settled: dict

    @property
    def is_cached(self) -> bool:
        return self.folder.is_dir()


def stage_type(entry: Any) -> Any:
    """The class of a config's entry, if the entry is a stage."""
    return STAGES.get(str(entry["type"])) if isinstance(entry, dict) and "type" in entry else None


class Plan:
    """`plan[name]` is the config's entry with every `'@name'` inside it resolved.

    A reference to a stage becomes the stage's folder, and adds it to `steps` after those it needs.
    `'@name.part'` is a value that the stage `name` measures, or else that part of the entry.
    With `stand_ins`, the plan uses no measured value, and so is the same whatever the cache holds.
    """

    def __init__(self, config: dict, stand_ins: bool = False) -> None:
        seed = config.get("seed", 0)
        if not isinstance(seed, int) or not 0 <= seed < 2**32:
            raise InputError(f"seed={seed!r}: must be a whole number from 0 to {2**32 - 1}")
        self.config, self._stand_ins = config, stand_ins
        self.steps: dict[str, Step] = {}
        #: The stages whose values it needs and lacks. The keys of those after them are not final.
        self.awaited: dict[str, Step] = {}
        #: The names and folders of the stages that this run has built or found.
        self.done: set[tuple[str, Path]] = set()
        self._resolved: dict[str, Any] = {}
        self._open: list[str] = []
        self._digest = cache(digest)

    def __getitem__(self, name: str) -> Any:
        if name not in self._resolved:
            if name in self._open:
                raise InputError(f"@{name} refers to itself, through {' > '.join(self._open)}")
            self._open.append(name)
            value = self._look_up(name)
            if stage_type(value):
                value = str(self._add_step(name, value).folder)
            self._resolved[self._open.pop()] = value
        return self._resolved[name]

    def _look_up(self, name: str) -> Any:
        entries, (owner, _, part) = self.config, name.rpartition(".")
        if owner:
            entries = self.config[owner] if isinstance(self.config.get(owner), dict) else {}
        measures = getattr(stage_type(entries), "measures", {})
        if part in measures:
            folder = Path(self[owner])
            if from_first(folder.is_dir() and not self._stand_ins):
                return read_json(folder / MEASURED)[part]
            self.awaited[owner] = self.steps[owner]
            return measures[part]
        if part not in entries:
            user, near = ["the run", *self._open][-2], suggestion(part, entries | measures)
            raise InputError(f"{user} needs @{name}, which the config lacks{near}")
        return self._resolve(entries[part], name)

    def again(self) -> None:
        """Resolve the same entries afresh, with the values that have been measured since."""
        names = [*self.steps, *self._resolved]
        self.steps, self.awaited, self._resolved = {}, {}, {}
        for name in names:
            self[name]

    def with_targets(self) -> "Plan":
        """Resolve all that a training run reads."""
        for name in (*self["targets"], "segmenter", "test_dataloader", "test_evaluator"):
            self[name]
        return self

    def reads(self, key: str) -> bool:
        """Whether anything resolved so far reads the entry that an override's key lies in."""
        read = (*self._resolved, "custom_imports", "work_dir", "randomness")
        return any(f"{key}.".startswith(f"{name}.") for name in read)

    def refuse_unread(self, overrides: Iterable[str]) -> None:
        for key in overrides:
            if not self.reads(key):
                text = unread_text(key.split(".")[0], self._resolved)
                raise InputError(f"--cfg-options {key}: {text}")

    def _resolve(self, value: Any, where: str) -> Any:
        if is_reference(value):
            return self[value[1:]]
        if isinstance(value, list | tuple):
            return [self._resolve(item, f"{where}.{index}") for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        given: tuple[str, ...] | None
        if "type" in value:
            place, component = components.find_type(value["type"], where)
            # A class may name what it needs from the config, so that a swap takes only its type.
            value = getattr(component, "references", {}) | value
            given = () if place in components.SELF_CONTAINED else None
            components.check_arguments(component, value, where, given)
        elif where.endswith("dataloader"):
            given = ("seed",) if where.endswith("train_dataloader") else None
            components.check_arguments(build_step_loader, value, where, given)
        return {key: self._resolve(item, f"{where}.{key}") for key, item in value.items()}

    def key(self, value: Any, inputs: list[FileSource] | None = None) -> str:
        """A hash of what a resolved value means. The files that it reads are added to `inputs`."""
        identity = self._identity(value, [] if inputs is None else inputs)
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:20]

    def _add_step(self, name: str, config: dict) -> Step:
        kind = stage_type(config)
        given = {key: value for key, value in config.items() if key != "type"}
        arguments = kind.settle(given)
        inputs: list[FileSource] = []
        awaited = [step.folder.name for step in self.awaited.values()]
        key = self.key(
            [kind.version, self["seed"], awaited, dict(arguments, type=config["type"])], inputs
        )
        folder = cache_root() / f"{kind.__name__}-{key}"
        digests = {path: self._digest(path) for source in inputs for path in source.files()}
        self.steps[name] = Step(name, kind(**arguments), folder, inputs, digests, given, arguments)
        return self.steps[name]

    def _identity(self, value: Any, inputs: list[FileSource]) -> Any:
        """What a resolved value means: its defaults and code, files by content, stages by key."""
        if isinstance(value, list | tuple):
            return [self._identity(item, inputs) for item in value]
        if isinstance(value, str):
            path = Path(value).expanduser() if value.startswith("~/") else Path(value)
            if path.parent == cache_root():
                return path.name
            # A folder of the user's may stand in for a stage's: a model, or a bank.
            files = [path] if path.suffix or len(path.parts) > 1 else []
            files += [path / DESCRIPTION, path / WEIGHTS, *sorted(path.glob("*.npz"))]
            return [self._digest(file) for file in files if file.is_file()] or value
        if not isinstance(value, dict):
            return value if value is None or isinstance(value, int | float) else repr(value)
        if "type" in value:
            place, component = components.find_type(value["type"], "the config")
            needs_stage = any(step.folder.name in repr(value) for step in self.steps.values())
            if place in (CURVES, BACKGROUNDS, SYNTHESIZERS) and not needs_stage:
                place.build(value)  # So that its own checks come before any stage.
            if isinstance(component, type) and issubclass(component, FileSource):
                inputs.append(DATASETS.build(value))
                if not all(path.is_file() for path in inputs[-1].files()):
                    inputs[-1].check()  # Its reader names the cause.
                value = dict(value, files=[self._digest(path) for path in inputs[-1].files()])
            if component.__module__.startswith("curvtool."):
                value = components.defaults(component) | value
            value = dict(value, type=[value["type"], fingerprint(component)])
        return {k: self._identity(v, inputs) for k, v in value.items() if k not in NOT_IN_KEY}
