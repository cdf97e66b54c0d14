"""The working day: who waits for review, signing them off, and a sentence for the notes."""

import datetime as dt
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from engine.clinic.clinic import Clinic
from engine.clinic.results.views import ChartView, Listing, as_shown, listings_of
from engine.errors import SightcastError
from engine.kinds.interface import Kind
from engine.kinds.registry import KINDS
from engine.kinds.view import AnyView
from engine.measurements import Eye
from engine.records import merges, patients, reviews, worklist
from engine.records.acts import Act
from engine.records.door import changing
from engine.records.intake import inbox
from engine.records.patients import Patient
from engine.records.reviews import Issued, Review
from engine.summary import UPDATING, Concern, Headline, SharedVerdict, count, day

LONGEST_COMMENT = 5000


@dataclass(frozen=True)
class EyeLine:
    """One eye on the worklist: its most worrying verdict, and the course of those tests."""

    verdict: str
    concern: Concern | None = None  # None where there is no result
    detail: str = ""
    course: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class WorkItem:
    listing: Listing
    new_tests: int
    last_tested: dt.date | None

    @cached_property
    def eyes(self) -> tuple[EyeLine, EyeLine]:
        return self._line(Eye.OD), self._line(Eye.OS)

    def _line(self, eye: Eye) -> EyeLine:
        if None in self.listing.charts.values():
            return EyeLine(UPDATING.verdict)
        found = [
            (kind, headline)
            for kind in KINDS
            for headline in self.listing.charts.get(kind) or ()
            if headline.eye in (eye, Eye.OU)
        ]
        if not found:
            return EyeLine("No tests")

        def weight(pair: tuple[Kind, Headline]) -> tuple[int, int]:
            return pair[1].concern, len(pair[1].course)

        kind, worst = max(found, key=weight)
        if worst.verdict is SharedVerdict.DAMAGED:
            return EyeLine(worst.verdict, worst.concern, kind.label)
        detail = kind.detail_of(worst) + (", both eyes together" if worst.eye == Eye.OU else "")
        return EyeLine(worst.verdict, worst.concern, detail, worst.course)


@dataclass(frozen=True)
class ReviewState:
    """What has been done about one patient."""

    unreviewed: frozenset[int] = frozenset()  # test keys
    reviews: tuple[Review, ...] = ()
    reports: tuple[Issued, ...] = ()
    merged: tuple[Patient, ...] = ()


def work_items(
    clinic: Clinic, wanted: worklist.Filter, limit: int | None, offset: int = 0
) -> list[WorkItem]:
    """The most worrying first."""
    with clinic.db.reading() as db:
        found = worklist.page(db, wanted, limit, offset)
        waiting = [one.patient for one in found]
        listings = listings_of(clinic, db, waiting) if limit else [Listing(p, {}) for p in waiting]
    return [
        WorkItem(listing, one.new_tests, one.last_tested)
        for listing, one in zip(listings, found, strict=True)
    ]


def waiting_counts(clinic: Clinic) -> tuple[int, int]:
    """Patients on the worklist, and files in the inbox."""
    with clinic.db.reading() as db:
        return worklist.count(db), inbox.count(db)


def review_state_of(clinic: Clinic, patient_key: int) -> ReviewState:
    with clinic.db.reading() as db:
        return ReviewState(
            frozenset(worklist.unreviewed(db, patient_key)),
            tuple(reviews.of_patient(db, patient_key)),
            tuple(reviews.issued(db, patient_key)),
            tuple(merges.merged_into(db, patient_key)),
        )


def add_comment(clinic: Clinic, patient_key: int, comment: str) -> None:
    if not (comment := _checked(comment)):
        raise SightcastError("Type a comment first.")
    with changing(clinic.db, Act.COMMENT, patient_key) as change:
        reviews.add(change.db, patients.require(change.db, patient_key).key, comment, 0)


def mark_reviewed(
    clinic: Clinic, patient_key: int, shown: Collection[ChartView], comment: str = ""
) -> set[int]:
    """Signs for exactly the results that were on screen. Returns the tests that it marked."""
    if any(chart.stale for chart in shown):
        raise SightcastError("Wait for the results before marking this patient reviewed.")
    entries = (entry for chart in shown for eye in chart.eyes for entry in eye.series.entries)
    seen = {key for entry in entries for key in entry.keys}
    with changing(clinic.db, Act.REVIEW, patient_key, seen=as_shown(clinic, shown)) as change:
        db = change.db
        marked = worklist.unreviewed(db, patient_key) & seen
        if marked or comment.strip():
            worklist.mark(db, patient_key, marked, reviewed=True)
            reviews.add(db, patient_key, _checked(comment), len(marked))
    return marked


def reopen(clinic: Clinic, patient_key: int, test_keys: Collection[int]) -> None:
    """Puts a patient back on the worklist."""
    with changing(clinic.db, Act.REOPEN, patient_key) as change:
        db = change.db
        worklist.mark(db, patients.require(db, patient_key).key, test_keys, reviewed=False)


def note_for(shown: Collection[ChartView]) -> str:
    """It names the patient's ID, so that a paste into the wrong notes shows."""
    if not shown or any(chart.stale for chart in shown):
        raise SightcastError("There is no up-to-date result to copy yet.")
    parts = [
        f"{chart.kind.label} ({pair.title}): {' '.join(map(_eye_in_words, pair.present))}"
        for chart in shown
        for pair in chart.pairs
    ]
    patient = next(iter(shown)).patient
    whose = f"{'simulated patient ' * patient.simulated}ID {patient.person.patient_id}"
    return f"Sightcast, {day(dt.date.today())}, {whose}. {' '.join(parts)}"


def signed_in_words(one: Review | Issued) -> str:
    if isinstance(one, Issued):
        return f"{one.actor} issued report {one.key}"
    what = f"reviewed {count(one.tests, 'test')}" if one.tests else "commented"
    return f"{one.actor} {what}" + (f": {one.comment}" if one.comment else "")


def _eye_in_words(view: AnyView) -> str:
    warning = view.warning()
    return (
        f"{view.series.key.eye}: {view.summary.verdict}. {view.summary.sentence} {warning}".strip()
    )


def _checked(comment: str) -> str:
    if len(comment) > LONGEST_COMMENT:
        raise SightcastError(f"A comment holds at most {LONGEST_COMMENT:,} characters.")
    return comment.replace("\0", "").strip()
