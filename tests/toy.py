"""Drawn stand-ins for real data, and settings that make every stage tiny."""

import cv2
import numpy as np
from PIL import Image

from curvtool.imaging.geometry import blur
from curvtool.imaging.images import write_image


def drawn(seed=0, shape=(96, 88), bright=False, channels=3, width=3):
    """An image of a few bent lines on a noisy ground, and their mask."""
    rng = np.random.default_rng(seed)
    mask = np.zeros(shape, np.uint8)
    for column in np.linspace(12, shape[1] - 12, 3):
        rows = np.linspace(2, shape[0] - 3, 12)
        line = np.column_stack([column + 6 * np.sin(rows / 14 + rng.uniform(0, 6)), rows])
        cv2.polylines(mask, [line.astype(np.int32)], False, 1, width - 1)
    tint = np.array([0.7, 0.5, 0.3][-channels:] if channels == 3 else [0.5], np.float32)
    image = tint * (1 + (0.5 if bright else -0.4) * blur(mask.astype(np.float32), 0.7)[..., None])
    image += rng.normal(0, 0.01, (*shape, 1)).astype(np.float32)
    return image.clip(0, 1), mask > 0


def network_of_curves(seed=0, shape=(260, 280), scale=1, noise=5, ground=50, contrast=110):
    """8-bit grey pixels of bright curves that wander everywhere, and their mask.

    At another `scale` all is magnified but the noise, as by another lens.
    """
    rng = np.random.default_rng(seed)
    mask = np.zeros(shape, np.uint8)
    for _ in range(2 + int(shape[0] * shape[1] / scale**2) // 5000):
        angles = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.2, 20))
        steps = 8 * scale * np.column_stack([np.cos(angles), np.sin(angles)])
        line = np.cumsum(steps, axis=0)
        line += rng.uniform(0, shape[::-1]) - line[10]
        width = max(1, round(scale * rng.integers(3, 6)) - 1)
        cv2.polylines(mask, [line.astype(np.int32)], False, 1, width)
    image = ground + contrast * blur(mask.astype(np.float32), scale) + rng.normal(0, noise, shape)
    return np.rint(image).clip(0, 255).astype(np.uint8)[..., None], mask > 0


def write_drive(root, train=(25, 26, 27), test=(1, 2, 3)):
    for part, numbers in (("training", train), ("test", test)):
        for number in numbers:
            image, mask = drawn(number)
            write_image(root / "DRIVE" / part / "images" / f"{number:02d}_{part}.tif", image)
            (masks := root / "DRIVE" / part / "1st_manual").mkdir(exist_ok=True)
            Image.fromarray(mask).save(masks / f"{number:02d}_manual1.gif")
    return root


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


BANKS = {"curves.count": 5, "backgrounds.count": 3, "synthetic.count": 9}
FAST = {**BANKS, "scale": 0.004, "model.network.widths": [4, 8], "guide.model.network.widths": [4]}
QUICK = {"scale": 0.02}  # For `fit`.
PAPER = {
    **BANKS,
    "paper_crop": 32,
    "train_cfg.max_iters": 3,
    "train_dataloader.batch_size": 4,
    "model.network.widths": [4, 8],
    "inpainter.model.width": 4,
    "inpainter.model.blocks": 1,
    "inpainter.model.discriminator_width": 4,
    "inpainter.model.perceptual": dict(network="test_resnet", pretrained=False),
    "inpainter.train_dataloader.dataset.size": 32,
    "inpainter.train_dataloader.batch_size": 4,
    "inpainter.train_cfg.max_iters": 2,
    "translator.model.width": 4,
    "translator.train_dataloader.batch_size": 2,
    "translator.train_cfg.max_iters": 4,
    "translator.snapshots": 2,
}
FINE = {
    **PAPER,
    "coarse.train_cfg.max_iters": 3,
    "coarse.train_dataloader.batch_size": 4,
    "coarse.model.network.widths": [4, 8],
}


def without(settings, *prefixes):
    return {key: value for key, value in settings.items() if not key.startswith(prefixes)}


def as_options(settings):
    def text(value):
        if isinstance(value, dict):
            return f"dict({','.join(f'{key}={text(item)}' for key, item in value.items())})"
        return f"[{','.join(map(text, value))}]" if isinstance(value, list) else str(value)

    return ["--cfg-options", *(f"{key}={text(value)}" for key, value in settings.items())]
