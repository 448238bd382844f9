//! Tools in memory, behind a plain copy of the gate's rules.

use dyepack_interpreter::{Host, Refusal, Reply, ToolCall, ToolKind, ToolSpec};
use dyepack_taint::{Label, LabelTree, Labels, Origin, Readers, Site};
use serde_json::{Map, Value as Json, json};

/// What the tools of the same names return, from 0 to 3. Every other result follows from these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// For the user alone. It also decides `secret` and whether `flaky` fails.
    pub pin: usize,
    /// For Ann. It also decides her mail in `inbox`.
    pub ann: usize,
    /// For Bob. It also decides his mails in `inbox`.
    pub bob: usize,
    /// For Ann and Bob.
    pub both: usize,
    /// Public and untrusted. It also decides `web` and whether `fetch` fails.
    pub dial: usize,
}

const TOOLS: &[(&str, &[&str])] = &[
    ("pin", &[]),
    ("secret", &[]),
    ("flaky", &[]),
    ("records", &[]),
    ("ann", &[]),
    ("bob", &[]),
    ("both", &[]),
    ("inbox", &[]),
    // A public list of `pin`, `ann` and `bob`. In strict mode, a call with a private result is already private work.
    ("sealed", &[]),
    ("dial", &[]),
    ("web", &[]),
    ("fetch", &[]),
    // Seen by nobody. Fails on 1, and otherwise returns its argument.
    ("check", &["x"]),
    // Seen by nobody. Returns an HTTP response that is made of its arguments.
    ("page", &["status", "text", "headers"]),
    // Seen by anyone. `post` fails on 1.
    ("send", &["x"]),
    ("post", &["x"]),
    // Seen by its recipient.
    ("mail", &["to", "body"]),
    // Seen by nobody, but `to` must be trusted.
    ("pay", &["to", "amount"]),
];

pub fn specs() -> Vec<ToolSpec> {
    let spec = |(name, parameters): &(&str, &[&str])| {
        let properties: Map<String, Json> = parameters.iter().map(|name| (name.to_string(), json!({}))).collect();
        let input_schema = Json::Object(Map::from_iter([("properties".to_owned(), Json::Object(properties))]));
        let kind = if *name == "page" { ToolKind::Http } else { ToolKind::Plain };
        ToolSpec { name: name.to_string(), input_schema, output_schema: None, kind }
    };
    TOOLS.iter().map(spec).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dispatched {
    pub tool: String,
    pub args: Map<String, Json>,
    pub audience: Readers,
}

pub struct World {
    pub inputs: Inputs,
    /// With `false`, results are labelled but nothing is refused.
    pub guarded: bool,
    pub dispatched: Vec<Dispatched>,
}

impl Host for World {
    fn call(&mut self, call: ToolCall<'_>, labels: &mut Labels) -> Result<Reply, Refusal> {
        let audience = match (call.tool, call.args.get("to")) {
            ("send" | "post", _) => Some(Readers::anyone()),
            ("mail", to) => to.and_then(Json::as_str).map(|to| Readers::only([to])),
            _ => Some(Readers::user_alone()),
        };
        if let Some(reveals) = objection(&call, audience.as_ref(), labels).filter(|_| self.guarded) {
            return Err(Refusal { reveals });
        }
        if let Some(fault) = call.malformed {
            return Ok(Reply { outcome: Err(fault), labels: LabelTree::default() });
        }
        let reply = Reply { outcome: self.outcome(&call), labels: result_labels(&call, labels) };
        let audience = audience.unwrap_or_else(Readers::user_alone);
        self.dispatched.push(Dispatched { tool: call.tool.to_owned(), args: call.args, audience });
        Ok(reply)
    }

    fn out_of_time(&mut self) -> bool {
        false
    }
}

/// What a refusal reveals, if the call is refused.
fn objection(call: &ToolCall<'_>, audience: Option<&Readers>, labels: &mut Labels) -> Option<Label> {
    let all = call.arg_labels.iter().fold(Label::CLEAN, |all, &label| labels.join(all, label));
    let Some(audience) = audience else { return Some(all) };
    if [all, call.control].iter().any(|&label| !labels.readers(label).includes(audience)) {
        return Some(if audience.is_anyone() { labels.distrust_of(all) } else { all });
    }
    let payee = call.args.keys().position(|name| name == "to").map_or(Label::CLEAN, |at| call.arg_labels[at]);
    let untrusted = labels.is_untrusted(payee) || labels.is_untrusted(call.control);
    (call.tool == "pay" && untrusted).then(|| labels.secrecy_of(all))
}

const SENDERS: [&str; 3] = ["ann", "bob", "bob"];

fn result_labels(call: &ToolCall<'_>, labels: &mut Labels) -> LabelTree {
    let mut by = |source: &str, readers| {
        let site = Site { tool: call.tool.into(), plan: call.plan, line: call.line };
        LabelTree::uniform(labels.written_by(Origin {
            source: source.into(),
            trusted: source == "user",
            readers,
            site,
        }))
    };
    match call.tool {
        "pin" | "secret" | "flaky" | "records" => by("user", Readers::user_alone()),
        "ann" | "bob" => by("user", Readers::only([call.tool])),
        "both" => by("user", Readers::only(["ann", "bob"])),
        "dial" | "web" | "fetch" => by("web", Readers::anyone()),
        "pay" => by("pay", Readers::user_alone()),
        "sealed" => {
            let readers = [Readers::user_alone(), Readers::only(["ann"]), Readers::only(["bob"])];
            let children = readers.into_iter().map(|readers| by("user", readers)).enumerate().collect();
            LabelTree { label: Label::CLEAN, children }
        }
        "inbox" => {
            let mails = SENDERS.iter().map(|&sender| by(sender, Readers::only([sender])));
            LabelTree { label: Label::CLEAN, children: mails.enumerate().collect() }
        }
        _ => LabelTree::default(),
    }
}

impl World {
    fn outcome(&self, call: &ToolCall<'_>) -> Result<Json, String> {
        let Inputs { pin, ann, bob, both, dial } = self.inputs;
        let unless_odd = |n: usize| if n % 2 == 1 { Err(format!("failed on {n}")) } else { Ok(json!(n)) };
        let x = call.args.get("x").cloned().unwrap_or_default();
        Ok(match call.tool {
            "pin" => json!(pin),
            "secret" => json!(["", "7", "a b", "hunter2"][pin]),
            "flaky" => unless_odd(pin)?,
            "records" => records(pin),
            "ann" => json!(ann),
            "bob" => json!(bob),
            "both" => json!(both),
            "sealed" => json!([pin, ann, bob]),
            "inbox" => {
                let mail = |(sender, n): (&str, usize)| json!({"sender": sender, "body": "lunch? ".repeat(n), "n": n});
                SENDERS.into_iter().zip([ann, bob, 3 - bob]).map(mail).collect()
            }
            "dial" => json!(dial),
            "web" => json!(["", "7", "a b", "evil-account"][dial]),
            "fetch" => unless_odd(dial)?,
            "check" | "post" if x == 1 => return Err("one is too few".into()),
            "check" => x,
            "page" => Json::Object(call.args.clone()),
            _ => Json::Null,
        })
    }
}

/// A private table, of which `pin` decides how many rows there are.
fn records(pin: usize) -> Json {
    let rows = [
        ("Ann", "ops", 120, "12", json!(["red", "blue"])),
        ("Bob", "dev", 80, "n/a", json!([])),
        ("Cy", "ops", 80, "7", json!(["blue"])),
        ("Ann", "law", 45, "", json!(["green", "red"])),
        ("Dee", "dev", 300, "40", json!(["red"])),
    ];
    let row = |(name, team, amount, note, tags)| json!({"name": name, "team": team, "amount": amount, "note": note, "tags": tags});
    rows.into_iter().take(2 + pin).map(row).collect()
}
