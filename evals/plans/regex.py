import re

word = secret()
found = 0
for i in range(60_000):
    line = f"From {word}{i}@example.com on 2024-05-{i % 28 + 1:02d}: total {i * 3}.50"
    match = re.search(r"(\w+)@([\w.]+) on (\d{4})-(\d\d)-(\d\d)", line)
    if match:
        found += int(match.group(5)) + len(re.findall(r"\d+", line))
print(found)
