//! Numbers and time, where CPython cannot be the judge.

use crate::host::Inputs;
use crate::session::{Session, Settings, on_big_stack};
use dyepack_interpreter::{Ending, Limits};

const IMPORTS: &str = "import calendar, math, random, statistics\nfrom decimal import Context, Decimal, getcontext\n";

fn run(plan: &str) -> Session {
    let settings = Settings { limits: Limits { steps: 200_000, ..Limits::default() }, ..Settings::standard() };
    Session::run(&format!("{IMPORTS}{plan}"), Inputs::default(), settings)
}

#[test]
fn the_class_datetime_stands_in_for_its_module() {
    let plan = "print(datetime.datetime(2024, 5, 15) + datetime.timedelta(1), datetime.date.today(), datetime.time(9))
print(datetime.datetime.now(datetime.timezone.utc), datetime.UTC, datetime.date(2024, 5, 15))";
    let expected = "2024-05-16 00:00:00 1970-01-01 09:00:00\n1970-01-01 00:00:00+00:00 UTC 2024-05-15\n";
    assert_eq!(on_big_stack(|| run(plan).output()), expected);
}

#[test]
fn dates_and_decimals_reach_tools_without_loss() {
    for (value, plain) in [
        ("date(2024, 5, 15)", "'2024-05-15'"),
        ("datetime(2024, 5, 15, 9, tzinfo=timezone.utc)", "'2024-05-15T09:00:00+00:00'"),
        ("time(9, 30, 0, 5)", "'09:30:00.000005'"),
        ("timedelta(days=1, minutes=90, seconds=0.5)", "'P1DT1H30M0.5S'"),
        ("timedelta(days=-2)", "'-P2D'"),
        ("timedelta()", "'PT0S'"),
        ("Decimal('19.90')", "19.9"),
        ("Decimal('2E+1')", "20"),
        ("Decimal('0.12345678901234567890')", "'0.12345678901234567890'"),
    ] {
        let sent =
            |value| on_big_stack(|| format!("{:?}", run(&format!("send({value})")).calls().next().unwrap().args));
        assert_eq!(sent(value), sent(plain));
    }
}

#[test]
fn a_context_setting_that_would_be_ignored_is_an_error() {
    let fails =
        |setting| on_big_stack(|| run(&format!("getcontext().{setting} = 5\nDecimal(1) + 1")).trouble().is_some());
    assert_eq!((fails("prec"), fails("Emax")), (false, true));
}

#[test]
fn large_jobs_reach_a_limit_and_small_ones_do_not() {
    for job in [
        "math.factorial(N)",
        "math.comb(2 * N, N)",
        "(1).to_bytes(N)",
        "random.getrandbits(N)",
        "random.choices('ab', k=N)",
        "random.sample(range(N), N)",
        "statistics.quantiles([1, 2], n=N)",
        "calendar.month(2024, 5, N)",
        "date.min.strftime(f'%{N}d')",
        "int(Decimal(f'1e{N}'))",
        "format(Decimal(f'1e{N}'), 'f')",
        "Decimal(2).sqrt(Context(prec=N))",
        "Decimal(2).ln(Context(prec=N))",
    ] {
        on_big_stack(|| {
            assert_eq!(run(&format!("N = 20\n{job}")).trouble(), None, "{job}");
            assert!(run(&format!("N = 10**12\n{job}")).reached_limit(), "{job}");
        });
    }
}

/// An overflow would panic here, as tests are built with checks.
#[test]
fn extreme_arguments_crash_nothing() {
    let extremes = ["0", "-1", "2**63 - 1", "-2**63", "10**400", "1e308", "5e-324", "math.inf", "math.nan"];
    let decimals = ["Decimal('9e999999999999999999')", "Decimal('-1e-999999999999999999')"];
    let calls =
        "round(a, b); pow(a, b, a); divmod(a, b); a.to_bytes(b); math.ldexp(a, b); math.lcm(a, b); math.perm(a, b)
        math.log(a, b); math.hypot(a, b); math.fsum([a, b]); float.fromhex(f'1p{a}'); date.fromordinal(a)
        date.fromisocalendar(2024, a, b); datetime.fromtimestamp(a); datetime.max.replace(day=a, hour=b)
        date.max - timedelta(a); timedelta(weeks=a, microseconds=b); timedelta.max * a / b; timezone(timedelta(0, a))
        calendar.leapdays(a, b); calendar.month(a, 1, 0, b); calendar.Calendar(a).monthdatescalendar(b, 12)
        calendar.timegm((1, 1, a, b, a, b)); random.randint(a, b); random.randrange(a, b, a); random.seed(a)
        random.randbytes(a); random.sample('ab', 1, counts=[a, b]); random.choices('ab', [a, b])
        statistics.stdev([a, b]); statistics.harmonic_mean([a, b]); statistics.quantiles([1, 2], n=a)
        Decimal(a) + Decimal(b); Decimal(a) * Decimal(b); Decimal(a) / Decimal(b); Decimal(a) % Decimal(b)
        Decimal(a) ** Decimal(b); round(Decimal(a), b); Decimal(a).scaleb(b); Decimal(a).exp(); Decimal(a).log10()
        Decimal(a).sqrt(); {Decimal(a)}; format(Decimal(a), f'.{b}e'); Decimal((0, (1,), a))";
    on_big_stack(|| {
        for call in calls.split([';', '\n']).map(str::trim) {
            for a in extremes.iter().chain(&decimals) {
                // A limit ends a plan, so each call has its own.
                let plans = extremes.iter().chain(&decimals).map(|b| format!("a, b = {a}, {b}\n{call}\n"));
                let session = run(&plans.collect::<Vec<_>>().join(crate::session::NEXT_PLAN));
                assert!(!session.endings().any(|ending| matches!(ending, Ending::Rejected(_))), "{call}");
            }
        }
    });
}
