"""What this computer's processor offers."""

import os
from pathlib import Path

MAX_THREADS = 8
# On x86 and on Arm. Without these, integers are no faster than floats.
INT8_INSTRUCTIONS = {"avx2", "asimddp"}


def thread_count(share: float = 1.0) -> int:
    return min(MAX_THREADS, max(1, int(share * len(os.sched_getaffinity(0)))))


def has_fast_int8() -> bool:
    return not INT8_INSTRUCTIONS.isdisjoint(Path("/proc/cpuinfo").read_text().split())
