"""What this computer's processor offers."""

import os
from functools import cache
from pathlib import Path

MAX_THREADS = 8
# On x86 and on Arm. Without these, integers are no faster than floats.
INT8_INSTRUCTIONS = frozenset({"avx2", "asimddp"})
# Other processors emulate bfloat16, which is slower than floats.
BFLOAT16_INSTRUCTIONS = frozenset({"avx512_bf16", "amx_bf16"})


def thread_count(share: float = 1.0) -> int:
    return min(MAX_THREADS, max(1, int(share * len(os.sched_getaffinity(0)))))


def has_fast_int8() -> bool:
    return _has_any(INT8_INSTRUCTIONS)


def has_fast_bfloat16() -> bool:
    return _has_any(BFLOAT16_INSTRUCTIONS)


@cache
def _has_any(instructions: frozenset[str]) -> bool:
    return not instructions.isdisjoint(Path("/proc/cpuinfo").read_text().split())
