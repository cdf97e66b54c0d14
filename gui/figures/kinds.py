"""The figure for each kind of test."""

from engine.measurements import Kind
from gui.figures.contrast_figure import ContrastFigure
from gui.figures.field_figure import FieldFigure
from gui.figures.wavefront_figure import WavefrontFigure

FIGURES: dict[Kind, type[FieldFigure | ContrastFigure | WavefrontFigure]] = {
    Kind.FIELDS: FieldFigure,
    Kind.CONTRAST: ContrastFigure,
    Kind.WAVEFRONT: WavefrontFigure,
}
