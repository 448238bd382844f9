//! `TypedDict`. Its instances are plain dicts.

use super::{Alias, NOT_REQUIRED, REQUIRED};
use crate::error::Res;
use crate::library::dict::DICT;
use crate::library::schema::layout::{Layout, Options, Style, declared};
use crate::ops::Blueprint;
use crate::value::{Args, Class, Keyword, Native, Table, Type};
use crate::vm::Vm;
use std::rc::Rc;

pub static TYPED_DICT: Type = Type {
    extensible: true,
    on_subclass: Some(define),
    new: Some(Native::computes("TypedDict", "typename fields ; total?", functional)),
    class_methods: &[Native::selects("__call__", "cls * =**", |vm, args| {
        vm.call_unseen(&(&DICT).into(), args.skip(1))
    })],
    ..Type::named("TypedDict")
};

fn functional(vm: &mut Vm, args: Args) -> Res {
    let annotations = vm.pairs(&args[1])?.into_iter().map(|(name, ty)| Ok((vm.text(&name)?.clone(), ty)));
    let (annotations, name) = (annotations.collect::<Res<_>>()?, vm.text(&args[0])?.clone());
    let (bases, attributes) = (&[(&TYPED_DICT).into()], Table::default());
    vm.make_class(Blueprint { name, bases, keywords: args.keywords, attributes, annotations })
}

fn define(vm: &mut Vm, class: &Rc<Class>, keywords: &[Keyword]) -> Res<()> {
    let total = Args { values: &[], keywords }.keyword("total").map_or(Ok(true), |total| vm.truth(total))?;
    let mut layout = Layout::inherited(vm, class, Style::TypedDict)?;
    for mut field in declared(vm, class)? {
        let says = |form| field.ty.downcast::<Alias>().is_some_and(|alias| alias.is(form));
        let is_optional = says(&NOT_REQUIRED) || !(total || says(&REQUIRED));
        field.options = Options::default();
        field.options.set("optional", is_optional.into());
        layout.add(vm, field)?;
    }
    layout.attach(class);
    Ok(())
}
