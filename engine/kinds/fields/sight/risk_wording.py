"""A patient's risk of losing sight, in the words that the screen and the report share."""

from engine.kinds.fields.sight.eyes import (
    LAPSED_YEARS,
    Coverage,
    EyeEvidence,
    is_standard,
    last_when,
)
from engine.kinds.fields.sight.risk import Band, Chances, Limit, SightRisk
from engine.kinds.iop import Level
from engine.summary import Figure, chance, duration, in_words, roughly, signed

TITLE = "Risk to sight"
NAMES = {Limit.DISABLING: "Disabling loss", Limit.BLIND: "Blindness"}
NO_RISK = "The risk to sight needs a field with an MD from at least one eye."
UNEXPLAINED = "No chance is given, because the new loss may not be glaucoma."

_ADULT_AGE = 18
_WATCHED_CHANCE = 0.1


def definition(limit: Limit) -> str:
    return f"better eye below {signed(limit, 0)} dB"


def five_years_in_words(chances: Chances) -> str:
    return "Already" if chances.already else chance(chances.five_years)


def lifetime_in_words(chances: Chances) -> str:
    return "Already" if chances.already else chances.band or "Age not known"


def figures(risk: SightRisk) -> tuple[Figure, ...]:
    """Disabling loss, then blindness. Each has the five-year chance, with the lifetime under it."""

    def of(chances: Chances) -> Figure:
        name, meaning = NAMES[chances.limit], f"The {definition(chances.limit)}."
        if chances.already:
            return Figure(name, five_years_in_words(chances), (), meaning)
        lifetime = f"Lifetime: {lifetime_in_words(chances).lower()}"
        return Figure(f"{name} in 5 years", five_years_in_words(chances), (lifetime,), meaning)

    return of(risk.disabling), of(risk.blind)


def sentence(risk: SightRisk) -> str:
    """The four chances in one or two sentences. `caveats` must go wherever it goes."""
    disabling, blind = risk.disabling, risk.blind
    if disabling.already:
        passed = blind if blind.already else disabling
        state = (
            f"Both eyes are already below {signed(passed.limit, 0)} dB, "
            f"the limit for {NAMES[passed.limit].lower()}."
        )
        return state if blind.already else f"{state} {_chance_of(blind, risk)}"
    if disabling.band is Band.LOW and disabling.five_years < _WATCHED_CHANCE:
        return _chance_of(disabling, risk)
    return f"{_chance_of(disabling, risk)} {_chance_of(blind, risk)}"


def caveats(risk: SightRisk) -> list[str]:
    """What this patient's figures rest on, where that is less than usual."""
    found = [_on_eye(eye) for eye in risk.eyes]
    if risk.unseen_years:
        found.append(
            f"The tests that these chances rest on are {duration(risk.unseen_years)} old. Any loss "
            "is taken to have gone on since."
        )
    results = {eye.eye: eye.view.sure_result for eye in risk.eyes if eye.view}
    if new := [eye for eye, result in results.items() if not result.shown_trend]:
        which = "either eye" if len(new) > 1 else f"the {new[0].in_words}"
        found.append(
            f"It is too soon to tell how fast {which} is changing, so the outlook rests on other "
            "people's eyes."
        )
    if any(result.midline for result in results.values()):
        found.append("Some of the loss may not be glaucoma, and these chances do not allow for it.")
    elif any(result.possible_drop for result in results.values()):
        found.append("A drop has been seen only once, and a repeat test may change these chances.")
    found += [
        f"These chances leave out the {eye.eye.in_words}'s {view.series.key.protocol} tests, which "
        "are far worse."
        for eye in risk.eyes
        for view in eye.far_worse
    ]
    levels = {eye.view.pressures.level for eye in risk.eyes if eye.view}
    if levels & {Level.VERY_HIGH, Level.HIGH, Level.ABOVE_TARGET}:
        found.append("These chances rest on the fields, and do not allow for the raised pressure.")
    if risk.age is None:
        found.append("There is no lifetime figure, because the patient's age is not recorded.")
    elif risk.age < _ADULT_AGE:
        found.append("The forecast was fitted mostly to adults, and is less sure for a child.")
    return list(filter(None, found))


def _chance_of(chances: Chances, risk: SightRisk) -> str:
    span = "the next five years" if risk.unseen_years else "five years"
    lifetime = f", and {chances.band.lower()} over a lifetime" if chances.band else ""
    return (
        f"The chance of {NAMES[chances.limit].lower()} ({definition(chances.limit)}) is "
        f"{chance(chances.five_years)} within {span}{lifetime}."
    )


def _on_eye(eye: EyeEvidence) -> str:
    name = f"The {eye.eye.in_words}"
    if eye.view is None:
        lacks = (
            "has not been tested"
            if eye.coverage is Coverage.UNTESTED
            else "has no test that can be used"
        )
        return f"{name} {lacks}. It counts as unknown, not as healthy."
    since = roughly(last_when(eye.view))
    if eye.coverage is Coverage.LAPSED:
        return f"{name} was last measured in {since}, and may have lost more sight since."
    if not is_standard(eye.view):
        return (
            f"{name} is judged by its {in_words(eye.view.series.protocols)} tests, which are "
            "only a rough guide to these limits."
        )
    return f"{name} is judged by its tests up to {since}." if eye.years_ago > LAPSED_YEARS else ""
