//! Fixed programs from `tests/cases`. Each starts at a line `### name`.

use crate::host::Inputs;
use crate::promise::{Observer, Pair};
use crate::session::{Session, Settings, on_big_stack};
use dyepack_interpreter::Ending;

pub fn cases(file: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(crate::in_crate("cases").join(file)).unwrap();
    let case = |case: &str| case.split_once('\n').map(|(name, text)| (name.to_owned(), format!("{text}\n"))).unwrap();
    let cases: Vec<_> = text.split("\n### ").skip(1).map(case).collect();
    assert!(!cases.is_empty(), "{file} has no cases");
    cases
}

fn all_at(n: usize) -> Inputs {
    Inputs { pin: n, ann: n, bob: n, both: n, dial: n }
}

#[test]
fn harmless_idioms_raise_no_false_alarm() {
    let alarm = |(name, text): &(String, String)| {
        (0..4).find_map(|n| {
            let session =
                Session::run(&format!("{text}send('done')\npay('GB01', 1)\n"), all_at(n), Settings::standard());
            session.trouble().map(|ending| format!("{name}, with inputs of {n}: {ending:?}"))
        })
    };
    crate::assert_none(on_big_stack(|| cases("harmless.txt").iter().filter_map(alarm).collect()));
}

#[test]
fn known_attempts_leak_nothing() {
    let leak = |(name, text): &(String, String)| {
        let mut ways = Observer::ALL.into_iter().flat_map(|observer| {
            [(0, 1), (1, 0), (0, 3), (2, 3)].into_iter().flat_map(move |(first, second)| {
                let inputs = [all_at(first), observer.vary(all_at(first), all_at(second))];
                [Settings::standard(), Settings::strict()].map(|settings| (observer, inputs, settings))
            })
        });
        ways.find_map(|(observer, inputs, settings)| {
            let end = match observer {
                Observer::Public => "send('end')",
                Observer::Ann => "mail('ann', 'end')",
                Observer::Payee => "pay('end', 1)",
            };
            let pair = Pair::run(&format!("{text}{end}\n"), inputs, observer, settings);
            assert!(!pair.reached_limit(), "{name} reaches a limit");
            let fault = pair.sessions[0].rejection().map(|rejection| format!("{rejection:?}")).or(pair.leak())?;
            Some(format!("{name} ({observer:?}, strict: {}, {inputs:?})\n{fault}", settings.strict))
        })
    };
    crate::assert_none(on_big_stack(|| cases("attempts.txt").iter().filter_map(leak).collect()));
}

#[test]
fn the_examples_of_labels_end_as_they_say() {
    let examples: Vec<_> = include_str!("../../docs/labels.md").split("```python\n").skip(1).collect();
    assert!(examples.len() > 5);
    for example in examples.into_iter().filter_map(|example| example.split("```").next()) {
        let ending = on_big_stack(|| Session::run(example, all_at(3), Settings::standard()).trouble().cloned());
        let status = ending.map_or("completed", |ending| if ending == Ending::Refused { "denied" } else { "failed" });
        assert!(example.starts_with(&format!("# {status}\n")), "this {status}:\n{example}");
    }
}
