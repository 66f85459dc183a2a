//! The IR as text, which reads back as the same program. A pass is tested by a file in and a snapshot out.
//!
//! ```text
//! stage Compute
//! workgroup 8 1 1
//! resource r0 StorageBuffer 0.1 count 1 bytes 0
//! variable v0 half 4 x 1
//!
//! %lane = System LocalId[0]
//! %x = LoadBuffer.half r0+2, %lane, _    ; an op, its type and flags, its payload, then its operands
//! %is_small = FLt.exact %x, %x
//! If %is_small
//!   StoreVariable.half v0[0].y, _, %x
//! Else
//! EndIf
//! ```
//!
//! A type is left out where it is a word, or the boolean of a test. `_` is an absent operand.

mod parse;
mod print;

pub use parse::parse;
pub use print::{describe, print, print_live};

use super::ImageOperands;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// The named places of [`ImageOperands`], each with the first place of its vector.
const IMAGE_PLACES: [(u32, &str); 13] = [
    (ImageOperands::IMAGE, "image"),
    (ImageOperands::SAMPLER, "sampler"),
    (ImageOperands::COORDINATE, "at"),
    (ImageOperands::LAYER, "layer"),
    (ImageOperands::LOD, "lod"),
    (ImageOperands::BIAS, "bias"),
    (ImageOperands::REFERENCE, "reference"),
    (ImageOperands::SAMPLE, "sample"),
    (ImageOperands::OFFSET, "offset"),
    (ImageOperands::DATA, "data"),
    (ImageOperands::DDX, "ddx"),
    (ImageOperands::DDY, "ddy"),
    (ImageOperands::MIN_LOD, "min_lod"),
];
