import pytest

from qviz.reading import File, read


@pytest.fixture
def read_text():
    """Read one file's text, or a mapping from names to texts."""

    def reader(texts, **options):
        texts = texts if isinstance(texts, dict) else {"sample.csv": texts}
        return read([File(n, t.encode() if isinstance(t, str) else t) for n, t in texts.items()], **options)

    return reader


@pytest.fixture
def rated(read_text):
    """The same, as {(user, item): rating}."""

    def reader(texts, **options):
        return {(user, item): value for user, item, value in read_text(texts, **options).ratings.to_numpy()}

    return reader
