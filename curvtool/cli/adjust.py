"""Set a saved model's width and sensitivity, without training it again."""

import argparse
from pathlib import Path

from curvtool.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a model folder")
    options.add_adjustments(parser)
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="save a copy, and leave MODEL as it is"
    )
    options.add_plugins(parser)


def run(args: argparse.Namespace) -> int:
    from curvtool.errors import InputError
    from curvtool.inference.loading import load
    from curvtool.inference.store import copy_model

    options.import_plugins(args)
    predictor = load(args.model)
    options.adjust(predictor, args)
    if args.output:
        predictor.save(args.output)
    elif predictor.folder != Path(args.model):
        raise InputError(f"{args.model}: comes with curvtool; save an adjusted copy with -o DIR")
    else:
        copy_model(predictor.folder, predictor.folder, model=predictor.settings())
    print(f"Width scale {predictor.width_scale:g}, sensitivity {predictor.sensitivity:g}")
    return 0
