//! The last section of `docs/features.md` is what the default build claims.
#![cfg(all(
    feature = "gfx10",
    feature = "ir3",
    feature = "nv50",
    feature = "subgroups",
    feature = "float64",
    feature = "geometry",
    feature = "feedback"
))]

use crate::{by_name, chips};
use kshade::DeviceFeatures;
use serde_json::Value;

const MANUAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/features.md");
const HEADING: &str = "## The default build\n\n";

fn cell(name: &str, value: &Value) -> String {
    match value {
        Value::Bool(true) => "yes".into(),
        Value::Array(axes) if axes.iter().all(|axis| *axis == axes[0]) => cell(name, &axes[0]),
        Value::Array(axes) => Vec::from_iter(axes.iter().map(Value::to_string)).join(", "),
        _ => match value.as_u64().unwrap_or(0) {
            0 => "-".into(),
            bits if name.starts_with("subgroupSupported") => format!("{bits:#x}"),
            number => number.to_string(),
        },
    }
}

fn section() -> String {
    let (targets, columns): (Vec<_>, Vec<_>) = chips().map(|(target, it)| (target.to_string(), by_name(&it))).unzip();
    let in_order = serde_json::to_string(&DeviceFeatures::default()).unwrap();
    let (mut rows, mut everywhere) = (String::new(), Vec::new());
    for name in in_order.split('"').skip(1).step_by(2) {
        let cells = Vec::from_iter(columns.iter().map(|fields| cell(name, &fields[name])));
        if cells.iter().all(|cell| cell == "yes") {
            everywhere.push(format!("`{name}`"));
        } else {
            rows += &format!("| `{name}` | {} |\n", cells.join(" | "));
        }
    }
    let lines = Vec::from_iter(everywhere.chunks(3).map(|names| names.join(", "))).join(",\n");
    let (names, rule) = (targets.join(" | "), "--:|".repeat(targets.len()));
    format!("| | {names} |\n|---|{rule}\n{rows}\nEvery chip also has:\n\n{lines}.\n")
}

#[test]
fn the_table_is_current() {
    let manual = std::fs::read_to_string(MANUAL).unwrap();
    let (prose, written) = manual.split_once(HEADING).unwrap();
    if std::env::var_os("KSHADE_WRITE_DOCS").is_some() {
        std::fs::write(MANUAL, [prose, HEADING, &section()].concat()).unwrap();
    } else {
        assert!(
            written == section(),
            "docs/features.md is stale: run `KSHADE_WRITE_DOCS=1 cargo test --test features`"
        );
    }
}
