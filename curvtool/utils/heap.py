"""How glibc's allocator treats the memory that arrays free. Other C libraries are left alone."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

# The options of `mallopt`, from malloc.h.
TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3
# The size up to which glibc itself comes to keep blocks in the heap.
BLOCK = 32 * 2**20


@contextmanager
def keeping_memory() -> Iterator[None]:
    """Freed memory stays with the process until the end.

    Otherwise a training step gives its memory back, and the next waits for each page again.
    """
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(MMAP_THRESHOLD, BLOCK)
    libc.mallopt(TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        libc.mallopt(TRIM_THRESHOLD, 2 * BLOCK)
        libc.malloc_trim(0)
