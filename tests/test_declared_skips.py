import os
import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(("ci", "ending"), [("true", "1 failed"), ("", "1 skipped")])
def test_an_undeclared_skip_fails_only_in_ci(write, ci, ending):
    file = write("import pytest\ndef test_one(): pytest.skip('no data')\n", "test_one.py")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.declared_skips", file],
        cwd=file.parent,
        env=os.environ | {"CI": ci, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert ending in done.stdout.splitlines()[-1]
