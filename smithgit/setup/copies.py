"""The whole files that `install` puts into the user's folders."""

import os
import site
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from smithgit import files, homes
from smithgit.setup import registry
from smithgit.setup.clients import codex

MAN_PAGE = "man/man1/git-smith.1"
COMPLETIONS = ("bash-completion/completions/git-smith", "zsh/site-functions/_git-smith")


class Copy(NamedTuple):
    """A skill, an agent or a single file, which is installed whole or not at all."""

    contents: dict[Path, bytes]
    rivals: tuple[Path, ...] = ()  # if one exists before we come, the name is the person's


def skills_and_agents() -> Iterator[Copy]:
    plugin = Path(files.bundled("claude-hooks"))
    for skill in sorted(plugin.glob("skills/*/")):
        found = {p.relative_to(skill): p.read_bytes() for p in skill.rglob("*") if p.is_file()}
        for folder, rival in (
            (homes.claude() / "skills", homes.claude() / f"commands/{skill.name}.md"),
            (Path.home() / ".agents/skills", homes.codex() / "skills" / skill.name),
        ):
            place = folder / skill.name
            yield Copy({place / name: content for name, content in found.items()}, (place, rival))
    for agent in sorted(plugin.glob("agents/*.md")):
        yield Copy({homes.claude() / "agents" / agent.name: agent.read_bytes()})
        yield Copy({homes.codex() / f"agents/{agent.stem}.toml": codex.agent(agent.read_bytes())})


def has_skills() -> bool:
    """Whether Claude Code has them as files, whoever put them there."""
    return (homes.claude() / "skills/smith-new").exists()


def shell_help() -> Iterator[Copy]:
    """Completion, and the man page, which `uv tool` leaves where man does not look."""
    data = registry.base_folder("XDG_DATA_HOME", ".local/share")
    for name in COMPLETIONS:
        source = Path(__file__).with_name("completions") / Path(name).name
        yield Copy({data / name: source.read_bytes()})
    # Man looks beside ~/.local/bin, wherever the XDG folders are. Pipx and pip may have been there.
    page, place = packaged_man_page(), Path.home() / ".local/share" / MAN_PAGE
    if page and os.path.realpath(place) != os.path.realpath(page):
        yield Copy({place: page.read_bytes()})


def packaged_man_page() -> Path | None:
    pages = (Path(prefix, "share", MAN_PAGE) for prefix in (sys.prefix, site.getuserbase()))
    return next(filter(Path.exists, pages), None)
