//! Assignment and `del`.

use super::Compiler;
use super::expression::binary;
use crate::bytecode::{Dst, Home, Op, Src};
use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

impl<'a> Compiler<'a> {
    pub(super) fn assignment(&mut self, targets: &'a [Expr], value: &'a Expr) {
        match (targets, value) {
            ([Expr::Name(name)], _) => self.store_with(&name.id, |this, dst| this.evaluate(value, dst)),
            // `a, b = b, a + b` needs no tuple.
            ([Expr::Tuple(names)], Expr::Tuple(values))
                if names.len() == values.len() && !names.iter().chain(values).any(Expr::is_starred_expr) =>
            {
                let values: Vec<Src> = values.iter().map(|value| self.copy_of(value)).collect();
                names.iter().zip(values).for_each(|(target, src)| self.assign(target, src));
            }
            _ => {
                let src = if targets.len() > 1 { self.copy_of(value) } else { self.operand(value) };
                targets.iter().for_each(|target| self.assign(target, src));
            }
        }
        targets.iter().for_each(|target| self.takes(target, value));
    }

    fn aim_at_holder(&mut self, target: &Expr) {
        if let Expr::Attribute(ast::ExprAttribute { value, .. }) | Expr::Subscript(ast::ExprSubscript { value, .. }) =
            target
        {
            self.aim(value);
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Src) {
        self.aim_at_holder(target);
        match target {
            Expr::Name(name) => self.store(&name.id, value),
            Expr::Subscript(subscript) => self.scratch(|this| {
                let (container, key) = (this.operand(&subscript.value), this.operand(&subscript.slice));
                this.emit(Op::SetItem { container, key, value });
                this.changes(&subscript.value);
            }),
            Expr::Attribute(attribute) => self.scratch(|this| {
                let (object, name) = this.attribute_parts(attribute);
                this.emit(Op::SetAttribute { object, name, value });
                this.sets(attribute);
            }),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                self.unpack(elts, value, false)
            }
            _ => self.reject(target, "this cannot be assigned to", "Assign to a name, an item or an attribute."),
        }
    }

    /// As [`Compiler::assign`], from a temporary that nothing reads again.
    pub(super) fn hand_over(&mut self, target: &'a Expr, temporary: u32) {
        match target {
            Expr::Tuple(tuple) => self.unpack(&tuple.elts, Src::register(temporary), true),
            _ => self.assign(target, Src::register(temporary)),
        }
    }

    fn unpack(&mut self, targets: &'a [Expr], src: Src, is_last_use: bool) {
        let star = targets.iter().position(Expr::is_starred_expr);
        if let ([first, second], None) = (targets, star) {
            return self.unpack_pair([first, second], src, is_last_use);
        }
        let Some(first) = self.unpack_to_registers(src, targets.len(), star) else { return };
        for (index, (target, register)) in targets.iter().zip(first..).enumerate() {
            let target = target.as_starred_expr().filter(|_| star == Some(index)).map_or(target, |rest| &rest.value);
            self.hand_over(target, register);
        }
    }

    /// Two different plain variables are written at once. Other targets are assigned in turn, from temporaries.
    fn unpack_pair(&mut self, targets: [&'a Expr; 2], src: Src, is_last_use: bool) {
        let in_class = self.unit.inner.last().is_some_and(|scope| scope.is_class);
        let variable = |target: &'a Expr| {
            let name = target.as_name_expr()?.id.as_str();
            (!in_class && matches!(self.home(name), Some(Home::Register(_)))).then_some(name)
        };
        let unpack = |this: &mut Self, first, second| this.emit(Op::UnpackPair { is_last_use, src, first, second });
        match targets.map(variable) {
            [Some(a), Some(b)] if a != b => {
                self.store_with(a, |this, first| this.store_with(b, |this, second| unpack(this, first, second)));
            }
            _ => {
                let [first, second] = [(); 2].map(|()| self.unit.register());
                unpack(self, Dst::temporary(first), Dst::temporary(second));
                self.hand_over(targets[0], first);
                self.hand_over(targets[1], second);
            }
        }
    }

    /// Unpacks into `count` new registers, and gives the first.
    pub(super) fn unpack_to_registers(&mut self, src: Src, count: usize, star: Option<usize>) -> Option<u32> {
        let Ok(count) = u16::try_from(count) else {
            self.reject_here("too many names are unpacked at once", "Index the sequence instead.");
            return None;
        };
        let first = self.unit.top;
        for _ in 0..count {
            self.unit.register();
        }
        self.emit(Op::Unpack { src, first, count, star: star.map_or(count, |star| star as u16) });
        Some(first)
    }

    pub(super) fn augmented_assignment(&mut self, assign: &'a ast::StmtAugAssign) {
        let update = |this: &mut Self, left: Src, dst: Dst| {
            let right = this.operand(&assign.value);
            this.emit(binary(assign.op, dst, left, right, true));
            this.changes(&assign.target);
        };
        let updated = |this: &mut Self, left: Src| {
            let register = left.as_register().unwrap_or_default();
            update(this, left, Dst::temporary(register));
            left
        };
        self.aim_at_holder(&assign.target);
        match &*assign.target {
            Expr::Name(name) => {
                let left = self.load(name);
                self.store_with(&name.id, |this, dst| update(this, left, dst));
            }
            Expr::Subscript(subscript) => {
                let (container, key) = (self.operand(&subscript.value), self.operand(&subscript.slice));
                let left = self.emit_value(|dst| Op::GetItem { dst, container, key });
                let value = updated(self, left);
                self.emit(Op::SetItem { container, key, value });
                self.changes(&subscript.value);
            }
            Expr::Attribute(attribute) => {
                let (object, name) = self.attribute_parts(attribute);
                let left = self.emit_value(|dst| Op::GetAttribute { dst, object, name });
                let value = updated(self, left);
                self.emit(Op::SetAttribute { object, name, value });
                self.sets(attribute);
            }
            other => self.reject(other, "this cannot be assigned to", "Assign to a name, an item or an attribute."),
        }
    }

    pub(super) fn delete(&mut self, target: &'a Expr) {
        self.offset = target.start();
        self.aim_at_holder(target);
        match target {
            Expr::Name(name) => {
                self.load(name);
                self.unbind(&name.id);
            }
            Expr::Subscript(subscript) => {
                let (container, key) = (self.operand(&subscript.value), self.operand(&subscript.slice));
                self.emit(Op::DeleteItem { container, key });
                self.changes(&subscript.value);
            }
            Expr::Attribute(attribute) => {
                let (object, name) = self.attribute_parts(attribute);
                self.emit(Op::DeleteAttribute { object, name });
                self.changes(&attribute.value);
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                elts.iter().for_each(|target| self.delete(target));
            }
            _ => self.reject(target, "this cannot be deleted", "Delete a name, an item or an attribute."),
        }
    }
}
