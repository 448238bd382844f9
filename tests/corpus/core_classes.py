def attempt(f):
    try:
        print(repr(f()))
    except Exception as e:
        print(type(e).__name__, e)


class Shape:
    """A base."""

    made = 0
    sides = [n for n in range(3)]
    label: str = "shape"
    twice = label * 2

    def __init__(self, size):
        self._size = size
        Shape.made += 1

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, size):
        if size < 0:
            raise ValueError("negative")
        self._size = size

    @property
    def fixed(self):
        return 1

    @classmethod
    def unit(cls):
        return cls(1)

    @staticmethod
    def add(a, b):
        return a + b

    def describe(self):
        return f"{self.label} of {self.size}"

    def __repr__(self):
        return f"{type(self).__name__}({self.size})"


class Square(Shape):
    label = "square"

    def __init__(self, size, colour="red"):
        super().__init__(size * 2)
        self.colour = colour

    def describe(self):
        return f"{self.colour} {super().describe()}"


s = Square.unit()
s.size += 1
describe = s.describe
print(s, [s], describe(), Shape.describe(s), Shape.made, s.add(1, 2), Shape.twice, Shape.sides, Square, type(s) is Square)
s.made = 9
print(s.made, Square.made, s == s, s == Square(1), s != s, len({s, s}), isinstance(s, Shape))
del s.made
print(s.made)
for f in (lambda: setattr(s, "size", -1), lambda: s.nope, lambda: Shape.nope, lambda: s < s, lambda: s(), lambda: len(s)):
    attempt(f)
for f in (lambda: setattr(s, "fixed", 2), lambda: delattr(s, "nope"), lambda: Shape(), lambda: s[0], lambda: list(s)):
    try:
        f()
    except (AttributeError, TypeError) as error:
        print(type(error).__name__)


class A:
    def who(self):
        return "A"


class B(A):
    def who(self):
        return "B" + super().who()


class C(A):
    def who(self):
        return "C" + super(C, self).who()


class D(B, C):
    def who(self):
        return "D" + super().who()


print(D().who(), issubclass(D, C))
attempt(lambda: A(1))


class Vector:
    def __init__(self, *parts):
        self.parts = list(parts)

    def __repr__(self):
        return f"Vector{tuple(self.parts)}"

    def __str__(self):
        return "vector"

    def __format__(self, spec):
        return f"<{spec}>"

    def __add__(self, other):
        return Vector(*map(sum, zip(self, other))) if isinstance(other, Vector) else NotImplemented

    def __radd__(self, other):
        return self if other == 0 else NotImplemented

    def __imul__(self, k):
        self.parts = [k * part for part in self]
        return self

    def __neg__(self):
        return Vector(*(-part for part in self))

    def __abs__(self):
        return sum(map(abs, self))

    def __eq__(self, other):
        return isinstance(other, Vector) and self.parts == other.parts

    def __lt__(self, other):
        return abs(self) < abs(other)

    def __hash__(self):
        return hash(tuple(self.parts))

    def __len__(self):
        return len(self.parts)

    def __iter__(self):
        yield from self.parts

    def __contains__(self, part):
        return part == "anything"

    def __getitem__(self, index):
        return self.parts[index]

    def __setitem__(self, index, part):
        self.parts[index] = part

    def __delitem__(self, index):
        del self.parts[index]

    def __call__(self, k=1):
        return k * len(self)


v, w = Vector(1, 2), Vector(3, -4)
print(v, [v], f"{v} {v!r} {v!s} {v:x}", [v + w, sum([v, w]), -v], v != w, v > w, sorted([w, v]), [max(v, w)])
print({v: 1}[Vector(1, 2)], bool(Vector()), "anything" in v, 1 in v, v[::-1], v(k=3), list(reversed(v)), Vector(1, 2) in [v])
alias = v
v *= 2
v[0] += 1
del v[1]
print([alias])
attempt(lambda: v + 1)


class Countdown:
    def __init__(self, n):
        self.n = n

    def __iter__(self):
        return self

    def __next__(self):
        if not self.n:
            raise StopIteration
        self.n -= 1
        return self.n

    def __eq__(self, other):
        return True


print(list(Countdown(3)), next(Countdown(0), "none"), 1 in Countdown(3), 5 == Countdown(0))
attempt(lambda: {Countdown(1)})
missing = object()
print(missing is missing, missing == object())


def factory(n):
    class Local:
        value = n

        def get(self):
            return n, self.value

    return Local


print(factory(1)().get(), factory(1) is factory(1))
