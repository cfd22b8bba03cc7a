"""Fills the HTML templates. Every text is escaped."""

import base64
from typing import Any


def filled(template: str, **values: Any) -> str:
    """The text of one of this package's templates."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tsckit_experiments.reporting", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template(f"{template}.html.jinja").render(values)
