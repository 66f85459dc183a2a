//! `s[]`, `c[]` and `g[]`.

use super::*;

#[test]
fn an_operand_in_shared_memory_is_read_again_after_a_store() {
    // Of two words of `s[]` in one sum, one must be loaded. Lane 1 changes both between the two sums.
    let sum = "LOAD TEMP[2].xy, MEMORY[0], IMM[0].x\nUADD TEMP[3].x, TEMP[2].x, TEMP[2].y
               UMAD TEMP[1].x, TEMP[1].x, IMM[0].w, TEMP[3].x\nBARRIER\n";
    let store = |value| format!("STORE MEMORY[0].x, TEMP[0].x, {value}\nBARRIER\n");
    let text = per_lane(2, &format!("{}{sum}{}{sum}", store("IMM[0].y"), store("IMM[0].z")));
    Shader::tgsi(&text).run(turns(&[0, 1], &[0x28, 0x128])).check_on(&BOTH);
    assert!(listing(&text).lines().any(|line| line.contains("add") && line.contains("s[")));
}

#[test]
fn every_lane_gets_its_turn_at_a_shared_atomic() {
    let body = "ATOMUADD TEMP[2].x, MEMORY[0], IMM[0].x, SV[0].x\nBARRIER\nLOAD TEMP[1].x, MEMORY[0], IMM[0].x";
    Shader::tgsi(&per_lane(70, body)).run(turns(&[0; 70], &[69 * 70 / 2; 70])).check_on(&GT215);
}

#[test]
fn a_lane_beyond_its_buffer_reads_zero_and_writes_nothing() {
    let body = "LOAD TEMP[2].x, BUFFER[0].y, TEMP[0].x\nBARRIER\nUADD TEMP[1].x, TEMP[2].x, IMM[0].y";
    Shader::tgsi(&per_lane(32, body)).run(turns(&[10, 20, 30], &[21, 31, 1])).check_on(&BOTH);
}

#[test]
fn far_and_indexed_uniforms_take_turns_at_the_address_registers() {
    // Six windows and indices are in use at once, and there are four registers.
    let terms = ["40", "80", "255", "IN[0].x+1", "IN[0].y+100", "IN[0].z+200", "41", "IN[0].x+2", "254"];
    let sums = terms.map(|term| format!("UADD TEMP[0], TEMP[0], CONST[0][{term}]\n")).concat();
    let total = 4 * (40 + 80 + 255 + 4 + 105 + 207 + 41 + 5 + 254);
    let mut run = gives([3, 5, 7, 0], [0; 4], exact([0, 1, 2, 3].map(|component| total + 9 * component)));
    run["buffers"] = json!({"CONST[0]": Vec::from_iter(0..1024)});
    Shader::tgsi(&vertex(&format!("MOV TEMP[0], IN[1]\n{sums}MOV OUT[0], TEMP[0]"))).run(run).check_on(&BOTH);
}

#[test]
fn the_index_of_an_array_of_uniform_buffers_is_compared_once() {
    // Both have one length, so that the index does not also choose a bound.
    let text = vertex("DCL CONST[1][0..255]\nUADD OUT[0], CONST[IN[0].x][0], CONST[IN[0].x][1]");
    let runs = [(0, 3), (1, 30), (2, 30)].map(|(index, sum)| {
        let mut run = gives([index; 4], [0; 4], exact([sum; 4]));
        run["buffers"] = json!({"CONST[0]": [1, 1, 1, 1, 2, 2, 2, 2], "CONST[1]": [10, 10, 10, 10, 20, 20, 20, 20]});
        run
    });
    runs.into_iter().fold(Shader::tgsi(&text), Shader::run).check_on(&BOTH);
    assert_eq!(count(&listing(&text), "set "), 1, "{}", listing(&text));
}
