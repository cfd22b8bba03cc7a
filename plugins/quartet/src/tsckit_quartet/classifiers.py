"""The six classifiers, each a choice of members."""

from tsckit import define, param, rules
from tsckit.units import parse_duration
from tsckit_quartet.base import FeatureClassifier
from tsckit_quartet.features.hydra import HydraRecipe
from tsckit_quartet.features.quantiles import QuantileRecipe
from tsckit_quartet.features.rocket import RocketRecipe
from tsckit_quartet.features.shapelets import ShapeletRecipe
from tsckit_quartet.features.transform import Recipe
from tsckit_quartet.features.views import DIFFERENCE, FOUR_VIEWS, SERIES
from tsckit_quartet.features.words import WordRecipe
from tsckit_quartet.fitting.planning import Design, ForestDesign, HeadDesign

_BIASES, _GROUPS = rules.integer(84, 1_000_000), rules.integer(1, 4096)
_BIASES_HELP = "Biases for the series, and as many for its difference. Each gives four features."
_GROUPS_HELP = "Groups of eight kernels at each dilation, for the series and for its difference."
_MOST_EQUATIONS = 7000  # two matrices of this size take 400MB


@define
class Quartet(FeatureClassifier):
    """A vote of convolution kernels, shapelets, words and interval quantiles."""

    quick_settings = "size=0.1"

    size: float = param(
        1.0, "Multiplies the number of features and trees.", rules.real(above=0, most=100)
    )
    time_limit: float | str | None = param(
        None, "Return within this time, with a sample of the cases if need be.", rules.duration
    )

    def design(self) -> Design:
        """Three heads, and a forest with nearly half the vote if all four do equally well."""
        words = WordRecipe(SERIES, 16), WordRecipe(DIFFERENCE, 16)
        heads = [
            HeadDesign("kernels", 4, _multirocket(1260) + _hydra(16)),
            HeadDesign("shapelets", 4, (ShapeletRecipe(SERIES, 500),)),
            HeadDesign("words", 3, words),
        ]
        quantiles = QuantileRecipe(FOUR_VIEWS, 16384).scaled(self.size)
        forest = ForestDesign("quantiles", 9, quantiles, max(10, int(200 * self.size)), 256)
        heads = [head.scaled(self.size) for head in heads]
        return Design((*heads, forest), 5000, 1.5, bool(self.normalise))

    def seconds_allowed(self) -> float | None:
        """The time limit of a fit, if there is one."""
        return None if self.time_limit is None else parse_duration(self.time_limit)


@define
class MiniRocket(FeatureClassifier):
    """MiniRocket (Dempster et al. 2021): how often each of 84 fixed kernels responds strongly."""

    quick_settings = "biases=840"

    biases: int = param(10_000, "Biases, each of which gives a feature.", _BIASES)

    def design(self) -> Design:
        """One head."""
        return _one_head(self, (RocketRecipe(SERIES, int(self.biases), four_features=False),))


@define
class MultiRocket(FeatureClassifier):
    """MultiRocket (Tan et al. 2022): MiniRocket's kernels, pooled in four ways, on two views."""

    quick_settings = "biases=420"

    biases: int = param(6250, _BIASES_HELP, _BIASES)

    def design(self) -> Design:
        """One head."""
        return _one_head(self, _multirocket(self.biases))


@define
class Hydra(FeatureClassifier):
    """Hydra (Dempster et al. 2023): how often each random kernel beats the others of its group."""

    quick_settings = "groups=8"

    groups: int = param(32, _GROUPS_HELP, _GROUPS)

    def design(self) -> Design:
        """One head."""
        return _one_head(self, _hydra(self.groups))


@define
class MultiRocketHydra(FeatureClassifier):
    """The features of MultiRocket and of Hydra, under one ridge head."""

    quick_settings = "biases=420,groups=4"

    biases: int = param(6250, _BIASES_HELP, _BIASES)
    groups: int = param(32, _GROUPS_HELP, _GROUPS)

    def design(self) -> Design:
        """One head."""
        return _one_head(self, _multirocket(self.biases) + _hydra(self.groups))


@define
class QUANT(FeatureClassifier):
    """QUANT (Dempster et al. 2024): extremely randomised trees on the quantiles of intervals."""

    quick_settings = "trees=30"

    trees: int = param(200, "How many trees to grow.", rules.integer(1, 10_000))

    def design(self) -> Design:
        """One forest. It is surer than the small ones that calibrate it, hence the power."""
        forest = ForestDesign("quantiles", 1, QuantileRecipe(FOUR_VIEWS, 2**24), int(self.trees))
        return Design((forest,), _MOST_EQUATIONS, 1.3, bool(self.normalise))


def _multirocket(biases: int) -> tuple[Recipe, ...]:
    return tuple(RocketRecipe(view, int(biases), True) for view in (SERIES, DIFFERENCE))


def _hydra(groups: int) -> tuple[Recipe, ...]:
    return tuple(HydraRecipe(view, int(groups)) for view in (SERIES, DIFFERENCE))


def _one_head(classifier: FeatureClassifier, recipes: tuple[Recipe, ...]) -> Design:
    head = HeadDesign("kernels", 1, recipes)
    return Design((head,), _MOST_EQUATIONS, None, bool(classifier.normalise))
