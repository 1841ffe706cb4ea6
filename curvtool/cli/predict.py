"""Segment images with a trained model."""

import argparse
import sys
from pathlib import Path

from curvtool.cli import options
from curvtool.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help='a model folder, or "general" for the model that needs no strokes')
    add("inputs", nargs="+", metavar="INPUT", help="images, or folders of them")
    add(
        "-o",
        "--output",
        required=True,
        metavar="DIR",
        help="gets masks/, overlays/ and record.json",
    )
    add("--report", action="store_true", help="also write report.html, least certain images first")
    add("--recursive", action="store_true", help="search subfolders too, and keep their tree")
    options.add_selection(parser)
    add(
        "--pixel-size", metavar="SIZE", help="such as 6um or 2x6um (default: what each file states)"
    )
    add("--probabilities", action="store_true", help="also write probabilities/, from 0 to 255")
    add("--threshold", type=float, metavar="P", help="lower finds more (default: the model's)")
    options.add_adjustments(parser)
    add("--polarity", choices=["bright", "dark"], help="of the curves, for the general model")
    add(
        "--zoom",
        type=options.positive,
        metavar="X",
        help="for the general model; 0.5 halves images",
    )
    add("--flips", action="store_true", help="average over mirror images; four times as slow")
    add("--float32", action="store_true", help="never use bfloat16, as an exported model does")
    add(
        "--overwrite",
        action="store_true",
        help="clear DIR of an earlier run; edited files are kept",
    )
    options.add_plugins(parser)


def run(args: argparse.Namespace) -> int:
    from curvtool.apis.inputs import about_images
    from curvtool.apis.predict import predict_files
    from curvtool.apis.record import REPORT
    from curvtool.imaging.pairing import name_some
    from curvtool.inference.general import GeneralPredictor
    from curvtool.inference.loading import load
    from curvtool.utils.console import say, warn

    options.import_plugins(args)
    predictor = load(args.model, float32=args.float32)
    options.adjust(predictor, args)
    if isinstance(predictor, GeneralPredictor):
        predictor.polarity, predictor.zoom = args.polarity, args.zoom
    elif args.polarity or args.zoom:
        raise InputError(
            f"{args.model}: has its own polarity and zoom; those options are for general"
        )
    if predictor.partial:
        warn(f"{args.model} is partial: its training was interrupted")
    outcome = predict_files(
        predictor,
        args.inputs,
        args.output,
        overwrite=args.overwrite,
        probabilities=args.probabilities,
        flips=args.flips,
        threshold=args.threshold,
        report=args.report,
        pixel_size=args.pixel_size,
        selection=options.selection(args),
        recursive=args.recursive,
    )
    for line in [*outcome.passed_over, *about_images(outcome.notes)]:
        say(line)
    if outcome.moved:
        kept = name_some(outcome.moved)
        warn(f"files that may be your own work were moved, and not deleted: {kept}")
    for line in about_images(outcome.conflicts):
        warn(line)
    for line in about_images(outcome.flags, "unlike what the model was fitted on: "):
        warn(line)
    if outcome.empty:
        warn(f"the model predicts nothing in {name_some(outcome.empty)}")
    for failure in outcome.failures:
        print(f"curvtool: error: {failure}", file=sys.stderr)
    count = len(outcome.written)
    say(f"Wrote masks and overlays of {count} image{'s' * (count != 1)} to {args.output}")
    if args.report and count:
        say(f"Open {Path(args.output, REPORT)} to check them")
    return 0 if count and not outcome.failures else 1
