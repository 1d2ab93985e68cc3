"""Lays out a ticket's assets for its run: references beside the worktree, the target in it."""

from __future__ import annotations

from pathlib import Path

from smithgit.git import objects, patches
from smithgit.git.checkout import Checkout
from smithgit.model.ticket import Attachment, AttachmentRole, Ticket
from smithgit.runs.rebase import Conflict, replay
from smithgit.runs.ticket_runs import TicketRun
from smithgit.runs.workspace import TARGET, Workspace, remove
from smithgit.support import temporary
from smithgit.tickets import asset_files, assets


def lay_out_references(checkout: Checkout, ticket: Ticket, folder: Path) -> list[Path]:
    references = _attached(ticket, AttachmentRole.REFERENCE)
    for attachment in references:
        assets.materialise(checkout, attachment, folder / attachment.id)
    return [folder / attachment.id for attachment in references]


def target(ticket: Ticket) -> Attachment | None:
    return next(iter(_attached(ticket, AttachmentRole.TARGET)), None)


def lay_out_target(workspace: Workspace, ticket_run: TicketRun) -> None:
    """Restore the target as the run last saved it, undoing changes by checks or reviewers."""
    if target(ticket_run.ticket):
        folder, checkout = Path(workspace.root, TARGET), workspace.checkout
        remove(folder)
        asset_files.unpack(
            checkout, ticket_run.run.target or _given(checkout, ticket_run), folder, writable=True
        )


def saved_target(workspace: Workspace, ticket_run: TicketRun) -> str | None:
    """Commit the target's files, if they differ from the version attached to the ticket."""
    folder, checkout = Path(workspace.root, TARGET), workspace.checkout
    if not target(ticket_run.ticket) or folder.is_symlink() or not folder.is_dir():
        return ticket_run.run.target
    tree, _ = asset_files.pack(checkout, folder)
    if tree == _given(checkout, ticket_run):
        return None
    if ticket_run.run.target and tree == objects.tree_of(checkout.git, ticket_run.run.target):
        return ticket_run.run.target
    return objects.write_commit(checkout, tree, [], f"The target of {ticket_run.ticket.id}")


def target_diff(checkout: Checkout, ticket_run: TicketRun, form: str) -> str:
    if not ticket_run.run.target:
        return ""
    return patches.for_reading(
        checkout.git, _given(checkout, ticket_run), ticket_run.run.target, form, folder=TARGET
    )


def publish_target(checkout: Checkout, ticket_run: TicketRun) -> str | None:
    """Put the run's changes into the asset's next version. Doing so twice adds nothing.

    If they conflict with a newer version, the run's files win, and the returned note says so.
    """
    if not ((attachment := target(ticket_run.ticket)) and ticket_run.run.target):
        return None
    latest, remark = assets.get(checkout, attachment.id).latest, None
    given = objects.write_commit(checkout, _given(checkout, ticket_run), [], "Given")
    tree = objects.tree_of(checkout.git, str(ticket_run.run.target))
    ours, theirs = (
        objects.write_commit(checkout, each, [given], side)
        for each, side in ((tree, "Run"), (latest.tree, "Latest"))
    )
    try:
        merged = replay(checkout, given, ours, theirs)
    except Conflict as conflict:
        merged, remark = ours, f"it replaces {latest.id} of {attachment.id}, since {conflict.cause}"
    with temporary.folder("assets-") as folder:
        asset_files.unpack(checkout, merged, Path(folder), writable=True)
        assets.publish(checkout, attachment.id, Path(folder), f"From {ticket_run.ticket.id}")
    return remark


def _attached(ticket: Ticket, role: AttachmentRole) -> list[Attachment]:
    return [each for each in ticket.card.assets if each.role == role]


def _given(checkout: Checkout, ticket_run: TicketRun) -> str:
    attachment = target(ticket_run.ticket)
    assert attachment
    return assets.get(checkout, attachment.id).version(attachment.version).tree
