"""Sorts the project's files for a task into must read, should read, and reference only."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from smithgit.git.checkout import Checkout
from smithgit.index import roles, view, words
from smithgit.index.relevance import reasons, sections
from smithgit.index.relevance.ranking import Ranking
from smithgit.index.relevance.search import Search, Term
from smithgit.index.relevance.sections import LineRange
from smithgit.index.view import Index, Progress

MUST, READ = 3, 10  # files at most: to read first, and to read in all
CLOSE = 1.5  # log odds by which a must-read file may score below the best
RELEVANT = 0.4  # of the best score, which a reference file must reach
EACH_KIND = 2  # of reference files: tests, callers, and the rest
MAX_SAME_NAME = 2  # a name shared by more files is too ambiguous to count
SHORT_WORD = 3  # letters; a word such as "min" is in every file
MAX_CALLERS = 40  # that are looked at
HEADINGS = {"must": "Must Read", "should": "Should Read", "reference": "Reference Only"}


class ListedFile(NamedTuple):
    path: str
    sections: list[LineRange]
    reason: str

    def json(self) -> dict[str, Any]:
        ranges = [section._asdict() for section in self.sections]
        return {"path": self.path, "ranges": ranges, "reason": self.reason}

    def text(self) -> str:
        ranges = ",".join(f"{start}-{end}" for start, end, _ in self.sections)
        symbols = ", ".join(section.symbol for section in self.sections if section.symbol)
        line = f"{self.path}:{ranges}{f' ({symbols})' if symbols else ''}: {self.reason}"
        return line.replace("\n", "\\n")  # in a file's name, it would start another entry


class ReadingList(NamedTuple):
    must: list[ListedFile]
    should: list[ListedFile]
    reference: list[ListedFile]

    def json(self) -> dict[str, Any]:
        return {group: [entry.json() for entry in getattr(self, group)] for group in HEADINGS}

    def text(self) -> str:
        return "\n\n".join(
            "\n".join([heading, *(f"- {entry.text()}" for entry in entries)])
            for heading, entries in zip(HEADINGS.values(), self, strict=True)
            if entries
        )


def navigate(checkout: Checkout, task: str, progress: Progress | None = None) -> ReadingList:
    return view.consult(checkout, lambda index: among(index, task), progress)


def among(index: Index, task: str) -> ReadingList:
    if not (ranking := _ranking(index, task)):
        return ReadingList([], [], [])
    named = _named(ranking.search)
    chosen = dict(islice(_to_read(ranking, named), READ))
    must = _must_read(ranking, chosen, named)
    return ReadingList(
        [_entry(ranking, path, chosen[path]) for path in must],
        [_entry(ranking, path, reason) for path, reason in chosen.items() if path not in must],
        [_entry(ranking, *each) for each in _reference(ranking, must, set(chosen)).items()],
    )


def first_few(index: Index, task: str, count: int) -> list[ListedFile]:
    """Return up to ``count`` must-read files, without those that match the task only weakly."""
    if not (ranking := _ranking(index, task)):
        return []
    named = _named(ranking.search)
    chosen = dict(islice(_to_read(ranking, named), count))
    # In a task about a page, single words match code only by chance.
    is_about_pages = named and all(_is_quoted_page(ranking.search, path) for path in named)
    fits = _has_phrase if is_about_pages else _fits
    must = (p for p in _must_read(ranking, chosen, named) if p in named or fits(ranking.search, p))
    return [_entry(ranking, path, chosen[path]) for path in must]


def _must_read(ranking: Ranking, chosen: Collection[str], named: Collection[str]) -> list[str]:
    best = max((ranking.scores[path] for path in chosen), default=0)
    close = [path for path in chosen if path in named or ranking.scores[path] >= best - CLOSE]
    return close[: max(MUST, len(named))]


def _fits(search: Search, path: str) -> bool:
    """Whether a real word of the task names the file or a symbol, or several are in its text."""
    terms = _real_words(search)
    in_names = any(path in term.fields[field] for term in terms for field in ("name", "symbols"))
    in_text = [term for term in terms if path in term.fields["body"]]
    return in_names or len(in_text) > 2 or _has_phrase(search, path)


def _is_quoted_page(search: Search, path: str) -> bool:
    """Whether it is prose with a word of the task, such as a typo, that is in no code."""
    holders = (t.fields["body"] for t in _real_words(search) if path not in t.fields["name"])
    is_prose = search.index.files[path].role == roles.PROSE
    return is_prose and any(path in each and search.code.isdisjoint(each) for each in holders)


def _has_phrase(search: Search, path: str) -> bool:
    """Whether the file holds an identifier of the task, or two of its words side by side."""
    return any(term.compound and path in term.fields["body"] for term in _real_words(search))


def _real_words(search: Search) -> list[Term]:
    return [t for t in search.terms if len(t.word) > SHORT_WORD and not t.word[0].isdigit()]


def _ranking(index: Index, task: str) -> Ranking | None:
    search = Search(index, task)
    return Ranking(search) if search.matched or _named(search) else None


def _to_read(ranking: Ranking, named: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the files to read with their reasons, best first.

    Code comes before tests, docs and settings, unless the task is about one of those.
    """
    search = ranking.search
    yield from ((path, named[path]) for path in ranking.best(named))
    order = (path for path in ranking.best(ranking.scores) if path not in named)
    first = list(islice(order, 1))
    if search.code.isdisjoint(search.matched):
        wanted = search.matched
    else:
        wanted = search.code | {path for path in first if _is_the_subject(ranking, path)}
        wanted |= _assets(search)
    for path in chain(first, order):
        if path in wanted and (reason := reasons.explain(ranking, path)):
            yield path, reason


def _is_the_subject(ranking: Ranking, path: str) -> bool:
    if ranking.search.index.files[path].role == roles.TEST:
        return any(term.stem == "test" for term in ranking.search.terms)
    return bool(ranking.parts(path).keys() & {"name", "folder"})


def _assets(search: Search) -> set[str]:
    """Find styles, templates and settings named after a phrase of the task (dark_mode.css)."""
    same_name = (term.fields["name"] for term in search.terms if term.compound)
    few = (path for paths in same_name if len(paths) <= MAX_SAME_NAME for path in paths)
    return {path for path in few if search.index.files[path].role == roles.OTHER}


def _named(search: Search) -> dict[str, str]:
    """Find the files that the task refers to directly, each with the reason."""
    return dict(_defining(search)) | dict.fromkeys(_spelt_out(search), "the task names it")


def _defining(search: Search) -> Iterator[tuple[str, str]]:
    """Find where the task's identifiers are defined, if only tests or other non-code use them."""
    for term in search.terms:
        definers = term.fields["symbols"]
        is_identifier = term.compound and " " not in term.written
        if (
            is_identifier
            and len(definers) <= MAX_SAME_NAME
            and search.code.isdisjoint(term.fields["body"])
        ):
            yield from ((path, f"defines {term.written}") for path in definers)


def _spelt_out(search: Search) -> list[str]:
    """Find the files whose path, or the end of it, appears in the task."""
    spelt = {
        word.rstrip(".").removeprefix(f"{search.index.checkout.root}/").removeprefix("./")
        for word in re.findall(r"[\w@./-]+", search.task)
    }
    files, named = search.index.files, []
    pages = [f"{word}.{end}" for word in spelt if word.isupper() for end in ("md", "rst")]
    spelt.update(page for page in pages if page in files)  # as in "the README"
    for word in sorted(word for word in spelt if "." in word or "/" in word or word in files)[:50]:
        ending = f"/{word}"
        found = [word] if word in files else [path for path in files if path.endswith(ending)]
        named += found if len(found) <= MAX_SAME_NAME else []
    return named


def _reference(ranking: Ranking, must: list[str], listed: set[str]) -> dict[str, str]:
    search, files = ranking.search, ranking.search.index.files
    floor = RELEVANT * max((ranking.scores[path] for path in must), default=0)
    others = [p for p in search.matched - search.code - listed if ranking.scores[p] > floor]
    tests = ranking.best(path for path in others if files[path].role == roles.TEST)
    rest = ranking.best(path for path in others if files[path].role != roles.TEST)
    found = dict(islice(_callers(ranking, must, listed), EACH_KIND))
    for path in (*islice(tests, EACH_KIND), *islice(rest, EACH_KIND)):
        if reason := reasons.explain(ranking, path):
            found.setdefault(path, reason)
    return found


def _callers(ranking: Ranking, must: list[str], listed: set[str]) -> Iterator[tuple[str, str]]:
    """Code that imports a must-read file, though it may share no word with the task."""
    search, index = ranking.search, ranking.search.index
    names = [word for path in must for word in words.of(os.path.splitext(path)[0])[-2:]]
    stems = index.db.stems(names).values()
    holders = (search.holders("blobs", stem, "imports")["imports"] for stem in stems)
    mentioning = {path for paths in holders for path in paths}
    for path in islice(ranking.best((mentioning & search.code) - listed), MAX_CALLERS):
        if imported := [each for each in index.imports(path) if each in must]:
            yield path, f"imports {imported[0]}"


def _entry(ranking: Ranking, path: str, reason: str) -> ListedFile:
    index = ranking.search.index
    terms = [term for term in ranking.search.terms if path in term.fields["body"]]
    return ListedFile(path, sections.best(index.text(path), index.outline(path), terms), reason)
