class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y


class Limits:
    TOP = 99


def classify(value):
    match value:
        case None | True:
            return "singleton"
        case 0 | -1 | 2.5 as number:
            return f"literal {number}"
        case Limits.TOP:
            return "top"
        case int(n) if n > 9:
            return f"large {n}"
        case int() | float():
            return "number"
        case "go" | b"go":
            return "word"
        case []:
            return "empty"
        case [x]:
            return f"one {x}"
        case ["move", (x, y)] | ["jump", x, y]:
            return f"to {x} {y}"
        case [first, *middle, last]:
            return f"{first} {middle} {last}"
        case {"kind": "a", "size": int(size), **rest}:
            return f"a {size} {rest}"
        case {}:
            return "mapping"
        case Point(0, 0):
            return "origin"
        case Point(x, y=y) if x == y:
            return f"diagonal {x}"
        case Point(z=_):
            return "never"
        case str(text):
            return f"text {text}"
    return "nothing"


for value in [
    None, True, False, 1, -1, 2.5, 99, 10, 3.0, "go", b"go", "ab", [], (), [7], range(1), ["move", [1, 2]], ("jump", 3, 4),
    ["move", 5], [1, 2, 3, 4], {"kind": "a", "size": 1, "more": 2}, {"kind": "a", "size": "1"}, {}, {1}, Point(0, 0),
    Point(2, 2), Point(1, 2),
]:
    print(classify(value))
match 1, 2:
    case a, b if a > b:
        print("wrong")
    case _:
        print(a, b)
