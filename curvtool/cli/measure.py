"""Measure length, width and branching in masks, as a CSV table.

Each mask gives one row, and each column's name ends in its unit.
"""

import argparse
import sys
from pathlib import Path

from curvtool.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "masks", nargs="+", type=Path, help="masks, folders of masks, or output folders of predict"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE.csv", help="a row per image"
    )
    parser.add_argument(
        "--pixel-size",
        metavar="SIZE",
        help="such as 6um or 2x6um, or 1px for pixels (default: what the files state)",
    )
    parser.add_argument(
        "--fov",
        type=Path,
        metavar="MASKS",
        help="the field of view, over which densities are taken: one mask, or a folder of them",
    )
    images = parser.add_mutually_exclusive_group()
    images.add_argument(
        "--images",
        type=Path,
        metavar="DIR",
        help="also read width and contrast from these images (default: those that predict read)",
    )
    images.add_argument("--no-images", action="store_true", help="measure the masks alone; faster")
    options.add_selection(parser)
    parser.add_argument("--recursive", action="store_true", help="search subfolders too")
    parser.add_argument(
        "--branches", type=Path, metavar="FILE.csv", help="also write a row per branch"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace tables that exist")


def run(args: argparse.Namespace) -> int:
    from curvtool.errors import InputError
    from curvtool.imaging.calibration import PixelSize
    from curvtool.utils.console import say
    from curvtool.utils.spreadsheet import write_csv

    # Refusals come before the slow imports.
    PixelSize.parse(args.pixel_size)
    for path in filter(None, (args.output, args.branches)):
        if path.suffix.lower() != ".csv" or path.is_dir():
            raise InputError(f"{path}: a table must be a file whose name ends in .csv")
        if path.exists() and not args.overwrite:
            raise InputError(f"{path}: exists; choose another name, or add --overwrite")
    if args.branches and args.branches.resolve() == args.output.resolve():
        raise InputError(f"{args.branches}: is given for both tables")

    from curvtool.apis.morphometry import measure

    result = measure(
        args.masks,
        args.pixel_size,
        per_branch=bool(args.branches),
        fov=args.fov,
        images=args.images or not args.no_images,
        selection=options.selection(args),
        recursive=args.recursive,
    )
    for line in result.notes:
        say(line)
    for level, lines in (("warning", result.warnings), ("error", result.failures)):
        for line in lines:
            print(f"curvtool: {level}: {line}", file=sys.stderr)
    for path, rows in ((args.output, result.images), (args.branches, result.branches)):
        if path and result.images:
            write_csv(path, rows)
            say(f"Wrote {len(rows)} row{'s' * (len(rows) != 1)} to {path}")
    return 0 if result.images and not result.failures else 1
