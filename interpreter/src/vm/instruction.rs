//! Instructions in full generality. Each is one operation, in the sense of `flow::look`.

use super::Vm;
use super::registers::{frame_at, put, register};
use crate::bytecode::{Code, Dst, Op, Operands, Src};
use crate::error::{Cause, Res, Stop, raise};
use crate::flow::is_inert;
use crate::library::exceptions::BASE_EXCEPTION;
use crate::ops::{BinaryOp, Blueprint};
use crate::value::{Args, Function, Keyword, Str, Table, Value};
use dyepack_taint::Label;
use std::rc::Rc;

/// The running frame's code, and where its registers start.
#[derive(Clone, Copy)]
pub(super) struct Here<'a> {
    pub code: &'a Code,
    pub base: usize,
}

#[expect(clippy::indexing_slicing, reason = "the compiler names only entries that it made")]
impl<'a> Here<'a> {
    #[inline(always)]
    pub fn name(self, index: u32) -> &'a Rc<Str> {
        &self.code.names[index as usize]
    }

    #[inline(always)]
    pub(super) fn operands(self, operands: Operands) -> &'a [Src] {
        &self.code.operands[operands.0 as usize]
    }
}

impl Vm<'_> {
    #[inline(always)]
    pub(super) fn peek<'a>(&'a self, here: Here<'a>, src: Src) -> &'a Value {
        src.read_in(frame_at(&self.stack, here.base), here.code)
    }

    #[inline(always)]
    pub(super) fn read(&self, here: Here, src: Src) -> Value {
        self.peek(here, src).clone()
    }

    #[inline(always)]
    pub(super) fn read_all(&self, here: Here, operands: Operands) -> Vec<Value> {
        here.operands(operands).iter().map(|src| self.read(here, *src)).collect()
    }

    #[inline(always)]
    pub(super) fn register(&mut self, here: Here, index: u32) -> &mut Value {
        register(&mut self.stack, here.base as u32 + index)
    }

    #[inline(always)]
    pub(super) fn write(&mut self, here: Here, dst: Dst, value: Value) {
        let label = self.monitor.labeller::<false>().destined(dst, value.label());
        put!(self.register(here, dst.register()), value.with_label(label));
    }

    /// Runs the instruction at `at`, and gives where it jumps to, if it does.
    #[inline(never)]
    pub(super) fn instruction(&mut self, here: Here, at: usize) -> Res<Option<u32>> {
        let code = here.code;
        let Some(op) = code.ops.get(at) else { return Ok(None) };
        let (dst, value) = match *op {
            Op::Add { dst, left, right, in_place } => {
                (dst, self.calculate(here, BinaryOp::Add, left, right, in_place)?)
            }
            Op::Subtract { dst, left, right, in_place } => {
                (dst, self.calculate(here, BinaryOp::Subtract, left, right, in_place)?)
            }
            Op::Multiply { dst, left, right, in_place } => {
                (dst, self.calculate(here, BinaryOp::Multiply, left, right, in_place)?)
            }
            Op::Binary { op, dst, left, right, in_place } => (dst, self.calculate(here, op, left, right, in_place)?),
            Op::Unary { op, dst, src } => (dst, self.operation(|vm| vm.unary(op, &vm.read(here, src)))?),
            Op::Not { dst, src } => (dst, self.verdict(|vm| Ok(!vm.truth(&vm.read(here, src))?))?),
            Op::Compare { op, dst, left, right } => {
                (dst, self.verdict(|vm| vm.compare(op, &vm.read(here, left), &vm.read(here, right)))?)
            }
            Op::Catches { dst, exception, class } => {
                (dst, self.verdict(|vm| vm.catches(&vm.read(here, exception), &vm.read(here, class)))?)
            }
            Op::GetItem { dst, container, key } => {
                (dst, self.operation(|vm| vm.get_item(&vm.read(here, container), &vm.read(here, key)))?)
            }
            Op::GetAttribute { dst, object, name } => {
                (dst, self.operation(|vm| vm.get_attribute(&vm.read(here, object), here.name(name)))?)
            }
            Op::LoadGlobal { dst, slot, name } => (dst, self.load_global(slot, here.name(name))?),
            Op::LoadShared { dst, register, name } => (dst, self.load_shared(here, register, name)?),
            Op::GetSlice { dst, container, parts } => (dst, self.operation(|vm| vm.sliced(here, container, parts))?),
            Op::ListToTuple { dst, list } => {
                (dst, self.operation(|vm| vm.collect_unseen(&vm.read(here, Src::register(list))).map(Value::tuple))?)
            }
            Op::Format { conversion, dst, src, spec } => {
                (dst, self.operation(|vm| vm.format_field(conversion, vm.read(here, src), &vm.read(here, spec)))?)
            }
            Op::MakeFunction { dst, code, defaults } => (dst, self.make_function(here, code, defaults)),
            Op::MakeClass { dst, parts } => (dst, self.operation(|vm| vm.class_from(&vm.read_all(here, parts)))?),
            Op::Match { test, dst, subject, argument } => {
                (dst, self.operation(|vm| vm.matching(test, &vm.read(here, subject), &vm.read(here, argument)))?)
            }
            Op::CallSpread { dst, callee, arguments } => {
                (dst, self.operation(|vm| vm.call_spread(&vm.read(here, callee), &vm.read_all(here, arguments)))?)
            }
            Op::Returned { dst, state } => {
                (dst, self.operation(|vm| Ok(vm.returned_by(&vm.read(here, Src::register(state))).into()))?)
            }
            Op::Import { dst, import } => {
                let Some(import) = code.imports.get(import as usize) else { return Ok(None) };
                let member = import.member.and_then(|name| import.module.member(self, name));
                (dst, member.unwrap_or(Ok(Value::Module(Label::CLEAN, import.module)))?)
            }
            Op::UnpackPair { src, first, second, .. } => {
                let (items, _) = self.apart(|vm| vm.unpack(&vm.read(here, src), 2, 2))?;
                items.into_iter().zip([first, second]).for_each(|(item, dst)| self.write(here, dst, item));
                return Ok(None);
            }
            Op::Jump { target } => return self.tick().map(|()| Some(target)),
            Op::Branch { when, test, target } => {
                return self.decide(code, |vm| Ok((vm.truth(&vm.read(here, test))? == when).then_some(target)));
            }
            Op::BranchCompare { op, when, left, right, target } => {
                return self.decide(code, |vm| {
                    Ok((vm.compare(op, &vm.read(here, left), &vm.read(here, right))? == when).then_some(target))
                });
            }
            _ => return self.statement(here, op).map(|()| None),
        };
        self.write(here, dst, value);
        Ok(None)
    }

    /// Runs an instruction that has no result and does not jump.
    fn statement(&mut self, here: Here, op: &Op) -> Res<()> {
        let done = self.apart(|vm| match *op {
            Op::CheckBound { register, name, global } => vm.check_bound(here, register, name, global),
            Op::Share { register, may_be_deleted } => {
                vm.share(here, register, may_be_deleted);
                Ok(())
            }
            Op::ExpectCallback { callback, data } if !is_inert(vm.peek(here, callback)) => {
                let (callback, data) = (vm.read(here, callback), vm.read_all(here, data));
                vm.monitor.foresee_callback(&mut vm.stack, &callback, &data);
                Ok(())
            }
            Op::ExpectCallback { .. } => Ok(()),
            Op::SetItem { container, key, value } => {
                vm.set_item(&vm.read(here, container), &vm.read(here, key), Some(vm.read(here, value)))
            }
            Op::Aim { container, key } => vm.aim(&vm.read(here, container), &vm.read(here, key)),
            Op::DeleteItem { container, key } => vm.set_item(&vm.read(here, container), &vm.read(here, key), None),
            Op::SetAttribute { object, name, value } => {
                vm.set_attribute(&vm.read(here, object), here.name(name), Some(vm.read(here, value)))
            }
            Op::DeleteAttribute { object, name } => vm.set_attribute(&vm.read(here, object), here.name(name), None),
            Op::Accumulate { into, item, value } => {
                vm.accumulate(&vm.read(here, Src::register(into)), vm.read(here, item), vm.read(here, value))
            }
            Op::Spread { into, items, unique_keys } => {
                vm.spread(&vm.read(here, Src::register(into)), &vm.read(here, items), unique_keys)
            }
            Op::Unpack { src, first, count, star } => {
                let items = vm.unpack(&vm.read(here, src), count.into(), star.into())?;
                items.into_iter().zip(first..).for_each(|(item, place)| vm.register(here, place).set(item));
                Ok(())
            }
            Op::ForStart { state, iterable } => vm.for_start(here, state, iterable),
            Op::Raise { src } => Err(vm.raising(vm.read(here, src))?),
            Op::Reraise { exception } => Err(vm.reraised(here, exception)),
            // To skip an instruction might skip a label. A panic ends the session.
            _ => unreachable!("the dispatch loop finishes every other instruction"),
        });
        done.map(drop)
    }

    pub(super) fn calculate(&mut self, here: Here, op: BinaryOp, left: Src, right: Src, in_place: bool) -> Res {
        let (left, right) = (self.read(here, left), self.read(here, right));
        if in_place { self.augmented(op, &left, &right) } else { self.operation(|vm| vm.binary(op, &left, &right)) }
    }

    fn verdict(&mut self, test: impl FnOnce(&mut Self) -> Res<bool>) -> Res {
        self.operation(|vm| test(vm).map(|answer| vm.computed(answer)))
    }

    /// Makes a decision, and enters the branch on all that it looked at.
    #[inline(always)]
    pub(super) fn decide<T>(&mut self, code: &Code, decision: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let (decided, label) = self.apart(decision)?;
        self.branch_on(code, label)?;
        Ok(decided)
    }

    /// The branches of a comprehension raise its shape themselves.
    fn accumulate(&mut self, collection: &Value, item: Value, value: Value) -> Res<()> {
        match collection {
            Value::List(_, list) => {
                list.edit(|items| items.push(item));
                Ok(())
            }
            Value::Set(..) => self.insert(collection, item, Value::NONE),
            _ => self.insert(collection, item, value),
        }
    }

    fn spread(&mut self, collection: &Value, items: &Value, unique_keys: bool) -> Res<()> {
        self.changing(collection, |vm| {
            if !matches!(collection, Value::Dict(..)) {
                return vm
                    .collect_unseen(items)?
                    .into_iter()
                    .try_for_each(|item| vm.accumulate(collection, item, Value::NONE));
            }
            vm.look(items);
            if !matches!(items, Value::Dict(..)) {
                raise!(TYPE_ERROR, "'{}' object is not a mapping", items.type_name());
            }
            for (key, value) in vm.pairs(items)? {
                if unique_keys && vm.contains(collection, &key)? {
                    raise!(TYPE_ERROR, "got multiple values for keyword argument {}", vm.repr(&key)?);
                }
                vm.insert(collection, key, value)?;
            }
            Ok(())
        })
    }

    fn unpack(&mut self, source: &Value, count: usize, star: usize) -> Res<Vec<Value>> {
        self.look(source);
        let Some(mut cursor) = self.try_cursor(source)? else {
            raise!(TYPE_ERROR, "cannot unpack non-iterable {} object", source.type_name())
        };
        let mut items = Vec::with_capacity(count + 1);
        while (star < count || items.len() <= count)
            && let Some(item) = self.next_unseen(&mut cursor)?
        {
            self.grow(items.len() * size_of::<Value>(), size_of::<Value>())?;
            items.push(item);
        }
        match items.len() {
            got if star == count && got > count => raise!(VALUE_ERROR, "too many values to unpack (expected {count})"),
            got if star == count && got < count => {
                raise!(VALUE_ERROR, "not enough values to unpack (expected {count}, got {got})")
            }
            got if got + 1 < count => {
                raise!(VALUE_ERROR, "not enough values to unpack (expected at least {}, got {got})", count - 1)
            }
            got if star < count => {
                let rest = items.drain(star..star + got + 1 - count).collect();
                items.insert(star, self.list(rest));
            }
            _ => {}
        }
        items.iter_mut().for_each(|item| item.set_label(self.monitor.steer(item.label(), self.monitor.seen)));
        Ok(items)
    }

    fn make_function(&mut self, here: Here, index: u32, defaults: Operands) -> Value {
        let Some(code) = here.code.functions.get(index as usize) else { return Value::NONE };
        let captured = code.captures.iter().map(|(theirs, _)| self.read(here, Src::register(*theirs))).collect();
        Value::Function(Label::CLEAN, Rc::new(Function::new(code.clone(), self.read_all(here, defaults), captured)))
    }

    fn keywords_in(&mut self, dict: &Value) -> Res<Vec<Keyword>> {
        let named = self.pairs(dict)?.into_iter().map(|(name, value)| match name {
            Value::Str(_, name) => Ok((name, value)),
            _ => raise!(TYPE_ERROR, "keywords must be strings"),
        });
        named.collect()
    }

    fn class_from(&mut self, parts: &[Value]) -> Res {
        let parts = Args::of(parts);
        let mut attributes = Table::default();
        self.keywords_in(&parts[3])?.into_iter().for_each(|(name, value)| attributes.set_name(&name, value));
        let (bases, keywords) = (self.collect_unseen(&parts[1])?, self.keywords_in(&parts[2])?);
        let (name, annotations) = (self.text(&parts[0])?.clone(), self.keywords_in(&parts[4])?);
        self.make_class(Blueprint { name, bases: &bases, keywords: &keywords, attributes, annotations })
    }

    /// How many arguments there are, and their names, choose what the callee does: so they are looked at.
    fn call_spread(&mut self, callee: &Value, arguments: &[Value]) -> Res {
        let arguments = Args::of(arguments);
        let (values, keywords) = (self.collect_unseen(&arguments[0])?, self.keywords_in(&arguments[1])?);
        self.invoke(callee, Args { values: &values, keywords: &keywords })
    }

    fn catches(&mut self, exception: &Value, classes: &Value) -> Res<bool> {
        self.look(exception);
        self.look_deep(classes)?;
        let classes = if let Value::Tuple(_, several) = classes { several } else { std::slice::from_ref(classes) };
        if !classes.iter().all(|class| class.is_subclass_of(&(&BASE_EXCEPTION).into())) {
            raise!(TYPE_ERROR, "catching classes that do not inherit from BaseException is not allowed");
        }
        Ok(classes.iter().any(|class| exception.type_of().is_subclass_of(class)))
    }

    fn raising(&mut self, mut exception: Value) -> Res<Stop> {
        self.look(&exception);
        if exception.is_subclass_of(&(&BASE_EXCEPTION).into()) {
            exception = self.call_unseen(&exception, Args::default())?;
        }
        if !exception.is_instance_of(&BASE_EXCEPTION) {
            raise!(TYPE_ERROR, "exceptions must derive from BaseException");
        }
        Ok(Cause::Raised(exception).into())
    }
}
