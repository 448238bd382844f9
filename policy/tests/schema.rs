//! The published JSON Schema, against the parser and against the policies that the project shows.

#![expect(clippy::disallowed_methods, reason = "a test may read its inputs")]
#![cfg(test)]

use dyepack_policy::{JSON_SCHEMA, Policy};
use serde_json::Value as Json;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

fn schema() -> Json {
    serde_json::from_str(JSON_SCHEMA).unwrap()
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn faults(validator: &jsonschema::Validator, text: &str) -> Vec<String> {
    let mut policy: Json = toml::from_str(text).unwrap();
    policy.as_object_mut().unwrap().entry("version").or_insert(1.into());
    validator.iter_errors(&policy).map(|error| format!("{}: {error}", error.instance_path())).collect()
}

#[test]
fn every_policy_in_the_docs_and_examples_fits() {
    let (schema, mut policies) = (schema(), Vec::new());
    for page in entries("docs").filter(|path| path.extension().is_some_and(|end| end == "md")) {
        let text = fs::read_to_string(page).unwrap();
        // Other TOML, such as a file of cases, has other keys at its top.
        let is_policy = |block: &&str| {
            let keys: Json = toml::from_str(block).unwrap_or_else(|error| panic!("{error}"));
            keys.as_object().unwrap().keys().all(|key| schema["properties"].get(key).is_some())
        };
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("toml\n"));
        policies.extend(blocks.filter(is_policy).map(str::to_owned));
    }
    let in_docs = policies.len();
    policies.extend(entries("examples").filter_map(|folder| fs::read_to_string(folder.join("policy.toml")).ok()));
    assert!(in_docs >= 30 && policies.len() >= in_docs + 5);
    let validator = jsonschema::validator_for(&schema).unwrap();
    for policy in policies {
        assert_eq!(faults(&validator, &policy), [""; 0], "{policy}");
    }
    for bad in [
        "version = 2",
        "mode = 'lax'",
        "tools.a.audience = '*'",
        "tools.a.allow = [{ when.x.maximum = 1 }]",
        "fs.mount = [{}]",
    ] {
        assert!(!faults(&validator, bad).is_empty(), "{bad}");
    }
}

/// Compares `node` and all below it with the parser. `place` is a policy in which `@` stands where `node` applies.
fn compare(root: &Json, node: &Json, place: &str) -> usize {
    let choices = |probe: &str| {
        let text = place.replace('@', probe);
        let hint = Policy::parse(&format!("version = 1\n{}", &text[1..text.len() - 1])).err()?.hint;
        Some(
            hint.strip_prefix("choose from ")?
                .split('`')
                .skip(1)
                .step_by(2)
                .map(str::to_owned)
                .collect::<BTreeSet<_>>(),
        )
    };
    let below = |node: &Json, form: &str| compare(root, node, &place.replace('@', form));
    let mut tables = 0;
    if let Some(keys) = node["properties"].as_object() {
        assert_eq!(choices("{zzzz = 1}"), Some(keys.keys().cloned().collect()), "the keys of {place}");
        assert_eq!(node["additionalProperties"], false, "{place}");
        for (key, value) in keys {
            assert!(value["description"].is_string(), "{key} in {place} has no description");
            tables += below(value, &format!("{{{key} = @}}"));
        }
        return tables + 1;
    }
    if let Some(values) = node["enum"].as_array() {
        let values = values.iter().map(|value| value.as_str().unwrap().to_owned());
        assert_eq!(choices("'zzzz'"), Some(values.collect()), "the values of {place}");
    }
    if node["type"] == "object" {
        assert_eq!(choices("{zzzz = 1}"), None, "{place} has fixed keys");
    }
    tables += node["$ref"].as_str().map_or(0, |target| below(root.pointer(&target[1..]).unwrap(), "@"));
    tables += node.get("items").map_or(0, |items| below(items, "[@]"));
    tables += node.get("additionalProperties").map_or(0, |values| below(values, "{x = @}"));
    tables + node["anyOf"].as_array().into_iter().flatten().map(|branch| below(branch, "@")).sum::<usize>()
}

#[test]
fn it_has_just_the_keys_and_values_that_the_parser_has() {
    let schema = schema();
    assert!(compare(&schema, &schema, "@") >= 25);
}
