"""The processor levels for which a wheel holds precompiled kernels."""

from functools import cache
from pathlib import Path

from llvmlite import binding

PRECOMPILED_DIRECTORY = Path(__file__).with_name("precompiled")
"""Has a subdirectory for each level. It exists only in a built wheel."""
GENERIC_LEVEL = "generic"

_ADDED_FEATURES = {
    "x86-64-v2": "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3",
    "x86-64-v3": "avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
    "x86-64-v4": "avx512bw avx512cd avx512dq avx512f avx512vl",
}
"""What each level of the x86-64 psABI requires beyond the one before, in LLVM's names."""


@cache
def list_supported_levels() -> tuple[str, ...]:
    """Return the LLVM processor names whose code this host can run, best first."""
    host_features = binding.get_host_cpu_features()
    levels = [GENERIC_LEVEL]
    for level, features in _ADDED_FEATURES.items():
        if not all(map(host_features.get, features.split())):
            break
        levels.insert(0, level)
    return tuple(levels)
