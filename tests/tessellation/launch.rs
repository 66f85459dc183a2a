//! The launch state of both stages, and the requests that are refused.

use kshade::api::{Compiled, ResourceKind, State, SupplyKind, shader_flag, tess_mode};
use kshade::internals::sim::case::Run;
use kshade::internals::sim::gfx10::registers::{VGT_LS_HS_CONFIG, VGT_TF_PARAM};
use kshade::{ErrorCode, Request, Source, host};

use crate::{compile, linked, request};

const VERTEX: &str = "VERT\nDCL OUT[0], GENERIC[0]\nDCL CONST[0][0]\nMOV OUT[0], CONST[0][0]\nEND";
const CONTROL: &str = "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 3\nDCL IN[][0], GENERIC[0]\nDCL OUT[0], TESSOUTER
    DCL OUT[1], TESSINNER\nDCL CONST[0][0]\nMOV OUT[0], IN[1][0]\nMOV OUT[1], CONST[0][0]\nEND";

fn register(result: &Compiled, offset: u32) -> u32 {
    result.registers.iter().filter(|write| write.offset == offset).fold(0, |all, write| all | write.value)
}

fn evaluation(properties: &str) -> String {
    format!("TESS_EVAL\n{properties}\nDCL OUT[0], POSITION\nEND")
}

#[test]
fn the_tessellator_takes_the_modes_of_both_stages() {
    for (properties, tess_modes, [domain, partitioning, topology]) in [
        ("PROPERTY TES_PRIM_MODE 4\nPROPERTY TES_SPACING 2", 0, [1, 0, 2]),
        (
            "PROPERTY TES_PRIM_MODE 4\nPROPERTY TES_SPACING 2",
            tess_mode::CLOCKWISE | tess_mode::FRACTIONAL_EVEN,
            [1, 3, 3],
        ),
        ("PROPERTY TES_PRIM_MODE 7\nPROPERTY TES_SPACING 0\nPROPERTY TES_POINT_MODE 1", 0, [2, 2, 0]),
        ("PROPERTY TES_PRIM_MODE 1\nPROPERTY TES_SPACING 1", 0, [0, 3, 1]),
    ] {
        let result = compile(evaluation(properties), State { tess_modes, ..State::default() }).result;
        assert_eq!(register(&result, VGT_TF_PARAM), domain | partitioning << 2 | topology << 5, "{properties}");
    }
}

#[test]
fn each_domain_gets_its_factors_whether_it_is_compiled_in_or_supplied() {
    for (domain, outer, inner) in [(tess_mode::TRIANGLES, 3, 1), (tess_mode::QUADS, 4, 2), (tess_mode::ISOLINES, 2, 0)]
    {
        for tess_modes in [0, domain] {
            let binary = compile(CONTROL, linked(State { tess_modes, ..State::default() }, None));
            let is_supplied = binary.result.supplies.iter().any(|supply| supply.kind == SupplyKind::TessModes);
            assert_eq!(is_supplied, tess_modes == 0);
            let run = Run {
                inputs: [(0, (0..12).collect())].into(),
                buffers: [("CONST[0]".into(), vec![8, 9, 0, 0])].into(),
                builtins: [("TessModes".into(), vec![domain])].into(),
                ..Run::default()
            };
            let levels = kshade::internals::sim::run(&binary, &run).unwrap().builtins;
            let level = |name| levels.get(name).into_iter().flatten().flatten().copied().collect::<Vec<_>>();
            assert_eq!(level("TessLevelOuter"), [4, 5, 6, 7][..outer]);
            assert_eq!(level("TessLevelInner"), [8, 9][..inner]);
        }
    }
}

#[test]
fn a_group_takes_the_patches_that_its_lanes_and_its_lds_allow() {
    for (patch_vertices, granted, expected) in
        [(3, 0, Ok(64)), (32, 0, Ok(8)), (3, 500, Ok(10)), (3, 40, Err(ErrorCode::NotGranted))]
    {
        let mut request = request(CONTROL.as_bytes(), linked(State { patch_vertices, ..State::default() }, None));
        request.grants.shared_bytes = granted;
        let config = host::compile(&request).map(|binary| register(&binary.result, VGT_LS_HS_CONFIG));
        assert_eq!(config.map_err(|error| error.code), expected.map(|patches| patches | patch_vertices << 8 | 3 << 14));
    }
}

#[test]
fn merged_tgsi_stages_keep_their_constants_apart() {
    let previous = Some(Source { bytes: VERTEX.as_bytes(), ..Source::default() });
    let result = host::compile(&Request { previous, ..request(CONTROL.as_bytes(), State::default()) }).unwrap().result;
    let buffers =
        result.resources.iter().map(|each| each.binding).filter(|each| each.kind == ResourceKind::UniformBuffer);
    assert_eq!(buffers.map(|buffer| (buffer.set, buffer.binding)).collect::<Vec<_>>(), [(1, 0), (0, 0)]);
    assert_eq!(result.summary.flags, shader_flag::BOUNDED | shader_flag::USES_BARRIER);
}

#[test]
fn stages_that_do_not_fit_together_are_refused() {
    let triangles = evaluation("PROPERTY TES_PRIM_MODE 4");
    for (source, previous, tess_modes, cause) in [
        (CONTROL, Some(CONTROL), 0, "must be a vertex shader"),
        (VERTEX, Some(VERTEX), 0, "before a control shader"),
        (&triangles, None, tess_mode::QUADS, "contradict"),
        (CONTROL, None, 1 << 8, "unknown bit"),
    ] {
        let previous = previous.map(|text| Source { bytes: text.as_bytes(), ..Source::default() });
        let request = Request { previous, ..request(source.as_bytes(), State { tess_modes, ..State::default() }) };
        let error = host::compile(&request).unwrap_err();
        assert!(error.code == ErrorCode::InvalidRequest && error.cause.contains(cause), "{error}");
    }
}
