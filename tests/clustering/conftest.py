import pytest

import qviz
from tests.planted import four_kinds


@pytest.fixture(scope="session")
def data():
    return four_kinds()


@pytest.fixture(scope="session")
def model(data):
    return qviz.fit(data)
