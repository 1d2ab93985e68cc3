"""Proposes a project's checks from its files. A wrong guess would block `finish`, so it is shy."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from smithgit import files

PYTHON_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
NODE_MANAGERS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
BY_MANIFEST = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "gradlew": "./gradlew check",
    "mvnw": "./mvnw test",
    "mix.exs": "mix test",
}
PARTS = ("backend", "frontend", "server", "client", "api", "web")


def propose(root: Path) -> list[str]:
    """The project's own, or else those of its parts."""
    in_parts = (f"cd {part} && {command}" for part in PARTS for command in _own(root / part))
    return _own(root) or list(in_parts)


def _own(root: Path) -> list[str]:
    by_manifest = (command for name, command in BY_MANIFEST.items() if (root / name).is_file())
    return [*_python(root), *_node(root), *by_manifest] or list(_make(root))


def _python(root: Path) -> Iterator[str]:
    runner = next((run for lock, run in PYTHON_RUNNERS.items() if (root / lock).is_file()), "")
    if _says(root, r"^\[tool\.ruff\b", "pyproject.toml") or _has(root, "ruff.toml", ".ruff.toml"):
        yield f"{runner}ruff check ."
    manifests = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt")
    configured = _says(root, r"^\[(tool[.:])?pytest\b", *manifests)
    required = _says(root, r"^[^#\n]*\bpytest\b", *manifests) and _has(root, "tests", "test")
    if configured or required or _has(root, "pytest.ini", "conftest.py", "tests/conftest.py"):
        yield f"{runner}pytest -q"


def _node(root: Path) -> Iterator[str]:
    try:
        scripts = dict(json.loads(files.read(root / "package.json") or b"{}")["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return
    manager = next((name for lock, name in NODE_MANAGERS.items() if _has(root, lock)), "npm")
    for name in ("lint", "typecheck", "test"):
        # Not `npm init`'s placeholder, and nothing that rewrites files or never ends.
        script = str(scripts.get(name) or "")
        if script and not re.search(r"no test specified|--(fix|write|watch(All)?)(\s|$)", script):
            yield "npm test" if (manager, name) == ("npm", "test") else f"{manager} run {name}"


def _make(root: Path) -> Iterator[str]:
    for target in ("test", "check"):
        if _says(root, rf"^{target} *:(?!=)", "Makefile", "GNUmakefile"):
            yield f"make {target}"
            return


def _has(root: Path, *names: str) -> bool:
    return any((root / name).exists() for name in names)


def _says(root: Path, pattern: str, *globs: str) -> bool:
    found = (files.read(path) or b"" for glob in globs for path in root.glob(glob))
    texts = (content.decode("utf-8-sig", "replace") for content in found)
    return any(re.search(pattern, text, re.MULTILINE) for text in texts)
