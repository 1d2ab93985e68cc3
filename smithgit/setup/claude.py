"""Claude Code's hooks, in the settings file that stays out of commits."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from smithgit import files
from smithgit.errors import SmithError
from smithgit.git.checkout import Checkout
from smithgit.setup import edits, program
from smithgit.setup.edits import Edit

Json = dict[str, Any]

LOCAL = ".claude/settings.local.json"
EDITS = "Write|Edit|MultiEdit|NotebookEdit"
MATCHERS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": f"{EDITS}|Bash|Monitor|Read|Grep",
    "PostToolUse": f"{EDITS}|Bash|Monitor",
    "PostToolUseFailure": "Bash",
    "SubagentStop": "",
    "Stop": "",
    "SessionEnd": "",
}
PLUGIN = "smithgit@"  # and then the name of a marketplace
WRITTEN_BY_INIT = re.compile(r'smithgit/hooks/launch\.py|"\$smith_state/hook" agent')
EXCLUDED = f"# smithgit: these settings name paths on this machine\n/{LOCAL}\n".encode()


def wiring(checkout: Checkout) -> Iterator[Edit]:
    main = checkout.worktrees()[0]
    path = Path(main.root, LOCAL)
    present = read(path)
    wanted = _without_ours(present)
    others = [*readable_settings(checkout)[:-1], wanted]
    for event in () if plugin_enabled(checkout) else MATCHERS:
        if not any(commands(settings, event) for settings in others):
            group = {"matcher": MATCHERS[event]} if MATCHERS[event] else {}
            group_with_hook = group | {"hooks": [_handler(main, event)]}
            wanted.setdefault("hooks", {}).setdefault(event, []).append(group_with_hook)
    if _groups(wanted) == _groups(present):
        return
    if path.exists() and present == _without_ours(present):
        yield edits.Write(_original(main), path.read_bytes(), 0o600)
    yield from edits.appending(_exclude(checkout), EXCLUDED)
    yield edits.Write(path, _encode(wanted))


def unwiring(checkout: Checkout) -> Iterator[Edit]:
    main = checkout.worktrees()[0]
    path, original = Path(main.root, LOCAL), _original(main)
    present = read(path)
    theirs = _without_ours(present)
    if theirs != present:
        if original.exists() and _pruned(read(original)) == _pruned(theirs):
            yield edits.Write(path, original.read_bytes())
        elif theirs or path.is_symlink():
            yield edits.Write(path, _encode(theirs))
        else:
            yield edits.Delete(path, Path(main.root))
    yield from edits.deleting(original)
    yield from edits.cutting(_exclude(checkout), EXCLUDED)


def layers(checkout: Checkout) -> list[Path]:
    """The user's, the project's and the local settings file. A later one overrides an earlier."""
    project = Path(checkout.root, ".claude/settings.json")
    return [_home() / "settings.json", project, Path(checkout.worktrees()[0].root, LOCAL)]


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
        raise SmithError(f"{path} is not a Claude Code settings file", f"give it the shape {shape}")
    return settings


def commands(settings: Json, event: str) -> list[str]:
    """The commands in these settings that start smithgit on this event, whoever wrote them."""
    groups = settings.get("hooks", {}).get(event, [])
    found = (str(handler.get("command")) for group in groups for handler in group["hooks"])
    return [line for line in found if "git-smith-hook" in line or WRITTEN_BY_INIT.search(line)]


def plugin_installation() -> str:
    """The commands that install the plugin from this copy of smithgit."""
    market = Path(files.bundled("claude-hooks")).parent
    add = shlex.join(["claude", "plugin", "marketplace", "add", str(market)])
    return f"{add} && claude plugin install smithgit@smithgit"


def plugin_enabled(checkout: Checkout) -> bool:
    enabled: Json = {}
    for settings in readable_settings(checkout):
        enabled |= settings.get("enabledPlugins", {})
    # A project can enable a plugin that this user has never installed.
    installed = _read_or_skip(_home() / "plugins/installed_plugins.json").get("plugins", {})
    return any(name.startswith(PLUGIN) and enabled.get(name) for name in installed)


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


def _without_ours(settings: Json) -> Json:
    """A copy that lacks the handlers that init wrote, and whatever held only those."""
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = []
        for group in groups:
            theirs = [
                h for h in group["hooks"] if not WRITTEN_BY_INIT.search(str(h.get("command")))
            ]
            if theirs or not group["hooks"]:
                kept.append(group | {"hooks": theirs})
        if kept or not groups:
            hooks[event] = kept
    if hooks or settings.get("hooks") == {}:
        return settings | {"hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _groups(settings: Json) -> dict[str, list[str]]:
    """The hooks in a form that compares equal in any order, since the client runs all at once."""
    hooks = settings.get("hooks", {}).items()
    return {
        event: sorted(json.dumps(group, sort_keys=True) for group in groups)
        for event, groups in hooks
        if groups
    }


def _pruned(settings: Json) -> Json:
    return settings | {"hooks": _groups(settings)}


def _well_formed(settings: Any) -> bool:
    if not isinstance(settings, dict):
        return False
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not isinstance(settings.get("enabledPlugins", {}), dict):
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


def _home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _original(main: Checkout) -> Path:
    return Path(main.git_dir, "smith/settings.before-smith.json")


def _exclude(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, "info/exclude")
