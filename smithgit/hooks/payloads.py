"""What every listener reads from a client's event."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

READ_TOOLS = ("Read", "Grep")
QUESTION_TOOL = "AskUserQuestion"


def cwd_of(payload: Json) -> str:
    cwd = payload.get("cwd")
    return os.path.realpath(cwd if cwd and isinstance(cwd, str) else ".")
