from datetime import UTC, date, datetime, time, timedelta, timezone


def show(function, *args, **keywords):
    try:
        print(repr(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


odd = timezone(-timedelta(hours=3, minutes=30, seconds=5))
subjects = [
    datetime(2024, 5, 5, 0, 7, 9, 4500),
    datetime(2023, 1, 1, 12, tzinfo=UTC),
    datetime(1999, 12, 31, 23, 59, 59, tzinfo=odd),
    date(2024, 12, 30),
    time(15, 4, tzinfo=odd),
]
for subject in subjects:
    print([subject.strftime("%" + letter) for letter in "aAbBcCdDeFfgGhHIjklmMnpPrRStTuUVwWxXyYzZ%"])
    print(subject.strftime("%-d/%-m %-I:%M %_H %^b %10B %05d é %Q 100%"), f"{subject:%A, %B %d}", f"{subject}")
    print(subject.isoformat(), format(subject, ""), repr(subject.strftime("")))
for timespec in ["auto", "hours", "minutes", "seconds", "milliseconds", "microseconds", "days"]:
    show(subjects[0].isoformat, " ", timespec)
    show(subjects[4].isoformat, timespec=timespec)

days = [
    "2024-05-15",
    "20240515",
    "2024-W20-3",
    "2024W203",
    "2024-W20",
    "2024-5-15",
    "2024-0515",
    "2024-02-30",
    "",
    "é" * 5,
]
clocks = [
    *("09", "09:30", "0930", "09:30:05", "093005", "09:30:05.5", "09:30:05,123456789", "9:30", "09:3005", "24:00"),
    *(
        "09:30Z",
        "09:30+02",
        "09:30-0230",
        "09:30:05+02:00:01",
        "09:30-00:00",
        "09:30 +02:00",
        "09:30z",
        "09:30+",
        "09:",
    ),
]
for text in days:
    show(date.fromisoformat, text)
    show(datetime.fromisoformat, text)
    show(datetime.fromisoformat, text + "T10:00")
for text in clocks:
    show(time.fromisoformat, text)
    show(datetime.fromisoformat, "2024-05-15 " + text)
show(date.fromisoformat, "2024-05-15T10:00")
show(datetime.fromisoformat, "2024-05-15T")
show(datetime.fromisoformat, None)

for text, pattern in [
    ("2024-05-15 09:30", "%Y-%m-%d %H:%M"),
    ("2024-5-1   9:3", "%Y-%m-%d %H:%M"),
    ("20240515t093005", "%Y%m%dT%H%M%S"),
    ("2024131", "%Y%m%d"),
    ("1234", "%H%M%S"),
    ("may  5, 69", "%B %d, %y"),
    ("Wed, 15 MAY 2024 09:30:05 GMT", "%a, %d %b %Y %H:%M:%S %Z"),
    ("Wednesday 12:05 am", "%A %I:%M %p"),
    ("12:05 PM", "%I:%M %p"),
    ("05.12", "%S.%f"),
    ("10 +0530", "%H %z"),
    ("10-05:30:15", "%H%z"),
    ("10Z", "%H%z"),
    ("10 +0000 UTC", "%H %z %Z"),
    ("2024 060", "%Y %j"),
    ("2023 366", "%Y %j"),
    ("2024 0 Mon", "%Y %U %a"),
    ("2024 20 0", "%Y %W %w"),
    ("2020-53-7", "%G-%V-%u"),
    ("Wed May 15 09:30:05 2024", "%c"),
    ("05/15/24 09:30:05", "%x %X"),
    ("5%", "%d%%"),
    ("2024-05-15 09:30", "%Y-%m-%d"),
    ("2024-05-15", "%Y-%m-%d %H:%M"),
    ("2024-02-30", "%Y-%m-%d"),
    ("2024-13-01", "%Y-%m-%d"),
    ("02-29", "%m-%d"),
    ("61", "%S"),
    (" 2024", "%Y"),
    ("5", "%-d"),
    ("5", "%d%"),
    (5, "%d"),
]:
    show(datetime.strptime, text, pattern)
