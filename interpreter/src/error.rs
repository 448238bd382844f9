//! The ways in which running code can stop short.

use crate::library::exceptions::KEY_ERROR;
use crate::value::{Instance, Str, Type, Value};
use crate::{Limit, Place};
use dyepack_taint::Label;
use std::rc::Rc;

pub type Res<T = Value> = Result<T, Stop>;

/// Boxed, so that a result is no larger than a value.
pub struct Stop(pub Box<Stopped>);

pub struct Stopped {
    pub cause: Cause,
    /// The innermost line that it passed through.
    pub place: Option<Place>,
}

pub enum Cause {
    /// The only one that a plan can catch.
    Raised(Value),
    Refused {
        reveals: Label,
    },
    Limit(Limit),
}

impl From<Cause> for Stop {
    #[cold]
    fn from(cause: Cause) -> Stop {
        Stop(Box::new(Stopped { cause, place: None }))
    }
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Stop {
        Cause::Limit(limit).into()
    }
}

impl Stop {
    pub fn exception(&self) -> Option<&Value> {
        match &self.0.cause {
            Cause::Raised(exception) => Some(exception),
            _ => None,
        }
    }

    /// Whether this is an exception of type `ty`.
    pub fn is(&self, ty: &'static Type) -> bool {
        self.exception().is_some_and(|exception| exception.is_instance_of(ty))
    }
}

impl Type {
    /// An exception of this type. The operation that it leaves gives it its label.
    #[cold]
    pub fn error(&'static self, message: impl Into<String>) -> Stop {
        self.error_with(vec![message.into().into()])
    }

    #[cold]
    pub fn error_with(&'static self, args: Vec<Value>) -> Stop {
        let exception = Instance::new(self.into(), Label::CLEAN);
        exception.fields.borrow_mut().set_name(&Str::new("args"), Value::tuple(args));
        Cause::Raised(Value::Instance(Label::CLEAN, Rc::new(exception))).into()
    }
}

pub fn key_error(key: &Value) -> Stop {
    KEY_ERROR.error_with(vec![key.clone()])
}

/// Returns an exception from the function: `raise!(VALUE_ERROR, "no such {thing}")`.
macro_rules! raise {
    ($ty:ident, $($message:tt)*) => {
        return Err($crate::library::exceptions::$ty.error(format!($($message)*)))
    };
}
pub(crate) use raise;
