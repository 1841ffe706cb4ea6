"""Each registered curve generator, background extractor and synthesizer keeps its contract."""

import numpy as np
import pytest
from skimage.morphology import skeletonize

from curvtool.curves.regions import Region
from curvtool.curves.shapes import Curves
from curvtool.imaging.geometry import dilate
from curvtool.inference.store import save_model
from curvtool.pipeline.config import load_config
from curvtool.registry import BACKGROUNDS, CURVES, MODELS, SYNTHESIZERS
from curvtool.skeletons.pooling import measure
from curvtool.skeletons.snap import snap_trace
from curvtool.synthesis.quality import alignment, patch_distance
from tests.toy import drawn

PRESETS = ["drive", "octa500", "chasedb1", "corn", "dca1"]


def names(registry):
    registry.import_from_location()
    return [name for name, kind in registry.module_dict.items() if not issubclass(kind, Region)]


def build(registry, name, tmp_path, image, mask):
    """With what its references would bring."""
    measure([snap_trace(image, skeletonize(mask))], mask.size).save(tmp_path)
    models = dict(
        inpainter=dict(type="Inpainter", width=4, blocks=1, discriminator_width=4),
        translator=dict(type="ContrastiveTranslator", channels=image.shape[2], width=4, tile=32),
    )
    arguments = {}
    for key, default in getattr(registry.get(name), "references", {}).items():
        if key in models:
            save_model(MODELS.build(models[key]), tmp_path)
        arguments[key] = 5 if default == "@hole_radius" else str(tmp_path)
    return registry.build(dict(type=name, **arguments))


def check_generator(generator):
    first, again, other = (
        generator((300, 280), np.random.default_rng(s)).mask() for s in (0, 0, 1)
    )
    assert first.shape == (300, 280)
    assert 0.02 < first.mean() < 0.6
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("dataset", PRESETS)
def test_each_preset_draws_curves_from_its_seed(dataset):
    check_generator(CURVES.build(load_config(f"{dataset}/yolo_coarse")["paper_curve"]))


def test_every_other_generator_draws_curves_from_its_seed(tmp_path):
    preset = {load_config(f"{name}/yolo_coarse")["paper_curve"]["type"] for name in PRESETS}
    for name in set(names(CURVES)) - preset:
        check_generator(build(CURVES, name, tmp_path, *drawn()))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", names(BACKGROUNDS))
def test_a_background_is_an_image_without_the_curves(name, channels, tmp_path):
    image, mask = drawn(channels=channels)
    background = build(BACKGROUNDS, name, tmp_path, image, mask)(image, skeletonize(mask))
    assert (background.shape, background.dtype) == (image.shape, np.float32)
    assert 0 <= background.min() <= background.max() <= 1

    def contrast(picture):
        return abs(picture[mask].mean() - picture[dilate(mask, 3) & ~mask].mean())

    assert contrast(background) < 0.2 * contrast(image)


def test_the_texture_background_keeps_the_grain(tmp_path):
    image, mask = drawn(channels=1)
    background = build(BACKGROUNDS, "TextureBackground", tmp_path, image, mask)(
        image, skeletonize(mask)
    )
    assert background[mask].std() == pytest.approx(0.01, rel=0.25)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", names(SYNTHESIZERS))
def test_a_synthetic_image_does_not_depend_on_its_batch(name, channels, tmp_path):
    image, mask = drawn(channels=channels, shape=(37, 53))
    synthesizer = build(SYNTHESIZERS, name, tmp_path, image, mask)
    curves = [snap_trace(image, skeletonize(mask)).curves] * 2
    both = synthesizer([image, image], curves, [np.random.default_rng(seed) for seed in (0, 1)])
    (alone,) = synthesizer([image], curves[:1], [np.random.default_rng(1)])
    assert (alone.shape, alone.dtype) == (image.shape, np.float32)
    assert 0 <= alone.min() <= alone.max() <= 1
    assert np.array_equal(both[1], alone)


@pytest.mark.parametrize("bright", [False, True])
def test_rendered_curves_have_the_measured_polarity_and_lie_on_their_label(bright, tmp_path):
    image, mask = drawn(bright=bright, channels=1)
    renderer = build(SYNTHESIZERS, "FittedRenderer", tmp_path, image, mask)
    curves = CURVES.build(dict(type="FittedCurves", measurement=str(tmp_path)))(
        (96, 88), np.random.default_rng(0)
    )
    images = renderer([np.full_like(image, 0.5)], [curves], [np.random.default_rng(0)])
    correlation, shift = alignment(images, [renderer.label(curves)])
    assert (correlation if bright else -correlation) > 0.7
    assert shift == 0
    assert alignment(images, [np.roll(renderer.label(curves), (2, 2), (0, 1))])[1] > 1


def test_curves_that_cross_without_a_joint_are_different_trees():
    starts, ends = np.array([[0.0, 5], [5, 0], [9, 5]]), np.array([[9.0, 5], [5, 9], [9, 9]])
    first, crossing, branch = Curves(starts, ends, np.ones(3), (10, 10)).trees()
    assert first == branch != crossing


@pytest.mark.parametrize("bright", [False, True])
def test_a_window_without_curves_is_rendered(bright, tmp_path):
    image, mask = drawn(bright=bright)
    nothing = Curves(np.empty((0, 2)), np.empty((0, 2)), np.empty(0), mask.shape)
    renderer = build(SYNTHESIZERS, "FittedRenderer", tmp_path, image, mask)
    assert np.isfinite(renderer([image], [nothing], [np.random.default_rng(0)])[0]).all()


def test_the_patch_distance_tells_images_with_curves_from_bare_ground():
    real, similar = drawn(0)[0], drawn(1)[0]
    bare = np.full_like(real, 0.5)
    assert patch_distance([similar], [real]) < 0.3 * patch_distance([bare], [real])
