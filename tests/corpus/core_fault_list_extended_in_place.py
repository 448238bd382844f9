xs = alias = [0]
for more in ([1], (2,), "ab", range(3, 5), {"k": 1}, {5}, (n for n in [6]), {1: 7}.values(), xs):
    xs += more
print(alias, xs is alias)
xs = xs + [8]
print(xs is alias)
holder = {"xs": alias}
holder["xs"] += "z"
pair = ([], 1)
try:
    pair[0] += [1]
except TypeError as error:
    print(error, pair, alias[-1])
try:
    xs += 1
except TypeError as error:
    print(error)
unique = [1]
unique.extend(n for n in [1, 2, 2] if n not in unique)
unique += (n for n in [3, 3] if n not in unique)
try:
    unique.extend(4 // n for n in [1, 0])
except ZeroDivisionError:
    print(unique)
text = kept = "a" * 40
numbers = same = (1,)
text += "b"
numbers += (2,)
print(text, kept, numbers, same)
