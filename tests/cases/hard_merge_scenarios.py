"""Histories whose work is edited as it lands, or whose target moves. Model-labelled."""

from contextlib import suppress

from tests.cases.merge_scenarios import TOPIC, scenario

TASKS = f".specify/specs/{TOPIC}/tasks.md"
TRAILER = f"\n\nSmith-Workflow: {TOPIC}"


def stage_lines(repo, changed):
    """Stage app.txt as it began, but for these lines."""
    lines = (changed.get(number, f"line {number}") for number in range(1, 41))
    repo.stage("app.txt", "".join(f"{line}\n" for line in lines))


def contest(repo, line):
    repo.switch()
    repo.edit(f"line {line}", f"trunk {line}")


def resolve(repo, command, changed):
    with suppress(RuntimeError):
        repo.git(*command)
    assert repo.git("ls-files", "--unmerged")
    stage_lines(repo, changed)


def squash_by_hand(repo, changed, message="Land a change", source=TOPIC):
    resolve(repo, ("merge", "--squash", source), changed)
    repo.git("commit", *(["-m", message] if message else ["--no-edit"]))


def two_stamped_commits(repo):
    repo.start()
    for word in ("draft", "topic"):
        stage_lines(repo, {10: f"{word} 10"})
        repo.commit(f"Write the {word}{TRAILER}")
    contest(repo, 10)


def work_with_a_spec(repo):
    repo.start()
    (repo.path / TASKS).parent.mkdir(parents=True)
    repo.write(TASKS, "- [ ] T001 Edit the line\n")
    repo.stage(TASKS, "- [x] T001 Edit the line\n")
    repo.edit("line 10", "topic 10")


def push_for_review(repo):
    repo.start()
    repo.stage("feature.txt", "feature\n")
    repo.commit(f"Add a feature{TRAILER}")
    repo.push(TOPIC)
    server = repo.clone("server")
    server.git("merge", "--squash", f"origin/{TOPIC}")
    return server


def land_from_review(repo, server):
    server.commit(f"Add a feature (#7){TRAILER}")
    server.git("push", "origin", repo.trunk, f":{TOPIC}")
    repo.git("fetch", "--prune")


def rename_on_the_server(repo):
    repo.work()
    repo.push(TOPIC)
    repo.git("-C", "../origin.git", "branch", "-m", "master", "main")
    repo.clone("server").git("push", "origin", f"origin/{TOPIC}:main")


@scenario("merged", origin="none")
def squash_resolved_on_adjacent_lines(repo):
    repo.work()
    contest(repo, 11)
    squash_by_hand(repo, {10: "topic 10", 11: "trunk 11"})
    repo.edit("line 30", "later 30")


@scenario("merged", origin="none")
def squash_resolved_by_keeping_both_additions(repo):
    repo.start()
    repo.edit("line 40", "line 40\n\ntopic() {\n}")
    repo.switch()
    repo.edit("line 40", "line 40\n\ntrunk() {\n}")
    squash_by_hand(repo, {40: "line 40\n\ntrunk() {\n}\n\ntopic() {\n}"})


@scenario("merged", origin="none")
def squash_rewritten_under_gits_own_message(repo):
    repo.work()
    contest(repo, 10)
    squash_by_hand(repo, {10: "both 10"}, message=None)


@scenario("merged", origin="none")
def squash_rewritten_under_a_forges_message(repo):
    two_stamped_commits(repo)
    listed = f"Edit (#7)\n\n* Write the draft{TRAILER}\n\n* Write the topic{TRAILER}"
    squash_by_hand(repo, {10: "both 10"}, listed)


@scenario("merged", origin="none")
def squash_rewritten_with_its_spec(repo):
    work_with_a_spec(repo)
    contest(repo, 10)
    squash_by_hand(repo, {10: "both 10"})


@scenario("merged", origin="none")
def rebase_merge_resolved_by_a_maintainer(repo):
    repo.start()
    repo.edit("line 10", "topic 10")
    repo.write("feature.txt", "feature\n")
    contest(repo, 10)
    resolve(repo, ("cherry-pick", f"..{TOPIC}"), {10: "both 10"})
    repo.git("cherry-pick", "--continue")


@scenario("merged")
def squashed_with_a_suggestion_that_was_never_fetched(repo):
    server = push_for_review(repo)
    server.stage("feature.txt", "as suggested\n")
    land_from_review(repo, server)


@scenario("active")
def squashed_without_an_unpushed_amend(repo):
    server = push_for_review(repo)
    repo.stage("feature.txt", "amended\n")
    repo.git("commit", "--amend", "--no-edit")
    land_from_review(repo, server)


@scenario("active", origin="none")
def amended_after_its_resolved_rebase_merge(repo):
    repo.start()
    repo.edit("line 10", "topic 10")
    contest(repo, 10)
    resolve(repo, ("cherry-pick", TOPIC), {10: "both 10"})
    repo.git("cherry-pick", "--continue")
    repo.switch(TOPIC)
    stage_lines(repo, {10: "final 10"})
    repo.git("commit", "--amend", "--no-edit")


@scenario("active", origin="none")
def first_commit_picked_and_resolved(repo):
    two_stamped_commits(repo)
    resolve(repo, ("cherry-pick", "-x", f"{TOPIC}~1"), {10: "both 10"})
    repo.git("cherry-pick", "--continue")


@scenario("active", origin="none")
def spec_squashed_without_the_last_fix(repo):
    work_with_a_spec(repo)
    repo.edit("topic 10", "final 10")
    contest(repo, 10)
    squash_by_hand(repo, {10: "both 10"}, f"Land a change{TRAILER}", f"{TOPIC}~1")


@scenario("active", origin="none")
def only_the_spec_of_a_conflicting_branch_landed(repo):
    work_with_a_spec(repo)
    contest(repo, 10)
    repo.git("checkout", TOPIC, "--", TASKS)
    repo.commit(f"Keep the spec{TRAILER}")


@scenario("active", origin="none")
def resolution_drops_a_change_that_did_not_conflict(repo):
    repo.work()
    repo.edit("line 30", "topic 30")
    contest(repo, 10)
    squash_by_hand(repo, {10: "both 10"}, message=None)


@scenario("active", origin="none")
def file_taken_back_after_its_resolved_squash(repo):
    squash_resolved_on_adjacent_lines(repo)
    repo.switch(TOPIC)
    repo.git("rm", "feature.txt")
    repo.commit("Remove feature.txt")


@scenario("active", origin="none")
def same_line_added_elsewhere_beside_a_conflict(repo):
    repo.start()
    repo.edit("line 10", "line 10\nflush()")
    contest(repo, 10)
    repo.edit("line 30", "line 30\nflush()")


@scenario("active", origin="none")
def squashed_before_its_lines_were_put_in_order(repo):
    work_with_a_spec(repo)
    for lines in ("delete()\ncheck()", "check()\ndelete()"):
        stage_lines(repo, {10: lines})
        repo.commit("Delete")
    repo.squash(f"{TOPIC}~1")


@scenario("active", origin="none")
def squashed_before_a_fix_that_is_not_the_last_commit(repo):
    work_with_a_spec(repo)
    repo.edit("topic 10", "final 10")
    for mark in " x":
        repo.write(TASKS, f"- [{mark}] T001 Edit the line\n")
    repo.squash(f"{TOPIC}~3")


@scenario("active", origin="none")
def squash_takes_half_of_a_block(repo):
    repo.start()
    repo.edit("line 10", "open()\nclose()")
    repo.switch()
    repo.git("merge", "--squash", TOPIC)
    stage_lines(repo, {10: "open()"})
    repo.git("commit", "--no-edit")


@scenario("active", origin="none")
def one_of_two_hunks_settled_for_the_trunk(repo):
    repo.start()
    stage_lines(repo, {10: "topic 10", 30: "topic 30"})
    repo.commit("Edit two lines")
    contest(repo, 10)
    repo.git("cherry-pick", "--strategy-option=ours", TOPIC)


@scenario("active", origin="none")
def same_lines_in_another_order_beside_a_conflict(repo):
    repo.start()
    repo.edit("line 10", "line 10\ncheck()\ndelete()")
    contest(repo, 11)
    repo.edit("line 10", "line 10\ndelete()\ncheck()")


@scenario("merged", trunk="master", origin="none")
def trunk_renamed(repo):
    repo.work()
    repo.git("branch", "-m", "master", "stable")
    repo.trunk = "stable"
    repo.squash()


@scenario("merged", trunk="master")
def trunk_renamed_on_both_sides_and_not_pruned(repo):
    rename_on_the_server(repo)
    repo.git("branch", "-m", "master", "main")
    repo.git("fetch")
    repo.git("remote", "set-head", "origin", "--auto")
    repo.trunk = "main"


@scenario("merged", trunk="master")
def trunk_renamed_on_the_server_alone(repo):
    rename_on_the_server(repo)
    repo.git("fetch", "--prune")


@scenario("active")
def merged_into_a_backup_of_the_trunk(repo):
    repo.work()
    repo.git("branch", "-m", "main", "backup")
    repo.trunk = "backup"
    repo.squash(push=False)
