//! A result as JSON.

use anyhow::Result;
use kshade::Target;
use kshade::api::{MappedCode, RegisterWrite};
use kshade::host::Binary;
use kshade::internals::sim::names;
use serde_json::{Value, json};

use crate::request::stage_name;
use crate::stats;

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// Each with the register's name, and the values of the fields that it sets.
pub fn register_writes(target: Target, writes: &[RegisterWrite]) -> Value {
    let named = |write: &RegisterWrite| {
        let mut entry = json!(write);
        if let Some((name, fields)) = names::decode(target, write) {
            (entry["name"], entry["fields"]) = (name.into(), fields.into_iter().collect());
        }
        entry
    };
    writes.iter().map(named).collect()
}

/// The summary, the statistics and the columns of `stats` are top-level keys, beside the tables. The time is left out, so
/// that the same request gives the same text.
pub fn json(name: &str, binary: &Binary) -> Result<Value> {
    let (result, summary) = (&binary.result, &binary.result.summary);
    let relocations = &binary.output[summary.relocations_offset as usize..][..4 * summary.relocation_count as usize];
    let mapped = |MappedCode { code_offset, origin }| {
        let (at, in_previous) = (origin.position, origin.in_previous != 0);
        json!({"code_offset": code_offset, "word": at.word, "line": at.line, "in_previous": in_previous})
    };
    let tables = json!({
        "upload": words(binary.upload()),
        "relocations": words(relocations),
        "source_map": MappedCode::all_of(summary, &binary.output).map(mapped).collect::<Value>(),
        "register_writes": register_writes(summary.target, &result.registers),
        "supplies": *result.supplies,
        "resources": *result.resources,
        "inputs": *result.inputs,
        "outputs": *result.outputs,
        "divisors": *result.divisors,
        "arrays": *result.arrays,
        "feedback": result.feedback,
        "target": summary.target.to_string(),
        "shader": name,
        "stage": stage_name(summary.stage),
        "status": "ok",
        "grants": {"scratch_bytes": summary.scratch_stride},
    });
    let parts = [json!(summary), json!(result.statistics), tables, stats::figures(binary)?.into_iter().collect()];
    Ok(parts.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), value.clone())).collect())
}
