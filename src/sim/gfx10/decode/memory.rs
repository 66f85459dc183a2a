//! Decodes the memory and export encodings.

use anyhow::{Context, Result, bail, ensure};

use super::*;
use crate::sim::gfx10::isa::atomic::Atomic;
use crate::sim::gfx10::isa::format::Format;
use crate::sim::gfx10::isa::memory_ops::{self, Sampling};

/// On gfx1030, the SADDR of a scratch access that has no address register at all.
const NO_ADDRESS: u32 = 0x7f;
/// The real-time counter runs at 100 MHz.
const CYCLES_A_REAL_TICK: u64 = 16;

fn vgprs(word: u32, byte: u32, count: u32) -> Registers {
    Registers::vgprs(field(word, 8 * byte, 8), count)
}

impl Decoder<'_> {
    pub(super) fn scalar_load(&mut self, word: u32) -> Result<ScalarLoad> {
        use ScalarLoadAction::*;
        let (opcode, extra) = (field(word, 18, 8), self.next_word()?);
        let words = 1 << (opcode % 8);
        let size = if words == 1 { String::new() } else { format!("x{words}") };
        let (name, action, words, base_words) = match opcode {
            0..=4 => (format!("s_load_dword{size}"), Load, words, 2),
            8..=12 => (format!("s_buffer_load_dword{size}"), Load, words, 4),
            31 => ("s_gl1_inv".into(), InvalidateCache, 0, 0),
            32 => ("s_dcache_inv".into(), InvalidateCache, 0, 0),
            36 => ("s_memtime".into(), Time(1), 2, 0),
            37 => ("s_memrealtime".into(), Time(CYCLES_A_REAL_TICK), 2, 0),
            _ => bail!("unknown SMEM opcode {opcode}"),
        };
        let offset = signed_field(extra, 0, 21);
        ensure!(base_words != 4 || offset >= 0, "a scalar buffer load takes no negative offset");
        Ok(ScalarLoad {
            name,
            action,
            dst: Registers::new(field(word, 6, 7), words),
            base: Registers::new(2 * field(word, 0, 6), base_words),
            scalar_offset: Registers::new(field(extra, 25, 7), base_words.min(1)),
            offset,
            policy: Policy { glc: flag(word, 16), slc: false, dlc: flag(word, 14) },
        })
    }

    pub(super) fn buffer(&mut self, word: u32, typed: bool) -> Result<Buffer> {
        let extra = self.next_word()?;
        let opcode = if typed { field(word, 16, 3) | field(extra, 21, 1) << 7 } else { field(word, 18, 8) };
        let (name, access) = memory_ops::buffer(opcode).with_context(|| format!("unknown MUBUF opcode {opcode}"))?;
        ensure!(typed || !flag(word, 16), "loads into LDS are not modelled");
        let format = typed.then_some(field(word, 19, 7));
        ensure!(format.is_none_or(|code| Format::from_code(code).is_some()), "unknown buffer format");
        let policy = Policy { glc: flag(word, 14), dlc: flag(word, 15), slc: flag(extra, 22) };
        let (offset_in_register, indexed, tfe) = (flag(word, 12), flag(word, 13), flag(extra, 23));
        let (taken, returned) = access.words(policy.glc);
        ensure!(!tfe || (taken == 0 && !typed), "only an untyped buffer load takes TFE");
        let has_operands = access != Access::InvalidateCache;
        let scalar_offset = if has_operands { self.operand(extra >> 24, Type::U32)? } else { Operand::Integer(0) };
        ensure!(self.literal.is_none(), "a buffer access takes no literal");
        Ok(Buffer {
            name: format!("{}buffer_{name}", if typed { "t" } else { "" }),
            access,
            data: vgprs(extra, 1, taken.max(returned) + u32::from(tfe)),
            address: vgprs(extra, 0, u32::from(indexed) + u32::from(offset_in_register)),
            indexed,
            offset_in_register,
            descriptor: Registers::new(4 * field(extra, 16, 5), if has_operands { 4 } else { 0 }),
            scalar_offset,
            offset: field(word, 0, 12),
            format,
            policy,
            tfe,
        })
    }

    pub(super) fn flat(&mut self, word: u32) -> Result<Flat> {
        let (opcode, extra) = (field(word, 18, 7), self.next_word()?);
        let (name, access) = memory_ops::untyped(opcode).with_context(|| format!("unknown FLAT opcode {opcode}"))?;
        ensure!(!flag(word, 13), "loads into LDS are not modelled");
        let base = field(extra, 16, 7);
        let (prefix, segment, vector_words, scalar_words) = match (field(word, 14, 2), base) {
            (0, NULL) => ("flat", Segment::Flat, 2, 0),
            (1, _) if matches!(access, Access::Atomic(_)) => bail!("scratch has no atomics"),
            (1, NULL) => ("scratch", Segment::Scratch, 1, 0),
            (1, NO_ADDRESS) if self.chip == Chip::Gfx1010 => bail!("on gfx1010 a scratch access needs an address"),
            (1, NO_ADDRESS) => ("scratch", Segment::Scratch, 0, 0),
            (1, _) => ("scratch", Segment::Scratch, 0, 1),
            (2, NULL) => ("global", Segment::Global, 2, 0),
            (2, _) => ("global", Segment::Global, 1, 2),
            _ => bail!("unknown segment, or FLAT with a scalar address"),
        };
        let policy = Policy { glc: flag(word, 16), slc: flag(word, 17), dlc: flag(word, 12) };
        let (taken, returned) = access.words(policy.glc);
        let offset = signed_field(word, 0, 12);
        ensure!(segment != Segment::Flat || offset >= 0, "FLAT takes no negative offset");
        Ok(Flat {
            name: format!("{prefix}_{name}"),
            segment,
            access,
            dst: vgprs(extra, 3, returned),
            data: vgprs(extra, 1, taken),
            address: vgprs(extra, 0, vector_words),
            scalar_address: Registers::new(base, scalar_words),
            offset,
            policy,
        })
    }

    pub(super) fn lds(&mut self, word: u32) -> Result<Lds> {
        let (opcode, extra) = (field(word, 18, 8), self.next_word()?);
        let (name, action) = memory_ops::lds(opcode).with_context(|| format!("unknown DS opcode {opcode}"))?;
        ensure!(!flag(word, 17), "GDS is not modelled");
        let (first, second, returned) = match action {
            LdsAction::One { access: Access::Atomic(atomic), returns } => {
                (atomic.words, atomic.operand_words() - atomic.words, atomic.words * u32::from(returns))
            }
            LdsAction::One { access, .. } => (access.words(false).0, 0, access.words(false).1),
            LdsAction::Two { access, .. } => (access.words(false).0, access.words(false).0, 2 * access.words(false).1),
            LdsAction::Swizzle | LdsAction::Count(_) => (0, 0, 1),
            LdsAction::Permute | LdsAction::BackwardPermute => (1, 0, 1),
        };
        let address = vgprs(extra, 0, u32::from(!matches!(action, LdsAction::Count(_))));
        let data = [vgprs(extra, 1, first), vgprs(extra, 2, second)];
        Ok(Lds { name, action, dst: vgprs(extra, 3, returned), address, data, offset: field(word, 0, 16) })
    }

    pub(super) fn image(&mut self, word: u32) -> Result<Image> {
        use Dimension::*;
        let (opcode, extra) = (field(word, 18, 7) | field(word, 0, 1) << 7, self.next_word()?);
        let (name, mut action) = memory_ops::image(opcode).with_context(|| format!("unknown MIMG opcode {opcode}"))?;
        ensure!(!flag(word, 15), "R128 is not modelled");
        let dimension = [D1, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray][field(word, 3, 3) as usize];
        ensure!(!(action.uses_sampler() && dimension.has_sample()), "a multisample image cannot be sampled");

        let short_addresses = flag(extra, 30);
        let values = action.address_values(dimension, short_addresses);
        let count = values.last().map_or(0, |&(word, _)| word as u32 + 1);
        let nsa_words = field(word, 1, 2);
        let mut address = vec![vgprs(extra, 0, 1)];
        if nsa_words == 0 {
            address.extend((1..count).map(|index| Registers::new(vgprs(extra, 0, 1).first + index, 1)));
        } else {
            ensure!(nsa_words == (count - 1).div_ceil(4), "{nsa_words} NSA words do not suit {count} addresses");
            for _ in 0..nsa_words {
                let four = self.next_word()?;
                address.extend((0..4).map(|byte| vgprs(four, byte, 1)));
            }
            address.truncate(count as usize);
        }

        let (mask, tfe, lwe) = (field(word, 8, 4), flag(word, 16), flag(word, 17));
        if let ImageAction::Atomic(atomic) = action
            && mask.count_ones() > atomic.operand_words()
        {
            action = ImageAction::Atomic(Atomic { words: 2, ..atomic });
        }
        let packing = if flag(extra, 31) { Packing::Halves } else { Packing::Words };
        let converts = !matches!(action, ImageAction::Atomic(_) | ImageAction::Size | ImageAction::QueryLod);
        ensure!(converts || packing == Packing::Words, "{name} takes no D16");
        let (channels, mask_fits) = match action {
            ImageAction::Sample(Sampling { gather: true, .. }) => (4, mask.count_ones() == 1),
            ImageAction::Atomic(atomic) => (atomic.operand_words(), mask + 1 == 1 << atomic.operand_words()),
            _ => (mask.count_ones(), mask != 0),
        };
        ensure!(mask_fits, "{name} does not take DMASK {mask:#x}");
        ensure!(!(tfe || lwe) || !action.writes_memory(), "{name} takes neither TFE nor LWE");
        Ok(Image {
            name,
            action,
            dimension,
            data: vgprs(extra, 1, packing.words(channels) + u32::from(tfe || lwe)),
            address,
            values,
            short_addresses,
            packing,
            nsa_words,
            descriptor: Registers::new(4 * field(extra, 16, 5), 8),
            sampler: Registers::new(4 * field(extra, 21, 5), if action.uses_sampler() { 4 } else { 0 }),
            mask,
            unnormalized: flag(word, 12),
            policy: Policy { glc: flag(word, 13), slc: flag(word, 25), dlc: flag(word, 7) },
            tfe,
            lwe,
        })
    }

    pub(super) fn export(&mut self, word: u32) -> Result<Export> {
        let (extra, compressed) = (self.next_word()?, flag(word, 10));
        let target = match field(word, 4, 6) {
            index @ 0..=7 => ExportTarget::Color(index),
            8 => ExportTarget::Depth,
            9 => ExportTarget::Null,
            index @ 12..=15 => ExportTarget::Position(index - 12),
            index @ 32.. => ExportTarget::Parameter(index - 32),
            other => bail!("unknown export target {other}"),
        };
        let channels =
            [0, 1, 2, 3].map(|channel| vgprs(extra, channel >> u32::from(compressed), field(word, channel, 1)));
        Ok(Export { target, channels, compressed, done: flag(word, 11), valid_mask: flag(word, 12) })
    }
}
