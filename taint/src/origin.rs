//! Where labelled data entered a session.

use crate::Readers;
use std::sync::Arc;

/// The call in a plan that brought data in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub tool: Arc<str>,
    /// Which of the session's plans made the call, from 0.
    pub plan: u32,
    pub line: u32,
}

/// One author of data, with the readers that the policy gave the data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub source: Arc<str>,
    pub trusted: bool,
    pub readers: Readers,
    pub site: Site,
}
