"""Options that several commands share."""

import argparse
import math
from importlib import import_module
from typing import Any

from curvtool.errors import InputError
from curvtool.imaging.selection import STACKS, Selection


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
    return float(text)


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--channel",
        metavar="N|NAME",
        help="the channel to read: its number, from 1 as in Fiji, or a name such as DAPI or green",
    )
    parser.add_argument(
        "--stack",
        choices=STACKS,
        help="project a file's slices or frames (max, min, mean), or take each in turn",
    )


def selection(args: argparse.Namespace) -> Selection:
    return Selection(args.channel, args.stack)


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or a packaged one such as drive/yolo_fast")
    parser.add_argument("--work-dir", metavar="DIR", help="default: work_dirs/<dataset>/<method>")
    add_overrides(parser)


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="override entries of the config, such as background.type=MedianBackground",
    )


def overrides(args: argparse.Namespace) -> dict[str, Any]:
    from curvtool.pipeline.config import parse_option

    return dict(parse_option(text) for text in args.cfg_options)


def add_launcher(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--launcher",
        choices=["none", "pytorch", "slurm"],
        default="none",
        help="pytorch under torchrun, slurm under srun",
    )
    parser.add_argument(
        "--device", help="cpu, cuda, cuda:N or mps; default: cuda if there is one, else cpu"
    )


def add_plugins(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE",
        help="import a module that the model needs",
    )


def import_plugins(args: argparse.Namespace) -> None:
    for name in args.plugin:
        try:
            import_module(name)
        except ImportError as error:
            raise InputError(f"--plugin {name}: {error}; is its folder on PYTHONPATH?") from error


def add_adjustments(parser: argparse.ArgumentParser) -> None:
    for name, meaning in (
        ("--width-scale", "make masks X times as wide"),
        ("--sensitivity", "above 1 finds fainter curves, below 1 only clearer ones"),
    ):
        text = f"{meaning} (default: the model's, at first 1)"
        parser.add_argument(name, type=positive, metavar="X", help=text)


def adjust(predictor: Any, args: argparse.Namespace) -> None:
    for name in ("width_scale", "sensitivity"):
        if getattr(args, name) is not None:
            setattr(predictor, name, getattr(args, name))
