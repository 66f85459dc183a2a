//! Counts, in the disassembly, the words that a control shader stores to the rings and to LDS.

use kshade::api::{State, slot, state_flag, tess_mode};
use kshade::host::Binary;
use kshade::internals::sim::gfx10::{Chip, WaveSize, disassemble};

use crate::{COMPONENTS, compile, linked};

/// What the tessellator reads of a quad.
const FACTORS: u32 = 6;

fn listing(binary: &Binary) -> String {
    disassemble(binary.code(), Chip::Gfx1010, WaveSize::Wave64)
}

/// The words stored to the off-chip ring and to LDS, given the slots that the evaluation shader reads.
fn stores(source: impl AsRef<[u8]>, read: impl IntoIterator<Item = u32>) -> (u32, u32) {
    let binary = compile(source, linked(State { tess_modes: tess_mode::QUADS, ..State::default() }, read));
    let (mut rings, mut lds) = (0, 0);
    for mnemonic in listing(&binary).lines().filter_map(|line| line.split(' ').next()) {
        if let Some(width) = mnemonic.strip_prefix("buffer_store_dword") {
            rings += width.strip_prefix('x').map_or(1, |words| words.parse().unwrap());
        } else if let Some((kind, bits)) = mnemonic.strip_prefix("ds_write").and_then(|rest| rest.split_once("_b")) {
            lds += bits.parse::<u32>().unwrap() / 32 * if kind.is_empty() { 1 } else { 2 };
        }
    }
    (rings - FACTORS, lds)
}

fn control(body: &str) -> String {
    format!(
        "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 4\nDCL IN[][0], GENERIC[0]\nDCL OUT[][0..1], ARRAY(1), GENERIC[0]
        DCL OUT[][2], GENERIC[2]\nDCL OUT[3], TESSOUTER\nDCL OUT[4], TESSINNER\nDCL OUT[5..6], ARRAY(2), PATCH[0]
        DCL SV[0], INVOCATIONID\nDCL CONST[0][0]\nDCL TEMP[0]\nDCL ADDR[0..1]\nUARL ADDR[0].x, SV[0]
        UARL ADDR[1].x, CONST[0][0]\nSQRT TEMP[0].x, IN[ADDR[0].x][0]\n{body}\nEND"
    )
}

/// An indexed slot takes twice the words where it lives, since it must be zeroed first.
#[test]
fn an_output_goes_only_where_it_is_read() {
    let kinds = [
        (0, ["OUT[ADDR[0].x][0]", "OUT[ADDR[0].x][ADDR[1].x](1)"], "OUT[1][0]"),
        (slot::PATCH, ["OUT[5]", "OUT[ADDR[1].x+5](2)"], "OUT[5]"),
    ];
    for (slot, targets, read_back) in kinds {
        for (is_indexed, is_read_back, is_evaluated, expected) in [
            (false, false, false, (0, 0)),
            (false, false, true, (4, 0)),
            (false, true, false, (0, 4)),
            (false, true, true, (4, 4)),
            (true, false, false, (0, 0)),
            (true, false, true, (8, 0)),
            (true, true, false, (0, 8)),
            (true, true, true, (4, 8)),
        ] {
            let load = if is_read_back { format!("DP4 OUT[4].x, {read_back}, CONST[0][0]") } else { String::new() };
            let text = control(&format!("MOV {}, IN[ADDR[0].x][0]\nBARRIER\n{load}", targets[usize::from(is_indexed)]));
            assert_eq!(stores(&text, is_evaluated.then_some(slot)), expected, "evaluated: {is_evaluated}\n{text}");
        }
    }
}

#[test]
fn a_factor_goes_off_chip_only_if_evaluated_and_to_lds_only_if_gathered() {
    let write = "MOV OUT[3], IN[ADDR[0].x][0]";
    let read_back = "BARRIER\nDP4 OUT[4].x, OUT[3], CONST[0][0]";
    for (source, lds) in [
        (control(write).into_bytes(), 0),
        (control(&format!("UIF SV[0].x\nELSE\n{write}\n{read_back}\nENDIF")).into(), 0),
        (control(&format!("{write}\n{read_back}")).into(), 4),
        (control(&format!("UIF SV[0].x\n{write}\nENDIF")).into(), 8),
        (control(&format!("UIF SV[0].x\n{write}\nENDIF\n{read_back}")).into(), 8),
        (COMPONENTS.into(), 5),
    ] {
        assert_eq!(stores(&source, None), (0, lds), "{}", String::from_utf8_lossy(&source));
        assert_eq!(stores(&source, [slot::TESS_LEVEL_OUTER]), (4, lds), "{}", String::from_utf8_lossy(&source));
    }
}

#[test]
fn an_indexed_store_counts_for_its_own_array_alone() {
    let text = control("MOV OUT[ADDR[0].x][ADDR[1].x](1), IN[ADDR[0].x][0]\nMOV OUT[ADDR[0].x][2], TEMP[0].x");
    assert_eq!(stores(&text, [2]), (4, 0));
    assert_eq!(stores(&text, [0, 1]), (12, 0));
}

#[test]
fn an_unread_output_takes_its_arithmetic_and_its_inputs_along() {
    // Output 0 is read back, but only to make output 2.
    let text = control("MOV OUT[ADDR[0].x][0], TEMP[0].x\nBARRIER\nMOV OUT[ADDR[0].x][2], OUT[1][0]");
    for (read, is_needed) in [(Some(2), true), (None, false)] {
        let binary = compile(&text, linked(State::default(), read));
        assert_eq!(listing(&binary).contains("v_sqrt"), is_needed);
        assert_eq!(binary.result.inputs.len(), usize::from(is_needed));
        // Both memories hold one slot a vertex, or none.
        let (summary, bytes) = (binary.result.summary, if is_needed { 16 } else { 0 });
        assert_eq!((summary.ring_patch_bytes, summary.ring_vertex_bytes), (0, bytes));
        assert_eq!(summary.shared_bytes, summary.patches_per_group * 4 * bytes);
    }
}

#[test]
fn what_the_fragment_shader_does_not_read_goes_from_either_stage_before_it() {
    let body = "DCL OUT[0], POSITION\nDCL OUT[1], GENERIC[4]\nDCL OUT[2], GENERIC[9]\nDCL CONST[0][0]
        MOV OUT[0], CONST[0][0]\nSQRT OUT[1], CONST[0][0].x\nMOV OUT[2], CONST[0][0]\nEND";
    let evaluation = State { fragment_varyings: 1 << 9, flags: state_flag::FRAGMENT_LINKED, ..State::default() };
    for (header, state) in
        [("VERT", linked(State::default(), [9])), ("TESS_EVAL\nPROPERTY TES_PRIM_MODE 4", evaluation)]
    {
        for (state, slots) in [(State::default(), &[58, 4, 9][..]), (state, &[58, 9])] {
            let binary = compile(format!("{header}\n{body}"), state);
            assert_eq!(binary.result.outputs.iter().map(|output| output.slot).collect::<Vec<_>>(), slots);
            assert_eq!(listing(&binary).contains("v_sqrt"), slots.contains(&4));
        }
    }
}
