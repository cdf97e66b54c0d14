"""The command line, assembled."""

import signal
import sys

import typer

from engine.cli import admin, estimate, importing, population, priors, records
from engine.cli.common import new_app, say
from engine.errors import SightcastError

app = new_app(
    "Sightcast: visual fields, contrast sensitivity and wavefronts. Alone, it opens the window."
)
app.command("import")(importing.import_files)
app.add_typer(importing.inbox_app, name="inbox")
app.command()(importing.imports)
app.command()(importing.undo)
app.command()(importing.watch)
app.command()(records.analyse)
app.command()(records.export)
for command in (records.research_export, records.worklist, records.merge, records.erase):
    app.command()(command)
for task in (admin.backup, admin.restore, admin.share, admin.join, admin.audit, admin.compact):
    app.command()(task)
app.command()(estimate.estimate)
app.add_typer(priors.app, name="prior")
app.add_typer(population.app, name="population")


def run_app(application: typer.Typer) -> None:
    """Ends any refusal with one plain message and a non-zero status."""
    # Unwinding, where the default would not, stops Stan and removes its working files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        application(prog_name="sightcast")
    except SightcastError as error:
        say(str(error))
        sys.exit(1)
    except OSError as error:
        say(f"Sightcast stopped: {error}")
        sys.exit(1)
