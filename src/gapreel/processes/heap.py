"""Keeping this process's heap no larger than what is in use."""

from __future__ import annotations

import ctypes
import gc
import mmap
import re
import sys
from pathlib import Path

_M_ARENA_MAX = -8
_HEAP = re.compile(rb"^(\w+)-(\w+) .* \[heap\]$", re.MULTILINE)


def _glibc(name: str, *arguments: int | ctypes.c_size_t) -> None:
    """Other C libraries lack these, and return large blocks by themselves."""
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def use_one_heap() -> None:
    """Else each thread gets a heap of its own, whose free end cannot be given back."""
    _glibc("mallopt", _M_ARENA_MAX, 1)


def trim() -> None:
    """Return the heap's free pages to the system."""
    _glibc("malloc_trim", 0)


def give_back() -> None:
    """Free what lies in reference cycles, and trim the heap for good."""
    gc.collect()
    trim()
    if sys.platform == "linux":
        # x264 and NumPy ask for huge pages, so the kernel would soon fill the holes again.
        for bounds in _HEAP.findall(Path("/proc/self/maps").read_bytes()):
            start, end = (int(bound, 16) for bound in bounds)
            _glibc("madvise", *map(ctypes.c_size_t, (start, end - start)), mmap.MADV_NOHUGEPAGE)
