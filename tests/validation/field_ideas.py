"""Compare ideas for the visual-field model one at a time, by cross-validation over patients.

Maximum a posteriori fits stand in for MCMC. The code is separate from the product's on purpose.
Usage: python -m tests.validation.field_ideas [row ...]
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.optimize import minimize
from scipy.special import logsumexp, ndtr, ndtri, softmax

from tests.support import UWHVF

FOLDS = 5
LEVELS = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
NOISE_DB = np.geomspace(0.15, 12, 14)
KNOTS_DB = np.array([-30.0, -20, -10, -4, 0])
RUNGS = np.arange(6)
RATE_SD = 0.06 * 2.5**RUNGS  # dB/y
HIGHEST_TRUSTED_DB = 5

BASE = {"mode": 0.05, "skew": 0.8, "tilt": 0.0, "bend": -1.2, "spread": -0.7}
BASE |= {f"knot{i}": v for i, v in enumerate([0, 0.4, 0.4, -0.1, -0.4])}
DRIFT = {"drift": -1.0}
OUTLIER = {"odds": -1.6, "out_mean": -1.9, "out_sd": np.log(2.5)}
# A row gives the starting values of its extra parameters, the drift's time constant in years, and
# any parameters held fixed. Drift, spread and SDs are logs; the tail is a reserved prior weight.
ROWS = {
    "base": ({}, None),
    "random walk": (DRIFT, None),
    "random walk, any power of noise": (DRIFT | {"power": 0.0}, None),
    "random walk, same for all eyes": ({"common_drift": -1.0}, None),
    "mean-reverting, 1 y": (DRIFT, 1),
    "mean-reverting, 3 y": (DRIFT, 3),
    "mean-reverting, 8 y": (DRIFT, 8),
    "outlying test": (OUTLIER, None),
    "PSD": ({"noise_psd": 0.0, "rate_psd": 0.0}, None),
    "age": ({"noise_age": 0.0, "rate_age": 0.0}, None),
    "fellow eye": ({"noise_fellow_noise": 0.0, "rate_fellow_rate": 0.0}, None),
    "learning": ({"learning": 0.0}, None),
    "rate follows severity": ({"rate_severity": 0.0}, None),
    "outlier + random walk": (OUTLIER | DRIFT, None),
    "outlier + walk 0.45 + 1% tail": (OUTLIER, None, {"drift": np.log(0.45), "tail": 0.01}),
    "outlier + walk 0.25 + 1% tail": (OUTLIER, None, {"drift": np.log(0.25), "tail": 0.01}),
}
COVARIATES = ("psd", "age", "fellow_noise", "fellow_rate", "severity")


@dataclass(frozen=True)
class Case:
    years: np.ndarray
    md_db: np.ndarray
    covariates: tuple = (0.0,) * len(COVARIATES)
    fold: int = 0
    next_years: float = 0.0
    next_md_db: float = 0.0


def read_cases(path):
    """Whole series to fit, and every test with three or more before it to forecast."""
    table = pd.read_csv(path)
    patients = np.random.default_rng(0).permutation(table.patient.unique())
    fold = {patient: i % FOLDS for i, patient in enumerate(patients)}
    columns = ["years", "md", "psd", "age"]
    eyes = {key: rows[columns].to_numpy().T for key, rows in table.groupby(["patient", "eye"])}
    whole, ahead = [], []
    for (patient, side), (t, y, psd, age) in eyes.items():
        other = eyes.get((patient, "OD" if side == "OS" else "OS"), np.zeros((4, 0)))
        for n in range(3, len(t) + 1):
            ft, fy = other[:2, other[3] <= age[n - 1] + 0.01]
            noise = rate = 0.0
            if len(ft) > 2:
                ft, fy = ft - ft.mean(), fy - fy.mean()
                noise = np.log((np.sum(np.diff(fy) ** 2) / 2 + 1) / len(fy)) / 2
                rate = ft @ fy / (ft @ ft + 10 * np.exp(2 * noise))
            x = (np.log(psd[:n].mean() / 4), (age[0] - 62) / 15, noise, rate,
                 np.log(max(2 - y[:n].mean(), 1) / 6))  # fmt: skip
            if n == len(t):
                whole.append(Case(t, y, x, fold[patient]))
            else:
                ahead.append(Case(t[:n], y[:n], x, fold[patient], t[n], y[n]))
    return whole, ahead


class Batch:
    """Series of one length, in the contrasts that remove the level and diagonalise the drift."""

    def __init__(self, cases, kept, memory_years):
        t = np.array(
            [np.append(c.years[k], c.next_years) for c, k in zip(cases, kept, strict=True)]
        )
        y = np.array([c.md_db[k] for c, k in zip(cases, kept, strict=True)])
        self.n = n = y.shape[1]
        gap = np.abs(t[:, :, None] - t[:, None, :])
        drift = -gap / 2 if memory_years is None else memory_years * np.exp(-gap / memory_years) / 2
        self.eigen, vectors = np.linalg.eigh(helmert(n) @ drift[:, :n, :n] @ helmert(n).T)
        self.basis = vectors.mT @ helmert(n)
        target = np.append(np.full(n, -1 / n), 1)  # the next test less the mean so far
        self.y, self.t = np.matvec(self.basis, y), np.matvec(self.basis, t[:, :n])
        self.cross = np.matvec(self.basis, (drift @ target)[:, :n])
        self.own, self.ahead, self.level = drift @ target @ target, t @ target, y.mean(1)
        self.knots = np.array([np.interp(self.level, KNOTS_DB, row) for row in np.eye(5)]).T
        self.covariates = np.array([c.covariates for c in cases])


def batches(cases, memory_years):
    kept = [c.md_db <= max(HIGHEST_TRUSTED_DB, np.sort(c.md_db)[1]) for c in cases]
    sizes = np.array([k.sum() for k in kept])
    groups = [np.flatnonzero(sizes == n) for n in np.unique(sizes)]
    return [(g, Batch([cases[i] for i in g], [kept[i] for i in g], memory_years)) for g in groups]


def mixture(p, b, forecast=False):
    """Log weights over (eye, noise, outlying test, rate rung); or those with the components."""

    def linear(kind):
        return b.covariates @ [p.get(f"{kind}_{name}", 0) for name in COVARIATES]

    centre = b.knots @ [p[f"knot{i}"] for i in range(5)] + linear("noise")
    log_noise = -0.5 * ((np.log(NOISE_DB) - centre[:, None]) / np.exp(p["spread"])) ** 2
    log_noise -= np.log(np.exp(log_noise).sum(1, keepdims=True))
    log_rate = (p["tilt"] + linear("rate"))[:, None] * RUNGS - np.exp(p["bend"]) * (RUNGS - 1) ** 2
    tail = p.get("tail", 0) * np.array([0, 0, 0, 0, 0.9, 0.1])
    log_rate = np.log((1 - tail.sum()) * softmax(log_rate, 1) + tail + 1e-300)
    drift = np.exp(2 * p.get("drift", -np.inf)) * NOISE_DB ** (2 + p.get("power", 0))
    drift = drift + np.exp(2 * p.get("common_drift", -np.inf))
    precision = 1 / (NOISE_DB[:, None] ** 2 + drift[:, None] * b.eigen[:, None, :])

    def dot(u, v):
        return precision @ (u * v)[:, :, None]

    y = b.y - p.get("learning", 0) * b.basis[:, :, 0]
    tt, ty, yy = dot(b.t, b.t), dot(b.t, y), dot(y, y)
    log_w = (log_noise + 0.5 * np.log(precision.prod(2)))[:, :, None]
    if forecast:
        q = drift[:, None]
        mean = (b.level - p.get("learning", 0) / b.n)[:, None, None] + q * dot(b.cross, y)
        lever = b.ahead[:, None, None] - q * dot(b.cross, b.t)
        var = NOISE_DB[:, None] ** 2 * (1 + 1 / b.n) + q * b.own[:, None, None]
        var = var - q**2 * dot(b.cross, b.cross)
    if "odds" in p:  # at most one test is shifted, by an amount in proportion to the noise
        u = np.concatenate([b.basis, 0 * b.basis[:, :, :1]], 2)
        m, v = p["out_mean"] * NOISE_DB[:, None], (np.exp(p["out_sd"]) * NOISE_DB[:, None]) ** 2
        uu, ut, uy = (precision @ (u * a) for a in (u, b.t[:, :, None], y[:, :, None]))
        gain = v / (1 + v * uu)
        odds = np.append(np.full(b.n, p["odds"]), 0)
        log_w = log_w + odds - logsumexp(odds) + 0.5 * np.log(gain / v)
        shift = m + gain * (uy - m * uu)
        yy = yy - 2 * m * uy + m**2 * uu - gain * (uy - m * uu) ** 2
        tt, ty = tt - gain * ut**2, ty - shift * ut
        if forecast:
            load = -u.any(1)[:, None, :].astype(float) / b.n
            load = load - q * (precision @ (u * b.cross[:, :, None]))
            mean, lever, var = mean + load * shift, lever - load * gain * ut, var + load**2 * gain
    tt, ty, yy = tt[..., None], ty[..., None], yy[..., None]
    prior_mean = p["mode"] - p["skew"] * RATE_SD
    shrink, pull = 1 / (1 + RATE_SD**2 * tt), ty - prior_mean * tt
    log_w = (
        log_w[..., None]
        + log_rate[:, None, None, :]
        + 0.5 * (np.log(shrink) - yy + prior_mean * (ty + pull) + RATE_SD**2 * shrink * pull**2)
    )
    if not forecast:
        return log_w.reshape(len(log_w), -1)
    rate = prior_mean + RATE_SD**2 * shrink * pull
    mean = mean[..., None] + lever[..., None] * rate
    var = var[..., None] + lever[..., None] ** 2 * RATE_SD**2 * shrink
    if "odds" in p:  # the next test may be the outlier
        log_w = np.stack([log_w, log_w + p["odds"]], -1)
        mean = np.stack([mean, mean + m[..., None]], -1)
        var, rate = np.stack([var, var + v[..., None]], -1), np.stack([rate, rate], -1)
    log_w, mean, var, rate = (a.reshape(len(a), -1) for a in (log_w, mean, var, rate))
    return np.exp(log_w - logsumexp(log_w, 1, keepdims=True)), mean, np.sqrt(var), rate


def log_likelihood(p, groups):
    logs = [mixture(p, b) for _, b in groups]
    return np.concatenate([w.max(1) + np.log(np.exp(w.T - w.max(1)).sum(0)) for w in logs])


def fit(start, fixed, groups):
    """Quasi-Newton search, scaled by the outer product of scores, under N(0, 3) priors."""

    def each(x):
        return log_likelihood(dict(zip(start, x, strict=True)) | fixed, groups)

    start = {name: value for name, value in start.items() if name not in fixed}
    x, steps = np.array(list(start.values())), np.eye(len(start))
    for _ in range(40):
        now = each(x)
        scores = np.array([each(x + 1e-6 * step) - now for step in steps]) / 1e-6
        gradient = scores.sum(1) - x / 9
        move = np.linalg.solve(scores @ scores.T + steps, gradient)
        if move @ gradient < 0.05:
            break
        for _ in range(10):
            if each(x + move).sum() - np.sum((x + move) ** 2) / 18 > now.sum() - x @ x / 18:
                break
            move /= 2
        x = x + move
    return dict(zip(start, x, strict=True)) | fixed


def quantiles(weight, mean, sd):
    top = np.argsort(-weight, 1)[:, :400]
    weight, mean, sd = (np.take_along_axis(a, top, 1)[:, None] for a in (weight, mean, sd))
    x = np.zeros((len(top), 5)) + mean[:, :, 0]
    for step in 16 / 2 ** np.arange(13):
        below = (weight * ndtr((x[..., None] - mean) / sd)).sum(2) < LEVELS * weight.sum(2)
        x += np.where(below, step, -step)
    return x


def fast_eyes():
    t = np.arange(10) / 2
    return [Case(t, -4 - 2 * t + e) for e in np.random.default_rng(1).normal(size=(1000, 10))]


def try_idea(whole, ahead, extra, memory_years, fixed=()):
    """Held-out forecast quantiles and log likelihood, the fast eye's reading and the fit."""
    fixed = dict(fixed)
    full = fit(BASE | extra, fixed, batches(whole, memory_years))
    forecasts, held_out = np.empty((len(ahead), 5)), 0.0
    for fold in range(FOLDS):
        p = fit(full, fixed, batches([c for c in whole if c.fold != fold], memory_years))
        left_out = batches([c for c in whole if c.fold == fold], memory_years)
        held_out += log_likelihood(p, left_out).sum()
        rows = np.flatnonzero([c.fold == fold for c in ahead])
        for group, b in batches([ahead[i] for i in rows], memory_years):
            forecasts[rows[group]] = quantiles(*mixture(p, b, forecast=True)[:3])
    weight, _, _, rate = mixture(full, batches(fast_eyes(), memory_years)[0][1], forecast=True)
    return forecasts, held_out, (weight * rate).sum(1).mean(), full


def gaussian(whole, ahead):
    """The same for the random intercept and slope model, by maximum likelihood."""

    def effects(cases):
        design = [np.vander(c.years, 2, increasing=True) for c in cases]
        xx = np.array([d.T @ d for d in design])
        xy = np.array([c.md_db @ d for c, d in zip(cases, design, strict=True)])
        return xx, xy, np.array([c.md_db @ c.md_db for c in cases])

    def update(x, xx, xy, yy):
        root = np.array([[x[3], 0], [x[4], x[5]]])
        inverse = np.linalg.inv(root @ root.T)
        cov, r = np.linalg.inv(inverse + xx / x[2] ** 2), (xy - xx @ x[:2]) / x[2] ** 2
        ee = (yy - 2 * xy @ x[:2] + xx @ x[:2] @ x[:2]) / x[2] ** 2
        ee -= np.vecdot(r, np.matvec(cov, r))
        deviance = xx[:, 0, 0] * np.log(x[2] ** 2) - np.log(np.linalg.det(cov @ inverse)) + ee
        return deviance.mean(), x[:2] + np.matvec(cov, r), cov

    forecasts = np.empty((len(ahead), 5))
    for fold in range(FOLDS):
        sums = effects([c for c in whole if c.fold != fold])
        x = minimize(lambda x, *sums: update(x, *sums)[0], [-6, -0.2, 2, 5, 0, 0.4], tuple(sums)).x
        rows = np.flatnonzero([c.fold == fold for c in ahead])
        _, mean, cov = update(x, *effects([ahead[i] for i in rows]))
        at = np.array([[1, ahead[i].next_years] for i in rows])
        sd = np.sqrt(np.vecdot(at, np.matvec(cov, at)) + x[2] ** 2)
        forecasts[rows] = np.vecdot(at, mean)[:, None] + sd[:, None] * ndtri(LEVELS)
    return forecasts, update(x, *effects(fast_eyes()))[1][:, 1].mean()


def score(forecasts, ahead):
    """Interval score, mean absolute error, 50% coverage, and 95% coverage by stage."""
    error = np.array([c.next_md_db for c in ahead])[:, None] - forecasts
    stage = np.digitize([-c.md_db.mean() for c in ahead], [6, 12])
    wide = (error[:, 0] >= 0) & (error[:, 4] <= 0)
    return (
        2 * np.maximum(LEVELS * error, (LEVELS - 1) * error).mean(),
        np.abs(error[:, 2]).mean(),
        np.mean((error[:, 1] >= 0) & (error[:, 3] <= 0)),
        [wide[stage == s].mean() for s in range(3)],
    )


def main(*names):
    whole, ahead = read_cases(UWHVF)
    line = [np.polyval(np.polyfit(c.years, c.md_db, 1), c.next_years) for c in ahead]
    line_error = np.abs(np.array(line) - [c.next_md_db for c in ahead]).mean()
    baseline, reading = gaussian(whole, ahead)
    baseline_score = score(baseline, ahead)[0]

    def show(name, forecasts, reading, held_out=""):
        interval, error, half, wide = score(forecasts, ahead)
        print(
            f"{name:34}{interval:6.3f} ({interval / baseline_score:.3f})  {error:.3f} "
            f"({error / line_error:.3f})  {100 * half:.1f}  "
            + " ".join(f"{100 * w:.1f}" for w in wide)
            + f"  {reading:7.2f}  {held_out}",
            flush=True,
        )

    print(f"{len(ahead)} forecasts, {FOLDS} folds. Least squares' error: {line_error:.3f} dB")
    print(f"{'':35}interval score MAE, dB        50%   95% by stage    -2 dB/y  log likelihood")
    show("gaussian", baseline, reading)
    for name in names or ROWS:
        forecasts, held_out, reading, _ = try_idea(whole, ahead, *ROWS[name])
        show(name, forecasts, reading, f"{held_out:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
