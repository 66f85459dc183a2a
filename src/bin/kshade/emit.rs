//! A result as JSON, and as a C header.

use kshade::api::{Binding, Resource, Varying};
use kshade::host::Binary;
use serde_json::{Value, json};

use crate::stats;

const WORDS_A_LINE: usize = 8;

fn words(bytes: &[u8]) -> Vec<u32> {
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
        "arrays": *result.arrays,
        "target": result.summary.target.to_string(),
    });
    let columns = stats::COLUMNS.map(String::from).into_iter().zip(stats::row(name, result));
    let parts = [json!(result.summary), json!(result.statistics), tables, columns.collect()];
    parts.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Only letters and digits of `name` get into the header, so nothing in it can become code.
fn identifier(name: &str) -> String {
    let letters = name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
    let prefix = if name.starts_with(|letter: char| letter.is_ascii_alphabetic()) { "" } else { "shader_" };
    prefix.chars().chain(letters).collect()
}

/// It needs no other header of ours. The numbers of its enumerations are those of `kshade.h`.
pub fn header(name: &str, binary: &Binary) -> String {
    let (result, name) = (&binary.result, identifier(name));
    let mut header = Header { upper: name.to_uppercase(), name, lines: Vec::new() };
    header.define("target", result.summary.target as u32);
    header.define("stage", result.summary.stage as u32);
    for (key, value) in json!(result.summary).as_object().into_iter().flatten() {
        value.as_u64().into_iter().for_each(|number| header.define(key, number as u32));
    }
    for (axis, size) in ["x", "y", "z"].into_iter().zip(result.summary.workgroup_size) {
        header.define(&format!("workgroup_size_{axis}"), size);
    }
    header.words("code", &words(binary.upload()));
    header.words("relocations", &words(&binary.output[binary.upload().len()..]));
    header.table("register_writes", "space, offset, mask, value", &result.registers, |it| {
        (vec![it.space as u32, it.offset, it.mask, it.value], format!("{:?}", it.space))
    });
    header.table("supplies", "kind, index, first, words, place, offset", &result.supplies, |it| {
        (vec![it.kind as u32, it.index, it.first, it.words, it.place as u32, it.offset], format!("{:?}", it.kind))
    });
    let fields = "kind, set, binding, count, place, table, offset, stride, read, written, bytes, format";
    header.table(
        "resources",
        fields,
        &result.resources,
        |&Resource { binding, read, written, bytes, format, .. }| {
            let Binding { kind, set, binding, count, place, table, offset, stride } = binding;
            let place = [kind as u32, set, binding, count, place as u32, table, offset, stride];
            ([&place[..], &[read.into(), written.into(), bytes, format]].concat(), format!("{kind:?}"))
        },
    );
    for (table, varyings) in [("inputs", &result.inputs), ("outputs", &result.outputs)] {
        header.table(table, "slot, components, source_index, flat, place", varyings, |it: &Varying| {
            let row = [it.slot.into(), it.components.into(), it.source_index.into(), it.flat.into(), it.place];
            (row.into(), format!("slot {}", it.slot))
        });
    }
    format!(
        "/* A {stage:?} shader for {target}, compiled by kshade. Enumerations are numbered as in kshade.h. */\n\
         #ifndef {upper}_SHADER_H\n#define {upper}_SHADER_H\n\n\
         #ifdef __KERNEL__\n#include <linux/types.h>\n#else\n#include <stdint.h>\n#endif\n\n\
         {body}\n\n#endif\n",
        stage = result.summary.stage,
        target = result.summary.target,
        upper = header.upper,
        body = header.lines.join("\n"),
    )
}

struct Header {
    name: String,
    upper: String,
    lines: Vec<String>,
}

impl Header {
    fn define(&mut self, key: &str, value: u32) {
        self.lines.push(format!("#define {}_{} {value}u", self.upper, key.to_uppercase()));
    }

    /// C has no empty arrays, so an empty one has only its count.
    fn array(&mut self, key: &str, element: &str, count: usize, rows: impl Iterator<Item = String>) {
        self.lines.push(String::new());
        self.define(&format!("{key}_count"), count as u32);
        if count != 0 {
            self.lines.push(format!("static const {element} {}_{key}[{count}] = {{", self.name));
            self.lines.extend(rows.map(|row| format!("    {row}")));
            self.lines.push("};".into());
        }
    }

    fn words(&mut self, key: &str, words: &[u32]) {
        let row = |words: &[u32]| words.iter().map(|word| format!("{word:#010x},")).collect::<Vec<_>>().join(" ");
        self.array(key, "uint32_t", words.len(), words.chunks(WORDS_A_LINE).map(row));
    }

    /// `row` gives an entry's fields and a comment.
    fn table<T>(&mut self, key: &str, fields: &str, entries: &[T], row: impl Fn(&T) -> (Vec<u32>, String)) {
        let text = |(words, comment): (Vec<u32>, String)| {
            let words: Vec<_> = words.iter().map(|word| format!("{word:#x}")).collect();
            format!("{{{}}}, /* {comment} */", words.join(", "))
        };
        self.array(key, &format!("struct {{ uint32_t {fields}; }}"), entries.len(), entries.iter().map(row).map(text));
    }
}
