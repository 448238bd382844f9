import statistics
from decimal import Decimal


def show(function, *args, **keywords):
    try:
        print(repr(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


samples = [
    [],
    [4],
    [1, 2, 3],
    [1, 2, 2, 7, 7, 10],
    [0.1, 0.2, 0.3, 1e-9, 4],
    [1e15 + 1, 1e15 + 2, 1e15 + 4],
    [10**30, 1, True],
    [5, 5, 5],
    [0, 3],
    [-1.5, 2],
    [Decimal("1.10"), Decimal("2.5"), 4],
    [Decimal("2.0"), Decimal("2.0")],
]
for function in [
    *(statistics.mean, statistics.fmean, statistics.geometric_mean, statistics.harmonic_mean),
    *(statistics.median, statistics.median_low, statistics.median_high, statistics.median_grouped),
    *(statistics.mode, statistics.multimode, statistics.quantiles),
    *(statistics.variance, statistics.pvariance, statistics.stdev, statistics.pstdev),
]:
    for sample in samples:
        # Mixed with an int, a Decimal's reciprocal meets a float, and CPython names the two types in either order.
        if function is not statistics.harmonic_mean or Decimal("2.5") not in sample:
            show(function, sample)
data = [2.5, 3.25, 5.5, 11.25, 11.75]
print(statistics.mean(x * 2 for x in data), statistics.mean([1, float("inf")]), statistics.mode("abbc"))
print(statistics.variance(data, 6), statistics.pstdev(data, mu=6.85), statistics.median_grouped([1, 3, 3, 5, 7], 2))
print(statistics.fmean(data, [1, 2, 3, 4, 5]), statistics.harmonic_mean([40, 60], weights=[5, 30]))
print(statistics.quantiles(data, n=10), statistics.quantiles(data, n=5, method="inclusive"))
show(statistics.mean, ["1"])
show(statistics.fmean, data, [1])
show(statistics.quantiles, data, method="nearest")
for other in [[1, 2, 3, 4, 6], [1] * 5, [1]]:
    for function in [statistics.covariance, statistics.correlation, statistics.linear_regression]:
        show(function, other, data)
line = statistics.linear_regression([1, 2, 3, 4, 6], data, proportional=True)
print(line.slope, line.intercept, tuple(line), issubclass(statistics.StatisticsError, ValueError))
