"""What an instrument does to a drawn scene."""

import cv2
import numpy as np

from curvtool.imaging.geometry import blur
from curvtool.synthesis.grounds import noise
from curvtool.utils.chance import log_uniform


def _unit_range(plane: np.ndarray) -> np.ndarray:
    return ((plane - plane.min()) / (np.ptp(plane) + 1e-6)).astype(np.float32)


def photographed(scene: np.ndarray, contrast: float, rng: np.random.Generator) -> np.ndarray:
    """From a scene whose ground has a roughness of 1 to an H x W picture, from 0 to 1."""
    shape = scene.shape
    scene = scene * np.exp(0.3 * rng.random() * noise(shape, 90, rng))
    scene += contrast * rng.random() ** 2 * noise(shape, rng.uniform(50, 150), rng)
    if rng.random() < 0.2:  # Bright curves saturate.
        ceiling = np.quantile(scene[::4, ::4], rng.uniform(0.93, 0.995))
        scene = np.minimum(scene, max(ceiling, np.median(scene[::4, ::4]) + 0.8 * contrast))
    grain = noise(shape, log_uniform(rng, (0.8, 3)), rng)
    if rng.random() < 0.3:  # Shot noise grows with the light.
        grain *= 0.5 + 2.5 * np.sqrt(_unit_range(scene)) * rng.random()
    scene += min(log_uniform(rng, (0.3, 4)), 0.45 * contrast) * grain
    if rng.random() < 0.25:
        scene += rng.uniform(0.3, 1.5) * (scene - blur(scene, rng.uniform(0.8, 2.5)))
    picture = _unit_range(scene)
    if rng.random() < 0.4:
        bend = rng.uniform(0.1, 1.5) * rng.choice([-1, 1])
        picture = _unit_range(np.exp(bend * picture) / bend)
    if rng.random() < 0.35:
        # Faint curves are a few levels of 8 bits high.
        levels = min(255.0, float(np.ptp(scene)) / contrast * log_uniform(rng, (8, 100)))
        pixels = np.rint(picture * levels).astype(np.uint8)
        if rng.random() < 0.6:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 98))]
            pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], 0)  # type: ignore[assignment]
        picture = _unit_range(pixels.astype(np.float32))
    return picture


def framed(picture: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The picture behind a lens's or a shutter's rim, of either tone, and how much of it shows."""
    shape, side = picture.shape, max(picture.shape)
    radius = side * log_uniform(rng, (0.6, 30))
    centre = (radius - side * rng.uniform(-0.1, 0.5)) * np.exp(2j * np.pi * rng.random())
    if rng.random() < 0.3:  # Along a side.
        centre = (radius - side * rng.uniform(0.25, 0.5)) * 1j ** rng.integers(4)
    rows, columns = np.indices(shape) - side / 2
    depth = (radius - np.abs(columns + 1j * rows - centre)).astype(np.float32)
    inside = np.clip(0.5 + depth / log_uniform(rng, (1, 6)), 0, 1)
    spread = float(picture.std())
    tone = picture.mean() + spread * log_uniform(rng, (2, 40)) * (1 if rng.random() < 0.7 else -1)
    # Lenses darken or glow just inside their rim.
    rim = rng.normal(0, 1.5) * spread * np.exp(-np.abs(depth) / log_uniform(rng, (2, 25)))
    outside = tone + spread * log_uniform(rng, (0.01, 0.5)) * noise(shape, rng.uniform(1, 4), rng)
    return _unit_range(outside + inside * (picture + rim - outside)), inside
