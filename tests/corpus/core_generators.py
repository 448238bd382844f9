def attempt(f):
    try:
        print(repr(f()))
    except Exception as e:
        print(type(e).__name__, e)


def noisy(n):
    print("start")
    for i in range(n):
        yield i
        print("after", i)


g = noisy(2)
print("made")
print(next(g), next(g), next(g, "end"), next(g, "still"), list(g), iter(g) is g, type(g).__name__)
try:
    next(noisy(0))
except StopIteration as stop:
    print(stop.args)


def outer():
    yield from noisy(1)
    yield from "ab"
    yield


def flatten(value):
    if isinstance(value, list):
        for inner in value:
            yield from flatten(inner)
    else:
        yield value


def fibonacci():
    a, b = 0, 1
    while True:
        yield a
        a, b = b, a + b


print(list(outer()), list(flatten([1, [2, [], [3, [4]]]])), [n for _, n in zip(range(8), fibonacci())])


def guarded():
    for divisor in (1, 0):
        try:
            yield "before"
            yield 1 / divisor
        except ZeroDivisionError:
            yield "caught"
        finally:
            yield "finally"


def failing():
    yield 1
    raise KeyError("k")


def stopping():
    yield next(iter([]))


def reentrant():
    yield next(g)


print(list(guarded()))
g = failing()
attempt(lambda: list(g))
attempt(lambda: list(g))
attempt(lambda: list(stopping()))
g = reentrant()
attempt(lambda: next(g))
source, factor = [1, 2], 2
lazy = (x * factor for x in source)
source, factor = [], 10
print(list(lazy), list(lazy))
attempt(lambda: (x for x in 1))
g = (n for n in range(6))
for n in g:
    if n == 1:
        break
print(3 in g, *g)


def totals(items):
    total = 0
    for item in items:
        total += item
        yield item
    return total


def delegates():
    first = yield from totals([1, 2])
    second = yield from [3]
    yield (first, second)


print(list(delegates()))
ended = totals([])
for _ in range(2):
    try:
        next(ended)
    except StopIteration as stop:
        print(stop.args, stop.value)
