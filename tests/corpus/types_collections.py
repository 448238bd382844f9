from collections import Counter, OrderedDict, defaultdict, deque, namedtuple


def attempt(action):
    try:
        print(action())
    except (TypeError, ValueError, IndexError, KeyError, RuntimeError, AttributeError) as error:
        print(type(error).__name__, error)


letters = Counter("abracadabra")
print(letters, letters["z"], letters.most_common(2), letters.most_common(0), letters.total(), len(letters))
letters.update("aaz", b=2)
letters.subtract({"a": 10, "q": 1})
print(letters, +letters, -letters, list(letters.elements()), dict(letters))
a, b = Counter(x=3, y=1), Counter({"x": 1, "y": 2, "z": 0})
print(a + b, a - b, a & b, a | b, a == Counter(x=3, y=1, z=0), a <= a + b, a < a, a > b, a != b, Counter())
a += b
a["new"] += 1
del a["absent"]
print(a, a.copy(), isinstance(a, dict), Counter([1, 1.0, True, (1, 2)]))
attempt(lambda: Counter([[1]]))

groups = defaultdict(list)
for word in ["ant", "bee", "ape"]:
    groups[word[0]].append(word)
print(groups, groups.get("z"), "z" in groups, groups.default_factory, defaultdict(int, {"a": 1}, b=2), defaultdict())
nested = defaultdict(lambda: defaultdict(int))
nested["a"]["b"] += 2
print({key: dict(inner) for key, inner in nested.items()})
attempt(lambda: defaultdict(3))
attempt(lambda: defaultdict(None)["a"])

ordered = OrderedDict(a=1, b=2, c=3)
ordered.move_to_end("a")
ordered.move_to_end("c", last=False)
print(ordered, ordered == OrderedDict(a=1, b=2, c=3), ordered == {"a": 1, "b": 2, "c": 3}, list(reversed(ordered)))
print(ordered.popitem(), ordered.popitem(last=False), OrderedDict.fromkeys("ab", 0))
attempt(lambda: ordered.move_to_end("z"))
attempt(lambda: OrderedDict().popitem())

queue = deque([1, 2, 3], maxlen=4)
queue.append(4)
queue.append(5)
queue.appendleft(0)
print(queue, queue.maxlen, queue[0], queue[-1], len(queue), 3 in queue, list(reversed(queue)))
attempt(lambda: queue.insert(1, 9))
queue = deque("abc")
queue.extendleft("xy")
queue += "z"
queue.rotate(2)
queue.rotate(-7)
queue.insert(-1, "i")
queue.remove("a")
queue[1] = "B"
del queue[0]
queue.reverse()
print(queue, queue.index("B"), queue.count("x"), queue + deque("!"), deque([1]) * 2, queue == queue.copy())
print(queue.pop(), queue.popleft(), bool(queue), bool(deque()), deque([1]) < deque([2]), deque([1], 0))
for action in [deque().pop, lambda: queue[9], lambda: queue[:1], lambda: queue.remove(1), lambda: deque([], -1)]:
    attempt(action)
attempt(lambda: [queue.append(item) for item in queue])
queue.clear()
queue.append(queue)
print(repr(queue))

Point = namedtuple("Point", "x, y z", defaults=[0])
point = Point(1, y=2)
x, y, z = point
print(point, point.x, point[1], point._asdict(), point._replace(z=5), Point._make("abc"), point.index(2), x + y + z)
print(point + (1,), point[:2], {point: 1}[(1, 2, 0)], sorted([Point(2, 1), point]), type(point).__name__)
for action in [
    lambda: Point(),
    lambda: Point(1),
    lambda: Point(1, 2, 3, 4),
    lambda: Point(1, 2, x=3),
    lambda: Point(1, 2, w=3),
    lambda: Point._make([1]),
    lambda: point._replace(w=1),
    lambda: namedtuple("Bad", "a a"),
    lambda: namedtuple("Bad", "_a"),
    lambda: namedtuple("Bad", "a class"),
    lambda: namedtuple("Bad", ["a b"]),
]:
    attempt(action)


class Span(namedtuple("Span", ["start", "end"])):
    @property
    def length(self):
        return self.end - self.start


print(Span(1, 4), Span(1, 4).length, Span(1, 4)._replace(end=9).length)
