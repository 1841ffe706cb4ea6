"""Compare a config's synthetic data with its real data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from curvtool.apis.work_dir import claim, default_work_dir
from curvtool.datasets.sources import Bank, MissingLabelsError, Source
from curvtool.errors import InputError
from curvtool.pipeline.config import load_config
from curvtool.pipeline.execute import check_inputs, execute, prepared
from curvtool.pipeline.plan import Plan
from curvtool.pipeline.stages.banks import EXTRACTED
from curvtool.registry import DATASETS
from curvtool.synthesis.quality import alignment, patch_distance
from curvtool.utils.files import PathLike

MAX_IMAGES = 200
STAGES = ("synthetic", "skeletons", "backgrounds")


class _Column(Sequence):
    """One entry of each of a source's first samples, read when it is asked for."""

    def __init__(self, source: Source, key: str) -> None:
        self.source, self.key = source, key

    def __len__(self) -> int:
        return min(len(self.source), MAX_IMAGES)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        value = self.source[range(len(self))[index]][self.key]
        return value > 0.5 if self.key == "label" else value


def _real_images(plan: Plan) -> dict[str, Sequence]:
    train = DATASETS.build(plan["unlabelled"])
    test = DATASETS.build(dict(plan["unlabelled"], split="test", exclude=()))
    try:
        masks: Sequence = _Column(DATASETS.build(plan["labelled"]), "label")
    except MissingLabelsError:
        masks = ()
    return dict(
        train_images=_Column(train, "image"), train_masks=masks, test_images=_Column(test, "image")
    )


def analyze(
    config: PathLike,
    work_dir: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    network: str = "inception",
    weights: PathLike | None = None,
) -> dict:
    """Builds the synthetic set if it is missing, and writes to `<work_dir>/analysis`."""
    from curvtool.evaluation import analysis

    plan = Plan(load_config(config, overrides))
    if "synthetic" not in plan.config:
        raise InputError(f"{config}: makes no synthetic images to analyse")
    for name in STAGES:
        plan[name]
    _real_images(plan)  # So that a fault in them is named before any stage starts.
    folder = Path(work_dir or default_work_dir(config, plan))
    plan.refuse_unread(overrides or {})
    check_inputs(plan)
    claim(folder)
    with prepared(plan, folder):
        execute(plan, folder)
        synthetic, traced, bank = (plan[name] for name in STAGES)
        extracted = Bank(Path(bank) / EXTRACTED)
        material = analysis.Material(
            traced_images=_Column(Bank(traced), "image"),
            skeletons=_Column(Bank(traced), "skeleton"),
            inpainting_masks=_Column(extracted, "hole"),
            backgrounds=_Column(extracted, "image"),
            background_bank=_Column(Bank(bank), "image"),
            synthetic_images=_Column(Bank(synthetic), "image"),
            synthetic_masks=_Column(Bank(synthetic), "label"),
            **_real_images(plan),
        )
        report = analysis.analyze(
            material, folder / "analysis", network, Path(weights) if weights else None
        )
        images = material.synthetic_images[:20]
        correlation, shift = alignment(
            images, [mask.astype("float32") for mask in material.synthetic_masks[:20]]
        )
        distance = patch_distance(images, material.train_images[:20])
        return dict(
            report,
            folder=folder / "analysis",
            correlation=correlation,
            shift=shift,
            patch_distance=distance,
        )
