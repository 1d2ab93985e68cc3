"""Answers the hook events of Claude Code and Codex: a function from payload to reply."""

from __future__ import annotations

import os

from smithgit.git.checkout import Checkout, holding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from smithgit.gate.verdict import Verdict

    Json = dict[str, Any]

READ_TOOLS = ("Read", "Grep")


def handle(payload: Any) -> Json | None:
    """The reply, or None for silence, which leaves the user's own permission rules in force."""
    if not isinstance(payload, dict):
        return _fail_closed({}, ValueError("the payload is not a JSON object"))
    event = payload.get("hook_event_name", "PreToolUse")
    try:
        return HANDLERS[event](payload) if event in HANDLERS else None
    except Exception as error:
        if event == "PreToolUse":
            return _fail_closed(payload, error)
        from smithgit import crash

        return {"systemMessage": f"smithgit: {crash.explain(error)}"}


def _before_tool(payload: Json) -> Json | None:
    from smithgit.gate.calls import judge_call

    judgement = judge_call(payload["tool_name"], payload["tool_input"], _cwd(payload))
    reply = _objection(payload, judgement.verdict) if judgement.verdict else None
    output = reply["hookSpecificOutput"] if reply else {}
    if output.get("permissionDecision") == "deny" or not (judgement.edited or judgement.opaque):
        return reply
    from smithgit.hooks import watch

    notice = watch.before(payload, judgement)
    return {"hookSpecificOutput": output | _context("PreToolUse", notice)} if notice else reply


def _after_tool(payload: Json) -> Json | None:
    from smithgit.hooks import watch

    notice = watch.after(payload)
    return {"hookSpecificOutput": _context(payload["hook_event_name"], notice)} if notice else None


def _stop(payload: Json) -> Json | None:
    from smithgit.hooks import watch
    from smithgit.workflow import janitor

    if checkout := _enforced(payload):
        watch.at_stop(checkout, payload)
        janitor.sweep_if_changed(checkout)
    return None


HANDLERS = {
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
    "Stop": _stop,
}


def _context(event: str, text: str) -> Json:
    return {"hookEventName": event, "additionalContext": f"smithgit: {text}"}


def _objection(payload: Json, verdict: Verdict) -> Json:
    decision, reason = verdict.decision, verdict.reason
    if decision == "ask" and "turn_id" in payload:  # Codex, which would run the call
        decision, reason = "deny", f"{reason} Only the person can allow this: ask them to do it."
    return _decision(decision, reason)


def _fail_closed(payload: Json, error: Exception) -> Json | None:
    """A client lets the call through when its hook crashes, so a failure has to be a denial."""
    from smithgit import crash
    from smithgit.hooks import OFF_SWITCH

    tool_input = payload.get("tool_input")
    named = tool_input.get("file_path") if isinstance(tool_input, dict) else None
    if payload.get("tool_name") in READ_TOOLS or not (_enforced(payload) or _enforced_at(named)):
        return None
    return _decision("deny", f"this call could not be judged: {crash.explain(error)}. {OFF_SWITCH}")


def _decision(decision: str, reason: str) -> Json:
    output = {"permissionDecision": decision, "permissionDecisionReason": f"smithgit: {reason}"}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}}


def _cwd(payload: Json) -> str:
    cwd = payload.get("cwd")
    return os.path.realpath(cwd if cwd and isinstance(cwd, str) else ".")


def _enforced(payload: Json) -> Checkout | None:
    return _enforced_at(_cwd(payload))


def _enforced_at(path: object) -> Checkout | None:
    checkout = holding(path.replace("\0", "")) if isinstance(path, str) else None
    return checkout if checkout and checkout.enforced else None
