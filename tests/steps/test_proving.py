"""The proof where it counts: in check, done, finish, the review and CI."""

import json
import shlex

import pytest

from smithgit.git.commits import Commit
from smithgit.model.evidence import Grade, Review
from smithgit.model.proof import Loss, Method, Proof, ProofVerdict, Withdrawal
from smithgit.model.proof import Test as Named
from smithgit.proof import findings
from smithgit.steps import citations, review
from smithgit.support.errors import SmithError
from smithgit.workflow import survey
from tests.steps.finish.work import refused, reviewed
from tests.steps.test_daily_path import objection
from tests.support import PLAN, SPEC, Repo, begin

CONFIG = ".smith/config.yaml"
HEAD = "import unittest\nimport shop\n\nclass T(unittest.TestCase):\n"
ONE = "    def test_one(self):\n        assert shop.ONE == 1\n"
TWO = "    def test_two(self):\n        assert shop.TWO == 2\n"
SHOP = {
    ".gitignore": "__pycache__/\n.env\n",
    "shop.py": "ONE = 1\nTWO = 0\n",
    "test_shop.py": HEAD + ONE,
}
FIX = {"shop.py": "ONE = 1\nTWO = 1 + 1\n", "test_shop.py": HEAD + ONE + TWO}
BENT = {"shop.py": "ONE = 3\nTWO = 2\n", "test_shop.py": HEAD + ONE.replace("1", "3") + TWO}


@pytest.fixture
def shop(repo):
    repo.commit(SHOP | {CONFIG: "checks: [python -m unittest]\n"})
    return repo


def test_uncommitted_work_is_proved_once_and_leads_the_pull_request(shop):
    begin(shop.path, "fix")
    shop.write(FIX)
    checked = shop.smith("check").check()
    assert checked.err.count("Ran 2 tests") == 1 and "T::test_two (failed before)" in checked.out
    shop.commit(FIX)
    assert "-m unittest" not in shop.smith("check").check().err
    reviewed(shop)
    text = shop.smith("finish").check().out
    assert text.index("## Proof") < text.index("test_two") < text.index("what a reviewer said")
    assert shop.smith("trace").out.splitlines()[2].startswith("Proven")
    shop.commit({"shop.py": "ONE = 1\nTWO = 2\n"})
    assert shop.ask("trace")["proof_is_stale"]


def test_a_withdrawal_waits_for_the_operator_and_ci_sees_the_acceptance(shop):
    begin(shop.path, "fix")
    shop.commit(BENT)
    assert refused(shop.smith("finish", "--accept"), "git smith check")
    shop.ask("check")
    before = shop.ask("next")
    assert before["step"] == "proof" and "smith-reviewer" in before["prompt"]
    assert "+        assert shop.ONE == 3" in shop.smith("next", "--step", "review").out
    reviewed(shop)
    after = shop.ask("next")
    assert after["step"] == "accept" and "restore" not in after["prompt"]
    assert "finish --accept --merge" in after["prompt"]
    popup = objection(shop, "Bash", command="git smith finish --accept --merge")[1]
    assert "--accept is" in popup and "You accept what the proof found: it rewrites" in popup
    assert "The review passed" in popup and "Still open" not in popup
    assert refused(shop.smith("finish"), "T::test_one", "finish --accept")
    ci = shop.smith("verify", "--prove", "main..HEAD")
    assert ci.status == 1

    typed = ci.err.partition("with no workflow: ")[2].strip()
    for command in (typed, "git smith finish --accept"):
        assert shop.verdict("Bash", command=command)[0] == "ask"
    shop.run(*shlex.split(typed)).check()
    shop.smith("verify", "--prove", "main..HEAD").check()
    assert shop.smith("finish").status == 1
    shop.git("reset", "--quiet", "HEAD~")

    assert "Accepted by the operator" in shop.smith("finish", "--accept").check().out
    assert shop.ask("verify", "--prove", "main..HEAD")["accepted"]
    shop.smith("finish").check()
    shop.commit({"test_shop.py": HEAD + TWO})
    shop.ask("check")
    assert refused(shop.smith("finish"), "test_one")


@pytest.mark.parametrize(("kind", "status"), [("bugfix", 1), ("chore", 0)])
def test_only_a_chore_needs_no_new_test(shop, kind, status):
    shop.ask("new", "Tidy", "--kind", kind)
    shop.try_commit({"shop.py": "ONE = 2 - 1\nTWO = 0\n"}).check()
    shop.ask("check")
    reviewed(shop)
    assert shop.smith("finish").status == status
    assert shop.smith("verify", "--prove").status == status


def test_ci_can_tell_a_chore_that_adopted_its_commits(shop):
    shop.git("switch", "--quiet", "--create", "tidy")
    shop.commit({"shop.py": "ONE = 2 - 1\nTWO = 0\n"})
    begin(shop.path, "Tidy", "chore", here=True)
    shop.ask("check")
    reviewed(shop)
    shop.smith("finish").check()
    assert shop.ask("verify", "--prove")["chore"]


def test_a_check_that_needs_an_ignored_file_is_settled_in_the_checkout(shop):
    shop.commit({CONFIG: "checks: [cat local.ini && python -m unittest]\n"})
    shop.commit({".gitignore": "__pycache__\n.env\n/local.ini\n"})
    shop.write({"local.ini": ""})
    begin(shop.path, "fix")
    shop.commit(FIX)
    proof = shop.ask("check")["proof"]
    assert proof["verdict"] == "unknown" and "worktree.copy" in proof["reason"]
    reviewed(shop)
    assert "Unknown" in shop.smith("finish").check().out
    shop.write({"shop.py": "ONE = 0\n"})
    assert shop.smith("check").status == 1


def test_a_change_cannot_escape_its_proof_by_needing_an_ignored_file(shop):
    shop.commit({".gitignore": "__pycache__\n.env\n/local.ini\n"})
    shop.write({".env": "MODE=test\n", "local.ini": ""})
    begin(shop.path, "fix")
    needs = "open('.env').close()\nopen('local.ini').close()\n"
    shop.commit(FIX | {"shop.py": needs + FIX["shop.py"]})
    assert "worktree.copy" in shop.ask("check")["proof"]["reason"]
    assert refused(shop.smith("finish"), "test_one (cannot load")

    shop.commit({CONFIG: (shop.path / CONFIG).read_text() + "worktree: {copy: [local.ini]}\n"})
    proof = shop.ask("check")["proof"]
    assert proof["verdict"] == "proven" and not proof.get("withdrawn")


def test_done_keeps_its_task_s_tests_and_reports_an_idle_verify(shop):
    begin(shop.path, "login", "feature", quick=True)
    tasks = "- [ ] T001 Count in `shop.py` and `till.py` (FR-001)\n  - Verify: `test -f shop.py`\n"
    documents = {"spec": SPEC, "plan": PLAN, "tasks": tasks}
    shop.commit({f".specify/specs/login/{name}.md": text for name, text in documents.items()})
    shop.write(FIX)
    assert "already passed" in shop.smith("done", "T001", "test_shop.py").check().err
    [task] = shop.ask("trace")["tasks"]
    assert task["fails_before"] == ["test_shop.py::T::test_two"]
    assert (task["unnamed"], task["unchanged"]) == (["test_shop.py"], ["till.py"])


def test_ci_needs_no_setup(tmp_path):
    repo = Repo.create(tmp_path / "plain")
    repo.commit(SHOP | {"Makefile": "test:\n\tpython -m unittest\n"})
    repo.commit(BENT)
    run = repo.smith("verify", "--prove", "HEAD~..HEAD")
    assert run.status == 1 and "test_one" in run.out and "init would propose" in run.err
    repo.commit({"Makefile": "all:\n\ttrue\n"})
    run = repo.smith("verify", "--prove", "HEAD~2..HEAD")
    assert run.status == 1 and "test_one" in run.out


def test_an_acceptance_covers_only_what_it_names():
    def lost(numbers):
        tests = (Withdrawal(Named("a.py", (f"t{n}",)), Loss.DELETED) for n in numbers)
        proof = Proof("", "", ProofVerdict.UNPROVEN, "", (Method.PER_TEST,), withdrawn=tuple(tests))
        return findings.of(proof, needs_test=False)

    assert len(lost(range(30))) == 1 and lost(range(30)) != lost(range(1, 31))
    blank = Commit(*[""] * len(Commit._fields))._replace(paths=[])
    accepting = blank._replace(message=f"Accept\n\nSmith-Accepted: {findings.UNPROVEN}")
    assert findings.accepted_in([accepting, blank._replace(paths=["README.md"])])
    assert not findings.accepted_in([accepting, blank._replace(paths=["shop.py"])])


def test_a_review_cites_only_lines_that_exist(repo):
    commit = repo.commit({"web/[id]/my page.tsx": "1\n2", "Makefile": "all:\n"})

    def cite(text):
        graded = Review("", None, [Grade("AC-1", True, text)], [])
        citations.require_real(repo.checkout, commit, graded)

    cite("web/[id]/my page.tsx:2, ./Makefile:1, localhost:80, example.com:443, http://a/b.js:9")
    for text in ("tests/gone.py:1", "gone.py:1", "(page.tsx:3)", "Makefile:2", "x/Makefile.c:1"):
        with pytest.raises(SmithError, match="cites"):
            cite(text)


def test_a_review_that_still_grades_the_test_is_accepted(repo):
    begin(repo.path, "fix")
    items = [{"id": id_, "met": True, "evidence": "Seen"} for id_ in ("AC-1", "AC-2")]
    graded = review.as_evidence(
        survey.active(repo.checkout), "", json.dumps({"items": items}).encode()
    )
    assert [item.id for item in graded.items] == ["AC-1"]


def test_the_reviewer_is_shown_no_new_file_as_an_edited_test(shop):
    begin(shop.path, "fix")
    shop.commit(BENT | {"test_till.py": HEAD + TWO})
    shop.smith("check").check()
    prompt = shop.smith("next", "--step", "review").check().out
    edited = prompt.partition("<edited-tests>")[2]
    assert "test_shop.py" in edited and "test_till.py" not in edited


def test_a_chore_is_not_called_unproven(shop):
    begin(shop.path, "tidy", "chore")
    shop.commit({"shop.py": "TWO = 0\nONE = 1\n"})
    told = shop.smith("check").check().out
    assert "A chore needs no new test" in told and "Not proven" not in told
