//! The door: runs a command stream on a memory image, as a channel and the two classes of the graphics engine do.
//!
//! `fifo` cuts the stream into methods, and this module keeps their state. At a launch, `stage` and `textures` gather
//! what a program reads from memory, and `dispatch`, or `draw`, `geometry`, `stream_output` and `fragments`, run it.
//! `caches` finds missing flushes.

mod caches;
mod dispatch;
mod draw;
mod fifo;
mod fragments;
mod geometry;
mod stage;
mod stream_output;
mod textures;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::methods::{Methods, channel, compute, graphics};
use super::{Chip, ProgramKind};
use crate::api::{RegisterSpace, RegisterWrite, Target};
use crate::sim::machine::{Machine, Submission, Trace};
use caches::{Caches, Reader};
use fifo::{Entry, Pusher, Write};

/// The objects that the kernel has made for the channel, by their handles.
const GRAPHICS_OBJECT: u32 = 0xbeef_5097;
const COMPUTE_OBJECT: u32 = 0xbeef_50c0;
const MEMORY_OBJECT: u32 = 0xbeef_0201;
const FLUSH_TEXELS: u32 = 0x20;
const ACQUIRE_EQUAL: u32 = 1;
/// For `QUERY_GET`: the sequence alone, and a report with a stream output buffer's offset.
const QUERY_FENCE: u32 = 0x1000_f010;
const QUERY_STREAM_OFFSET: u32 = 0x0d00_5002;
const QUERY_INDEX: u32 = 7 << 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Graphics,
    Compute,
}

/// What a stage's slots are bound to: constant buffers, headers and samplers, by their numbers.
#[derive(Default)]
struct Slots {
    constants: BTreeMap<u32, u32>,
    /// `None` for a slot that was emptied.
    textures: BTreeMap<u32, Option<u32>>,
    samplers: BTreeMap<u32, u32>,
}

struct Engine<'m> {
    chip: Chip,
    machine: &'m mut Machine,
    trace: Trace,
    caches: Caches,
    subchannels: [Option<Class>; 8],
    channel: Methods,
    graphics: Methods,
    compute: Methods,
    /// Of the vertex, the geometry, the fragment and the compute stage.
    slots: [Slots; 4],
    /// The address and the bytes of each constant buffer that is defined.
    constant_buffers: BTreeMap<u32, (u64, u32)>,
    /// The buffer and the word that `CB_DATA` writes next.
    constant_cursor: Option<(u32, u32)>,
    draw: draw::Draw,
    stream_output: Option<Result<stream_output::Latched>>,
}

pub fn execute(target: Target, submission: Submission, machine: &mut Machine) -> Result<Trace> {
    let chip = match target {
        Target::Nv50 => Chip::G80,
        Target::Nva3 => Chip::Gt215,
        other => bail!("{other} is not a Tesla"),
    };
    let mut engine = Engine {
        chip,
        machine,
        trace: Trace::default(),
        caches: Caches::new(),
        subchannels: [None; 8],
        channel: Methods::default(),
        graphics: Methods::default(),
        compute: Methods::default(),
        slots: Default::default(),
        constant_buffers: BTreeMap::new(),
        constant_cursor: None,
        draw: draw::Draw::default(),
        stream_output: None,
    };
    let mut pusher = Pusher::default();
    for entry in fifo::entries(submission)? {
        let words = match entry {
            Entry::Commands(words) => words.to_vec(),
            Entry::Memory { address, words } => engine.fetch(address, words).context("in a splice")?,
        };
        for word in words {
            pusher.take(word)?.map_or(Ok(()), |write| engine.write(write))?;
        }
    }
    ensure!(pusher.is_between_packets() && !engine.draw.is_open(), "the stream ends within a packet or a draw");
    ensure!(engine.caches.is_idle(), "the stream ends with no SERIALIZE after its stores");
    Ok(engine.trace)
}

/// The methods of the two classes that a stream calls before its first launch, in order.
pub fn register_writes(commands: &[u32]) -> Result<Vec<RegisterWrite>> {
    let (mut pusher, mut spaces, mut writes) = (Pusher::default(), [None; 8], Vec::new());
    for &word in commands {
        let Some(Write { subchannel, method: offset, value }) = pusher.take(word)? else { continue };
        let space = &mut spaces[subchannel as usize];
        match (*space, offset, value) {
            (_, channel::OBJECT, GRAPHICS_OBJECT) => *space = Some(RegisterSpace::Method3d),
            (_, channel::OBJECT, COMPUTE_OBJECT) => *space = Some(RegisterSpace::MethodCompute),
            (Some(RegisterSpace::Method3d), graphics::VERTEX_BEGIN_GL, _) => break,
            (Some(RegisterSpace::MethodCompute), compute::LAUNCH, _) => break,
            (Some(space), channel::FIRST_OF_A_CLASS.., _) => {
                writes.push(RegisterWrite { space, offset, mask: u32::MAX, value });
            }
            _ => {}
        }
    }
    Ok(writes)
}

fn stage_number(kind: ProgramKind) -> usize {
    match kind {
        ProgramKind::Vertex => 0,
        ProgramKind::Geometry => 1,
        ProgramKind::Fragment => 2,
        ProgramKind::Compute => 3,
    }
}

impl Engine<'_> {
    fn methods(&self, kind: ProgramKind) -> &Methods {
        if kind == ProgramKind::Compute { &self.compute } else { &self.graphics }
    }

    /// Indices of 16 bits may end in the middle of the last word.
    fn fetch(&self, address: u64, words: u32) -> Result<Vec<u32>> {
        self.caches.read(Reader::Fifo, address, 4 * u64::from(words))?;
        self.machine.memory.read(address, 4 * words as usize - 2)?;
        Ok(self.mapped_words(address, 4 * words as usize).0)
    }

    /// As much of these bytes as is mapped, and how many bytes of the last word are not.
    fn mapped_words(&self, address: u64, bytes: usize) -> (Vec<u32>, u32) {
        let mapped = self.machine.memory.rest(address).unwrap_or_default();
        let mapped = &mapped[..bytes.min(mapped.len())];
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte));
        (mapped.chunks(4).map(word).collect(), mapped.len().wrapping_neg() as u32 % 4)
    }

    fn commit(&mut self, name: &str, address: u64, bytes: usize) -> Result<()> {
        self.machine.memory.commit(name, address, bytes, self.machine.poison)
    }

    fn write(&mut self, Write { subchannel, method, value }: Write) -> Result<()> {
        if method < channel::FIRST_OF_A_CLASS {
            return self.channel_method(subchannel, method, value);
        }
        match self.subchannels[subchannel as usize].with_context(|| format!("subchannel {subchannel} has no object"))? {
            _ if method == channel::SERIALIZE => self.caches.serialize(),
            Class::Graphics => self.graphics_method(method, value)?,
            Class::Compute => self.compute_method(method, value)?,
        }
        Ok(())
    }

    fn channel_method(&mut self, subchannel: u32, method: u32, value: u32) -> Result<()> {
        use channel::*;
        self.channel.write(method, value);
        match (method, value) {
            (OBJECT, GRAPHICS_OBJECT) => self.subchannels[subchannel as usize] = Some(Class::Graphics),
            (OBJECT, COMPUTE_OBJECT) => self.subchannels[subchannel as usize] = Some(Class::Compute),
            (DMA_SEMAPHORE, MEMORY_OBJECT) => {}
            (SEMAPHORE_ADDRESS..SEMAPHORE_TRIGGER, _) if self.chip != Chip::G80 => {}
            (SEMAPHORE_TRIGGER, ACQUIRE_EQUAL) if self.chip != Chip::G80 => {
                self.channel.required(DMA_SEMAPHORE)?;
                let held = self.machine.memory.read_words(self.channel.address(SEMAPHORE_ADDRESS)?, 1)?[0];
                ensure!(held == self.channel.required(SEMAPHORE_SEQUENCE)?, "the FIFO waits for ever on a semaphore");
                self.caches.flush(Reader::Fifo);
            }
            _ => bail!("the channel does not take {value:#x} in method {method:#x}"),
        }
        Ok(())
    }

    fn graphics_method(&mut self, method: u32, value: u32) -> Result<()> {
        use {ProgramKind::*, graphics::*};
        let later = [VERTEX_ID_BASE, TEX_MISC, SAMPLE_SHADING, STRMOUT_OFFSET, STRMOUT_OFFSET_LIMIT];
        let is_missing = self.chip == Chip::G80 && later.contains(&method);
        ensure!(!is_missing, "the G80 has no method {method:#x}");
        self.graphics.write(method, value);
        match method {
            VP_ADDRESS | GP_ADDRESS => self.caches.outdate(Reader::CodeAndConstants),
            // The compute and the fragment program have one set of registers.
            FP_ADDRESS => {
                self.caches.outdate(Reader::CodeAndConstants);
                self.compute.forget(compute::CP_ADDRESS);
            }
            CB_DEF_SET => self.define_buffer(self.graphics.address(CB_DEF_ADDRESS)?, value)?,
            CB_ADDR => self.constant_cursor = Some((value & 0x7f, value >> 8)),
            CB_DATA..CB_DATA_END => self.write_constant(value)?,
            SET_PROGRAM_CB if value & 0xf0 == 0x00 => self.bind_constants(Vertex, value),
            SET_PROGRAM_CB if value & 0xf0 == 0x20 => self.bind_constants(Geometry, value),
            SET_PROGRAM_CB if value & 0xf0 == 0x30 => self.bind_constants(Fragment, value),
            VP_BIND_TIC => self.bind_texture(Vertex, value),
            GP_BIND_TIC => self.bind_texture(Geometry, value),
            FP_BIND_TIC => self.bind_texture(Fragment, value),
            VP_BIND_TSC => self.bind_sampler(Vertex, value),
            GP_BIND_TSC => self.bind_sampler(Geometry, value),
            FP_BIND_TSC => self.bind_sampler(Fragment, value),
            TIC_ADDRESS => self.caches.outdate(Reader::Headers),
            TSC_ADDRESS => self.caches.outdate(Reader::Samplers),
            TIC_FLUSH => self.caches.flush(Reader::Headers),
            TSC_FLUSH => self.caches.flush(Reader::Samplers),
            CODE_CB_FLUSH => self.caches.flush(Reader::CodeAndConstants),
            TEX_CACHE_CTL if value == FLUSH_TEXELS => self.caches.flush(Reader::Texels),
            VERTEX_ARRAY_FLUSH => self.caches.flush(Reader::Vertices),
            QUERY_GET => self.query(value)?,
            STRMOUT_PARAMS_LATCH => self.stream_output = Some(self.latch_stream_output()),
            _ if stream_output::is_latched(method) => self.stream_output = None,
            _ => self.draw_method(method, value)?,
        }
        Ok(())
    }

    fn query(&mut self, kind: u32) -> Result<()> {
        use graphics::*;
        self.graphics.require(&[(DMA_QUERY, MEMORY_OBJECT)])?;
        let (address, mut report) =
            (self.graphics.address(QUERY_ADDRESS)?, vec![self.graphics.required(QUERY_SEQUENCE)?]);
        if kind != QUERY_FENCE {
            ensure!(kind & !QUERY_INDEX == QUERY_STREAM_OFFSET, "query {kind:#x} is not simulated");
            // The time follows the value.
            report.extend([self.stream_offset((kind & QUERY_INDEX) >> 5)?, self.machine.poison, self.machine.poison]);
            self.caches.note_report(address..address + 16);
        }
        let bytes = Vec::from_iter(report.into_iter().flat_map(u32::to_le_bytes));
        ensure!(address.is_multiple_of(bytes.len() as u64), "a query at {address:#x} is not aligned");
        if self.machine.memory.require_lent("a query", address, 1).is_ok() {
            self.commit("a query", address, bytes.len())?;
        }
        self.machine.memory.store(address, &bytes)
    }

    fn compute_method(&mut self, method: u32, value: u32) -> Result<()> {
        use {ProgramKind::Compute, compute::*};
        self.compute.write(method, value);
        match method {
            CP_ADDRESS => {
                self.caches.outdate(Reader::CodeAndConstants);
                self.graphics.forget(graphics::FP_ADDRESS);
            }
            BLOCKDIM_XY | BLOCKDIM_Z | BLOCK_ALLOC => self.compute.forget(BLOCKDIM_LATCH),
            CB_DEF_SET => self.define_buffer(self.compute.address(CB_DEF_ADDRESS)?, value)?,
            CB_ADDR => self.constant_cursor = Some((value & 0x7f, value >> 8)),
            CB_DATA..CB_DATA_END => self.write_constant(value)?,
            SET_PROGRAM_CB => self.bind_constants(Compute, value),
            BIND_TIC => self.bind_texture(Compute, value),
            BIND_TSC => self.bind_sampler(Compute, value),
            TIC_ADDRESS => self.caches.outdate(Reader::Headers),
            TSC_ADDRESS => self.caches.outdate(Reader::Samplers),
            TIC_FLUSH => self.caches.flush(Reader::Headers),
            TSC_FLUSH => self.caches.flush(Reader::Samplers),
            CODE_CB_FLUSH => self.caches.flush(Reader::CodeAndConstants),
            TEX_CACHE_CTL if value == FLUSH_TEXELS => self.caches.flush(Reader::Texels),
            LAUNCH => self.dispatch()?,
            _ => {}
        }
        Ok(())
    }

    fn define_buffer(&mut self, address: u64, value: u32) -> Result<()> {
        let bytes = (value.wrapping_sub(1) & 0xffff) + 1;
        ensure!((address | u64::from(bytes)).is_multiple_of(256), "a constant buffer is not aligned to 256 bytes");
        self.constant_buffers.insert(value >> 16 & 0x7f, (address, bytes));
        self.caches.outdate(Reader::CodeAndConstants);
        Ok(())
    }

    fn write_constant(&mut self, value: u32) -> Result<()> {
        let (buffer, word) = self.constant_cursor.context("CB_DATA has no CB_ADDR before it")?;
        let &(address, bytes) = self.constant_buffers.get(&buffer).context("CB_ADDR names no defined buffer")?;
        ensure!(word < bytes / 4, "CB_DATA runs past the {bytes} bytes of its buffer");
        self.commit("a constant buffer", address, bytes as usize)?;
        self.constant_cursor = Some((buffer, word + 1));
        self.machine.memory.store(address + 4 * u64::from(word), &value.to_le_bytes())
    }

    /// The two classes share their slots in a way that is not known, so what one binds the other loses.
    fn slots_to_bind<T: Default>(&mut self, kind: ProgramKind, part: fn(&mut Slots) -> &mut T) -> &mut T {
        let others = if kind == ProgramKind::Compute { 0..3 } else { 3..4 };
        self.slots[others].iter_mut().for_each(|slots| *part(slots) = T::default());
        part(&mut self.slots[stage_number(kind)])
    }

    fn bind_constants(&mut self, kind: ProgramKind, value: u32) {
        let (banks, bank) = (self.slots_to_bind(kind, |slots| &mut slots.constants), value >> 8 & 0xf);
        _ = if value & 1 == 1 { banks.insert(bank, value >> 12 & 0x7f) } else { banks.remove(&bank) };
    }

    fn bind_texture(&mut self, kind: ProgramKind, value: u32) {
        let entry = (value & 1 == 1).then_some(value >> 9);
        self.slots_to_bind(kind, |slots| &mut slots.textures).insert(value >> 1 & 0xff, entry);
    }

    fn bind_sampler(&mut self, kind: ProgramKind, value: u32) {
        let (samplers, slot) = (self.slots_to_bind(kind, |slots| &mut slots.samplers), value >> 4 & 0xf);
        _ = if value & 1 == 1 { samplers.insert(slot, value >> 12) } else { samplers.remove(&slot) };
    }
}
