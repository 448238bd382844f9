//! Lays out a message as a compiler would. All that it prints goes through [`one_line`].

use crate::Place;
use crate::terminal::{one_line, shortened};
use std::fmt;

/// Remarks line up after code of up to this many characters.
const ALIGNED_WIDTH: usize = 72;

#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnostic {
    pub headline: String,
    /// Lines of code, each with a remark. The last one is where it happened.
    pub lines: Vec<(Place, String)>,
    /// Points at a character of the last line, from 1.
    pub column: Option<u32>,
    pub notes: Vec<String>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", one_line(&shortened(&self.headline, 1000)))?;
        let gutter = self.lines.iter().map(|(place, _)| place.line.to_string().len()).max().unwrap_or(1);
        let widths = self.lines.iter().map(|(place, _)| one_line(&place.text).chars().count());
        let width = widths.filter(|&width| width <= ALIGNED_WIDTH).max().unwrap_or(0);
        let mut lines: Vec<&(Place, String)> = self.lines.iter().collect();
        lines.sort_by_key(|(place, _)| (place.plan, place.line));

        let mut previous: Option<&Place> = None;
        for (place, remark) in lines {
            if previous.is_none_or(|previous| previous.plan != place.plan) {
                let here = self.lines.last().map(|(here, _)| here).filter(|here| here.plan == place.plan);
                let column = self.column.map_or(String::new(), |column| format!(":{column}"));
                writeln!(f, "{:gutter$} ┌─ {}:{}{column}", "", one_line(&place.file), here.unwrap_or(place).line)?;
            }
            let (number, code) = match previous == Some(place) {
                true => (String::new(), String::new()),
                false => (place.line.to_string(), one_line(&place.text)),
            };
            writeln!(f, "{}", format!("{number:>gutter$} │ {code:width$}   {}", one_line(remark)).trim_end())?;
            previous = Some(place);
        }
        if let (Some(column), Some((place, _))) = (self.column, self.lines.last())
            && column as usize <= place.text.chars().count() + 1
        {
            let before: String = place.text.chars().take(column.saturating_sub(1) as usize).collect();
            writeln!(f, "{:gutter$} │ {:indent$}^", "", "", indent = one_line(&before).chars().count())?;
        }
        let mut notes = self.notes.iter().filter(|note| !note.is_empty());
        notes.try_for_each(|note| writeln!(f, "{:gutter$} = {}", "", one_line(&shortened(note, 1000))))
    }
}
