"""Make the demo's twelve model-labelled strokes, and from a finished demo the README's picture.

make_demo_trace.py          redraws the strokes with the general model
make_demo_trace.py DEMO     redraws docs/images/trace_to_mask.jpg from the folder DEMO
"""

import sys
from pathlib import Path

import numpy as np

import curvtool
from curvtool.apis.demo import TRACE, photograph
from curvtool.imaging.geometry import dilate, resize
from curvtool.imaging.images import read_mask, write_image
from curvtool.imaging.pictures import overlay
from curvtool.skeletons.simulate import noisy_skeleton, random_strokes

if len(sys.argv) == 1:
    general, rng = curvtool.load("general"), np.random.default_rng(0)
    general.sensitivity = 0.3
    trace = noisy_skeleton(general.predict(photograph(), flips=True), rng)
    write_image(TRACE, random_strokes(trace, 12, rng))
else:
    mask = read_mask(Path(sys.argv[1], "results", "masks", "retina.png"))
    panels = overlay(photograph(), dilate(read_mask(TRACE), 2), 1), overlay(photograph(), mask, 0.9)
    picture = Path(__file__).parents[1] / "docs" / "images" / "trace_to_mask.jpg"
    write_image(picture, resize(np.hstack(panels), (560, 1120)))
