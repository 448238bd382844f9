def attempt(f):
    try:
        print(repr(f()))
    except Exception as e:
        print(type(e).__name__, e)


d = {"b": 1, "a": 2, 1: "int", 1.0: "float", True: "bool", (1, 2): None, None: 0, 2**70: 1}
print(d, d[2.0**70], d.get("z"), d.get("z", 3), d.setdefault("z"), d.setdefault("a", 9), d.pop("b"), d.pop("b", 7))
d["b"] = 5
del d["a"]
print(d.popitem(), d, list(reversed(d)), d.copy() == d, d.clear(), d)
d = dict([("a", 1), "bc"], d=4)
d.update({"a": 0}, e=5)
d.update(zip("fg", range(2)))
d |= [("h", 1)]
print(d, {"x": 1} | {"x": 2, "y": 3}, {**d, "a": 9, **{}}, dict.fromkeys("aba"), dict.fromkeys([1], []), dict())
keys, values, items = d.keys(), d.values(), d.items()
d["i"] = 1
print(keys, values, items, len(keys), "i" in keys, 4 in values, ("d", 4) in items, ("d", 5) in items)
print(keys & {"a", "z"}, sorted(keys - {"a"}), keys == set(d), keys >= {"a"}, keys.isdisjoint("z"), items & {("d", 4)})
big = {i: i for i in range(200)}
for i in range(0, 200, 3):
    del big[i]
big[0] = 0
print(len(big), list(big)[-3:], sum(big.values()))
for k in big:
    big[k] += 1
try:
    for k in big:
        del big[k]
except RuntimeError as error:
    print(error)

s, t = {1, 2, 3}, frozenset([3, 4])
for result in (s | t, t | s, s & t, s - t, s ^ t, s.union([9], [8]), s.intersection(range(3), [1]), t.difference([4])):
    print(type(result).__name__, sorted(result))
print(sorted(s.symmetric_difference([1, 1, 7])), s.issubset(range(5)), s.issuperset([]), s.isdisjoint(t), s <= s, s < s)
s.add(2.0), s.discard(9), s.remove(1), s.update([5], (6,)), s.difference_update([6]), s.intersection_update(range(6))
s.symmetric_difference_update([2, 7])
alias = s
s |= {8}
s &= {3, 7, 8}
s -= {3}
s ^= {9}
print(sorted(alias), s.copy() == s, {5}.pop(), s.clear(), s, frozenset(), frozenset([1]), {1, 1.0, True})
print({frozenset([1, 2]): 1}[frozenset([2, 1])], {1} == frozenset([1]), {1} in {frozenset([1])}, hash(1) == hash(1.0))
for f in [
    lambda: {}["k"], lambda: {}[(1, 2)], lambda: {}.pop(1), lambda: {}.popitem(), lambda: {[]: 1}, lambda: {(1, {})},
    lambda: [] in {}, lambda: dict([(1, 2, 3)]), lambda: dict([1]), lambda: set().pop(), lambda: set().remove(1),
    lambda: {1} | [2], lambda: {1}[0], lambda: {} < {}, lambda: {**[1]}, lambda: {"a": 1}.a, lambda: t.add(1),
]:
    attempt(f)
