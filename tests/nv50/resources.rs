//! What a driver must bind and allocate, and that the result says all of it.

use super::*;
use kshade::api::{Binding, NO_BINDING, Place, ResourceKind};
use kshade::internals::sim::nv50::methods::{compute, graphics};

fn of_kind(binary: &Binary, kind: ResourceKind) -> Vec<Binding> {
    binary.result.resources.iter().map(|resource| resource.binding).filter(|binding| binding.kind == kind).collect()
}

fn slot(kind: ResourceKind, binding: u32, offset: u32) -> Binding {
    Binding { kind, binding, count: 1, place: Place::Slot, offset, ..Binding::default() }
}

fn texture(word: u32) -> Value {
    json!({"dim": "2D", "type": "u32", "size": [1, 1, 1], "texels": vec![word; 4]})
}

#[test]
fn a_fetch_has_the_first_sampler_listed() {
    let stand_in = Binding { set: NO_BINDING, ..slot(ResourceKind::Sampler, NO_BINDING, 0) };
    let fetch = vertex("DCL SAMP[3]\nTXF OUT[0], IN[0], SAMP[3], 2D");
    assert_eq!(of_kind(&compile(&fetch), ResourceKind::Sampler), [stand_in]);
    let mut run = gives([0; 4], [0; 4], exact([9; 4]));
    run["textures"] = json!({"SAMP[3]": texture(9)});
    Shader::tgsi(&fetch).run(run).check_on(&BOTH);

    // The shader's own sampler serves, unless a map puts it elsewhere.
    let both = vertex("DCL SAMP[3]\nTXF TEMP[0], IN[0], SAMP[3], 2D\nTXL OUT[0], TEMP[0], SAMP[3], 2D");
    assert_eq!(of_kind(&compile(&both), ResourceKind::Sampler), [slot(ResourceKind::Sampler, 3, 0)]);
    let map = [slot(ResourceKind::Texture, 3, 3), slot(ResourceKind::Sampler, 3, 3)];
    let mapped = compile_validated(Request { bindings: Some(&map), ..request(&both) }).unwrap();
    assert_eq!(of_kind(&mapped, ResourceKind::Sampler), [map[1], stand_in]);
}

#[test]
fn every_slot_of_the_chip_can_be_used_at_once() {
    let each =
        |range: std::ops::Range<u32>, line: &str| String::from_iter(range.map(|n| line.replace('#', &n.to_string())));
    let add = "\nUADD TEMP[1].x, TEMP[1].x, TEMP[2].x\n";
    let text = per_lane(
        1,
        &[
            each(0..128, "DCL SVIEW[#], 2D, UINT\n"),
            each(0..16, "DCL SAMP[#]\n"),
            each(1..16, "DCL BUFFER[#]\n"),
            each(1..15, "DCL CONST[#][0]\n"),
            each(0..16, &format!("SAMPLE_L TEMP[2].x, IMM[0].x, SVIEW[#], SAMP[#], IMM[0].x{add}")),
            each(16..128, &format!("SAMPLE_I TEMP[2].x, IMM[0].x, SVIEW[#]{add}")),
            each(1..16, &format!("LOAD TEMP[2].x, BUFFER[#], IMM[0].x{add}")),
            each(0..15, &format!("MOV TEMP[2].x, CONST[#][0].x{add}")),
        ]
        .concat(),
    );
    let mut run = turns(&[0], &[127 * 128 / 2 + 15 * 1000 + 15 * 3]);
    (0..128).for_each(|n| run["textures"][format!("SAMP[{n}]")] = texture(n));
    (1..16).for_each(|n| run["buffers"][format!("BUFFER[{n}]")] = json!([1000]));
    (1..15).for_each(|n| run["buffers"][format!("CONST[{n}]")] = json!([3]));
    Shader::tgsi(&text).run(run).check_on(&BOTH);
    let binary = compile(&text);
    assert_eq!((binary.result.resources.len(), method(&binary, compute::TEX_LIMITS)), (128 + 16 + 16 + 15, 0x74));
}

#[test]
fn the_texture_limit_covers_a_mapped_slot() {
    let text = vertex("DCL SAMP[0]\nTXF OUT[0], IN[0], SAMP[0], 2D");
    let limit = |offset| {
        let map = [slot(ResourceKind::Texture, 0, offset)];
        method(&compile_validated(Request { bindings: Some(&map), ..request(&text) }).unwrap(), graphics::VP_TEX_LIMITS)
    };
    assert_eq!([0, 31, 32, 64, 127].map(limit), [0x54, 0x54, 0x64, 0x74, 0x74]);
}

#[test]
fn a_gather_that_compares_in_a_cube_is_refused() {
    let text = vertex("DCL SAMP[0]\nIMM UINT32 {0}\nTG4 OUT[0], IN[0], IMM[0].x, SAMP[0], SHADOWCUBE");
    let error = kshade::host::compile(&request(&text)).unwrap_err();
    assert!(error.code == ErrorCode::Unsupported && error.cause.contains("depth comparison"), "{error}");
}

#[test]
fn a_fence_reads_every_partition_between_the_stores_that_it_orders() {
    let fenced = |kinds| per_lane(2, &format!("STORE BUFFER[0].y, TEMP[0].x, SV[0].x\nMEMBAR IMM[0].{kinds}"));
    let (binary, listing) = (compile(&fenced("y")), listing(&fenced("y")));
    assert_eq!(of_kind(&binary, ResourceKind::FenceBuffer), [slot(ResourceKind::FenceBuffer, 0, 1)]);
    let between = listing.split(" st ").nth(1).unwrap();
    assert_eq!([" g1[", "or b32", "bar "].map(|part| count(between, part)), [8, 7, 0], "{listing}");
    Shader::tgsi(&fenced("y")).run(turns(&[5, 6, 7], &[5, 6, 1])).check_on(&BOTH);
    assert_eq!(of_kind(&compile(&fenced("x")), ResourceKind::FenceBuffer), []);
}

#[test]
fn a_short_uniform_buffer_shows_nothing_of_what_follows_it() {
    let text = vertex("MOV TEMP[0], CONST[0][IN[0].x]\nUADD OUT[0], TEMP[0], CONST[0][3]");
    assert_eq!(compile(&text).result.resources[0].bytes, 256 * 16);
    let runs = [(0, 5), (2, 0), (15, 0), (1 << 20, 0)].map(|(index, word)| {
        let mut run = gives([index; 4], [0; 4], exact([word; 4]));
        run["buffers"] = json!({"CONST[0]": vec![5; 4]});
        run
    });
    runs.into_iter().fold(Shader::tgsi(&text), Shader::run).check_on(&BOTH);
}

#[test]
fn local_memory_is_granted_as_the_hardware_rounds_it() {
    let text = vertex("DCL TEMP[4..36], ARRAY(1)\nMOV TEMP[IN[0].x+4](1), IN[1]\nMOV OUT[0], TEMP[IN[0].y+4](1)");
    let granted = |scratch_bytes| {
        kshade::host::compile(&Request { grants: Grants { scratch_bytes, ..Grants::default() }, ..request(&text) })
    };
    let error = granted(33 * 16).unwrap_err();
    assert_eq!((error.code, error.number), (ErrorCode::NotGranted, 1024));
    let binary = granted(error.number).unwrap();
    let summary = binary.result.summary;
    assert_eq!((summary.scratch_bytes, summary.scratch_stride, summary.stack_bytes), (33 * 16, 1024, 0));
    assert_eq!(8 << method(&binary, graphics::LOCAL_SIZE_LOG), 1024);
}
