"""The figure for each kind of test."""

from engine.measurements import Kind
from gui.figures.contrast_figure import ContrastFigure
from gui.figures.field_figure import FieldFigure

FIGURES: dict[Kind, type[FieldFigure | ContrastFigure]] = {
    Kind.FIELDS: FieldFigure,
    Kind.CONTRAST: ContrastFigure,
}
