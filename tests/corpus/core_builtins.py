def attempt(f):
    try:
        print(repr(f()))
    except Exception as e:
        print(type(e).__name__, e)


print(1, 2, sep="", end="|")
print()
print(min(3, 1, 2), max("abc"), max([], default=None), min([(1, "b"), (1, "a")]), max(1, 1.0), max("a", "B", key=str.lower))
print(sum([]), sum([1, 2.5]), sum([[1], [2]], []), sum(range(5), start=10), sum([2**63 - 1, 1]), sum([True, True]))
print(any([]), all([]), any(x > 1 for x in [1, 2]), all("a"), abs(-2), divmod(-7, 2), pow(2, 10, 7), round(2.5))
print(list(enumerate("ab", 5)), list(zip("abc", range(2))), list(zip()), list(zip(*[(1, 2), (3, 4)])))
print(list(map(pow, [2, 3], [3, 2])), list(filter(None, [0, 1, "", "a"])), list(map(str, filter(lambda n: n % 2, range(4)))))
it = iter([1, 2, 3, 4, 5])
print(iter(it) is it, next(it), list(zip(it, it)), next(it, "done"), list(iter([0, 1, 2].pop, 0)))
xs = [1]
it = iter(xs)
print(list(it), xs.append(2), list(it))
print(isinstance(True, int), isinstance(1, (str, (float, int))), isinstance(1, int | None), isinstance(int, type))
print(issubclass(KeyError, LookupError), issubclass(int, object), type(1) is int, type(None), type([]), type(len).__name__)
print(callable(len), callable(int), callable(1), repr("é"), ascii("é"), str(None), bool([0]), chr(233), ord("é"))
print(int("12"), int(-2.9), float("1e3"), bin(5), hex(-255), oct(8), format(3.14159, ".2f"), len("é"), hash(-1))
print(getattr("a", "upper")(), getattr(1, "nope", 2), hasattr([], "append"), hasattr([], "add"), __name__)
for f in [
    lambda: min([]), lambda: max(1), lambda: max(1, "a"), lambda: sum(["a"]), lambda: sum(["a"], ""), lambda: next([]),
    lambda: next(iter([])), lambda: list(zip("ab", "a", strict=True)), lambda: list(zip("a", "ab", strict=True)),
    lambda: reversed({1}), lambda: reversed(zip()), lambda: list(1), lambda: isinstance(1, 1), lambda: hash([]),
    lambda: list(map(1, [1])), lambda: len(map(abs, [])), lambda: int("x"), lambda: int(None), lambda: float("x"),
]:
    attempt(f)

# `max` takes no more items once a key has failed.
remaining = iter(range(5))
try:
    max(remaining, key=lambda n: 1 // (n - 1))
except ZeroDivisionError:
    print(list(remaining))
