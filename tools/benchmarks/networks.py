"""Print each network's parameters, and how fast it predicts and trains, as a Markdown table.

Networks have their default settings and random weights, and run as they do in training and
prediction: inside a Segmentor, channels-last, in bfloat16 where the processor has it.
"""

import argparse

import numpy as np
import torch
from timing import Timer

from curvtool.inference.tiling import predict_probability
from curvtool.models.segmentor import Segmentor
from curvtool.networks.base import Network
from curvtool.registry import MODELS
from curvtool.utils.device import autocast, default_device, has_bfloat16

DRIVE_SHAPE = (584, 565, 3)


def measure(name: str, args: argparse.Namespace, device: torch.device) -> str:
    model = Segmentor(dict(type=name))
    model.to(device).to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    pixels = np.random.default_rng(0).integers(0, 256, DRIVE_SHAPE, np.uint8)
    images = torch.rand(args.batch, 3, args.patch, args.patch, device=device)
    labels = (images[:, :1] > 0.9).float()

    def step() -> float:
        optimizer.zero_grad()
        with autocast(device):
            loss = model(images, labels, mode="loss")["loss_seg"]
        loss.backward()
        optimizer.step()
        return loss.item()

    timer = Timer(args.repeats)
    [training] = timer.medians(step)
    model.eval()
    [prediction] = timer.medians(lambda: predict_probability(model, pixels))
    millions = sum(tensor.numel() for tensor in model.parameters()) / 1e6
    return (
        f"| `{name}` | {millions:.2f} M | {prediction * 1000:.0f} ms | {training * 1000:.0f} ms |"
    )


def main() -> None:
    MODELS.import_from_location()
    known = sorted(
        name
        for name, member in MODELS.module_dict.items()
        if isinstance(member, type) and issubclass(member, Network)
    )
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="+", choices=known, default=known)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--patch", type=int, default=64)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    device = default_device()
    precision = "bfloat16" if has_bfloat16(device.type) else "float32"
    print(f"{device}, {torch.get_num_threads()} threads, {precision}\n")
    step = f"Step on {args.batch} patches of {args.patch} px"
    print(f"| Network | Parameters | Predicting {DRIVE_SHAPE[1]}x{DRIVE_SHAPE[0]} | {step} |")
    print("|---|--:|--:|--:|")
    for name in args.networks:
        print(measure(name, args, device), flush=True)


if __name__ == "__main__":
    main()
