//! Calls the [quick form](QuickForm) of a library function, with the labels that `native_call` would give.

use super::registers::{put, register};
use crate::bytecode::{Code, Dst, Src};
use crate::flow::Labeller;
use crate::value::{Flow, QuickForm, RecentTexts, Value};
use dyepack_taint::Label;

/// A call that a quick form may be able to answer.
pub struct QuickCall<'a> {
    pub form: QuickForm,
    pub flow: Flow,
    /// What chose the function.
    pub chooser: Label,
    pub arguments: &'a [Src],
    pub dst: Dst,
}

impl<const PLAIN: bool> Labeller<'_, PLAIN> {
    #[inline(never)]
    pub(super) fn call_quickly(
        mut self,
        registers: &mut [Value],
        code: &Code,
        texts: &mut RecentTexts,
        call: QuickCall,
    ) -> Option<()> {
        const ABSENT: &Value = &Value::UNBOUND;
        let read = |src: Src| src.read_in(registers, code);
        let [first, second, third] = match *call.arguments {
            [first] => [read(first), ABSENT, ABSENT],
            [first, second] => [read(first), read(second), ABSENT],
            [first, second, third] => [read(first), read(second), read(third)],
            _ => return None,
        };
        let mut seen = call.chooser;
        for argument in [first, second, third] {
            seen = self.join(seen, argument.label());
        }
        if !self.settles(seen) {
            return None;
        }
        let mut answer = (call.form)(texts, first, second, third);
        let result = answer.as_mut()?;
        if call.flow == Flow::Measures
            && let Some(shape) = first.shape()
        {
            seen = self.read(seen, shape);
            self.settles(seen).then_some(())?;
        }
        if let (Value::List(_, list), Flow::Computes) = (&*result, call.flow) {
            list.shape.label.set(self.context(seen));
        }
        let gained = self.gain(call.flow, seen);
        let label = self.join(result.label(), gained);
        put!(register(registers, call.dst.register()), result.take_under(self.destined(call.dst, label)));
        std::mem::forget(answer);
        Some(())
    }
}
