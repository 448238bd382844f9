//! The `dyepack` command.

mod arguments;

use clap::ArgMatches;
use dyepack::{Clock, Error, Mode, Plan, Policy, Report, Session, Status, Tools, printable};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Wrong usage, or a file that cannot be used.
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    // A panic's message may quote a plan's data.
    std::panic::set_hook(Box::new(|panic| complain(&format!("internal error: {panic}\n"))));
    ExitCode::from(match arguments::command().try_get_matches() {
        Ok(matches) => matches.subcommand().map_or(BAD_INPUT, |(name, arguments)| execute(name, arguments)),
        Err(usage) if usage.use_stderr() => {
            complain(&usage.to_string());
            BAD_INPUT
        }
        Err(help) => print(&help.to_string(), 0),
    })
}

fn execute(command: &str, arguments: &ArgMatches) -> u8 {
    let report = match report(command, arguments) {
        Ok(report) => report,
        Err(error) => {
            complain(&format!("error: {error}\n"));
            return BAD_INPUT;
        }
    };
    let code = report.status.exit_code();
    let code = if arguments.get_flag("json") {
        print(&(report.to_json() + "\n"), code)
    } else if command == "check" && report.status == Status::Completed {
        print("accepted\n", code)
    } else {
        let code = print(&printable(&report.output), code);
        complain(&report.explain());
        code
    };
    // The process is about to end, which frees a large report faster than dropping it would.
    std::mem::forget(report);
    code
}

fn report(command: &str, arguments: &ArgMatches) -> Result<Report, Error> {
    let path = |id| arguments.get_one::<PathBuf>(id);
    let policy = path("policy").map(Policy::load).transpose()?;
    let tools = path("tools").map(Tools::load).transpose()?;
    let plan = match path("plan").filter(|path| path.as_os_str() != "-") {
        Some(path) => Plan::load(path)?,
        None => Plan::read("<stdin>", io::stdin().lock())?,
    };
    match (command, policy) {
        ("run", Some(mut policy)) => {
            if let Some(&mode) = arguments.get_one::<Mode>("mode") {
                policy = policy.with_mode(mode);
            }
            let mut session = Session::new(policy, tools.unwrap_or_default())?;
            if let Some(&clock) = arguments.get_one::<Clock>("now") {
                session.set_clock(clock);
            }
            Ok(session.run(plan))
        }
        (_, policy) => dyepack::check(plan, policy, tools),
    }
}

/// Writes to standard output, and gives the code to exit with. A reader that has left is no fault.
fn print(text: &str, code: u8) -> u8 {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            complain(&format!("error: cannot write to standard output: {error}\n"));
            if code == 0 { BAD_INPUT } else { code }
        }
        _ => code,
    }
}

fn complain(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = io::stderr().write_all(printable(text).as_bytes());
}
