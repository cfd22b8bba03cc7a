"""ADWIN, the adaptive tree and the forest written plainly, on the tree of reference.py."""

import math

import numpy as np

from tests.online.reference import Node, Tree, argmax, total


class JavaRandom:
    def __init__(self, seed):
        self.state = (seed ^ 0x5DEECE66D) % 2**48

    def bits(self, count):
        self.state = (self.state * 0x5DEECE66D + 11) % 2**48
        return self.state >> (48 - count)

    def uniform(self):
        return (self.bits(26) * 2**27 + self.bits(27)) / 2**53

    def poisson(self, mean):
        drawn, term, covered, k = self.uniform() * math.exp(mean), 1.0, 1.0, 0
        while covered <= drawn:
            k += 1
            term *= mean / k
            covered += term
        return k


class Adwin:
    """Keeps every value of the window, and the size of each bucket from the oldest."""

    def __init__(self, delta=0.002, clock=32):
        self.delta, self.clock, self.values, self.sizes, self.added = delta, clock, [], [], 0

    @property
    def mean(self):
        return sum(self.values) / len(self.values)

    def add(self, x):
        """None without a cut, and otherwise how far the mean has moved."""
        self.added += 1
        before = self.mean if self.values and self.added % self.clock == 0 else None
        self.values.append(x)
        self.sizes.append(size := 1)
        while self.sizes.count(size) == 6:
            oldest = self.sizes.index(size)
            size *= 2
            self.sizes[oldest : oldest + 2] = [size]
        width = len(self.values)
        while before is not None and len(self.values) > 10 and self.parts_differ():
            del self.values[: self.sizes.pop(0)]
        return self.mean - before if len(self.values) < width else None

    def parts_differ(self):
        width, sums = len(self.values), np.cumsum(self.values)
        g, variance = math.log(2 * math.log(width) / self.delta), np.var(self.values)
        for n0 in np.cumsum(self.sizes).tolist():
            if n0 > 6 and (n1 := width - n0) > 6:
                m = 1 / (n0 - 4) + 1 / (n1 - 4)
                gap = abs(sums[n0 - 1] / n0 - (sums[-1] - sums[n0 - 1]) / n1)
                if gap > math.sqrt(2 * m * variance * g) + 2 / 3 * g * m:
                    return True
        return False


class WatchedNode(Node):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.errors, self.alternate, self.random = Adwin(), None, JavaRandom(1)


class AdaptiveTree(Tree):
    node_type = WatchedNode

    def __init__(self, nominal, settings):
        super().__init__(nominal, settings | {"nb_threshold": 0, "remove_poor_features": False})
        self.drifts = set()

    def is_wrong(self, node, row, label):
        return label != (node.scored_answer(row) if self.asks_bayes(node) else argmax(node.weights))

    def teach(self, leaf, row, label, w):
        return super().teach(leaf, row, label, w * max(leaf.random.poisson(1), 1))

    def learn(self, row, label, w):
        error, node = self.is_wrong(self.reach(row), row, label), self.root
        while node.feature is not None:
            if self.is_replaced(node, error, row, label, w) or math.isnan(row[node.feature]):
                return
            empty = WatchedNode(self.nominal, self.unit)
            node = node.children.setdefault(node.branch_of(row[node.feature]), empty)
        self.teach(node, row, label, w)

    def is_replaced(self, node, error, row, label, w):
        moved = node.errors.add(error)
        if moved is not None and moved >= 0:
            if node.alternate is None:
                self.drifts.add(len(self.unit.weights))
            node.alternate = WatchedNode(self.nominal, self.unit)
        elif node.alternate and (verdict := compare(node.errors, node.alternate.errors)):
            if verdict > 0:
                promote(node)
                self.teach(node, row, label, w)
                return True
            node.alternate = None
        if node.alternate:
            node.alternate.errors.add(self.is_wrong(node.alternate, row, label))
            if self.teach(node.alternate, row, label, w):
                promote(node)
                return True
        return False


def compare(own, other):
    """1 if the other is clearly better, and -1 if it is clearly worse."""
    n, m = len(own.values), len(other.values)
    if min(n, m) <= 300:
        return 0
    bound = math.sqrt(2 * own.mean * (1 - own.mean) * math.log(2 / 0.05) * (1 / m + 1 / n))
    return (bound < own.mean - other.mean) - (bound < other.mean - own.mean)


def promote(node):
    vars(node).update(vars(node.alternate), errors=Adwin())


def count_nodes(node):
    return 1 + sum(map(count_nodes, node.children.values()))


class SubspaceNode(Node):
    features, rows = (), 0

    def present(self, row):
        return [(j, x) for j, x in super().present(row) if j in self.features]

    def scored_answer(self, row):
        return self.predict(row) if self.rows > 1 else argmax(self.weights)


class RandomTree(Tree):
    node_type = SubspaceNode

    def __init__(self, nominal, settings, unit, random):
        super().__init__(nominal, settings, unit)
        self.random = random

    def teach(self, leaf, row, label, w):
        width, wanted = len(row), min(self.settings["max_features"], len(row))
        if not leaf.has_learnt:
            leaf.features = [] if wanted < width else list(range(width))
            for j in range(width):
                left = wanted - len(leaf.features)
                if left and self.random.bits(31) * (width - j) >> 31 < left:
                    leaf.features.append(j)
            leaf.dropped = set(range(width)) - set(leaf.features)
        super().teach(leaf, row, label, w)
        leaf.rows = leaf.rows + 1 if leaf.has_learnt else 0

    def asks_bayes(self, node):
        return node.rows > 1 and super().asks_bayes(node)

    def probabilities(self, row):
        node = self.reach(row)
        odds = np.array(node.weights)
        if self.asks_bayes(node) and any(odds):
            scores = np.array(node.log_votes(row))
            odds = np.exp(scores - scores.max())
        return odds / (odds.sum() or 1)


class Member:
    def __init__(self, forest, seed):
        self.forest, self.settings, self.random = forest, forest.settings, JavaRandom(seed)
        self.tree, self.background, self.seen, self.right = self.new_tree(), None, 0, 0
        self.warning = Adwin(self.settings["warning_delta"])
        self.drift = Adwin(self.settings["drift_delta"])

    def new_tree(self):
        return RandomTree(self.forest.nominal, self.settings, self.forest.unit, self.random)

    def say(self):
        if not self.settings["weighted_votes"]:
            return 1
        return self.right / self.seen if self.right else 0.01

    def learn(self, row, label, w):
        error = self.tree.predict(row) != label
        self.seen, self.right = self.seen + w, self.right + w * (not error)
        if not (times := self.random.poisson(self.settings["poisson_mean"])):
            return
        self.tree.learn(row, label, w * times)
        if self.background:
            self.background.learn(row, label, w)
        if self.warning.delta and (self.warning.add(error) or 0) > 0:
            self.background, self.warning = self.new_tree(), Adwin(self.warning.delta)
            self.forest.warnings.add(len(self.forest.unit.weights))
        if (self.drift.add(error) or 0) > 0:
            if self.background:
                self.warning = Adwin(self.warning.delta)
            self.tree, self.background = self.background or self.new_tree(), None
            self.drift, self.seen, self.right = Adwin(self.drift.delta), 0, 0
            self.forest.drifts.add(len(self.forest.unit.weights))


class Forest:
    """`max_features` must be a count. `predict` gives the probabilities."""

    def __init__(self, schema, settings, unit):
        self.settings = settings | {"nb_threshold": 0, "remove_poor_features": False}
        self.settings |= {"preprune": True, "grace_period": settings["grace_period"] * (1 - 1e-9)}
        self.nominal, self.n_classes, self.unit = schema.nominal, len(schema.classes), unit
        self.warnings, self.drifts = set(), set()
        seeds = np.random.SeedSequence(settings["random_state"])
        seeds = seeds.generate_state(settings["trees"], np.uint64).tolist()
        self.members = [Member(self, seed) for seed in seeds]

    def predict(self, row):
        votes = np.zeros(self.n_classes)
        for member in self.members:
            shares = member.tree.probabilities(row)
            votes[: len(shares)] += member.say() * shares
        return votes / total(votes) if any(votes) else votes + 1 / self.n_classes

    def learn(self, row, label, w):
        for member in self.members:
            member.learn(row, label, w)
