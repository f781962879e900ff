"""The build backend that pip calls (PEP 517).

Bazel builds and installs the library. The module is then compiled for the Python that runs this,
so no Python's headers are part of Bazel's configuration.
"""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import private_libraries

SOURCES = Path(__file__).resolve().parents[1]
ROOT = SOURCES.parent

FLAGS = "-std=c++20 -DNDEBUG -Wall -Wextra -fPIC -fvisibility=hidden -fno-gnu-unique".split()


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """With the setting `prefix`, it takes the library from an installation of this checkout."""
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("taper needs Python 3.10 or later")
    python_headers = Path(sysconfig.get_path("include"))
    if not (python_headers / "Python.h").exists():
        sys.exit(f"taper: {python_headers} has no Python.h; install a package such as python3-dev")
    environment = Path(_output(ROOT / "tools/environment", ROOT / "environment.yml"))

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if given := (config_settings or {}).get("prefix"):
            prefix = Path(given).expanduser()
            if not (prefix.is_absolute() and (prefix / "lib/libtaper.so").exists()):
                sys.exit(f"taper: the prefix {given} is not the full path of an installed Taper")
        else:
            prefix = work / "prefix"
            _run(ROOT / "tools/bazel", "run", "//:install", "--", prefix)

        package = work / "wheel/taper"
        shutil.copytree(SOURCES / "taper", package, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(prefix / "include", package / "include")
        shutil.copytree(environment / "include/pybind11", package / "include/pybind11")
        licence = next(environment.glob("lib/*/site-packages/pybind11-*/licenses/LICENSE"))
        shutil.copy(licence, package / "include/pybind11")

        module = package / f"_C{sysconfig.get_config_var('EXT_SUFFIX')}"
        _build_module(module, work, environment, prefix, python_headers)
        private_libraries.bundle(module, prefix / "lib", package / "lib")
        return _write_wheel(package.parent, Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    sys.exit("taper has no source distribution, since it builds from the whole checkout")


def _run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=True)


def _output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def _build_module(module: Path, work: Path, environment: Path, prefix: Path, python: Path) -> None:
    tables = [*ROOT.glob("aten/ops/*/*.toml"), SOURCES / "overloads.toml"]
    generator = (environment / "bin/python3", "-B", "-m", "opgen", "--layer", "python")
    _run(*generator, "--out", work, *tables, PYTHONPATH=str(ROOT / "tools"))

    # pybind11's headers take longer than any of the files, so those are compiled as one.
    shutil.copytree(SOURCES, work / "include/taper/python")
    names = sorted(path.name for path in SOURCES.glob("*.cc"))
    (work / "all.cc").write_text("".join(f'#include "taper/python/{name}"\n' for name in names))

    compiler = environment / "bin/x86_64-conda-linux-gnu-g++"
    includes: list[str | Path] = [
        "-I",
        work / "include",
        "-I",
        module.parent / "include",
        "-isystem",
        python,
    ]
    # Debian keeps pyconfig.h in a folder beside that, where this compiler does not look.
    includes += ["-idirafter", python.parent]

    def compile_file(name: str) -> Path:
        output = work / f"{name}.o"
        _run(compiler, *FLAGS, "-O1", *includes, "-c", work / name, "-o", output)
        return output

    with ThreadPoolExecutor() as pool:
        objects = list(pool.map(compile_file, ["all.cc", "op_table.gen.cc"]))
    libraries = (f"-L{prefix}/lib", "-ltaper", "-Wl,-rpath,$ORIGIN/lib:$ORIGIN/lib/taper")
    _run(compiler, "-shared", "-s", *objects, *libraries, "-o", module)


def _project() -> dict[str, str]:
    """The strings in the [project] table. Python 3.10 has no TOML parser."""
    table = (SOURCES / "pyproject.toml").read_text().split("[project]\n")[1].split("\n\n")[0]
    pairs = (line.split(" = ", 1) for line in table.splitlines())
    return {key: json.loads(value) for key, value in pairs}


def _write_wheel(contents: Path, folder: Path) -> str:
    project = _project()
    python = "cp{}{}".format(*sys.version_info)
    tag = f"{python}-{python}{sys.abiflags}-linux_x86_64"
    stem = f"{project['name']}-{project['version']}"

    info = contents / f"{stem}.dist-info"
    info.mkdir()
    shutil.copy(ROOT / "LICENSE", info)
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n"
        f"Summary: {project['description']}\nRequires-Python: {project['requires-python']}\n"
    )
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: taper\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )

    name = f"{stem}-{tag}.whl"
    record = ""
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        for path in sorted(path for path in contents.rglob("*") if path.is_file()):
            data, member = path.read_bytes(), str(path.relative_to(contents))
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
            record += f"{member},sha256={digest},{len(data)}\n"
            wheel.writestr(member, data)
        wheel.writestr(f"{info.name}/RECORD", f"{record}{info.name}/RECORD,,\n")
    return name
