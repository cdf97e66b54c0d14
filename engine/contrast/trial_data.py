"""Trials in the form that the Stan programs take: see `cells` and `n_rows` there."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.contrast.protocol import Protocol
from engine.measurements import ContrastTest


def stan_trials(tests: Sequence[ContrastTest], protocol: Protocol) -> dict[str, Any]:
    from scipy.sparse import block_diag

    weights, rows_in_cell, contrasts, right, wrong = [], [], [], [], []
    for test in tests:
        frequency, contrast, correct = protocol.trials_of(test)
        stimuli, row = np.unique(np.c_[frequency, contrast], axis=0, return_inverse=True)
        cell_frequencies, counts = np.unique(stimuli[:, 0], return_counts=True)
        weights.append(protocol.interpolation(cell_frequencies))
        rows_in_cell.append(counts)
        contrasts.append(stimuli[:, 1])
        right.append(np.bincount(row[correct], minlength=len(stimuli)))
        wrong.append(np.bincount(row[~correct], minlength=len(stimuli)))
    weighting = block_diag(weights, format="csr")
    weighting.eliminate_zeros()
    return {
        "K": len(protocol.frequencies_cpd),
        "T": len(tests),
        "cells": weighting.shape[0],
        "weights": weighting.nnz,
        "weight": weighting.data,
        "weight_column": weighting.indices + 1,
        "weight_start": weighting.indptr + 1,
        "guess": np.full(weighting.shape[0], 1 / protocol.alternatives),
        "rows_in_cell": np.concatenate(rows_in_cell),
        "n_rows": sum(map(len, contrasts)),
        "powered_contrast": np.concatenate(contrasts) ** protocol.slope,
        "right": np.concatenate(right),
        "wrong": np.concatenate(wrong),
        "lapse": protocol.lapse,
        "slope": protocol.slope,
    }
