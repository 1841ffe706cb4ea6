"""Run a config: build what it needs, and leave a model."""

import hashlib
import time
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process

from curvtool.apis.test import check_test_set, score
from curvtool.apis.work_dir import (
    RUN,
    begin_run,
    check_model_dir,
    claim,
    default_work_dir,
    occupied,
)
from curvtool.engine.ranks import wait_for_all
from curvtool.errors import InputError
from curvtool.inference import store
from curvtool.pipeline.config import load_config
from curvtool.pipeline.effective import effective_config
from curvtool.pipeline.execute import check_inputs, execute, prepared
from curvtool.pipeline.forecast import say_plan
from curvtool.pipeline.plan import Plan
from curvtool.pipeline.publish import is_segmenter, profile_of, published
from curvtool.pipeline.stages.training import INTERRUPTED, Train
from curvtool.utils import cache
from curvtool.utils.console import duration, say
from curvtool.utils.files import PathLike, digest, read_json, remove_leftovers, write_json


def make_plan(config: PathLike, overrides: Mapping[str, Any] | None = None) -> Plan:
    plan = Plan(load_config(config, overrides)).with_targets()
    plan.refuse_unread(overrides or {})
    return plan


def train(
    config: PathLike,
    work_dir: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = True,
    test: bool = True,
) -> Path:
    """Run a config, and return its model's folder, `<work_dir>/model`.

    `overrides` are as `--cfg-options`.
    """
    plan = make_plan(config, overrides)
    folder = Path(work_dir or default_work_dir(config, plan))
    say_plan(plan)
    test_set = check_test_set(plan) if test and plan["test_dataloader"] else None
    _check(plan, folder, folder / "model")
    with occupied(folder, plan):
        _run(plan, folder, folder / "model", resume)
        if test_set:
            score(test_set, folder / "model", folder)
    return folder / "model"


def run_plan(plan: Plan, work_dir: Path, model_dir: Path, resume: bool = True) -> None:
    _check(plan, work_dir, model_dir)
    _run(plan, work_dir, model_dir, resume)


def _check(plan: Plan, work_dir: Path, model_dir: Path) -> None:
    # A spawned loader worker runs the script again, and would wait for its parent's locks for ever.
    frames = (
        frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "<module>"
    )
    for frame in frames:
        if frame.f_globals.get("__name__") == "__mp_main__":
            script = frame.f_code.co_filename
            raise InputError(f'{script}: put its training under `if __name__ == "__main__":`')
    check_model_dir(model_dir, work_dir)
    check_inputs(plan)
    claim(work_dir)


def _run(plan: Plan, work_dir: Path, model_dir: Path, resume: bool) -> None:
    started = time.monotonic()
    # `fit` keeps its records inside the model's folder, and its config with the `scale` it chose.
    keeps_runs = model_dir.parent == work_dir
    if keeps_runs and is_main_process():
        begin_run(work_dir, plan)
    wait_for_all()
    with prepared(plan, work_dir, resume):
        if is_main_process():
            saved = effective_config(plan) if keeps_runs else plan.config
            write_json(work_dir / "config.json", saved, allow_nan=True)
        final, config = plan.steps["segmenter"].folder, model_config(plan, "segmenter")
        try:
            execute(plan, work_dir, resume)
        except KeyboardInterrupt:
            latest = _latest_segmenter(plan)
            if latest is None or not is_main_process():
                raise
            partial = latest[0] != final
            _publish(*latest, model_dir, partial, **profile_of(plan))
            so_far = "the model so far; run the same command to go on"
            state = so_far if partial else "the finished model"
            raise KeyboardInterrupt(f"interrupted; {model_dir} holds {state}") from None
        if is_main_process():
            _publish(final, config, model_dir, partial=False, **profile_of(plan))
            if keeps_runs:  # The name that it will have in `model/earlier`.
                name = _fingerprint(final, published(final, config))
                write_json(work_dir / RUN, read_json(work_dir / RUN) | dict(model=name))
    wait_for_all()
    say(
        f"Done in {duration(time.monotonic() - started)}. "
        f"Model: {model_dir}. Logs: {work_dir / 'logs'}"
    )


def model_config(plan: Plan, name: str) -> dict:
    """Of the model that a stage trains, with the settings that the stage itself is not given."""
    return plan[f"{name}.model"] if isinstance(plan.steps[name].stage, Train) else {}


def _latest_segmenter(plan: Plan) -> tuple[Path, dict] | None:
    for step in reversed(plan.steps.values()):
        if (config := model_config(plan, step.name)) and is_segmenter(config):
            for folder in (step.folder, cache.partial_of(step.folder) / INTERRUPTED):
                if (folder / store.DESCRIPTION).exists():
                    return folder, config
    return None


def _fingerprint(model: Path, settings: dict) -> str:
    """Of the weights and the settings, which the user may have edited."""
    content = digest(model / store.WEIGHTS), settings
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:8]


def _publish(source: Path, config: dict, model_dir: Path, partial: bool, **facts: Any) -> None:
    """Copy a model out of the cache. Another, finished model that is in the way moves aside."""
    settings = published(source, config)
    with cache.lock("publishing"):  # Or two runs could each write one of its two files.
        remove_leftovers(model_dir)
        is_taken = (model_dir / store.DESCRIPTION).exists()
        if is_taken and not store.read_description(model_dir).get("partial"):
            earlier = _fingerprint(model_dir, store.read_description(model_dir)["model"])
            if earlier != _fingerprint(source, settings):
                aside = model_dir / "earlier" / earlier
                store.copy_model(model_dir, aside)
                say(f"The earlier model is now in {aside}")
        store.copy_model(source, model_dir, model=settings, partial=partial, **facts)
