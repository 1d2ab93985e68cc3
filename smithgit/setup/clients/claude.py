"""Claude Code's hooks, in the settings file that stays out of commits."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from smithgit import files, homes
from smithgit.errors import SmithError
from smithgit.gate.guard import browser
from smithgit.git.checkout import Checkout
from smithgit.setup import edits, program
from smithgit.setup.clients import resident
from smithgit.setup.edits import Edit

Json = dict[str, Any]
Strip = Callable[[Json], Json]  # gives the settings without our part

LOCAL = ".claude/settings.local.json"
CHANGING = "Write|Edit|MultiEdit|NotebookEdit|Bash|Monitor|apply_patch"
# A matcher that is more than a list of names is searched for in a tool's name, hence the anchors.
MATCHERS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": f"^({browser.matcher(acts=True)}|{CHANGING}|Read|Grep|AskUserQuestion)$",
    "PostToolUse": f"^({browser.matcher(acts=False)}|{CHANGING})$",
    "PostToolUseFailure": "Bash",
    "SubagentStop": "",
    "Stop": "",
    "SessionEnd": "",
}
PLUGIN = "smithgit@"  # and then the name of a marketplace
WRITTEN_BY_US = re.compile(
    r"""smithgit/hooks/launch\.py|"\$smith_state/hook" agent|/smithgit/run'? user \|\|"""
)
EXCLUDED = f"# smithgit: these settings name paths on this machine\n/{LOCAL}\n".encode()


def wiring(checkout: Checkout, as_resident: bool = False) -> Iterator[Edit]:
    main = checkout.worktrees()[0]
    path = Path(main.root, LOCAL)
    wanted = without_ours(read(path))
    others = [*readable_settings(checkout)[:-1], wanted]
    handlers = {
        event: _handler(main, event)
        for event in (() if plugin_enabled(checkout) else MATCHERS)
        if not any(commands(settings, event) for settings in others)
    }
    if as_resident:
        _require_room_for_resident(main, others)
        handlers |= {event: resident.handler(event) for event in resident.EVENTS}
        wanted["env"] = wanted.get("env", {}) | {resident.VARIABLE: str(resident.flag(main))}
    add_hooks(wanted, handlers)
    if not handlers:  # the plugin or other settings have taken over
        yield from restoring(path, _original(main), top=Path(main.root))
    elif planned := list(saving(path, wanted, _original(main))):
        yield from edits.appending(_exclude(checkout), EXCLUDED)
        yield from planned


def unwiring(checkout: Checkout) -> Iterator[Edit]:
    main = checkout.worktrees()[0]
    yield from restoring(Path(main.root, LOCAL), _original(main), top=Path(main.root))
    yield from edits.cutting(_exclude(checkout), EXCLUDED)


def add_hooks(settings: Json, handlers: dict[str, Json]) -> None:
    for event, handler in handlers.items():
        group = ({"matcher": MATCHERS[event]} if MATCHERS[event] else {}) | {"hooks": [handler]}
        settings.setdefault("hooks", {}).setdefault(event, []).append(group)


def saving(path: Path, wanted: Json, original: Path, strip: Strip | None = None) -> Iterator[Edit]:
    """Keeps the file's bytes in ``original``, if nothing of ours is in it yet."""
    present = read(path)
    if _pruned(wanted) != _pruned(present):
        if path.exists() and present == (strip or without_ours)(present):
            yield edits.Write(original, path.read_bytes(), 0o600)
        yield edits.Write(path, _encode(wanted))


def restoring(
    path: Path, original: Path, strip: Strip | None = None, top: Path | None = None
) -> Iterator[Edit]:
    """Takes ours out. The original bytes come back, unless the person has changed a setting."""
    present = read(path)
    theirs = (strip or without_ours)(present)
    if theirs != present:
        if original.exists() and _pruned(read(original)) == _pruned(theirs):
            yield edits.Write(path, original.read_bytes())
        elif theirs or path.is_symlink():
            yield edits.Write(path, _encode(theirs))
        else:
            yield edits.Delete(path, top)
    yield from edits.deleting(original)


def layers(checkout: Checkout) -> list[Path]:
    """The user's, the project's and the local settings file. A later one overrides an earlier."""
    project = Path(checkout.root, ".claude/settings.json")
    return [homes.claude() / "settings.json", project, Path(checkout.worktrees()[0].root, LOCAL)]


def readable_settings(checkout: Checkout) -> list[Json]:
    return [_read_or_skip(path) for path in layers(checkout)]


def read(path: Path) -> Json:
    content = files.read(path) or b""
    try:
        settings = json.loads(content) if content.strip() else {}
    except json.JSONDecodeError as error:
        cause = f"{path}:{error.lineno}: invalid JSON: {error.msg}"
        raise SmithError(cause, "fix that line, then try again") from None
    except (ValueError, RecursionError):
        raise SmithError(f"{path} is not readable JSON", "save it as plain UTF-8 JSON") from None
    if not _well_formed(settings):
        shape = '{"hooks": {"EVENT": [{"hooks": [{...}]}]}}'
        raise SmithError(f"{path} is not shaped like settings", f"give it the shape {shape}")
    return settings


def commands(settings: Json, event: str) -> list[str]:
    """The commands in these settings that start smithgit on this event, whoever wrote them."""
    groups = settings.get("hooks", {}).get(event, [])
    found = (str(handler.get("command")) for group in groups for handler in group["hooks"])
    return list(filter(starts_smithgit, found))


def outdated_events(settings: Json) -> list[str]:
    """Those whose hook of ours is for other tools than this version judges."""
    return [
        event
        for event, matcher in MATCHERS.items()
        for group in settings.get("hooks", {}).get(event, [])
        if group.get("matcher", "") != matcher and any(map(_is_ours, group["hooks"]))
    ]


def starts_smithgit(command: str) -> bool:
    return "git-smith-hook" in command or bool(WRITTEN_BY_US.search(command))


def is_resident(checkout: Checkout) -> bool:
    return bool(resident.events(readable_settings(checkout)[-1]))


def plugin_enabled(checkout: Checkout) -> bool:
    enabled: Json = {}
    for settings in readable_settings(checkout):
        enabled |= settings.get("enabledPlugins", {})
    # A project can enable a plugin that this user has never installed.
    installed = _read_or_skip(homes.claude() / "plugins/installed_plugins.json").get("plugins", {})
    return any(name.startswith(PLUGIN) and enabled.get(name) for name in installed)


def _require_room_for_resident(main: Checkout, others: list[Json]) -> None:
    if edits.in_index(main, Path(main.root, LOCAL)) is not None:
        raise SmithError(
            f"{LOCAL} is committed, so the resident gate would block everyone without its server",
            f"untrack that file, or run: {resident.UNDO}",
        )
    wired = (line for each in others for event in resident.EVENTS for line in commands(each, event))
    if any(resident.VARIABLE not in line for line in wired):  # those of `install` stand aside
        raise SmithError(
            "hooks that init did not write already start smithgit for each tool call",
            f"take them out of Claude Code's settings, or run: {resident.UNDO}",
        )


def _handler(main: Checkout, event: str) -> Json:
    start, off = f"{program.command()} agent", shlex.quote(f"{main.local_dir}/off")
    if edits.in_index(main, Path(main.root, LOCAL)) is not None:
        # This project commits the file after all, so it must not name paths on this machine.
        find = 'git -C "$CLAUDE_PROJECT_DIR" rev-parse --path-format=absolute --git-common-dir'
        start = (
            f'smith_state="$({find})/smith"; '
            'test ! -e "$smith_state/initialised" || sh "$smith_state/hook" agent'
        )
        off = '"$smith_state/off"'
    if event != "PreToolUse":
        # Status 2 from a Stop hook would keep the agent going for ever.
        return {"type": "command", "command": f"{start} || true"}
    # Older clients ignore onFailure, and let a call through on any failure but status 2.
    command = f"{start} || test -e {off} || {{ {program.COMPLAIN}; exit 2; }}"
    return {"type": "command", "command": command, "onFailure": "block"}


def without_ours(settings: Json) -> Json:
    """A copy that lacks the handlers that init wrote, and whatever held only those."""
    if resident.VARIABLE in settings.get("env", {}):
        env = {name: value for name, value in settings["env"].items() if name != resident.VARIABLE}
        rest = {key: value for key, value in settings.items() if key != "env"}
        settings = settings | {"env": env} if env else rest
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = []
        for group in groups:
            theirs = [handler for handler in group["hooks"] if not _is_ours(handler)]
            if theirs or not group["hooks"]:
                kept.append(group | {"hooks": theirs})
        if kept or not groups:
            hooks[event] = kept
    if hooks or settings.get("hooks") == {}:
        return settings | {"hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _is_ours(handler: Json) -> bool:
    return resident.is_handler(handler) or bool(WRITTEN_BY_US.search(str(handler.get("command"))))


def _groups(settings: Json) -> dict[str, list[str]]:
    """The hooks in a form that compares equal in any order, since the client runs all at once."""
    hooks = settings.get("hooks", {}).items()
    return {
        event: sorted(json.dumps(group, sort_keys=True) for group in groups)
        for event, groups in hooks
        if groups
    }


def _pruned(settings: Json) -> Json:
    return settings | {"hooks": _groups(settings), "mcpServers": settings.get("mcpServers") or {}}


def _well_formed(settings: Any) -> bool:
    if not isinstance(settings, dict):
        return False
    hooks, *maps = (settings.get(key, {}) for key in ("hooks", "enabledPlugins", "env"))
    if not all(isinstance(each, dict) for each in (hooks, *maps)):
        return False
    return all(
        _is_list_of_objects(groups) and all(_is_list_of_objects(g.get("hooks")) for g in groups)
        for groups in hooks.values()
    )


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _read_or_skip(path: Path) -> Json:
    try:
        return read(path)
    except SmithError:
        return {}  # as the client does


def _encode(settings: Json) -> bytes:
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")


def _original(main: Checkout) -> Path:
    return Path(main.git_dir, "smith/settings.before-smith.json")


def _exclude(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, "info/exclude")
