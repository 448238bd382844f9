for items in ([], [1], [1, 2, 3]):
    for item in items:
        if item == 2:
            break
    else:
        print("no break in", items)
    n = len(items)
    while n:
        n -= 1
        if n == 1:
            break
        continue
    else:
        print("while ran out")
for outer in range(4):
    for inner in range(outer):
        if inner == 1:
            break
    else:
        if outer == 0:
            continue
        print("else belongs to the inner loop", outer)
        break
else:
    print("wrong")
print(outer, inner, item)
