"""The usual jobs take few commands, and the person is asked once for each decision."""

import json
import random
import re

import pytest
from markdown_it import MarkdownIt

from smithgit.artifacts import sections
from smithgit.steps import approve, decisions, done, evidence, next_step, suggested_files
from smithgit.steps.finish import markup, summary, template
from smithgit.support.errors import SmithError
from smithgit.workflow import survey
from tests.steps.finish.work import bugfix
from tests.steps.login import CODE, FOLDER, SPEC, TASKS
from tests.support import PLAN, begin

DRAFT = {f"{FOLDER}/spec.md": SPEC, f"{FOLDER}/plan.md": PLAN, f"{FOLDER}/tasks.md": TASKS}


def step(repo, **options):
    return next_step.next_step(repo.checkout, next_step.StepOptions(**options))


def gaps(repo):
    return [gap.kind for gap in evidence.gaps(repo.checkout, survey.active(repo.checkout))]


def objection(repo, tool, **tool_input):
    reply = repo.hook("PreToolUse", tool_name=tool, tool_input=tool_input)["hookSpecificOutput"]
    return reply["permissionDecision"], reply["permissionDecisionReason"]


def test_a_typo_takes_three_commands(repo):
    assert "git smith done" in repo.smith("new", "Typo", "--kind", "chore").check().err
    repo.write({"README.md": "Spelt right.\n"})
    assert "git smith finish --merge" in repo.smith("done").check().err
    assert "1 file: README.md" in objection(repo, "Bash", command="git smith finish --merge")[1]
    repo.smith("finish", "--merge").check()
    assert repo.git("show", "main:README.md") == "Spelt right."


def test_done_leaves_secrets_out_and_fails_with_the_checks(repo):
    begin(repo.path, "fix")
    repo.commit({".smith/config.yaml": "checks: ['false']\n"})
    repo.write({"src/new.py": "1\n", "id_rsa": "key\n"})
    assert done.commit_work(repo.checkout, [], None).left == ["id_rsa"]
    (repo.path / "id_rsa").unlink()
    assert repo.smith("done").status == 1


def test_one_approval_accepts_a_draft_and_one_a_change_of_mind(repo):
    repo.write({".smith/prompts/design.md": "Plan it our way."})
    begin(repo.path, "login", "feature", body="People cannot sign in.")
    wanted = ("cannot sign in", "# Specify", "our way", "# Break down", "approve --all")
    assert all(text in step(repo).prompt for text in wanted)
    with pytest.raises(SmithError, match=r"spec\.md"):
        approve.approve(repo.checkout, everything=True)
    repo.write(DRAFT)
    decision, popup = objection(repo, "Bash", command="git smith approve --all")
    assert decision == "ask" and "Users sign out." in popup and "Add the button" in popup
    assert "# Do T001" in repo.smith("approve", "--all").check().err

    repo.write(CODE)
    done.done(repo.checkout, "T001", [], None, None)
    repo.git("add", "src/logout.py")
    repo.write({f"{FOLDER}/spec.md": SPEC.replace("a password", "a passkey")})
    assert step(repo).name == "amend"
    assert approve.approve(repo.checkout, everything=True).outdated == ["T001"]
    repo.write({"src/login.py": "password = passkey\n"})
    assert done.done(repo.checkout, "T001", [], None, None).paths == ["src/login.py"]


def test_a_recheck_does_not_guess_whose_work_a_shared_file_holds(repo):
    begin(repo.path, "login", "feature", body="Use a password.")
    shared = TASKS.replace("src/logout.py", "src/login.py").replace(" [P]", "")
    repo.write(DRAFT | {f"{FOLDER}/tasks.md": shared})
    approve.approve(repo.checkout, everything=True)
    repo.write({"src/login.py": "password = 1\n"})
    done.done(repo.checkout, "T001", [], None, None)
    tasks = repo.read(f"{FOLDER}/tasks.md").replace("the button", "a link")
    spec = SPEC.replace("a password", "a passkey")
    repo.write({f"{FOLDER}/spec.md": spec, f"{FOLDER}/tasks.md": tasks})
    assert decisions.to_approve(repo.checkout, everything=True)[1:] == [
        "  Now: FR-001: Users sign in with a passkey.",
        "  Now: T002 Add a link in `src/login.py` (FR-002)",
        "  Was: FR-001: Users sign in with a password.",
        "  Was: T002 Add the button in `src/login.py` (FR-002)",
        "To recheck: T001",
    ]
    approve.approve(repo.checkout, everything=True)
    assert "each file that you changed" in step(repo).prompt
    assert "spec is newer" in step(repo, step="review").prompt
    repo.write({"src/login.py": "password = passkey\n"})
    with pytest.raises(SmithError, match="T001 or to an open task"):
        done.done(repo.checkout, "T001", [], None, None)
    assert done.done(repo.checkout, "T001", [], "It fits", None).left == ["src/login.py"]

    repo.write({f"{FOLDER}/spec.md": SPEC})
    approve.approve(repo.checkout, everything=True)
    assert done.done(repo.checkout, "T001", ["src/login.py"], None, None).paths == ["src/login.py"]
    assert repo.git("log", "-1", "--format=%s") == "Bring T001 in line with the amended spec"


def test_the_executor_and_the_reviewer_know_what_is_out_of_scope(building):
    building.commit(
        {f"{FOLDER}/spec.md": f"{SPEC}## Out of scope\n- Passkeys\n## Assumptions\nOne tab"}
    )
    for prompt in step(building, task="T001").prompt, step(building, step="review").prompt:
        assert "Passkeys" in prompt and "One tab" in prompt
    assert "sign out." in prompt


def test_the_first_denial_after_plan_mode_offers_the_plan(repo, tmp_path):
    plan = tmp_path / ".claude/plans/quiet-fox.md"
    plan.parent.mkdir(parents=True)
    plan.write_text("# Sign in\nUse a form.\n")
    repo.hook("PreToolUse", tool_name="Write", tool_input={"file_path": str(plan)})
    scratch = {"file_path": str(repo.path / "try.py")}
    assert f"--from-plan {plan}" in objection(repo, "Write", **scratch)[1]
    assert ".smith-scratch/" in objection(repo, "Write", **scratch)[1]
    assert repo.git("check-ignore", ".smith-scratch/try.py")
    folder = repo.ask("new", "--from-plan", str(plan))["spec_dir"]
    assert repo.read(f"{folder}/plan.md") == plan.read_text()
    assert "already written" in step(repo).prompt


def test_a_review_survives_a_rebase_but_no_change_of_whitespace(plain):
    lines = [f"line{n}\n" for n in range(9)]
    plain.commit({"a.py": "".join(lines)})
    bugfix(plain, {"a.py": "".join([*lines, "ours\n"])})
    plain.git("switch", "main")
    plain.commit({"a.py": "".join(["theirs\n", *lines])})
    plain.git("rebase", "main", "login")
    assert "review" not in gaps(plain)
    plain.commit({"a.py": plain.read("a.py").replace("ours", "  ours")})
    assert "review" in gaps(plain)


def test_a_pull_request_fits_the_template_and_names_no_file_that_was_long(plain):
    form = "## Description\n<!-- Say why -->\n## How was it tested?\n## Checklist\n- [ ] Docs\n"
    plain.commit({".github/PULL_REQUEST_TEMPLATE.md": form, "long.py": "a\n" * 400})
    bugfix(plain, {"long.py": "a\n" * 401}, body="The form\ncrashes for @ada.")
    text = summary.pull_request_text(plain.checkout, survey.active(plain.checkout))
    assert text.startswith(
        "## Description\n\nThe form crashes for `@ada.`\n\nFix the form\n\n"
        "## How was it tested?\n\n**Proof**"
    )
    assert "- [ ] Docs" in text and "Say why" not in text and "Long files" not in text


def test_a_template_without_headings_follows_the_opening():
    blocks = template.fill("- [ ] Docs", "why", "what", "tests")
    assert [*filter(None, blocks)] == ["why", "what", "- [ ] Docs", "tests"]


def test_a_request_stays_text():
    pieces = ("```", "`", "\n", "\n\n", "# ", "- ", "===", "<b>", "<!--", "@ada", "~~~", " ", "a")
    chance, parser = random.Random(1), MarkdownIt()
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 12)))
        written = f"{markup.paragraphs(text, 999)}\n\n## End"
        assert [each.heading for each in sections.split(written)] == ["", "## End"], text
        parts = [part for token in parser.parse(written) for part in token.children or ()]
        assert not any(
            p.type == "html_inline" or (p.type == "text" and "@ada" in p.content) for p in parts
        ), text


def test_the_plans_files_come_first_and_weak_matches_are_left_out(plain):
    plain.commit({"clock.py": "h = min(30, 1)\n", "form.py": "def parse_duration(): pass\n"})
    first = suggested_files.named(plain.checkout, "Edit `clock.py`, not gone.py or ../x.")
    assert first == ["clock.py"]
    assert suggested_files.for_step(plain.checkout, "1 h 30 min", suggested_files.ANY) == ""
    listing = suggested_files.for_step(plain.checkout, "durations", suggested_files.ANY, first)
    assert listing.startswith("Start from:\n- clock.py\n- form.py")


def test_files_are_suggested_from_the_request_and_never_for_a_chore(repo):
    repo.commit({"form.py": "def parse_duration(): pass\n", "page.py": "# It crashes\n"})
    repo.smith("index").check()
    start = ("--body", "parse_duration raises", "--kind")
    assert "Start from:\n- form.py" in repo.smith("new", "It fails", *start, "bugfix").err
    repo.git("switch", "--quiet", "main")
    assert "Start from" not in repo.smith("new", "Tidy", *start, "chore").check().err


def test_done_shows_a_checks_output_only_if_it_fails(repo):
    check = "tr a-z A-Z <said.txt; ! grep -q bad said.txt"
    repo.commit({".smith/config.yaml": f"checks: ['{check}']\n", "said.txt": ""})
    repo.smith("new", "Say", "--kind", "chore").check()
    repo.write({"said.txt": "good\n"})
    assert "GOOD" not in repo.smith("done").check().err
    assert "GOOD" in repo.smith("check").check().err
    repo.write({"said.txt": "bad\n"})
    assert "BAD" in repo.smith("done").err


@pytest.mark.parametrize(("check", "runs"), [("test -d .git/hooks", 1), ("test -e ignored", 2)])
def test_a_typo_runs_the_checks_no_more_than_it_must(repo, tmp_path, check, runs):
    config = f"checks: ['echo >>{tmp_path}/runs; {check}']\n"
    repo.commit({".smith/config.yaml": config, ".gitignore": "ignored\n", "test_a.py": ""})
    repo.smith("new", "Typo", "--kind", "chore").check()
    repo.write({"README.md": "Spelt right.\n", "ignored": ""})
    assert "git smith finish --merge" in repo.smith("done").check().err
    assert len((tmp_path / "runs").read_text()) == runs


@pytest.mark.parametrize("kind", ["feature", "bugfix"])
def test_whoever_must_run_a_test_is_told_the_checks(repo, kind):
    repo.commit({".smith/config.yaml": "checks: [{run: npm test, cwd: web}]\n"})
    assert "cd web; npm test" in repo.smith("new", "Sign in", "--kind", kind).check().err


def test_a_request_about_a_page_lists_only_code_that_it_names(repo):
    repo.commit({"README.md": "Sensable defaults\n", "a.py": "def merge_defaults(): pass\n"})
    asked = "Merge a fix for sensable defaults in the README."
    listing = suggested_files.for_step(repo.checkout, asked, suggested_files.ANY)
    assert "README.md" in listing and "a.py" not in listing
    asked = "Speed up merge_defaults, and say so in the README."
    assert "a.py" in suggested_files.for_step(repo.checkout, asked, suggested_files.ANY)
    asked = "The merge crashes. I followed the README."
    assert "a.py" in suggested_files.for_step(repo.checkout, asked, suggested_files.ANY)


def test_a_review_says_whose_the_next_step_is_and_what_its_findings_mean(repo):
    repo.smith("new", "Tidy", "--kind", "chore").check()
    repo.commit({"a.py": "a = 1\n"})
    answer = {"items": [{"id": "AC-1", "met": True, "evidence": "Read it"}]}
    for findings in [], [{"message": "A short name"}]:
        told = repo.smith("review", stdin=json.dumps(answer | {"findings": findings})).check().err
        assert "A subagent returns" in told and ("A short name" in told) == bool(findings)


def test_the_reviewers_diff_command_leaves_out_the_spec(building):
    building.commit({"src/login.py": "password = 1\n"})
    command = re.search(r"`(git diff .*?)`", step(building, step="review").prompt)[1]
    shown = building.run("sh", "-c", command).check().out
    assert "src/login.py" in shown and FOLDER not in shown
