"""A prior's parameters, convergence and traces, as a write-up."""

import math
from collections.abc import Mapping
from dataclasses import asdict

import numpy as np

from engine.inference.arrays import Array
from engine.inference.priors import Prior
from engine.writeups import SERIES_COLOURS, Heading, Layer, Plot, Table, Writeup

_MOST_TRACES = 12
_POINTS_IN_A_TRACE = 200


def parameter_table(prior: Prior) -> Table:
    rows = [
        {"parameter": values.pop("name")}
        | {name: None if math.isnan(value) else value for name, value in values.items()}
        for values in map(asdict, prior.parameters)
    ]
    shown = {
        "parameter": Heading("Parameter"),
        "mean": Heading("Mean", 3),
        "sd": Heading("SD", 3),
        "r_hat": Heading("R-hat", 3),
        "ess": Heading("ESS", 0),
    }
    return Table("parameters", rows, shown)


def convergence(
    prior: Prior,
    scalars: Mapping[str, Array],
    meaning: str,
    finding: str = "Nothing was sampled for this prior.",
) -> Writeup:
    """`scalars` holds the draws to trace, and `meaning` explains the parameters. `finding` stands
    where there is no convergence to report."""
    if diagnostics := prior.diagnostics:
        finding = "The fit converged" if diagnostics.converged else "The fit did not converge"
        finding += f": {diagnostics}."
    text = [finding, f"{prior.population}. Made on {prior.fitted_on}; ID {prior.id}."]
    if prior.assumptions:
        text.append(f"Assumed: {'. '.join(prior.assumptions)}.")
    if diagnostics is None and not prior.parameters:
        return Writeup("Fit", text)
    plots = [_trace(name, draws) for name, draws in list(scalars.items())[:_MOST_TRACES]]
    plots[:0] = [_histogram(name, scalars[name]) for name in ("rho", "nu") if name in scalars]
    table = parameter_table(prior)
    if diagnostics and not diagnostics.converged:  # its means are not estimates
        rows = [{**row, "mean": None, "sd": None} for row in table.rows]
        table = Table(table.name, rows, table.shown)
    return Writeup("Fit", [*text, meaning], plots, [table])


def _trace(name: str, draws: Array) -> Plot:
    steps = np.arange(0, draws.shape[1], -(-draws.shape[1] // _POINTS_IN_A_TRACE))
    layers = [
        Layer("trace", steps, chain[steps], colour=SERIES_COLOURS[index % 4])
        for index, chain in enumerate(draws)
    ]
    return Plot(f"Chains: {name}", "Draw", "", layers)


def _histogram(name: str, draws: Array) -> Plot:
    counts, edges = np.histogram(draws, 30)
    symbol = {"rho": "ρ", "nu": "ν"}[name]
    return Plot(f"Posterior of {symbol}", name, "Draws", [Layer("bars", edges, counts)])
