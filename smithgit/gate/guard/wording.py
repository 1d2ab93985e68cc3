"""Puts a command's own words into a reason, short and fit to paste."""

from __future__ import annotations

import os

MAX_LENGTH = 200


def shown(text: str) -> str:
    """A path or a name as one shell word, with the home folder as ~."""
    from shlex import quote

    home = os.path.expanduser("~/")
    text = text if len(text) <= MAX_LENGTH else text[:MAX_LENGTH] + "..."
    return "~/" + quote(text[len(home) :]) if text.startswith(home) else quote(text)
