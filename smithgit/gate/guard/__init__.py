"""The rule on danger, which holds in every state. Its rules load only when an effect needs them."""

from __future__ import annotations

from smithgit.gate.verdict import Verdict, strictest
from smithgit.git.checkout import Checkout, enforced_at
from smithgit.shell.effects import CHANGES, OUTSIDE, WIPE, Effect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from smithgit.shell.programs.git import GitCall


def judge(
    effects: Sequence[Effect], git_calls: Sequence[GitCall], here: Checkout | None
) -> Verdict | None:
    """``here`` is the enforced clone that the agent is in. Without one, only paths in one count."""
    return strictest(_verdicts(effects, git_calls, here))


def _verdicts(
    effects: Sequence[Effect], git_calls: Sequence[GitCall], here: Checkout | None
) -> Iterator[Verdict | None]:
    if git_calls:
        from smithgit.gate.guard import operations

        yield from operations.judge(git_calls, here)
    for effect in effects:
        if not here and not enforced_at(effect.target):
            continue
        if effect.kind in (*CHANGES, WIPE):
            from smithgit.gate.guard import changes

            yield changes.judge(effect, enforced_at(effect.target), here)
        elif effect.kind in OUTSIDE:
            from smithgit.gate.guard import outside

            yield outside.judge(effect)
        else:
            from smithgit.gate.guard import exposure

            yield exposure.judge(effect)
