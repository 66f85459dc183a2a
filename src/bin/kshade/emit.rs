//! A result as JSON.

use kshade::host::Binary;
use serde_json::{Value, json};

use crate::stats;

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The summary, the statistics and the columns of `stats` are top-level keys, beside the tables. The time is left out, so
/// that the same request gives the same text.
pub fn json(name: &str, binary: &Binary) -> Value {
    let result = &binary.result;
    let tables = json!({
        "upload": words(binary.upload()),
        "relocations": words(&binary.output[binary.upload().len()..]),
        "register_writes": *result.registers,
        "supplies": *result.supplies,
        "resources": *result.resources,
        "inputs": *result.inputs,
        "outputs": *result.outputs,
        "divisors": *result.divisors,
        "arrays": *result.arrays,
        "feedback": result.feedback,
        "target": result.summary.target.to_string(),
    });
    let columns = stats::COLUMNS.map(String::from).into_iter().zip(stats::row(name, result));
    let parts = [json!(result.summary), json!(result.statistics), tables, columns.collect()];
    parts.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
}
