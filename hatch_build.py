"""The build hook that compiles the kernels into the wheel, so that the first run starts at once.

Numba compiles a kernel for the argument types that it is called with. So the hook runs this file as a script, once for
each processor level, and packs the cache entries that the script's workload leaves. They are used only on a host that
has that level and the same Python and Numba. Anywhere else, Namkosh compiles at run time.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT_DIRECTORY = Path(__file__).parent
PORTABLE_LEVEL = "x86-64-v3"
"""Built beside any better level, since an image is often built on one machine and run on another."""


class PrecompileHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._directory = Path(tempfile.mkdtemp())
        if version == "editable":  # Its kernels change with the source.
            return
        supported_levels = subprocess.check_output(_get_command("levels"), env=_get_environment(), text=True).split()
        processes = {}
        for level in {supported_levels[0], PORTABLE_LEVEL}.intersection(supported_levels):
            target = {
                "NUMBA_CPU_NAME": level,
                "NUMBA_CPU_FEATURES": "",
                "NUMBA_CACHE_DIR": str(self._directory / level),
            }
            processes[level] = subprocess.Popen(_get_command("workload"), env=_get_environment() | target)
        exit_codes = {level: process.wait() for level, process in processes.items()}
        for level, exit_code in exit_codes.items():
            if exit_code:
                raise RuntimeError(f"compiling the kernels for {level} failed with exit code {exit_code}")
            for path in (self._directory / level).rglob("*.kernel"):
                build_data["force_include"][str(path)] = f"namkosh/kernels/precompiled/{level}/{path.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._directory)


def _get_command(task: str) -> list[str]:
    return [sys.executable, "-B", __file__, task]


def _get_environment() -> dict[str, str]:
    """Return this environment with the source tree importable, and without the user's settings for Numba."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    import_paths = [str(ROOT_DIRECTORY / "src"), *filter(None, [environment.get("PYTHONPATH")])]
    return environment | {"PYTHONPATH": os.pathsep.join(import_paths)}


def run_workload() -> None:
    """Call every kernel that the bundled models and the service use."""
    import namkosh
    from namkosh.server.json_structure import measure_json
    from namkosh.server.json_unescape import unescape_json

    example_path = ROOT_DIRECTORY / "examples" / "news.txt"
    texts = example_path.read_text(encoding="utf-8").splitlines()
    texts += ["\n".join(texts), "এ.কে. ফজলুল হক গতকাল\nরংপুরে যান।", "यू.एस. से दिल्लीमें आए।", "Dhaka", ""]
    for options in ({}, {"nested": True}, {"names": {"Dhaka": "LOC", "রংপুর": "LOC"}}):
        model = namkosh.load(**options)
        for text in texts:
            model.tag(text)
        list(model.tag_many(texts, dates=["2024-05-08"] * len(texts)))
    namkosh.load("brx").tag(texts[3])
    with tempfile.TemporaryDirectory() as directory:
        namkosh.tag_files(example_path, output=Path(directory, "entities.jsonl"))
        namkosh.count(example_path, report=Path(directory, "report.html"))
    namkosh.open_kb().find("ঢাকা")
    unescape_json(b"{}")
    measure_json(b"{}")


if __name__ == "__main__":
    if sys.argv[1] == "levels":
        from namkosh.kernels.cpu_levels import list_supported_levels

        print(*list_supported_levels())
    else:
        run_workload()
