//! The table of labels obeys the laws of a lattice, and agrees with a model that keeps every set in full.
#![cfg(test)]

use dyepack_taint::{Label, Labels, Origin, PACKED_ORIGINS, Packed, Readers, Site};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use std::collections::BTreeSet;

const NAMES: [&str; 4] = ["ann", "bob", "cy", "dee"];
/// One bit for each name, and one for everybody else.
const ANYONE: u8 = 0b11111;
/// Far more than fit in a flat set.
const ORIGINS: u32 = 120;

#[derive(Clone, Debug, PartialEq)]
struct Model {
    sources: BTreeSet<u32>,
    /// Never one of the sources.
    influences: BTreeSet<u32>,
    readers: u8,
    written_by_untrusted: bool,
    untrusted: bool,
}

impl Model {
    fn clean() -> Model {
        let (sources, influences) = Default::default();
        Model { sources, influences, readers: ANYONE, written_by_untrusted: false, untrusted: false }
    }

    fn of(label: Label, labels: &Labels) -> Model {
        let lines = |origins: Vec<&Origin>| origins.iter().map(|origin| origin.site.line).collect();
        let names = NAMES.iter().chain(&["a stranger"]).enumerate();
        Model {
            sources: lines(labels.sources(label)),
            influences: lines(labels.influences(label)),
            readers: names.map(|(bit, name)| u8::from(labels.readers(label).contains(name)) << bit).sum(),
            written_by_untrusted: labels.is_written_by_untrusted(label),
            untrusted: labels.is_untrusted(label),
        }
    }

    fn origins(&self) -> BTreeSet<u32> {
        &self.sources | &self.influences
    }

    fn join(&self, other: &Model) -> Model {
        let sources = &self.sources | &other.sources;
        Model {
            influences: &(&self.influences | &other.influences) - &sources,
            sources,
            readers: self.readers & other.readers,
            written_by_untrusted: self.written_by_untrusted || other.written_by_untrusted,
            untrusted: self.untrusted || other.untrusted,
        }
    }

    fn steered(&self) -> Model {
        Model { sources: BTreeSet::new(), influences: self.origins(), written_by_untrusted: false, ..*self }
    }

    fn computed(&self) -> Model {
        Model { sources: self.origins(), influences: BTreeSet::new(), written_by_untrusted: self.untrusted, ..*self }
    }

    fn covers(&self, low: &Model) -> bool {
        self.readers & !low.readers == 0 && self.untrusted >= low.untrusted
    }
}

fn origin(line: u32, trusted: bool, readers: Readers) -> Origin {
    Origin {
        source: format!("source {line}").into(),
        trusted,
        readers,
        site: Site { tool: "tool".into(), plan: 0, line },
    }
}

/// Most origins leave most readers in, so that large joins still differ in their readers.
fn written(line: u32, labels: &mut Labels) -> (Label, Model) {
    let trusted = !line.is_multiple_of(3);
    let readers = if line < 16 { line as u8 } else { [ANYONE, 15, 15, 7][line as usize % 4] };
    let names = NAMES.into_iter().enumerate().filter(|(bit, _)| readers >> bit & 1 == 1).map(|(_, name)| name);
    let label = labels.written_by(origin(
        line,
        trusted,
        if readers == ANYONE { Readers::anyone() } else { Readers::only(names) },
    ));
    let model = Model {
        sources: [line].into(),
        readers,
        written_by_untrusted: !trusted,
        untrusted: !trusted,
        ..Model::clean()
    };
    (label, if trusted && readers == ANYONE { Model::clean() } else { model })
}

#[derive(Clone, Debug)]
enum Step {
    /// Joins these origins one by one, as a loop would.
    Gather(Vec<u32>),
    Join(Index, Index),
    Steer(Index),
    Compute(Index),
    KeepSecrecy(Index),
    KeepDistrust(Index),
}

/// A step among the origins from `first` up to `end`.
fn step(first: u32, end: u32) -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => vec(first..end, 1..4).prop_map(Step::Gather),
        1 => vec(if end > 16 { 16 } else { first }..end, 0..200).prop_map(Step::Gather),
        8 => any::<(Index, Index)>().prop_map(|(a, b)| Step::Join(a, b)),
        2 => any::<Index>().prop_map(Step::Steer),
        1 => any::<Index>().prop_map(Step::Compute),
        1 => any::<Index>().prop_map(Step::KeepSecrecy),
        1 => any::<Index>().prop_map(Step::KeepDistrust),
    ]
}

fn take(step: &Step, made: &[(Label, Model)], labels: &mut Labels) -> (Label, Model) {
    match step {
        Step::Gather(lines) => lines.iter().fold((Label::CLEAN, Model::clean()), |all, &line| {
            let one = written(line, labels);
            (labels.join(all.0, one.0), all.1.join(&one.1))
        }),
        Step::Join(a, b) => (labels.join(a.get(made).0, b.get(made).0), a.get(made).1.join(&b.get(made).1)),
        Step::Steer(a) => (labels.steered(a.get(made).0), a.get(made).1.steered()),
        Step::Compute(a) => (labels.computed(a.get(made).0), a.get(made).1.computed()),
        Step::KeepSecrecy(a) => {
            let model = Model { untrusted: false, ..a.get(made).1.steered() };
            (labels.secrecy_of(a.get(made).0), if model.readers == ANYONE { Model::clean() } else { model })
        }
        Step::KeepDistrust(a) => {
            let model = Model { readers: ANYONE, ..a.get(made).1.steered() };
            (labels.distrust_of(a.get(made).0), if model.untrusted { model } else { Model::clean() })
        }
    }
}

/// Checks `law` on tables that random steps have filled.
fn for_tables(law: impl Fn(&mut Labels, &[(Label, Model)])) {
    let config = Config { cases: 48, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    // With few origins, most labels are packed.
    let few = (0..8u32).prop_flat_map(|first| vec(step(first, first + PACKED_ORIGINS as u32 + 1), 2..80));
    let result = runner.run(&prop_oneof![vec(step(0, ORIGINS), 2..80), few], |steps| {
        let (mut labels, mut made) = (Labels::new(), vec![(Label::CLEAN, Model::clean())]);
        for step in &steps {
            made.push(take(step, &made, &mut labels));
        }
        law(&mut labels, &made);
        Ok(())
    });
    result.unwrap();
}

fn for_triples(law: impl Fn(&mut Labels, [Label; 3])) {
    for_tables(|labels, made| made.windows(3).for_each(|three| law(labels, [three[0].0, three[1].0, three[2].0])));
}

/// Large sets are not interned, so equal labels may have different ids.
#[track_caller]
fn assert_same(a: Label, b: Label, labels: &Labels) {
    assert_eq!(Model::of(a, labels), Model::of(b, labels));
}

#[test]
fn the_table_agrees_with_the_model() {
    let largest = std::cell::Cell::new(0);
    for_tables(|labels, made| {
        for (label, model) in made {
            assert_eq!(Model::of(*label, labels), *model);
            assert_eq!(label.is_clean(), *model == Model::clean());
            made.iter().for_each(|low| assert_eq!(labels.covers(*label, low.0), model.covers(&low.1)));
            largest.set(largest.get().max(model.origins().len()));
        }
    });
    assert!(largest.get() > 64, "no set was large enough to be flattened");
}

#[test]
fn the_plain_answers_are_the_table_s() {
    let answered = std::cell::Cell::new(0);
    for_triples(|labels, [a, b, _]| {
        let origins = |label| Model::of(label, labels).origins();
        assert!(!a.plainly_holds(b) || labels.covers(a, b) && origins(a).is_superset(&origins(b)));
        assert_eq!(labels.join_often_listed(a, b), labels.join(a, b));
        // Only a packed label plainly holds itself.
        if a.plainly_holds(a) && b.plainly_holds(b) {
            assert_eq!(Packed::join(a, b), labels.join(a, b));
            assert_eq!((Packed::steered(a), Packed::computed(a)), (labels.steered(a), labels.computed(a)));
            assert_eq!(Packed::holds(a, b), a.plainly_holds(b));
            answered.set(answered.get() + 1);
        } else {
            assert!(!labels.are_all_packed());
        }
    });
    assert!(answered.get() > 100, "hardly any label was packed");
}

#[test]
fn join_is_commutative() {
    for_triples(|labels, [a, b, _]| assert_same(labels.join(a, b), labels.join(b, a), labels));
}

#[test]
fn join_is_associative() {
    for_triples(|labels, [a, b, c]| {
        let (left, right) = (labels.join(a, b), labels.join(b, c));
        assert_same(labels.join(left, c), labels.join(a, right), labels);
    });
}

#[test]
fn join_is_idempotent_and_clean_is_its_identity() {
    for_triples(|labels, [a, b, _]| {
        assert_eq!([labels.join(a, a), labels.join(a, Label::CLEAN), labels.join(Label::CLEAN, a)], [a; 3]);
        let both = labels.join(a, b);
        assert_same(labels.join(both, b), both, labels);
    });
}

#[test]
fn covers_is_a_preorder_in_which_join_is_the_least_upper_bound() {
    for_tables(|labels, made| {
        for (a, b) in made.iter().map(|a| a.0).zip(made.iter().skip(1).map(|b| b.0)) {
            let both = labels.join(a, b);
            assert!(labels.covers(a, a) && labels.covers(both, a) && labels.covers(both, b));
            for &(c, _) in made {
                assert_eq!(labels.covers(c, both), labels.covers(c, a) && labels.covers(c, b));
                assert!(!(labels.covers(a, b) && labels.covers(b, c)) || labels.covers(a, c));
            }
        }
    });
}

#[test]
fn steered_and_computed_keep_the_level_and_distribute_over_join() {
    for_triples(|labels, [a, b, _]| {
        let forms: [fn(&mut Labels, Label) -> Label; 2] = [Labels::steered, Labels::computed];
        for form in forms {
            let (both, of_a, of_b) = (labels.join(a, b), form(labels, a), form(labels, b));
            assert!(labels.covers(a, of_a) && labels.covers(of_a, a));
            assert_same(form(labels, both), labels.join(of_a, of_b), labels);
            for inner in forms {
                let first = inner(labels, a);
                assert_same(form(labels, first), of_a, labels);
            }
        }
    });
}

#[test]
fn secrecy_and_distrust_together_make_up_a_label() {
    for_triples(|labels, [a, ..]| {
        let (secrecy, distrust) = (labels.secrecy_of(a), labels.distrust_of(a));
        assert!(!labels.is_untrusted(secrecy) && labels.readers(distrust).is_anyone());
        assert_same(labels.join(secrecy, distrust), labels.steered(a), labels);
    });
}

type Turn = fn(&mut Labels, Label, Label) -> Label;

/// The table's size after `rounds` loops over so many senders, in each turn of which `turn` makes the next total.
fn bytes_after(senders: u32, rounds: u32, turn: Turn) -> usize {
    let (mut labels, mut total) = (Labels::new(), Label::CLEAN);
    for line in (0..rounds).flat_map(|_| 0..senders) {
        let one = labels.written_by(origin(line, false, Readers::only([format!("sender {line}")])));
        total = turn(&mut labels, total, one);
    }
    assert_eq!(Model::of(total, &labels).origins().len(), senders as usize);
    labels.bytes()
}

const TURNS: [Turn; 2] = [Labels::join, |labels, total, one| {
    let control = labels.steered(one);
    let steered = labels.join(total, control);
    labels.computed(steered)
}];

#[test]
fn joining_many_senders_takes_linear_memory() {
    for turn in TURNS {
        let (few, many) = (bytes_after(2000, 1, turn), bytes_after(16_000, 1, turn));
        assert!(many < few * 10, "{few} bytes grew to {many} for eight times the senders");
    }
}

#[test]
fn joining_the_same_senders_again_stops_taking_memory() {
    for turn in TURNS {
        assert_eq!(bytes_after(300, 10, turn), bytes_after(300, 40, turn));
    }
}
