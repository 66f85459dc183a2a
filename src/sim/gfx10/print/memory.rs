//! Prints the memory and export encodings.

use std::fmt::{self, Display};

use super::*;
use crate::sim::gfx10::isa::format::Format;

impl Line {
    fn policy(&mut self, policy: Policy) -> &mut Self {
        self.modifier(policy.glc, "glc").modifier(policy.slc, "slc").modifier(policy.dlc, "dlc")
    }

    fn offset(&mut self, name: &str, offset: i64) -> &mut Self {
        self.modifier(offset != 0, format!("{name}:{offset}"))
    }
}

impl ScalarLoad {
    pub(super) fn line(&self) -> Line {
        let mut line = Line::new(&self.name);
        let offset = format!("{}{:#x}", if self.offset < 0 { "-" } else { "" }, self.offset.unsigned_abs());
        line.optional(self.dst).optional(self.base);
        if self.scalar_offset.first == NULL && self.offset != 0 {
            line.operand(offset);
        } else {
            line.optional(self.scalar_offset).modifier(self.offset != 0, format!("offset:{offset}"));
        }
        line.policy(self.policy);
        line
    }
}

impl Buffer {
    pub(super) fn line(&self) -> Line {
        const DEFAULT_FORMAT: u32 = 1;
        let mut line = Line::new(&self.name);
        if self.access != Access::InvalidateCache {
            line.operand(self.data).operand(self.address).operand(self.descriptor);
            line.operand(self.scalar_offset.text(Type::U32));
        }
        if let Some(format) = self.format.filter(|&code| code != DEFAULT_FORMAT).and_then(Format::from_code) {
            line.modifier(true, format!("format:[{}]", format.name()));
        }
        line.modifier(self.indexed, "idxen").modifier(self.offset_in_register, "offen");
        line.offset("offset", self.offset.into()).policy(self.policy).modifier(self.tfe, "tfe");
        line
    }
}

impl Flat {
    pub(super) fn line(&self) -> Line {
        let mut line = Line::new(&self.name);
        line.optional(self.dst).operand(self.address).optional(self.data);
        if self.segment != Segment::Flat {
            line.operand(self.scalar_address);
        }
        line.offset("offset", self.offset.into()).policy(self.policy);
        line
    }
}

impl Lds {
    pub(super) fn line(&self) -> Line {
        let mut line = Line::new(&self.name);
        line.optional(self.dst).optional(self.address).optional(self.data[0]).optional(self.data[1]);
        let offset = i64::from(self.offset);
        match self.action {
            LdsAction::Two { .. } => line.offset("offset0", offset & 0xff).offset("offset1", offset >> 8),
            LdsAction::Swizzle => line.modifier(offset != 0, format!("offset:{}", swizzle_name(self.offset))),
            _ => line.offset("offset", offset),
        };
        line
    }
}

fn swizzle_name(pattern: u32) -> String {
    let [and, or, xor] = [0, 5, 10].map(|low| field(pattern, low, 5));
    let (only_flips, group) = (and == 31 && or == 0, 32 - and);
    let arguments = match pattern {
        0xe000.. => format!("FFT,{and}"),
        0xc000.. => format!("ROTATE,{},{or}", xor & 1),
        0x8100.. => return pattern.to_string(),
        0x8000.. => format!("QUAD_PERM,{}", [0, 2, 4, 6].map(|low| field(pattern, low, 2).to_string()).join(",")),
        _ if only_flips && xor.is_power_of_two() => format!("SWAP,{xor}"),
        _ if only_flips && xor > 0 && (xor + 1).is_power_of_two() => format!("REVERSE,{}", xor + 1),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => format!("BROADCAST,{group},{or}"),
        _ => {
            // Each bit of the lane's number is cleared, set, preserved or inverted.
            let letter = |bit| {
                [['0', 'p'], ['i', '1']][field(or ^ xor, bit, 1) as usize][field((and | or) ^ xor, bit, 1) as usize]
            };
            format!("BITMASK_PERM,\"{}\"", String::from_iter((0..5).rev().map(letter)))
        }
    };
    format!("swizzle({arguments})")
}

impl Image {
    pub(super) fn line(&self) -> Line {
        const DIMENSIONS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
        let address = match self.nsa_words {
            0 => Registers { count: self.address.len() as u32, ..self.address[0] }.to_string(),
            _ => format!("[{}]", self.address.iter().map(Registers::to_string).collect::<Vec<_>>().join(", ")),
        };
        let mut line = Line::new(&self.name);
        line.operand(self.data).operand(address).operand(self.descriptor).optional(self.sampler);
        line.modifier(true, format!("dmask:{:#x} dim:SQ_RSRC_IMG_{}", self.mask, DIMENSIONS[self.dimension as usize]));
        line.modifier(self.unnormalized, "unorm")
            .policy(self.policy)
            .modifier(self.short_addresses, "a16")
            .modifier(self.tfe, "tfe")
            .modifier(self.lwe, "lwe")
            .modifier(self.packing == Packing::Halves, "d16");
        line
    }
}

impl Display for ExportTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ExportTarget::Color(index) => write!(f, "mrt{index}"),
            ExportTarget::Depth => f.write_str("mrtz"),
            ExportTarget::Null => f.write_str("null"),
            ExportTarget::Position(index) => write!(f, "pos{index}"),
            ExportTarget::Parameter(index) => write!(f, "param{index}"),
        }
    }
}

impl Export {
    pub(super) fn line(&self) -> Line {
        let mut line = Line::new(format!("exp {}", self.target));
        self.channels.into_iter().fold(&mut line, Line::operand);
        line.modifier(self.done, "done").modifier(self.compressed, "compr").modifier(self.valid_mask, "vm");
        line
    }
}
