"""`ledger` and `reflect`: the lessons that the project has drawn."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from smithgit import files
from smithgit.cli import ui
from smithgit.errors import SmithError
from smithgit.git.checkout import Checkout, current
from smithgit.memory import export as pages
from smithgit.memory import ledger as store
from smithgit.memory import log
from smithgit.memory.lesson import CATEGORIES, KINDS, LEVELS, Lesson
from smithgit.steps.learning import lessons

MAX_FOUND = 20

Id = Annotated[str, Argument(metavar="ID", help="A lesson's id, or the start of it.")]
Kind = Option("--kind", metavar="KIND", help=f"One of: {', '.join(KINDS)}.")
Category = Option("--category", metavar="NAME", help=f"One of: {', '.join(CATEGORIES)}.")
Evidence = Option("--evidence", metavar="TEXT", help="What happened, in a line.")

ledger = typer.Typer(help="Keep the lessons that come back in later prompts.")


@ledger.callback(invoke_without_command=True)
def overview(context: typer.Context, as_json: ui.Json = False) -> None:
    if not context.invoked_subcommand:
        list_(as_json=as_json)
    elif as_json:
        raise SmithError("--json is too early", f"put it after {context.invoked_subcommand}")


@ledger.command()
def add(
    kind: Annotated[str, Kind],
    title: Annotated[str, Option(metavar="TEXT", help="The lesson in a few words.")],
    context: Annotated[str, Option(metavar="TEXT", help="When it applies.")],
    pattern: Annotated[str, Option(metavar="TEXT", help="What to do, and why.")],
    category: Annotated[str, Category] = CATEGORIES[0],
    evidence: Annotated[str, Evidence] = "",
    file: Annotated[
        list[str] | None, Option(metavar="PATH", help="From the project's root. Repeatable.")
    ] = None,
    related: Annotated[
        list[str] | None, Option(metavar="ID", help="Another lesson. Repeatable.")
    ] = None,
    as_json: ui.Json = False,
) -> None:
    """Add a lesson. This is its first reflection."""
    checkout = current()
    words = (kind, title, context, pattern, category, evidence)
    draft = store.Draft(*words, file or (), related or ())
    _report(checkout, store.add(checkout, draft, _sources(checkout), _now()), as_json)


@ledger.command("list")
def list_(
    kind: Annotated[str | None, Kind] = None,
    category: Annotated[str | None, Category] = None,
    confidence: Annotated[str | None, Option(metavar="LEVEL", help="low, medium or high.")] = None,
    pruned: Annotated[bool, Option("--pruned", help="List the pruned ones instead.")] = False,
    as_json: ui.Json = False,
) -> None:
    """List the lessons, the most confident first."""
    checkout = current()
    filters = {
        "kind": kind and store.choice(kind, "kind", KINDS),
        "category": category and store.choice(category, "category", CATEGORIES),
        "confidence": confidence and store.choice(confidence, "confidence", LEVELS),
    }
    wanted = {key: value for key, value in filters.items() if value} | {"pruned": pruned}
    rows = (_summary(checkout, each) for each in _scan(checkout))
    shown = [row for row in rows if all(row[key] == value for key, value in wanted.items())]
    ui.result(as_json, shown, "" if as_json else _table(shown))
    if not (shown or as_json):
        ui.note("No lessons here. They come from: git smith reflect")


@ledger.command()
def show(id: Id, as_json: ui.Json = False) -> None:
    """Show a lesson, its evidence, and how the work went where it was shown."""
    from smithgit.memory import recall

    checkout = current()
    lesson = store.get(checkout, id)
    summary, showings = _summary(checkout, lesson), lessons.showings(checkout, lesson.id)
    near = recall.relevant(checkout, f"{lesson.title} {lesson.pattern}", (), 4)
    alike = [_summary(checkout, each) for each in near if each.id != lesson.id]
    lines = [
        _table([summary]),
        pages.entry(lesson, {each.id: each for each in _scan(checkout)} if lesson.related else {}),
        f"Workflows that were shown it: {showings.shown}. Of the {showings.checked} that then ran "
        f"checks, {showings.passed_first_time} passed first time.",
        f"Similar, and perhaps to merge:\n{_table(alike)}" if alike else "",
    ]
    whole = store.encode(lesson)
    more = {"evidence": whole["reflections"], "similar": alike, **showings._asdict()}
    ui.result(as_json, whole | summary | more, "\n\n".join(each.strip() for each in lines if each))
    _offer(checkout, lesson)


@ledger.command()
def search(
    words: Annotated[list[str], Argument(metavar="WORD...")], as_json: ui.Json = False
) -> None:
    """Find lessons by their words or files, the best match first."""
    from smithgit.memory import recall

    checkout = current()
    found = recall.similar(checkout, " ".join(words), MAX_FOUND)
    _list(checkout, found, as_json, "No lesson matches.")


@ledger.command()
def reinforce(id: Id, evidence: Annotated[str, Evidence], as_json: ui.Json = False) -> None:
    """Count one more reflection. An agent's session counts once."""
    checkout = current()
    lesson, counted = store.reinforce(checkout, id, evidence, _sources(checkout), _now())
    _report(checkout, lesson, as_json)
    if not counted:
        ui.note("This session has already counted, so nothing has changed.")


@ledger.command()
def promote(id: Id, as_json: ui.Json = False) -> None:
    """Raise a lesson's confidence by one level."""
    _report(current(), store.shift(current(), id, 1, _now()), as_json)


@ledger.command()
def demote(id: Id, as_json: ui.Json = False) -> None:
    """Lower a lesson's confidence by one level."""
    _report(current(), store.shift(current(), id, -1, _now()), as_json)


@ledger.command()
def prune(
    id: Annotated[str | None, Argument(metavar="[ID]", help="This one, whatever its age.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would change.")] = False,
    as_json: ui.Json = False,
) -> None:
    """Prune old lessons of low confidence, and demote old ones of medium confidence."""
    checkout = current()
    if id is None:
        changed = store.age(checkout, _now(), dry_run)
    else:
        changed = [store.get(checkout, id) if dry_run else store.prune(checkout, id, _now())]
    _list(checkout, changed, as_json, "No lesson is old enough.")
    if dry_run and changed:
        ui.note("This was a dry run, so nothing has changed.")


@ledger.command()
def recover(id: Id, as_json: ui.Json = False) -> None:
    """Bring back a pruned or merged lesson."""
    _report(current(), store.recover(current(), id, _now()), as_json)


@ledger.command()
def merge(
    id: Id,
    duplicate: Annotated[str, Argument(metavar="DUPLICATE", help="The one to fold into it.")],
    as_json: ui.Json = False,
) -> None:
    """Fold a duplicate into a lesson, which gains its reflections."""
    _report(current(), store.merge(current(), id, duplicate), as_json)


@ledger.command()
def export(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="Default: print the Markdown.")
    ] = None,
    as_json: ui.Json = False,
) -> None:
    """Write one Markdown file for each kind, and meta.yaml."""
    texts = pages.files([each for each in _scan(current()) if not each.standing.pruned], _now())
    if not folder:
        markdown = (text for name, text in texts.items() if name.endswith(".md"))
        ui.result(as_json, texts, "\n".join(markdown).strip())
        return
    for name, text in texts.items():
        files.replace(folder / name, text.encode())
    written = [str(folder / name) for name in texts]
    ui.result(as_json, {"written": written}, "\n".join(written))


def reflect(
    last: Annotated[int | None, Option(metavar="N", min=1, help="The last N sessions.")] = None,
    session: Annotated[
        list[str] | None, Option(metavar="ID", help="This session. Repeatable.")
    ] = None,
    failure: Annotated[bool, Option("--failure", help="Only sessions that met trouble.")] = False,
    prompt: Annotated[bool, Option("--prompt", help="Print the prompt, and ask no agent.")] = False,
    answer: Annotated[
        str | None, Option(metavar="FILE", help="Enter this answer to the prompt. `-` reads stdin.")
    ] = None,
    as_json: ui.Json = False,
) -> None:
    """Draw lessons from the last session of work that has not been reflected on."""
    from smithgit.memory import sessions
    from smithgit.steps.learning import episodes
    from smithgit.steps.learning import reflect as reflecting
    from smithgit.tickets import actor

    checkout = current()
    reflecting.require(checkout)
    if session and (last or failure):
        raise SmithError("--session leaves nothing to choose", "drop --last and --failure")
    if answer and (prompt or len(session or ()) != 1):
        raise SmithError("an answer is about one session", "give one --session, and no --prompt")
    if (last or len(session or ())) > episodes.MAX_EPISODES:
        raise SmithError(f"the limit is {episodes.MAX_EPISODES} sessions", "take fewer at a time")
    waiting = islice(episodes.waiting(sessions.recent(checkout), failure), last or 1)
    chosen = [episodes.named(checkout, name) for name in session or ()] or list(waiting)
    if not chosen:
        ui.note("No session has work that waits for a reflection.")
    if prompt or (not answer and actor.current(checkout).role == "model"):
        text = reflecting.conversation(checkout, chosen) if chosen else ""
        ui.result(as_json, {"sessions": [each.session for each in chosen], "prompt": text}, text)
        return
    learnt: dict[str, list[dict[str, Any]]] = {"added": [], "reinforced": [], "aged": []}
    for episode in chosen:
        if answer:
            with sys.stdin.buffer if answer == "-" else open(answer, "rb") as file:
                given = reflecting.parse(file.read(reflecting.MAX_ANSWER + 1))
        else:
            given = reflecting.ask(checkout, episode)
        outcome = reflecting.learn(checkout, episode, given, _now())
        for name, rows in learnt.items():
            rows.extend(_summary(checkout, each) for each in getattr(outcome, name))
        for lesson in outcome.reinforced:
            _offer(checkout, lesson)
    lines = [f"{name.capitalize()}:\n{_table(rows)}" for name, rows in learnt.items() if rows]
    data = {"sessions": [each.session for each in chosen], **learnt}
    ui.result(as_json, data, "\n".join(lines) or ("Nothing new was learnt." if chosen else ""))


def _now() -> datetime:
    return datetime.now(UTC)


def _sources(checkout: Checkout) -> list[str]:
    """The agent's session as its log is named, so that `reflect` knows it again."""
    session = log.agent_session()
    return [Path(log.path(checkout, session)).stem] if session else []


def _scan(checkout: Checkout) -> list[Lesson]:
    found, errors = store.scan(checkout)
    for error in errors:
        ui.note(f"smithgit: {error}")
    return found


def _summary(checkout: Checkout, lesson: Lesson) -> dict[str, Any]:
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


def _table(rows: Sequence[dict[str, Any]]) -> str:
    def remark(row: dict[str, Any]) -> str:
        if row["pruned"]:
            return f" (merged into {row['merged_into']})" if row["merged_into"] else " (pruned)"
        return f" (files gone: {', '.join(row['gone'])})" if row["gone"] else ""

    columns = ("id", "confidence", "reflections", "date", "kind")
    return ui.table([*(str(r[name]) for name in columns), r["title"] + remark(r)] for r in rows)


def _list(checkout: Checkout, found: list[Lesson], as_json: bool, otherwise: str) -> None:
    rows = [_summary(checkout, each) for each in found]
    ui.result(as_json, rows, _table(rows))
    if not rows:
        ui.note(otherwise)


def _report(checkout: Checkout, lesson: Lesson, as_json: bool) -> None:
    summary = _summary(checkout, lesson)
    ui.result(as_json, summary, _table([summary]))
    _offer(checkout, lesson)


def _offer(checkout: Checkout, lesson: Lesson) -> None:
    if lessons.deserves_a_rule(checkout, lesson):
        ui.note(
            f"{lesson.id} has high confidence, and could be a rule of the constitution. "
            "To draft one, run: git smith next --step constitution"
        )
