def shape(error):
    try:
        print("try", end=" ")
        if error:
            raise error
    except (KeyError, IndexError) as e:
        print("lookup", type(e).__name__, end=" ")
    except ArithmeticError:
        print("again", end=" ")
        raise
    except ValueError as e:
        raise TypeError("changed") from e
    else:
        print("else", end=" ")
    finally:
        print("finally", end=" ")


for error in (None, KeyError, IndexError("i"), ZeroDivisionError(), ValueError(1), OSError("o"), KeyboardInterrupt):
    try:
        shape(error)
        print("returned")
    except Exception as e:
        print("escaped", repr(e))
    except:
        print("not an Exception")


class AppError(Exception):
    pass


class Coded(AppError):
    def __init__(self, code, text):
        super().__init__(f"{code}: {text}")
        self.code = code


class Worded(AppError, ValueError):
    def __str__(self):
        return "own words"


for error in (Coded(4, "gone"), Worded(1), AppError()):
    try:
        raise error
    except AppError as e:
        print(e, repr(e), e.args, e is error, isinstance(e, ValueError), getattr(e, "code", None))
try:
    e
except NameError as error:
    print(error)


def attempt(f):
    try:
        print(repr(f()))
    except Exception as e:
        print(type(e).__name__, e)


def not_an_exception():
    raise 1


def bad_handler():
    try:
        1 / 0
    except 1:
        pass


def asserts(*message):
    assert message, "empty"
    assert not message


def in_else():
    try:
        pass
    except KeyError:
        print("wrong")
    else:
        raise KeyError("from else")


def replaced():
    try:
        raise KeyError
    finally:
        raise ValueError("from finally")


def restored():
    try:
        raise KeyError("outer")
    except KeyError:
        try:
            raise ValueError("inner")
        except ValueError:
            pass
        raise


for f in (not_an_exception, bad_handler, asserts, lambda: asserts(1), in_else, replaced, restored):
    attempt(f)
attempt(lambda: sorted([1, 0], key=lambda n: 1 / n))


class Resource:
    def __init__(self, name, swallow=False):
        self.name, self.swallow = name, swallow

    def __enter__(self):
        print("enter", self.name)
        return self.name

    def __exit__(self, kind, error, trace):
        print("exit", self.name, kind, error)
        return self.swallow


def leaves():
    for _ in range(2):
        with Resource("loop"):
            continue
    with Resource("a", True) as a, Resource("b") as b:
        raise ValueError(a + b)
    with Resource("c"):
        return "returned"


print(leaves())
raise Coded(5, "uncaught")
