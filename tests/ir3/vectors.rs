//! Runs of registers: a move only where one is needed, and each component at its true offset.

use super::*;

#[test]
fn an_input_that_goes_straight_to_an_output_is_not_moved() {
    let text = vertex("MOV OUT[1], IN[1]");
    ADRENO.iter().for_each(|&target| assert_eq!(listing_of(&compile(target, &text)), "end"));
    check_on(ADRENO, &text, turns([1, 2, 3, 4], &[], [1, 2, 3, 4]));
}

#[test]
fn a_value_in_two_outputs_is_copied_once() {
    let code = listing(&vertex("MOV OUT[1].xyz, IN[1]\nMOV OUT[1].w, IN[0].w"));
    assert_eq!(count(&code, "mov"), 1, "{code}");
}

#[test]
fn coordinates_and_results_are_made_where_they_are_needed() {
    let text = fragment("ADD TEMP[0], IN[0], IN[1]\nTEX OUT[0], TEMP[0], SAMP[0], 2D");
    assert_eq!(count(&listing(&text), "mov"), 0, "{}", listing(&text));
    check_on(ADRENO, &text, paints([0.75, 0.5, 0.0, 0.0], [5.0, 6.0, 7.0, 8.0]));
}

#[test]
fn a_coordinate_of_two_samples_is_copied_once() {
    let text = fragment(
        "ADD TEMP[0], IN[0], IN[1]\nTEX TEMP[1], TEMP[0].xyxy, SAMP[0], 2D\nTEX TEMP[2], TEMP[0].zyzy, SAMP[0], 2D
         ADD OUT[0], TEMP[1], TEMP[2]",
    );
    assert_eq!(count(&listing(&text), "mov"), 1, "{}", listing(&text));
    check_on(ADRENO, &text, paints([0.75, 0.5, 0.25, 0.0], [6.0, 8.0, 10.0, 12.0]));
}

#[test]
fn a_sample_may_write_only_w() {
    let text = fragment("ADD TEMP[0], IN[0], IN[1]\nTEX TEMP[1], TEMP[0], SAMP[0], 2D\nMUL OUT[0], TEMP[1].w, IN[0]");
    assert_eq!(count(&listing(&text), "(f32)(w)"), 1, "{}", listing(&text));
    check_on(ADRENO, &text, paints([0.75, 0.5, 1.0, 2.0], [6.0, 4.0, 8.0, 16.0]));
}

#[test]
fn a_level_query_writes_only_z() {
    let text = fragment("IMM UINT32 {0, 0, 0, 0}\nTXQ TEMP[0].w, IMM[0], SAMP[0], 2D\nU2F OUT[0], TEMP[0].w");
    assert_eq!(count(&listing(&text), "getinfo (u32)(z)"), 1, "{}", listing(&text));
    check_on(ADRENO, &text, paints([0.0; 4], [1.0; 4]));
}

#[test]
fn a_fetch_takes_its_level_from_the_w_of_another_vector() {
    let text = vertex("DCL SAMP[0]\nDCL SVIEW[0], 2D, FLOAT\nTXF OUT[1], IN[1], SAMP[0], 2D");
    let code = listing(&text);
    assert_eq!((count(&code, "isaml"), count(&code, "mov")), (1, 0), "{code}");
    let mut run = turns([1, 0, 9, 0], &[], floats([5.0, 6.0, 7.0, 8.0]));
    run["textures"] = paints([0.0; 4], [0.0; 4])["textures"].take();
    check_on(ADRENO, &text, run);
}

#[test]
fn the_phis_of_one_output_meet_side_by_side() {
    let text = fragment(
        "IF IN[1].x\nTEX TEMP[0], IN[0].zwzw, SAMP[0], 2D\nMUL TEMP[0], TEMP[0].wzyx, IN[0]\nELSE
         TEX TEMP[0], IN[0].yxyx, SAMP[0], 2D\nADD TEMP[0], TEMP[0].x, IN[0]\nENDIF\nMOV OUT[0], TEMP[0]",
    );
    let code = listing(&text);
    assert_eq!(count(code.rsplit("(jp)").next().unwrap(), "mov"), 0, "{code}");
    check_on(ADRENO, &text, paints([0.5, 0.75, 1.0, 2.0], [5.5, 5.75, 6.0, 7.0]));
}
