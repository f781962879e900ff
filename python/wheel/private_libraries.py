"""Copies libtaper.so into a package, with its dependencies under names of their own.

A process holds one library of each name. Under their usual names, Taper would get the older
libstdc++ that NumPy has already loaded, or Python's `ssl` would get Taper's libcrypto.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Extensions link to the first by name. A process should have one unwinder and one pool of threads.
_SHARED = {"libtaper.so", "libgcc_s.so.1", "libgomp.so.1"}

# From <elf.h>.
_SHT_DYNAMIC, _SHT_DYNSYM = 6, 11
_DT_NEEDED, _DT_SONAME = 1, 14
_STB_WEAK, _STB_GNU_UNIQUE = 2, 10
_SYMBOL_SIZE, _SYMBOL_INFO = 24, 4


def bundle(module: Path, source: Path, destination: Path) -> None:
    """Makes `module` use copies in `destination` of the libraries that it needs from `source`."""
    available = {path.name: path for path in (source / "taper").iterdir()}
    available["libtaper.so"] = source / "libtaper.so"
    # A name of the same length can be written over the old one.
    names = {name: name if name in _SHARED else "tpr" + name[3:] for name in available}

    (destination / "taper").mkdir(parents=True)
    pending = [(module, module)]
    while pending:
        original, copy = pending.pop()
        library = _Library(original)
        for name in sorted(library.dependencies() & available.keys()):
            path = available.pop(name)
            pending.append((path, destination / path.relative_to(source).with_name(names[name])))
        library.rename(names)
        library.localize_unique_symbols()
        copy.write_bytes(library.data)
    # A linker script, through which an extension gets the same C++ runtime.
    (destination / "taper/libstdc++.so").write_text(f"INPUT({names['libstdc++.so.6']})\n")


class _Section(NamedTuple):
    type: int
    offset: int
    size: int
    link: int


class _Library:
    """A 64-bit little-endian ELF file in memory."""

    def __init__(self, path: Path) -> None:
        self.data = bytearray(path.read_bytes())
        table, entry_size, count = struct.unpack_from("<Q10xHH", self.data, 40)
        self._sections = [
            _Section(*struct.unpack_from("<4xI16xQQI", self.data, table + index * entry_size))
            for index in range(count)
        ]

    def dependencies(self) -> set[str]:
        return {name for _, name in self._names(_DT_NEEDED)}

    def rename(self, names: dict[str, str]) -> None:
        """Renames the library itself and its dependencies."""
        for offset, name in [*self._names(_DT_SONAME), *self._names(_DT_NEEDED)]:
            self.data[offset : offset + len(name)] = names.get(name, name).encode()

    def localize_unique_symbols(self) -> None:
        """Stops the loader from merging its statics with those of another copy of the library."""
        symbols = self._section(_SHT_DYNSYM)
        for info in range(
            symbols.offset + _SYMBOL_INFO, symbols.offset + symbols.size, _SYMBOL_SIZE
        ):
            if self.data[info] >> 4 == _STB_GNU_UNIQUE:
                self.data[info] = _STB_WEAK << 4 | self.data[info] & 0xF

    def _section(self, wanted: int) -> _Section:
        return next(section for section in self._sections if section.type == wanted)

    def _names(self, wanted: int) -> Iterator[tuple[int, str]]:
        """The offset and text of each string that the dynamic section lists under a tag."""
        dynamic = self._section(_SHT_DYNAMIC)
        entries = self.data[dynamic.offset : dynamic.offset + dynamic.size]
        for tag, value in struct.iter_unpack("<qQ", entries):
            if tag == wanted:
                start = self._sections[dynamic.link].offset + value
                yield start, self.data[start : self.data.index(0, start)].decode()
