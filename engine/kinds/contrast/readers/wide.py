"""Headings that say which result their column holds, as "logCS 3 cpd" and "A glare" do."""

import re
from dataclasses import dataclass

from engine.kinds.contrast.protocol import FDA_FREQUENCIES
from engine.measurements import fold
from engine.reading.columns import Column

PREFIX = "contrast result "

_CONDITION = re.compile(
    r"\b(?:(?:no|non|without|with) )?(?:glare(?: on| off)?|photopic|mesopic|scotopic|dim|bat)\b"
)
_TEST = re.compile(
    r"\b(?:pelli ?robson|pelli|p ?r(?= log| cs| score)|mars"
    r"|csv ?(?:1000 ?e?)?|q ?csf|manifold)\b"
)
_FILLER = re.compile(
    r"\b(?:log(?: ?10)?(?: ?cs)?|csf?|contrast|sensitivity|sens"
    r"|score|row|chart|letters?|count|test|at|units?)\b"
)
_WHERE = re.compile(
    r"(?P<row>[a-e](?![a-z]))? ?(?:(?P<sf>sf )?(?P<cpd>\d+(?:\.\d+)?)"
    r"(?P<unit> (?:cpd|c deg|c d|cyc(?:les)?(?: per)? deg(?:ree)?))?)?"
)


@dataclass(frozen=True)
class Meaning:
    """What a heading says of its values. Each part may be empty."""

    test: str
    condition: str
    place: str  # a chart's row, or a frequency
    is_log: bool
    is_bare: bool  # it gives a number without saying that this is a frequency


def column_for(heading: str, index: int) -> Column | None:
    if not meaning_of(heading):
        return None
    return Column(f"{PREFIX}{index}", index, heading, 0, label="Contrast results", result=True)


def meaning_of(heading: str) -> Meaning | None:
    if len(heading) > 80:
        return None
    text = re.sub(
        r"(?<=\d)[_,p](?=\d(?!\d))", ".", fold(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading))
    )
    text = " ".join(re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text))
    condition, test = " ".join(_CONDITION.findall(text)), " ".join(_TEST.findall(text))
    rest = _TEST.sub("", _CONDITION.sub("", text))
    where = _WHERE.fullmatch(" ".join(_FILLER.sub("", rest).split()))
    if not where or bool(chart_in(test)) == bool(where[0]):
        return None
    is_bare = bool(where["cpd"]) and not (where["unit"] or where["sf"])
    names_measure = bool(test or re.search(r"cs|sens", rest))
    if is_bare and (
        where["row"] or not names_measure or float(where["cpd"]) not in FDA_FREQUENCIES
    ):
        return None
    return Meaning(test, condition, where["cpd"] or where["row"] or "", "log" in rest, is_bare)


def condition_in(text: str) -> str:
    return " ".join(_CONDITION.findall(" ".join(re.findall(r"[^\W_]+", fold(text[:200])))))


def names_condition(text: str) -> bool:
    """Whether a heading or a cell is a few words about glare or the light."""
    return len(re.findall(r"[^\W_]+", text[:80])) <= 4 and bool(condition_in(text))


def named_in(text: str) -> str:
    """The chart or device that a title or a label mentions, if any."""
    found = _TEST.search(" ".join(re.findall(r"\d+|[^\W\d_]+", fold(text))))
    return chart_in(text) or (
        found[0] if found and re.search("1000|csf|manifold", found[0]) else ""
    )


def chart_in(name: str) -> str | None:
    """The protocol of the one-score chart that a name mentions."""
    if re.search(r"pelli|^p\W?r\b", fold(name)):
        return "pelli-robson"
    return "mars" if re.search(r"(?<![a-z])mars(?![a-z]|\W*\d{4})", fold(name)) else None
