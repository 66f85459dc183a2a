//! The opcodes of the vector memory, LDS and image encodings. Their numbers are regular, so the tables are `match`es.

use super::atomic::{Atomic, Operation};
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
    LoadFormat(u32, Packing),
    StoreFormat(u32, Packing),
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
            Access::LoadFormat(channels, packing) => (0, packing.words(channels)),
            Access::StoreFormat(channels, packing) => (packing.words(channels), 0),
            Access::Atomic(atomic) => (atomic.operand_words(), if glc { atomic.words } else { 0 }),
            Access::InvalidateCache => (0, 0),
        }
    }

    pub fn writes_memory(self) -> bool {
        self.words(false).0 > 0
    }
}

/// How the channels of a texel or an element lie in registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Words,
    /// D16.
    Halves,
    /// One channel, in the upper half.
    UpperHalf,
}

impl Packing {
    pub fn words(self, channels: u32) -> u32 {
        if self == Packing::Words { channels } else { channels.div_ceil(2) }
    }

    /// Which register holds a channel, and which part of it.
    pub fn place(self, channel: u32) -> (u32, Part) {
        match self {
            Packing::Words => (channel, Part::WHOLE),
            Packing::Halves => (channel / 2, Part::half(flag(channel, 0))),
            Packing::UpperHalf => (0, Part::half(true)),
        }
    }
}

/// Buffer, global and image atomics come in one order. `index` counts from the swap.
fn atomic(index: u32, words: u32) -> Option<(String, Atomic)> {
    let (name, operation) = match index {
        0 => ("swap", Operation::Swap),
        1 => ("cmpswap", Operation::CompareSwap),
        2 => ("add", Operation::Add),
        3 => ("sub", Operation::Subtract),
        5 => ("smin", Operation::SignedMin),
        6 => ("umin", Operation::UnsignedMin),
        7 => ("smax", Operation::SignedMax),
        8 => ("umax", Operation::UnsignedMax),
        9 => ("and", Operation::And),
        10 => ("or", Operation::Or),
        11 => ("xor", Operation::Xor),
        12 => ("inc", Operation::Increment),
        13 => ("dec", Operation::Decrement),
        14 => ("fcmpswap", Operation::FloatCompareSwap),
        15 => ("fmin", Operation::FloatMin),
        16 => ("fmax", Operation::FloatMax),
        _ => return None,
    };
    Some((format!("atomic_{name}{}", if words == 2 { "_x2" } else { "" }), Atomic { operation, words }))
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
        48..=111 => {
            atomic((opcode - 48) % 32, 1 + (opcode - 48) / 32).map(|(name, atomic)| (name, Access::Atomic(atomic)))?
        }
        _ => return None,
    })
}

/// The opcodes of MUBUF. MTBUF has the first eight, and the eight from 128.
pub fn buffer(opcode: u32) -> Option<(String, Access)> {
    let formatted = |stores: bool, infix: &str, channels: u32, packing| {
        let name = format!("{}_format{infix}_{}", if stores { "store" } else { "load" }, &"xyzw"[..channels as usize]);
        Some((name, if stores { Access::StoreFormat } else { Access::LoadFormat }(channels, packing)))
    };
    match opcode {
        0..=7 => formatted(flag(opcode, 2), "", opcode % 4 + 1, Packing::Words),
        128..=135 => formatted(flag(opcode, 2), "_d16", opcode % 4 + 1, Packing::Halves),
        38 | 39 => formatted(flag(opcode, 0), "_d16_hi", 1, Packing::UpperHalf),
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
    /// Adds the number of active lanes to a counter, or subtracts it. All lanes get the old value.
    Count(Operation),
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
        61 => ("consume", LdsAction::Count(Operation::Subtract)),
        62 => ("append", LdsAction::Count(Operation::Add)),
        77 => ("write_b64", one(Access::store(8))),
        78 => ("write2_b64", two(Access::store(8), 8)),
        79 => ("write2st64_b64", two(Access::store(8), 512)),
        118 => ("read_b64", one(Access::load(8))),
        119 => ("read2_b64", two(Access::load(8), 8)),
        120 => ("read2st64_b64", two(Access::load(8), 512)),
        160 => ("write_b8_d16_hi", one(Access::Store { bytes: 1, part: Part::half(true) })),
        161 => ("write_b16_d16_hi", one(Access::Store { bytes: 2, part: Part::half(true) })),
        162..=167 => {
            let (name, bytes, signed) =
                [("u8", 1, false), ("i8", 1, true), ("u16", 2, false)][opcode as usize / 2 - 81];
            let (upper, part) = (if flag(opcode, 0) { "_hi" } else { "" }, Part::half(flag(opcode, 0)));
            return Some((format!("ds_read_{name}_d16{upper}"), one(Access::Load { bytes, signed, part })));
        }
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
    // The form that returns the old value is 32 further on, and the wide forms 64, except for the float addition.
    let (returns, words) = if opcode == 85 { (true, 1) } else { (flag(opcode, 5), 1 + opcode / 64) };
    let (stem, kind, operation) = match opcode % 32 {
        _ if opcode == 21 || opcode == 85 => ("add", 'f', Operation::FloatAdd),
        _ if opcode >= 128 => return None,
        0 => ("add", 'u', Operation::Add),
        1 => ("sub", 'u', Operation::Subtract),
        3 => ("inc", 'u', Operation::Increment),
        4 => ("dec", 'u', Operation::Decrement),
        5 => ("min", 'i', Operation::SignedMin),
        6 => ("max", 'i', Operation::SignedMax),
        7 => ("min", 'u', Operation::UnsignedMin),
        8 => ("max", 'u', Operation::UnsignedMax),
        9 => ("and", 'b', Operation::And),
        10 => ("or", 'b', Operation::Or),
        11 => ("xor", 'b', Operation::Xor),
        13 if returns => ("wrxchg", 'b', Operation::Swap),
        16 => ("cmpst", 'b', Operation::CompareSwap),
        17 => ("cmpst", 'f', Operation::FloatCompareSwap),
        18 => ("min", 'f', Operation::FloatMin),
        19 => ("max", 'f', Operation::FloatMax),
        _ => return None,
    };
    let name = format!("ds_{stem}{}_{kind}{}", if returns { "_rtn" } else { "" }, 32 * words);
    Some((name, LdsAction::One { access: Access::Atomic(Atomic { operation, words }), returns }))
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
    /// G16.
    pub short_gradients: bool,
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
    /// The word and the part of it for each address value. Each group of 16-bit values starts a new word.
    pub fn address_values(self, dimension: Dimension, short_addresses: bool) -> Vec<(usize, Part)> {
        let coordinates = dimension.axes() + usize::from(dimension.has_slice()) + usize::from(dimension.has_sample());
        let groups = match self {
            ImageAction::Load { mip } | ImageAction::Store { mip } => {
                vec![(coordinates + usize::from(mip), short_addresses)]
            }
            ImageAction::Atomic(_) | ImageAction::QueryLod => vec![(coordinates, short_addresses)],
            ImageAction::Size => vec![(1, short_addresses)],
            ImageAction::Sample(Sampling { offset, compare, lod, clamp, short_gradients, .. }) => {
                let gradient = (if lod == Lod::Gradients { dimension.axes() } else { 0 }, short_gradients);
                let bias = ((lod == Lod::Biased).into(), short_addresses);
                let rest = (coordinates + usize::from(clamp || lod == Lod::Explicit), short_addresses);
                vec![(offset.into(), false), bias, (compare.into(), false), gradient, gradient, rest]
            }
        };
        let (mut values, mut first) = (Vec::new(), 0);
        for (count, is_short) in groups {
            let packing = if is_short { Packing::Halves } else { Packing::Words };
            let places = (0..count as u32).map(|index| packing.place(index));
            values.extend(places.map(|(word, part)| ((first + word) as usize, part)));
            first += packing.words(count as u32);
        }
        values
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
        15..=31 => atomic(opcode - 15, 1).map(|(name, atomic)| (name, ImageAction::Atomic(atomic)))?,
        32..=95 | 160..=191 => sample(opcode)?,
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
    let (clamp, short_gradients) = (matches!(opcode % 8, 1 | 3 | 6), flag(opcode, 7));
    if short_gradients && lod != Lod::Gradients {
        return None;
    }
    let when = |present, text| if present { text } else { "" };
    let stem = if gather { "gather4" } else { "sample" };
    let name =
        [stem, when(compare, "_c"), level, when(clamp, "_cl"), when(offset, "_o"), when(short_gradients, "_g16")]
            .concat();
    Some((name, ImageAction::Sample(Sampling { gather, offset, compare, lod, clamp, short_gradients })))
}
