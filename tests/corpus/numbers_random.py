import random


def show(function, *args, **keywords):
    try:
        print(repr(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


for seed in [0, 42, -42, 2**100, "text", b"bytes", 1.5, -0.1, True]:
    random.seed(seed)
    print(random.random(), random.randint(1, 6), random.getrandbits(70), random.randbytes(5), random.getrandbits(0))
for source in [random, random.Random(7)]:
    print([source.randrange(10) for _ in range(5)], source.randrange(5, 100, 7), source.randrange(9, -9, -2))
    print(source.randrange(2**32), source.randrange(2**40), source.randint(-(10**30), 10**30), source.randint(4, 4))
    print(source.choice("abc"), source.choice([[1], [2]]), source.choice(range(10**9)), source.uniform(1, 2))
    deck = list(range(12))
    print(source.shuffle(deck), deck, source.sample(deck, 12), source.sample("abcdef", k=2), source.sample([], 0))
    print(source.sample(range(85), 6), source.sample(range(86), 6), source.sample(range(10**12), 2))
    print(source.sample("ab", 4, counts=[3, 2]), source.choices("abc", k=5), source.choices("abc", [5, 0, 1.5], k=5))
    print(source.choices("abc", cum_weights=[1, 2, 9], k=3), source.choices([], k=0))
    floats = [source.gauss(), source.gauss(5, 2), source.gauss(), source.normalvariate(1, 2), source.expovariate(2)]
    floats += [source.lognormvariate(0, 1), source.triangular(), source.triangular(1, 9, 2), source.paretovariate(3)]
    print([round(number, 10) for number in [*floats, source.weibullvariate(1, 2)]])
    state, first = source.getstate(), source.random()
    source.setstate(state)
    print(state == source.getstate(), first == source.random())
show(random.randrange, 0)
show(random.randrange, 1, 5, 0)
show(random.randint, 5, 1)
show(random.choice, [])
show(random.sample, [1], 2)
show(random.sample, {1}, 1)
show(random.choices, "ab", [1])
show(random.choices, "ab", [0, 0])
show(random.choices, "ab", 2)
show(random.shuffle, (1, 2))
show(random.getrandbits, -1)
show(random.seed, [1])
random.seed()
print(0 <= random.random() < 1, random.Random().random() != random.Random().random())
