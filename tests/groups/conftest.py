import pytest

from tests.groups.society import Society, Team


@pytest.fixture(scope="session")
def village():
    """A small society, with a team that shares links and a smaller one that pastes."""
    return Society(7, 2500, [Team("link", 8, turnout=0.9), Team("passage", 5, turnout=0.9)])
