//! How operations and library functions account for what they read.
//!
//! An operation *looks* at each label whose data it reads. What it has looked at labels its result, its failure, its
//! writes and its callbacks. An operation is deterministic, so two runs that agree on all it looked at do the same.

use crate::error::{Cause, Res, Stop};
use crate::value::{Keyword, SHORT, Shape, Str, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use foldhash::{HashSet, HashSetExt};
use std::rc::Rc;

/// A deep look visits this many containers before it begins to remember them.
const VISITS_BEFORE_MEMORY: usize = 32;

impl Vm<'_> {
    #[inline(always)]
    pub fn look_at_label(&mut self, label: Label) {
        self.monitor.seen = self.monitor.labels.join(self.monitor.seen, label);
    }

    /// Looks at a value's own label: enough to know its type and identity, and all of a number or a string.
    #[inline(always)]
    pub fn look(&mut self, value: &Value) {
        self.look_at_label(value.label());
    }

    /// Looks at a reference and at the shape behind it: enough to know length, keys and order. Gives the label to
    /// [mark](Vm::marked) the elements with as they are taken out.
    #[inline(always)]
    pub fn open(&mut self, container: &Value) -> Label {
        match container.shape() {
            Some(shape) => self.open_shape(container.label(), shape),
            None => {
                self.look(container);
                container.label()
            }
        }
    }

    #[inline(always)]
    pub fn open_shape(&mut self, via: Label, shape: &Shape) -> Label {
        let through = self.monitor.read(via, shape);
        self.look_at_label(through);
        through
    }

    /// Looks at a value and all that it holds.
    #[inline(always)]
    pub fn look_deep(&mut self, value: &Value) -> Res<()> {
        self.look(value);
        self.look_below(value)
    }

    /// The rest of [`Vm::look_deep`], for a value whose own label has been looked at.
    #[inline(always)]
    pub fn look_below(&mut self, value: &Value) -> Res<()> {
        match value {
            Value::Str(_, text) if text.len() >= SHORT => self.work(text.len() / 8),
            Value::Bytes(_, bytes) => self.work(bytes.len() / 8),
            value if value.holds_values() => self.look_inside(value),
            _ => Ok(()),
        }
    }

    fn look_inside(&mut self, root: &Value) -> Res<()> {
        let mut waiting = Vec::new();
        let count = self.look_at_children(root, &mut waiting);
        self.work(count + 4)?;
        if waiting.is_empty() {
            return Ok(());
        }
        let (mut visited, mut visits) = (HashSet::new(), 1);
        while let Some(value) = waiting.pop() {
            visits += 1;
            if visits < VISITS_BEFORE_MEMORY || visited.insert(value.address()) {
                let count = self.look_at_children(&value, &mut waiting);
                self.work(count + 4)?;
            }
        }
        Ok(())
    }

    fn look_at_children(&mut self, value: &Value, waiting: &mut Vec<Value>) -> usize {
        self.open(value);
        let mut count = 0;
        let mut visit = |child: &Value| {
            self.look(child);
            count += if let Value::Str(_, text) = child { 1 + text.len() / 8 } else { 1 };
            if child.holds_values() {
                waiting.push(child.clone());
            }
        };
        match value {
            Value::List(_, list) => list.items().iter().for_each(visit),
            Value::Tuple(_, tuple) => tuple.iter().for_each(visit),
            Value::Dict(_, dict) | Value::Set(_, dict) => {
                dict.table().iter().flat_map(|entry| [&entry.key, &entry.value]).for_each(visit);
            }
            Value::Instance(_, instance) => instance.fields.borrow().iter().for_each(|field| visit(&field.value)),
            Value::Method(_, method) => [&method.function, &method.receiver].into_iter().for_each(visit),
            Value::Object(_, object) => {
                let mut children = Vec::new();
                object.behaviour().children(&mut children);
                children.iter().for_each(visit);
            }
            _ => {}
        }
        count
    }

    /// `value`, with `label` joined in.
    #[inline(always)]
    pub fn marked(&mut self, value: Value, label: Label) -> Value {
        let label = self.monitor.join(value.label(), label);
        value.with_label(label)
    }

    /// `value` as something new that was made from all that has been looked at.
    #[inline(always)]
    pub fn computed(&mut self, value: impl Into<Value>) -> Value {
        let label = self.monitor.labels.computed(self.monitor.seen);
        self.marked(value.into(), label)
    }

    /// A keyword or an attribute's name, as a value. It has no label of its own, but whatever spelt it has been looked at.
    pub fn name_value(&mut self, name: &Rc<Str>) -> Value {
        let context = self.fresh_label();
        Value::Str(self.monitor.labels.computed(context), name.clone())
    }

    /// A dict's entries for some keyword arguments.
    pub fn keyword_pairs(&mut self, keywords: &[Keyword]) -> Vec<(Value, Value)> {
        keywords.iter().map(|(name, value)| (self.name_value(name), value.clone())).collect()
    }

    /// The label that a new cell starts with.
    #[inline(always)]
    pub fn fresh_label(&mut self) -> Label {
        self.monitor.context(Label::CLEAN)
    }

    /// Runs one operation. What it looks at steers its result and labels its failure, and is then forgotten: so within
    /// a library function, this keeps one step's labels from the steps after it.
    #[inline(always)]
    pub fn operation(&mut self, run: impl FnOnce(&mut Self) -> Res) -> Res {
        let (value, seen) = self.apart(run)?;
        let label = self.monitor.steer(value.label(), seen);
        Ok(value.with_label(label))
    }

    /// As [`Vm::operation`], for a result that has no label of its own. Gives all that was looked at, too.
    #[inline(always)]
    pub fn apart<T>(&mut self, run: impl FnOnce(&mut Self) -> Res<T>) -> Res<(T, Label)> {
        let outer = self.monitor.seen;
        let result = run(self);
        let seen = std::mem::replace(&mut self.monitor.seen, outer);
        self.may_fail_on(seen);
        match result {
            Ok(result) => Ok((result, seen)),
            Err(stop) => Err(self.relabelled(stop, seen)),
        }
    }

    /// Makes `seen` a source of an exception.
    #[cold]
    pub fn relabelled(&mut self, mut stop: Stop, seen: Label) -> Stop {
        if let Cause::Raised(exception) = &mut stop.0.cause {
            let seen = self.monitor.labels.computed(seen);
            exception.set_label(self.monitor.join(exception.label(), seen));
        }
        stop
    }

    /// Runs `change` as a write to `target`'s shape, which is then steered by all that was looked at, even if nothing
    /// changed: in another run something may have. Call it before looking at what decides the change.
    #[inline(always)]
    pub fn changing<T>(&mut self, target: &Value, change: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let Some(shape) = target.shape() else {
            self.look(target);
            return change(self);
        };
        self.changing_shape(target, shape, change)
    }

    /// As [`Vm::changing`], for a `target` whose `shape` is at hand.
    #[inline(always)]
    pub fn changing_shape<T>(
        &mut self,
        target: &Value,
        shape: &Shape,
        change: impl FnOnce(&mut Self) -> Res<T>,
    ) -> Res<T> {
        self.monitor.write(target.label(), shape);
        self.monitor.changed.note(target, shape);
        self.look_at_label(shape.label.get());
        self.look(target);
        let control = self.monitor.control;
        let result = change(self);
        self.monitor.reshape(shape, self.monitor.seen);
        // A callback may have failed halfway, on data that only the control label shows.
        if self.monitor.control != control {
            self.monitor.reshape(shape, self.monitor.control);
        }
        result
    }
}
