# PyInstaller's recipe. installer/bundle.py runs it in an environment that holds the wheel.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

sys.path.insert(0, str(Path(SPECPATH).parent))

import engine
import resources
from installer import contents, icon, licensing, toolchain

found = Analysis(
    ["entry.py"],
    hiddenimports=contents.HIDDEN_MODULES,
    excludes=contents.UNUSED_MODULES,
    datas=[folder for name in contents.dependencies() for folder in copy_metadata(name)],
)
binaries, data = contents.prune(found.binaries, found.datas, contents.needed_libraries)
# Added after the analysis, so that the Stan programs keep their own libraries beside them.
data += contents.files_of(resources.ROOT, "resources")
migrations = "records/migrations"
data += contents.files_of(Path(engine.__file__).parent / migrations, f"engine/{migrations}")
notices = licensing.third_party_licences(
    [*found.scripts, *found.pure, *binaries, *data], toolchain.obtain().cmdstan
)

modules = PYZ(found.pure)


def executable(name, **options):
    # UTF-8, whatever the locale or the Windows code page.
    settings = [("X utf8", None, "OPTION")]
    return EXE(modules, found.scripts, settings, exclude_binaries=True, name=name, **options)


if sys.platform == "win32":
    ico = Path("sightcast.ico").resolve()
    icon.write_icon(resources.ICONS / "sightcast.svg", ico)
    programs = [
        executable("sightcast", icon=str(ico)),
        # A traceback can quote a patient's record.
        executable("sightcastw", icon=str(ico), console=False, disable_windowed_traceback=True),
    ]
else:
    programs = [executable("sightcast")]

folder = Path(COLLECT(*programs, binaries, data, name="sightcast").name)
(folder / "THIRD-PARTY-LICENCES.txt").write_text(notices, "utf-8")
(folder / "LICENSE.txt").write_text(licensing.own_licence(), "utf-8")
