"""The tab for each kind of test."""

from engine.measurements import Kind
from gui.fields.tab import FieldsTab
from gui.patient.contrast_tab import ContrastTab
from gui.patient.kind_tab import KindTab
from gui.wavefront.tab import WavefrontTab

TABS: dict[Kind, type[KindTab]] = {
    Kind.FIELDS: FieldsTab,
    Kind.CONTRAST: ContrastTab,
    Kind.WAVEFRONT: WavefrontTab,
}
