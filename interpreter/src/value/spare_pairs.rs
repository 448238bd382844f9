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
    /// A pair whose two unbound elements `fill` gives values.
    #[inline(always)]
    pub fn pair(&mut self, fill: impl FnOnce(&mut [Value; 2])) -> Value {
        let mut tuple = self.0.pop().unwrap_or_else(|| Rc::new(Tuple::pair(Value::UNBOUND, Value::UNBOUND)));
        if let Some(elements) = Rc::get_mut(&mut tuple).and_then(Tuple::as_pair_mut) {
            fill(elements);
        }
        Value::Tuple(Label::CLEAN, tuple)
    }

    /// Keeps `tuple` if it is a pair that nothing else holds.
    #[inline(always)]
    pub fn keep(&mut self, mut tuple: Rc<Tuple>) {
        if let Some(elements) = Rc::get_mut(&mut tuple).and_then(Tuple::as_pair_mut).filter(|_| self.0.len() < MOST) {
            elements.iter_mut().for_each(|element| element.set(Value::UNBOUND));
            self.0.push(tuple);
        }
    }
}
