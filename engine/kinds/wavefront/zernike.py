"""How Zernike modes are numbered and named (OSA, or ANSI Z80.28)."""

import math

HIGHEST_ORDER = 10
MODES = 66  # OSA indices 0 to 65
DEFOCUS, VERTICAL_COMA = 4, 7
FIRST_HIGHER_ORDER = 6
NAMED_MODES = range(6, 21)  # orders 3 to 5

_NAMES = (
    *("Piston", "Vertical tilt", "Horizontal tilt"),
    *("Oblique astigmatism", "Defocus", "Vertical astigmatism"),
    *("Vertical trefoil", "Vertical coma", "Horizontal coma", "Oblique trefoil"),
    *("Oblique tetrafoil", "Oblique astig. II", "Spherical", "Vertical astig. II"),
    *("Vertical tetrafoil", "Vertical pentafoil", "Vertical trefoil II", "Vertical coma II"),
    *("Horizontal coma II", "Oblique trefoil II", "Oblique pentafoil"),
)


def osa_index(n: int, m: int) -> int:
    """For radial order `n` and angular frequency `m`, which is negative for a sine."""
    if abs(m) > n or (n - m) % 2:
        raise ValueError(f"There is no Zernike mode with n = {n} and m = {m}.")
    return (n * (n + 2) + m) // 2


def orders_of(j: int) -> tuple[int, int]:
    n = (math.isqrt(8 * j + 1) - 1) // 2
    return n, 2 * j - n * (n + 2)


def osa_from_noll(j: int) -> int:
    """Noll counts from 1, by rising |m| within an order, and gives even numbers to cosines."""
    n, _ = orders_of(j - 1)
    place = j - 1 - n * (n + 1) // 2
    m = place + (place + n) % 2
    return osa_index(n, -m if j % 2 else m)


def mode_name(j: int) -> str:
    return _NAMES[j] if j < len(_NAMES) else "Z({}, {})".format(*orders_of(j)).replace("-", "−")
