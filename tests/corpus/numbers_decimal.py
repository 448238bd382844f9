import decimal
import math
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal, getcontext, localcontext, setcontext


def show(function, *args, **keywords):
    try:
        print(repr(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


def brief(function, *args):
    try:
        return str(function(*args))
    except (ArithmeticError, ValueError) as error:
        return type(error).__name__


for value in [
    "1.50",
    " -0.00 ",
    "1e3",
    "1_000.5",
    ".5",
    "5.",
    "1E-7",
    "-inf",
    "NaN",
    "",
    "1,5",
    "1e",
    7,
    0.1,
    True,
    None,
]:
    show(Decimal, value)
print(Decimal(), Decimal((1, (1, 2, 5), -2)), Decimal.from_float(-0.0), Decimal(Decimal("2.0")), Decimal(10**40))

numbers = [Decimal(text) for text in "0 -0.00 1 -2.50 0.07 3 1E+3 19.99 1E-40 9.99E+999999 Inf NaN".split()]
numbers.append(Decimal("123456789012345678901234567890.5"))
for operate in [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a / b,
    lambda a, b: a // b,
    lambda a, b: a % b,
    lambda a, b: (a == b, a < b),
    *(Decimal.quantize, Decimal.compare, Decimal.max, Decimal.min, Decimal.copy_sign, Decimal.scaleb),
]:
    for a in numbers:
        print([brief(operate, a, b) for b in numbers])
for a in numbers[:9]:
    print([brief(pow, a, b) for b in [0, 2, -2, 30, Decimal("0.5"), Decimal("-1.25"), Decimal("Inf")]])
    print(
        [brief(function, a) for function in [int, round, math.floor, math.ceil, math.trunc, Decimal.as_integer_ratio]]
    )
for a in numbers:
    print(-a, +a, abs(a), float(a), bool(a), a.normalize(), a.adjusted(), a.as_tuple(), a.to_integral_value())
    print(a.is_zero(), a.is_signed(), a.is_finite(), a.is_infinite(), a.is_nan(), a.copy_abs(), a.copy_negate())
    print(
        [brief(function, a) for function in [Decimal.sqrt, Decimal.ln, Decimal.log10, Decimal.exp]], brief(round, a, 1)
    )
for a in numbers[:9] + numbers[10:]:
    print(
        [format(a, spec) for spec in [".2f", ",.2f", ">12", "+.1%", "012,.1f", ".3e", "E", ".3g", "f", "*^9.0f", ".2"]]
    )

for mode in [
    *(decimal.ROUND_HALF_EVEN, decimal.ROUND_HALF_UP, decimal.ROUND_HALF_DOWN, decimal.ROUND_UP),
    *(decimal.ROUND_DOWN, decimal.ROUND_CEILING, decimal.ROUND_FLOOR, decimal.ROUND_05UP),
]:
    amounts = [Decimal(text) for text in ["2.665", "2.675", "-2.665", "2.601", "-0.0001", "9.999"]]
    print(mode, [str(amount.quantize(Decimal("0.01"), rounding=mode)) for amount in amounts])
price = Decimal("19.99")
print(sum([price] * 3), 2 * price, 100 / price, divmod(-price, 3), divmod(50, price), math.sqrt(price), price > 19.9)
print({1: "a", 0.5: "b", Decimal("0.10"): "c"}[Decimal("1.00")], Decimal("0.50") in {0.5}, Decimal("0.1") in {0.1})
print(Decimal("0.10") in {Decimal("0.1")}, Decimal("1E+30") in {10**30}, price == "19.99", sorted([price, 3, 2.5]))
print(brief(lambda: price.quantize(Decimal("1E-30"))), pow(2, Decimal(3)))
try:
    price + 0.5
except TypeError:
    print("no floats")
for caught in [ZeroDivisionError, decimal.DivisionByZero, decimal.DecimalException]:
    try:
        price / 0
    except caught as error:
        print(error)

print(getcontext().prec, getcontext().rounding)
getcontext().prec = 6
print(price / 7, Decimal("1.23456789") + 0)
with localcontext() as local:
    local.prec, local.rounding = 3, ROUND_DOWN
    print(price / 3, f"{price:.1f}", round(price, 1))
with localcontext(prec=50):
    print(Decimal(2).sqrt())
print(price / 3)
own = Context(prec=4, rounding=ROUND_HALF_UP)
print(own.create_decimal("1.2345"), price.sqrt(own), own.copy().prec)
setcontext(own)
own.prec = 2
print(price * 1, getcontext() is own)
setcontext(Context())
