"""Judges by its values whether an unused column could change the analysis of visual fields."""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence

from engine.kinds.fields.measurement import MD, STANDARD_PATTERN, UNRELIABLE_FALSE_POSITIVES
from engine.kinds.fields.readers import protocols
from engine.kinds.fields.readers.values import catch_trials, decibels, rate_of
from engine.measurements import When, fold
from engine.reading import cells, dates
from engine.reading.columns import words_of
from engine.reading.doubts.survey import Spare, most
from engine.reading.table import Row, Table

MEANINGS = {
    "md": "the MD",
    "pattern": "the test pattern",
    "device": "the perimeter",
    "size": "the stimulus size",
    "strategy": "the strategy",
    "false_positives": "false positives",
    "sensitivity": "each point's sensitivity",
    "total": "each point's total deviation",
}

_OTHER_MEASURES = {"false_negatives", "fixation_losses", "psd", "vfi", "iop", "age", "md"}
# What a spreadsheet makes of 24-2, 10-2 and 30-2.
_PATTERN_AS_DATE = re.compile(r"(24|10|30)-feb|feb-(24|10|30)|0?2-oct|\d{4}-(02-(24|10)|10-02)")
_OTHER_UNIT = re.compile(r"(?<![a-z])(log|time|min|sec|db\b)|[(\[][a-zμ]{1,4}[)\]]")
_OF_FIELD = re.compile(r"\b(h?vf|hfa|fields?|perimetry)\b")
_OF_ANOTHER = re.compile(
    r"\b(next|due|prev\w*|prior|first|last|baseline|booked|planned|recall|report\w*)\b"
)
_DERIVED = re.compile(
    r"\b(slope|rate|trend|change|diff\w*|delta|loss|mean|avg|average|sd|per|progress\w*|fellow"
    r"|db y(ea)?r?)\b"
)
_MOST_LEVELS = 4
_MOST_DRUGS = 5
_ACUITIES = (-0.3, 1.5)  # as logMAR or a decimal. A cup-to-disc ratio lies within them too
_LEAST_STEP_DB = 2.0
_LEAST_STEP_IN_SDS = 5.0


def suspicion(spare: Spare) -> str | None:
    tests = {
        "date": _is_own_date,
        "pattern": _is_pattern,
        "device": _is_device,
        "size": _is_size,
        "strategy": _is_strategy,
        "md": _is_md,
        "false_positives": _is_false_positives,
    }
    if not spare.sample:
        return "md" if _fills_gaps(spare) else None
    found = next((name for name, test in tests.items() if test(spare)), None)
    if found or not _explains_steps(spare):
        return found
    return next((name for name in ("device", "pattern") if not spare.survey.has(name)), None)


def part_suspicion(spare: Spare, rows: Sequence[Row]) -> str | None:
    """Among the rows of one field, a point's number is never repeated, its coordinates lie on each
    side of zero, and its sensitivity is seldom negative."""
    values = [
        n for row in rows[:500] if (n := cells.parsed(cells.number, spare.of(row))) is not None
    ]
    if len(values) < 0.7 * len(rows[:500]) or len({*values}) < 3:
        return None
    distinct = sorted({*values})
    if len(distinct) > 0.45 * len(values) and distinct[:2] in ([0, 1], [1, 2]):
        return "point"
    if distinct[0] <= -7 and distinct[-1] >= 7 and all(value % 2 == 1 for value in distinct):
        # A field is listed row by row, so y mostly stays the same from one point to the next.
        stays = sum(one == other for one, other in itertools.pairwise(values))
        return "y" if 2 * stays > len(values) else "x"
    if min(values) >= -2 and 10 < max(values) <= 51:
        return "sensitivity"
    return "total" if statistics.median(values) <= 1 and min(values) >= -40 else None


def may_be_unnamed_md(spare: Spare) -> bool:
    """For a table with no MD that would be read as pressures alone. A loss may have either sign
    there, so only numbers as small as acuities, and whole ones that count something, pass."""
    written = [cell for cell in spare.distinct if len(cell) < 40]
    values = [md for cell in written if (md := cells.parsed(decibels, cell)) is not None]
    in_range = [value for value in values if abs(value) <= -MD.low]
    if not in_range or len(in_range) < 0.8 * len(values) or 4 * len(values) < len(written):
        return False
    if spare.hints & {"md", "sensitivity", "total"}:
        return True
    if spare.hints & {"iop", "age", "test", "patient"} or {*values} <= {0, 1}:
        return False
    if all(value.is_integer() and value >= 0 for value in values):
        numbers_rows = values == [values[0] + place for place in range(len(values))]
        return max(values) > _MOST_DRUGS and not (numbers_rows and len(values) > 2)
    return min(values) < _ACUITIES[0] or max(values) > _ACUITIES[1]


def _has_points(table: Table) -> bool:
    return "db 1" in table.columns or bool(table.rows[0].parts)


def _heading_words(spare: Spare) -> str:
    return " ".join(fold(word[0]) for word in words_of(spare.heading))


def _is_own_date(spare: Spare) -> bool:
    """Whether its heading makes it the field's own date, and the table's date is another."""
    words, table = _heading_words(spare), spare.survey.table
    if not (table.basis == "date" and _OF_FIELD.search(words)) or _OF_ANOTHER.search(words):
        return False
    readings = (
        ({*dates.readings(spare.of(row)).values()}, {*dates.readings(row["date"]).values()})
        for row in table.rows[:2000]
    )
    is_named = _OF_FIELD.search(fold(table.columns["date"].heading))
    return not is_named and any(own and not own & other for own, other in readings)


def _is_pattern(spare: Spare) -> bool:
    table = spare.survey.table
    if any(protocols.GRID.search(row["pattern"] + row["protocol"]) for row in table.rows[:50]):
        return False
    if "test" in table.columns and table.columns["test"].index == spare.index:
        return False  # a pattern there is read already
    is_hinted = bool(spare.hints & {"pattern", "protocol"}) and not spare.survey.has("pattern")
    if spare.numbers():
        degrees = {value.removesuffix(".2") for value in spare.distinct}
        if degrees <= {"10", "24", "30"}:
            return len(degrees) > 1 or (is_hinted and degrees != {"24"})
        return is_hinted and 1 < len(degrees) <= _MOST_LEVELS
    if not (spare.mostly(_names_pattern, 0.5) or (is_hinted and _has_levels(spare))):
        return False
    if all(protocols.STRATEGY.fullmatch(fold(value)) for value in spare.distinct):
        return False
    named = {cells.parsed(protocols.protocol_of, value) for value in spare.distinct}
    return len(named) > 1 or (named != {STANDARD_PATTERN} and not _has_points(table))


def _has_levels(spare: Spare) -> bool:
    """Whether it has a few values, of which some eye has more than one."""
    return len(spare.distinct) <= _MOST_LEVELS and bool(spare.changes)


def _names_pattern(cell: str) -> bool:
    folded = fold(cell)
    if _PATTERN_AS_DATE.fullmatch(folded) or folded in ("g", "g1", "g2", "gp", "lvc"):
        return True
    return bool(protocols.GRID.search(folded)) and not dates.readings(cell)


def _is_device(spare: Spare) -> bool:
    if spare.survey.has("device") and any(
        protocols.is_listed(row["device"]) for row in spare.survey.table.rows[:50]
    ):
        return False
    names = [value for value in spare.distinct[:50] if len(value) <= 60]
    if not any(map(protocols.maker_of, names)):
        return False
    if len(spare.distinct) <= 12 and any(map(protocols.is_listed, names)):
        # A rare remark that mentions the Humphrey is no column of perimeters.
        is_usual = 2 * len(spare.sample) >= min(len(spare.survey.table.rows), 300)
        return is_usual or any(protocols.is_listed(n) and protocols.maker_of(n) for n in names)
    if "device" not in spare.hints or spare.survey.has("device"):
        return False
    is_plain = len(words_of(spare.heading)) == 1
    eyes = [spare.survey.table.rows[:2000]] if is_plain else spare.survey.eyes
    return any(len({protocols.maker_of(spare.of(row)) for row in rows}) > 1 for rows in eyes)


def _is_size(spare: Spare) -> bool:
    if spare.survey.has("size"):
        return False
    sizes = {re.sub(r"(?i)goldmann|size|\W", "", value).upper() for value in spare.distinct}
    if "size" in spare.hints and sizes <= {"3", "5", *protocols.SIZES.values()}:
        return bool(sizes - {"3", "III"})
    return sizes == {"III", "V"}


def _is_strategy(spare: Spare) -> bool:
    """Strategies share a series, but for those that use another stimulus or find no thresholds."""
    values = [fold(value) for value in spare.distinct[:50]]
    if spare.survey.has("strategy") or not any(map(protocols.STRATEGY.search, values)):
        return False
    is_other = [protocols.SCREENING.search(one) or re.search("swap|fdt", one) for one in values]
    return len(values) <= 12 and any(is_other)


def _is_md(spare: Spare) -> bool:
    survey, values = spare.survey, spare.numbers(decibels)
    is_hinted = "md" in spare.hints
    if _fills_gaps(spare):
        return True
    if not _could_be_mds(values, is_hinted) or spare.hints & (_OTHER_MEASURES - {"md"}):
        return False
    is_changing = spare.varies or not survey.eyes
    if not survey.has("md"):
        # A device's own MD is better than one that is computed from the points.
        return is_hinted or is_changing
    rows = survey.table.rows[:2000]
    own = {row["md"] for row in rows}
    if _has_points(survey.table) or all(spare.of(row) == row["md"] for row in rows):
        return False
    is_code = len(own) <= 6 and all(value.isdecimal() for value in own)
    if is_code or (survey.tied("md") and spare.varies):
        return True
    if is_hinted and _is_one_more_visit(spare):
        return True
    # It may be for the other eye or a later visit, under a heading that we could not take apart.
    has_one_side = len({row["eye"] for row in rows}) == 1
    has_one_visit = 2 * sum(map(len, survey.eyes)) < len(rows)
    is_numbered = bool(re.search(r"\d", spare.heading))
    return has_one_visit or (is_hinted and is_changing and (has_one_side or is_numbered))


def _is_one_more_visit(spare: Spare) -> bool:
    """Whether it stands beside an eye's visits in one line, with an MD that none of them has."""
    return not _DERIVED.search(_heading_words(spare)) and any(
        len({row.line for row in rows}) == 1
        and (md := cells.parsed(decibels, spare.of(rows[0]))) is not None
        and md not in {cells.parsed(decibels, row["md"]) for row in rows}
        for rows in spare.survey.eyes
    )


def _could_be_mds(values: Sequence[float], is_hinted: bool) -> bool:
    if not values or min(values) < MD.low or max(values) > -MD.low or {*values} <= {0, 1}:
        return False
    # A refraction is negative too, but it goes in quarters or eighths.
    is_fine = any(value * 8 % 1 for value in values)
    return is_hinted or (is_fine and statistics.median(values) < 0 and min(values) < -1)


def _fills_gaps(spare: Spare) -> bool:
    """Whether it has what may be MDs in the rows that have none."""
    filled = [cell for row in spare.survey.idle[:2000] if (cell := spare.of(row))]
    values = [md for cell in filled if (md := cells.parsed(decibels, cell)) is not None]
    is_apart = len(spare.sample) < 0.2 * min(len(spare.survey.table.rows), 300)
    return is_apart and _could_be_mds(values, "md" in spare.hints)


def _is_false_positives(spare: Spare) -> bool:
    """Only false positives exclude a test. Most tests have few or none."""
    is_hinted = "false_positives" in spare.hints
    if spare.survey.has("false_positives") or (spare.hints & _OTHER_MEASURES and not is_hinted):
        return False
    if len(spare.survey.table.headings) > 52 and spare.heading[-1:].isdecimal() and not is_hinted:
        return False  # It is one of a field's points.
    bare = spare.numbers()
    in_percent = not bare or max(bare) > 1

    def rate(cell: str) -> float:
        return rate_of(cell, in_percent)

    rates = spare.numbers(rate)
    highest = max((cells.parsed(rate, cell) or 0 for cell in spare.distinct), default=0)
    if not rates or highest < UNRELIABLE_FALSE_POSITIVES or {*bare} == {0, 1} or {*bare} == {1}:
        return False
    if is_hinted:
        return True
    if counts := [found for cell in spare.sample if (found := catch_trials(cell))]:
        return not {failed for failed, _ in counts} <= {3, 6, 20}  # as in an acuity of 6/9
    is_whole = most([value.is_integer() for value in bare])
    if bare and (min(bare) < 0 or (in_percent and not is_whole and min(bare) > 0)):
        return False
    if bare and _OTHER_UNIT.search(fold(spare.heading)):
        return False
    if not in_percent and _is_acuity(bare):
        return False
    rising = [own == sorted(own) and own[0] < own[-1] for own in spare.by_eye(rate) if len(own) > 2]
    if most(rising) or (is_whole and len({*bare}) == len(bare) > 12):
        return False  # it counts time, visits or rows
    typical = statistics.median_low(rates)
    is_changing = spare.varies or not spare.survey.eyes or typical == 0
    return is_changing and typical <= 0.1 and min(rates) <= (0.03 if bare else 0.1)


def _is_acuity(values: Sequence[float]) -> bool:
    """A logMAR chart is scored by lines of 0.1, or by letters of 0.02."""
    hundredths = {round(100 * value) for value in values}
    is_by_letter = len(hundredths) > 3 and all(value % 2 == 0 for value in hundredths)
    return is_by_letter or all(value % 10 == 0 or value in (18, 48) for value in hundredths)


def _explains_steps(spare: Spare) -> bool:
    """Whether an eye's MDs lie on two levels that follow this column's few values, as they do with
    two perimeters or patterns, whatever those are called. Each eye keeps its own straight line."""
    survey = spare.survey
    if not (survey.has("md") and _has_levels(spare)):
        return False
    eyes: dict[tuple[object, ...], list[tuple[float, float, str]]] = defaultdict(list)
    for row in itertools.chain(*survey.eyes[:200]):
        time, md = _time_of(row), cells.parsed(decibels, row["md"])
        if time is not None and md is not None and abs(md) <= -MD.low:
            series = tuple(row[name] for name in ("patient", "eye", "pattern", "device", "size"))
            eyes[series].append((time, md, spare.of(row)))
    return any(_has_step([*eyes.values()], level) for level in spare.distinct)


def _has_step(eyes: Sequence[Sequence[tuple[float, float, str]]], level: str) -> bool:
    mds: list[float] = []
    marks: list[float] = []
    freedom = -1
    for own in eyes:
        times, is_level = [one[0] for one in own], [float(one[2] == level) for one in own]
        if len({*times}) > 3 and 1 < sum(is_level) < len(own) - 1:
            mds += _about_line(times, [one[1] for one in own])
            marks += _about_line(times, is_level)
            freedom += len(own) - 2
    if freedom < 3 or not (spread := sum(mark**2 for mark in marks)):
        return False
    step = sum(md * mark for md, mark in zip(mds, marks, strict=True)) / spread
    left = sum((md - step * mark) ** 2 for md, mark in zip(mds, marks, strict=True))
    return abs(step) >= max(_LEAST_STEP_DB, _LEAST_STEP_IN_SDS * (left / freedom) ** 0.5)


def _about_line(times: Sequence[float], values: Sequence[float]) -> list[float]:
    slope, intercept = statistics.linear_regression(times, values)
    return [value - intercept - slope * time for time, value in zip(times, values, strict=True)]


def _time_of(row: Row) -> float | None:
    if found := dates.readings(row["date"]):
        return When(date=next(iter(found.values()))).position
    value = cells.parsed(cells.number, row["years"] or row["age"])
    return value if value is not None and abs(value) < 1e6 else None
