//! `def`, `lambda` and `class`.

use super::emit::{InnerScope, Unit};
use super::scope::{OWN_CLASS, Scope, owner};
use super::statement::NO_ASYNC;
use super::{Compiler, hints};
use crate::bytecode::{Collection, Dst, Home, Op, Operands, Parameters, Src};
use crate::flow::effect::Effect;
use crate::value::{Str, Value};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;
use std::rc::Rc;

/// In the order of their registers.
fn parameter_names(parameters: Option<&ast::Parameters>) -> Vec<&str> {
    let Some(parameters) = parameters else { return Vec::new() };
    let named = parameters.iter_non_variadic_params().map(|parameter| parameter.name().as_str());
    named.chain(parameters.vararg.iter().chain(&parameters.kwarg).map(|parameter| parameter.name.as_str())).collect()
}

fn layout(names: &[&str], parameters: Option<&ast::Parameters>) -> Parameters {
    let (star, double_star) = parameters.map_or((false, false), |all| (all.vararg.is_some(), all.kwarg.is_some()));
    let named = names.len() - usize::from(star) - usize::from(double_star);
    Parameters {
        names: names.iter().take(named).copied().map(Str::new).collect(),
        positional_only: parameters.map_or(0, |all| all.posonlyargs.len()),
        positional: named - parameters.map_or(0, |all| all.kwonlyargs.len()),
        star,
        double_star,
    }
}

impl<'a> Compiler<'a> {
    /// Compiles a function inside this one, and gives its index.
    pub(super) fn function(
        &mut self,
        name: &str,
        scope: Scope<'a>,
        names: &[&'a str],
        parameters: Option<&ast::Parameters>,
        body: impl FnOnce(&mut Self),
    ) -> u32 {
        let captured: Vec<_> = scope.free().filter_map(|name| Some((name, self.local_home(name, true)?))).collect();
        let locals: Vec<_> = scope.bound.keys().copied().filter(|name| scope.is_local(name)).collect();
        let mut unit = Unit::default();
        (unit.code.parameters, unit.code.is_generator, unit.scope) = (layout(names, parameters), scope.yields, scope);
        let outer = std::mem::replace(&mut self.unit, unit);
        let annotating = self.annotating.take();
        for (index, &name) in names.iter().chain(&locals).enumerate() {
            if !self.unit.homes.contains_key(name) {
                self.declare_local(name, index < names.len());
            } else if index < names.len() {
                self.reject_here(&format!("the parameter `{name}` is repeated"), "Give each parameter its own name.");
            }
        }
        for (name, home) in captured {
            if let Home::Shared(theirs) = home {
                let ours = self.unit.register();
                self.unit.homes.insert(name, Home::Shared(ours));
                self.unit.code.captures.push((theirs, ours));
            }
        }
        self.unit.close_variables();
        self.at(self.offset, |this| {
            body(this);
            this.return_none();
        });
        self.annotating = annotating;
        let code = std::mem::replace(&mut self.unit, outer).finish(name, self.plan);
        let is_method = self.unit.inner.last().is_some_and(|scope| scope.is_class);
        let changes = |effect: &Effect| match effect {
            Effect::Calls(call) => call.may_change || call.may_change_instance,
            other => !matches!(other, Effect::Assigns(_)),
        };
        if is_method && code.effects.iter().any(|(_, effect)| effect.home() == Home::Register(0) && changes(effect)) {
            self.changing_methods.extend(name.rsplit('.').next().map(String::from));
        }
        self.unit.code.functions.push(Rc::new(code));
        self.unit.code.functions.len() as u32 - 1
    }

    fn declare_local(&mut self, name: &'a str, is_parameter: bool) {
        let register = self.unit.register();
        if self.unit.scope.shared.contains(name) {
            let may_be_deleted =
                self.unit.scope.deleted.contains(name) || self.unit.scope.deleted_inside.contains(name);
            self.emit(Op::Share { register, may_be_deleted });
            self.unit.homes.insert(name, Home::Shared(register));
            return;
        }
        self.unit.homes.insert(name, Home::Register(register));
        if is_parameter {
            self.unit.note_bound(name, register);
        }
    }

    fn defaults(&mut self, parameters: Option<&'a ast::Parameters>) -> Operands {
        let defaults: Vec<_> =
            parameters.into_iter().flat_map(|all| all.iter_non_variadic_params()).map(|one| one.default()).collect();
        if defaults.iter().all(Option::is_none) {
            return self.operands(Vec::new());
        }
        let absent = self.constant(Value::UNBOUND);
        let defaults =
            defaults.into_iter().map(|default| default.map_or(absent, |default| self.operand(default))).collect();
        self.operands(defaults)
    }

    pub(super) fn lambda(&mut self, lambda: &'a ast::ExprLambda, dst: Dst) -> Op {
        let parameters = lambda.parameters.as_deref();
        let (defaults, scope) = (self.defaults(parameters), Scope::of_lambda(&lambda.body).with_parameters(parameters));
        let code = self.function("<lambda>", scope, &parameter_names(parameters), parameters, |this| {
            let src = this.operand(&lambda.body);
            this.emit(Op::Return { src });
        });
        Op::MakeFunction { dst, code, defaults }
    }

    /// Binds `name` to what `define` makes, with the decorators applied.
    fn decorated(&mut self, name: &'a str, decorators: &'a [ast::Decorator], define: impl FnOnce(&mut Self) -> Src) {
        self.store_with(name, |this, dst| {
            let decorators: Vec<Src> = decorators.iter().map(|decorator| this.operand(&decorator.expression)).collect();
            let defined = define(this);
            let src = decorators
                .into_iter()
                .rev()
                .fold(defined, |defined, decorator| this.call_value(decorator, vec![defined]));
            this.emit(Op::Move { dst, src });
        });
    }

    pub(super) fn function_definition(&mut self, function: &'a ast::StmtFunctionDef) {
        if function.is_async {
            self.reject(function, "`async def` is not supported", NO_ASYNC);
        }
        self.decorated(&function.name, &function.decorator_list, |this| {
            let parameters = Some(&*function.parameters);
            let (defaults, scope) =
                (this.defaults(parameters), Scope::of_body(&function.body).with_parameters(parameters));
            let owner = this.class.filter(|_| this.unit.inner.last().is_some_and(|scope| scope.is_class));
            let name = owner.map_or_else(|| function.name.to_string(), |class| format!("{class}.{}", function.name));
            let code =
                this.function(&name, scope, &parameter_names(parameters), parameters, |this| this.body(&function.body));
            this.emit_value(|dst| Op::MakeFunction { dst, code, defaults })
        });
    }

    pub(super) fn class_definition(&mut self, class: &'a ast::StmtClassDef) {
        if let Some(keyword) = class.keywords().iter().find(|keyword| keyword.arg.as_deref() == Some("metaclass")) {
            self.reject(keyword, "metaclasses are not supported", "Extend `abc.ABC`, or leave it out.");
        }
        self.check_bases(class);
        self.decorated(&class.name, &class.decorator_list, |this| {
            let name = this.constant(class.name.as_str());
            let bases = Src::register(this.gather(Collection::List, class.bases()));
            let keywords = Src::register(this.gather_keywords(class.keywords()));
            let own = this
                .unit
                .inner_shared
                .get(&(owner(class), OWN_CLASS))
                .copied()
                .map(|register| this.share_anew(register));
            this.unit
                .inner
                .push(InnerScope { is_class: false, homes: own.map(|home| (OWN_CLASS, home)).into_iter().collect() });
            let [attributes, annotations] = this.at(class.name.start(), |this| this.class_body(class));
            this.unit.inner.pop();
            let parts = this.operands(vec![name, bases, keywords, attributes, annotations]);
            let made = this.at(class.name.start(), |this| this.emit_value(|dst| Op::MakeClass { dst, parts }));
            own.into_iter().for_each(|home| this.store_home(home, made));
            made
        });
    }

    /// A dict of the attributes, and one of the annotations. Each attribute keeps its register until the class is made.
    fn class_body(&mut self, class: &'a ast::StmtClassDef) -> [Src; 2] {
        // Only a base or a decorator could read them.
        let keeps_annotations = !class.bases().is_empty() || !class.decorator_list.is_empty();
        let (mut annotations, outer) = (Vec::new(), self.class.replace(&class.name));
        self.unit.inner.push(InnerScope { is_class: true, homes: Vec::new() });
        for stmt in &class.body {
            self.check_class_statement(stmt);
            if let Stmt::AnnAssign(field) = stmt
                && let (Expr::Name(name), true) = (&*field.target, keeps_annotations)
            {
                self.annotating = Some(&class.name);
                annotations.extend([self.constant(name.id.as_str()), self.annotation(&field.annotation)]);
                self.annotating = None;
            }
            self.statement(stmt);
        }
        let mut attributes = Vec::new();
        // A schema's description.
        if let Some(Stmt::Expr(first)) = class.body.first().filter(|_| keeps_annotations)
            && first.value.is_string_literal_expr()
        {
            attributes.extend([self.constant("__doc__"), self.operand(&first.value)]);
        }
        for (name, home) in self.unit.inner.pop().into_iter().flat_map(|scope| scope.homes) {
            attributes.extend([self.constant(&*self.mangled(name)), self.load_home(name, home)]);
        }
        self.class = outer;
        [attributes, annotations].map(|parts| {
            let items = self.operands(parts);
            self.emit_value(|dst| Op::Build { kind: Collection::Dict, dst, items })
        })
    }

    fn check_bases(&mut self, class: &'a ast::StmtClassDef) {
        // `str` and `int` may be mixed into an enum.
        let may_be_enum = class.bases().len() > 1;
        for base in class.bases() {
            let Some(ty) = self.library_type(base.as_subscript_expr().map_or(base, |generic| &generic.value)) else {
                continue;
            };
            let is_mixin = may_be_enum && ["str", "int"].contains(&ty.name);
            if !ty.extensible && !is_mixin {
                let hint = "Use it as it is, or keep one in an attribute.";
                self.reject(base, format!("a class cannot extend `{}`", ty.name), hint);
            }
        }
    }

    fn check_class_statement(&mut self, stmt: &'a Stmt) {
        let assigns_inside = || !Scope::of_body(std::slice::from_ref(stmt)).walrus.is_empty();
        match stmt {
            Stmt::FunctionDef(method) if let Some(hint) = hints::for_method(&method.name) => {
                self.reject(&method.name, format!("a class cannot define `{}`", method.name), hint);
            }
            Stmt::FunctionDef(_)
            | Stmt::ClassDef(_)
            | Stmt::Assign(_)
            | Stmt::AnnAssign(_)
            | Stmt::Expr(_)
            | Stmt::Pass(_)
                if !assigns_inside() => {}
            _ => self.reject(
                stmt,
                "a class body holds only fields, methods and classes",
                "Move this statement before the class.",
            ),
        }
    }
}
