//! The simulator. A [`Gpu`] holds what a driver has bound and programmed, and runs warps of one program on it.
//!
//! `graphics`, `geometry` and `compute` start warps as the fixed-function units do. `program` decodes and checks the code
//! once, and `warp` steps through it, with `stack` for control flow, `data` for operands and memory, `texturing` for
//! textures, and `integer` and `float` for arithmetic.

mod compute;
mod data;
mod float;
mod geometry;
mod graphics;
mod integer;
mod program;
mod stack;
mod texturing;
mod warp;

use std::collections::{BTreeMap, BTreeSet};

pub use geometry::{Emitted, Primitive};
pub use graphics::{Fragment, Interpolant, Quad, Vertex};

use super::instruction::Since;
use super::methods::Methods;
use crate::sim::case::Image;

const WARP_LANES: usize = 32;
const QUAD_LANES: usize = 4;

/// One value for each lane of a warp.
type Row<T = u32> = [T; WARP_LANES];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    G80,
    Gt215,
}

impl Chip {
    fn has(self, since: Since) -> bool {
        since <= if self == Chip::G80 { Since::G80 } else { Since::Gt215 }
    }

    /// Registers in one multiprocessor.
    fn register_file(self) -> u32 {
        if self == Chip::G80 { 8192 } else { 16384 }
    }
}

/// The memory behind one `g[]` slot.
#[derive(Clone, Debug, Default, Hash)]
pub struct Global {
    pub words: Vec<u32>,
    /// The length of a row, in a two-dimensional surface: an address is then a byte in the row, and the row above it.
    pub row_bytes: Option<u32>,
    /// How many bytes of the last word lie past the buffer's end.
    pub excess_bytes: u32,
}

impl Global {
    pub fn linear(words: Vec<u32>) -> Self {
        Self { words, ..Self::default() }
    }
}

/// A texture as one sampler shows it.
pub struct Sampled {
    /// With the sampler's wrapping and comparison. A slot that was emptied has none, and reads as zero.
    pub image: Option<Image>,
    pub bias: f32,
    /// The least and the greatest level of detail.
    pub levels: [f32; 2],
    pub compares: bool,
}

/// The state that a launch starts from.
pub struct Gpu<'a> {
    pub chip: Chip,
    /// Instructions alone, as they lie in the code segment from `code_address` on.
    pub code: &'a [u8],
    pub code_address: u32,
    /// The methods of the class that launches: 3D or compute.
    pub methods: Methods,
    pub constants: [Option<Vec<u32>>; 16],
    pub globals: [Option<Global>; 16],
    pub textures: BTreeMap<u8, &'a Image>,
    /// The bound sampler slots. Their state is part of each [`Image`].
    pub samplers: BTreeSet<u8>,
    /// By the slots of a texture and a sampler. These go before `textures`.
    pub sampled: BTreeMap<(u8, u8), Sampled>,
    /// What registers and memory hold before they are written.
    pub poison: u32,
    /// Instructions that one warp, or one block of them, may issue before it counts as a runaway.
    pub step_limit: u64,
    /// For each word of the code: whether an instruction starts there that has run in some lane.
    pub executed: Vec<bool>,
}

impl<'a> Gpu<'a> {
    /// A chip with code uploaded, nothing bound and no method written.
    pub fn new(chip: Chip, code: &'a [u8], code_address: u32, poison: u32) -> Self {
        Gpu {
            chip,
            code,
            code_address,
            methods: Methods::default(),
            constants: Default::default(),
            globals: Default::default(),
            textures: BTreeMap::new(),
            samplers: BTreeSet::new(),
            sampled: BTreeMap::new(),
            poison,
            step_limit: 1 << 25,
            executed: vec![false; code.len() / 4],
        }
    }
}

/// The numbers of the lanes in a mask.
fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        (lane < WARP_LANES).then_some(lane)
    })
}

/// Every lane of the quads that `mask` touches.
fn whole_quads(mask: u32) -> u32 {
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111) * 0xf
}
