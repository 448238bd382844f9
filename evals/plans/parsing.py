def amount_in(field):
    try:
        return int(field.strip())
    except ValueError:
        return 0


name = secret()
total = 0
letters = 0
for i in range(100_000):
    fields = f"{name[: i % 7]}, {i}, n/a".split(",")
    total += sum(amount_in(field) for field in fields[1 : 2 + i % 2])
    for letter in fields[0]:
        if letter in "aeiou":
            letters += 1
print(total, letters)
