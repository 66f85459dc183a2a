//! The form and the operands of an image instruction, and the format that a source declares for an image. Each operand
//! has a fixed place in the list, and most are absent.

use super::{AtomicOp, ResourceId, Value};
use crate::api::texel_format;
use crate::arena::Fixed;

#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
pub enum Dim {
    #[default]
    D1,
    D2,
    D3,
    Cube,
    Buffer,
}

impl Dim {
    /// How many coordinates a sample takes, without the layer.
    pub fn coordinates(self) -> u32 {
        match self {
            Dim::D1 | Dim::Buffer => 1,
            Dim::D2 => 2,
            Dim::D3 | Dim::Cube => 3,
        }
    }
}

/// How the bits of a channel stand for a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TexelKind {
    #[default]
    Unknown,
    /// IEEE's at 32 and 16 bits; without a sign at 11 and 10.
    Float,
    Unorm,
    Snorm,
    Uint,
    Sint,
}

/// The format that a source declares for a storage image or a storage texel buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TexelFormat {
    pub kind: TexelKind,
    /// Of red, green, blue and alpha, which lie in that order from the lowest bit on. Zero for an absent channel.
    pub bits: [u8; 4],
}

impl TexelFormat {
    /// Only the descriptor tells: the source names no format, several, or one whose channels are in another order.
    pub const UNKNOWN: Self = Self { kind: TexelKind::Unknown, bits: [0; 4] };

    pub fn is_known(self) -> bool {
        self.kind != TexelKind::Unknown
    }

    /// As a word of [`texel_format`], which is zero if it is unknown.
    pub fn word(self) -> u32 {
        let flags = match self.kind {
            TexelKind::Unknown | TexelKind::Uint => 0,
            TexelKind::Sint => texel_format::SIGNED,
            TexelKind::Unorm => texel_format::NORMALIZED,
            TexelKind::Snorm => texel_format::NORMALIZED | texel_format::SIGNED,
            TexelKind::Float => texel_format::FLOAT,
        };
        flags | self.bits.iter().rfold(0, |later, &width| later << texel_format::WIDTH_BITS | u32::from(width))
    }

    pub fn channels(self) -> u32 {
        self.bits.iter().filter(|&&bits| bits != 0).count() as u32
    }

    pub fn bytes(self) -> u32 {
        self.bits.iter().map(|&bits| u32::from(bits)).sum::<u32>() / u8::BITS
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageForm {
    pub sampler: ResourceId,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub sparse: bool,
    /// The texels are integers.
    pub integer: bool,
    pub gather_component: u32,
    pub atomic: AtomicOp,
    /// The atomic is of 64 bits. Its value and its comparand take two places each, low first, and so does its result.
    pub wide: bool,
}

impl ImageForm {
    /// The `Extract` that tells residency.
    pub const RESIDENCY: u32 = 4;

    pub fn pack(self) -> u32 {
        u32::from(self.sampler.0)
            | (self.dim as u32) << 16
            | u32::from(self.arrayed) << 19
            | u32::from(self.multisampled) << 20
            | u32::from(self.sparse) << 21
            | u32::from(self.integer) << 22
            | (self.gather_component & 3) << 23
            | (self.atomic as u32) << 25
            | u32::from(self.wide) << 29
    }

    pub fn unpack(bits: u32) -> Self {
        Self {
            sampler: ResourceId(bits as u16),
            dim: Dim::from_repr((bits >> 16 & 7) as u8).unwrap_or_default(),
            arrayed: bits >> 19 & 1 != 0,
            multisampled: bits >> 20 & 1 != 0,
            sparse: bits >> 21 & 1 != 0,
            integer: bits >> 22 & 1 != 0,
            gather_component: bits >> 23 & 3,
            atomic: AtomicOp::from_repr((bits >> 25 & 15) as u8).unwrap_or_default(),
            wide: bits >> 29 & 1 != 0,
        }
    }
}

/// Indexed by the constants below; the vectors among them take consecutive places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageOperands(pub Fixed<Value, 24>);

impl ImageOperands {
    /// The index into an array of images. The back end keeps it in range.
    pub const IMAGE: u32 = 0;
    pub const SAMPLER: u32 = 1;
    /// Three places. Projection is already done; a cube takes a direction.
    pub const COORDINATE: u32 = 2;
    /// A float, not yet rounded, where the coordinates are floats.
    pub const LAYER: u32 = 5;
    /// A float for `Sample`; an integer for `Fetch` and `QuerySize`.
    pub const LOD: u32 = 6;
    pub const BIAS: u32 = 7;
    pub const REFERENCE: u32 = 8;
    pub const SAMPLE: u32 = 9;
    /// Three places, in texels. A `Fetch` has none: they are added to its coordinates.
    pub const OFFSET: u32 = 10;
    /// Four places: the texel to store, or an atomic's value and comparand.
    pub const DATA: u32 = 13;
    /// Three places each.
    pub const DDX: u32 = 17;
    pub const DDY: u32 = 20;
    pub const MIN_LOD: u32 = 23;

    pub fn from_list(list: &[Value]) -> Self {
        let mut operands = Self::default();
        operands.0.0.iter_mut().zip(list).for_each(|(operand, &value)| *operand = value);
        operands
    }

    /// Without the absent operands at its end.
    pub fn list(&self) -> &[Value] {
        let len = self.0.0.iter().rposition(|operand| operand.is_some()).map_or(0, |last| last + 1);
        self.0.0.get(..len).unwrap_or_default()
    }

    pub fn has(&self, place: u32) -> bool {
        self[place].is_some()
    }
}

impl core::ops::Index<u32> for ImageOperands {
    type Output = Value;

    fn index(&self, place: u32) -> &Value {
        &self.0[place]
    }
}

impl core::ops::IndexMut<u32> for ImageOperands {
    fn index_mut(&mut self, place: u32) -> &mut Value {
        &mut self.0[place]
    }
}
