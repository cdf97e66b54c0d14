"""The tab for each kind of test."""

from engine.measurements import Kind
from gui.contrast.tab import ContrastTab
from gui.fields.tab import FieldsTab
from gui.patient.results_tab import ResultsTab
from gui.wavefront.tab import WavefrontTab

TABS: dict[Kind, type[ResultsTab]] = {
    Kind.FIELDS: FieldsTab,
    Kind.CONTRAST: ContrastTab,
    Kind.WAVEFRONT: WavefrontTab,
}
