//! Calls to tools: the only way out of a plan.

mod incoming;
mod outgoing;
mod response;

pub use response::{HEADERS, RESPONSE};

use crate::error::{Cause, Res};
use crate::library::exceptions::{NOT_ENOUGH_INFORMATION_ERROR, TOOL_ERROR};
use crate::library::{kinds, schema};
use crate::value::{Args, Behaviour, Type, Value};
use crate::vm::Vm;
use crate::{Limit, ToolCall, ToolKind, ToolSpec};
use dyepack_taint::Label;
use serde_json::{Map, Value as Json};

const EXTRACTOR_PARAMETERS: [&str; 2] = ["query", "output_schema"];

/// The tools whose names start with this one and a dot.
pub struct Toolbox(pub String);

impl Behaviour for Toolbox {
    fn ty(&self) -> &'static Type {
        &kinds::MODULE
    }

    fn repr(&self, _: &mut Vm) -> Res<String> {
        Ok(format!("<module '{}'>", self.0))
    }

    fn is_container(&self) -> bool {
        true
    }

    fn attribute(&self, vm: &mut Vm, name: &str) -> Res<Option<Value>> {
        let found = vm.tools.iter().position(|tool| tool.name.split_once('.') == Some((&self.0, name)));
        Ok(found.map(|tool| Value::Tool(Label::CLEAN, tool)))
    }
}

/// The arguments by name, and why that is not all of them.
fn name_arguments<'a>(tool: &'a ToolSpec, args: Args<'a>) -> (Vec<(&'a str, &'a Value)>, Option<String>) {
    let parameters: Vec<&str> = match (tool.kind, tool.input_schema.get("properties")) {
        (ToolKind::Extractor, _) => EXTRACTOR_PARAMETERS.into(),
        (_, Some(Json::Object(properties))) => properties.keys().map(String::as_str).collect(),
        _ => Vec::new(),
    };
    let (most, given) = (parameters.len(), args.values.len());
    let mut fault =
        (given > most).then(|| format!("{}() takes at most {most} positional arguments, and got {given}", tool.name));
    let mut named: Vec<_> = parameters.into_iter().zip(args.values).collect();
    let positional = named.len();
    for (name, value) in args.keywords {
        if named.iter().take(positional).any(|(known, _)| *known == name.as_str()) {
            fault = Some(format!("{}() got multiple values for argument '{}'", tool.name, name.as_str()));
        } else {
            named.push((name, value));
        }
    }
    // A request's body of bytes travels under the one name whose schema says so.
    if tool.kind == ToolKind::Http
        && named.iter().all(|(name, _)| *name != "content")
        && let Some((name, _)) = named.iter_mut().find(|named| matches!(named, ("body" | "data", Value::Bytes(..))))
    {
        *name = "content";
    }
    if tool.kind == ToolKind::Extractor
        && EXTRACTOR_PARAMETERS.iter().any(|wanted| named.iter().all(|(name, _)| name != wanted))
    {
        fault = Some(format!("{}() needs a query and an output_schema, such as `str` or a BaseModel", tool.name));
    }
    (named, fault)
}

impl Vm<'_> {
    pub fn call_tool(&mut self, index: usize, args: Args) -> Res {
        let Some(tool) = self.tools.get(index) else { return Ok(Value::NONE) };
        if self.budget.calls >= self.limits.calls {
            return Err(Limit::Calls.into());
        }
        self.budget.calls += 1;
        let (named, malformed) = name_arguments(tool, args);
        let call = self.describe(tool, &named, malformed)?;
        self.check_limits()?;
        let is_extraction = tool.kind == ToolKind::Extractor && call.malformed.is_none();
        let arguments = call.arg_labels.iter().fold(Label::CLEAN, |all, label| self.monitor.join(all, *label));
        if tool.kind != ToolKind::Declassifier {
            self.look_at_label(arguments);
        }
        let inputs = match tool.kind {
            ToolKind::Selector => self.monitor.labels.steered(self.monitor.seen),
            _ => self.monitor.labels.computed(self.monitor.seen),
        };
        let inputs = self.monitor.join(inputs, self.monitor.control);
        let reply = self.host.call(call, &mut self.monitor.labels).map_err(|refusal| {
            self.look_at_label(arguments);
            let moment = if self.host.was_cancelled() { self.monitor.admitted } else { Label::CLEAN };
            let reveals = self.monitor.join(refusal.reveals, moment);
            self.monitor.note_refusal(reveals);
            Cause::Refused { reveals }
        })?;
        self.look_at_label(reply.labels.label);
        self.monitor.admitted = self.monitor.join(self.monitor.admitted, reply.labels.label);
        let failure = if is_extraction { &NOT_ENOUGH_INFORMATION_ERROR } else { &TOOL_ERROR };
        let json = reply.outcome.map_err(|message| failure.error(message))?;
        let result = incoming::convert(self, &json, &reply.labels, tool.output_schema.as_ref(), inputs)?;
        let result = self.marked(result, inputs);
        match (tool.kind, named.iter().find(|(name, _)| *name == "output_schema")) {
            (ToolKind::Http, _) => Ok(self.object(response::Response(result))),
            (ToolKind::Extractor, Some((_, ty))) => self.extracted(ty, &result),
            _ => Ok(result),
        }
    }

    /// What the host checks is what it is sent: each argument is turned into JSON once, and labelled with all that it
    /// held at that moment.
    fn describe<'t>(
        &mut self,
        tool: &'t ToolSpec,
        named: &[(&str, &Value)],
        mut malformed: Option<String>,
    ) -> Res<ToolCall<'t>> {
        // Taken first, because with a handler active, reading an argument raises control by that argument's own label.
        let context = self.fresh_label();
        let control = self.monitor.join(context, self.monitor.stuck);
        let (mut args, mut arg_labels) = (Map::new(), Vec::new());
        for (name, value) in named {
            let (json, label) = self.apart(|vm| {
                vm.look_deep(value)?;
                match (tool.kind, *name) {
                    (ToolKind::Extractor, "output_schema") => schema::json_schema(vm, value).map(Ok),
                    _ => {
                        outgoing::convert(vm, value, tool.input_schema.get("properties").and_then(|all| all.get(name)))
                    }
                }
            })?;
            // One with no JSON form still meets the gate, or a secret could choose between a refusal and an error.
            let json = json.unwrap_or_else(|reason| {
                malformed.get_or_insert(format!("{}() cannot be given its argument '{name}': {reason}", tool.name));
                Json::Null
            });
            self.budget.sent_bytes += name.len();
            args.insert((*name).into(), json);
            arg_labels.push(label);
        }
        let place = self.frames.last().and_then(|frame| Some((frame.code.plan, *frame.code.lines.get(self.at)?)));
        let (plan, line) = place.unwrap_or_default();
        Ok(ToolCall { tool: &tool.name, args, arg_labels, control, plan, line, malformed })
    }

    /// The extractor's answer as an instance of the type that was asked for.
    fn extracted(&mut self, ty: &Value, answer: &Value) -> Res {
        self.look_deep(answer)?;
        match self.guarded(|vm| schema::validate(vm, ty, answer))? {
            Ok(value) => Ok(self.computed(value)),
            Err(stop) => {
                let reason = stop.exception().map_or(Ok(String::new()), |exception| self.str(exception))?;
                Err(NOT_ENOUGH_INFORMATION_ERROR.error(format!("the answer does not fit the schema: {reason}")))
            }
        }
    }
}
