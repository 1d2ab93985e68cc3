"""The replies that clients understand, and how several become one."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from smithgit.hooks.payloads import Json


PROSE = ("additionalContext", "systemMessage", "reason")


def to_agent(payload: Json, text: str | None) -> Json | None:
    event = payload.get("hook_event_name", "PreToolUse")
    output = {"hookEventName": event, "additionalContext": f"smithgit: {_encodable(text or '')}"}
    return {"hookSpecificOutput": output} if text else None


def to_person(text: str) -> Json:
    return {"systemMessage": f"smithgit: {_encodable(text)}"}


def decision(decision: str, reason: str) -> Json:
    output = {"permissionDecision": decision, "permissionDecisionReason": f"smithgit: {reason}"}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}}


def merge(first: Json, second: Json) -> Json:
    """Prose adds up. On anything else, the earlier listener has the last word."""
    merged = second | first
    for key in first.keys() & second.keys():
        if isinstance(first[key], dict):
            merged[key] = merge(first[key], second[key])
        elif key in PROSE:
            merged[key] = f"{first[key]}\n{second[key]}"
    return merged


def _encodable(text: str) -> str:
    """A file's name need not be UTF-8, but the reply has to be."""
    return text.encode(errors="backslashreplace").decode()
