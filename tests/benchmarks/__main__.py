"""Runs the benchmarks: `python -m tests.benchmarks [NAME ...]`, with the wheel installed."""

import importlib
import os
import pkgutil
import platform
import sys
import tempfile
from pathlib import Path

from tests import benchmarks
from tests.benchmarks import harness
from tests.support import isolated_environment

NAMES = [
    module.name
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name != "harness" and not module.name.startswith("_")
]


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no benchmark named {unknown.pop()}; choose from: {', '.join(NAMES)}")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
    with tempfile.TemporaryDirectory() as scratch:
        environment = isolated_environment(Path(scratch).resolve() / "home")
        os.environ.clear()
        os.environ.update(environment, SMITH_TEST_SPAWN="1")
        for name in names or NAMES:
            benchmark = importlib.import_module(f"tests.benchmarks.{name}")
            print(f"\n{name}\n{getattr(benchmark, 'HEADER', harness.HEADER)}")
            benchmark.run(Path(scratch).resolve() / name)


main(sys.argv[1:])
