import pytest

from tests.support.stories import Writer


@pytest.fixture
def write():
    return Writer()
