//! The JSON Schema of a type, laid out as pydantic does.

use super::dump::Dump;
use super::kind::{Holder, Kind, Scalar, is_none_type, title};
use super::layout::{Field, Layout, Options, Style};
use crate::error::{Res, raise};
use crate::library::enums;
use crate::library::pydantic::FieldInfo;
use crate::value::{Str, Value};
use crate::vm::Vm;
use serde_json::{Map, Value as Json, json};

/// About what one node of a schema takes.
const NODE_BYTES: usize = 256;

type Schema = Map<String, Json>;

struct Definition {
    class: Value,
    name: String,
    schema: Schema,
    uses: usize,
}

#[derive(Default)]
struct Writer {
    definitions: Vec<Definition>,
    owners: Vec<Value>,
    bytes: usize,
}

/// The JSON Schema of a type, for the extractor. It looks at all that it reads.
pub fn json_schema(vm: &mut Vm, ty: &Value) -> Res<Json> {
    vm.look_deep(ty)?;
    let mut writer = Writer::default();
    let mut root = writer.schema(vm, ty)?;
    // A class that is used only as the root is written in place.
    if root.contains_key("$ref") && writer.definitions.first().is_some_and(|first| first.uses == 1) {
        root.remove("$ref");
        root.extend(writer.definitions.remove(0).schema);
    }
    if !writer.definitions.is_empty() {
        let definitions = writer.definitions.into_iter().map(|it| (it.name, sorted(it.schema)));
        root.insert("$defs".into(), sorted(definitions.collect()));
    }
    Ok(sorted(root))
}

fn sorted(mut schema: Schema) -> Json {
    schema.sort_keys();
    schema.into()
}

fn object(json: Json) -> Schema {
    if let Json::Object(schema) = json { schema } else { Schema::new() }
}

impl Writer {
    fn spend(&mut self, vm: &mut Vm, bytes: usize) -> Res<()> {
        vm.grow(self.bytes, NODE_BYTES + bytes)?;
        self.bytes += NODE_BYTES + bytes;
        Ok(())
    }

    fn nested(&mut self, vm: &mut Vm, ty: &Value) -> Res<Json> {
        self.schema(vm, ty).map(sorted)
    }

    fn schema(&mut self, vm: &mut Vm, ty: &Value) -> Res<Schema> {
        self.spend(vm, 0)?;
        let kind = Kind::of(vm, ty, &self.owners)?;
        vm.nested(|vm| self.of_kind(vm, kind)).map(object)
    }

    fn of_kind(&mut self, vm: &mut Vm, kind: Kind) -> Res<Json> {
        Ok(match kind {
            Kind::Any => json!({}),
            Kind::Scalar(scalar) => of_scalar(scalar),
            Kind::Many(Holder::List | Holder::Tuple, item) => json!({"items": self.nested(vm, item)?, "type": "array"}),
            Kind::Many(_, item) => json!({"items": self.nested(vm, item)?, "type": "array", "uniqueItems": true}),
            Kind::Places(types) => {
                let places = types.iter().map(|ty| self.nested(vm, ty)).collect::<Res<Vec<_>>>()?;
                json!({"maxItems": types.len(), "minItems": types.len(), "prefixItems": places, "type": "array"})
            }
            Kind::Dict(_, values) => {
                let values = Some(self.nested(vm, values)?).filter(|values| *values != json!({}));
                json!({"additionalProperties": values.unwrap_or(true.into()), "type": "object"})
            }
            Kind::Union(members) => {
                let (none, others): (Vec<_>, Vec<_>) = members.iter().partition(|member| is_none_type(member));
                json!({"anyOf": others.iter().chain(&none).map(|ty| self.nested(vm, ty)).collect::<Res<Vec<_>>>()?})
            }
            Kind::Literal([only]) => {
                let mut schema = self.choices(vm, std::slice::from_ref(only))?;
                schema.remove("enum");
                schema.insert("const".into(), self.data(vm, only)?);
                schema.into()
            }
            Kind::Literal(allowed) => self.choices(vm, allowed)?.into(),
            Kind::Annotated(inner, notes) => {
                let mut schema = self.schema(vm, inner)?;
                let mut infos = notes.iter().filter_map(Value::downcast);
                infos.try_for_each(|FieldInfo(options)| self.constrain(vm, &mut schema, options))?;
                schema.into()
            }
            Kind::Enum(class) => self.reference(vm, class)?,
            Kind::Record(class) => self.reference(vm, &class)?,
            Kind::Opaque(class) => {
                raise!(TYPE_ERROR, "'{}' has no JSON Schema: use a BaseModel or a simple type", title(vm, class)?)
            }
        })
    }

    fn choices(&mut self, vm: &mut Vm, allowed: &[Value]) -> Res<Schema> {
        let values = allowed.iter().map(|value| self.data(vm, value)).collect::<Res<Vec<_>>>()?;
        let type_of = |value: &Json| match value {
            Json::Null => "null",
            Json::Bool(_) => "boolean",
            Json::Number(number) if number.is_f64() => "number",
            Json::Number(_) => "integer",
            Json::String(_) => "string",
            Json::Array(_) => "array",
            Json::Object(_) => "object",
        };
        let shared = values.first().map(type_of).filter(|first| values.iter().all(|value| type_of(value) == *first));
        let mut schema = object(json!({"enum": values}));
        schema.extend(shared.map(|name| ("type".into(), name.into())));
        Ok(schema)
    }

    fn reference(&mut self, vm: &mut Vm, class: &Value) -> Res<Json> {
        vm.work(self.definitions.len())?;
        let link = |name: &str| json!({"$ref": format!("#/$defs/{name}")});
        if let Some(known) = self.definitions.iter_mut().find(|known| known.class.is(class)) {
            known.uses += 1;
            let link = link(&known.name);
            return self.spend(vm, link.to_string().len()).map(|()| link);
        }
        let (at, title) = (self.definitions.len(), title(vm, class)?);
        self.spend(vm, 3 * title.len())?;
        let is_taken = self.definitions.iter().any(|known| known.name == title);
        let name = if is_taken { format!("{title}-{at}") } else { title.clone() };
        self.definitions.push(Definition { class: class.clone(), name: name.clone(), schema: Schema::new(), uses: 1 });
        self.owners.push(class.clone());
        let mut schema = match Layout::of(vm, class) {
            Some(layout) => self.record(vm, &layout)?,
            None => enums::values(vm, class).and_then(|values| self.choices(vm, &values))?,
        };
        self.owners.pop();
        schema.entry("title").or_insert(title.into());
        if let Some(Value::Str(_, text)) = own_doc(vm, class) {
            self.spend(vm, text.len())?;
            schema
                .insert("description".into(), text.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n").into());
        }
        self.definitions.iter_mut().skip(at).take(1).for_each(|own| own.schema = std::mem::take(&mut schema));
        Ok(link(&name))
    }

    fn record(&mut self, vm: &mut Vm, layout: &Layout) -> Res<Schema> {
        let (mut properties, mut required) = (Schema::new(), Vec::new());
        for field in &layout.fields {
            let name = field.alias("validation_alias").as_str();
            self.spend(vm, 3 * name.len())?;
            properties.insert(name.into(), sorted(self.field(vm, field, name)?));
            if !field.has_default() && !field.options.is_on("optional") {
                required.push(name);
            }
        }
        if layout.style == Style::NamedTuple {
            let places: Vec<Json> = properties.into_values().collect();
            let (least, most) = (required.len(), places.len());
            return Ok(object(json!({"maxItems": most, "minItems": least, "prefixItems": places, "type": "array"})));
        }
        let mut schema = object(json!({"properties": properties, "type": "object"}));
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        if let Some(extra) = layout.config.text("extra").filter(|extra| extra.as_str() != "ignore") {
            schema.insert("additionalProperties".into(), (extra.as_str() == "allow").into());
        }
        if let Some(more) = layout.config.given("json_schema_extra") {
            schema.extend(object(self.data(vm, more)?));
        }
        if let Some(title) = layout.config.given("title") {
            schema.insert("title".into(), self.data(vm, title)?);
        }
        Ok(schema)
    }

    fn field(&mut self, vm: &mut Vm, field: &Field, name: &str) -> Res<Schema> {
        let mut schema = self.schema(vm, &field.ty)?;
        let members = schema.get("anyOf").and_then(Json::as_array).map_or(&[][..], Vec::as_slice);
        let is_optional_link =
            matches!(members, [some, none] if some.get("$ref").is_some() && *none == of_scalar(Scalar::None));
        if !schema.contains_key("$ref") && !is_optional_link {
            let words = super::call_method(vm, &name.replace('_', " ").trim().into(), "title", &[])?;
            schema.insert("title".into(), self.data(vm, &words)?);
        }
        if let Some(default) = field.options.get("default") {
            schema.insert("default".into(), self.data(vm, default)?);
        }
        self.constrain(vm, &mut schema, &field.options)?;
        Ok(schema)
    }

    fn constrain(&mut self, vm: &mut Vm, schema: &mut Schema, options: &Options) -> Res<()> {
        for (name, value) in options.0.iter().filter(|(_, value)| !value.is_none()) {
            if ["title", "description", "examples"].contains(&name.as_str()) {
                schema.insert(name.as_str().into(), self.data(vm, value)?);
                continue;
            }
            // The bounds of an optional value are those of what is not null.
            let is_optional = schema.get("anyOf").and_then(|members| members.get(1)) == Some(&of_scalar(Scalar::None));
            let inner = schema.get_mut("anyOf").filter(|_| is_optional).and_then(|it| it.get_mut(0)?.as_object_mut());
            match inner {
                Some(inner) => self.bound(vm, inner, name, value)?,
                None => self.bound(vm, schema, name, value)?,
            }
        }
        Ok(())
    }

    fn bound(&mut self, vm: &mut Vm, schema: &mut Schema, name: &str, value: &Value) -> Res<()> {
        let key = match (name, schema.get("type").and_then(Json::as_str)) {
            ("gt", _) => "exclusiveMinimum",
            ("ge", _) => "minimum",
            ("lt", _) => "exclusiveMaximum",
            ("le", _) => "maximum",
            ("multiple_of", _) => "multipleOf",
            ("pattern", _) => "pattern",
            ("min_length", Some("array")) => "minItems",
            ("max_length", Some("array")) => "maxItems",
            ("min_length", Some("object")) => "minProperties",
            ("max_length", Some("object")) => "maxProperties",
            ("min_length", _) => "minLength",
            ("max_length", _) => "maxLength",
            _ => return Ok(()),
        };
        // JSON Schema has no bounds on dates.
        let bound = self.data(vm, value)?;
        if bound.is_number() || key == "pattern" {
            schema.insert(key.into(), bound);
            schema.sort_keys();
        }
        Ok(())
    }

    fn data(&mut self, vm: &mut Vm, value: &Value) -> Res<Json> {
        let plain = Dump { json: true, by_alias: true, ..Dump::default() }.value(vm, value)?;
        vm.look_deep(&plain)?;
        self.plain(vm, &plain)
    }

    fn plain(&mut self, vm: &mut Vm, value: &Value) -> Res<Json> {
        self.spend(vm, if let Value::Str(_, text) = value { text.len() } else { 0 })?;
        vm.nested(|vm| match value {
            Value::Bool(_, flag) => Ok((*flag).into()),
            Value::Int(_, number) => Ok((*number).into()),
            Value::Float(..) | Value::Big(..) => vm.float(value).map(Json::from),
            Value::Str(_, text) => Ok(text.as_str().into()),
            Value::List(..) => vm.collect_unseen(value)?.iter().map(|item| self.plain(vm, item)).collect(),
            Value::Dict(..) => {
                let pairs = vm.pairs(value)?;
                let entry = |(key, item): &(Value, Value)| {
                    Ok((self.plain(vm, key)?.as_str().unwrap_or_default().to_owned(), self.plain(vm, item)?))
                };
                pairs.iter().map(entry).collect()
            }
            _ => Ok(Json::Null),
        })
    }
}

/// A docstring is not inherited.
fn own_doc(vm: &mut Vm, class: &Value) -> Option<Value> {
    let Value::Class(_, own) = class else { return None };
    vm.open(class);
    let attributes = own.attributes.borrow();
    attributes
        .find_name(&Str::new("__doc__"))
        .and_then(|slot| attributes.value_at(slot))
        .inspect(|doc| vm.look(doc))
        .cloned()
}

fn of_scalar(scalar: Scalar) -> Json {
    let format = match scalar {
        Scalar::None => return json!({"type": "null"}),
        Scalar::Bool => return json!({"type": "boolean"}),
        Scalar::Int => return json!({"type": "integer"}),
        Scalar::Float => return json!({"type": "number"}),
        Scalar::Str => return json!({"type": "string"}),
        Scalar::Bytes => "binary",
        Scalar::Email => "email",
        Scalar::Datetime(_) => "date-time",
        Scalar::Date => "date",
        Scalar::Time => "time",
        Scalar::Duration => "duration",
        Scalar::Decimal => return json!({"anyOf": [{"type": "number"}, {"type": "string"}]}),
    };
    json!({"format": format, "type": "string"})
}
