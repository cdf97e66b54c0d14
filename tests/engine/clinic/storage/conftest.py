import os

import pytest


@pytest.fixture
def strict_umask():
    before = os.umask(0o077)
    yield
    os.umask(before)
