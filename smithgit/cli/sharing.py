"""The commands that move records through a remote, and that put other machines to work."""

from __future__ import annotations

from collections import Counter
from typing import Annotated, Any

from typer import Argument, Exit, Option

from smithgit.cli import ui
from smithgit.git.checkout import current
from smithgit.setup import pipelines
from smithgit.sharing import forgetting
from smithgit.sharing import pull as pulling
from smithgit.sharing import push as pushing
from smithgit.sharing.remote import Key, Remote, Unreachable
from smithgit.wording import counted
from smithgit.workflow.branches import Branches

RemoteName = Annotated[str | None, Argument(metavar="[REMOTE]", help="Default: origin.")]
NOUNS = {
    "markers": "workflow",
    "assets": "asset",
    "ledger": "lesson",
    "tickets": "ticket",
    "descriptions": "described folder",
}
CLASHES = {
    "go": "its go is withdrawn, since nobody has seen the merged text",
    "text": "an edit is set aside, since its run had already started",
}


def pull(name: RemoteName = None, as_json: ui.Json = False) -> None:
    """Take in the remote's workflows, tickets, assets and lessons, and merge them with yours."""
    remote = Remote(current(), name)
    pulled = pulling.pull(remote)
    text = f"Pulled {_tally(pulled.changed)} from {remote.name}."
    ui.result(as_json, _told(remote, pulled), text)


def push(name: RemoteName = None, as_json: ui.Json = False) -> None:
    """Pull, and then send your records. An open workflow's commits are left to git push."""
    remote = Remote(current(), name)
    _report(remote, pushing.push(remote), as_json, {})


def forget(
    id: Annotated[str, Argument(metavar="ID", help="A record's whole id, or a workflow's branch.")],
    name: Annotated[
        str | None, Option("--remote", metavar="REMOTE", help="Default: origin.")
    ] = None,
    as_json: ui.Json = False,
) -> None:
    """Purge a record with its history: here, on the remote, and in each clone that pulls."""
    checkout = current()
    remote = Remote(checkout, name) if name or Branches(checkout).remotes else None
    id = forgetting.forget(checkout, id)
    ui.note(f"Forgot {id}. Its objects last until git gc prunes them, so replace any secret in it.")
    if not remote:
        ui.result(as_json, {"id": id}, "")
        return
    try:
        _report(remote, pushing.push(remote, [id]), as_json, {"id": id})
    except Unreachable as error:
        raise Unreachable(error.cause, "to purge it there too, run: git smith push") from None


def ci(
    forge: Annotated[str, Argument(metavar="github|gitlab")],
    source: Annotated[
        str | None,
        Option(
            metavar="URL", help="Where pip gets smithgit. Default: the CI variable SMITH_SOURCE."
        ),
    ] = None,
    workers: Annotated[int, Option(min=1, max=200, metavar="N", help="Machines at a time.")] = 4,
    as_json: ui.Json = False,
) -> None:
    """Write a pipeline whose workers drain the queue, and that verifies pull requests."""
    written, left = pipelines.write(current(), forge, source, workers)
    ui.result(as_json, {"written": written, "left": left}, "\n".join(written))
    ui.note("\n".join([*left, "Whoever can push to this repository can give its workers tickets."]))


def _report(remote: Remote, pushed: pushing.Pushed, as_json: bool, facts: dict[str, Any]) -> None:
    facts = facts | _told(remote, pushed.pulled)
    facts["pushed"] = [key._asdict() for key in pushed.sent]
    facts["failed"] = [str(error) for error in pushed.failed]
    ui.result(as_json, facts, f"Pushed {_tally(pushed.sent)} to {remote.name}.")
    for branch in pushed.unpushed:
        ui.note(f"The commits on {branch} stay here. Push that branch, and then the records again.")
    for error in pushed.failed:
        ui.note(f"smithgit: {error}")
    if pushed.failed:
        raise Exit(1)


def _told(remote: Remote, pulled: pulling.Pulled) -> dict[str, Any]:
    """Tell of what needs attention, and return the facts."""
    for key, paths in pulled.clashes.items():
        for path in paths:
            ui.note(
                f"{key.id}: " + CLASHES.get(path, f"both sides changed its {path}; one is kept")
            )
    for error in pulled.skipped.values():
        ui.note(f"smithgit: {error}")
    return {
        "remote": remote.name,
        "pulled": [key._asdict() for key in pulled.changed],
        "clashes": {key.id: paths for key, paths in pulled.clashes.items()},
        "skipped": {key.id: str(error) for key, error in pulled.skipped.items()},
    }


def _tally(keys: list[Key]) -> str:
    counts = Counter(NOUNS.get(key.kind, "deletion") for key in keys)
    return ", ".join(counted(n, noun) for noun, n in counts.items()) or "nothing new"
