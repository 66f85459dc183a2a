//! What the lowering of tessellation and geometry must know of a chip that chains their programs.

use super::Preloaded;
use crate::arena::Vec;

/// What a back end has made of the first program, until the second joins it.
pub struct FirstProgram<'a> {
    /// Its code, its constants and its source map.
    pub output: Vec<'a, u32>,
    /// How many of the result's arrays are its own.
    pub arrays: u8,
}

/// A wave of whole patches or primitives runs the earlier stage's program, a lane for each vertex, and then jumps to the
/// control or the geometry shader's with other lanes. The vertices wait in the wave's shared memory.
///
/// The rings of tessellation are at raw addresses, and a lane of a geometry shader has one vertex to give.
#[derive(Clone, Copy, Debug)]
pub struct Chain {
    /// The number of the patch or the primitive in its wave.
    pub primitive: Preloaded,
    /// In the earlier program: the number of the lane's vertex in that.
    pub vertex: Preloaded,
    pub invocation: Preloaded,
    /// In a geometry shader: which of the invocation's emitted vertices is the lane's.
    pub own_vertex: Preloaded,
    /// The output that tells the hardware of that vertex: its stream, and whether it `starts_strip`.
    pub flags_slot: u32,
    pub starts_strip: u32,
    /// The lanes of a wave, and the room for its vertices.
    pub wave_lanes: u32,
    pub wave_bytes: u32,
    /// The size of the off-chip ring.
    pub ring_bytes: u32,
}
