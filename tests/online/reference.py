"""Naive Bayes and the Hoeffding tree written plainly, with no shortcuts or memory limit."""

import math
from decimal import Decimal

NO_MERIT = -math.inf


def add(vector, index, amount):
    vector.extend([0.0] * (index + 1 - len(vector)))
    vector[index] += amount


def total(values):
    result = 0.0
    for value in values:  # in order and uncompensated, unlike sum() from Python 3.12
        result += value
    return result


def argmax(values):
    best = 0
    for index, value in enumerate(values):
        if value > values[best]:
            best = index
    return best


def ratio(above, below):
    return above / below if below else above * math.inf


def polynomial(x, *coefficients):
    result = coefficients[0]
    for coefficient in coefficients[1:]:
        result = result * x + coefficient
    return result


# fmt: off
def erf(x):
    s = x * x
    return x * polynomial(
        s, 9.604973739870516, 90.02601972038427, 2232.005345946843, 7003.325141128051,
        55592.30130103949,
    ) / polynomial(
        s, 1, 33.56171416475031, 521.3579497801527, 4594.323829709801, 22629.000061389095,
        49267.39426086359,
    )


def erfc(z):
    if z < 1:
        return 1 - erf(z)
    if z * z > 709.782712893384:
        return 0.0
    if z < 8:
        return math.exp(-z * z) * polynomial(
            z, 2.461969814735305e-10, 0.5641895648310689, 7.463210564422699, 48.63719709856814,
            196.5208329560771, 526.4451949954773, 934.5285271719576, 1027.5518868951572,
            557.5353353693994,
        ) / polynomial(
            z, 1, 13.228195115474499, 86.70721408859897, 354.9377788878199, 975.7085017432055,
            1823.9091668790973, 2246.3376081871097, 1656.6630919416134, 557.5353408177277,
        )
    return math.exp(-z * z) * polynomial(
        z, 0.5641895835477551, 1.275366707599781, 5.019050422511805, 6.160210979930536,
        7.4097426995044895, 2.9788666537210022,
    ) / polynomial(
        z, 1, 2.2605286322011726, 9.396035249380015, 12.048953980809666, 17.08144507475659,
        9.608968090632859, 3.369076451000815,
    )
# fmt: on


def phi(a):
    x = a * 0.7071067811865476
    if abs(x) < 0.7071067811865476:
        return 0.5 + 0.5 * erf(x)
    return 1 - 0.5 * erfc(x) if x > 0 else 0.5 * erfc(-x)


class Unit:
    """The weight that counts as one row."""

    def __init__(self):
        self.weights, self.size, self.heaviest, self.total = [], 1.0, 0.0, 0.0

    def learn(self, w):
        self.weights.append(w)
        self.heaviest, self.total = max(self.heaviest, w), self.total + w
        self.size = min(1.0, self.heaviest, 4 * self.total / len(self.weights))


class Normal:
    def __init__(self, x, w, unit):
        self.weight, self.mean, self.squares, self.low, self.high = w, x, 0.0, x, x
        self.unit, self.wide_squares, self.out_of_range = unit, Decimal(0), False

    def learn(self, x, w):
        old = self.mean
        self.weight += w
        self.mean += w * (x - old) / self.weight
        self.squares += w * (x - old) * (x - self.mean)
        self.wide_squares += Decimal(w) * Decimal(x - old) * Decimal(x - self.mean)
        self.out_of_range |= x != old and not 1e-290 < self.squares < 1e290
        self.low, self.high = min(self.low, x), max(self.high, x)

    @property
    def sd(self):
        excess = self.weight - self.unit.size
        if excess > 0 and self.out_of_range:
            return float((self.wide_squares / Decimal(excess)).sqrt())
        return math.sqrt(self.squares / excess) if excess > 0 and self.squares > 0 else 0.0

    def likelihood(self, x):
        sd, t = self.sd, x - self.mean
        if not sd:
            return float(x == self.mean)
        if self.out_of_range:
            return math.nan
        return (1 / (math.sqrt(2 * math.pi) * sd)) * math.exp(-(t * t / (2 * sd * sd)))

    def log_likelihood(self, x):
        if not self.sd:
            return 0.0 if x == self.mean else -math.inf
        z = (x - self.mean) / self.sd
        return -z * z / 2 - math.log(math.sqrt(2 * math.pi) * self.sd)

    def shares(self, threshold):
        """(branch, weight) pairs."""
        if threshold < self.low or threshold >= self.high:
            return [(int(threshold < self.low), self.weight)]
        equal = self.likelihood(threshold) * self.weight if self.likelihood(threshold) < 1e12 else 0
        if self.sd:
            less = phi((threshold - self.mean) / self.sd) * self.weight - equal
        else:
            less = self.weight - equal if threshold < self.mean else 0.0
        return [(0, less + equal), (1, max(self.weight - equal - less, 0.0))]


class Counts:
    def __init__(self, x, w, unit):
        self.counts, self.unit = [], unit
        self.learn(x, w)

    def learn(self, x, w):
        add(self.counts, int(x), w)

    def likelihood(self, x):
        count = self.counts[int(x)] if x < len(self.counts) else 0
        return (count + self.unit.size) / (total(self.counts) + len(self.counts) * self.unit.size)

    def log_likelihood(self, x):
        return math.log(self.likelihood(x))


class Bayes:
    def __init__(self, nominal, unit=None, weights=()):
        self.nominal, self.unit, self.weights = nominal, unit or Unit(), list(weights)
        self.stats, self.has_learnt = {}, False  # by (feature, class)

    def learn(self, row, label, w):
        add(self.weights, label, w)
        self.has_learnt = True
        for j, x in self.present(row):
            if (j, label) in self.stats:
                self.stats[j, label].learn(x, w)
            else:
                self.stats[j, label] = (Counts if j in self.nominal else Normal)(x, w, self.unit)

    def present(self, row):
        return [(j, x) for j, x in enumerate(row) if x == x and self.has_learnt]

    def votes(self, row):
        votes = [ratio(weight, total(self.weights)) for weight in self.weights]
        for c in range(len(votes)):
            for j, x in self.present(row):
                votes[c] *= self.stats[j, c].likelihood(x) if (j, c) in self.stats else 0
        return votes

    def log_votes(self, row):
        """The classes that the fewest features rule out compete, on the features left to all."""
        terms = {
            c: {
                j: self.stats[j, c].log_likelihood(x) if (j, c) in self.stats else -math.inf
                for j, x in self.present(row)
            }
            for c, weight in enumerate(self.weights)
            if weight
        }
        against = {c: {j for j in terms[c] if terms[c][j] == -math.inf} for c in terms}
        rivals = [c for c in terms if len(against[c]) == min(map(len, against.values()))]
        left_out = set().union(*(against[c] for c in rivals))
        return [
            math.log(weight) + total(term for j, term in terms[c].items() if j not in left_out)
            if c in rivals
            else -math.inf
            for c, weight in enumerate(self.weights)
        ]

    def predict(self, row):
        votes = self.votes(row)
        if any(votes) and all(map(math.isfinite, votes)):
            return argmax(votes)
        return argmax([round(vote, 12) for vote in self.log_votes(row)])  # so that ties are ties

    def scored_answer(self, row):
        """What an adaptive leaf keeps score with."""
        normals = [stats for stats in self.stats.values() if isinstance(stats, Normal)]
        outsize = any(n.out_of_range or (n.sd and not 1e-30 <= n.sd <= 1e30) for n in normals)
        return self.predict(row) if outsize else argmax(self.votes(row))


def entropy(weights):
    result, size = 0.0, total(weights)
    for weight in filter(None, weights):
        result -= weight * (math.log(weight) / math.log(2))
    return (result + size * (math.log(size) / math.log(2))) / size if size else 0.0


def impurity(weights):
    result = 1.0
    for weight in weights:
        result -= (weight / total(weights)) * (weight / total(weights))
    return result


class Node(Bayes):
    def __init__(self, nominal, unit, weights=()):
        super().__init__(nominal, unit, weights)
        self.last, self.majority_hits, self.bayes_hits = total(self.weights), 0, 0
        self.feature, self.branch_of, self.children, self.dropped = None, None, {}, set()

    def proposals(self, j, settings):
        """(the test, the class weights of each branch) for each split on a feature."""
        stats = [(c, self.stats[j, c]) for c in range(len(self.weights)) if (j, c) in self.stats]
        if j in self.nominal:
            count = max((len(s.counts) for _, s in stats), default=0)
            tests = [(lambda x, v=v: int(x != v), 2) for v in range(count)]
            for test, size in [(int, count)] * (not settings["binary_splits"]) + tests:
                shares = [(c, test(v), n) for c, s in stats for v, n in enumerate(s.counts)]
                yield test, branches_of(shares, size)
        elif stats:
            low, high = min(s.low for _, s in stats), max(s.high for _, s in stats)
            for i in range(1, settings["split_points"] + 1):
                t = (high - low) / (settings["split_points"] + 1) * i + low
                if low < t < high:
                    shares = [(c, *share) for c, s in stats for share in s.shares(t)]
                    yield (lambda x, t=t: int(x > t)), branches_of(shares, 2)


def branches_of(shares, count):
    branches = [[] for _ in range(count)]
    for label, branch, weight in shares:
        add(branches[branch], label, weight)
    return branches


class Tree:
    node_type = Node

    def __init__(self, nominal, settings, unit=None):
        self.nominal, self.settings, self.unit = nominal, settings, unit or Unit()
        self.root, self.n_nodes = self.node_type(nominal, self.unit), 1

    def reach(self, row):
        node = self.root
        while node.feature is not None and row[node.feature] == row[node.feature]:
            if (branch := node.branch_of(row[node.feature])) not in node.children:
                break
            node = node.children[branch]
        return node

    def predict(self, row):
        node = self.reach(row)
        return node.predict(row) if self.asks_bayes(node) else argmax(node.weights)

    def asks_bayes(self, node):
        bayes = {
            "mc": False,
            "nb": total(node.weights) >= self.settings["nb_threshold"] * self.unit.size,
            "adaptive": node.majority_hits <= node.bayes_hits,
        }[self.settings["leaf"]]
        return bayes and node.feature is None

    def learn(self, row, label, w):
        leaf = self.reach(row)
        if leaf.feature is not None:
            if math.isnan(row[leaf.feature]):
                return
            empty = self.node_type(self.nominal, self.unit)
            leaf = leaf.children.setdefault(int(row[leaf.feature]), empty)
            self.n_nodes += 1
        self.teach(leaf, row, label, w)

    def teach(self, leaf, row, label, w):
        """Whether the leaf has split or started afresh."""
        leaf.majority_hits += w * (bool(leaf.weights) and argmax(leaf.weights) == label)
        leaf.bayes_hits += w * (leaf.scored_answer(row) == label)
        leaf.learn(row, label, w)
        unit = self.unit.size * (1 - 1e-9) if self.unit.size < 1 else 1
        period = self.settings["grace_period"]
        wait = period * unit if w < period * unit else max(period, 1.5) * w
        if total(leaf.weights) - leaf.last >= wait:
            leaf.last = total(leaf.weights)
            if sum(map(bool, leaf.weights)) > 1:
                self.attempt(leaf, len(row))
        return leaf.feature is not None or not leaf.has_learnt

    def merit(self, leaf, branches):
        sizes = [total(branch) for branch in branches]
        if self.settings["criterion"] == "gini":
            occupied = [(size, b) for size, b in zip(sizes, branches, strict=True) if size]
            return 1 - total(size / total(sizes) * impurity(b) for size, b in occupied)
        least = self.settings["min_branch_fraction"]
        if sum(ratio(size, total(sizes)) > least for size in sizes) < 2:
            return NO_MERIT
        after = total(size * entropy(b) for size, b in zip(sizes, branches, strict=True))
        return entropy(leaf.weights) - after / total(sizes)

    def candidates(self, leaf, width):
        gini = self.settings["criterion"] == "gini"
        if self.settings["preprune"]:
            yield self.merit(leaf, [leaf.weights]), None, None, None
        for j in sorted(set(range(width)) - leaf.dropped):
            scored = [
                (self.merit(leaf, branches), j, test, branches)
                for test, branches in leaf.proposals(j, self.settings)
                if not gini or sum(total(branch) > 0 for branch in branches) > 1
            ]
            if scored:
                yield max(scored, key=lambda item: item[0])

    def attempt(self, leaf, width):
        ranked = sorted(self.candidates(leaf, width), key=lambda item: item[0])
        if not ranked:
            return
        gini = self.settings["criterion"] == "gini"
        span = 1 if gini else math.log(max(len(leaf.weights), 2)) / math.log(2)
        rows = leaf.last / self.unit.size
        bound = math.sqrt(span * span * math.log(1 / self.settings["delta"]) / (2 * rows))
        merit, feature, test, branches = ranked[-1]
        if self.settings["remove_poor_features"]:
            leaf.dropped |= {item[1] for item in ranked if merit - item[0] > bound}
        second = ranked[-2][0] if len(ranked) > 1 else NO_MERIT
        if second == NO_MERIT:
            second = self.merit(leaf, [leaf.weights]) if gini else 0
        convincing = merit - second > bound or bound < self.settings["tau"]
        if feature is None and (convincing or len(ranked) == 1):
            leaf.__init__(self.nominal, self.unit, leaf.weights)
        elif feature is not None and convincing and merit > NO_MERIT:
            leaf.feature, leaf.branch_of = feature, test
            leaf.children = {
                b: self.node_type(self.nominal, self.unit, weights)
                for b, weights in enumerate(branches)
            }
            self.n_nodes += len(branches)


def run(learner, batch):
    """The code predicted for each row just before it is learnt."""
    weights = [1.0] * len(batch) if batch.weights is None else batch.weights.tolist()
    answers = []
    for row, label, weight in zip(batch.X.tolist(), batch.y.tolist(), weights, strict=True):
        answers.append(learner.predict(row))
        if label >= 0 and weight > 0:
            learner.learn(row, label, weight)
            learner.unit.learn(weight)
    return answers
