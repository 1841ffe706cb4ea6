"""The stage that trains a model: a segmenter, an inpainter or a translator."""

import copy
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.dist import get_world_size, is_main_process
from mmengine.optim import OptimWrapper

from curvtool.datasets.patches import check_shares
from curvtool.engine.probe import training_seconds
from curvtool.engine.ranks import from_first, wait_for_all
from curvtool.engine.runner import CurveRunner, whole_image_loader
from curvtool.errors import InputError
from curvtool.inference import store
from curvtool.pipeline.publish import prediction_settings
from curvtool.pipeline.stage import Job, Stage
from curvtool.registry import STAGES
from curvtool.utils.cache import cache_root
from curvtool.utils.console import say

CHECKPOINT = "checkpoint.pt"
INTERRUPTED = "interrupted"
# A crop that is small already is left as it is.
MIN_CROP, SMALL_CROP = 64, 96
MAX_RATE_FACTOR = 5


@STAGES.register_module()
class Train(Stage):
    """Runs an MMEngine Runner, and leaves a model folder.

    Args:
        scale: a factor on the number of steps and on the side of a crop. SGD's rate rises to match.
        init_from: a stage whose weights this one starts from.
        compile: run the model's network through `torch.compile`.
    """

    def __init__(
        self,
        model: dict,
        train_dataloader: dict,
        optim_wrapper: dict,
        train_cfg: dict,
        param_scheduler: dict | Sequence[dict] | None = None,
        val_dataloader: dict | None = None,
        val_evaluator: dict | None = None,
        custom_hooks: Sequence[dict] = (),
        init_from: str | None = None,
        scale: float = 1.0,
        checkpoint_seconds: float = 60,
        compile: bool = False,
    ) -> None:
        patches = train_dataloader["dataset"]
        check_shares(patches.get("shares"), len(patches["sources"]))
        if compile and "network" not in model:
            raise InputError(f"compile: a {model['type']} has no single network to compile")
        if init_from and Path(init_from).parent != cache_root():
            store.read_description(Path(init_from))
        schedulers = (
            [param_scheduler] if isinstance(param_scheduler, dict) else param_scheduler or []
        )
        self.model, self.loader, self.optim_wrapper = model, train_dataloader, optim_wrapper
        self.steps, self.compile, self.hooks = train_cfg["max_iters"], compile, list(custom_hooks)
        self.runner_arguments: dict[str, Any] = dict(
            train_dataloader=train_dataloader,
            optim_wrapper=optim_wrapper,
            train_cfg=train_cfg,
            # MMEngine's schedulers count epochs by default, so no rate would ever decay.
            param_scheduler=[dict(one, by_epoch=False) for one in schedulers],
            init_from=init_from,
            checkpoint_seconds=checkpoint_seconds,
        )
        if val_dataloader:
            evaluator = val_evaluator or dict(type="CurveMetric")
            loader = whole_image_loader(val_dataloader)
            self.runner_arguments |= dict(
                val_dataloader=loader, val_evaluator=evaluator, val_cfg={}
            )

    @classmethod
    def settle(cls, arguments: dict) -> dict:
        arguments = copy.deepcopy(arguments)
        scale = arguments.pop("scale", 1.0)
        for name in prediction_settings(arguments["model"]):
            if not arguments.get("val_dataloader"):  # Validation predicts, and may steer training.
                del arguments["model"][name]
        loader, loop = arguments["train_dataloader"], arguments["train_cfg"]
        patches = loader["dataset"]
        amounts = dict(
            scale=scale,
            max_iters=loop.get("max_iters"),
            batch_size=loader["batch_size"],
            size=patches.get("size"),
        )
        for name, amount in amounts.items():
            if not isinstance(amount, int | float) or amount <= 0:
                raise InputError(f"{name}={amount!r}: must be a number above 0")
        loop["max_iters"] = max(round(loop["max_iters"] * scale), 1)
        if scale < 1:
            if patches["size"] > SMALL_CROP:
                patches["size"] = max(32 * round(patches["size"] * scale / 32), MIN_CROP)
            # SGD's best rate goes as one over the root of the number of steps.
            if (optimizer := arguments["optim_wrapper"].get("optimizer", {})).get("type") == "SGD":
                optimizer["lr"] *= min(scale**-0.5, MAX_RATE_FACTOR)
        if extra := -loader["batch_size"] % get_world_size():
            size = loader["batch_size"]
            say(
                f"A batch of {size} does not divide over {get_world_size()} ranks, "
                f"so it is {size + extra}"
            )
            loader["batch_size"] += extra
        return arguments

    def workload(self) -> dict[str, Any]:
        """All that the duration depends on, apart from the machine."""
        patches = self.loader["dataset"]
        return dict(
            steps=self.steps,
            model_config=self.model,
            optim_wrapper=self.optim_wrapper,
            batch=self.loader["batch_size"] // get_world_size(),
            channels=patches["channels"],
            side=patches["size"],
        )

    def expected_seconds(self) -> float:
        # Below that, the probe would take about as long as the training.
        return training_seconds(**self.workload()) if self.steps >= 30 else 0.0

    def build(self, job: Job) -> None:
        # A run that died after saving the model has no checkpoint left, and needs none.
        if not from_first((job.folder / store.DESCRIPTION).exists()):
            model = self.train(job)
            if is_main_process():
                store.save_model(model, job.folder, steps=self.steps)
        self.tidy(job)

    def train(self, job: Job, hooks: Sequence = ()) -> Any:
        runner = CurveRunner(
            copy.deepcopy(self.model),
            job.name,
            job.work_dir / "logs",
            job.seed,
            checkpoint=job.folder / CHECKPOINT,
            custom_hooks=[*self.hooks, *hooks],
            **copy.deepcopy(self.runner_arguments),
        )
        runner.logger.info(
            f"{self.steps} steps, a batch of {self.loader['batch_size']} over all ranks"
        )
        if self.compile:
            runner.bare_model.network.compile(mode="reduce-overhead")
        try:
            return runner.train()
        except KeyboardInterrupt:
            if is_main_process() and isinstance(runner.optim_wrapper, OptimWrapper):
                store.save_model(
                    runner.bare_model, job.folder / INTERRUPTED, steps=runner.iter + 1, partial=True
                )
            raise

    @staticmethod
    def tidy(job: Job) -> None:
        wait_for_all()
        if is_main_process():
            (job.folder / CHECKPOINT).unlink(missing_ok=True)
            shutil.rmtree(job.folder / INTERRUPTED, ignore_errors=True)
