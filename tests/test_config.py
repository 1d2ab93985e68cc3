import random

import pytest

from smithgit.config import ConfigError, globs, schema

FULL = b"""trunk: main
checks: ["pytest -q", {run: npm test, paths: ["web/**"], cwd: web}]
setup: ["uv sync"]
worktree: {copy: [".env.test"]}
gate:
  exempt: ["docs/**"]
agent: {command: [my-agent, --fast]}
"""


def test_every_key():
    values = schema.parse(FULL)
    assert [check["run"] for check in values["checks"]] == ["pytest -q", "npm test"]
    assert values["agent"] == ["my-agent", "--fast"]
    assert globs.matches(values["gate.exempt"], "docs/a/b.md")
    assert not globs.matches(values["gate.exempt"], "src/docs/b.md")


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + FULL,
        FULL.replace(b"\n", b"\r\n"),
        FULL.decode().encode("utf-16"),
        b"---\n" + FULL,
    ],
)
def test_files_as_editors_save_them(saved):
    assert schema.parse(saved) == schema.parse(FULL)


def test_values_as_people_type_them():
    values = schema.parse(b"trunk: 1.10\nchecks: true\ngate:\n  # exempt: [docs]\nsetup: null\n")
    assert (values["trunk"], values["checks"][0]["run"], values["setup"]) == ("1.10", "true", [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"gate: {exampt: []}", "unknown key 'gate.exampt'; did you mean 'gate.exempt'?"),
        (b"trunk: main\ngate: [", "config.yaml:2: invalid YAML"),
        (b"gate:\n\texempt: []", "spaces, not tabs"),
        (b"gate:\n  exempt:\n    - *.md", "put quotes around"),
        (b"trunk: a\ntrunk: b", "'trunk' appears twice"),
        (b"gate: {commits: off}", "gate.commits must be block or warn"),
        (b"gate: {exempt: ['[z-a]']}", "gate.exempt must be a list of gitignore patterns"),
        (b'trunk: "a\\nb"', "trunk must be a branch name"),
        (b'trunk: "\\U99999999"', "escape for no character"),
        (b"loop: {limit: " + b"9" * 5000 + b"}", "loop.limit must be a whole number"),
        (b"trunk:\xc2\xa0main\nsetup: []", "no-break spaces"),
        (b"- trunk", "must hold keys"),
        (b"trunk: caf\xe9", "UTF-8"),
        (b"setup: " + b"[" * 5000, "nested more than 32 deep"),
        (b"#" * 300_000, "larger than 256 KB"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_cause(content, message):
    with pytest.raises(ConfigError) as caught:
        schema.parse(content)
    assert message in str(caught.value)


def test_damage_never_crashes_the_reader():
    rng = random.Random(0)
    outcomes = set()
    for _ in range(600):
        damaged = bytearray(FULL)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.randrange(4)] = rng.choices(b"[]{}:,-&*!?|>'\"\\\n \t\0", k=2)
        try:
            outcomes.add(type(schema.parse(bytes(damaged))))
        except ConfigError as error:
            outcomes.add(str(error).count("\n"))
    assert outcomes == {dict, 0}
