import datetime as dt

import pytest

from engine.clinic.intake import undoing
from engine.clinic.intake.importing import preview
from engine.clinic.patients import editing, merging
from engine.clinic.results.analysis import stale_charts
from engine.clinic.results.views import count_patients, events_of, find_patient
from engine.errors import SightcastError
from engine.measurements import Event, EventKind, Eye, When
from engine.reading.answers import Answers
from engine.tasks import run
from tests.support import FIELD_TABLE, analyse, chart_of, dump, store

HEADER = "patient,eye,date,event\n"
EVENTS = f"{HEADER}A1,OD,2020-05-20,trabeculectomy\nA1,OU,2021-05-20,cataract\n"


def kinds(clinic, patient="A1"):
    return [event.kind.name for event in events_of(clinic, find_patient(clinic, patient).key)]


def test_events_are_previewed_stored_once_and_undone(clinic, write):
    store(clinic, write(FIELD_TABLE))
    analyse(clinic)
    path = write(EVENTS, "events.csv")
    (foreseen,) = run(preview(clinic, [path], Answers()))
    assert str(foreseen) == str(store(clinic, path)) == "2 new events."
    assert stale_charts(clinic)
    assert [len(eye.series.events) for eye in chart_of(clinic).eyes] == [2, 1]
    before = dump(clinic)
    (foreseen,) = run(preview(clinic, [path], Answers()))
    assert str(foreseen) == str(store(clinic, path)) == "0 new events, 2 already present."
    assert dump(clinic) == before
    past = undoing.past_imports(clinic)[0]
    assert (past.tests, past.events, past.first_file) == (0, 2, "events.csv")
    assert '"kind": "SURGERY"' in str(before["events"])

    store(clinic, write(f"{HEADER}A1,OU,2021-05-20,phaco\nB,OD,2022-05-20,SLT\n"))
    assert undoing.undo_import(clinic, past.key) == "Removed 1 event and 0 patients."
    assert kinds(clinic) == ["CATARACT"]
    assert undoing.undo_import(clinic, past.key + 1) == "Removed 2 events and 1 patient."
    assert (kinds(clinic), count_patients(clinic)) == ([], 1)


def test_an_event_that_was_removed_or_merged_is_not_doubled(local_clinic, write):
    clinic = local_clinic
    store(clinic, write(EVENTS + EVENTS.removeprefix(HEADER).replace("A1", "B")))
    kept = find_patient(clinic, "A1")
    merging.merge_patients(clinic, find_patient(clinic, "B"), kept)
    assert kinds(clinic) == ["SURGERY", "CATARACT"]
    editing.remove_event(clinic, kept.key, events_of(clinic, kept.key)[0].key)
    store(clinic, write(EVENTS))
    assert kinds(clinic) == ["CATARACT"]


def test_an_event_that_cannot_be_timed_is_never_passed_over_in_silence(local_clinic, write):
    clinic, undated = local_clinic, "patient,eye,years,md\n{},OD,0,-1\n"
    store(clinic, write(undated.format("Y")))
    refusal = store(clinic, write(EVENTS.replace("A1", "Y"))).refusal
    assert "Line 2" in refusal
    assert "tests have years from baseline" in refusal
    surgery = Event(EventKind.SURGERY, Eye.OD, When(dt.date(2020, 5, 20)))
    with pytest.raises(SightcastError, match="cannot be placed"):
        editing.add_event(clinic, find_patient(clinic, "Y").key, surgery)

    assert "has no tests yet" in store(clinic, write(EVENTS)).tally.notes[0]
    with pytest.raises(SightcastError, match="cannot be placed"):
        merging.merge_patients(clinic, find_patient(clinic, "A1"), find_patient(clinic, "Y"))
    assert "cannot be placed" in store(clinic, write(undated.format("A1"))).tally.notes[0]
