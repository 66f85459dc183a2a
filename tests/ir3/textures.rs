//! Textures and storage images, where the generations differ.

use super::*;
use kshade::api::{Place, ResourceKind, state_flag};
use kshade::{ErrorCode, host};

/// One texel, whose channels count up from `first`.
fn texel(first: u32) -> Value {
    json!({"dim": "2D", "type": "u32", "size": [1, 1, 1], "texels": [first, first + 1, first + 2, first + 3]})
}

#[track_caller]
fn assert_refused(request: &Request, cause: &str) {
    let error = host::compile(request).unwrap_err();
    assert!(error.code == ErrorCode::Unsupported && error.cause.contains(cause), "{error}");
}

/// A fetch has no sampler, so the two halves of its pair differ.
#[test]
fn an_indexed_access_names_the_texture_before_the_sampler() {
    let text = vertex(
        "DCL SAMP[0..2]\nDCL SVIEW[0..2], 2D, UINT\nUARL ADDR[0].x, IN[1].x\nTXF OUT[1], IN[0], SAMP[ADDR[0].x], 2D",
    );
    let mut run = turns([2, 0, 0, 0], &[], [20, 21, 22, 23]);
    run["textures"] = json!({"SAMP[0]": texel(0), "SAMP[1]": texel(10), "SAMP[2]": texel(20)});
    check_on(ADRENO, &text, run);
}

#[test]
fn a_slot_beyond_15_is_named_by_a_register() {
    let fetches = (0..17).map(|slot| format!("TXF TEMP[1], IN[0], SAMP[{slot}], 2D\nUADD TEMP[0], TEMP[0], TEMP[1]\n"));
    let text = vertex(&format!(
        "DCL SAMP[0..16]\nDCL SVIEW[0..16], 2D, UINT\nMOV TEMP[0], IN[1]\n{}MOV OUT[1], TEMP[0]",
        fetches.collect::<String>()
    ));
    assert_eq!(count(&listing(&text), ".s2en"), 1);
    let mut run = turns([0; 4], &[], [136, 153, 170, 187]);
    (0..17).for_each(|slot| run["textures"][format!("SAMP[{slot}]")] = texel(slot));
    check_on(&ADRENO[2..], &text, run);
}

#[test]
fn the_last_two_parts_of_a_split_gradient_wait() {
    let text = vertex("DCL SAMP[0]\nDCL SVIEW[0], 2D, UINT\nTXD OUT[1], IN[1], IN[1].zwzw, IN[1].wzwz, SAMP[0], 2D");
    let code = listing(&text);
    assert_eq!(["(sy)samgp1", "(sy)samgp2", "(sy)samgp3"].map(|part| count(&code, part)), [0, 1, 1], "{code}");
    let mut run = turns([0; 4], &[], [5, 6, 7, 8]);
    run["textures"] = json!({"SAMP[0]": texel(5)});
    check_on(ADRENO, &text, run);
}

#[test]
fn an_a420_gathers_only_floats_without_a_swizzle() {
    let floats = fragment("IMM UINT32 {1, 0, 0, 0}\nTG4 OUT[0], IN[0], IMM[0].x, SAMP[0], 2D");
    let integers = floats.replace("FLOAT", "UINT");
    let promised = |text| {
        let mut request = request(Target::A420, text);
        request.state.flags |= state_flag::UNSWIZZLED_GATHERS;
        request
    };
    assert_refused(&request(Target::A420, &floats), "UNSWIZZLED_GATHERS");
    assert_refused(&promised(&integers), "integer texture");
    assert_eq!(count(&listing_of(&host::compile(&promised(&floats)).unwrap()), "gather4g"), 1);
    assert_eq!(count(&listing_of(&compile(Target::A530, &integers)), "gather4g"), 1);
    check_on(&ADRENO[1..], &floats, paints([0.5, 0.5, 0.0, 0.0], [2.0, 6.0, 6.0, 2.0]));
}

/// Copies a texel to a buffer, and then does `more`.
fn image_load(format: &str, more: &str) -> String {
    format!(
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL IMAGE[0], 2D, PIPE_FORMAT_{format}, WR\nDCL BUFFER[0]\nDCL TEMP[0]
         IMM UINT32 {{0, 0, 0, 0}}\nLOAD TEMP[0], IMAGE[0], IMM[0], 2D, PIPE_FORMAT_{format}
         STORE BUFFER[0], IMM[0].x, TEMP[0]\n{}\nEND",
        more.replace("FORMAT", &format!("PIPE_FORMAT_{format}"))
    )
}

fn loads(words: [u32; 4]) -> Value {
    let (buffers, expect) = (json!({"BUFFER[0]": [9, 9, 9, 9]}), json!({"buffers": {"BUFFER[0]": exact(words)}}));
    json!({"groups": [1, 1, 1], "images": {"IMAGE[0]": texel(5)}, "buffers": buffers, "expect": expect})
}

const STORE: &str = "STORE IMAGE[0], IMM[0], IMM[0], 2D, FORMAT";

#[test]
fn an_a420_converts_a_format_in_its_texture_unit() {
    let text = image_load("R8G8B8A8_UINT", "");
    let binary = compile(Target::A420, &text);
    let image = binary.result.resources.iter().find(|it| it.binding.kind == ResourceKind::StorageImage).unwrap();
    assert_eq!(image.binding.place, Place::TextureSlot);
    assert_eq!(["isam", "ldgb"].map(|name| count(&listing_of(&binary), name)), [1, 0]);
    check_on(&ADRENO[1..], &text, loads([5, 6, 7, 8]));
    assert_refused(&request(Target::A420, &image_load("R8G8B8A8_UINT", STORE)), "cannot be written too");
}

#[test]
fn an_a420_loads_a_word_itself_and_fills_in_the_other_channels() {
    let text = image_load("R32_UINT", STORE);
    assert_eq!(count(&listing_of(&compile(Target::A420, &text)), "ldgb.typed.2d.u32.1"), 1);
    check_on(&[Target::A420], &text, loads([5, 0, 0, 1]));
}
