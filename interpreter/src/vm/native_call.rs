//! The one wrapper through which every library function is called.

use super::Vm;
use crate::bytecode::{MAX_PLACES, Places};
use crate::error::{Res, raise};
use crate::flow::Labeller;
use crate::value::{Args, Flow, Keyword, Native, Str, Value};
use dyepack_taint::Label;
use std::rc::Rc;

impl Vm<'_> {
    /// Calls a library function as part of the operation in progress.
    #[inline]
    pub(super) fn call_native(&mut self, native: &'static Native, args: Args) -> Res {
        let result = if args.keywords.is_empty() && native.takes(args.values.len()) {
            self.run_native::<false>(native, args)?
        } else {
            let (values, keywords) = arrange(native, args)?;
            self.run_native::<false>(native, Args { values: &values, keywords: &keywords })?
        };
        let seen = self.monitor.seen;
        let gained = self.monitor.labeller::<false>().gain(native.flow, seen);
        Ok(self.marked(result, gained))
    }

    /// Runs a library function on arguments that fit it. Its result must then be given its [`Labeller::gain`].
    #[inline(always)]
    pub(super) fn run_native<const PLAIN: bool>(&mut self, native: &'static Native, args: Args) -> Res {
        self.tick()?;
        if native.mutates { self.run_mutator(native, args) } else { self.run_body::<PLAIN>(native, args) }
    }

    #[inline(never)]
    fn run_mutator(&mut self, native: &'static Native, args: Args) -> Res {
        self.changing(&args[0], |vm| {
            let result = vm.run_body::<false>(native, args);
            // What it wrote is new too.
            if let (Flow::Computes, Some(shape)) = (native.flow, args[0].shape()) {
                let sources = vm.monitor.labels.computed(vm.monitor.seen);
                shape.label.set(vm.monitor.join(shape.label.get(), sources));
            }
            result
        })
    }

    #[inline(always)]
    fn run_body<const PLAIN: bool>(&mut self, native: &'static Native, args: Args) -> Res {
        for (position, value) in args.values.iter().enumerate() {
            if native.carried >> position.min(31) & 1 == 0 {
                let seen = self.monitor.seen;
                self.monitor.seen = self.monitor.labeller::<PLAIN>().join(seen, value.label());
                if native.flow == Flow::Computes {
                    self.look_below(value)?;
                }
            }
        }
        for (_, value) in args.keywords {
            match native.flow {
                _ if native.signature.ends_with("=**") => {}
                Flow::Computes => self.look_deep(value)?,
                _ => self.look(value),
            }
        }
        (native.body)(self, args)
    }
}

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    /// What a library function's result gains from all that the call looked at.
    #[inline(always)]
    pub(super) fn gain(&mut self, flow: Flow, seen: Label) -> Label {
        if flow == Flow::Selects { self.steered(seen) } else { self.computed(seen) }
    }
}

/// What [`arrange`] does with such arguments, if it gives each a position and finds no fault.
pub(super) fn places(native: &Native, positional: usize, keywords: &[Rc<Str>]) -> Option<Places> {
    if native.positional > MAX_PLACES || positional + keywords.len() > native.positional || native.takes_any_keyword() {
        return None;
    }
    let named = keywords.iter().map(|keyword| native.parameters().position(|name| name == keyword.as_bytes()));
    let (mut of_arguments, mut filled) = ([0; MAX_PLACES], 0u32);
    for (place, position) in of_arguments.iter_mut().zip((0..positional).map(Some).chain(named)) {
        *place = position.filter(|&at| at < native.positional && filled >> at & 1 == 0)? as u8;
        filled |= 1 << *place;
    }
    let count = (u32::BITS - filled.leading_zeros()) as u8;
    (filled.trailing_ones() as usize >= native.required).then_some(Places { of_arguments, count })
}

/// Puts keywords that name positional parameters in their places, and checks the arguments against the signature.
fn arrange(native: &Native, args: Args) -> Res<(Vec<Value>, Vec<Keyword>)> {
    let name = native.name;
    if args.values.len() > native.positional && !native.variadic {
        let receivers = usize::from(native.is_method());
        let (most, given) = (native.positional - receivers, args.values.len() - receivers);
        raise!(
            TYPE_ERROR,
            "{name}() takes at most {most} argument{} ({given} given)",
            if most == 1 { "" } else { "s" }
        );
    }
    let (mut values, mut keywords) = (Vec::with_capacity(native.positional.max(args.values.len())), Vec::new());
    values.extend_from_slice(args.values);
    for (keyword, value) in args.keywords {
        match native.parameters().position(|parameter| parameter == keyword.as_bytes()) {
            Some(position) if position < native.positional && !native.takes_any_keyword() => {
                values.resize(values.len().max(position + 1), Value::UNBOUND);
                match values.get_mut(position) {
                    Some(place @ Value::Unbound(_)) => *place = value.clone(),
                    _ => raise!(TYPE_ERROR, "{name}() got multiple values for argument '{}'", keyword.as_str()),
                }
            }
            None if !native.takes_any_keyword() => {
                raise!(TYPE_ERROR, "{name}() got an unexpected keyword argument '{}'", keyword.as_str())
            }
            _ => keywords.push((keyword.clone(), value.clone())),
        }
    }
    match (0..native.required).find(|position| values.get(*position).is_none_or(Value::is_unbound)) {
        Some(position) => {
            let missing = String::from_utf8_lossy(native.parameters().nth(position).unwrap_or_default());
            raise!(TYPE_ERROR, "{name}() missing required argument '{missing}'")
        }
        None => Ok((values, keywords)),
    }
}
