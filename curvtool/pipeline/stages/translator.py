"""Training a translator, and choosing among its snapshots."""

import shutil
from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process

from curvtool.engine.hooks import SnapshotHook
from curvtool.engine.ranks import from_first
from curvtool.errors import InputError
from curvtool.imaging.images import write_image
from curvtool.imaging.pictures import contact_sheet
from curvtool.inference import store
from curvtool.pipeline.stage import Job
from curvtool.pipeline.stages.training import Train
from curvtool.registry import DATASETS, STAGES
from curvtool.synthesis.quality import alignment, patch_distance
from curvtool.utils.console import say, warn
from curvtool.utils.files import read_json, write_json

SELECTION = "selection.json"


@STAGES.register_module()
class TrainTranslator(Train):
    """Keeps, of the snapshots whose images line up with their labels, the nearest to the real ones.

    Args:
        select: `"patches"`, a distance that works from one real image; `"fid"`; or `"last"`.
        inception_weights: a local file, in place of pytorch-fid's download.
    """

    PROBES = 2

    def __init__(
        self,
        select: str = "patches",
        snapshots: int = 6,
        inception_weights: str | None = None,
        **training: Any,
    ) -> None:
        super().__init__(**training)
        if select not in ("patches", "fid", "last"):
            raise InputError(f"select={select!r}: choose from patches, fid, last")
        self.select, self.inception_weights = select, inception_weights
        self.snapshots = 1 if select == "last" else snapshots

    def build(self, job: Job) -> None:
        if not from_first((job.folder / SELECTION).exists()):
            self._train_and_choose(job)
        self.tidy(job)
        if is_main_process() and (job.folder / "snapshots").exists():
            shutil.rmtree(job.folder / "snapshots")

    def _train_and_choose(self, job: Job) -> None:
        patches = self.loader["dataset"]
        real_source = DATASETS.build(patches["real"])
        real = [real_source[index]["image"] for index in range(min(len(real_source), 200))]
        uses_fid = self.select == "fid" and len(real) > 1
        if self.select == "fid" and not uses_fid:
            warn("FID needs more than one real image, so the patch distance chooses the snapshot")
        distance = self._fid() if uses_fid else patch_distance
        rngs = [job.rng("selection", i) for i in range(max(len(real) * uses_fid, self.PROBES))]
        probes = DATASETS.build(patches["sources"][0]).draw(rngs)
        backgrounds, labels = ([probe[key] for probe in probes] for key in ("image", "label"))

        def take(model: Any, step: int) -> None:
            model.tile = patches["size"]
            images = model.translate(backgrounds, labels)
            correlation, shift = alignment(images, labels)
            scores = dict(
                step=step, distance=distance(images, real), correlation=correlation, shift=shift
            )
            store.save_model(model, job.folder / "snapshots" / f"{step:07d}", **scores)
            panels = [
                ("real", real[0]),
                ("background", backgrounds[0]),
                ("curves", labels[0]),
                (f"step {step}", images[0]),
            ]
            write_image(job.work_dir / "logs" / job.name / f"{step:07d}.png", contact_sheet(panels))

        self.train(job, [SnapshotHook(take, self.snapshots)])
        if is_main_process():
            self._keep_best(job.folder, "fid" if uses_fid else "patches")

    def _fid(self) -> Any:
        from curvtool.evaluation.analysis.distance import frechet_distance
        from curvtool.evaluation.analysis.embedding import Embedder

        embed = Embedder(weights=Path(self.inception_weights) if self.inception_weights else None)
        return lambda first, second: frechet_distance(embed(first), embed(second))

    @staticmethod
    def _keep_best(folder: Path, measure: str) -> None:
        keys = ("step", "distance", "correlation", "shift")
        paths = sorted((folder / "snapshots").iterdir())
        scores = [{key: store.read_description(path)[key] for key in keys} for path in paths]
        strongest = max(abs(one["correlation"]) for one in scores)
        aligned = [one for one in scores if abs(one["correlation"]) >= 0.8 * strongest]
        best = min(aligned, key=lambda one: one["distance"])
        store.copy_model(paths[scores.index(best)], folder)
        write_json(folder / SELECTION, dict(measure=measure, chosen=best, snapshots=scores))

    def show(self, folder: Path, work_dir: Path) -> None:
        selection = read_json(folder / SELECTION)
        best = selection["chosen"]
        say(
            f"  Kept step {best['step']}: {selection['measure']} distance {best['distance']:.3f}, "
            f"correlation with the labels {best['correlation']:+.2f}, "
            f"off by {best['shift']:.0f} px"
        )
