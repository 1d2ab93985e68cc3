"""Finds the file that has to be missing for a command to run, as in `[ -f a ] || cp b a`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

    from smithgit.shell.syntax import Script

EXISTS = ("-e", "-f", "-s")
OPENS = ("[", "[[", "test")
CLOSES = ("]", "]]")
MAX_LEVELS = 4  # of the syntax tree, between a command and its condition


def missing_files(script: Script, node: Node) -> list[str]:
    """Their names, as the tests spell them."""
    names = []
    for _ in range(MAX_LEVELS):
        if not (parent := node.parent):
            break
        if condition := _condition(parent, node):
            test, holds = condition
            names += _found_missing(script.text(test).split(), holds)
        node = parent
    return names


def _condition(parent: Node, branch: Node) -> tuple[Node, bool] | None:
    """The test that leads to this branch, and whether it has to hold or to fail."""
    if parent.type == "list" and branch != (test := parent.children[0]):
        holds = _is_and(parent)
        return (test.children[-1] if holds and _is_and(test) else test), holds
    if parent.type == "if_statement":
        tests = [each for each in parent.children_by_field_name("condition") if each.is_named]
        holds = branch.type not in ("elif_clause", "else_clause")
        return (tests[0], holds) if len(tests) == 1 and branch != tests[0] else None
    return None


def _is_and(node: Node) -> bool:
    return node.type == "list" and node.children[1].type == "&&"


def _found_missing(words: list[str], holds: bool) -> list[str]:
    is_negated = words.count("!") % 2 == 1
    match [word for word in words if word != "!" and word not in CLOSES]:
        case [program, option, name] if program in OPENS and option in EXISTS:
            return [name.strip("'\"")] if holds == is_negated else []
    return []
