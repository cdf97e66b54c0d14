"""The paper's first two steps: descriptive statistics, and each mode's simple regressions."""

from collections.abc import Sequence

import numpy as np

from engine.inference.arrays import Array
from engine.kinds.wavefront.naming import UNITS, modes_in_words, orders_in_words
from engine.kinds.wavefront.population.cohort import Sample
from engine.kinds.wavefront.population.lines import least_squares
from engine.kinds.wavefront.zernike import VERTICAL_COMA, mode_name
from engine.summary import count, in_words, raised
from engine.writeups import Heading, Layer, Plot, Table, Writeup

BY_PATIENT = "Intervals and P values count a patient's two eyes as one unit."
NAMED = {"mode": Heading("OSA"), "name": Heading("Mode")}
INTERVAL = {"low": Heading("95% from", 4), "high": Heading("95% to", 4)}
P_VALUE = {"p": Heading("P", p_value=True)}

_AXES = {"age": "Age (years)", "refraction": "Refraction (D)", "pupil": "Pupil (mm)"}
_MOST_DRAWN = 1500


def axis_of(covariate: str) -> str:
    return _AXES[covariate]


def named(mode: int) -> dict[str, object]:
    return {"mode": mode, "name": mode_name(mode)}


def by_mode(title: str, y_title: str, modes: Sequence[int], layers: Sequence[Layer]) -> Plot:
    return Plot(title, "OSA index", y_title, layers, x_ticks=[(j, str(j)) for j in modes])


def cloud(x: Array, y: Array) -> Layer:
    step = -(-len(x) // _MOST_DRAWN)
    return Layer("cloud", x[::step], y[::step], colour="muted")


def place_of(mode: int | None, sample: Sample) -> int:
    """The mode to draw; by default vertical coma, as in the paper."""
    return next((sample.modes.index(j) for j in (mode, VERTICAL_COMA) if j in sample.modes), 0)


def adjustment_of(sample: Sample) -> str:
    if sample.pupils_vary:
        return "Values are adjusted for pupil size by the residuals from a regression on it."
    return f"Every pupil is {sample.eyes.pupil_mm[0]:g} mm, so adjusting only removes each mean."


def describe(sample: Sample) -> Writeup:
    values, eyes = sample.values, sample.eyes
    means, sds = values.mean(axis=0), values.std(axis=0, ddof=1)
    level = least_squares(np.empty((len(eyes), 0)), values, eyes.patient)
    per_mm = least_squares(eyes.pupil_mm[:, None], values, eyes.patient).value[1]
    rows = [
        named(mode)
        | level.row(0, place, "mean")
        | {"sd": float(sds[place]), "median": float(np.median(values[:, place]))}
        | {"per_mm_of_pupil": float(per_mm[place]) if sample.pupils_vary else None}
        | {"adjusted_sd": float(sample.adjusted[:, place].std(ddof=1))}
        for place, mode in enumerate(sample.modes)
    ]
    shown = NAMED | {"mean": Heading("Mean (µm)", 4)}
    shown |= INTERVAL | {"sd": Heading("SD", 4), "median": Heading("Median", 4)}
    shown |= {"per_mm_of_pupil": Heading("Per mm of pupil", 4)}
    shown |= {"adjusted_sd": Heading("Adjusted SD", 4)}
    widest = [sample.modes[place] for place in np.argsort(-sds)[:2]]
    text = [
        f"{eyes.size}, with {orders_in_words(sample.modes)}. "
        f"The widest spread is in {modes_in_words(widest)}.",
        "Each eye counts once, by its latest sound test, and left eyes are mirrored. Values are "
        f"over each eye's measured pupil. {BY_PATIENT}",
        "Where no refraction is recorded, it comes from defocus.",
    ]
    if dropped := len(sample.whole) - len(eyes):
        text[-1] += f" Left out for a missing mode, age or refraction: {count(dropped, 'eye')}."
    counts, edges = np.histogram(np.linalg.norm(values, axis=1), 30)
    layers = [
        Layer("whiskers", sample.modes, means - sds, means + sds),
        Layer("points", sample.modes, means),
    ]
    plots = [
        by_mode("Mean and SD of each mode", "µm", sample.modes, layers),
        Plot("RMS of these modes", "µm", "Eyes", [Layer("bars", edges, counts)]),
    ]
    tables = [Table("modes", rows, shown), _characteristics(sample)]
    return Writeup("Descriptive statistics", text, plots, tables)


def regressions(sample: Sample, mode: int | None = None) -> Writeup:
    """Each mode on one covariate at a time, as measured and after the pupil adjustment."""
    sample.require_trends()
    drawn, patient = place_of(mode, sample), sample.eyes.patient
    rows, plots, findings = [], [], []
    predictors = dict(zip(sample.covariates, sample.traits.T, strict=True))
    predictors |= {"pupil": sample.eyes.pupil_mm} if sample.pupils_vary else {}
    for name, x in predictors.items():
        raw, adjusted = (
            least_squares(x[:, None], y, patient) for y in (sample.values, sample.adjusted)
        )
        own = [raw.row(1, place) for place in range(len(sample.modes))]
        corrected = _holm([p if isinstance(p := row["p"], float) else 1.0 for row in own])
        for place, row in enumerate(own):
            row |= {"p_holm": corrected[place], "intercept": float(raw.value[0, place])}
            row["adjusted_slope"] = None if name == "pupil" else float(adjusted.value[1, place])
            rows.append(named(sample.modes[place]) | {"covariate": name} | row)
        if name in UNITS:
            clear = [j for j, p in zip(sample.modes, corrected, strict=True) if p < 0.05]
            findings.append(f"{raised(name)}: {modes_in_words(clear, 5) if clear else 'none'}.")
        ends = np.array([x.min(), x.max()])
        line = Layer("line", ends, raw.value[0, drawn] + raw.value[1, drawn] * ends)
        title = f"{mode_name(sample.modes[drawn])} against {name}"
        plots.append(Plot(title, axis_of(name), "µm", [cloud(x, sample.values[:, drawn]), line]))
    shown = {"name": Heading("Mode"), "covariate": Heading("On"), "slope": Heading("Slope", 4)}
    shown |= INTERVAL | P_VALUE | {"p_holm": Heading("P, Holm", p_value=True)}
    shown |= {"adjusted_slope": Heading("Pupil-adjusted slope", 4)}
    text = [
        f"Modes with a clear trend. {' '.join(findings)}",
        f"{sample.eyes.size}. Slopes are in µm for each year, dioptre or millimetre. Clear means "
        f"P < 0.05 after Holm's allowance for {count(len(sample.modes), 'mode')}. {BY_PATIENT}",
        "Slopes are of the values as measured. The last column repeats each for the residuals "
        "from a regression on pupil size.",
    ]
    if lacking := [name for name in UNITS if name not in sample.covariates]:
        text[-1] += f" There is no regression on {in_words(lacking)}, which these eyes lack."
    return Writeup("Regressions", text, plots, [Table("regressions", rows, shown)])


def _characteristics(sample: Sample) -> Table:
    """As in the paper's first table: those analysed, beside all eyes."""
    rows = []
    cohorts = {"Analysed": sample.eyes}
    cohorts |= {"All": sample.whole} if len(sample.whole) > len(sample.eyes) else {}
    for group, eyes in cohorts.items():
        for title, column in zip(_AXES.values(), np.c_[eyes.traits, eyes.pupil_mm].T, strict=True):
            if len(known := column[~np.isnan(column)]) > 1:
                numbers = (known.mean(), known.std(ddof=1), known.min(), known.max())
                row: dict[str, object] = {"variable": title, "group": group, "eyes": len(known)}
                rows.append(
                    row | dict(zip(("mean", "sd", "lowest", "highest"), numbers, strict=True))
                )
    shown = {name: Heading(raised(name)) for name in rows[0]} | {"sd": Heading("SD")}
    return Table("eyes", rows, shown)


def _holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return stepped.clip(max=1)[np.argsort(order)].tolist()
