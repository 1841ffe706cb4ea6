"""Random holes to train the inpainter on: LaMa's rectangles and wide polygonal chains."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from curvtool.registry import TRANSFORMS

# Fractions of the crop's side: LaMa's sizes in pixels, over its crop of 256.
BOX_SIDE = (30 / 256, 150 / 256)
SEGMENT_LENGTH = (10 / 256, 210 / 256)
SEGMENT_WIDTH = (5 / 256, 105 / 256)
MAX_BOXES, MAX_CHAINS, MAX_SEGMENTS = 3, 5, 5


@TRANSFORMS.register_module()
class RandomHoles(BaseTransform):
    """Adds `hole` (float32, height x width, 1 in a hole) for `image`, drawn with `rng`."""

    def transform(self, results: dict) -> dict:
        results["hole"] = self.draw(results["image"].shape[:2], results["rng"]).astype(np.float32)
        return results

    def draw(self, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
        """A mask, never empty, of either rectangles or chains."""
        canvas = np.zeros(shape, np.uint8)
        extent = np.array(shape)
        if rng.random() < 0.5:
            for _ in range(rng.integers(MAX_BOXES) + 1):
                sides = np.clip(rng.uniform(*BOX_SIDE, 2) * extent, 1, extent).astype(int)
                top, left = rng.integers(extent - sides + 1)
                canvas[top : top + sides[0], left : left + sides[1]] = 1
            return canvas.astype(bool)
        side = min(shape)
        for _ in range(rng.integers(MAX_CHAINS) + 1):
            start = rng.integers(extent)
            for _ in range(rng.integers(MAX_SEGMENTS) + 1):
                angle = rng.uniform(0, 2 * np.pi)
                step = (
                    rng.uniform(*SEGMENT_LENGTH) * side * np.array([np.sin(angle), np.cos(angle)])
                )
                end = np.clip(start + step, 0, extent - 1).astype(int)
                width = max(1, round(rng.uniform(*SEGMENT_WIDTH) * side))
                cv2.line(canvas, start[::-1].tolist(), end[::-1].tolist(), (1,), width)
                start = end
        return canvas.astype(bool)
