"""Decides, for each test in a file, whether the patient's record has it already."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engine.errors import AmbiguousError, Blank, Question
from engine.measurements import Measurement, Person, When
from engine.reading import dates
from engine.reading.answers import Answers
from engine.reading.cells import BadValueError
from engine.reading.identity import (
    Match,
    ask_about_change,
    check_comparable,
    is_copy,
    match,
    occasion,
    time_clash,
)
from engine.reading.reading import Imported, skipped_as_asked
from engine.reading.rows import check_born
from engine.records.stored_tests import StoredTest, copy_groups
from engine.records.stored_tests.copies import Edition
from engine.summary import moment
from engine.tasks import checkpoint

# For each doubt, the option that settles it and its wording. The gravest comes first.
_DOUBTS = {
    Match.CONFLICT: ("changed_test", "this test, with different values from {place}"),
    Match.OTHER_CLOCK: (
        "same_values",
        "a test of this eye{when} with the same values as {place}, which gives another time",
    ),
    Match.OTHER_EYE: (
        "same_values",
        "a test of the other eye{when} with the same values as {place}",
    ),
    Match.OTHER_PROTOCOL: (
        "same_values",
        "a test of this eye{when} with the same values as {place}, which gives another pattern or "
        "protocol",
    ),
    Match.SAME_DAY: (
        "same_day",
        "a test of this eye{when}, with different values from {place}, and no time of day tells "
        "the two apart",
    ),
}


class Known(NamedTuple):
    found: Imported
    stored: StoredTest
    edition: Edition  # the one that it agrees with


@dataclass
class Sifted:
    known: list[Known] = field(default_factory=list)
    fresh: list[Imported] = field(default_factory=list)
    # Tests that only a record merged with this one has. This record gets its own copy of each, so
    # that undoing the merge loses none.
    copies: list[Imported] = field(default_factory=list)
    # Each with the copies of the stored test that the user said it corrects.
    replacing: list[tuple[Imported, list[StoredTest]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Sifting:
    """`merged_from` is the merged record whose ID the tests came under, if they did."""

    def __init__(
        self, stored: Sequence[StoredTest], merged_from: int | None, answers: Answers
    ) -> None:
        self._home, self._answers = merged_from, answers
        self._by_setup = {one.test.setup: one.test for one in stored}
        self._by_mark: dict[object, list[list[StoredTest]]] = defaultdict(list)
        for group in copy_groups(stored):
            tests = (edition.test for one in group for edition in one.editions)
            for mark in {mark for test in tests for mark in _marks(test)}:
                self._by_mark[mark].append(group)
        self._taken: set[int] = set()  # a stored test stands for one test of the file at most
        self._sifted = Sifted()

    def sift(self, own: list[Imported], person: Person) -> Sifted:
        """Any edition of a stored test counts as known, so that importing a file again does not
        undo a correction. Only a test's present values can raise a question."""
        waiting = self._on_one_clock(own)
        for agrees in (_has_version, _agrees_now, _ever_agreed) if self._by_mark else ():
            waiting = [found for found in waiting if not self._take_known(found, agrees)]
        for found in [found for found in waiting if not self._take_copy(found)]:
            checkpoint()
            try:
                check_born(found.test.when, person.birth_date)
                check_comparable(found.test, self._by_setup.get(found.test.setup, found.test))
                self._settle(found)
            except BadValueError as error:
                self._sifted.problems.append(f"Line {found.line}: {error}.")
        return self._sifted

    def _candidates(self, test: Measurement) -> list[list[StoredTest]]:
        marks = _marks(test) if self._by_mark else ()
        groups = {group[0].key: group for mark in marks for group in self._by_mark.get(mark, ())}
        return [group for key, group in groups.items() if key not in self._taken]

    def _take_known(
        self, found: Imported, agrees: Callable[[StoredTest, Measurement], Edition | None]
    ) -> bool:
        checkpoint()
        for group in self._candidates(found.test):
            for one in group:
                if one.merged_from == self._home and (edition := agrees(one, found.test)):
                    self._taken.add(group[0].key)
                    self._sifted.known.append(Known(found, one, edition))
                    return True
        return False

    def _take_copy(self, found: Imported) -> bool:
        for group in self._candidates(found.test):
            if group[0].is_displaced or any(one.merged_from == self._home for one in group):
                continue
            if any(is_copy(old.test, found.test) for one in group for old in one.editions):
                self._taken.add(group[0].key)
                self._sifted.copies.append(found)
                return True
        return False

    def _settle(self, found: Imported) -> None:
        rivals: dict[Match, list[list[StoredTest]]] = defaultdict(list)
        for group in self._candidates(found.test):
            if not group[0].is_displaced:
                rivals[match(group[0].test, found.test)].append(group)
        if Match.SAME in rivals:  # a merged record's correction says just what the file says
            self._sifted.replacing.append((found, rivals[Match.SAME][0]))
            self._taken.add(rivals[Match.SAME][0][0].key)
            return
        for doubt, (option, wording) in _DOUBTS.items():
            if doubt not in rivals:
                continue
            when = f" on {text}" if (text := moment(rivals[doubt][0][0].test.when)) else ""
            has = wording.format(when=when, place=place_of(found))
            answer = self._answers.on(option, found.line)
            if not answer:
                text = f"Patient {found.patient_id} already has {has}."
                raise ask_about_change(text, option, found.line)
            if answer == "skip":
                self._sifted.notes.append(skipped_for_stored(found))
                return
            if answer == "replace":
                group, *others = rivals[doubt]
                if others:
                    raise BadValueError("several stored tests could be the one to replace")
                self._taken.add(group[0].key)
                self._sifted.replacing.append((found, group))
                return
            if doubt is not Match.OTHER_EYE:  # it is one more test of this eye
                break
        self._sifted.fresh.append(found)

    def _on_one_clock(self, own: list[Imported]) -> list[Imported]:
        """Dated tests and tests timed in years can share a series only if year 0 has a date."""
        first_lines: dict[tuple[str, ...], int] = {}
        kept = []
        for found in own:
            other = self._by_setup.get(found.test.setup, found.test)
            line = first_lines.setdefault(found.test.setup, found.line)
            convertible = {found.test.basis, other.basis} == {"date", "years"}
            if not (clash := time_clash(found.test, other)):
                kept.append(found)
            elif convertible and (baseline := self._answers.on("baseline_date", line)):
                kept.append(replace(found, test=_reckoned(found.test, baseline)))
            elif self._answers.on("mixed_time", line):
                self._sifted.notes.append(skipped_as_asked(found.line))
            else:
                blank = Blank("baseline_date", "DATE", "the date of this eye's year 0")
                text = f"Line {line}, patient {found.patient_id}, {found.test.eye}: {clash}."
                choices = {"skip": "leave this eye's new tests out"}
                raise AmbiguousError(
                    Question(text, "mixed_time", choices, blank if convertible else None, line)
                )
        return kept


def place_of(found: Imported) -> str:
    return f"line {found.line}" if found.source else "this file"


def skipped_for_stored(found: Imported) -> str:
    return f"Line {found.line}: skipped in favour of the stored test."


def _marks(test: Measurement) -> list[object]:
    """Two tests are compared only if they share one of these."""
    signature = test.signature and (test.when.date, test.signature)
    visit = test.when.date and (test.when.date, test.eye, test.series_protocol)
    return [mark for mark in (occasion(test), test.uid, signature, visit) if mark]


def _has_version(stored: StoredTest, test: Measurement) -> Edition | None:
    return next((one for one in stored.editions[::-1] if test in one.versions.values()), None)


def _agrees_now(stored: StoredTest, test: Measurement) -> Edition | None:
    return stored.editions[-1] if match(stored.test, test) is Match.SAME else None


def _ever_agreed(stored: StoredTest, test: Measurement) -> Edition | None:
    earlier = stored.editions[-2::-1]
    return next((one for one in earlier if match(one.test, test) is Match.SAME), None)


def _reckoned(test: Measurement, baseline: str) -> Measurement:
    try:
        start = When(date=dates.past_date(baseline, "ymd"))
    except BadValueError as error:
        raise BadValueError(f"the baseline “{baseline}” {error}") from None
    if test.when.date:
        when = When(years=round(test.when.position - start.position, 6), age=test.when.age)
    else:
        when = replace(test.when, date=start.later_by(test.when.position).date)
    return replace(test, when=when)
