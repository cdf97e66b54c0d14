"""Writes the third-party licences from the bundle's files, and refuses a file it cannot explain."""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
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
    tool_texts: Sequence[str] = ()


def third_party_licences(entries: Iterable[Entry], tools: Path) -> str:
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
        *(_notice_section(notice, sources[notice.name], tools) for notice in used),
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
    if package:  # Qt's modules differ in their licences, whatever its package's own files say.
        is_covered = bool(_licence_files(package)) and "Qt6" not in source.name
        return kind != "BINARY" or is_covered
    return kind != "BINARY" or source.name.startswith(("libpython", "python3"))


def _notice_section(notice: Notice, sources: list[Path], tools: Path) -> str:
    files = [max(tools.glob(pattern)) for pattern in notice.tool_texts]
    files += sorted({_system_copyright(source) for source in sources if sys.platform == "linux"})
    pointer = f"At the end of this file: {', '.join(notice.texts)}." if notice.texts else ""
    return _section(notice.name, notice.licence, [notice.note, pointer, *map(_read, files)])


def _package_section(package: metadata.Distribution) -> str:
    def values(field: str) -> list[str]:
        return package.metadata.get_all(field) or []

    classes = [c.split(" :: ")[-1] for c in values("Classifier") if c.startswith("License ::")]
    stated = [text.strip().partition("\n")[0] for text in values("License")]
    licence = " OR ".join(values("License-Expression") or classes or stated) or "as below"
    texts = [*map(_read, _licence_files(package)), "\n".join(_rust_libraries(package))]
    return _section(f"{package.name} {package.version}", licence, texts)


def _rust_libraries(package: metadata.Distribution) -> Iterator[str]:
    """Names those that are linked into a package, from the bill of materials in its wheel."""
    bills = [file for file in package.files or () if file.match("*.dist-info/sboms/*.json")]
    for part in (p for bill in bills for p in json.loads(bill.read_binary()).get("components", ())):
        if part.get("purl", "").startswith("pkg:cargo/"):
            stated = [one.get("expression", "see its source") for one in part.get("licenses", ())]
            name, licence = f"{part['name']} {part['version']}", " OR ".join(stated)
            _refuse_gpl(name, licence or "not stated")
            yield f"Includes {name} ({licence}), by {part.get('author', 'its authors')}"


def _refuse_gpl(title: str, licence: str) -> None:
    if is_gpl_only(licence) and not title.startswith("pyinstaller "):  # see its notice
        raise RuntimeError(f"{title} is under {licence}, which the bundle must not include.")


def _section(title: str, licence: str, texts: list[str]) -> str:
    _refuse_gpl(title, licence)
    return "\n\n".join([f"{_RULE}\n{title}\nLicence: {licence}", *filter(None, texts)])


def _licence_files(package: metadata.Distribution) -> list[Path]:
    return [Path(str(f.locate())) for f in package.files or () if _LICENCE_FILE.search(str(f))]


def _python_licence() -> str:
    if sys.platform == "win32":
        return _read(Path(sys.base_prefix, "LICENSE_PYTHON.txt"))  # as conda-forge names it
    return _read(Path(sysconfig.get_path("stdlib"), "LICENSE.txt"))


def _system_copyright(library: Path) -> Path:
    if not shutil.which("dpkg-query"):
        raise RuntimeError("Build on Debian or Ubuntu, whose packages state their licences.")
    command = ["dpkg-query", "--search", f"*/{library.resolve().name}"]
    owner = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return Path("/usr/share/doc", owner.partition(":")[0], "copyright").resolve()


def _read(file: Path) -> str:
    return file.read_text("utf-8", errors="replace").strip("\n")
