"""Lists trees, and checks any mix of their files out in a throwaway repository."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smithgit.git import alternates, index, objects
from smithgit.git.checkout import Checkout, rooted_at
from smithgit.git.program import Git
from smithgit.support.errors import SmithError

REGULAR, SUBMODULE = "100644", "160000"


class File(NamedTuple):
    mode: str
    id: str
    content: bytes | None = None  # only for a blob that the clone does not hold


Files = Mapping[str, File]


def tree_id(checkout: Checkout, name: str) -> str:
    if not (found := checkout.git.object_id(f"{name}^{{tree}}")):
        raise SmithError(f"{name!r} names no commit or tree", "check its spelling, or fetch it")
    return found


def listing(checkout: Checkout, tree: str) -> dict[str, File]:
    """Every file by its path, with those of the submodules that are checked out."""
    found: dict[str, File] = {}
    for path, (mode, _, id) in objects.files_in(checkout.git, tree):
        inner = _submodule(checkout, path) if mode == SUBMODULE else None
        if inner and inner.git.maybe("cat-file", "-e", id) is not None:
            found |= {f"{path}/{name}": file for name, file in listing(inner, id).items()}
        else:
            found[path] = File(mode, id)
    return found


def contents(checkout: Checkout, files: Iterable[File]) -> dict[str, bytes]:
    """The files' contents, by blob id. A submodule's files are left out."""
    ids = sorted({file.id for file in files})
    return {each.id: each.content for each in objects.read(checkout, ids) if each}


def mentioning(checkout: Checkout, tree: str, word: str) -> list[str]:
    """The text files of a tree that hold this word."""
    found = checkout.git.maybe("grep", "-lzwFI", "--no-color", "-e", word, tree, "--") or ""
    return [name.partition(":")[2] for name in found.split("\0") if name]


def untracked(checkout: Checkout) -> set[str]:
    """Ignored or not. A folder stands for all that is in it."""
    query = ("ls-files", "--others", "--directory", "-z")
    ignored = checkout.git.fields(*query, "--ignored", "--exclude-standard")  # within new folders
    return {path.rstrip("/") for path in (*checkout.git.fields(*query), *ignored)}


def object_stores(checkout: Checkout) -> list[Path]:
    stores = alternates.object_stores(checkout)
    for path in checkout.submodules():
        if inner := _submodule(checkout, path):
            stores += object_stores(inner)
    return stores


def _submodule(checkout: Checkout, path: str) -> Checkout | None:
    """The submodule at this path, if its git directory is inside the clone's.

    One elsewhere may have been written by a check, and git would obey its config.
    """
    inner = rooted_at(f"{checkout.root}/{path}")
    return inner if inner and Path(checkout.common_dir) in Path(inner.git_dir).parents else None


class Scratch:
    """Borrows a clone's objects and copies its refs, so that nothing done here reaches it.

    Every call names the git directory: code that ran in ``root`` may have rewritten its `.git`.
    """

    def __init__(self, source: Checkout, git_dir: Path, root: Path, head: str) -> None:
        self._git_dir, self._root = git_dir, root
        root.mkdir(parents=True)
        Git(str(git_dir.parent), {"GIT_DEFAULT_REF_FORMAT": "files"})(
            "init", "--quiet", "--bare", "--template=", "--object-format=sha1", str(git_dir)
        )
        (git_dir / "hooks").mkdir()  # a check that installs a hook expects it
        self._git = Git(str(root), {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)})
        stores = "".join(f"{store}\n" for store in object_stores(source))
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(stores))
        kinds = ("refs/heads", "refs/tags", "refs/remotes")
        refs = source.git.run("for-each-ref", "--format=%(objectname) %(refname)", *kinds)
        (git_dir / "packed-refs").write_bytes(refs.stdout)
        if commit := source.git.object_id(f"{head}^{{commit}}") or source.head():
            (git_dir / "HEAD").write_text(f"{commit}\n")
        if source.shallow_ends():
            shutil.copy(f"{source.common_dir}/shallow", git_dir)
        self._git("config", "core.bare", "false")
        self._git("config", "core.fsmonitor", "false")
        self._git("config", "lfs.storage", f"{source.common_dir}/lfs")

    def check_out(self, files: Files, keep: Iterable[str] = ()) -> None:
        """Leave exactly these files, and the paths in ``keep``. Equal files are not touched."""
        if self._root.is_symlink():
            self._root.unlink()
        self._root.mkdir(exist_ok=True)
        for file in files.values():
            if file.content is not None:
                self._git("hash-object", "-w", "--stdin", stdin=file.content)
        (self._git_dir / "draft").unlink(missing_ok=True)
        draft = self._git.with_env({"GIT_INDEX_FILE": str(self._git_dir / "draft")})
        index.set_entries(draft, {path: f"{file.mode} {file.id}" for path, file in files.items()})
        self._git("read-tree", "--reset", "-u", "--no-recurse-submodules", draft("write-tree"))
        kept = [f"/{path}" for path in keep]
        self._git("clean", "-ffdxq", *(f"--exclude={path}" for path in kept))
        (self._git_dir / "info").mkdir(exist_ok=True)
        (self._git_dir / "info/exclude").write_bytes(os.fsencode("\n".join(kept)))
        pointer = self._root / ".git"
        if not os.path.lexists(pointer):
            pointer.write_bytes(os.fsencode(f"gitdir: {self._git_dir}\n"))

    def set_times(self, seconds: Mapping[str, int]) -> None:
        """Set modification times, and tell git, or its next checkout would rewrite the files."""
        for path, time in seconds.items():
            with suppress(FileNotFoundError):
                if os.lstat(full := f"{self._root}/{path}").st_mtime != time:
                    os.utime(full, (time, time), follow_symlinks=False)
        if seconds:
            index.refresh(self._git)
