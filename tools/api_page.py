"""The text of docs/api.md. Signatures come from the source, so every Python gives the same page."""

import ast
import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import tsckit
from tsckit.base.part import Part
from tsckit.config.params import own_docstring, parameters
from tsckit.discovery.registry import installed
from tsckit.rules import Rule

ROOT = Path(__file__).resolve().parent.parent
CORE = ["tsckit", *(f"tsckit.{name}" for name in ("rules", "units", "data", "results", "toolkit"))]
MANUAL = "".join(it.read_text("utf-8") for it in ROOT.glob("docs/*.md") if it.name != "api.md")
WIDEST = 88
INTRODUCTION = """\
# Python API

`make reference` writes this page from the code. The parameters of classifiers, sources and
evaluators are explained in the [reference](reference.md), and by `help`. A method whose name starts
with an underscore is for [a plugin](plugins.md) to write, not for a user to call.
"""


def api_page() -> str:
    """The whole page."""
    plugins = sorted(path.parent.name for path in ROOT.glob("plugins/*/src/*/__init__.py"))
    packages = [it for it in map(importlib.import_module, CORE + plugins) if public_names(it)]
    links = (f"[`{it.__name__}`](#{it.__name__.replace('.', '')})" for it in packages)
    lines, homes = [INTRODUCTION, ", ".join(links)], {}
    for package in packages:
        lines += ["", f"## {package.__name__}"]
        for name in public_names(package):
            value, full = getattr(package, name), f"{package.__name__}.{name}"
            home = homes.setdefault((name, id(value)), full)
            body = _entry(name, value) if home == full else [f"The same as `{home}`."]
            lines += ["", f"### {full}", *(line for part in body for line in ("", part) if part)]
    return "\n".join(lines) + "\n"


def public_names(package: ModuleType) -> list[str]:
    """What a package exports, or what a lone module defines."""
    lone = not hasattr(package, "__path__")
    names = getattr(package, "__all__", _definitions(package.__name__) if lone else ())
    return sorted((name for name in names if not name.startswith("_")), key=str.lower)


@functools.cache
def _definitions(module: str) -> dict[str, ast.stmt]:
    """The last statement that defines each name, which for overloads is the function itself."""
    found: dict[str, ast.stmt] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            found[ast.unparse(target)] = node
    return found


def _definition(name: str, value: object) -> ast.stmt | None:
    """None for what is compiled."""
    for module in sorted(it for it in sys.modules if it.startswith("tsckit")):
        members = vars(sys.modules[module])
        written = str(members.get("__file__")).endswith(".py")
        if written and members.get(name) is value and name in _definitions(module):
            return _definitions(module)[name]
    return None


def _entry(name: str, value: object) -> list[str]:
    node = _definition(name, value)
    if isinstance(node, ast.ClassDef) and isinstance(value, type):
        head = _code(_class_head(node, value))
        return [head, *_prose(own_docstring(value)), _class_notes(value), _class_methods(value)]
    if isinstance(node, ast.FunctionDef):
        return [_code(_signature(node, name)), *_prose(ast.get_docstring(node) or "")]
    if isinstance(value, Rule):
        return [f"The rule for {value.wanted}."]
    if node is not None:
        return [_code(ast.unparse(node))]
    described = {key: it.__doc__ for key, it in vars(value).items() if key[0] != "_"}
    members = [f"- `{key}`: {_one_line(text)}" for key, text in described.items() if text]
    return [*_prose(inspect.getdoc(value) or ""), "\n".join(members)]


def _class_head(node: ast.ClassDef, cls: type) -> str:
    """How to make one, unless it is only there to be subclassed or raised."""
    for method in node.body:
        if isinstance(method, ast.FunctionDef) and method.name == "__init__":
            return _signature(method, node.name).removesuffix(" -> None")
    fields = [it for it in node.body if isinstance(it, ast.AnnAssign)]
    if not (parameters(cls) if issubclass(cls, Part) else fields):
        return f"class {node.name}({', '.join(map(ast.unparse, node.bases))})".removesuffix("()")
    types = {ast.unparse(it.target): ast.unparse(it.annotation) for it in fields}
    types = {} if issubclass(cls, Part) else types
    items = list(inspect.signature(cls).parameters.values())
    arguments = [_argument(it, types.get(it.name)) for it in items]
    if by_name := [it for it in items if it.kind is it.KEYWORD_ONLY]:
        arguments.insert(items.index(by_name[0]), "*")
    return _call(node.name, arguments)


def _argument(item: inspect.Parameter, annotation: str | None) -> str:
    name = f"{item.name}: {annotation}" if annotation else item.name
    if item.default is item.empty:
        return name
    plain = isinstance(item.default, bool | int | float | str | tuple | None)
    return f"{name}={repr(item.default) if plain else '...'}"


def _public_bases(cls: type) -> list[type]:
    return [base for base in cls.__mro__[1:] if base.__name__ in tsckit.__all__]


def _class_notes(cls: type) -> str:
    if not (issubclass(cls, Part) and _public_bases(cls)):
        return ""
    notes = f"It has the methods of `tsckit.{_public_bases(cls)[0].__name__}`."
    if supplier := installed().supplier_of(cls):
        notes += f" In a spec it is [`{supplier.entry.name}`](reference.md#{supplier.entry.name})."
    return notes


def _class_methods(cls: type) -> str:
    """Those that no public base has, and for a contract those that a plugin writes."""
    listed = {name for base in _public_bases(cls) for name in dir(base)}
    lines = []
    for owner in cls.__mro__:
        for method in getattr(_definition(owner.__name__, owner), "body", ()):
            if not isinstance(method, ast.FunctionDef) or method.name in listed:
                continue
            name, text = method.name, ast.get_docstring(method)
            if text and _is_public(cls, name):
                is_property = any("property" in ast.unparse(it) for it in method.decorator_list)
                head = name if is_property else _signature(method, name, widest=sys.maxsize)
                lines.append(f"- `{head}`: {_one_line(text)}")
                listed.add(name)
    return "\n".join(["Methods and properties:\n", *lines]) if lines else ""


def _is_public(cls: type, method: str) -> bool:
    """A plugin's part shares methods with its base that only the manual can make public."""
    if method.startswith("_"):
        return inspect.isabstract(cls) and f"`{method}(" in MANUAL
    own_part = issubclass(cls, Part) and not cls.__module__.startswith("tsckit.")
    return not own_part or bool(re.search(rf"[`.]{method}[`(]", MANUAL))


def _signature(node: ast.FunctionDef, name: str, widest: int = WIDEST) -> str:
    text = re.sub(r"^(self|cls)\b(: Any)?(, )?", "", ast.unparse(node.args))
    call = _call(name, re.split(r", (?=[*/]|\w+:)", text), widest)
    return f"{call} -> {ast.unparse(node.returns)}" if node.returns else call


def _call(name: str, arguments: list[str], widest: int = WIDEST) -> str:
    arguments = [re.sub(r"^(\w+: [^=]+)=", r"\1 = ", it) for it in arguments]
    if len(line := f"{name}({', '.join(arguments)})") <= widest:
        return line
    return "\n".join([f"{name}(", *(f"    {it}," for it in arguments), ")"])


def _code(text: str) -> str:
    return f"```text\n{text}\n```"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _prose(docstring: str) -> Iterator[str]:
    """A docstring's paragraphs. A section such as `Args:` becomes a list."""
    for paragraph in filter(None, docstring.split("\n\n")):
        heading, *items = re.split(r"\n {4}(?=\w+(?:, \w+)*: )", paragraph)
        if items and heading.endswith(":"):
            yield heading
            yield "\n".join("- `{}`: {}".format(*_one_line(it).split(": ", 1)) for it in items)
        else:
            yield paragraph
