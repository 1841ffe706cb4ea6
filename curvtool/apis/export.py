"""A model as one ONNX file, checked against the model before it is written."""

import json
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from curvtool.errors import InputError
from curvtool.imaging.geometry import smooth_noise, zoomed_shape
from curvtool.inference.general import GeneralPredictor
from curvtool.inference.loading import load
from curvtool.inference.predictor import Predictor
from curvtool.inference.tiling import TILE
from curvtool.utils.files import PathLike, atomic

PACKAGES = ("onnx", "onnxruntime", "onnxscript")
# After the zoom: neither is a multiple of 8, and the second takes more than one tile.
TRIAL_SHAPES = ((99, 150), (TILE + 77, 45))
# The mean difference in probability. Rounding gives about a thousandth of this.
TOLERANCE = 1e-3
SUMMARY = "Segments thin, branching structures. Scaling, zoom, padding and tiling are inside."
INTERFACE = {
    "image": "float32, height x width x channels (1 grey, 3 RGB; alpha is ignored). The values "
    "of the file, unscaled. NaN, no-data values and hot pixels are left out. Constant padding, "
    "seams, scale bars and text are not, and the pixel size is taken to be the traced image's.",
    "mask": "bool, height x width. True where the probability is above the threshold.",
    "probability": "float32, height x width, from 0 to 1.",
}


def export(
    model: PathLike, output: PathLike, shape: tuple[int, int] | None = None, overwrite: bool = False
) -> None:
    """Write an ONNX file that takes images of any size, or only of the height and width `shape`."""
    path = Path(output)
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise InputError(f"{path}: must be a file whose name ends in .onnx")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; choose another name, or pass --overwrite")
    if missing := [name for name in PACKAGES if not find_spec(name)]:
        install = 'in the curvtool folder, run pip install ".[export]"'
        raise InputError(f"export needs {', '.join(missing)}; {install}")

    predictor = load(model, "cpu", float32=True)
    if isinstance(predictor, GeneralPredictor):
        raise InputError(
            f"{model}: chooses its polarity and zoom outside the network; export a fitted model"
        )
    try:
        data = _serialize(predictor, shape)
        _check(data, predictor, shape)
    except Exception as error:  # The exporter and the runtime raise many unrelated types.
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:160]
        parts = (predictor.model.preprocessor, predictor.model.network)
        what = " with ".join(type(part).__name__ for part in parts)
        advice = "" if shape else " for every image size; try one size, with --size WIDTHxHEIGHT"
        raise InputError(f"{model}: {what} cannot be exported{advice} ({cause})") from error
    with atomic(path) as temporary:
        temporary.write_bytes(data)


def _serialize(predictor: Predictor, shape: tuple[int, int] | None) -> bytes:
    from onnx.helper import set_model_props

    from curvtool.inference.onnx_graph import build_graph

    onnx = build_graph(predictor.model, shape)
    onnx.producer_name, onnx.producer_version = "curvtool", version("curvtool")
    onnx.doc_string = onnx.graph.doc_string = SUMMARY
    for value in (*onnx.graph.input, *onnx.graph.output):
        value.doc_string = INTERFACE[value.name]
    facts: dict[str, object] = dict(
        threshold=predictor.threshold, zoom=predictor.model.zoom, partial=predictor.partial
    )
    if size := predictor.profile.pixel_size:
        facts["pixel_size"] = str(size)
    set_model_props(onnx, INTERFACE | {name: json.dumps(fact) for name, fact in facts.items()})
    return onnx.SerializeToString()


def _check(data: bytes, predictor: Predictor, shape: tuple[int, int] | None) -> None:
    """An exporter can freeze a size or a branch into the graph without saying so."""
    import onnxruntime

    quiet = onnxruntime.SessionOptions()
    quiet.log_severity_level = 4
    session = onnxruntime.InferenceSession(data, quiet, providers=["CPUExecutionProvider"])
    rng = np.random.default_rng(0)
    any_size = [zoomed_shape(trial, 1 / predictor.model.zoom) for trial in TRIAL_SHAPES]
    for size in [shape] if shape else any_size:
        planes = [smooth_noise(size, 4 / predictor.model.zoom, rng) for _ in range(3)]
        image = np.clip(0.5 + 0.1 * np.dstack(planes), 0, 1)
        [probability] = session.run(["probability"], {"image": image})
        difference = np.abs(probability - predictor.probability(image)).mean()
        if not difference < TOLERANCE:
            raise ValueError(
                f"the file's probabilities differ from the model's by {difference:.2g}"
            )
