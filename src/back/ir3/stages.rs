//! What the hardware tells the tessellation and geometry stages of an a6xx, and the memory that they have.
//!
//! A vertex or an evaluation shader before a control or a geometry shader stores its outputs with `stlw`, and ends with
//! `chmask`, which switches to the next stage's lanes, and `chsh`, which jumps to its program. That one gets no preloads of
//! its own: it finds the header in r0.x and the ids after it, where the first program got them and had to leave them.

use crate::api::{Stage, Summary, slot, tess_mode};
use crate::ir::{Chain, Interface, Preloaded, Tessellator};

/// Without either feature, all that depends on this costs nothing.
pub const IS_BUILT: bool = cfg!(any(feature = "tessellation", feature = "geometry"));

/// What the lowerings read as a `LaneRegister`.
pub mod preloaded {
    pub const HEADER: u32 = 0;
    pub const CONTROL_PATCH: u32 = 1;
    pub const EVALUATION_PATCH: u32 = 2;
    /// v follows.
    pub const U: u32 = 3;
}

/// No varying has this slot.
pub const VERTEX_FLAGS: u32 = 63;
/// The sizes that Mesa's drivers give the rings.
#[cfg(feature = "launch")]
pub const FACTOR_RING_BYTES: u32 = 8 << 10;
pub const OFFCHIP_RING_BYTES: u32 = 128 << 10;
/// The command processor cuts a draw into runs of patches that fit the rings, and numbers them within each. We let a run
/// have no more than so many bits count, so that a short multiplication finds a patch.
pub const PATCH_BITS: u32 = 9;

const fn header(first_bit: u32, bits: u32) -> Preloaded {
    Preloaded::of_lane(preloaded::HEADER).field(first_bit, bits)
}

pub const CHAIN: Chain = Chain {
    primitive: header(0, 6),
    vertex: header(6, 5),
    invocation: header(11, 5),
    own_vertex: header(16, 10),
    flags_slot: VERTEX_FLAGS,
    starts_strip: 1 << 2,
    wave_lanes: 64,
    wave_bytes: 16 << 10,
    ring_bytes: OFFCHIP_RING_BYTES,
};

const OUTER: u32 = slot::TESS_LEVEL_OUTER * 4;
const INNER: u32 = slot::TESS_LEVEL_INNER * 4;
/// The later stages get the patch's id from the factor ring.
const ID: u32 = slot::PRIMITIVE_ID * 4;

pub const TESSELLATOR: Tessellator = Tessellator {
    control_patch: Preloaded::of_lane(preloaded::CONTROL_PATCH).field(0, PATCH_BITS),
    evaluation_patch: Preloaded::of_lane(preloaded::EVALUATION_PATCH).field(0, PATCH_BITS),
    coordinates: [Preloaded::of_lane(preloaded::U), Preloaded::of_lane(preloaded::U + 1)],
    factors: [
        &[ID, OUTER, OUTER + 1, OUTER + 2, INNER],
        &[ID, OUTER, OUTER + 1, OUTER + 2, OUTER + 3, INNER, INNER + 1],
        &[ID, OUTER, OUTER + 1],
    ],
    merged: None,
};

/// The second stage of the chain that the program is part of, if it is.
pub fn chain_of(interface: &Interface) -> Option<Stage> {
    let own = Some(interface.stage).filter(|stage| matches!(stage, Stage::TessControl | Stage::Geometry));
    interface.chained_to.or(own).filter(|_| IS_BUILT)
}

/// The registers that a chain keeps from r0.x on: the header, a control shader's patch, and the primitive's id.
pub fn header_words(interface: &Interface) -> u32 {
    chain_of(interface).map_or(0, |second| if second == Stage::TessControl { 3 } else { 2 })
}

/// The stage of a result's first program, if it has two.
pub fn first_of_chain(summary: &Summary) -> Option<Stage> {
    let first = if summary.evaluates_patches() { Stage::TessEvaluation } else { Stage::Vertex };
    (IS_BUILT && matches!(summary.stage, Stage::TessControl | Stage::Geometry)).then_some(first)
}

/// Whether the stage comes before the rasteriser. Its waves are then never doubled.
pub fn has_vertices(stage: Stage) -> bool {
    !matches!(stage, Stage::Fragment | Stage::Compute)
}

/// What the tessellator or a geometry shader makes, as `PC_TESS_CNTL` and `PC_PRIMITIVE_CNTL_5` number it.
pub mod output {
    pub const POINTS: u32 = 0;
    pub const LINES: u32 = 1;
    pub const CLOCKWISE_TRIANGLES: u32 = 2;
    pub const COUNTER_CLOCKWISE_TRIANGLES: u32 = 3;
}

/// The hardware's domain has its origin at the lower left.
pub fn tessellator_output(modes: u32) -> u32 {
    let has = |mode| modes & mode != 0;
    match () {
        _ if has(tess_mode::POINTS) => output::POINTS,
        _ if has(tess_mode::ISOLINES) => output::LINES,
        _ if has(tess_mode::CLOCKWISE) == has(tess_mode::LOWER_LEFT_ORIGIN) => output::CLOCKWISE_TRIANGLES,
        _ => output::COUNTER_CLOCKWISE_TRIANGLES,
    }
}

pub fn tessellator_spacing(modes: u32) -> u32 {
    match modes & tess_mode::SPACINGS {
        tess_mode::FRACTIONAL_ODD => 2,
        tess_mode::FRACTIONAL_EVEN => 3,
        _ => 0,
    }
}
