"""Build the stages that a config needs, train its segmenter, and test it."""

import argparse
import json

from curvtool.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_config_arguments(parser)
    parser.add_argument(
        "--resume",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="go on from an interrupted stage's checkpoint (the default), or start it again",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="list the stages as cached or missing"
    )
    parser.add_argument(
        "--print-config", action="store_true", help="print the config as it would run, and stop"
    )
    parser.add_argument("--no-test", action="store_true", help="leave the test set alone")
    options.add_launcher(parser)


def run(args: argparse.Namespace) -> int:
    from curvtool.apis.train import make_plan, train
    from curvtool.engine.ranks import launched
    from curvtool.pipeline.effective import effective_config
    from curvtool.utils.console import say

    with launched(args.launcher, args.device):
        if args.print_config:
            config = effective_config(make_plan(args.config, options.overrides(args)))
            say(json.dumps(config, indent=2))
        elif args.dry_run:
            for step in make_plan(args.config, options.overrides(args)).steps.values():
                state = "cached" if step.is_cached else "missing"
                say(f"{step.name:<14} {state:<8} {step.folder.name}")
        else:
            train(
                args.config, args.work_dir, options.overrides(args), args.resume, not args.no_test
            )
    return 0
