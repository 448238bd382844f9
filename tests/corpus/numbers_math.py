import math


def show(function, *args, **keywords):
    try:
        print(repr(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


def rough(function, number):
    """The last digits of these depend on the platform's C library."""
    return f"{function(number):.12g}"


numbers = [0, 1, -1, 0.5, -2.5, 10, 1000, 1e-300, math.inf, -math.inf, math.nan, "1"]
for function in [math.sqrt, math.floor, math.ceil, math.fabs, math.radians, math.degrees, math.ulp, math.modf]:
    for number in numbers:
        show(function, number)
for function in [math.frexp, math.isnan, math.isinf, math.isfinite]:
    for number in numbers:
        show(function, number)
for function in [
    *(math.exp, math.exp2, math.expm1, math.log, math.log2, math.log10, math.log1p, math.cbrt),
    *(math.sin, math.cos, math.tan, math.asin, math.acos, math.atan, math.erf, math.erfc, math.gamma, math.lgamma),
    *(math.sinh, math.cosh, math.tanh, math.asinh, math.acosh, math.atanh),
]:
    for number in numbers:
        show(rough, function, number)
for function in [math.pow, math.fmod, math.remainder, math.copysign, math.atan2, math.nextafter, math.hypot]:
    for a, b in [(2, 3), (-8, 0.5), (0, -1), (7, 0), (1e200, 2), (math.inf, 1), (1, math.inf), (math.nan, 0)]:
        show(function, a, b)
print(math.log(8, 2), math.log(100, 10), math.log10(10**400), math.log2(2**2000), math.trunc(-2.7), math.floor(10**30))
show(math.log, 5, 1)
show(math.log, -(10**400))
show(math.ldexp, 1.5, 4)
show(math.ldexp, 1.5, 10**30)
print(
    math.pi, math.e, math.tau, math.isclose(0.1 + 0.2, 0.3), math.isclose(1, 1.1, rel_tol=0.2), math.isclose(0, 1e-12)
)
show(math.isclose, 1, 1, abs_tol=-1)

for args in [(), (12,), (12, -18), (0, 0), (4, 6, 10), (2**80, 6**40), (-(2**63), 0), (1.5, 2)]:
    show(math.gcd, *args)
    show(math.lcm, *args)
for number in [0, 1, 15, 16, 25, -1, 2.0]:
    show(math.isqrt, number)
    show(math.factorial, number)
    show(math.perm, number)
print(math.isqrt(10**101), math.isqrt(10**100 - 1), math.isqrt(4**200), math.comb(10**20, 2))
for n, k in [(5, 2), (5, 0), (5, 6), (100, 50), (-1, 1), (1, -1)]:
    show(math.comb, n, k)
    show(math.perm, n, k)
for items in [
    [],
    [0.1] * 10,
    [1e100, 1, -1e100],
    [1e16, 1, 1e-16],
    [1e308, 1e308],
    [math.inf, -math.inf],
    [math.inf, 1],
]:
    show(math.fsum, items)
    show(math.prod, items)
print(math.prod(range(1, 25)), math.prod([2, 3], start=0.5), math.hypot(), math.hypot(1, 2, 2), math.hypot(0.1, 0.2))
show(math.dist, (1, 2), (4, 6))
show(math.dist, (1, 2), (4,))
