//! A vertex shader chained to a control shader, the tessellator, and the stages after it.

use kshade::api::Stage;

use crate::bench::*;
use crate::draw::*;
use crate::geometry::{COPYING, STARTS_STRIP, with_geometry};

const TESS_ENABLE: u32 = 1 << 17;
/// Patches of three vertices, with a triangle's domain.
const PATCHES: u32 = TESS_ENABLE | 1 << 12 | (0x1f + 3);
const CP_SET_SUBDRAW_SIZE: u32 = 0x35;
const PC_TESS_CNTL: u32 = 0x9802;
const PC_TESSFACTOR_ADDR: u32 = 0x9e08;
const ONE: u32 = 1f32.to_bits();
/// The places in the buffers.
const PLACES: u32 = 30;

/// Stores its patch's id, and each vertex's word as an outer level. c0 has the addresses of the two.
const CONTROLLING: &str = "(ss)(sy)shrm r1.y, 11, r0.x, 31; and.b r1.x, r0.x, 63; mul.u24 r1.z, r0.y, 5;
    (rpt3)mov.u32u32 r2.x, (r)c0.x; cmps.u.gt p0.x, r1.y, 2; mul.u24 r1.x, r1.x, 48; add.u r1.w, r1.z, r1.y;
    shl.b r1.y, r1.y, 4; (rpt5)nop; predf; add.u r1.x, r1.x, r1.y; (rpt5)nop; ldlw.u32 r3.x, l[r1.x], 1; (ss)nop;
    stg.a.u32 g[r2.x+(r1.z)<<2], r0.z, 1; stg.a.u32 g[r2.z+(r1.w)<<2], r3.x, 1; prede; end";

/// A position has u, v, the patch's place and its id. The first patch has a level of zero.
fn tessellated(control: &str, evaluation: &str, patches: u32) -> Draw {
    let mut draw = Draw::new(PATCHES, 3 * patches, STORING);
    let factors = draw.scene.machine.memory.lend(4096);
    let addresses = [halves(factors), halves(factors + 4)].concat().try_into().unwrap();
    draw.before = vec![packet(CP_SET_SUBDRAW_SIZE, &[3 * PLACES]), packet(CP_WAIT_FOR_IDLE, &[])];
    let draw = draw.stage(Stage::TessControl, control, addresses).stage(Stage::TessEvaluation, evaluation, addresses);
    draw.ending_in(Stage::TessEvaluation, 0, 0).with_address(PC_TESSFACTOR_ADDR, factors).with_all(&[
        (0xa001, NONE << 24 | 2 << 16 | NONE << 8 | 3),
        (0xa002, 1),
        (0xa003, 1 << 24 | 2 << 8 | 3),
        (0x9b01, 0),
        (0x9b03, PRIMITIVE_ID),
        (0x9800, 3),
        (0x9801, 3),
        (PC_TESS_CNTL, 3 << 2),
        (0xa831, (21 * 48u32).div_ceil(256)),
    ])
}

fn plain() -> Draw {
    tessellated(CONTROLLING, "end", 2)
}

#[test]
fn patches_pass_through_the_factor_buffer_a_subdraw_at_a_time() {
    let mut draw = tessellated(CONTROLLING, "end", PLACES + 2);
    let trace = draw.run().unwrap();
    for (id, levels) in (0..).zip(&trace.patches) {
        assert_eq!((&levels.outer[..], &levels.inner[..]), (&[3 * id, 3 * id + 1, 3 * id + 2][..], &[POISON][..]));
    }
    let corners = |id| [[0, 0], [ONE, 0], [0, ONE]].map(|[u, v]| [u, v, if id < PLACES { id } else { id - 2 }, id]);
    assert_eq!(draw.positions(), (1..PLACES + 2).flat_map(corners).collect::<Vec<_>>());
}

#[test]
fn the_tessellator_makes_what_its_register_says() {
    let second = |output: u32| plain().with(PC_TESS_CNTL, output << 2).positions()[1][..2].to_vec();
    assert_eq!([second(2), second(3)], [[0, ONE], [ONE, 0]]);
    assert_fails(plain().with(PC_TESS_CNTL, 1 << 2).run(), "Lines from Triangles");
    assert_fails(plain().with(PC_TESS_CNTL, 1).run(), "no spacing");
}

#[test]
fn a_patch_has_an_id_only_if_each_stage_hands_it_on() {
    let id = |mut draw: Draw| draw.positions()[0][3];
    assert_eq!(id(plain()), 1);
    assert_eq!(id(plain().with(0x9b03, 0)), POISON);
    assert_eq!(id(plain().with(0x9b04, 4)), POISON);
    assert_eq!(id(tessellated(&CONTROLLING.replace("stg.a.u32 g[r2.x+(r1.z)<<2], r0.z, 1;", ""), "end", 2)), POISON);
}

#[test]
fn an_evaluation_shader_chains_to_a_geometry_shader() {
    // The header goes to r0.x, the id to r0.z and u to r0.w.
    let draw = tessellated(CONTROLLING, STORING, 3).with(0xa003, NONE << 24 | 3 << 16 | NONE << 8 | 2);
    let mut draw = with_geometry(draw.with(0x9b04, PRIMITIVE_ID), COPYING, [STARTS_STRIP, 0, 0]);
    let triangle = |id| [[0, id, 0, 0], [ONE, id, 0, 1], [0, id, 0, 2]];
    assert_eq!(draw.positions(), [triangle(1), triangle(2)].concat());
}

#[test]
fn a_control_shader_has_spare_threads_and_no_barrier() {
    let unguarded = CONTROLLING.replace("predf;", "").replace("prede;", "");
    assert_fails(tessellated(&unguarded, "end", 2).run(), "bytes of local memory");
    assert_fails(tessellated("(ss)(sy)bar.g; (ss)(sy)end", "end", 2).run(), "a barrier outside a compute shader");
    assert_fails(tessellated("(ss)(sy)kill p0.x; end", "end", 2).run(), "kill outside");
}

#[test]
fn only_a_control_shader_stores_to_the_workspace() {
    let storing =
        "(rpt3)mov.u32u32 r2.x, (r)c0.x; mov.u32u32 r1.z, 0; (rpt5)nop; stg.a.u32 g[r2.x+(r1.z)<<2], r0.z, 1; end";
    assert_fails(tessellated(CONTROLLING, storing, 2).run(), "a stray store to the workspace");
}

#[test]
fn the_buffers_and_the_local_storage_have_room_for_a_subdraw() {
    let with_packets = |before| Draw { before, ..plain() }.run();
    let (size, wait) = (|vertices| packet(CP_SET_SUBDRAW_SIZE, &[vertices]), || packet(CP_WAIT_FOR_IDLE, &[]));
    assert_fails(with_packets(vec![wait()]), "CP_SET_SUBDRAW_SIZE is missing");
    assert_fails(with_packets(vec![size(3)]), "nothing waits for PC_TESSFACTOR_ADDR");
    assert_fails(with_packets(vec![size(4), wait()]), "no whole patches");
    assert!(with_packets(vec![size(3 * 204), wait()]).is_ok());
    assert_fails(with_packets(vec![size(3 * 205), wait()]), "the factor buffer");
    for (offset, value, cause) in [
        (PC_TESSFACTOR_ADDR, 4, "not aligned"),
        (0xa831, 3, "768 bytes of local storage do not suit"),
        (0xa831, 65, "do not suit"),
        (0x9801, 4, "not the size of 3 vertices"),
        (0x9800, 33, "cannot have 33 vertices"),
        (0xa002, ALL_NONE, "REGID_INVOCATIONID names no register"),
    ] {
        assert_fails(plain().with(offset, value).run(), cause);
    }
    for offset in [0x9800, 0x9801, 0x9b03, 0xa831, PC_TESSFACTOR_ADDR, 0x8002, 0x9303] {
        assert_fails(plain().without(offset).run(), "nothing wrote");
    }
    assert_fails(Draw { initiator: PATCHES & !TESS_ENABLE, ..plain() }.run(), "patches go with TESS_ENABLE");
}
