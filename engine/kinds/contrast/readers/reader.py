"""Chooses how to read a table of contrast tests."""

from engine.kinds.contrast.conditions import departures
from engine.kinds.contrast.readers import psychopy, quick_csf, wide
from engine.kinds.contrast.readers.trial_table import read_contrast
from engine.kinds.contrast.readers.value_table import read_values, wide_columns
from engine.kinds.contrast.readers.values import number_of_choices, says_yes_or_no
from engine.measurements import fold
from engine.reading.answers import Memory, Option
from engine.reading.columns import Column, ColumnName
from engine.reading.doubts.survey import Spare
from engine.reading.reader import Claim, Reader
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.table import Table

ARM = ColumnName("arm", "Study arm", "arm treatmentarm studyarm | treatment | group")
TRIAL_COLUMNS = ("frequency", "contrast", "correct")
_MOST_CONDITIONS = 8


class ContrastReader(Reader):
    columns = (
        ColumnName(
            "frequency",
            "Frequency (cpd)",
            "frequency spatialfrequency spatialfreq sf sfcpd frequencycpd freq cpd",
        ),
        ColumnName(
            "contrast", "Contrast", "contrast logcontrast log10contrast contrastlog", result=True
        ),
        ColumnName("correct", "Correct", "correct iscorrect responsecorrect", result=True),
        ColumnName("alternatives", "Alternatives", "alternatives nalternatives choices"),
        ColumnName(
            "condition",
            "Condition",
            "condition testcondition viewingcondition lightcondition lightingcondition | lighting",
        ),
        ColumnName("glare", "Glare (yes or no)", "glare", fits=says_yes_or_no),
        ColumnName(
            "log_cs", "log CS", "logcs log10cs logcontrastsensitivity logsensitivity", result=True
        ),
        ColumnName("sd", "SD", "sd logcssd"),
        ColumnName("score", "Score", "score csv1000score", result=True),
        ColumnName("csv1000_row", "Chart row", "row chartrow"),
        ColumnName("chart", "Chart", "chart chartname charttype"),
        *quick_csf.COLUMNS,
        ARM,
    )
    options = (
        Option(
            "contrast_unit",
            "The unit of bare contrasts.",
            ("fraction", "percent", "log"),
            memory=Memory.WITH_COLUMNS,
        ),
        Option(
            "alternatives",
            "The choices in each contrast trial, if not stated.",
            parse=number_of_choices,
            placeholder="N",
        ),
        Option("repeated_trials", "For trials that seem to be pasted twice.", ("once", "keep")),
    )
    row_noun = "response"
    row_is_test = False
    meanings = {"condition": "the condition of each test, such as glare or dim light"}

    def column_for(self, heading: str, index: int) -> Column | None:
        return wide.column_for(heading, index) or psychopy.column_for(heading, index, self.columns)

    def suspicion(self, spare: Spare) -> str | None:
        """Its values name conditions, or its heading does and its words change within an eye."""
        survey = spare.survey
        if survey.has("condition") or survey.has("glare") or len(spare.distinct) > _MOST_CONDITIONS:
            return None
        is_named = spare.mostly(wide.names_condition, 0.5) and any(map(departures, spare.distinct))
        is_setting = wide.names_condition(spare.heading) or "luminance" in fold(spare.heading)
        is_switched = (
            is_setting and spare.varies and (not spare.numbers() or len(spare.distinct) < 4)
        )
        return "condition" if is_named or is_switched else None

    def claim(self, table: Table) -> Claim:
        if psychopy.is_psychopy(table):
            return Claim.SIGNED
        if _has_trials(table) or quick_csf.is_quick_csf(table):
            return Claim.COMPLETE
        has_some = _has_values(table) or table.columns.keys() & TRIAL_COLUMNS
        return Claim.PARTIAL if has_some else Claim.NONE

    def read_table(self, rows: RowReader) -> Reading:
        _take_condition_from_title(rows)
        if psychopy.is_psychopy(rows.table):
            return psychopy.read_psychopy(rows)
        if quick_csf.is_quick_csf(rows.table) and not _has_trials(rows.table):
            return quick_csf.read_quick_csf(rows)
        if _has_values(rows.table) and not _has_trials(rows.table):
            return read_values(rows)
        return read_contrast(rows)


def _take_condition_from_title(rows: RowReader) -> None:
    """Only where nothing in the table itself says under which conditions its tests were done."""
    said, table = wide.condition_in(rows.table.title), rows.table
    in_headings = any(wide.condition_in(column.heading) for column in table.columns.values())
    if (
        departures(said)
        and not (rows.has("condition") or in_headings)
        and rows.title_applies(table.title, said)
    ):
        rows.add_column(Column("condition", 0, "Condition", 0), lambda _: said)


def _has_trials(table: Table) -> bool:
    return all(name in table.columns for name in TRIAL_COLUMNS)


def _has_values(table: Table) -> bool:
    return "score" in table.columns or "log_cs" in table.columns or bool(wide_columns(table))
