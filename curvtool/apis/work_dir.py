"""The folder that a run writes its records to."""

import hashlib
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from curvtool.errors import InputError
from curvtool.inference import store
from curvtool.pipeline.config import find_config
from curvtool.pipeline.plan import Plan
from curvtool.utils import cache
from curvtool.utils.console import say
from curvtool.utils.files import PathLike, read_json, write_json

MARKER = ".curvtool"
#: What tells one run from another: its config, its stages and, once published, its model.
RUN = "run.json"
OUTPUTS = (
    "config.json",
    RUN,
    "measured.json",
    "preview.png",
    "traced_overlay.png",
    "agreement.json",
    "analysis",
    "test_results",
)


def default_work_dir(config: PathLike, plan: Plan) -> Path:
    path = find_config(config).resolve()
    return Path(plan.config.get("work_dir") or Path("work_dirs", path.parent.name, path.stem))


def check_model_dir(model_dir: Path, work_dir: Path) -> None:
    """Refuse now what could not be moved aside once the training is done."""
    if model_dir.exists() and not model_dir.is_dir():
        raise InputError(f"{model_dir}: is a file; a model is a folder")
    if (model_dir / store.DESCRIPTION).exists():
        store.read_description(model_dir)
    elif (model_dir / store.WEIGHTS).exists() and not (work_dir / MARKER).exists():
        raise InputError(
            f"{model_dir / store.WEIGHTS}: would be overwritten; choose another folder"
        )


def claim(work_dir: Path) -> None:
    """Mark the folder as a run's, unless a run would replace something in it that no run wrote."""
    taken = [work_dir / name for name in OUTPUTS if (work_dir / name).exists()]
    if taken and not (work_dir / MARKER).exists():
        raise InputError(f"{taken[0]}: would be overwritten; choose another --work-dir")
    work_dir.mkdir(parents=True, exist_ok=True)
    (work_dir / MARKER).touch()


def short_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


@contextmanager
def occupied(work_dir: Path, plan: Plan) -> Iterator[None]:
    """Refuse a folder in which a run of another config is going on."""
    place = f"folder-{short_hash(str(work_dir.resolve()))}-"
    own = place + short_hash(plan.config)
    with cache.reserved([Path(own)]):
        if any(name.startswith(place) and name != own for name in cache.in_use()):
            raise InputError(f"{work_dir}: another config is running there; give a --work-dir")
        yield


def begin_run(work_dir: Path, plan: Plan) -> None:
    """Move the config, scores and logs of a different run to `earlier/<number>`."""
    stages = {name: step.folder.name for name, step in plan.steps.items()}
    run = dict(config=short_hash(plan.config), stages=stages)
    with cache.lock("publishing"):
        earlier = read_json(work_dir / RUN) if (work_dir / RUN).exists() else {}
        if all(earlier.get(key) == value for key, value in run.items()):
            return
        if (work_dir / "config.json").exists():
            folders = (work_dir / "earlier" / str(number) for number in itertools.count(1))
            aside = next(folder for folder in folders if not folder.exists())
            logs = [
                f"logs/{name}{end}"
                for name in (*earlier.get("stages", stages), "test")
                for end in ("", ".log")
            ]
            for name in (*logs, *reversed(OUTPUTS)):  # The config last, so that a kill loses none.
                if (work_dir / name).exists():
                    (aside / name).parent.mkdir(parents=True, exist_ok=True)
                    (work_dir / name).rename(aside / name)
            say(f"The earlier run's config, scores and logs are now in {aside}")
        write_json(work_dir / RUN, run)
