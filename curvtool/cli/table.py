"""Run a comparison, such as a table of the papers, and write it as Markdown and CSV."""

import argparse

from curvtool.cli import options
from curvtool.errors import CurvtoolError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", help="a table's config file, or a packaged one such as one_trace or yolo_table4")
    add("-o", "--output", metavar="DIR", help="default: work_dirs/tables/<name>")
    add("--scale", type=options.positive, default=1.0, help="a factor on every row's schedule")
    options.add_overrides(parser)
    add("--datasets", nargs="+", default=[], metavar="NAME", help="only these data sets")
    add(
        "--rows",
        nargs="+",
        default=[],
        metavar="ROW",
        help="only these labels or methods; * is any text",
    )
    add("--traces", type=int, metavar="N", help="the first N traced images of each data set")
    add("--seeds", type=int, metavar="N", help="N seeds for each")
    add("--jobs", type=int, default=1, metavar="N", help="runs at a time, which share the threads")
    add("--dev", action="store_true", help="hold the development images out, and score them")
    add("--no-run", action="store_true", help="write the table from the finished runs alone")
    add("--dry-run", action="store_true", help="list the runs as finished or missing")


def run(args: argparse.Namespace) -> int:
    from curvtool.tables.api import table

    outcome = table(
        args.name,
        args.output,
        datasets=args.datasets,
        rows=args.rows,
        traces=args.traces,
        seeds=args.seeds,
        scale=args.scale,
        overrides=options.overrides(args),
        dev=args.dev,
        jobs=args.jobs,
        run=not args.no_run,
        dry_run=args.dry_run,
    )
    if outcome.failures:
        raise CurvtoolError(f"{len(outcome.failures)} failed; the first: {outcome.failures[0]}")
    return 0
