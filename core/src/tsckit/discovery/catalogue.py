"""The names that the core knows of without loading them."""

from tsckit.discovery.hookspecs import Entry

BUILT_IN_COMMANDS = [
    Entry("evaluate", "Score classifiers or saved models on data.", "tsckit.cli.evaluate:evaluate"),
    Entry("fit", "Train a classifier and save the model.", "tsckit.cli.fit_predict:fit"),
    Entry("predict", "Classify data with a saved model.", "tsckit.cli.fit_predict:predict"),
    Entry(
        "estimate", "Predict the memory and time of a fit.", "tsckit.cli.estimate_explain:estimate"
    ),
    Entry("explain", "Draw why a model chose a class.", "tsckit.cli.estimate_explain:explain"),
    Entry("describe", "Explain a name, a data file or a model.", "tsckit.cli.listing:describe"),
    Entry("list-plugins", "Show who supplies each name.", "tsckit.cli.listing:list_plugins"),
    Entry("new-plugin", "Write a working plugin package.", "tsckit.cli.authoring:new_plugin"),
    Entry("check", "Run the conformance checks.", "tsckit.cli.authoring:check"),
]

_PLUGINS = {
    "boss": {"classifier": "boss rboss"},
    "bridges": {"classifier": "aeon river sklearn", "adapter": "bridges"},
    "evaluators": {"evaluator": "cv holdout prequential resample saved"},
    "experiments": {"command": "report run"},
    "files": {"source": "file ucr", "command": "export"},
    "generators": {"source": "agrawal cbf hyperplane join led pump random_tree rbf sea windows"},
    "mcnn": {"classifier": "mcnn"},
    "plots": {"command": "plot"},
    "quartet": {"classifier": "quartet minirocket multirocket hydra mrhydra quant"},
    "online": {"classifier": "arf hat ht nb"},
}
_HOMES = {
    (kind, name): plugin
    for plugin, supplied in _PLUGINS.items()
    for kind, names in supplied.items()
    for name in names.split()
}


def known_names(kind: str) -> list[str]:
    """The names of one kind that the project's plugins supply, installed or not."""
    return [name for its_kind, name in _HOMES if its_kind == kind]


def known_distribution(kind: str, name: str) -> str | None:
    """The distribution that a documented name belongs to."""
    plugin = _HOMES.get((kind, name))
    return f"tsckit-{plugin}" if plugin else None


def install_command(distribution: str) -> str:
    """How to install one of the project's plugins."""
    plugin = distribution.removeprefix("tsckit-")
    return 'pip install ".[mcnn]"' if plugin == "mcnn" else f"pip install ./plugins/{plugin}"


def known_distributions() -> list[str]:
    """The project's own plugins."""
    return [f"tsckit-{plugin}" for plugin in _PLUGINS]
