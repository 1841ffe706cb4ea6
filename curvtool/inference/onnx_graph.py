"""Builds the ONNX model: PyTorch exports two modules, and `assets/predict.onnxtxt` joins them.

PyTorch's exporter cannot write the loop over tiles, nor a resize that averages as OpenCV's does.
"""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from importlib.resources import files
from string import Template

import onnx
import onnx.inliner
import onnx.parser
import torch
from onnx import helper
from torch.nn.attention import SDPBackend, sdpa_kernel

from curvtool.imaging.geometry import zoomed_shape
from curvtool.inference.contract import Predictable
from curvtool.inference.onnx_values import Values
from curvtool.inference.tiling import Tiling, stride, tiles

OPSET = 18
DOMAIN = "curvtool"
Shape = tuple[int, int]


def build_graph(model: Predictable, shape: Shape | None = None) -> onnx.ModelProto:
    """From `image` to `mask` and `probability`, for one height and width or for any."""
    tiling, stretched = Tiling.of(model), model.preprocessor.stretched
    resizes = ["shrink", "enlarge"] if model.zoom < 1 else ["enlarge", "shrink"]
    zoom_in, zoom_out = ["keep", "keep"] if model.zoom == 1 else resizes
    height, width = shape or ("height", "width")
    text = (files("curvtool.inference") / "assets" / "predict.onnxtxt").read_text(encoding="utf-8")
    graph = onnx.parser.parse_model(
        Template(text).substitute(
            opset=OPSET,
            height=height,
            width=width,
            zoom=float(model.zoom),
            zoom_in=zoom_in,
            zoom_out=zoom_out,
            tile=tiling.tile,
            stride=stride(tiling.tile, tiling.margin, tiling.multiple),
            multiple=tiling.multiple,
            shrink=int(tiling.shrink),
            threshold=float(model.threshold),
        )
    )
    graph.functions.append(_as_function("network", _export_network(model, shape)))
    graph.functions.append(_as_function("values", _export_values(model.channels, stretched)))
    return onnx.inliner.inline_local_functions(graph)


def _export_network(model: Predictable, shape: Shape | None) -> onnx.ModelProto:
    """One window, whose sides are multiples of the model's, to its logits."""
    multiple = model.size_multiple
    if shape is None:
        rows, columns = (multiple * torch.export.Dim(name) for name in ("rows", "columns"))
        cells, sides = [5, 7], [{2: rows, 3: columns}]
    else:
        window, _, _ = next(tiles(zoomed_shape(shape, model.zoom), *Tiling.of(model)))
        cells, sides = [-(-axis.stop // multiple) for axis in window], None
    example = torch.zeros(1, model.channels, *(multiple * count for count in cells))
    return _exported(model, example, sides)


@cache
def _export_values(channels: int, stretched: bool) -> onnx.ModelProto:
    sides = [{axis: torch.export.Dim.DYNAMIC for axis in (2, 3)}]
    return _exported(Values(channels, stretched).eval(), torch.zeros(1, 3, 300, 400), sides)


def _exported(model: torch.nn.Module, example: torch.Tensor, sides: list | None) -> onnx.ModelProto:
    # The fused attention kernel has strides on which the exporter stumbles when there is a bias.
    with _silence(), sdpa_kernel(SDPBackend.MATH):
        program = torch.onnx.export(model, (example,), dynamic_shapes=sides, opset_version=OPSET)
    assert program is not None
    return program.model_proto


@contextmanager
def _silence() -> Iterator[None]:
    """The exporter warns about its own insides, and prints whole graphs when it fails."""
    sink = io.StringIO()
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sink), redirect_stderr(sink):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _as_function(name: str, network: onnx.ModelProto) -> onnx.FunctionProto:
    graph = network.graph
    weights = [helper.make_node("Constant", [], [t.name], value=t) for t in graph.initializer]
    for node in graph.node:
        del node.metadata_props[:]  # Stack traces, which hold this machine's paths.
    inputs, outputs = ([value.name for value in side] for side in (graph.input, graph.output))
    nodes = [*weights, *graph.node]
    return helper.make_function(DOMAIN, name, inputs, outputs, nodes, network.opset_import)
