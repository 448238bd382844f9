def attempt(f):
    try:
        print(repr(f()))
    except Exception as e:
        print(type(e).__name__, e)


bounds = [None, -9, -2, 0, 2, 9]
for sequence in ([0, 1, 2, 3, 4], (0, 1, 2), "aébç", b"abcd", range(1, 12, 3)):
    for step in (None, 2, -1, -3):
        print([sequence[start:stop:step] for start in bounds for stop in bounds])
    for index in (0, -1, True, 9, -9):
        attempt(lambda: sequence[index])
    attempt(lambda: sequence[::0])
    print(len(sequence), list(reversed(sequence)), sequence.count(sequence[1]), sequence.index(sequence[2]))
attempt(lambda: [1][2**70])
attempt(lambda: [1]["a"])
attempt(lambda: (1,)[1.0])

xs = list(range(8))
xs[1:3] = "abc"
xs[::4] = [7, 8, 9]
xs[20:] = xs[:1]
xs[3:1] = [0]
del xs[::3], xs[-1]
xs[:] = xs + xs
xs[1:2] = xs
print(xs)
xs = [3, 1, 2]
print(xs.append(1), xs.insert(-9, 0), xs.insert(99, 5), xs.pop(), xs.pop(0), xs.pop(-2), xs.remove(1), xs)
print(xs.extend(xs), xs.extend("a"), xs.reverse(), xs.copy() == xs, xs.copy() is xs, xs.index(3, 3), xs.clear(), xs)
words = ["bb", "a", "Cc", "d", "aa"]
print(sorted(words), sorted(words, key=len), sorted(words, key=len, reverse=True), sorted(words, key=str.lower))
words.sort(key=lambda w: (-len(w), w))
print(words, sorted({2: 0, 1: 0}), sorted([2.5, True, -1, 2**70]), sorted((i * 37) % 101 for i in range(101))[::20])
grid = [[0] * 2] * 2
grid[0][0] = 1
grid *= 2
print(grid, (), (1,), tuple("ab"), [*"ab", *range(2)], (*[1], 2), [1, 1.0, True].count(1))


def assign(target, key, value):
    target[key] = value


def remove(target, key):
    del target[key]


for f in [
    lambda: [].pop(), lambda: [1].pop(3), lambda: [1].remove(2), lambda: [1].index(2), lambda: (1,).index(2),
    lambda: [1].extend(2), lambda: sorted([1, "a"]), lambda: assign([], 0, 1), lambda: assign((1,), 0, 1),
    lambda: assign("a", 0, "b"), lambda: assign([1, 2, 3], slice(None, None, 2), [1]), lambda: remove([], 0),
    lambda: remove((1,), 0), lambda: range(1, 2, 0), lambda: range(1.5), lambda: range(3).index(5),
]:
    attempt(f)

r = range(10, 0, -3)
print(r, list(r), r.start, r.stop, r.step, 4 in r, 5 in r, 4.0 in r, r == range(10, -1, -3), bool(range(0)), range(3))
print(len(range(10**12)), range(10**12)[-1], 10**11 in range(10**12), range(0) == range(5, 5), slice(1, 2), slice(3).stop)

a, (b, *c), *d = 1, "xyz", 2, 3
*e, f = range(1)
[g] = {"k": 1}
print(a, b, c, d, e, f, g)
a, b = b, a
i, xs = 0, [0, 0]
i, xs[i] = 1, 5
a = b = c = []
a, b, a = 1, 2, 3
print(a, b, c, xs)
for value in ([1], [1, 2, 3], 5, iter("abc")):
    try:
        a, b = value
    except (TypeError, ValueError) as error:
        print(error)
try:
    a, *b, c = [1]
except ValueError as error:
    print(error)
xs = [1, 2, 3, 4]
for x in xs:
    xs.remove(x)
print(xs)
