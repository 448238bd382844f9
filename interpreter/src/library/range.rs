//! `range`. Its bounds are machine words.

use crate::error::{Res, raise};
use crate::ops::{CompareOp, Slice};
use crate::value::{Args, Behaviour, Native, Type, Value, keyed_hash};
use crate::vm::Vm;

pub static RANGE: Type = Type {
    new: Some(Native::computes("range", "first second? step?", new)),
    methods: &[
        Native::computes("count", "self value", |vm, args| Ok(usize::from(vm.contains(&args[0], &args[1])?).into())),
        Native::computes("index", "self value", |vm, args| {
            let number = vm.int(&args[1])?;
            match args[0].downcast::<Range>().and_then(|range| range.position_of(number)) {
                Some(position) => Ok(position.into()),
                None => raise!(VALUE_ERROR, "{number} is not in range"),
            }
        }),
    ],
    ..Type::named("range")
};

#[derive(Clone, Copy)]
pub struct Range {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
}

fn new(vm: &mut Vm, args: Args) -> Res {
    let (first, step) = (vm.int(&args[0])?, args.optional(2).map_or(Ok(1), |step| vm.int(step))?);
    let (start, stop) = args.optional(1).map_or(Ok((0, first)), |second| vm.int(second).map(|stop| (first, stop)))?;
    if step == 0 {
        raise!(VALUE_ERROR, "range() arg 3 must not be zero");
    }
    Ok(vm.object(Range { start, stop, step }))
}

impl Range {
    pub fn count(&self) -> i64 {
        if self.step == 1 {
            return self.stop.saturating_sub(self.start).max(0);
        }
        let distance = (i128::from(self.stop) - i128::from(self.start)) * i128::from(self.step.signum());
        let count = if distance > 0 { (distance - 1) / i128::from(self.step).abs() + 1 } else { 0 };
        i64::try_from(count).unwrap_or(i64::MAX)
    }

    fn at(&self, position: i64) -> i64 {
        self.start.wrapping_add(position.wrapping_mul(self.step))
    }

    fn position_of(&self, number: i64) -> Option<i64> {
        let (offset, step) = (i128::from(number) - i128::from(self.start), i128::from(self.step));
        i64::try_from(offset / step).ok().filter(|at| offset % step == 0 && (0..self.count()).contains(at))
    }

    /// What two equal ranges have in common.
    fn essence(&self) -> [i64; 3] {
        let count = self.count();
        [count, if count > 0 { self.start } else { 0 }, if count > 1 { self.step } else { 0 }]
    }
}

impl Behaviour for Range {
    fn ty(&self) -> &'static Type {
        &RANGE
    }

    fn repr(&self, _: &mut Vm) -> Res<String> {
        let Range { start, stop, step } = self;
        Ok(if *step == 1 { format!("range({start}, {stop})") } else { format!("range({start}, {stop}, {step})") })
    }

    fn to_plain(&self, vm: &mut Vm) -> Res<Option<Value>> {
        vm.reserve_values(self.count() as usize)?;
        Ok(Some(vm.list((0..self.count()).map(|position| self.at(position).into()).collect())))
    }

    fn compare(&self, _: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        Ok(other.downcast::<Range>().and_then(|other| op.by_equality(self.essence() == other.essence())))
    }

    fn hash(&self, _: &mut Vm) -> Res<Option<u32>> {
        Ok(Some(keyed_hash(&self.essence())))
    }

    fn len(&self, _: &mut Vm) -> Res<Option<usize>> {
        Ok(Some(self.count() as usize))
    }

    fn attribute(&self, _: &mut Vm, name: &str) -> Res<Option<Value>> {
        let parts = [("start", self.start), ("stop", self.stop), ("step", self.step)];
        Ok(parts.into_iter().find(|(own, _)| *own == name).map(|(_, part)| part.into()))
    }

    fn item(&self, vm: &mut Vm, key: &Value) -> Res<Option<Value>> {
        if let Some(slice) = key.downcast::<Slice>() {
            let span = slice.span(vm, self.count() as usize)?;
            let (start, step) = (self.at(span.start), self.step.saturating_mul(span.step));
            let stop = self.start.saturating_add(self.step.saturating_mul(span.stop));
            return Ok(Some(vm.object(Range { start, stop, step })));
        }
        match vm.position("range", key, self.count() as usize)? {
            Some(position) => Ok(Some(self.at(position as i64).into())),
            None => raise!(INDEX_ERROR, "range object index out of range"),
        }
    }

    fn contains(&self, _: &mut Vm, item: &Value) -> Res<Option<bool>> {
        Ok(item.as_small_int().map(|number| self.position_of(number).is_some()))
    }
}
