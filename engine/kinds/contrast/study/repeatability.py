"""Agreement between a condition's first two visits: repeatability and Bland-Altman plots."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.contrast.curves import area_of
from engine.kinds.contrast.study.fitting import METHODS, Study
from engine.writeups import Colour, Heading, Layer, Plot, Table, Writeup

_FEWEST_PAIRS = 3
_COLOURS: dict[str, Colour] = {"independent": "muted", "hierarchical": "accent"}


def repeatability(study: Study) -> Writeup:
    design = study.design
    pairs = np.array(
        [
            [design.places[subject, condition, visit][0] for visit in visits]
            for condition in design.levels("condition")
            if len(visits := design.levels("visit", condition)[:2]) == 2
            for subject in design.arm_of
            if all((subject, condition, visit) in design.places for visit in visits)
        ]
    )
    if len(pairs) < _FEWEST_PAIRS:
        return Writeup(
            "Repeatability", ["It takes two visits in one condition to show repeatability."]
        )
    rows, plots = [], []
    for name, values, usable in _measures(study):
        kept = pairs[usable[pairs].all(axis=1)]
        if len(kept) < _FEWEST_PAIRS:
            continue
        row: dict[str, object] = {"measure": name, "pairs": len(kept)}
        layers = []
        for method, colour in _COLOURS.items():
            first, second = values[method][kept].T
            bias, limit = float((second - first).mean()), float(1.96 * (second - first).std(ddof=1))
            row |= {f"{method}_bias": bias, f"{method}_repeatability": limit}
            row[f"{method}_correlation"] = float(np.corrcoef(first, second)[0, 1])
            middle = (first + second) / 2
            ends = [middle.min(), middle.max()]
            layers.append(
                Layer("cloud", middle, second - first, name=method.capitalize(), colour=colour)
            )
            layers += [
                Layer("dashes", ends, [bias + side * limit] * 2, colour=colour) for side in (-1, 1)
            ]
        rows.append(row)
        plots.append(Plot(name, "Mean of the two", "Second less first", layers))
    shown = {"measure": Heading("Measure"), "pairs": Heading("Pairs")}
    for measure, title in (
        ("repeatability", "Repeatability"),
        ("correlation", "Correlation"),
        ("bias", "Mean change"),
    ):
        shown |= {
            f"hierarchical_{measure}": Heading(title),
            f"independent_{measure}": Heading("independent"),
        }
    ours, theirs = (mean_repeatability(rows, method) for method in METHODS)
    text = [
        f"Retests agree to within {ours:.2f} log units by the hierarchical model, and "
        f"{theirs:.2f} by the independent method.",
        "Repeatability is 1.96 SDs of the difference between a condition's first two visits, "
        "averaged over frequencies; the dashed lines are those limits of agreement. Pooling "
        "flatters it, because both tests shrink towards the subject's own mean. Any treatment "
        "between the visits counts against it.",
    ]
    return Writeup("Repeatability", text, plots, [Table("repeatability", rows, shown)])


def mean_repeatability(rows: Sequence[Mapping[str, object]], method: str) -> float:
    values = [row[f"{method}_repeatability"] for row in rows if row["measure"] != "AULCSF"]
    return float(np.mean(np.array(values, dtype=float)))


def _measures(study: Study) -> list[tuple[str, dict[str, Array], Array]]:
    """Each frequency and AULCSF: its name, each method's value for each test, and which count."""
    protocol = study.design.protocol
    found = [
        (
            f"{frequency:g} cpd",
            {m: means[:, k] for m, means in study.means.items()},
            study.above_floor[:, k],
        )
        for k, frequency in enumerate(protocol.frequencies_cpd)
    ]
    everywhere = np.ones(len(protocol.frequencies_cpd), bool)
    areas = {m: area_of(means, everywhere, protocol) for m, means in study.means.items()}
    if known := {method: area for method, area in areas.items() if area is not None}:
        found.append(("AULCSF", known, np.ones(len(study.responses), bool)))
    return found
