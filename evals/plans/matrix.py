size = 110
scale = pin() / 7
a = [[(i * j % 13) * scale for j in range(size)] for i in range(size)]
b = [[(i + j) % 7 - 2.5 for j in range(size)] for i in range(size)]
product = [[0.0] * size for _ in range(size)]
for i in range(size):
    for j in range(size):
        total = 0.0
        for k in range(size):
            total += a[i][k] * b[k][j]
        product[i][j] = total
print(f"{sum(map(sum, product)):.3f}")
