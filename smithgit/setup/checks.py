"""Proposes a project's checks from its files. A wrong guess would block `finish`, so it is shy."""

import glob
import json
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from smithgit import files

MANIFESTS = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"),
    "node": ("package.json",),
}
# By lock file: what runs one of the project's commands, and what installs exactly that file.
LOCKS = {
    "python": {
        "uv.lock": ("uv run ", "uv sync --frozen"),
        "poetry.lock": ("poetry run ", "poetry install"),
        "pdm.lock": ("pdm run ", "pdm sync"),
    },
    "node": {
        "pnpm-lock.yaml": ("pnpm run ", "pnpm install --frozen-lockfile"),
        "yarn.lock": ("yarn run ", "yarn install --frozen-lockfile"),
        "bun.lock": ("bun run ", "bun install --frozen-lockfile"),
        "bun.lockb": ("bun run ", "bun install --frozen-lockfile"),
        "package-lock.json": ("npm run ", "npm ci"),
    },
}
BY_MANIFEST = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew check",
    "mvnw": "./mvnw test",
    "mix.exs": "mix test",
}
PARTS = ("*backend*", "*frontend*", "server", "client", "api", "web")
# `npm init`'s placeholder, and scripts that rewrite files, never end, or need a running site.
UNFIT = re.compile(
    r"no test specified|--(fix|write|watch(All)?)(\s|$)|\bng test$|\bplaywright test|\bcypress "
)
WATCHES_OUTSIDE_CI = re.compile(r"\b(react-scripts|craco|react-app-rewired) test\b")


class Lock(NamedTuple):
    folder: Path
    runner: str
    install: str


def propose(root: Path) -> list[str]:
    """The project's own, or else those of its parts."""
    return own(root) or [
        f"cd {shlex.quote(part)} && {command}"
        for part in folders(root, PARTS)
        for command in own(root / part)
    ]


def folders(root: Path, patterns: Iterable[str]) -> list[str]:
    """Those that are there, in the order of the patterns. Only `*` is special in one."""
    globs = ("*".join(map(glob.escape, pattern.split("*"))) for pattern in patterns)
    found = (name for each in globs for name in sorted(glob.glob(each, root_dir=root)))
    return [name for name in dict.fromkeys(found) if (root / name).is_dir()]


def own(root: Path) -> list[str]:
    by_manifest = (command for name, command in BY_MANIFEST.items() if (root / name).is_file())
    return [*of(root, root, "python"), *of(root, root, "node"), *by_manifest] or list(_make(root))


def of(root: Path, folder: Path, toolchain: str) -> Iterator[str]:
    """One toolchain's checks, to be run in that folder of the project."""
    return (_python if toolchain == "python" else _node)(folder, runner(root, folder, toolchain))


def lock(root: Path, folder: Path, toolchain: str) -> Lock | None:
    """The folder's own, or else that of a workspace at the root."""
    known = LOCKS[toolchain]
    found = ((at, name) for at in (folder, root) for name in known if (at / name).is_file())
    return next((Lock(at, *known[name]) for at, name in found), None)


def runner(root: Path, folder: Path, toolchain: str) -> str:
    if locked := lock(root, folder, toolchain):
        return locked.runner
    return "npm run " if toolchain == "node" else ""


def says(path: Path, pattern: str) -> bool:
    content = files.read(path)
    if content is None:
        return False
    return bool(re.search(pattern, content.decode("utf-8-sig", "replace"), re.MULTILINE))


def _python(root: Path, runner: str) -> Iterator[str]:
    if _says(root, r"^\[tool\.ruff\b", "pyproject.toml") or _has(root, "ruff.toml", ".ruff.toml"):
        yield f"{runner}ruff check ."
    manifests = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt")
    configured = _says(root, r"^\[(tool[.:])?pytest\b", *manifests)
    required = _says(root, r"^[^#\n]*\bpytest\b", *manifests) and _has(root, "tests", "test")
    if configured or required or _has(root, "pytest.ini", "conftest.py", "tests/conftest.py"):
        yield f"{runner}pytest -q"


def _node(root: Path, runner: str) -> Iterator[str]:
    try:
        scripts = dict(json.loads(files.read(root / "package.json") or b"{}")["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return
    for name in ("lint", "typecheck", "test"):
        script = str(scripts.get(name) or "")
        if script and not UNFIT.search(script):
            command = "npm test" if runner + name == "npm run test" else runner + name
            yield f"CI=true {command}" if WATCHES_OUTSIDE_CI.search(script) else command


def _make(root: Path) -> Iterator[str]:
    for target in ("test", "check"):
        if _says(root, rf"^{target} *:(?!=)", "Makefile", "GNUmakefile"):
            yield f"make {target}"
            return


def _has(root: Path, *names: str) -> bool:
    return any((root / name).exists() for name in names)


def _says(root: Path, pattern: str, *names: str) -> bool:
    return any(says(path, pattern) for name in names for path in root.glob(name))
