"""Builds the list of files that a skill is given at its start, from the `context` settings."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from smithgit import config
from smithgit.git.checkout import Checkout
from smithgit.index import navigate, view, words
from smithgit.index.view import Index
from smithgit.support import files
from smithgit.support.errors import SmithError

USER_CONFIG = "~/.smith/config.yaml"
DEFAULT = "_default"
INDEX_NOT_BUILT = "The index is not built yet. To find files, run: git smith navigate 'TASK'"
MAX_FILES_TO_PARSE = 4000  # files to parse, a few seconds' work, while the person waits
BUILT_IN = {
    DEFAULT: {"navigator": True, "navigator_scope": "task_specific", "system_specs": "none"}
}
_NO_CODE = "analyze bank constitution finish help index ledger queue report sync todo update vault"
SHIPPED: dict[str, dict[str, Any]] = {
    **{f"smith-{skill}": {"navigator": False} for skill in _NO_CODE.split()},
    **{
        f"smith-{skill}": {"system_specs": "affected_systems_only"}
        for skill in ("new", "specify", "plan", "explore", "bugfix")
    },
    "smith-debug": {"navigator_scope": "changed_files_context"},
    "smith-navigate": {"navigator": False},  # it runs the command itself
    "smith-migrate-system-paths": {"navigator": False},
}


def settings(checkout: Checkout, skill: str) -> dict[str, Any]:
    """Merge a skill's context settings.

    Later tiers win, and in each the skill's block overrides the default.
    """
    merged: dict[str, Any] = {}
    for tier in (BUILT_IN, SHIPPED, _users(), config.load(checkout)["context"]):
        merged |= tier.get(DEFAULT, {}) | tier.get(skill, {})
    return merged


def for_skill(checkout: Checkout, skill: str, task: str) -> str:
    try:
        wanted = settings(checkout, skill)
    except config.ConfigError as error:
        return f"No files are listed: {error}"
    has_subject = words.of(task) or wanted["navigator_scope"] != "task_specific"
    if not (wanted["navigator"] and has_subject):
        return ""
    text = view.consult_if_warm(
        checkout, lambda index: _compose(index, wanted, task), MAX_FILES_TO_PARSE
    )
    return INDEX_NOT_BUILT if text is None else text


def _compose(index: Index, wanted: dict[str, Any], task: str) -> str:
    answer = navigate.ReadingList(navigate.first_few(index, task, navigate.READ), [], [])
    parts, scope = [answer.text()], wanted["navigator_scope"]
    if scope == "changed_files_context" and index.edited:
        parts.append(f"Uncommitted: {', '.join(index.edited[:20])}")
    try:
        parts += _about_systems(index, wanted, answer)
    except SmithError as error:  # a mistake in one system spec does not cost the list
        parts.append(f"No systems are listed: {error}")
    return "\n\n".join(filter(None, parts))


def _about_systems(
    index: Index, wanted: dict[str, Any], answer: navigate.ReadingList
) -> Iterator[str]:
    from smithgit.index import manifest, systems

    if wanted["navigator_scope"] == "full_project":
        yield manifest.project_text(manifest.Manifest(index).project() | {"long": []})
    specs = systems.specs(index.checkout) if wanted["system_specs"] != "none" else []
    if specs and wanted["system_specs"] == "affected_systems_only":
        system_of = systems.assign(index)
        affected = {system_of[entry.path] for entry in answer.must}
        specs = [spec for spec in specs if spec.system in affected]
    if specs:
        yield f"System specs: {', '.join(spec.path for spec in specs)}"


def _users() -> dict[str, dict[str, Any]]:
    if not (content := files.read(os.path.expanduser(USER_CONFIG))):
        return {}
    from smithgit.config import schema

    try:
        return dict(schema.parse(content)["context"])
    except config.ConfigError as error:
        raise config.ConfigError(
            error.cause.replace(config.PATH, USER_CONFIG), error.hint
        ) from None
