from dataclasses import dataclass
from datetime import date, datetime
from enum import Enum
from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator


def attempt(action):
    try:
        print(action())
    except ValidationError as error:
        print([line for line in str(error).splitlines() if "further information" not in line])
    except (TypeError, ValueError, AttributeError) as error:
        print(type(error).__name__, error)


class Kind(Enum):
    HOME = "home"
    WORK = "work"


class Address(BaseModel):
    city: str
    kind: Kind = Kind.HOME


class Person(BaseModel):
    species: ClassVar[str] = "human"
    name: str = Field(..., description="In full")
    age: int = 0
    born: date | None = None
    seen: datetime | None = Field(default=None, alias="lastSeen")
    homes: list[Address] = []
    extra: dict[str, Any] = Field(default_factory=dict)

    @property
    def initial(self):
        return self.name[0]


ann = Person(name="Änn", age="41", born="1984-02-03", lastSeen="2024-05-06T07:08:09Z", homes=[{"city": "Rome"}], z=1)
print(ann.name, ann.age, repr(ann.born), ann.seen.isoformat(), ann.homes, ann.initial, Person.species)
bob = Person(name="Bob")
bob.homes.append(Address(city="Oslo", kind="work"))
bob.age = 7
print(bob, repr(bob), Person(name="Cy").homes, dict(bob), list(Person.model_fields), sep="\n")
print(Person.model_fields["name"].description, Person.model_fields["age"].default)
print(bob.model_dump(), ann.model_dump(mode="json", by_alias=True), ann.model_dump_json(), sep="\n")
print(bob.model_dump(exclude_none=True, exclude={"homes"}), bob.model_dump(include={"age"}))
print(bob.model_dump(exclude_unset=True), bob.model_dump(exclude_defaults=True), bob.model_dump_json(indent=2))
print(Person.model_validate_json(bob.model_dump_json()) == bob, Person.model_validate(bob) is bob, bob == ann, bob == 1)
print(Person(name="a") == Person(name="a", age=0), isinstance(bob, BaseModel), hasattr(Person, "age"))
print(bob.model_copy(update={"age": 8}).age, bob.model_copy().homes is bob.homes, bob.model_copy(deep=True) == bob)
for action in [
    Person,
    lambda: Person("Ann"),
    lambda: Person(name=1, age="x", homes=[{"kind": "boat"}, 3]),
    lambda: Person(name="a", age="x" * 100),
    lambda: Person.model_validate([1]),
    lambda: setattr(bob, "height", 2),
    lambda: bob.height,
    lambda: {bob},
]:
    attempt(action)
try:
    Person(age=1.5)
except ValueError as error:
    print(error.error_count(), [(each["type"], each["loc"], each["msg"], each["input"]) for each in error.errors()])
try:
    Person.model_validate_json("{")
except ValidationError as error:
    print(error.errors()[0]["type"])


class Tag(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, use_enum_values=True)
    text: str
    kind: Kind


class Loose(Address, extra="allow", validate_assignment=True):
    floor: int = 1


tag, loose = Tag(text=" a ", kind="home"), Loose(city="Bern", view="lake")
loose.floor = "3"
print(tag, len({tag, Tag(text="a", kind=Kind.HOME)}), repr(loose), loose.model_dump())
attempt(lambda: setattr(tag, "text", "b"))
attempt(lambda: Tag(text="a", kind="home", more=1))
attempt(lambda: setattr(loose, "floor", "top"))


class Pair(NamedTuple):
    left: int
    right: int = 0


@dataclass
class Size:
    width: float


class Tree(BaseModel):
    pair: Pair | None = None
    size: Size | None = None
    children: list["Tree"] = []
    parent: "Tree | None" = None


tree = Tree(pair=["1"], children=[{"size": {"width": "2"}}], parent={})
print(repr(tree), tree.model_dump_json(exclude_none=True))


class Booking(BaseModel):
    guest: str
    start: int
    end: int

    @field_validator("guest")
    @classmethod
    def titled(cls, guest):
        assert guest, "no name"
        return guest.title()

    @field_validator("start", "end", mode="before")
    def without_unit(cls, day):
        return str(day).removesuffix("th")

    @field_validator("end")
    @classmethod
    def after_start(cls, end, info):
        if end < info.data.get("start", 0):
            raise ValueError(f"{info.field_name} is too early")
        return end

    @model_validator(mode="after")
    def short(self):
        if self.end - self.start > 7:
            raise ValueError("too long")
        return self


attempt(lambda: Booking(guest="ann lee", start="4th", end=6))
attempt(lambda: Booking(guest="", start=5, end=4))
attempt(lambda: Booking(guest="a", start=5, end=20))
