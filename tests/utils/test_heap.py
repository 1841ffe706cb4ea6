import platform
import subprocess
import sys
from pathlib import Path

import pytest

import curvtool

# Prints the resident megabytes after 200 are freed, before a command has run and after.
SCRIPT = """
from curvtool.cli.main import main
def show():
    [b"x" * 10_000_000 for _ in range(20)]
    print(int(open("/proc/self/status").read().split("VmRSS:")[1].split()[0]) // 1000)
show()
main(["evaluate", "missing", "missing"])
show()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is told anything")
def test_a_command_keeps_the_memory_that_it_frees():
    before, after = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT]).split())
    assert after - before > 150


def test_only_curvtools_own_processes_tune_the_allocator():
    sources = Path(curvtool.__file__).parent.rglob("*.py")
    users = {path.stem for path in sources if "keep_freed_memory" in path.read_text("utf-8")}
    assert users == {"heap", "main", "workers", "annotate_worker"}
