//! `import`, of the library's modules alone.

use super::{Compiler, hints};
use crate::bytecode::{Import, Op};
use crate::library;
use crate::value::Module;
use ruff_python_ast as ast;
use ruff_text_size::Ranged;

/// The name that `import alias` binds, and the module that it gets.
pub fn binding(alias: &ast::Alias) -> (&str, &str) {
    let package = alias.name.split('.').next().unwrap_or(&alias.name);
    alias.asname.as_ref().map_or((package, package), |name| (name, &alias.name))
}

impl<'a> Compiler<'a> {
    pub(super) fn import(&mut self, import: &'a ast::StmtImport) {
        for alias in &import.names {
            let (name, module) = binding(alias);
            if let Some(module) = self.module_named(alias, &alias.name).and(library::module(module)) {
                self.bind_import(name, Import { module, member: None });
            }
        }
    }

    pub(super) fn import_from(&mut self, import: &'a ast::StmtImportFrom) {
        let path = format!("{}{}", ".".repeat(import.level as usize), import.module.as_deref().unwrap_or(""));
        if path == "__future__" {
            self.lazy_annotations = true;
            return;
        }
        let Some(module) = self.module_named(import, &path) else { return };
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                module.names().for_each(|name| self.bind_import(name, Import { module, member: Some(name) }));
            } else if let Some(member) = self.member_of(module, &alias.name) {
                self.bind_import(alias.asname.as_ref().unwrap_or(&alias.name), Import { module, member: Some(member) });
            }
        }
    }

    fn module_named(&mut self, at: &impl Ranged, name: &str) -> Option<&'static Module> {
        let module = library::module(name);
        if module.is_none() {
            self.reject(at, format!("the module `{name}` is not available in plans"), hints::for_missing_module(name));
        }
        module
    }

    pub(super) fn member_of(&mut self, module: &'static Module, name: &ast::Identifier) -> Option<&'static str> {
        let member = module.names().find(|own| *own == name.as_str());
        if member.is_none() {
            let hint = hints::for_missing_member(module.name, name)
                .map(String::from)
                .or_else(|| hints::nearest(name, module.names()))
                .unwrap_or_else(|| format!("It has: {}.", hints::some_of(module.names())));
            self.reject(name, format!("`{}.{name}` is not available in plans", module.name), hint);
        }
        member
    }

    fn bind_import(&mut self, name: &'a str, import: Import) {
        self.unit.code.imports.push(import);
        let import = self.unit.code.imports.len() as u32 - 1;
        self.store_with(name, |this, dst| this.emit(Op::Import { dst, import }));
    }
}
