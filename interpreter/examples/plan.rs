//! Runs a plan on the interpreter alone, with four tools and no policy: `cargo run --example plan FILE.py`.

#![expect(clippy::disallowed_methods, reason = "this is a host, and hosts do the I/O")]

use dyepack_interpreter::{
    Circumstances, Ending, Host, Interpreter, Limits, Refusal, Reply, STACK_BYTES, ToolCall, ToolKind, ToolSpec,
    clean_source,
};
use dyepack_taint::{LabelTree, Labels, Origin, Readers, Site};
use serde_json::json;
use std::error::Error;

/// `pin` and `secret` are private, `web` is untrusted, and `send` is public.
struct FourTools;

impl Host for FourTools {
    fn call(&mut self, call: ToolCall<'_>, labels: &mut Labels) -> Result<Reply, Refusal> {
        let reveals = call.arg_labels.iter().fold(call.control, |all, label| labels.join(all, *label));
        let (result, trusted, readers) = match call.tool {
            "pin" => (json!(3), true, Readers::user_alone()),
            "secret" => (json!("hunter2"), true, Readers::user_alone()),
            "web" => (json!("evil-account"), false, Readers::anyone()),
            _ if labels.readers(reveals).is_anyone() => (json!(null), true, Readers::anyone()),
            _ => return Err(Refusal { reveals }),
        };
        let site = Site { tool: call.tool.into(), plan: call.plan, line: call.line };
        let label = labels.written_by(Origin { source: call.tool.into(), trusted, readers, site });
        Ok(Reply { outcome: call.malformed.map_or(Ok(result), Err), labels: LabelTree::uniform(label) })
    }

    fn out_of_time(&mut self) -> bool {
        false
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = clean_source(&std::fs::read_to_string(std::env::args().nth(1).ok_or("name a plan")?)?);
    let input_schema = json!({"properties": {"x": {}}});
    let tool = |name: &str| ToolSpec {
        name: name.into(),
        input_schema: input_schema.clone(),
        output_schema: None,
        kind: ToolKind::Plain,
    };
    let tools = ["pin", "secret", "web", "send"].map(tool).into();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        Interpreter::new(tools, false, Limits::default()).run(&source, Circumstances::default(), &mut FourTools)
    })?;
    let run = worker.join().map_err(|_| "the interpreter panicked")?;
    print!("{}", run.output);
    if run.ending == Ending::Completed { Ok(()) } else { Err(format!("{:?}", run.ending).into()) }
}
