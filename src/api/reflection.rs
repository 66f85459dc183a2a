//! What a source declares, before any compile and for any target. A driver checks an untrusted shader against its
//! layout with it, or builds a binding map.

use super::{Feedback, MAX_RESOURCES, ResourceKind, Stage};
use crate::arena::List;

pub const MAX_ENTRY_POINTS: usize = 32;
/// The room for an entry point's name, with its NUL.
pub const NAME_BYTES: usize = 128;
pub const MAX_DECLARED_CONSTANTS: usize = 256;
pub const MAX_DECLARED_VARYINGS: usize = 256;
/// The slot of an input or an output whose location is past those that kshade has.
pub const NO_SLOT: u8 = 255;

/// It is several kilobytes long, so keep it off a kernel stack.
#[repr(C)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reflection {
    /// Which of `entry_points` the rest describes: the one that the request names, or else the first that fits it.
    pub entry_point: u32,
    /// With the request's specialisation constants. All zero if the launch gives it.
    pub workgroup_size: [u32; 3],
    /// The push constants that the shader declares lie from the first of these bytes up to the second.
    pub push_constant_offset: u32,
    pub push_constant_bytes: u32,
    /// Room to grow into. It is zero.
    pub reserved: [u32; 10],
    pub entry_points: List<EntryPoint, MAX_ENTRY_POINTS>,
    pub specializations: List<DeclaredConstant, MAX_DECLARED_CONSTANTS>,
    /// Used or not. What the compiler adds of its own accord, such as vertex buffers, is only in a compile's result.
    pub resources: List<DeclaredResource, MAX_RESOURCES>,
    /// An entry for each scalar or vector. SPIR-V's built-ins are left out.
    pub inputs: List<DeclaredVarying, MAX_DECLARED_VARYINGS>,
    pub outputs: List<DeclaredVarying, MAX_DECLARED_VARYINGS>,
    /// What SPIR-V's decorations capture.
    pub feedback: Feedback,
}

#[cfg(feature = "reflect")]
impl Reflection {
    pub(crate) fn clear(&mut self) {
        (self.entry_point, self.workgroup_size) = (0, [0; 3]);
        (self.push_constant_offset, self.push_constant_bytes) = (0, 0);
        self.entry_points.clear();
        self.specializations.clear();
        self.resources.clear();
        self.inputs.clear();
        self.outputs.clear();
        self.feedback.clear();
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    /// Zero for a stage that kshade does not compile.
    pub stage: Stage,
    /// The source's own bytes, which may be any, and then zeros. TGSI has no name.
    pub name: [u8; NAME_BYTES],
}

impl Default for EntryPoint {
    fn default() -> Self {
        Self { stage: Stage::Any, name: [0; _] }
    }
}

impl EntryPoint {
    pub fn name(&self) -> &[u8] {
        self.name.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub enum ScalarKind {
    /// As TGSI's registers are.
    #[default]
    Untyped = 0,
    Float = 1,
    Signed = 2,
    Unsigned = 3,
    Bool = 4,
}

/// A specialisation constant.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct DeclaredConstant {
    pub id: u32,
    pub scalar: ScalarKind,
    /// Its width. A boolean has 32.
    pub bits: u8,
    /// It is zero.
    #[cfg_attr(feature = "std", serde(skip))]
    pub reserved: u16,
    /// The bits that it has unless a request gives others, low word first.
    pub default_words: [u32; 2],
}

/// The bits of [`DeclaredResource::flags`].
pub mod resource_flag {
    /// The texture or the sampler of a combined image and sampler, which has an entry for each.
    pub const COMBINED: u32 = 1 << 0;
    pub const MULTISAMPLED: u32 = 1 << 1;
    pub const INPUT_ATTACHMENT: u32 = 1 << 2;
    /// Its texels are read as integers.
    pub const INTEGER: u32 = 1 << 3;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct DeclaredResource {
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    /// The array length: one if it is no array, zero if it is unsized.
    pub count: u32,
    /// For a buffer: where its last member ends, or where its runtime array starts. No compile asks for more.
    pub bytes: u32,
    /// The stride of that runtime array, or zero.
    pub element_bytes: u32,
    /// For an image: a [`view_type`](super::view_type).
    pub view_type: u32,
    /// As in [`Resource::format`](super::Resource::format).
    pub format: u32,
    /// Bits from [`resource_flag`].
    pub flags: u32,
}

/// An input or an output. An array, a matrix or a struct has an entry for each vector in it, and what a tessellation
/// or geometry stage has for each vertex is listed once.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct DeclaredVarying {
    /// In TGSI, the register's number.
    pub location: u32,
    /// A number from [`slot`](super::slot), or [`NO_SLOT`].
    pub slot: u8,
    /// The first component of the location that it takes.
    pub component: u8,
    /// Its scalars.
    pub length: u8,
    pub scalar: ScalarKind,
    /// The width of each.
    pub bits: u8,
    pub flat: bool,
    pub per_patch: bool,
    /// The second source of dual-source blending.
    pub second_source: bool,
}
