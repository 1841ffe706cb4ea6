"""What must hold for any input, tried on inputs that are drawn from fixed seeds."""

import gzip
import itertools
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image, ImageOps
from scipy import ndimage
from scipy.spatial.distance import cdist

from curvtool.curves.colonization import SpaceColonization
from curvtool.curves.growth import grow
from curvtool.curves.shapes import Curves
from curvtool.errors import InputError
from curvtool.evaluation.scores import score
from curvtool.imaging.images import decode, read_image, read_mask
from curvtool.imaging.pairing import output_names, pair
from curvtool.inference.tiling import blend_tiles, predict_probability, tiles
from curvtool.models.segmentor import Segmentor
from curvtool.skeletons.read import read_skeleton


def cases(count):
    """Generators. pytest shows the seed of one that fails among the test's output."""
    for seed in range(count):
        print("seed", seed)
        yield np.random.default_rng(seed)


def pick(rng, options):
    return options[rng.integers(len(options))]


def blobs(rng, shape, share):
    noise = ndimage.gaussian_filter(rng.random(shape), rng.uniform(0.3, 2))
    return noise > np.quantile(noise, 1 - share)


def write_png(path, pixels):
    path.write_bytes(imagecodecs.png_encode(pixels))


def write_ppm(path, pixels):
    (height, width, channels), top = pixels.shape, np.iinfo(pixels.dtype).max
    header = f"P{5 if channels == 1 else 6} {width} {height} {top}\n".encode()
    path.write_bytes(header + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes())


def write_packed_ppm(path, pixels):
    write_ppm(path, pixels)
    path.write_bytes(gzip.compress(path.read_bytes()))


def write_tiff(path, pixels, **options):
    kind = "rgb" if pixels.shape[2] == 3 else "minisblack"
    tifffile.imwrite(path, pixels if kind == "rgb" else pixels[..., 0], photometric=kind, **options)


def write_odd_tiff(path, pixels):
    write_tiff(path, pixels, byteorder=">", tile=(16, 16), compression="zlib", bigtiff=True)


WRITERS = (write_png, write_ppm, write_packed_ppm, write_tiff, write_odd_tiff)


def random_pixels(rng):
    kind, shape = pick(rng, ["u1", "u2"]), (*rng.integers(1, 40, 2), pick(rng, [1, 3]))
    return rng.integers(0, 2 ** rng.integers(1, 8 * int(kind[1]) + 1), shape).astype(kind)


def test_a_lossless_file_gives_its_pixels_back_whatever_its_name(tmp_path):
    for rng in cases(150):
        pixels, path = random_pixels(rng), tmp_path / pick(rng, ["a.png", "a.TIF", "a.jpg", "a"])
        pick(rng, WRITERS)(path, pixels)
        decoded, image = decode(path), read_image(path)
        assert np.array_equal(decoded, pixels) and decoded.dtype.isnative
        assert image.dtype == np.float32 and 0 <= image.min() <= image.max() <= 1
        assert np.array_equal(image, read_image(pixels))


def test_any_orientation_is_read_as_pillow_shows_it(tmp_path):
    for rng in cases(80):
        exif, path = Image.Exif(), tmp_path / pick(rng, ["a.png", "a.tif", "a.jpg", "a.webp"])
        exif[0x0112] = int(rng.integers(0, 10))
        depth = pick(rng, [8, 16]) if path.suffix in (".png", ".tif") else 8
        stored = Image.fromarray(rng.integers(0, 2**depth, (5, 8)).astype(f"u{depth // 8}"))
        stored.save(path, exif=exif)
        stored.save(plain := path.with_stem("plain"))
        shown = Image.fromarray(decode(plain)[..., 0])
        shown.getexif()[0x0112] = exif[0x0112]
        assert np.array_equal(decode(path)[..., 0], ImageOps.exif_transpose(shown))


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path, capfd):
    refused = 0
    for rng in cases(300):
        path = tmp_path / pick(rng, ["a.png", "a.jpg", "a.gif", "a.bmp", "a.webp", "a", "a", "a"])
        if path.suffix:
            Image.fromarray(rng.integers(0, 255, (20, 30, 3), "u1")).save(path)
        else:
            pick(rng, WRITERS)(path, random_pixels(rng))
        data = np.frombuffer(path.read_bytes(), "u1").copy()
        data[rng.integers(0, min(len(data), 200), 2)] = rng.integers(0, 256, 2)
        path.write_bytes(data[: pick(rng, [None, rng.integers(len(data))])].tobytes())
        try:
            assert np.isfinite(read_image(path)).all()
        except InputError as error:
            assert str(error).startswith(str(path))
            refused += 1
    assert 100 < refused < 300
    assert not capfd.readouterr().err


def test_any_two_values_make_the_same_mask():
    for rng in cases(200):
        mask, kind = blobs(rng, rng.integers(4, 40, 2), 0.3), pick(rng, ["u1", "u2", "i4", "f4"])
        values = np.sort(rng.choice(2 ** rng.integers(1, 9 if kind == "u1" else 17), 2, False))
        pixels = np.dstack([values.astype(kind)[mask.astype(int)]] * pick(rng, [1, 3]))
        assert np.array_equal(read_mask(pixels), mask)


def test_a_trace_does_not_depend_on_its_two_colours():
    for rng in cases(60):
        shape = tuple(int(side) for side in rng.integers(50, 80, 2))
        starts, ends = rng.uniform(5, 45, (2, 3, 2))
        ink = Curves(starts, ends, np.full(3, rng.uniform(0.6, 3)), shape).mask()
        lines = read_skeleton(rng.integers(0, 256, (2, 3), "u1")[ink.astype(int)], shape)
        assert np.array_equal(lines, read_skeleton(ink, shape))
        assert not (lines & ~ink).any()
        assert len({ndimage.label(one, np.ones((3, 3)))[1] for one in (lines, ink)}) == 1


NAMINGS = [
    ("{}", "{}"),
    ("{}", "{}_mask"),
    ("{}", "{}-GT"),
    ("{}", "{}.ah"),
    ("{}", "mask_{}"),
    ("image_{}", "label_{}"),
    ("{}_training", "{}_manual1"),
    ("{}", "{}_drawn"),
]
PREFIXES = ["", "im", "眼 ", "day 2_", "a.b-", "(x)+"]


def test_files_pair_with_their_own_partner_in_any_order_and_the_rest_are_listed():
    for rng in cases(150):
        naming, prefix = pick(rng, NAMINGS), pick(rng, PREFIXES)
        numbers = rng.choice([1, 2, 10, 11, 12, 21, 100, 101, 110], 6, replace=False)
        images, masks = (
            [Path(folder, form.format(f"{prefix}{n}") + pick(rng, suffixes)) for n in numbers]
            for folder, form, suffixes in zip(
                "xy", naming, ([".JPG", ".tif", ".ppm.gz"], [".png", ".gif"]), strict=True
            )
        )
        result = pair(list(rng.permutation(images[:-1])), list(rng.permutation(masks[1:])))
        assert dict(result.pairs) == dict(zip(images[1:-1], masks[1:-1], strict=True))
        assert result.unpaired == [images[0], masks[-1]]


def test_results_never_share_a_name_and_a_name_without_a_rival_is_kept():
    stems = ["a", "A", "a_png", "a-1", "x_a", "a_png-1", "caf\u00e9", "cafe\u0301"]
    names = [Path(f, s + e) for f in ("x", "y", "z/x") for s in stems for e in (".png", ".tif")]
    for rng in cases(300):
        paths = [*rng.choice(names, rng.integers(2, 12), replace=False), Path("alone.png")]
        results = output_names(paths)
        assert len({name.lower().replace("e\u0301", "\u00e9") for name in results}) == len(paths)
        assert results[-1] == "alone"


def test_tiles_answer_for_each_pixel_once_from_windows_on_the_networks_grid():
    for rng in cases(300):
        multiple, margin = pick(rng, [1, 8, 16, 32]), int(rng.integers(0, 80))
        tile, shape = 32 * int(rng.integers(2, 9)), tuple(rng.integers(1, 500, 2).tolist())
        numbers, covered = np.arange(np.prod(shape)).reshape(shape), np.zeros(shape, int)
        for window, part, inner in tiles(shape, tile, margin, multiple, pick(rng, [False, True])):
            covered[part] += 1
            assert np.array_equal(numbers[window][inner], numbers[part])
            assert all(w.start % multiple == 0 and w.stop - w.start <= tile for w in window)
        assert (covered == 1).all()


def test_a_tiled_prediction_is_the_whole_one():
    for rng in cases(8):
        torch.manual_seed(int(rng.integers(100)))
        network = dict(type="UNet", widths=[4] * rng.integers(1, 4), fold=pick(rng, [1, 2]))
        preprocessor = dict(type=pick(rng, ["Standardize", "LIOT"]))
        model = Segmentor(network, 1, preprocessor, zoom=pick(rng, [1, 0.8])).eval()
        pixels = rng.integers(0, 256, (*rng.permutation([rng.integers(1, 90), 499]), 1), "u1")
        whole, tiled = (
            predict_probability(model, pixels, tile=t, float32=True) for t in (512, 256)
        )
        assert whole.shape == pixels.shape[:2] and whole.std() > 1e-4
        np.testing.assert_allclose(tiled, whole, atol=1e-5)


def test_blended_tiles_of_an_image_add_up_to_the_image():
    for rng in cases(60):
        planes = rng.random((*rng.integers(1, 120, 2), 2), np.float32)
        tile, multiple = pick(rng, [None, 32, 48, 64]), pick(rng, [4, 8])
        blended = blend_tiles(lambda batch: batch, planes, tile, multiple, torch.device("cpu"))
        np.testing.assert_allclose(blended, planes, atol=1e-5)


def two_masks(rng):
    shape = rng.integers(3, 30, 2)
    return [blobs(rng, shape, rng.uniform(0.15, 0.7)) for _ in range(2)]


def test_scores_equal_their_definitions_worked_out_pixel_by_pixel():
    for rng in cases(100):
        prediction, truth = two_masks(rng)
        probability = rng.integers(0, 5, truth.shape) / 4
        edges = [np.argwhere(m & ~ndimage.binary_erosion(m)) for m in (prediction, truth)]
        distances, gaps = cdist(*edges), probability[truth][:, None] - probability[~truth]
        expected = dict(
            dice=2 * (prediction & truth).sum() / (prediction.sum() + truth.sum()),
            assd=np.concatenate([distances.min(0), distances.min(1)]).mean(),
            sensitivity=prediction[truth].mean(),
            specificity=(~prediction[~truth]).mean(),
            precision=truth[prediction].mean(),
            accuracy=(prediction == truth).mean(),
            auc=(np.sign(gaps).mean() + 1) / 2,
        )
        scores = score(prediction, truth, probability)
        assert {key: scores[key] for key in expected} == pytest.approx(expected)


def test_scores_are_symmetric_and_ignore_position_and_what_lies_outside_the_view():
    for rng in cases(60):
        first, second = two_masks(rng)
        scores, swapped = score(first, second), score(second, first)
        for key, best in dict(dice=1, cldice=1, assd=0).items():
            assert scores[key] == pytest.approx(swapped[key])
            assert score(first, first)[key] == best
        assert 0 <= scores["cldice"] <= 1
        margins = rng.integers(0, 6, (2, 2))
        view = np.pad(np.ones_like(first), margins)
        framed = [
            np.pad(m, margins) | (~view & (rng.random(view.shape) < 0.5)) for m in (first, second)
        ]
        assert score(*framed, fov=view) == pytest.approx(scores)


def test_any_growth_is_a_forest_of_even_steps_that_obeys_murrays_law():
    for rng in cases(60):
        attractors = rng.uniform(0, 100, (rng.integers(0, 400), 2))
        roots, step = rng.uniform(-10, 110, (rng.integers(1, 4), 2)), rng.uniform(1, 6)
        reach, limit, exponent = rng.uniform(8, 40), int(rng.integers(5, 900)), rng.uniform(2, 4)
        tree = grow(attractors, roots, reach, rng.uniform(0.1, 0.9) * reach, step, limit)
        child = np.flatnonzero(tree.parents >= 0)
        parent = tree.parents[child]
        assert len(tree.points) == len(child) + len(roots) <= limit and (parent < child).all()
        np.testing.assert_allclose(np.hypot(*(tree.points[child] - tree.points[parent]).T), step)
        if len(child):
            assert cdist(tree.points[parent], attractors).min(axis=1).max() <= reach + 1e-6

        pruned = tree.without_twigs(int(rng.integers(0, 5))).smoothed(int(rng.integers(0, 3)))
        assert (pruned.parents < 0).sum() == len(roots) and np.isfinite(pruned.points).all()
        flow, has_parent = pruned.murray_radii(exponent) ** exponent, pruned.parents >= 0
        below = np.bincount(pruned.parents[has_parent], flow[has_parent], len(flow))
        np.testing.assert_allclose(flow, np.maximum(below, 1))


def test_any_generator_repeats_from_its_seed_and_draws_pixels_that_lie_on_its_curves():
    drawn = 0
    for rng in cases(40):
        generator = SpaceColonization(
            100,
            [[(20, 80), (20, 80)]],
            obstacles=[dict(type=pick(rng, ["Circle", "Square"]), centre=[50, 50], radius=(0, 20))],
            grid=int(rng.integers(3, 14)),
            step=rng.uniform(3, 6),
            crop=rng.uniform(60, 120),
            flip=pick(rng, [False, True]),
            dilate=rng.uniform(-1, 1),
            max_radius=3,
        )
        shape, seed = tuple(rng.integers(1, 48, 2).tolist()), rng.integers(100)
        curves, again = (generator(shape, np.random.default_rng(seed)) for _ in range(2))
        coverage = curves.coverage()
        assert np.array_equal(coverage, again.coverage()) and coverage.shape == shape
        assert 0 <= coverage.min() <= coverage.max() <= 1
        assert ((curves.radii >= 0.5) & (curves.radii <= 3)).all()
        along = np.linspace(curves.starts, curves.ends, 25).reshape(-1, 2)
        pixels = np.array([*itertools.product(*map(range, shape))])
        outside = (cdist(pixels, along) - np.tile(curves.radii, 25)).min(axis=1, initial=9)
        assert curves.mask().ravel()[outside < -0.1].all()
        assert not curves.mask().ravel()[outside > 0.1].any()
        drawn += curves.mask().any()
    assert drawn > 30
