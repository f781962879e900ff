"""The command line: `python -m opgen --out DIR --layer LAYER TABLE...`."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from . import (
    cuda_maps,
    declarations,
    dispatch,
    layouts_page,
    loops,
    nodes,
    public_api,
    python_table,
)
from .model import Family
from .signature import TableError
from .tables import load_families

Files = Iterator[tuple[str, str]]


def ops_files(families: list[Family]) -> Files:
    yield "functions.gen.h", public_api.emit_functions(families)
    yield "methods.gen.inc", public_api.emit_methods(families)
    yield "kernel_tables.gen.h", declarations.emit_kernel_tables(families)
    yield "op_ids.gen.h", public_api.emit_ids(families)
    for family in families:
        yield f"{family.name}/ops.gen.h", declarations.emit_ops(family)
        yield f"{family.name}/shapes.gen.h", declarations.emit_shapes(family)
        yield f"{family.name}/dispatch.gen.cc", dispatch.emit(family)


def cpu_files(families: list[Family]) -> Files:
    entry = "kernels::{op.id}.set(Backend::CPU, cpu::{op.id});"
    registration = declarations.emit_registration(families, "cpu", "aten/cpu/backend.h", entry)
    yield "registration.gen.cc", registration
    for family in families:
        yield f"{family.name}/kernels.gen.h", declarations.emit_kernels(family, "cpu")
        if family.name == "pointwise":
            for table in family.tables:
                yield f"pointwise/{table.name}.gen.cc", loops.emit(table)


def cuda_files(families: list[Family]) -> Files:
    entry = 'enter<"{op.name}", cuda::{op.id}>(kernels::{op.id});'
    header = "aten/cuda/runtime/registration.h"
    yield "registration.gen.cc", declarations.emit_registration(families, "cuda", header, entry)
    for family in families:
        yield f"{family.name}/kernels.gen.h", declarations.emit_kernels(family, "cuda")
        if family.name == "pointwise":
            for table in family.tables:
                yield f"pointwise/{table.name}.gen.cuh", cuda_maps.emit_math(table)
                yield f"pointwise/{table.name}.gen.cc", cuda_maps.emit_launches(table)


def autograd_files(families: list[Family]) -> Files:
    yield "registration.gen.cc", nodes.emit_registration(families)
    for family in families:
        yield f"{family.name}/nodes.gen.cc", nodes.emit(family)


def docs_files(families: list[Family]) -> Files:
    yield "layouts.gen.md", layouts_page.emit(families)


def python_files(families: list[Family]) -> Files:
    yield "op_table.gen.cc", python_table.emit(families)


LAYERS: dict[str, Callable[[list[Family]], Files]] = {
    "aten/ops": ops_files,
    "aten/cpu": cpu_files,
    "aten/cuda": cuda_files,
    "autograd": autograd_files,
    "docs": docs_files,
    "python": python_files,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="opgen", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--layer", choices=LAYERS, required=True, help="whose files to write")
    parser.add_argument("tables", type=Path, nargs="+", help="every op table")
    options = parser.parse_args()
    try:
        families = load_families(options.tables)
    except TableError as error:
        sys.exit(f"opgen: {error}")
    for name, text in LAYERS[options.layer](families):
        path = options.out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
