def show(function, *args, **keywords):
    try:
        print(repr(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


for text in ["12", " -7\n", "+0", "1_000", "1__0", "_1", "1_", "", "-", "1.5", "0x1f", "١٢٣", "9" * 30, "- 1", b"42"]:
    show(int, text)
for text in ["0x1f", "0X_1F", "0b101", "0o17", "010", "000", "0_0", "z", "-0b1", "0x", "10"]:
    for base in [0, 2, 8, 16, 36]:
        show(int, text, base)
for value in [3.99, -3.99, 1e22, True, float("nan"), float("inf"), None, [1]]:
    show(int, value)
show(int, "1", 1)
show(int, 5, 10)
show(int, "ff", base=16)
print([kind() for kind in [int, float, bool]], len(str(int("7" * 4300))), int("f" * 5000, 16).bit_length())
try:
    int("7" * 4301)
except ValueError:
    print("too long")

for text in [
    "1.5",
    " -2e3 ",
    ".5",
    "5.",
    "1_0.0_1",
    "1_.0",
    "inf",
    "-Infinity",
    "nan",
    "1e999",
    "",
    "1,5",
    "e5",
    "١.٥",
]:
    show(float, text)
for value in [3, True, 10**400, 2**53 + 1, None, b"2.5"]:
    show(float, value)
print([bool(value) for value in [0, 0.0, "", [], {}, None, -1, "0", [0], float("nan")]])

for number in [
    0.5,
    1.5,
    2.5,
    -0.5,
    2.675,
    0.125,
    0.375,
    1234.5678,
    -1250.0,
    1e-320,
    1e300,
    5e15 + 1,
    25,
    35,
    -15,
    True,
]:
    for places in [None, 0, 1, 2, -1, -2, 20, 322, 400, -400]:
        show(round, number, places)
show(round, 1.7e308, -308)
show(round, float("inf"))
show(round, float("inf"), 2)
show(round, "1")
show(round, 1.5, 1.0)
show(round, 10**25 + 5 * 10**9, ndigits=-10)

for a, b in [(7, 2), (-7, 2), (7, -2), (7.5, 2), (-7.5, 2), (10**25, 7), (1, 0), (1.0, 0), ("a", 1)]:
    show(divmod, a, b)
for args in [(2, 10), (2, -1), (3, 200, 13), (3, -1, 7), (2, -1, 4), (5, 3, -7), (5, 0, 1), (2, 3, 0), (2.0, 3, 5)]:
    show(pow, *args)
print(pow(base=7, exp=10**30, mod=10**20 + 39), pow(-3, -5, -11))
for number in [0, 5, -255, True, 2**70, 1.0]:
    for function in [abs, bin, oct, hex]:
        show(function, number)

for number in [0, 1, -1, 127, 128, -128, -129, 65535, 2**64]:
    print(number.bit_length(), number.bit_count(), number.as_integer_ratio(), number.conjugate())
    show(number.to_bytes)
    show(number.to_bytes, 1, "big", signed=True)
    show(number.to_bytes, 9, "little", signed=True)
print(int.from_bytes(b"\x01\x00"), int.from_bytes([255, 254], "little", signed=True), int.from_bytes(b""))
print((5).real, (5).imag, (5).numerator, (5).denominator, True.real, (2.5).real, (2.5).imag)
for number in [0.0, -0.0, 0.1, -3.0, 5e-324, 1e300, float("inf"), float("nan")]:
    print(number.is_integer(), number.hex(), float.fromhex(number.hex()), number.conjugate())
    show(number.as_integer_ratio)
# Each lies halfway between two shortest spellings.
print(665966048741279.25, 665966048741279.75, 1068543187831634.25, 2.0**-25, 3 * 2.0**-24, 1 + 2.0**-17)
for text in ["0x1.8p1", "-.8", "1p-1075", "1.1p-1075", "0x1p1024", "0x", "g"]:
    show(float.fromhex, text)


class Index:
    def __index__(self):
        return 3


class Amount:
    def __int__(self):
        return 7

    def __float__(self):
        return 7.25

    def __round__(self, places=None):
        return ("rounded", places)

    def __abs__(self):
        return "size"

    def __divmod__(self, other):
        return ("parts", other)


class Wrong:
    def __int__(self):
        return "7"

    def __float__(self):
        return 7


print(int(Index()), float(Index()), hex(Index()), list(range(Index())), round(1.23456, Index()))
print(int(Amount()), float(Amount()), round(Amount()), round(Amount(), 2), abs(Amount()), divmod(Amount(), 2))
show(int, Wrong())
show(float, Wrong())
show(hex, Amount())
