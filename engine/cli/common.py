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


def print_table(csv_text: str) -> None:
    sys.stdout.buffer.write(csv_text.encode())
    sys.stdout.buffer.flush()


def check_output(path: Path, suffix: str) -> None:
    """Refuses before the work is done, and before a slip can overwrite a file of another kind."""
    if not path.parent.is_dir() or path.is_dir():
        raise SightcastError(f"Cannot write {path}: give a file name in a folder that exists.")
    if path.exists() and path.suffix.casefold() != suffix:
        raise SightcastError(f"{path} exists and is not a {suffix} file. Give another name.")
