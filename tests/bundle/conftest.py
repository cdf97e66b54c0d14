"""The check_*.py files here need a built bundle, so pytest runs them only when they are named."""

import pytest

from tests.bundle.workstation import KEPT, workstation


@pytest.fixture(scope="session")
def pc(tmp_path_factory):
    KEPT.mkdir(parents=True, exist_ok=True)
    found = workstation(tmp_path_factory.mktemp("Zoë at work"))
    found.install()
    return found
