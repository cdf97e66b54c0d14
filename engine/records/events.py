"""Events on a patient's timeline: surgery, laser, cataract, a change of drops."""

from dataclasses import replace

import sqlalchemy as sa

from engine.measurements import Event
from engine.records import charts, content
from engine.records.database import Connection
from engine.records.schema import events

_OF_PATIENT = events.select().where(events.c.patient_key == sa.bindparam("patient")).order_by("key")


def of_patient(db: Connection, patient_key: int) -> list[Event]:
    rows = db.execute(_OF_PATIENT, {"patient": patient_key})
    return [replace(content.loads(row.content, Event), key=row.key) for row in rows]


def add(db: Connection, patient_key: int, event: Event) -> None:
    row = {"patient_key": patient_key, "content": content.dumps(replace(event, key=0))}
    db.execute(events.insert(), row)
    charts.touch_all(db, patient_key)


def remove(db: Connection, patient_key: int, event_key: int) -> None:
    db.execute(events.delete().filter_by(key=event_key, patient_key=patient_key))
    charts.touch_all(db, patient_key)
