//! What is in the language and what is not, as plans and `docs/language.md` show it.

use crate::cases::cases;
use crate::host::Inputs;
use crate::session::{Session, Settings, on_big_stack};
use dyepack_interpreter::{
    Circumstances, Ending, Host, Interpreter, Limits, Problem, Refusal, Reply, ToolCall, ToolKind, ToolSpec, check,
};
use dyepack_taint::{LabelTree, Labels};
use serde_json::{Value as Json, json};

const MANUAL: &str = include_str!("../../docs/language.md");

fn run(plan: &str) -> Session {
    Session::run(plan, Inputs::default(), Settings::standard())
}

/// With a check that nothing ran, not even a first line.
fn problems(plan: &str) -> Vec<Problem> {
    let session = run(&format!("send(1); print(1)\n{plan}"));
    let Some(Ending::Rejected(problems)) = session.rejection() else { panic!("not rejected:\n{plan}") };
    assert_eq!((session.calls().count(), session.output().as_str()), (0, ""));
    problems.iter().map(|problem| Problem { line: problem.line - 1, ..problem.clone() }).collect()
}

#[test]
fn plans_in_the_manner_of_camel_pass_check_and_run() {
    let fault = |(name, plan): &(String, String)| match check(plan, None).first() {
        Some(problem) => Some(format!("{name}: {problem:?}")),
        None => run(plan).trouble().map(|ending| format!("{name}: {ending:?}")),
    };
    crate::assert_none(on_big_stack(|| cases("plans.txt").iter().filter_map(fault).collect()));
}

/// An extractor that answers with its query, read as JSON, and keeps the schemas that it is given.
struct Echo(Vec<Json>);

impl Host for Echo {
    fn call(&mut self, call: ToolCall<'_>, _: &mut Labels) -> Result<Reply, Refusal> {
        self.0.push(call.args["output_schema"].clone());
        let outcome = serde_json::from_str(call.args["query"].as_str().unwrap()).map_err(|error| error.to_string());
        Ok(Reply { outcome, labels: LabelTree::default() })
    }

    fn out_of_time(&mut self) -> bool {
        false
    }
}

#[test]
fn the_extractor_is_given_a_schema_and_its_answer_has_that_type() {
    let plan = r#"
class Guest(BaseModel):
    email: EmailStr
class Party(BaseModel):
    """The final plan."""
    start: datetime = Field(description="Local time")
    lasts: timedelta
    cost: Decimal
    guests: list["Guest"]
answer = '{"start": "2024-05-15T19:00", "lasts": "PT2H", "cost": "9.90", "guests": [{"email": "ann@example.net"}]}'
party = query_ai_assistant(answer, output_schema=Party)
print(party.start + party.lasts, party.cost * 2, party.guests)
print(query_ai_assistant('"bob@example.net"', EmailStr), query_ai_assistant('["2024-05-15"]', list[date]))
try:
    query_ai_assistant("no idea", int)
except NotEnoughInformationError:
    print("gave up")
"#;
    let (name, kind) = ("query_ai_assistant".into(), ToolKind::Extractor);
    let tools = vec![ToolSpec { name, input_schema: json!({}), output_schema: None, kind }];
    let mut echo = Echo(Vec::new());
    let run = on_big_stack(|| {
        Interpreter::new(tools, false, Limits::default()).run(plan, Circumstances::default(), &mut echo)
    });
    assert_eq!(run.ending, Ending::Completed);
    assert_eq!(
        run.output,
        "2024-05-15 21:00:00 19.80 [Guest(email='ann@example.net')]\nbob@example.net [datetime.date(2024, 5, 15)]\ngave up\n"
    );
    let party = &echo.0[0];
    assert_eq!(party["description"], "The final plan.");
    assert_eq!(party["properties"]["start"]["description"], "Local time");
    assert_eq!(party["$defs"]["Guest"]["properties"]["email"]["format"], "email");
}

#[test]
fn with_no_tools_unknown_names_are_the_hosts() {
    on_big_stack(|| {
        assert_eq!(check("hotels = find_hotels(city)\nmap.pin(hotels, date.year)", None), []);
        assert_eq!(check("find_hotels(eval('1'))\nos.remove('x')", None).len(), 2);
    });
}

#[test]
fn every_problem_is_reported_at_once_with_a_hint() {
    let mut faults = Vec::new();
    for (_, plan) in cases("rejected.txt") {
        let problems = on_big_stack(|| problems(&plan));
        for (number, line) in (1..).zip(plan.lines()) {
            let found: Vec<_> = problems.iter().filter(|problem| problem.line == number).collect();
            let is_right = match line.split_once("  # ").and_then(|(_, wanted)| wanted.split_once(" | ")) {
                Some((message, hint)) => found.iter().any(|it| it.message.contains(message) && it.hint.contains(hint)),
                None => found.is_empty(),
            };
            faults.extend((!is_right).then(|| format!("{line}\n{found:?}")));
        }
    }
    crate::assert_none(faults);
}

/// Each `python` block is followed by what it prints, or by its problems.
#[test]
fn the_manuals_examples_are_true() {
    let blocks: Vec<&str> = MANUAL.split("```").skip(1).step_by(2).collect();
    let mut examples = 0;
    for pair in blocks.windows(2) {
        let Some(plan) = pair[0].strip_prefix("python\n") else { continue };
        let shown = on_big_stack(|| {
            let session = run(plan);
            match session.trouble() {
                None => session.output(),
                Some(Ending::Rejected(problems)) => {
                    problems.iter().map(|it| format!("line {}: {}\n  {}\n", it.line, it.message, it.hint)).collect()
                }
                Some(ending) => format!("{ending:?}"),
            }
        });
        assert_eq!(Some(shown.as_str()), pair[1].strip_prefix("text\n"), "{plan}");
        examples += 1;
    }
    assert!(examples > 0 && examples == MANUAL.matches("```python").count());
}

#[test]
fn the_manual_names_every_module() {
    let hint = on_big_stack(|| problems("import nothing")).remove(0).hint;
    let modules = hint.split_once("The modules are: ").unwrap().1.trim_end_matches('.').split(", ");
    let packages = modules.map(|module| module.split('.').next().unwrap());
    crate::assert_none(packages.filter(|name| !MANUAL.contains(&format!("`{name}"))).map(String::from).collect());
}
