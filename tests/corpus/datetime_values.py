import datetime as module
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo


def show(function, *args, **keywords):
    try:
        print(repr(function(*args, **keywords)))
    except Exception as error:
        print(type(error).__name__, error)


def kind(attempt):
    try:
        print(repr(attempt()))
    except Exception as error:
        print(type(error).__name__)


for args in [(2024, 2, 29), (2023, 2, 29), (0, 1, 1), (2024, 13, 1), (2024, 1, 300), (2024, 1), ("2024", 1, 1)]:
    show(date, *args)
for args in [(), (9,), (9, 5, 3), (9, 5, 0, 70), (24,), (1, 60), (1, 1, 1, 10**6), (1, 2, 3, 4, UTC), (1, 2, 3, 4, 5)]:
    show(time, *args)
    show(datetime, 2024, 5, 15, *args)
print(date.min, date.max, datetime.min, datetime.max, time.min, time.max, timedelta.min, timedelta.max)
print(date.resolution, datetime.resolution, timezone.min, timezone.max, module.MINYEAR, module.MAXYEAR)

for day in [date(2024, 5, 15), date(2021, 1, 3), date(2024, 12, 30), date.min, date.max]:
    print(day, day.year, day.month, day.day, day.weekday(), day.isoweekday(), day.toordinal(), day.ctime())
    print(day.isocalendar(), day.isocalendar().week, day.isocalendar()[0], day.timetuple(), day.timetuple().tm_yday)
    print(date.fromordinal(day.toordinal()), repr(datetime.fromisocalendar(*day.isocalendar())))
    show(day.replace, month=2)
    for step in [timedelta(1), timedelta(hours=-1), timedelta(days=400, hours=23)]:
        kind(lambda day=day, step=step: (day + step, step + day, day - step))
show(date.fromordinal, 0)
show(date.fromisocalendar, 2021, 53, 1)
show(date.fromisocalendar, 2020, 53, 8)

spans = [
    timedelta(),
    timedelta(1, 2, 3),
    timedelta(hours=-1),
    timedelta(weeks=1.5, minutes=0.25, milliseconds=1),
    timedelta(microseconds=0.5),
    timedelta(microseconds=1.5),
    timedelta(seconds=-0.0000025),
    timedelta(days=999999999),
]
for span in spans:
    print(repr(span), span, span.days, span.seconds, span.microseconds, span.total_seconds(), bool(span))
    print(-span, abs(span), span / 7, span // 7, span * 0.3, 1 * span, span / 2.5, span < spans[1], span == 0)
    print(span / spans[2], span // spans[2], span % spans[1], divmod(span, spans[3]))
    kind(lambda span=span: span * 2 + span - spans[2])
    kind(lambda span=span: spans[1] / span)
show(timedelta, days=10**9)
show(timedelta, hours="1")
show(timedelta, float("nan"))
print(sum(spans[:4], timedelta()), max(spans[:4]), {timedelta(hours=24): 1}[timedelta(1)])

east, west = timezone(timedelta(hours=5, minutes=30)), timezone(-timedelta(hours=8), "PST")
print(repr(east), repr(west), east, west, repr(UTC), timezone(timedelta(0)) is UTC, east == west)
print(UTC is timezone.utc)  # noqa: UP017
print(east.utcoffset(None), west.tzname(None), east.dst(None), isinstance(east, tzinfo))
kind(lambda: timezone(timedelta(hours=24)))
naive = datetime(2024, 5, 15, 9, 30, 5, 120000)
aware = naive.replace(tzinfo=east)
for moment in [naive, aware, aware.astimezone(west), aware.astimezone(UTC), naive.replace(fold=1, tzinfo=UTC)]:
    print(repr(moment), moment, repr(moment.date()), repr(moment.time()), repr(moment.timetz()), moment.ctime())
    print(moment.utcoffset(), moment.tzname(), moment.dst(), moment.tzinfo, moment.fold, moment.utctimetuple()[:6])
    print(moment + timedelta(days=20, hours=15), moment - timedelta(microseconds=120001), moment.timetuple())
    print(moment == aware, moment != naive, moment == moment.date(), moment in {aware}, isinstance(moment, date))
    show(lambda moment=moment: (moment < aware, moment >= aware))
    show(lambda moment=moment: moment - aware)
    show(lambda moment=moment: moment.timetz() <= aware.timetz())
    show(lambda moment=moment: moment < moment.date())
print(aware.timestamp(), datetime.fromtimestamp(1715745605.12, west), datetime.utcfromtimestamp(-0.5))
print(datetime.fromtimestamp(naive.timestamp()) == naive, date.fromtimestamp(naive.timestamp()))
print(repr(datetime.combine(naive, time(8, tzinfo=west))), datetime.combine(date(2024, 1, 2), time.max, UTC))
print(date(2024, 3, 1) - date(2023, 3, 1), sorted([naive, datetime.min], key=datetime.date), datetime.time(naive))
print(time(9).replace(minute=5), time(9) < time(9, 0, 1), bool(time()), time(9, tzinfo=east).utcoffset())
print(datetime.now(UTC).tzinfo, datetime.now().year > 1969, type(date.today()).__name__, datetime.utcnow().tzinfo)
kind(lambda: datetime.max + timedelta(1))
kind(lambda: naive + 1)
kind(lambda: naive - naive.date())
kind(lambda: naive < "2024")
kind(lambda: datetime.fromtimestamp(1715745605000, UTC))


class Summer(tzinfo):
    def utcoffset(self, moment):
        return timedelta(hours=1) + self.dst(moment)

    def dst(self, moment):
        return timedelta(hours=1 if 4 <= moment.month <= 9 else 0)

    def tzname(self, moment):
        return "summer" if self.dst(moment) else "winter"


own = aware.astimezone(Summer())
print(own, own.strftime("%Z %z"), own == aware, own.replace(month=1).tzname(), own.timetuple().tm_isdst)
