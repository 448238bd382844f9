//! `ValidationError`.

use crate::error::{Res, Stop};
use crate::library::exceptions::{VALUE_ERROR, exception};
use crate::value::{Args, Native, Str, Type, Value};
use crate::vm::Vm;

/// Holds a tuple of type, place, message and input for each issue.
const ISSUES: &str = "<issues>";
const KEYS: [&str; 4] = ["type", "loc", "msg", "input"];
/// Longer inputs are shown by their two ends.
const MAX_SHOWN: usize = 50;

pub static VALIDATION_ERROR: Type = Type {
    methods: &[
        Native::computes("__str__", "self", message),
        Native::computes("__repr__", "self", message),
        Native::computes("error_count", "self", |vm, args| Ok(issues(vm, &args[0])?.len().into())),
        Native::computes("errors", "self ; include_url? include_context?", |vm, args| {
            let described = issues(vm, &args[0])?.into_iter().map(|issue| KEYS.map(Value::from).into_iter().zip(issue));
            let dicts = described.map(|pairs| vm.dict_of(pairs)).collect::<Res<_>>()?;
            Ok(vm.list(dicts))
        }),
    ],
    ..exception("ValidationError", &VALUE_ERROR)
};

pub fn issue(code: &str, place: &[Value], message: String, input: &Value) -> Value {
    Value::tuple(vec![code.into(), Value::tuple(place.to_vec()), message.into(), input.clone()])
}

pub fn error(title: String, issues: Vec<Value>) -> Stop {
    let stop = VALIDATION_ERROR.error_with(Vec::new());
    if let Some(Value::Instance(_, exception)) = stop.exception() {
        let mut fields = exception.fields.borrow_mut();
        fields.set_name(&Str::new("title"), title.into());
        fields.set_name(&Str::new(ISSUES), Value::tuple(issues));
    }
    stop
}

fn issues(vm: &mut Vm, exception: &Value) -> Res<Vec<Vec<Value>>> {
    let issues = vm.try_attribute(exception, &Str::new(ISSUES))?.unwrap_or_else(|| Value::tuple(Vec::new()));
    vm.collect_unseen(&issues)?.iter().map(|issue| vm.collect_unseen(issue)).collect()
}

fn message(vm: &mut Vm, args: Args) -> Res {
    let Some(title) = vm.try_attribute(&args[0], &Str::new("title"))? else {
        let plain = VALUE_ERROR.method("__str__").map(Value::from).unwrap_or_default();
        return vm.call(&plain, args.values);
    };
    let issues = issues(vm, &args[0])?;
    let plural = if issues.len() == 1 { "" } else { "s" };
    let mut out = format!("{} validation error{plural} for {}", issues.len(), vm.str(&title)?);
    for issue in &issues {
        let [code, place, message, input] = issue.as_slice() else { continue };
        for (index, step) in vm.collect_unseen(place)?.iter().enumerate() {
            out.push(if index == 0 { '\n' } else { '.' });
            vm.write_str(&mut out, step)?;
        }
        for (before, part) in [("\n  ", message), (" [type=", code)] {
            out.push_str(before);
            vm.write_str(&mut out, part)?;
        }
        let mut shown = vm.repr(input)?;
        if shown.len() > MAX_SHOWN {
            let (head, tail) = (shown.floor_char_boundary(25), shown.ceil_char_boundary(shown.len() - 24));
            shown.replace_range(head..tail, "...");
        }
        out.extend([", input_value=", &shown, ", input_type=", input.type_name(), "]"]);
    }
    Ok(out.into())
}
