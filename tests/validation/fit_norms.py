"""Fits resources/norms/fields.json and prints its calibration: python -m tests.validation.fit_norms

Each control counts once, however many tests they took.
"""

import json

import numpy as np
import pandas as pd

from engine.kinds.fields.grids import BLIND_SPOT, GRIDS
from engine.kinds.fields.normals import LEVELS, NORMS, REFERENCE_AGE, general_height
from tests.support import DATA, print_table

CREDIT = (
    "Fitted to the healthy controls of the R package visualFields 1.0.7 "
    "(Marin-Franch and Swanson; Apache-2.0)."
)
COLUMNS = f"x, y, dB at age {REFERENCE_AGE}, dB a year, SD, total and pattern limits at {LEVELS}"
FOLDS = 10


def controls(pattern):
    table = pd.read_csv(DATA / "fields" / f"healthy_{pattern}.csv")
    kept = [place not in BLIND_SPOT for place in GRIDS[pattern]]
    db = table.filter(regex=r"^l\d").to_numpy(float)[:, kept]
    return np.array(GRIDS[pattern])[kept], table.id.to_numpy(), table.age.to_numpy(float), db


def smooth(design, values):
    return design @ np.linalg.lstsq(design, values, rcond=None)[0]


def pattern_deviations(total):
    return total - np.array([general_height(row) for row in total])[:, None]


def limits(deviations, weights, surface):
    """Pooled quantiles of deviations scaled by a smooth SD, since one point has too few tails."""
    centre = np.average(deviations.mean(1), weights=weights)
    variance = np.average((deviations - centre) ** 2, axis=0, weights=weights)
    sd = np.exp(smooth(surface, np.log(variance) / 2))
    each = np.broadcast_to(weights[:, None], deviations.shape)
    scaled = np.quantile((deviations - centre) / sd, LEVELS, weights=each, method="inverted_cdf")
    return sd, centre + sd[:, None] * scaled


def fit(places, people, ages, db):
    """A mean for each point, with ageing that is straight in age and in eccentricity."""
    weights = 1 / pd.Series(people).map(pd.Series(people).value_counts()).to_numpy()
    x, y = places.T
    radius, years = np.hypot(x, y), ages - REFERENCE_AGE
    slopes = np.polyfit(years, db, 1, w=np.sqrt(weights))[0]
    slopes = smooth(np.column_stack([np.ones_like(x), radius]), slopes)
    means = np.average(db - np.outer(years, slopes), axis=0, weights=weights)
    total = db - means - np.outer(years, slopes)
    surface = np.column_stack([np.ones_like(x), x, y, radius, radius**2])
    sd, total_limits = limits(total, weights, surface)
    return means, slopes, sd, total_limits, limits(pattern_deviations(total), weights, surface)[1]


def calibration(pattern):
    """The share of left-out controls' points beyond each limit."""
    places, people, ages, db = controls(pattern)
    folds = np.unique(people, return_inverse=True)[1] % FOLDS
    beyond = np.empty((len(db), 2, len(LEVELS)))
    for fold in range(FOLDS):
        out = folds == fold
        means, slopes, _, *both = fit(places, people[~out], ages[~out], db[~out])
        total = db[out] - means - np.outer(ages[out] - REFERENCE_AGE, slopes)
        for kind, deviations in enumerate((total, pattern_deviations(total))):
            beyond[out, kind] = (deviations[..., None] < both[kind]).mean(1)
    shares = np.mean([beyond[people == person].mean(0) for person in np.unique(people)], axis=0)
    for name, row in zip(("Total", "Pattern"), shares, strict=True):
        cells = {f"{p:.1%}": f"{share:.1%}" for p, share in zip(LEVELS, row, strict=True)}
        yield {"Pattern": pattern, "Deviation": name, **cells}


def main():
    parts = [f'"credit": {json.dumps(CREDIT)}', f'"columns": {json.dumps(COLUMNS)}']
    for pattern in ("24-2", "10-2"):
        places, *tests = controls(pattern)
        columns = [*places.T, *fit(places, *tests)]
        rounded = [c.round(n).tolist() for c, n in zip(columns, (0, 0, 2, 4, 2, 2, 2), strict=True)]
        rows = ",\n".join(json.dumps(row) for row in zip(*rounded, strict=True))
        parts.append(f'"{pattern}": [\n{rows}\n]')
    NORMS.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")
    print_table([*calibration("24-2"), *calibration("10-2")])


if __name__ == "__main__":
    main()
