"""The shipped templates and prompts, each of which a project can override under .smith/."""

from __future__ import annotations

from pathlib import Path
from string import Template

from smithgit.git.checkout import Checkout


def render(checkout: Checkout, name: str, **values: str) -> str:
    """The text of ``name``, such as ``templates/spec.md``, with its ``$variables`` filled in."""
    override = Path(checkout.root, ".smith", name)
    source = override if override.is_file() else Path(__file__).parent / name
    text = source.read_text(encoding="utf-8-sig", errors="replace")
    return Template(text).safe_substitute(values)
