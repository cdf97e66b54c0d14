"""Chooses how to read a file of visual fields."""

import re

from engine.kinds.fields.readers import dicom, eyesuite, humphrey_xml
from engine.kinds.fields.readers.columns import COLUMNS
from engine.kinds.fields.readers.table import read_fields
from engine.reading.answers import Answers, Memory, Option
from engine.reading.columns import Column, bare_heading
from engine.reading.reader import Claim, Reader
from engine.reading.reading import Reading
from engine.reading.rows import RowReader
from engine.reading.table import Table

_NUMBERED = re.compile(r"(l|loc|vf|s|sens|sensitivity|td|pd)(\d{1,3})")


class FieldReader(Reader):
    columns = COLUMNS
    options = (
        Option(
            "md_loss",
            "The sign of loss in the MDs.",
            ("negative", "positive"),
            memory=Memory.WITH_COLUMNS,
        ),
    )
    device_suffixes = (".xml", ".dcm", ".dicom")

    def column_for(self, heading: str, index: int) -> Column | None:
        if not (numbered := _NUMBERED.fullmatch(bare_heading(heading))):
            return None
        layer = numbered[1] if numbered[1] in ("td", "pd") else "db"
        return Column(f"{layer} {int(numbered[2])}", index, heading, 0)

    def claim(self, table: Table) -> Claim:
        if "md" in table.columns:
            return Claim.COMPLETE
        return Claim.PARTIAL if "db 10" in table.columns else Claim.NONE

    def read_table(self, rows: RowReader) -> Reading:
        return read_fields(rows)

    def binary_suffix(self, opening: bytes) -> str | None:
        return "dcm" if dicom.is_dicom(opening) else None

    def read_binary(self, content: bytes, answers: Answers) -> Reading:
        return dicom.read_dicom(content, answers)

    def read_text(self, text: str, answers: Answers) -> Reading | None:
        if humphrey_xml.is_xml(text):
            return humphrey_xml.read_xml(text, answers)
        return eyesuite.read_eyesuite(text, answers) if eyesuite.is_eyesuite(text) else None
