"""The files that init drafts for a project to commit. A person's own text is never replaced."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from smithgit import config, files
from smithgit.git.checkout import Checkout
from smithgit.setup import checks, edits
from smithgit.setup.edits import Edit
from smithgit.workflow import CONSTITUTION

CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
SECTION = "instructions.md"
PROPOSED = re.compile(rb"^(# )?checks:.*(\n  - .*)*", re.MULTILINE)
IMPORTS_AGENTS = re.compile(rb"(?<![\w`])@(\.\.?/)?AGENTS\.md\b")


def drafting(checkout: Checkout) -> Iterator[Edit]:
    root = Path(checkout.root)
    drafts = {config.PATH: drafted_config(root), CONSTITUTION: _draft("constitution.md")}
    for name, content in drafts.items():
        if not os.path.lexists(root / name):
            yield edits.Write(_copy(checkout, name), content)
            yield edits.Write(root / name, content)
    for path in _instruction_files(checkout):
        yield from edits.appending(path, _draft(SECTION))
    if not _copy(checkout, SECTION).exists():
        yield edits.Write(_copy(checkout, SECTION), _draft(SECTION))


def refreshing(checkout: Checkout) -> tuple[list[Edit], list[str]]:
    """Merges what is new in each draft into its file. Names those whose own edits clash."""
    root, planned, clashes = Path(checkout.root), list[Edit](), []
    targets = [(name, root / name) for name in (config.PATH, CONSTITUTION)]
    for name, path in targets + [(SECTION, path) for path in _instruction_files(checkout)]:
        old, present = files.read(_copy(checkout, name)), files.read(path)
        if old is None or present is None:
            continue
        proposed = PROPOSED.search(old)  # an update proposes no new checks
        new = _draft(Path(name).name).replace(b"@CHECKS@", proposed[0] if proposed else b"")
        if new == old:
            continue
        merged = _merged(checkout, present, old, new)
        if merged is None:
            clashes.append(checkout.relative(str(path)))
        else:
            planned += [*edits.writing(path, merged), edits.Write(_copy(checkout, name), new)]
    return planned, clashes


def _merged(checkout: Checkout, present: bytes, old: bytes, new: bytes) -> bytes | None:
    if b"\r\n" in present:
        old, new = edits.crlf(old), edits.crlf(new)
    if old in present:
        return present.replace(old, new, 1)
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{name}" for name in ("present", "old", "new")]
        edits.apply(map(edits.Write, map(Path, paths), (present, old, new)))
        done = checkout.git.run("merge-file", "--stdout", *paths)
    return None if done.status else done.stdout


def withdrawing(checkout: Checkout) -> Iterator[Edit]:
    """Takes back each draft that has been neither edited nor added to git."""
    root, section = Path(checkout.root), files.read(_copy(checkout, SECTION)) or _draft(SECTION)
    for name in (config.PATH, CONSTITUTION):
        drafted = files.read(_copy(checkout, name))
        unedited = drafted and drafted == files.read(root / name)
        if unedited and edits.in_index(checkout, root / name) is None:
            yield edits.Delete(root / name, root)
    for path in _inside(root, [root / name for name in (*CLAUDE_FILES, "AGENTS.md")]):
        if section.splitlines()[0] not in (edits.in_index(checkout, path) or b""):
            yield from edits.cutting(path, section)


def forgetting(checkout: Checkout) -> Iterator[Edit]:
    for name in (config.PATH, CONSTITUTION, SECTION):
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


def drafted_config(root: Path) -> bytes:
    lines = [f"  - {json.dumps(command)}" for command in checks.propose(root)]
    proposed = "\n".join(["checks:", *lines]) if lines else '# checks: ["make test"]'
    return _draft("config.yaml").replace(b"@CHECKS@", proposed.encode())


def _draft(name: str) -> bytes:
    return Path(__file__).with_name("drafts").joinpath(name).read_bytes()


def _copy(checkout: Checkout, name: str) -> Path:
    """Where the draft is remembered, to tell later whether the person has edited it."""
    return Path(checkout.local_dir, "drafts", Path(name).name)
