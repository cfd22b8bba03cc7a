"""Walks a tree, without recursion, to measure it or to write it as rules."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tsckit import Schema
from tsckit.units import format_size
from tsckit_online._engine import Engine

_DEEPEST_INDENT = 100


class TreeSize(NamedTuple):
    """A lone root is one node and one leaf, at depth 0."""

    nodes: int
    leaves: int
    active_leaves: int
    depth: int
    bytes: int


class _Node(NamedTuple):
    kind: str
    weights: list[float]
    feature: int
    value: float
    children: list[int]


class _Visit(NamedTuple):
    node: _Node
    depth: int
    parent: _Node | None
    branch: int


def _walk(engine: Engine, tree: int = 0) -> Iterator[_Visit]:
    waiting: list[tuple[int, int, _Node | None, int]] = [(0, 0, None, 0)]
    while waiting:
        index, depth, parent, branch = waiting.pop()
        node = _Node(*engine.node(index, tree))
        yield _Visit(node, depth, parent, branch)
        below = [(child, depth + 1, node, way) for way, child in enumerate(node.children) if child]
        waiting += reversed(below)


def measure(engine: Engine, tree: int = 0) -> TreeSize:
    """Count what one of the engine's trees holds. Alternates count only in the bytes."""
    nodes = [(visit.node.kind, visit.depth) for visit in _walk(engine, tree)]
    kinds = Counter(kind for kind, _ in nodes)
    leaves, deepest = kinds["active"] + kinds["inactive"], max(depth for _, depth in nodes)
    return TreeSize(len(nodes), leaves, kinds["active"], deepest, engine.tree_bytes(tree))


def summary(size: TreeSize) -> str:
    """The size in words."""
    return (
        f"{size.nodes:,} nodes, {size.leaves:,} leaves ({size.active_leaves:,} active), "
        f"depth {size.depth}, {format_size(size.bytes)}"
    )


def rule_lines(engine: Engine, schema: Schema) -> Iterator[str]:
    """A line per branch, indented under its parent. A leaf adds its majority class."""
    for node, depth, parent, branch in _walk(engine):
        indent = "  " * min(depth - 1, _DEEPEST_INDENT) + f"[{depth}] " * (depth > _DEEPEST_INDENT)
        condition = f"{indent}if {_condition(parent, branch, schema)}" if parent else "always"
        if not node.children:
            yield f"{condition}: {_outcome(node, schema)}"
        elif parent:
            yield f"{condition}:"


def _condition(split: _Node, branch: int, schema: Schema) -> str:
    name = schema.columns[split.feature] if schema.columns else f"x[{split.feature}]"
    if split.kind == "threshold":
        return f"{name} {'>' if branch else '<='} {split.value:.10g}"
    texts = schema.nominal[split.feature]
    code = branch if split.kind == "multiway" else int(split.value)
    sign = "!=" if split.kind == "equality" and branch else "="
    return f"{name} {sign} {texts[code] if code < len(texts) else code!r}"


def _outcome(leaf: _Node, schema: Schema) -> str:
    top, total = max(leaf.weights), sum(leaf.weights)
    if not total:
        return "no rows yet"
    label = schema.classes[leaf.weights.index(top)]
    return f"{label} ({top / total:.0%} of {total:,.0f}{', inactive' * (leaf.kind == 'inactive')})"
