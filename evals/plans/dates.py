from collections import Counter
from datetime import datetime, timedelta

start = datetime(2024, 1, pin())
days = Counter()
for i in range(100_000):
    moment = start + timedelta(minutes=37 * i)
    if moment.weekday() < 5 and 9 <= moment.hour < 17:
        days[moment.strftime("%Y-%m")] += 1
print(days.most_common(3))
