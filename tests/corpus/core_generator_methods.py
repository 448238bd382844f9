def averager():
    total = count = 0
    while True:
        total += yield total / count if count else None
        count += 1


g = averager()
print(next(g), g.send(2), g.send(4), g.send(9))
g.close()
g.close()
print(next(g, "end"))
try:
    averager().send(1)
except TypeError as error:
    print(error)
