"""What every command shares: options, the clinic, progress, and where output goes.

Commands import the engine inside their bodies, so that `--help` and the window start quickly.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from engine.errors import SightcastError
from engine.tasks import Progress, Task, run

if TYPE_CHECKING:
    from engine.clinic.folder import Clinic
    from engine.exhibits import Exhibit, Table
    from engine.fields.outlook import Horizon
    from engine.inference.priors import Prior

T = TypeVar("T")

_QUESTIONS = "Answers, for a file that reads in more than one way"


def _answer(text: str) -> object:
    return typer.Option(help=text, rich_help_panel=_QUESTIONS)


DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, _answer("How to read 03/04/21.")]
EyeCodes = Annotated[Literal["0-right", "0-left"] | None, _answer("Which eye is coded 0.")]
ContrastUnit = Annotated[
    Literal["fraction", "percent", "log"] | None, _answer("The unit of bare contrasts.")
]
MdLoss = Annotated[
    Literal["negative", "positive"] | None, _answer("The sign of loss in Octopus MDs.")
]
SameDay = Annotated[
    Literal["keep", "skip"] | None, _answer("For a test that differs from one stored for that day.")
]
OtherName = Annotated[Literal["same-patient"] | None, _answer("For a known ID under another name.")]


PaperSize = Literal["a4", "letter"]
Paper = Annotated[
    PaperSize | None,
    typer.Option(case_sensitive=False, help="By default, the usual size in your region."),
]
Frequencies = Annotated[
    str | None, typer.Option(help="For contrast: cycles per degree, such as 1,2,4,8.")
]
Slope = Annotated[
    float | None, typer.Option(min=0.5, max=10, help="For contrast: the psychometric slope.")
]
ProtocolName = Annotated[
    str | None, typer.Option(help="Which pattern or protocol, where the tests have several.")
]


def new_app(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # its tracebacks can print patient data
    )


def open_clinic(context: typer.Context, *, create: bool = False) -> "Clinic":
    from engine.clinic.folder import Clinic, default_folder

    folder: Path | None = context.obj
    return context.with_resource(Clinic(folder or default_folder(), create=create))


def with_progress(task: Task[T]) -> T:
    """Runs a task, with a bar on standard error where that is a terminal."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=None, miniters=0) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.label, refresh=False)
            bar.update(progress.fraction - bar.n)

        return run(task, show)


def say(message: str) -> None:
    print(message, file=sys.stderr)


def print_csv(csv_text: str) -> None:
    sys.stdout.buffer.write(csv_text.encode())
    sys.stdout.buffer.flush()


def print_table(table: "Table") -> None:
    from engine.clinic.exporting import as_csv

    print_csv(as_csv(table.columns, table.rows))


def present(exhibit: "Exhibit", table_name: str | None = None) -> None:
    """The words go to standard error, and one table to standard output."""
    say("\n".join(exhibit.text))
    if table := next((t for t in exhibit.tables if table_name in (None, t.name) and t.rows), None):
        print_table(table)


def find_prior(context: typer.Context, name: str) -> "Prior":
    """A file needs no clinic."""
    from engine.clinic.library import find
    from engine.inference.priors import load_prior

    return load_prior(Path(name)) if Path(name).exists() else find(open_clinic(context), name).prior


def parse_frequencies(listed: str | None) -> tuple[float, ...]:
    from engine.importers.cells import FREQUENCY, BadValueError

    try:
        return tuple(FREQUENCY(part) for part in (listed or "").replace(",", " ").split())
    except BadValueError as error:
        raise SightcastError(f"One of the frequencies “{listed}” {error}.") from error


def parse_horizon(text: str) -> "Horizon":
    from engine.fields.outlook import LONGEST_YEARS, Horizon
    from engine.importers import cells, typed

    try:
        years = cells.number(text)
    except cells.BadValueError:
        return Horizon(date=typed.typed_future_date(text))
    if not 0.5 <= years <= LONGEST_YEARS:
        raise SightcastError(f"The outlook runs 0.5 to {LONGEST_YEARS} years, not {text}.")
    return Horizon(years)


def check_output(path: Path, suffix: str) -> None:
    """Refuses before the work is done, and before a slip can overwrite a file of another kind."""
    if not path.parent.is_dir() or path.is_dir():
        raise SightcastError(f"Cannot write {path}: give a file name in a folder that exists.")
    if path.exists() and path.suffix.casefold() != suffix:
        raise SightcastError(f"{path} exists and is not a {suffix} file. Give another name.")
