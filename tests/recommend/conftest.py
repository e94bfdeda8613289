import pytest

import qviz
from tests.recommend.library import LIBRARY

KINDS = {
    "default": {},
    "rating": {"model": "quantum", "goal": "rating"},
    "semantic": {"model": "semantic"},
    "puresvd": {"model": "puresvd"},
    "popularity": {"model": "popularity"},
}


@pytest.fixture(scope="session")
def librarian():
    """The default model of the simulated library."""
    return qviz.fit(LIBRARY)


@pytest.fixture(scope="session", params=KINDS)
def any_kind(request, librarian):
    """Each of several very different models of the simulated library."""
    return qviz.fit(LIBRARY, **KINDS[request.param]) if KINDS[request.param] else librarian
