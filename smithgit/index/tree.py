"""What the cache knows of the files that git has staged, kept in one piece under their id.

Reading that piece is many times quicker than finding each file's rows again.
"""

from __future__ import annotations

import hashlib
import marshal
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from operator import itemgetter
from typing import Any, NamedTuple

from smithgit.index import entries, listing, roles
from smithgit.index.database import Database
from smithgit.index.entries import Entry

KEPT = 4  # trees, for worktrees that take turns


class File(NamedTuple):
    blob: str
    role: str
    path_row: int
    blob_row: int
    size: int  # in words


Row = tuple[str, str, int, int, int]  # a File as marshal can store it


class Files(Mapping[str, File]):
    """By path. A File is made only when it is asked for."""

    def __init__(self, rows: dict[str, Row]) -> None:
        self._rows = rows

    def __getitem__(self, path: str) -> File:
        return File(*self._rows[path])

    def __contains__(self, path: object) -> bool:
        return path in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, field: str) -> Iterator[tuple[str, Any]]:
        """Each path with one field of its File."""
        values = map(itemgetter(File._fields.index(field)), self._rows.values())
        return zip(self._rows, values, strict=True)

    def under(self, folders: Iterable[str]) -> list[str]:
        starts = tuple(f"{folder}/" if folder else "" for folder in folders)
        return [path for path in self._rows if path.startswith(starts)]

    def with_role(self, *wanted: str) -> list[str]:
        return [path for path, role in self.column("role") if role in wanted]


class Tree:
    """Depends on nothing in the worktree, so edits leave it valid."""

    def __init__(self, db: Database, staged: str) -> None:
        self._db = db
        self._id = hashlib.sha256(os.fsencode(staged)).hexdigest()
        self.rows: dict[str, Row] = {}  # in git's order
        self.unparsed: dict[str, str] = {}  # path: its blob's key. Its row only holds its place.
        self.irregular: list[str] = []  # git's blob says nothing of what these hold now
        exact = db.execute("select content from trees where key = ?", (self._id,)).fetchone()
        self._saved = bool(exact)
        if exact:
            self.rows, self.unparsed, self.irregular = marshal.loads(exact[0])
        else:
            self._build(staged)
        self.fill(entries.known(db, self.unparsed.values()))

    def fill(self, parsed: Mapping[str, Entry]) -> None:
        for path in [path for path, key in self.unparsed.items() if key in parsed]:
            blob, role, path_row, _, _ = self.rows[path]
            if row := row_of(blob, role, path_row, parsed[self.unparsed.pop(path)]):
                self.rows[path] = row
            else:
                del self.rows[path]
            self._saved = False

    def save(self) -> None:
        if self._saved:
            return
        content = marshal.dumps((self.rows, self.unparsed, self.irregular))
        with suppress(sqlite3.OperationalError):  # a cache that is read-only still answers
            self._db.execute("replace into trees values (null, ?, ?)", (self._id, content))
            newest = "select id from trees order by id desc limit ?"
            self._db.execute(f"delete from trees where id not in ({newest})", (KEPT,))

    def _build(self, staged: str) -> None:
        """A file that has the same blob in the latest tree has the same row."""
        latest = self._db.execute("select content from trees order by id desc limit 1").fetchone()
        rows: dict[str, Row] = {}
        incomplete: dict[str, str] = {}
        if latest:
            rows, incomplete, _ = marshal.loads(latest[0])
        blobs, self.irregular = listing.split(staged)
        changed = [
            path
            for path, blob in blobs.items()
            if path not in rows or rows[path][0] != blob or path in incomplete
        ]
        for path, (path_row, role) in entries.of_paths(self._db, changed).items():
            if role != roles.OUT:
                rows[path] = (blobs[path], role, path_row, 0, 0)
                self.unparsed[path] = entries.key(path, blobs[path])
        self.rows = {path: rows[path] for path in blobs if path in rows}


def row_of(blob: str, role: str, path_row: int, entry: Entry) -> Row | None:
    """None for a file that stays out because of its content."""
    blob_row, size, language = entry
    if size is None:
        return None
    is_script = language and role == roles.OTHER
    return blob, roles.CODE if is_script else role, path_row, blob_row, size
