"""Judges one tool call of an agent."""

from __future__ import annotations

import os

from smithgit.gate import paths
from smithgit.gate.verdict import Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

EDIT_TOOLS = {
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
}


class Judgement:
    __slots__ = ("edited", "opaque", "verdict")

    def __init__(
        self, verdict: Verdict | None, edited: Sequence[str] = (), opaque: bool = False
    ) -> None:
        self.verdict = verdict
        self.edited = edited  # the files that an edit tool names, with symlinks resolved
        self.opaque = opaque  # a command that is not known to be read-only


def judge_call(tool: str, tool_input: dict[str, Any], cwd: str) -> Judgement:
    if tool in EDIT_TOOLS:
        named = os.path.expanduser(tool_input[EDIT_TOOLS[tool]])
        path = os.path.realpath(os.path.join(cwd, named))
        return Judgement(paths.judge([path]), edited=[path])
    return Judgement(None)
