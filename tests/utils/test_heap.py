import platform
import subprocess
import sys

import pytest

# Prints the resident megabytes after 200 are freed inside the block, and after the block.
SCRIPT = """
from curvtool.utils.heap import keeping_memory
def show(): print(int(open("/proc/self/status").read().split("VmRSS:")[1].split()[0]) // 1000)
with keeping_memory():
    [b"x" * 10_000_000 for _ in range(20)]
    show()
show()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is told anything")
def test_freed_memory_is_kept_inside_the_block_and_given_back_after_it():
    inside, after = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT]).split())
    assert inside - after > 150
