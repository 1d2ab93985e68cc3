"""Lends a tree what is installed in the checkout, such that an installer cannot write back."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from smithgit.git import index, scratch
from smithgit.git.checkout import Checkout
from smithgit.support import files

MAX_SCRIPT = 64 * 1024  # a larger program in a venv is a binary, with no path to rewrite
CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")  # in node_modules
GENERATED = re.compile(r"_?version\.py|.*\.egg-info")  # by an editable install
PATH_FILES = "lib/*/site-packages/*.pth"
DOTENV = re.compile(r"\.env(\.(test|testing|local|development))*")
COMPILED = (".so", ".pyd", ".node")
PYTHON_EXTENSION = re.compile(r"\.(cpython-[\w-]+|abi3)\.so$")
COMPILED_FROM = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".f90", ".zig")


class Dependencies:
    def __init__(
        self,
        checkout: Checkout,
        tree: Path,
        spare: Path,
        *,
        copy: Sequence[str],
        changed: Sequence[str],
        confined: bool,
    ) -> None:
        """``spare`` takes the stand-ins for virtual environments outside the checkout."""
        self._root, self._tree, self._confined = Path(checkout.root), tree, confined
        found = sorted(self._root / path for path in scratch.untracked(checkout))
        self._copies = [self._root / path for path in index.untracked_matching(checkout.git, copy)]
        self._copies += [each for each in found if GENERATED.fullmatch(each.name)]
        self._outdated: list[Path] = []
        if not any(path.endswith(COMPILED_FROM) for path in changed):
            self._copies += [each for each in found if each.suffix in COMPILED]
        else:
            self._outdated = [each for each in found if PYTHON_EXTENSION.search(each.name)]
            self._copies += self._outdated
        if not confined:  # The person's own checks read these. An unattended run gets no secrets.
            self._copies += [e for e in found if DOTENV.fullmatch(e.name) and e.is_file()]
        else:  # An agent wrote this checkout, and its links may lead to secrets.
            self._copies = [each for each in self._copies if each.resolve() == each]
            parts = ("bin", "pyvenv.cfg")
            found = [each for each in found if all((each / p).resolve() == each / p for p in parts)]
        self._modules = [each for each in found if each.name == "node_modules" and each.is_dir()]
        on_path = [Path(each).parent for each in os.get_exec_path() if os.path.isabs(each)]
        venvs = (each for each in (*found, *on_path) if os.path.isfile(each / "pyvenv.cfg"))
        self._venvs = {
            venv: self._moved(venv) if self._root in venv.parents else spare / f"venv{number}"
            for number, venv in enumerate(dict.fromkeys(venvs))
        }

    @property
    def sources(self) -> list[Path]:
        """What a sandbox must show."""
        return [*self._modules, *self._venvs]

    @property
    def in_tree(self) -> list[str]:
        lent = (path for path in (*self._modules, *self._venvs) if self._root in path.parents)
        return [str(path.relative_to(self._root)) for path in lent]

    def lend(self, runners: Path) -> None:
        """Add what the tree lacks."""
        for modules in self._modules:
            if self._is_free(self._moved(modules)):
                self._link_entries(modules, self._moved(modules))
        for venv, place in self._venvs.items():
            if self._is_free(place):
                _layer(venv, place, runners, self._editable_folders(venv))
        for source in self._copies:
            if self._is_free(place := self._moved(source)):
                place.parent.mkdir(parents=True, exist_ok=True)
                if source.is_dir():
                    shutil.copytree(source, place, symlinks=True)
                elif source.is_file():
                    shutil.copy(source, place)
                    if (
                        source in self._outdated
                    ):  # A build replaces it, or else a runner reports it.
                        os.utime(place, (0, 0))

    def variables(self) -> dict[str, str]:
        """PATH and its like, with paths into the checkout or a venv pointed at their stand-ins."""
        names = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
        found = {
            name: os.pathsep.join(map(self._turned, os.environ[name].split(os.pathsep)))
            for name in names
            if name in os.environ
        }
        if self._confined and (own := self._venvs.get(self._root / ".venv")):  # as in its worktree
            found |= {"VIRTUAL_ENV": str(own), "PATH": f"{own}/bin:{found.get('PATH', os.defpath)}"}
        if "UV_PROJECT_ENVIRONMENT" in found or any(p.endswith(".venv") for p in self.in_tree):
            found["UV_NO_SYNC"] = "1"
        return found

    def copied_packages(self, names: Collection[str]) -> list[Path]:
        """Packages of the project that are installed as copies, which no tree can replace."""
        found = (modules / name for modules in self._modules for name in names)
        return [each for each in found if each.exists() and "node_modules" in each.resolve().parts]

    def _editable_folders(self, venv: Path) -> list[Path]:
        """Where editable installs lead in the tree. Python drops those that a sandbox hides."""
        lists = (files.read(each) or b"" for each in venv.glob(PATH_FILES) if each.is_file())
        lines = (os.fsdecode(line).rstrip() for each in lists for line in each.splitlines())
        named = (Path(os.path.realpath(line)) for line in lines if os.path.isabs(line))
        return [self._moved(path) for path in named if path.is_relative_to(self._root)]

    def _turned(self, entry: str) -> str:
        path = Path(entry)
        for venv, place in self._venvs.items():
            if path in (venv, venv / "bin"):
                return str(place / path.relative_to(venv))
        is_in_tree = path.is_relative_to(self._root) and self._moved(path).exists()
        return str(self._moved(path)) if is_in_tree else entry

    def _moved(self, path: Path) -> Path:
        return self._tree / path.relative_to(self._root)

    @staticmethod
    def _is_free(place: Path) -> bool:
        """A link on the way, which the tree's own code may have made, could lead anywhere."""
        return not os.path.lexists(place) and place.resolve() == place

    def _link_entries(self, source: Path, place: Path) -> None:
        """One link to the whole folder would send workspace packages back to the checkout."""
        place.mkdir(parents=True)
        for entry in source.iterdir():
            target = Path(os.path.realpath(entry))
            if entry.name in CACHES:
                continue
            if entry.is_symlink():
                is_ours = target.is_relative_to(self._root)
                is_ours = is_ours and "node_modules" not in target.relative_to(self._root).parts
                (place / entry.name).symlink_to(self._moved(target) if is_ours else target)
            elif entry.is_dir() and (entry.name == ".bin" or entry.name.startswith("@")):
                self._link_entries(entry, place / entry.name)
            elif entry.is_file():
                shutil.copy(entry, place)  # npm rewrites its lock file in place
            else:
                (place / entry.name).symlink_to(target)


def _layer(venv: Path, place: Path, runners: Path, editable: list[Path]) -> None:
    """An empty venv that imports from the real one, and takes whatever a check installs."""
    (place / "bin").mkdir(parents=True)
    shutil.copy(venv / "pyvenv.cfg", place)
    for program in venv.glob("bin/*"):
        stand_in = place / "bin" / program.name
        if program.is_symlink():
            stand_in.symlink_to(program.resolve())
        elif program.is_file() and program.stat().st_size <= MAX_SCRIPT:
            text = program.read_bytes()
            stand_in.write_bytes(text if b"\0" in text else text.replace(bytes(venv), bytes(place)))
            shutil.copymode(program, stand_in)
        elif program.name.startswith("python"):  # through a link, it would find the real venv
            shutil.copy(program, stand_in)
        else:
            stand_in.symlink_to(program)
    for site in venv.glob("lib/*/site-packages"):
        layer = place / site.relative_to(venv)
        layer.mkdir(parents=True)
        (layer / "smith.pth").write_text(
            f"import site, sys; site.addsitedir({str(site)!a}); "
            f"{str(runners)!a} in sys.path or sys.path.insert(0, {str(runners)!a}); "
            f"sys.path += {list(map(str, editable))!a}\n"
        )
