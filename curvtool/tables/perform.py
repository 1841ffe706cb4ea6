"""One run of a table: learn, score, and leave `result.json` in its folder."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from curvtool.apis.fit import CONFIG as FIT_CONFIG
from curvtool.apis.fit import RECORDS, fit
from curvtool.apis.test import check_test_set, score, score_function
from curvtool.apis.train import run_plan
from curvtool.datasets.sources import zoomed
from curvtool.errors import InputError
from curvtool.imaging.geometry import resize
from curvtool.imaging.images import read_image, to_uint8, write_image
from curvtool.imaging.pairing import output_names
from curvtool.pipeline.config import load_config
from curvtool.pipeline.plan import Plan
from curvtool.pipeline.stages.training import Train
from curvtool.registry import DATASETS
from curvtool.tables.runs import Run
from curvtool.tables.sato import SatoFilter
from curvtool.tables.spec import FIT, SATO
from curvtool.utils.cache import entries, partial_of
from curvtool.utils.console import say
from curvtool.utils.device import default_device
from curvtool.utils.files import read_json, write_json

RESULT = "result.json"
# A method returns the plan that it ran, if any, and the function that scores what it learned.
Learned = tuple[Plan | None, Callable[[], Any]]


def perform(run: Run, folder: Path) -> None:
    learn = {FIT: _fit, SATO: _sato}.get(str(run.row.method), _train)
    cached, started, cpu_started = set(entries()), time.monotonic(), time.process_time()
    plan, test = learn(run, Plan(run.config), folder)
    seconds, cpu_seconds = time.monotonic() - started, time.process_time() - cpu_started
    trained = [s.folder for s in plan.steps.values() if isinstance(s.stage, Train)] if plan else []
    summary = test()
    result = dict(
        scores=summary["mean"],
        images=len(summary["images"]),
        seconds=seconds,
        cpu_seconds=cpu_seconds,
        reused=any({stage, partial_of(stage)} & cached for stage in trained),
        threads=torch.get_num_threads(),
        device=default_device().type if plan else "cpu",
    )
    write_json(folder / RESULT, result)


def _train(run: Run, plan: Plan, folder: Path) -> Learned:
    test_set = check_test_set(plan.with_targets())
    run_plan(plan, folder, folder / "model")
    return plan, lambda: score(test_set, folder / "model", folder)


def _fit(run: Run, plan: Plan, folder: Path) -> Learned:
    """As a user would: `fit` gets files, and nothing of the data set's config."""
    row, inputs = run.row, folder / "inputs"
    # `fit` reads its config itself, and the result must not be filed under another one's key.
    if load_config(FIT_CONFIG) != run.fit_config:
        raise InputError(f"{FIT_CONFIG}: has changed since the table started; run it again")
    is_altered = row.invert or row.rescale != 1

    def altered(image: np.ndarray) -> np.ndarray:
        return to_uint8(zoomed(1 - image if row.invert else image, row.rescale))

    # The file that `fit` gets for each training image, the traced ones among them.
    files = {path: path for path in DATASETS.build(plan["unlabelled"]).files()}
    if is_altered:
        for path, name in zip(files, output_names(list(files)), strict=True):
            files[path] = inputs / "altered" / f"{name}.png"
            write_image(files[path], altered(read_image(path)))
    model = fit(
        *_traced_files(DATASETS.build(plan["traces"]), files, inputs),
        unlabeled=list(files.values()),
        output=folder / "model",
        seed=plan["seed"],
        overwrite=True,
        overrides=run.fit_options,
    )

    def predict(image: np.ndarray) -> np.ndarray:
        seen = altered(image) if is_altered else image
        if row.rescale == 1:
            return model.predict(seen)
        return resize(model.probability(seen), image.shape[:2]) > model.threshold

    fitted = Plan(read_json(folder / "model" / RECORDS / "config.json")).with_targets()
    return fitted, lambda: score_function(predict, check_test_set(plan), folder)


def _traced_files(traces: Any, files: dict[Path, Path], folder: Path) -> tuple[Path, Path]:
    """An image and its simulated trace; for several, a folder of each."""
    images = [files[case.image] for case in traces.cases]
    paths = [folder / "traces" / f"{name}.png" for name in output_names(images)]
    for index, path in enumerate(paths):
        write_image(path, traces[index]["skeleton"])
    if len(images) == 1:
        return images[0], paths[0]
    (folder / "images").mkdir(exist_ok=True)
    for image in images:
        shutil.copyfile(image, folder / "images" / image.name)
    return folder / "images", folder / "traces"


def _sato(run: Run, plan: Plan, folder: Path) -> Learned:
    samples = list(DATASETS.build(plan["labelled"]))
    images, masks = [one["image"] for one in samples], [one["label"] > 0.5 for one in samples]
    chosen = SatoFilter.chosen_on(images, masks, plan["polarity"] == "dark")
    say(f"Chosen on the traced image's mask: {chosen}")
    return None, lambda: score_function(chosen.predict, check_test_set(plan), folder)
