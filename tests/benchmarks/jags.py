"""The binned three-level model in JAGS, with the same priors as ours. Needs `jags` on the path."""

import subprocess
from collections import Counter

import numpy as np

from engine.kinds.contrast.population import joint

MODEL = """
model {
  for (g in 1:G) { for (k in 1:K) { mu[k, g] ~ dnorm(1.2, 1) } }
  individual_precision ~ dwish(individual_scale, individual_freedom)
  test_precision ~ dwish(test_scale, test_freedom)
  individual_cov <- inverse(individual_precision)
  test_cov <- inverse(test_precision)
  for (e in 1:E) { individual[1:K, e] ~ dmnorm(zero, individual_precision) }
  for (t in 1:T) {
    log_cs[1:K, t] ~ dmnorm(mu[, group[t]] + individual[, eye[t]], test_precision)
    for (k in 1:K) { powered_cs[k, t] <- pow(10, slope * log_cs[k, t]) }
  }
  for (n in 1:N) {
    right[n] ~ dbin(1 - lapse - reach * exp(-powered[n] * powered_cs[frequency[n], test[n]]),
                    shown[n])
  }
}
"""


def write_dump(path, values):
    """In the format of R's dump(), which stores matrices by column."""
    lines = []
    for name, value in values.items():
        value = np.asarray(value)
        text = (
            f"c({', '.join(map(repr, value.T.ravel().tolist()))})"
            if value.ndim
            else repr(value.item())
        )
        if value.ndim == 2:
            text = f"structure({text}, .Dim = c{value.shape})"
        lines.append(f'"{name}" <- {text}'.replace("'", '"'))
    path.write_text("\n".join(lines) + "\n")


def data_of(observations, protocol):
    shown, right = Counter(), Counter()
    for index, one in enumerate(observations):
        for frequency, contrast, correct in one.test.trials:
            key = (index + 1, int(protocol.nearest(np.array([frequency]))[0]) + 1, contrast)
            shown[key] += 1
            right[key] += correct
    test, frequency, contrast = zip(*shown, strict=True)
    size = len(protocol.frequencies_cpd)
    unit = np.eye(size)
    return {
        "K": size,
        "T": len(observations),
        "N": len(shown),
        "G": max(one.group for one in observations) + 1,
        "E": max(one.eye for one in observations) + 1,
        "group": [one.group + 1 for one in observations],
        "eye": [one.eye + 1 for one in observations],
        "zero": np.zeros(size),
        "individual_freedom": size + joint.INDIVIDUAL_PRIOR_FREEDOM,
        "test_freedom": size + joint.TEST_PRIOR_FREEDOM,
        "individual_scale": joint.INDIVIDUAL_PRIOR_SD**2
        * (joint.INDIVIDUAL_PRIOR_FREEDOM - 1)
        * unit,
        "test_scale": joint.TEST_PRIOR_SD**2 * (joint.TEST_PRIOR_FREEDOM - 1) * unit,
        "test": test,
        "frequency": frequency,
        "powered": np.array(contrast) ** protocol.slope,
        "shown": list(shown.values()),
        "right": [right[key] for key in shown],
        "slope": protocol.slope,
        "lapse": protocol.lapse,
        "reach": 1 - protocol.lapse - 1 / protocol.alternatives,
    }


def sample(observations, protocol, starts, folder, warmup, iterations, kept=1000):
    """One process for each start, which is one of our own posterior draws, so that JAGS pays
    nothing to find the posterior. Returns draws shaped like ours."""
    folder.mkdir()
    (folder / "model.bug").write_text(MODEL)
    write_dump(folder / "data.R", data_of(observations, protocol))
    chains = []
    for chain, start in enumerate(starts):
        inits = {"mu": start["mu"], "log_cs": start["log_cs"]}
        inits |= {
            f"{level}_precision": np.linalg.inv(start[f"{level}_cov"]).round(4)
            for level in ("individual", "test")
        }
        write_dump(
            folder / f"init{chain}.R",
            inits | {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": chain + 1},
        )
        script = [
            'model in "model.bug"',
            'data in "data.R"',
            "compile, nchains(1)",
            f'parameters in "init{chain}.R"',
            "initialize",
            f"adapt {warmup}",
            *(f"monitor {name}, thin({iterations // kept})" for name in start),
            f"update {iterations}",
            *(f"coda {name}, stem({name}{chain})" for name in start),
            "exit",
        ]
        (folder / f"run{chain}.cmd").write_text("\n".join(script) + "\n")
        chains.append(
            subprocess.Popen(["jags", f"run{chain}.cmd"], cwd=folder, stdout=subprocess.DEVNULL)
        )
    assert not any([process.wait() for process in chains])  # noqa: C419  (waits for them all)
    return {
        name: np.array(
            [
                np.loadtxt(folder / f"{name}{chain}chain1.txt", usecols=1)
                .reshape(*value.shape[::-1], kept)
                .T
                for chain in range(len(starts))
            ]
        )
        for name, value in starts[0].items()
    }
