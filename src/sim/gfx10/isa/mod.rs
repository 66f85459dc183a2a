//! The RDNA 1 and 2 instruction set: opcode tables, and instructions as they are decoded.
//!
//! An ALU opcode is one table row that holds its number, name, operand types and arithmetic, so the decoder, the
//! printer and the simulator cannot disagree about it. Trap handling, GDS and `v_trig_preop_f64` are left out.

pub mod arithmetic;
pub mod atomic;
pub mod division;
pub mod format;
pub mod memory_ops;
mod operand;
pub mod rounding;
pub mod rules;
pub mod scalar_ops;
pub mod vector_ops;

use anyhow::{Result, bail};

use super::{Chip, WaveSize};
pub use memory_ops::{Access, ImageAction, LdsAction, Packing};
pub use operand::{EXEC, FIRST_VGPR, INLINE_FLOATS, M0, NULL, Operand, RegisterSet, Registers, Type, VCC};
use scalar_ops::ScalarOp;
use vector_ops::VectorOp;

/// `count` bits of `word`, from bit `low` up.
pub const fn field(word: u32, low: u32, count: u32) -> u32 {
    (word >> low) & (u32::MAX >> (32 - count))
}

pub const fn signed_field(word: u32, low: u32, count: u32) -> i32 {
    ((word << (32 - low - count)) as i32) >> (32 - count)
}

pub const fn flag(word: u32, bit: u32) -> bool {
    field(word, bit, 1) != 0
}

pub struct Instruction {
    /// In bytes from the start of the code.
    pub offset: u32,
    pub size: u32,
    pub body: Body,
    /// The registers that it names or implies, other than EXEC as a lane mask or a branch condition.
    pub reads: RegisterSet,
    pub writes: RegisterSet,
}

pub enum Body {
    Scalar(Scalar),
    Vector(Vector),
    Interpolate(Interpolate),
    ScalarLoad(ScalarLoad),
    Buffer(Buffer),
    Flat(Flat),
    Lds(Lds),
    Image(Image),
    Export(Export),
}

/// SOP1, SOP2, SOPC, SOPK and SOPP.
pub struct Scalar {
    pub op: &'static ScalarOp,
    pub dst: Registers,
    pub sources: Vec<Operand>,
    pub immediate: u16,
}

/// VOP1, VOP2, VOPC, VOP3 and VOP3P, with every implied operand spelled out.
pub struct Vector {
    pub op: &'static VectorOp,
    pub form: Form,
    pub dst: Registers,
    /// The part of `dst` that takes the result.
    pub dst_part: Part,
    pub carry_out: Registers,
    pub sources: Vec<Source>,
    /// The sources once more, for the upper halves of a packed opcode. The mixed-precision opcodes have none.
    pub high: Vec<Source>,
    pub clamp: bool,
    /// OMOD: the result is multiplied by 1, 2, 4 or 0.5.
    pub output_scale: u32,
}

pub enum Form {
    Short,
    Long { op_sel: u32 },
    Sdwa { unused: Unused },
    Dpp { control: u32, row_mask: u32, bank_mask: u32, bound_control: bool, fetch_inactive: bool },
    Dpp8 { selects: u32, fetch_inactive: bool },
    Packed,
}

/// What SDWA puts in the bits of the destination that the result does not fill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unused {
    Pad,
    SignExtend,
    Preserve,
}

/// A run of bits in a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub low: u32,
    pub bits: u32,
}

impl Part {
    pub const WHOLE: Part = Part { low: 0, bits: 32 };

    pub const fn half(upper: bool) -> Part {
        Part { low: if upper { 16 } else { 0 }, bits: 16 }
    }

    pub const fn extract(self, word: u32) -> u32 {
        field(word, self.low, self.bits)
    }

    /// `old` with this part replaced by the low bits of `value`.
    pub const fn insert(self, old: u32, value: u32) -> u32 {
        let mask = (u32::MAX >> (32 - self.bits)) << self.low;
        old & !mask | (value << self.low) & mask
    }
}

#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    pub ty: Type,
    pub part: Part,
    pub sign_extend: bool,
    pub negate: bool,
    pub absolute: bool,
}

/// VINTRP, and its VOP3 form.
pub struct Interpolate {
    pub step: InterpolationStep,
    pub dst: Registers,
    /// The barycentric weight; none for a move.
    pub weight: Registers,
    pub attribute: u32,
    pub channel: u32,
    /// The modifiers of the VOP3 form.
    pub long: Option<InterpolationModifiers>,
}

#[derive(Clone, Copy, Default)]
pub struct InterpolationModifiers {
    pub negate: bool,
    pub absolute: bool,
    pub clamp: bool,
    pub output_scale: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InterpolationStep {
    First,
    Second,
    /// Copies P10, P20 or P0.
    Move(usize),
}

/// The cache policy bits.
#[derive(Clone, Copy)]
pub struct Policy {
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScalarLoadAction {
    Load,
    InvalidateCache,
    /// Reads a counter that ticks once in so many cycles.
    Time(u64),
}

/// SMEM.
pub struct ScalarLoad {
    pub name: String,
    pub action: ScalarLoadAction,
    pub dst: Registers,
    /// An address in two registers, or a buffer descriptor in four.
    pub base: Registers,
    pub scalar_offset: Registers,
    pub offset: i32,
    pub policy: Policy,
}

/// MUBUF and MTBUF.
pub struct Buffer {
    pub name: String,
    pub access: Access,
    pub data: Registers,
    /// The index if `indexed`, then the offset if `offset_in_register`.
    pub address: Registers,
    pub indexed: bool,
    pub offset_in_register: bool,
    pub descriptor: Registers,
    pub scalar_offset: Operand,
    pub offset: u32,
    /// MTBUF's format, which overrides the descriptor's.
    pub format: Option<u32>,
    pub policy: Policy,
    pub tfe: bool,
}

/// FLAT, GLOBAL and SCRATCH.
pub struct Flat {
    pub name: String,
    pub segment: Segment,
    pub access: Access,
    pub dst: Registers,
    pub data: Registers,
    pub address: Registers,
    pub scalar_address: Registers,
    pub offset: i32,
    pub policy: Policy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    Flat,
    Scratch,
    Global,
}

/// DS.
pub struct Lds {
    pub name: String,
    pub action: LdsAction,
    pub dst: Registers,
    pub address: Registers,
    pub data: [Registers; 2],
    pub offset: u32,
}

/// MIMG.
pub struct Image {
    pub name: String,
    pub action: ImageAction,
    pub dimension: Dimension,
    pub data: Registers,
    /// One VGPR for each address word.
    pub address: Vec<Registers>,
    /// Where each address value is: in which of those words, and in which part of it.
    pub values: Vec<(usize, Part)>,
    /// A16: the bias is a half, and the coordinates and level come two to a word.
    pub short_addresses: bool,
    pub packing: Packing,
    /// The extra instruction words that hold non-sequential addresses.
    pub nsa_words: u32,
    pub descriptor: Registers,
    pub sampler: Registers,
    pub mask: u32,
    pub unnormalized: bool,
    pub policy: Policy,
    pub tfe: bool,
    pub lwe: bool,
}

/// In the order of MIMG's DIM field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl Dimension {
    /// The axes along which texels are filtered.
    pub fn axes(self) -> usize {
        match self {
            Dimension::D1 | Dimension::D1Array => 1,
            Dimension::D3 => 3,
            _ => 2,
        }
    }

    pub fn has_slice(self) -> bool {
        matches!(self, Dimension::Cube | Dimension::D1Array | Dimension::D2Array | Dimension::D2MsaaArray)
    }

    pub fn has_sample(self) -> bool {
        matches!(self, Dimension::D2Msaa | Dimension::D2MsaaArray)
    }
}

/// EXP.
#[derive(Clone, Copy)]
pub struct Export {
    pub target: ExportTarget,
    /// The VGPR of each enabled channel. When compressed, channels 0 and 1 share one, as do 2 and 3.
    pub channels: [Registers; 4],
    pub compressed: bool,
    pub done: bool,
    pub valid_mask: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportTarget {
    Color(u32),
    Depth,
    Null,
    Position(u32),
    Parameter(u32),
}

/// The lane that DPP makes `lane` read, or `None` if that lies outside its row of sixteen.
pub fn dpp_source(control: u32, lane: usize) -> Result<Option<usize>> {
    let (row, column, amount) = (lane & !15, lane & 15, control as usize & 15);
    let column = match control {
        0..=0xff => Some(column & !3 | control as usize >> (2 * (lane & 3)) & 3),
        0x101..=0x10f => Some(column + amount).filter(|&column| column < 16),
        0x111..=0x11f => column.checked_sub(amount),
        0x121..=0x12f => Some((column + 16 - amount) % 16),
        0x140 => Some(column ^ 15),
        0x141 => Some(column ^ 7),
        0x150..=0x15f => Some(amount),
        0x160..=0x16f => Some(column ^ amount),
        _ => bail!("DPP control {control:#x} is reserved"),
    };
    Ok(column.map(|column| row + column))
}
