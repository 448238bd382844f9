class Own(Exception):
    def __init__(self, a, b):
        self.b = b


for error in (ValueError(), ValueError("a"), ValueError("a", 2), KeyError("k"), KeyError(1, 2), Own(1, 2), Exception([1])):
    try:
        raise error
    except Exception as e:
        print(e.args, str(e), repr(e), f"{e}", type(e).__name__)
for f in (lambda: {}["k"], lambda: {}[1, 2], lambda: [][0], lambda: int("x"), lambda: 1 / 0, lambda: next(iter(()))):
    try:
        f()
    except Exception as e:
        print(e.args)
error = ValueError("a")
error.args = ("b", *error.args)
error.extra = 1
print(error, error.extra)
