//! Rhai scripts, for what tables cannot say. They have no I/O, and are bounded.

#![expect(clippy::disallowed_types, reason = "a script has a limit on its time")]

mod labeller;
mod rule;

pub(crate) use labeller::{Author, Verdict as Labelled};
pub(crate) use rule::{Calls, Seen};

use rhai::{AST, Dynamic, Engine, EvalAltResult, ImmutableString, OptimizationLevel, Scope};
use serde::Deserialize;
use serde::de::{Deserializer, Error};
use std::cell::Cell;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

const MAX_OPERATIONS: u64 = 200_000;
const MAX_STRING_BYTES: usize = 1 << 20;
/// One operation can go over a long string, so counting them is not enough.
const MAX_TIME: Duration = Duration::from_secs(2);

thread_local! {
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = Engine::new();
    engine
        .set_optimization_level(OptimizationLevel::None)
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        .set_max_operations(MAX_OPERATIONS)
        .set_max_call_levels(16)
        .set_max_expr_depths(64, 32)
        .set_max_variables(256)
        .set_max_string_size(MAX_STRING_BYTES)
        .set_max_array_size(100_000)
        .set_max_map_size(100_000)
        .disable_symbol("eval")
        .register_fn("sleep", |_: i64| refuse("sleep"))
        .register_fn("sleep", |_: f64| refuse("sleep"))
        // Rhai's own can loop for ever, or outgrow memory, within one operation.
        .register_fn("pad", |_: &mut ImmutableString, _: i64, _: &str| refuse("pad with a string; use a character"))
        .register_fn("replace", replace)
        .register_fn("replace", |text: &mut ImmutableString, old: char, new: &str| replace(text, &old.to_string(), new))
        .on_print(|_| {})
        .on_debug(|_, _, _| {})
        .on_progress(|_| DEADLINE.get().is_some_and(|deadline| Instant::now() > deadline).then_some(Dynamic::UNIT));
    rule::register(&mut engine);
    engine
});

fn refuse(what: &str) -> Result<(), Box<EvalAltResult>> {
    Err(format!("a script cannot {what}").into())
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Result<(), Box<EvalAltResult>> {
    if text.matches(old).count().saturating_mul(new.len()) > MAX_STRING_BYTES {
        return refuse("make so long a string");
    }
    *text = text.replace(old, new).into();
    Ok(())
}

#[derive(Clone, Debug)]
pub(crate) struct Script {
    pub text: String,
    compiled: Arc<AST>,
}

impl Script {
    fn read<'de, D: Deserializer<'de>>(from: D, variables: &[&str]) -> Result<Option<Script>, D::Error> {
        let text = String::deserialize(from)?.replace("\r\n", "\n");
        let mut scope = Scope::new();
        for name in variables {
            scope.push(*name, ());
        }
        let invalid =
            |error| D::Error::custom(format!("in this script: {error}\nit sees `{}`", variables.join("`, `")));
        let compiled = ENGINE.compile_with_scope(&scope, &text).map_err(invalid)?.into();
        Ok(Some(Script { text, compiled }))
    }

    fn run(&self, mut scope: Scope<'_>) -> Result<Dynamic, String> {
        DEADLINE.set(Some(Instant::now() + MAX_TIME));
        ENGINE.eval_ast_with_scope(&mut scope, &self.compiled).map_err(|error| match error.unwrap_inner() {
            EvalAltResult::ErrorTerminated(..) => format!("it took over {} seconds", MAX_TIME.as_secs()),
            _ => error.to_string(),
        })
    }
}

fn to_dynamic(value: &serde_json::Value) -> Result<Dynamic, String> {
    rhai::serde::to_dynamic(value).map_err(|error| error.to_string())
}
