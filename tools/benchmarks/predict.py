"""Predicting one image beside other U-Nets, and a folder beside the network alone."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from bench import Bench, files, operations
from peers import MMSegUNet, predict_whole
from timing import Row, faster, longer

import curvtool
from curvtool.apis.predict import predict_files
from curvtool.evaluation.scores import score
from curvtool.imaging.geometry import resize, zoomed_shape
from curvtool.imaging.images import read_image, read_mask
from curvtool.networks.unet import UNet
from curvtool.utils.device import autocast, default_device, to_tensor


def one_image(bench: Bench) -> Iterator[Row]:
    work, image = "Predict a DRIVE image", bench.image
    predict = partial(bench.predictor.predict, image)
    paper, mmseg = UNet(3).to(default_device()).eval(), MMSegUNet().to(default_device()).eval()
    ours, plain = bench.timer.medians(predict, lambda: predict_whole(paper, image))
    bench.arithmetic[work] = operations(predict), ours
    yield faster(work, ours, "the paper's U-Net, float32", plain, 8)
    mmseg.slide(image[: mmseg.WINDOW, : mmseg.WINDOW])
    sliding = bench.timer.once(lambda: mmseg.slide(image))
    yield faster(work, ours, "mmsegmentation's U-Net", sliding, 100)

    work, target = "Dice on DRIVE's test images", "within 0.1"
    if not bench.trained:
        yield Row(work, "", "", "not run: needs `--model`", target)
        return
    pairs = list(zip(files("DRIVE/test/images"), files("DRIVE/test/1st_manual"), strict=True))
    ours, exact = (
        100 * np.mean([score(model.predict(a), read_mask(b))["dice"] for a, b in pairs])
        for model in (bench.predictor, curvtool.load(bench.model, float32=True))
    )
    gap = abs(ours - exact)
    yield Row(work, f"{ours:.3f}", f"float32: {exact:.3f}", f"{gap:.3f} apart", target, gap <= 0.1)


def folder(bench: Bench) -> Iterator[Row]:
    yield _files_to_files(bench, "DRIVE", files("DRIVE/test/images"), 200)


def other_folders(bench: Bench) -> Iterator[Row]:
    octa = files("OCTA500/OCTA_6M/ProjectionMaps/OCTA(ILM_OPL)")[:50]
    yield _files_to_files(bench, "OCTA500", octa, 200)
    yield _files_to_files(bench, "CHASEDB1", files("CHASEDB1", ".jpg"), 56)


def _files_to_files(bench: Bench, name: str, paths: list[Path], count: int) -> Row:
    model, device = bench.predictor.model, default_device()
    images = (read_image(path, model.channels) for path in paths)
    batches = [
        to_tensor(resize(i, zoomed_shape(i.shape, model.zoom))[None], device) for i in images
    ]
    inputs, output = bench.folder_of(paths, count), bench.new_folder()

    def network() -> None:
        with torch.inference_mode(), autocast(device):
            for batch in batches:
                model(batch).cpu()

    predict_files(bench.predictor, paths[:2], output)
    alone, whole = bench.timer.medians(
        network, lambda: predict_files(bench.predictor, [inputs], output, overwrite=True), warm_up=0
    )
    work = f"Predict {count} {name} files, to masks and overlays"
    return longer(work, whole, "the network alone", alone / len(batches) * count, 1.5)
