//! Reuses the pairs that loops take apart, as over `zip` or a dict's items.

use super::{Tuple, Value};
use dyepack_taint::Label;
use std::rc::Rc;

/// Enough for pairs inside pairs.
const MOST: usize = 4;

/// Each is empty, and nothing else holds it.
#[derive(Default)]
pub struct SparePairs(Vec<Rc<Tuple>>);

impl SparePairs {
    #[inline(always)]
    pub fn pair(&mut self, first: Value, second: Value) -> Value {
        if let Some(mut tuple) = self.0.pop()
            && let Some([a, b]) = Rc::get_mut(&mut tuple).and_then(Tuple::as_pair_mut)
        {
            a.fill(first);
            b.fill(second);
            return Value::Tuple(Label::CLEAN, tuple);
        }
        Value::pair(first, second)
    }

    /// The elements of a pair that only `holder` holds. That is left unbound.
    #[inline(always)]
    pub fn take_apart(&mut self, holder: &mut Value) -> Option<[Value; 2]> {
        let Value::Tuple(_, tuple) = holder else { return None };
        let [a, b] = Rc::get_mut(tuple)?.as_pair_mut().filter(|_| self.0.len() < MOST)?;
        let elements = [a.take_under(a.label()), b.take_under(b.label())];
        if let Value::Tuple(_, tuple) = std::mem::take(holder) {
            self.0.push(tuple);
        }
        Some(elements)
    }
}
