"""Docstrings, quoted names, decimals, durations, URLs, and models made by a call."""

from datetime import timedelta
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field, HttpUrl, TypeAdapter, ValidationError, conlist, create_model
from pydantic.fields import FieldInfo


class Stop(BaseModel):
    """Where the train halts.

    Not a request stop.
    """

    name: str


class Trip(BaseModel):
    first: "Stop"
    others: list["Stop"] = []
    kind: Literal["Stop", "Trip"] = "Stop"


print(Trip(first={"name": "Bern"}, others=[{"name": "Thun"}]))
print(Trip.model_json_schema())


def attempt(kind, value):
    try:
        return create_model("One", it=(kind, ...))(it=value)
    except ValidationError as error:
        return error.errors()[0]["type"]


for value in ["12.50", 3, 0.1, Decimal("1e3"), "lots", "NaN", None]:
    print(repr(attempt(Decimal, value)))
for value in [90, 1.5, "PT1H30M", "P1W", "-P1DT0.5S", "02:30:00", timedelta(2), "P", "PT1X", "soon", None]:
    print(repr(attempt(timedelta, value)))
print(attempt(Decimal, "12.50").model_dump_json(), attempt(timedelta, 5400).model_dump_json())
for value in [["1"], [], [1, 2, 3]]:
    print(repr(attempt(conlist(int, min_length=1, max_length=2), value)))
print(attempt(HttpUrl, "https://example.net/a").it, isinstance(attempt(HttpUrl, "example"), str))

Fare = create_model("Fare", __base__=Stop, price=(float, Field(1.0, gt=0)), zone=int)
print(repr(Fare(name="Bern", zone="2")), isinstance(Fare.model_fields["price"], FieldInfo))
unchecked = Fare.model_construct(name=1, zone="two")
print(repr(unchecked), unchecked.price)

stops = TypeAdapter(list[Stop])
print(stops.validate_python([{"name": "Bern"}]), stops.validate_json('[{"name": "Thun"}]'), stops.json_schema())
