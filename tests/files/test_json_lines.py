"""Lines that are alike skip the JSON parser, and must read exactly as they would through it."""

import io
import random

import pytest

from tsckit_files.text.json_lines import JsonText, Keys
from tsckit_files.text.lines import Text

FORMS = [
    '{{"t": {}, "a": {{"x": {}, "y": [{}]}}, "label": "{}"}}',
    '{{"t":{},"x":{},"y":{},"é":"{}"}}',
]
VALID = ["0", "-0", "1.50", "1e5", "2E-3", "-7", "true", "false", "null"]
OTHER = ["01", "1.", ".5", "-", "1e", "+1", "nul", "NaN", "tru", "[1]", "{}", "1,2"]
TEXTS = [
    "ok",
    "",
    "null",
    "a,b",
    'a\\"b',
    'a"b',
    "\\u0041",
    "é",
    "a\u2028b",
    "a\x85b",
    "a\tb",
]


def as_csv(text):
    keys = Keys((), (), ["absent"], lambda key: key == "t", 20)
    lines = Text(io.BytesIO(text.encode()), "feed", live=False)
    converted = JsonText(lines, keys, quiet=True)
    converted.live = True  # so that bad lines are marked, not refused
    return b"".join(converted._rows()).decode().splitlines(), converted


@pytest.mark.parametrize("form", FORMS)
def test_the_quick_way_gives_what_the_parser_gives(form):
    chance = random.Random(0)
    lines = [form.format(1, 2, 3, "ok")] * 20
    for _ in range(3000):
        values = [chance.choice(OTHER if chance.random() < 0.15 else VALID) for _ in range(3)]
        line = form.format(*values, chance.choice(TEXTS) if chance.random() < 0.5 else "ok")
        lines.append(line[: chance.randrange(len(line))] if chance.random() < 0.05 else line)
    lines.append(form.format("null", "null", "null", ""))
    quick, reader = as_csv("".join(f"{line}\n" for line in lines))
    assert reader._gaps
    # A space before each later line makes it unlike the first ones.
    slow, _ = as_csv("".join(f"{' ' * (at >= 20)}{line}\n" for at, line in enumerate(lines)))
    assert quick == slow
