//! Plans as people and models save them.

/// The plan without a byte-order mark, carriage returns, a Markdown fence or an indent common to all its lines.
/// Every line keeps its number.
pub fn clean_source(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let mut lines: Vec<&str> = text.split('\n').collect();
    blank_fence(&mut lines);
    let code = lines.iter().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let indent = code.and_then(|line| line.strip_suffix(line.trim_start_matches([' ', '\t']))).unwrap_or("");
    lines.iter().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

fn blank_fence(lines: &mut [&str]) {
    let mut filled = lines.iter_mut().filter(|line| !line.trim().is_empty());
    let Some(first) = filled.next() else { return };
    let Some(fence) = ["```", "~~~"].into_iter().find(|fence| first.trim_start().starts_with(fence)) else { return };
    *first = "";
    if let Some(last) = filled.next_back().filter(|last| last.trim_start().starts_with(fence)) {
        *last = "";
    }
}
