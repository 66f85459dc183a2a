//! Operands and memory: the register files, the 16-bit address spaces, global memory, locks and atomics.
//!
//! Every access is checked against the size that was declared or bound, and must be naturally aligned.

use anyhow::{Context, Result, bail, ensure};

use super::super::flags;
use super::super::instruction::*;
use super::warp::{Value, Warp};
use super::{Gpu, Row, WARP_LANES, lanes};

/// A constant buffer is bound in units of this many bytes.
const CONSTANT_GRAIN: usize = 256;

/// The `s[]` of a block.
#[derive(Default, Hash)]
pub struct Shared {
    pub words: Vec<u32>,
    pub locks: Vec<Lock>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Lock {
    warp: usize,
    lane: usize,
    address: usize,
}

/// The indices of the words that an access touches, in a space of `words` words.
fn span(words: usize, address: usize, access: Type) -> Result<std::ops::Range<usize>> {
    let bytes = access.bits as usize / 8;
    ensure!(address.is_multiple_of(bytes), "address {address:#x} is not aligned to {bytes} bytes");
    ensure!(address + bytes <= words * 4, "address {address:#x} is beyond the {} bytes of its space", words * 4);
    Ok(address / 4..(address + bytes).div_ceil(4))
}

/// The part of `word` at `address`, extended to 32 bits.
fn extract(word: u32, address: usize, access: Type) -> u32 {
    if access.bits >= 32 { word } else { access.extend(word >> (address % 4 * 8)) as u32 }
}

fn insert(word: &mut u32, address: usize, access: Type, value: u32) {
    let (mask, shift) = (u32::MAX >> 32u32.saturating_sub(access.bits), address % 4 * 8);
    *word = *word & !(mask << shift) | (value & mask) << shift;
}

fn load(words: &[u32], address: usize, access: Type) -> Result<u32> {
    Ok(extract(words[span(words.len(), address, access)?.start], address, access))
}

fn load_constant(gpu: &Gpu, bank: u8, address: usize, access: Type) -> Result<u32> {
    let words = gpu.constants[usize::from(bank)].as_ref().with_context(|| format!("c{bank}[] is not bound"))?;
    let bound = (words.len() * 4).next_multiple_of(CONSTANT_GRAIN);
    let beyond = if address < bound { gpu.poison } else { 0 };
    let index = span(1 << 14, address, access)?.start;
    Ok(extract(words.get(index).copied().unwrap_or(beyond), address, access))
}

/// The words of a global space, and the byte in them that an address names.
fn global<'g>(gpu: &'g mut Gpu, slot: u8, address: u32, access: Type) -> Result<(&'g mut [u32], usize)> {
    let global = gpu.globals[usize::from(slot)].as_mut().with_context(|| format!("g{slot}[] is not bound"))?;
    let Some(row_bytes) = global.row_bytes else {
        let (size, end) =
            (global.words.len() * 4 - global.excess_bytes as usize, address as usize + access.bits as usize / 8);
        ensure!(
            global.excess_bytes == 0 || end <= size,
            "address {address:#x} is beyond the {size} bytes of its space"
        );
        return Ok((&mut global.words, address as usize));
    };
    let (row, byte) = (address >> 16, address & 0xffff);
    ensure!(byte < row_bytes, "byte {byte} is beyond a row of {row_bytes}");
    Ok((&mut global.words, row as usize * row_bytes as usize + byte as usize))
}

fn register_number(operand: Operand) -> Option<usize> {
    if let Operand::Register { number, .. } = operand { Some(number.into()) } else { None }
}

impl Warp<'_> {
    /// Registers beyond the allocation read as zero.
    pub fn register(&self, number: usize) -> &Row {
        self.registers.get(number).unwrap_or(&[0; WARP_LANES])
    }

    pub fn register_operand(&self, operand: Operand) -> Row {
        register_number(operand).map_or([0; WARP_LANES], |number| *self.register(number))
    }

    fn peek_address(&self, memory: &Memory, lane: usize) -> usize {
        let base = self.addresses[usize::from(memory.base)][lane];
        usize::from(if memory.increment { base } else { base.wrapping_add(memory.offset as u16) })
    }

    /// The address of one lane's access, which also steps an incrementing address register.
    pub fn address(&mut self, memory: &Memory, lane: usize) -> usize {
        let address = self.peek_address(memory, lane);
        if memory.increment {
            self.addresses[usize::from(memory.base)][lane] = (address as u16).wrapping_add(memory.offset as u16);
        }
        address
    }

    /// An operand's value in the lanes of `mask`.
    pub fn read(&mut self, gpu: &Gpu, shared: &Shared, operand: Operand, mask: u32) -> Result<Row> {
        Ok(match operand {
            Operand::None | Operand::Sink | Operand::Global { .. } => [0; WARP_LANES],
            Operand::Register { number, .. } => *self.register(number.into()),
            Operand::Half(half) => self.register(usize::from(half / 2)).map(|word| word >> (half % 2 * 16) & 0xffff),
            Operand::Immediate(value) => [value; WARP_LANES],
            Operand::Flags(number) => self.flags[usize::from(number)].map(u32::from),
            Operand::Address(number) => self.addresses[usize::from(number)].map(u32::from),
            Operand::Memory(Memory { space: Space::Constant(bank), base: 0, offset, access, .. }) => {
                [load_constant(gpu, bank, offset as usize, access)?; WARP_LANES]
            }
            Operand::Special(number) => each_lane(mask, |lane| self.special(number, lane))?,
            Operand::Memory(memory) => each_lane(mask, |lane| {
                let address = self.address(&memory, lane);
                match memory.space {
                    Space::Constant(bank) => load_constant(gpu, bank, address, memory.access),
                    Space::Primitive => self.vertex_word(&memory, lane),
                    Space::Shared => load(&shared.words, address, memory.access),
                    _ => Ok(self.attributes[span(self.attributes.len(), address, memory.access)?.start][lane]),
                }
            })?,
        })
    }

    pub fn write(&mut self, shared: &mut Shared, operand: Operand, row: &Row, mask: u32) -> Result<()> {
        match operand {
            Operand::Register { number, .. } => {
                let register = &mut self.registers[usize::from(number)];
                lanes(mask).for_each(|lane| register[lane] = row[lane]);
            }
            Operand::Half(half) => {
                let (register, byte) = (&mut self.registers[usize::from(half / 2)], usize::from(half % 2 * 2));
                lanes(mask).for_each(|lane| insert(&mut register[lane], byte, Type::raw(16), row[lane]));
            }
            Operand::Address(number) => {
                lanes(mask).for_each(|lane| self.addresses[usize::from(number)][lane] = row[lane] as u16)
            }
            Operand::Memory(memory) => {
                for lane in lanes(mask) {
                    let address = self.address(&memory, lane);
                    if memory.space == Space::Shared {
                        let index = span(shared.words.len(), address, memory.access)?.start;
                        insert(&mut shared.words[index], address, memory.access, row[lane]);
                    } else {
                        let index = span(self.outputs.len(), address, memory.access)?.start;
                        self.outputs[index][lane] = Some(row[lane]);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A warp holds one lock at most, so one lane succeeds at a time. The others load nothing of use.
    pub fn load_locked(&mut self, gpu: &Gpu, shared: &mut Shared, instruction: &Instruction, mask: u32) -> Result<()> {
        let Operand::Memory(memory) = instruction.sources[0].operand else { bail!("nothing to lock") };
        let mut wanted =
            lanes(mask).map(|lane| Lock { warp: self.number, lane, address: self.peek_address(&memory, lane) });
        let granted =
            wanted.find(|new| shared.locks.iter().all(|held| held.warp != new.warp && held.address != new.address));
        let winner = granted.as_ref().map(|lock| lock.lane);
        shared.locks.extend(granted);
        let row = self.read(gpu, shared, Operand::Memory(memory), mask)?;
        self.commit(shared, instruction, mask, |lane| match winner == Some(lane) {
            true => Value { word: row[lane], flags: flags::SIGN },
            false => Value { word: gpu.poison, flags: flags::ZERO },
        })
    }

    pub fn store_unlocking(
        &mut self,
        gpu: &Gpu,
        shared: &mut Shared,
        instruction: &Instruction,
        mask: u32,
    ) -> Result<()> {
        let Operand::Memory(memory) = instruction.destination else { bail!("nothing to unlock") };
        for lane in lanes(mask) {
            let lock = Lock { warp: self.number, lane, address: self.peek_address(&memory, lane) };
            let held = shared.locks.iter().position(|held| *held == lock);
            shared.locks.swap_remove(held.with_context(|| format!("lane {lane} does not hold this lock"))?);
        }
        let row = self.read(gpu, shared, instruction.sources[0].operand, mask)?;
        self.write(shared, instruction.destination, &row, mask)
    }

    /// A load from, or a store to, `l[]` or `g[]`.
    pub fn transfer(&mut self, gpu: &mut Gpu, instruction: &Instruction, access: Type, mask: u32) -> Result<()> {
        let (storing, source) = (matches!(instruction.op, Op::Store(_)), instruction.sources[0].operand);
        let (place, data) = if storing { (instruction.destination, source) } else { (source, instruction.destination) };
        let data = register_number(data).context("no data register")?;
        let local_words = self.program.local_bytes / 4;
        for lane in lanes(mask) {
            let (words, address) = match place {
                Operand::Global { slot, register } => global(gpu, slot, self.register(register.into())[lane], access)?,
                Operand::Memory(memory) => {
                    let address = self.address(&memory, lane);
                    (&mut self.local[lane * local_words..][..local_words], address)
                }
                _ => bail!("no memory operand"),
            };
            let span = span(words.len(), address, access)?;
            for (word, register) in words[span].iter_mut().zip(&mut self.registers[data..]) {
                if storing {
                    insert(word, address, access, register[lane]);
                } else {
                    register[lane] = extract(*word, address, access);
                }
            }
        }
        Ok(())
    }

    pub fn atomic(
        &mut self,
        gpu: &mut Gpu,
        instruction: &Instruction,
        atomic: Atomic,
        access: Type,
        mask: u32,
    ) -> Result<()> {
        let [place, operand, replacement] = instruction.sources.map(|source| source.operand);
        let Operand::Global { slot, register } = place else { bail!("no memory operand") };
        for lane in lanes(mask) {
            let (words, address) = global(gpu, slot, self.register(register.into())[lane], access)?;
            let span = span(words.len(), address, access)?;
            let (words, count) = (&mut words[span], access.bits as usize / 32);
            let held = |operand| {
                let first = register_number(operand).unwrap_or(0);
                join_words((first..first + count).map(|number| self.register(number)[lane]))
            };
            let old = join_words(words.iter().copied());
            let new = super::integer::atomic(atomic, access, old, held(operand), held(replacement));
            for (index, word) in words.iter_mut().enumerate() {
                *word = (new >> (32 * index)) as u32;
                if let Some(first) = register_number(instruction.destination) {
                    self.registers[first + index][lane] = (old >> (32 * index)) as u32;
                }
            }
        }
        Ok(())
    }
}

fn each_lane(mask: u32, mut value: impl FnMut(usize) -> Result<u32>) -> Result<Row> {
    let mut row = [0; WARP_LANES];
    for lane in lanes(mask) {
        row[lane] = value(lane)?;
    }
    Ok(row)
}

fn join_words(words: impl DoubleEndedIterator<Item = u32>) -> u64 {
    words.rfold(0, |high, word| high << 32 | u64::from(word))
}
