"""Limits what a check sees of the git directory: history, but no records or credentials."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from smithgit.git import alternates
from smithgit.git.checkout import Checkout, holding
from smithgit.git.untrusted_worktree import sealed
from smithgit.sandbox import settings
from smithgit.support import files

PROJECT_REFS = ("refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
# Anything else may contain our files, our ref names or a token, as a hook or a reflog can.
SHOWN = """
    HEAD commondir gitdir index shallow objects info/exclude info/attributes info/grafts
    info/sparse-checkout lfs/objects annex/objects
    """.split()
REFS = ("refs", "packed-refs", "reftable")
CONFIGS = ("config", "config.worktree")


def around(workspace: Path) -> Checkout | None:
    """The worktree that contains the workspace, if any, with git set to run none of its scripts."""
    holder = holding(str(workspace))
    return sealed(holder) if holder else None


def readable(checkout: Checkout) -> Iterator[Path]:
    """List the readable parts of the git directory, one by one so that new files stay hidden."""
    modules = list(_submodule_git_dirs(Path(checkout.git_dir, "modules")))
    for folder in (*_git_dirs(checkout), *modules):
        yield from (folder / part for part in SHOWN)
        yield from folder.glob("sharedindex.*")
    yield from (folder / part for folder in modules for part in REFS)
    yield from alternates.object_stores(checkout)
    yield from _submodule_pointers(checkout)


def configs(checkout: Checkout) -> list[Path]:
    folders = (*_git_dirs(checkout), *_submodule_git_dirs(Path(checkout.git_dir, "modules")))
    return [folder / name for folder in folders for name in CONFIGS if (folder / name).is_file()]


def write_substitutes(checkout: Checkout, substitutes: Path) -> dict[Path, Path]:
    """Write filtered copies of the refs and the config. Maps each real path to its copy."""
    common = Path(checkout.common_dir)
    (substitutes / "refs").mkdir()
    packed = []
    for line in filter(None, checkout.git.ref_listing(*PROJECT_REFS).split("\n")):
        id, name, target = line.split(" ")
        if target:
            files.replace(substitutes / name, os.fsencode(f"ref: {target}\n"))
        else:
            packed.append(f"{id} {name}\n")
    (substitutes / "packed-refs").write_bytes(os.fsencode("".join(packed)))
    places = [common / "refs", common / "packed-refs"]
    for file in configs(checkout):
        # One table holds refs of every kind, so git is told that this clone keeps them in files.
        without = "extensions.refstorage" if file.parent == common else ""
        content = settings.of_repository(checkout, file, without)
        files.replace(substitutes / file.relative_to(common), content)
        places.append(file)
    if (common / "reftable").exists():
        places += _without_reftable(checkout, substitutes)
    return {place: substitutes / place.relative_to(common) for place in places}


def _without_reftable(checkout: Checkout, substitutes: Path) -> Iterator[Path]:
    common = Path(checkout.common_dir)
    for folder in _git_dirs(checkout):
        git = checkout.git.with_env({"GIT_DIR": str(folder)})
        branch = git.symbolic_ref("HEAD")
        head = f"ref: {branch}" if branch else git.object_id("HEAD")
        copy = substitutes / folder.relative_to(common)
        files.replace(copy / "HEAD", os.fsencode(f"{head}\n"))
        (copy / "reftable").mkdir()
        yield from (folder / "HEAD", folder / "reftable")


def _submodule_pointers(checkout: Checkout) -> Iterator[Path]:
    for path in checkout.submodules():
        pointer = Path(checkout.root, path, ".git")
        if pointer == pointer.resolve():
            yield pointer
            inner = holding(str(pointer.parent))
            # A check may have made a git directory elsewhere, and git would obey its config.
            if inner and Path(checkout.git_dir, "modules") in Path(inner.git_dir).parents:
                yield from _submodule_pointers(sealed(inner))


def _submodule_git_dirs(folder: Path) -> Iterator[Path]:
    """Find submodules' git directories, including nested ones and names with slashes."""
    for entry in filter(Path.is_dir, folder.glob("*")):
        if (entry / "HEAD").is_file():
            yield entry
            yield from _submodule_git_dirs(entry / "modules")
        else:
            yield from _submodule_git_dirs(entry)


def _git_dirs(checkout: Checkout) -> set[Path]:
    return {Path(checkout.common_dir), Path(checkout.git_dir)}
