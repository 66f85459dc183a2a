//! The command processor: it parses a stream's packets, keeps the registers and what `CP_LOAD_STATE` loads, and starts
//! dispatches and draws. It models no cache, but fails where a flush or a wait that Mesa has a reason for is missing.

mod bound;
mod descriptors;
mod dispatch;
mod draw;
mod feedback;
mod formats;
mod moves;
mod pipeline;
mod stage;
mod varyings;

use anyhow::{Context, Result, bail, ensure};
use hashbrown::HashMap;

use super::Chip;
use super::state::Registers;
use super::state::fields::{STAGES, block_of, program};
use crate::api::{RegisterSpace, RegisterWrite, Stage};
use crate::sim::machine::{Machine, Submission, Trace};

const CP_NOP: u32 = 0x10;
const CP_WAIT_MEM_WRITES: u32 = 0x12;
const CP_WAIT_FOR_ME: u32 = 0x13;
const CP_REG_RMW: u32 = 0x21;
const CP_WAIT_FOR_IDLE: u32 = 0x26;
const CP_DRAW_INDIRECT_MULTI: u32 = 0x2a;
const CP_LOAD_STATE4: u32 = 0x30;
const CP_LOAD_STATE6_GEOM: u32 = 0x32;
const CP_EXEC_CS: u32 = 0x33;
const CP_LOAD_STATE6_FRAG: u32 = 0x34;
const CP_SET_SUBDRAW_SIZE: u32 = 0x35;
const CP_LOAD_STATE6: u32 = 0x36;
const CP_DRAW_INDX_OFFSET: u32 = 0x38;
const CP_INVALIDATE_STATE: u32 = 0x3b;
const CP_REG_TO_MEM: u32 = 0x3e;
const CP_EXEC_CS_INDIRECT: u32 = 0x41;
const CP_MEM_TO_REG: u32 = 0x42;
const CP_SET_DRAW_STATE: u32 = 0x43;
const CP_COND_WRITE5: u32 = 0x45;
const CP_EVENT_WRITE: u32 = 0x46;
const CP_CONTEXT_REG_BUNCH: u32 = 0x5c;
const CP_SET_MARKER: u32 = 0x65;
const CP_SET_RENDER_MODE: u32 = 0x6c;
const CP_MEM_TO_MEM: u32 = 0x73;

const CACHE_FLUSH_TS: u32 = 4;
const CACHE_FLUSH: u32 = 6;
const FLUSH_SO_0: u32 = 17;
const FLUSH_SO_3: u32 = 20;
const PC_CCU_FLUSH_DEPTH_TS: u32 = 28;
const PC_CCU_FLUSH_COLOR_TS: u32 = 29;
const CACHE_INVALIDATE: u32 = 49;
const LABEL: u32 = 63;

// The blocks of `CP_LOAD_STATE`. Each of the first two is that of the vertex stage.
const TEXTURE_BLOCK: u32 = 0;
const SHADER_BLOCK: u32 = 8;
const DRAW_STORAGE_BLOCK: u32 = 14;
const COMPUTE_STORAGE_BLOCK: u32 = 15;
const PC_TESSFACTOR_ADDR: u32 = 0x9e08;
const HLSQ_INVALIDATE_CMD: u32 = 0xbb08;
const SP_FS_INSTRLEN: u32 = 0xab05;

/// What the stream still owes. Each is the end of the sentence that reports it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Debt {
    DrawStateGroups,
    Invalidation,
    WaitAfterCacheEvent,
    WaitAfterLaunch,
    WaitAfterCopy,
    WaitAfterFactorAddress,
    /// These two have the address that was written.
    WaitAfterFeedbackFlush(u64),
    WaitAfterCounter(u64),
    /// With the buffer's number.
    FeedbackFlush(u32),
    WaitForEngine,
    WriteBack,
    ColorFlush,
    DepthFlush,
    SetInvalidation,
    Label,
}

impl Debt {
    fn complaint(self) -> &'static str {
        match self {
            Debt::DrawStateGroups => "an earlier submission's draw-state groups are not disabled",
            Debt::Invalidation => "the UCHE was not invalidated, and may hold old code and data",
            Debt::WaitAfterCacheEvent => "nothing waits for a flush or an invalidation",
            Debt::WaitAfterLaunch => "nothing waits for the launch before",
            Debt::WaitAfterCopy => "nothing waits for CP_MEM_TO_MEM",
            Debt::WaitAfterFactorAddress => "nothing waits for PC_TESSFACTOR_ADDR, whose write races with the draw",
            Debt::WaitAfterFeedbackFlush(_) => "nothing waits for FLUSH_SO",
            Debt::WaitAfterCounter(_) => "nothing waits for CP_REG_TO_MEM or CP_COND_WRITE5",
            Debt::FeedbackFlush(_) => "a buffer of transform feedback is not flushed",
            Debt::WaitForEngine => "there is no CP_WAIT_FOR_ME before the record is read",
            Debt::WriteBack => "what the shaders stored is still in the UCHE",
            Debt::ColorFlush => "the colour cache is not flushed",
            Debt::DepthFlush => "the depth cache is not flushed",
            Debt::SetInvalidation => "a set has a new address, and its old descriptors are not invalidated",
            Debt::Label => "no event switches the context between SP_FS_INSTRLEN and a long dispatch",
        }
    }
}

/// The words that were loaded, by block and type.
type Loaded = HashMap<(u32, u32), Vec<Option<u32>>>;
/// By block and type: the address of the code or the table that was preloaded.
type Preloaded = HashMap<(u32, u32), u64>;

struct Processor<'m> {
    chip: Chip,
    machine: &'m mut Machine,
    registers: Registers,
    loaded: Loaded,
    preloaded: Preloaded,
    debts: Vec<Debt>,
    marker: Option<u32>,
    /// In vertices.
    subdraw_size: Option<u32>,
    feedback_program: feedback::ProgramRam,
    trace: Trace,
}

/// Runs a command stream.
pub fn execute(chip: Chip, submission: Submission, machine: &mut Machine) -> Result<Trace> {
    ensure!(chip.generation() >= 4, "the simulator has no command processor for an a3xx");
    let mut processor = Processor {
        chip,
        machine,
        registers: Registers::default(),
        loaded: HashMap::new(),
        preloaded: HashMap::new(),
        debts: vec![Debt::DrawStateGroups, Debt::Invalidation, Debt::WaitForEngine],
        marker: None,
        subdraw_size: None,
        feedback_program: feedback::ProgramRam::default(),
        trace: Trace::default(),
    };
    for packet @ Packet { at, opcode, body, .. } in packets(chip, submission.commands)? {
        match packet.writes() {
            Some(writes) => writes.into_iter().for_each(|(offset, value)| processor.write(offset, value)),
            None => processor.command(opcode, body).with_context(|| format!("packet {opcode:#x} at word {at}"))?,
        }
    }
    use Debt::*;
    let unfinished = [ColorFlush, DepthFlush, WriteBack, WaitAfterCacheEvent, WaitAfterLaunch];
    processor.require_paid(&unfinished).context("the end of the stream")?;
    let flushes: Vec<_> = (0..feedback::BUFFERS).map(FeedbackFlush).collect();
    processor.require_paid(&flushes).context("the end of the stream")?;
    let captures = feedback::is_on(&processor.registers).unwrap_or(false);
    ensure!(!captures, "the stream leaves transform feedback on, for whatever is drawn next");
    Ok(processor.trace)
}

fn address_of(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The registers that a stream's own words set, in order.
pub fn register_writes(chip: Chip, commands: &[u32]) -> Result<Vec<RegisterWrite>> {
    let write = |(offset, value)| RegisterWrite { space: RegisterSpace::Adreno, offset, mask: u32::MAX, value };
    Ok(packets(chip, commands)?.iter().filter_map(Packet::writes).flatten().map(write).collect())
}

/// It sets a run of registers, or else has an opcode.
#[derive(Clone, Copy)]
struct Packet<'a> {
    at: usize,
    first_register: Option<u32>,
    opcode: u32,
    body: &'a [u32],
}

impl Packet<'_> {
    /// Each register and its value, if the packet does nothing else.
    fn writes(&self) -> Option<Vec<(u32, u32)>> {
        match (self.first_register, self.opcode, self.body.as_chunks()) {
            (Some(first), ..) => Some((first..).zip(self.body.iter().copied()).collect()),
            (None, CP_CONTEXT_REG_BUNCH, (pairs, [])) => {
                Some(pairs.iter().map(|&[offset, value]| (offset, value)).collect())
            }
            _ => None,
        }
    }
}

fn packets(chip: Chip, commands: &[u32]) -> Result<Vec<Packet<'_>>> {
    let (mut packets, mut at) = (Vec::new(), 0);
    while let Some((&word, rest)) = commands[at..].split_first() {
        let (first_register, opcode, length) = header(chip, word).with_context(|| format!("word {at}"))?;
        let body = rest.get(..length).with_context(|| format!("the stream ends within the packet at word {at}"))?;
        packets.push(Packet { at, first_register, opcode, body });
        at += 1 + length;
    }
    Ok(packets)
}

/// A packet's first register or else its opcode, and its length.
fn header(chip: Chip, word: u32) -> Result<(Option<u32>, u32, usize)> {
    let field = |low: u32, width: u32| word >> low & ((1 << width) - 1);
    let checked = |low, width, parity| {
        ensure!((field(low, width).count_ones() + field(parity, 1)) % 2 == 1, "{word:#010x} has the wrong parity");
        Ok(field(low, width))
    };
    Ok(match (chip.generation(), word >> 28) {
        (4, 0..4) => (Some(field(0, 15)), 0, field(16, 14) as usize + 1),
        (4, 12..) => (None, field(8, 8), field(16, 14) as usize + 1),
        (5.., 4) => (Some(checked(8, 19, 27)?), 0, checked(0, 7, 7)? as usize),
        (5.., 7) => (None, checked(16, 7, 23)?, checked(0, 14, 15)? as usize),
        _ => bail!("{word:#010x} starts no packet"),
    })
}

impl Processor<'_> {
    fn owe(&mut self, debts: &[Debt]) {
        self.pay(debts);
        self.debts.extend(debts);
    }

    fn pay(&mut self, debts: &[Debt]) {
        self.debts.retain(|debt| !debts.contains(debt));
    }

    fn require_paid(&self, debts: &[Debt]) -> Result<()> {
        debts.iter().find(|debt| self.debts.contains(debt)).map_or(Ok(()), |debt| bail!(debt.complaint()))
    }

    fn write(&mut self, offset: u32, value: u32) {
        self.registers.write(offset, u32::MAX, value);
        match (self.chip.generation(), offset) {
            // UCHE_INVALIDATE1 and UCHE_CACHE_INVALIDATE.
            (4, 0x0e8b) | (5, 0x0e95) if value == 0x12 => self.invalidate_cache(),
            // The addresses of the sets, of compute and of draws.
            (6, 0xa9e8..0xa9f2 | 0xab10..0xab1a) => self.owe(&[Debt::SetInvalidation]),
            (6, PC_TESSFACTOR_ADDR) => self.owe(&[Debt::WaitAfterFactorAddress]),
            (6, feedback::VPC_SO_CNTL) => self.feedback_program.control(value),
            (6, feedback::VPC_SO_PROG) => self.feedback_program.append(value),
            (6, SP_FS_INSTRLEN) => self.owe(&[Debt::Label]),
            (6, HLSQ_INVALIDATE_CMD) => {
                for place in (0..STAGES.len() as u32).filter(|place| value >> place & 1 != 0) {
                    let is_kept = |&(block, _): &(u32, u32)| block != SHADER_BLOCK + place;
                    self.loaded.retain(|key, _| is_kept(key));
                }
                if value >> 9 & 0x3ff != 0 {
                    self.pay(&[Debt::SetInvalidation]);
                }
            }
            _ => {}
        }
    }

    fn invalidate_cache(&mut self) {
        self.pay(&[Debt::Invalidation]);
        self.owe(&[Debt::WaitAfterCacheEvent]);
    }

    fn command(&mut self, opcode: u32, body: &[u32]) -> Result<()> {
        match (opcode, self.chip.generation(), body) {
            (CP_NOP, ..) | (CP_INVALIDATE_STATE, 4, [_]) | (CP_SET_RENDER_MODE, 5, [_, _, _, _, _]) => {}
            (CP_WAIT_FOR_IDLE, ..) => {
                use Debt::*;
                self.pay(&[WaitAfterCacheEvent, WaitAfterLaunch, WaitAfterFactorAddress]);
                self.debts.retain(|debt| !matches!(debt, WaitAfterFeedbackFlush(_)));
            }
            (CP_WAIT_FOR_ME, ..) => self.pay(&[Debt::WaitForEngine]),
            (CP_WAIT_MEM_WRITES, ..) => {
                self.debts.retain(|debt| !matches!(debt, Debt::WaitAfterCopy | Debt::WaitAfterCounter(_)))
            }
            (CP_MEM_TO_REG, 6, &[control, low, high]) => self.memory_to_register(control, address_of(low, high))?,
            (CP_REG_TO_MEM, 6, &[control, low, high]) => self.register_to_memory(control, address_of(low, high))?,
            (CP_REG_RMW, 6, &[control, mask, operand]) => self.modify_register(control, mask, operand)?,
            (CP_COND_WRITE5, 6, &[control, low, high, reference, mask, to_low, to_high, word]) => {
                if self.polls_true(control, address_of(low, high), reference, mask)? {
                    self.write_word(address_of(to_low, to_high), word)?;
                    self.owe(&[Debt::WaitAfterCounter(address_of(to_low, to_high))]);
                }
            }
            (CP_EVENT_WRITE, 6, &[event @ FLUSH_SO_0..=FLUSH_SO_3]) => {
                let (address, offset) = feedback::flushed(&self.registers, event - FLUSH_SO_0)?;
                self.write_anywhere(address, offset)?;
                self.pay(&[Debt::FeedbackFlush(event - FLUSH_SO_0)]);
                self.owe(&[Debt::WaitAfterFeedbackFlush(address)]);
            }
            (CP_SET_MARKER, 6, &[mode]) => self.marker = Some(mode & 0xf),
            (CP_SET_SUBDRAW_SIZE, 6, &[vertices]) => self.subdraw_size = Some(vertices),
            (CP_SET_DRAW_STATE, _, &[0x4_0000, ..]) => self.pay(&[Debt::DrawStateGroups]),
            (CP_EVENT_WRITE, _, [event, rest @ ..]) => self.event(event & 0xff, rest)?,
            (CP_MEM_TO_MEM, 5.., &[0, to_low, to_high, low, high]) => {
                self.require_paid(&[Debt::WaitAfterLaunch])?;
                let word = self.machine.memory.read_words(address_of(low, high), 1)?[0];
                self.write_word(address_of(to_low, to_high), word)?;
                self.owe(&[Debt::WaitAfterCopy]);
            }
            (CP_LOAD_STATE4, 4, &[control, low, ref words @ ..]) => {
                self.load(control, low & 3, u64::from(low & !3), words)?
            }
            (CP_LOAD_STATE4, 5, &[control, low, high, ref words @ ..]) => {
                self.load(control, low & 3, address_of(low & !3, high), words)?;
            }
            (CP_LOAD_STATE6_GEOM | CP_LOAD_STATE6_FRAG | CP_LOAD_STATE6, 6, &[control, low, high, ref words @ ..]) => {
                let expected = match control >> 18 & 0xf {
                    DRAW_STORAGE_BLOCK => CP_LOAD_STATE6,
                    block if block % SHADER_BLOCK < block_of(Stage::Fragment) => CP_LOAD_STATE6_GEOM,
                    _ => CP_LOAD_STATE6_FRAG,
                };
                ensure!(opcode == expected, "this block is loaded by packet {expected:#x}");
                self.load(control, control >> 14 & 3, address_of(low, high), words)?;
            }
            (CP_EXEC_CS, _, &[0, x, y, z]) => self.dispatch([x, y, z], None)?,
            (CP_EXEC_CS_INDIRECT, 4, &[0, low, size]) => self.dispatch_indirect(low.into(), size)?,
            (CP_EXEC_CS_INDIRECT, 5.., &[0, low, high, size]) => self.dispatch_indirect(address_of(low, high), size)?,
            (CP_DRAW_INDX_OFFSET, 6, _) => self.draw_direct(body)?,
            (CP_DRAW_INDIRECT_MULTI, 6, _) => self.draw_indirect(body)?,
            _ => bail!("the simulator has no model of this packet: {body:x?}"),
        }
        Ok(())
    }

    fn event(&mut self, event: u32, rest: &[u32]) -> Result<()> {
        match (event, self.chip.generation(), rest) {
            (CACHE_FLUSH_TS | PC_CCU_FLUSH_COLOR_TS | PC_CCU_FLUSH_DEPTH_TS, 5.., &[low, high, stamp]) => {
                self.write_word(address_of(low, high), stamp)?;
            }
            (CACHE_FLUSH, 4, []) | (CACHE_INVALIDATE | LABEL, 6, []) => {}
            _ => bail!("event {event} is unknown, or has the wrong length"),
        }
        match event {
            LABEL => self.pay(&[Debt::Label]),
            CACHE_INVALIDATE => self.invalidate_cache(),
            PC_CCU_FLUSH_COLOR_TS => self.pay(&[Debt::ColorFlush]),
            PC_CCU_FLUSH_DEPTH_TS => self.pay(&[Debt::DepthFlush]),
            _ => {
                self.pay(&[Debt::WriteBack]);
                self.owe(&[Debt::WaitAfterCacheEvent]);
            }
        }
        Ok(())
    }

    /// The command processor's own write, which must go to the workspace.
    fn write_word(&mut self, address: u64, word: u32) -> Result<()> {
        self.machine.memory.require_lent("the command processor's word", address, 4)?;
        self.write_anywhere(address, word)
    }

    fn write_anywhere(&mut self, address: u64, word: u32) -> Result<()> {
        ensure!(address.is_multiple_of(4), "{address:#x} is not aligned to a word");
        let Machine { memory, poison, .. } = self.machine;
        memory.touch(address, *poison)?;
        memory.store(address, &word.to_le_bytes())
    }

    /// `CP_LOAD_STATE`. Code, and an a6xx's tables, are only prefetched: the chip finds them by their registers.
    fn load(&mut self, control: u32, kind: u32, address: u64, inline: &[u32]) -> Result<()> {
        let (first, source, block, units) = (control & 0x3fff, control >> 16 & 3, control >> 18 & 0xf, control >> 22);
        let (generation, is_shader) = (self.chip.generation(), (SHADER_BLOCK..DRAW_STORAGE_BLOCK).contains(&block));
        let unit_words = match (generation, block, kind) {
            (_, _, 1) if is_shader => 4,
            (6, _, 2) if is_shader => 2,
            _ if is_shader || generation == 6 => {
                ensure!((first, source) == (0, 2) && units != 0, "code and tables are prefetched from their start");
                self.preloaded.insert((block, kind), address);
                return Ok(());
            }
            (4, COMPUTE_STORAGE_BLOCK, 0) | (5, ..SHADER_BLOCK, 0) => 4,
            (4, ..SHADER_BLOCK, 0) if units % 2 == 1 => bail!("an a4xx takes its samplers in pairs"),
            (4, ..SHADER_BLOCK, 1) => 8,
            (5, ..SHADER_BLOCK, 1) => 12,
            _ => 2,
        };
        if generation < 6 {
            self.require_paid(&[Debt::WaitAfterLaunch])?;
        }
        let (first, count) = (first as usize * unit_words, units as usize * unit_words);
        let words = match source {
            0 if inline.len() == count => inline.to_vec(),
            2 if inline.is_empty() => self.fetch(address, count)?,
            _ => bail!("the packet has {} words for {count}, from source {source}", inline.len()),
        };
        if (is_shader, kind) == (true, 1) {
            let is_whole = generation == 6 || source == 0 || (first | count) % 16 == 0;
            ensure!(is_whole, "before a6xx, constants are fetched in units of 4 vec4");
            let stage = STAGES[(block - SHADER_BLOCK) as usize];
            ensure!(generation == 6 || !(1..4).contains(&block_of(stage)), "that stage is not modelled");
            let declared = 16 * self.registers.get(program(generation, stage).constant_length)? as usize;
            ensure!(first + count <= declared, "constants are loaded beyond the {declared} words declared");
        }
        self.put(block, kind, first, &words);
        Ok(())
    }

    fn put(&mut self, block: u32, kind: u32, first: usize, words: &[u32]) {
        let held = self.loaded.entry((block, kind)).or_default();
        held.resize(held.len().max(first + words.len()), None);
        held[first..].iter_mut().zip(words).for_each(|(place, &word)| *place = Some(word));
    }

    /// Words for `CP_LOAD_STATE`. Past the end of a buffer, the rest of its last 64 bytes lies in the same page.
    fn fetch(&self, address: u64, count: usize) -> Result<Vec<u32>> {
        self.require_paid(&[Debt::WaitAfterCopy])?;
        ensure!(address.is_multiple_of(16), "{address:#x} is not aligned to a vec4");
        let memory = &self.machine.memory;
        memory.read_words(address, count).or_else(|_| {
            let word = |at: u64| {
                let line = || memory.read(address.max(at - at % 64), 4).map(|_| self.machine.poison);
                memory.read_words(at, 1).map(|words| words[0]).or_else(|_| line())
            };
            (0..count as u64).map(|index| word(address + 4 * index)).collect()
        })
    }
}
