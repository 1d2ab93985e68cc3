"""What a shell offers for the last of the words after `git smith`."""

from typing import Any


def candidates(command: Any, words: list[str]) -> list[str]:
    """Subcommands, or options after a dash. With none, the shell offers files."""
    *typed, last = words
    for word in typed:
        command = getattr(command, "commands", {}).get(word, command)
    if last.startswith("-"):
        shown = (each for each in command.params if not getattr(each, "hidden", False))
        names = [name for each in shown for name in (*each.opts, *each.secondary_opts)]
    else:
        names = [name for name, each in getattr(command, "commands", {}).items() if not each.hidden]
    return [name for name in names if name.startswith(last)]
