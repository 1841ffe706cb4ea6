"""Score a method that is any function from an image to its mask."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from mmengine.evaluator import Evaluator

from curvtool.apis.test import RESULTS
from curvtool.evaluation.summary import format_scores
from curvtool.imaging.images import write_image
from curvtool.imaging.pictures import write_prediction
from curvtool.pipeline.plan import Plan
from curvtool.registry import DATASETS, METRICS
from curvtool.utils.console import say
from curvtool.utils.files import write_json

Predict = Callable[[np.ndarray], np.ndarray]
# Every mask is kept. Overlays cost more than a prediction, so only the first images get one.
OVERLAYS = 3


def score_function(predict: Predict, plan: Plan, folder: Path) -> dict:
    dataset, results = DATASETS.build(plan["test_dataloader"]["dataset"]), folder / RESULTS
    wanted = plan["test_evaluator"]
    metrics = [METRICS.build(one) for one in (wanted if isinstance(wanted, list) else [wanted])]
    evaluator = Evaluator(metrics)
    for index, sample in enumerate(dataset):
        name, mask = sample["name"], predict(sample["image"])
        evaluator.process([dict(sample, prediction=mask)])
        if index < OVERLAYS:
            write_prediction(results, name, sample["image"], mask)
        else:
            write_image(results / "masks" / f"{name}.png", mask)
    summary = evaluator.evaluate(len(dataset))["summary"]
    write_json(results / "scores.json", summary)
    say(format_scores(summary))
    return summary
