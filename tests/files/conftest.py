import pytest

import tsckit


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes exactly as given, and returns the path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(write):
    """Reads text as a file, for a model trained on the batch `like` if one is given."""

    def load(content, name="data.csv", like=None, **options):
        source = tsckit.source(write(content, name), **options)
        return (source if like is None else source.expecting(like.schema)).read()

    return load


@pytest.fixture
def refused(read):
    """The message with which text is refused."""

    def message(*arguments, **options):
        with pytest.raises(tsckit.DataError) as caught:
            read(*arguments, **options)
        return str(caught.value)

    return message
