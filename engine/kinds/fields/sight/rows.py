"""A patient's risk of losing sight, as a row for export."""

from collections.abc import Sequence

from engine.kinds.fields.sight import risk_wording
from engine.kinds.fields.sight.eyes import is_unexplained
from engine.kinds.fields.sight.risk import sight_risk
from engine.kinds.fields.view import FieldView
from engine.kinds.view import Row
from engine.measurements import Eye, Person

RISK_COLUMNS = (
    *("last_test", "age", "expected_age", "right_md", "left_md"),
    *("p_disabling_5y", "p_blind_5y", "lifetime_disabling", "lifetime_blind"),
    *("already_disabling", "already_blind", "sentence", "caveats"),
)


def risk_row(views: Sequence[FieldView], person: Person) -> Row:
    """It is as of the last test, so that the same tests always give the same row."""
    row: Row = {"patient": person.patient_id, "eye": Eye.OU}
    if is_unexplained(views):
        return row | {"sentence": risk_wording.UNEXPLAINED}
    if not (risk := sight_risk(views, person)):
        return row | {"sentence": risk_wording.NO_RISK}
    for name, chances in (("disabling", risk.disabling), ("blind", risk.blind)):
        row[f"p_{name}_5y"] = chances.five_years
        row[f"lifetime_{name}"] = chances.band
        row[f"already_{name}"] = int(chances.already)
    priors = [eye.view.sure_prior.label for eye in risk.eyes if eye.view]
    return row | {
        "last_test": risk.last_test.date,
        "age": risk.age,
        "expected_age": risk.expected_age,
        "right_md": risk.eyes[0].md,
        "left_md": risk.eyes[1].md,
        "sentence": risk_wording.sentence(risk),
        "caveats": " ".join(risk_wording.caveats(risk)),
        "model": ";".join(dict.fromkeys(prior.model for prior in priors)),
        "prior": ";".join(dict.fromkeys(prior.id for prior in priors)),
    }
