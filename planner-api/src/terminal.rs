//! Keeps untrusted text from driving a terminal.

use std::fmt::Write as _;

/// Control characters, and those that reorder or break a line.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn push_visibly(to: &mut String, c: char) {
    // Writing to a string cannot fail.
    let _ = match c {
        c if !is_unsafe(c) => to.write_char(c),
        '\n' => to.write_str("\\n"),
        '\r' => to.write_str("\\r"),
        '\0'..='\u{ff}' => write!(to, "\\x{:02x}", u32::from(c)),
        _ => write!(to, "\\u{:04x}", u32::from(c)),
    };
}

/// `text` with escape codes and other controls spelt out, as in `\x1b`. Line ends and tabs stay.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' | '\t' => safe.push(c),
            '\r' if chars.peek() == Some(&'\n') => safe.push(c),
            _ => push_visibly(&mut safe, c),
        }
    }
    safe
}

/// `text` on one line, so that it cannot pass for a line of the message around it.
pub(crate) fn one_line(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|c| push_visibly(&mut safe, if c == '\t' { ' ' } else { c }));
    safe
}

pub(crate) fn shortened(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars).and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}

/// The same compact JSON, with the controls that JSON lets stand in a string escaped too.
pub(crate) fn printable_json(json: String) -> String {
    if !json.contains(is_unsafe) {
        return json;
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        let _ = if is_unsafe(c) { write!(safe, "\\u{:04x}", u32::from(c)) } else { safe.write_char(c) };
    }
    safe
}
