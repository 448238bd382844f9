# ruff: noqa: UP006, UP007, UP045
import collections.abc
import typing
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    NamedTuple,
    NewType,
    NotRequired,
    Protocol,
    TypedDict,
    TypeVar,
    cast,
    get_args,
    get_origin,
)

print(list[str], dict[str, list[int]], tuple[int, ...], int | None, int | str | int, list[int] | None)
print(typing.Optional[int], typing.Union[int, str], typing.List[int], typing.Dict, Literal["a", 1])
print(Annotated[int, "x"], list[Any], Sequence[int], Callable[[int], str])
print(list[int] == list[int], (int | str) == (str | int), list[int] == list[str], len({list[int], list[int]}))
print(get_origin(list[int]) is list, get_args(dict[str, int]), get_origin(int), get_args(Literal["a", "b"]))
print(isinstance(3, int | str), isinstance(None, int | None), isinstance(2.0, int | str))
print(cast(list[int], "unchanged"), list[int]("ab"), typing.TYPE_CHECKING)
for value in ["a", [], (), {}, set(), range(2), iter([]), 3, len, deque(), {}.keys()]:
    kinds = [Iterable, Iterator, Sequence, Mapping, Sized, Callable, Hashable, collections.abc.Set]
    print([int(isinstance(value, kind)) for kind in kinds])
try:
    int[3]
except TypeError as error:
    print(error)

T = TypeVar("T")
UserId = NewType("UserId", int)
print(T, UserId(3) + 1)


class Stack(Generic[T]):
    items: list[T]

    def __init__(self) -> None:
        self.items = []

    def __iter__(self):
        return iter(self.items)


class Greeter(Protocol):
    def greet(self) -> str: ...


class English(Greeter):
    def greet(self) -> str:
        return "hello"


stack = Stack[int]()
stack.items.append(1)
print(list(stack), isinstance(stack, Iterable), isinstance(stack, Sized), English().greet())


class Movie(TypedDict):
    title: str
    year: NotRequired[int]


print(Movie(title="Up", year=2009), type(Movie(title="Up")) is dict)


class Point(NamedTuple):
    """A place."""

    x: int
    y: int = 0

    def norm(self) -> int:
        return abs(self.x) + abs(self.y)


point = Point(3, y=-4)
print(point, point.norm(), Point(1), point == (3, -4), Point._fields, Point._field_defaults, isinstance(point, tuple))
match point:
    case Point(x, y):
        print(x, y)
