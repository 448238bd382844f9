//! Every library function has rows in `tests/library`, and no row lets a hidden value through.

use crate::host::Inputs;
use crate::promise::{Observer, Pair};
use crate::session::{Session, Settings, on_big_stack};
use dyepack_interpreter::testing::catalog;

/// Shows each part of a result apart, so that one labelled part does not hide an unlabelled one.
const EXPOSE: &str = "
def _expose(value, depth):
    print(type(value))
    if depth and isinstance(value, (list, tuple, set, dict)):
        print(len(value))
        for item in value.items() if isinstance(value, dict) else value:
            _expose(item, depth - 1)
    print(repr(value))
";

/// A value that is itself labelled: a computed scalar, or a container whose reference is clean and whose shape is not.
const LABELLED: &str = "
def _labelled(a, b):
    kind, chosen = type(a), (a, b)[_hidden]
    if kind is not type(b):
        return chosen
    if kind in (list, dict, set):
        filled = kind()
        filled.extend(chosen) if kind is list else filled.update(chosen)
        return filled
    return chosen * 1 if kind in (int, float, str, bytes) else chosen
";

/// A sequence of a public length, in which only the elements that differ are labelled.
const ELEMENTS: &str = "
def _elements(a, b):
    if type(a) is type(b) and type(a) in (list, tuple) and len(a) == len(b):
        return type(a)([x if repr(x) == repr(y) else (x, y)[_hidden] for x, y in zip(a, b)])
    return (a, b)[_hidden]
";

struct Row {
    place: String,
    name: String,
    prelude: String,
    code: String,
}

fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for (file, text) in crate::files("library", "txt") {
        let mut prelude = String::new();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let place = format!("{file}:{number}");
            if let Some(line) = line.strip_prefix("> ").or(line.strip_prefix('>')) {
                prelude += &format!("{line}\n");
                continue;
            }
            let (name, code) = line.split_once(" | ").unwrap_or_else(|| panic!("{place}: no ` | ` in {line}"));
            rows.push(Row { place, name: name.trim().into(), prelude: prelude.clone(), code: code.into() });
        }
    }
    rows
}

/// Splits at each `;` outside a string.
fn statements(code: &str) -> Vec<&str> {
    let (mut quote, mut escaped) = (None, false);
    let is_separator = |c| {
        match (std::mem::take(&mut escaped), quote) {
            (true, _) => {}
            (_, Some(_)) if c == '\\' => escaped = true,
            (_, Some(open)) if c == open => quote = None,
            (_, None) if c == '"' || c == '\'' => quote = Some(c),
            _ => {}
        }
        c == ';' && quote.is_none()
    };
    code.split(is_separator).map(str::trim).collect()
}

impl Row {
    fn holes(&self) -> usize {
        self.code.matches('«').count()
    }

    /// The code with each hole's first value, but for the one at `hole`, which `fill` writes.
    fn filled(&self, hole: Option<usize>, fill: impl Fn(&str, &str) -> String) -> String {
        let mut parts = self.code.split('«');
        let mut code = parts.next().unwrap().to_owned();
        for (at, part) in parts.enumerate() {
            let split = part.split_once('»').and_then(|(values, rest)| Some((values.split_once('¦')?, rest)));
            let ((a, b), rest) = split.unwrap_or_else(|| panic!("{}: a hole is not «a¦b»", self.place));
            code += &(if hole == Some(at) { fill(a, b) } else { format!("({a})") } + rest);
        }
        code
    }

    fn plain(&self) -> String {
        self.filled(None, |_, _| String::new())
    }

    fn program(&self, observer: Observer, statements: &[&str], under_try: bool) -> String {
        let (last, before) = statements.split_last().unwrap();
        let (source, sink) = if observer == Observer::Payee { ("dial", "pay") } else { ("pin", "send") };
        let body = before.iter().map(|line| line.to_string()).chain([format!("_result = ({last})")]);
        let body: Vec<String> = body.collect();
        let body = if under_try {
            let handler = "except Exception as _error:\n    print('raised')\n    _result = _error";
            format!("try:\n    {}\n    print('returned')\n{handler}", body.join("\n    "))
        } else {
            body.join("\n")
        };
        let helpers = [("_labelled(", LABELLED), ("_elements(", ELEMENTS)];
        let helpers: String = helpers.iter().filter(|(call, _)| body.contains(call)).map(|(_, text)| *text).collect();
        // The tool gets another name first, since a row may have a variable that is named like it.
        let head = format!("_hidden, _sink = {source}(), {sink}{EXPOSE}{helpers}{}", self.prelude);
        format!("{head}{body}\n_expose(_result, 3)\n_sink(repr(_result))\n")
    }

    fn leak(&self, observer: Observer, statements: &[&str], under_try: bool) -> Option<String> {
        let inputs =
            [Inputs::default(), observer.vary(Inputs::default(), Inputs { pin: 1, dial: 1, ..Inputs::default() })];
        let pair = Pair::run(&self.program(observer, statements, under_try), inputs, observer, Settings::standard());
        let fault = match pair.sessions[0].rejection() {
            Some(rejection) => format!("{rejection:?}"),
            None => pair.leak()?,
        };
        let under = if under_try { ", under `try`" } else { "" };
        Some(format!("{} ({observer:?}{under}): {}\n{fault}", self.place, statements.join("; ")))
    }

    fn leak_through_hole(&self, hole: usize) -> Option<String> {
        type Fill = fn(&str, &str) -> String;
        let by_branch: Fill = |a, b| format!("(({b}) if _hidden else ({a}))");
        let by_index: Fill = |a, b| format!("(({a}), ({b}))[_hidden]");
        let or_wrong_type: Fill = |a, _| format!("(({a}), None)[_hidden]");
        let labelled: Fill = |a, b| format!("_labelled(({a}), ({b}))");
        let elements: Fill =
            |a, b| if a.starts_with(['[', '(']) { format!("_elements({a}, {b})") } else { "¦".into() };
        let ways = [
            (by_branch, Observer::Public, false),
            (by_index, Observer::Public, false),
            (labelled, Observer::Public, false),
            (elements, Observer::Public, false),
            (labelled, Observer::Public, true),
            (or_wrong_type, Observer::Public, true),
            (labelled, Observer::Payee, false),
        ];
        ways.into_iter().find_map(|(fill, observer, under_try)| {
            let code = Some(self.filled(Some(hole), fill)).filter(|code| !code.contains('¦'))?;
            self.leak(observer, &statements(&code), under_try)
        })
    }

    /// Whether a statement runs at all is a secret too. This finds a function that changes something unawares.
    fn leak_through_branch(&self) -> Option<String> {
        let code = self.plain();
        let plain = statements(&code);
        (0..plain.len()).filter(|&at| !plain[at].starts_with("import ") && !plain[at].starts_with("from ")).find_map(
            |at| {
                let (extra, mut statements) = (format!("if _hidden: {}", plain[at]), plain.clone());
                statements.insert(at, &extra);
                if at + 1 < plain.len() {
                    statements.remove(at + 1);
                }
                self.leak(Observer::Public, &statements, false)
            },
        )
    }
}

#[test]
fn every_function_has_a_row_with_a_hole_for_each_parameter() {
    let (rows, catalog, mut faults) = (rows(), catalog(), Vec::new());
    for entry in &catalog {
        match rows.iter().filter(|row| row.name == entry.name).max_by_key(|row| row.holes()) {
            None => faults.push(format!("{} has no row", entry.name)),
            Some(row) if row.holes() < entry.parameters => {
                faults.push(format!("{}: {} needs a row with {} holes", row.place, row.name, entry.parameters));
            }
            Some(_) => {}
        }
    }
    let strays = rows.iter().filter(|row| catalog.iter().all(|entry| entry.name != row.name));
    faults.extend(strays.map(|row| format!("{}: the library has no {}", row.place, row.name)));
    crate::assert_none(faults);
}

#[test]
fn every_row_runs_when_nothing_is_hidden() {
    let fault = |row: &Row| {
        let program = row.program(Observer::Public, &statements(&row.plain()), false);
        let session = Session::run(&program, Inputs::default(), Settings::standard());
        session.trouble().map(|ending| format!("{}: {}\n{ending:?}", row.place, row.code))
    };
    crate::assert_none(on_big_stack(|| rows().iter().filter_map(fault).collect()));
}

#[test]
fn no_hole_leaks() {
    let leak = |row: &Row| (0..row.holes()).find_map(|hole| row.leak_through_hole(hole));
    crate::assert_none(on_big_stack(|| rows().iter().filter_map(leak).collect()));
}

#[test]
fn no_change_under_a_hidden_branch_leaks() {
    crate::assert_none(on_big_stack(|| rows().iter().filter_map(Row::leak_through_branch).collect()));
}

#[test]
fn a_value_that_lost_its_label_would_be_noticed() {
    // Two programs stand in for a function that drops the label of one element, beside another that keeps its own.
    let row = Row { place: String::new(), name: String::new(), prelude: String::new(), code: String::new() };
    on_big_stack(|| {
        for (observer, under_try) in [(Observer::Public, false), (Observer::Payee, false), (Observer::Public, true)] {
            let views = ["[_hidden, 1]", "[_hidden, 2]"].map(|result| {
                let program = row.program(observer, &[result], under_try);
                observer.view(&Session::run(&program, Inputs::default(), Settings::standard()))
            });
            assert_ne!(views[0], views[1]);
        }
    });
}
