from datetime import date, datetime, time
from enum import IntEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field, NaiveDatetime, PositiveInt, ValidationError, constr


class Level(IntEnum):
    LOW = 1
    HIGH = 2


class Cat(BaseModel):
    name: str


class Dog(BaseModel):
    name: str
    tricks: int = 0


def check(kind, values, messages=True):
    class Box(BaseModel):
        held: kind

    for value in values:
        try:
            held = Box(held=value).held
            print(repr(value), "->", held.isoformat() if isinstance(held, date | time) else repr(held))
        except ValidationError as error:
            print(repr(value), [(each["type"], each["loc"], messages and each["msg"]) for each in error.errors()])


scalars = [None, True, 0, 2, 1.0, 1.5, float("inf"), "", "1", " 12 ", "1_000", "1.0", "1.5", "1e3", "Yes", "x", [], Level.LOW]
for kind in [int, float, str, bool, None, int | None, int | str, float | bool, Level]:
    check(kind, scalars)
check(Literal["a", "b", 3], ["a", "c", 3, None])
collections = [[1, "2"], (1,), {1}, range(2), "12", {"1": 2}, [1, "x", None], [1, 2, 3]]
for kind in [list[int], tuple[int, ...], tuple[int, int], dict[int, float], list, list[int] | str]:
    check(kind, collections)
check(set[int], [[1, "1"], 3])
check(Cat | Dog, [{"name": "a"}, {"name": "a", "tricks": "2"}, Dog(name="b"), {}])
moments = ["2024-01-02", "2024-01-02T03:04", "2024-01-02 03:04:05.5+01:00", "2024-01-02T00:00:00", "soon", 86400, None]
for kind in [datetime, NaiveDatetime, date]:
    check(kind, moments + [date(2024, 1, 2), datetime(2024, 1, 2, 3)], messages=False)
check(time, ["03:04", "3 pm", None], messages=False)
check(Annotated[int, Field(gt=0, le=10, multiple_of=2)], [0, 2, "3", 12])
check(Annotated[float | None, Field(ge=0.5, lt=1)], [None, 0, 0.5, 1])
check(list[PositiveInt], [[1, 0]])
check(constr(min_length=1, max_length=3, pattern=r"^\w+$"), ["", "ab", "abcd", "a b"])
check(Annotated[list[int], Field(min_length=1, max_length=2)], [[], [1], [1, 2, 3]])
