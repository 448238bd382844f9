//! How the library describes its functions, types and modules.

use super::{Class, RecentTexts, Str, Value};
use crate::error::Res;
use crate::vm::Vm;
use std::ops::Index;
use std::rc::Rc;

/// How labels pass through a library function.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Flow {
    /// Sound for any body: all that the arguments hold is looked at first, and is a source of the result.
    Computes,
    /// The result is new, but the body looks at whatever it reads below the top of its arguments: `len`.
    Measures,
    /// As `Measures`, but the result is made of the arguments' own values, and what was looked at only steers it.
    Selects,
}

type Body = fn(&mut Vm, Args) -> Res;

/// A function's commonest cases, on up to three arguments, of which those left out are unbound. It runs on the caller's
/// own registers, and declines whatever might fail or take long. It may read all of a number or a string. Of a container
/// it may read only the length, and only for `Flow::Measures`. A list that it gives must be new.
pub type QuickForm = fn(&mut RecentTexts, &Value, &Value, &Value) -> Option<Value>;

pub struct Native {
    pub name: &'static str,
    /// Parameter names, parted by spaces. `name?` is optional. `*` takes more positional arguments, and `;` takes
    /// none; names after either are keyword-only. `**` takes any keywords, and then none fills a position. A leading `=` marks what is only stored or
    /// handed back, so that not even its own label is looked at.
    pub signature: &'static str,
    pub body: Body,
    pub quick: Option<QuickForm>,
    pub flow: Flow,
    /// Whether it changes its first argument in place.
    pub mutates: bool,
    /// Whether it changes the session's random state.
    pub draws: bool,
    pub required: usize,
    /// How many parameters take a positional argument, `*` aside.
    pub positional: usize,
    pub variadic: bool,
    /// A bit for each position that is marked `=`; the top bit stands for all later ones.
    pub carried: u32,
}

impl Native {
    pub const fn computes(name: &'static str, signature: &'static str, body: Body) -> Native {
        Native::new(name, signature, body, Flow::Computes)
    }

    pub const fn measures(name: &'static str, signature: &'static str, body: Body) -> Native {
        Native::new(name, signature, body, Flow::Measures)
    }

    pub const fn selects(name: &'static str, signature: &'static str, body: Body) -> Native {
        Native::new(name, signature, body, Flow::Selects)
    }

    /// Each call counts as a write to the first argument's shape, of all that the call looked at.
    pub const fn mutating(self) -> Native {
        Native { mutates: true, ..self }
    }

    pub const fn with_quick(self, quick: QuickForm) -> Native {
        Native { quick: Some(quick), ..self }
    }

    pub const fn drawing(self) -> Native {
        Native { draws: true, ..self }
    }

    const fn new(name: &'static str, signature: &'static str, body: Body, flow: Flow) -> Native {
        let mut native = Native {
            name,
            signature,
            body,
            quick: None,
            flow,
            mutates: false,
            draws: false,
            required: 0,
            positional: 0,
            variadic: false,
            carried: 0,
        };
        let (mut rest, mut carried) = (signature.as_bytes(), false);
        while let [letter, after @ ..] = rest {
            match (*letter, after) {
                (b';', _) | (b'*', [b'*', ..]) => break,
                (b'*', _) => {
                    native.variadic = true;
                    native.carried |= if carried { u32::MAX << native.positional } else { 0 };
                    break;
                }
                (b'=', _) => carried = true,
                (b' ', _) => carried = false,
                (last, [] | [b' ', ..]) => {
                    native.carried |= (carried as u32) << native.positional;
                    native.positional += 1;
                    native.required += (last != b'?') as usize;
                }
                _ => {}
            }
            rest = after;
        }
        native
    }

    /// The named parameters in order, the keyword-only ones last.
    pub fn parameters(&self) -> impl Iterator<Item = &'static [u8]> {
        let names = self.signature.as_bytes().split(|byte| *byte == b' ').map(without_marks);
        names.filter(|name| !name.is_empty())
    }

    /// Whether so many positional arguments fit it.
    #[inline(always)]
    pub fn takes(&self, count: usize) -> bool {
        count >= self.required && (count <= self.positional || self.variadic)
    }

    pub fn takes_any_keyword(&self) -> bool {
        self.signature.ends_with("**")
    }

    /// Whether reading it from an instance fills in its first argument.
    pub fn is_method(&self) -> bool {
        self.parameters().next() == Some(b"self")
    }
}

#[inline]
fn without_marks(mut word: &[u8]) -> &[u8] {
    while let [b'=' | b'*' | b';', rest @ ..] | [rest @ .., b'?'] = word {
        word = rest;
    }
    word
}

pub type Keyword = (Rc<Str>, Value);

/// A call's arguments. In a [`Native`]'s body, keywords that name a positional parameter are already in its place.
#[derive(Clone, Copy, Default)]
pub struct Args<'a> {
    pub values: &'a [Value],
    pub keywords: &'a [Keyword],
}

impl<'a> Args<'a> {
    pub fn of(values: &'a [Value]) -> Args<'a> {
        Args { values, keywords: &[] }
    }

    /// The argument at `position`, unless it was left out.
    #[inline]
    pub fn optional(&self, position: usize) -> Option<&'a Value> {
        self.values.get(position).filter(|value| !value.is_unbound())
    }

    /// The argument at `position`, unless it was left out or is `None`.
    #[inline]
    pub fn given(&self, position: usize) -> Option<&'a Value> {
        self.optional(position).filter(|value| !value.is_none())
    }

    pub fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.keywords.iter().find(|(known, _)| known.as_str() == name).map(|(_, value)| value)
    }

    /// The keyword argument `name`, unless it was left out or is `None`.
    pub fn given_keyword(&self, name: &str) -> Option<&'a Value> {
        self.keyword(name).filter(|value| !value.is_none())
    }

    /// The arguments from `position` on, with all the keywords.
    pub fn skip(&self, position: usize) -> Args<'a> {
        Args { values: self.values.get(position..).unwrap_or_default(), keywords: self.keywords }
    }
}

/// Never panics: an argument that was left out is unbound.
impl Index<usize> for Args<'_> {
    type Output = Value;

    #[inline]
    fn index(&self, position: usize) -> &Value {
        const ABSENT: &Value = &Value::UNBOUND;
        self.values.get(position).unwrap_or(ABSENT)
    }
}

/// A name whose value is made each time that it is read.
pub type Constant = (&'static str, fn(&mut Vm) -> Res);

/// Runs when a plan's class that extends a type has been made, with the keywords of its `class` line.
type SubclassHook = fn(&mut Vm, &Rc<Class>, &[Keyword]) -> Res<()>;

/// One of the library's types.
pub struct Type {
    pub name: &'static str,
    pub base: Option<&'static Type>,
    /// What calling the type does. Without it, only an extensible type can be called.
    pub new: Option<Native>,
    /// Each takes `self` first. On an extensible type, `__init__`, `__eq__` and the like serve its subclasses.
    pub methods: &'static [Native],
    /// Each takes the class first. For a plan's class that extends this type, `__call__`, `__iter__`, `__len__`,
    /// `__contains__` and `__getitem__` here say what those do to the class itself.
    pub class_methods: &'static [Native],
    pub constants: &'static [Constant],
    /// Whether a plan's class may extend it.
    pub extensible: bool,
    pub on_subclass: Option<SubclassHook>,
}

impl Type {
    pub const fn named(name: &'static str) -> Type {
        Type {
            name,
            base: None,
            new: None,
            methods: &[],
            class_methods: &[],
            constants: &[],
            extensible: false,
            on_subclass: None,
        }
    }

    /// This type, then its bases.
    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Type> {
        std::iter::successors(Some(self), |ty| ty.base)
    }

    pub fn is(&self, other: &Type) -> bool {
        std::ptr::eq(self, other)
    }

    pub fn extends(&'static self, base: &Type) -> bool {
        self.lineage().any(|ty| ty.is(base))
    }

    pub fn method(&'static self, name: &str) -> Option<&'static Native> {
        self.lineage().flat_map(|ty| ty.methods).find(|method| method.name == name)
    }

    pub fn class_method(&'static self, name: &str) -> Option<&'static Native> {
        self.lineage().flat_map(|ty| ty.class_methods).find(|method| method.name == name)
    }
}

pub struct Module {
    /// In full: `urllib.parse`.
    pub name: &'static str,
    pub functions: &'static [Native],
    pub types: &'static [&'static Type],
    pub constants: &'static [Constant],
}

impl Module {
    pub const fn named(name: &'static str) -> Module {
        Module { name, functions: &[], types: &[], constants: &[] }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let functions = self.functions.iter().map(|function| function.name);
        functions.chain(self.types.iter().map(|ty| ty.name)).chain(self.constants.iter().map(|(name, _)| *name))
    }

    pub fn member(&self, vm: &mut Vm, name: &str) -> Option<Res> {
        let function = self.functions.iter().find(|function| function.name == name).map(Value::from);
        let ty = || self.types.iter().find(|ty| ty.name == name).map(|ty| Value::from(*ty));
        let constant = || self.constants.iter().find(|(known, _)| *known == name).map(|(_, make)| make(vm));
        function.or_else(ty).map(Ok).or_else(constant)
    }
}
