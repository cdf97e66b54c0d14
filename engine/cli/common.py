"""What every command shares: options, the clinic, progress, and where output goes.

Commands import the engine inside their bodies, so that `--help` starts quickly.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_type_hints

import typer

from engine.errors import SightcastError, SignInError, flag_of
from engine.importers.reading import Answers
from engine.tasks import Progress, Task, run

if TYPE_CHECKING:
    from engine.clinic.folder import Clinic
    from engine.exhibits import Exhibit, Table
    from engine.fields.outlook import Horizon
    from engine.inference.priors import Prior
    from engine.records.postgres import Login

T = TypeVar("T")

_PAIRS = {
    "columns": ("NAME=HEADING", "Which column holds what. It is remembered for these headings."),
    "patient_id": ("LINE=ID", "The ID of the patient on that line."),
    "baseline_date": ("LINE=DATE", "The date of year 0 for the eye on that line."),
}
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


def answering(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command an option for each question, and passes them on as its `answers`."""
    hints = get_type_hints(Answers)
    simple = {f.name: f.metadata["help"] for f in fields(Answers) if "help" in f.metadata}
    options: dict[str, tuple[Any, str | None, str]]
    options = {name: (hints[name], None, text) for name, text in simple.items()}
    options |= {name: (list[str] | None, *about) for name, about in _PAIRS.items()}

    @wraps(command)
    def with_answers(**given: Any) -> None:
        pairs = {name: _pairs(name, given.pop(f"answer_{name}") or []) for name in _PAIRS}
        columns = pairs.pop("columns")
        if not all(line.isdecimal() for own in pairs.values() for line in own):
            raise SightcastError("Give the line that the question names first, as in 3=VALUE.")
        by_line = {name: {int(k): v for k, v in own.items()} for name, own in pairs.items() if own}
        plain = {name: given.pop(f"answer_{name}") for name in simple}
        command(**given, answers=Answers(**plain, columns=columns, by_line=by_line))

    parameters = [p for p in signature(command).parameters.values() if p.name != "answers"]
    for name, (hint, metavar, text) in options.items():
        option = typer.Option(flag_of(name), metavar=metavar, help=text)
        annotation = Annotated[hint, option]  # type: ignore[valid-type]
        parameters.append(
            Parameter(f"answer_{name}", Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    with_answers.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    with_answers.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_answers


def _pairs(name: str, given: list[str]) -> dict[str, str]:
    if not all("=" in text for text in given):
        raise SightcastError(f"Write {flag_of(name)} as {_PAIRS[name][0]}.")
    return {key.strip(): value for key, _, value in (text.partition("=") for text in given)}


def new_app(description: str) -> typer.Typer:
    return typer.Typer(
        help=description,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # its tracebacks can print patient data
    )


@dataclass(frozen=True)
class Target:
    """Which clinic a command is for, and as whom."""

    given: Path | None = None
    user: str | None = None

    @property
    def folder(self) -> Path:
        from engine.clinic.places import default_folder

        return self.given or default_folder()


def open_clinic(context: typer.Context, *, create: bool = False) -> "Clinic":
    from engine.clinic.folder import Clinic

    target: Target = context.obj
    clinic = signed_in(target.user, lambda login: Clinic(target.folder, create=create, login=login))
    return context.with_resource(clinic)


def signed_in(user: str | None, work: Callable[["Login"], T]) -> T:
    """Asks for a password only if a server wants one, and someone is there to type it."""
    from getpass import getpass

    from engine.records.postgres import Login

    try:
        return work(Login(user))
    except SignInError as error:
        if "PGPASSWORD" in os.environ or not sys.stdin.isatty():
            raise SightcastError(f"{error} Give --user, and the password in PGPASSWORD.") from None
    return work(Login(user or typer.prompt("User", err=True), getpass()))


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
