"""Puts our handlers into a client's hook settings and takes them out, around the person's edits."""

from collections.abc import Iterator
from typing import Any

from smithgit.setup.clients import hook_commands, resident
from smithgit.setup.clients.hook_commands import Additions

Json = dict[str, Any]

# With one of these the client would not wait for the gate, or not always ask it.
BYPASSING = ("async", "asyncRewake", "if")


def command_handler(event: str, command: str) -> Json:
    blocking = {"onFailure": "block"} if event == hook_commands.BLOCKING else {}
    return {"type": "command", "command": command} | blocking


def is_ours(handler: Json) -> bool:
    return resident.is_handler(handler) or hook_commands.is_ours(str(handler.get("command")))


def merged(settings: Json, wanted: dict[str, Json]) -> tuple[Json, dict[str, list[Json]]]:
    """The settings with one wanted group for each event, and the groups that lost something."""
    present = settings.get("hooks", {})
    hooks, replaced = {}, {}
    for event in present | wanted:
        groups, lossy = _merged_groups(event, present.get(event, []), wanted.get(event))
        if groups or not present[event]:
            hooks[event] = groups
        if lossy:
            replaced[event] = lossy
    if hooks or settings.get("hooks") == {}:
        return settings | {"hooks": hooks}, replaced
    return {key: value for key, value in settings.items() if key != "hooks"}, replaced


def _merged_groups(
    event: str, groups: list[Json], wanted: Json | None
) -> tuple[list[Json], list[Json]]:
    """Ours stays in its place where it can, since Codex stores its trust in a hook by that."""
    result, lossy = [], []
    for group in groups:
        if not any(map(is_ours, group["hooks"])):
            result.append(group)
            continue
        is_retargeted = wanted is not None and _matcher(group) != _matcher(wanted)
        # A new matcher must not change when the person's handlers in the group run.
        can_stay = not (is_retargeted and group["hooks"][1:])
        handlers, is_whole = _merged_handlers(event, group["hooks"], wanted if can_stay else None)
        if is_retargeted or not is_whole:
            lossy.append(group)
        if wanted and can_stay:
            result.append(_with_matcher(group, _matcher(wanted)) | {"hooks": handlers})
            wanted = None
        elif handlers:
            result.append(group | {"hooks": handlers})
    return result + ([wanted] if wanted else []), lossy


def _merged_handlers(
    event: str, present: list[Json], wanted: Json | None
) -> tuple[list[Json], bool]:
    """One group's handlers, and whether they keep all of the person's edits."""
    pending = list(wanted["hooks"]) if wanted else []
    handlers, is_whole = [], True
    for old in present:
        if not is_ours(old):
            handlers.append(old)
        elif pending and "command" in old and "command" in pending[0]:
            renewed, is_kept = _renewed(event, old, pending.pop())
            handlers.append(renewed)
            is_whole &= is_kept
        else:
            handlers += [*pending, *_persons_part(old)]
            pending = []
            is_whole &= _is_unedited(event, old)
    return handlers, is_whole


def _renewed(event: str, old: Json, new: Json) -> tuple[Json, bool]:
    added = _additions(old)
    refused = BYPASSING if event == hook_commands.BLOCKING else ()
    renewed = {key: value for key, value in old.items() if key not in refused} | new
    renewed["command"] = (added or Additions()).around(new["command"])
    keeps_keys = all(renewed.get(key) == old[key] for key in old.keys() - {"command"})
    return renewed, added is not None and keeps_keys


def _persons_part(handler: Json) -> Iterator[Json]:
    """Commands that they joined to ours stay, as a hook of their own."""
    if command := (_additions(handler) or Additions()).alone():
        yield {k: v for k, v in handler.items() if k != "onFailure"} | {"command": command}


def _is_unedited(event: str, handler: Json) -> bool:
    if resident.is_handler(handler):
        return handler == resident.handler(event, list(handler.get("input") or ()))
    is_plain = _additions(handler) == Additions()
    return is_plain and handler == command_handler(event, handler["command"])


def _additions(handler: Json) -> Additions | None:
    return hook_commands.additions(str(handler.get("command")))


def _matcher(group: Json) -> object:
    return group.get("matcher") or ""


def _with_matcher(group: Json, matcher: object) -> Json:
    if _matcher(group) == matcher:
        return group
    rest = {key: value for key, value in group.items() if key != "matcher"}
    return {"matcher": matcher} | rest if matcher else rest
