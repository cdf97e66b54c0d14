import os

import pytest

from tests.clinic_machine import Clinics, run_sequences

# How many random sequences to run, of which one in five is on PostgreSQL. CI asks for 200.
SEQUENCES = int(os.environ.get("SIGHTCAST_SEQUENCES", 10))


@pytest.mark.parametrize(("database", "share"), [("sqlite", 0.8), ("postgresql", 0.2)])
def test_no_sequence_of_actions_loses_a_test_or_mixes_up_two_people(
    tmp_path, request, database, share
):
    server = request.getfixturevalue("server") if database == "postgresql" else None
    done = run_sequences(Clinics(tmp_path, server), sequences := round(SEQUENCES * share))
    assert done["sequences"] >= sequences
