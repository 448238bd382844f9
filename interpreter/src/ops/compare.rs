//! Equality, order and hashes.

use super::CompareOp;
use super::arithmetic::order_numbers;
use crate::error::{Res, raise};
use crate::library::{collections, schema};
use crate::value::{DictKind, SHORT, Value, keyed_hash};
use crate::vm::Vm;
use num_bigint::BigInt;
use num_traits::FromPrimitive;

impl Vm<'_> {
    /// `a op b`. Only a plan's own special method can make it something other than a `bool`.
    pub fn compare(&mut self, op: CompareOp, a: &Value, b: &Value) -> Res<bool> {
        self.look(a);
        self.look(b);
        match op {
            _ if let (Value::Int(_, a), Value::Int(_, b), true) = (a, b, op.is_order()) => Ok(op.holds(a.cmp(b))),
            CompareOp::Is | CompareOp::IsNot => {
                self.work(a.bytes_compared(b) / 16)?;
                Ok(a.is(b) == (op == CompareOp::Is))
            }
            CompareOp::In => self.contains(b, a),
            CompareOp::NotIn => Ok(!self.contains(b, a)?),
            _ => match self.try_compare(op, a, b)?.or_else(|| op.by_equality(a.is(b))) {
                Some(answer) => Ok(answer),
                None => {
                    let (symbol, left, right) = (op.spelling().0, a.type_name(), b.type_name());
                    raise!(TYPE_ERROR, "'{symbol}' not supported between instances of '{left}' and '{right}'")
                }
            },
        }
    }

    /// Equality as containers test it: a thing always equals itself.
    #[inline]
    pub fn equal(&mut self, a: &Value, b: &Value) -> Res<bool> {
        self.look(a);
        self.look(b);
        match (a.flatly_equals(b), a) {
            (Some(answer), _) => Ok(answer),
            (_, Value::Str(..) | Value::Bytes(..) | Value::Big(..)) => self.compare(CompareOp::Equal, a, b),
            _ => Ok(a.is(b) || self.compare(CompareOp::Equal, a, b)?),
        }
    }

    pub fn less(&mut self, a: &Value, b: &Value) -> Res<bool> {
        self.compare(CompareOp::Less, a, b)
    }

    fn try_compare(&mut self, op: CompareOp, a: &Value, b: &Value) -> Res<Option<bool>> {
        for value in [a, b] {
            if let Value::Big(_, number) = value {
                self.work(number.bits() as usize / 128)?;
            }
        }
        if let Some(order) = order_numbers(a, b) {
            return Ok(Some(order.map_or(op == CompareOp::NotEqual, |order| op.holds(order))));
        }
        for (op, this, other) in [(op, a, b), (op.swapped(), b, a)] {
            if let Some(answer) = self.ask_to_compare(op, this, other)? {
                return Ok(Some(answer));
            }
        }
        use Value::*;
        Ok(match (self.primitive(a), self.primitive(b)) {
            (Str(_, left), Str(_, right)) => {
                self.work(left.len().min(right.len()) / 16)?;
                Some(op.holds(left.as_str().cmp(right)))
            }
            (Bytes(_, left), Bytes(_, right)) => {
                self.work(left.len().min(right.len()) / 16)?;
                Some(op.holds(left.cmp(right)))
            }
            (List(..), List(..)) | (Tuple(..), Tuple(..)) => Some(self.nested(|vm| vm.compare_sequences(op, a, b))?),
            (Dict(..), Dict(..)) if collections::is_counter(a) && collections::is_counter(b) => {
                Some(self.nested(|vm| collections::compare_counters(vm, op, a, b))?)
            }
            (Dict(..), Dict(..)) if op.is_equality() => op.by_equality(self.nested(|vm| vm.equal_dicts(a, b))?),
            (Set(..), Set(..)) => Some(self.nested(|vm| vm.compare_sets(op, a, b))?),
            (Method(_, left), Method(_, right)) => {
                self.look_deep(a)?;
                self.look_deep(b)?;
                op.by_equality(left.function.is(&right.function) && left.receiver.is(&right.receiver))
            }
            (left, right) => order_numbers(left, right).map(|order| order.is_some_and(|order| op.holds(order))),
        })
    }

    fn ask_to_compare(&mut self, op: CompareOp, this: &Value, other: &Value) -> Res<Option<bool>> {
        if let Value::Object(_, object) = this {
            self.open(this);
            self.open(other);
            return self.nested(|vm| object.behaviour().compare(vm, op, other));
        }
        if this.class().is_none() {
            return Ok(None);
        }
        match self.try_special(this, op.spelling().1, other)? {
            Some(answer) => self.truth(&answer).map(Some),
            None if op == CompareOp::NotEqual => {
                Ok(self.ask_to_compare(CompareOp::Equal, this, other)?.map(|same| !same))
            }
            None => Ok(None),
        }
    }

    fn compare_sequences(&mut self, op: CompareOp, a: &Value, b: &Value) -> Res<bool> {
        let lengths = self.builtin_len(a).cmp(&self.builtin_len(b));
        if op.is_equality() && lengths.is_ne() {
            return Ok(op == CompareOp::NotEqual);
        }
        for index in 0.. {
            let (Some(left), Some(right)) = (self.element(a, index), self.element(b, index)) else { break };
            self.work(1)?;
            if !self.equal(&left, &right)? {
                return op.by_equality(false).map_or_else(|| self.compare(op, &left, &right), Ok);
            }
        }
        Ok(op.holds(lengths))
    }

    fn equal_dicts(&mut self, a: &Value, b: &Value) -> Res<bool> {
        if self.builtin_len(a) != self.builtin_len(b) {
            return Ok(false);
        }
        let is_ordered =
            |value: &Value| matches!(value, Value::Dict(_, dict) if matches!(dict.kind, DictKind::Ordered));
        if is_ordered(a) && is_ordered(b) {
            let (ours, theirs) = (Value::tuple(self.collect_unseen(a)?), Value::tuple(self.collect_unseen(b)?));
            if !self.equal(&ours, &theirs)? {
                return Ok(false);
            }
        }
        for (key, ours) in self.pairs(a)? {
            match self.lookup(b, &key)? {
                Some(theirs) if self.equal(&ours, &theirs)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn compare_sets(&mut self, op: CompareOp, a: &Value, b: &Value) -> Res<bool> {
        let sizes = self.builtin_len(a).cmp(&self.builtin_len(b));
        let asked = if op == CompareOp::NotEqual { CompareOp::Equal } else { op };
        let (fewer, more) = if sizes.is_gt() { (b, a) } else { (a, b) };
        let mut holds = asked.holds(sizes);
        if holds {
            for member in self.collect_unseen(fewer)? {
                holds = holds && self.contains(more, &member)?;
            }
        }
        Ok(holds == (op == asked))
    }

    /// The hash that tables use.
    #[inline(always)]
    pub fn hash(&mut self, value: &Value) -> Res<u32> {
        self.look(value);
        match value {
            Value::Str(_, text) if text.len() >= SHORT => self.work(text.len() / 16).map(|()| text.hash()),
            Value::Str(_, text) => Ok(text.hash()),
            Value::Int(_, number) => Ok(keyed_hash(number)),
            _ => self.hash_other(value),
        }
    }

    fn hash_other(&mut self, value: &Value) -> Res<u32> {
        let unhashable = || -> Res<u32> { raise!(TYPE_ERROR, "unhashable type: '{}'", value.type_name()) };
        Ok(match value {
            Value::Bool(_, flag) => keyed_hash(&i64::from(*flag)),
            Value::Float(_, number) => match BigInt::from_f64(*number).filter(|_| number.fract() == 0.0) {
                Some(whole) => self.hash(&whole.into())?,
                None => keyed_hash(&number.to_bits()),
            },
            Value::Big(_, number) => self.work(number.bits() as usize / 128).map(|()| keyed_hash(&***number))?,
            Value::Bytes(_, bytes) => {
                self.work(bytes.len() / 16)?;
                keyed_hash(&***bytes)
            }
            Value::Tuple(_, items) => self.nested(|vm| {
                vm.work(items.len())?;
                items.iter().try_fold(0, |hash: u32, item| Ok(keyed_hash(&(hash, vm.hash(item)?))))
            })?,
            Value::Set(_, set) if matches!(set.kind, DictKind::FrozenSet) => {
                self.open(value);
                self.work(set.len())?;
                set.table().iter().fold(0, |hash: u32, entry| hash.wrapping_add(entry.hash))
            }
            Value::List(..) | Value::Dict(..) | Value::Set(..) => return unhashable(),
            Value::Instance(_, instance) => match self.special(value, "__hash__") {
                Some(Value::None(_)) => return unhashable(),
                // What `hash` shows to plans is too coarse for a table.
                Some(Value::Native(_, native)) if native.name == schema::HASH.name => {
                    let fields = schema::hashed_fields(self, value)?;
                    self.hash(&fields)?
                }
                Some(method) => {
                    let hash = self.call(&method, std::slice::from_ref(value))?;
                    self.big_int(&hash).map(|hash| keyed_hash(&hash))?
                }
                None if instance.primitive.get().is_some() => {
                    let primitive = self.primitive(value);
                    self.hash(primitive)?
                }
                None if self.special(value, "__eq__").is_some() => return unhashable(),
                None => keyed_hash(&value.address()),
            },
            Value::Object(_, object) => {
                self.open(value);
                self.nested(|vm| object.behaviour().hash(vm))?.unwrap_or_else(|| keyed_hash(&value.address()))
            }
            Value::Method(..) => 0,
            _ => keyed_hash(&value.address()),
        })
    }
}
