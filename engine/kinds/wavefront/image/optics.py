"""What higher-order aberrations do to an image: Fourier optics at one wavelength.

Cylinder is taken as corrected, and sphere as whatever gives the best focus.
"""

import math
from functools import lru_cache

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.wavefront.modes import Wavefront, mode_at
from engine.kinds.wavefront.zernike import DEFOCUS

WAVELENGTH_MICRONS = 0.555

_SIZES = (64, 128, 256, 512)  # samples across the pupil
_DIRECTIONS = np.linspace(0, np.pi, 24, endpoint=False)
_FOCUS_CPD = np.linspace(1, 30, 15)  # best focus has the highest mean transfer over these
_ARCMIN = 60 * 180 / np.pi


def cutoff_cpd(pupil_mm: float) -> float:
    return math.radians(1000 * pupil_mm / WAVELENGTH_MICRONS)


def diffraction_limit(pupil_mm: float, frequencies_cpd: Array) -> Array:
    share = np.minimum(frequencies_cpd / cutoff_cpd(pupil_mm), 1)
    return 2 / np.pi * (np.arccos(share) - share * np.sqrt(1 - share**2))


def height_map(wavefront: Wavefront, size: int = 128) -> Array:
    """In µm as one faces the eye, with the top row first and NaN outside the pupil."""
    heights = _heights(wavefront.higher_orders[None], size)[0]
    return np.where(_aperture(size) > 0, heights, np.nan)[::-1]


def blur_arcmin(wavefront: Wavefront) -> float:
    """The radius within which nine tenths of the rays land."""
    slopes = _slopes(wavefront.higher_orders[None])
    return float(np.quantile(slopes, 0.9)) / (1000 * wavefront.pupil_mm) * _ARCMIN


def point_spread(wavefront: Wavefront, width_arcmin: float, pixels: int = 160) -> Array:
    """A point of light as the patient sees it, top row first. A perfect eye's peak is 1."""
    microns = at_best_focus(wavefront.higher_orders[None], wavefront.pupil_mm)
    widths = width_arcmin / _ARCMIN * 1000 * wavefront.pupil_mm / WAVELENGTH_MICRONS
    size = _size_for(microns, least=max(128, widths))
    # Only the angles that are shown are transformed.
    cycles = np.outer(np.linspace(0.5, -0.5, pixels) * widths, _axis(size) / 2)
    kernel = np.exp(-2j * np.pi * cycles)
    return np.abs(kernel @ _pupil(microns, size)[0] @ kernel.T / _aperture(size).sum()) ** 2


def at_best_focus(higher_orders: Array, pupil_mm: float) -> Array:
    """Adds to each row of coefficients the defocus that suits it best."""
    is_alone, rows = len(higher_orders) == 1, np.arange(len(higher_orders))
    size = min(_size_for(higher_orders, least=64), 128) if is_alone else 32
    # Several foci can be locally best, but the very best lies within three times the RMS.
    reach = np.linalg.norm(higher_orders, axis=1) * (3 if is_alone else 2)
    steps = np.linspace(-1, 1, 31 if is_alone else 7)
    tried = np.repeat(higher_orders[:, None], len(steps), axis=1)
    tried[:, :, DEFOCUS] = np.outer(reach, steps)
    transfer = modulation_transfer(np.concatenate([*tried]), pupil_mm, _FOCUS_CPD, size)
    merit = transfer.mean(axis=1).reshape(len(rows), -1)
    best = merit.argmax(axis=1).clip(1, len(steps) - 2)
    left, middle, right = (merit[rows, best + side] for side in (-1, 0, 1))
    vertex = (right - left) / 2 / np.maximum(2 * middle - left - right, 1e-9)
    focused = higher_orders.copy()
    focused[:, DEFOCUS] = reach * (steps[best] + vertex.clip(-1, 1) * (steps[1] - steps[0]))
    return focused


def modulation_transfer(
    microns: Array, pupil_mm: float, frequencies_cpd: Array, size: int | None = None
) -> Array:
    """For each row of coefficients, the mean over the directions of a grating."""
    from scipy import fft
    from scipy.ndimage import map_coordinates

    size = size or _size_for(microns, least=256)
    shifts = size * np.minimum(frequencies_cpd / cutoff_cpd(pupil_mm), 1)
    places = [np.outer(shifts, turn(_DIRECTIONS)) for turn in (np.sin, np.cos)]
    padded = fft.next_fast_len(size + math.ceil(shifts.max()) + 1)
    found = []
    for pupil in _pupil(microns, size):
        transfer = np.abs(fft.ifft2(np.abs(fft.fft2(pupil, (padded, padded))) ** 2))
        transfer[0, 0] = _aperture(size).sum()  # partly open samples count in full at no shift
        sampled = map_coordinates(transfer, places, order=1, mode="grid-wrap")
        found.append(sampled.mean(axis=1) / transfer[0, 0])
    return np.array(found)


def _size_for(microns: Array, least: float) -> int:
    """Enough samples that the phase moves by under half a wave between any two."""
    needed = max(least, 2 * _slopes(microns).max() / WAVELENGTH_MICRONS)
    return next((size for size in _SIZES if size >= needed), _SIZES[-1])


def _slopes(microns: Array) -> Array:
    """In µm for each diameter of the pupil."""
    size = _SIZES[0]
    slopes = np.hypot(*np.gradient(_heights(microns, size), 1 / size, axis=(1, 2)))
    return slopes[:, _aperture(size) == 1]


def _pupil(microns: Array, size: int) -> Array:
    phases = (2 * np.pi / WAVELENGTH_MICRONS * _heights(microns, size)).astype(np.float32)
    return _aperture(size) * (np.cos(phases) + 1j * np.sin(phases))


def _heights(microns: Array, size: int) -> Array:
    modes = np.flatnonzero(microns.any(axis=0)).tolist()
    basis = np.reshape([_mode(j, size) for j in modes], (len(modes), size * size))
    return (microns[:, modes] @ basis).reshape(-1, size, size)


def _axis(size: int) -> Array:
    return (2 * np.arange(size) + 1) / size - 1


@lru_cache(maxsize=128)
def _mode(j: int, size: int) -> Array:
    return mode_at(j, *np.meshgrid(_axis(size), _axis(size))).astype(np.float32)


@lru_cache(maxsize=8)
def _aperture(size: int) -> Array:
    """The open share of each sample."""
    radius = np.hypot(*np.meshgrid(_axis(size), _axis(size)))
    return (0.5 + (1 - radius) * size / 2).clip(0, 1).astype(np.float32)
