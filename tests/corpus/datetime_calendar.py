import calendar
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones


def show(function, *args, **keywords):
    try:
        print(repr(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


york = ZoneInfo("America/New_York")
print(york, repr(york), york.key, york is ZoneInfo("America/New_York"), york.utcoffset(None))
print(time(9, tzinfo=york), time(9, tzinfo=ZoneInfo("UTC")), "Europe/Paris" in available_timezones())
for key in ["Europe/London", "Asia/Kolkata", "Australia/Lord_Howe", "America/Sao_Paulo", "Etc/GMT+5", "UTC"]:
    for month in [1, 7]:
        moment = datetime(2024, month, 15, 12, tzinfo=york).astimezone(ZoneInfo(key))
        print(repr(moment), moment, moment.tzname(), moment.dst(), moment.timestamp(), f"{moment:%Z %z}")
for fields in [(2024, 3, 10, 2, 30), (2024, 11, 3, 1, 30), (2090, 7, 1), (1800, 1, 1), (9999, 12, 31)]:
    for fold in [0, 1]:
        moment = datetime(*fields, tzinfo=york, fold=fold)
        print(moment, moment.tzname(), moment.dst(), moment.astimezone(UTC), moment == moment.astimezone(UTC))
for hour in range(4, 8):
    print(repr(datetime(2024, 11, 3, hour, 30, tzinfo=UTC).astimezone(york)))
eve = datetime(2024, 3, 9, 12, tzinfo=york)
later = eve + timedelta(1)
print(later, later - eve, later.astimezone(UTC) - eve, eve in {eve.astimezone(UTC)})
try:
    ZoneInfo("Mars/Olympus")
except ZoneInfoNotFoundError as error:
    print(error, isinstance(error, KeyError))

print([calendar.isleap(year) for year in [1900, 2000, 2023, 2024, -4]], calendar.leapdays(1896, 2025))
print(calendar.weekday(2024, 5, 15), calendar.weekday(12345, 1, 1), calendar.MONDAY, calendar.SUNDAY, calendar.mdays)
print(list(calendar.day_name), calendar.day_abbr[-1], calendar.month_name[1:3], list(calendar.month_abbr))
for year, month in [(2024, 2), (2021, 2), (2024, 9)]:
    show(calendar.monthrange, year, month)
    show(calendar.monthcalendar, year, month)
    show(calendar.month, year, month)
show(calendar.monthrange, 2024, 13)
print(calendar.month(2024, 5, 5, 2), calendar.weekheader(1), calendar.weekheader(10))
print(calendar.timegm((2024, 5, 15, 9, 30, 5)), calendar.timegm(eve.utctimetuple()))
for weeks in [calendar.Calendar(), calendar.Calendar(firstweekday=calendar.SUNDAY)]:
    print(weeks.firstweekday, list(weeks.iterweekdays()), list(weeks.itermonthdays(2024, 12)))
    print(list(weeks.itermonthdates(2024, 12))[::10], list(weeks.itermonthdays2(2024, 12))[:8])
    print(weeks.monthdatescalendar(2024, 1)[0], weeks.monthdayscalendar(2024, 1), weeks.monthdays2calendar(2024, 1)[-1])
