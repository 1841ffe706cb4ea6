"""Make the demo's model-labelled trace: `make_demo_trace.py MODEL`, for a fundus model."""

import sys

import numpy as np
from skimage.filters import apply_hysteresis_threshold
from skimage.morphology import remove_small_objects

import curvtool
from curvtool.apis.demo import TRACE, photograph
from curvtool.imaging.geometry import dilate, field_of_view
from curvtool.imaging.images import read_image, write_image
from curvtool.skeletons.simulate import noisy_skeleton

image = read_image(photograph())
mask = apply_hysteresis_threshold(
    curvtool.load(sys.argv[1]).probability(image, flips=True), 0.4, 0.8
)
mask = remove_small_objects(mask & ~dilate(~field_of_view(image), 3), max_size=80, connectivity=2)
write_image(TRACE, noisy_skeleton(mask, np.random.default_rng(0)))
