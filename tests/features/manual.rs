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
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MANUAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/features.md");
const HEADING: &str = "## The default build\n\n";

fn cell(name: &str, value: &Value) -> String {
    match value {
        Value::Array(axes) if axes.iter().all(|axis| *axis == axes[0]) => cell(name, &axes[0]),
        Value::Array(axes) => Vec::from_iter(axes.iter().map(Value::to_string)).join("×"),
        _ => match value.as_u64().unwrap() {
            0 => "-".into(),
            bits if name.starts_with("subgroupSupported") => format!("{bits:#x}"),
            number => number.to_string(),
        },
    }
}

/// A table of the limits, in which chips that agree share a column, and then the features by the chips that have them.
fn section() -> String {
    let chips = Vec::from_iter(chips().map(|(target, it)| (target.to_string(), by_name(&it))));
    let in_order = serde_json::to_string(&DeviceFeatures::default()).unwrap();
    let (flags, limits): (Vec<_>, Vec<_>) =
        in_order.split('"').skip(1).step_by(2).partition(|&name| chips[0].1[name].is_boolean());

    let columns = Vec::from_iter(chips.chunk_by(|(_, a), (_, b)| limits.iter().all(|&name| a[name] == b[name])));
    let headings = columns.iter().map(|alike| Vec::from_iter(alike.iter().map(|chip| &*chip.0)).join(", "));
    let mut text = format!("| | {} |\n|---|{}\n", Vec::from_iter(headings).join(" | "), "--:|".repeat(columns.len()));
    for name in limits {
        let cells = Vec::from_iter(columns.iter().map(|alike| cell(name, &alike[0].1[name])));
        text += &format!("| `{name}` | {} |\n", cells.join(" | "));
    }

    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for name in flags {
        let owners = Vec::from_iter(chips.iter().filter(|chip| chip.1[name] == true).map(|chip| &*chip.0));
        groups.entry((Reverse(owners.len()), owners)).or_default().push(format!("`{name}`"));
    }
    text += "\n| Chips | Their features |\n|---|---|\n";
    for ((_, owners), names) in groups {
        let others = Vec::from_iter(chips.iter().map(|chip| &*chip.0).filter(|chip| !owners.contains(chip)));
        let heading = match others.len() {
            0 => "All".into(),
            few if few < owners.len() => format!("All but {}", others.join(", ")),
            _ => owners.join(", "),
        };
        text += &format!("| {heading} | {} |\n", names.join(" "));
    }
    text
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
