"""How lessons are printed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from smithgit.cli import ui
from smithgit.git.checkout import Checkout
from smithgit.memory.lesson import Lesson
from smithgit.steps.learning import lessons


def summary(checkout: Checkout, lesson: Lesson) -> dict[str, Any]:
    standing = lesson.standing
    return {
        "id": lesson.id,
        "title": lesson.title,
        "confidence": standing.confidence,
        "reflections": standing.reflections,
        "kind": lesson.kind,
        "category": lesson.category,
        "date": str(standing.since.date()),
        "pruned": standing.pruned,
        "merged_into": lesson.merged_into,
        "gone": lessons.gone(checkout, lesson),
    }


def table(rows: Sequence[dict[str, Any]]) -> str:
    def remark(row: dict[str, Any]) -> str:
        if row["pruned"]:
            return f" (merged into {row['merged_into']})" if row["merged_into"] else " (pruned)"
        return f" (files gone: {', '.join(row['gone'])})" if row["gone"] else ""

    columns = ("id", "confidence", "reflections", "date", "kind")
    return ui.table([*(str(r[name]) for name in columns), r["title"] + remark(r)] for r in rows)


def offer(checkout: Checkout, lesson: Lesson) -> None:
    if lessons.deserves_a_rule(checkout, lesson):
        ui.note(
            f"{lesson.id} has high confidence, and could be a rule of the constitution. "
            "To draft one, run: git smith next --step constitution"
        )
