"""Fills the HTML templates. Every text is escaped."""

import base64
import re
from typing import Any

# Where a long name may go on to another line.
_BREAKS = re.compile(r"(?<=[:,/])(?=\w)|(?<=[a-z])(?=[A-Z=])")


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
    environment.filters["pieces"] = _BREAKS.split
    return environment.get_template(f"{template}.html.jinja").render(values)
