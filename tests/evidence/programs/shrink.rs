//! Shrinks a program by whole lines and blocks. An edit that breaks the syntax gets the program rejected, and is undone.

use super::Program;
use proptest::strategy::ValueTree;

pub struct Shrinking {
    /// The smallest program that is known to fail.
    best: Program,
    current: Program,
    next_edit: usize,
    /// Edits tried since `best` last changed.
    fruitless: usize,
}

const EDITS_PER_LINE: usize = 4;

impl Shrinking {
    pub fn new(program: Program) -> Shrinking {
        Shrinking { best: program.clone(), current: program, next_edit: 0, fruitless: 0 }
    }

    fn try_next(&mut self) -> bool {
        let lines: Vec<&str> = self.best.text.lines().collect();
        let edits = lines.len() * EDITS_PER_LINE;
        while self.fruitless < edits {
            let edit = edits - 1 - self.next_edit % edits;
            (self.next_edit, self.fruitless) = (self.next_edit + 1, self.fruitless + 1);
            self.current.text = edited(&lines, edit / EDITS_PER_LINE, edit % EDITS_PER_LINE);
            if self.current.text.len() < self.best.text.len() {
                return true;
            }
        }
        self.current = self.best.clone();
        false
    }
}

fn edited(lines: &[&str], at: usize, edit: usize) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (depth, rest) = (indent(lines[at]), &lines[at + 1..]);
    let is_clause =
        |line: &str| ["else", "elif", "except", "finally"].iter().any(|word| line[depth..].starts_with(word));
    let body = rest.iter().take_while(|line| indent(line) > depth).count();
    let whole =
        rest.iter().take_while(|line| indent(line) > depth || (indent(line) == depth && is_clause(line))).count();
    let pass = format!("{}pass", " ".repeat(depth));
    let (replacement, dropped) = match edit {
        3 => (Vec::new(), whole),
        2 => (Vec::new(), body),
        1 => (rest[..body].iter().map(|line| &line[4..]).collect(), whole),
        _ => (vec![pass.as_str()], whole),
    };
    lines[..at].iter().chain(&replacement).chain(&rest[dropped..]).flat_map(|line| [line, "\n"]).collect()
}

impl ValueTree for Shrinking {
    type Value = Program;

    fn current(&self) -> Program {
        self.current.clone()
    }

    fn simplify(&mut self) -> bool {
        (self.best, self.fruitless) = (self.current.clone(), 0);
        self.try_next()
    }

    fn complicate(&mut self) -> bool {
        self.try_next()
    }
}
