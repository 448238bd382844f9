def attempt(f):
    try:
        print(repr(f()))
    except Exception as e:
        print(type(e).__name__, e)


print(2**200, -(2**63) - 1, (2**63 - 1) + 1, -(-(2**63)), 3037000500 * 3037000500, 10**30 // 10**29, -(10**30) % 7)
for a in (7, -7, 7.5, -7.5, True, 2**70):
    print([(a + b, a - b, a * b, a / b, a // b, a % b) for b in (2, -2, 0.5, 2**65)])
print(2**-1, 0**0, (-8) ** 2, -(2**2), 2**3**2, 1 << 64, -1 >> 70, ~5, 6 & -3, 6 | 2**64, 6 ^ 3, True & True, +True)
print(0.1 + 0.2, 1e16, 1e15, 1e-4, 1e-5, -0.0, 1.0, 1e308 * 10, 1_000, 0x1F, 0o17, 0b11, 5e-324)
print(1 == 1.0 == True, 2**53 + 1 == 2.0**53, 2**53 + 1 > 2.0**53, 1 < 2 < 2, 1 < 2 <= 2 != 3, None is None)
nan = float("nan")
print(nan == nan, nan != nan, nan < 1, 0 or "" or [], 1 and "a" and (), not [], not "0", None or 0)
print([1, 2] < [1, 2, 0], (1, "b") > (1, "a"), "Z" < "a", [] == (), {1: 2, 3: 4} == {3: 4, 1: 2}, {1} < {1, 2})
print("a" "b", "a" * -1, 2 * [0], (1,) + (2,), "ell" in "hello", 1 not in [1], "k" in {"k": 0}, b"a" + b"b", ...)
print(r"\n", "\x41\u00e9\N{BULLET}\101", """a
b""", 'it\'s', ["it's", 'say "x"', "both ' \"", "\n\t\\", "\0"])
x, width = 3.14159, 8
print(f"{x:.2f} {x:{width}.{2}f}| {x=} {'a'!r:>5} {{}} {width = :03d} {[1, 'a']} {None} {1234567:,} {0.25:.0%}")
print("%s is %5.1f%% of %r" % ("a", 12.34, "b"), "%(k)d" % {"k": 1}, "{1}{0}{k:*^5}".format(1, 2, k=3))
for f in [
    lambda: 1 / 0, lambda: 1 // 0, lambda: 1 % 0, lambda: 1.0 / 0, lambda: 0**-1, lambda: 1 << -1, lambda: 2.0**5000,
    lambda: 1 + "a", lambda: "a" + 1, lambda: [1] + (2,), lambda: "a" * 1.5, lambda: -"a", lambda: None < 1,
    lambda: [1] < ["a"], lambda: 1 in 2, lambda: 1 in "a", lambda: None[0], lambda: None.x, lambda: (5).x,
    lambda: None(), lambda: {} + {}, lambda: 10**400 / 1, lambda: len(1), lambda: iter(1), lambda: [].x,
]:
    attempt(f)


def noisy(n):
    print(n, end=" ")
    return n


noisy(1) < noisy(0) < noisy(2)
{noisy(1): noisy(2), noisy(3): noisy(4)}
noisy([0, 1])[noisy(0)] = noisy(5)
noisy([0, 1])[noisy(0)] += noisy(5)
noisy(1) if noisy(0) else noisy(2)
print(noisy("a"), *noisy("bc"), sep=noisy("-"))
n = 1
print(n + (n := 5) + n, [n, (n := 6), n], (n, n := n + 1)[0])


def change():
    global n
    n = 100
    return 1


print(n + change(), n)
n = 1
n += change()
print(n)
n = 1
print([n, change(), n], n < change())
n = 0
n = n or [n]
n = [1, n] if n else n
print(n)
