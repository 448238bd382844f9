from enum import Enum


def attempt(f, *args):
    try:
        print(repr(f(*args)))
    except Exception as e:
        print(type(e).__name__)


# Constants inside instructions, at the edges of a machine word.
for x in [0, 7, -7, 2**31, 2**32 + 1, 2**63 - 1, -(2**63), 2**64, 2.5, -2.5, 0.0, -0.0, True, "a", [1], None]:
    for f in [
        lambda x: (x + 1, 1 + x, x - 1, x - -2147483648, x + 2147483648), lambda x: (x * 3, -3 * x), lambda x: -x,
        lambda x: (x % 3, x % -3, x // 3, x // -3, x // -1), lambda x: x % 0, lambda x: x // 0, lambda x: x / 0,
        lambda x: (x / 3, x**2, x**0, x % 1.5), lambda x: (x << 1, x << 62, x << 63), lambda x: not x,
        lambda x: [1 if x < 7 else 0, 1 if x <= 7 else 0, 1 if x != 7 else 0, 1 if not x >= -7 else 0],
        lambda x: (x < 2.5, 2.5 < x, x == 7.0, 7 > x, min(x, 7), max(7, x)),
        lambda x: (x in (7, 0), x in (7.0, "a"), x not in ("a", "b"), x in ()),
    ]:
        attempt(f, x)


# Keywords and defaults.
def spread(a, b=2, /, c=3, *, d=4):
    return a, b, c, d


for f in [
    lambda: spread(1), lambda: spread(1, d=0, c=9), lambda: spread(1, 2, 3, 4), lambda: spread(a=1), lambda: spread(),
    lambda: spread(1, b=1), lambda: spread(1, 2, 3, c=3), lambda: spread(1, e=1),
]:
    attempt(f)


# An exception passes through frames that share one dispatch loop, and through those that do not.
def down(n, way):
    kept = [n]
    if n == 0:
        raise KeyError(n)
    try:
        return way(n - 1, way)
    except (KeyError if n == 3 else ValueError):
        return kept
    finally:
        print(n, kept, end=" ")


print(down(5, down), down(5, lambda n, way: max([n], key=lambda m: down(m, way))))
attempt(down, 2, down)

# One key is sought in tables of different layouts.
tables = [{"a": 1, "b": 2}, {"b": 3, "a": 4}, {"b": 5}, {"a": 6, "a": 7}, dict.fromkeys("zyxwvutsrqa", 8), {1: 2}]
for _ in range(2):
    for table in tables:
        print(table.get("a"), table.get("a", 0), "a" in table, table.get(1.0), table.get(True, 0), end=" ")
        table["c"] = table.pop("a", None)
        table[1] = len(table)
print(tables)

# Short strings are shared, and stay apart all the same.
words = "a b a\0 \0a ab ba aab aba abcd abcde abcdabcd abcdabcda aaaaaaaaaaaaaaaa aaaaaaaaaaaaaaaaa é\x1fe".split()
grown = [f"{word}" for word in words]
for word in grown:
    word += "!"
print(words, grown, [word.upper() for word in words], " \t\n".split(), "a\x1cb\x00c ".split())
for text in ["abc", "aéc", ""]:
    for f in [lambda: text[-1], lambda: text[3], lambda: text[-4], lambda: [c for c in text], lambda: text[::-1]]:
        attempt(f)

# Sorts that pack their keys are stable.
for keys in [
    [3, -1, 3, 0], [2**63 - 1, -(2**63), 0, 0], [(1, 5), (0, 9), (1, 5), (1, -2)], [0.0, -0.0, -1.5], [(), ()],
    ["abcdefghz", "abcdefgha", "é", "", "a\0", "a", "abcdefgha"], [(1.5, "b"), (1.5, "a"), (-1.0, "z"), (1.5, "a")],
]:
    print([sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse) for reverse in (False, True)])
print(sum([2**63 - 1, 1, -2]), sum([0.5, 0.25], 1.0), list(enumerate("ab", 2**63 - 1)))

# One site calls several library functions with keywords, which fit some of them.
for function in round, int, round, len, enumerate, round:
    try:
        print(function(12.345, ndigits=1))
    except TypeError:
        print("unfit")
for text in "a b c", b"a b c", "d e f":
    print(text.split(maxsplit=1))
for call in (
    lambda: round(ndigits=1),
    lambda: round(1.25, number=2),
    lambda: round(ndigits=1, number=1.25),
    lambda: "a,b,c".split(maxsplit=1, sep=","),
    lambda: "a,b".split(",", sep=","),
    lambda: list(enumerate("ab", start=3)),
):
    try:
        print(call())
    except TypeError:
        print("unfit")

# Comparisons with a constant become "less" or "equal".
for x in [2**31 - 2, 2**31 - 1, 2**31, -(2**31), 6, 7, 8, 7.0, float("nan")]:
    print([1 if x > 7 else 0, 1 if x == 7 else 0, 1 if not x > 7 else 0, 1 if not x <= 7 else 0])
    print([1 if x <= 2147483647 else 0, 1 if x > 2147483647 else 0, 1 if x < -2147483648 else 0])

# Quick forms, and what they leave to the whole function.
texts = ["", " ", "a", " A b\x1c", "a,,b,", "É,ß x", "\u2003a\u2003", "-7", "12", "ab²", "it's 2nd", "+7", " 7", "7_0", "9" * 19, "Ab ," * 70]
for text in texts + [b"A b", 7, -(2**63), -2.5, True, None, [1], (1, 2), {1: 2}, {1}]:
    for f in [
        lambda x: (x.lower(), x.upper(), x.strip()), lambda x: x.split(), lambda x: x.split(","),
        lambda x: (x.split(None), x.split(", "), x.split(",", 1), x.strip("a")), lambda x: x.split(""),
        lambda x: (x.startswith(""), x.startswith("a,"), x.endswith("b,"), x.endswith("ß x"), x.endswith("aa")),
        lambda x: (x.startswith(("a", "-")), x.startswith(",", 1)), lambda x: x.endswith(1), lambda x: x.lower(1),
        lambda x: x.startswith(), lambda x: len(x), lambda x: len(x, x), lambda x: abs(x), lambda x: int(x),
        lambda x: int(x, 16), lambda x: str(x), lambda x: (min(x, 7), max(x, 7), min(7, x, 9), max(7, 8, x)),
        lambda x: (x[1:], x[:-1], x[-9:2], x[2:1], x[:], x[-(2**63) : 2**63 - 1], x[True:], x[::2]), lambda x: x["a":],
        lambda x: (x.title(), x.isdigit(), x.isalpha(), x.isalnum()), lambda x: (x.strip(",a"), x.strip(""), x.strip("É")),
        lambda x: divmod(x, -3), lambda x: divmod(x, 0), lambda x: [isinstance(x, ty) for ty in (int, float, str, bool)],
        lambda x: (x.find(",b"), x.count(",,"), x.replace("b,", "-")), lambda x: "%s|%d%%" % (x, 7), lambda x: "%d" % x,
        lambda x: (x in [7, "a"], x in ["a", "", 7], x in [1, 1.0, 7]), lambda x: sum([1, 2, x, 3]), lambda x: 7 + x,
    ]:
        attempt(f, text)


# A generator runs ahead of what takes its items only where that cannot be seen.
def told(items):
    for item in items:
        print("gives", type(item).__name__, (yield item))


class Loud:
    def __add__(self, other):
        print("adds", other)
        return self

    __radd__ = __add__


print(sum(told([1, 2.5, 3])), sum(told([2**63 - 1, 1, 1])), list(told("ab")))
print(type(sum(told([1, Loud(), 2, 3]))).__name__, type(sum(told([1, 2]), Loud())).__name__)
rest = told([1, "a", 2, 3])
attempt(sum, rest)
print(list(rest))
print(sum(n for n in range(200)), sorted(-n for n in range(130))[::64], sum(sum(m for m in range(n)) for n in range(70)))
print(list(list(m for m in range(n)) for n in range(3)), ",".join(str(n) for n in range(66))[-8:])

# A pair that a loop takes apart is reused, unless something else holds it.
pairs = [(1, 2), (3, 4)]
for a, b in pairs:
    pass
kept = []
for index, pair in enumerate(zip("ab", "cd")):
    kept.append(pair)
for index, (a, b) in enumerate(zip("ef", "gh")):
    kept.append((index, a, b))
walk = enumerate("xyz")
for index, letter in walk:
    kept.append(next(walk, None))
print(pairs, kept, [pair for pair in {1: 2, 3: 4}.items()])


# A generator's own variable is not that of the function round it.
def shadows(row):
    total = sum(row for row in row for row in [row, row])
    return total, row, [late() for late in list((lambda: row) for row in row)]


print(shadows([1, 2]))

# Two variables are written at once.
for pair in [(1, 2), [1, 2], "ab", (1,), [1, 2, 3], 5, {1: 2, 3: 4}]:
    a = b = None
    try:
        a, b = pair
        pair, b = pair
        a, a = pair, b
    except (TypeError, ValueError) as error:
        print(type(error).__name__)
    print(a, b, pair)

# Walks over a table, which may change on the way.
for view in dict.keys, dict.values, dict.items, set, lambda table: iter(table.items()):
    table = {n: -n for n in range(12)}
    del table[3]
    print(sorted(item for item in view(table)), sorted([item for item in view(table)]))
    try:
        for item in view(table):
            table[len(table) + 20] = 0
    except RuntimeError as error:
        print(error)

groups, members, stack = {}, set(), [1, 2]
for key in [1, "a", 1.0, True, (1, "a"), (1.0, "a"), (1, "b"), (1, "a"), "a" * 300, "a" * 300, 2]:
    groups.setdefault(key, []).append(0)
    print(members.add(key), len(members), key in groups)
print(list(groups.values()), {key: n for n, key in enumerate([1, 1.0, "a", 2, "a"])}, len({k for k in [1, True, "a"]}))
print(stack.pop(), stack.pop())
attempt(lambda: stack.pop())
attempt(lambda: frozenset().add(1))
print(any(told([False, 0, False, True, 2])), all(told([True, 1, True, False, 2])), any(told([False])), all(told([])))
for a in [2**63, -(2**63) - 1, 2**127 - 1, -(2**127), 2**127, True, 5]:
    print([(a + b, a * b, a % b, a & b, a ^ b) for b in [2**64, -(2**64), 3, 2**126]], a >> 1, a >> 200, a >> 2**64)


# A generator and the comprehension that begins its item start at one place, and share no variable.
def begins_alike(x):
    return list([x for x in range(2)] + [x] for z in range(2)), list([x for _ in [1]] for x in [7])


print(begins_alike(5))
table = {1: 1}
keys = (key for key in table)
table[2] = 2
attempt(list, keys)


class Side(str, Enum):
    LEFT = "l"


print("%s" % Side.LEFT, "%s" % (Side.LEFT,), "%r" % Side.LEFT)

# A target may read a variable that it binds.
seen = {}
attempt(lambda: [0 for seen[x], x in [(5, 6)]])
attempt(lambda: list(0 for seen[x], x in [(5, 6)]))
print([x for x, seen[x] in [(5, 6), (7, 8)]], seen)
