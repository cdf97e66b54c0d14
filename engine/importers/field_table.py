"""The tidy table of visual fields: one row for each test."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial

from engine.errors import AmbiguousError, Question
from engine.importers import cells
from engine.importers.cells import BadValueError
from engine.importers.identity import Match, completed, match, occasion
from engine.importers.reading import Imported, Reading, refuse
from engine.importers.rows import RowReader, check_born
from engine.importers.table import Row
from engine.measurements import HIGHEST_PLAUSIBLE_MD, STANDARD_PATTERN, FieldTest, Kind, fold

_RELIABILITY = ("false_positives", "false_negatives", "fixation_losses")
_SIZES = {"1": "I", "2": "II", "3": "III", "4": "IV", "5": "V"}
_GRID = re.compile(r"(?<![\d-])(10|24|30|60)\s*[-–−_.]\s*([124]c?)(?![\d-])")
_MAKERS = {
    **dict.fromkeys(["octopus", "eyesuite", "haag"], "Octopus"),
    **{
        name: name.capitalize()
        for name in ("matrix", "medmont", "compass", "henson", "kowa", "oculus")
    },
}
_VARIANTS = {"swap": "SWAP", "blue": "SWAP", "fdt": "FDT"}
_OCTOPUS_PATTERN = re.compile(r"g[12p]?|32|m[12]?|lvc")


def read_fields(reader: RowReader) -> Reading:
    reader.require("patient", "eye", "md", ("date", "years", "age"))
    rates = {
        name: partial(cells.rate, in_percent=_in_percent(reader, name)) for name in _RELIABILITY
    }
    occasions: dict[tuple[object, ...], list[Imported]] = defaultdict(list)
    repeats = 0
    for row in reader.table.rows:
        with reader.checking(row):
            patient = reader.patient(row)
            pattern = (
                row["pattern"] or row["protocol"] or row["test"] * bool(_GRID.search(row["test"]))
            )
            protocol = protocol_of(pattern, row["size"], row["device"], row["strategy"])
            test = FieldTest(
                eye=reader.eye(row),
                when=reader.when(row),
                md=_md(reader, row, protocol),
                protocol=protocol,
                psd=reader.optional(row, "psd", cells.PSD),
                iop=reader.optional(row, "iop", cells.IOP),
                strategy=reader.optional(row, "strategy", cells.text),
                **{name: reader.optional(row, name, parse) for name, parse in rates.items()},  # type: ignore[arg-type]
            )
            check_born(test.when, reader.people[patient].birth_date)
            found = Imported(patient, test, row.line, reader.table.source_of([row]))
            repeats += _add(found, occasions[patient, occasion(test)])
    refuse(reader.problems)
    tests = [found for group in occasions.values() for found in group]
    return Reading(Kind.FIELDS, reader.people, tests, reader.notes, repeats)


def protocol_of(pattern: str, size: str = "", device: str = "", strategy: str = "") -> str:
    """Names a series. Tests share a trend only where pattern, stimulus and maker agree."""
    name = "" if cells.is_missing(pattern) else cells.text(pattern)
    words = re.findall(r"[a-z]+", fold(f"{name} {size} {device} {strategy}"))
    maker = next((_MAKERS[word] for word in words if word in _MAKERS), "")
    variant = next((_VARIANTS[word] for word in words if word in _VARIANTS), "")
    if stated := re.search(r"\bsize\s*(\w+)|\b(i{1,3}|iv|v)\b", fold(name)):
        size, name = stated[1] or stated[2], name[: stated.start()] + name[stated.end() :]
    if grid := _GRID.search(fold(name)):
        name = f"{grid[1]}-{grid[2].upper()}"
    elif re.fullmatch(r"\d+[-/ .]\w+([-/ .]\d+)?.*|[a-z]{3}-\d+", fold(name)):
        raise BadValueError(f"the pattern “{name}” looks like 24-2 or 10-2 turned into a date")
    else:
        name = " ".join(w for w in name.split() if fold(w) not in _MAKERS | _VARIANTS)
        if _OCTOPUS_PATTERN.fullmatch(fold(name)):
            name, maker = name.upper(), "Octopus"
    sizes = [_SIZES.get(w, w) for w in re.findall(r"\b(?:I{1,3}|IV|V|[1-5])\b", size.upper())]
    size = f"size {sizes[0]}" if sizes and sizes[0] != "III" else ""
    return " ".join(filter(None, [maker, name or STANDARD_PATTERN, variant, size]))


def _md(reader: RowReader, row: Row, protocol: str) -> float:
    sign = 1
    if protocol.startswith("Octopus") or "defect" in fold(reader.table.columns["md"].heading):
        if not reader.answers.md_loss:
            raise AmbiguousError(
                Question(
                    f"Line {row.line} is a mean defect or an Octopus test. Those print loss as a "
                    "positive MD, the opposite of Humphrey.",
                    "md_loss",
                    {"positive": "loss is positive, as printed", "negative": "already converted"},
                )
            )
        sign = -1 if reader.answers.md_loss == "positive" else 1
    md = reader.required(row, "md", lambda cell: cells.MD.check(sign * cells.number(cell, "dB")))
    if md > HIGHEST_PLAUSIBLE_MD:
        reader.notes.append(f"Line {row.line}: an MD of {md:+.1f} dB is implausibly high.")
    return md + 0.0


def _in_percent(reader: RowReader, name: str) -> bool:
    """Bare numbers are fractions when none is above 1 and some are not whole."""
    if not reader.has(name) or (
        reader.table.columns[name].in_percent and not reader.table.from_workbook
    ):
        return True
    values = []
    for row in reader.table.rows:
        with suppress(BadValueError):
            values.append(cells.number(row[name]))
    values = [value for value in values if 0 <= value <= 100]
    whole = [value for value in values if value.is_integer() and value > 0]
    fractional = [value for value in values if 0 < value < 1]
    return not fractional or (max(values) > 1 and len(whole) >= len(fractional))


def _add(found: Imported, others: list[Imported]) -> bool:
    """Adds a test to those of its occasion. Returns whether it only repeated one of them."""
    for index, other in enumerate(others):
        outcome = match(other.test, found.test)
        if outcome is Match.CONFLICT:
            raise BadValueError(
                f"this is the test of line {other.line} (same patient, eye, date and time) "
                "with different values"
            )
        if outcome is Match.SAME:
            others[index] = replace(other, test=completed(other.test, found.test))
            return True
    others.append(found)
    return False
