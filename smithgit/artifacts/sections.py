"""Splits Markdown at its headings, to quote one part of a spec or to fill in a template."""

from __future__ import annotations

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

OUT_OF_SCOPE = re.compile(r"out.of.scope|non.goals|not in scope", re.IGNORECASE)
ASSUMPTIONS = re.compile(r"assumptions", re.IGNORECASE)
_SUMMARY = re.compile(r"summary|overview|approach", re.IGNORECASE)


class MarkdownSection(NamedTuple):
    level: int  # 0 for the text before the first heading
    heading: str  # as written, with its marks
    body: str  # up to the next heading of any level


def split(text: str) -> list[MarkdownSection]:
    lines = re.split(r"\r\n?|\n", text)
    tokens = MarkdownIt("commonmark").parse(text)
    found = [(int(t.tag[1]), *t.map) for t in tokens if t.type == "heading_open" and t.map]
    spans = [(0, 0, 0), *found]
    ends = [*(span[1] for span in found), len(lines)]
    return [
        MarkdownSection(level, "\n".join(lines[start:body]), "\n".join(lines[body:end]).strip())
        for (level, start, body), end in zip(spans, ends, strict=True)
    ]


def introduction(spec: str) -> str:
    """The text under a spec's title, which states the problem."""
    return next((each.body for each in split(spec)[:2] if each.level == 1), "")


def approach(plan: str) -> str:
    """A plan's first paragraph: under a heading such as Summary, or else wherever it is."""
    parts = [each for each in split(plan) if each.body]
    headed = [each for each in parts if each.level > 1 and _SUMMARY.search(each.heading)]
    return next((re.split(r"\n\s*\n", each.body)[0] for each in (*headed, *parts)), "")


def under(heading: re.Pattern[str], spec: str) -> str:
    """The text of each section with such a heading, subsections included."""
    parts, level = [], 0
    for each in split(spec) if heading.search(spec) else ():
        if level and each.level > level:
            parts += [each.heading, each.body]
        elif level := each.level if heading.search(each.heading) else 0:
            parts.append(each.body)
    return "\n".join(filter(None, parts))
