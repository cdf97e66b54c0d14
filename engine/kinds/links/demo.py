"""The demo's simulated patients who have more than one kind of test."""

from collections.abc import Sequence

import numpy as np

from engine.kinds.contrast.demo import letter_tests
from engine.kinds.contrast.kind import CONTRAST
from engine.kinds.contrast.norms import protocol_of
from engine.kinds.demo import Case, Simulation
from engine.kinds.fields.demo.trends import md_series
from engine.kinds.wavefront.demo import wavefronts
from engine.kinds.wavefront.image.quality import Quality
from engine.kinds.wavefront.kind import WAVEFRONT
from engine.kinds.wavefront.modes import Wavefront
from engine.kinds.wavefront.reference import Reference
from engine.kinds.wavefront.simulation import by_mode
from engine.measurements import (
    Eye,
    Measurement,
)

# In µm over 6 mm, as a right eye.
_DECENTRED_ABLATION = by_mode({7: 0.45, 8: 0.9, 12: 0.8, 13: -0.15, 18: -0.08})


def _contrast_loss(sim: Simulation) -> Sequence[Measurement]:
    cataract = np.array([0.3, 0.4, 0.55, 0.7, 0.7, 0.6])
    return [
        *letter_tests(sim, Eye.OD, [0.0, (cataract / 2).tolist(), cataract.tolist()]),
        *letter_tests(sim, Eye.OS, [-0.05] * 3),
        *md_series(sim, Eye.OD, 5, lambda t: -2, 0.3),
        *md_series(sim, Eye.OS, 5, lambda t: -0.5, 0.5),
    ]


def _optics_and_contrast(sim: Simulation) -> Sequence[Measurement]:
    (right,) = wavefronts(sim, Eye.OD, [_DECENTRED_ABLATION], -0.75)
    norm = Reference.of(WAVEFRONT.shipped[0]).norm(4, None, right.refraction)
    frequencies = protocol_of(CONTRAST.shipped[0]).frequencies_cpd
    blur = np.asarray(Quality.of(Wavefront.of(right).at(4), norm).optical_loss(frequencies))
    return [
        right,
        *wavefronts(sim, Eye.OS, [0.0], -0.5),
        *letter_tests(sim, Eye.OD, [(blur + 0.2).tolist()]),
        *letter_tests(sim, Eye.OS, [0.55]),
    ]


CASES = (
    Case(
        5,
        "Contrast loss",
        71,
        "Cataract, right eye",
        "The right eye loses contrast.",
        _contrast_loss,
    ),
    Case(
        14,
        "Optics and contrast",
        58,
        "Previous LASIK; cataract",
        "The right eye loses contrast to a decentred ablation, and 0.2 log units more to scatter. "
        "The left eye's loss is all from scatter, which a wavefront does not show.",
        _optics_and_contrast,
    ),
)
