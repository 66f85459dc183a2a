//! An image as a case states it. [`crate::sim::texture`] reads and writes it.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::WordType;

/// Texels, exactly as a shader reads them, together with the state of the sampler that goes with them.
#[derive(Clone, Debug, Default, PartialEq, Hash, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub dim: Dim,
    #[serde(rename = "type", deserialize_with = "texel_type")]
    pub word_type: WordType,
    /// Width, height, and slices, layers or faces. A `1DArray` too has its layers third.
    pub size: [u32; 3],
    /// Level 0. Sample `s` of texel (x, y, z) is the four words from `(((z * h + y) * w + x) * samples + s) * 4`.
    pub texels: Vec<u32>,
    /// The texels of levels 1 and up.
    #[serde(default)]
    pub mips: Vec<Vec<u32>>,
    /// Samples to a texel, in a multisample image.
    pub samples: Option<u32>,
    /// Texels of a sparse image that are not resident, as `[x, y, z, level]`. They read as zero.
    #[serde(default)]
    pub absent: Vec<[u32; 4]>,
    #[serde(default)]
    pub wrap: Wrap,
    #[serde(default)]
    pub compare: Compare,
}

fn texel_type<'de, D: Deserializer<'de>>(from: D) -> Result<WordType, D::Error> {
    match WordType::deserialize(from)? {
        WordType::F16 => Err(Error::custom("an image's texels are f32, i32 or u32")),
        whole_words => Ok(whole_words),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Dim {
    #[serde(rename = "1D")]
    D1,
    #[serde(rename = "1DArray")]
    D1Array,
    #[default]
    #[serde(rename = "2D")]
    D2,
    #[serde(rename = "2DArray")]
    D2Array,
    #[serde(rename = "3D")]
    D3,
    Cube,
    CubeArray,
    Subpass,
    Buffer,
}

impl Dim {
    pub fn is_cube(self) -> bool {
        matches!(self, Dim::Cube | Dim::CubeArray)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Wrap {
    #[default]
    Repeat,
    /// To the edge.
    Clamp,
}

/// How a depth comparison relates the reference, on the left, to the texel. In Vulkan's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compare {
    Never,
    Less,
    Equal,
    #[default]
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

impl Compare {
    pub fn passes(self, reference: f32, texel: f32) -> bool {
        match self {
            Compare::Never => false,
            Compare::Less => reference < texel,
            Compare::Equal => reference == texel,
            Compare::LessEqual => reference <= texel,
            Compare::Greater => reference > texel,
            Compare::NotEqual => reference != texel,
            Compare::GreaterEqual => reference >= texel,
            Compare::Always => true,
        }
    }
}
