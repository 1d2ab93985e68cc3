"""Further histories for merge_scenarios.py. The expected states are model-labelled."""

from tests.cases.merge_scenarios import TOPIC, merge_commit, rebase_merge, scenario, squash

LATIN_1 = b"caf\xe9\n" + b"".join(b"line %d\n" % number for number in range(20))


def delete(repo):
    repo.switch()
    repo.git("branch", "-D", TOPIC)


def start_on_parent(repo):
    repo.git("switch", "-c", "parent")
    repo.edit("line 30", "parent 30")
    repo.start()


def follow_parent(repo):
    start_on_parent(repo)
    repo.switch("parent")
    repo.edit("line 20", "parent 20")
    repo.git("rebase", "parent", TOPIC)


@scenario("merged")
def deleted_right_after_squash(repo):
    repo.work()
    repo.advance()
    repo.squash()
    delete(repo)


@scenario("merged")
def deleted_after_fast_forward(repo):
    repo.work()
    repo.switch()
    repo.git("merge", "--ff-only", TOPIC)
    delete(repo)


@scenario("merged")
def deleted_locally_with_an_outdated_copy_on_origin(repo):
    repo.work()
    repo.push(TOPIC)
    repo.edit("topic 10", "final 10")
    repo.squash()
    delete(repo)


@scenario("merged")
def amended_after_its_push(repo):
    repo.work()
    repo.push(TOPIC)
    repo.stage("feature.txt", "better\n")
    repo.git("commit", "--amend", "--no-edit")
    repo.squash()


@scenario("merged")
def finished_by_a_colleague(repo):
    repo.work()
    repo.push(TOPIC)
    colleague = repo.clone("colleague", "--branch", TOPIC)
    colleague.edit("topic 10", "final 10")
    colleague.push(TOPIC)
    colleague.squash()
    repo.git("fetch")


@scenario("merged")
def squash_of_binary_mode_and_deletion(repo):
    repo.start()
    repo.write("logo.bin", b"\0logo two")
    repo.make_executable("run.sh")
    repo.git("rm", "app.txt")
    repo.commit("Remove app.txt")
    repo.advance()
    repo.squash()


@scenario("merged")
def squash_of_mode_while_trunk_edits(repo):
    repo.start()
    repo.make_executable("run.sh")
    repo.switch()
    repo.edit("echo run", "echo trunk", "run.sh")
    repo.squash()


@scenario("merged")
def squash_of_text_that_is_not_utf8(repo):
    repo.write("old.txt", LATIN_1)
    repo.start()
    repo.write("old.txt", LATIN_1.replace(b"line 3\n", b"th\xe9\n"))
    repo.switch()
    repo.write("old.txt", LATIN_1.replace(b"line 15\n", b"trunk\n"))
    repo.squash()


@scenario("merged")
def squash_after_the_trunk_renamed_the_file(repo):
    repo.work()
    repo.switch()
    repo.git("mv", "app.txt", "core.txt")
    repo.commit("Rename app.txt")
    repo.squash()


@scenario("merged")
def squash_of_a_file_that_becomes_a_folder(repo):
    repo.start()
    repo.git("rm", "run.sh")
    (repo.path / "run.sh").mkdir()
    repo.write("run.sh/naïve\tname", "inside\n")
    repo.squash()


@scenario("merged")
def squash_after_merging_the_trunk_in(repo):
    repo.work()
    repo.switch()
    repo.edit("line 30", "trunk 30")
    repo.switch(TOPIC)
    repo.git("merge", repo.trunk)
    repo.advance()
    repo.squash()
    repo.edit("trunk 30", "later 30")


@scenario("merged")
def squash_then_reverted(repo):
    squash(repo)
    repo.git("revert", "--no-edit", "HEAD~1")


@scenario("merged")
def squash_through_an_integration_branch(repo):
    repo.work()
    repo.git("switch", "-c", "next", repo.trunk)
    repo.git("merge", "--squash", TOPIC)
    repo.commit("Land a change")
    repo.advance()
    repo.git("merge", "--no-ff", "next")


@scenario("merged")
def squashed_then_moved_to_the_trunk(repo):
    squash(repo)
    repo.switch(TOPIC)
    repo.git("reset", "--hard", repo.trunk)


@scenario("merged")
def merged_then_fast_forwarded(repo):
    merge_commit(repo)
    repo.switch(TOPIC)
    repo.git("merge", "--ff-only", repo.trunk)


@scenario("merged", trunk="master", origin="none")
def merged_without_reflogs(repo):
    repo.git("config", "core.logAllRefUpdates", "false")
    merge_commit(repo)


@scenario("merged", origin="shallow")
def squashed_beyond_a_shallow_cut(repo):
    repo.work()
    repo.push(TOPIC)
    server = repo.clone("server")
    server.advance()
    server.squash(f"origin/{TOPIC}")
    server.advance()
    repo.git("fetch", "--depth=1", "origin", repo.trunk)


@scenario("merged")
def squashed_then_the_trunk_merged_in(repo):
    squash(repo)
    repo.switch(TOPIC)
    repo.git("merge", repo.trunk)
    repo.advance()


@scenario("merged")
def merged_then_the_trunk_merged_in(repo):
    merge_commit(repo)
    repo.switch(TOPIC)
    repo.git("merge", "--no-ff", repo.trunk)


@scenario("merged")
def squash_of_a_file_that_becomes_a_symlink(repo):
    repo.start()
    (repo.path / "run.sh").unlink()
    (repo.path / "run.sh").symlink_to("app.txt")
    repo.git("commit", "--all", "-m", "Link run.sh")
    repo.squash()


@scenario("merged")
def file_taken_back_on_both_sides_after_its_squash(repo):
    file_taken_back_after_its_squash(repo)
    repo.pick(TOPIC)


@scenario("active")
def file_taken_back_after_its_squash(repo):
    squash(repo)
    repo.switch(TOPIC)
    repo.git("rm", "feature.txt")
    repo.commit("Remove feature.txt")


@scenario("active")
def last_commit_reverted_after_its_rebase_merge(repo):
    rebase_merge(repo)
    repo.switch(TOPIC)
    repo.git("revert", "--no-edit", "HEAD")


@scenario("active")
def squashed_while_behind_its_copy_on_origin(repo):
    repo.work()
    repo.push(TOPIC)
    repo.git("reset", "--hard", "HEAD~1")
    repo.squash()


@scenario("active")
def work_discarded_by_merging_the_trunk_in(repo):
    repo.start()
    repo.edit("line 10", "topic 10")
    repo.switch()
    repo.edit("line 10", "trunk 10")
    repo.switch(TOPIC)
    repo.git("merge", "--strategy-option=theirs", repo.trunk)


@scenario("active")
def empty_and_fast_forwarded_by_cherry_pick(repo):
    repo.start()
    repo.advance()
    repo.switch(TOPIC)
    repo.git("cherry-pick", "--ff", repo.trunk)


@scenario("active")
def edit_inside_a_merge_commit_left_behind(repo):
    repo.work()
    repo.advance()
    repo.switch(TOPIC)
    repo.git("merge", "--no-commit", repo.trunk)
    repo.write("extra.txt", "added in the merge\n")
    repo.pick(f"{TOPIC}~3", f"{TOPIC}~2", f"{TOPIC}~1")


@scenario("active")
def borrows_a_commit_from_the_trunk(repo):
    repo.start()
    repo.advance()
    repo.advance()
    repo.switch(TOPIC)
    repo.git("cherry-pick", repo.trunk)


@scenario("merged")
def backport_squashed(repo):
    repo.git("switch", "-c", "next")
    repo.edit("line 10", "next 10")
    repo.switch()
    repo.start()
    repo.git("cherry-pick", "next")
    repo.squash()


@scenario("active")
def same_line_added_elsewhere(repo):
    repo.start()
    repo.edit("line 10", "line 10\nflush()")
    repo.switch()
    repo.edit("line 30", "line 30\nflush()")


@scenario("active")
def mode_left_behind(repo):
    repo.start()
    repo.edit("echo run", "echo topic", "run.sh")
    repo.make_executable("run.sh")
    repo.advance()
    repo.pick(f"{TOPIC}~1")


@scenario("active")
def restores_what_the_trunk_once_had(repo):
    repo.edit("line 10", "broken 10")
    repo.start()
    repo.edit("broken 10", "line 10")
    repo.advance()


@scenario("active")
def edits_a_file_that_the_trunk_deleted(repo):
    repo.start()
    repo.edit("line 10", "topic 10")
    repo.switch()
    repo.git("rm", "app.txt")
    repo.commit("Remove app.txt")


@scenario("active")
def deletes_a_file_that_the_trunk_renamed(repo):
    repo.start()
    repo.git("rm", "app.txt")
    repo.commit("Remove app.txt")
    repo.switch()
    repo.git("mv", "app.txt", "core.txt")
    repo.commit("Rename app.txt")


@scenario("active")
def empty_on_a_parent_that_is_merged(repo):
    start_on_parent(repo)
    repo.switch()
    repo.git("merge", "--no-ff", "parent")


@scenario("active")
def follows_a_parent_that_is_merged(repo):
    follow_parent(repo)
    repo.switch()
    repo.git("merge", "--no-ff", "parent")


@scenario("active")
def follows_a_parent_that_is_squashed(repo):
    follow_parent(repo)
    repo.squash("parent")


@scenario("active")
def undoes_its_unmerged_parent(repo):
    start_on_parent(repo)
    repo.edit("parent 30", "line 30")
    repo.switch()
    repo.edit("line 5", "trunk 5")


@scenario("active")
def empty_and_moved_backwards(repo):
    repo.advance()
    repo.start()
    repo.git("reset", "--hard", "HEAD~1")
    repo.advance()


@scenario("active")
def empty_with_the_trunk_merged_in(repo):
    repo.start()
    repo.advance()
    repo.switch(TOPIC)
    repo.git("merge", "--no-ff", repo.trunk)
    repo.advance()


@scenario("active")
def empty_and_pulled_before_a_foxtrot_merge(repo):
    repo.start()
    repo.clone("server").advance()
    repo.git("pull", "--ff-only", "origin", repo.trunk)
    repo.switch()
    repo.write("local.txt", "local\n")
    repo.git("pull", "--no-rebase")
    repo.push()


@scenario("active")
def pushed_to_a_deploy_remote(repo):
    repo.work()
    repo.git("init", "--bare", "../deploy.git")
    repo.git("remote", "add", "deploy", "../deploy.git")
    repo.git("push", "deploy", f"{TOPIC}:{repo.trunk}")


@scenario("gone")
def deleted_while_empty(repo):
    repo.start()
    repo.advance()
    delete(repo)


@scenario("gone")
def deleted_with_a_commit_after_its_squash(repo):
    repo.work()
    repo.squash()
    repo.switch(TOPIC)
    repo.edit("line 30", "topic 30")
    delete(repo)
