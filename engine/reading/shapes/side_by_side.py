"""Turns a row that holds several tests side by side into a row for each.

The tests may be those of the two eyes, of successive visits, or of anything else that a kind of
test can read from a heading's label, in any combination.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from engine.reading import cells, dates
from engine.reading.columns import PERSON_COLUMNS, TIME_COLUMNS, Column, Vocabulary
from engine.reading.shapes.headings import VALUES, Heading
from engine.reading.workbook import Lines, limit_rows
from engine.tasks import checkpoint

# Gives what a label says about its test, under our names for columns, or None if it says nothing.
LabelReader: TypeAlias = Callable[[str], Mapping[str, str] | None]

_LONGEST_EYE_CODE = 3
_EVERY = "*"  # the key of a column that holds for every visit
_Place: TypeAlias = tuple[str, str]  # an eye and a visit's key; either may be empty


@dataclass(frozen=True)
class Slot:
    """A column of the reshaped table."""

    heading: str
    column: Column | None
    sources: tuple[int, ...]  # the sheet's columns that it draws on; none if headings fill it
    chosen: bool = False


@dataclass(frozen=True)
class Reshaped:
    slots: list[Slot]
    rows: Lines
    # What the heading of each column that stood beside others says, such as "OD, visit 2".
    places: dict[int, str] = field(default_factory=dict)


@dataclass
class _Visits:
    keys: dict[int, str] = field(default_factory=dict)  # by column
    stated: dict[str, Mapping[str, str]] = field(default_factory=dict)  # what each key says
    untested: set[str] = field(default_factory=set)  # keys with a time, but only a guest's value


def reshape(
    headings: Sequence[Heading],
    rows: Lines,
    vocabulary: Vocabulary,
    read_label: LabelReader,
    *,
    one_eye: bool = False,
    main_results: Collection[str] = (),
    guest_columns: Collection[str] = (),
) -> Reshaped:
    """With `one_eye`, the user has picked one eye's columns, so the other's are not read. A row
    with a single column for one of the `main_results` is one eye's, whatever else it gives twice.
    Values in `guest_columns` count even where they stand beside no test.
    """
    has_eye_column = any(one.name == "eye" and not one.label for one in headings)
    twinned = set() if one_eye else _twinned(headings)
    is_one_sided = not (has_eye_column or one_eye) and any(
        one.is_result and one.eye and not one.chosen for one in headings
    )
    results = {one.index for one in headings if one.is_result}
    by_eye = is_one_sided or bool(twinned & results if results else twinned and not has_eye_column)
    if any(one.name in main_results and not (one.eye or one.label) for one in headings):
        by_eye = False
    usable = [
        one if by_eye and (one.index in twinned or not one.chosen) else replace(one, eye="")
        for one in headings
        if not one.eye or one.chosen or (by_eye and (one.column or one.index in twinned))
    ]
    guest_keys = {one.key for one in usable if one.name in guest_columns and one.key}
    visits = _paired(usable, read_label, guest_keys)
    visits = visits or _labelled(usable, read_label, has_eye_column or by_eye)
    if by_eye or visits:
        return _spread(headings, usable, visits or _Visits(), rows, vocabulary)
    if has_eye_column and twinned:
        return _with_own_eye(headings, twinned, rows, vocabulary, guest_columns)
    return _with_gaps_filled([_alone(one, vocabulary) for one in headings], rows)


def _with_gaps_filled(slots: list[Slot], rows: Lines) -> Reshaped:
    """Joins columns that the user has chosen for one thing, if no row has more than one of them."""
    chosen = defaultdict(list)
    for index, slot in enumerate(slots):
        if slot.chosen and slot.column:
            chosen[slot.column.name].append(index)
    for first, *others in (own for own in chosen.values() if len(own) > 1):
        joined: Lines = []
        for line, values in rows:
            checkpoint()
            filled = [values[at] for at in (first, *others) if not cells.is_missing(values[at])]
            if len(filled) > 1:
                break
            joined.append((line, [*values[:first], "".join(filled), *values[first + 1 :]]))
        else:
            rows, slots[first] = joined, replace(slots[first], sources=(first, *others))
            for index in others:
                slots[index] = replace(slots[index], column=None)
    return Reshaped(slots, rows)


def _alone(heading: Heading, vocabulary: Vocabulary) -> Slot:
    """A column that has no twins is known only by its whole heading."""
    if heading.implied:
        return Slot(heading.text, None, (heading.index,))
    column = heading.column
    if column and (heading.eye or heading.label) and not heading.chosen:
        column = vocabulary.column_of(heading.text, heading.index)
    column = column and replace(column, heading=heading.text)
    return Slot(heading.text, column, (heading.index,), heading.chosen)


def _twinned(headings: Sequence[Heading]) -> set[int]:
    """The columns that are for one eye, and that have a twin for another."""
    eyes = defaultdict(set)
    for one in headings:
        eyes[one.family].add(one.eye)
    return {one.index for one in headings if one.eye and len(eyes[one.family] - {""}) > 1}


def _families(headings: Iterable[Heading]) -> list[list[Heading]]:
    found = defaultdict(list)
    for one in headings:
        found[one.family, one.eye].append(one)
    return list(found.values())


def _paired(
    headings: Sequence[Heading], read_label: LabelReader, guest_keys: set[str]
) -> _Visits | None:
    """Visits whose results each have a column for their time, found by their labels or else,
    where only numbers tell the headings apart, by their order."""
    families = _families(headings)
    results = [own for own in families if own[0].is_result and len(own) > 1]
    for times in (own for name in TIME_COLUMNS for own in families if own[0].name == name):
        time_keys = [one.key for one in times]
        timed = {one.key for own in results for one in own if time_keys.count(one.key) == 1}
        visits = _Visits()
        is_ordered = [own for own in families if len(own) == len(times) and _is_numbered(own)]
        if (
            len(timed) < len(times)
            and times in is_ordered
            and any(r in is_ordered for r in results)
        ):
            visits.keys = {
                one.index: str(rank) for own in is_ordered for rank, one in enumerate(own, 1)
            }
            return visits
        if len(timed) > 1:
            visits.untested = guest_keys.intersection(time_keys) - timed
            every = timed | visits.untested
            visits.keys = {one.index: one.key for one in headings if one.key in every}
            for one in (one for own in results for one in own if one.key in timed):
                visits.stated[one.key] = read_label(one.label) or {}
            return visits
    return None


def _is_numbered(family: Sequence[Heading]) -> bool:
    return all(one.chosen or not one.key or one.key.isdecimal() for one in family)


def _labelled(
    headings: Sequence[Heading], read_label: LabelReader, has_eyes: bool
) -> _Visits | None:
    """Results whose labels say all that tells them apart, such as "MD 6 months" or "MD 10-2"."""
    results = [one for one in headings if one.is_result] or [
        one for one in headings if one.stem == VALUES
    ]
    labels = {one.key: one.label for one in results if one.label}
    plain = [one for one in results if not one.label]
    has_time = any(one.name in ("date", "years") and not one.label for one in headings)
    stated = {key: said for key, label in labels.items() if (said := read_label(label))}
    times = {key: said for key, label in labels.items() if (said := _time_in(label))}
    if stated and plain:  # which of "MD" and "Octopus MD" is meant, only the user knows
        stated = stated | {"": {}} if all(one.chosen for one in plain) else {}
    elif not stated and len(times) + (bool(plain) and not has_time) > 1:
        stated = times | ({"": {"years": "0"}} if plain else {})
    elif not (stated or plain or has_time) and len(labels) > 1 and all(map(str.isdecimal, labels)):
        stated = {key: {"test": key} for key in labels}
    elif not stated and len(labels) == 2 and not (has_eyes or plain):
        codes = [label for label in labels.values() if label.isalpha()]
        if len(codes) == 2 and max(map(len, codes)) <= _LONGEST_EYE_CODE:
            stated = {key: {"eye": label} for key, label in labels.items()}
    if not stated:
        return None
    return _Visits({one.index: one.key for one in headings if one.key in stated}, stated)


def _time_in(label: str) -> Mapping[str, str] | None:
    if dates.readings(label):
        return {"date": label}
    years = cells.parsed(cells.duration, label)
    return None if years is None else {"years": f"{years:.10g}"}


def _spread(
    headings: Sequence[Heading],
    usable: Sequence[Heading],
    visits: _Visits,
    rows: Lines,
    vocabulary: Vocabulary,
) -> Reshaped:
    members = _members(usable, visits, rows)
    if not (tests := _tests(members, visits)):
        return Reshaped([_alone(one, vocabulary) for one in headings], rows)
    stated = [{**({"eye": eye} if eye else {}), **visits.stated.get(key, {})} for eye, key in tests]
    added = list(dict.fromkeys(name for said in stated for name in said))
    # Times in the headings are counted from a date or an age that the row gives only once.
    replaced = {*added, *(["date"] if "years" in added else [])}
    spread = {one.index for own in members.values() for one in own.values()}
    slots = []
    picks: list[list[int | None]] = []
    for one in headings:
        if one.index not in spread:
            slot = _alone(one, vocabulary)
            slots.append(replace(slot, column=None) if one.name in replaced else slot)
            picks.append([one.index] * len(tests))
    for own in members.values():
        first = min(own.values(), key=lambda one: one.index)
        sources = tuple(sorted(one.index for one in own.values()))
        column = first.column and replace(first.column, heading=first.stem)
        slots.append(Slot(first.stem, column, sources, first.chosen))
        picks.append([_pick(own, place) for place in tests])
    for name in added:
        column = vocabulary.named(name, vocabulary.labels[name], 0)
        slots.append(Slot(column.heading, column, (), chosen=True))
    recipes = [
        (
            [column[number] for column in picks],
            [stated[number].get(name, "") for name in added],
        )
        for number in range(len(tests))
    ]
    places = {
        one.index: ", ".join(filter(None, [one.eye, _visit_name(one.label or key.strip(_EVERY))]))
        for own in members.values()
        for (_, key), one in own.items()
    }
    return Reshaped(slots, _unpivoted(rows, recipes, spread, len(headings)), places)


def _visit_name(label: str) -> str:
    return f"visit {label}" if label.isdecimal() else label


def _members(
    headings: Sequence[Heading], visits: _Visits, rows: Lines
) -> dict[str, dict[_Place, Heading]]:
    """The columns that belong to only some of a row's tests, by family and place."""
    members: dict[str, dict[_Place, Heading]] = defaultdict(dict)
    for one in headings:
        if one.index in visits.keys and (one.column or one.label or one.eye):
            members[one.family].setdefault((one.eye, visits.keys[one.index]), one)
        elif one.eye and not one.label:
            members[one.family].setdefault((one.eye, _EVERY), one)
    for family, own in list(members.items()):
        if all(not key for _, key in own) and not _is_measured(own.values(), rows):
            # Beside "MD" and "MD 2", a lone "Pattern" is for every visit and a lone "FP" is not.
            members[family] = {(eye, _EVERY): one for (eye, _), one in own.items()}
    return {family: own for family, own in members.items() if set(own) != {("", _EVERY)}}


def _is_measured(headings: Collection[Heading], rows: Lines) -> bool:
    if any(one.name in (*PERSON_COLUMNS, *TIME_COLUMNS, "eye", "size") for one in headings):
        return False
    values = (row[one.index].rstrip("% ") for _, row in rows[:50] for one in headings)
    return any(cells.parsed(cells.number, value) is not None for value in values)


def _tests(members: Mapping[str, Mapping[_Place, Heading]], visits: _Visits) -> list[_Place]:
    """The eye and visit of each test in a row, in the order of their columns."""
    every = sorted(
        (one.index, place, one) for own in members.values() for place, one in own.items()
    )
    places = [place for _, place, one in every if one.is_result or place[1] in visits.untested]
    places = places or [place for _, place, _ in every]
    if any(eye for eye, _ in places):
        places = [place for place in places if place[0]]
    return list(dict.fromkeys(places))


def _pick(family: Mapping[_Place, Heading], test: _Place) -> int | None:
    eye, key = test
    fitting = (family.get(place) for place in (test, ("", key), (eye, _EVERY), ("", _EVERY)))
    return next((one.index for one in fitting if one), None)


def _unpivoted(
    rows: Lines,
    recipes: Sequence[tuple[Sequence[int | None], list[str]]],
    spread: Collection[int],
    width: int,
) -> Lines:
    """A test with nothing in its own columns is no row, but every line gives at least one."""
    owns = [
        [index for index in picks if index is not None and index in spread] for picks, _ in recipes
    ]
    found: Lines = []
    for line, values in rows:
        checkpoint()
        filled = [r for r, own in zip(recipes, owns, strict=True) if any(values[i] for i in own)]
        for picks, stated in filled or recipes[:1]:
            picked = ["" if index is None else values[index] for index in picks]
            found.append((line, picked + stated + values[width:]))
        limit_rows(len(found))
    return found


def _with_own_eye(
    headings: Sequence[Heading],
    twinned: Collection[int],
    rows: Lines,
    vocabulary: Vocabulary,
    guest_columns: Collection[str],
) -> Reshaped:
    """A row that is for one eye may still give both eyes' pressures, say. It takes its own, and a
    fellow eye that has no row for that visit gets one, with only its guest values."""
    plain = {one.name for one in headings if not (one.eye or one.label)}
    pairs: dict[str, dict[str, Heading]] = defaultdict(dict)
    for one in headings:
        if one.index in twinned and one.column and not one.label and one.name not in plain:
            pairs[one.family].setdefault(one.eye, one)
    eye_index = next(one.index for one in headings if one.name == "eye" and not one.label)
    paired = {one.index: one.eye for own in pairs.values() for one in own.values()}
    kept = [one for one in headings if one.index not in paired]
    slots = [_alone(one, vocabulary) for one in kept]
    for own in pairs.values():
        first = next(iter(own.values()))
        sources = tuple(one.index for one in own.values())
        slots.append(Slot(first.stem, first.column, sources, first.chosen))
    of_visit = (*PERSON_COLUMNS, *TIME_COLUMNS, "time", "test")
    shared = [slot.sources[0] for slot in slots if slot.column and slot.column.name in of_visit]
    guests = [own for own in pairs.values() if next(iter(own.values())).name in guest_columns]

    def place_of(values: Sequence[str], eye: str) -> tuple[str, ...]:
        return (eye, *(values[index] for index in shared))

    def shaped(values: Sequence[str], eye: str) -> list[str]:
        picked = [values[own[eye].index] if eye in own else "" for own in pairs.values()]
        return [*(values[one.index] for one in kept), *picked, *values[len(headings) :]]

    eyes = [cells.parsed(cells.eye, values[eye_index]) or "" for _, values in rows]
    given = {place_of(values, eye) for (_, values), eye in zip(rows, eyes, strict=True)}
    found = []
    for (line, values), eye in zip(rows, eyes, strict=True):
        checkpoint()
        found.append((line, shaped(values, eye)))
        others = {side for own in guests for side, one in own.items() if values[one.index]}
        for side in sorted(others if eye else ()):
            if place_of(values, side) not in given:
                taken = {*shared, *(own[side].index for own in guests if side in own)}
                bare = [values[index] if index in taken else "" for index in range(len(headings))]
                bare[eye_index] = side
                found.append((line, shaped(bare, side)))
    return Reshaped(slots, found, paired)
