"""Adds the licence and the source of all that an unpacked wheel bundles. It fails on the GPL.

Usage: licenses.py PREFIX WHEEL_FOLDER, with the Python of the prefix that libraries.sh filled.
"""

import importlib.metadata
import json
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HEADER = """# What this wheel bundles

Each folder here has the notices that its project ships, and the texts of the LGPL lie beside them.
Where a project offers a choice, ours is not the GPL. The shared libraries are in cudagray.libs,
where you may replace them. This software is based in part on the work of the Independent JPEG Group.

conda-forge's builds have their recipes and patches at https://github.com/conda-forge. The others are
unpatched, and built by python/manylinux/libraries.sh in the source of gst-cuda-gray. When a source
leaves Debian's pool, it stays at https://snapshot.debian.org.

| Project | Licence | Source | Files |
|---|---|---|---|
"""
LINKED_IN = ["cuda-cudart-static_linux-64", "ffnvcodec-headers", "gcc_impl_linux-64", "nanobind"]
TERMS = r"/share/(licenses/|doc/.*/(LICEN[CS]E|README.ijg))"  # Among a package's own files.
CORRECTED = {  # Where conda-forge's label is not the library's own licence.
    "libidn2": "LGPL-3.0-or-later OR GPL-2.0-or-later",
    "libpng": "libpng-2.0",
    "p11-kit": "BSD-3-Clause",
}


class Project(NamedTuple):
    name: str
    licence: str
    source: str
    terms: list[Path]
    libraries: list[str]


def from_conda_forge(prefix: Path) -> Iterator[Project]:
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        name, info = package["name"], Path(package["link"]["source"], "info")
        recipes = [*info.glob("recipe/rendered_recipe.yaml"), *info.glob("recipe/meta.yaml")]
        urls = re.findall(r"\w+://\S+\.tar\.\w+", recipes[0].read_text()) if recipes else []
        files = [prefix / file for file in package["files"]]
        terms = [*info.glob("licenses/**/*"), *(f for f in files if re.search(TERMS, str(f)))]
        yield Project(
            name,
            CORRECTED.get(name, package.get("license", "")),
            "".join(urls[:1]),
            [file for file in terms if file.is_file()],
            [file.name for file in files if file.parent == prefix / "lib"],
        )


def from_source(prefix: Path) -> Iterator[Project]:
    for line in (prefix / "sources/list").read_text().splitlines():
        name, licence, libraries, url, checksum = line.split()
        folder = prefix / "sources" / name
        terms = [*folder.glob("LICENSE*"), *folder.glob("COPYING"), *folder.glob("COPYING.LGPL*")]
        files = [file.name for file in prefix.glob("lib/*") if re.match(libraries, file.name)]
        yield Project(name, licence, f"{url}, SHA-256 {checksum}", terms, files)


def nanobind() -> Project:
    package = importlib.metadata.distribution("nanobind")
    notices = ["LICENSE", "robin_map.h"]  # The second begins with its own.
    terms = [Path(file.locate()) for file in package.files or [] if file.name in notices]
    source = f"https://pypi.org/project/nanobind/{package.version}/"
    return Project("nanobind", "BSD-3-Clause AND MIT", source, terms, [])


def is_gpl(licence: str) -> bool:
    """GCC's exception lets any program link its runtime."""
    return any(
        all(re.search(r"\bA?GPL(?!.*GCC-exception)", choice) for choice in part.split(" OR "))
        for part in licence.split(" AND ")
    )


def main() -> None:
    prefix, wheel = map(Path, sys.argv[1:])
    projects = [*from_source(prefix), *from_conda_forge(prefix), nanobind()]
    owners = {library: project.name for project in projects for library in project.libraries}
    bundled = {name: ["linked in"] for name in LINKED_IN}
    for file in sorted(wheel.glob("cudagray.libs/*")):
        original = re.sub(r"-[0-9a-f]{8}(?=\.)", "", file.name)  # auditwheel adds a checksum.
        bundled.setdefault(owners[original], []).append(file.name)

    [metadata] = wheel.glob("*.dist-info")
    folder = metadata / "licenses/bundled"
    rows, licences = [], {"LGPL-2.1-or-later"}
    for name, files in sorted(bundled.items()):
        [project] = [project for project in projects if project.name == name]
        if is_gpl(project.licence) or not (project.licence and project.source and project.terms):
            sys.exit(f"The wheel cannot bundle this: {project[:4]}")
        (folder / name).mkdir(parents=True)
        for file in project.terms:
            shutil.copy(file, folder / name)
        licences.add(f"({project.licence})" if " OR " in project.licence else project.licence)
        rows.append(f"| {name} | {project.licence} | {project.source} | {', '.join(files)} |\n")
    (folder / "README.md").write_text(HEADER + "".join(rows))
    for text in ["LGPLv2.1", "LGPLv3", "GPLv3"]:  # Version 3 of the LGPL builds on the GPL's text.
        shutil.copy(prefix / f"sources/ffmpeg/COPYING.{text}", folder)
    fields = (metadata / "METADATA").read_text()
    expression = "License-Expression: " + " AND ".join(sorted(licences))
    (metadata / "METADATA").write_text(re.sub(r"(?m)^License-Expression: .*", expression, fields))


if __name__ == "__main__":
    main()
