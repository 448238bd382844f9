xs = [1]
xs.append(xs)
d = {"xs": xs}
d["d"] = d
pair = ([],)
pair[0].append(pair)
print(xs, d, pair, str(xs), f"{d}", [xs, xs], xs == xs, xs in xs, xs.index(xs), xs[1][1][1][0], d.values())
try:
    hash(pair)
except TypeError as error:
    print(error)
deep = []
for _ in range(200):
    deep = [deep]
print(len(repr(deep)), deep == deep[0], deep > deep[0])
del xs, d, pair, deep
