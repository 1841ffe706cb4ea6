"""A peer: the default recipe of Convpaint 1.2, a pixel classifier that learns from strokes.

The features are the first convolution of an ImageNet VGG16, on the image and on its means over
blocks of 2 and 4 pixels. CatBoost classifies them.
"""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
import torch
from torch.nn import functional as F

from curvtool.errors import InputError
from curvtool.networks.pretrained import read_published
from curvtool.skeletons.simulate import background_strokes

VGG16 = "timm/vgg16.tv_in1k"
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
SCALES = (1, 2, 4)
BOOSTING = dict(iterations=100, learning_rate=0.1, depth=5, random_seed=0)
BACKGROUND_STROKES = 24
# A pixel has 192 features, so an image is classified in strips of about this many pixels.
STRIP = 16384


class Convpaint:
    def __init__(self) -> None:
        if not find_spec("catboost"):
            raise InputError("Convpaint's recipe needs catboost: pip install 'curvtool[analysis]'")
        from catboost import CatBoostClassifier

        state, _ = read_published(VGG16, None)
        self.weight, self.bias = state["features.0.weight"], state["features.0.bias"]
        self.threads = torch.get_num_threads()
        self.trees = CatBoostClassifier(
            **BOOSTING, thread_count=self.threads, verbose=False, allow_writing_files=False
        )

    @classmethod
    def from_strokes(
        cls,
        images: Sequence[np.ndarray],
        strokes: Sequence[np.ndarray],
        masks: Sequence[np.ndarray],
        rng: np.random.Generator,
    ) -> "Convpaint":
        """It needs strokes of background too, which are simulated from the `masks`."""
        peer, features, labels = cls(), [], []
        for image, curves, mask in zip(images, strokes, masks, strict=True):
            rows, columns = np.nonzero(curves | background_strokes(mask, BACKGROUND_STROKES, rng))
            levels = zip(SCALES, peer._pyramid(image), strict=True)
            parts = [peer._convolved(level)[:, rows // n, columns // n] for n, level in levels]
            features.append(np.concatenate(parts).T)
            labels.append(curves[rows, columns])
        peer.trees.fit(np.concatenate(features), np.concatenate(labels).astype(int))
        return peer

    def predict(self, image: np.ndarray) -> np.ndarray:
        pyramid, block = self._pyramid(image), max(SCALES)
        height, width = (side - 2 for side in pyramid[0].shape[1:])
        step, strips = max(STRIP // width // block, 1) * block, []
        for top in range(0, height, step):
            rows = min(step, height - top)
            features = np.empty((len(SCALES), len(self.weight), rows, width), np.float32)
            for part, n, level in zip(features, SCALES, pyramid, strict=True):
                small = self._convolved(level[:, top // n : (top + rows) // n + 2])
                for offset in range(n):
                    part[:, ::n, offset::n] = small
                for offset in range(1, n):
                    part[:, offset::n] = part[:, ::n]
            by_pixel = features.reshape(-1, rows * width).T
            votes = self.trees.predict(by_pixel, "RawFormulaVal", thread_count=self.threads)
            strips.append(votes.reshape(rows, width) > 0)
        return np.concatenate(strips)[: image.shape[0], : image.shape[1]]

    def _pyramid(self, image: np.ndarray) -> list[torch.Tensor]:
        """Channels first, in whole blocks, and with a border of one pixel for the convolution."""
        margins = [(0, -side % max(SCALES)) for side in image.shape[:2]]
        if image.shape[2] == 3:
            image = (image - MEAN) / STD
        else:
            image = np.repeat((image - image.mean()) / max(image.std(), 1e-6), 3, axis=2)
        padded = np.pad(image.astype(np.float32), [*margins, (0, 0)], "edge")
        planes = torch.from_numpy(padded).permute(2, 0, 1).contiguous()
        return [F.pad(F.avg_pool2d(planes, n), (1, 1, 1, 1), "replicate") for n in SCALES]

    def _convolved(self, planes: torch.Tensor) -> np.ndarray:
        return F.conv2d(planes, self.weight, self.bias).numpy()
