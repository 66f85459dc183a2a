//! The names of the registers that kshade writes, and of their fields, for a person who reads a result.
//!
//! A table has a line for each register: `OFFSET NAME FIELD:LOW-HIGH...`, with the offset in hex. `OFFSET*COUNT+STRIDE` is an
//! array, whose index takes the place of `#` in the name.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::api::{RegisterSpace, RegisterWrite, Target};

const TABLES: [&str; 7] = [
    include_str!("gfx10.txt"),
    include_str!("a3xx.txt"),
    include_str!("a4xx.txt"),
    include_str!("a5xx.txt"),
    include_str!("a6xx.txt"),
    include_str!("tesla-3d.txt"),
    include_str!("tesla-compute.txt"),
];

#[derive(Clone)]
struct Register {
    name: String,
    /// Each with its mask.
    fields: Vec<(&'static str, u32)>,
}

/// The register's name, and the value of each field of which `write` sets any bit.
pub fn decode(target: Target, write: &RegisterWrite) -> Option<(String, Vec<(&'static str, u32)>)> {
    static PARSED: [OnceLock<BTreeMap<u32, Register>>; TABLES.len()] = [const { OnceLock::new() }; _];
    let table = match target {
        Target::None => return None,
        Target::Gfx1010 | Target::Gfx1030 => 0,
        Target::A330 => 1,
        Target::A420 => 2,
        Target::A530 => 3,
        Target::A618 | Target::A630 => 4,
        Target::Nv50 | Target::Nva3 => 5 + usize::from(write.space == RegisterSpace::MethodCompute),
    };
    let registers = PARSED[table].get_or_init(|| {
        let lines = TABLES[table].lines().filter(|line| !line.starts_with(';'));
        lines.flat_map(|line| parse(line).expect("the table is well formed")).collect()
    });
    let Register { name, fields } = registers.get(&write.offset)?;
    let set = fields.iter().filter(|(_, mask)| mask & write.mask != 0);
    Some((
        name.clone(),
        set.map(|&(field, mask)| (field, (write.value & write.mask & mask) >> mask.trailing_zeros())).collect(),
    ))
}

/// The registers of one line, by their offsets.
fn parse(line: &'static str) -> Option<Vec<(u32, Register)>> {
    let hex = |digits| u32::from_str_radix(digits, 16).ok();
    let mut words = line.split(' ');
    let (place, name) = (words.next()?, words.next()?);
    let (first, array) = place.split_once('*').unwrap_or((place, "1+0"));
    let (count, stride) = array.split_once('+')?;
    let (first, count, stride): (u32, u32, u32) = (hex(first)?, count.parse().ok()?, hex(stride)?);
    let field = |word: &'static str| {
        let (name, bits) = word.split_once(':')?;
        let (low, high) = bits.split_once('-').unwrap_or((bits, bits));
        Some((name, u32::MAX << low.parse::<u32>().ok()? & u32::MAX >> (31 - high.parse::<u32>().ok()?)))
    };
    let fields = words.map(field).collect::<Option<Vec<_>>>()?;
    let entry = |index: u32| Register { name: name.replace('#', &index.to_string()), fields: fields.clone() };
    Some((0..count).map(|index| (first + index * stride, entry(index))).collect())
}
