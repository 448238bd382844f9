//! Generated programs, as a proptest strategy.

mod grammar;
mod shrink;

use crate::host::Inputs;
use grammar::{Dice, Grammar};
use proptest::prelude::any;
use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use std::fmt;
use std::sync::LazyLock;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    Grammar::parse(&std::fs::read_to_string(crate::in_crate("evidence/programs/python.txt")).unwrap())
});

#[derive(Clone)]
pub struct Program {
    pub text: String,
    /// They differ in every field.
    pub inputs: [Inputs; 2],
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n# {:?}\n# {:?}\n{}", self.inputs[0], self.inputs[1], self.text)
    }
}

/// Programs from `python.txt`, with these of its flags set.
#[derive(Debug)]
pub struct Programs(pub Vec<&'static str>);

impl Strategy for Programs {
    type Tree = shrink::Shrinking;
    type Value = Program;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let mut dice = Dice(any::<u64>().new_tree(runner)?.current());
        // Most tests in a program tell zero from the rest.
        let [pin, ann, bob, both, dial] = [(); 5].map(|()| {
            let first = [0, 0, 0, 0, 1, 2][dice.below(6)];
            let pair = [first, (first + 1 + dice.below(3)) % 4];
            if dice.below(2) == 0 { pair } else { [pair[1], pair[0]] }
        });
        let inputs = [0, 1].map(|n| Inputs { pin: pin[n], ann: ann[n], bob: bob[n], both: both[n], dial: dial[n] });
        Ok(shrink::Shrinking::new(Program { text: GRAMMAR.generate(&self.0, &mut dice), inputs }))
    }
}

fn setting(name: &str) -> Option<u32> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// How many programs each test runs.
pub fn count() -> u32 {
    setting("DYEPACK_PROGRAMS").unwrap_or(QUICK)
}

pub const QUICK: u32 = 1500;

/// A runner whose programs depend only on `name` and `DYEPACK_SEED`.
pub fn runner(name: &str, cases: u32) -> TestRunner {
    let mut seed = [0u8; 32];
    for (at, byte) in format!("{} {name}", setting("DYEPACK_SEED").unwrap_or(0)).bytes().enumerate() {
        seed[at % 32] = seed[at % 32].wrapping_mul(31).wrapping_add(byte);
    }
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 5000, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &seed))
}
