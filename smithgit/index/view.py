"""Brings the cache up to date with one worktree, and shows it only that worktree's part."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple, TypeVar

from smithgit.git.checkout import Checkout
from smithgit.git.ids import blob_id
from smithgit.index import database, entries, history, listing, roles, words
from smithgit.index.database import Database
from smithgit.index.parsing.imports import Resolver
from smithgit.index.parsing.outline import Outline

T = TypeVar("T")
Progress = Callable[[int, int], None]  # files done, and files to do

SPARE_ENTRIES = 20_000  # beyond five for each file, the cache starts afresh
COMMITS_PER_FILE = 20  # that can be read in the time that one file is parsed


class File(NamedTuple):
    blob: str
    role: str
    path_row: int
    blob_row: int
    size: int  # in words


class Backlog(NamedTuple):
    paths: list[str]
    commits: list[str]

    @property
    def effort(self) -> int:
        return len(self.paths) + len(self.commits) // COMMITS_PER_FILE


class Index:
    """The worktree at one moment. ``files`` is complete once ``update`` has run."""

    def __init__(self, checkout: Checkout, db: Database) -> None:
        self.checkout = checkout
        self.db = db
        self._commits = history.ancestors(checkout)
        self._listing = listing.take(checkout)
        self._paths = self._path_rows([*self._listing.clean, *self._listing.edited])
        self._entries = entries.known(db)
        if len(self._entries) > 5 * len(self._paths) + SPARE_ENTRIES:
            raise database.Overgrown
        self._keys = {
            path: entries.key(path, blob)
            for path, blob in self._listing.clean.items()
            if self._paths[path][1] != roles.OUT
        }
        for path in self._listing.edited:
            if self._paths[path][1] != roles.OUT:
                self._read_edited(path)
        unparsed = [path for path, key in self._keys.items() if key not in self._entries]
        self.backlog = Backlog(unparsed, history.unread(db, self._commits))
        self._outlines: dict[str, Outline] = {}

    def update(self, progress: Progress | None = None) -> Index:
        if self.backlog.paths and len(self.backlog.commits) > COMMITS_PER_FILE:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor() as pool:  # git compares trees on another core meanwhile
                reading = pool.submit(history.read, self.checkout, self.backlog.commits)
                self._parse(progress)
                commits = reading.result()
        else:
            self._parse(progress)
            commits = history.read(self.checkout, self.backlog.commits)
        if commits:
            history.add(self.db, commits)
        if len(self.backlog.paths) > entries.BATCH_FILES:
            listing.settle(self.checkout)
        return self

    @cached_property
    def files(self) -> dict[str, File]:
        found = {}
        for path, key in self._keys.items():
            row, size, language = self._entries.get(key, (0, None, ""))
            if size is not None:
                path_row, role = self._paths[path]
                role = roles.CODE if language and role == roles.OTHER else role  # a script
                found[path] = File(key[:40], role, path_row, row, size)
        return found

    @property
    def edited(self) -> list[str]:
        return [path for path in self._listing.edited if path in self.files]

    @cached_property
    def changes(self) -> list[history.Change]:
        return history.changes(self.db, self._commits, self.files)

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = entries.outline_of(self.db, self.files[path].blob_row)
        return self._outlines[path]

    def imports(self, path: str) -> list[str]:
        """The project's files that this one imports."""
        return self._resolver.resolve(path, self.outline(path))

    def text(self, path: str) -> str:
        return (listing.content(self.checkout, path) or b"").decode(errors="replace")

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.files, self.text)

    def _path_rows(self, paths: Iterable[str]) -> dict[str, tuple[int, str]]:
        rows = self.db.execute("select key, id, role from paths")
        known = {os.fsdecode(key): (row, role) for key, row, role in rows}
        if new := [path for path in paths if path not in known]:
            with self.db.writing():
                for path in new:
                    folder, name = os.path.split(os.path.splitext(path)[0])
                    searched = [
                        " ".join(words.of(part.replace("-", "_"))) for part in (folder, name)
                    ]
                    role = roles.of_path(path)
                    known[path] = self.db.add("paths", os.fsencode(path), [role], searched), role
        return {path: known[path] for path in paths}

    def _read_edited(self, path: str) -> bytes | None:
        """Also notes the content's key, so that the two agree even if the file changes again."""
        content = listing.content(self.checkout, path)
        if content is None:
            self._keys.pop(path, None)
        else:
            self._keys[path] = entries.key(path, blob_id(content))
        return content

    def _parse(self, progress: Progress | None) -> None:
        clean = self._listing.clean
        keys = list({self._keys[path]: None for path in self.backlog.paths if path in clean})
        edited = [path for path in self.backlog.paths if path not in clean]
        before = len(self._entries)

        def add(batch: dict[str, bytes | None]) -> None:
            self._entries |= entries.add(self.db, batch)
            if progress:
                progress(len(self._entries) - before, len(keys) + len(edited))

        for batch in entries.stored(self.checkout, keys) if keys else ():
            add(batch)
        for start in range(0, len(edited), entries.BATCH_EDITED):
            read = {
                path: self._read_edited(path) for path in edited[start:][: entries.BATCH_EDITED]
            }
            add({self._keys[path]: data for path, data in read.items() if data is not None})


def consult(checkout: Checkout, job: Callable[[Index], T], progress: Progress | None = None) -> T:
    """Run ``job`` on an index that is up to date. After a rebuild it runs again."""
    return database.using(checkout, lambda db: job(Index(checkout, db).update(progress)))


def consult_if_warm(checkout: Checkout, job: Callable[[Index], T], effort: int) -> T | None:
    """The same, unless that takes longer than parsing ``effort`` files would."""

    def attempt(db: Database) -> T | None:
        index = Index(checkout, db)
        return job(index.update()) if index.backlog.effort <= effort else None

    return database.using(checkout, attempt)


def inspect(checkout: Checkout, job: Callable[[Index], T]) -> T:
    """Run ``job`` on the index as it stands, with its backlog left undone."""
    return database.using(checkout, lambda db: job(Index(checkout, db)))
