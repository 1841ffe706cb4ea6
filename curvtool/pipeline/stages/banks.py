"""The stages from a measured trace to a synthetic training set."""

import numpy as np

from curvtool.curves.shapes import CurveGenerator
from curvtool.datasets.sources import Bank
from curvtool.datasets.synthetic import SyntheticImages
from curvtool.errors import InputError
from curvtool.imaging.geometry import field_of_view, random_window, turned
from curvtool.pipeline.stage import Job, Stage
from curvtool.registry import BACKGROUNDS, CURVES, DATASETS, STAGES
from curvtool.utils.contracts import check_image

EXTRACTED = "extracted"


def _positive(count: int) -> int:
    if not isinstance(count, int) or count < 1:
        raise InputError(f"count={count!r}: must be a whole number, at least 1")
    return count


@STAGES.register_module()
class CurveBank(Stage):
    """`count` sets of curves on a canvas the size of the first traced image, or `side` if less."""

    def __init__(
        self, generator: dict, skeletons: str, count: int, side: int | None = None
    ) -> None:
        self.generator, self.skeletons = generator, skeletons
        self.count, self.side = _positive(count), side

    def build(self, job: Job) -> None:
        generator: CurveGenerator = CURVES.build(self.generator)
        height, width = Bank(self.skeletons)[0]["skeleton"].shape
        shape = min(height, self.side or height), min(width, self.side or width)
        for index in job.each(self.count):
            Bank.write(job.folder, index, generator(shape, job.rng("curves", index)).to_arrays())


@STAGES.register_module()
class BackgroundBank(Stage):
    """At least `count` backgrounds, mirrored and turned by 0 to 90 degrees (section 3.2.3).

    With `side`, each is a window of that size. `extracted/` holds the whole, unturned ones.
    """

    def __init__(
        self, extractor: dict, skeletons: str, count: int, side: int | None = None
    ) -> None:
        self.extractor, self.skeletons = extractor, skeletons
        self.count, self.side = _positive(count), side

    def build(self, job: Job) -> None:
        extractor, samples = BACKGROUNDS.build(self.extractor), Bank(self.skeletons)
        copies = -(-self.count // len(samples))
        (job.folder / EXTRACTED).mkdir(exist_ok=True)
        for index in job.each(len(samples)):
            sample = samples[index]
            background = extractor(sample["image"], sample["skeleton"])
            check_image(background, sample["image"], extractor)
            view, hole = field_of_view(sample["image"]), (background != sample["image"]).any(axis=2)
            Bank.write(job.folder / EXTRACTED, index, dict(image=background, hole=hole))
            for number in range(index * copies, (index + 1) * copies):
                copy = self._copy(background, view, job.rng("backgrounds", number))
                Bank.write(job.folder, number, copy)

    def _copy(self, background: np.ndarray, view: np.ndarray, rng: np.random.Generator) -> dict:
        window = random_window(view.shape, self.side, rng)
        framed = view[window].sum() == view[window][1:-1, 1:-1].sum()
        turn = rng.uniform(0, 90), rng.random(2) < 0.5, framed
        return dict(image=turned(background[window], *turn), fov=turned(view[window], *turn) > 0.5)


@STAGES.register_module()
class SyntheticSet(Stage):
    """`count` draws from a `SyntheticImages`: the paper's offline synthesis."""

    BATCH = 4

    def __init__(self, images: dict, count: int) -> None:
        self.images, self.count = images, _positive(count)

    def build(self, job: Job) -> None:
        images: SyntheticImages = DATASETS.build(self.images)
        for batch in job.each(-(-self.count // self.BATCH)):
            indices = range(self.count)[batch * self.BATCH :][: self.BATCH]
            samples = images.draw([job.rng("synthetic", index) for index in indices])
            for index, sample in zip(indices, samples, strict=True):
                Bank.write(job.folder, index, sample)
