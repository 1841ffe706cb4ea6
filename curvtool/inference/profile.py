"""What a model was fitted on, and how a new image differs from that."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from curvtool.imaging.calibration import UNITS, PixelSize
from curvtool.imaging.planes import Plane
from curvtool.imaging.scene import Scene
from curvtool.inference.texture import INVERTED, LEVEL_OF, LEVELS, excerpt, texture_of, with_grain

# Raise it when `texture_of` changes its meaning. Textures of another version are passed over.
VERSION = 1
MAX_IMAGES = 64
HIGHER, LOWER = "higher magnification", "lower magnification"
OPPOSITE, FOREIGN = "inverted", "another kind of image"
OWN = "texture"
#: The mean textures that a profile holds, and the flag of an image that is most like each.
FLAG_OF = {OWN: "", "half": LOWER, "twice": HIGHER, "twice_with_grain": HIGHER}
# How much each number of a texture varies among the images of one kind: the root mean square over
# the training images of twelve data sets. It counts as USUAL_WEIGHT images of the model's own.
USUAL_SPREAD = np.array([
    *(0.130, 0.165, 0.019, 0.054, 0.012, 0.006, 0.030, 0.096),
    *(0.105, 0.194, 0.028, 0.078, 0.021, 0.009, 0.036, 0.084),
    *(0.101, 0.206, 0.038, 0.099, 0.029, 0.009, 0.039, 0.088),
    *(0.147, 0.258, 0.048, 0.125, 0.039, 0.014, 0.047, 0.108),
    0.047,
])  # fmt: skip
USUAL_WEIGHT = 3
# The differences within an image count as this many images. They are read from PARTED images.
PARTS_WEIGHT, PARTED = 5, 8
# In standard deviations, as a root mean square over the numbers: further than this is unlike.
FAR = 1.6
# One image leaves the mean unsure, so a flag's texture must be nearer than that by this share.
DOUBT = 0.11
# Pixel sizes this close are the same. Beyond this ratio, no zoom brings the curves back.
SAME_SIZE, MAX_RATIO = 1.03, 8

Picture = tuple[np.ndarray, np.ndarray]
Ratio = tuple[float, float]
SAME = (1.0, 1.0)


def size_ratio(size: PixelSize | None, reference: PixelSize | None) -> Ratio | None:
    """How many times as high and as wide one pixel is as another, if both are calibrated."""
    if size is None or reference is None or not {size.unit, reference.unit} <= set(UNITS):
        return None
    size = size.to(reference.unit)
    ratio = size.height / reference.height, size.width / reference.width
    return ratio if _excess(ratio) > SAME_SIZE else SAME


def _excess(ratio: Ratio) -> float:
    return max(*ratio, 1 / min(ratio))


def make_profile(planes: Iterable[Plane]) -> dict[str, Any]:
    """The `profile` of `model.json`, from up to MAX_IMAGES planes. The first is the traced one.

    They are read one at a time. A `Plane(pixels, pixel_size=...)` takes pixels of any type.
    """
    textures: dict[str, list[np.ndarray]] = {name: [] for name in FLAG_OF}
    parts: list[np.ndarray] = []
    size = None
    for index, plane in enumerate(islice(planes, MAX_IMAGES)):
        size = size if index else plane.pixel_size
        ratio = size_ratio(plane.pixel_size, size) or SAME
        if _excess(ratio) > MAX_RATIO:
            continue
        scene = Scene.of(np.atleast_3d(plane.pixels)).unframed()
        pictures = _pictures(scene.pixels, scene.view, ratio)
        if (own := texture_of(*pictures[OWN])) is None:
            continue
        for name, picture in pictures.items():
            if (texture := own if name == OWN else texture_of(*picture)) is not None:
                textures[name].append(texture)
        if len(textures[OWN]) <= PARTED:
            parts.extend(part - own for part in _textures_of_parts(*pictures[OWN]))
    profile: dict[str, Any] = dict(version=VERSION, images=len(textures[OWN]))
    if size is not None and size.unit in UNITS:
        profile["pixel_size"] = str(size)
    if textures[OWN]:
        profile |= {name: _short(np.mean(found, 0)) for name, found in textures.items() if found}
        profile["spread"] = _short(_spread(np.array(textures[OWN]), parts))
    return profile


def _pictures(pixels: np.ndarray, view: np.ndarray, ratio: Ratio) -> dict[str, Picture]:
    own, half, twice = (excerpt(pixels, view, (z * ratio[0], z * ratio[1])) for z in (1, 0.5, 2))
    closer = with_grain(twice[0], own[0]), twice[1]
    return dict(zip(FLAG_OF, (own, half, twice, closer), strict=True))


def _textures_of_parts(image: np.ndarray, view: np.ndarray) -> Iterator[np.ndarray]:
    """Of the four quarters and the middle."""
    height, width = (side // 4 for side in view.shape)
    for row, column in ((0, 0), (0, 2), (2, 0), (2, 2), (1, 1)):
        part = slice(row * height, (row + 2) * height), slice(column * width, (column + 2) * width)
        if (texture := texture_of(image[part], view[part])) is not None:
            yield texture


def _spread(textures: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
    """How a new image may differ from the mean: the lower triangle of its covariance's root."""
    count, deviations = len(textures), textures - textures.mean(axis=0)
    scatter = USUAL_WEIGHT * np.diag(USUAL_SPREAD**2) + deviations.T @ deviations
    if parts:
        scatter += PARTS_WEIGHT * np.transpose(parts) @ np.array(parts) / len(parts)
    covariance = scatter / (USUAL_WEIGHT + count - 1) * (1 + 1 / count)
    return np.linalg.cholesky(covariance)[np.tril_indices(len(covariance))]


def _short(numbers: np.ndarray) -> list[float]:
    return np.round(numbers, 5).tolist()


@dataclass(frozen=True, eq=False)
class Profile:
    """The default knows nothing, so it rescales and flags nothing."""

    pixel_size: PixelSize | None = None
    images: int = 0
    #: By the names of FLAG_OF, and OPPOSITE. The first is OWN.
    textures: dict[str, np.ndarray] | None = None
    covariance: np.ndarray | None = None

    @classmethod
    def of(cls, fact: Any) -> "Profile":
        """From what `make_profile` gave. A damaged one raises."""
        if fact is None:
            return cls()
        size = PixelSize.parse(fact["pixel_size"]) if "pixel_size" in fact else None
        if fact["version"] != VERSION or not fact["images"] > 0:
            return cls(size)
        count = len(LEVEL_OF)
        textures = {n: np.array(fact[n], float).reshape(count) for n in FLAG_OF if n in fact}
        root = np.zeros((count, count))
        root[np.tril_indices(count)] = fact["spread"]
        if not (np.abs([*textures.values(), *root]) < 1e3).all() or min(root.diagonal()) < 1e-5:
            raise ValueError("its numbers are out of range")
        textures[OPPOSITE] = textures[OWN] * INVERTED
        return cls(size, fact["images"], textures, root @ root.T)

    def rescaling(self, pixel_size: PixelSize | None) -> Ratio:
        """The zoom, down and across, that gives an image the pixel size of the traced one."""
        ratio = size_ratio(pixel_size, self.pixel_size) or SAME
        return ratio if _excess(ratio) <= MAX_RATIO else SAME

    def flags(
        self, pixels: np.ndarray, view: np.ndarray, pixel_size: PixelSize | None = None
    ) -> tuple[str, ...]:
        """How a scene's pixels, after their `rescaling`, are unlike those of the profile."""
        ratio = size_ratio(pixel_size, self.pixel_size) or SAME
        if _excess(ratio) > MAX_RATIO:
            return (LOWER if math.prod(ratio) > 1 else HIGHER,)
        if self.textures is None or (texture := texture_of(*excerpt(pixels, view, ratio))) is None:
            return ()
        return self.judge(texture, ratio)

    def judge(self, texture: np.ndarray, ratio: Ratio = SAME) -> tuple[str, ...]:
        assert self.textures is not None and self.covariance is not None
        known, finest = self.textures, 0
        if ratio != SAME:  # The magnification is settled, and the finest detail is the zoom's work.
            known = {name: known[name] for name in (OWN, OPPOSITE)}
            finest = min(1 + max(0, math.ceil(math.log2(max(ratio)))), LEVELS - 1)
        used = finest <= LEVEL_OF
        gaps = (texture - np.array(list(known.values())))[:, used].T
        squares = gaps * np.linalg.solve(self.covariance[np.ix_(used, used)], gaps)
        distances = np.sqrt(squares.mean(axis=0))
        doubt = np.where(np.arange(len(known)) > 0, 1 + DOUBT / self.images, 1)
        nearest = int(np.argmin(distances * doubt))
        if distances[nearest] > (1.5 * FAR if nearest else FAR):
            return (FOREIGN,)
        return (FLAG_OF.get(list(known)[nearest], OPPOSITE),) if nearest else ()
