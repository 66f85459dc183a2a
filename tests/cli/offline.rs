//! The path with no library: a C program takes a pipeline's header and nothing else, and what it writes runs.
#![cfg(all(feature = "ir3", feature = "nv50"))]

use std::process::Command;

use kshade::Target;
use kshade::internals::sim::machine::{Machine, Submission, Trace};
use kshade::internals::sim::memory::{Memory, Permission};
use kshade::internals::sim::{self, raster::Rasterizer};
use serde_json::json;

use crate::desk::Desk;

const TARGETS: [Target; 3] = [Target::Gfx1030, Target::A618, Target::Nva3];
/// Object *n* is at `BASE + n * SPACING`, above 4 GiB. The first two are the stream's data and its workspace.
const BASE: u64 = 0x23_0000_0000;
const SPACING: u64 = 0x2000_0000;

/// Builds and runs a program that sets `values` as `settings` say and prints each of `uploads`, and then runs its stream.
fn launch(desk: &Desk, target: Target, settings: &str, uploads: &[&str], memory: Memory) -> (Trace, Memory) {
    let printed: String = uploads.iter().map(|it| format!("show(job_{it}_code, sizeof job_{it}_code / 4);")).collect();
    let program = format!(
        r#"#include <stdio.h>
        #include "job.h"
        #define AT(n) ({BASE}ull + (n) * {SPACING}ull)
        static void show(const uint32_t *words, size_t count) {{ while (count--) printf("%u ", *words++); puts(""); }}
        int main(void) {{
            static uint64_t values[JOB_VALUES_COUNT];
            static uint32_t words[JOB_WORDS_COUNT];
            const uint32_t lent = JOB_WORKSPACE_BYTES;
            values[JOB_DATA_ADDRESS] = AT(0) + 4;
            values[JOB_WORKSPACE_ADDRESS] = AT(1);
            {settings}
            if (job_fill(values, words) != JOB_DATA_ADDRESS + 1 || words[0] != 0) return 1;
            values[JOB_DATA_ADDRESS] = AT(0);
            if (job_fill(values, words) != 0 || JOB_SPLICE_WORDS != 0) return 2;
            show(&lent, 1); show(words, JOB_COMMAND_WORDS); show(words + JOB_COMMAND_WORDS, JOB_DATA_WORDS); {printed}
            return 0;
        }}"#
    );
    desk.write("job.c", program);
    let built =
        Command::new("cc").current_dir(&desk.0).args(["-std=c99", "-Wall", "-pedantic", "-Werror", "job.c"]).status();
    assert!(built.unwrap().success());
    let output = Command::new(desk.0.join("a.out")).output().unwrap();
    assert!(output.status.success(), "{target}: {}", output.status);
    let numbers = |line: &str| line.split_whitespace().map(|word| word.parse().unwrap()).collect();
    let lines: Vec<Vec<u32>> = String::from_utf8(output.stdout).unwrap().lines().map(numbers).collect();

    let mut machine = Machine { rasterizer: Rasterizer::Viewport([2, 2]), ..Machine::new(memory, 0x7fed_bad5) };
    machine.memory.lend_at(BASE + SPACING, lines[0][0].into());
    for (object, words) in [0, 2, 3].into_iter().zip(&lines[2..]) {
        put(&mut machine.memory, object, &[&words[..], &[0; 1024]].concat());
    }
    let trace = sim::execute(target, Submission { commands: &lines[1], splices: &[] }, &mut machine);
    (trace.unwrap_or_else(|error| panic!("{target}: {error:#}")), machine.memory)
}

fn put(memory: &mut Memory, object: u64, words: &[u32]) {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    memory.map_at(BASE + object * SPACING, &format!("object {object}"), bytes, Permission::ReadWrite);
}

#[test]
fn a_header_makes_a_dispatch() {
    let desk = Desk::new("offline-dispatch");
    let settings = "values[JOB_COMP_CODE_ADDRESS] = AT(2);
        values[JOB_COMP_STORAGEBUFFER_0_0_0_ADDRESS] = AT(4); values[JOB_COMP_STORAGEBUFFER_0_0_0_BYTES] = 4 * 200;
        values[JOB_COMP_STORAGEBUFFER_0_1_0_ADDRESS] = AT(5); values[JOB_COMP_STORAGEBUFFER_0_1_0_BYTES] = 4 * 16;
        values[JOB_GROUPS_X] = 2; values[JOB_GROUPS_Y] = 1;
        #ifdef JOB_GROUPS_Z
        values[JOB_GROUPS_Z] = 1;
        #endif";
    for target in TARGETS {
        desk.call(0, &format!("pipeline histogram.comp.spv --target {target} --emit c --name job -o job.h"));
        let mut memory = Memory::new(0);
        put(&mut memory, 4, &Vec::from_iter(0..200));
        put(&mut memory, 5, &[0; 16]);
        let bins = launch(&desk, target, settings, &["comp"], memory).1.read_words(BASE + 5 * SPACING, 16).unwrap();
        assert_eq!(bins, [[13; 8], [12; 8]].concat(), "{target}");
    }
}

#[test]
fn a_header_makes_a_draw_with_the_views_that_it_was_given() {
    let desk = Desk::new("offline-draw");
    let views = json!([
        {"binding": 0, "view": {"kind": "VertexBuffer", "format": 109, "stride": 16, "bytes": 48}},
        {"binding": 1, "view": {"kind": "VertexBuffer", "format": 16, "stride": 4, "bytes": 12}},
        {"binding": 1, "view": {"kind": "Texture", "format": 37, "view_type": 1, "size": [1, 1, 1]}},
        {"binding": 1, "view": {"kind": "Sampler"}},
    ]);
    desk.write("views.json", format!("\u{feff}{views}"));
    let settings = "values[JOB_VERT_CODE_ADDRESS] = AT(2); values[JOB_FRAG_CODE_ADDRESS] = AT(3);
        values[JOB_VERT_UNIFORMBUFFER_0_0_0_ADDRESS] = AT(4); values[JOB_FRAG_TEXTURE_0_1_0_ADDRESS] = AT(5);
        values[JOB_VERT_VERTEXBUFFER_0_0_0_ADDRESS] = AT(6); values[JOB_VERT_VERTEXBUFFER_0_1_0_ADDRESS] = AT(7);
        values[JOB_COUNT] = 3;
        #ifdef JOB_INSTANCES
        values[JOB_INSTANCES] = 1;
        #endif";
    for target in TARGETS {
        let call = format!("pipeline sprite.vert.spv sprite.frag.spv --target {target} --emit c --name job -o job.h");
        assert!(desk.call(2, &call).1.contains("--views must describe the "));
        desk.call(0, &format!("{call} --views views.json"));
        let mut memory = Memory::new(0);
        put(&mut memory, 4, &Vec::from_iter((0..16).map(|word| f32::from(u8::from(word % 5 == 0)).to_bits())));
        put(&mut memory, 5, &[0xff00_ff00; 1024]);
        put(&mut memory, 6, &[-1., -1., 0., 1., 3., -1., 0., 1., -1., 3., 0., 1.].map(f32::to_bits));
        put(&mut memory, 7, &[0; 3]);
        let (trace, _) = launch(&desk, target, settings, &["vert", "frag"], memory);
        let colors = trace.fragments.iter().flat_map(|(_, pixels)| pixels).map(|pixel| pixel.colors[&0]);
        assert_eq!(Vec::from_iter(colors), [[0., 1., 0., 1.].map(|it| Some(f32::to_bits(it))); 4], "{target}");
    }
}

#[test]
fn a_map_places_the_resources() {
    let desk = Desk::new("offline-map");
    let entry =
        |binding, offset| json!({"kind": "StorageBuffer", "binding": binding, "place": "Slot", "offset": offset});
    desk.write("map.json", json!([entry(0, 9), entry(1, 4)]).to_string());
    let compiled = desk.json("histogram.comp.spv --target nva3 --bindings map.json");
    let slots = compiled["resources"].as_array().unwrap().iter().map(|it| &it["binding"]);
    let mut slots = Vec::from_iter(slots.map(|it| (it["binding"].as_u64(), it["offset"].as_u64())));
    slots.sort();
    assert_eq!(slots, [(Some(0), Some(9)), (Some(1), Some(4))]);

    desk.write("map.json", json!([entry(0, 9)]).to_string());
    assert!(
        desk.call(2, "pipeline histogram.comp.spv --target nva3 --bindings map.json").1.contains("lacks a storage")
    );
    desk.write("map.json", "[{\"kind\": \"StorageBuffer\",\n\"ofset\": 1}]");
    let message = desk.call(2, "pipeline histogram.comp.spv --bindings map.json").1;
    assert!(message.contains("ofset") && message.contains("line 2"), "{message}");
}
