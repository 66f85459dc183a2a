//! The numbering of stage inputs and outputs. A slot holds four 32-bit components. Both front ends and all targets use
//! these numbers, so stages link whatever language each was written in.
//!
//! Vertex attribute *n* is slot *n*.

/// Location *n* in SPIR-V, `GENERIC[n]` in TGSI.
pub const GENERIC: u32 = 0;
pub const GENERIC_COUNT: u32 = 40;
pub const TEXCOORD: u32 = 40;
pub const TEXCOORD_COUNT: u32 = 8;
/// Two slots: the primary and secondary colour.
pub const FRONT_COLOR: u32 = 48;
/// Two slots.
pub const BACK_COLOR: u32 = 50;
pub const FOG: u32 = 52;
pub const PRIMITIVE_ID: u32 = 53;
pub const LAYER: u32 = 54;
pub const VIEWPORT: u32 = 55;
/// Two slots: the clip distances, then the cull distances, eight in all.
pub const CLIP_DISTANCE: u32 = 56;
pub const POSITION: u32 = 58;
pub const POINT_SIZE: u32 = 59;
pub const POINT_COORD: u32 = 60;
pub const TESS_LEVEL_OUTER: u32 = 61;
pub const TESS_LEVEL_INNER: u32 = 62;
/// Location *n* of the per-patch varyings.
pub const PATCH: u32 = 64;
pub const PATCH_COUNT: u32 = 32;

/// Colour target *n* of a fragment shader. The second source of dual-source blending is target 1.
pub const COLOR_TARGET: u32 = 96;
pub const COLOR_TARGET_COUNT: u32 = 8;
pub const DEPTH: u32 = 104;
pub const STENCIL: u32 = 105;
pub const SAMPLE_MASK: u32 = 106;

pub const COUNT: u32 = 107;
pub const ATTRIBUTE_COUNT: u32 = 32;
