from collections import defaultdict
from enum import Enum, IntEnum


def show(attempt):
    try:
        print(repr(attempt()))
    except Exception as error:
        print(type(error).__name__, error)


class Money:
    amount = 5

    def __format__(self, spec):
        return f"<{spec}>"


class Colour(str, Enum):
    RED = "r"


class Level(IntEnum):
    HIGH = 3


SPECS = "5 <6 ^7 *>8 =+9 08 09, ,d _x #06b #X c n .0f .2f z.1f ,.2f 012,.1f .1% e .0E g #g .3 .20 #.0f s .2s q 1.2.3"
for value in [0, -42, 1234567, 10**22, True, 2.5, 0.125, -0.004, 1e16, 1e-7, 99.995, float("inf"), "héllo", None]:
    for spec in SPECS.split():
        if spec != "c" or value == 0:
            show(lambda: format(value, spec))
    for template in ["%s", "%-7r|", "%05d", "%+.3d", "%#x", "%8.2f", "% e", "%g", "%.2s", "%a"]:
        show(lambda: template % (value,))
show(lambda: f"{Money():abc} {Money()} {Colour.RED:>12} {Level.HIGH:03d} {1.5:{'>'}{6}.{2}f} {'é'!a}")
show(lambda: "{} {!r:>5} {{}} {name.amount} {:{}d}".format(1, "a", 2, 3, name=Money()))
show(lambda: "{0[1]} {1[key]} {0}".format([1, 2], {"key": 3}))
show(lambda: "{a}{b}".format_map(defaultdict(str, a=1)))
for template in ["{", "}", "{0} {}", "{1}", "{a}", "{0!x}", "{0:{0:{0}}}", "{0.}"]:
    show(lambda: template.format(1))
show(lambda: "%(a)s %(b)03d%%" % {"a": [1], "b": 2} + "%*d %c%c %d" % (4, 1, 65, "é", Level.HIGH))
for template in ["%s %s", "none", "%", "%y", "%(a)s"]:
    show(lambda: template % 1)
