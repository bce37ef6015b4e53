"""The I/O that a call needs, as values. A call is a generator of steps, which each client carries out its own way."""

import functools
import inspect
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar, get_args

import httpx

from pagetext_client._errors import CHECK, PagetextError
from pagetext_client._results import Result

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])


class Step(Generic[T]):
    """`yield from step` waits until a client has carried it out, and gives its answer or raises its error."""

    answer: T
    _error: PagetextError | None = None

    def __iter__(self) -> Generator[Self, None, T]:
        yield self
        if self._error:
            raise self._error
        return self.answer

    @contextmanager
    def keeping_errors(self, server: httpx.URL) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            self._error = PagetextError(f"{server} gave no answer: {error!r}. {CHECK}", "no_answer")
            self._error.__cause__ = error


@dataclass
class Send(Step[httpx.Response]):
    """Closes the call's previous response, and gives the head of a new one."""

    method: str
    path: str
    request: dict[str, Any]


class Read(Step[bytes]):
    """Gives the next piece of the response's body, which is empty at its end."""


@dataclass
class Sleep(Step[None]):
    seconds: float
    answer = None


Plan = Generator[Step[Any], None, T]
Stream = Iterator[Step[Any] | Result]


def with_outcome(plan: Plan[T]) -> Iterator[Step[Any] | T]:
    """The steps, and then what the plan returns, since an async generator cannot return it."""
    yield (yield from plan)


def as_method(method: F, call: Callable[..., object], returns: object = None) -> F:
    """Gives a client's method the call's name, docstring and signature, for `help` and `create_autospec`."""
    signature = inspect.signature(call)
    returns = returns or get_args(signature.return_annotation)[-1]
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY), *signature.parameters.values()]
    functools.update_wrapper(method, call, assigned=("__name__", "__qualname__", "__doc__"))
    method.__annotations__ = call.__annotations__ | {"return": returns}
    vars(method)["__signature__"] = inspect.Signature(parameters, return_annotation=returns)
    return method
