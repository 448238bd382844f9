//! What the gate asks of a built-in sink's section of the policy.

use crate::Provenance;
use dyepack_taint::Readers;
use serde_json::Value as Json;

/// The decisions of a built-in sink. Its functions exist without an entry under `[tools]`, whose keys apply on top.
pub trait Builtin: Send + Sync {
    /// Where a call would go. `args` is an object that fits the function's schema.
    fn route(&self, tool: &str, args: &Json) -> Result<Route, Forbidden>;
}

pub struct Route {
    /// Who besides the user sees the call.
    pub audience: Readers,
    /// The key that sets the audience, for a refusal to cite.
    pub rule: String,
    /// The label of the result, and of a failure.
    pub result: Provenance,
    pub target: Target,
}

/// What a permit is for, as the gate understood it, so that no sink parses an argument a second time.
#[derive(Debug)]
pub enum Target {
    /// A tool that the host supplies.
    Tool,
}

/// A built-in sink's own refusal. It holds in every mode, and no approval lifts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Forbidden {
    /// Follows the function's name, as in "fs.write *may not change notes/a.txt*".
    pub reason: String,
    pub rule: String,
    /// What would allow the call; may be empty.
    pub hint: String,
}
