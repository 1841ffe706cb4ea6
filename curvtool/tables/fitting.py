"""A `fit` row, run as a user would: `fit` gets files, and nothing of the data set's config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from curvtool.apis.fit import CONFIG, RECORDS, fit
from curvtool.datasets.sources import zoomed
from curvtool.errors import InputError
from curvtool.imaging.geometry import resize
from curvtool.imaging.images import read_image, to_uint8, write_image
from curvtool.imaging.pairing import output_names
from curvtool.inference.predictor import Predictor
from curvtool.pipeline.config import load_config
from curvtool.pipeline.plan import Plan
from curvtool.registry import DATASETS
from curvtool.tables.corrections import Corrector
from curvtool.tables.runs import Run
from curvtool.tables.scoring import Predict
from curvtool.utils.console import say
from curvtool.utils.files import read_json

# Corrections come in rounds of this many, with a refit after each.
ROUND = 12
Drawings = Mapping[Path, np.ndarray]


def fit_row(run: Run, plan: Plan, folder: Path) -> tuple[Predict, list[Plan]]:
    """What predicts the data set's own images, and the plan of each fit that led to it."""
    # `fit` reads its config itself, and the result must not be filed under another one's key.
    if load_config(CONFIG) != run.fit_config:
        raise InputError(f"{CONFIG}: has changed since the table started; run it again")
    row, user = run.row, _User(run, plan, folder)
    source = DATASETS.build(plan["labelled" if row.fits_masks else "traces"])
    drawn = {
        case.image: sample["label"] > 0.5 if row.fits_masks else sample["skeleton"]
        for case, sample in zip(source.cases, source, strict=True)
    }
    model = user.fit("model", drawn, masks=row.fits_masks or None)
    if row.corrections:
        corrector = Corrector(DATASETS.build(plan["labelled"]), drawn, plan["seed"])
        for done in range(0, row.corrections, ROUND):
            count = corrector.correct(model.predict, min(ROUND, row.corrections - done))
            say(f"{count} corrections; not-curve strokes lie on {len(corrector.not_curves)} images")
            if not count:
                break
            name = f"corrected_{done + count}"
            model = user.fit(name, corrector.curves, corrector.not_curves, start_from=model.folder)

    def predict(image: np.ndarray) -> np.ndarray:
        if row.rescale == 1:
            return model.predict(user.altered(image))
        return resize(model.probability(user.altered(image)), image.shape[:2]) > model.threshold

    return predict, user.plans


class _User:
    """Keeps the files that `fit` gets. Drawings are keyed by the data set's own image."""

    def __init__(self, run: Run, plan: Plan, folder: Path) -> None:
        self.run, self.seed, self.folder = run, plan["seed"], folder
        self.plans: list[Plan] = []
        originals = DATASETS.build(plan["unlabelled"]).files()
        self.names = dict(zip(originals, output_names(originals), strict=True))
        self.files = {path: path for path in originals}
        self.is_altered = run.row.invert or run.row.rescale != 1
        if self.is_altered:
            for path in originals:
                self.files[path] = self._write("altered", path, self.altered(read_image(path)))

    def altered(self, image: np.ndarray) -> np.ndarray:
        if not self.is_altered:
            return image
        return to_uint8(zoomed(1 - image if self.run.row.invert else image, self.run.row.rescale))

    def fit(
        self, name: str, traces: Drawings, not_curves: Drawings | None = None, **options: Any
    ) -> Predictor:
        images = list(dict.fromkeys([*traces, *(not_curves or {})]))

        def written(kind: str, drawings: Drawings) -> Any:
            return [
                self._write(f"{name}/{kind}", image, drawings[image]) if image in drawings else None
                for image in images
            ]

        model = fit(
            [self.files[image] for image in images],
            written("traces", traces),
            not_curves=written("not_curves", not_curves) if not_curves else None,
            unlabeled=list(self.files.values()),
            output=self.folder / name,
            seed=self.seed,
            overwrite=True,
            overrides=self.run.fit_options,
            **options,
        )
        self.plans.append(Plan(read_json(model.folder / RECORDS / "config.json")).with_targets())
        return model

    def _write(self, kind: str, image: Path, pixels: np.ndarray) -> Path:
        path = self.folder / "inputs" / kind / f"{self.names[image]}.png"
        write_image(path, pixels)
        return path
