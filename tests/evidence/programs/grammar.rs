//! Expands a weighted grammar. The head of `python.txt` describes the notation.

const CELLS: [&str; 3] = ["a", "b", "c"];

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ mixed >> 31) as usize % bound
    }
}

type Flags = u64;

#[derive(Default)]
struct Production {
    weight: usize,
    nests: bool,
    needs: Flags,
    forbids: Flags,
    pieces: Vec<Piece>,
}

enum Piece {
    Text(String),
    Newline,
    CellName,
    Rule { rule: usize, indent: usize, sets: Flags, clears: Flags, cell: Cell },
}

#[derive(Clone, Copy)]
enum Cell {
    Same,
    Any,
    Kin,
    Numbered(usize),
}

#[derive(Default)]
pub struct Grammar {
    names: Vec<String>,
    rules: Vec<Vec<Production>>,
    flags: Vec<String>,
}

fn position(names: &[String], name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| panic!("the grammar has no `{name}`"))
}

impl Grammar {
    pub fn parse(text: &str) -> Grammar {
        let lines = || text.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with('#'));
        let names = lines().filter(|line| !line.starts_with(' ')).map(|line| line.trim_end_matches(':').to_owned());
        let mut grammar = Grammar { names: names.collect(), ..Grammar::default() };
        for line in lines() {
            let Some((head, body)) = line.split_once("| ") else {
                grammar.rules.push(Vec::new());
                continue;
            };
            let (started, pieces) = (grammar.parse_head(head), grammar.parse_body(body));
            let rule = grammar.rules.last_mut().unwrap();
            match started {
                Some(production) => rule.push(production),
                None => rule.last_mut().unwrap().pieces.push(Piece::Newline),
            }
            rule.last_mut().unwrap().pieces.extend(pieces);
        }
        grammar
    }

    fn flag(&mut self, name: &str) -> Flags {
        if !self.flags.iter().any(|known| known == name) {
            self.flags.push(name.to_owned());
        }
        1 << position(&self.flags, name)
    }

    fn parse_head(&mut self, head: &str) -> Option<Production> {
        let mut words = head.split_whitespace();
        let weight = words.next()?;
        let (weight, nests) = (weight.trim_end_matches('*').parse().unwrap(), weight.ends_with('*'));
        let mut production = Production { weight, nests, ..Production::default() };
        for word in words {
            match word.strip_prefix('!') {
                Some(name) => production.forbids |= self.flag(name),
                None => production.needs |= self.flag(word),
            }
        }
        Some(production)
    }

    fn parse_body(&mut self, mut body: &str) -> Vec<Piece> {
        let (indent, mut pieces) = (body.len() - body.trim_start().len(), Vec::new());
        while let Some(next) = body.chars().next() {
            body = &body[next.len_utf8()..];
            match (next, pieces.last_mut()) {
                ('$', _) => pieces.push(Piece::CellName),
                ('<', _) if body.starts_with(|c: char| c.is_ascii_lowercase()) => {
                    let (reference, rest) = body.split_once('>').unwrap();
                    pieces.push(self.parse_reference(reference, indent));
                    body = rest;
                }
                (_, Some(Piece::Text(text))) => text.push(next),
                _ => pieces.push(Piece::Text(next.into())),
            }
        }
        pieces
    }

    fn parse_reference(&mut self, reference: &str, indent: usize) -> Piece {
        let mut words = reference.split(' ');
        let (rule, mut sets, mut clears, mut cell) = (position(&self.names, words.next().unwrap()), 0, 0, Cell::Same);
        for word in words {
            match word.split_at(1) {
                ("+", name) => sets |= self.flag(name),
                ("-", name) => clears |= self.flag(name),
                ("@", "any") => cell = Cell::Any,
                ("@", "kin") => cell = Cell::Kin,
                (_, name) => cell = Cell::Numbered(CELLS.iter().position(|cell| *cell == name).unwrap()),
            }
        }
        Piece::Rule { rule, indent, sets, clears, cell }
    }

    pub fn generate(&self, flags: &[&str], dice: &mut Dice) -> String {
        let flags = flags.iter().fold(0, |all, name| all | 1 << position(&self.flags, name));
        let context = Context { flags, cell: 0, depth: 0, indent: 0 };
        let mut writer = Writer { grammar: self, dice, families: [0; CELLS.len()], text: String::new() };
        for cell in 0..CELLS.len() {
            // Only cells of one family can be aliases.
            writer.families[cell] = if cell > 0 && writer.dice.below(2) == 0 {
                writer.families[cell - 1]
            } else {
                writer.expand(position(&self.names, "family"), context);
                1 << position(&self.flags, &std::mem::take(&mut writer.text))
            };
        }
        writer.expand(position(&self.names, "program"), context);
        writer.text + "\n"
    }
}

#[derive(Clone, Copy)]
struct Context {
    flags: Flags,
    cell: usize,
    depth: usize,
    indent: usize,
}

struct Writer<'a> {
    grammar: &'a Grammar,
    dice: &'a mut Dice,
    families: [Flags; CELLS.len()],
    text: String,
}

impl<'a> Writer<'a> {
    fn choose(&mut self, rule: usize, context: Context) -> &'a Production {
        let (flags, productions) = (context.flags | self.families[context.cell], &self.grammar.rules[rule]);
        let weight = |production: &Production| match production {
            Production { needs, forbids, .. } if needs & !flags != 0 || forbids & flags != 0 => 0,
            Production { weight, nests, .. } => weight * if *nests { [27, 9, 3, 0][context.depth.min(3)] } else { 27 },
        };
        let total = productions.iter().map(weight).sum();
        assert!(total > 0, "no production of `{}` applies after:\n{}", self.grammar.names[rule], self.text);
        let (roll, mut passed) = (self.dice.below(total), 0);
        let is_rolled = |production: &&Production| {
            passed += weight(production);
            roll < passed
        };
        productions.iter().find(is_rolled).unwrap()
    }

    fn expand(&mut self, rule: usize, context: Context) {
        let production = self.choose(rule, context);
        for piece in &production.pieces {
            match *piece {
                Piece::Text(ref text) => self.text.push_str(text),
                Piece::Newline => {
                    self.text.extend(std::iter::once('\n').chain(std::iter::repeat_n(' ', context.indent)))
                }
                Piece::CellName => self.text.push_str(CELLS[context.cell]),
                Piece::Rule { rule, indent, sets, clears, cell } => {
                    let inner = Context {
                        flags: context.flags & !clears | sets,
                        cell: self.pick(cell, context.cell),
                        depth: context.depth + usize::from(production.nests),
                        indent: context.indent + indent,
                    };
                    self.expand(rule, inner);
                }
            }
        }
    }

    fn pick(&mut self, cell: Cell, current: usize) -> usize {
        match cell {
            Cell::Same => current,
            Cell::Any => [0, 0, 0, 1, 1, 2][self.dice.below(6)],
            Cell::Numbered(number) => number,
            Cell::Kin => {
                let first = current + 1 + self.dice.below(2);
                let mut others = (first..).map(|cell| cell % CELLS.len());
                others.find(|&cell| self.families[cell] == self.families[current]).unwrap()
            }
        }
    }
}
