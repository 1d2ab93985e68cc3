"""The plain reads and writes of Python code given with -c or on standard input."""

from __future__ import annotations

import ast
import os
import warnings

from smithgit.shell import effects, globs
from smithgit.shell.call import Call
from smithgit.shell.programs.builtins import ENVIRONMENT
from smithgit.shell.programs.roles import read_unknown
from smithgit.shell.text import UNKNOWN, clean, derived, known, trace

PATHS = ("Path", "PurePath", "str", "fspath", "abspath", "realpath", "resolve", "absolute")
PRINTS = ("print", "pprint", "pp")
# Their result holds their arguments, as far as showing a secret goes.
CARRIES = frozenset(
    """
    b64encode dict dump dumps enumerate format join list load loads pformat repr safe_load sorted
    tuple
    """.split()
)
RUNS = ("system", "popen", "run", "call", "check_call", "check_output", "Popen", "getoutput")
# Library calls that do what a program does.
PROGRAMS = {
    "rmtree": "rm -r",
    "remove": "rm",
    "unlink": "rm",
    "copy": "cp",
    "copy2": "cp",
    "copyfile": "cp",
    "copytree": "cp -T",
    "move": "mv",
    "rename": "mv",
    "replace": "mv",
    "symlink": "ln",
    "touch": "touch",
}
MODULES = ("os", "path", "shutil", "pathlib", "Path", "io", "codecs", "glob", "dotenv")
MAX_CHOICES = 50


def read_python(call: Call) -> str:
    # The first of -c and -m ends the interpreter's own options.
    for position, word in enumerate(call.words[: len(call.words) - len(call.operands)]):
        if word[:1] == "-" and word[1:2] != "-" and word[-1] in "cm":
            rest = call.words[position + 1 :]
            if word[-1] == "m":
                call.opaque()
                return call.subshell().run(rest)
            return _Code(call, ["-c", *rest[1:]]).run("".join(rest[:1]))
    if call.operands[:1] in ([], ["-"]):
        return _Code(call, call.operands).run(call.shell.stdin)
    return read_unknown(call)


class _Code:
    """Follows the code once, top to bottom. A value is text, as in the shell."""

    def __init__(self, call: Call, argv: list[str]) -> None:
        self.call = call
        self.names = {f"sys.argv[{number}]": word for number, word in enumerate(argv)}
        self.functions: dict[str, ast.FunctionDef] = {}
        self.printed: list[str] = []

    def run(self, code: str) -> str:
        self.call.opaque()
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(code)
            self.value(tree)
        except (SyntaxError, ValueError):
            pass  # Python will not run it either.
        except (RecursionError, MemoryError):
            raise effects.TooComplexError("holds Python code that is nested too deep") from None
        return derived(*self.printed)

    def value(self, node: ast.AST) -> str:
        self.call.shell.reading.check_time()
        match node:
            case ast.Constant(value=str(text)):
                return clean(text)
            case ast.Name(id="environ") | ast.Attribute(attr="environ"):
                return ENVIRONMENT
            case ast.Name(id=name):
                return self.names.get(name, UNKNOWN)
            case ast.Call():
                return self._call(node)
            case ast.Subscript(value=subject, slice=key):
                return self._item(node, self.value(subject), self.value(key))
            case ast.BinOp(left=left, op=ast.Div()):
                return effects.bounded(os.path.join(self.value(left), self.value(node.right)))
            case ast.BinOp(left=left, op=ast.Add()):
                return effects.bounded(self.value(left) + self.value(node.right))
            case ast.JoinedStr(values=parts):
                return effects.bounded("".join(map(self.value, parts)))
            case ast.FormattedValue(value=inner):
                return self.value(inner)
        return self._compound(node)

    def _compound(self, node: ast.AST) -> str:
        match node:
            case (
                ast.Assign(targets=[target], value=source)
                | ast.withitem(optional_vars=target, context_expr=source)
            ):
                self._bind(target, self.value(source))
            case ast.FunctionDef(name=name):
                self.functions[name] = node
            case ast.For(target=target, iter=source, body=body):
                for choice in self._choices(source):
                    self._bind(target, choice)
                    for statement in body:
                        self.value(statement)
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp():
                for loop in node.generators:
                    self._bind(loop.target, self._choices(loop.iter)[0])
                return derived(self.value(node.elt))
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                self.value(test)
                return derived(self.value(then), self.value(otherwise))
            case _:
                parts = [self.value(child) for child in ast.iter_child_nodes(node)]
                return UNKNOWN if isinstance(node, ast.Compare | ast.UnaryOp) else derived(*parts)
        return UNKNOWN

    def _bind(self, target: ast.AST | None, value: str) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, ast.Tuple):
            for part in target.elts:
                self._bind(part, derived(value))

    def _choices(self, node: ast.expr) -> list[str]:
        if isinstance(node, ast.List | ast.Tuple) and node.elts:
            return [self.value(item) for item in node.elts[:MAX_CHOICES]]
        value = self.value(node)
        return [UNKNOWN if _is_environ(node) else value]  # A loop over it gives only the names.

    def _item(self, node: ast.Subscript, subject: str, key: str) -> str:
        if _is_environ(node.value):
            return self._variable(key)
        is_argument = isinstance(node.slice, ast.Constant) and _name(node.value) == "argv"
        return self.names.get(ast.unparse(node), UNKNOWN) if is_argument else derived(subject)

    def _variable(self, name: str) -> str:
        unset = [UNKNOWN + trace(effects.READ_VARIABLE, name)]
        return "".join(self.call.shell.variables.get(name, unset))

    def _call(self, node: ast.Call) -> str:
        name = _name(node.func)
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        if name in RUNS and _name(owner) in ("", "os", "subprocess", "sp") and node.args:
            return self._subprocess(node.args[0])
        subject = self.value(owner) if owner else ""
        args = [self.value(arg) for arg in node.args]
        named = {keyword.arg: self.value(keyword.value) for keyword in node.keywords}
        if args and (name == "getenv" or (name == "get" and _is_environ(owner))):
            return self._variable(args[0])
        if not owner and name in self.functions:
            return self._enter(name, args, named)
        if name in PRINTS or _name(owner) in ("stdout", "stderr"):
            self.printed += args
            return UNKNOWN
        on_module = owner is None or (_name(owner) not in self.names and _name(owner) in MODULES)
        # As a method of a path, a function takes that path first.
        paths = args if on_module else [subject, *args]
        result = self._on_files(name, paths, named, on_module)
        if result is not None:
            return result
        if name == "keys" or (name in ("sorted", "list") and any(map(_is_environ, node.args))):
            return UNKNOWN
        return derived(subject, *(args if name in CARRIES else ()))

    def _enter(self, name: str, args: list[str], named: dict[str | None, str]) -> str:
        function = self.functions.pop(name)  # so that recursion ends
        outer, self.names = self.names, dict(self.names)
        for position, parameter in enumerate(function.args.args):
            given = args[position] if position < len(args) else UNKNOWN
            self.names[parameter.arg] = named.get(parameter.arg, given)
        results = [self.value(statement) for statement in function.body]
        self.functions[name], self.names = function, outer
        return derived(*results[-1:])

    def _on_files(
        self, name: str, paths: list[str], named: dict[str | None, str], on_module: bool
    ) -> str | None:
        call, first = self.call, "".join(paths[:1]) or named.get("file", "")
        if name == "open":
            return self._open(first, "".join(paths[1:2]) or named.get("mode", "r"))
        if name in ("write_text", "write_bytes", "read_text", "read_bytes"):
            return self._open(first, name[0])
        if name == "dotenv_values":
            return call.content(first or ".env")
        if name in ("to_csv", "to_json", "savefig") and paths[1:]:
            return self._open(paths[1], "w")
        # Lists and strings have methods of the same names.
        is_method = name in ("unlink", "touch", "rename") or (name == "replace" and len(paths) == 2)
        if name in PROGRAMS and (on_module or is_method):
            return call.subshell().run([*PROGRAMS[name].split(), "--", *paths[:2]])
        return self._path(name, paths, on_module)

    def _path(self, name: str, paths: list[str], on_module: bool) -> str | None:
        if name in PATHS or name == "joinpath" or (name == "join" and on_module):
            return os.path.join(*paths) if paths else "."
        if name in ("cwd", "getcwd"):
            return self.call.cwd
        if name == "home" or (name == "expanduser" and paths):
            return os.path.expanduser(paths[0] if name == "expanduser" else "~")
        if name == "chdir" and paths:
            self.call.cwd = self.call.folder(paths[0])
        if name in ("glob", "iglob", "rglob") and paths and known(pattern := os.path.join(*paths)):
            found = globs.expand_pattern(pattern, self.call.cwd, self.call.shell.reading)
            return found[0] if found else os.path.join(".", pattern.replace("*", "any"))
        return None

    def _open(self, path: str, mode: str) -> str:
        if not set(mode) & set("wax+"):
            return self.call.content(path)
        self.call.change(effects.AMEND if "a" in mode else effects.WRITE, path)
        return UNKNOWN

    def _subprocess(self, command: ast.expr) -> str:
        shell = self.call.subshell()
        shell.stdin = ""
        if isinstance(command, ast.List | ast.Tuple):
            output = shell.run([self.value(word) for word in command.elts])
        else:
            output = shell.source(self.value(command))
        self.printed.append(output)
        return UNKNOWN


def _name(node: ast.AST | None) -> str:
    """The last part of a dotted name."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _is_environ(node: ast.AST | None) -> bool:
    return _name(node) == "environ"
