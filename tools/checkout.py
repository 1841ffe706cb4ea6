"""Runs a command of curvtool from a checkout, under its `.venv` if this Python lacks curvtool."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

VENV = Path(__file__).resolve().parents[1] / ".venv"


def run(command: str) -> None:
    python = VENV / "bin" / "python"
    is_installed = find_spec("curvtool") and find_spec("mmengine")
    if not is_installed and python.exists() and Path(sys.prefix).resolve() != VENV.resolve():
        os.execv(python, [str(python), *sys.argv])
    from curvtool.cli.main import main

    sys.exit(main([command, *sys.argv[1:]]))
