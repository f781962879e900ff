"""Gradients, and the switches that stop and start recording."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias, TypeVar

from . import _C
from ._C import Tensor

__all__ = ["Node", "backward", "enable_grad", "grad", "no_grad", "set_grad_enabled"]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Tensors: TypeAlias = Tensor | Sequence[Tensor]


def _listed(tensors: _Tensors | None) -> list[Tensor]:
    if tensors is None:
        return []
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def backward(
    tensors: _Tensors,
    grad_tensors: _Tensors | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: _Tensors | None = None,
) -> None:
    """Adds the gradients of `tensors` to `grad` of the leaves that they depend on, or `inputs`."""
    if inputs is not None and not _listed(inputs):
        raise RuntimeError("backward: inputs cannot be empty")
    _C._backward(
        _listed(tensors), _listed(grad_tensors), retain_graph, create_graph, _listed(inputs)
    )


def grad(
    outputs: _Tensors,
    inputs: _Tensors,
    grad_outputs: _Tensors | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    allow_unused: bool = False,
) -> tuple[Tensor | None, ...]:
    """Returns the gradients of `outputs` with respect to `inputs`, and leaves `grad` alone."""
    tensors = _listed(outputs), _listed(inputs), _listed(grad_outputs)
    return tuple(_C._grad(*tensors, retain_graph, create_graph, allow_unused))


class _GradMode:
    """Sets this thread's grad mode in a `with` block, or in each call of a decorated function."""

    def __init__(self, mode: bool) -> None:
        self._mode = mode
        self._outer: list[bool] = []

    def __enter__(self) -> None:
        self._outer.append(_C.is_grad_enabled())
        _C._set_grad_enabled(self._mode)

    def __exit__(self, *exception: object) -> None:
        _C._set_grad_enabled(self._outer.pop())

    def __call__(self, function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        import inspect  # Here, since it is slow to import.

        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            raise TypeError(f"{function.__name__} runs after it returns; use `with` inside it")

        @functools.wraps(function)
        def decorated(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
            with _GradMode(self._mode):
                return function(*arguments, **keywords)

        return decorated


def no_grad(function: Callable[..., Any] | None = None) -> Any:
    """Stops recording, in a `with` block or as a decorator."""
    return _GradMode(False)(function) if function else _GradMode(False)


def enable_grad(function: Callable[..., Any] | None = None) -> Any:
    """Starts recording, in a `with` block or as a decorator."""
    return _GradMode(True)(function) if function else _GradMode(True)


class set_grad_enabled(_GradMode):
    """Sets the grad mode at once. In a `with` statement or as a decorator, it is restored."""

    def __init__(self, mode: bool) -> None:
        super().__init__(mode)
        super().__enter__()

    def __enter__(self) -> None:
        if not self._outer:
            super().__enter__()

    def __call__(self, function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        self.__exit__()
        return super().__call__(function)


class Node:
    """What `grad_fn` gives: the name of the op that made a tensor."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<{self._name}>"


class HookHandle:
    """What `register_hook` gives."""

    def __init__(self, tensor: Tensor, hook: Callable[[Tensor], Tensor | None]) -> None:
        self._id = tensor._add_hook(hook)
        self._tensor: Tensor | None = tensor

    def remove(self) -> None:
        if self._tensor is not None:
            self._tensor._remove_hook(self._id)
            self._tensor = None
