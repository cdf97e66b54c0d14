"""Visual fields, as the rest of the product knows them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from engine.errors import SightcastError
from engine.inference.priors import Prior
from engine.kinds.demo import Case
from engine.kinds.fields import analysis, rows
from engine.kinds.fields.local.rows import POINT_COLUMNS
from engine.kinds.fields.measurement import STANDARD_PATTERN, FieldTest
from engine.kinds.fields.models.registry import model_of
from engine.kinds.fields.outlook import LONGEST_YEARS, Horizon
from engine.kinds.fields.priorities import assessing, interval, rules
from engine.kinds.fields.readers.reader import FieldReader
from engine.kinds.fields.readers.visits import read_visits, years_to
from engine.kinds.fields.results import FieldResult
from engine.kinds.fields.sight.rows import RISK_COLUMNS, risk_row
from engine.kinds.fields.verdicts import Verdict
from engine.kinds.fields.view import FieldView
from engine.kinds.interface import Chosen, Kind, PriorSize, Views
from engine.kinds.population import PopulationWork
from engine.kinds.view import AnyView, Row, Viewpoint, narrowed
from engine.measurements import Person
from engine.reading import cells, typed
from engine.reading.answers import Answers, Option
from engine.reading.files import naming
from engine.triage.assessment import Assessment

FEWEST_EYES_FOR_USE = 100


class Fields(Kind):
    label, noun = "Visual fields", "visual fields"
    test_type, view_type, result_type, verdicts = FieldTest, FieldView, FieldResult, Verdict
    reader = FieldReader()
    model_version = analysis.MODEL_VERSION
    follows_events = True
    tables = {"fields": rows.COLUMNS, "points": POINT_COLUMNS, "risk": RISK_COLUMNS}
    shipped_names = ("fields_mixture", "fields_gaussian")
    estimate_options = (Option("visits", "A table of each eye's next visit.", placeholder="FILE"),)
    report_options = (
        Option(
            "outlook",
            "How far the outlook runs: years after the last test, or a date. By default, 5 years.",
        ),
    )
    rules = rules.RULES
    retest_reasons = {why.name: why.value for why in interval.Why}

    def rows_of(self, table: str, views: Sequence[AnyView], person: Person) -> list[Row]:
        if table == "risk":
            return [risk_row([narrowed(view, FieldView) for view in views], person)]
        return super().rows_of(table, views, person)

    def assess(self, views: Sequence[AnyView], person: Person) -> Assessment:
        return assessing.assess([narrowed(view, FieldView) for view in views], person)

    def prior_for_protocol(self, protocol: str, chosen: Chosen) -> Prior | None:
        """A pattern with no prior of its own takes the standard pattern's."""
        own = super().prior_for_protocol(protocol, chosen)
        return own or super().prior_for_protocol(STANDARD_PATTERN, chosen)

    def size_of(self, prior: Prior) -> PriorSize:
        eyes = prior.population.informative_eyes
        return PriorSize(eyes, FEWEST_EYES_FOR_USE, "eyes with three or more tests")

    def check_prior(self, prior: Prior) -> None:
        super().check_prior(prior)
        model_of(prior)

    @cached_property
    def population(self) -> PopulationWork:
        from engine.kinds.fields.population.work import FieldPopulation

        return FieldPopulation()

    def prepare_estimate(
        self, views: Views, prior: Prior | None, given: Answers, answers: Answers
    ) -> Views:
        visits = {}
        if file := given["visits"]:
            with naming(Path(file)):
                visits = read_visits(Path(file), answers, {who for who, _ in views})

        def with_visit(patient_id: str, view: FieldView) -> FieldView:
            if not (visit := visits.get((patient_id, view.series.key.eye))):
                return view
            return replace(view, next_years=years_to(visit, view.series, patient_id))

        return [(who, with_visit(who, narrowed(view, FieldView))) for who, view in views]

    def report_viewpoint(self, given: Answers) -> Viewpoint:
        if (text := given["outlook"]) is None:
            return Horizon()
        try:
            years = cells.number(text)
        except cells.BadValueError:
            return Horizon(date=typed.typed_future_date(text))
        if not 0.5 <= years <= LONGEST_YEARS:
            raise SightcastError(f"The outlook runs 0.5 to {LONGEST_YEARS} years, not {text}.")
        return Horizon(years)

    def demo_cases(self) -> Sequence[Case]:
        from engine.kinds.fields.demo import courses, points, sight, trends

        return (*trends.CASES, *courses.CASES, *points.CASES, *sight.CASES)


FIELDS = Fields()
