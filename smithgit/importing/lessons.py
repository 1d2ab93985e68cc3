"""Smith's ledger, in which a field is a bold label, a bullet with one, or a heading."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from smithgit.importing import pages
from smithgit.importing.plan import VAULT, Plan, Unreadable, derived_id
from smithgit.memory import ledger
from smithgit.memory.lesson import (
    CATEGORIES,
    KINDS,
    LEVELS,
    REFLECTIONS_FOR,
    Lesson,
    Reflection,
    Ruling,
    earned,
)

MAX_REFLECTIONS = 1000
SHORT = ("title", "date", "category", "confidence", "observations", "source reflections", "files")
LABELS = {
    **{name: name for name in (*SHORT, "context", "pattern", "evidence", "related")},
    **dict.fromkeys(("antipattern", "anti pattern", "lesson", "preference", "quirk"), "pattern"),
    "last reinforced": "date",
}
_LABEL = re.compile(
    r"(?:[-*+] )?(\*\*|__|#{2,6} |)([A-Za-z -]{4,20}?)(?::(?:\*\*|__)?|(?:\*\*|__):?|$)(.*)"
)
_HEADING = re.compile(r"(#{1,3}) (.+)")

Entry = dict[str, list[str]]  # the lines of each field


def survey(plan: Plan) -> None:
    found: list[tuple[Path, str, Entry]] = []
    for path in plan.files(plan.root / VAULT / "ledger", "[!.]*.md"):
        kind = path.stem.lower().replace("_", "-").removesuffix("s")
        with plan.trying(path):
            if kind in KINDS:
                found += [(path, kind, entry) for entry in entries(plan.text(path))]
            elif kind not in ("reconcile-log", "readme"):
                raise Unreadable(f"its name is none of: {', '.join(f'{each}s' for each in KINDS)}")
    ids = {
        _title(entry): _id(kind, entry) for _, kind, entry in found if entry.keys() - {"title", ""}
    }
    for path, kind, entry in found:
        with plan.trying(path):
            lesson = _lesson(kind, entry, ids)
            if entry.get("date") and not pages.moment(_text(entry, "date")):
                plan.leave(path, f"the date of {lesson.title!r} is not YYYY-MM-DD, so it is today")
            write = partial(ledger.records(plan.checkout).create, lesson.id, ledger.encode(lesson))
            title = f"{lesson.title} ({lesson.standing.confidence})"
            plan.add("lesson", lesson.id, title, path, partial(write, "Import"))


def entries(text: str) -> list[Entry]:
    """Lines that follow no label are under the empty name."""
    found: list[Entry] = []
    entry: Entry = defaultdict(list)
    field = ""
    for line, is_code in _lines(text):
        label = None if is_code else _LABEL.fullmatch(line)
        name = LABELS.get(pages.words(label[2])) if label else None
        if label and not label[1] and field not in ("", "title"):
            name = None  # Plain words with a colon, in the middle of a text.
        heading = None if is_code or name else _HEADING.fullmatch(line)
        if heading and heading[1] == "###" and entry.keys() - {"title", ""}:
            heading = None  # One more section of this entry.
        is_rule = not is_code and re.fullmatch(r"[-*_]{3,}", line)
        if is_rule or heading or name == "title":
            found.append(entry)
            entry, field = defaultdict(list), ""
            if heading and heading[1] != "#":
                entry["title"] = [heading[2]]
        if label and name:
            entry[name] += filter(None, [label[3].strip()])
            field = "" if name in SHORT and entry[name] else name
        elif line and not (is_rule or heading):
            entry[field].append(line if is_code else line.lstrip("# "))
            field = "" if field == "title" else field
    return [each for each in (*found, entry) if each.keys() - {"title", ""} or _is_prose(each)]


def _is_prose(entry: Entry) -> bool:
    """A title and a text, as opposed to a file's introduction or its "No entries yet"."""
    return "title" in entry and len(_text(entry, "").split()) > 5


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line outside comments, and whether it is in a fence."""
    in_fence = in_comment = False
    for raw in text.split("\n"):
        line = " ".join(raw.split())
        if in_comment or (line.startswith("<!--") and not in_fence):
            in_comment = "-->" not in line
        elif re.fullmatch(r"(`{3,}|~{3,})[^`]*", line):
            in_fence = not in_fence
        else:
            yield line, in_fence


def _lesson(kind: str, entry: Entry, ids: Mapping[str, str]) -> Lesson:
    title, id = _title(entry), _id(kind, entry)
    if not title:
        raise Unreadable("an entry has neither a title nor a text")
    categories = (
        word for word in pages.words(_text(entry, "category")).split() if word in CATEGORIES
    )
    files = (name.strip("` ") for name in _text(entry, "files").split(","))
    draft = ledger.checked(
        ledger.Draft(
            kind,
            _fitted(title, "title"),
            _fitted(_text(entry, "context") or title, "context"),
            _fitted(_text(entry, "pattern", "") or title, "pattern"),
            next(categories, CATEGORIES[0]),
            files=[name for name in files if re.match(r"\.?\w", name)][: ledger.MAX_LINKS],
        )
    )
    cited = _text(entry, "related")
    related = [
        other for name, other in ids.items() if cited and name and name in cited and other != id
    ]
    words = (draft.kind, draft.category, draft.title, draft.context, draft.pattern)
    return Lesson(id, *words, list(draft.files), related[: ledger.MAX_LINKS], *_events(id, entry))


def _events(id: str, entry: Entry) -> tuple[list[Reflection], list[Ruling]]:
    """As many reflections as it counts, and a ruling if those would earn another confidence."""
    levels = (word for word in pages.words(_text(entry, "confidence")).split() if word in LEVELS)
    level = next(levels, None)
    evidence = re.split(r"(?:^|\n)[-*+] ?", "\n".join(entry.get("evidence", ())))
    evidence = [ledger.one_line(_fitted(each, "evidence")) for each in evidence if each.strip()]
    count = min(_count(entry) or REFLECTIONS_FOR[level or "low"], MAX_REFLECTIONS)
    evidence[count - 1 :] = [_fitted(" ".join(evidence[count - 1 :]), "evidence")]
    evidence += [""] * (count - len(evidence))
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    date = pages.moment(_text(entry, "date")) or today

    def event(number: int) -> tuple[str, str]:
        at = date + timedelta(microseconds=number)
        return derived_id("e", id, str(number)), at.isoformat(timespec="microseconds")

    reflections = [Reflection(*event(n), said, []) for n, said in enumerate(evidence)]
    return reflections, [Ruling(*event(count), level)] if level and level != earned(count) else []


def _count(entry: Entry) -> int:
    """`Source reflections` is a number in one layout, and a list of dates or ids in the other."""
    for field in ("observations", "source reflections"):
        if number := re.match(r"[`*]*([0-9]{1,6})(?![\d/_-])", _text(entry, field)):
            return int(number[1])
    listed = ",".join(entry.get("source reflections", ())).split(",")
    return sum(any(map(str.isdigit, each)) for each in listed)


def _title(entry: Entry) -> str:
    return _text(entry, "title") or " ".join(_text(entry, "pattern", "", "context").split()[:10])


def _id(kind: str, entry: Entry) -> str:
    return derived_id("l", kind, pages.identity(_title(entry)))


def _text(entry: Entry, *fields: str) -> str:
    return "\n".join(line for field in fields for line in entry.get(field, ()))


def _fitted(text: str, what: str) -> str:
    return pages.clipped(text, ledger.LIMITS[what])
