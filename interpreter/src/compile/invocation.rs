//! Calls.

use super::Compiler;
use super::scope::OWN_CLASS;
use crate::bytecode::{CallSite, Collection, Dst, Op, Shortcut, Src};
use crate::library::text::STR;
use crate::value::{Native, Str};
use ruff_python_ast::{self as ast, Expr};
use std::collections::HashSet;
use std::rc::Rc;

impl<'a> Compiler<'a> {
    pub(super) fn call_site(&mut self, arguments: Vec<Src>, keywords: Vec<Rc<Str>>, method: Option<&str>) -> u32 {
        let shortcut = match (method, arguments.len(), keywords.len()) {
            (Some("append"), 2, 0) => Shortcut::Append,
            (Some("pop"), 1, 0) => Shortcut::Pop,
            (Some("setdefault"), 3, 0) => Shortcut::SetDefault,
            (Some("add"), 2, 0) => Shortcut::Add,
            (Some("get"), 2 | 3, 0) => Shortcut::Get,
            (Some(name), _, 0) if let Some(Native { quick: Some(form), flow, .. }) = STR.method(name) => {
                Shortcut::Text(*form, *flow)
            }
            _ => Shortcut::None,
        };
        let method = method.map(|name| self.text(name));
        self.unit.code.sites.push(CallSite {
            shortcut,
            arguments,
            keywords,
            method,
            cache: Default::default(),
            member: Default::default(),
            places: Default::default(),
        });
        self.unit.code.sites.len() as u32 - 1
    }

    pub(super) fn call_value(&mut self, callee: Src, arguments: Vec<Src>) -> Src {
        let site = self.call_site(arguments, Vec::new(), None);
        self.emit_value(|dst| Op::Call { dst, callee, site })
    }

    pub(super) fn call(&mut self, call: &'a ast::ExprCall, dst: Dst) {
        let ast::Arguments { args, keywords, .. } = &call.arguments;
        let mut named = HashSet::new();
        for name in
            keywords.iter().filter_map(|keyword| keyword.arg.as_ref()).filter(|name| !named.insert(name.as_str()))
        {
            self.reject(name, format!("the keyword `{name}` is repeated"), "Pass it once.");
        }
        let op = if args.iter().any(Expr::is_starred_expr) || keywords.iter().any(|keyword| keyword.arg.is_none()) {
            let callee = self.operand(&call.func);
            let arguments = [self.gather(Collection::List, args), self.gather_keywords(keywords)].map(Src::register);
            Op::CallSpread { dst, callee, arguments: self.operands(arguments.into()) }
        } else {
            self.plain_call(call, dst)
        };
        self.emit(op);
        self.note_call(call);
    }

    pub(super) fn gather_keywords(&mut self, keywords: &'a [ast::Keyword]) -> u32 {
        let into = self.accumulator(Collection::Dict);
        for keyword in keywords {
            self.scratch(|this| {
                let mut items = this.operand(&keyword.value);
                if let Some(name) = &keyword.arg {
                    let name = this.constant(name.as_str());
                    let pair = this.operands(vec![name, items]);
                    items = this.emit_value(|dst| Op::Build { kind: Collection::Dict, dst, items: pair });
                }
                this.emit(Op::Spread { into, items, unique_keys: true });
            });
        }
        into
    }

    fn plain_call(&mut self, call: &'a ast::ExprCall, dst: Dst) -> Op {
        let method = call.func.as_attribute_expr();
        if let Some(method) = method.filter(|method| self.may_change_receiver(&method.attr)) {
            self.aim(&method.value);
        }
        let first = match method {
            Some(attribute) => self.attribute_parts(attribute).0,
            None => self.operand(&call.func),
        };
        let mut arguments: Vec<Src> = method.map(|_| first).into_iter().collect();
        let values = call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|keyword| &keyword.value));
        arguments.extend(values.map(|value| self.operand(value)));
        self.expect_callback(call, &arguments);
        if arguments.is_empty() && call.func.as_name_expr().is_some_and(|name| name.id == "super") {
            arguments = self.implicit_super(call);
        }
        let keywords = call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_deref());
        let keywords = keywords.map(|name| self.text(name)).collect();
        let name = method.map(|attribute| self.mangled(&attribute.attr));
        let site = self.call_site(arguments, keywords, name.as_deref());
        if method.is_some() { Op::CallMethod { dst, site } } else { Op::Call { dst, callee: first, site } }
    }

    /// The class and the first parameter of the method that `super()` is in.
    fn implicit_super(&mut self, call: &ast::ExprCall) -> Vec<Src> {
        let receiver = self.unit.code.parameters.names.first().cloned();
        let homes =
            self.local_home(OWN_CLASS, false).zip(receiver.as_ref().and_then(|name| self.local_home(name, false)));
        let Some((class, receiver)) = homes else {
            self.reject(call, "`super()` is outside a method", "Call it directly in a method's body.");
            return Vec::new();
        };
        vec![self.load_home("super", class), self.load_home("self", receiver)]
    }
}
