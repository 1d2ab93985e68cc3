"""Reads Markdown that a model wrote from an example.

Its front matter only looks like YAML. A parser would refuse `task: Fix: the export`, and cut
`task: Close #12` short, so the lines are read one by one.
"""

from __future__ import annotations

import re
import unicodedata
from datetime import UTC, datetime, timedelta

from smithgit import wording
from smithgit.secrets.redact import redact

EMPTY = ("", "~", "-", "null", "none", "n/a", "unassigned")
QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "`": "`"}
_FRONT_MATTER = re.compile(
    r"\A\s*(?:```\w*\n)?---+[ \t]*\n(.*?)^(?:---+|\.\.\.)[ \t]*$", re.S | re.M
)
_FIELD = re.compile(r"(?:[-*] )?[*\"']{0,2}([a-z][\w -]{0,40})[*\"']{0,2} ?:\*{0,2}(.*)", re.I)
_COMMENT = re.compile(r"(?:^|\s)#(?:\s.*)?$", re.M)
_MOMENT = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)"
    r"(?:[T _](\d\d?)[:-]?(\d\d)(?:[:-]?(\d\d)(?:\.\d+)?)? ?([AP]M)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?",
    re.I,
)


class Page:
    def __init__(self, text: str) -> None:
        front = _FRONT_MATTER.match(text)
        self.body = (text[front.end() :] if front else text).strip()
        # Without front matter, the fields are the labelled lines above the first section.
        self._fields = _fields(front[1] if front else text.partition("\n## ")[0])

    def __bool__(self) -> bool:
        return bool(self._fields or self.body)

    @property
    def heading(self) -> str:
        found = re.search(r"^# +(.+)", self.body, re.M)
        return found[1] if found else ""

    def text(self, *keys: str) -> str:
        """The first of these fields that says anything, as one line."""
        values = (_unquoted(" ".join(self._fields.get(key, "").split())) for key in keys)
        return next((value for value in values if value.lower() not in EMPTY), "")

    def word(self, key: str) -> str:
        return words(_COMMENT.sub("", self.text(key))).replace(" ", "-")

    def items(self, key: str) -> list[str]:
        """A list, whether in brackets, with dashes or with commas."""
        pieces = re.split(r"[\n,\[\]]", _COMMENT.sub("", self._fields.get(key, "")))
        found = (_unquoted(piece.strip().removeprefix("- ").strip()) for piece in pieces)
        return [item for item in found if item.lower() not in EMPTY]


def words(text: str) -> str:
    """What is left without case and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def identity(title: str) -> str:
    """What two spellings of one title share. Punctuation counts, since C++ is not C."""
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split()).rstrip(".")


def clipped(text: str, limit: int) -> str:
    """Secrets go first, since half of one would not be recognised."""
    return wording.clipped(redact(text), limit)


def moment(text: str, local: bool = False) -> datetime | None:
    """The first date in the text, with its time. Without a zone it is UTC, or else local."""
    if not (found := _MOMENT.search(text)):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
    if found[7]:
        hour = hour % 12 + 12 * (found[7].upper() == "PM")
    try:
        naive = datetime(year, month, day, hour, minute, second)
        if local and not found[8]:
            return naive.astimezone(UTC)
        offset = (
            datetime.strptime(found[8], "%z").utcoffset() if (found[8] or "Z")[0] in "+-" else None
        )
        return naive.replace(tzinfo=UTC) - (offset or timedelta())
    except (ValueError, OverflowError):
        return None


def _fields(text: str) -> dict[str, str]:
    """An indented line, or a bare list item, goes on with the field above it."""
    lines: dict[str, list[str]] = {}
    current: list[str] = []
    margin = None
    for line in text.expandtabs().split("\n"):
        indent = len(line) - len(line.lstrip())
        field = _FIELD.fullmatch(" ".join(line.split()))
        if field and (margin is None or indent <= margin + 1):
            margin = indent if margin is None else margin
            current = [re.sub(r"^[>|][+-]?$", "", field[2].strip())]
            lines[words(field[1]).replace(" ", "_")] = current
        elif not line.strip() or line.startswith("#"):
            continue
        elif indent > (margin or 0) or line.lstrip().startswith(("- ", "]")):
            current.append(line)
        else:
            current = []
    return {key: "\n".join(value) for key, value in lines.items()}


def _unquoted(value: str) -> str:
    closing = QUOTES.get(value[:1])
    inside, found, rest = value[1:].rpartition(closing) if closing else ("", "", "")
    if not found or (rest and not rest.lstrip().startswith("#")):
        return value
    if closing == '"':
        return re.sub(r'\\(["\\])', r"\1", inside)
    return inside.replace("''", "'") if closing == "'" else inside
