//! The opcodes of the vector memory, LDS and image encodings. Their numbers are regular, so the tables are `match`es.

use super::{Dimension, Part, flag};

/// What a lane does at its address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Under four bytes are extended to fill `part` of one register.
    Load {
        bytes: u32,
        signed: bool,
        part: Part,
    },
    Store {
        bytes: u32,
        part: Part,
    },
    /// With this many channels.
    LoadFormat(u32),
    StoreFormat(u32),
    Atomic(Atomic),
    InvalidateCache,
}

impl Access {
    const fn load(bytes: u32) -> Self {
        Access::Load { bytes, signed: false, part: Part::WHOLE }
    }

    const fn store(bytes: u32) -> Self {
        Access::Store { bytes, part: Part::WHOLE }
    }

    /// The registers of data that it takes, and those that it returns. An atomic returns only if `glc` is set.
    pub fn words(self, glc: bool) -> (u32, u32) {
        match self {
            Access::Load { bytes, .. } => (0, bytes.div_ceil(4)),
            Access::Store { bytes, .. } => (bytes.div_ceil(4), 0),
            Access::LoadFormat(channels) => (0, channels),
            Access::StoreFormat(channels) => (channels, 0),
            Access::Atomic(atomic) => (atomic.operands(), glc.into()),
            Access::InvalidateCache => (0, 0),
        }
    }

    pub fn writes_memory(self) -> bool {
        self.words(false).0 > 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atomic {
    Swap,
    CompareSwap,
    Add,
    Subtract,
    SignedMin,
    UnsignedMin,
    SignedMax,
    UnsignedMax,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    FloatMin,
    FloatMax,
    FloatAdd,
}

impl Atomic {
    pub fn operands(self) -> u32 {
        1 + u32::from(self == Atomic::CompareSwap)
    }

    /// The word that replaces `old`. Only a compare-and-swap looks at `expected`.
    pub fn apply(self, old: u32, value: u32, expected: u32) -> u32 {
        let floats = |f: fn(f32, f32) -> f32| f(f32::from_bits(old), f32::from_bits(value)).to_bits();
        match self {
            Atomic::CompareSwap if old != expected => old,
            Atomic::Swap | Atomic::CompareSwap => value,
            Atomic::Add => old.wrapping_add(value),
            Atomic::Subtract => old.wrapping_sub(value),
            Atomic::SignedMin => (old as i32).min(value as i32) as u32,
            Atomic::UnsignedMin => old.min(value),
            Atomic::SignedMax => (old as i32).max(value as i32) as u32,
            Atomic::UnsignedMax => old.max(value),
            Atomic::And => old & value,
            Atomic::Or => old | value,
            Atomic::Xor => old ^ value,
            Atomic::Increment if old >= value => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > value => value,
            Atomic::Decrement => old - 1,
            Atomic::FloatMin => floats(super::arithmetic::min),
            Atomic::FloatMax => floats(super::arithmetic::max),
            Atomic::FloatAdd => floats(|a, b| a + b),
        }
    }
}

/// Buffer, global and image atomics come in one order. `index` counts from the swap.
fn atomic(index: u32) -> Option<(String, Atomic)> {
    let (name, atomic) = match index {
        0 => ("swap", Atomic::Swap),
        1 => ("cmpswap", Atomic::CompareSwap),
        2 => ("add", Atomic::Add),
        3 => ("sub", Atomic::Subtract),
        5 => ("smin", Atomic::SignedMin),
        6 => ("umin", Atomic::UnsignedMin),
        7 => ("smax", Atomic::SignedMax),
        8 => ("umax", Atomic::UnsignedMax),
        9 => ("and", Atomic::And),
        10 => ("or", Atomic::Or),
        11 => ("xor", Atomic::Xor),
        12 => ("inc", Atomic::Increment),
        13 => ("dec", Atomic::Decrement),
        15 => ("fmin", Atomic::FloatMin),
        16 => ("fmax", Atomic::FloatMax),
        _ => return None,
    };
    Some((format!("atomic_{name}"), atomic))
}

/// The opcodes that MUBUF, FLAT, GLOBAL and SCRATCH share. The names lack their prefix.
pub fn untyped(opcode: u32) -> Option<(String, Access)> {
    const WORDS: [(&str, u32); 4] = [("dword", 4), ("dwordx2", 8), ("dwordx4", 16), ("dwordx3", 12)];
    let (odd, second_pair) = (flag(opcode, 0), flag(opcode, 1));
    let (small, small_bytes) = if second_pair { ("short", 2) } else { ("byte", 1) };
    let (words, word_bytes) = WORDS[opcode as usize % 4];
    Some(match opcode {
        8..=11 => {
            let access = Access::Load { bytes: small_bytes, signed: odd, part: Part::WHOLE };
            (format!("load_{}{small}", if odd { 's' } else { 'u' }), access)
        }
        12..=15 => (format!("load_{words}"), Access::load(word_bytes)),
        24..=27 => {
            let access = Access::Store { bytes: small_bytes, part: Part::half(odd) };
            (format!("store_{small}{}", if odd { "_d16_hi" } else { "" }), access)
        }
        28..=31 => (format!("store_{words}"), Access::store(word_bytes)),
        32..=37 => {
            let (name, bytes) = [("ubyte", 1), ("sbyte", 1), ("short", 2)][(opcode as usize - 32) / 2];
            let access = Access::Load { bytes, signed: second_pair, part: Part::half(odd) };
            (format!("load_{name}_d16{}", if odd { "_hi" } else { "" }), access)
        }
        48.. => atomic(opcode - 48).map(|(name, atomic)| (name, Access::Atomic(atomic)))?,
        _ => return None,
    })
}

/// The opcodes of MUBUF, of which MTBUF has the first eight.
pub fn buffer(opcode: u32) -> Option<(String, Access)> {
    let channels = opcode % 4 + 1;
    let letters = &"xyzw"[..channels as usize];
    match opcode {
        0..=3 => Some((format!("load_format_{letters}"), Access::LoadFormat(channels))),
        4..=7 => Some((format!("store_format_{letters}"), Access::StoreFormat(channels))),
        113 | 114 => Some((format!("gl{}_inv", opcode - 113), Access::InvalidateCache)),
        _ => untyped(opcode),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LdsAction {
    One {
        access: Access,
        returns: bool,
    },
    /// Two accesses, each at its own 8-bit offset times `stride` bytes.
    Two {
        access: Access,
        stride: u32,
    },
    Swizzle,
    /// Each lane pushes its value to the lane that it addresses.
    Permute,
    /// Each lane pulls the value of the lane that it addresses.
    BackwardPermute,
}

pub fn lds(opcode: u32) -> Option<(String, LdsAction)> {
    let one = |access| LdsAction::One { access, returns: false };
    let two = |access, stride| LdsAction::Two { access, stride };
    let signed = |bytes| one(Access::Load { bytes, signed: true, part: Part::WHOLE });
    let (name, action) = match opcode {
        13 => ("write_b32", one(Access::store(4))),
        14 => ("write2_b32", two(Access::store(4), 4)),
        15 => ("write2st64_b32", two(Access::store(4), 256)),
        30 => ("write_b8", one(Access::store(1))),
        31 => ("write_b16", one(Access::store(2))),
        53 => ("swizzle_b32", LdsAction::Swizzle),
        54 => ("read_b32", one(Access::load(4))),
        55 => ("read2_b32", two(Access::load(4), 4)),
        56 => ("read2st64_b32", two(Access::load(4), 256)),
        57 => ("read_i8", signed(1)),
        58 => ("read_u8", one(Access::load(1))),
        59 => ("read_i16", signed(2)),
        60 => ("read_u16", one(Access::load(2))),
        77 => ("write_b64", one(Access::store(8))),
        78 => ("write2_b64", two(Access::store(8), 8)),
        79 => ("write2st64_b64", two(Access::store(8), 512)),
        118 => ("read_b64", one(Access::load(8))),
        119 => ("read2_b64", two(Access::load(8), 8)),
        120 => ("read2st64_b64", two(Access::load(8), 512)),
        161 => ("write_b16_d16_hi", one(Access::Store { bytes: 2, part: Part::half(true) })),
        178 => ("permute_b32", LdsAction::Permute),
        179 => ("bpermute_b32", LdsAction::BackwardPermute),
        222 => ("write_b96", one(Access::store(12))),
        223 => ("write_b128", one(Access::store(16))),
        254 => ("read_b96", one(Access::load(12))),
        255 => ("read_b128", one(Access::load(16))),
        _ => return lds_atomic(opcode),
    };
    Some((format!("ds_{name}"), action))
}

fn lds_atomic(opcode: u32) -> Option<(String, LdsAction)> {
    // The form that returns the old value is 32 further on, except for the float addition.
    let (stem, ty, atomic) = match opcode {
        0 | 32 => ("add", "u32", Atomic::Add),
        1 | 33 => ("sub", "u32", Atomic::Subtract),
        3 | 35 => ("inc", "u32", Atomic::Increment),
        4 | 36 => ("dec", "u32", Atomic::Decrement),
        5 | 37 => ("min", "i32", Atomic::SignedMin),
        6 | 38 => ("max", "i32", Atomic::SignedMax),
        7 | 39 => ("min", "u32", Atomic::UnsignedMin),
        8 | 40 => ("max", "u32", Atomic::UnsignedMax),
        9 | 41 => ("and", "b32", Atomic::And),
        10 | 42 => ("or", "b32", Atomic::Or),
        11 | 43 => ("xor", "b32", Atomic::Xor),
        45 => ("wrxchg", "b32", Atomic::Swap),
        16 | 48 => ("cmpst", "b32", Atomic::CompareSwap),
        18 | 50 => ("min", "f32", Atomic::FloatMin),
        19 | 51 => ("max", "f32", Atomic::FloatMax),
        21 | 85 => ("add", "f32", Atomic::FloatAdd),
        _ => return None,
    };
    let returns = opcode >= 32;
    let name = format!("ds_{stem}{}_{ty}", if returns { "_rtn" } else { "" });
    Some((name, LdsAction::One { access: Access::Atomic(atomic), returns }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImageAction {
    Load { mip: bool },
    Store { mip: bool },
    Atomic(Atomic),
    Size,
    Sample(Sampling),
    QueryLod,
}

/// The address words of a sample, in order: offset, bias, reference, gradients, coordinates, level or clamp.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sampling {
    pub gather: bool,
    pub offset: bool,
    pub compare: bool,
    pub lod: Lod,
    pub clamp: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lod {
    Implicit,
    Biased,
    Gradients,
    Explicit,
    Zero,
}

impl ImageAction {
    /// How many address values come before the coordinates, and how many from there on.
    pub fn address_counts(self, dimension: Dimension) -> (usize, usize) {
        let coordinates = dimension.axes() + usize::from(dimension.has_slice()) + usize::from(dimension.has_sample());
        match self {
            ImageAction::Load { mip } | ImageAction::Store { mip } => (0, coordinates + usize::from(mip)),
            ImageAction::Atomic(_) | ImageAction::QueryLod => (0, coordinates),
            ImageAction::Size => (0, 1),
            ImageAction::Sample(Sampling { offset, compare, lod, clamp, .. }) => {
                let gradients = if lod == Lod::Gradients { 2 * dimension.axes() } else { 0 };
                let before = usize::from(offset) + usize::from(lod == Lod::Biased) + usize::from(compare) + gradients;
                (before, coordinates + usize::from(clamp || lod == Lod::Explicit))
            }
        }
    }

    pub fn uses_sampler(self) -> bool {
        matches!(self, ImageAction::Sample(_) | ImageAction::QueryLod)
    }

    /// Whether it takes derivatives across the quad.
    pub fn reads_neighbours(self) -> bool {
        matches!(self, ImageAction::QueryLod | ImageAction::Sample(Sampling { lod: Lod::Implicit | Lod::Biased, .. }))
    }

    pub fn writes_memory(self) -> bool {
        matches!(self, ImageAction::Store { .. } | ImageAction::Atomic(_))
    }
}

pub fn image(opcode: u32) -> Option<(String, ImageAction)> {
    let mip = flag(opcode, 0);
    let mip_suffix = if mip { "_mip" } else { "" };
    let (name, action) = match opcode {
        0 | 1 => (format!("load{mip_suffix}"), ImageAction::Load { mip }),
        8 | 9 => (format!("store{mip_suffix}"), ImageAction::Store { mip }),
        14 => ("get_resinfo".into(), ImageAction::Size),
        15..=31 => atomic(opcode - 15).map(|(name, atomic)| (name, ImageAction::Atomic(atomic)))?,
        32..=95 => sample(opcode)?,
        96 => ("get_lod".into(), ImageAction::QueryLod),
        _ => return None,
    };
    Some((format!("image_{name}"), action))
}

fn sample(opcode: u32) -> Option<(String, ImageAction)> {
    let (compare, offset, gather) = (flag(opcode, 3), flag(opcode, 4), flag(opcode, 6));
    let (level, lod) = match opcode % 8 {
        0 | 1 => ("", Lod::Implicit),
        2 | 3 if gather => return None,
        2 | 3 => ("_d", Lod::Gradients),
        4 => ("_l", Lod::Explicit),
        5 | 6 => ("_b", Lod::Biased),
        _ => ("_lz", Lod::Zero),
    };
    let clamp = matches!(opcode % 8, 1 | 3 | 6);
    let when = |present, text| if present { text } else { "" };
    let stem = if gather { "gather4" } else { "sample" };
    let name = [stem, when(compare, "_c"), level, when(clamp, "_cl"), when(offset, "_o")].concat();
    Some((name, ImageAction::Sample(Sampling { gather, offset, compare, lod, clamp })))
}
