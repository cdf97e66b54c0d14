"""Chooses how to read a file of visual fields."""

import re
from collections.abc import Sequence

from engine.errors import SightcastError
from engine.kinds.fields.measurement import RELIABILITY, FieldTest
from engine.kinds.fields.readers import protocols, unused
from engine.kinds.fields.readers.columns import COLUMNS
from engine.kinds.fields.readers.dicom import read_dicom
from engine.kinds.fields.readers.eyesuite import is_eyesuite, read_eyesuite
from engine.kinds.fields.readers.hfa_export import read_hfa_export
from engine.kinds.fields.readers.humphrey_xml import EMR_TEST, read_emr_export
from engine.kinds.fields.readers.point_rows import STACKING
from engine.kinds.fields.readers.printouts.reader import read_printouts
from engine.kinds.fields.readers.table import read_fields
from engine.kinds.iop import IOP
from engine.measurements import Measurement
from engine.reading import cells
from engine.reading.answers import Answers, Memory, Option
from engine.reading.columns import Column, bare_heading
from engine.reading.documents import proof
from engine.reading.documents.dicom import dumped_data_set, is_dicom, read_data_set
from engine.reading.documents.pdf import is_pdf
from engine.reading.documents.xml import is_xml, parse_xml
from engine.reading.doubts.survey import Spare
from engine.reading.events import refuse_stray_operations
from engine.reading.reader import Claim, Reader, Recall
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.table import Row, Table
from engine.summary import signed

_NUMBERED = re.compile(r"(l|loc|vf|s|sens|sensitivity|td|pd)(\d{1,3})")
_LAYERS = {"db": "Sensitivities", "td": "Total deviations", "pd": "Pattern deviations"}
_DIGIT = re.compile(r"\d")


class FieldReader(Reader):
    columns = COLUMNS
    options = (
        Option(
            "md_loss",
            "The sign of loss in the MDs.",
            ("negative", "positive"),
            memory=Memory.WITH_COLUMNS,
        ),
        Option(
            "left_eyes",
            "Which way round a left eye's x coordinates or numbers are.",
            ("as-seen", "mirrored"),
            memory=Memory.ALWAYS,
        ),
        Option(
            "numbered_columns",
            "For unfamiliar columns, such as P1 to P54.",
            ("points", "ignore"),
            memory=Memory.ALWAYS,
        ),
        Option(
            "blank_points",
            "What a blank point means.",
            ("not-seen", "untested"),
            memory=Memory.ALWAYS,
        ),
        Option(
            proof.OPTION,
            "Whether the values read from a PDF with a new layout are those on its page.",
            ("matches", "differs"),
            memory=Memory.ALWAYS,
        ),
    )
    device_suffixes = (".xml", ".dcm", ".dicom", ".pdf")
    row_noun = "MD or points"
    has_timed_rows = True
    is_host = True
    stacking = STACKING
    meanings = unused.MEANINGS

    def column_for(self, heading: str, index: int) -> Column | None:
        if not (numbered := _NUMBERED.fullmatch(bare_heading(heading))):
            return None
        layer = numbered[1] if numbered[1] in ("td", "pd") else "db"
        name = f"{layer} {int(numbered[2])}"
        return Column(name, index, heading, 0, label=_LAYERS[layer], result=layer == "db")

    def claim(self, table: Table) -> Claim:
        if "md" in table.columns:
            return Claim.COMPLETE
        names = table.columns.keys()
        has_point_rows = names & STACKING.values and STACKING.key_in(names)
        if "db 10" in names or has_point_rows:
            return Claim.PARTIAL
        # A field's other indices show that the table has more than pressures, and lacks its MD.
        has_indices = names & {"psd", "vfi", *RELIABILITY} and "event" not in names
        return Claim.WEAK if has_indices else Claim.NONE

    def is_result(self, name: str, cell: str) -> bool:
        """Words such as "not done" are no result. A number that we cannot read is a fault."""
        return bool(_DIGIT.search(cell))

    def keeps(self, row: Row) -> bool:
        """A field has one plain pressure of its own day."""
        iop = row["iop"]
        is_plain = cells.parsed(IOP, iop) is not None or not _DIGIT.search(iop)
        return is_plain and row["iop_date"] in ("", row["date"])

    def read_label(self, label: str) -> dict[str, str] | None:
        said = {"pattern": grid[0]} if (grid := protocols.GRID.search(label)) else {}
        return said | ({"device": label} if protocols.is_listed(label) else {}) or None

    def suspicion(self, spare: Spare) -> str | None:
        refuse_stray_operations(spare)
        return unused.suspicion(spare)

    def unnamed_result(self, spare: Spare) -> str | None:
        return "md" if unused.may_be_unnamed_md(spare) else None

    def part_suspicion(self, spare: Spare, rows: Sequence[Row]) -> str | None:
        return unused.part_suspicion(spare, rows)

    def describe(self, tests: Sequence[Measurement]) -> str:
        mds = [test.md for test in tests if isinstance(test, FieldTest) and test.md is not None]
        ends = dict.fromkeys(signed(end(mds), 2) for end in (min, max) if mds)
        return f"MD {' to '.join(ends)} dB" if mds else ""

    def read_table(self, rows: RowReader) -> Reading:
        return read_fields(rows)

    def binary_suffix(self, opening: bytes) -> str | None:
        if is_dicom(opening):
            return "dcm"
        return "pdf" if is_pdf(opening) else None

    def read_binary(self, content: bytes, answers: Answers, recall: Recall) -> Reading:
        if is_dicom(content):
            return read_dicom(read_data_set(content), answers, recall)
        return read_printouts(content, answers, recall)

    def read_text(self, text: str, answers: Answers, recall: Recall) -> Reading | None:
        if not is_xml(text):
            return read_eyesuite(text, answers) if is_eyesuite(text) else None
        root = parse_xml(text)
        if root.tag == "dicom":
            return read_dicom(dumped_data_set(root), answers, recall)
        if root.tag == "HFA_EXPORT":
            return read_hfa_export(root, answers)
        if root.find(EMR_TEST) is not None:
            return read_emr_export(root, answers)
        raise SightcastError(
            "This XML is not a Humphrey EMR export, an HFA_EXPORT file or a FORUM dump."
        )
