import numpy as np
import pytest
import torch

from curvtool.datasets.sources import Bank
from curvtool.datasets.surface import RandomSurface
from curvtool.datasets.transforms import RandomFrame, RandomPatch
from curvtool.engine.loop import stack_patches
from curvtool.errors import InputError
from curvtool.registry import DATASETS, MODELS
from tests.toy import drawn


def patches(tmp_path, shape=(96, 88), size=48, **transform):
    _, mask = drawn(shape=shape)
    Bank.write(tmp_path, 0, dict(image=mask[..., None].astype(np.float32), label=mask))
    source = dict(type="Bank", folder=tmp_path)
    pipeline = [dict(type="RandomPatch", **transform)]
    return DATASETS.build(
        dict(
            type="Patches",
            sources=[source] * 2,
            shares=[3, 1],
            size=size,
            channels=1,
            pipeline=pipeline,
        )
    )


def batch_of(dataset, count=16):
    return stack_patches(dataset.__getitems__([(0, draw) for draw in range(count)]))


def test_a_patch_depends_only_on_the_seed_and_its_number(tmp_path):
    dataset = patches(tmp_path, rotate=0.5)
    assert np.array_equal(dataset[0, 7]["image"][..., 0], batch_of(dataset)["image"][7, 0])
    assert not np.array_equal(dataset[0, 7]["image"], dataset[1, 7]["image"])


def test_sources_are_drawn_by_their_shares(tmp_path):
    assert batch_of(patches(tmp_path), 400)["source"].float().mean() == pytest.approx(
        0.25, abs=0.06
    )


def test_labels_move_with_their_images_on_the_cpu_and_on_the_device(tmp_path):
    batch = batch_of(patches(tmp_path, rotate=1, zoom=(0.7, 1.4)))
    moved = MODELS.build(dict(type="RotateFlip"))(batch)
    assert (moved["image"] - batch["image"]).abs().mean() > 0.05
    assert (moved["image"] - moved["label"]).abs().max() < 0.02


def test_an_image_smaller_than_the_patch_is_all_there_and_its_padding_weighs_nothing(tmp_path):
    batch = batch_of(patches(tmp_path, shape=(37, 53), size=64))
    assert batch["weight"].sum((1, 2, 3)).tolist() == [37 * 53] * 16


@pytest.mark.parametrize(("focus", "low", "high"), [(0.0, 0.0, 0.4), (1.0, 0.6, 1.0)])
def test_focus_places_patches_on_a_rare_curve(focus, low, high):
    label = np.zeros((200, 200), np.float32)
    label[100] = 1
    cut = RandomPatch(focus=focus)
    samples = [dict(image=label[..., None], label=label, size=40) for _ in range(100)]
    hits = [
        cut(one | dict(rng=np.random.default_rng(i)))["label"].any()
        for i, one in enumerate(samples)
    ]
    assert low < np.mean(hits) <= high


def test_a_frame_blacks_out_part_of_a_patch_and_of_its_label():
    image, label = np.full((48, 48, 3), 0.6, np.float32), np.ones((48, 48), np.float32)
    hidden = []
    for seed in range(20):
        sample = dict(image=image, label=label, size=48, rng=np.random.default_rng(seed))
        framed = RandomFrame(prob=1)(sample)
        outside = framed["label"] == 0
        assert (framed["image"][outside] < 0.2).all()
        assert np.allclose(framed["image"][framed["label"] == 1], 0.6)
        hidden.append(outside.mean())
    assert 0.1 < np.mean(hidden) < 0.6


def test_bezier_curves_keep_the_order_of_intensities():
    torch.manual_seed(0)
    ramp = torch.linspace(0, 1, 50).expand(8, 1, 1, 50)
    mapped = MODELS.build(dict(type="BezierIntensity", prob=1))(dict(image=ramp))["image"]
    assert (mapped.diff() >= -1e-6).all()
    assert (mapped - ramp).abs().max() > 0.1
    assert mapped[..., -1].min() == pytest.approx(1, abs=1e-3)


def surfaces(**options):
    image = np.full((64, 64, 3), 0.5, np.float32)
    image[:, 30:33] = 0.4
    label = (image[..., 0] < 0.5).astype(np.float32)
    for seed in range(60):
        sample = dict(image=image, label=label.copy(), size=64, rng=np.random.default_rng(seed))
        result = RandomSurface(**options)(sample)
        assert np.array_equal(result["label"], label) and result["image"].dtype == np.float32
        assert np.ptp(result["image"], axis=2).max() == 0  # Grey stays grey.
        yield result["image"][..., 0] / image[..., 0]


def test_only_a_worn_surface_gets_marks_that_are_stronger_than_its_curves():
    plain, worn = ([np.ptp(one[:, :24]) for one in surfaces(wear=wear)] for wear in (0, 1))
    assert 0.02 < max(plain) < 0.2 and max(worn) > 0.4
    assert all((one == 1).all() for one in surfaces(prob=0))


def test_wear_beyond_1_is_refused():
    with pytest.raises(InputError, match="wear=5"):
        RandomSurface(wear=5)


def test_a_surface_is_sometimes_blurred_and_sometimes_sharpened():
    contrasts = [one[:, 30].mean() / one[:, 29].mean() for one in surfaces()]
    assert min(contrasts) < 0.92 and max(contrasts) > 1.08
