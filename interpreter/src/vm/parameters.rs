//! Matches a call's arguments to a function's parameters.

use super::Vm;
use crate::bytecode::{CallSite, Code};
use crate::error::{Res, raise};
use crate::value::{Args, DictKind, Function, Value};

/// More parameters are matched by `Vm::bind_parameters`, which pays for them in steps.
const FEW_PARAMETERS: usize = 16;

/// Fills a function's spare registers from those of the code at `site`, with keywords and defaults. It declines, perhaps
/// halfway, any call that needs more than that or would fail.
#[inline(never)]
pub fn fill(
    places: &mut [Value],
    function: &Function,
    site: &CallSite,
    registers: &[Value],
    code: &Code,
) -> Option<()> {
    let (parameters, positional) = (&function.code.parameters, site.arguments.len() - site.keywords.len());
    let is_simple = !parameters.star && !parameters.double_star && parameters.names.len() <= FEW_PARAMETERS;
    let places =
        places.get_mut(..parameters.names.len()).filter(|_| is_simple && positional <= parameters.positional)?;
    for (index, argument) in site.arguments.iter().enumerate() {
        let at = match index.checked_sub(positional).and_then(|keyword| site.keywords.get(keyword)) {
            Some(keyword) => {
                parameters.names.iter().position(|name| name.hash() == keyword.hash() && name.equals(keyword))?
            }
            None => index,
        };
        let is_free = index < positional || at >= positional.max(parameters.positional_only);
        let (place, value) = (places.get_mut(at).filter(|_| is_free)?, argument.read_in(registers, code));
        place.set(value.clone());
    }
    for (at, place) in places.iter_mut().enumerate().filter(|(_, place)| place.is_unbound()) {
        let default = function.defaults.get(at).filter(|default| !default.is_unbound())?;
        place.fill(default.clone());
    }
    Some(())
}

impl Vm<'_> {
    /// The values of a function's first registers. This looks at no label: the caller has looked at the function.
    pub(super) fn bind_parameters(&mut self, function: &Function, args: Args) -> Res<Vec<Value>> {
        let (parameters, name) = (&function.code.parameters, &function.code.name);
        self.work(args.values.len() + (1 + args.keywords.len()) * parameters.names.len())?;
        let (fitting, extra) = args.values.split_at(args.values.len().min(parameters.positional));
        if !extra.is_empty() && !parameters.star {
            let (most, given) = (parameters.positional, args.values.len());
            let least = most - function.defaults.iter().take(most).filter(|default| !default.is_unbound()).count();
            let takes = if least < most {
                format!("from {least} to {most} positional arguments")
            } else {
                count(most, "positional argument")
            };
            raise!(TYPE_ERROR, "{name}() takes {takes} but {given} {} given", if given == 1 { "was" } else { "were" });
        }
        let mut values = fitting.to_vec();
        values.resize(parameters.names.len(), Value::UNBOUND);
        let others = parameters.double_star.then(|| self.table(DictKind::Plain));
        for (keyword, value) in args.keywords {
            let mut places = parameters.names.iter().zip(&mut values).skip(parameters.positional_only);
            match (places.find(|(name, _)| name.as_str() == keyword.as_str()), &others) {
                (Some((_, place @ Value::Unbound(_))), _) => *place = value.clone(),
                (Some(_), _) => raise!(TYPE_ERROR, "{name}() got multiple values for argument '{}'", keyword.as_str()),
                (None, Some(others)) => {
                    let name = self.name_value(keyword);
                    self.insert(others, name, value.clone())?
                }
                (None, None) => {
                    raise!(TYPE_ERROR, "{name}() got an unexpected keyword argument '{}'", keyword.as_str())
                }
            }
        }
        for (place, default) in values.iter_mut().zip(&function.defaults).filter(|(place, _)| place.is_unbound()) {
            *place = default.clone();
        }
        for (kind, range) in
            [("positional", 0..parameters.positional), ("keyword-only", parameters.positional..values.len())]
        {
            let named = parameters.names.iter().zip(&values).take(range.end).skip(range.start);
            let missing: Vec<_> =
                named.filter(|(_, value)| value.is_unbound()).map(|(name, _)| format!("'{}'", name.as_str())).collect();
            let listed = match missing.as_slice() {
                [] => continue,
                [only] => only.clone(),
                [first, second] => format!("{first} and {second}"),
                [most @ .., last] => format!("{}, and {last}", most.join(", ")),
            };
            raise!(
                TYPE_ERROR,
                "{name}() missing {}: {listed}",
                count(missing.len(), &format!("required {kind} argument"))
            );
        }
        values.extend(parameters.star.then(|| Value::tuple(extra.to_vec())).into_iter().chain(others));
        Ok(values)
    }
}

fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}
