"""The shell lines by which a client's hooks start smithgit, and how to know them again."""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from smithgit.setup import program
from smithgit.setup.clients import resident

BLOCKING = "PreToolUse"  # status 2 from a Stop hook would keep the agent going for ever
# Read only once the script has failed, so that it stops no work outside an enforced clone.
IS_IDLE = (
    '{ smith_state="$(git rev-parse --git-common-dir 2>/dev/null)/smith"; '
    'test ! -e "$smith_state/initialised" || test -e "$smith_state/off"; }'
)
LAUNCHER_IS_GONE = "smithgit lost the script that its hooks start; in a terminal: git smith update"
PORTABLE_START = (
    'smith_state="$(git -C "$CLAUDE_PROJECT_DIR" rev-parse --path-format=absolute --git-common-dir)'
    '/smith"; test ! -e "$smith_state/initialised" || sh "$smith_state/hook" agent'
)
PORTABLE_IS_OFF = 'test -e "$smith_state/off"'

WRITTEN_BY_US = re.compile(
    r"""smithgit/hooks/launch\.py|"\$smith_state/hook" agent|/smithgit/run["']? user\b"""
)
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""  # as shlex.quote writes one
_USER_START = rf"sh (?P<launcher>{_WORD}) user"
# Each line that this module writes or once wrote, whichever paths it names.
_ANY_OF_OURS = (
    rf"(?:(?:{re.escape(resident.IS_ON)} \|\| )?{_USER_START}"
    rf"|{_WORD} -I -S {_WORD} {_WORD} agent|{re.escape(PORTABLE_START)})"
    rf" \|\| (?:true|(?:{re.escape(IS_IDLE)}|{re.escape(PORTABLE_IS_OFF)}|test -e {_WORD})"
    rf" \|\| (?:exit 2|\{{ (?:test -e {_WORD} \|\| )?echo {_WORD} >&2; exit 2; \}}))"
)
_JOINT = r"\s*(?:;|&&|\n)\s*"
_AMONG_OTHERS = re.compile(
    rf"(?P<before>.*?{_JOINT})??{_ANY_OF_OURS}(?P<after>{_JOINT}.*|\s*)", re.DOTALL
)


class Additions(NamedTuple):
    """The person's own commands on either side of ours, with what joins them to it."""

    before: str = ""
    after: str = ""

    def around(self, command: str) -> str:
        return self.before + command + self.after

    def alone(self) -> str:
        before = re.sub(rf"{_JOINT}\Z", "", self.before)
        after = re.sub(rf"\A{_JOINT}", "", self.after)
        return "; ".join(filter(str.strip, (before, after)))


def for_user(event: str, launcher: Path) -> str:
    script = shlex.quote(str(launcher))
    start = f"sh {script} user"
    if event in resident.EVENTS:
        start = f"{resident.IS_ON} || {start}"
    complain = f"test -e {script} || echo {shlex.quote(LAUNCHER_IS_GONE)} >&2"
    return _ending(event, start, IS_IDLE, complain)


def for_clone(event: str, local_dir: str) -> str:
    is_off = f"test -e {shlex.quote(f'{local_dir}/off')}"
    return _ending(event, f"{program.command()} agent", is_off, program.COMPLAIN)


def for_any_clone(event: str) -> str:
    """Names no path on this machine."""
    return _ending(event, PORTABLE_START, PORTABLE_IS_OFF, program.COMPLAIN)


def is_ours(command: str) -> bool:
    return bool(WRITTEN_BY_US.search(command))


def additions(command: str) -> Additions | None:
    """None where our own part of the line has been changed."""
    found = _AMONG_OTHERS.fullmatch(command)
    return Additions(found["before"] or "", found["after"]) if found else None


def without_additions(command: str) -> str:
    before, after = additions(command) or Additions()
    return command.removeprefix(before).removesuffix(after)


def launcher(command: str) -> Path | None:
    """The script that the line starts, if `install` wrote it."""
    found = re.search(_USER_START, command) if is_ours(command) else None
    return Path(shlex.split(found["launcher"])[0]) if found else None


def has_lost_launcher(command: str) -> bool:
    path = launcher(command)
    return path is not None and not os.path.exists(path)


def _ending(event: str, start: str, may_pass: str, complain: str) -> str:
    if event != BLOCKING:
        return f"{start} || true"
    # Older clients ignore onFailure, and let a call through on any failure but status 2.
    return f"{start} || {may_pass} || {{ {complain}; exit 2; }}"
