"""Reads a model's answer, which no client checks for us in every case."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from smithgit.agents.job import Reply


def request(schema: Mapping[str, Any]) -> str:
    return f"one JSON value that fits this JSON Schema:\n\n{json.dumps(schema)}\n"


def attach(reply: Reply, written: str, schema: Mapping[str, Any]) -> Reply:
    """The reply with its answer, or a failed one that says what is wrong with the answer."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if not written.strip():
        return replace(reply, outcome="failed", message="the agent gave no answer")
    try:
        answer = json.loads(_unfenced(written))
        fault = best_match(Draft202012Validator(schema).iter_errors(answer))
    except (ValueError, RecursionError) as error:
        return replace(reply, outcome="failed", message=f"the agent's answer is not JSON: {error}")
    if fault:
        cause = f"the agent's answer is wrong at {fault.json_path}: {fault.message[-200:]}"
        return replace(reply, outcome="failed", message=cause)
    return replace(reply, answer=answer)


def _unfenced(text: str) -> str:
    """Models like to put JSON in a code fence, with a sentence before it."""
    lines = text.split("\n")
    fences = [number for number, line in enumerate(lines) if line.startswith("```")]
    return "\n".join(lines[fences[-2] + 1 : fences[-1]]) if len(fences) > 1 else text
