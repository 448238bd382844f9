//! Contexts. One that a plan holds is an instance, and which one is current is the field of another: so both are cells.

use super::number::Rounding;
use super::{DECIMAL, methods};
use crate::error::{Res, raise};
use crate::value::{Args, Instance, Native, Str, Type, Value};
use crate::vm::Vm;
use dyepack_taint::Label;
use std::rc::Rc;

const MAX_PRECISION: i64 = 999_999_999_999_999_999;
const USUAL: Context = Context { precision: 28, rounding: Rounding::HalfEven };

pub static CONTEXT: Type = Type {
    new: Some(Native::computes("Context", "prec? rounding?", |vm, args| {
        USUAL.changed(vm, args.given(0), args.given(1)).map(|context| context.into_value(vm.fresh_label()))
    })),
    methods: &[
        Native::computes("copy", "self", |vm, args| Ok(Context::read(vm, args.given(0))?.into_value(vm.fresh_label()))),
        Native::computes("create_decimal", "self num?", |vm, args| {
            let exact = vm.call(&(&DECIMAL).into(), args.skip(1).values)?;
            let (context, exact) = (Context::read(vm, args.given(0))?, methods::operand(vm, &exact)?);
            context.fit(vm, exact).map(|rounded| rounded.into_value(vm))
        }),
        Native::computes("__repr__", "self", |vm, args| {
            let Context { precision, rounding } = Context::read(vm, args.given(0))?;
            Ok(format!("Context(prec={precision}, rounding={})", rounding.name()).into())
        }),
    ],
    ..Type::named("Context")
};

/// What `localcontext` gives.
pub static LOCAL_CONTEXT: Type = Type {
    methods: &[
        Native::selects("__enter__", "self", |vm, args| {
            let inner = field(vm, &args[0], "inner")?;
            install(vm, &inner).map(|_| inner)
        }),
        Native::selects("__exit__", "self =*", |vm, args| {
            field(vm, &args[0], "outer").and_then(|outer| install(vm, &outer))
        }),
    ],
    ..Type::named("ContextManager")
};

#[derive(Clone, Copy)]
pub struct Context {
    pub precision: i64,
    pub rounding: Rounding,
}

struct Current(Value);

impl Default for Current {
    fn default() -> Current {
        Current(instance(&LOCAL_CONTEXT, Label::CLEAN, [("inner", USUAL.into_value(Label::CLEAN))]))
    }
}

fn instance<const N: usize>(ty: &'static Type, shape: Label, fields: [(&str, Value); N]) -> Value {
    let instance = Instance::new(ty.into(), shape);
    fields.into_iter().for_each(|(name, value)| instance.fields.borrow_mut().set_name(&Str::new(name), value));
    Value::Instance(Label::CLEAN, Rc::new(instance))
}

fn field(vm: &mut Vm, holder: &Value, name: &str) -> Res {
    let through = vm.open(holder);
    let found =
        if let Value::Instance(_, holder) = holder { holder.fields.borrow().get_text(name).cloned() } else { None };
    match found {
        Some(found) => Ok(vm.marked(found, through)),
        None => raise!(ATTRIBUTE_ERROR, "'{}' object has no attribute '{name}'", holder.type_name()),
    }
}

pub fn current(vm: &mut Vm) -> Res {
    let holder = vm.state::<Current>();
    field(vm, &holder.0, "inner")
}

pub fn install(vm: &mut Vm, context: &Value) -> Res {
    // What the context holds is left unseen, as it does not decide whether this write happens.
    vm.look(context);
    if !context.library_type().is(&CONTEXT) {
        raise!(TYPE_ERROR, "argument must be a context");
    }
    let holder = vm.state::<Current>();
    vm.store_attribute(&holder.0, &Str::new("inner"), Some(context.clone())).map(|()| Value::NONE)
}

pub fn local(vm: &mut Vm, args: Args) -> Res {
    let outer = current(vm)?;
    let inner =
        Context::read(vm, args.given(0))?.changed(vm, args.given_keyword("prec"), args.given_keyword("rounding"))?;
    let shape = vm.fresh_label();
    Ok(instance(&LOCAL_CONTEXT, shape, [("inner", inner.into_value(shape)), ("outer", outer)]))
}

impl Context {
    /// The given context, or else the current one. It is checked here, as a plan may store anything in it.
    pub fn read(vm: &mut Vm, given: Option<&Value>) -> Res<Context> {
        let context = given.cloned().map_or_else(|| current(vm), Ok)?;
        vm.open(&context);
        match &context {
            Value::Instance(_, own) if context.library_type().is(&CONTEXT) && own.fields.borrow().len() == 2 => {}
            Value::Instance(..) if context.library_type().is(&CONTEXT) => {
                raise!(ATTRIBUTE_ERROR, "a decimal context has only 'prec' and 'rounding': set nothing else on it")
            }
            _ => raise!(TYPE_ERROR, "optional argument must be a context"),
        }
        let (precision, rounding) = (field(vm, &context, "prec")?, field(vm, &context, "rounding")?);
        USUAL.changed(vm, Some(&precision), Some(&rounding))
    }

    pub fn changed(self, vm: &mut Vm, precision: Option<&Value>, rounding: Option<&Value>) -> Res<Context> {
        let precision = precision.map_or(Ok(self.precision), |precision| vm.int(precision))?;
        if !(1..=MAX_PRECISION).contains(&precision) {
            raise!(VALUE_ERROR, "valid range for prec is [1, MAX_PREC]");
        }
        Ok(Context { precision, rounding: rounding.map_or(Ok(self.rounding), |name| Rounding::named(vm, name))? })
    }

    /// For work with `more` digits, which is rounded again afterwards.
    pub fn finer(self, more: i64) -> Context {
        Context { precision: self.precision + more, rounding: Rounding::HalfEven }
    }

    fn into_value(self, shape: Label) -> Value {
        instance(&CONTEXT, shape, [("prec", self.precision.into()), ("rounding", self.rounding.name().into())])
    }
}
