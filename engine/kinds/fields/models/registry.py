"""The field models by name. The first is the default."""

from engine.errors import SightcastError
from engine.inference.priors import Prior
from engine.kinds.fields.models.interface import EyePosterior, Model, Observed
from engine.kinds.fields.models.lines import GAUSSIAN, STUDENT_T
from engine.kinds.fields.models.mixture.model import MIXTURE

MODELS: dict[str, Model] = {"mixture": MIXTURE, "gaussian": GAUSSIAN, "student-t": STUDENT_T}


def model_of(prior: Prior) -> Model:
    if prior.model not in MODELS:
        raise SightcastError(f"The prior's model, {prior.model}, needs a newer Sightcast.")
    return MODELS[prior.model]


def posterior_of(eye: Observed, prior: Prior) -> EyePosterior:
    return model_of(prior).posterior(eye, prior)
