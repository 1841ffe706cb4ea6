"""The remaining parts, each beside a library's or a plain way to do the nearest job."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
import onnxruntime
import torch
from bench import Bench, files, tenfold
from peers import as_tensor
from plain_steps import stock
from scipy import linalg
from skan import Skeleton, summarize
from skimage import filters, graph, io, morphology
from timing import Row, Work, faster, longer

import curvtool
from curvtool.annotate.ridge import SIGMAS, Follower
from curvtool.apis.export import export
from curvtool.backgrounds.texture import TextureBackground
from curvtool.evaluation.analysis.distance import frechet_distance
from curvtool.features.liot import LIOT
from curvtool.imaging.geometry import dilate
from curvtool.imaging.images import read_pixels, write_image
from curvtool.imaging.levels import to_float
from curvtool.inference.store import save_model
from curvtool.models.inpainter import Inpainter
from curvtool.models.segmentor import Segmentor
from curvtool.models.translator import ContrastiveTranslator
from curvtool.morphometry.measure import measure_mask
from curvtool.networks.ffc import FFCGenerator
from curvtool.networks.resnet_generator import ResnetGenerator
from curvtool.skeletons.simulate import noisy_skeleton
from curvtool.utils.device import default_device


def _beside(bench: Bench, work: str, ours: Work, peer: str, theirs: Work) -> Row:
    own, other = bench.timer.medians(ours, theirs)
    return (faster if own < other else longer)(work, own, peer, other)


def _skan(mask: np.ndarray) -> object:
    skeleton, depth = morphology.medial_axis(mask, return_distance=True)
    return summarize(Skeleton(skeleton * depth), separator="_")


def _plain_liot(grey: np.ndarray) -> np.ndarray:
    codes = [
        sum((grey > np.roll(grey, sign * (bit + 1), axis)) << bit for bit in range(8))
        for axis in (1, 0)
        for sign in (1, -1)
    ]
    return np.stack(codes) / 127.5 - 1


def _plain_follow(grey: np.ndarray, ends: np.ndarray) -> object:
    return graph.route_through_array(1 / (0.01 + filters.sato(grey, SIGMAS)), *ends)


def classical(bench: Bench) -> Iterator[Row]:
    yield from _classical(bench, "DRIVE", bench.image, bench.masks[0])
    yield from _classical(bench, "mosaic of ten", tenfold(bench.image), tenfold(bench.masks[0]))


def _classical(bench: Bench, size: str, pixels: np.ndarray, mask: np.ndarray) -> Iterator[Row]:
    image, path = to_float(pixels), bench.new_folder() / "image.png"
    grey, tensor = image[..., 1].copy(), torch.from_numpy(image).permute(2, 0, 1)[None]
    trace = noisy_skeleton(mask, np.random.default_rng(0))
    hole, ends = dilate(trace, 4).astype(np.uint8), np.array([[250, 100], [120, 260]])
    write_image(path, pixels)
    comparisons: dict[str, tuple[Work, str, Work]] = {
        "Read a PNG": (partial(read_pixels, path), "`skimage.io`", partial(io.imread, path)),
        "Measure": (partial(measure_mask, mask), "skan on the medial axis", partial(_skan, mask)),
        "LIOT": (partial(LIOT(3), tensor), "NumPy", partial(_plain_liot, grey)),
        "Follow a curve between two clicks": (
            partial(Follower(pixels).follow, ends),
            "`sato` and `route_through_array`",
            partial(_plain_follow, grey, ends),
        ),
        "Snap a trace and fill in its curves": (
            partial(TextureBackground(), image, trace),
            "`cv2.inpaint`, given the hole",
            partial(cv2.inpaint, pixels, hole, 5, cv2.INPAINT_TELEA),
        ),
    }
    for name, comparison in comparisons.items():
        yield _beside(bench, f"{name}, {size}", *comparison)


@torch.no_grad()
def _generate(network: torch.nn.Module, planes: np.ndarray) -> object:
    return network(as_tensor(planes, network)).cpu()


def learned(bench: Bench) -> Iterator[Row]:
    device, pixels, mask = default_device(), bench.image[:384, :384], bench.masks[0][:384, :384]
    image, planes = to_float(pixels), np.dstack([pixels, 255 * mask.astype(np.uint8)])
    inpainter, translator = (
        model.to(device).to(memory_format=torch.channels_last).eval()
        for model in (Inpainter(), ContrastiveTranslator(3))
    )
    ours: dict[str, Work] = {
        "Inpaint": partial(inpainter.inpaint, image, mask),
        "Translate": partial(translator.translate, [image], [mask.astype(np.float32)]),
    }
    generators = FFCGenerator().model, ResnetGenerator(4, 3).layers
    for (name, work), generator in zip(ours.items(), generators, strict=True):
        plain = partial(_generate, stock(generator, device).eval(), planes)
        yield _beside(bench, f"{name} 384x384 pixels", work, "its generator, float32", plain)


def analysis(bench: Bench) -> Iterator[Row]:
    def plain(first: np.ndarray, second: np.ndarray) -> float:
        a, b = np.cov(first.T), np.cov(second.T)
        spread = np.trace(a + b - 2 * linalg.sqrtm(a @ b).real)
        return np.square(first.mean(0) - second.mean(0)).sum() + spread

    for count in (20, 200):
        sets = np.random.default_rng(0).random((2, count, 512))
        work, ours = f"Fréchet distance, {count} x 512 features", partial(frechet_distance, *sets)
        yield _beside(bench, work, ours, "`scipy.linalg.sqrtm`", partial(plain, *sets))


def exporting(bench: Bench) -> Iterator[Row]:
    folder, exact = bench.new_folder(), curvtool.load(bench.model, "cpu", float32=True)
    save_model(Segmentor(dict(type="IterNet"), preprocessor=dict(type="ODoS")), folder / "odos")
    example = torch.zeros(1, 3, 64, 64)
    bare = partial(torch.onnx.export, exact.model, (example,), verbose=False)
    bare()  # The exporter imports much on its first call.
    base, least = "`torch.onnx.export` of `fit`'s network, one size", bench.timer.once(bare)
    for name, model in (("`fit`'s model", bench.model), ("ODoS and IterNet", folder / "odos")):
        seconds = bench.timer.once(partial(export, model, folder / f"{model.name}.onnx"))
        yield longer(f"Export and check {name}", seconds, base, least)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(folder / f"{bench.model.name}.onnx", options)

    def run(pixels: np.ndarray) -> np.ndarray:
        return session.run(["mask"], {"image": pixels.astype(np.float32)})[0]

    base = "`predict --float32`"
    for size, pixels in (("DRIVE", bench.image), ("mosaic of ten", tenfold(bench.image))):
        work = f"ONNX Runtime, {size}"
        yield _beside(bench, work, partial(run, pixels), base, partial(exact.predict, pixels))
    images = [read_pixels(path) for path in files("DRIVE/test/images")]
    differing = sum(np.count_nonzero(run(one) != exact.predict(one)) for one in images)
    total = f"{sum(one[..., 0].size for one in images):,} pixels"
    yield Row("Its masks of DRIVE's test images", total, base, f"{differing} differ")
