"""The shipped templates and prompts, each of which a project can override under .smith/."""

from __future__ import annotations

from pathlib import Path
from string import Template

from smithgit.git.checkout import Checkout


def render(checkout: Checkout, name: str, **values: str) -> str:
    """The text of ``name``, such as ``templates/spec.md``, with its ``$variables`` filled in."""
    override = Path(checkout.root, ".smith", name)
    text = override.read_text("utf-8-sig", "replace") if override.is_file() else None
    return fill(name, text, values)


def fill(name: str, override: str | None, values: dict[str, str]) -> str:
    text = (Path(__file__).parent / name).read_text("utf-8") if override is None else override
    return Template(text).safe_substitute(values)
