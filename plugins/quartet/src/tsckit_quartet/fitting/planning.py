"""What a classifier is made of, what fitting it costs, and the largest fit that memory allows.

Costs follow from the shape of the data alone. The sizes are chosen for one thread, and then as
many threads are used as still fit, so `n_jobs` never changes the model.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import attrs

from tsckit import LimitError
from tsckit.toolkit import SURELY_FREE, free_memory
from tsckit.units import format_size
from tsckit_quartet.arrays import round_up
from tsckit_quartet.features.quantiles import QuantileRecipe
from tsckit_quartet.features.rocket import KERNELS
from tsckit_quartet.features.transform import DRAWN_VALUES, Recipe
from tsckit_quartet.fitting.cases import FOLDS
from tsckit_quartet.kernel._kernels import CLASS_STEP, LANES
from tsckit_quartet.model.ensemble import cases_per_block

MB = 2**20
TILE, PARTIAL_SUMS = 640, 4  # the edge of a matrix's tile; the parts in which one tile is summed
PRODUCT_OPERATIONS = 1.0  # what one of BLAS's operations costs, in those of the kernels
TEST_TREES = 10  # for each fold
MOST_TESTED = 2048  # when the cases come in chunks

_CHUNK, _SAMPLE, _TREE_CASES = 2048, 1024, 16384
_FEWEST_CASES = 64  # in any of those three
_SAMPLE_VALUES = 2**22
_DRAWN_SHARE = 0.1  # of the features, at each node
_SHARES = [0.85**step for step in range(30)]

_FIXED = 16 * MB  # code that runs for the first time, the progress bar and the allocator's slack
_SCIPY = 24 * MB
_PER_THREAD = 4 * MB  # mostly BLAS's buffers
_PER_CASE = 200  # labels, weights, groups and folds, and sorting them


@attrs.frozen
class HeadDesign:
    """A linear head, its usual share of the vote, and the recipes of its features."""

    name: str
    share: float
    recipes: tuple[Recipe, ...]

    def size(self, channels: int, length: int) -> int:
        """The number of features."""
        return sum(recipe.size(channels, length) for recipe in self.recipes)

    def scaled(self, share: float) -> Self:
        """The head with about that share of the features."""
        return attrs.evolve(self, recipes=tuple(recipe.scaled(share) for recipe in self.recipes))


@attrs.frozen
class ForestDesign:
    """A forest, its usual share of the vote, and the recipe of its features.

    A node tries a tenth of the features, but no more than `most_tried` or half the cases, whichever
    is more. With many channels and few cases, trying more takes long and gains nothing.
    """

    name: str
    share: float
    recipe: QuantileRecipe
    trees: int
    most_tried: float = math.inf

    def size(self, channels: int, length: int) -> int:
        """The most features."""
        return self.recipe.size(channels, length)

    def draws(self, cases: int, channels: int, length: int) -> int:
        """The bundles of features that a node tries."""
        tried = min(_DRAWN_SHARE * self.size(channels, length), max(self.most_tried, cases / 2))
        return max(1, round(tried / LANES))

    def tree_operations(self, cases: int, channels: int, length: int) -> float:
        """Roughly the cost of one tree. Large tables wait for memory."""
        return cases * math.log2(cases + 1) ** 2 * (45 * self.draws(cases, channels, length))


class Design(NamedTuple):
    """A classifier.

    Attributes:
        members: In the order in which they are fitted.
        most_equations: With more cases than this, a head is cut to this many features, and the
            cases pass through in chunks. From there on, time is linear in the cases.
        power: What the mean vote is usually raised to; None for a lone head, which needs none.
        normalises: Whether each series is z-normalised.
    """

    members: tuple[HeadDesign | ForestDesign, ...]
    most_equations: int
    power: float | None
    normalises: bool


class Problem(NamedTuple):
    """The size of the training data.

    Attributes:
        cases: How many there are.
        shape: The channels and length of a scaled case.
        classes: How many there are.
        has_groups: Whether the cases come in groups.
        extra_bytes: Memory that is taken whatever the plan, as for converting the input.
    """

    cases: int
    shape: tuple[int, int]
    classes: int
    has_groups: bool
    extra_bytes: int


@attrs.frozen
class Plan:
    """The sizes of one fit.

    Attributes:
        design: With the features that will be drawn.
        problem: The data.
        share: The part of the usual sizes that memory allows.
        chunk: The cases that a head takes at a time, or 0 for all at once.
    """

    design: Design
    problem: Problem
    share: float
    chunk: int

    @classmethod
    def of(cls, design: Design, problem: Problem, share: float, in_chunks: bool) -> Self:
        """Cut a design to a share of its features."""
        members: list[HeadDesign | ForestDesign] = []
        for member in design.members:
            size = member.size(*problem.shape)
            if isinstance(member, ForestDesign):
                recipe = attrs.evolve(member.recipe, amount=max(LANES, int(size * share**0.5)))
                members.append(attrs.evolve(member, recipe=recipe))
            else:
                kept = min(share, design.most_equations / size) if in_chunks else share
                members.append(member.scaled(kept))
        chunk = round_up(_some_cases(_CHUNK * share, problem), LANES) * in_chunks
        return cls(design._replace(members=tuple(members)), problem, share, chunk)

    @property
    def shape(self) -> tuple[int, int]:
        """The channels and length of a scaled case."""
        return self.problem.shape

    @property
    def sample_cases(self) -> int:
        """How many cases the transforms are drawn from."""
        wanted = min(_SAMPLE, _SAMPLE_VALUES / math.prod(self.shape))
        return _some_cases(wanted * self.share, self.problem)

    @property
    def tree_cases(self) -> int:
        """How many cases a tree is grown on."""
        return _some_cases(_TREE_CASES * self.share**1.5, self.problem)

    @property
    def has_heads(self) -> bool:
        """Whether the fit needs linear algebra."""
        return any(isinstance(member, HeadDesign) for member in self.design.members)

    @property
    def has_forest(self) -> bool:
        """Whether the fit grows trees, which are tested by folds."""
        return any(isinstance(member, ForestDesign) for member in self.design.members)

    def tree_rounds(self, forest: ForestDesign) -> int:
        """How many samples of the cases the trees are shared between."""
        return min(forest.trees, -(-self.problem.cases // self.tree_cases))

    def operations(self) -> float:
        """Roughly the arithmetic of the whole fit."""
        return sum(
            self._head_operations(member)
            if isinstance(member, HeadDesign)
            else self._forest_operations(member)
            for member in self.design.members
        )

    def member_bytes(self) -> list[int]:
        """The most that each fitted member holds."""
        return [self._member_bytes(member) for member in self.design.members]

    def peak_bytes(self, threads: int = 1) -> int:
        """The most that resident memory grows during the fit."""
        problem, members = self.problem, self.design.members
        tested = min(problem.cases, MOST_TESTED) if self.chunk else problem.cases
        answers = 8 * tested * problem.classes * (len(members) + 4)
        fixed = _FIXED + _SCIPY * self.has_heads + problem.extra_bytes + _PER_CASE * problem.cases
        sample = 8 * self.sample_cases * math.prod(self.shape)
        widest = max(member.size(*self.shape) for member in members)
        drawing = _PER_THREAD + 4 * max(DRAWN_VALUES, KERNELS * self.shape[1]) * self.has_heads
        each_thread = max(thread_bytes(self.shape, widest, problem.classes), drawing)
        working = max(map(self._working_bytes, members))
        return fixed + answers + sample + sum(self.member_bytes()) + working + threads * each_thread

    def _head_operations(self, head: HeadDesign) -> float:
        cases, size = self.problem.cases, head.size(*self.shape)
        equations = size if self.chunk else cases
        features = sum(recipe.operations(*self.shape) for recipe in head.recipes)
        products = equations * cases * size + 2 * equations**3 / 3
        return (cases + self.chunk) * features + PRODUCT_OPERATIONS * products

    def _forest_operations(self, forest: ForestDesign) -> float:
        features = (
            self.tree_rounds(forest) * self.tree_cases * forest.recipe.operations(*self.shape)
        )
        trees = forest.trees + TEST_TREES * (1 if self.chunk else FOLDS)
        return features + trees * forest.tree_operations(self.tree_cases, *self.shape)

    def _member_bytes(self, member: HeadDesign | ForestDesign) -> int:
        size = member.size(*self.shape)
        if isinstance(member, HeadDesign):
            return size * (4 * round_up(self.problem.classes, CLASS_STEP) + 52)
        return 12 * (size + member.trees * 2 * self.tree_cases)

    def _working_bytes(self, member: HeadDesign | ForestDesign) -> int:
        size, cases, classes = member.size(*self.shape), self.problem.cases, self.problem.classes
        if isinstance(member, ForestDesign):
            return 4 * (size + LANES) * self.tree_cases + 2 * self._member_bytes(member)
        solutions = 4 * size * (3 * classes + 4)
        partial_sums = 4 * PARTIAL_SUMS * min(TILE, size if self.chunk else cases) ** 2
        if self.chunk:
            rows = size + 1 + classes
            tables = 4 * rows * (self.chunk + LANES + 2 * rows) + 24 * classes * self.chunk
        else:
            squares = 4 if self.problem.has_groups else 2
            tables = 4 * (cases + 2 * LANES) * max(size + 2 * cases, squares * cases)
            tables += 40 * classes * cases
        return tables + solutions + partial_sums


def thread_bytes(shape: tuple[int, int], widest: int, classes: int) -> int:
    """One thread's memory: a block of cases in all its views, and one vector of their features."""
    values = math.prod(shape)
    block = cases_per_block(*shape) * (48 * values + 64 * classes)
    return _PER_THREAD + block + 4 * LANES * (4 * values + 4 * shape[1] + widest)


def choose_plan(design: Design, problem: Problem, limit: int | None) -> Plan:
    """The largest plan that fits the limit and the free memory, or else LimitError."""
    plans = _plans(design, problem)
    plan = next(plans)
    allowed, what = allowance(plan.peak_bytes(), limit, problem.extra_bytes)
    least = plan.peak_bytes()
    while plan.peak_bytes() > allowed:
        if (smaller := next(plans, None)) is None:
            raise LimitError(
                f"{what} of {format_size(allowed)} is too little for {problem.cases:,} cases of "
                f"{problem.shape[0]} x {problem.shape[1]}: the smallest fit needs "
                f"{format_size(least)}"
            )
        plan, least = smaller, min(least, smaller.peak_bytes())
    return plan


def allowance(wanted: int, limit: int | None, taken: int = 0) -> tuple[int, str]:
    """The bytes that may be used, and the name of what decides that. `taken` are in use already."""
    free = SURELY_FREE if wanted <= SURELY_FREE else int(0.9 * free_memory()) + taken
    if limit is not None and limit <= free:
        return limit, "the memory limit"
    return free, "the free memory"


def threads_within(threads: int, fixed: int, each: int, limit: int | None) -> int:
    """As many of the threads as memory allows, and at least one."""
    if threads == 1:
        return 1
    return max(1, min(threads, (allowance(fixed + threads * each, limit)[0] - fixed) // each))


def _plans(design: Design, problem: Problem) -> Iterator[Plan]:
    """From the best to the smallest."""
    for share in _SHARES:
        if problem.cases <= design.most_equations:
            yield Plan.of(design, problem, share, in_chunks=False)
        if problem.cases > min(TILE, design.most_equations):
            yield Plan.of(design, problem, share, in_chunks=True)


def _some_cases(wanted: float, problem: Problem) -> int:
    return min(problem.cases, max(int(wanted), _FEWEST_CASES, problem.classes))
