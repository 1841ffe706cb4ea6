"""Score predicted masks against the truth.

Files are paired by name, as a.png with a_mask.png. Each image is scored at its own size.
"""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predictions", type=Path, help="a mask, a folder of masks, or the output folder of predict"
    )
    parser.add_argument("truth", type=Path, help="the true mask, or a folder of them")
    parser.add_argument(
        "--fov",
        type=Path,
        metavar="DIR",
        help="score only inside these field-of-view masks (a folder, or one file for all)",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write each image's scores")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE, whatever it holds")


def run(args: argparse.Namespace) -> int:
    from curvtool.apis.evaluate import evaluate
    from curvtool.errors import InputError
    from curvtool.evaluation.summary import format_scores
    from curvtool.imaging.listing import name_some
    from curvtool.utils.files import write_json

    if args.json and args.json.is_dir():
        raise InputError(f"{args.json}: is a folder; --json takes a file")
    if args.json and not (args.overwrite or _is_free(args.json)):
        raise InputError(f"{args.json}: exists and holds no scores; --overwrite replaces it")
    summary = evaluate(args.predictions, args.truth, args.fov)
    print(format_scores(summary))
    if others := summary["passed_over"]:
        print(f"Passed over: {name_some(others, 10)}", file=sys.stderr)
    if unpaired := summary["unpaired"]:
        print(f"Not scored, for want of a partner: {name_some(unpaired, 10)}", file=sys.stderr)
    if args.json:
        write_json(args.json, summary)
    return 0


def _is_free(path: Path) -> bool:
    """Whether the path is unused, or holds only what this command wrote before."""
    from curvtool.utils.files import read_json

    if not path.exists() or not path.stat().st_size:
        return True
    try:
        return {"protocol", "mean", "images"} <= set(read_json(path))
    except (ValueError, TypeError):
        return False
