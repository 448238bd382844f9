//! Which names a function or a plan's top level binds, reads and shares.
//!
//! List, set and dict comprehensions and class bodies run in the frame around them, so they count as part of it.

use crate::library;
use crate::value::Module;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Comprehension, ExceptHandler, Expr, ExprContext, Pattern, Stmt};
use ruff_text_size::{Ranged, TextSize};
use std::collections::{BTreeMap, BTreeSet};

/// The hidden variable through which `super()` finds its class.
pub const OWN_CLASS: &str = "<class>";

/// The hidden variable through which a branch finds the manager of a `with` statement.
pub const MANAGER: &str = "<manager>";

/// Where a comprehension, a class or the item of a `with` starts and ends. Two of them may start at one place.
pub type Owner = (TextSize, TextSize);

pub fn owner(node: &impl Ranged) -> Owner {
    (node.start(), node.end())
}

#[derive(Default)]
pub struct Scope<'a> {
    /// With the module that it is, where only imports of that one bind it.
    pub bound: BTreeMap<&'a str, Option<&'static Module>>,
    /// Every name that it, or a function inside it, may need from this scope or one around it.
    pub mentioned: BTreeSet<&'a str>,
    /// Those of them that a function inside it needs.
    pub shared: BTreeSet<&'a str>,
    pub global: BTreeSet<&'a str>,
    pub nonlocal: BTreeSet<&'a str>,
    /// Names that a function inside it may assign as globals.
    pub assigned_inside: BTreeSet<&'a str>,
    /// Names that may lose their value.
    pub deleted: BTreeSet<&'a str>,
    /// Those of the functions inside it.
    pub deleted_inside: BTreeSet<&'a str>,
    /// Names that may be assigned in the middle of an expression.
    pub walrus: BTreeSet<&'a str>,
    /// The variables of comprehensions and classes.
    pub inner: BTreeSet<(Owner, &'a str)>,
    pub yields: bool,
    /// The comprehension whose target, or the class whose body, is being read.
    binding_for: Option<Owner>,
}

/// The loops of a comprehension, and its key and value.
pub fn comprehension_parts(expr: &Expr) -> Option<(&[Comprehension], [Option<&Expr>; 2])> {
    Some(match expr {
        Expr::ListComp(ast::ExprListComp { elt, generators, .. })
        | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
        | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => (generators, [Some(elt), None]),
        Expr::DictComp(comprehension) => {
            (&comprehension.generators, [comprehension.key.as_deref(), Some(&comprehension.value)])
        }
        _ => return None,
    })
}

impl<'a> Scope<'a> {
    pub fn of_body(body: &'a [Stmt]) -> Scope<'a> {
        let mut scope = Scope::default();
        scope.visit_body(body);
        scope
    }

    pub fn of_lambda(body: &'a Expr) -> Scope<'a> {
        let mut scope = Scope::default();
        scope.visit_expr(body);
        scope
    }

    /// All but the first iterable, which is evaluated outside.
    pub fn of_generator(generator: &'a Expr) -> Scope<'a> {
        let mut scope = Scope { yields: true, ..Scope::default() };
        scope.read_comprehension(generator);
        // A walrus binds in the function around the generator.
        scope.bound.clear();
        for (_, name) in scope.inner.iter().filter(|(own, _)| *own == owner(generator)) {
            scope.mentioned.remove(name);
        }
        scope
    }

    pub fn with_parameters(mut self, parameters: Option<&'a ast::Parameters>) -> Scope<'a> {
        self.bound.extend(parameters.into_iter().flatten().map(|parameter| (parameter.name().as_str(), None)));
        self
    }

    pub fn is_local(&self, name: &str) -> bool {
        self.bound.contains_key(name) && !self.global.contains(name) && !self.nonlocal.contains(name)
    }

    /// The names that it needs from the functions around it, or else from the globals.
    pub fn free(&self) -> impl Iterator<Item = &'a str> {
        self.mentioned.iter().copied().filter(|name| !self.is_local(name) && !self.global.contains(name))
    }

    fn bind(&mut self, name: &'a str, module: Option<&'static Module>) {
        if let Some(owner) = self.binding_for {
            self.inner.insert((owner, name));
            return;
        }
        self.mentioned.insert(name);
        let known = self.bound.entry(name).or_insert(module);
        *known = known.filter(|known| module.is_some_and(|module| std::ptr::eq(*known, module)));
    }

    fn enclose(&mut self, inner: &Scope<'a>) {
        self.shared.extend(inner.free());
        self.mentioned.extend(inner.free());
        self.deleted_inside.extend(inner.deleted.iter().chain(&inner.deleted_inside));
        self.assigned_inside.extend(inner.global.iter().chain(&inner.assigned_inside));
    }

    fn binding(&mut self, owner: Option<Owner>, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.binding_for, owner);
        read(self);
        self.binding_for = outer;
    }

    fn read_comprehension(&mut self, expr: &'a Expr) {
        let Some((loops, results)) = comprehension_parts(expr) else { return };
        for (index, each) in loops.iter().enumerate() {
            self.binding(Some(owner(expr)), |scope| scope.visit_expr(&each.target));
            each.ifs.iter().chain((index > 0).then_some(&each.iter)).for_each(|part| self.visit_expr(part));
        }
        results.into_iter().flatten().for_each(|result| self.visit_expr(result));
        self.share_outliving(loops);
    }

    /// A comprehension's variable is a temporary, unless it may be read outside the loop that binds it, or by a target
    /// such as `d[x], x`. Then it must follow the rules for variables, as a shared one does.
    fn share_outliving(&mut self, loops: &'a [Comprehension]) {
        let mut earlier = Names::default();
        for (index, each) in loops.iter().enumerate() {
            let mut target = Names::default();
            target.visit_expr(&each.target);
            earlier.read.append(&mut target.read);
            if index > 0 {
                earlier.visit_expr(&each.iter);
            }
            let is_known = |name: &&&str| earlier.read.contains(**name) || earlier.bound.contains(**name);
            self.shared.extend(target.bound.iter().filter(is_known));
            earlier.bound.append(&mut target.bound);
            each.ifs.iter().for_each(|test| earlier.visit_expr(test));
        }
    }

    fn read_defaults(&mut self, parameters: Option<&'a ast::Parameters>) {
        parameters
            .into_iter()
            .flatten()
            .filter_map(|parameter| parameter.default())
            .for_each(|default| self.visit_expr(default));
    }
}

impl<'a> Visitor<'a> for Scope<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(function) => {
                self.bind(&function.name, None);
                function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.read_defaults(Some(&function.parameters));
                self.enclose(&Scope::of_body(&function.body).with_parameters(Some(&function.parameters)));
            }
            Stmt::ClassDef(class) => {
                self.bind(&class.name, None);
                self.inner.insert((owner(class), OWN_CLASS));
                self.binding(Some(owner(class)), |scope| visitor::walk_stmt(scope, stmt));
            }
            Stmt::With(with) => {
                self.inner.extend(with.items.iter().map(|item| (owner(item), MANAGER)));
                self.shared.insert(MANAGER);
                visitor::walk_stmt(self, stmt);
            }
            Stmt::Import(import) => {
                for alias in &import.names {
                    let (name, module) = super::import::binding(alias);
                    self.bind(name, library::module(module));
                }
            }
            Stmt::ImportFrom(import) => {
                let module = import.module.as_ref().and_then(|name| library::module(name));
                for alias in &import.names {
                    match alias.asname.as_ref().unwrap_or(&alias.name).as_str() {
                        "*" => module.into_iter().flat_map(Module::names).for_each(|name| self.bind(name, None)),
                        name => self.bind(name, None),
                    }
                }
            }
            Stmt::Global(global) => self.global.extend(global.names.iter().map(|name| name.as_str())),
            Stmt::Nonlocal(nonlocal) => {
                self.nonlocal.extend(nonlocal.names.iter().map(|name| name.as_str()));
                self.mentioned.extend(&self.nonlocal);
            }
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if name.ctx == ExprContext::Load => {
                self.mentioned.insert(&name.id);
                self.mentioned.extend((name.id == "super").then_some(OWN_CLASS));
            }
            Expr::Name(name) => {
                self.bind(&name.id, None);
                self.deleted.extend((name.ctx == ExprContext::Del).then_some(name.id.as_str()));
            }
            Expr::Named(named) => {
                self.walrus.extend(named.target.as_name_expr().map(|name| name.id.as_str()));
                visitor::walk_expr(self, expr);
            }
            Expr::Lambda(lambda) => {
                self.read_defaults(lambda.parameters.as_deref());
                self.enclose(&Scope::of_lambda(&lambda.body).with_parameters(lambda.parameters.as_deref()));
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.yields = true;
                visitor::walk_expr(self, expr);
            }
            _ => match comprehension_parts(expr) {
                Some(([first, ..], _)) if expr.is_generator_expr() => {
                    self.visit_expr(&first.iter);
                    let inner = Scope::of_generator(expr);
                    self.enclose(&inner);
                    inner.walrus.iter().for_each(|name| self.bind(name, None));
                    self.walrus.extend(&inner.walrus);
                    self.assigned_inside.extend(&inner.walrus);
                }
                Some(([first, ..], _)) => {
                    self.visit_expr(&first.iter);
                    self.read_comprehension(expr);
                }
                _ => visitor::walk_expr(self, expr),
            },
        }
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        if let Some(name) = &clause.name {
            self.bind(name, None);
            self.deleted.insert(name);
        }
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name: Some(name), .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name: Some(name), .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { rest: Some(name), .. }) = pattern
        {
            self.bind(name, None);
        }
        visitor::walk_pattern(self, pattern);
    }
}

/// Every name in some expressions.
#[derive(Default)]
struct Names<'a> {
    read: BTreeSet<&'a str>,
    bound: BTreeSet<&'a str>,
}

impl<'a> Visitor<'a> for Names<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        if let Expr::Name(name) = expr {
            if name.ctx == ExprContext::Load { &mut self.read } else { &mut self.bound }.insert(name.id.as_str());
        }
        visitor::walk_expr(self, expr);
    }
}
