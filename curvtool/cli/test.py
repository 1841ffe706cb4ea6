"""Score a trained model on a config's test set."""

import argparse

from curvtool.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config_arguments(parser)
    parser.add_argument("checkpoint", nargs="?", help="a model folder; default: <work-dir>/model")
    parser.add_argument("--flips", action="store_true", help="average over four mirror images")
    options.add_launcher(parser)


def run(args: argparse.Namespace) -> int:
    from curvtool.apis.test import test
    from curvtool.engine.ranks import launched

    with launched(args.launcher, args.device):
        test(args.config, args.checkpoint, args.work_dir, options.overrides(args), args.flips)
    return 0
