import itertools as it
import operator


def attempt(action):
    try:
        print(list(action()))
    except (TypeError, ValueError) as error:
        print(type(error).__name__, error)


print(list(it.chain("ab", [], [1])), list(it.chain.from_iterable([[1], (2, 3)])), list(it.chain()))
print(list(it.islice(it.count(), 3)), list(it.islice(it.count(1, 0.5), 1, 6, 2)), list(it.islice("abc", 1, None)))
numbers = iter(range(20))
print(list(it.islice(numbers, 1, 6, 3)), next(numbers), list(it.islice(numbers, 3, 1)), next(numbers))
print(list(it.islice(it.cycle("abc"), 7)), list(it.cycle([])), list(it.repeat("a", 2)), list(it.repeat(1, -1)))
print(list(it.accumulate([1, 2, 3])), list(it.accumulate([1, 2, 3], operator.mul, initial=10)), list(it.accumulate([])))
print(list(it.zip_longest("abc", [1], fillvalue="-")), list(it.zip_longest()), list(it.pairwise("abc")))
print(list(it.starmap(pow, [(2, 3), (3, 2)])), list(it.compress("abcd", [1, 0, 1])), list(it.filterfalse(None, [0, 1])))
print(list(it.takewhile(lambda n: n < 2, [0, 1, 2, 0])), list(it.dropwhile(lambda n: n < 2, [0, 1, 2, 0])))
print([(key, "".join(group)) for key, group in it.groupby("aabccca")], [key for key, _ in it.groupby("aabccca")])
print({key: list(group) for key, group in it.groupby(["ant", "ape", "bee"], key=lambda word: word[0])})
print([list(group) for _, group in list(it.groupby("aab"))])
first, second, third = it.tee(iter("abc"), 3)
print(next(first), list(second), list(first), next(third))
print(list(it.product("ab", [1, 2])), list(it.product("ab", "c", repeat=2)), list(it.product()), list(it.product([], "a")))
for size in range(5):
    for width in range(6):
        pool = "abcd"[:size]
        for arrange in [it.combinations, it.permutations, it.combinations_with_replacement]:
            print(size, width, " ".join("".join(each) or "-" for each in arrange(pool, width)))
print(list(it.permutations([1, 2, 3])))
for action in [
    lambda: it.islice("a", -1),
    lambda: it.islice("a", -1, 2),
    lambda: it.islice("a", 0, 1, 0),
    lambda: it.combinations("a", -1),
    lambda: it.product("a", repeat=-1),
    lambda: it.chain("a", 1),
    lambda: it.count("a"),
    lambda: it.tee("a", -1),
]:
    attempt(action)
