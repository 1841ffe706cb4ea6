"""The `curvtool` command.

Each command is a module here with a docstring (its help), `add_arguments(parser)` and
`run(args) -> int`. They import their work inside `run`, so that `--help` answers at once.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from curvtool.errors import CurvtoolError
from curvtool.utils.heap import keep_freed_memory

COMMANDS = (
    "demo",
    "annotate",
    "fit",
    "predict",
    "adjust",
    "evaluate",
    "measure",
    "export",
    "train",
    "test",
    "table",
    "analyze",
    "cache",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="curvtool",
        description="Segment vessels, nerves and cracks from a few strokes.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"curvtool.cli.{name}")
        summary = (module.__doc__ or "").splitlines()[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    keep_freed_memory()
    try:
        return args.run(args)
    except (CurvtoolError, OSError) as error:
        print(f"curvtool: error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(f"curvtool: {str(interrupt) or 'interrupted'}", file=sys.stderr)
        return 130
