"""What a check sees of the git directory: the project's history, and none of our records."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from smithgit import files
from smithgit.git.checkout import Checkout

PROJECT_REFS = ("refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
# These hold our files, or name our refs. What git needs of them is shown in part, or replaced.
WITHHELD = ("smith", "refs", "packed-refs", "reftable", "logs", "info", "worktrees", "FETCH_HEAD")
PARTS = ("info/exclude", "info/attributes", "info/grafts", "info/sparse-checkout", "logs/HEAD")


def readable(checkout: Checkout) -> Iterator[Path]:
    """Named one by one, so that what appears in the git directory later stays out of sight."""
    for folder in _git_dirs(checkout):
        for entry in folder.iterdir():
            is_withheld = entry.name.partition(".")[0] in WITHHELD or entry.suffix == ".lock"
            if not is_withheld and (entry.is_file() or entry.is_dir()):
                yield entry
        yield from (folder / part for part in PARTS)
    objects = Path(checkout.common_dir, "objects")
    borrowed = os.fsdecode(files.read(objects / "info/alternates") or b"")
    yield from ((objects / line).resolve() for line in borrowed.splitlines())
    if os.path.exists(f"{checkout.root}/.gitmodules"):
        entries = checkout.git.fields("ls-files", "--stage", "-z")
        names = (entry.partition("\t")[2] for entry in entries if entry.startswith("160000 "))
        pointers = (Path(checkout.root, name, ".git") for name in names)
        yield from (pointer for pointer in pointers if pointer == pointer.resolve())


def stand_ins(checkout: Checkout, spare: Path) -> dict[Path, Path]:
    """Write the project's refs as they are now into ``spare``. Gives the place of each part."""
    common = Path(checkout.common_dir)
    (spare / "refs").mkdir()
    fields = "--format=%(objectname) %(refname) %(symref)"
    packed = []
    for line in filter(None, checkout.git("for-each-ref", fields, *PROJECT_REFS).split("\n")):
        id, name, target = line.split(" ")
        if target:
            files.replace(spare / name, os.fsencode(f"ref: {target}\n"))
        else:
            packed.append(f"{id} {name}\n")
    (spare / "packed-refs").write_bytes(os.fsencode("".join(packed)))
    places = [common / "refs", common / "packed-refs"]
    if (common / "reftable").exists():
        places += _without_reftable(checkout, spare)
    return {place: spare / place.relative_to(common) for place in places}


def _without_reftable(checkout: Checkout, spare: Path) -> Iterator[Path]:
    """One table holds refs of every kind, so git is told that this clone keeps them in files."""
    common = Path(checkout.common_dir)
    shutil.copyfile(common / "config", spare / "config")
    checkout.git("config", "--file", str(spare / "config"), "--unset-all", "extensions.refStorage")
    yield common / "config"
    for folder in _git_dirs(checkout):
        git = checkout.git.with_env({"GIT_DIR": str(folder)})
        branch = git.maybe("symbolic-ref", "--quiet", "HEAD")
        head = f"ref: {branch}" if branch else git("rev-parse", "HEAD")
        copy = spare / folder.relative_to(common)
        files.replace(copy / "HEAD", os.fsencode(f"{head}\n"))
        (copy / "reftable").mkdir()
        yield from (folder / "HEAD", folder / "reftable")


def _git_dirs(checkout: Checkout) -> set[Path]:
    return {Path(checkout.common_dir), Path(checkout.git_dir)}
