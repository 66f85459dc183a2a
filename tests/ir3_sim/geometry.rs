//! A vertex shader chained to a geometry shader.

use kshade::api::Stage;

use crate::bench::*;
use crate::draw::*;

pub const GS_ENABLE: u32 = 1 << 16;
pub const PC_PRIMITIVE_CNTL_5: u32 = 0x9b05;
const PC_PRIMITIVE_CNTL_6: u32 = 0x9b06;
const SP_GS_PRIM_SIZE: u32 = 0xa871;
pub const STARTS_STRIP: u32 = 4;

/// Puts out its triangle. A position has the vertex's word, the primitive's id from r0.z, the invocation and the thread.
/// The first vertex has the flags in c0.x, the others those in c0.y, and all add the invocation's bits in c0.z.
pub const COPYING: &str = "(ss)(sy)and.b r1.x, r0.x, 63; shrm r2.w, 16, r0.x, 1023; shrm r2.z, 11, r0.x, 31;
    mov.u32u32 r2.y, r0.z; (rpt2)nop; mul.u24 r1.x, r1.x, 48; min.u r1.y, r2.w, 2; cmps.u.gt p0.x, r2.w, 2;
    sel.b32 r3.x, c0.y, r2.w, c0.x; and.b r3.y, r2.z, c0.z; shl.b r1.y, r1.y, 4; (rpt2)nop; add.u r1.x, r1.x, r1.y;
    or.b r3.x, r3.x, r3.y; (rpt5)nop; ldlw.u32 r2.x, l[r1.x], 1; kill p0.x; (ss)end";

/// `PC_PRIMITIVE_CNTL_5`, for triangles.
pub fn counts(invocations: u32, max_vertices: u32) -> u32 {
    2 << 16 | (invocations - 1) << 10 | (max_vertices - 1)
}

/// Adds a geometry stage of one invocation with room for four vertices.
pub fn with_geometry(mut draw: Draw, program: &str, flags: [u32; 3]) -> Draw {
    draw.initiator |= GS_ENABLE;
    let draw = draw.stage(Stage::Geometry, program, [flags[0], flags[1], flags[2], 0]);
    draw.ending_in(Stage::Geometry, 8, 12 << 6).with_all(&[
        (0xa005, NONE << 8),
        (0x9100, 0xff),
        (PC_PRIMITIVE_CNTL_5, counts(1, 4)),
        (PC_PRIMITIVE_CNTL_6, 3),
        (SP_GS_PRIM_SIZE, 4),
    ])
}

pub fn chain(vertex: &str, geometry: &str, flags: [u32; 3], triangles: u32) -> Draw {
    let draw = Draw::new(TRIANGLES, 3 * triangles, vertex).with(0xa001, NONE << 24 | 2 << 16 | NONE << 8 | 3);
    with_geometry(draw.with(0x9b01, 0), geometry, flags)
}

fn programs(vertex: &str, geometry: &str) -> Draw {
    chain(vertex, geometry, [STARTS_STRIP, 0, 0], 2)
}

fn plain() -> Draw {
    programs(STORING, COPYING)
}

#[test]
fn each_thread_puts_out_one_vertex_however_the_waves_are_cut() {
    for (triangles, invocations, max_vertices) in [(40, 1, 3), (40, 1, 2), (9, 3, 7), (3, 2, 256), (2, 32, 4)] {
        let mut draw = chain(STORING, COPYING, [STARTS_STRIP, 0, 0], triangles);
        draw = draw.with(PC_PRIMITIVE_CNTL_5, counts(invocations, max_vertices));
        let each = (0..triangles).flat_map(|id| (0..invocations).map(move |invocation| (id, invocation)));
        let expected =
            each.flat_map(|(id, invocation)| (0..max_vertices.min(3)).map(move |at| [3 * id + at, id, invocation, at]));
        assert_eq!(draw.positions(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn the_flags_start_strips_and_pick_the_stream() {
    let starts = |mut draw: Draw| Vec::from_iter(draw.run().unwrap().emitted.iter().map(|it| it.starts_strip));
    let flagged = |flags| chain(STORING, COPYING, flags, 1);
    assert_eq!(starts(flagged([4, 0, 0])), [true, false, false]);
    assert_eq!(starts(flagged([4, 4, 0])), [true; 3]);
    assert_eq!(starts(flagged([0, 0, 0]).with(PC_PRIMITIVE_CNTL_5, 3)), [true; 3], "points");
    assert_eq!(starts(flagged([4, 5, 0])), [true], "only stream 0 is rasterised");
    assert_fails(flagged([0, 0, 0]).run(), "a strip goes on from another invocation");
    assert_fails(flagged([4, 1, 0]).run(), "a strip goes on from another invocation or stream");
    assert_fails(flagged([12, 0, 0]).run(), "flags are 0xc");
    let skipping = COPYING.replace("cmps.u.gt p0.x, r2.w, 2", "cmps.u.eq p0.x, r2.w, 2");
    assert_fails(programs(STORING, &skipping).run(), "puts out vertex 3, and not vertex 2");
}

#[test]
fn the_second_stage_finds_only_what_the_first_passes_on() {
    let clobbering = STORING.replace("chmask", "mov.u32u32 r0.z, 7; chmask");
    assert_eq!(programs(&clobbering, COPYING).positions()[0][1], 7);
    assert_eq!(plain().with(0x9b02, 4).positions()[0][1], POISON, "PC_GS_OUT_CNTL does not ask for the id");
    let peeking = COPYING.replace("mov.u32u32 r2.y, r0.z", "mov.u32u32 r2.y, r0.w");
    assert_eq!(programs(STORING, &peeking).positions()[0][1], POISON);
}

#[test]
fn a_chain_is_whole_and_waits() {
    assert_fails(programs(&STORING.replace("chmask; chsh", "end"), COPYING).run(), "does not chain");
    assert_fails(programs(&STORING.replace("chmask;", ""), COPYING).run(), "chmask and chsh go together");
    assert_fails(programs(&STORING.replace("chsh", "end"), COPYING).run(), "chmask and chsh go together");
    assert_fails(programs(STORING, &COPYING.replace("(sy)", "")).run(), "on the first instruction");
    assert_fails(programs(STORING, &COPYING.replace("(ss)end", "end")).run(), "missing (ss): r2.x");
    assert_fails(programs(STORING, "(ss)(sy)chmask; chsh").run(), "no stage follows");
    assert_fails(programs(&format!("kill p0.x; {STORING}"), COPYING).run(), "kill outside");
    assert_fails(
        vertex(kshade::internals::sim::ir3::Chip::A630, STORING, &[0]),
        "only chained stages have local storage",
    );
}

#[test]
fn the_local_storage_has_the_size_that_the_registers_say() {
    assert_fails(plain().with_all(&[(PC_PRIMITIVE_CNTL_6, 0), (SP_GS_PRIM_SIZE, 0)]).run(), "bytes of local memory");
    assert_fails(plain().with(PC_PRIMITIVE_CNTL_6, 4).run(), "not the size of 3 vertices");
    assert_fails(plain().with(SP_GS_PRIM_SIZE, 8).run(), "SP_GS_PRIM_SIZE");
    for (vec4, size) in [(15, 60), (16, 63), (17, 64)] {
        assert_eq!(plain().with_all(&[(PC_PRIMITIVE_CNTL_6, 3 * vec4), (SP_GS_PRIM_SIZE, size)]).positions().len(), 6);
    }
    assert_fails(plain().with_all(&[(PC_PRIMITIVE_CNTL_6, 1026), (SP_GS_PRIM_SIZE, 64)]).run(), "does not fit");
}

#[test]
fn wrong_state_of_the_stage_is_named() {
    for offset in [0x9100, 0x9b02, PC_PRIMITIVE_CNTL_5, PC_PRIMITIVE_CNTL_6, SP_GS_PRIM_SIZE, 0x8003, 0x9312, 0xa873] {
        assert_fails(plain().without(offset).run(), "nothing wrote");
    }
    for (offset, value, cause) in [
        (0xa005, ALL_NONE, "REGID_GSHEADER names no register"),
        (0xa873, 1 | NONE << 6, "FLAGS_REGID names no register"),
        (0xa873, 12 << 6, "has no output"),
        (0xa894, 0, "differs from"),
        (0xa002, NONE << 8, "REGID_HSRELPATCHID names a register"),
        (0x9b01, 4, "it is not the last"),
        (0x9b02, 5, "STRIDE_IN_VPC"),
        (PC_PRIMITIVE_CNTL_5, 3 << 16, "TESS_CW_TRIS"),
        (PC_PRIMITIVE_CNTL_5, 1 << 8, "bits that Mesa never sets"),
    ] {
        assert_fails(plain().with(offset, value).run(), cause);
    }
    assert_fails(plain().with_all(&[(0xb800, 0x140), (0xb803, 0x140), (0xbb10, 0x101)]).run(), "516 vec4 of constants");
    assert_fails(Draw { initiator: TRIANGLES, ..plain() }.run(), "SP_GS_CONFIG");
}
