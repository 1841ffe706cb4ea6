"""Predicting one image beside other U-Nets, and a folder beside the network alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from bench import Bench, files
from peers import MMSegUNet, predict_whole
from timing import Row, compare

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
    yield compare(work, ours, "the paper's U-Net, float32", plain)
    mmseg.slide(image[: mmseg.WINDOW, : mmseg.WINDOW])
    sliding = bench.timer.once(lambda: mmseg.slide(image))
    yield compare(work, ours, "mmsegmentation's U-Net", sliding)

    if not bench.trained:
        return
    pairs = list(zip(files("DRIVE/test/images"), files("DRIVE/test/1st_manual"), strict=True))
    ours, exact = (
        100 * np.mean([score(model.predict(a), read_mask(b))["dice"] for a, b in pairs])
        for model in (bench.predictor, curvtool.load(bench.model, float32=True))
    )
    name, gap = "Dice on DRIVE's test images", f"{abs(ours - exact):.2f} apart"
    yield Row(name, f"{ours:.2f}", f"float32: {exact:.2f}", gap)


def folder(bench: Bench) -> Iterator[Row]:
    paths, count = files("DRIVE/test/images"), 200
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
    work = f"Predict {count} DRIVE files, to masks and overlays"
    yield compare(work, whole, "the network alone", alone / len(batches) * count)
