//! What only some chips have: reading other lanes, the clock, a block size given at launch, and the framebuffer.

use super::memory::{compute, turns};
use super::*;
use kshade::api::{ResourceKind, state_flag};

#[test]
fn a_lane_is_read_by_a_number_that_the_run_gives() {
    let body = "LOAD TEMP[1].x, BUFFER[0], IMM[0].x\nBARRIER\nMOV TEMP[0].y, SV[0].x
        READ_INVOC TEMP[2].xy, TEMP[0], TEMP[1].x\nUADD TEMP[2].x, TEMP[2].x, TEMP[2].y\nSTORE BUFFER[0].x, TEMP[0], TEMP[2]";
    let runs = [0, 7, 19].map(|lane| turns([lane; 20], [lane * 5; 20]));
    runs.into_iter().fold(compute(20, body).may_refuse(&[Target::A530]), Shader::run).check();
}

#[test]
fn floats_add_atomically_in_shared_memory_and_images() {
    let body = "IMM FLT32 {0.25}\nATOMFADD TEMP[1].x, MEMORY[0], IMM[0].x, IMM[1].x\nMEMBAR IMM[0].z\nBARRIER
        LOAD TEMP[1].x, MEMORY[0], IMM[0].x\nSTORE BUFFER[0].x, TEMP[0], TEMP[1]";
    compute(6, body).run(turns([0; 6], floats([1.5; 6]))).check();
    let body = "IMM FLT32 {0.25}\nDCL IMAGE[0], 1D, PIPE_FORMAT_R32_FLOAT, WR\nATOMFADD TEMP[1].x, IMAGE[0], IMM[0].x, IMM[1].x";
    let image = json!({"dim": "1D", "type": "f32", "size": [1, 1, 1], "texels": floats([1.0, 0.0, 0.0, 1.0])});
    let run = json!({"images": {"IMAGE[0]": image}, "expect": {"images": {"IMAGE[0]": exact(floats([2.5]))}}});
    compute(6, body).run(run).check();
}

#[test]
fn the_clock_counts_up() {
    let body = "CLOCK TEMP[1].xy\nSTORE BUFFER[0].x, IMM[0].y, IMM[0].z\nCLOCK TEMP[2].xy
        U64SLT TEMP[1].x, TEMP[1], TEMP[2]\nSTORE BUFFER[0].x, IMM[0].x, TEMP[1]";
    compute(1, body).may_refuse(common::ADRENO).run(turns([0; 2], [u32::MAX, 8])).check();
}

#[test]
fn without_a_fixed_block_the_launch_gives_its_size() {
    // The lanes swap their numbers end for end, through shared memory that must suffice for any block.
    let text = "COMP\nDCL SV[0], THREAD_ID\nDCL SV[1], BLOCK_SIZE\nDCL BUFFER[0]\nDCL MEMORY[0], SHARED\nDCL TEMP[0..1]
        IMM UINT32 {4, 1}\nUMAD TEMP[0].x, SV[0].z, SV[1].y, SV[0].y\nUMAD TEMP[0].x, TEMP[0].x, SV[1].x, SV[0].x
        UMUL TEMP[0].y, SV[1].x, SV[1].y\nUMAD TEMP[0].y, TEMP[0].y, SV[1].z, -TEMP[0].x\nUADD TEMP[0].y, TEMP[0].y, -IMM[0].y
        UMUL TEMP[1], TEMP[0], IMM[0].x\nSTORE MEMORY[0].x, TEMP[1].x, TEMP[0].x\nMEMBAR IMM[0].x\nBARRIER
        LOAD TEMP[0].x, MEMORY[0], TEMP[1].y\nSTORE BUFFER[0].x, TEMP[1].x, TEMP[0].x\nEND";
    let runs = [[1, 1, 1], [5, 3, 2], [2, 70, 1]].map(|size: [u32; 3]| {
        let lanes = size.iter().product();
        let mut run = turns(vec![9; lanes as usize], Vec::from_iter((0..lanes).rev()));
        run["builtins"] = json!({"WorkgroupSize": size});
        run
    });
    runs.into_iter().fold(Shader::tgsi(text).may_refuse(&[Target::A330]), Shader::run).check();
    let along_y = "COMP\nDCL SV[0], THREAD_ID\nDCL MEMORY[0], SHARED\nDCL TEMP[0]\nIMM UINT32 {4}
        UMUL TEMP[0].x, SV[0].y, IMM[0].x\nSTORE MEMORY[0].x, TEMP[0].x, TEMP[0].x\nEND";
    assert_eq!(translated(along_y, State::default(), |shader| shader.interface.shared_bytes), Ok(512 * 4));
}

/// Two pixels by two, in three layers. Each word is its own number, plus `first`.
fn color_target(samples: u32, first: u32) -> Value {
    let texels = floats(Vec::from_iter((first..first + 48 * samples).map(|word| word as f32)));
    json!({"dim": "2DArray", "type": "f32", "size": [2, 2, 3], "samples": (samples > 1).then_some(samples), "texels": texels})
}

#[test]
fn the_framebuffer_is_fetched_at_the_pixel_layer_and_sample() {
    let text = "FRAG\nPROPERTY FS_COORD_ORIGIN LOWER_LEFT\nDCL OUT[0], COLOR[1]\nFBFETCH OUT[0], OUT[0].wzyx\nEND";
    for (samples, layer, fetched_layer) in [(1, 0, 0), (1, 1, 1), (1, 9, 2), (4, 1, 1)] {
        let sample = samples - 1;
        let first = ((fetched_layer * 4 + 2) * samples + sample) * 4;
        let run = json!({
            "builtins": {"FragCoord": floats([0.5, 1.5, 0.5, 1.0]), "Layer": [layer], "SampleId": [sample]},
            "textures": {"SAMP[129]": color_target(samples, 0)},
            "expect": {"outputs": {"0": exact(floats([3, 2, 1, 0].map(|word| (first + word) as f32)))}},
        });
        Shader::tgsi(text).state(State { samples, ..State::default() }).may_refuse(OLD_CHIPS).run(run).check();
        let is_per_sample = translated(text, State { samples, ..State::default() }, |it| it.interface.is_per_sample);
        assert_eq!(is_per_sample, Ok(samples > 1));
    }
}

#[test]
fn an_indirect_fetch_chooses_among_the_targets() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0..1], COLOR\nFBFETCH OUT[0], OUT[IN[0].x]\nEND";
    let runs = [0, 1].map(|target| {
        let textures = json!({"SAMP[128]": color_target(1, 0), "SAMP[129]": color_target(1, 100)});
        let result = exact(floats([0, 1, 2, 3].map(|word| (100 * target + word) as f32)));
        json!({"inputs": {"0": [target, 0, 0, 0]}, "textures": textures, "expect": {"outputs": {"0": result}}})
    });
    // No earlier stage writes a layer, so every chip can.
    let state = State { flags: state_flag::LINKED, varyings: 1, ..State::default() };
    runs.into_iter().fold(Shader::tgsi(text).state(state), Shader::run).check();
}

#[test]
fn both_sources_of_a_blend_fetch_the_first_target() {
    let text = "FRAG\nDCL OUT[0..1], COLOR\nFBFETCH OUT[0], OUT[1]\nEND";
    let listed = translated(text, State { flags: state_flag::DUAL_SOURCE, ..State::default() }, |shader| {
        Vec::from_iter(shader.interface.resources.iter().map(|resource| (resource.kind, resource.binding)))
    });
    assert_eq!(listed, Ok(vec![(ResourceKind::Texture, 128)]));
}

#[test]
fn stencil_is_exported_from_y() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], STENCIL\nMOV OUT[0], IN[0]\nEND";
    let run =
        json!({"inputs": {"0": [1, 77, 3, 4]}, "expect": {"outputs": {"0": {"type": "u32", "words": [null, 77]}}}});
    Shader::tgsi(text).may_refuse(OLD_CHIPS).may_refuse(&[Target::A530]).run(run).check();
}

#[test]
fn post_depth_coverage_brings_early_tests() {
    let text = "FRAG\nPROPERTY FS_POST_DEPTH_COVERAGE 1\nPROPERTY FS_EARLY_DEPTH_STENCIL 0\nEND";
    let modes =
        translated(text, State::default(), |it| (it.interface.post_depth_coverage, it.interface.early_fragment_tests));
    assert_eq!(modes, Ok((true, true)));
}

#[test]
#[cfg(feature = "ir3")]
fn a_chip_refuses_by_name_where_the_text_asks() {
    let cases = [
        ("FRAG\nDCL OUT[0], COLOR\nPROPERTY FS_POST_DEPTH_COVERAGE 1\nEND", 3, "post-depth coverage"),
        ("FRAG\nDCL OUT[0], STENCIL\nEND", 2, "stencil export"),
        ("VERT\nDCL OUT[0], POSITION\nCLOCK OUT[0]\nEND", 3, "clock"),
        ("VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDADD OUT[0], IN[0], IN[0]\nEND", 4, "64-bit floats"),
    ];
    for (text, line, cause) in cases {
        let source = Source { bytes: text.as_bytes(), ..Source::default() };
        let error = kshade::host::compile(&Request { target: Target::A420, source, ..Request::default() }).unwrap_err();
        assert!(
            (error.code, error.position.line) == (ErrorCode::Unsupported, line) && error.cause.contains(cause),
            "{error}"
        );
    }
}
