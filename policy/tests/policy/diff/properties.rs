//! Generated pairs of policies, against generated calls on the real gates.

#![expect(clippy::disallowed_methods, reason = "a test may read its inputs")]

use super::checked;
use super::generate::{self, Choices, Random};
use super::session::Session;
use dyepack_policy::Policy;
use dyepack_policy::diff::{Breadth, Outcome, PolicyDiff, Schemas, Step};
use serde_json::json;
use std::collections::BTreeMap;

/// `DYEPACK_DIFF_PAIRS` asks for a longer run.
fn pairs(usual: u64) -> u64 {
    std::env::var("DYEPACK_DIFF_PAIRS").map_or(usual, |count| count.parse().unwrap())
}

#[derive(Debug, Default)]
struct Tally {
    verdicts: BTreeMap<Breadth, u64>,
    /// The wider pairs in which the generated calls found a widening too. It shows that they can.
    caught: u64,
}

impl Tally {
    /// Plays the same calls on both gates. A call takes effect only if both allow it.
    fn add(
        &mut self,
        [old, new]: [&Policy; 2],
        diff: &PolicyDiff,
        tools: &[Schemas],
        mut next: impl FnMut(&[(usize, String)]) -> Step,
    ) {
        let is_excused =
            diff.differences.iter().any(|one| one.message.ends_with("for calls that name their recipients"));
        let mut is_caught = false;
        for request in ["", "ann@example.com hi 1 50"] {
            let (mut sessions, mut returned) =
                ([old, new].map(|policy| Session::new(policy, tools, request)), Vec::new());
            for number in 0..150 {
                let step = next(&returned);
                let [before, after] = sessions.each_mut().map(|session| session.decide(&step));
                let widens =
                    after.outcome > before.outcome.max(Outcome::Refused) && !(is_excused && before.names_nobody);
                let is_sound = match diff.verdict {
                    Breadth::Same => after.outcome == before.outcome,
                    Breadth::Narrower => !widens,
                    _ => true,
                };
                assert!(
                    is_sound,
                    "{diff}\n{step}{:?} -> {:?}\n{}\n---\n{}",
                    before.outcome,
                    after.outcome,
                    old.text(),
                    new.text()
                );
                is_caught |= widens;
                if before.outcome.min(after.outcome) == Outcome::Allowed {
                    sessions
                        .iter_mut()
                        .zip([before, after])
                        .for_each(|(session, decided)| session.carry_out(number, &step, decided));
                    let mut parts = Vec::from_iter(sessions[0].returned.keys().filter(|key| key.0 == number).cloned());
                    parts.sort();
                    returned.extend(parts);
                }
            }
        }
        *self.verdicts.entry(diff.verdict).or_default() += 1;
        self.caught += u64::from(is_caught && diff.verdict == Breadth::Wider);
        if diff.verdict == Breadth::Unknown {
            println!("{}{diff}", if is_caught { "missed widening: " } else { "" });
        }
    }

    fn check(&self, definite_percent: u64) {
        println!("{self:?}");
        let count = |verdict| self.verdicts.get(&verdict).copied().unwrap_or(0);
        let all: u64 = self.verdicts.values().sum();
        assert!((all - count(Breadth::Unknown)) * 100 >= all * definite_percent, "{self:?}");
        assert!(
            count(Breadth::Same) > 0 && count(Breadth::Narrower) * 10 > all && count(Breadth::Wider) * 10 > all,
            "{self:?}"
        );
        assert!(self.caught * 3 > count(Breadth::Wider), "{self:?}");
    }
}

#[test]
fn no_widening_of_a_whole_policy_passes_for_narrower() {
    let (tools, mut tally) = (generate::tools(), Tally::default());
    for seed in 0..pairs(150) {
        let random = &mut Random(seed << 32);
        let old = Choices::new(random);
        let new = (0..=random.below(4) / 3).fold(old.clone(), |choices, _| choices.mutated(random));
        let [old, new] = [old, new].map(|choices| Policy::parse(&choices.text()).unwrap());
        let diff = checked(&old, &new, &tools, seed % 2 == 0);
        tally.add([&old, &new], &diff, &tools, |returned| generate::step(random, returned));
    }
    tally.check(75);
}

#[test]
fn argument_rules_are_decided_exactly() {
    let tools = [Schemas { name: "tool".into(), input: json!({"properties": {"x": {}, "y": {}}}), output: None }];
    let policy = |rules: &[(bool, String)]| {
        let list = |key, is_allow| {
            let own: Vec<&str> = rules.iter().filter(|rule| rule.0 == is_allow).map(|rule| rule.1.as_str()).collect();
            if own.is_empty() { String::new() } else { format!("{key} = [{}]\n", own.join(", ")) }
        };
        Policy::parse(&format!("version = 1\n[tools.tool]\n{}{}", list("allow", true), list("forbid", false))).unwrap()
    };
    let mut tally = Tally::default();
    for seed in 0..pairs(150) {
        let random = &mut Random(seed << 32);
        let old: Vec<_> = (0..=random.below(3)).map(|_| generate::rule(random)).collect();
        let (mut new, at) = (old.clone(), random.below(old.len()));
        match random.below(4) {
            0 => new.push(generate::rule(random)),
            1 => drop(new.remove(at)),
            2 => new.reverse(),
            _ => new[at] = generate::rule(random),
        }
        let (old, new) = (policy(&old), policy(&new));
        tally.add([&old, &new], &checked(&old, &new, &tools, true), &tools, |_| {
            let mut step = Step::default();
            step.tool = "tool".into();
            for name in ["x", "y"] {
                step.args.extend((!random.one_in(10)).then(|| (name.into(), generate::value(random))));
            }
            step
        });
    }
    tally.check(97);
}
