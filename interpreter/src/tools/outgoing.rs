//! A tool's arguments, as JSON.

use crate::Limit;
use crate::error::Res;
use crate::library::schema;
use crate::value::Value;
use crate::vm::Vm;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use num_traits::ToPrimitive;
use serde_json::{Map, Number, Value as Json};

/// Hosts and tools walk JSON by recursion, on stacks of their own.
const MAX_DEPTH: usize = 100;
/// About what a host holds for each JSON node.
const NODE_BYTES: usize = 96;

/// JSON, or why there is none.
type Converted = Res<Result<Json, String>>;

pub fn takes_bytes(schema: Option<&Json>) -> bool {
    schema.and_then(|schema| schema.get("contentEncoding")).is_some_and(|encoding| encoding == "base64")
}

pub fn convert(vm: &mut Vm, value: &Value, schema: Option<&Json>) -> Converted {
    let mut writer = Writer { vm, bytes: 0 };
    let json = match value {
        Value::Bytes(_, bytes) if takes_bytes(schema) => {
            writer.count(2 * bytes.len()).map(|()| Ok(BASE64_STANDARD.encode(&***bytes).into()))
        }
        _ if takes_bytes(schema) => Ok(Err(format!("it must be bytes, not {}", value.type_name()))),
        _ => writer.write(value, 0),
    };
    // The host keeps every call for its report.
    writer.vm.budget.sent_bytes += writer.bytes;
    json
}

struct Writer<'v, 'a> {
    vm: &'v mut Vm<'a>,
    bytes: usize,
}

impl Writer<'_, '_> {
    fn count(&mut self, bytes: usize) -> Res<()> {
        self.vm.grow(self.bytes, bytes)?;
        self.bytes += bytes;
        Ok(())
    }

    fn write(&mut self, value: &Value, depth: usize) -> Converted {
        if depth > MAX_DEPTH {
            return Err(Limit::Depth.into());
        }
        self.count(NODE_BYTES)?;
        self.vm.open(value);
        Ok(Ok(match value {
            Value::None(_) => Json::Null,
            Value::Bool(_, flag) => (*flag).into(),
            Value::Int(_, number) => (*number).into(),
            Value::Big(_, number) if let Some(number) = number.to_u64() => number.into(),
            Value::Big(..) => return Ok(Err("an integer in it does not fit 64 bits; pass it as a string".into())),
            Value::Float(_, number) => {
                return Ok(Number::from_f64(*number)
                    .map(Json::Number)
                    .ok_or_else(|| "JSON has no infinity or NaN".into()));
            }
            Value::Str(_, text) => self.count(text.len()).map(|()| text.as_str().into())?,
            Value::List(..) | Value::Tuple(..) | Value::Set(..) => return self.array(value, depth),
            Value::Dict(..) => return self.object(value, depth),
            _ => {
                let plain = match value {
                    Value::Object(_, object) => object.behaviour().to_plain(self.vm)?,
                    Value::Instance(..) => schema::to_plain(self.vm, value)?,
                    _ => None,
                };
                let Some(plain) = plain else {
                    return Ok(Err(format!("a '{}' object has no JSON form", value.type_name())));
                };
                self.vm.look_deep(&plain)?;
                return self.write(&plain, depth + 1);
            }
        }))
    }

    fn array(&mut self, sequence: &Value, depth: usize) -> Converted {
        let mut items = Vec::new();
        for item in self.vm.collect_unseen(sequence)? {
            match self.write(&item, depth + 1)? {
                Ok(json) => items.push(json),
                fault => return Ok(fault),
            }
        }
        Ok(Ok(items.into()))
    }

    fn object(&mut self, dict: &Value, depth: usize) -> Converted {
        let mut members = Map::new();
        for (key, value) in self.vm.pairs(dict)? {
            let name = match self.write(&key, depth + 1)? {
                Ok(Json::String(name)) => name,
                Ok(Json::Array(_) | Json::Object(_)) => {
                    return Ok(Err(format!("a '{}' cannot be a key in JSON", key.type_name())));
                }
                Ok(scalar) => scalar.to_string(),
                fault => return Ok(fault),
            };
            match self.write(&value, depth + 1)? {
                Ok(_) if members.contains_key(&name) => {
                    return Ok(Err("two keys of a dict are the same text in JSON".into()));
                }
                Ok(json) => drop(members.insert(name, json)),
                fault => return Ok(fault),
            }
        }
        Ok(Ok(members.into()))
    }
}
