"""Builds a plan's missing stages: under a lock, in a partial folder, published by one rename."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import Timeout
from mmengine.dist import is_main_process

from curvtool.engine.ranks import from_first, wait_for_all
from curvtool.errors import InputError
from curvtool.pipeline.forecast import say_duration
from curvtool.pipeline.plan import Plan, Step
from curvtool.pipeline.stage import Job
from curvtool.utils import cache
from curvtool.utils.console import duration, say
from curvtool.utils.files import digest, remove_leftovers, sync


def check_inputs(plan: Plan) -> None:
    sources = (one for step in plan.steps.values() if not step.is_cached for one in step.inputs)
    for source in {(type(one), *one.files()): one for one in sources}.values():
        source.check()
    for step in plan.steps.values():
        if not step.is_cached:
            step.stage.check()


@contextmanager
def prepared(plan: Plan, work_dir: Path, resume: bool = True) -> Iterator[None]:
    """Make the plan final, by building the stages whose values it awaits.

    While it is open, clearing the cache leaves the plan's stages alone.
    """
    with ExitStack() as held:
        while True:
            held.enter_context(cache.reserved(step.folder for step in plan.steps.values()))
            if not plan.awaited:
                break
            for step in plan.steps.values():
                _run(step, plan, work_dir, resume)
                if step.name in plan.awaited:
                    break
            plan.again()
        yield


def execute(plan: Plan, work_dir: Path, resume: bool = True) -> None:
    """Call it inside `prepared`, and leave that open for as long as the stages are read."""
    say_duration(plan)
    for step in plan.steps.values():
        _run(step, plan, work_dir, resume)


def _run(step: Step, plan: Plan, work_dir: Path, resume: bool) -> None:
    if (step.name, step.folder) in plan.done:
        return
    started = time.monotonic()
    was_built = _build(step, plan["seed"], work_dir, resume)
    state = f"built in {duration(time.monotonic() - started)}" if was_built else "cached"
    say(f"{step.name}: {state}")
    if is_main_process():
        step.stage.show(step.folder, work_dir)
    plan.done.add((step.name, step.folder))


def _build(step: Step, seed: int, work_dir: Path, resume: bool) -> bool:
    partial = cache.partial_of(step.folder)
    with ExitStack() as held:
        if is_main_process() and not step.is_cached:
            lock = cache.lock(step.folder.name)
            try:
                held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                say(f"{step.name}: waiting for another run that is building it")
                held.enter_context(lock)
        if is_main_process() and not step.is_cached:
            if changed := _changed_file(step):
                raise _changed_error(changed)
            if not resume:
                cache.discard(partial)
            partial.mkdir(parents=True, exist_ok=True)
            remove_leftovers(partial)
        if from_first(step.is_cached):
            return False
        step.stage.build(Job(step.name, partial, seed, work_dir))
        wait_for_all()
        if is_main_process():
            if changed := _changed_file(step):
                cache.discard(partial)
                raise _changed_error(changed)
            sync(partial)
            partial.rename(step.folder)
        wait_for_all()
    return True


def _changed_file(step: Step) -> Path | None:
    """A stage that was built from other content than its key says would be wrong for good."""
    changed = (p for p, known in step.digests.items() if not p.is_file() or digest(p) != known)
    return next(changed, None)


def _changed_error(path: Path) -> InputError:
    return InputError(f"{path}: changed while this run was using it; start the run again")
