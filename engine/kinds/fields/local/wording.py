"""The local analysis in a clinician's words, and as cells for export."""

from engine.kinds.fields.local.analysis import Finding, LocalChange, LocalResult
from engine.kinds.fields.local.history import PROTOCOLS, mapped_tests
from engine.kinds.fields.local.layout import CLUSTERS
from engine.kinds.fields.measurement import FieldTest
from engine.measurements import Series
from engine.summary import Concern, Remark, chance, count, plain, roughly, signed, span

_KEYS = tuple(name.lower().replace(" ", "_") for name in CLUSTERS)
COLUMNS = (
    *("local_finding", "local_tests", "local_p", "poplr_p", "local_clusters"),
    *(f"{figure}_{key}" for key in _KEYS for figure in ("rate", "p_worsening")),
)
CLUSTER_HEADINGS = ("Cluster", "dB/y", "95%", "Least sq.", "Worsening")
KEY = "Loss beyond ageing: · little, ↑ gain, × at the floor. A chance near 50% shows no change."
MEANING = (
    "Lines on the maps divide the nerve-fibre clusters. Each point borrows strength from its "
    "neighbours, which steadies it but understates loss that the tests barely show. Least squares "
    "is the plain straight line."
)
NO_FORECAST = "No forecast while a sudden drop is unexplained"


def where(local: LocalResult) -> str:
    if local.widespread:
        return "across the field"
    *others, last = (CLUSTERS[cluster].lower() for cluster in local.worsening)
    return f"in the {', '.join(others)}{' and ' * bool(others)}{last} field"


def sentence(local: LocalResult, since: str) -> str:
    """For an eye whose MD shows no clear worsening."""
    if local.finding is Finding.PROGRESSING:
        tests = count(local.tests, "test") + since
        return (
            f"Points {where(local)} are worsening, on {tests}, though MD does not show it clearly."
        )
    lately = " in the latest tests" * (local.finding is Finding.RECENT)
    return f"Points {where(local)} may be worsening{lately}. Retest to be sure."


def remarks(series: Series[FieldTest], local: LocalResult) -> list[Remark]:
    found = [_finding(series, local)]
    if lately := local.lately:
        rate = f"{CLUSTERS[lately.cluster].lower()} {signed(lately.rate)} dB/y"
        found.append(
            Remark("Lately", f"Faster in the last {lately.tests} tests: {rate}", Concern.WATCH)
        )
    return found


def _finding(series: Series[FieldTest], local: LocalResult) -> Remark:
    last = mapped_tests(series)[-1]
    label = "Points" if last is series.used[-1] else f"Points to {roughly(last.when)}"
    if local.finding is Finding.NONE:
        return Remark(label, "No clear local worsening")
    words = {Finding.PROGRESSING: "Worsening", Finding.RECENT: "Possible recent loss"}
    concern = Concern.ALERT if local.finding is Finding.PROGRESSING else Concern.WATCH
    return Remark(label, f"{words.get(local.finding, 'Possible loss')} {where(local)}", concern)


def evidence(series: Series[FieldTest], local: LocalResult) -> list[Remark]:
    shuffled = f"{_p(local.p_value)}, against {local.tests} tests in shuffled orders"
    return [
        *remarks(series, local),
        Remark("By chance", shuffled),
        Remark("PoPLR", f"{_p(local.poplr_p)}, by permutation of pointwise regression"),
    ]


def why_none(series: Series[FieldTest], *, pending: bool) -> str:
    if series.key.protocol not in PROTOCOLS:
        return (
            "Rates for each point need 24-2 or 30-2 tests with the usual white size III stimulus."
        )
    if pending:
        return "The points are being analysed."
    return "Rates for each point need three reliable tests with points, over about six months."


def cluster_rows(local: LocalResult) -> list[tuple[str, ...]]:
    return [
        (name, *_cells(change)) if change else (name, "–", "at the floor", "–", "–")
        for name, change in zip(CLUSTERS, local.clusters, strict=True)
    ]


def point_in_words(change: LocalChange | None) -> str:
    if change is None:
        return "No rate: at the floor, or not tested"
    return "{} dB/y (95%: {})\nLeast squares: {}\nChance of worsening: {}".format(*_cells(change))


def forecast_in_words(quantiles: tuple[float, float, float]) -> str:
    low, middle, high = (plain(db, 0) for db in quantiles)
    return f"Forecast {middle} dB; 9 tests in 10 fall from {low} to {high}"


def row(local: LocalResult) -> dict[str, object]:
    named = "; ".join(CLUSTERS[cluster] for cluster in local.worsening)
    cells: list[object] = [local.finding, local.tests, local.p_value, local.poplr_p, named]
    for change in local.clusters:
        cells += (change.rate, change.p_worsening) if change else (None, None)
    return dict(zip(COLUMNS, cells, strict=True))


def _cells(change: LocalChange) -> tuple[str, str, str, str]:
    return (
        signed(change.rate, 2),
        span(change.low, change.high),
        signed(change.ols_rate, 2),
        chance(change.p_worsening),
    )


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"
