"""Running a part of the queue."""


def test_a_dry_run_a_named_ticket_and_a_limit(desk):
    repo = desk.repo
    one = desk.add("one")
    two, three = desk.add("two", after=[one]), desk.add("three")
    proposed = repo.ask("queue", "add", "four")["id"]

    def runs(*args):
        return [each["id"] for each in repo.ask("queue", "run", *args)["runs"]]

    assert runs("--dry-run") == [one, three, two]
    assert runs("--dry-run", "--limit", "2") == [one, three]
    assert runs(two) == [] and desk.calls() == []
    assert f"git smith go {proposed}" in repo.smith("queue", "run", proposed).err
    assert runs(three[:8]) == [three]
    assert runs("--limit", "1", "-j", "2") == [one]
    assert desk.ticket(two).state == "ready"
