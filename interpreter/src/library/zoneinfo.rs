//! `zoneinfo`, on the database that is built in: the host's own is never read.

use super::datetime::{Delta, Moment, SECOND, TZINFO, in_utc, receiver, subject};
use super::exceptions::{KEY_ERROR, exception};
use crate::error::Res;
use crate::value::{Args, Behaviour, DictKind, Module, Native, Object, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase, TimeZoneTransition};
use jiff::{Timestamp, civil};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

pub static MODULE: Module = Module {
    functions: &[Native::computes("available_timezones", "", |vm, _| {
        let mut keys: Vec<String> = TimeZoneDatabase::bundled().available().map(|key| key.to_string()).collect();
        vm.work(4 * keys.len())?;
        keys.sort();
        vm.set_of(DictKind::Set, keys.into_iter().map(Value::from))
    })],
    types: &[&ZONE_INFO, &NOT_FOUND],
    ..Module::named("zoneinfo")
};

static NOT_FOUND: Type = exception("ZoneInfoNotFoundError", &KEY_ERROR);

static ZONE_INFO: Type = Type {
    base: Some(&TZINFO),
    new: Some(Native::computes("ZoneInfo", "key", new)),
    methods: &[
        Native::computes("utcoffset", "self dt", |vm, args| {
            answer(args, |zone, when| seconds(vm, zone.to_offset(when).seconds()))
        }),
        Native::computes("dst", "self dt", |vm, args| answer(args, |zone, when| seconds(vm, saving(zone, when)))),
        Native::computes("tzname", "self dt", |_, args| {
            answer(args, |zone, when| zone.to_offset_info(when).abbreviation().into())
        }),
        Native::computes("fromutc", "self dt", from_utc),
    ],
    ..Type::named("ZoneInfo")
};

struct Zone {
    key: String,
    rules: TimeZone,
}

/// One object for each key, since times in the same zone subtract on the clock's face.
#[derive(Default)]
struct Known(RefCell<BTreeMap<String, Value>>);

fn new(vm: &mut Vm, args: Args) -> Res {
    let (key, known) = (vm.text(&args[0])?.as_str(), vm.state::<Known>());
    if let Some(zone) = known.0.borrow().get(key) {
        return Ok(zone.clone());
    }
    let rules = TimeZoneDatabase::bundled().get(key).ok().filter(|rules| rules.iana_name() == Some(key));
    let rules = rules.ok_or_else(|| NOT_FOUND.error(format!("No time zone found with key {key}")))?;
    let zone = Value::Object(Label::CLEAN, Rc::new(Object::new(Label::CLEAN, Zone { key: key.into(), rules })));
    known.0.borrow_mut().insert(key.into(), zone.clone());
    Ok(zone)
}

fn seconds(vm: &mut Vm, count: i32) -> Value {
    Delta::of(vm, i64::from(count) * SECOND)
}

/// Timestamps end a day before the calendar does.
fn instant(offset: Offset, civil: civil::DateTime) -> Timestamp {
    offset.to_timestamp(civil).unwrap_or(Timestamp::MAX)
}

/// Asks `question` at an instant when the rule for the given `datetime` holds.
fn answer(args: Args, question: impl FnOnce(&TimeZone, Timestamp) -> Value) -> Res {
    let rules = &receiver::<Zone>(args)?.rules;
    let when = match subject(args)? {
        Some(&Moment { civil, fold, .. }) => match (rules.to_ambiguous_timestamp(civil).offset(), fold) {
            (AmbiguousOffset::Unambiguous { offset }, _)
            | (AmbiguousOffset::Gap { after: offset, .. } | AmbiguousOffset::Fold { before: offset, .. }, false)
            | (AmbiguousOffset::Gap { before: offset, .. } | AmbiguousOffset::Fold { after: offset, .. }, true) => {
                instant(offset, civil)
            }
        },
        None if rules.following(Timestamp::MIN).next().is_none() => Timestamp::UNIX_EPOCH,
        None => return Ok(Value::NONE),
    };
    Ok(question(rules, when))
}

/// The database says only whether there is daylight saving. How much is judged from the standard time next to it.
fn saving(rules: &TimeZone, when: Timestamp) -> i32 {
    let now = rules.to_offset_info(when);
    if now.dst().is_std() {
        return 0;
    }
    let gain = |change: TimeZoneTransition| {
        let gain = now.offset().seconds() - change.offset().seconds();
        (change.dst().is_std() && gain != 0).then_some(gain)
    };
    rules.preceding(when).take(2).chain(rules.following(when).take(1)).find_map(gain).unwrap_or(3600)
}

fn from_utc(vm: &mut Vm, args: Args) -> Res {
    let (rules, moment) = (&receiver::<Zone>(args)?.rules, in_utc(args)?);
    let offset = rules.to_offset(instant(Offset::UTC, moment.civil));
    let local = moment.plus((i64::from(offset.seconds()) * SECOND).into())?;
    let readings = rules.to_ambiguous_timestamp(local.civil).offset();
    Ok(vm.object(Moment { fold: matches!(readings, AmbiguousOffset::Fold { after, .. } if after == offset), ..local }))
}

impl Behaviour for Zone {
    fn ty(&self) -> &'static Type {
        &ZONE_INFO
    }

    fn repr(&self, _: &mut Vm) -> Res<String> {
        Ok(format!("zoneinfo.ZoneInfo(key='{}')", self.key))
    }

    fn str(&self, _: &mut Vm) -> Res<String> {
        Ok(self.key.clone())
    }

    fn to_plain(&self, _: &mut Vm) -> Res<Option<Value>> {
        Ok(Some(self.key.as_str().into()))
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        Ok((name == "key").then(|| self.key.as_str().into()))
    }
}
