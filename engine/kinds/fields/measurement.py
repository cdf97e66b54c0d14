"""One test of each kind, as every importer returns it and every analysis takes it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar, NamedTuple, TypeAlias

from engine.measurements.basics import Eye, Kind, When
from engine.measurements.labels import label_order
from engine.measurements.zernike import orders_of

STANDARD_PATTERN = "24-2"
HIGHEST_PLAUSIBLE_MD = 5.0
UNRELIABLE_FALSE_POSITIVES = 0.15
NOT_SEEN = -1.0  # not even the brightest stimulus, which is 0 dB

LETTERS = "letters"
LETTER_ALTERNATIVES = 10
QCSF_VALUES = "qcsf values"

ABERROMETRY = "aberrometry"


class Point(NamedTuple):
    """Degrees from fixation as the patient sees them, with right and up positive."""

    x: float
    y: float
    db: float  # sensitivity, or `NOT_SEEN`
    total: float | None = None  # the device's own deviations, in dB
    pattern: float | None = None
    total_p: float | None = None  # the device's probability levels, as fractions
    pattern_p: float | None = None


class MdSource(StrEnum):
    DEVICE = ""
    DEVIATIONS = "MD computed from the file's deviations"
    NORMS = "computed from age norms"


@dataclass(frozen=True)
class FieldTest:
    kind: ClassVar[Kind] = Kind.FIELDS
    label: ClassVar[str] = ""

    eye: Eye
    when: When
    md: float  # dB; loss is negative
    protocol: str = STANDARD_PATTERN  # pattern, with size and device where they are not the usual
    psd: float | None = None  # dB
    iop: float | None = None  # mmHg
    false_positives: float | None = None  # fractions, like the next two
    false_negatives: float | None = None
    fixation_losses: float | None = None
    strategy: str | None = None
    vfi: float | None = None  # per cent
    points: tuple[Point, ...] = ()  # row by row from the top left
    md_source: MdSource = MdSource.DEVICE
    uid: str | None = None  # the device's own name for the test

    @property
    def condition(self) -> str:
        """Keeps a device's MDs and computed ones in separate series."""
        return self.md_source.value

    @property
    def basis(self) -> str | None:
        return self.when.basis

    @property
    def order(self) -> tuple[object, ...]:
        return (self.when.position, str(self.when.time or ""), self.md, repr(self))

    @property
    def default_exclusion(self) -> str | None:
        """Why the test is left out unless someone decides otherwise."""
        if self.false_positives is not None and self.false_positives >= UNRELIABLE_FALSE_POSITIVES:
            return f"{self.false_positives:.0%} false positives"
        return None


class _Labelled:
    """A test that may have a label, or nothing, in place of a time."""

    when: When
    label: str

    @property
    def basis(self) -> str:
        """Age describes the observer here and does not order the tests."""
        return self.when.basis if self.when.basis in ("date", "years") else "test"

    @property
    def occasion(self) -> tuple[float, str, str]:
        position = 0.0 if self.basis == "test" else self.when.position
        return (position, str(self.when.time or ""), label_order(self.label))


class Trial(NamedTuple):
    frequency_cpd: float
    contrast: float  # a fraction
    correct: bool


class Value(NamedTuple):
    """A chart's score or a device's estimate."""

    frequency_cpd: float
    log_cs: float
    sd: float = 0.0  # zero where none was given


@dataclass(frozen=True)
class ContrastTest(_Labelled):
    """Holds trials or, with no alternatives, values."""

    kind: ClassVar[Kind] = Kind.CONTRAST
    default_exclusion: ClassVar[None] = None

    eye: Eye
    when: When
    trials: tuple[Trial, ...]  # sorted, so that the order of a file's rows changes nothing
    protocol: str = LETTERS
    alternatives: int = LETTER_ALTERNATIVES
    condition: str = ""
    label: str = ""  # the file's `test` column
    values: tuple[Value, ...] = ()
    arm: str | None = None  # of a study

    @property
    def responses(self) -> tuple[Trial, ...] | tuple[Value, ...]:
        return self.trials or self.values

    @property
    def order(self) -> tuple[object, ...]:
        return (*self.occasion, self.trials, self.values)


class Coefficient(NamedTuple):
    mode: int  # the OSA index
    microns: float


@dataclass(frozen=True)
class WavefrontTest(_Labelled):
    kind: ClassVar[Kind] = Kind.WAVEFRONT
    protocol: ClassVar[str] = ABERROMETRY
    condition: ClassVar[str] = ""

    eye: Eye
    when: When
    pupil_mm: float  # the diameter that the coefficients describe
    coefficients: tuple[Coefficient, ...]  # sorted by mode, in the eye's own frame
    refraction: float | None = None  # spherical equivalent, in dioptres
    label: str = ""  # the file's `test` column

    @property
    def order(self) -> tuple[object, ...]:
        return (*self.occasion, self.when.age or 0.0, self.pupil_mm, self.coefficients)

    @property
    def default_exclusion(self) -> str | None:
        """A failed measurement is never analysed, even if someone puts it back in use."""
        if not any(microns for mode, microns in self.coefficients if orders_of(mode)[0] > 1):
            return "failed measurement (all zeros)"
        return None


Test: TypeAlias = FieldTest | ContrastTest | WavefrontTest
