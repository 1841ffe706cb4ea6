"""Score a model on a config's test set."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mmengine.dist import is_main_process
from torch import nn

from curvtool.apis.work_dir import claim, default_work_dir, short_hash
from curvtool.datasets.sources import MissingLabelsError
from curvtool.engine.hooks import SavePredictionsHook
from curvtool.engine.ranks import from_first, wait_for_all
from curvtool.engine.runner import CurveRunner, whole_image_loader
from curvtool.errors import InputError
from curvtool.evaluation.summary import format_scores
from curvtool.inference.predictor import Predictor
from curvtool.inference.store import WEIGHTS
from curvtool.pipeline.config import load_config
from curvtool.pipeline.plan import Plan
from curvtool.registry import DATASETS
from curvtool.utils.console import say, warn
from curvtool.utils.device import default_device
from curvtool.utils.files import PathLike, digest, read_json, remove_leftovers, write_json

RESULTS = "test_results"


class CheckedSet(NamedTuple):
    loader: dict
    evaluator: Any
    #: Tells the scores on these images, by this evaluator, from others.
    name: str


def check_test_set(plan: Plan) -> CheckedSet:
    """Without labels, images are predicted, not scored."""
    loader, evaluator = plan["test_dataloader"], plan["test_evaluator"]
    if not loader:
        raise InputError("test_dataloader: this config has no test set")
    try:
        dataset = DATASETS.build(loader["dataset"])
    except MissingLabelsError as error:
        warn(f"{error}, so the test images will be predicted but not scored")
        kept = {key: value for key, value in loader["dataset"].items() if key in ("data", "split")}
        dataset, evaluator = DATASETS.build(dict(kept, type="UnlabelledImages")), []
    dataset.check()
    settings = {key: value for key, value in loader["dataset"].items() if key != "data"}
    name = short_hash([settings, evaluator, [digest(path) for path in dataset.files()]])
    return CheckedSet(dict(loader, dataset=dataset), evaluator, name)


def test(
    config: PathLike,
    checkpoint: PathLike | None = None,
    work_dir: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    flips: bool = False,
) -> dict | None:
    """Score a model on a config's test images.

    The result is what `curvtool evaluate --json` writes, or None without labels.
    `checkpoint` is a model folder or a file in one; by default `<work_dir>/model`.
    `flips` averages over four mirror images.
    """
    plan = Plan(load_config(config, overrides))
    test_set = check_test_set(plan)
    plan.refuse_unread(overrides or {})
    folder = Path(work_dir or default_work_dir(config, plan))
    model = Path(checkpoint or folder / "model")
    return score(test_set, model.parent if model.is_file() else model, folder, flips)


def score(test_set: CheckedSet, model: Path, work_dir: Path, flips: bool = False) -> dict | None:
    predictor = Predictor(model, default_device())
    predictor.model.test_flips = flips
    if predictor.partial:
        warn(f"{model} is partial: its training was interrupted")
    claim(work_dir)
    weights, results = digest(model / WEIGHTS)[:8], work_dir / RESULTS
    if model.resolve() != (work_dir / "model").resolve():
        results /= weights  # Not in place of those of the run's own model.
    if flips:
        results /= "flips"
    return _test(predictor.model, test_set, work_dir, results, weights_sha256=weights)


def _test(
    model: nn.Module, test_set: CheckedSet, work_dir: Path, results: Path, **facts: Any
) -> dict | None:
    loader, evaluator, name = test_set
    scores = results / "scores.json"
    if from_first(scores.exists() and read_json(scores).get("test_set") != name):
        results /= f"set_{name}"  # Not in place of the scores on other images.
    if is_main_process():
        for within in (".", "masks", "overlays"):  # Other models may be under test beside them.
            remove_leftovers(results, within)
    wait_for_all()
    runner = CurveRunner(
        model,
        "test",
        work_dir / "logs",
        test_dataloader=whole_image_loader(loader),
        test_evaluator=evaluator,
        test_cfg={},
        custom_hooks=[SavePredictionsHook(results)],
    )
    summary = runner.test().get("summary")
    if summary and is_main_process():
        write_json(results / "scores.json", summary | facts | dict(test_set=name))
        say(format_scores(summary))
        if summary["mean"]["sensitivity"] == 0:
            warn("the model finds none of the curves in the test images")
    say(f"Test masks and overlays: {results}")
    return summary
