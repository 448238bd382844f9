def returns():
    try:
        return "returned"
    except BaseException:
        return "swallowed"


def jumps():
    for i in range(5):
        try:
            try:
                if i == 0:
                    continue
                if i == 2:
                    break
            except:
                print("swallowed")
            else:
                print("else", i)
            finally:
                print("inner", i)
        finally:
            print("outer", i)
    return i


def overrides():
    for _ in range(2):
        try:
            return "lost"
        finally:
            continue
    while True:
        try:
            raise ValueError
        finally:
            break
    try:
        1 / 0
    finally:
        return "from finally"


def value_is_fixed_first():
    x = 1
    try:
        return x
    finally:
        x = 2


def leaves_a_handler():
    for i in range(3):
        try:
            raise KeyError(i)
        except KeyError as e:
            if i == 0:
                continue
            break
    try:
        return e
    except NameError:
        raise RuntimeError("the name is unbound") from None


print(returns(), jumps(), overrides(), value_is_fixed_first())
for _ in range(2):
    try:
        break
    except ZeroDivisionError:
        print("a handler outlived its block")
try:
    leaves_a_handler()
except RuntimeError as error:
    print(error)
1 / 0
