//! The command processor: the door through which a stream and a memory image reach the shader cores.
//!
//! It reads PM4 packets as RADV writes them for the graphics ring. `order` fails a stream that lacks a flush or a wait,
//! and `state` one that leaves to chance a register that the launch depends on. `draw` feeds the stages of a draw.

mod draw;
mod order;
mod state;

use anyhow::{Context, Result, bail, ensure};

use super::isa::{field, flag};
use super::registers::{COMPUTE, COMPUTE_DISPATCH_INITIATOR, StageRegisters};
use super::{Chip, Gpu, Memory, Program, WaveSize};
use crate::api::{RegisterSpace, RegisterWrite};
use crate::sim::machine::{Machine, Tessellator, Trace};
use crate::sim::raster::Rasterizer;
use draw::Indices;
use order::Order;

const SET_BASE: u32 = 0x11;
const NOP: u32 = 0x10;
const INDEX_BUFFER_SIZE: u32 = 0x13;
const DISPATCH_DIRECT: u32 = 0x15;
const DISPATCH_INDIRECT: u32 = 0x16;
const DRAW_INDIRECT: u32 = 0x24;
const DRAW_INDEX_INDIRECT: u32 = 0x25;
const INDEX_BASE: u32 = 0x26;
const DRAW_INDEX_2: u32 = 0x27;
const CONTEXT_CONTROL: u32 = 0x28;
const DRAW_INDEX_AUTO: u32 = 0x2d;
const NUM_INSTANCES: u32 = 0x2f;
const STRMOUT_BUFFER_UPDATE: u32 = 0x34;
const WRITE_DATA: u32 = 0x37;
const WAIT_REG_MEM: u32 = 0x3c;
const PFP_SYNC_ME: u32 = 0x42;
const EVENT_WRITE: u32 = 0x46;
const RELEASE_MEM: u32 = 0x49;
const CONTEXT_REG_RMW: u32 = 0x51;
const ACQUIRE_MEM: u32 = 0x58;
const LOAD_SH_REG_INDEX: u32 = 0x63;
const SET_CONTEXT_REG: u32 = 0x69;
const SET_SH_REG: u32 = 0x76;
const SET_UCONFIG_REG: u32 = 0x79;
const SET_UCONFIG_REG_INDEX: u32 = 0x7a;
const SET_SH_REG_INDEX: u32 = 0x9b;
const ONE_WORD_NOP: u32 = 0xffff_1000;

const SH_REGISTERS: Space = Space { base: 0xb000, words: 0x400 };
const CONTEXT_REGISTERS: Space = Space { base: 0x28000, words: 0x400 };
const UCONFIG_REGISTERS: Space = Space { base: 0x30000, words: 0x4000 };

/// By its number in words, as `WRITE_DATA` and `WAIT_REG_MEM` name a register.
const CP_STRMOUT_CNTL: u32 = 0x300fc / 4;

// The last word of a draw packet.
const SOURCE_DMA: u32 = 0;
const SOURCE_AUTO_INDEX: u32 = 2;
// Bits of the dispatch initiator.
const COMPUTE_SHADER_EN: u32 = 0;
const FORCE_START_AT_000: u32 = 2;

#[derive(Clone, Copy)]
struct Space {
    base: u32,
    words: u32,
}

impl Space {
    fn register(self, number: u32) -> Result<u32> {
        ensure!(number < self.words, "the space at {:#x} has no register {number:#x}", self.base);
        Ok(self.base + 4 * number)
    }
}

/// A header and its words.
#[derive(Clone, Copy)]
pub struct Packet<'a> {
    pub header: u32,
    pub body: &'a [u32],
}

/// Splits a stream.
pub fn packets(mut words: &[u32]) -> Result<Vec<Packet<'_>>> {
    let mut packets = Vec::new();
    while let Some((&header, rest)) = words.split_first() {
        ensure!(header >> 30 == 3, "{header:#010x} is not the header of a type 3 packet");
        let length = if header == ONE_WORD_NOP { 0 } else { field(header, 16, 14) as usize + 1 };
        let body;
        (body, words) = rest.split_at_checked(length).context("the last packet is cut short")?;
        packets.push(Packet { header, body });
    }
    Ok(packets)
}

/// The registers that a stream's own words set, in order.
pub fn register_writes(commands: &[u32]) -> Result<Vec<RegisterWrite>> {
    let mut writes = Vec::new();
    for Packet { header, body } in packets(commands)? {
        let (space, range, first, mask, values) = match (field(header, 8, 8), body) {
            (SET_SH_REG | SET_SH_REG_INDEX, [first, values @ ..]) => {
                (RegisterSpace::Shader, SH_REGISTERS, first, u32::MAX, values)
            }
            (SET_CONTEXT_REG, [first, values @ ..]) => {
                (RegisterSpace::Context, CONTEXT_REGISTERS, first, u32::MAX, values)
            }
            (CONTEXT_REG_RMW, [first, mask, value @ ..]) => {
                (RegisterSpace::Context, CONTEXT_REGISTERS, first, *mask, value)
            }
            (SET_UCONFIG_REG | SET_UCONFIG_REG_INDEX, [first, values @ ..]) => {
                (RegisterSpace::UserConfig, UCONFIG_REGISTERS, first, u32::MAX, values)
            }
            _ => continue,
        };
        for (number, &value) in (field(*first, 0, 16)..).zip(values) {
            writes.push(RegisterWrite { space, offset: range.register(number)?, mask, value });
        }
    }
    Ok(writes)
}

/// Runs a stream to its end.
pub fn execute(chip: Chip, commands: &[u32], machine: &mut Machine) -> Result<Trace> {
    ensure!(commands.len().is_multiple_of(8), "the stream is not padded to a multiple of 8 words");
    let packets = packets(commands)?;
    let mut gpu = Gpu::with(std::mem::replace(&mut machine.memory, Memory::new(0)), machine.poison);
    gpu.meter.steps_left = machine.step_limit.unwrap_or(gpu.meter.steps_left);
    let mut processor = Processor {
        chip,
        gpu,
        rasterizer: &machine.rasterizer,
        tessellator: &machine.tessellator,
        order: Order::default(),
        trace: Trace::default(),
        records: None,
        index_base: None,
        index_buffer_size: None,
        instances: None,
    };
    let ran = packets.iter().enumerate().try_for_each(|(number, &packet)| {
        processor.run(packet).with_context(|| format!("in packet {number}, {:#010x}", packet.header))
    });
    let Processor { gpu, order, trace, .. } = processor;
    machine.memory = gpu.memory;
    ran.and_then(|()| order.finish()).map(|()| Trace { cycles: gpu.meter.cycles, ..trace })
}

struct Processor<'a> {
    chip: Chip,
    gpu: Gpu,
    rasterizer: &'a Rasterizer,
    tessellator: &'a Tessellator,
    order: Order,
    trace: Trace,
    /// Where the records of indirect launches are counted from.
    records: Option<u64>,
    index_base: Option<u64>,
    index_buffer_size: Option<u32>,
    instances: Option<u32>,
}

fn address(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Processor<'_> {
    fn run(&mut self, Packet { header, body }: Packet) -> Result<()> {
        let (opcode, is_for_compute) = (field(header, 8, 8), flag(header, 1));
        let last_event = self.order.last_event.take();
        match (opcode, body) {
            (NOP, _) | (PFP_SYNC_ME, [_]) | (CONTEXT_CONTROL, [0x8000_0000, 0x8000_0000]) => {}
            (SET_SH_REG | SET_SH_REG_INDEX, [first, values @ ..]) => self.set(SH_REGISTERS, *first, values, None)?,
            (SET_CONTEXT_REG, [first, values @ ..]) => self.set(CONTEXT_REGISTERS, *first, values, None)?,
            (SET_UCONFIG_REG | SET_UCONFIG_REG_INDEX, [first, values @ ..]) => {
                self.set(UCONFIG_REGISTERS, *first, values, last_event)?;
            }
            (CONTEXT_REG_RMW, &[number, mask, value]) => {
                self.gpu.registers.modify(CONTEXT_REGISTERS.register(number)?, mask, value);
            }
            (LOAD_SH_REG_INDEX, &[low, high, first, count]) => {
                self.set(SH_REGISTERS, first, &self.gpu.memory.read_words(address(low, high), count as usize)?, None)?;
            }
            (EVENT_WRITE, &[event]) => self.order.event(event)?,
            (ACQUIRE_MEM, &[0, u32::MAX, 0xff_ffff, 0, 0, _, caches]) => self.order.acquire(caches, &mut self.gpu)?,
            (RELEASE_MEM, &[event, selects, low, high, value, 0, 0]) => {
                self.order.release(event, selects, address(low, high), value)?;
            }
            (WRITE_DATA, [0, CP_STRMOUT_CNTL, 0, 0]) => self.order.clear_offsets_flag(),
            (WAIT_REG_MEM, [3, CP_STRMOUT_CNTL, 0, 1, 1, _]) => self.order.wait_for_offsets_flag()?,
            (STRMOUT_BUFFER_UPDATE, &[control, to_low, to_high, from_low, from_high]) => {
                self.update_offset(control, address(to_low, to_high), address(from_low, from_high))?
            }
            (WAIT_REG_MEM, &[test, low, high, value, u32::MAX, _]) => {
                self.order.wait(test, address(low, high), value, &mut self.gpu)?;
            }
            (WRITE_DATA, &[control, low, high, value]) => {
                order::write(control, address(low, high), value, &mut self.gpu)?
            }
            (SET_BASE, &[1, low, high]) => self.records = Some(address(low, high)),
            (INDEX_BASE, &[low, high]) => self.index_base = Some(address(low, high)),
            (INDEX_BUFFER_SIZE, &[size]) => self.index_buffer_size = Some(size),
            (NUM_INSTANCES, &[count]) => self.instances = Some(count.max(1)),
            (DISPATCH_DIRECT, &[x, y, z, initiator]) if is_for_compute => self.dispatch([x, y, z], initiator)?,
            (DISPATCH_INDIRECT, &[offset, initiator]) if is_for_compute => {
                self.dispatch(self.record(offset)?, initiator)?
            }
            (DRAW_INDEX_AUTO, &[count, SOURCE_AUTO_INDEX]) => self.draw(None, count, self.instances()?)?,
            (DRAW_INDEX_2, &[size, low, high, count, SOURCE_DMA]) => {
                self.draw(Some(Indices { address: address(low, high), size, first: 0 }), count, self.instances()?)?;
            }
            (DRAW_INDIRECT, &[offset, vertex_place, instance_place, SOURCE_AUTO_INDEX]) => {
                let [count, instances, first_vertex, first_instance] = self.record(offset)?;
                self.set_bases([(vertex_place, first_vertex), (instance_place, first_instance)])?;
                self.draw(None, count, instances)?;
            }
            (DRAW_INDEX_INDIRECT, &[offset, vertex_place, instance_place, SOURCE_DMA]) => {
                let [count, instances, first, vertex_offset, first_instance] = self.record(offset)?;
                self.set_bases([(vertex_place, vertex_offset), (instance_place, first_instance)])?;
                let (address, size) = self.index_base.zip(self.index_buffer_size).context("no index buffer is set")?;
                self.draw(Some(Indices { address, size, first }), count, instances)?;
            }
            _ => bail!("opcode {opcode:#x} with {body:x?} is malformed, or not modelled"),
        }
        Ok(())
    }

    /// `first` has the register's number, and above it the index that some need.
    fn set(&mut self, space: Space, first: u32, values: &[u32], last_event: Option<u32>) -> Result<()> {
        ensure!(!values.is_empty(), "the packet sets no register");
        for (number, &value) in (field(first, 0, 16)..).zip(values) {
            let register = space.register(number)?;
            state::check_index(register, field(first, 28, 4))?;
            self.order.check_write(register, last_event)?;
            self.gpu.registers.write(register, value);
        }
        Ok(())
    }

    /// Stores the offset of a feedback buffer, or loads it. Only offsets in bytes are modelled.
    fn update_offset(&mut self, control: u32, to: u64, from: u64) -> Result<()> {
        const ZERO_FROM_PACKET: u32 = 0x80;
        const FROM_MEMORY: u32 = 0x84;
        const ONLY_STORE: u32 = 0x87;
        self.order.check_offsets_are_settled()?;
        let (buffer, Gpu { stream_out, memory, .. }) = (field(control, 8, 2), &mut self.gpu);
        match (control & !(3 << 8), from) {
            (ZERO_FROM_PACKET, 0) => stream_out.set_offset(buffer, 0),
            (FROM_MEMORY, _) => stream_out.set_offset(buffer, memory.read_words(from, 1)?[0]),
            (ONLY_STORE, _) => memory.store(to, &stream_out.filled_size(buffer)?.to_le_bytes())?,
            _ => bail!("an update of kind {control:#x} is not modelled"),
        }
        Ok(())
    }

    fn instances(&self) -> Result<u32> {
        self.instances.context("the stream leaves the number of instances unset")
    }

    /// The record of an indirect launch.
    fn record<const N: usize>(&self, offset: u32) -> Result<[u32; N]> {
        let start = self.records.context("the stream sets no base for indirect records")? + u64::from(offset);
        Ok(self.gpu.memory.read_words(start, N)?.try_into().expect("so many were read"))
    }

    /// An indirect draw also leaves its own count of instances behind.
    fn set_bases(&mut self, bases: [(u32, u32); 2]) -> Result<()> {
        self.instances = None;
        bases.into_iter().try_for_each(|(number, base)| self.set(SH_REGISTERS, number, &[base], None))
    }

    /// The code that a stage's registers point at.
    fn program(&self, stage: StageRegisters) -> Result<Program> {
        let registers = &self.gpu.registers;
        let is_wave32 = flag(registers.require(stage.wave32.0)?, stage.wave32.1);
        let wave = if is_wave32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        Program::fetch(&self.gpu.memory, registers.program_address(stage)?, self.chip, wave)
    }

    fn dispatch(&mut self, groups: [u32; 3], initiator: u32) -> Result<()> {
        ensure!(flag(initiator, COMPUTE_SHADER_EN), "the initiator does not enable the compute shader");
        state::check_dispatch(&self.gpu.registers, flag(initiator, FORCE_START_AT_000))?;
        self.order.start_dispatch()?;
        self.gpu.registers.write(COMPUTE_DISPATCH_INITIATOR, initiator);
        self.gpu.dispatch(&self.program(COMPUTE)?, groups)
    }
}
