"""Copies into an installation the licences of the conda packages whose code it holds."""

import argparse
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

# Their templates, inline functions or archives are part of Taper's own libraries.
COMPILED_IN = {"dlpack", "eigen", "indicators", "libabseil", "libhwy", "libstdcxx", "nlohmann_json"}
# GCC's packages hold the exception to their licence, and the licence itself only as a manual page.
GPL_TEXT = "share/man/man7/gpl.7"


@dataclass(frozen=True)
class Package:
    """What an environment records of a package that it has installed."""

    name: str
    release: str
    license: str
    files: frozenset[str]
    unpacked: Path

    @classmethod
    def read(cls, record: Path) -> Self:
        fields = json.loads(record.read_text())
        return cls(
            name=fields["name"],
            release=f"{fields['version']} {fields['build']}",
            license=fields.get("license", ""),
            files=frozenset(fields["files"]),
            unpacked=Path(fields["link"]["source"]),
        )

    def license_files(self, environment: Path) -> list[Path]:
        if not self.unpacked.is_dir():
            sys.exit(
                f"licenses: conda's cache has lost {self.name}, and its licence with it. "
                f"Delete {environment}, and the next run will fetch both."
            )
        found = [path for path in (self.unpacked / "info/licenses").rglob("*") if path.is_file()]
        found += [environment / path for path in self.files if path.startswith("share/licenses/")]
        if not found:
            sys.exit(f"licenses: the package {self.name} has no licence file")
        return [*found, environment / GPL_TEXT] if self.license.startswith("GPL-3") else found


def packages_in(prefix: Path, environment: Path) -> list[Package]:
    # A library's name can be a link that one package makes to the file of another.
    bundled = {
        f"lib/{(environment / 'lib' / path.name).resolve(strict=True).name}"
        for path in (prefix / "lib/taper").glob("*.so.*")
    }
    packages = [Package.read(record) for record in sorted(environment.glob("conda-meta/*.json"))]
    return [each for each in packages if each.name in COMPILED_IN or each.files & bundled]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the installation")
    parser.add_argument("environment", type=Path, help="the environment that it was built in")
    options = parser.parse_args()

    folder = options.prefix / "share/doc/taper/third_party"
    index = (
        "These packages of conda-forge, whose recipes name their sources, are part of Taper.\n\n"
    )
    for package in packages_in(options.prefix, options.environment):
        (folder / package.name).mkdir(parents=True, exist_ok=True)
        for file in package.license_files(options.environment):
            shutil.copyfile(file, folder / package.name / file.name)
        index += f"{package.name} {package.release}: {package.license}\n"
    (folder / "README").write_text(index)


if __name__ == "__main__":
    main()
