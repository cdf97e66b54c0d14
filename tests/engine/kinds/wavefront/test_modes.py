import numpy as np
import pytest
from scipy.special import eval_jacobi, j1

from engine.kinds.wavefront.image import optics
from engine.kinds.wavefront.modes import (
    Wavefront,
    mirror,
    mode_at,
    radial,
    refraction_of,
    rescaling,
)
from engine.kinds.wavefront.simulation import by_mode
from engine.kinds.wavefront.zernike import MODES, orders_of, osa_from_noll, osa_index
from engine.measurements import Eye
from tests.wavefronts import basis, disc, refitted, wavefront_test

MICRONS = np.random.default_rng(0).normal(size=MODES)


def test_indices_follow_the_published_tables():
    assert [osa_index(*orders_of(j)) for j in range(MODES)] == list(range(MODES))
    assert [orders_of(j) for j in (3, 7, 12, 20)] == [(2, -2), (3, -1), (4, 0), (5, 5)]
    noll = [0, 2, 1, 4, 3, 5, 7, 8, 6, 9, 12, 13, 11, 14, 10, 18, 17, 19, 16, 20, 15, 24]
    assert [osa_from_noll(j) for j in range(1, 23)] == noll
    with pytest.raises(ValueError, match="no Zernike mode"):
        osa_index(3, 2)


def test_modes_are_jacobi_polynomials_of_unit_rms():
    nodes, weights = np.polynomial.legendre.leggauss(12)
    rho, angle = np.sqrt((nodes + 1) / 2), np.arange(32) * np.pi / 16
    for n, m in map(orders_of, range(MODES)):
        jacobi = rho ** abs(m) * eval_jacobi((n - abs(m)) // 2, 0, abs(m), 2 * rho**2 - 1)
        assert radial(n, m, rho) == pytest.approx(jacobi, abs=1e-11)
    modes = basis(np.outer(rho, np.cos(angle)).ravel(), np.outer(rho, np.sin(angle)).ravel())
    gram = modes.T @ (np.repeat(weights, 32)[:, None] * modes) / 64
    assert gram == pytest.approx(np.eye(MODES), abs=1e-10)
    assert mode_at(7, np.array(0), np.array(1)) == pytest.approx(np.sqrt(8))


@pytest.mark.parametrize("ratio", [0.4, 2 / 3, 0.97])
def test_rescaling_matches_a_refit(ratio):
    assert rescaling(ratio) @ MICRONS == pytest.approx(refitted(MICRONS, ratio), abs=1e-10)


def test_a_pupil_is_never_enlarged():
    with pytest.raises(ValueError, match="never extrapolated"):
        Wavefront(4, MICRONS).at(4.01)


def test_mirroring_turns_the_wavefront_left_to_right():
    x, y = disc(50)
    assert basis(x, y) @ (MICRONS * mirror(Eye.OS)) == pytest.approx(basis(-x, y) @ MICRONS)


def test_refraction_comes_from_defocus_only_where_none_is_recorded():
    assert refraction_of(wavefront_test({4: 1.0})) == pytest.approx(-np.sqrt(3))
    assert refraction_of(wavefront_test({4: 1.0}, refraction=0.0)) == 0
    assert refraction_of(wavefront_test({4: 0.0, 7: 0.1})) is None


@pytest.mark.parametrize("pupil_mm", [2, 4, 7])
def test_a_perfect_eye_is_limited_by_diffraction(pupil_mm):
    frequencies, perfect = np.linspace(0, 130, 27), np.zeros(MODES)
    share = np.minimum(frequencies * 180 / np.pi * 555e-6 / pupil_mm, 1)
    formula = (2 * np.arccos(share) - np.sin(2 * np.arccos(share))) / np.pi
    found = optics.modulation_transfer(perfect[None], pupil_mm, frequencies)[0]
    assert found == pytest.approx(formula, abs=1e-3)
    assert optics.diffraction_limit(pupil_mm, frequencies) == pytest.approx(formula)
    axis = np.radians(np.linspace(-2, 2, 40) / 60)
    u = np.pi * pupil_mm / 555e-6 * np.hypot(*np.meshgrid(axis, axis))
    light = optics.point_spread(Wavefront(pupil_mm, perfect), 4, 40)
    assert light == pytest.approx((2 * j1(u) / u) ** 2, abs=1e-3)


def test_modulation_transfer_matches_the_integral_over_two_shifted_pupils():
    microns, shift = by_mode({12: 0.3}), 2 * 10 / optics.cutoff_cpd(5)
    x, y = np.meshgrid(*[np.linspace(-1, 1, 500)] * 2)
    inside = np.hypot(np.abs(x) + shift / 2, y) < 1
    path = 0.3 * (mode_at(12, x + shift / 2, y) - mode_at(12, x - shift / 2, y))
    integral = np.exp(2j * np.pi * path[inside] / 0.555).sum() / (np.hypot(x, y) < 1).sum()
    found = optics.modulation_transfer(microns[None], 5, np.array([10.0]))
    assert found[0, 0] == pytest.approx(abs(integral), abs=3e-3)


@pytest.mark.parametrize(("mode", "down", "right"), [(7, 1, 0), (8, 0, 1)])
def test_the_patient_sees_the_tail_of_coma_towards_the_cone(mode, down, right):
    """Negative coma is a cone below the centre, or to the patient's right."""
    wavefront = Wavefront(4, by_mode({mode: -0.5}))
    light, heights = optics.point_spread(wavefront, 40), optics.height_map(wavefront)
    peak, places = np.unravel_index(light.argmax(), light.shape), np.indices(light.shape)
    tail = (places * light).sum(axis=(1, 2)) / light.sum() - peak
    assert np.trunc(tail / 5).clip(-1, 1).tolist() == [down, right]
    assert heights[64 + 30 * down, 64 - 30 * right] == pytest.approx(-0.89, abs=0.01)
