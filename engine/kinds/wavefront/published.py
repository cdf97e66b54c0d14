"""Published sizes of healthy eyes' aberrations, for pupils wider than a reference reaches.

Salmon and van de Pol (J Cataract Refract Surg 2006;32:2064) pooled 2,560 eyes from ten laboratories
at 6 mm. Thibos and colleagues (J Opt Soc Am A 2002;19:2329) give a mean and an SD at 4.5 and 6 mm.
Between these, log RMS is taken as straight in pupil size (Applegate, J Opt Soc Am A 2007;24:578).
"""

import math
from dataclasses import dataclass

from engine.kinds.wavefront.modes import SPHERICAL, Wavefront
from engine.kinds.wavefront.reference import Coverage

SMALLEST_MM, LARGEST_MM = 4.5, 6.0

_POOLED_MEAN_RMS, _POOLED_MEAN_SPHERICAL = 0.33, 0.13  # µm at 6 mm, without sign
_GROWTH = 0.279 / 0.125  # of the mean RMS, from the smallest pupil to the largest
_LOG_SD = math.sqrt(math.log(1 + (0.121 / 0.279) ** 2))  # of RMS, taken as log-normal
_CLOSE_MM = 0.5  # a reference this close to a pupil describes it well enough


def typical_rms(pupil_mm: float) -> float:
    """The median. Beyond the largest pupil it stays at that pupil's."""
    short = (LARGEST_MM - min(pupil_mm, LARGEST_MM)) / (LARGEST_MM - SMALLEST_MM)
    return _POOLED_MEAN_RMS * math.exp(-(_LOG_SD**2) / 2) / float(_GROWTH**short)


def is_needed(pupil_mm: float, coverage: Coverage) -> bool:
    return min(pupil_mm, LARGEST_MM) >= max(SMALLEST_MM, coverage.pupils_mm[-1] + _CLOSE_MM)


@dataclass(frozen=True)
class Size:
    """One measure in µm, with the limits beyond which it is borderline and outside normal."""

    name: str
    pupil_mm: float
    microns: float
    limits: tuple[float, float]

    @property
    def grade(self) -> int:
        return sum(self.microns > limit for limit in self.limits)


def sizes_of(wavefront: Wavefront) -> list[Size]:
    """The RMS comes first. Spherical aberration follows, as a central zone hardly shows it."""
    wide = wavefront.at(min(wavefront.pupil_mm, LARGEST_MM))
    typical, pupil_mm = typical_rms(wide.pupil_mm), wide.pupil_mm
    spherical = _POOLED_MEAN_SPHERICAL * (pupil_mm / LARGEST_MM) ** 4
    at_95, at_99 = (typical * math.exp(z * _LOG_SD) for z in (1.645, 2.326))
    return [
        Size("higher-order RMS", pupil_mm, wide.rms() or 0, (at_95, at_99)),
        Size(
            "spherical aberration",
            pupil_mm,
            wide.rms(SPHERICAL) or 0,
            (3 * spherical, 4 * spherical),
        ),
    ]
