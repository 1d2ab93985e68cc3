"""Finds a project's convention for commit messages, and words a subject to fit it.

A linter's config decides, and otherwise the recent history. A config may be a program, so it is
only searched as text, and never run.
"""

from __future__ import annotations

import os
import re
import textwrap
from collections import Counter
from typing import NamedTuple

from smithgit.git import history
from smithgit.git.checkout import Checkout
from smithgit.support import files

SAMPLE = 40  # recent commits
MIN_SAMPLE = 3
SUBJECT_WIDTH = 72
LINE_WIDTH = 100  # commitlint's limit for the body and the trailers
WRAPPED_WIDTH = 80
MIN_WIDTH = 30
TYPES = tuple("feat fix chore docs refactor test build ci perf style revert".split())
TYPE_OF_KIND = {"feature": "feat", "bugfix": "fix", "debug": "docs", "epic": "feat"}
TYPED = re.compile(r"(?P<type>[a-z]+)(?P<scope>\([^()]+\))?!?: (?P<text>\S.*)")

# A project's parser may take a ticket or an emoji too. Linters ignore git's own subjects.
_HAS_PREFIX = re.compile(
    r"((?![A-Za-z]+ )\S+ )?([a-z][\w-]*|[A-Z]+-\d+)(\([^()]*\))?!?: "
    r'|(fixup|squash|amend)! |Revert "'
)
_OWN_CONFIG = re.compile(r"\.commitlintrc(\.\w+)?|commitlint\.config\.\w+")
# Files that have other uses too, and the text in each that asks for Conventional Commits.
_SIGNS = {
    "package.json": r'"@commitlint/config-(conventional|angular)"',
    ".pre-commit-config.yaml": r"id: *(conventional-pre-commit|commitizen|commitlint)\b",
    "pyproject.toml": r"cz_conventional_commits",
    ".cz.toml": r"cz_conventional_commits",
    ".gitlint": r"(?m)^contrib *=.*(contrib-title-conventional-commits|CT1)",
    "cog.toml": r".",
}


class Convention(NamedTuple):
    types: tuple[str, ...] = ()  # of Conventional Commits; none if subjects have no prefix
    scope: str = ""  # with its parentheses, if every subject needs one
    first_letter: str = ""  # "lower", "upper", or empty to leave it as written
    subject_width: int = SUBJECT_WIDTH
    line_width: int = LINE_WIDTH
    is_linted: bool = False  # a subject without a type would be refused

    def subject(self, text: str, type_: str) -> str:
        """Word a subject. ``type_``, such as "fix", is used unless the text has its own."""
        text, prefix = " ".join(text.split()), ""
        if (typed := TYPED.fullmatch(text)) and typed["type"] in (self.types or TYPES):
            text, prefix = typed["text"], text[: typed.start("text")]
        elif self.types:
            allowed = (each for each in (type_, "chore", "build") if each in self.types)
            prefix = f"{next(allowed, self.types[0])}{self.scope}: "
        first, space, rest = text.partition(" ")
        if self.first_letter == "upper" and first.isalpha() and first.islower():
            first = first.capitalize()
        elif self.first_letter == "lower" and re.fullmatch(r"[^\W\d_][^\dA-Z.]*", first):
            first = first.lower()
        elif self.first_letter == "lower" and prefix and first[:1].isupper():
            first = f"`{first}`"  # commitlint refuses a capital, but a name has to keep its own
        text, room = first + space + rest, max(self.subject_width - len(prefix), 10)
        if len(text) > room:
            ending = "…" if prefix else "..."  # commitlint refuses a full stop too
            text = text[: room - len(ending) + 1].rsplit(" ", 1)[0][: room - len(ending)] + ending
        return prefix + (text.rstrip(". ") or "update" if prefix else text)

    def as_given(self, message: str, type_: str) -> str:
        """Keep somebody's own message, unless a linter would refuse it for lack of a type."""
        first, line_end, rest = message.partition("\n")
        if not self.is_linted or _HAS_PREFIX.match(first):
            return message
        subject = self.subject(first, type_)
        whole = f"\n\n{self.body(first)}" if subject.endswith("…") else ""
        return subject + whole + line_end + rest

    def body(self, text: str) -> str:
        """Wrap each line of the text, with a hanging indent for the items of a list."""
        lines, wrapped = text.strip().splitlines(), []
        # Text that is wrapped already would come out ragged at a narrower width.
        is_wrapped = all(len(line) <= WRAPPED_WIDTH for line in lines)
        width = min(self.line_width, WRAPPED_WIDTH if is_wrapped else SUBJECT_WIDTH)
        for line in lines:
            indent = "  " if line.startswith(("- ", "* ")) else ""
            rows = textwrap.wrap(
                line,
                width,
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )
            step = self.line_width
            rows = [row[at : at + step] for row in rows for at in range(0, len(row), step)]
            wrapped += rows or [""]
        return "\n".join(wrapped)


def of(checkout: Checkout) -> Convention:
    subjects = _recent_subjects(checkout)
    typed = [found for found in map(TYPED.fullmatch, subjects) if found and found["type"] in TYPES]
    rules, is_required = _linter_config(checkout.root)
    widths = [_limit(rules, f"{part}-max-line-length", LINE_WIDTH) for part in ("body", "footer")]
    plain = Convention(
        subject_width=_limit(rules, "header-max-length", SUBJECT_WIDTH), line_width=min(widths)
    )
    if not (is_required or _is_usual(len(typed), len(subjects))):
        lower = sum(bool(re.match(r"[a-z]+ ", each)) for each in subjects)
        return plain._replace(first_letter="lower" if _is_usual(lower, len(subjects)) else "")

    types = tuple(each for each in TYPES if each != "chore" or "config-angular" not in rules)
    listed, scopes = _choices(rules, "type-enum"), _choices(rules, "scope-enum")
    used = Counter(each["scope"] for each in typed if each["scope"]).most_common(1)
    scope = used[0][0] if used else f"({scopes[0] if scopes else 'repo'})"
    capitals = _is_usual(sum(each["text"][0].isupper() for each in typed), len(typed))
    if "sentence-case" in _rule(rules, "subject-case", "always", r"(\W+[\w-]+)"):
        capitals = True
    elif re.search("config-(conventional|angular)", rules) and "subject-case" not in rules:
        capitals = False
    return plain._replace(
        types=listed or types,
        scope=scope if _rule(rules, "scope-empty", "never", "(.)") else "",
        first_letter="upper" if capitals else "lower",
        is_linted=is_required,
    )


def type_of(kind: str) -> str:
    """The type of a commit that does the work of this kind of workflow."""
    return TYPE_OF_KIND.get(kind, "chore")


def _recent_subjects(checkout: Checkout) -> list[str]:
    """Bots and git's own wording say nothing of how the project's people write."""
    found = history.walk(
        checkout.git, ["HEAD"], "author", "subject", parent_count=1, limit=SAMPLE, missing_ok=True
    )
    return [
        subject
        for author, subject in found.values()
        if "[bot]" not in author and not subject.startswith(("Revert ", "fixup!", "squash!"))
    ]


def _is_usual(count: int, total: int) -> bool:
    return count >= MIN_SAMPLE and count * 2 > total


def _linter_config(root: str) -> tuple[str, bool]:
    """The text that may hold commitlint's rules, and whether any linter asks for types."""
    texts = {
        name: (files.read(f"{root}/{name}") or b"").decode(errors="replace")
        for name in sorted(os.listdir(root))
        if (name in _SIGNS or _OWN_CONFIG.fullmatch(name)) and os.path.isfile(f"{root}/{name}")
    }
    own = "\n".join(text for name, text in texts.items() if name not in _SIGNS)
    own = re.sub(r"(?m)(^|\s)(//|#).*", "", own)
    if re.search("conventional|angular|type-enum|type-empty", own):
        return own, True
    has_sign = any(re.search(sign, texts.get(name, "")) for name, sign in _SIGNS.items())
    return own or texts.get("package.json", ""), has_sign and not own


def _rule(rules: str, name: str, when: str, value: str) -> str:
    """The value of a commitlint rule that is an error, in JavaScript, JSON or YAML."""
    found = re.search(rf"{name}\W+(?:2|\w+\.Error)\W+{when}{value}", rules, re.DOTALL)
    return found[1] if found else ""


def _choices(rules: str, name: str) -> tuple[str, ...]:
    in_brackets, in_lines = r"""["',\s-]*\[[^\]]*""", r"(?:\s+-[ -]*\w[\w-]*)+"
    found = _rule(rules, name, "always", f"({in_brackets}|{in_lines})")
    return tuple(re.findall(r"\w[\w-]*", found))


def _limit(rules: str, name: str, usual: int) -> int:
    return max(MIN_WIDTH, min(usual, int(_rule(rules, name, "always", r"\W+(\d{1,4})") or usual)))
