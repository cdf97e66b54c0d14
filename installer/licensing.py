"""Writes the third-party licences from the bundle's files, and refuses a file it cannot explain."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from installer.contents import Entry, place_of

_TEXTS = Path(__file__).with_name("licences")
_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/|LICEN[CS]E|COPYING|NOTICE)")
_RULE = "=" * 100


@dataclass(frozen=True)
class Notice:
    """For what no Python package's metadata covers. licences/notices.toml explains the fields."""

    name: str
    files: str
    licence: str
    note: str = ""
    texts: Sequence[str] = ()
    cmdstan_texts: Sequence[str] = ()


def third_party_licences(entries: Iterable[Entry], cmdstan: Path) -> str:
    listed = tomllib.loads((_TEXTS / "notices.toml").read_text("utf-8"))["notice"]
    notices = [Notice(**fields) for fields in listed]
    owners = {
        Path(str(file.locate())): package
        for package in metadata.distributions()
        for file in package.files or ()
    }
    packages: dict[str, metadata.Distribution] = {}
    sources: dict[str, list[Path]] = defaultdict(list)
    unexplained = []
    for entry in (e for e in entries if e[2] != "SYMLINK" and e[1] != "-"):  # "-" has no file
        place, source = place_of(entry), Path(entry[1])
        claims = [n for n in notices if re.fullmatch(n.files, place, re.IGNORECASE)]
        for notice in claims:
            sources[notice.name] += [] if source in owners else [source]
        if package := owners.get(source):
            packages[package.name] = package
        if not (claims or _needs_no_notice(entry, package)):
            unexplained.append(place)
    if unexplained:
        raise RuntimeError(f"No licence is known for {', '.join(unexplained)}. See notices.toml.")
    packages.pop("sightcast", None)
    used = [notice for notice in notices if notice.name in sources]
    shared = sorted({name for notice in used for name in notice.texts})
    sections = [
        "Sightcast includes the following work by others. Its own licence is in LICENSE.txt.",
        *(_notice_section(notice, sources[notice.name], cmdstan) for notice in used),
        _section(f"Python {platform.python_version()}", "PSF-2.0", [_python_licence()]),
        *(_package_section(packages[name]) for name in sorted(packages, key=str.lower)),
        *(f"{_RULE}\nText: {name}\n\n{_read(_TEXTS / f'{name}.txt')}" for name in shared),
    ]
    return "\n\n".join(sections) + "\n"


def own_licence() -> str:
    return "\n".join(map(_read, _licence_files(metadata.distribution("sightcast"))))


def is_gpl_only(licence: str) -> bool:
    """Whether it offers only the GPL or AGPL, with no exception for programs that include it."""
    return all(
        re.search(r"\bA?GPL|GNU (Affero )?General Public", choice)
        and "exception" not in choice.lower()
        for choice in licence.split(" OR ")
    )


def _needs_no_notice(entry: Entry, package: metadata.Distribution | None) -> bool:
    place, source, kind = place_of(entry), Path(entry[1]), entry[2]
    if package and package.name == "sightcast":
        return not place.startswith(("resources/bin/", "resources/norms/", "resources/priors/"))
    if package:
        return kind != "BINARY" or bool(_licence_files(package))
    # Python's own licence covers the libraries that its Windows build brings.
    with_python = sys.platform == "win32" and source.is_relative_to(sys.base_prefix)
    return kind != "BINARY" or with_python or source.name.startswith("libpython")


def _notice_section(notice: Notice, sources: list[Path], cmdstan: Path) -> str:
    files = [max(cmdstan.glob(pattern)) for pattern in notice.cmdstan_texts]
    files += sorted({_system_copyright(source) for source in sources if sys.platform == "linux"})
    pointer = f"At the end of this file: {', '.join(notice.texts)}." * bool(notice.texts)
    return _section(notice.name, notice.licence, [notice.note, pointer, *map(_read, files)])


def _package_section(package: metadata.Distribution) -> str:
    def values(field: str) -> list[str]:
        return package.metadata.get_all(field) or []

    classes = [c.split(" :: ")[-1] for c in values("Classifier") if c.startswith("License ::")]
    stated = [text.strip().partition("\n")[0] for text in values("License")]
    licence = " OR ".join(values("License-Expression") or classes or stated) or "as below"
    texts = [*map(_read, _licence_files(package))]
    return _section(f"{package.name} {package.version}", licence, texts)


def _section(title: str, licence: str, texts: list[str]) -> str:
    if is_gpl_only(licence) and not title.startswith("pyinstaller "):  # see its notice
        raise RuntimeError(f"{title} is under {licence}, which the bundle must not include.")
    return "\n\n".join([f"{_RULE}\n{title}\nLicence: {licence}", *filter(None, texts)])


def _licence_files(package: metadata.Distribution) -> list[Path]:
    return [Path(str(f.locate())) for f in package.files or () if _LICENCE_FILE.search(str(f))]


def _python_licence() -> str:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return _read(Path(folder, "LICENSE.txt"))


def _system_copyright(library: Path) -> Path:
    if not shutil.which("dpkg-query"):
        raise RuntimeError("Build on Debian or Ubuntu, whose packages state their licences.")
    command = ["dpkg-query", "--search", f"*/{library.resolve().name}"]
    owner = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return Path("/usr/share/doc", owner.partition(":")[0], "copyright").resolve()


def _read(file: Path) -> str:
    return file.read_text("utf-8", errors="replace").strip("\n")
