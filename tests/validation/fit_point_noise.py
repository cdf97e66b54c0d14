"""Prints the point model's `SCATTER`: python -m tests.validation.fit_point_noise

Maximum likelihood on the retest series, where nothing truly changes.
The SDs trade off against each eye's own scale, so a refit moves both by a few per cent.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from engine.kinds.fields.local import noise
from engine.kinds.fields.local.history import History
from engine.kinds.fields.local.likelihood import LEVELS_DB, level_prior
from tests.validation.point_data import retest


def log_likelihood(scatter, history: History, eye):
    scales, offsets = eye.scale * noise.POINT_SCALES, eye.visits_db[:, None]
    total = scatter.log_likelihood(history.db, offsets, LEVELS_DB, scales).sum(0, dtype=float)
    return logsumexp(total + np.log(level_prior(history))[:, None], axis=(0, 1)).sum()


def main():
    histories, start = retest(), np.array(noise.SCATTER)
    eyes = [(history, noise.eye_noise(history)) for history in histories]

    def scatter(logs):
        return noise.Scatter(*(start * np.exp(logs)).tolist())

    def cost(logs):
        return -sum(log_likelihood(scatter(logs), *eye) for eye in eyes) / 1000

    best = minimize(
        cost, np.zeros(len(start)), method="L-BFGS-B", options={"eps": 1e-3, "maxiter": 20}
    )
    print(np.round(scatter(best.x), 3))
    print("Median scale of the eyes:", np.median([eye.scale for _, eye in eyes]).round(2))


if __name__ == "__main__":
    main()
