"""How glibc's allocator treats the memory that arrays free. Other C libraries are left alone."""

import ctypes
import platform

# The options of `mallopt`, from malloc.h.
TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3
# The size up to which glibc itself comes to keep blocks in the heap.
BLOCK = 32 * 2**20


def keep_freed_memory() -> None:
    """Otherwise a training step gives its memory back, and the next waits for each page again.

    glibc cannot undo this, so it is only for processes that curvtool owns.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(MMAP_THRESHOLD, BLOCK)
        libc.mallopt(TRIM_THRESHOLD, -1)
