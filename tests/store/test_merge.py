import itertools
import random
from functools import reduce

import pytest

from smithgit.store.merge import Rule, merge

RULE = Rule(("state", "run"), lambda step: step["state"], ("proof", "approvals.*"))


def test_changes_to_different_keys_and_items_are_all_kept():
    base = {"title": "a", "card": {"x": 1, "y": 1}, "after": ["p", "q"], "old": 1, "notes": []}
    ours = base | {"title": "b", "card": {"x": 2, "y": 1}, "after": ["p"], "notes": [{"id": "1"}]}
    theirs = base | {"card": {"x": 1, "y": 2}, "after": ["p", "q", "r"], "notes": [{"id": "2"}]}
    del theirs["old"]
    notes = [{"id": "1"}, {"id": "2"}]
    expected = {"title": "b", "card": {"x": 2, "y": 2}, "after": ["p", "r"], "notes": notes}
    assert merge(base, ours, theirs) == (expected, [])


def test_what_belongs_together_comes_from_one_side():
    base = {"state": 0, "run": None, "approvals": {}, "proof": {"tree": "a", "ok": False}}
    ours = {"state": 2, "run": None, "approvals": {"spec": {"text": "z", "commit": "a"}}}
    theirs = {"state": 1, "run": "r", "approvals": {"spec": {"text": "a", "commit": "z"}}}
    ours["proof"], theirs["proof"] = {"tree": "b", "ok": False}, {"tree": "a", "ok": True}
    fields, clashes = merge(base, ours, theirs, RULE)
    assert (fields["state"], fields["run"]) == (2, None)
    assert fields["proof"] in (ours["proof"], theirs["proof"])
    assert fields["approvals"] in (ours["approvals"], theirs["approvals"])
    assert clashes == ["approvals.spec", "proof", "state"]


@pytest.mark.parametrize("seed", range(100))
def test_the_result_is_the_same_in_any_order(seed):
    rng = random.Random(seed)
    base = {"state": 0, "run": 0, "title": "", "card": {"a": 0}, "notes": [], "proof": {"a": 0}}

    def edited():
        notes = [{"id": id, "at": str(ord(id) % 3)} for id in rng.sample("abcdef", 2)]
        edits = {
            "state": rng.randrange(3),
            "run": rng.randrange(3),
            "title": rng.choice(["x", "yy", None]),
            "card": {"a": rng.randrange(3), rng.choice("bc"): rng.randrange(3)},
            "notes": sorted(notes, key=lambda note: (note["at"], note["id"])),
            "proof": {"a": rng.randrange(3), "b": rng.randrange(3)},
        }
        return base | dict(rng.sample(sorted(edits.items()), 3))

    sides = [edited() for _ in range(3)]
    first, *others = (
        reduce(lambda ours, theirs: merge(base, ours, theirs, RULE).fields, order)
        for order in itertools.permutations(sides)
    )
    assert all(other == first for other in others)
    assert {n["id"] for n in first["notes"]} == {n["id"] for side in sides for n in side["notes"]}
