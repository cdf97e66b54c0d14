"""The `study` command, but for its PDF, which `gui/commands.py` passes in."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli import common
from engine.cli.common import open_clinic, present, say, with_progress
from engine.errors import SightcastError
from engine.importers.reading import Answers
from engine.measurements import Eye

if TYPE_CHECKING:
    from engine.exhibits import Exhibit

WritePdf = Callable[[str, str, Sequence["Exhibit"], Path, common.PaperSize | None], None]


def _repeated(text: str) -> object:
    return typer.Option(help=f"{text} Give it again for more; by default, all.")


def study_command(write_pdf: WritePdf) -> Callable[..., None]:
    def study(
        context: typer.Context,
        file: Annotated[
            Path | None, typer.Argument(help="A table of contrast tests. Without it, the clinic's.")
        ] = None,
        output: Annotated[
            Path | None, typer.Option("--output", "-o", help="A PDF to write.")
        ] = None,
        tables: Annotated[
            Path | None, typer.Option(help="A folder for every table, as CSV.")
        ] = None,
        table: Annotated[str, typer.Option(help="The table to print.")] = "joint_differences",
        save_prior: Annotated[
            bool, typer.Option("--save-prior", help="Add the fit to the clinic's library.")
        ] = False,
        prior_file: Annotated[Path | None, typer.Option(help="Write the fit as a prior.")] = None,
        name: Annotated[str, typer.Option(help="The study's name.")] = "Study",
        subject: Annotated[list[str] | None, _repeated("A patient's ID.")] = None,
        condition: Annotated[list[str] | None, _repeated("A condition.")] = None,
        visit: Annotated[list[str] | None, _repeated("A visit's number or label.")] = None,
        arms: Annotated[Path | None, typer.Option(help="A table of patient and arm.")] = None,
        eye: Annotated[Eye | None, typer.Option(help="By default, each one's most tested.")] = None,
        together: Annotated[
            str | None, typer.Option(help="Frequencies to test jointly, such as 3,6,12.")
        ] = None,
        binned: Annotated[
            bool, typer.Option("--binned", help="Move each trial to the nearest frequency.")
        ] = False,
        frequencies: common.Frequencies = None,
        slope: common.Slope = None,
        protocol: common.ProtocolName = None,
        paper: common.Paper = None,
        *,
        answers: Answers,
    ) -> None:
        """Fit contrast tests of many subjects jointly, and compare conditions, visits and arms."""
        from engine.clinic import library, studies
        from engine.clinic.estimating import series_of
        from engine.clinic.places import scratch_without_clinic
        from engine.contrast.study.design import Design, Plan
        from engine.contrast.study.fitting import fit_study
        from engine.contrast.study.groups import places_of
        from engine.importers.files import naming, read_arms, read_file
        from engine.inference import priors
        from engine.measurements import Kind

        for path, suffix in ((output, ".pdf"), (prior_file, ".h5")):
            if path:
                common.check_output(path, suffix)
        if table not in studies.TABLES:
            raise SightcastError(f"The table must be one of: {', '.join(studies.TABLES)}.")
        clinic = open_clinic(context) if save_prior or not file else None
        plan = Plan(
            name=name,
            protocol=protocol or "",
            eye=eye or "",
            subjects=tuple(subject or ()),
            conditions=tuple(condition or ()),
            visits=tuple(visit or ()),
            arms=read_arms(arms) if arms else {},
            binned=binned,
            frequencies_cpd=common.parse_frequencies(frequencies),
            slope=slope,
        )
        jointly = common.parse_frequencies(together)
        if file:
            with naming(file):
                reading = read_file(file, answers)
                if reading.kind is not Kind.CONTRAST:
                    raise SightcastError("A study is of contrast tests, and these are not.")
            design = Design.of(series_of(reading), plan)
            places_of(design.protocol, jointly)
            fitted = with_progress(fit_study(design, scratch_without_clinic()))
        elif clinic:
            fitted = with_progress(studies.fit_and_save(clinic, plan))[1]
        exhibits = with_progress(studies.every_exhibit(fitted, jointly))
        for exhibit in exhibits:
            present(exhibit, table)
        if tables:
            say(f"Wrote {studies.write_tables(exhibits, tables)} tables in {tables}.")
        if output:
            write_pdf(name, studies.subject_line(fitted.design), exhibits, output, paper)
        if prior_file:
            priors.save_prior(prior_file, fitted.as_prior())
        if save_prior and clinic:
            library.keep(clinic, prior := fitted.as_prior())
            say(f"Added “{prior.name}” to the library as {prior.id}.")

    return common.answering(study)
