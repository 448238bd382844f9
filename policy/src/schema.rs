//! Checks arguments against a tool's input schema.

use crate::error::suggestion;
use jsonschema::Validator;
use serde_json::{Map, Value as Json};
use std::sync::OnceLock;

/// Keywords by which a schema may admit names that its `properties` lacks.
const OPENINGS: [&str; 9] = [
    "additionalProperties",
    "patternProperties",
    "unevaluatedProperties",
    "dependentSchemas",
    "allOf",
    "anyOf",
    "oneOf",
    "if",
    "$ref",
];

pub(crate) struct InputSchema {
    schema: Json,
    /// Compiled at first use: most tools are never called in a given run.
    validator: OnceLock<Result<Validator, String>>,
}

impl InputSchema {
    pub fn new(schema: Json) -> InputSchema {
        InputSchema { schema, validator: OnceLock::new() }
    }

    fn properties(&self) -> Option<&Map<String, Json>> {
        self.schema.get("properties")?.as_object()
    }

    pub fn property(&self, name: &str) -> Option<&Json> {
        self.properties()?.get(name)
    }

    pub fn suggest(&self, name: &str) -> String {
        let known: Vec<&str> = self.properties().into_iter().flat_map(Map::keys).map(String::as_str).collect();
        suggestion(name, &known)
    }

    pub fn validator(&self) -> Result<&Validator, String> {
        let compile = || jsonschema::options().offline().build(&self.schema).map_err(|error| error.to_string());
        self.validator.get_or_init(compile).as_ref().map_err(|error| format!("its inputSchema is invalid: {error}"))
    }

    /// Why `args`, an object, does not fit.
    pub fn fault(&self, args: &Json) -> Option<String> {
        let mut names = args.as_object().into_iter().flat_map(Map::keys).peekable();
        if names.peek().is_none() && self.plainly_takes_nothing() {
            return None;
        }
        // JSON Schema lets undeclared names through, but a `bcc` that the policy's author never saw has no guard.
        if self.properties().is_some()
            && OPENINGS.iter().all(|keyword| self.schema.get(keyword).is_none())
            && let Some(name) = names.find(|name| self.property(name).is_none())
        {
            return Some(format!("unexpected argument '{name}'"));
        }
        let error = match self.validator() {
            Ok(validator) => validator.validate(args).err()?,
            Err(invalid) => return Some(invalid),
        };
        Some(match error.instance_path().as_str().strip_prefix('/') {
            Some(place) => format!("argument '{place}': {}", error.masked()),
            None => error.masked().to_string(),
        })
    }

    /// Spares a call with no arguments the cost of a validator.
    fn plainly_takes_nothing(&self) -> bool {
        self.schema.as_object().is_some_and(|schema| {
            schema.iter().all(|(keyword, value)| match keyword.as_str() {
                "type" => value == "object",
                "properties" => value.is_object(),
                "title" | "description" => true,
                _ => false,
            })
        })
    }
}
