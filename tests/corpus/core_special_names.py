"""Special methods called by name, private names, and the attributes of builtin exceptions."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum

start = datetime(2024, 5, 15, 9)
print(start.__add__(timedelta(hours=1)), start.__sub__(datetime(2024, 5, 1)), timedelta(1).__mul__(2))
ages = {"ann": 41, "bob": 7}
print(min(ages, key=ages.__getitem__), list(filter(ages.__contains__, ["bob", "cy"])), ages.__len__())
print((1).__lt__(2), "a".__add__("b"), [1].__str__(), "a".__repr__(), len.__call__("ab"), [5].__iter__().__next__())
for value in [1, "a", [1], {1: 2}, {1}, None, len, iter([]), range(2)]:
    print([hasattr(value, name) for name in ["__iter__", "__len__", "__getitem__", "__call__", "__next__", "__add__"]])


class Account:
    __opened = 0

    def __init__(self, balance):
        self.__balance = balance
        Account.__opened += 1

    def __format(self):
        return f"{self.__balance} of {self.__opened}"

    def show(self):
        return [self.__format() for _ in range(1)], (lambda: self.__balance)()

    def __add__(self, other):
        return self.__balance + other

    def __radd__(self, other):
        return self.__add__(other)


class Savings(Account):
    def __init__(self):
        super().__init__(1)
        self.__balance = 2

    def own(self):
        return self.__balance


savings = Savings()
print(savings.show(), savings.own(), 5 + savings, savings._Account__balance, hasattr(savings, "__balance"))
print(Account.show.__name__)
for call in [lambda: savings.__balance, lambda: Account(), lambda: savings.show(1)]:
    try:
        call()
    except (AttributeError, TypeError) as error:
        print(error)


@dataclass(frozen=True)
class Tag:
    """A name, in small letters."""

    name: str

    def __post_init__(self):
        object.__setattr__(self, "name", self.name.lower())


class Level(Enum):
    """How urgent."""

    LOW = 1
    HIGH = 2


print(Tag("A"), list(Level.__members__), "LOW" in Level.__members__, len(Level))

for error in [FileNotFoundError(2, "gone"), OSError("plain"), ConnectionResetError()]:
    print(error, error.errno, error.strerror, isinstance(error, ConnectionError))
print(SystemExit(3).code, SystemExit().code, hasattr(ValueError(1), "code"), issubclass(UserWarning, Warning))
