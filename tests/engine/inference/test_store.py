from dataclasses import replace

import h5py
import numpy as np
import pytest

from engine.errors import DamagedFileError, SightcastError
from engine.inference.diagnostics import Diagnostics, diagnose
from engine.inference.priors import load_prior, save_prior
from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.fields.kind import FIELDS


@pytest.fixture
def saved(tmp_path):
    save_prior(tmp_path / "prior.h5", CONTRAST.shipped[0])
    return tmp_path / "prior.h5"


def test_a_prior_comes_back_whole_with_its_provenance(saved):
    original, loaded = CONTRAST.shipped[0], load_prior(saved)
    assert (loaded.id, loaded.assumptions) == (original.id, original.assumptions)
    with h5py.File(saved) as file:
        assert {"format_version", "sightcast_version", "created"} <= set(file.attrs)
        np.testing.assert_array_equal(file["draws/mu"], original.draws["mu"])


def test_an_altered_number_is_noticed(saved):
    with h5py.File(saved, "r+") as file:
        file["draws/mu"][0, 0, 0, 0] += 0.001
    with pytest.raises(DamagedFileError, match="damaged"):
        load_prior(saved)


def test_a_truncated_file_is_noticed(saved):
    saved.write_bytes(saved.read_bytes()[:3000])
    with pytest.raises(DamagedFileError, match="damaged"):
        load_prior(saved)


def test_a_newer_format_is_refused(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(DamagedFileError, match="newer"):
        load_prior(saved)


def test_chains_that_disagree_stick_or_diverge_have_not_converged():
    good = np.random.default_rng(0).normal(size=(4, 500))
    assert diagnose({"x": good}, 0).converged
    assert not diagnose({"x": good + np.arange(4)[:, None]}, 0).converged
    assert not diagnose({"x": good, "stuck": np.ones((4, 500))}, 0).converged
    assert not diagnose({"x": good}, 50).converged


def test_a_prior_that_did_not_converge_cannot_be_used():
    prior = replace(FIELDS.shipped[0], diagnostics=Diagnostics(1.4, 12, 0, 4000))
    with pytest.raises(SightcastError, match="did not converge"):
        prior.require_convergence()
