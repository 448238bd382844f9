import json
from enum import Enum, IntEnum, StrEnum, auto, unique


def attempt(action):
    try:
        print(action())
    except (TypeError, ValueError, KeyError, AttributeError) as error:
        print(type(error).__name__, error)


class Color(Enum):
    RED = 1
    GREEN = auto()
    CRIMSON = 1
    OTHER = (1, "a")

    def is_warm(self):
        return self is Color.RED

    @classmethod
    def first(cls):
        return next(iter(cls))


print(Color.RED, repr(Color.GREEN), Color.CRIMSON.name, Color(2), Color["RED"], Color((1, "a")), Color(1.0), Color)
print(list(Color), len(Color), list(reversed(Color)), Color.RED in Color, Color.first())
print(Color.RED == 1, Color.RED == Color(1), {Color.RED: "r"}[Color.CRIMSON], Color.RED.is_warm(), f"{Color.RED:>12}")
print(isinstance(Color.RED, Color), isinstance(Color.RED, Enum), isinstance(Color.RED, int), type(Color.RED).__name__)
for action in [lambda: Color(9), lambda: Color["BLUE"], lambda: Color.RED < Color.GREEN, lambda: unique(Color)]:
    attempt(action)
attempt(lambda: setattr(Color.RED, "value", 3))
match Color(2):
    case Color.RED:
        print("red")
    case Color.GREEN:
        print("green")


class Level(IntEnum):
    NONE = 0
    LOW = auto()
    HIGH = 10


print(Level.LOW, repr(Level.LOW), Level.LOW + 1, Level.HIGH > Level.LOW, Level.LOW == 1, f"{Level.HIGH:03d}")
print(sorted([Level.HIGH, 3, Level.LOW]), "abc"[Level.LOW], bool(Level.NONE), isinstance(Level.LOW, int), int(Level(10)))


class Status(str, Enum):  # noqa: UP042
    OPEN = "open"
    SHUT = "shut"

    @classmethod
    def _missing_(cls, value):
        return cls.OPEN if value == "ajar" else None


print(Status.OPEN, f"{Status.OPEN}", Status.OPEN == "open", Status.OPEN.upper(), Status.SHUT + "!", Status("ajar"))
print({"open": 1}[Status.OPEN], json.dumps([Status.OPEN, Level.HIGH]), ", ".join(Status), len(Status.OPEN))
attempt(lambda: Status("gone"))


class Mode(StrEnum):
    READ_ONLY = auto()
    WRITE = "w"


print(Mode.READ_ONLY, repr(Mode.WRITE), f"{Mode.WRITE:>3}", Mode("w") is Mode.WRITE, isinstance(Mode.WRITE, str))


class Coin(Enum):
    PENNY = (1, "copper")
    DIME = (10, "silver")

    def __init__(self, cents, metal):
        self.cents = cents
        self.metal = metal


print([(coin.cents, coin.metal) for coin in Coin])
print(list(Enum("Animal", "ANT, BEE")), list(IntEnum("Size", ["S", "M"], start=5)), list(Enum("Pair", {"A": "x"})))
print(list(StrEnum("Side", "LEFT RIGHT")), Enum("Text", [("A", "a")], type=str).A == "a")


def extend():
    class More(Color):
        BLUE = 9


attempt(extend)
