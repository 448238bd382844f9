//! The text library's guards: what each lets through, and what it stops.

use crate::host::Inputs;
use crate::session::{Session, Settings, on_big_stack};
use dyepack_interpreter::{Ending, Limit};

const IMPORTS: &str = "import csv, io, json, re, string, textwrap\n";

fn run(code: &str) -> (Option<Ending>, String) {
    on_big_stack(|| {
        let session = Session::run(&format!("{IMPORTS}{code}\n"), Inputs::default(), Settings::standard());
        (session.trouble().cloned(), session.output())
    })
}

#[track_caller]
fn assert_prints(expression: &str, expected: &str) {
    let code = format!("try:\n    print({expression})\nexcept Exception as error:\n    print(error)");
    assert_eq!(run(&code), (None, format!("{expected}\n")), "{expression}");
}

#[track_caller]
fn assert_reaches(expected: Limit, code: &str) {
    let (ending, _) = run(code);
    assert!(matches!(ending, Some(Ending::Limit { limit, .. }) if limit == expected), "{code}: {ending:?}");
}

#[test]
fn a_regex_that_backtracks_too_much_is_stopped() {
    assert_reaches(Limit::Regex, "re.match(r'(a+)+$', 'a' * 64 + '!')");
}

#[test]
fn one_budget_covers_all_the_starts_and_matches_of_a_call() {
    assert_reaches(Limit::Regex, r"re.search(r'(?=[a-z]*+\d)', 'a' * 20_000)");
    assert_reaches(Limit::Regex, r"re.findall(r'[a-z]*+\d|a', 'a' * 20_000)");
}

#[test]
fn a_regex_that_is_too_large_is_stopped() {
    assert_reaches(Limit::Regex, "re.compile('a' * 300_000)");
    assert_reaches(Limit::Regex, "re.compile('(' * 101 + ')' * 101)");
    assert_reaches(Limit::Regex, "re.match('(){4000000000}', '')");
    assert_prints("re.compile('(' * 100 + 'a' * 200_000 + ')' * 100).groups", "100");
}

#[test]
fn ordinary_regexes_get_through_long_text() {
    assert_prints(r"re.search(r'(?<!q)\bx(?=y)', 'ab ' * 500_000 + 'xy').start()", "1500000");
    assert_prints(r"re.search(r'(\w+)@', 'a' * 200_000)", "None");
    assert_prints("max(m.end() for m in re.finditer('b', 'éb' * 20_000))", "40000");
}

#[test]
fn a_format_string_cannot_reflect() {
    for name in ["__class__", "__name__", "<type>"] {
        let refusal = format!("a format string cannot read the attribute '{name}'");
        assert_prints(&format!("'{{0.{name}}}'.format(int)"), &refusal);
        assert_prints(&format!("'{{a[0].{name}}}'.format_map({{'a': [int]}})"), &refusal);
    }
    assert_prints("'{0.start}'.format(range(3, 4))", "3");
}

#[test]
fn huge_results_are_refused_before_they_are_made() {
    for code in [
        "'a'.center(10**12)",
        "'1'.zfill(10**12)",
        "'\\t'.expandtabs(10**12)",
        "('a' * 10**5).replace('a', 'b' * 10**5)",
        "('a' * 10**5).join(['b'] * 10**5)",
        "bytes(10**12)",
        "format(1, '01000000000000,')",
        "format(1.5, '.1000000000000f')",
        "'%*s' % (10**12, 'a')",
        "'%.*d' % (10**12, 1)",
        "json.dumps([1], indent=10**12)",
        "f = io.StringIO(); f.seek(10**12); f.write('a')",
    ] {
        assert_reaches(Limit::Memory, code);
    }
    assert_prints("len(format(1.5, '.70000f'))", "70002");
}

#[test]
fn deep_json_is_stopped() {
    assert_reaches(Limit::Depth, "json.loads('[' * 100_000)");
    assert_reaches(Limit::Depth, "json.dumps({1}, default=lambda it: [set(it)])");
    assert_prints("len(json.dumps(json.loads('[' * 100 + ']' * 100)))", "200");
}

#[test]
fn a_lone_surrogate_is_an_error_that_says_so() {
    assert_prints("chr(0xD800)", "a string cannot hold the lone surrogate U+D800: use the whole character's code");
    assert_prints(
        r#"json.loads(r'"\ud800 "')"#,
        "A string cannot hold the lone surrogate at: line 1 column 2 (char 1)",
    );
}
