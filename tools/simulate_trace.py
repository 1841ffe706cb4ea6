#!/usr/bin/env python
"""Write the rough trace that a benchmark would simulate from a full mask."""

import argparse
from pathlib import Path

import numpy as np

from curvtool.imaging.images import read_mask, write_image
from curvtool.skeletons.simulate import noisy_skeleton

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mask", type=Path)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.trace.exists():
        parser.error(f"{args.trace}: already exists")
    write_image(args.trace, noisy_skeleton(read_mask(args.mask), np.random.default_rng(args.seed)))
