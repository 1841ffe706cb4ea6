"""Time curvtool beside its peers, and print the tables of docs/speed.md.

Reads DRIVE from $CURVTOOL_DATA. Progress goes to stderr, and the tables to stdout.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from timing import Row, Timer, duration, markdown

TARGETS, SCALING, PEAK = "Beside peers", "Ten times the work", "Arithmetic"
OTHER, PARTS = "Other inputs", "Other parts"
# For each name: its table, its function, and the options that the function takes.
USUAL = {
    "predict": (TARGETS, "predict.one_image"),
    "folder": (TARGETS, "predict.folder"),
    "evaluate": (TARGETS, "evaluate.drive"),
    "steps": (TARGETS, "steps.small"),
    "startup": (TARGETS, "commands.startup"),
    "odos": (TARGETS, "odos.odos"),
    "growth": (TARGETS, "growth.growth"),
    "fit-training": (TARGETS, "segmenter.fit_network"),
    "training": (TARGETS, "segmenter.training", "config", "compile"),
    "pixels": (SCALING, "scaling.pixels"),
    "images": (SCALING, "scaling.images"),
    "peak": (PEAK, "peak.arithmetic", "per_cycle"),
}
EXTRA = {
    "other-folders": (OTHER, "predict.other_folders"),
    "other-masks": (OTHER, "evaluate.others"),
    "large-steps": (OTHER, "steps.large"),
    "interfaces": ("Commands", "commands.interfaces"),
    "fit": ("Commands", "commands.fit"),
    "classical": (PARTS, "features.classical"),
    "learned": (PARTS, "features.learned"),
    "analysis": (PARTS, "features.analysis"),
    "export": (PARTS, "features.exporting"),
    "huge": ("Huge images", "scaling.huge"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    names = f"by default {', '.join(USUAL)}; only when named, {', '.join(EXTRA)}"
    add("names", nargs="*", metavar="NAME", default=list(USUAL), help=names)
    add("--model", type=Path, help="fitted to DRIVE (default: fit's network, with random weights)")
    add("--repeats", type=int, default=3)
    add("--cpu", action="store_true", help="take CPU time, on a busy machine; use one thread")
    add("--config", default="drive/yolo_fast", help="whose segmenter `training` times")
    add("--compile", action="store_true", help="for `training`: use torch.compile")
    add("--per-cycle", type=int, default=64, help="for `peak`: a core's float32 FLOPs in a cycle")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in USUAL | EXTRA]:
        parser.error(f"no benchmark is named {unknown[0]}: {names}")
    return args


def main() -> None:
    args = parse_arguments()
    import torch
    from bench import Bench

    from curvtool.utils.device import default_device, has_bfloat16

    timer = Timer(args.repeats, args.cpu)
    tables: dict[str, list[Row]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        os.environ["CURVTOOL_CACHE"] = str(Path(scratch, "cache"))
        bench = Bench(timer, Path(scratch), args.model)
        for name in args.names:
            table, place, *options = (USUAL | EXTRA)[name]
            module, function = place.split(".")
            start, benchmark = timer.now(), getattr(import_module(module), function)
            rows = list(benchmark(bench, *(getattr(args, option) for option in options)))
            print(f"{name}, in {duration(timer.now() - start)}:\n{markdown(rows)}")
            tables[table] += rows

    device = default_device()
    print(
        f"PyTorch {torch.__version__} on {device}, {torch.get_num_threads()} threads, "
        f"{'bfloat16' if has_bfloat16(device.type) else 'float32'}; "
        f"{'CPU' if args.cpu else 'wall-clock'} time, --repeats {args.repeats}."
    )
    for title, rows in tables.items():
        print(f"\n### {title}\n\n{markdown(rows)}")


if __name__ == "__main__":
    main()
