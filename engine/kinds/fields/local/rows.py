"""The local analysis as cells of an eye's row, and as a table of its points."""

from engine.kinds.fields.grids import mirrored
from engine.kinds.fields.local.analysis import LocalResult
from engine.kinds.fields.local.layout import QUADRANTS, SECTORS
from engine.kinds.fields.local.wording import assumptions
from engine.kinds.fields.measurement import FieldTest
from engine.kinds.view import Row
from engine.measurements import Series

_KEYS = {name: name.lower().replace(" ", "_") for name in (*SECTORS, *QUADRANTS)}
EYE_COLUMNS = (
    *("new_defect", "local_finding", "local_tests", "local_p", "poplr_p", "local_clusters"),
    *(f"{figure}_{key}" for key in _KEYS.values() for figure in ("rate", "p_worsening")),
)
POINT_COLUMNS = (
    *("x", "y", "rate", "next_db", "next_low90", "next_high90", "new_defect"),
    *("rate_low", "rate_high", "p_worsening", "cluster", "baseline_change", "tests_worse"),
    *("pattern", "md_source", "assumed"),
)


def eye_cells(local: LocalResult | None) -> Row:
    row: Row = {"new_defect": int(bool(local and local.new_defect))}
    if local is None:
        return row
    names = local.layout.clusters
    row |= {"local_finding": local.finding, "local_tests": local.tests}
    row |= {"local_p": local.p_value, "poplr_p": local.poplr_p}
    row["local_clusters"] = "; ".join(names[cluster] for cluster in local.worsening)
    for name, change in zip(names, local.clusters, strict=False):
        if change:
            key = _KEYS[name]
            row |= {f"rate_{key}": change.rate, f"p_worsening_{key}": change.p_worsening}
    return row


def point_rows(series: Series[FieldTest], local: LocalResult | None) -> list[Row]:
    """Row by row from the top left, as the patient sees the field."""
    if local is None:
        return []
    layout, assumed, rows = local.layout, assumptions(series, local), {}
    defect = local.new_defect.points if local.new_defect else ()
    for index, (x, y) in enumerate(local.places):
        x = mirrored(x, series.key.eye)
        row: Row = {"x": x, "y": y, "new_defect": int(index in defect), "assumed": assumed}
        row["cluster"] = layout.clusters[layout.cluster_of[index]]
        row["next_low90"], row["next_db"], row["next_high90"] = local.next_db[index]
        if local.points and (change := local.points[index]):
            row |= {"rate": change.rate, "rate_low": change.low, "rate_high": change.high}
            row["p_worsening"] = change.p_worsening
        if local.change_map and (since := local.change_map.points[index]):
            row |= {"baseline_change": since.change_db, "tests_worse": since.run}
        rows[-y, x] = row
    return [rows[place] for place in sorted(rows)]
