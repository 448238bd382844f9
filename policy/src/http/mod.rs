//! The `[http]` section, and the decisions of the `http` sink.

mod address;
mod request;
mod route;
mod section;
mod tools;

pub use address::{Reach, may_connect, reach};
pub use request::{BODY_ARGUMENTS, Request};
pub use route::Redirect;
pub use section::{HttpPolicy, Method};
pub use tools::functions;
