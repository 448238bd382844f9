x = "outer"
print([[x * y for x in range(y)] for y in range(4)], x)
print([x for x in x], [x for x in [[1, 2], [3]] for x in x], x)
print([(a, b) for a in range(4) if a % 2 for b in range(a) if b != 1 if a])
print({k: [v for v in range(k)] for k in range(3)}, [[row[i] for row in [[1, 2], [3, 4]]] for i in range(2)])
print([last := n * n for n in range(4)], last, [y for n in range(4) if (y := n % 3)], y)
print([[f() for f in fs] for fs in [[lambda: (i, j) for j in range(2)] for i in range(2)]])
print([list(g) for g in [(i * j for j in range(3)) for i in range(3)]])


def inside(n):
    x = "local"
    made = [[lambda: x + n for x in range(k)] for k in (1, 3)]
    total = 0
    sums = [total := total + k for k in range(n)]
    return [[f() for f in fs] for fs in made], x, sums, total, sum(k for k in range(n) if any(k == j for j in sums))


print(inside(4))
kept = []
for n in (1, 2):
    kept += [lambda: i for i in range(n)]
print([f() for f in kept])


class Table:
    x = "class"
    rows = [x for _ in x[:2]]


print(Table.rows)
xs = [1, 2]
xs = [len(xs) + k for k in xs]
try:
    xs = [1 // k for k in (1, 0)]
except ZeroDivisionError:
    print(xs)
hidden = None
del hidden
[hidden for hidden in range(2)]
print(hidden)
print([x for x in [[1, 2], [3]] for x in x], [0 for _ in range(2) for _ in range(2)])
