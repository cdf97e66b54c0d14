"""The tab for each kind of test."""

from engine.measurements import Kind
from gui.fields.tab import FieldsTab
from gui.patient.contrast_tab import ContrastTab
from gui.patient.kind_tab import KindTab
from gui.patient.results_tab import ResultsTab

TABS: dict[Kind, type[KindTab]] = {
    Kind.FIELDS: FieldsTab,
    Kind.CONTRAST: ContrastTab,
    Kind.WAVEFRONT: ResultsTab,
}
