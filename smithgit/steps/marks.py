"""Sets the marks in a task list for one commit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from smithgit import files
from smithgit.git.checkout import Checkout
from smithgit.workflow import folders
from smithgit.workflow.artifacts import edit
from smithgit.workflow.markers import Marker


@contextmanager
def setting(checkout: Checkout, marker: Marker, wanted: Mapping[str, bool]) -> Iterator[str]:
    """Set these tasks' marks in the file whose path is yielded, and take them back on failure.

    A mark that was set by hand goes back to what is committed, so that it cannot ride along.
    """
    (folder,) = folders.committed(checkout, [(marker, "HEAD")])
    path = f"{marker.spec_dir}/{folder.names['tasks']}"
    before = content = files.read(f"{checkout.root}/{path}") or b""
    is_edited = content != checkout.git.run("cat-file", "blob", f"HEAD:{path}").stdout
    target = {task.id: task.done for task in folder.tasks} | dict(wanted)
    for task in (folders.working(checkout, marker) if is_edited else folder).tasks:
        if task.done != target.get(task.id, task.done):
            content = edit.tick(content, task.id, not task.done)
    files.replace(f"{checkout.root}/{path}", content)
    try:
        yield path
    except BaseException:
        files.replace(f"{checkout.root}/{path}", before)
        raise
