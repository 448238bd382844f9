//! The command line's shape.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, Command, value_parser};
use dyepack::{Clock, Mode};
use std::path::PathBuf;

const EXIT_CODES: &str = "Exit codes: 0 completed, 1 the plan raised an error, 2 wrong usage or a bad file, 3 denied,
4 needs approval, 5 limit reached, 6 rejected.";

pub fn command() -> Command {
    let file =
        |id: &'static str, name: &'static str| Arg::new(id).value_name(name).value_parser(value_parser!(PathBuf));
    let plan = file("plan", "PLAN.py").required(true).help("The plan, or - for standard input");
    let policy = file("policy", "POLICY.toml").long("policy").help("Which tools exist, and what may flow to them");
    let tools = file("tools", "TOOLS.json").long("tools").help("Scripted tools");
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print the report as one JSON object");
    let modes = PossibleValuesParser::new(["standard", "strict", "monitor"]).map(|mode| match mode.as_str() {
        "standard" => Mode::Standard,
        "monitor" => Mode::Monitor,
        _ => Mode::Strict,
    });

    let run = Command::new("run").about("Run a plan, and check each of its calls against the policy").args([
        plan.clone(),
        policy.clone().required(true),
        tools.clone(),
        Arg::new("mode").long("mode").value_name("MODE").value_parser(modes).help("Override the policy's mode"),
        Arg::new("request")
            .long("request")
            .value_name("TEXT")
            .allow_hyphen_values(true)
            .help("What the user asked for; no decision depends on it"),
        Arg::new("now")
            .long("now")
            .value_name("ISO_TIME")
            .value_parser(value_parser!(Clock))
            .help("Pin the plan's clock; a time with no offset is UTC"),
        json.clone(),
    ]);
    let check = Command::new("check")
        .about("List all that keeps a plan from running, and run nothing")
        .args([plan, policy, tools, json]);

    Command::new("dyepack")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Runs the plans that AI agents write, with a provenance label on every value")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([run.after_help(EXIT_CODES), check.after_help(EXIT_CODES)])
}
