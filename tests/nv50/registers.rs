//! The order of instructions, the reach of the narrow forms, and spills.

use super::*;

/// Keeps `values` values alive across a barrier, with a full multiplication among them, and says what it makes of 3.
fn holding(lanes: u32, values: u32) -> (String, u32) {
    let load = |temp| format!("IMM UINT32 {{{}}}\nLOAD TEMP[{temp}].x, BUFFER[0], IMM[{}].x\n", 4 * temp, temp - 1);
    let fold = |temp| format!("UMAD TEMP[1].x, TEMP[1].x, TEMP[{temp}].x, IMM[0].y\n");
    let temps = 2..2 + values;
    let body = String::from_iter(temps.clone().map(load).chain(["BARRIER\n".into()]).chain(temps.clone().map(fold)));
    (per_lane(lanes, &body), temps.fold(3u32, |sum, temp| sum.wrapping_mul(word(temp)).wrapping_add(1)))
}

fn word(index: u32) -> u32 {
    index.wrapping_mul(0x9e37_79b9).wrapping_add(3)
}

/// Runs it under a ceiling, if that is not zero, and returns its registers and its bytes of `l[]` on the GT215.
fn footprint(lanes: u32, values: u32, registers: u32) -> (u32, u32) {
    let (text, expected) = holding(lanes, values);
    let mut shader = Shader::tgsi(&text).run(turns(&Vec::from_iter((0..200).map(word)), &[expected]));
    shader.options.grants.registers = registers;
    shader.check_on(&BOTH);
    let summary =
        compile_validated(Request { grants: shader.options.grants, ..request(&text) }).unwrap().result.summary;
    (summary.registers, summary.scratch_bytes)
}

#[test]
fn registers_beyond_the_narrow_forms_are_used_before_any_spill() {
    for values in [56, 60, 62, 64, 110] {
        let (registers, scratch) = footprint(1, values, 0);
        assert!((values..values + 12).contains(&registers) && scratch == 0, "{values}: {registers}, {scratch}");
    }
    assert!(matches!(footprint(1, 150, 0), (120..=127, 92..)));
}

#[test]
fn a_ceiling_or_a_large_block_makes_values_spill() {
    assert!(matches!(footprint(1, 40, 16), (..=16, 96..)));
    assert!(matches!(footprint(512, 40, 0), (..=32, 32..)));
}

fn fragment(body: &str) -> String {
    format!(
        "FRAG\nDCL IN[0..7], GENERIC[0], PERSPECTIVE\nDCL OUT[0], COLOR\nDCL SAMP[0]\nDCL CONST[0][0..7]\nDCL TEMP[0..7]
         {body}\nEND"
    )
}

#[test]
fn inputs_and_fetches_wait_until_they_are_needed() {
    for read in ["MOV TEMP[#], IN[#]\n", "ADD TEMP[#].xy, IN[0], CONST[0][#]\nTEX TEMP[#], TEMP[#], SAMP[0], 2D\n"] {
        let each = |line: &str, first| String::from_iter((first..8).map(|at| line.replace('#', &at.to_string())));
        let text =
            fragment(&format!("{}{}MOV OUT[0], TEMP[0]", each(read, 0), each("MUL TEMP[0], TEMP[0], TEMP[#]\n", 1)));
        assert!(compile(&text).result.summary.registers <= 12, "{}", listing(&text));
    }
}

#[test]
fn results_are_made_where_the_hardware_takes_them() {
    for body in ["TEX OUT[0], IN[0], SAMP[0], 2D", "MAD OUT[0], IN[0].wzyx, IN[1], IN[2].yzwx"] {
        let listing = listing(&fragment(body));
        assert_eq!(count(&listing, "mov"), 0, "{listing}");
    }
}
