"""Typing in or correcting a wavefront."""

from engine.kinds.wavefront.measurement import WavefrontTest
from engine.kinds.wavefront.readers import typed
from engine.kinds.wavefront.zernike import NAMED_MODES, mode_name
from engine.measurements import Measurement
from gui.kinds.shared.entry_form import EntryForm
from gui.widgets.basics import label
from gui.widgets.grid import Grid


class WavefrontForm(EntryForm):
    noun = "wavefront"
    menu_text = "New wavefront…"
    least_width = 580

    @classmethod
    def suits(cls, test: Measurement) -> bool:
        return isinstance(test, WavefrontTest)

    def texts_of(self, test: Measurement) -> dict[str, str]:
        return typed.form_of(test) if isinstance(test, WavefrontTest) else {}

    def add_own_inputs(self, test: Measurement | None) -> None:
        self.add("pupil", "Required; the diameter that the coefficients are for")
        self.add("refraction", "Optional; spherical equivalent")
        known = dict(test.coefficients) if isinstance(test, WavefrontTest) else {}
        rows = [
            (str(mode), f"{known[mode]:.12g}" if mode in known else "", mode_name(mode))
            for mode in sorted({*range(3, NAMED_MODES.stop), *known})
        ]
        self.grid = Grid(["OSA index", "Coefficient (µm)", "Name"], rows)
        self.grid.setMinimumHeight(240)
        self.grid.verticalHeader().hide()  # row numbers would pass for indices
        advice = "In the eye's own frame, as the device gives them. Leave unmeasured modes empty."
        self.add_below(label(advice, 12, role="muted", wrap=True))
        self.add_below(self.grid)

    def save(self) -> None:
        rows = [cells[:2] for cells in self.grid.rows() if cells[1]]
        self._save(typed.typed_wavefront_test(self.values(), rows))
