//! What an instruction may write, as far as its text shows. A wrong guess here costs precision, never soundness.

use crate::bytecode::Home;
use crate::value::Str;
use std::rc::Rc;

pub type Name = Rc<str>;

/// A way to a value: a variable, then some attributes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub home: Home,
    pub fields: Vec<Name>,
    pub reach: Reach,
}

/// Where the value is, from the end of its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    There,
    Inside,
    /// There or inside, by way of another variable. A wider branch may not come to the same view.
    Aliased,
}

impl Path {
    pub fn of(home: Home) -> Path {
        Path { home, fields: Vec::new(), reach: Reach::There }
    }

    /// The register, if the text names it and no attribute of it.
    fn plain_register(&self) -> Option<u32> {
        match self.home {
            Home::Register(register) if self.fields.is_empty() && self.reach != Reach::Aliased => Some(register),
            _ => None,
        }
    }
}

/// In the reverse of the order in which they are raised: a raised cell would hide what lies behind it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Assigns(Home),
    /// Assigns to an attribute.
    Sets(Path, Name),
    Changes(Path),
    Calls(Call),
}

/// An effect that starts at a plain variable, in a form that is quick to read.
pub enum Outline {
    Sets(u32, Rc<Str>),
    Changes(u32),
    ChangesField(u32, Rc<Str>),
    /// Calls a method that the library has, and that changes its receiver.
    MayChange(u32),
    /// Calls it, or a method that changes none of the library's values.
    Calls(u32),
    CallsGlobal(u32),
    Other,
}

/// A call of a value, or of a method of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub callee: Path,
    pub method: Option<Name>,
    /// With `super()`, the variable that holds the class after which the method is sought.
    pub after: Option<Home>,
    /// Whether the library has a method of that name which changes its receiver.
    pub may_change: bool,
    /// Whether one of the plan's classes has.
    pub may_change_instance: bool,
    pub arguments: Arguments,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arguments {
    pub positional: Vec<Option<Path>>,
    /// Whether the function's own `*args` come next, as in a decorator.
    pub passes_rest: bool,
    pub keywords: Vec<(Name, Path)>,
}

impl Call {
    pub fn of(callee: Path, method: Option<&str>) -> Call {
        let (method, arguments) = (method.map(Name::from), Arguments::default());
        Call { callee, method, after: None, may_change: false, may_change_instance: false, arguments }
    }
}

impl Arguments {
    pub fn rerouted(&self, route: impl Fn(&Path) -> Option<Path>) -> Arguments {
        Arguments {
            positional: self.positional.iter().map(|path| route(path.as_ref()?)).collect(),
            passes_rest: false,
            keywords: self.keywords.iter().filter_map(|(name, path)| Some((name.clone(), route(path)?))).collect(),
        }
    }
}

impl Effect {
    /// `shared` gives the string that the code's instructions use for a name.
    pub fn outline(&self, shared: impl Fn(&str) -> Rc<Str>) -> Outline {
        let outline = match self {
            Effect::Sets(path, name) if path.reach == Reach::There => {
                path.plain_register().map(|register| Outline::Sets(register, shared(name)))
            }
            Effect::Changes(Path { home: Home::Register(register), fields, .. }) if let [name] = &**fields => {
                Some(Outline::ChangesField(*register, shared(name)))
            }
            Effect::Changes(path) => path.plain_register().map(Outline::Changes),
            Effect::Calls(Call { callee, may_change: true, .. }) => callee.plain_register().map(Outline::MayChange),
            Effect::Calls(Call { callee, .. }) if *callee == Path::of(callee.home) => match callee.home {
                Home::Register(register) => Some(Outline::Calls(register)),
                Home::Global(slot) => Some(Outline::CallsGlobal(slot)),
                Home::Shared(_) => None,
            },
            _ => None,
        };
        outline.unwrap_or(Outline::Other)
    }

    /// The variable that it starts at.
    pub fn home(&self) -> Home {
        match self {
            Effect::Assigns(home) => *home,
            Effect::Sets(path, _) | Effect::Changes(path) | Effect::Calls(Call { callee: path, .. }) => path.home,
        }
    }

    /// The same, for code in which each variable lives where `home` says.
    pub fn moved(&self, home: impl Fn(Home) -> Option<Home>) -> Option<Effect> {
        let route = |path: &Path| Some(Path { home: home(path.home)?, ..path.clone() });
        Some(match self {
            Effect::Assigns(assigned) => Effect::Assigns(home(*assigned)?),
            Effect::Sets(path, name) => Effect::Sets(route(path)?, name.clone()),
            Effect::Changes(path) => Effect::Changes(route(path)?),
            Effect::Calls(call) => Effect::Calls(Call {
                callee: route(&call.callee)?,
                after: call.after.and_then(&home),
                arguments: call.arguments.rerouted(route),
                ..call.clone()
            }),
        })
    }

    /// What it does to the containers that its variables were taken from. `origin` gives those.
    pub fn at_origin(&self, origin: impl Fn(&Path) -> Option<Path>) -> Option<Effect> {
        match self {
            Effect::Assigns(_) => None,
            Effect::Sets(path, _) | Effect::Changes(path) => origin(path).map(Effect::Changes),
            Effect::Calls(call) => match origin(&call.callee) {
                Some(holder) => (call.may_change || call.may_change_instance).then_some(Effect::Changes(holder)),
                None => {
                    let arguments = call.arguments.rerouted(origin);
                    let is_new = arguments.positional.iter().any(Option::is_some) || !arguments.keywords.is_empty();
                    is_new.then(|| Effect::Calls(Call { arguments, ..call.clone() }))
                }
            },
        }
    }
}
