"""What a check sees of the git directory: the project's history, and none of our records."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from smithgit import files
from smithgit.git.checkout import Checkout, holding

PROJECT_REFS = ("refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
# These hold our files, name our refs, or must take writes. What git needs of them is shown in
# part, or replaced.
WITHHELD = "smith refs packed-refs reftable logs info worktrees lfs FETCH_HEAD".split()
PARTS = """
    info/exclude info/attributes info/grafts info/sparse-checkout logs/HEAD lfs/objects
    """.split()
# Without these of the user's settings, git finds changes that are none, or cannot commit in a test.
CARRIED = (
    r"^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol)|safe\.directory"
    r"|filter\.lfs\.(clean|smudge|process|required))$"
)


def readable(checkout: Checkout) -> Iterator[Path]:
    """Named one by one, so that what appears in the git directory later stays out of sight."""
    # People keep the worktrees of a bare repository inside it.
    roots = [Path(worktree.root) for worktree in checkout.worktrees()]
    holders = {folder for root in roots for folder in (root, *root.parents)}
    for folder in _git_dirs(checkout):
        for entry in set(folder.iterdir()) - holders:
            is_withheld = entry.name.partition(".")[0] in WITHHELD or entry.suffix == ".lock"
            if not is_withheld and (entry.is_file() or entry.is_dir()):
                yield entry
        yield from (folder / part for part in PARTS)
    yield from _object_stores(checkout)
    yield from _submodule_pointers(checkout)


def users_config(checkout: Checkout) -> bytes:
    """A .gitconfig with no credential, URL or alias."""
    text = ""
    for key, value in checkout.git.settings(CARRIED, "--global", "--includes"):
        section, _, name = key.rpartition(".")
        quoted = value.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
        text += f'[{section}]\n{name} = "{quoted}"\n'
    return os.fsencode(text)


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


def _object_stores(checkout: Checkout) -> list[Path]:
    """The clone's own, those that it borrows from, and those that they borrow from."""
    stores = [Path(checkout.common_dir, "objects").resolve()]
    for store in stores:
        lines = os.fsdecode(files.read(store / "info/alternates") or b"").splitlines()
        stores += {(store / line).resolve() for line in lines}.difference(stores)
    return stores


def _submodule_pointers(checkout: Checkout) -> Iterator[Path]:
    for path in checkout.submodules():
        pointer = Path(checkout.root, path, ".git")
        if pointer == pointer.resolve():
            yield pointer
            inner = holding(str(pointer.parent))
            # A git directory elsewhere may be a check's work, and git would obey its config.
            if inner and Path(checkout.git_dir, "modules") in Path(inner.git_dir).parents:
                yield from _submodule_pointers(inner)


def _git_dirs(checkout: Checkout) -> set[Path]:
    return {Path(checkout.common_dir), Path(checkout.git_dir)}
