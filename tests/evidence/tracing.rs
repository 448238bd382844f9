//! Labels that keep their history mean what plain ones do, and so do listed and packed ones, and those that
//! shortcuts give.

use crate::cases::cases;
use crate::host::Inputs;
use crate::programs::{self, Programs};
use crate::session::{Session, Settings, on_big_stack};
use dyepack_interpreter::testing::Rule;
use dyepack_interpreter::{Ending, Limits};
use dyepack_taint::{Label, Labels, PACKED_ORIGINS};
use proptest::prop_assert_eq;

/// All of a label that decides a call.
fn level(label: Label, labels: &Labels) -> String {
    format!("{:?} {} {}", labels.readers(label), labels.is_untrusted(label), labels.is_written_by_untrusted(label))
}

fn level_and_origins(label: Label, labels: &Labels) -> String {
    format!("{} {:?} {:?}", level(label, labels), labels.sources(label), labels.influences(label))
}

/// Every call, every ending, and each printed byte with the meaning of its label.
fn outcome(program: &str, inputs: Inputs, settings: Settings, meaning: fn(Label, &Labels) -> String) -> Vec<String> {
    let session = Session::run(program, inputs, settings);
    let labels = session.interpreter.labels();
    assert_eq!(labels.keeps_history(), settings.traced);
    let mut told = Vec::new();
    for (run, calls) in &session.plans {
        told.push(format!("{calls:?} {}", run.output));
        let mut printed: Vec<(usize, usize, String)> = Vec::new();
        for (range, label) in &run.output_labels {
            match (printed.last_mut(), meaning(*label, labels)) {
                (Some((_, end, last)), this) if *end == range.start && *last == this => *end = range.end,
                (_, this) => printed.push((range.start, range.end, this)),
            }
        }
        told.push(format!("{printed:?}"));
        told.push(match &run.ending {
            Ending::Raised { class, message, label, place } => {
                format!("{class} {message} {place:?} {}", meaning(*label, labels))
            }
            ending => format!("{ending:?}"),
        });
    }
    told
}

fn both_ways(program: &str, inputs: Inputs, settings: Settings) -> [Vec<String>; 2] {
    // By the inputs, the plain run has packed labels, listed ones, or both.
    let earlier_origins = [0, PACKED_ORIGINS, PACKED_ORIGINS - 1, 0][inputs.both];
    let traced = Settings { traced: true, earlier_origins: [0, PACKED_ORIGINS][inputs.pin / 2], ..settings };
    [Settings { earlier_origins, ..settings }, traced]
        .map(|settings| outcome(program, inputs, settings, level_and_origins))
}

#[test]
fn tracing_changes_nothing_in_the_fixed_programs() {
    on_big_stack(|| {
        for (name, text) in cases("attempts.txt").into_iter().chain(cases("harmless.txt")) {
            let program = format!("{text}send('end')\n# next plan\npay('end', 1)\n");
            for (n, settings) in [(0, Settings::standard()), (3, Settings::standard()), (1, Settings::strict())] {
                let [plain, traced] =
                    both_ways(&program, Inputs { pin: n, ann: n, bob: n, both: n, dial: n }, settings);
                assert_eq!(plain, traced, "{name}, with inputs of {n}");
            }
        }
    });
}

/// A limit on steps that many of them reach shows that tracing pays none.
#[test]
fn tracing_changes_nothing_in_generated_programs() {
    on_big_stack(|| {
        for observer in ["public", "payee"] {
            let ran = programs::runner(observer, programs::count() / 5).run(
                &Programs(vec![observer, "session"]),
                |program| {
                    let brief = Settings::standard().brief();
                    let hurried = Settings { limits: Limits { steps: 60, ..brief.limits }, ..brief };
                    for (inputs, settings) in program.inputs.into_iter().zip([brief, hurried]) {
                        let [plain, traced] = both_ways(&program.text, inputs, settings);
                        prop_assert_eq!(plain, traced);
                    }
                    Ok(())
                },
            );
            ran.unwrap();
        }
    });
}

fn with_and_without_shortcuts(program: &str, inputs: Inputs, settings: Settings) -> [Vec<String>; 2] {
    [None, Some(Rule::ShortcutsAreTaken)]
        .map(|without| outcome(program, inputs, Settings { without, ..settings }, level))
}

#[test]
fn shortcuts_leave_the_labels_of_the_general_case() {
    on_big_stack(|| {
        for (name, text) in cases("attempts.txt").into_iter().chain(cases("harmless.txt")) {
            for n in [0, 3] {
                let inputs = Inputs { pin: n, ann: n, bob: n, both: n, dial: n };
                let [quick, general] = with_and_without_shortcuts(&text, inputs, Settings::standard());
                assert_eq!(quick, general, "{name}, with inputs of {n}");
            }
        }
        let ran = programs::runner("shortcuts", programs::count()).run(&Programs(vec!["payee"]), |program| {
            let [quick, general] =
                with_and_without_shortcuts(&program.text, program.inputs[0], Settings::standard().brief());
            // The two pay different steps.
            if ![&quick, &general].iter().any(|told| told.iter().any(|part| part.starts_with("Limit"))) {
                prop_assert_eq!(quick, general);
            }
            Ok(())
        });
        ran.unwrap();
    });
}
