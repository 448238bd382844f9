//! Subscripts, `len` and `in`.

use super::Slice;
use crate::error::{Res, key_error, raise};
use crate::library::typing;
use crate::value::{DictKind, Object, Value};
use crate::vm::Vm;

impl Vm<'_> {
    /// The length of a string, bytes, a list, a tuple, a dict or a set.
    #[inline]
    pub fn builtin_len(&mut self, value: &Value) -> Option<usize> {
        self.open(value);
        match value {
            Value::Str(_, text) => Some(text.char_count()),
            Value::Bytes(_, bytes) => Some(bytes.len()),
            Value::List(_, list) => Some(list.len()),
            Value::Tuple(_, tuple) => Some(tuple.len()),
            Value::Dict(_, table) | Value::Set(_, table) => Some(table.len()),
            _ => None,
        }
    }

    pub fn len(&mut self, value: &Value) -> Res<usize> {
        let primitive = self.primitive(value);
        let length = match (self.builtin_len(primitive), value) {
            (None, Value::Object(_, object)) => object.behaviour().len(self)?,
            (None, _) => match self.call_special(value, "__len__", &[])? {
                Some(length) => match usize::try_from(self.int(&length)?) {
                    Ok(length) => Some(length),
                    Err(_) => raise!(VALUE_ERROR, "__len__() should return >= 0"),
                },
                None => None,
            },
            (length, _) => length,
        };
        length.map_or_else(|| raise!(TYPE_ERROR, "object of type '{}' has no len()", value.type_name()), Ok)
    }

    /// The element of a list or a tuple at `index`, unseen.
    #[inline]
    pub fn element(&mut self, sequence: &Value, index: usize) -> Option<Value> {
        let through = self.open(sequence);
        let element = match sequence {
            Value::List(_, list) => list.item(index),
            Value::Tuple(_, tuple) => tuple.get(index).cloned(),
            _ => None,
        };
        element.map(|element| self.marked(element, through))
    }

    /// The position that `index` names in a sequence of `length`, counting from the end if it is negative.
    pub fn position(&mut self, sequence: &str, index: &Value, length: usize) -> Res<Option<usize>> {
        let index = self.primitive(index);
        match index.as_small_int() {
            Some(index) => {
                let position = usize::try_from(if index < 0 { index + length as i64 } else { index });
                Ok(position.ok().filter(|position| *position < length))
            }
            None if matches!(index, Value::Big(..)) => {
                raise!(INDEX_ERROR, "cannot fit 'int' into an index-sized integer")
            }
            None if sequence == "str" => {
                raise!(TYPE_ERROR, "string indices must be integers, not '{}'", index.type_name())
            }
            None => raise!(TYPE_ERROR, "{sequence} indices must be integers or slices, not {}", index.type_name()),
        }
    }

    /// What an object handed out, labelled as [`Behaviour`](crate::value::Behaviour) promises.
    pub(super) fn out_of(&mut self, object: &Object, via: &Value, value: Value) -> Value {
        let through = self.open(via);
        if object.behaviour().is_container() { self.marked(value, through) } else { self.computed(value) }
    }

    /// `container[key]`, for a key that the operation has made: a `defaultdict` may keep it.
    pub fn get_by_new_key(&mut self, container: &Value, key: impl Into<Value>) -> Res {
        let key = self.computed(key);
        self.get_item(container, &key)
    }

    /// `container[key]`, unseen.
    pub fn get_item(&mut self, container: &Value, key: &Value) -> Res {
        if let Value::Dict(_, dict) = container
            && let DictKind::Default(factory) = &dict.kind
            && !factory.is_none()
        {
            return self.get_or_make(container, key, factory);
        }
        let through = self.open(container);
        self.look(key);
        let found = match container {
            Value::Dict(_, dict) => match self.lookup(container, key)? {
                None if matches!(dict.kind, DictKind::Counter) => Some(Value::Int(through, 0)),
                None => return Err(key_error(key)),
                found => found,
            },
            Value::Str(..) | Value::Bytes(..) | Value::List(..) | Value::Tuple(..) => Some(self.index(container, key)?),
            Value::Object(_, object) => {
                object.behaviour().item(self, key)?.map(|item| self.out_of(object, container, item))
            }
            _ => match self.call_special_unseen(container, "__getitem__", std::slice::from_ref(key))? {
                Some(found) => Some(found),
                None => match self.primitive(container) {
                    text @ Value::Str(..) => Some(self.index(text, key)?),
                    _ => None,
                },
            },
        };
        if let Some(found) = found {
            return Ok(found);
        }
        if matches!(container, Value::Type(..) | Value::Class(..)) {
            self.look_deep(key)?;
            return typing::subscript(self, container, key).map(|alias| self.computed(alias));
        }
        raise!(TYPE_ERROR, "'{}' object is not subscriptable", container.type_name())
    }

    fn index(&mut self, sequence: &Value, key: &Value) -> Res {
        if let Some(slice) = key.downcast::<Slice>() {
            self.open(key);
            return self.get_slice(sequence, slice);
        }
        let (name, length) = (sequence.library_type().name, self.builtin_len(sequence).unwrap_or_default());
        let found = self.position(name, key, length)?.and_then(|at| match sequence {
            Value::Str(_, text) => text.substring(at, at + 1).chars().next().map(|letter| self.computed(letter)),
            Value::Bytes(_, bytes) => bytes.get(at).map(|byte| self.computed(i64::from(*byte))),
            _ => self.element(sequence, at),
        });
        match (found, name) {
            (Some(found), _) => Ok(found),
            (None, "str") => raise!(INDEX_ERROR, "string index out of range"),
            (None, "bytes") => raise!(INDEX_ERROR, "index out of range"),
            (None, _) => raise!(INDEX_ERROR, "{name} index out of range"),
        }
    }

    /// A write through a labelled key is a write to the shape. Reads through the container then cover the element's debt.
    pub fn aim(&mut self, container: &Value, key: &Value) -> Res<()> {
        // A key that tells no more than control is a matter for the branch that raised control.
        if self.monitor.labels.covers(self.monitor.control, key.label()) {
            return Ok(());
        }
        self.changing(container, |vm| {
            vm.look(key);
            Ok(())
        })
    }

    /// Reading a `defaultdict` may write it.
    fn get_or_make(&mut self, dict: &Value, key: &Value, factory: &Value) -> Res {
        let ((found, shape), seen) = self.apart(|vm| {
            vm.open(dict);
            let shape = vm.fresh_label();
            Ok((vm.lookup(dict, key)?, shape))
        })?;
        // Only a key that is more secret than the way here could be missing in another run.
        if let Some(found) = found.filter(|_| self.monitor.labels.covers(shape, seen)) {
            self.look_at_label(seen);
            return Ok(found);
        }
        self.changing(dict, |vm| {
            if let Some(found) = vm.lookup(dict, key)? {
                return Ok(found);
            }
            let made = vm.call_unseen(factory, Default::default())?;
            vm.insert(dict, key.clone(), made.clone())?;
            Ok(made)
        })
    }

    /// `container[key] = value`, or with no value, `del container[key]`.
    pub fn set_item(&mut self, container: &Value, key: &Value, value: Option<Value>) -> Res<()> {
        self.look(container);
        let storing = value.is_some();
        let done = match container {
            Value::Instance(..) => {
                let args: Vec<Value> = std::iter::once(key.clone()).chain(value).collect();
                self.call_special_unseen(container, if storing { "__setitem__" } else { "__delitem__" }, &args)?
                    .is_some()
            }
            Value::Dict(..) | Value::List(..) | Value::Object(..) => {
                self.changing(container, |vm| vm.store_item(container, key, value))?
            }
            _ => false,
        };
        match (done, storing) {
            (true, _) => Ok(()),
            (_, true) => raise!(TYPE_ERROR, "'{}' object does not support item assignment", container.type_name()),
            (_, false) => raise!(TYPE_ERROR, "'{}' object doesn't support item deletion", container.type_name()),
        }
    }

    fn store_item(&mut self, container: &Value, key: &Value, value: Option<Value>) -> Res<bool> {
        self.open(key);
        match (container, value) {
            (Value::Dict(..), Some(value)) => self.insert(container, key.clone(), value)?,
            (Value::Dict(_, dict), None) => {
                if self.remove(container, key)?.is_none() && !matches!(dict.kind, DictKind::Counter) {
                    return Err(key_error(key));
                }
            }
            (Value::List(_, list), value) => match key.downcast::<Slice>() {
                Some(slice) => self.set_slice(list, slice, value)?,
                None => match (self.position("list", key, list.len())?, value) {
                    (None, _) => raise!(INDEX_ERROR, "list assignment index out of range"),
                    (Some(at), Some(value)) => drop(list.edit(|items| items.get_mut(at).map(|item| item.set(value)))),
                    (Some(at), None) => {
                        drop(list.edit(|items| items.remove(at)));
                        self.work((list.len() - at) / 8)?;
                    }
                },
            },
            (Value::Object(_, object), value) => return Ok(object.behaviour().set_item(self, key, value)?.is_some()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn contains(&mut self, container: &Value, item: &Value) -> Res<bool> {
        self.look(item);
        if let Some(answer) = self.call_special(container, "__contains__", std::slice::from_ref(item))? {
            return self.truth(&answer);
        }
        match self.primitive(container) {
            Value::Str(_, text) => {
                self.work(text.len() / 16)?;
                return match self.primitive(item) {
                    Value::Str(_, part) => Ok(text.contains(part.as_str())),
                    _ => raise!(TYPE_ERROR, "'in <string>' requires string as left operand, not {}", item.type_name()),
                };
            }
            Value::Bytes(_, bytes) => {
                self.work(bytes.len() / 16)?;
                return match (item, item.as_small_int().map(u8::try_from)) {
                    (Value::Bytes(_, part), _) => Ok(memchr::memmem::find(bytes, part).is_some()),
                    (_, Some(Ok(byte))) => Ok(bytes.contains(&byte)),
                    (_, Some(Err(_))) => raise!(VALUE_ERROR, "byte must be in range(0, 256)"),
                    _ => raise!(TYPE_ERROR, "a bytes-like object is required, not '{}'", item.type_name()),
                };
            }
            Value::Dict(_, table) | Value::Set(_, table) => {
                self.open(container);
                if let (Value::Set(..), Value::Set(..)) = (container, item) {
                    // A set is sought among a set's members as the frozen set that equals it.
                    let members = self.collect_unseen(item)?;
                    let frozen = self.set_of(crate::value::DictKind::FrozenSet, members)?;
                    return Ok(self.find(table, &frozen)?.1.is_some());
                }
                return Ok(self.find(table, item)?.1.is_some());
            }
            Value::Object(_, object) => {
                self.open(container);
                if let Some(answer) = object.behaviour().contains(self, item)? {
                    return Ok(answer);
                }
            }
            _ => {}
        }
        let Some(mut cursor) = self.try_cursor(container)? else {
            raise!(TYPE_ERROR, "argument of type '{}' is not iterable", container.type_name())
        };
        let mut is_found = false;
        self.skim(&mut cursor, |vm, held| {
            let is_equal = held.flatly_equals(item).filter(|_| !is_found)?;
            vm.look(held);
            is_found = is_equal;
            Some(())
        })?;
        if is_found {
            return Ok(true);
        }
        while let Some(held) = self.next_unseen(&mut cursor)? {
            if self.equal(&held, item)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
