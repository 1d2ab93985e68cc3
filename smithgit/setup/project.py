"""The files that init drafts for a project to commit. A person's own text is never replaced."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from smithgit import config, files
from smithgit.git.checkout import Checkout
from smithgit.setup import checks, edits
from smithgit.setup.edits import Edit

CONSTITUTION = ".specify/memory/constitution.md"
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
IMPORTS_AGENTS = re.compile(rb"(?<![\w`])@(\.\.?/)?AGENTS\.md\b")


def drafting(checkout: Checkout) -> Iterator[Edit]:
    root = Path(checkout.root)
    for name, content in ((config.PATH, _config(root)), (CONSTITUTION, _draft("constitution.md"))):
        if not os.path.lexists(root / name):
            yield edits.Write(_copy(checkout, name), content)
            yield edits.Write(root / name, content)
    for path in _instruction_files(checkout):
        yield from edits.appending(path, _draft("instructions.md"))


def withdrawing(checkout: Checkout) -> Iterator[Edit]:
    """Takes back each draft that has been neither edited nor added to git."""
    root, section = Path(checkout.root), _draft("instructions.md")
    for name in (config.PATH, CONSTITUTION):
        drafted = files.read(_copy(checkout, name))
        unedited = drafted and drafted == files.read(root / name)
        if unedited and edits.in_index(checkout, root / name) is None:
            yield edits.Delete(root / name, root)
    for path in _inside(root, [root / name for name in (*CLAUDE_FILES, "AGENTS.md")]):
        if section.splitlines()[0] not in (edits.in_index(checkout, path) or b""):
            yield from edits.cutting(path, section)


def forgetting(checkout: Checkout) -> Iterator[Edit]:
    for name in (config.PATH, CONSTITUTION):
        yield from edits.deleting(_copy(checkout, name), Path(checkout.local_dir))


def _instruction_files(checkout: Checkout) -> list[Path]:
    """The fewest files that put the section before every agent that the project writes for."""
    root = Path(checkout.root)
    agents = root / "AGENTS.md"
    claude = [root / name for name in CLAUDE_FILES if os.path.lexists(root / name)][:1]
    if not os.path.lexists(agents):
        first = agents if config.load(checkout)["agent"] == "codex" else root / CLAUDE_FILES[0]
        wanted = claude or [first]
    elif claude and not IMPORTS_AGENTS.search(files.read(claude[0]) or b""):
        wanted = [*claude, agents]
    else:
        wanted = [agents]  # Claude Code reads it too, through the import or for want of its own.
    # Lines of UTF-8 would spoil a file in UTF-16.
    return [path for path in _inside(root, wanted) if b"\0" not in (files.read(path) or b"")]


def _inside(root: Path, paths: list[Path]) -> list[Path]:
    """The files behind these paths. One outside the worktree serves other projects too."""
    real = dict.fromkeys(Path(os.path.realpath(path)) for path in paths)
    return [path for path in real if path.is_relative_to(root)]


def _config(root: Path) -> bytes:
    lines = [f"  - {json.dumps(command)}" for command in checks.propose(root)]
    proposed = "\n".join(["checks:", *lines]) if lines else '# checks: ["make test"]'
    return _draft("config.yaml").replace(b"@CHECKS@", proposed.encode())


def _draft(name: str) -> bytes:
    return Path(__file__).with_name("drafts").joinpath(name).read_bytes()


def _copy(checkout: Checkout, name: str) -> Path:
    """Where the draft is remembered, to tell later whether the person has edited it."""
    return Path(checkout.local_dir, "drafts", Path(name).name)
