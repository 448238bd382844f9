//! Turns a pattern's tree into steps for the matcher. A program is never much longer than its pattern.

use super::class::Class;
use super::parse::{Anchor, Node, Times, UNBOUNDED};
use compact_str::CompactString;

/// The slot that holds the group that closed last. The slots after it hold the start and end of each group.
pub const LAST_GROUP: usize = 0;

pub fn start_slot(group: usize) -> usize {
    1 + 2 * group
}

pub enum Step {
    Text(CompactString),
    One(Box<Class>),
    /// A repeat of one character, which needs no more than one entry on the trail.
    Run(Box<Class>, Times),
    Anchor(Anchor),
    /// Goes on, and failing that, goes there.
    Fork(usize),
    Jump(usize),
    Open(usize),
    Close(usize),
    Reference {
        group: usize,
        flags: u32,
    },
    UnlessGroup {
        group: usize,
        then: usize,
    },
    /// Clears a loop's two slots: its count, and where its last optional round began.
    StartLoop(usize),
    /// Chooses between `exit` and another round. An optional round starts at the next step, a required one after it.
    Loop {
        slot: usize,
        times: Times,
        exit: usize,
    },
    OptionalRound(usize),
    /// Notes the height of the trail and the position, in two slots.
    Mark(usize),
    /// Forgets the choices made since a mark.
    Commit(usize),
    Rewind(usize),
    Back(usize),
    Fail,
    Succeed,
}

pub struct Program {
    pub steps: Vec<Step>,
    pub slots: usize,
    /// The ASCII characters that a match may start with. None, if it may be empty.
    pub first: Option<[bool; 128]>,
    /// Whether it can match only at the very start.
    pub anchored: bool,
    /// The step of an endless run with which every match starts. An attempt that fails has then tried all that an
    /// attempt from later in the run could.
    pub leading_run: Option<usize>,
}

impl Program {
    pub fn new(tree: Node, groups: usize, refers_back: bool) -> Program {
        let mut bits = 0;
        let first = consumes(&tree, &mut bits).then(|| std::array::from_fn(|byte| bits >> byte & 1 == 1));
        let mut program =
            Program { steps: Vec::new(), slots: start_slot(groups + 1), first, anchored: false, leading_run: None };
        program.emit(tree);
        program.steps.push(Step::Succeed);
        match program.steps.iter().enumerate().find(|(_, step)| !matches!(step, Step::Open(_))) {
            Some((_, Step::Anchor(Anchor::Start))) => program.anchored = true,
            Some((at, Step::Run(_, Times { max: UNBOUNDED, .. }))) if !refers_back => program.leading_run = Some(at),
            _ => {}
        }
        program
    }

    /// Leaves room for a step whose target is not yet known.
    fn gap(&mut self) -> usize {
        self.steps.push(Step::Fail);
        self.steps.len() - 1
    }

    /// Fills a gap with a step that leads to the next one to be added.
    fn fill(&mut self, gap: usize, step: impl FnOnce(usize) -> Step) {
        let here = self.steps.len();
        if let Some(place) = self.steps.get_mut(gap) {
            *place = step(here);
        }
    }

    fn two_slots(&mut self, step: fn(usize) -> Step) -> usize {
        self.steps.push(step(self.slots));
        self.slots += 2;
        self.slots - 2
    }

    fn emit(&mut self, node: Node) {
        let last = match node {
            Node::Letter(letter) => Step::Text([letter].into_iter().collect()),
            Node::Set(class) => Step::One(class.into()),
            Node::Anchor(anchor) => Step::Anchor(anchor),
            Node::Reference { group, flags } => Step::Reference { group, flags },
            Node::Sequence(items) => return self.sequence(items),
            Node::Choice(choices) => return self.choice(choices),
            Node::Repeat(times, body) => return self.repeat(times, *body),
            Node::Group(group, body) => {
                self.steps.push(Step::Open(group));
                self.emit(*body);
                Step::Close(group)
            }
            Node::Atomic(body) => {
                let mark = self.two_slots(Step::Mark);
                self.emit(*body);
                Step::Commit(mark)
            }
            Node::Look { wanted, back, body } => {
                let (mark, escape) = (self.two_slots(Step::Mark), (!wanted).then(|| self.gap()));
                self.steps.extend((back > 0).then_some(Step::Back(back)));
                self.emit(*body);
                self.steps.extend([Step::Commit(mark), if wanted { Step::Rewind(mark) } else { Step::Fail }]);
                return escape.into_iter().for_each(|escape| self.fill(escape, Step::Fork));
            }
            Node::IfGroup(group, branches) => {
                let ([yes, no], test) = (*branches, self.gap());
                self.emit(yes);
                let exit = self.gap();
                self.fill(test, |then| Step::UnlessGroup { group, then });
                self.emit(no);
                return self.fill(exit, Step::Jump);
            }
        };
        self.steps.push(last);
    }

    fn sequence(&mut self, items: Vec<Node>) {
        let mut after_letter = false;
        for item in items {
            let joins = std::mem::replace(&mut after_letter, matches!(item, Node::Letter(_)));
            match (item, self.steps.last_mut()) {
                (Node::Letter(letter), Some(Step::Text(text))) if joins => text.push(letter),
                (item, _) => self.emit(item),
            }
        }
    }

    fn choice(&mut self, mut choices: Vec<Node>) {
        let (last, mut exits) = (choices.pop(), Vec::new());
        for choice in choices {
            let fork = self.gap();
            self.emit(choice);
            exits.push(self.gap());
            self.fill(fork, Step::Fork);
        }
        last.into_iter().for_each(|last| self.emit(last));
        exits.into_iter().for_each(|exit| self.fill(exit, Step::Jump));
    }

    fn repeat(&mut self, times: Times, body: Node) {
        match body {
            Node::Letter(letter) => self.steps.push(Step::Run(Class::of(letter, 0).into(), times)),
            Node::Set(class) => self.steps.push(Step::Run(class.into(), times)),
            _ if times == (Times { min: 0, max: 1, lazy: false }) => {
                let fork = self.gap();
                self.emit(body);
                self.fill(fork, Step::Fork);
            }
            _ => {
                let (slot, head) = (self.two_slots(Step::StartLoop), self.gap());
                self.steps.push(Step::OptionalRound(slot));
                self.emit(body);
                self.steps.push(Step::Jump(head));
                self.fill(head, |exit| Step::Loop { slot, times, exit });
            }
        }
    }
}

/// Adds the ASCII characters that `node` may start with, and says whether it must take at least one character.
fn consumes(node: &Node, first: &mut u128) -> bool {
    let mut all = |nodes: &[Node]| nodes.iter().filter(|node| !consumes(node, first)).count() == 0;
    let members = match node {
        Node::Letter(letter) => 1u128.checked_shl(*letter as u32).unwrap_or(0),
        Node::Set(class) => class.ascii_members(),
        Node::Anchor(_) | Node::Look { .. } => return false,
        Node::Choice(choices) => return all(choices),
        Node::IfGroup(_, branches) => return all(&**branches),
        Node::Sequence(items) => return items.iter().any(|item| consumes(item, first)),
        Node::Group(_, body) | Node::Atomic(body) => return consumes(body, first),
        Node::Repeat(times, body) => return consumes(body, first) && times.min > 0,
        Node::Reference { .. } => {
            *first = u128::MAX;
            return false;
        }
    };
    *first |= members;
    true
}
