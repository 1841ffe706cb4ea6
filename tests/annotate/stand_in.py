"""Quick stand-ins for the models and, when this file is run, for the worker process."""

import json
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from curvtool.annotate.worker import serve
from curvtool.errors import InputError


class Model:
    """The general one finds all that is dark. A fitted one leaves out the rows from 80 down."""

    threshold = 0.5

    def __init__(self, folder):
        self.is_fitted = folder != "general"

    def segment(self, pixels, pixel_size=None):
        probability = np.clip((150 - pixels[..., 0].astype(np.float32)) / 50, 0, 1)
        probability[80:] *= not self.is_fitted
        return SimpleNamespace(probability=probability, mask=probability > 0.5, flags=())

    def adjusted(self, probability, width_scale, sensitivity):
        return probability * width_scale * sensitivity


def load(folder):
    return Model(folder)


def first_mask(pixels, strokes, not_curves, selective):
    return load("general").segment(pixels)


def write_model(folder, weights):
    (folder / "fit").mkdir(parents=True)
    (folder / "weights.safetensors").write_text(weights)
    (folder / "model.json").write_text(json.dumps(dict(format_version=1, model=dict(type="M"))))


def fit(images, output, start_from, **options):
    """Its weights tell what it was given. Files beside the first image make it wait or fail."""
    beside, model = Path(images[0]["path"]).parent, Path(output)
    print("coarse: built in 1 s\n  segmenter: 10/20, 4 s left")
    while (beside / ".hold").exists():
        time.sleep(0.01)
    if (beside / ".fail").exists():
        raise InputError(f"{images[0]['curves']}: lies on no curves")
    if (beside / ".warn").exists():
        print("warning: the trace is poor")
    taught = {Path(one["path"]).name: sorted({"curves", "not_curves"} & {*one}) for one in images}
    write_model(model, json.dumps(dict(taught=taught, goes_on=bool(start_from), at=time.time())))
    return 0


def command(argv):
    if argv[0] == "measure":
        Path(argv[1]).mkdir(exist_ok=True)
        Path(argv[3]).write_text("image,length_px\n")
    return 0


if __name__ == "__main__":
    serve(dict(fit=fit, command=command))
