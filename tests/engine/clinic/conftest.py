import pytest


@pytest.fixture
def clinic(either_clinic):
    """Every test here runs on both databases."""
    return either_clinic
