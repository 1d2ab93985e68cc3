import random

import pytest

from smithgit.workflow import convention, trailers
from smithgit.workflow.convention import TYPES, Convention

USUAL = "export default {extends: ['@commitlint/config-conventional']};"
OWN_RULES = """rules:
  header-max-length: [2, always, 40]
  scope-empty: [2, never]
  scope-enum: [2, always, [till, shop]]
  type-enum:
    - 2
    - always
    - - change
      - docs
  subject-case: [2, always, sentence-case]
"""


@pytest.mark.parametrize(
    ("name", "config", "subjects", "expected"),
    [
        (None, "", [], "Add the tax to each of the lines."),
        (
            None,
            "",
            ["fix: a", "feat(x): b", "docs: c", "Oops"],
            "feat: add the tax to each of the lines",
        ),
        (None, "", ["fix: A", "feat: B", "docs: C"], "feat: Add the tax to each of the lines"),
        (None, "", ["mend a", "add b", "drop c"], "add the tax to each of the lines."),
        (None, "", ["net: a", "disk: b", "Mend c", "fix: d"], "Add the tax to each of the lines."),
        ("commitlint.config.mjs", USUAL, [], "feat: add the tax to each of the lines"),
        (".commitlintrc.yml", OWN_RULES, [], "change(till): Add the tax to each of…"),
    ],
)
def test_the_config_decides_and_then_the_history(repo, name, config, subjects, expected):
    if name:
        repo.write({name: config})
    for subject in subjects:
        repo.git("commit", "--allow-empty", "-qm", subject)
    style = convention.of(repo.checkout)
    assert style.subject("Add the tax to each of the lines.", "feat") == expected


@pytest.mark.parametrize(
    ("given", "committed"),
    [
        ("Fix typo in README: a to b\n\nWhy.", "fix: fix typo in README: a to b\n\nWhy."),
        ("docs(cli)!: Say why", "docs(cli)!: Say why"),
        ("Fix parser: empty input", "fix: fix parser: empty input"),
        ("fixup! feat: add it", "fixup! feat: add it"),
        ('Revert "feat: add it"', 'Revert "feat: add it"'),
        ("ABC-1 fix: say why", "ABC-1 fix: say why"),
        ("word " * 14 + "end", f"fix: {'word ' * 12}word…\n\n{'word ' * 14}end"),
    ],
)
def test_a_given_message_gains_only_a_type_that_a_linter_requires(given, committed):
    style = Convention(TYPES, first_letter="lower")
    assert style.as_given(given, "fix") == given
    assert style._replace(is_linted=True).as_given(given, "fix") == committed


def test_a_body_is_wrapped_unless_it_is_already():
    wrapped = f"{'word ' * 15}end\nmore"
    assert Convention().body(wrapped) == wrapped
    assert max(map(len, Convention().body(wrapped.replace("\n", " ")).split("\n"))) <= 72


def test_a_subject_keeps_its_own_type_and_the_capitals_of_a_name():
    style = Convention(TYPES, first_letter="lower")
    assert style.subject("docs(cli): Say why", "feat") == "docs(cli): say why"
    assert style.subject("JSON is kept", "fix") == "fix: `JSON` is kept"


def test_a_folded_trailer_reads_back_whole_even_in_a_squash():
    chance = random.Random(1)
    for _ in range(300):
        parts = chance.choices(["a", " ", "\\", "Smith-Task: T9", "x" * 60], k=chance.randrange(40))
        value = " ".join(f"sh {''.join(parts)}".split())
        text = trailers.folded(trailers.VERIFIED, value, 50)
        assert max(map(len, text.split("\n"))) <= 50
        for message in (text, "    " + text.replace("\n", "\n    ")):
            assert trailers.values(f"S\n\n{message}\n", trailers.VERIFIED) == [value]
            assert not trailers.values(f"S\n\n{message}\n", trailers.TASK)
