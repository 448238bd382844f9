//! The tests that patterns make.

use super::Vm;
use crate::bytecode::Matching;
use crate::error::{Res, raise};
use crate::library::builtins::is_instance;
use crate::value::{Args, Str, Value};

impl Vm<'_> {
    pub(super) fn matching(&mut self, test: Matching, subject: &Value, argument: &Value) -> Res {
        self.look(subject);
        let answer = match test {
            Matching::Length | Matching::AtLeast => {
                let is_sequence = matches!(subject, Value::List(..) | Value::Tuple(..))
                    || matches!(subject.type_name(), "range" | "deque");
                let wanted = self.int(argument)? as usize;
                is_sequence
                    && self
                        .len(subject)
                        .map(|length| length == wanted || (test == Matching::AtLeast && length > wanted))?
            }
            Matching::IsMapping => matches!(subject, Value::Dict(..)),
            Matching::Rest => {
                let pairs = self.pairs(subject)?;
                let rest = self.dict_of(pairs)?;
                return self
                    .collect_unseen(argument)?
                    .iter()
                    .try_for_each(|key| self.remove(&rest, key).map(drop))
                    .map(|()| rest);
            }
            Matching::Class => {
                let request = self.collect_unseen(argument)?;
                return self.parts_of(subject, Args::of(&request)).map(|parts| parts.map(Value::tuple).into());
            }
        };
        Ok(self.computed(answer))
    }

    fn parts_of(&mut self, subject: &Value, request: Args) -> Res<Option<Vec<Value>>> {
        let (class, positional) = (&request[0], self.int(&request[1])? as usize);
        if !is_instance(self, subject, class)? {
            return Ok(None);
        }
        let (mut parts, mut names) = (Vec::new(), Vec::new());
        match self.try_attribute(class, &Str::new("__match_args__"))? {
            Some(declared) => names.extend(self.collect(&declared)?.into_iter().take(positional)),
            None if positional == 1 && matches!(class, Value::Type(..)) => parts.push(subject.clone()),
            None => {}
        }
        if parts.len() + names.len() < positional {
            raise!(
                TYPE_ERROR,
                "{}() accepts {} positional sub-patterns ({positional} given)",
                subject.type_name(),
                names.len()
            );
        }
        for name in names.iter().chain(request.skip(2).values) {
            let name = self.text(name)?;
            let Some(part) = self.try_attribute(subject, name)? else { return Ok(None) };
            parts.push(part);
        }
        Ok(Some(parts))
    }
}
