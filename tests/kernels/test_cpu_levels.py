"""The choice of precompiled machine code by the host's processor features."""

import pytest

from namkosh.kernels import cpu_levels

NEHALEM = "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3"
HASWELL = f"{NEHALEM} avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("neon", "generic"),
        (f"{NEHALEM} avx", "x86-64-v2"),
        (HASWELL, "x86-64-v3"),
        (f"{HASWELL} avx512f avx512cd", "x86-64-v3"),
        (f"{HASWELL} avx512f avx512cd avx512bw avx512dq avx512vl", "x86-64-v4"),
    ],
)
def test_best_level_needs_all_of_its_features(monkeypatch, features, expected):
    monkeypatch.setattr(cpu_levels.binding, "get_host_cpu_features", lambda: dict.fromkeys(features.split(), True))
    assert cpu_levels.list_supported_levels.__wrapped__()[0] == expected
