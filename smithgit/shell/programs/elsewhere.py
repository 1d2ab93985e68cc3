"""Programs that act on another system: a container, a host or a cloud account."""

from __future__ import annotations

from smithgit.shell import effects
from smithgit.shell.arguments import Arguments
from smithgit.shell.call import Call
from smithgit.shell.programs.roles import read_unknown
from smithgit.shell.text import UNKNOWN, plain, traces

SSH_VALUED = [f"-{letter}" for letter in "BbcDEeFIiJLlmOoPpQRSWw"]
DELETING = ("delete", "destroy", "terminate", "purge", "delete-batch")
HARMLESS = ("list", "describe", "show", "get", "create", "read", "find", "search")
ROUTINE = ("delete-message", "delete-tags")
# Kubernetes makes a pod or a deployment again from its manifest, but not what these hold.
LASTING = frozenset(
    """
    ns namespace pv persistentvolume pvc persistentvolumeclaim crd customresourcedefinition no node
    sts statefulset secret
    """.split()
)


def read_container(call: Call) -> str:
    """`docker exec` and its kin: a container's name, and then the command."""
    return _run_there(call, call.operands[1:])


def read_pod(call: Call) -> str:
    return _run_there(call, call.args.after_dashes or call.operands[1:])


def read_ssh(call: Call) -> str:
    """Options may come before the host and after it. The rest is joined into a script."""
    after_host = Arguments(call.words, SSH_VALUED, leading=True).operands[1:]
    words = Arguments(after_host, SSH_VALUED, leading=True).operands
    return _run_there(call, ["sh", "-c", " ".join(words)] if words else ["sh"])


def read_cloud(call: Call) -> str:
    """A provider's command line, whose many subcommands end in a few verbs."""
    verbs = call.operands[1:2] if call.name == "aws" else call.operands
    for verb in verbs:
        is_compound = call.name == "aws" and verb.partition("-")[0] in DELETING
        if verb in DELETING or (is_compound and not verb.startswith(ROUTINE)):
            return _destroy(call, call.operands[: call.operands.index(verb) + 1])
        if verb in HARMLESS:
            break  # what follows is a name
    return read_unknown(call)


def read_kubectl_delete(call: Call) -> str:
    named = [*call.operands[:1], *(word for word in call.operands if "/" in word)]
    kinds = [kind.lower() for word in named for kind in word.partition("/")[0].split(",")]
    lasting = [kind for kind in kinds if kind in LASTING or kind.removesuffix("s") in LASTING]
    if call.args.has("--dry-run") and call.args.value("--dry-run") != "none":
        return read_unknown(call)
    if lasting or call.args.has("--all", "-A", "--all-namespaces"):
        return _destroy(call, lasting[:1] or kinds[:1])
    return read_unknown(call)


def read_gh_api(call: Call) -> str:
    """Deleting a repository or a release counts. A label or a comment does not."""
    paths = [word.partition("repos/")[2].strip("/").split("/") for word in call.operands]
    is_lasting = any(len(parts) == 2 or parts[2:3] == ["releases"] for parts in paths)
    if is_lasting and call.args.value("-X", "--method").upper() == "DELETE":
        return _destroy(call, ["-X", "DELETE"])
    return read_unknown(call)


def _destroy(call: Call, words: list[str]) -> str:
    name = plain(" ".join([call.name, *words])).replace(UNKNOWN, "*")
    call.shell.reading.add(effects.DESTROY, name)
    return read_unknown(call)


def _run_there(call: Call, argv: list[str]) -> str:
    """Its files are not ours, but what it prints comes back, and what it erases is gone."""
    shell, reading = call.subshell(), call.shell.reading
    shell.cwd, shell.variables, shell.functions = UNKNOWN, {}, {}
    outer, reading.elsewhere = reading.elsewhere, call.name
    output = shell.run(argv[1:] if argv[:1] == ["--"] else argv)
    reading.elsewhere = outer
    sent = read_unknown(call)  # what is piped in leaves this machine
    return output + sent if traces(sent) else output
