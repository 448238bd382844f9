//! `cmp_to_key` and `total_ordering`.

use super::partial;
use crate::error::{Res, raise};
use crate::library::kinds;
use crate::library::schema::layout::set_on_class;
use crate::ops::CompareOp::{self, Greater, GreaterOrEqual, Less, LessOrEqual};
use crate::value::{Args, Behaviour, Native, Type, Value};
use crate::vm::Vm;

static KEY: Type = Type::named("KeyWrapper");

struct Key {
    order: Value,
    item: Value,
}

pub fn cmp_to_key(vm: &mut Vm, args: Args) -> Res {
    static WRAP: Native = Native::selects("cmp_to_key", "mycmp =obj", |vm, args| {
        Ok(vm.object(Key { order: args[0].clone(), item: args[1].clone() }))
    });
    Ok(partial(vm, (&WRAP).into(), args))
}

impl Behaviour for Key {
    fn ty(&self) -> &'static Type {
        &KEY
    }

    fn children(&self, found: &mut Vec<Value>) {
        found.extend([self.order.clone(), self.item.clone()]);
    }

    fn compare(&self, vm: &mut Vm, op: CompareOp, other: &Value) -> Res<Option<bool>> {
        let Some(other) = other.downcast::<Key>() else { raise!(TYPE_ERROR, "other argument must be K instance") };
        let sign = vm.call_unseen(&self.order, Args::of(&[self.item.clone(), other.item.clone()]))?;
        vm.compare(op, &sign, &0i64.into()).map(Some)
    }
}

pub fn total_ordering(vm: &mut Vm, args: Args) -> Res {
    let Value::Class(via, class) = &args[0] else { raise!(TYPE_ERROR, "total_ordering() needs a class") };
    let (known, missing): (Vec<_>, _) = [Less, LessOrEqual, Greater, GreaterOrEqual]
        .into_iter()
        .partition(|op| vm.seek(class, *via, op.spelling().1, 0).is_some());
    let Some(&from) = known.first() else {
        raise!(VALUE_ERROR, "must define at least one ordering operation: < > <= >=")
    };
    for op in missing {
        set_on_class(class, op.spelling().1, Some(vm.object(Derived { from, op })));
    }
    Ok(args[0].clone())
}

/// The comparison `op`, worked out from the comparison `from` and from equality.
struct Derived {
    from: CompareOp,
    op: CompareOp,
}

impl Behaviour for Derived {
    fn ty(&self) -> &'static Type {
        &kinds::FUNCTION
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn binds(&self) -> bool {
        true
    }

    fn call(&self, vm: &mut Vm, _: &Value, args: Args) -> Res<Option<Value>> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let [this, other] = args.values else { raise!(TYPE_ERROR, "a comparison takes two operands") };
        let Some(answer) = vm.try_special(this, self.from.spelling().1, other)? else {
            return kinds::not_implemented(vm).map(Some);
        };
        let answer = vm.truth(&answer)?;
        // The answer leaves one order that is not equality, and perhaps equality too.
        let unequal = if self.from.holds(Less) == answer { Less } else { Greater };
        let is_open = self.from.holds(Equal) == answer && self.op.holds(Equal) != self.op.holds(unequal);
        let order = if is_open && vm.compare(CompareOp::Equal, this, other)? { Equal } else { unequal };
        Ok(Some(vm.computed(self.op.holds(order))))
    }
}
