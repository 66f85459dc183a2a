//! A warp: its registers, and the loop that issues one instruction at a time to its active lanes.

use anyhow::{Context, Result, bail, ensure};

use super::super::flags::{self, truth_table};
use super::super::instruction::*;
use super::data::Shared;
use super::geometry::{Emitter, VERTEX_STRIDE};
use super::graphics::Varyings;
use super::program::Program;
use super::stack::{EntryKind, Flow};
use super::{Gpu, QUAD_LANES, Row, WARP_LANES, float, integer, lanes, whole_quads};
use crate::api::Stage;
use crate::sim::probe;
use crate::sim::watchdog::{Runaway, Watchdog};

const VSTRIDE: u8 = 3;
const SAMPLE_ID: u8 = 8;
/// Long enough for one warp to outrun the others where a barrier is missing, and finite so that one can wait on another.
const TURN: u64 = 1009;

/// Runs the warps until each has ended or waits at a barrier.
pub fn take_turns(gpu: &mut Gpu, warps: &mut [Warp], shared: &mut Shared) -> Result<()> {
    for warp in warps.iter_mut().filter(|warp| warp.steps == 0) {
        warp.meet_probe();
    }
    let mut watchdog = Watchdog::default();
    loop {
        warps.iter_mut().try_for_each(|warp| warp.run(gpu, shared, TURN))?;
        let Some(Warp { program, flow, .. }) = warps.iter().find(|warp| warp.ready()) else { return Ok(()) };
        let states: Vec<_> =
            warps.iter().map(|it| (&it.flow, &it.registers, &it.flags, &it.addresses, &it.local)).collect();
        let verdict = match warps.iter().map(|warp| warp.steps).sum::<u64>() > gpu.step_limit {
            true => Err(Runaway::OverLimit),
            false => {
                watchdog.observe(TURN * warps.len() as u64, flow.address as usize, (states, &shared, &gpu.globals))
            }
        };
        let instruction = program.fetch(flow.address)?;
        verdict.with_context(|| program.describe(flow.address, instruction))?;
    }
}

/// What an operation gives one lane.
#[derive(Clone, Copy)]
pub struct Value {
    pub word: u32,
    pub flags: u8,
}

impl Value {
    pub fn truth(holds: bool, bits: u32) -> Value {
        integer::value(if holds { !0 } else { 0 }, bits)
    }
}

pub struct Warp<'p> {
    pub program: &'p Program,
    /// The warp's number in its block.
    pub number: usize,
    pub flow: Flow,
    pub registers: Vec<Row>,
    pub flags: [Row<u8>; 4],
    pub addresses: [Row<u16>; 5],
    /// The `l[]` of each lane, one after another.
    pub local: Vec<u32>,
    pub attributes: Vec<Row>,
    pub outputs: Vec<Row<Option<u32>>>,
    pub varyings: Varyings,
    pub emitter: Emitter,
    /// The lanes whose results count: neither helpers nor discarded.
    pub visible: u32,
    pub may_discard: bool,
    /// The barrier that the warp waits at.
    pub barrier: Option<u8>,
    pub steps: u64,
    /// The lane that a probe follows.
    pub followed: Option<usize>,
}

impl<'p> Warp<'p> {
    pub fn new(program: &'p Program, started: u32, poison: u32) -> Self {
        let mut addresses = [[poison as u16; WARP_LANES]; 5];
        addresses[0] = [0; WARP_LANES];
        let width = WARP_LANES - whole_quads(started).leading_zeros() as usize;
        Warp {
            program,
            number: 0,
            flow: Flow::new(program.start, started, program.stack_entries),
            registers: vec![[poison; WARP_LANES]; program.registers as usize],
            flags: [[poison as u8 & 0xf; WARP_LANES]; 4],
            addresses,
            local: vec![poison; width * program.local_bytes / 4],
            attributes: Vec::new(),
            outputs: Vec::new(),
            varyings: Varyings::default(),
            emitter: Emitter::default(),
            visible: started,
            may_discard: false,
            barrier: None,
            steps: 0,
            followed: None,
        }
    }

    fn meet_probe(&mut self) {
        let stage = match self.program.kind {
            ProgramKind::Vertex => Stage::Vertex,
            ProgramKind::Geometry => Stage::Geometry,
            ProgramKind::Fragment => Stage::Fragment,
            ProgramKind::Compute => Stage::Compute,
        };
        if probe::watches(|subject| subject.stage == stage) {
            self.followed = probe::claim(0, self.visible.into());
        }
    }

    pub fn ready(&self) -> bool {
        !self.flow.finished() && self.barrier.is_none()
    }

    /// Runs a warp that shares nothing with others to its end.
    pub fn finish(&mut self, gpu: &mut Gpu) -> Result<()> {
        take_turns(gpu, std::slice::from_mut(self), &mut Shared::default())?;
        ensure!(self.barrier.is_none(), "a barrier outside a compute program");
        Ok(())
    }

    /// Runs until the warp ends, waits at a barrier or has issued `steps` instructions.
    fn run(&mut self, gpu: &mut Gpu, shared: &mut Shared, steps: u64) -> Result<()> {
        let (program, end) = (self.program, self.steps + steps);
        while self.ready() && self.steps < end {
            self.steps += 1;
            let address = self.flow.address;
            let instruction = program.fetch(address)?;
            let issued = match self.followed {
                Some(lane) => self.issue_followed(gpu, shared, instruction, lane),
                None => self.issue(gpu, shared, instruction),
            };
            issued.with_context(|| program.describe(address, instruction))?;
        }
        Ok(())
    }

    #[cold]
    fn issue_followed(
        &mut self,
        gpu: &mut Gpu,
        shared: &mut Shared,
        instruction: &Instruction,
        lane: usize,
    ) -> Result<()> {
        let poison = gpu.poison;
        let values = |warp: &Warp| {
            let small = [&warp.flags.map(|row| row[lane].into())[..], &warp.addresses.map(|row| row[lane].into())];
            let outputs = warp.outputs.iter().map(|row| row[lane].unwrap_or(poison));
            [small.concat(), warp.registers.iter().map(|row| row[lane]).collect(), outputs.collect()].concat()
        };
        let numbered = |prefix: &'static str, count| (0..count).map(move |number| format!("{prefix}{number}"));
        let names: Vec<_> = numbered("$c", self.flags.len())
            .chain(numbered("$a", self.addresses.len()))
            .chain(numbered("$r", self.registers.len()))
            .chain((0..self.outputs.len()).map(|word| format!("o[{:#x}]", 4 * word)))
            .collect();
        let (offset, before) = (self.flow.address - gpu.code_address, values(self));
        let was_active = self.passing(instruction.predicate) >> lane & 1 != 0;
        let issued = self.issue(gpu, shared, instruction);
        let is_active = was_active || instruction.marker == Marker::Join && self.flow.active >> lane & 1 != 0;
        self.followed =
            probe::record(offset, is_active, &before, &values(self), |index| names[index].clone()).then_some(lane);
        issued
    }

    fn issue(&mut self, gpu: &mut Gpu, shared: &mut Shared, instruction: &Instruction) -> Result<()> {
        if instruction.marker == Marker::Join && !self.flow.join()? {
            return Ok(());
        }
        let mask = self.passing(instruction.predicate);
        // A `nop` carries a marker, which ignores the predicate.
        gpu.executed[(self.flow.address - gpu.code_address) as usize / 4] |= mask != 0 || instruction.op == Op::Nop;
        self.flow.address += instruction.bytes();
        let in_each_quad = |quad: u8| mask & (u32::from(quad) * 0x1111_1111);
        match instruction.op {
            Op::Control(control) => self.control(control, mask)?,
            Op::Vote { all } => {
                let holds = if all { mask == self.flow.active } else { mask != 0 };
                self.commit(shared, instruction, self.flow.active, |_| Value::truth(holds, 32))?;
            }
            _ if mask == 0 => {}
            Op::Nop | Op::PerformanceEvent => {}
            Op::Move { lanes, .. } | Op::LoadAttribute { lanes } => {
                self.copy(gpu, shared, instruction, in_each_quad(lanes))?
            }
            Op::Transfer | Op::LoadNear { lock: false } | Op::StoreNear { unlock: false } => {
                self.copy(gpu, shared, instruction, mask)?
            }
            Op::LoadNear { lock: true } => self.load_locked(gpu, shared, instruction, mask)?,
            Op::StoreNear { unlock: true } => self.store_unlocking(gpu, shared, instruction, mask)?,
            Op::Load(access) | Op::Store(access) => self.transfer(gpu, instruction, access, mask)?,
            Op::Atomic(atomic, access) => self.atomic(gpu, instruction, atomic, access, mask)?,
            Op::Texture(texture) => self.texture(gpu, &texture, mask)?,
            Op::Interpolate { centroid, flat } => self.interpolate(shared, instruction, centroid, flat, mask)?,
            Op::Quad(ops, from) => self.quad(shared, instruction, ops, from, mask)?,
            Op::Emit => self.emit(mask)?,
            Op::Restart => self.restart(mask),
            _ => self.arithmetic(gpu, shared, instruction, mask)?,
        }
        if instruction.marker == Marker::Exit {
            self.flow.exit(self.flow.active)?;
        }
        Ok(())
    }

    /// The active lanes for which a predicate holds.
    fn passing(&self, predicate: Predicate) -> u32 {
        if predicate.test == Predicate::ALWAYS {
            return self.flow.active;
        }
        let (table, flags) = (truth_table(predicate.test), &self.flags[usize::from(predicate.flags)]);
        lanes(self.flow.active).fold(0, |mask, lane| mask | u32::from(table >> flags[lane] & 1) << lane)
    }

    fn control(&mut self, control: Control, mask: u32) -> Result<()> {
        let flow = &mut self.flow;
        match control {
            Control::Branch(target) => flow.branch(mask, target),
            Control::PushJoin(target) => flow.push(EntryKind::Join, target),
            Control::PushBreak(target) => flow.push(EntryKind::Break, target),
            Control::Break => flow.leave(EntryKind::Break, mask),
            Control::PushReturn { target, limited: false } => flow.push(EntryKind::Call, target),
            Control::Call { target, limited: false } => {
                flow.push(EntryKind::Call, flow.address)?;
                flow.branch(mask, target)
            }
            Control::Return => flow.leave(EntryKind::Call, mask),
            Control::QuadOn => flow.enable_quads(),
            Control::QuadPop => flow.restore_quads(),
            // A discarded lane goes on as a helper for as long as its quad has a visible one.
            Control::Discard => {
                ensure!(self.may_discard, "FP_CONTROL does not announce a discard");
                self.visible &= !mask;
                flow.exit(!whole_quads(self.visible))
            }
            // The hardware counts warps, so it would let the rest of a split warp run late, past the barrier.
            Control::Barrier { arrive: true, wait: true, number, count: None } => {
                ensure!(flow.active == flow.running, "a barrier is reached by part of a warp");
                self.barrier = Some(number);
                Ok(())
            }
            Control::Breakpoint => Ok(()),
            Control::Trap => bail!("the program traps"),
            _ => bail!("this form is not simulated, because its behaviour is not documented"),
        }
    }

    fn copy(&mut self, gpu: &Gpu, shared: &mut Shared, instruction: &Instruction, mask: u32) -> Result<()> {
        let row = self.read(gpu, shared, instruction.sources[0].operand, mask)?;
        self.commit(shared, instruction, mask, |lane| Value { word: row[lane], flags: row[lane] as u8 & 0xf })
    }

    fn arithmetic(&mut self, gpu: &Gpu, shared: &mut Shared, instruction: &Instruction, mask: u32) -> Result<()> {
        let [a, b, c] = &instruction.sources;
        let a = self.read(gpu, shared, a.operand, mask)?;
        let b = self.read(gpu, shared, b.operand, mask)?;
        let c = self.read(gpu, shared, c.operand, mask)?;
        if float::handles(instruction.op) {
            let zero_wins = self.program.zero_wins;
            self.commit(shared, instruction, mask, |lane| {
                float::evaluate(instruction, [a[lane], b[lane], c[lane]], zero_wins)
            })
        } else {
            let flags = self.flags[usize::from(instruction.predicate.flags)];
            let carry = |lane: usize| flags[lane] & flags::CARRY != 0;
            self.commit(shared, instruction, mask, |lane| {
                integer::evaluate(instruction, [a[lane], b[lane], c[lane]], carry(lane))
            })
        }
    }

    /// The first operand comes from another lane's register, whether or not that lane is active.
    fn quad(
        &mut self,
        shared: &mut Shared,
        instruction: &Instruction,
        ops: [QuadOp; 4],
        from: QuadLane,
        mask: u32,
    ) -> Result<()> {
        let fragment = self.program.kind == ProgramKind::Fragment;
        ensure!(fragment || matches!(from, QuadLane::Fixed(_)), "only a fragment program has neighbours on the screen");
        let [theirs, own, _] = instruction.sources.map(|source| self.register_operand(source.operand));
        self.commit(shared, instruction, mask, |lane| {
            let other = match from {
                QuadLane::Fixed(index) => lane - lane % QUAD_LANES + usize::from(index),
                QuadLane::Horizontal => lane ^ 1,
                QuadLane::Vertical => lane ^ 2,
            };
            float::quad(ops[lane % QUAD_LANES], theirs[other], own[lane])
        })
    }

    pub fn special(&self, number: u8, lane: usize) -> Result<u32> {
        Ok(match number {
            0 => (lane | self.number << 8) as u32,
            1 => self.steps as u32,
            VSTRIDE if self.program.kind == ProgramKind::Geometry => VERTEX_STRIDE as u32,
            SAMPLE_ID if self.program.kind == ProgramKind::Fragment => self.varyings.sample_id,
            _ => bail!("this special register has no defined value here"),
        })
    }

    /// Computes a value for each lane of `mask`, and writes it to the instruction's destination and flags.
    pub fn commit(
        &mut self,
        shared: &mut Shared,
        instruction: &Instruction,
        mask: u32,
        compute: impl Fn(usize) -> Value,
    ) -> Result<()> {
        let (mut row, mut flags) =
            ([0; WARP_LANES], instruction.flags_out.map(|number| &mut self.flags[usize::from(number)]));
        for lane in lanes(mask) {
            let value = compute(lane);
            row[lane] = value.word;
            if let Some(flags) = &mut flags {
                flags[lane] = value.flags;
            }
        }
        self.write(shared, instruction.destination, &row, mask)
    }
}
