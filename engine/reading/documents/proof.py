"""What was read from a page, set out so that a person can compare it with the page itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.errors import AmbiguousError, Question
from engine.summary import in_words

OPTION = "printout"
_CELL_WIDTH = 4


@dataclass(frozen=True)
class Proof:
    page: int  # from 1
    values: dict[str, str]  # by their labels
    grids: dict[str, dict[tuple[float, float], str]]  # by title and then by place, with up positive

    def __str__(self) -> str:
        lines = [f"{label}: {value}" for label, value in self.values.items()]
        for title, grid in self.grids.items():
            columns = sorted({x for x, _ in grid})
            lines += ["", title]
            for y in sorted({y for _, y in grid}, reverse=True):
                row = "".join(grid.get((x, y), "").rjust(_CELL_WIDTH) for x in columns)
                lines.append(row.rstrip())
        return "\n".join(lines)


class UnconfirmedPageError(AmbiguousError):
    """Nobody in the clinic has yet compared a page of this layout with what is read from it."""

    def __init__(self, document: bytes, proofs: Sequence[Proof]) -> None:
        """There is a proof for each layout in the PDF that is new to the clinic."""
        pages = in_words([f"page {proof.page}" for proof in proofs])
        text = (
            "This printout's layout is new to the clinic. Compare the values that were read with "
            f"{pages} of the PDF. Your answer is remembered for the layout."
        )
        choices = {"matches": "every value is as printed", "differs": "some value is not"}
        super().__init__(Question(text, OPTION, choices))
        self.args = ("\n\n".join(map(str, [self, *proofs])),)
        self.document, self.proofs = document, proofs
