//! The simulator has no caches, so these tests read the code.

use super::*;

#[test]
fn a_shader_that_only_loads_sees_past_a_fence_what_others_stored() {
    let text = "FRAG\nDCL OUT[0], COLOR\nDCL BUFFER[0]\nIMM UINT32 {0, 1024, 1, 0}
        LOAD OUT[0].x, BUFFER[0], IMM[0].x, COHERENT\nMEMBAR IMM[0].z\nLOAD OUT[0].y, BUFFER[0], IMM[0].y\nEND";
    let listing = listing(text);
    let steps = ["buffer_load", "s_buffer_load", "s_waitcnt vmcnt(0)", "buffer_gl1_inv", "buffer_gl0_inv"];
    let found = listing.lines().filter_map(|line| steps.iter().position(|step| line.trim_start().starts_with(step)));
    assert_eq!(found.take(5).collect::<Vec<_>>(), [0, 2, 3, 4, 0], "{listing}");
}
