"""From the trouble in one run to the prompt of a later one."""

import pytest

from smithgit.memory import sessions
from smithgit.runs.landing import decisions
from tests.memory.reflecting import ANSWERING, signals


@pytest.fixture(autouse=True)
def logged(repo, desk):
    """Only an initialised clone keeps the logs that a reflection reads."""
    desk.configure(checks=["! grep -H float *.txt"])


def reflections(desk):
    return [desk.prompt(call) for call in desk.calls() if ".reflect." in call]


def test_a_failed_check_teaches_a_related_run_and_no_other(desk):
    work = "[ $n = 1 ] && echo float >totals.txt || echo Decimal >totals.txt"
    desk.script("all", reflect=f"{ANSWERING}; touch litter")
    first = desk.add("totals", work=work)
    desk.run()
    (prompt,) = reflections(desk)
    failure = signals(prompt)["failed-check"]
    assert "totals.txt:float" in failure["output"] and "-float\n+Decimal" in failure["fix"]
    assert "same_as" in prompt.split("JSON Schema")[1] and desk.changed(first) == ["totals.txt"]

    later = [desk.add("invoices"), desk.add("logo")]
    desk.run()
    assert desk.states(first, *later) == ["waiting"] * 3 and len(reflections(desk)) == 1
    taught = [call for call in desk.calls() if "Floats lose cents." in desk.prompt(call)]
    assert taught == ["invoices.plan.1", "invoices.work.1"]
    (lesson,) = desk.repo.ask("ledger", "list")
    assert desk.repo.ask("ledger", "show", lesson["id"])["passed_first_time"] == 1


def test_a_failure_reaches_the_worker_without_its_colours(desk):
    desk.configure(checks=["! grep --color=always loat *.txt"])
    desk.add("totals", work="[ $n = 1 ] && echo float >totals.txt || echo Decimal >totals.txt")
    desk.run()
    assert "<output>\nfloat\n</output>" in desk.prompt("totals.work.2")


def test_a_red_trunk_is_no_trouble_of_the_run(desk):
    desk.configure(checks=["false"])
    id = desk.add("logo")
    desk.run()
    assert desk.states(id) == ["waiting"] and not reflections(desk)


def test_a_missing_answer_fails_no_run(desk):
    id = desk.add("logo")
    desk.run()
    decisions.reject(desk.repo.checkout, id, "It has to be blue")
    desk.run()
    (prompt,) = reflections(desk)
    assert signals(prompt)["rejection"]["text"] == "It has to be blue"
    assert desk.states(id) == ["waiting"] and desk.repo.ask("ledger", "list") == []
    assert not sessions.find(desk.repo.checkout, desk.ticket(id).run.id).of("reflection")


def test_a_failed_run_teaches_too_and_keeps_its_edits(desk):
    desk.script("all", reflect=ANSWERING)
    id = desk.add("totals", work="echo float >totals.txt; echo $n >>tries")
    desk.run()
    assert desk.states(id) == ["failed"] and len(desk.repo.ask("ledger", "list")) == 1
    assert signals(reflections(desk)[0])["failed-check"]["then"] == "never passed"
    desk.configure(checks=["! grep -H float *.txt"], ledger={"auto_reflect": False})
    desk.script("totals", work="echo Decimal >totals.txt")
    desk.retry(id)
    desk.run()
    assert desk.show(id, "tries") == "1\n2\n3" and len(reflections(desk)) == 1


def test_a_conflict_between_tickets_costs_no_reflection(desk):
    one = desk.add("one", work="echo one >src/app.py")
    two = desk.add("two", work="echo two >src/app.py")
    desk.run()
    assert [desk.approve(one), desk.approve(two)] == ["landed", "ready"]
    desk.run()
    assert desk.states(two) == ["waiting"] and "two.work.2" in desk.calls()
    assert not [call for call in desk.calls() if "reflect" in call]
