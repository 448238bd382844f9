//! The annotations of a class's fields, which schemas read. No other annotation is compiled.

use super::Compiler;
use crate::bytecode::{Collection, Home, Op, Src};
use ruff_python_ast::Expr;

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
            Expr::Subscript(generic) if holds_only_types(&generic.value) => {
                let (container, key) = (self.operand(&generic.value), self.annotation(&generic.slice));
                self.emit_value(|dst| Op::GetItem { dst, container, key })
            }
            Expr::Tuple(types) if !types.iter().any(Expr::is_starred_expr) => {
                let items = types.iter().map(|ty| self.annotation(ty)).collect();
                let items = self.operands(items);
                self.emit_value(|dst| Op::Build { kind: Collection::Tuple, dst, items })
            }
            _ => self.operand(expr),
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
