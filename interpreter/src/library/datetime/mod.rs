//! `datetime`. The clock stands still, and local time is one fixed offset from UTC.

mod date;
mod delta;
mod fields;
mod iso;
mod moment;
mod strftime;
mod strptime;
mod time;
mod zone;

pub use date::{DATE, Date, weekday};
pub use delta::{Delta, TIMEDELTA};
pub use fields::{civil_date, from_ordinal, integers, ordinal};
pub use moment::{DATETIME, Moment};
pub use strftime::{DAYS, MONTHS};
pub use time::{TIME, Time};
pub use zone::{TIMEZONE, TZINFO, in_utc, subject};

use crate::error::{Res, raise};
use crate::value::{Args, Behaviour, Module, Value};
use crate::vm::Vm;

/// In microseconds.
pub const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

pub static MODULE: Module = Module {
    types: &[&DATETIME, &DATE, &TIME, &TIMEDELTA, &TIMEZONE, &TZINFO],
    constants: &[
        ("UTC", |vm| Ok(zone::utc(vm))),
        ("MINYEAR", |_| Ok(1i64.into())),
        ("MAXYEAR", |_| Ok(9999i64.into())),
    ],
    ..Module::named("datetime")
};

/// The `datetime`, `date` or `time` that ISO text spells under the JSON Schema format `date-time`, `date` or `time`.
pub fn from_json_format(vm: &mut Vm, format: &str, text: &str) -> Option<Value> {
    // RFC 3339 allows a small `z`, which Python does not.
    let capital = text.strip_suffix('z').map(|text| format!("{text}Z"));
    let text = capital.as_deref().unwrap_or(text);
    match format {
        "date-time" => iso::moment(vm, text).ok().map(|moment| vm.object(moment)),
        "date" => iso::date(text).ok().map(|date| vm.object(Date(date))),
        "time" => iso::time(vm, text).ok().map(|time| vm.object(time)),
        _ => None,
    }
}

/// The object whose method was called.
pub fn receiver<'a, T: Behaviour>(args: Args<'a>) -> Res<&'a T> {
    match args.values.first().and_then(Value::downcast) {
        Some(this) => Ok(this),
        None => raise!(TYPE_ERROR, "this method does not apply to a '{}' object", args[0].type_name()),
    }
}
