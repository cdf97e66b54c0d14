from collections import Counter

import numpy as np
import pytest

from engine.inference.priors import shipped
from engine.kinds.fields.verdicts import Verdict
from tests.field_wording_checks import awkward_series, check_card
from tests.support import UWHVF, cohort, needs_data

PRIOR = shipped("fields_mixture")
FROM_POINTS = {
    Verdict.MIDLINE,
    Verdict.NEW_DEFECT,
    Verdict.LOCAL,
    Verdict.POSSIBLY_LOCAL,
    Verdict.CHECK_EYE,
    Verdict.PENDING,
    Verdict.NO_MD,
}


@pytest.mark.long
def test_words_agree_with_figures_on_awkward_series():
    rng = np.random.default_rng(0)
    seen = Counter(check_card(awkward_series(rng), PRIOR) for _ in range(1000))
    assert set(seen) == set(Verdict) - FROM_POINTS


def test_words_agree_with_figures_under_a_straight_line_prior():
    rng = np.random.default_rng(1)
    seen = {check_card(awkward_series(rng), shipped("fields_gaussian")) for _ in range(200)}
    assert {Verdict.PROGRESSING, Verdict.POSSIBLE_DROP, Verdict.NO_CLEAR} <= seen


@needs_data
def test_words_agree_with_figures_on_real_series():
    seen = Counter(check_card(series, PRIOR) for _, series in cohort(UWHVF)[::4])
    assert seen[Verdict.NO_CLEAR] > seen.total() / 2
