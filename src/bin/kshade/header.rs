//! A result, or a whole pipeline, as a C header.

use kshade::api::{Binding, RegisterWrite, Resource, Varying};
use kshade::host::Binary;
use serde_json::json;

use crate::emit::words;
use crate::request::stage_name;
use crate::template::{Parameter, Template};

const WORDS_A_LINE: usize = 8;

/// Only letters and digits of `name` get into the header, so nothing in it can become code.
fn identifier(name: &str) -> String {
    let letters = name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
    let prefix = if name.starts_with(|letter: char| letter.is_ascii_alphabetic()) { "" } else { "shader_" };
    prefix.chars().chain(letters).collect()
}

pub fn of_shader(name: &str, binary: &Binary) -> String {
    let (mut header, summary) = (Header::new(name), &binary.result.summary);
    header.shader(binary);
    header.finish("SHADER", &format!("A {:?} shader for {}", summary.stage, summary.target))
}

pub fn of_pipeline(name: &str, template: &Template) -> String {
    let (mut header, base) = (Header::new(name), &template.base);
    for (binary, linkage) in base.stages.iter().zip(&base.linkages) {
        let mut stage = Header::new(&format!("{name}_{}", stage_name(binary.result.summary.stage)));
        stage.shader(binary);
        stage.register_writes("linkage", &linkage.registers);
        header.lines.extend(stage.lines.into_iter().chain([String::new()]));
    }
    header.template(template);
    header.finish("PIPELINE", &format!("A pipeline for {}", base.target()))
}

struct Header {
    name: String,
    lines: Vec<String>,
}

impl Header {
    fn new(name: &str) -> Self {
        Self { name: identifier(name), lines: Vec::new() }
    }

    /// It needs no other header of ours. The numbers of its enumerations are those of `kshade.h`.
    fn finish(self, kind: &str, what: &str) -> String {
        let (guard, body) = (format!("{}_{kind}_H", self.name.to_uppercase()), self.lines.join("\n"));
        format!(
            "/* {what}, compiled by kshade. Enumerations are numbered as in kshade.h. */\n\
             #ifndef {guard}\n#define {guard}\n\n\
             #ifdef __KERNEL__\n#include <linux/types.h>\n#else\n#include <stdint.h>\n#endif\n\n\
             {body}\n\n#endif\n"
        )
    }

    fn shader(&mut self, binary: &Binary) {
        let result = &binary.result;
        self.define("target", result.summary.target as u32);
        self.define("stage", result.summary.stage as u32);
        for (key, value) in json!(result.summary).as_object().into_iter().flatten() {
            value.as_u64().into_iter().for_each(|number| self.define(key, number as u32));
        }
        for (axis, size) in ["x", "y", "z"].into_iter().zip(result.summary.workgroup_size) {
            self.define(&format!("workgroup_size_{axis}"), size);
        }
        self.words("code", &words(binary.upload()));
        self.words("relocations", &words(&binary.output[binary.upload().len()..]));
        self.register_writes("register_writes", &result.registers);
        self.table("supplies", "kind, index, first, words, place, offset", &result.supplies, |it| {
            (vec![it.kind as u32, it.index, it.first, it.words, it.place as u32, it.offset], format!("{:?}", it.kind))
        });
        let fields = "kind, set, binding, count, place, table, offset, stride, read, written, bytes, format";
        self.table(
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
            self.table(table, "slot, components, source_index, flat, place", varyings, |it: &Varying| {
                let row = [it.slot.into(), it.components.into(), it.source_index.into(), it.flat.into(), it.place];
                (row.into(), format!("slot {}", it.slot))
            });
        }
    }

    fn register_writes(&mut self, key: &str, writes: &[RegisterWrite]) {
        self.table(key, "space, offset, mask, value", writes, |it| {
            (vec![it.space as u32, it.offset, it.mask, it.value], format!("{:?}", it.space))
        });
    }

    fn template(&mut self, template: &Template) {
        let (name, upper) = (self.name.clone(), self.name.to_uppercase());
        let [commands, data, splices] = template.lengths;
        self.lines.push(format!("\n#define {upper}_WORKSPACE_BYTES {}ull", template.base.work.workspace.bytes));
        for (key, value) in [("command_words", commands), ("data_words", data), ("splice_words", splices)] {
            self.define(key, value as u32);
        }
        self.lines.push("\n/* The places in `values`. */".into());
        for (index, parameter) in template.parameters.iter().enumerate() {
            self.define(&parameter.name, index as u32);
        }
        self.lines.extend(template.fixed.iter().map(|(name, value)| format!("/* The {name} is fixed at {value}. */")));
        self.words("words", &template.words);
        let limit =
            |it: &Parameter| format!("{{{:#x}, {:#x}, {:#x}}}, /* {} */", it.least, it.most, it.step - 1, it.name);
        let limits = template.parameters.iter().map(limit);
        self.array("values", "struct { uint64_t least, most, zero_bits; }", template.parameters.len(), limits);
        self.table("patches", "word, value, factor, bias, shift, mask, place", &template.patches, |it| {
            let row = vec![it.word as u32, it.parameter as u32, it.factor, it.bias as u32, it.shift, it.mask, it.place];
            (row, template.parameters[it.parameter].name.clone())
        });
        self.lines.push(include_str!("fill.c.in").trim_end().replace("@NAME@", &upper).replace("@name@", &name));
    }

    fn define(&mut self, key: &str, value: u32) {
        self.lines.push(format!("#define {}_{} {value}u", self.name.to_uppercase(), key.to_uppercase()));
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
