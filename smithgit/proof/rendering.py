"""A proof as a few lines of plain text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from smithgit.model.marker import WorkflowKind
from smithgit.model.proof import Before, Hold, Loss, Method, Proof, ProofVerdict
from smithgit.support.wording import counted

MAX_NAME = 160
MAX_CASES = 3  # of one test, named one by one
HEADLINES = {
    ProofVerdict.PROVEN: "Proven: these tests pass now, and did not on the old code",
    ProofVerdict.UNPROVEN: "Not proven: no test fails on the old code and passes on the new",
    ProofVerdict.PROSE: "Nothing to prove: only prose and images changed",
    ProofVerdict.NO_TESTS: "No tests",
    ProofVerdict.UNKNOWN: "Unknown",
}
BEFORE = {
    Before.FAILED: "failed before",
    Before.ALREADY_RED: "was already failing",
    Before.NOT_LOADED: "could not load before, which is weaker",
}
LOSSES = {
    Loss.BROKEN: "fails on the new code",
    Loss.REWRITTEN: "passes now, but fails as the base wrote it",
    Loss.NOT_LOADED: "cannot load on the new code",
    Loss.SKIPPED: "skipped, or allowed to fail",
    Loss.DELETED: "deleted",
    Loss.DESELECTED: "no longer run",
}
METHODS = {
    Method.PER_TEST: "each test's result",
    Method.JUNIT: "JUnit XML",
    Method.EXIT_STATUS: "exit status",
}


def render(proof: Proof, limit: int = 10, *, kind: str | None = None) -> str:
    """Formats the proof of this kind of work, with at most ``limit`` names in each list."""
    headline, *rest = _lines(proof, limit)
    if kind == WorkflowKind.CHORE and proof.verdict is ProofVerdict.UNPROVEN:
        headline = "A chore needs no new test"
    return "\n".join([headline, *rest])


def _lines(proof: Proof, limit: int) -> Iterator[str]:
    def listed(items: list[str]) -> Iterator[str]:
        yield from (f"  {item}" for item in items[:limit])
        if items[limit:]:
            yield f"  and {len(items) - limit} more"

    is_judged = proof.verdict.is_judged
    reason = _plain(proof.reason, 400)
    yield HEADLINES[proof.verdict] + (f": {reason}" if reason and not is_judged else "")
    yield from listed(_evidence(proof))
    if reason and is_judged:
        yield f"Not all tests were judged: {reason}"
    if proof.withdrawn:
        yield "Withdrawn: these tests passed on the base"
        yield from listed(_withdrawals(proof))
        if quoted := quotes(proof):
            yield "They hold these requirements"
            yield from listed(quoted)
    elif is_judged:
        yield "The tests that passed before still pass, as they were written"
    if proof.flaky:
        yield "Flaky: these failed once, and passed when run again"
        yield from listed([_plain(test) for test in proof.flaky])
    if proof.hunks:
        holds = [hunk.hold for hunk in proof.hunks]
        late = f" ({holds.count(Hold.UNTRIED)} not tried in time)" if Hold.UNTRIED in holds else ""
        yield f"Held by a test: {holds.count(Hold.HELD)} of {len(holds)} hunks{late}"
        unheld = (hunk for hunk in proof.hunks if hunk.hold is Hold.UNHELD)
        yield from listed([f"{_plain(h.file)}:{h.line} (no test needs it)" for h in unheld])
    if proof.methods:
        yield f"Judged by {' and '.join(METHODS[method] for method in proof.methods)}"


def quotes(proof: Proof) -> list[str]:
    """The id and the words of each requirement that loses a test."""
    return [f'{_plain(each.id)} "{_plain(each.text, 400)}"' for each in proof.broken_requirements]


def _evidence(proof: Proof) -> list[str]:
    """A test with many cases takes one line, so that it pushes no other test off the list."""
    withdrawn = {each.test for each in proof.withdrawn}
    own = [each for each in proof.fails_before if each.test not in withdrawn]
    cases = Counter((each.test._replace(case=""), each.before) for each in own)
    lines = {}
    for test, before in own:
        whole = test._replace(case="")
        is_many = (count := cases[whole, before]) > MAX_CASES
        name = f"{count} cases of {_plain(whole)}" if is_many else _plain(test)
        lines[whole if is_many else test, before] = f"{name} ({BEFORE[before]})"
    rewritten = len(proof.fails_before) - len(own)
    below = [f"{counted(rewritten, 'rewritten test')}, listed below"] if rewritten else []
    return [*lines.values(), *below]


def _withdrawals(proof: Proof) -> list[str]:
    """A file that cannot load takes one line, and comes after the tests that say more."""
    unloaded = Counter(w.test.file for w in proof.withdrawn if w.loss is Loss.NOT_LOADED)
    named = (w for w in proof.withdrawn if w.loss is not Loss.NOT_LOADED)
    return [
        *(f"{_plain(w.test)} ({LOSSES[w.loss]})" for w in named),
        *(f"{n} in {_plain(file)} ({LOSSES[Loss.NOT_LOADED]})" for file, n in unloaded.items()),
    ]


def _plain(value: object, width: int = MAX_NAME) -> str:
    """Escapes and clips a test's title, which may hold a new line or a terminal's escape."""
    text = "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(value))
    return text if len(text) <= width else f"{text[: width - 1]}…"
