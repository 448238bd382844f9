import copy
from abc import ABC, abstractmethod
from dataclasses import (
    KW_ONLY,
    MISSING,
    FrozenInstanceError,
    InitVar,
    asdict,
    astuple,
    dataclass,
    field,
    fields,
    is_dataclass,
    replace,
)
from typing import ClassVar


def attempt(action):
    try:
        print(action())
    except (TypeError, ValueError, FrozenInstanceError) as error:
        print(type(error).__name__, error)


@dataclass
class Item:
    name: str
    price: float = 1.0
    tags: list[str] = field(default_factory=list)
    note: str = field(default="", repr=False, compare=False)
    made: ClassVar[int] = 0


item = Item("pen", tags=["blue"])
print(item, item == Item("pen", 1.0, ["blue"], "other"), item != Item("ink"), item == 3, Item.price, Item.made)
print(Item("a").tags is Item("a").tags, asdict(item), astuple(item), replace(item, price=2), is_dataclass(item))
print([(each.name, each.type, each.default is MISSING, each.repr) for each in fields(Item)], is_dataclass(3))
for action in [Item, lambda: Item(1, 2, 3, 4, 5), lambda: Item("a", size=1), lambda: {item}, lambda: item < item]:
    attempt(action)
attempt(lambda: asdict(3))
attempt(lambda: fields(3))


@dataclass(frozen=True, order=True)
class Version:
    major: int
    minor: int = 0
    label: str = field(default="v", init=False, compare=False)


versions = [Version(2), Version(1, 5), Version(1, 5)]
print(sorted(versions), len(set(versions)), max(versions).label, versions[1] >= versions[2])
attempt(lambda: setattr(versions[0], "major", 3))
attempt(lambda: delattr(versions[0], "major"))
attempt(lambda: replace(versions[0], label="x"))
match versions[1]:
    case Version(1, minor):
        print("minor", minor)


@dataclass
class Order(Item):
    lines: dict[str, Version] = field(default_factory=dict)
    discount: InitVar[float] = 0.0
    _: KW_ONLY
    rush: bool = False

    def __post_init__(self, discount):
        self.price -= discount


order = Order("box", 10, lines={"a": Version(1)}, discount=2.5, rush=True)
print(order, asdict(order), isinstance(order, Item), order == Item("box"))


class Sample(Item):
    def __init__(self):
        super().__init__("sample", 0)


@dataclass(kw_only=True)
class Node:
    children: "list[Node]" = field(default_factory=list)
    value: int


node = Node(value=1)
node.children.append(node)
twin = copy.deepcopy(node)
print(Sample(), node, twin.children[0] is twin, twin is node, copy.copy(node).children is node.children)
attempt(Node)
attempt(lambda: Node([], 1))


def mutable_default():
    @dataclass
    class Bad:
        items: list = []


def default_first():
    @dataclass
    class Bad:
        a: int = 1
        b: int


attempt(mutable_default)
attempt(default_first)

shared = [1]
original = {"a": shared, "b": (shared, {2}), "c": item}
deep, shallow = copy.deepcopy(original), copy.copy(original)
shared.append(2)
print(deep, shallow, deep["a"] is deep["b"][0], deep["c"] is item, copy.deepcopy(3), copy.copy("a"))


class Shape(ABC):
    @abstractmethod
    def area(self): ...

    @property
    @abstractmethod
    def name(self): ...

    def describe(self):
        return f"{self.name} of {self.area()}"


@dataclass
class Square(Shape):
    side: int
    name = "square"

    def area(self):
        return self.side**2


attempt(Shape)
print(Square(3).describe(), isinstance(Square(1), Shape))
