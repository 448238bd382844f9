"""Fields whose types are not yet defined."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


@dataclass
class Node(Generic[T]):
    value: T
    next: Node[T] | None = None
    owner: Owner | int | None = None
    others: dict[str, Node | Owner] = field(default_factory=dict)


class Owner(NamedTuple):
    name: str
    boss: None | Owner = None


print(Node(1, Node(2), Owner("Ann", Owner("Bob"))))
