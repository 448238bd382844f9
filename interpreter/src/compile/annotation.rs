//! The annotations of a class's fields, which schemas read. No other annotation is compiled.

use super::Compiler;
use crate::bytecode::{Collection, Home, Op, Src};
use crate::library::typing::UNION;
use ruff_python_ast::{Expr, Operator};

impl<'a> Compiler<'a> {
    /// As [`Compiler::operand`], but a quoted name is the class itself, where that is surely defined.
    pub(super) fn annotation(&mut self, expr: &'a Expr) -> Src {
        match expr {
            Expr::StringLiteral(quoted) => {
                let name = quoted.value.to_str();
                match self.home(name).filter(|_| self.annotating != Some(name)) {
                    Some(Home::Register(register))
                        if register < self.unit.variables && self.unit.is_bound(register) =>
                    {
                        Src::register(register)
                    }
                    _ => self.operand(expr),
                }
            }
            // Text has no `|`, and takes no type arguments.
            Expr::BinOp(union) if union.op == Operator::BitOr && self.has_text_member(expr) => {
                let (container, members) = (self.constant(&UNION), [&union.left, &union.right]);
                let key = self.annotations(members.into_iter().map(|member| &**member));
                self.emit_value(|dst| Op::GetItem { dst, container, key })
            }
            Expr::Subscript(generic) if self.has_text_member(&generic.value) => self.annotation(&generic.value),
            Expr::Subscript(generic) if holds_only_types(&generic.value) => {
                let (container, key) = (self.operand(&generic.value), self.annotation(&generic.slice));
                self.emit_value(|dst| Op::GetItem { dst, container, key })
            }
            Expr::Tuple(types) if !types.iter().any(Expr::is_starred_expr) => self.annotations(types.iter()),
            _ => self.operand(expr),
        }
    }

    fn annotations(&mut self, types: impl Iterator<Item = &'a Expr>) -> Src {
        let items = types.map(|ty| self.annotation(ty)).collect();
        let items = self.operands(items);
        self.emit_value(|dst| Op::Build { kind: Collection::Tuple, dst, items })
    }

    /// Whether a name in the annotation being compiled may have no value yet, and so stays text.
    pub(super) fn is_forward_reference(&self, name: &str) -> bool {
        let Some(class) = self.annotating else { return false };
        let may_come_later = || match self.home(name) {
            Some(Home::Register(register)) if self.unit.is_bound(register) => false,
            home => home.is_none() || self.unit.scope.bound.contains_key(name),
        };
        name == class || (self.lazy_annotations && self.unit.is_top_level && may_come_later())
    }

    fn has_text_member(&self, ty: &Expr) -> bool {
        match ty {
            Expr::StringLiteral(_) => true,
            Expr::Name(name) => self.is_forward_reference(&name.id),
            Expr::Subscript(generic) => self.has_text_member(&generic.value),
            Expr::BinOp(union) => self.has_text_member(&union.left) || self.has_text_member(&union.right),
            _ => false,
        }
    }
}

/// Unlike `Literal` and `Annotated`, whose strings are data.
fn holds_only_types(generic: &Expr) -> bool {
    let name = match generic {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => return false,
    };
    ["list", "dict", "set", "tuple", "optional", "union", "sequence", "mapping"]
        .iter()
        .any(|known| known.eq_ignore_ascii_case(name))
}
