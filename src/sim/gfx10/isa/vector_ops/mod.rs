//! The vector ALU opcodes, under their VOP3 numbers.
//!
//! Sources reach a row's arithmetic already widened: integers to `i64` as their sign asks, and floats to `f64`. So one
//! function serves all sizes and signs, and a conversion is little more than its types.

mod floats;

use std::sync::LazyLock;

use super::Type::{self, F16, F32, F64, I16, I32, I64, Mask, RawF32, U16, U32, U64};
use super::arithmetic::*;
use super::rounding::Precision;
use super::scalar_ops::found;
use crate::sim::gfx10::Chip;

// Where the opcodes of the other encodings start. VOPC starts at zero.
pub const VOP2: u32 = 0x100;
pub const VOP3: u32 = 0x140;
pub const VOP1: u32 = 0x180;
pub const INTERPOLATION: u32 = 0x200;
/// VOP3P has no VOP3 numbers, so it gets some past their end.
pub const VOP3P: u32 = 0x400;

#[derive(Clone)]
pub struct VectorOp {
    pub opcode: u32,
    pub name: String,
    pub dst: Type,
    pub sources: Vec<Type>,
    pub action: Action,
    pub shape: Shape,
    pub denormals: Denormals,
    only_on: Option<Chip>,
}

type Integer = fn(i64, i64, i64) -> i64;
type Float = fn(f64, f64, f64) -> f64;
type Rounded = fn(Precision, [f64; 4]) -> f64;

/// Where an opcode overrides the MODE register.
#[derive(Clone, Copy)]
pub enum Denormals {
    ByMode,
    SinglesFlushed,
    SourcesKept,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// A source or result of a float type is the bits of an `f64`.
    Integer(Integer),
    /// The result is exact, or only an approximation anyway.
    Float(Float),
    /// Arithmetic that an `f64` would not hold exactly, and so does its own rounding. Integers come as their values.
    Rounded(Rounded),
    /// Adds to the third source the products of the lower and of the upper halves of the others.
    DotOfHalves,
    ScaleForDivision,
    /// True if the order of the sources is one of these: less (1), equal (2), greater (4), unordered (8).
    Compare(u32),
    /// Adds to the second source the bits of the first that stand for lower lanes, counted from this lane up.
    CountLowerLanes(usize),
    ReadFirstLane,
    ReadLane,
    WriteLane,
    Permute16 {
        across_rows: bool,
    },
    /// A move whose source, destination or both are M0 registers further on.
    MoveRelative {
        source: bool,
        dst: bool,
    },
    Swap,
    Nop,
}

/// How the operands differ from one field each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Plain,
    /// The last source is the destination.
    Accumulate,
    /// Likewise, and the others are packed as in VOP3P, though the opcode is only in VOP2.
    AccumulatePacked,
    /// The last source is VCC.
    ReadsVcc,
    /// This source is a literal.
    Literal(usize),
    CarryOut,
    /// A comparison whose destination is EXEC.
    WritesExec,
    /// Each source is a half or a single. A half result goes to the upper or lower part.
    Mixed {
        upper: bool,
    },
}

impl VectorOp {
    pub fn has_short_form(&self) -> bool {
        self.opcode < VOP3 || (VOP1..INTERPOLATION).contains(&self.opcode)
    }

    pub fn has_long_form(&self) -> bool {
        !matches!(self.shape, Shape::Literal(_) | Shape::AccumulatePacked)
            && !matches!(self.action, Action::ReadFirstLane | Action::Swap)
    }

    /// Whether each lane computes its result from its own sources.
    pub fn is_arithmetic(&self) -> bool {
        use Action::*;
        matches!(self.action, Integer(_) | Float(_) | Rounded(_) | DotOfHalves | ScaleForDivision | Compare(_))
    }

    /// Whether its last source has no field.
    pub fn has_implied_source(&self) -> bool {
        matches!(self.shape, Shape::Accumulate | Shape::AccumulatePacked | Shape::ReadsVcc)
    }

    pub fn has_type(&self, is_wanted: impl Fn(Type) -> bool) -> bool {
        is_wanted(self.dst) || self.sources.iter().any(|&ty| is_wanted(ty))
    }

    fn shaped(&mut self, shape: Shape) -> &mut Self {
        self.shape = shape;
        self
    }

    fn flushing(&mut self) -> &mut Self {
        self.denormals = Denormals::SinglesFlushed;
        self
    }

    fn keeping_denormals(&mut self) -> &mut Self {
        self.denormals = Denormals::SourcesKept;
        self
    }

    fn only_on(&mut self, chip: Chip) -> &mut Self {
        self.only_on = Some(chip);
        self
    }
}

pub fn find(opcode: u32, chip: Chip) -> Option<&'static VectorOp> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table(vec![Vec::new(); VOP3P as usize + 128]);
        table.comparisons();
        table.floats();
        table.transcendentals();
        table.multiply_adds();
        table.dot_products();
        table.conversions();
        table.integers();
        table.bit_operations();
        table.moves();
        table
    });
    TABLE.0.get(opcode as usize)?.iter().find(|op| op.only_on.is_none_or(|only| only == chip))
}

fn suffix(ty: Type) -> String {
    format!("{ty:?}").to_lowercase()
}

/// For each number, the opcodes that it means on some chip.
struct Table(Vec<Vec<VectorOp>>);

impl Table {
    fn add(&mut self, opcode: u32, name: &str, dst: Type, sources: &[Type], action: Action) -> &mut VectorOp {
        let is_pair = opcode >= VOP3P && dst.is_16_bit() && !name.contains("mix");
        let name = format!("v_{}{name}", if is_pair { "pk_" } else { "" });
        let (sources, shape) = (sources.into(), Shape::Plain);
        let rows = &mut self.0[opcode as usize];
        rows.push_mut(VectorOp {
            opcode,
            name,
            dst,
            sources,
            action,
            shape,
            denormals: Denormals::ByMode,
            only_on: None,
        })
    }

    fn integer(&mut self, opcode: u32, name: &str, dst: Type, sources: &[Type], f: Integer) -> &mut VectorOp {
        self.add(opcode, name, dst, sources, Action::Integer(f))
    }

    /// One operation in several types, each with its opcode. The type ends the name.
    fn family(&mut self, stem: &str, sources: usize, action: Action, members: &[(u32, Type)]) {
        for &(opcode, ty) in members {
            self.add(opcode, &format!("{stem}_{}", suffix(ty)), ty, &vec![ty; sources], action);
        }
    }

    fn comparisons(&mut self) {
        const FLOAT: [&str; 16] =
            ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
        const INTEGER: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
        let mut both = |opcode: u32, name: &str, sources: [Type; 2], action| {
            let denormals = if let Action::Compare(_) = action { Denormals::ByMode } else { Denormals::SourcesKept };
            for (opcode, stem, shape) in [(opcode, "cmp", Shape::Plain), (opcode + 16, "cmpx", Shape::WritesExec)] {
                self.add(opcode, &format!("{stem}_{name}"), Mask, &sources, action).shaped(shape).denormals = denormals;
            }
        };
        let runs = [
            (0x00, F32, 0..16),
            (0x20, F64, 0..16),
            (0xc8, F16, 0..8),
            (0xe0, F16, 8..16),
            (0x80, I32, 0..8),
            (0xc0, U32, 0..8),
            (0xa0, I64, 0..8),
            (0xe0, U64, 0..8),
            (0x88, I16, 1..7),
            (0xa8, U16, 1..7),
        ];
        for (base, ty, relations) in runs {
            for orders in relations {
                let relation = if ty.is_float() { FLOAT[orders as usize] } else { INTEGER[orders as usize] };
                both(base + orders, &format!("{relation}_{}", suffix(ty)), [ty, ty], Action::Compare(orders));
            }
        }
        both(0x88, "class_f32", [F32, U32], Action::Integer(|a, b, _| b >> class(float(a), F32) & 1));
        both(0x8f, "class_f16", [F16, U32], Action::Integer(|a, b, _| b >> class(float(a), F16) & 1));
        both(0xa8, "class_f64", [F64, U32], Action::Integer(|a, b, _| b >> class(float(a), F64) & 1));
    }

    fn dot_products(&mut self) {
        use Shape::{AccumulatePacked, Plain};
        let signed_bytes = Action::Integer(|a, b, c| dot(a, b, 8, true) + c);
        let rows = [
            (VOP2 + 2, "dot2c_f32_f16", F32, F16, AccumulatePacked, Action::DotOfHalves),
            (VOP2 + 13, "dot4c_i32_i8", I32, U32, AccumulatePacked, signed_bytes),
            (VOP3P + 19, "dot2_f32_f16", F32, F16, Plain, Action::DotOfHalves),
            (VOP3P + 20, "dot2_i32_i16", I32, I16, Plain, Action::DotOfHalves),
            (VOP3P + 21, "dot2_u32_u16", U32, U16, Plain, Action::DotOfHalves),
            (VOP3P + 22, "dot4_i32_i8", I32, U32, Plain, signed_bytes),
            (VOP3P + 23, "dot4_u32_u8", U32, U32, Plain, Action::Integer(|a, b, c| dot(a, b, 8, false) + c)),
            (VOP3P + 24, "dot8_i32_i4", I32, U32, Plain, Action::Integer(|a, b, c| dot(a, b, 4, true) + c)),
            (VOP3P + 25, "dot8_u32_u4", U32, U32, Plain, Action::Integer(|a, b, c| dot(a, b, 4, false) + c)),
        ];
        for (opcode, name, sum, factor, shape, action) in rows {
            self.add(opcode, name, sum, &[factor, factor, sum], action).shaped(shape).flushing().only_on(Chip::Gfx1030);
        }
    }

    fn integers(&mut self) {
        let mut family = |stem, sources, f, members: &[_]| self.family(stem, sources, Action::Integer(f), members);
        family("add_nc", 2, |a, b, _| a + b, &[(VOP2 + 37, U32), (895, I32), (771, U16), (781, I16)]);
        family("sub_nc", 2, |a, b, _| a - b, &[(VOP2 + 38, U32), (886, I32), (772, U16), (782, I16)]);
        family("subrev_nc", 2, |a, b, _| b - a, &[(VOP2 + 39, U32)]);
        family("add", 2, |a, b, _| a + b, &[(VOP3P + 2, I16), (VOP3P + 10, U16)]);
        family("sub", 2, |a, b, _| a - b, &[(VOP3P + 3, I16), (VOP3P + 11, U16)]);
        family("add3", 3, |a, b, c| a + b + c, &[(877, U32)]);
        family("min", 2, |a, b, _| a.min(b), &[(VOP2 + 17, I32), (VOP2 + 19, U32), (780, I16), (779, U16)]);
        family("max", 2, |a, b, _| a.max(b), &[(VOP2 + 18, I32), (VOP2 + 20, U32), (778, I16), (777, U16)]);
        family("min", 2, |a, b, _| a.min(b), &[(VOP3P + 8, I16), (VOP3P + 13, U16)]);
        family("max", 2, |a, b, _| a.max(b), &[(VOP3P + 7, I16), (VOP3P + 12, U16)]);
        family("min3", 3, |a, b, c| a.min(b).min(c), &[(338, I32), (339, U32), (850, I16), (851, U16)]);
        family("max3", 3, |a, b, c| a.max(b).max(c), &[(341, I32), (342, U32), (853, I16), (854, U16)]);
        family("med3", 3, |a, b, c| c.clamp(a.min(b), a.max(b)), &[(344, I32), (345, U32), (856, I16), (857, U16)]);
        family("mul_lo", 2, |a, b, _| a.wrapping_mul(b), &[(361, U32), (773, U16), (VOP3P + 1, U16)]);
        family("mul_hi", 2, |a, b, _| a.wrapping_mul(b) >> 32, &[(362, U32), (364, I32)]);
        family("mad", 3, |a, b, c| a * b + c, &[(832, U16), (862, I16), (VOP3P, I16), (VOP3P + 9, U16)]);
        family("sad", 3, |a, b, c| (a - b).abs() + c, &[(349, U32)]);
        family("xad", 3, |a, b, c| (a ^ b) + c, &[(837, U32)]);
        family("lshl_add", 3, |a, b, c| U32.wrap(a << (b & 31)) + c, &[(838, U32)]);
        family("add_lshl", 3, |a, b, c| (a + b) << (c & 31), &[(839, U32)]);

        self.integer(VOP2 + 9, "mul_i32_i24", I32, &[I32; 2], |a, b, _| signed24(a) * signed24(b));
        self.integer(VOP2 + 10, "mul_hi_i32_i24", I32, &[I32; 2], |a, b, _| (signed24(a) * signed24(b)) >> 32);
        self.integer(VOP2 + 11, "mul_u32_u24", U32, &[U32; 2], |a, b, _| unsigned24(a) * unsigned24(b));
        self.integer(VOP2 + 12, "mul_hi_u32_u24", U32, &[U32; 2], |a, b, _| (unsigned24(a) * unsigned24(b)) >> 32);
        self.integer(322, "mad_i32_i24", I32, &[I32; 3], |a, b, c| signed24(a) * signed24(b) + c);
        self.integer(323, "mad_u32_u24", U32, &[U32; 3], |a, b, c| unsigned24(a) * unsigned24(b) + c);
        self.integer(883, "mad_u32_u16", U32, &[U16, U16, U32], |a, b, c| a * b + c);
        self.integer(885, "mad_i32_i16", I32, &[I16, I16, I32], |a, b, c| a * b + c);
        self.integer(346, "sad_u8", U32, &[U32; 3], |a, b, c| differences(a, b, 8) + c);
        self.integer(369, "msad_u8", U32, &[U32; 3], |a, b, c| differences(a & nonzero_bytes(b), b, 8) + c);
        self.integer(347, "sad_hi_u8", U32, &[U32; 3], |a, b, c| (differences(a, b, 8) << 16) + c);
        self.integer(348, "sad_u16", U32, &[U32; 3], |a, b, c| differences(a, b, 16) + c);

        let carrying: [(&str, u32, u32, Integer); 3] = [
            ("add", 783, VOP2 + 40, |a, b, carry| a + b + carry),
            ("sub", 784, VOP2 + 41, |a, b, borrow| a - b - borrow),
            ("subrev", 793, VOP2 + 42, |a, b, borrow| b - a - borrow),
        ];
        for (stem, first, chained, f) in carrying {
            self.integer(first, &format!("{stem}_co_u32"), U32, &[U32, U32], f).shaped(Shape::CarryOut);
            self.integer(chained, &format!("{stem}_co_ci_u32"), U32, &[U32, U32, Mask], f).shaped(Shape::CarryOut);
        }
        let wide: Integer = |a, b, c| a.wrapping_mul(b).wrapping_add(c);
        self.integer(374, "mad_u64_u32", U64, &[U32, U32, U64], wide).shaped(Shape::CarryOut);
        self.integer(375, "mad_i64_i32", I64, &[I32, I32, I64], wide).shaped(Shape::CarryOut);
    }

    fn bit_operations(&mut self) {
        let words: [(u32, &str, usize, Integer); 22] = [
            (VOP1 + 55, "not_b32", 1, |a, _, _| !a),
            (VOP1 + 56, "bfrev_b32", 1, |a, _, _| (a as u32).reverse_bits().into()),
            (VOP1 + 57, "ffbh_u32", 1, |a, _, _| found((a as u32).leading_zeros(), 32)),
            (VOP1 + 58, "ffbl_b32", 1, |a, _, _| found(a.trailing_zeros(), 32)),
            (VOP1 + 59, "ffbh_i32", 1, |a, _, _| found((a as i32 ^ a as i32 >> 31).leading_zeros(), 32)),
            (VOP2 + 22, "lshrrev_b32", 2, |count, a, _| a >> (count & 31)),
            (VOP2 + 26, "lshlrev_b32", 2, |count, a, _| a << (count & 31)),
            (VOP2 + 27, "and_b32", 2, |a, b, _| a & b),
            (VOP2 + 28, "or_b32", 2, |a, b, _| a | b),
            (VOP2 + 29, "xor_b32", 2, |a, b, _| a ^ b),
            (VOP2 + 30, "xnor_b32", 2, |a, b, _| !(a ^ b)),
            (328, "bfe_u32", 3, |a, low, width| a >> (low & 31) & !(-1 << (width & 31))),
            (330, "bfi_b32", 3, |mask, a, b| mask & a | !mask & b),
            (334, "alignbit_b32", 3, |high, low, count| (high << 32 | low) >> (count & 31)),
            (335, "alignbyte_b32", 3, |high, low, count| (high << 32 | low) >> (8 * (count & 3))),
            (376, "xor3_b32", 3, |a, b, c| a ^ b ^ c),
            (836, "perm_b32", 3, permute_bytes),
            (867, "bfm_b32", 2, |width, low, _| !(-1 << (width & 31)) << (low & 31)),
            (868, "bcnt_u32_b32", 2, |a, b, _| i64::from(a.count_ones()) + b),
            (879, "lshl_or_b32", 3, |a, count, b| a << (count & 31) | b),
            (881, "and_or_b32", 3, |a, b, c| a & b | c),
            (882, "or3_b32", 3, |a, b, c| a | b | c),
        ];
        for (opcode, name, sources, f) in words {
            self.integer(opcode, name, U32, &vec![U32; sources], f);
        }
        self.integer(VOP2 + 24, "ashrrev_i32", I32, &[I32; 2], |count, a, _| a >> (count & 31));
        self.integer(329, "bfe_i32", I32, &[I32; 3], signed_extract);
        self.integer(767, "lshlrev_b64", U64, &[U32, U64], |count, a, _| a << (count & 63));
        self.integer(768, "lshrrev_b64", U64, &[U32, U64], |count, a, _| (a as u64 >> (count & 63)) as i64);
        self.integer(769, "ashrrev_i64", I64, &[U32, I64], |count, a, _| a >> (count & 63));
        for (left, right, signed) in [(788, 775, 776), (VOP3P + 4, VOP3P + 5, VOP3P + 6)] {
            self.integer(left, "lshlrev_b16", U16, &[U16; 2], |count, a, _| a << (count & 15));
            self.integer(right, "lshrrev_b16", U16, &[U16; 2], |count, a, _| a >> (count & 15));
            self.integer(signed, "ashrrev_i16", I16, &[I16; 2], |count, a, _| a >> (count & 15));
        }
    }

    fn moves(&mut self) {
        self.integer(VOP1 + 1, "mov_b32", U32, &[U32], |a, _, _| a);
        self.integer(VOP2 + 1, "cndmask_b32", U32, &[RawF32, RawF32, Mask], |a, b, on| if on != 0 { b } else { a });
        self.add(VOP1, "nop", Type::None, &[], Action::Nop);
        let rows = [
            (VOP1 + 2, "readfirstlane_b32", 1, Action::ReadFirstLane),
            (VOP1 + 66, "movreld_b32", 1, Action::MoveRelative { source: false, dst: true }),
            (VOP1 + 67, "movrels_b32", 1, Action::MoveRelative { source: true, dst: false }),
            (VOP1 + 68, "movrelsd_b32", 1, Action::MoveRelative { source: true, dst: true }),
            (VOP1 + 101, "swap_b32", 1, Action::Swap),
            (864, "readlane_b32", 2, Action::ReadLane),
            (865, "writelane_b32", 2, Action::WriteLane),
            (869, "mbcnt_lo_u32_b32", 2, Action::CountLowerLanes(0)),
            (870, "mbcnt_hi_u32_b32", 2, Action::CountLowerLanes(32)),
            (887, "permlane16_b32", 3, Action::Permute16 { across_rows: false }),
            (888, "permlanex16_b32", 3, Action::Permute16 { across_rows: true }),
        ];
        for (opcode, name, sources, action) in rows {
            self.add(opcode, name, U32, &vec![U32; sources], action);
        }
    }
}
