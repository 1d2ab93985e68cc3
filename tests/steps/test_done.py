import subprocess

import pytest

from smithgit.steps import done
from smithgit.workflow import survey
from tests.steps.finish import work
from tests.steps.login import CODE, FOLDER, SPEC, TASKS, build, grades
from tests.support import PLAN, begin

TASKS_FILE = f"{FOLDER}/tasks.md"


def changed(repo):
    return repo.git("show", "--name-only", "--format=").split()


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        ("Add the form in `a.py`, `b.py` and `c/d.py`", "Add the form"),
        ("Take paths in `edit`, in `a.py` and `b.py`", "Take paths in edit"),
        ("Add the form: `a.py`, `b.py`", "Add the form"),
        ("Fix the typo in `a.py`", "Fix the typo in a.py"),
        ("Use `a.py` in `b.py` and the docs", "Use a.py in b.py and the docs"),
    ],
)
def test_a_subject_leaves_out_a_list_of_files(plain, title, subject):
    work.planned(plain, f"- [ ] T001 {title} (FR-001)\n")
    assert done.wording(survey.active(plain.checkout).task("T001"), [])[0] == subject


def test_done_commits_the_code_and_one_character_with_trailers(building):
    building.write(CODE | {"notes.txt": "mine\n"})
    assert building.ask("done", "T001")["left"] == ["notes.txt", "src/logout.py"]
    assert changed(building) == [TASKS_FILE, "src/login.py"]
    assert building.read(TASKS_FILE) == TASKS.replace("[ ]", "[x]", 1)
    assert building.git("log", "-1", "--format=%(trailers)").splitlines() == [
        "Smith-Workflow: login",
        "Smith-Task: T001",
        "Smith-Verified: grep -q password src/login.py",
    ]


@pytest.mark.parametrize(
    ("files", "task", "cause"),
    [
        ({"other.py": "1\n"}, "T002", "git smith done T002 other.py"),
        ({"src/login.py": "pass\n"}, "T001", "failed"),
        (CODE, "T003", "waits for T001, T002"),
        (CODE | {".smith/config.yaml": "checks: ['false']"}, "T002", "false failed"),
        (CODE | {TASKS_FILE: TASKS.replace("grep -q", "true")}, "T001", "uncommitted changes"),
    ],
)
def test_done_refuses_without_work_or_proof(building, files, task, cause):
    head = building.git("rev-parse", "HEAD")
    building.write(files)
    refusal = building.smith("done", task)
    assert (refusal.status, cause in refusal.err) == (1, True), refusal.err
    assert (building.git("rev-parse", "HEAD"), "[x]" in building.read(TASKS_FILE)) == (head, False)


@pytest.mark.parametrize(("verify", "status"), [("`cat .env; touch ran`", 1), ("touch ran", 0)])
def test_a_guarded_command_and_prose_are_never_run(building, verify, status):
    building.commit({TASKS_FILE: TASKS.replace("`grep -q password src/login.py`", verify)})
    building.write(CODE | {".env": "KEY=1\n"})
    assert building.smith("done", "T001").status == status
    assert not (building.path / "ran").exists()


def test_a_tick_by_hand_does_not_ride_along_and_a_refused_commit_ticks_nothing(building):
    by_hand = TASKS.replace("[ ] T003", "[x] T003")
    building.write(CODE | {TASKS_FILE: by_hand, ".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    assert building.smith("done", "T001").status == 1
    assert building.read(TASKS_FILE) == by_hand
    (building.path / ".git/hooks/pre-commit").unlink()
    building.ask("done", "T001")
    assert building.git("show", f"HEAD:{TASKS_FILE}").count("[x]") == 1


def test_parallel_tasks_finish_side_by_side(building):
    building.write(CODE)
    runs = [subprocess.Popen(["git-smith", "done", t], cwd=building.path) for t in ("T001", "T002")]
    assert [run.wait() for run in runs] == [0, 0]
    assert building.git("status", "--porcelain") == ""
    assert building.ask("next")["tasks"] == ["T003"]
    assert "--evidence" in building.smith("done", "T003").err


def test_checks_apply_by_path_and_keep_stdout_for_the_result(building):
    checks = "checks: [{run: ls, paths: [src/**], cwd: src}, {run: 'false', paths: [web/**]}]"
    building.write(CODE | {".smith/config.yaml": checks})
    run = building.smith("check", "--json").check()
    assert ([each["run"] for each in run.json["results"]], "login.py" in run.err) == (["ls"], True)
    building.write({"web/page.js": "1\n"})
    assert building.smith("check").status == 1


@pytest.mark.parametrize(
    "answer", ["", "[]", grades(True), grades(True, "yes"), grades(True, True).replace("Seen", "")]
)
def test_a_garbled_review_is_not_recorded(building, answer):
    run = building.smith("review", stdin=answer)
    assert (run.status, run.err.count("\n")) == (2, 1)


def test_an_amendment_takes_one_approval_and_marks_what_it_outdates(repo):
    begin(repo.path, "login", "feature")
    repo.commit({f"{FOLDER}/spec.md": SPEC, f"{FOLDER}/plan.md": PLAN, TASKS_FILE: TASKS})
    for _ in range(3):
        repo.ask("approve")
    repo.write(CODE)
    repo.ask("done", "T001")
    repo.ask("done", "T002")
    repo.write({"src/half.py": "in progress\n"})
    more = repo.read(TASKS_FILE) + "- [ ] T004 Log it in `src/half.py` (FR-002)\n"
    repo.try_commit({f"{FOLDER}/spec.md": SPEC.replace("ends", "erases"), TASKS_FILE: more}).check()

    assert "+- **AC-2** (FR-002): Signing out erases" in repo.smith("approve", "--dry-run").out
    assert repo.smith("done", "T004").status == 1
    approval = repo.ask("approve")
    assert (approval["phase"], approval["outdated"]) == ("build", ["T002"])
    assert repo.ask("next")["tasks"] == ["T002"]
    repo.ask("done", "T002")
    assert repo.ask("done", "T004")["paths"] == ["src/half.py"]
    assert repo.ask("next")["tasks"] == ["T003"]


def test_one_task_is_rolled_back_and_can_be_done_again(building):
    build(building)
    assert "first: git smith rollback T003" in building.smith("rollback", "T001").err
    building.ask("rollback", "T003")
    for _ in range(2):
        assert building.ask("rollback", "T001")["paths"] == ["src/login.py"]
        assert building.git("ls-files", "src").split() == ["src/app.py", "src/logout.py"]
        assert (building.git("status", "-s"), building.ask("next")["tasks"]) == ("", ["T001"])
        building.write(CODE)
        building.ask("done", "T001")


def test_a_rollback_loses_nothing(building):
    building.write(CODE)
    building.ask("done", "T001")
    building.write({"src/login.py": "password = 'unsaved'\n"})
    assert "uncommitted" in building.smith("rollback", "T001").err
    later = building.commit({"src/login.py": "password = 'later'\n", ".smith/config.yaml": "{}"})
    assert "same lines" in building.smith("rollback", "T001").err
    assert building.ask("rollback", "--all")["tasks"] == ["T001"]
    assert building.git("diff", "--name-only", "main", "--", "src") == ""
    assert (building.git("rev-parse", "HEAD^"), building.read(TASKS_FILE)) == (later, TASKS)
    assert building.read("src/logout.py") == CODE["src/logout.py"]
    assert building.read(".smith/config.yaml") == "{}"


def test_a_rollback_turns_a_folder_back_into_a_file_unless_it_holds_an_ignored_one(building):
    building.git("rm", "--quiet", "src/app.py")
    building.commit({"src/app.py/main.py": "split = 1\n"})
    building.write({"src/app.py/debug.log": "Mine\n"})
    assert "src/app.py has uncommitted" in building.smith("rollback", "--all").err
    (building.path / "src/app.py/debug.log").unlink()
    building.ask("rollback", "--all")
    assert building.read("src/app.py") == "print('hello')\n"
    assert building.git("status", "-s") == building.git("diff", "main", "--", "src") == ""


def test_the_work_of_others_earns_no_tick(building):
    tasks = "- [ ] T001 Add `src/a.py` (FR-001)\n- [ ] T002 Extend `src/a.py` (FR-002)\n"
    building.commit({TASKS_FILE: tasks})
    building.commit({"src/a.py": "1\n", TASKS_FILE: tasks.replace("[ ]", "[x]", 1)})
    building.write({f"{FOLDER}/.progress.md": "A note.\n"})
    assert [building.smith("done", "T002", *more).status for more in ([], ["."])] == [1, 1]
    building.commit({"src/a.py": "2\n"})
    building.ask("done", "T002")


def test_a_parent_of_optional_tasks_needs_work_of_its_own(building):
    tasks = "- [ ] 1. Build it (FR-001, FR-002)\n  - [ ]* 1.1 Test it (FR-001)\n"
    building.commit({TASKS_FILE: tasks})
    assert "has changed" in building.smith("done", "1").err


def test_a_recheck_waits_for_a_dependency_that_an_amendment_gave_it(repo):
    begin(repo.path, "login", "feature")
    repo.commit({f"{FOLDER}/spec.md": SPEC, f"{FOLDER}/plan.md": PLAN, TASKS_FILE: TASKS})
    for _ in range(3):
        repo.ask("approve")
    build(repo)
    amended = repo.read(TASKS_FILE).replace("py` (FR-002)", "py` too (FR-002) (depends on T004)")
    repo.commit({TASKS_FILE: amended + "- [ ] T004 Log it in `src/log.py` (FR-002)\n"})
    assert repo.ask("approve")["outdated"] == ["T002"]
    assert repo.ask("next")["tasks"] == ["T004"]
    repo.write({"src/log.py": "1\n"})
    repo.ask("done", "T004")
    assert repo.ask("next")["tasks"] == ["T002"]


def test_status_names_what_is_owed_after_the_tasks(building):
    def now():
        status = building.ask("status")
        return status["blocker"], status["next"].removeprefix("git smith ")

    build(building)
    building.write({".smith/config.yaml": "checks: [no-such-program .]\n"})
    assert now() == ("the checks have not run", "check")
    assert "Install it, or correct .smith/config.yaml" in building.smith("check").err
    assert now() == ("the check `no-such-program .` failed", "check")
    building.write({".smith/config.yaml": "checks: ['true']\n"})
    said = building.smith("check").err
    assert "smith-reviewer" in said and "# Review" not in said
    assert now() == ("there is no review", "next")
    building.smith("review", stdin=grades(True, False)).check()
    assert now() == ("the review objects: AC-2: Seen", "next")
    building.smith("review", stdin=grades(True, True)).check()
    assert now()[1] == "finish"


def test_a_review_may_come_in_a_fence_as_its_prompt_shows_it(building):
    build(building)
    answer = 'It adds:\n```json\n{"name": "a"}\n```\n'
    answer += f"Here it is.\r\n\r\n  ```JSON \r\n  {grades(True, False)}\r\n  ```\r\nDone."
    recorded = building.smith("review", "--json", stdin=answer).check().json
    assert [item["met"] for item in recorded["items"]] == [True, False]


def test_a_checkpoint_without_dependencies_stands_for_the_tasks_before_it(building):
    tasks = "- [ ] 1.1 Add `src/login.py` (FR-001, FR-002)\n  - **Commit**: `feat(auth): sign in`\n"
    building.commit({TASKS_FILE: tasks + "- [ ] V1 [VERIFY] Try it\n  - **Verify**: `true`\n"})
    building.write(CODE)
    assert "1.1 is not done" in building.smith("done", "V1").err
    building.ask("done", "1.1")
    assert building.git("log", "-1", "--format=%s") == "feat(auth): sign in"
    building.ask("done", "V1", "-m", "test: try it")
    assert building.git("log", "-1", "--format=%s") == "test: try it"
    assert building.ask("rollback", "1.1")["tasks"] == ["1.1", "V1"]
