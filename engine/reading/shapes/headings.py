"""Takes a heading such as "MD OD visit 2" apart: what is measured, in which eye, and a label."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from engine.measurements import fold
from engine.reading import cells, dates
from engine.reading.answers import Answers
from engine.reading.columns import TIME_COLUMNS, Column, Vocabulary, words_of
from engine.tasks import checkpoint

# The stem of a heading that is all label, such as "OD" or "6 months".
VALUES = "Values"

_MOST_WORDS = 8
_JOINED_SIDES = ("od", "os", "re", "le", "right", "left")  # as in "MDOD"
_UNIT = re.compile(r"\s*[(\[][^\d()\[\]]{1,6}[)\]]")
_EDGES = " _-–.,:;/#"


@dataclass(frozen=True)
class Heading:
    index: int
    text: str
    stem: str  # the heading without its eye and its label
    column: Column | None  # what the stem is known as
    eye: str = ""
    label: str = ""  # tells it from others of its stem: a visit's number, a time, a pattern
    chosen: bool = False  # the user said what it holds, or what its twin does
    implied: bool = False  # only its twin was named, which counts if the two stand side by side

    @property
    def name(self) -> str:
        return self.column.name if self.column else ""

    @property
    def is_result(self) -> bool:
        return bool(self.column and self.column.result)

    @property
    def family(self) -> str:
        """Equal for the columns that hold the same thing for different eyes or visits."""
        follows_pattern = not self.name.isidentifier()
        return f"“{_plain(self.stem)}”" if follows_pattern else self.name

    @property
    def key(self) -> str:
        """Equal for the labels of one visit, such as "visit 2" and "02"."""
        if (years := cells.parsed(cells.duration, self.label)) is not None:
            return f"{years} years"
        numbers = re.findall(r"\d+(?:[.,]\d+)?", self.label)
        return " ".join(number.lstrip("0") or "0" for number in numbers) or _plain(self.label)


def refers_to(reference: str, heading: str, index: int) -> bool:
    """A user refers to a column by its heading or, as #3, by its place."""
    return folded(reference) in (folded(heading), f"#{index + 1}")


def reference_to(headings: Sequence[str], index: int) -> str:
    same = [heading for heading in headings if folded(heading) == folded(headings[index])]
    return " ".join(same[0].split()) if same == [headings[index]] and same[0] else f"#{index + 1}"


class HeadingReader:
    """Reads a sheet's headings by the vocabulary and by what the user has said of them."""

    def __init__(self, texts: Sequence[str], vocabulary: Vocabulary, answers: Answers) -> None:
        self._texts, self._vocabulary, self._answers = texts, vocabulary, answers
        self._named = {
            folded(reference): name
            for name in answers.columns
            if name in vocabulary.labels
            for reference in answers.headings_for(name)
        }
        # A reference that is no column's whole heading may be the stem of several.
        wholes = {*map(folded, texts)}
        self._stems = {text: name for text, name in self._named.items() if text not in wholes}
        self.found: set[str] = set()  # the user's references that mean a column of this sheet

    def read(self) -> list[Heading]:
        headings = []
        for index, text in enumerate(self._texts):
            checkpoint()
            headings.append(self._heading(index, text))
        headings = self._with_numbers_apart(headings)
        return self._with_choices(headings)

    def _column(self, stem: str, index: int) -> Column | None:
        if name := self._stems.get(folded(stem)):
            self.found.add(folded(stem))
            return self._chosen_column(name, stem, index)
        return self._vocabulary.column_of(stem, index) if stem else None

    def _chosen_column(self, name: str, stem: str, index: int) -> Column:
        usual = self._vocabulary.column_of(stem)
        unfamiliar = not (usual and usual.name == name)
        return replace(self._vocabulary.named(name, stem, index), unfamiliar=unfamiliar)

    def _heading(self, index: int, text: str) -> Heading:
        """Prefers a way of reading it that leaves a stem that we know."""
        whole = self._vocabulary.column_of(text, index) if text else None
        if len(words_of(text)) > _MOST_WORDS:
            return Heading(index, text, text, whole)
        sides = [*self._without_eye(text, may_be_joined=whole is None)]
        for eye, rest in sides:
            if rest == VALUES and whole:
                continue
            if found := self._labelled(Heading(index, text, rest, None, eye)):
                return found
        if found := self._labelled(Heading(index, text, text, None)):
            return found
        if len(sides) == 1:
            return Heading(index, text, sides[0][1], None, sides[0][0])
        return Heading(index, text, text, None)

    def _without_eye(self, text: str, *, may_be_joined: bool) -> Iterator[tuple[str, str]]:
        words = words_of(text)
        sides = [word for word in words if fold(word[0]) in cells.EYES]
        nouns = [word for word in words if fold(word[0]) in cells.EYE_NOUNS]
        for side in sides:
            eye = cells.EYES[fold(side[0])]
            same = [w for w in sides if cells.EYES[fold(w[0])] is eye and len(w[0]) > 1]
            rest = _without(text, [side, *same, *nouns])
            # "Row B" is not for both eyes, nor "MD (R/L)" for the right. In "OD l1", l is a point.
            others = [w for w in sides if cells.EYES[fold(w[0])] is not eye and w[0] not in "bB"]
            if side[0] in "bB" or any(not text[w.end() : w.end() + 1].isdigit() for w in others):
                continue
            if not rest:
                yield eye, VALUES
            elif re.search(r"[^\W\d_]", rest):
                yield eye, rest
        for word in words if may_be_joined and not sides else ():
            letters = fold(word[0])
            for side_word in _JOINED_SIDES:
                for stem in {letters.removeprefix(side_word), letters.removesuffix(side_word)}:
                    column = self._vocabulary.column_of(stem) if stem != letters else None
                    if column and column.name != "test":  # as in "retest"
                        rest = f"{text[: word.start()]}{stem}{text[word.end() :]}"
                        yield cells.EYES[side_word], rest

    def _labelled(self, heading: Heading) -> Heading | None:
        """Finds the known stem at one end of the heading. The rest is its label."""
        text, index = heading.stem, heading.index
        bare, unit = _UNIT.sub("", text), "".join(_UNIT.findall(text))
        whole = self._column(text, index)
        has_label_in_brackets = whole and whole.name.isidentifier() and re.search(r"[(\[]", bare)
        if whole and (not has_label_in_brackets or folded(text) in self._stems):
            return replace(heading, column=whole)
        ways = []
        for word in words_of(bare)[1:]:
            before, after = _trimmed(bare[: word.start()]), _trimmed(bare[word.start() :])
            for stem, label in ((before, after), (after, before)):
                full = stem + unit
                if column := self._column(full if folded(full) in self._stems else stem, index):
                    column = replace(column, heading=full)
                    ways.append(replace(heading, stem=full, column=column, label=label))
        best = max(ways, key=_likelihood, default=None)
        return best or (replace(heading, column=whole) if whole else None)

    def _with_numbers_apart(self, headings: list[Heading]) -> list[Heading]:
        """An unknown stem shows itself where several headings differ only by a number or a time,
        or where the user has given several headings for one thing."""
        apart = {one.index: _number_apart(one) for one in headings if not _is_telling(one)}
        sizes = Counter(_plain(one.stem) for one in apart.values())
        for index, one in apart.items():
            if one.label and sizes[_plain(one.stem)] > 1:
                headings[index] = replace(one, column=self._column(one.stem, index))
        return headings

    def _with_choices(self, headings: list[Heading]) -> list[Heading]:
        """What is said of one column holds for its twins for other eyes and numbered visits."""
        chosen: dict[str, list[Heading]] = defaultdict(list)
        for one in headings:
            for reference in (folded(one.text), f"#{one.index + 1}"):
                if name := self._named.get(reference):
                    self.found.add(reference)
                    chosen[name].append(one)
        taken = {one.index for own in chosen.values() for one in own}
        for name, own in chosen.items():
            twins = {_skeleton(one) for one in own} - {""}
            others = [one for one in headings if one.index not in taken and _skeleton(one) in twins]
            if self._answers["eye"]:  # the user is reading one eye's columns at a time
                others = [one for one in others if one.eye in {chosen.eye for chosen in own}]
            # Equal headings can be chosen only by place, and then just those are meant.
            others = [one for one in others if one.text not in {chosen.text for chosen in own}]
            for one in _relabelled([*own, *others]):
                column = self._chosen_column(name, one.stem, one.index)
                implied = one.index not in taken
                headings[one.index] = replace(one, column=column, chosen=True, implied=implied)
        headings = [
            replace(one, chosen=True)
            if one.column and one.name not in chosen and _is_named(one, self._stems)
            else one
            for one in headings
        ]
        settled = {one.name for one in headings if one.chosen}
        settled |= {name for name, reference in self._answers.columns.items() if not reference}
        return [
            replace(one, column=None) if one.name in settled and not one.chosen else one
            for one in headings
        ]


def _is_named(heading: Heading, named: Collection[str]) -> bool:
    """Whether the user named its stem, as `md=Defect` names that of "Defect OD"."""
    return folded(_UNIT.sub("", heading.stem)) in named or folded(heading.stem) in named


def _is_telling(heading: Heading) -> bool:
    """Whether what we know of it is more than a chance word, as "Visit" is in "Visit 2"."""
    return bool(heading.column and (not heading.label or _likelihood(heading)[0]))


def _likelihood(heading: Heading) -> tuple[int, int]:
    """In "Visit 2 date" the stem is the date, and in "Patient MD 2" it is the MD."""
    if heading.is_result:
        rank = 3
    elif heading.name in TIME_COLUMNS:
        rank = 2
    else:
        rank = int(heading.name != "test")
    return rank, len(heading.stem)


def _number_apart(heading: Heading) -> Heading:
    text = heading.text
    if heading.eye:
        words = words_of(text)
        text = _without(text, [w for w in words if fold(w[0]) in {*cells.EYES, *cells.EYE_NOUNS}])
    if dates.readings(text) or cells.parsed(cells.duration, text) is not None:
        return replace(heading, stem=VALUES, label=text, column=None)
    numbers = [word for word in words_of(text) if word[0][0].isdigit()]
    if len(numbers) != 1:
        return replace(heading, stem=text or VALUES, label="") if heading.label else heading
    stem = _without(text, numbers) or VALUES
    return replace(heading, stem=stem, label=numbers[0][0], column=None)


def _skeleton(heading: Heading) -> str:
    """The heading without its eye and the numbers in its label."""
    if heading.stem == VALUES:
        return VALUES
    return _plain(heading.stem) + re.sub(r"\d", "", _plain(heading.label))


def _relabelled(headings: list[Heading]) -> list[Heading]:
    """Gives a heading that is chosen alone no label, and those that differ in words their own."""
    if len({(_plain(one.stem), one.key) for one in headings}) == 1:
        return [replace(one, stem=one.stem if one.eye else one.text, label="") for one in headings]
    if len({_plain(one.stem) for one in headings}) == 1:
        return headings
    words = [[word[0] for word in words_of(f"{one.stem} {one.label}")] for one in headings]
    common = set.intersection(*({*map(fold, own)} for own in words))
    return [
        replace(one, label=" ".join(word for word in own if fold(word) not in common))
        for one, own in zip(headings, words, strict=True)
    ]


def _without(text: str, words: list[re.Match[str]]) -> str:
    for start, end in sorted({word.span() for word in words}, reverse=True):
        text = f"{text[:start].rstrip(' _')} {text[end:].lstrip(' _')}"
    return re.sub(r"[(\[][\s,]*[)\]]", "", text).strip(_EDGES)


def _trimmed(text: str) -> str:
    """Without separators at its ends, nor a bracket whose fellow was cut off."""
    is_balanced = len(re.findall(r"[(\[]", text)) == len(re.findall(r"[)\]]", text))
    return text.strip(_EDGES if is_balanced else _EDGES + "()[]")


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))


def folded(text: str) -> str:
    return " ".join(fold(text).split())
