"""One run of a table: learn, score, and leave `result.json` in its folder."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from curvtool.apis.test import check_test_set, score
from curvtool.apis.train import run_plan
from curvtool.inference.loading import load
from curvtool.pipeline.plan import Plan
from curvtool.pipeline.stages.training import Train
from curvtool.registry import DATASETS
from curvtool.tables.convpaint import Convpaint
from curvtool.tables.fitting import fit_row
from curvtool.tables.runs import Run
from curvtool.tables.sato import SatoFilter
from curvtool.tables.scoring import score_function
from curvtool.tables.spec import CONVPAINT, FIT, GENERAL, SATO
from curvtool.utils.cache import entries, partial_of
from curvtool.utils.console import say
from curvtool.utils.device import default_device
from curvtool.utils.files import write_json
from curvtool.utils.shipped import general_folder

RESULT = "result.json"
# A method returns the plans that it ran, and the function that scores what it learned.
Learned = tuple[list[Plan], Callable[[], Any]]


def perform(run: Run, folder: Path) -> None:
    methods = {FIT: _fit, GENERAL: _general, SATO: _sato, CONVPAINT: _convpaint}
    learn = methods.get(str(run.row.method), _train)
    cached, started, cpu_started = set(entries()), time.monotonic(), time.process_time()
    plans, test = learn(run, Plan(run.config), folder)
    seconds, cpu_seconds = time.monotonic() - started, time.process_time() - cpu_started
    trained = [
        s.folder for plan in plans for s in plan.steps.values() if isinstance(s.stage, Train)
    ]
    summary = test()
    result = dict(
        scores=summary["mean"],
        images=len(summary["images"]),
        seconds=seconds,
        cpu_seconds=cpu_seconds,
        reused=any({stage, partial_of(stage)} & cached for stage in trained),
        threads=torch.get_num_threads(),
        device="cpu" if run.row.method in (SATO, CONVPAINT) else default_device().type,
    )
    write_json(folder / RESULT, result)


def _train(run: Run, plan: Plan, folder: Path) -> Learned:
    test_set = check_test_set(plan.with_targets())
    run_plan(plan, folder, folder / "model")
    return [plan], lambda: score(test_set, folder / "model", folder)


def _fit(run: Run, plan: Plan, folder: Path) -> Learned:
    predict, plans = fit_row(run, plan, folder)
    return plans, lambda: score_function(predict, plan, folder)


def _general(run: Run, plan: Plan, folder: Path) -> Learned:
    model = load(general_folder(GENERAL))
    return [], lambda: score_function(model.predict, plan, folder)


def _convpaint(run: Run, plan: Plan, folder: Path) -> Learned:
    traced, rng = list(DATASETS.build(plan["traces"])), np.random.default_rng(plan["seed"])
    peer = Convpaint.from_strokes(
        [one["image"] for one in traced],
        [one["skeleton"] for one in traced],
        [one["label"] > 0.5 for one in DATASETS.build(plan["labelled"])],
        rng,
    )
    return [], lambda: score_function(peer.predict, plan, folder)


def _sato(run: Run, plan: Plan, folder: Path) -> Learned:
    samples = list(DATASETS.build(plan["labelled"]))
    images, masks = [one["image"] for one in samples], [one["label"] > 0.5 for one in samples]
    chosen = SatoFilter.chosen_on(images, masks, plan["polarity"] == "dark")
    say(f"Chosen on the traced image's mask: {chosen}")
    return [], lambda: score_function(chosen.predict, plan, folder)
