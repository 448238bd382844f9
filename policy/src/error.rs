//! What is wrong with a policy, and where.

use std::fmt;

/// A fault at a place in the policy's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyError {
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub message: String,
    /// What to write instead; may be empty.
    pub hint: String,
}

impl PolicyError {
    pub(crate) fn at(text: &str, offset: usize, message: impl Into<String>, hint: impl Into<String>) -> PolicyError {
        let before = text.get(..offset).unwrap_or(text);
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        PolicyError { line: line as u32, column: column as u32, message: message.into(), hint: hint.into() }
    }

    /// Rewords serde's messages, which speak of Rust's types, in the words of TOML.
    pub(crate) fn from_toml(text: &str, error: &toml::de::Error) -> PolicyError {
        let offset = error.span().map_or(0, |span| span.start);
        let message = error.message().trim_end();
        for (prefix, noun) in [("unknown field `", "key"), ("unknown variant `", "value")] {
            if let Some((word, expected)) =
                message.strip_prefix(prefix).and_then(|rest| rest.rsplit_once("`, expected"))
            {
                let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
                let hint = match dotted_tool(text, offset) {
                    Some(tool) => format!("quote a tool's name that has a dot: [tools.\"{tool}\"]"),
                    None => suggestion(word, &known),
                };
                return PolicyError::at(text, offset, format!("unknown {noun} `{word}`"), hint);
            }
        }
        let wordings = [
            ("missing field", "missing key"),
            ("invalid type: sequence", "found a list"),
            ("invalid type: map", "found a table"),
            ("invalid type:", "found the"),
            ("expected a sequence", "expected a list in [brackets]"),
            ("expected a map", "expected a table"),
        ];
        let message = wordings.iter().fold(message.to_owned(), |message, (from, to)| message.replace(from, to));
        let (message, hint) = message.split_once('\n').unwrap_or((&message, ""));
        PolicyError::at(text, offset, message, hint)
    }
}

/// `fs.write`, if the line at `offset` is `[tools.fs.write]`.
fn dotted_tool(text: &str, offset: usize) -> Option<&str> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |newline| newline + 1);
    let (name, _) = text.get(start..)?.trim_start().strip_prefix("[tools.")?.split_once(']')?;
    (name.contains('.') && !name.contains(['"', '\''])).then_some(name)
}

pub(crate) fn suggestion(word: &str, known: &[&str]) -> String {
    let same_stem = || known.iter().copied().find(|known| word.get(..4).is_some_and(|stem| known.starts_with(stem)));
    match closest(word, known.iter().copied()).or_else(|| same_stem().filter(|_| !word.contains('.'))) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "there is none to choose from".into(),
        None => format!("choose from `{}`", known.join("`, `")),
    }
}

/// The known word that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(100).collect();
    let distances = known.into_iter().map(|known| (strsim::osa_distance(&word, &known.to_lowercase()), known));
    distances
        .filter(|&(distance, known)| distance <= known.len().div_ceil(3) || word.starts_with(known))
        .min()
        .map(|(_, known)| known)
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)?;
        if self.hint.is_empty() { Ok(()) } else { write!(f, " ({})", self.hint) }
    }
}

impl std::error::Error for PolicyError {}
