"""Writes a new plugin package. The modules beside this one are its working examples."""

import re
import shutil
import string
from importlib import resources
from pathlib import Path

from tsckit.discovery import catalogue
from tsckit.discovery.hookspecs import API_VERSION
from tsckit.discovery.registry import CORE, HOOKS
from tsckit.errors import OutputError, ParameterError, suggest_name
from tsckit.storage.atomic import PathLike

# For each kind: what it registers as, and a command that uses it.
KINDS = {
    "classifier": ("classifier", "tsc evaluate $name --data cbf"),
    "online": ("classifier", "tsc evaluate $name --data rbf:n=10000"),
    "source": ("source", "tsc evaluate boss --data $name"),
    "evaluator": ("evaluator", "tsc evaluate boss --data cbf --using $name"),
}
_FILES = {
    "pyproject.toml": "pyproject.template",
    "README.md": "readme.template",
    "tox.ini": "tox.template",
    "tests/test_$module.py": "test.template",
    "src/$package/__init__.py": "hooks.template",
    "src/$package/model.py": "$kind.py",
}


def new_plugin(name: str, kind: str = "classifier", parent: PathLike = ".") -> Path:
    """Write the package `parent/name`, which must not exist, and return its path."""
    if kind not in KINDS:
        raise ParameterError(f"there is no kind of plugin {kind!r}; {suggest_name(kind, KINDS)}")
    _check_name(name, KINDS[kind][0])
    folder = Path(parent, name)
    try:
        folder.mkdir()
    except FileExistsError:
        raise OutputError(f"{folder} exists already, and is never overwritten") from None
    try:
        for path, text in _contents(name, kind).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
    except BaseException:
        shutil.rmtree(folder)
        raise
    return folder


def _check_name(name: str, kind: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name, re.ASCII | re.IGNORECASE):
        raise ParameterError(
            f"the name {name!r} must start with a letter and hold only letters and digits, "
            "with - or _ between words"
        )
    ours = {CORE, *catalogue.known_distributions()}
    if f"tsckit-{name.lower()}" in ours or catalogue.known_distribution(kind, name):
        raise ParameterError(f"the name {name!r} belongs to tsckit itself: choose another")


def _contents(name: str, kind: str) -> dict[str, str]:
    registered, usage = KINDS[kind]
    module = name.replace("-", "_").lower()
    cls = "".join(map(str.capitalize, module.split("_"))) + registered.capitalize()
    values = {
        "name": name,
        "kind": kind,
        "module": module,
        "package": f"tsckit_{module}",
        "cls": cls,
        "hook": HOOKS[registered],
        "api": str(API_VERSION),
    }

    def fill(text: str) -> str:
        return string.Template(text).substitute(values)

    def read(template: str) -> str:
        return resources.files(__name__).joinpath(fill(template)).read_text(encoding="utf-8")

    values["usage"] = fill(usage)
    values["summary"] = read("$kind.py").partition("\n")[0].strip('"')
    return {
        fill(path): fill(read(template).replace("class Example(", "class $cls("))
        for path, template in _FILES.items()
    }
