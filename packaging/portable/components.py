"""Writes the list of what a portable program holds of other people's code, and copies their licences.

Usage: components.py PINNED ARCH TREE
"""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

HEADING = """\
Other people's code in this package of rdmawatch. Each library is the build of conda-forge that is named here, without
its debugging symbols. The folder of a component's name holds its licence. conda-forge's recipe for that build, its
"feedstock", has the address of the source and any patches.
"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build: str
    licence: str
    files: list[Path]
    unpacked: Path

    def licence_files(self) -> list[Path]:
        found = (path for folder in ("info", "share") for path in (self.unpacked / folder / "licenses").rglob("*"))
        return [path for path in found if path.is_file()]


def packages_in(prefix: Path) -> list[Package]:
    records = (json.loads(path.read_text()) for path in sorted(prefix.glob("conda-meta/*.json")))
    return [Package(record["name"], record["version"], record["build"], record["license"],
                    [Path(file) for file in record["files"]], Path(record["extracted_package_dir"]))
            for record in records]


def main(pinned: Path, arch: str, tree: Path) -> None:
    carried = {path.name for path in (tree / "lib/rdmawatch").iterdir()}
    components = [(package, "compiled in") for package in packages_in(pinned / "headers")]
    for package in packages_in(pinned / arch):
        if libraries := sorted(carried & {file.name for file in package.files}):
            components.append((package, " ".join(libraries)))
    # libstdc++ comes with GCC's exception to the GPL, but not with the GPL itself.
    (gpl,) = (file for package in packages_in(pinned / f"compiler-{arch}") if package.name.startswith("binutils_impl")
              for file in package.licence_files() if file.name == "COPYING3")

    folder = tree / "share/rdmawatch/third-party"
    rows = [("component", "version", "build", "licence", "as")]
    for package, form in sorted(components, key=lambda component: component[0].name):
        rows.append((package.name, package.version, package.build, package.licence, form))
        own = folder / package.name
        own.mkdir(parents=True)
        for file in package.licence_files() + ([gpl] if package.licence.startswith("GPL-3") else []):
            shutil.copyfile(file, own / file.name)
        if package.licence == "blessing":
            (own / "LICENSE").write_text("SQLite's authors have placed it in the public domain.\n")
        if not any(own.iterdir()):
            sys.exit(f"components.py: {package.name} has no licence file")
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() + "\n" for row in rows)
    (folder / "COMPONENTS").write_text(HEADING + "\n" + "".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
