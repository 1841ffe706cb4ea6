"""Write a model as one ONNX file, which runs without curvtool.

The file includes the preprocessing, zoom, padding, tiling and threshold.
"""

import argparse
import re

from curvtool.cli import options


def _shape(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{0,4})x([1-9]\d{0,4})", text.lower())):
        raise argparse.ArgumentTypeError(f"{text} is not a size such as 640x480")
    return int(match[2]), int(match[1])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="a model folder")
    add("-o", "--output", required=True, metavar="FILE.onnx")
    add("--size", type=_shape, metavar="WIDTHxHEIGHT", help="take only this size (default: any)")
    add("--overwrite", action="store_true", help="replace a file that exists")
    options.add_plugins(parser)


def run(args: argparse.Namespace) -> int:
    from curvtool.apis.export import export

    options.import_plugins(args)
    print("Exporting. This takes seconds for a U-Net, and can take minutes for others.", flush=True)
    export(args.model, args.output, args.size, args.overwrite)
    print(f"Wrote {args.output}; in ONNX Runtime it agrees with {args.model}")
    return 0
