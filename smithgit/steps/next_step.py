"""Chooses the one next step, from the graph and the files, so that any conversation can resume."""

from __future__ import annotations

import shlex
from typing import NamedTuple

from smithgit.artifacts import order
from smithgit.artifacts.model import Folder, LintFinding, Stage
from smithgit.gate import paths as gate
from smithgit.git.checkout import Checkout
from smithgit.model.marker import WITHOUT_SPEC, Marker, WorkflowKind
from smithgit.model.proof import Proof
from smithgit.proof.findings import UNPROVEN
from smithgit.steps import approve, changes, epics, evidence, set_aside, texts
from smithgit.steps.step_prompts import Briefs
from smithgit.support import files
from smithgit.support.errors import SmithError
from smithgit.workflow import conflict, folders, markers, phases, survey
from smithgit.workflow.branches import Branches
from smithgit.workflow.current import worktree_state
from smithgit.workflow.survey import Workflow

WRITING: dict[str, Stage] = {"requirements": "spec", "design": "plan", "tasks": "tasks"}
WRITERS: dict[str, str] = {stage: step for step, stage in WRITING.items()}
# What a step's commit is said to write, where that is not a stage.
PRODUCTS = {"triage": "spec", "clarify": "answers", "debug": "report"}
IN_A_WORKFLOW = ("research", *WRITING, "clarify", "checklist", "amend", "review")
IN_ANY_STATE = ("explore", "constitution", "system", "clean-code", "diagram")
FOR_THE_PERSON = ("start", "approve", "amend", "clarify", "accept", "finish", "children")
MAX_LISTED = 5  # open workflows


class StepOptions(NamedTuple):
    step: str | None = None
    task: str | None = None
    tasks_size: str | None = None
    delegate: bool = False  # the caller hands tasks to subagents, so it needs none of their context
    is_author: bool = False  # the caller has just worked on the code, so it should not review it


class Step(NamedTuple):
    phase: str | None
    name: str
    prompt: str
    tasks: tuple[str, ...] = ()


def next_step(checkout: Checkout, options: StepOptions) -> Step:
    workflow = survey.on_branch(Branches(checkout), checkout.branch())
    phase = workflow.phase if workflow else None
    options = options._replace(step=options.step and _step_named(options.step))
    if options.step in IN_ANY_STATE:
        return Step(
            phase, options.step, texts.render(checkout, f"prompts/{options.step}.md").strip()
        )
    survey.require_no_merge(checkout)
    if stopped := conflict.unfinished(checkout):
        return Step(phase, "conflict", _resolving(checkout, stopped))
    if not workflow or not phase:
        return Step(None, "start", _starting(checkout))
    if options.tasks_size:
        workflow = workflow._replace(marker=workflow.marker._replace(tasks_size=options.tasks_size))
    name, prompt, tasks = _choose(Briefs(checkout, workflow, options.delegate), options)
    return Step(phase, name, prompt, tasks)


def _step_named(typed: str) -> str:
    """Resolve a step's name. A phase stands for the step that writes its artifact."""
    word = typed.strip().lower()
    if (step := WRITERS.get(word, word)) not in IN_A_WORKFLOW + IN_ANY_STATE:
        known = ", ".join(IN_A_WORKFLOW + IN_ANY_STATE)
        raise SmithError(f"there is no step {typed!r}", f"choose from: {known}")
    return step


def _resolving(checkout: Checkout, stopped: conflict.Unfinished) -> str:
    now = worktree_state(checkout)
    prompt = texts.render(
        checkout, "prompts/unfinished.md", cause=stopped.cause, conclusion=stopped.conclusion
    ).strip()
    if not gate.closed(checkout, stopped.paths):
        return prompt
    advice = gate.remedy_during(stopped.operation or "conflict", now)
    return Briefs.join(prompt, f"You may not edit those files yet: {gate.cause(now)}. {advice}")


def _starting(checkout: Checkout) -> str:
    """Build the prompt for starting a workflow. It also lists open ones to return to."""
    prompt = texts.render(checkout, "prompts/start.md").strip()
    if offer := worktree_state(checkout).offer_here:
        prompt = Briefs.join(prompt, offer.strip().replace("That", "Each of these", 1))
    attended = (marker for marker in markers.scan(checkout)[0] if not marker.run)
    newest = sorted(attended, key=lambda marker: marker.started, reverse=True)
    known = survey.examine(Branches(checkout), newest[:MAX_LISTED]) if newest else []
    if not (active := [each for each in known if each.phase]):
        return prompt
    homes = {each.branch(): each.root for each in checkout.worktrees()}
    lines = []
    for each in active:
        branch = each.marker.branch
        way = set_aside.way_back(branch)
        if branch in homes:
            way = f"cd {shlex.quote(homes[branch])} && {phases.NEXT}"
        lines.append(f"- {each.marker.title} ({each.marker.kind}): `{way}`")
    resuming = texts.render(checkout, "prompts/resume.md", workflows="\n".join(lines))
    return Briefs.join(prompt, resuming.strip())


def _choose(briefs: Briefs, options: StepOptions) -> tuple[str, str, tuple[str, ...]]:
    workflow = briefs.workflow
    marker, progress = workflow.marker, workflow.progress
    if options.task and progress.stage:
        raise progress.on_hold()
    if options.step:
        return options.step, _named(briefs, options.step), ()
    if together := _all_artifacts_step(briefs):
        return *together, ()
    if progress.stage:
        return *_stage_step(briefs, progress.stage), ()
    if tasks := _due_tasks(workflow, options.task):
        if options.delegate:
            return "delegate", briefs.say("then/delegate", ready=", ".join(tasks)), tasks
        return "implement", _implementing(briefs, tasks, alone=bool(options.task)), tasks
    if marker.kind == WorkflowKind.PROTOTYPE:
        return "prototype", briefs.join(briefs.work("prototype"), briefs.asking), ()
    return *_final_step(briefs, options.is_author or options.delegate), ()


def _named(briefs: Briefs, step: str) -> str:
    if step == "review":
        return briefs.join(briefs.review(), briefs.say("then/review"))
    if step == "amend":
        return briefs.join(briefs.work(step), briefs.asking, _hand_in(briefs))
    research = briefs.say("then/research") if step == "requirements" else ""
    product = (WRITING | PRODUCTS).get(step, step)
    template = briefs.own_template if product == "spec" else ""
    return briefs.join(briefs.work(step), template, research, briefs.asking, briefs.commit(product))


def _all_artifacts_step(briefs: Briefs) -> tuple[str, str] | None:
    """Return the step for a feature whose artifacts are drafted, or amended, together.

    None means that they are settled, or are being written and approved one at a time.
    """
    checkout, workflow = briefs.checkout, briefs.workflow
    marker, committed = workflow.marker, workflow.folder
    if marker.kind != WorkflowKind.FEATURE or (marker.quick and not workflow.progress.stage):
        return None
    draft, stages = folders.working(checkout, marker), phases.STAGES[marker.kind]
    if not (marker.approvals or committed.fingerprints) and _is_skeleton(checkout, marker, draft):
        prompt = briefs.join(briefs.draft(), briefs.asking, _hand_in(briefs))
        return "requirements", briefs.join(prompt, briefs.say("then/stepwise"))
    if (
        marker.quick
        or len(draft.fingerprints) < len(stages)
        or 0 < len(marker.approvals) < len(stages)
    ):
        return None
    if not (changed := approve.unapproved(marker, draft)):
        return None
    if draft.questions:
        return "clarify", briefs.join(briefs.work("clarify"), briefs.asking, _hand_in(briefs))
    if faults := [fault for stage in stages for fault in draft.errors(stage)]:
        return "repair", briefs.join(_repair(briefs, faults), _hand_in(briefs))
    if not marker.approvals:
        return "approve", briefs.join(
            "The spec, the plan and the tasks are written.", _hand_in(briefs)
        )
    edited = ", ".join(phases.artifact_path(marker, draft, stage) for stage in changed)
    name = "approve" if draft.fingerprints == committed.fingerprints else "amend"
    return name, briefs.join(
        briefs.say("edited", artifact=edited), briefs.say("amend"), _hand_in(briefs)
    )


def _hand_in(briefs: Briefs) -> str:
    is_quick = briefs.workflow.marker.quick
    return briefs.commit("spec, plan and tasks") if is_quick else briefs.say("then/approve-all")


def _repair(briefs: Briefs, faults: list[LintFinding]) -> str:
    folder = briefs.workflow.marker.spec_dir
    lines = "\n".join(f"- {folder}/{f.path}:{f.line}: {f.message}" for f in faults)
    return briefs.say("repair", faults=lines)


def _stage_step(briefs: Briefs, stage: Stage) -> tuple[str, str]:
    """Return the next step towards getting this stage's artifact committed and approved."""
    checkout, workflow = briefs.checkout, briefs.workflow
    marker, committed = workflow.marker, workflow.folder
    draft = folders.working(checkout, marker)
    path = phases.artifact_path(marker, draft, stage)
    unsplit = marker.kind == WorkflowKind.EPIC and not draft.children
    is_skeleton = stage == "spec" and _is_skeleton(checkout, marker, draft)
    if stage not in draft.fingerprints or is_skeleton or unsplit:
        step = "triage" if marker.kind == WorkflowKind.EPIC else WRITERS[stage]
        return step, _named(briefs, step)
    if any(question.path == draft.names[stage] for question in draft.questions):
        return "clarify", _named(briefs, "clarify")
    if faults := draft.errors(stage):
        return "repair", briefs.join(_repair(briefs, faults), briefs.commit(stage))
    if draft.fingerprints[stage] != committed.fingerprints.get(stage):
        return "commit", briefs.join(f"{path} is written.", briefs.commit(stage))
    amended = workflow.progress.waits_for == "amendment"
    return "approve", briefs.say("then/amend" if amended else "then/approve", artifact=path)


def _is_skeleton(checkout: Checkout, marker: Marker, draft: Folder) -> bool:
    """Whether the spec is still the template that `new` wrote. A project's may pass the lint."""
    on_disk = files.read(f"{checkout.root}/{phases.artifact_path(marker, draft, 'spec')}") or b""
    if on_disk.split() == texts.skeleton(checkout, marker).encode().split():
        return True
    written = [each for each in draft.requirements if "[TODO:" not in each.text]
    return bool(draft.errors("spec")) and not (written or draft.questions)


def _due_tasks(workflow: Workflow, wanted: str | None) -> tuple[str, ...]:
    if wanted:
        return (workflow.due(wanted).id,)
    tasks = workflow.folder.tasks
    for task in tasks:
        if task.id in workflow.marker.outdated and not order.awaited(tasks, task):
            return (task.id,)
    ready = order.ready(tasks) if workflow.progress.waits_for == "tasks" else []
    return tuple(task.id for task in ready)


def _implementing(briefs: Briefs, tasks: tuple[str, ...], alone: bool) -> str:
    """Build a task's prompt. A subagent does one task ``alone``, and cannot reach the person."""
    task = briefs.workflow.task(tasks[0])
    beside = briefs.say("then/parallel", others=", ".join(tasks[1:])) if tasks[1:] else ""
    paths = (
        "each file that you changed for it"
        if task.done
        else "any changed files that the task omits"
    )
    then = briefs.say("then/done", task=shlex.quote(task.id), paths=paths)
    if alone:
        return briefs.join(briefs.implement(task), then, briefs.say("then/alone"))
    return briefs.join(briefs.implement(task), briefs.asking, then, beside)


def _final_step(briefs: Briefs, hands_over: bool) -> tuple[str, str]:
    """Return the step that follows the tasks, or the step for a workflow without tasks."""
    checkout, workflow = briefs.checkout, briefs.workflow
    marker = workflow.marker
    gaps = evidence.gaps(checkout, workflow)
    gap = next(iter(gaps), None)
    if not gap:
        ending = {WorkflowKind.DEBUG: "reported", WorkflowKind.EPIC: "gathered"}.get(
            marker.kind, "finish"
        )
        from smithgit.steps.learning.episodes import offer  # only this step reads the logs

        return "finish", briefs.join(_finishing(briefs, ending), offer(checkout, marker))
    if marker.kind == WorkflowKind.EPIC and not workflow.folder.children:
        return "triage", _named(briefs, "triage")
    if marker.kind == WorkflowKind.EPIC:
        return "children", _children(briefs)
    if marker.kind == WorkflowKind.DEBUG:
        return "debug", _named(briefs, "debug")
    if marker.kind in WITHOUT_SPEC and gap.kind == "work":
        return marker.kind, briefs.join(
            briefs.work(marker.kind), briefs.asking, briefs.say("then/fixed")
        )
    if marker.kind in WITHOUT_SPEC and not marker.review and _has_no_code(checkout, workflow):
        then = (briefs.say("then/fixed"), briefs.say("then/setup"))
        return marker.kind, briefs.join(briefs.work(marker.kind), briefs.asking, *then)
    if gap.kind == "proof" and (proof := evidence.current_proof(checkout, workflow)):
        return _proof_step(briefs, proof, is_reviewed=not gaps[1:])
    if gap.kind == "review" and hands_over:
        return "review", _hand_over(briefs)
    if gap.kind == "review":
        return "review", briefs.join(briefs.say("then/hand-over"), _named(briefs, "review"))
    if gap.kind == "rework" and marker.review:
        objections = "\n".join(f"- {each}" for each in evidence.objections(marker.review))
        rework = briefs.say("rework", objections=objections)
        then = (briefs.say("then/fixed"), briefs.say("then/dispute"))
        return "rework", briefs.join(briefs.advice(objections), rework, briefs.asking, *then)
    if gap.kind == "conflict":
        command = f"{gap.command}; {phases.NEXT}"
        return gap.kind, briefs.say("then/due", cause=gap.cause, command=command)
    is_due = gap.kind == "checks" and not evidence.checks_fail(checkout, workflow)
    advice = "then/due" if is_due else "then/gap"
    return gap.kind, briefs.say(advice, cause=gap.cause, command=gap.command)


def _proof_step(briefs: Briefs, proof: Proof, is_reviewed: bool) -> tuple[str, str]:
    """Offer both ways past a proof's findings. A missing test is rarely meant, so that is last."""
    found = evidence.unaccepted(briefs.checkout, briefs.workflow, proof)
    cause = evidence.in_brief(proof, found)
    if is_reviewed:
        meant = _finishing(briefs, "accept")
    else:
        example = "no test can show it" if found == [UNPROVEN] else "a new option alters a snapshot"
        meant = f"{briefs.say('then/meant', example=example)}\n{_hand_over(briefs)}"
    return "accept" if is_reviewed else "proof", briefs.join(
        briefs.proof(),
        f"Not ready to finish: {cause}.",
        briefs.say("then/untested") if UNPROVEN in found else "",
        meant,
        briefs.say("proof", cause=cause) if found != [UNPROVEN] else "",
    )


def _hand_over(briefs: Briefs) -> str:
    return f"{briefs.say('then/hand-over')}\nOtherwise, or without subagents, run that yourself."


def _finishing(briefs: Briefs, ending: str) -> str:
    from smithgit.steps.finish import completion

    has_host = completion.has_host(briefs.checkout, briefs.workflow)
    review = briefs.workflow.marker.review
    remarks = [f"- The reviewer: {each.message}" for each in review.findings] if review else []
    return briefs.join(
        briefs.say("then/remarks", findings="\n".join(remarks)) if remarks else "",
        briefs.say(f"then/{ending}", way="--push" if has_host else "--merge"),
    )


def _has_no_code(checkout: Checkout, workflow: Workflow) -> bool:
    """Whether the branch changes no code yet. Its first commit may hold only `init`'s files."""
    changed = changes.committed(checkout, workflow)
    return not any(changes.is_code(workflow.marker, path) for path in changed)


def _children(briefs: Briefs) -> str:
    lines = []
    for child in epics.children(briefs.checkout, briefs.workflow):
        start = shlex.join(["git", "smith", "new", "--child", child.id, "--", child.title])
        detail = {"ready": f": `{start}`", "active": f" on {child.branch}"}.get(child.state, "")
        lines.append(f"- {child.id} {child.title} is {child.state}{detail}")
    return briefs.say("then/children", children="\n".join(lines))
