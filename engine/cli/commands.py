"""The command line, assembled."""

from engine.cli import admin, estimate, importing, population, priors, records
from engine.cli.common import new_app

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
