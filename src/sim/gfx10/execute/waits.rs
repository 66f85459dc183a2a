//! Tracks the operations in flight, and fails on an access that `s_waitcnt` has not made safe.
//!
//! Operations of one stream finish in order, but streams overtake one another. So a counter of at most `n` proves only
//! that all but the newest `n` of each of its streams have finished.

use anyhow::{Result, bail};

use super::access::Place;
use crate::sim::gfx10::isa::memory_ops::{Access, LdsAction};
use crate::sim::gfx10::isa::scalar_ops::{Counter, whole_quads};
use crate::sim::gfx10::isa::vector_ops::Action;
use crate::sim::gfx10::isa::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Load,
    SamplerLoad,
    Store,
    Lds,
    /// Scalar loads, and FLAT's use of their counter, keep no order at all.
    Unordered,
    ColorExport,
    PositionExport,
    ParameterExport,
}

impl Stream {
    fn of(instruction: &Instruction) -> Option<Stream> {
        let returns = instruction.writes != RegisterSet::default();
        Some(match &instruction.body {
            Body::Scalar(_) | Body::Vector(_) | Body::Interpolate(_) => return None,
            Body::Buffer(Buffer { access: Access::InvalidateCache, .. }) => return None,
            Body::ScalarLoad(_) => Stream::Unordered,
            Body::Lds(_) => Stream::Lds,
            Body::Image(image) if image.action.uses_sampler() => Stream::SamplerLoad,
            Body::Buffer(_) | Body::Flat(_) | Body::Image(_) if returns => Stream::Load,
            Body::Buffer(_) | Body::Flat(_) | Body::Image(_) => Stream::Store,
            Body::Export(Export { target: ExportTarget::Position(_), .. }) => Stream::PositionExport,
            Body::Export(Export { target: ExportTarget::Parameter(_), .. }) => Stream::ParameterExport,
            Body::Export(_) => Stream::ColorExport,
        })
    }

    fn counter(self) -> Counter {
        match self {
            Stream::Load | Stream::SamplerLoad => Counter::Vm,
            Stream::Store => Counter::Vs,
            Stream::Lds | Stream::Unordered => Counter::Lgkm,
            _ => Counter::Exp,
        }
    }
}

struct Flight {
    stream: Stream,
    /// Where the instruction is, for messages.
    offset: u32,
    /// What it will write; for an export, what it has yet to read.
    registers: RegisterSet,
    lanes: u64,
    stored: Vec<Place>,
    /// By the wave's clock.
    done_at: u64,
}

pub struct Waits {
    /// Oldest first.
    flights: Vec<Flight>,
    memory_ordered: bool,
    first_shared_vgpr: u32,
}

impl Waits {
    pub fn new(memory_ordered: bool, first_shared_vgpr: u32) -> Self {
        Waits { flights: Vec::new(), memory_ordered, first_shared_vgpr }
    }

    pub fn issue(&mut self, instruction: &Instruction, lanes: u64, stored: Vec<Place>, done_at: u64) {
        let Some(stream) = Stream::of(instruction) else { return };
        let registers = match stream.counter() {
            Counter::Exp => RegisterSet { scalar: RegisterSet::EXEC.scalar, ..instruction.reads },
            _ => instruction.writes,
        };
        let offset = instruction.offset;
        self.flights.push(Flight { stream, offset, registers, lanes, stored, done_at });
        if let Body::Flat(Flat { segment: Segment::Flat, .. }) = instruction.body {
            self.flights.push(Flight {
                stream: Stream::Unordered,
                offset,
                registers,
                lanes,
                stored: Vec::new(),
                done_at,
            });
        }
        // The wave stalls rather than overflow a counter.
        let capacity = if stream.counter() == Counter::Exp { 7 } else { 63 };
        if self.flights.len() > capacity as usize {
            self.wait(stream.counter(), capacity);
        }
    }

    /// Returns when the wait ends.
    pub fn wait(&mut self, counter: Counter, limit: u32) -> u64 {
        let (mut newer, mut end) = ([0; 8], 0);
        for index in (0..self.flights.len()).rev() {
            let stream = match self.flights[index].stream {
                Stream::SamplerLoad if self.memory_ordered => Stream::Load,
                stream => stream,
            };
            let proves_nothing = stream == Stream::Unordered && limit > 0;
            if stream.counter() == counter && !proves_nothing && newer[stream as usize] >= limit {
                end = end.max(self.flights.remove(index).done_at);
            }
            newer[stream as usize] += 1;
        }
        end
    }

    pub fn check(&self, instruction: &Instruction, exec: u64) -> Result<()> {
        if self.flights.is_empty() {
            return Ok(());
        }
        let lanes = touched_lanes(instruction, exec);
        self.check_sets(&instruction.reads, &instruction.writes, lanes, Stream::of(instruction))
    }

    /// Checks registers that M0 chose.
    pub fn check_indexed(&self, registers: Registers, written: bool, lanes: u64) -> Result<()> {
        let (none, set) = (RegisterSet::default(), RegisterSet::of(registers));
        if written { self.check_sets(&none, &set, lanes, None) } else { self.check_sets(&set, &none, lanes, None) }
    }

    fn check_sets(&self, reads: &RegisterSet, writes: &RegisterSet, lanes: u64, stream: Option<Stream>) -> Result<()> {
        for flight in &self.flights {
            let counter = flight.stream.counter();
            let read = flight.registers.first_shared(reads).filter(|_| counter != Counter::Exp);
            let lands_later = stream == Some(flight.stream) && flight.stream != Stream::Unordered;
            let written = flight.registers.first_shared(writes).filter(|_| !lands_later);
            let is_same_value = |register: &Registers| {
                let other_half = if register.first >= self.first_shared_vgpr { lanes.rotate_left(32) } else { 0 };
                !register.is_vector() || (lanes | other_half) & flight.lanes != 0
            };
            for (register, verb) in [(read, "read"), (written, "overwritten")] {
                if let Some(register) = register.filter(is_same_value) {
                    let counter = format!("{counter:?}cnt").to_lowercase();
                    bail!("missing wait on {counter}: {register} is {verb} while {:#x} is in flight", flight.offset);
                }
            }
        }
        Ok(())
    }

    pub fn stores_in_flight(&self) -> impl Iterator<Item = Place> {
        self.flights.iter().flat_map(|flight| flight.stored.iter().copied())
    }

    pub fn has_stores_in_flight(&self) -> bool {
        self.flights.iter().any(|flight| flight.stream == Stream::Store)
    }
}

/// The lanes whose VGPRs an instruction may touch. Others can have loads in flight, as in the other arm of a branch.
fn touched_lanes(instruction: &Instruction, exec: u64) -> u64 {
    match &instruction.body {
        Body::Vector(Vector { form: Form::Dpp { control: ..=0xff, .. }, .. }) => whole_quads(exec),
        Body::Vector(Vector { form: Form::Dpp { .. } | Form::Dpp8 { .. }, .. }) => u64::MAX,
        Body::Vector(vector) => match vector.op.action {
            Action::ReadLane | Action::WriteLane | Action::Permute16 { .. } => u64::MAX,
            _ => exec,
        },
        Body::Image(image) if image.action.reads_neighbours() => whole_quads(exec),
        Body::Lds(Lds { action: LdsAction::Swizzle, .. }) => whole_quads(exec),
        _ => exec,
    }
}
