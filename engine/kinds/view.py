"""One series with its prior and its result: what every screen, report and export reads."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Generic, Self, TypeAlias, TypeVar

from engine.errors import FitError, FitFailure
from engine.inference.priors import Prior, PriorLabel
from engine.measurements import Eye, Measurement, Series
from engine.summary import (
    UPDATING,
    Concern,
    Headline,
    Remark,
    SharedVerdict,
    Summary,
    failed,
    in_words,
)
from engine.tasks import Task

T = TypeVar("T", bound=Measurement, covariant=True)
R = TypeVar("R", covariant=True)
V = TypeVar("V", bound="AnyView")

Row: TypeAlias = dict[str, object]

_COURSE_TESTS = 20


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """How the analysis of one series ended: with a result or with a failure."""

    fingerprint: str  # of the series
    prior: PriorLabel | None
    result: R | None
    failure: FitFailure | None = None


class Viewpoint:
    """A user's choice of what to look at, such as an earlier test. It changes no stored result."""


@dataclass(frozen=True, eq=False)
class EyeView(ABC, Generic[T, R]):
    """Each kind's subclass says how its result is computed, worded and exported."""

    series: Series[T]
    prior: Prior | None = None
    outcome: Outcome[R] | None = None  # None until the series is analysed, or while that is stale

    @abstractmethod
    def compute(self, scratch: Path) -> Task[R]:
        """Analyses the series, with working files under `scratch`. It may raise FitError."""

    def refinement(self) -> Task[R] | None:
        """Slower work that completes the result, which is shown meanwhile. It must not start
        until it is driven."""
        return None

    @abstractmethod
    def result_headline(self) -> Headline: ...

    @abstractmethod
    def result_summary(self) -> Summary: ...

    @abstractmethod
    def result_rows(self, table: str) -> list[Row]:
        """The rows of one of the kind's tables, but for the cells that `series_cells` gives."""

    def series_cells(self) -> Row:
        """The cells that tell this series from the eye's others in an export."""
        return {}

    def course(self) -> Iterable[tuple[T, float]]:
        """Each test's height on the worklist's small plot. A fall of 1 fills it, and is bad."""
        return ()

    def warning(self) -> str:
        """A doubt about the tests themselves, which must go wherever their result goes."""
        return ""

    def notes(self) -> list[str]:
        """What the `estimate` command says beside its table."""
        return []

    def among(self, views: Sequence["AnyView"]) -> Self:
        """The view as it reads beside the rest of the patient's, such as the other eye's."""
        return self

    def prepare_drawing(self, pair: "EyePair[AnyView]") -> None:
        """Works out and keeps whatever is slow in its figure. A worker calls it before drawing."""

    def seen_from(self, viewpoint: Viewpoint) -> Self:
        """The view under one of its own kind's viewpoints. Any other leaves it as it is."""
        return self

    # The rest is the same for every kind.

    @property
    def result(self) -> R | None:
        return self.outcome.result if self.outcome else None

    @property
    def sure_result(self) -> R:
        """For the methods above whose names begin with `result`, and for `course`."""
        if self.result is None:
            raise ValueError("This series has no result.")
        return self.result

    @property
    def sure_prior(self) -> Prior:
        """For a kind whose every series has a prior."""
        if self.prior is None:
            raise ValueError("This series has no prior.")
        return self.prior

    def analysed(self, scratch: Path) -> Task[Self]:
        return self._ending(self.compute(scratch))

    def refined(self) -> Task[Self] | None:
        task = None if self.result is None else self.refinement()
        return self._ending(task) if task else None

    @cached_property
    def headline(self) -> Headline:
        series = self.series
        if self.outcome is None:
            return Headline(series.key.eye, SharedVerdict.UPDATING, Concern.UNKNOWN)
        if self.result is None:
            return Headline(series.key.eye, SharedVerdict.FAILED, Concern.WATCH)
        course = [
            (index if test.basis == "test" else round(series.years_at(test.when), 2), round(y, 3))
            for index, (test, y) in enumerate(list(self.course())[-_COURSE_TESTS:])
        ]
        return replace(self.result_headline(), course=tuple(course))

    @cached_property
    def summary(self) -> Summary:
        if self.outcome is None:
            return UPDATING
        if self.outcome.failure:
            return failed(str(self.outcome.failure))
        summary, prior = self.result_summary(), self.outcome.prior
        if prior and prior.protocol != self.series.key.protocol:
            text = f"Fitted to {prior.protocol} tests, not to {self.series.key.protocol}."
            return replace(summary, remarks=(*summary.remarks, Remark("Prior", text)))
        return summary

    def rows(self, patient_id: str, table: str) -> list[Row]:
        """A failed fit has one row, with a verdict and no numbers."""
        shared: Row = {"patient": patient_id, "eye": self.series.key.eye, **self.series_cells()}
        if self.outcome and (prior := self.outcome.prior):
            shared |= {"model": prior.model, "prior": prior.id}
        if self.result is None:
            return [{**shared, "verdict": SharedVerdict.FAILED}]
        return [{**shared, **row} for row in self.result_rows(table)]

    def _ending(self, task: Task[R]) -> Task[Self]:
        result = failure = None
        try:
            result = yield from task
        except FitError as error:
            failure = error.failure
        label = self.prior.label if self.prior else None
        return replace(self, outcome=Outcome(self.series.fingerprint, label, result, failure))


AnyView: TypeAlias = EyeView[Measurement, object]  # a view of any kind, with nothing unchecked
V_co = TypeVar("V_co", bound=AnyView, covariant=True)


def narrowed(view: AnyView, view_type: type[V]) -> V:
    """Checks that a view is of one kind, and says so to the type checker."""
    if not isinstance(view, view_type):
        raise TypeError(f"A {type(view).__name__} is not a {view_type.__name__}.")
    return view


@dataclass(frozen=True, eq=False)
class EyePair(Generic[V_co]):
    """The right and left eye's series of one protocol: a page of the screen, and of the report."""

    key: tuple[str, ...]  # tells it from the chart's other pairs, as its title may not
    title: str
    eyes: Mapping[Eye, V_co | None]  # right and left, or both together

    @property
    def present(self) -> list[V_co]:
        return [view for view in self.eyes.values() if view]

    @property
    def concern(self) -> Concern:
        return max(view.headline.concern for view in self.present)

    def of_type(self, view_type: type[V]) -> "EyePair[V]":
        eyes = {eye: narrowed(view, view_type) if view else None for eye, view in self.eyes.items()}
        return EyePair(self.key, self.title, eyes)

    def seen_from(self, viewpoint: Viewpoint) -> Self:
        eyes = {eye: view.seen_from(viewpoint) if view else None for eye, view in self.eyes.items()}
        return replace(self, eyes=eyes)


def _named_exactly(pair: EyePair[V]) -> EyePair[V]:
    """Tells apart two pairs whose titles read the same, by quoting their names as recorded."""
    binocular, protocol, condition = pair.key
    parts = [f"Protocol “{protocol}”", f"condition “{condition}”" if condition else "", binocular]
    return replace(pair, title=", ".join(filter(None, parts)))


def in_pairs(views: Sequence[V], title_of: Callable[[str, str], str]) -> list[EyePair[V]]:
    """Sets each right eye's series beside the left eye's that it can be compared with.

    `title_of` names a protocol and a condition. The most worrying pair comes first, then the most
    tested.
    """

    def family(view: V) -> tuple[Eye, str, str]:
        eye, _, condition = view.series.key
        return eye, view.series.entries[0].test.series_protocol, condition

    sizes = Counter(map(family, views))
    groups: dict[tuple[str, ...], list[V]] = defaultdict(list)
    for view in views:
        eye, protocol, condition = family(view)
        # Where an eye has several series of one family, each goes by its own protocol.
        if any(sizes[other, protocol, condition] > 1 for other in Eye):
            protocol = view.series.key.protocol
        groups["binocular" if eye is Eye.OU else "", protocol, condition].append(view)
    pairs = []
    for key, own in groups.items():
        binocular, _, condition = key
        protocols = sorted({protocol for view in own for protocol in view.series.protocols})
        title = ", ".join(filter(None, [title_of(in_words(protocols), condition), binocular]))
        eyes: dict[Eye, V | None] = dict.fromkeys([Eye.OU] if binocular else [Eye.OD, Eye.OS])
        pairs.append(EyePair(key, title, eyes | {view.series.key.eye: view for view in own}))
    titles = Counter(pair.title for pair in pairs)
    return sorted(
        (_named_exactly(pair) if titles[pair.title] > 1 else pair for pair in pairs),
        key=lambda pair: (
            -max(pair.concern, Concern.UNKNOWN),
            -sum(len(view.series.entries) for view in pair.present),
        ),
    )
