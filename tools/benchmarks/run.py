"""Time curvtool beside its peers, and print the table of docs/speed.md.

Reads DRIVE from $CURVTOOL_DATA. Progress goes to stderr, and the table to stdout.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from timing import Row, Timer, duration, markdown

# For each name: a function that takes a `Bench` and yields rows, and the options that it takes.
BENCHMARKS = {
    "fit": ("commands.fit", "release"),
    "training": ("training.million_pixels", "config", "compile"),
    "predict": ("predict.one_image",),
    "folder": ("predict.folder",),
    "startup": ("commands.startup",),
    "huge": ("commands.huge",),
    "measure": ("masks.measuring",),
    "evaluate": ("masks.scoring",),
    "odos": ("odos.odos",),
}
# PyTorch reads these when it starts. They leave it no bfloat16, as on most laptops.
AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "CUDA_VISIBLE_DEVICES": ""}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    names = ", ".join(BENCHMARKS)
    add("names", nargs="*", metavar="NAME", default=list(BENCHMARKS), help=f"by default {names}")
    add("--model", type=Path, help="fitted to DRIVE (default: fit's network, with random weights)")
    add("--release", metavar="COMMAND", help="for `fit`: an earlier curvtool to time beside this")
    add("--repeats", type=int, default=3)
    add("--cpu", action="store_true", help="take CPU time, on a busy machine; use one thread")
    add("--avx2", action="store_true", help="then time it all again, in float32 on AVX2")
    add("--config", help="whose segmenter `training` times (default: fit's network)")
    add("--compile", action="store_true", help="for `training`: use torch.compile")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]}: there are {names}")
    return args


def report(args: argparse.Namespace) -> str:
    import torch
    from bench import Bench

    from curvtool.utils.device import default_device, has_bfloat16
    from curvtool.utils.heap import keep_freed_memory

    keep_freed_memory()  # As the commands do. It holds for the process, so the peers gain too.
    timer = Timer(args.repeats, args.cpu)
    table: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        bench = Bench(timer, Path(scratch), args.model)
        for name in args.names:
            place, *options = BENCHMARKS[name]
            module, function = place.split(".")
            bench.empty_cache()
            start, benchmark = timer.now(), getattr(import_module(module), function)
            rows = list(benchmark(bench, *(getattr(args, option) for option in options)))
            print(f"{name}, in {duration(timer.now() - start)}:\n{markdown(rows)}")
            table += rows

    device = default_device()
    return (
        f"PyTorch {torch.__version__} on {device}, {torch.backends.cpu.get_cpu_capability()}, "
        f"{torch.get_num_threads()} threads, "
        f"{'bfloat16' if has_bfloat16(device.type) else 'float32'}; "
        f"{'CPU' if args.cpu else 'wall-clock'} time, --repeats {args.repeats}.\n\n"
        f"{markdown(table)}\n"
    )


def main() -> int:
    args = parse_arguments()
    print(report(args), flush=True)
    if not args.avx2:
        return 0
    again = [argument for argument in sys.argv if argument != "--avx2"]
    return subprocess.call([sys.executable, *again], env=os.environ | AVX2)


if __name__ == "__main__":
    sys.exit(main())
