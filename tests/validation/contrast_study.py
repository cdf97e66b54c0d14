"""The paper's design, simulated: 112 subjects, three luminances, four tests."""

import numpy as np

from engine.kinds.contrast.methods import parametric
from engine.kinds.contrast.population import joint
from engine.kinds.contrast.study import comparisons
from engine.kinds.contrast.study.design import Design, Group, Plan
from engine.kinds.contrast.study.fitting import METHODS, Study, StudyFit, fit_study
from engine.kinds.contrast.study.repeatability import mean_repeatability, repeatability
from engine.kinds.contrast.study.simulation import simulate_study
from engine.kinds.contrast.study.subjects import subjects
from engine.tasks import run
from tests.support import print_table

# The paper's luminances differ in AULCSF by 0.29 (low to medium) and 0.14 (medium to high).
LUMINANCES = {
    Group("", "Low", "1"): -0.43,
    Group("", "Medium", "1"): -0.14,
    Group("", "High", "1"): 0.0,
    Group("", "High", "2"): 0.0,
}
PAPER = {
    "Posterior SD": ("0.103", "0.075"),
    "Posterior SD, independent": ("0.252", "0.137"),
    "  ratio": ("0.41", "0.55"),
    "Repeatability": ("0.20", ""),
    "Repeatability, independent": ("0.74", ""),
    "  ratio ": ("0.27", ""),
    "Sensitivity at 95% specificity, and independent": ("46%, 33%", ""),
    "Accuracy, and independent": ("80%, 76%", ""),
    "BPIC, and independent": ("36,216, 48,867", ""),
    "Fewer subjects needed": ("74%", ""),
}


def papers_design(trials, subjects=112):
    simulated = run(simulate_study(subjects, LUMINANCES, seed=trials, trials=trials))
    design = Design.of(simulated.everyone, Plan())
    return design, np.array([simulated.truth[sitting.test] for sitting in design.sittings])


def figures(trials, scratch):
    design, truth = papers_design(trials)
    study = run(fit_study(design, scratch))
    binned = run(joint.fit_jointly(design.observations, design.protocol, scratch, binned=True))
    binned.diagnostics.require_convergence()
    estimates = study.means | {
        "binned": binned.draws["log_cs"].mean(axis=(0, 1)).T,
        "parametric": np.array(
            [parametric.posterior(s.test, design.protocol).mean(axis=0) for s in design.sittings]
        ),
    }
    measurable = truth > 0
    error = {
        name: np.sqrt(np.mean((means - truth)[measurable] ** 2))
        for name, means in estimates.items()
    }
    low, high = np.quantile(study.fit.log_cs, [0.025, 0.975], axis=1)
    sd = [study.draws[method].std(axis=1)[study.above_floor].mean() for method in METHODS]
    agreement = [
        mean_repeatability(repeatability(study).tables[0].rows, method) for method in METHODS
    ]
    pairs = subjects(study).tables[0].rows

    def percentages(measure):
        return ", ".join(
            f"{np.mean([row[f'{m}_{measure}'] for row in pairs]):.0%}" for m in METHODS
        )

    needed = [
        [
            effect.subjects_needed(range(first, last + 1))
            for effect in comparisons.effects(study, one).values()
        ]
        for one in comparisons.comparisons_in(design)[:3]
        for first in range(6)
        for last in range(first, 6)
    ]
    values = (
        *(f"{value:.3f}" for value in sd),
        f"{sd[0] / sd[1]:.2f}",
        *(f"{value:.2f}" for value in agreement),
        f"{agreement[0] / agreement[1]:.2f}",
        percentages("sensitivity"),
        percentages("accuracy"),
        ", ".join(f"{study.fit.criteria[method].bpic:,.0f}" for method in METHODS),
        f"{1 - np.median([ours / theirs for ours, theirs in needed]):.0%}",
    )
    return dict(zip(PAPER, values, strict=True)) | {
        **{f"RMS error against the truth, {name}": f"{value:.3f}" for name, value in error.items()},
        "  hierarchical over independent": f"{error['hierarchical'] / error['independent']:.2f}",
        "95% intervals cover": f"{np.mean(((low <= truth) & (truth <= high))[measurable]):.1%}",
    }


def beside_the_paper(scratch):
    short, long = figures(25, scratch), figures(50, scratch)
    print_table(
        {
            "Figure": name.strip(),
            "Simulation, 25 trials": short[name],
            "Paper, 25": PAPER.get(name, ("", ""))[0],
            "Simulation, 50 trials": long[name],
            "Paper, 50": PAPER.get(name, ("", ""))[1],
        }
        for name in short
    )


def level_of_group_tests(studies, scratch):
    """Two arms of 12 subjects with two visits, in which nothing differs."""
    nothing = {Group(arm, "", visit): 0.0 for arm in "AB" for visit in "12"}
    found, failed = {}, 0
    for seed in range(studies):
        design = Design.of(run(simulate_study(24, nothing, seed)).everyone, Plan())
        fit = run(joint.fit_jointly(design.observations, design.protocol, scratch))
        if not fit.diagnostics.converged:
            failed += 1
            continue
        log_cs = fit.draws["log_cs"][0, :200].transpose(2, 0, 1)
        study = Study(design, StudyFit(0, "", fit.draws, log_cs, fit.diagnostics, {}, 0))
        for comparison in comparisons.comparisons_in(design):
            for method, effect in comparisons.effects(study, comparison).items():
                tests = [effect.p_value([k]) for k in range(6)], effect.p_value(range(6))
                found.setdefault((comparison.name, method), []).append(
                    (np.mean(np.less(tests[0], 0.05)), tests[1] < 0.05)
                )
    print_table(
        {
            f"Comparison ({studies - failed} studies, {failed} failed)": name,
            "Method": method,
            "One frequency": f"{np.mean(rejected, axis=0)[0]:.1%}",
            "All six jointly": f"{np.mean(rejected, axis=0)[1]:.1%}",
        }
        for (name, method), rejected in found.items()
    )
