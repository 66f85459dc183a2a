//! The launch state that no single run would miss: what Mesa's drivers set, and whose each bit is.

use super::*;
use kshade::api::{Binding, Place, RegisterWrite, ResourceKind, Stage, State, SupplyKind, slot, state_flag};
use kshade::builder::{Builder, Op};
use kshade::{Error, ErrorCode, Linkage, host};
use std::collections::BTreeMap;

const NONE: u32 = 0xfc;
const PLAIN_VERTEX: &str = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nMOV OUT[0], IN[0]\nEND";
const PLAIN_FRAGMENT: &str = "FRAG\nDCL OUT[0], COLOR\nIMM FLT32 {1, 0, 0, 1}\nMOV OUT[0], IMM[0]\nEND";

fn with_state(target: Target, text: &str, state: State) -> Result<Binary, Error> {
    host::compile(&Request { state, ..request(target, text) })
}

fn link(vertex: &Binary, fragment: &Binary) -> Result<Vec<RegisterWrite>, Error> {
    let mut linkage = Linkage::default();
    kshade::link(&vertex.result, &fragment.result, &mut linkage).map(|()| linkage.registers.to_vec())
}

/// The mask and the value of each register at the launch.
fn at_launch(target: Target, stages: &[&str]) -> BTreeMap<u32, (u32, u32)> {
    let stages: Vec<_> = stages.iter().map(|text| compile(target, text)).collect();
    let linkage = if let [vertex, fragment] = &stages[..] { link(vertex, fragment).unwrap() } else { Vec::new() };
    let mut registers = BTreeMap::new();
    for write in stages.iter().flat_map(|stage| stage.result.registers.iter()).chain(&linkage) {
        let (mask, value) = registers.entry(write.offset).or_insert((0, 0));
        (*mask, *value) = (*mask | write.mask, *value & !write.mask | write.value);
    }
    registers
}

fn places(binary: &Binary, kind: SupplyKind) -> Vec<u32> {
    binary.result.supplies.iter().filter(|supply| supply.kind == kind).map(|supply| supply.offset).collect()
}

fn dispatch(body: &str) -> String {
    format!(
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL SV[0], THREAD_ID\nDCL BUFFER[0]\nDCL TEMP[0..1]\nDCL ADDR[0]\n{body}
         STORE BUFFER[0], SV[0].x, TEMP[0]\nEND"
    )
}

fn stores(words: [u32; 4]) -> Value {
    json!({"groups": [1, 1, 1], "buffers": {"BUFFER[0]": [9, 9, 9, 9]}, "expect": {"buffers": {"BUFFER[0]": exact(words)}}})
}

/// The driver's bits of each register, from the rows for `chip` in the table of `docs/ir3.md`.
fn documented_bits(chip: &str) -> BTreeMap<u32, u32> {
    let section = include_str!("../../../docs/ir3.md").split("### The driver's bits").nth(1).unwrap();
    let rows = section.split("\n#").next().unwrap().lines().filter_map(|row| row.strip_prefix(&format!("| {chip} |")));
    let mut bits = BTreeMap::new();
    for row in rows {
        let (offsets, ranges) = row.split('|').next().unwrap().split_once('[').unwrap();
        let mask = ranges.trim().trim_end_matches(']').split(", ").fold(0, |mask, range| {
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            mask | u32::MAX << low.parse::<u32>().unwrap() & u32::MAX >> (31 - high.parse::<u32>().unwrap())
        });
        for offsets in offsets.trim().split(", ") {
            let (first, last) = offsets.split_once(" to ").unwrap_or((offsets, offsets));
            let [first, last] = [first, last].map(|digits| u32::from_str_radix(digits, 16).unwrap());
            (first..=last).for_each(|offset| *bits.entry(offset).or_default() |= mask);
        }
    }
    bits
}

#[test]
fn each_bit_of_a_written_register_is_ours_or_documented_as_the_drivers() {
    let rich_vertex = vertex("DCL OUT[2], PSIZE\nMOV OUT[1], IN[1]\nMOV OUT[2], CONST[0][3]");
    let rich_fragment = fragment("DCL OUT[1], POSITION\nTEX OUT[0], IN[0], SAMP[0], 2D\nMOV OUT[1].z, IN[1].x");
    let compute = dispatch("MOV TEMP[0], SV[0]");
    for (&target, chip) in ADRENO.iter().zip(["a3xx", "a4xx", "a5xx", "a6xx", "a6xx"]) {
        let documented = documented_bits(chip);
        let pipelines = [&[PLAIN_VERTEX, PLAIN_FRAGMENT][..], &[&rich_vertex, &rich_fragment], &[&compute]];
        for stages in pipelines.into_iter().filter(|stages| stages.len() == 2 || target != Target::A330) {
            for (offset, (mask, _)) in at_launch(target, stages) {
                assert_eq!(!mask, documented.get(&offset).copied().unwrap_or(0), "{offset:x} on {target}");
            }
        }
    }
}

#[test]
fn unused_ports_name_no_register_and_no_location() {
    for (target, offset, word) in [
        (Target::A630, 0xa001, 0xfcfc_fcfc),
        (Target::A630, 0xa003, 0xfcfc_fcfc),
        (Target::A630, 0xa98c, 0xfcfc_fc00),
        (Target::A630, 0xb986, 0xfcfc),
        (Target::A630, 0x9304, 0xff00_ff00),
        (Target::A530, 0xe401, 0xfc_fcfc),
        (Target::A530, 0xe5ca, NONE << 13 | NONE << 5 | 1),
        (Target::A530, 0xe5cc, NONE),
        (Target::A420, 0x23c3, 0xfcfc_fcfc),
    ] {
        assert_eq!(at_launch(target, &[PLAIN_VERTEX, PLAIN_FRAGMENT])[&offset].1, word, "{offset:x} on {target}");
    }
    let linked = [vertex("MOV OUT[1], IN[1]"), fragment("MOV OUT[0], IN[0]")];
    assert_eq!(at_launch(Target::A420, &[&linked[0], &linked[1]])[&0x22d8].1, 0x0808_0808, "locations start at 8");
    for (target, offset) in [(Target::A530, 0xe7b7), (Target::A630, 0xb997)] {
        assert_eq!(field(&compile(target, &dispatch("")), offset, 0, 23), 0xfc_fcfc);
    }
}

fn storage_pair(vertex_buffers: u32, fragment_buffers: u32) -> [String; 2] {
    [("VERT", "POSITION", 0..vertex_buffers), ("FRAG", "COLOR", 31 - fragment_buffers..31)].map(
        |(stage, output, buffers)| {
            let declared: String = buffers.clone().map(|at| format!("DCL BUFFER[{at}]\n")).collect();
            let add = |at| format!("LOAD TEMP[0], BUFFER[{at}], IMM[0].x, COHERENT\nUADD OUT[0], OUT[0], TEMP[0]\n");
            let sum: String = buffers.map(add).collect();
            format!("{stage}\nDCL OUT[0], {output}\nDCL TEMP[0]\n{declared}IMM UINT32 {{0, 0, 0, 0}}\n{sum}END")
        },
    )
}

#[test]
fn the_stages_of_a_draw_take_different_storage_slots() {
    for (&target, table) in ADRENO[1..].iter().zip([32, 32, 64, 64]) {
        let [vertex, fragment] = storage_pair(2, 30).map(|text| compile(target, &text));
        let slots = |stage: &Binary| stage.result.resources.iter().map(|it| it.binding.offset).collect::<Vec<_>>();
        assert_eq!((slots(&vertex), slots(&fragment)), (vec![table - 2, table - 1], (0..30).collect()));
        link(&vertex, &fragment).unwrap();
        let run = json!({"buffers": {"BUFFER[0]": [1, 2, 3, 4], "BUFFER[1]": [4, 4, 4, 4]},
            "expect": {"outputs": {"0": exact([5, 6, 7, 8])}}});
        check_on(&[target], &storage_pair(2, 1)[0], run);
    }
}

#[test]
fn linking_refuses_two_resources_in_one_storage_slot() {
    let [vertex, fragment] = storage_pair(3, 30).map(|text| compile(Target::A530, &text));
    let error = link(&vertex, &fragment).unwrap_err();
    assert!(error.code == ErrorCode::InvalidRequest && error.cause.contains("storage table"), "{error}");

    // With a map, they may share a slot for the same buffer alone.
    let at_slot_3 = |binding| Binding {
        kind: ResourceKind::StorageBuffer,
        binding,
        place: Place::Slot,
        offset: 3,
        ..<_>::default()
    };
    let map = [at_slot_3(0), at_slot_3(30)];
    let mapped = |text: &str| host::compile(&Request { bindings: Some(&map), ..request(Target::A630, text) }).unwrap();
    let [vertex, fragment] = storage_pair(1, 1);
    assert!(link(&mapped(&vertex), &mapped(&fragment)).is_err());
    link(&mapped(&vertex), &mapped(&fragment.replace("[30]", "[0]"))).unwrap();
}

#[test]
fn compute_constants_get_their_share_of_the_local_buffer() {
    for (last, mode) in [(99, 0), (159, 1)] {
        let text = dispatch(&format!(
            "DCL CONST[0][0..{last}]\nLOAD TEMP[1].x, BUFFER[0], SV[0].x\nUARL ADDR[0].x, TEMP[1].x
             MOV TEMP[0], CONST[0][ADDR[0].x]"
        ));
        assert_eq!(field(&compile(Target::A630, &text), 0xa9b1, 5, 6), mode);
        let mut run = stores([36, 37, 38, 39]);
        run["buffers"]["CONST[0]"] = json!((0..640).collect::<Vec<_>>());
        check_on(&[Target::A630], &text, run);
    }
}

#[test]
fn a_dispatch_longer_than_the_cache_sets_the_fragment_length_too() {
    let rounds = "UMAD TEMP[0], TEMP[0], TEMP[0].yzwx, SV[0].x\n".repeat(200);
    let long = compile(Target::A630, &dispatch(&format!("LOAD TEMP[0], BUFFER[0], SV[0].x\n{rounds}")));
    assert!(field(&long, 0xa9bc, 0, 27) > 64);
    assert_eq!(field(&long, 0xab05, 0, 27), field(&long, 0xa9bc, 0, 27));
    assert!(!at_launch(Target::A630, &[&dispatch("")]).contains_key(&0xab05));
}

#[test]
fn the_vertex_fetcher_is_told_of_a_primitive_id_and_both_copies_of_the_clip_state_agree() {
    let vertex = "VERT\nPROPERTY NUM_CLIPDIST_ENABLED 2\nDCL IN[0]\nDCL OUT[0], CLIPDIST[0]\nDCL OUT[1], LAYER
        MOV OUT[0], IN[0]\nMOV OUT[1].x, IN[0].x\nEND";
    let fragment = "FRAG\nDCL IN[0], PRIM_ID, CONSTANT\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0].x\nEND";
    let registers = at_launch(Target::A630, &[vertex, fragment]);
    let words = [0xa006, 0x9101, 0x9311, 0x9104, 0x9314].map(|offset| registers[&offset].1);
    assert_eq!(words, [1, 0xff_06_03, 0xff_06_03, 0xff_ff_01, 0xff_ff_01]);
    assert_eq!(registers[&0xb800].1 & 0xff, 2, "8 vec4 of constants");
    assert_eq!(at_launch(Target::A630, &[vertex, PLAIN_FRAGMENT])[&0xa006], (u32::MAX, 0));
}

/// Some a6xx hang with no link at all.
#[test]
fn a_draw_that_passes_nothing_on_still_links_a_position() {
    let registers = at_launch(Target::A630, &["VERT\nEND", PLAIN_FRAGMENT]);
    assert_eq!([0xa802, 0xa803, 0x9301].map(|offset| registers[&offset].1), [1, 0xf00, 0xff_00_04]);
}

#[test]
fn with_one_sample_an_early_chip_interpolates_at_the_centre() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE, CENTROID\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND";
    for (&target, weights) in ADRENO.iter().zip([0x2203, 0x23c3, 0xe787, 0xb984]) {
        for samples in [0, 1, 4] {
            let binary = with_state(target, text, State { samples, ..State::default() }).unwrap();
            let has_centroid = field(&binary, weights, 16, 23) != NONE;
            assert_eq!(has_centroid, samples == 4 || target == Target::A618, "{target}, {samples}");
        }
    }
}

#[test]
fn linked_varyings_are_packed() {
    let text = fragment("ADD OUT[0], IN[0].xyxy, IN[1].x");
    for &target in ADRENO {
        let state = State { varyings: 0b11, flags: state_flag::LINKED, ..State::default() };
        let inputs = with_state(target, &text, state).unwrap().result.inputs;
        assert_eq!(inputs.iter().map(|input| input.place).collect::<Vec<_>>(), [0, 2]);
    }
}

#[test]
fn an_early_chip_fetches_a_byte_of_the_code_for_want_of_an_attribute() {
    let text = "VERT\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL OUT[0], POSITION
        MOV OUT[0].xy, SV[0].x\nMOV OUT[0].zw, SV[1].x\nEND";
    for (target, count, addresses) in
        [(Target::A330, (0x2240, 27), [0x22d5, 0x2247]), (Target::A420, (0x2200, 26), [0x22e1, 0x220b])]
    {
        let binary = compile(target, text);
        assert_eq!(
            (field(&binary, count.0, count.1, 31), places(&binary, SupplyKind::CodeAddress)),
            (1, addresses.into())
        );
    }
    let run =
        json!({"builtins": {"VertexIndex": [7], "INSTANCEID": [3]}, "expect": {"outputs": {"0": exact([7, 7, 3, 3])}}});
    check_on(ADRENO, text, run);
}

#[test]
fn sample_shading_reaches_its_registers() {
    let per_sample = "FRAG\nDCL SV[0], SAMPLEID\nDCL OUT[0], COLOR\nMOV OUT[0], SV[0].x\nEND";
    let binary = with_state(Target::A630, per_sample, State { samples: 4, ..State::default() }).unwrap();
    assert_eq!([0x880a, 0x8101, 0x8109, 0x8810].map(|offset| field(&binary, offset, 0, 31)), [0x38, 7, 1, 1]);
}

#[test]
fn dual_sources_reach_their_registers() {
    let two = fragment("DCL OUT[1], COLOR[1]\nMOV OUT[0], IN[0]\nMOV OUT[1], IN[1]");
    let dual = |target| with_state(target, &two, State { flags: state_flag::DUAL_SOURCE, ..State::default() });
    for (target, offset) in [(Target::A330, 0x20c1), (Target::A630, 0xa98c), (Target::A630, 0x880b)] {
        assert_eq!([dual(target).unwrap(), compile(target, &two)].map(|binary| field(&binary, offset, 0, 0)), [1, 0]);
    }
    for target in [Target::A420, Target::A530] {
        assert_eq!(dual(target).unwrap_err().code, ErrorCode::Unsupported);
    }
}

#[test]
fn the_position_has_all_its_registers_if_any_is_read() {
    let text = "FRAG\nDCL IN[0], POSITION, LINEAR\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0].z\nEND";
    for (&target, offset) in ADRENO.iter().zip([0x2201, 0x23c1, 0xe788, 0xb985]) {
        let binary = compile(target, text);
        assert!(field(&binary, offset, 16, 23) != NONE && field(&binary, offset, 24, 31) != NONE);
    }
}

#[test]
fn counts_lie_as_an_indirect_launch_writes_them() {
    let text =
        dispatch("DCL SV[1], GRID_SIZE\nDCL CONST[0][0]\nMOV TEMP[0].xyz, SV[1].zxyy\nMOV TEMP[0].w, CONST[0][0].x");
    for &target in &ADRENO[1..] {
        assert_eq!(places(&compile(target, &text), SupplyKind::GroupCount), [16, 17, 18]);
    }
    assert_eq!(field(&compile(Target::A420, &text), 0x23d6, 12, 23), 16);
    let mut run = stores([4, 2, 3, 7]);
    (run["groups"], run["buffers"]["CONST[0]"]) = (json!([2, 3, 4]), json!([7, 0, 0, 0]));
    check_on(&ADRENO[1..], &text, run);

    let text =
        "VERT\nDCL SV[0], BASEINSTANCE\nDCL SV[1], DRAWID\nDCL OUT[0], POSITION\nUADD OUT[0], SV[0].x, SV[1].x\nEND";
    let binary = compile(Target::A630, text);
    assert_eq!([SupplyKind::DrawIndex, SupplyKind::BaseInstance].map(|kind| places(&binary, kind)), [[16], [18]]);
}

#[test]
fn a_supply_ends_with_the_last_word_that_is_read() {
    let mut record = [0; 1024];
    let b = Builder::new(&mut record, Stage::Vertex);
    let (pushed, buffer) = (b.push_constants(1, 6), b.uniform_buffer(0, 0, 1, 12));
    let [first, last] = [1, 9].map(|index| b.load(buffer, b.word(index)));
    b.output(slot::POINT_SIZE, b.binary(Op::Xor, b.binary(Op::Xor, first, last), b.load(pushed, b.word(5))));
    let source = b.finish();
    for &target in ADRENO {
        let result = host::compile(&Request { target, source, ..Request::default() }).unwrap().result;
        let [pushed, range] = [SupplyKind::PushConstants, SupplyKind::UniformRange]
            .map(|kind| result.supplies.iter().find(|supply| supply.kind == kind).unwrap());
        assert_eq!((pushed.index, pushed.words), (0, 6));
        assert_eq!((range.first, range.words, result.resources[0].bytes), (0, 10, 40));
    }
}
