"""The base of `dtype`, `layout`, `memory_format` and `qscheme`."""

import enum


class Constant(enum.Enum):
    """As an enumeration's, its members keep their identity when they are copied or pickled."""

    def __repr__(self) -> str:
        return f"taper.{self.name}"

    __str__ = __repr__
