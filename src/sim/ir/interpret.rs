//! Runs a program. All lanes of a workgroup, a patch or a quad go in lockstep under one mask, which is a legal
//! schedule and meets every barrier; votes look at one wave at a time.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::floats;
use super::memory::Memory;
use super::stage::Launch;
use crate::api::Stage;
use crate::ir::*;
use crate::sim::case::{Outcome, Run};
use crate::sim::chip::POISON;
use crate::sim::watchdog::{Runaway, Watchdog};

/// The instructions that one group may run.
const STEP_LIMIT: u64 = 50_000_000;

/// Runs a program that [`verify`] accepts, in either form.
pub fn run(interface: &Interface, program: &Program, wave_size: u32, run: &Run) -> Result<Outcome> {
    run_from(interface, program, wave_size, run, false)
}

/// [`run`] for a program that has been through the passes, and so must zero its own shared memory and restrain its own
/// helper lanes.
pub fn run_optimized(interface: &Interface, program: &Program, wave_size: u32, run: &Run) -> Result<Outcome> {
    run_from(interface, program, wave_size, run, true)
}

fn run_from(
    interface: &Interface,
    program: &Program,
    wave_size: u32,
    run: &Run,
    is_optimized: bool,
) -> Result<Outcome> {
    let mut memory = Memory::new(run);
    let mut outcome = Outcome::default();
    let [across, down, deep] = if interface.stage == Stage::Compute { run.groups() } else { [1; 3] };
    for group in (0..deep).flat_map(|z| (0..down).flat_map(move |y| (0..across).map(move |x| [x, y, z]))) {
        let launch = Launch { interface, run, group, wave_size: wave_size as usize };
        memory.start_group(interface, launch.lanes(), if is_optimized { POISON } else { 0 });
        let mut machine = Machine::new(launch, program, &mut memory, is_optimized);
        machine.run()?;
        outcome.discarded = machine.helpers[launch.observed_lane()];
    }
    memory.collect(interface, &mut outcome)?;
    Ok(outcome)
}

pub(super) struct Machine<'m> {
    pub launch: Launch<'m>,
    pub program: &'m Program<'m>,
    pub memory: &'m mut Memory,
    pub helpers: Vec<bool>,
    /// The helpers that the source has killed. Once the passes have run, they are like any others.
    pub killed: Vec<bool>,
    is_optimized: bool,
    /// What image instructions gave, by instruction and lane.
    pub texels: BTreeMap<(Value, usize), [u32; 5]>,
    lanes: usize,
    /// A row of lanes for each instruction.
    values: Vec<u64>,
    pub active: Vec<usize>,
    /// The instructions run so far, which is also the clock.
    steps: u64,
    /// The operand that each lane takes from the next phis.
    path: Vec<usize>,
    open: Vec<Construct>,
}

/// An `If` or a loop that is running.
#[derive(Hash)]
struct Construct {
    entered: Vec<usize>,
    /// The `BreakIf`s passed in this round.
    breaks: usize,
}

impl<'m> Machine<'m> {
    fn new(launch: Launch<'m>, program: &'m Program<'m>, memory: &'m mut Memory, is_optimized: bool) -> Self {
        let lanes = launch.lanes();
        // A constant is visible even to the lanes that never pass it.
        let initial = |inst: &Inst| match (inst.op, inst.ty()) {
            (Op::Const, _) => inst.bits().into(),
            (_, Type::Bool) => 1,
            (_, ty) => (u64::from(POISON) << 32 | u64::from(POISON)) & ty.mask(),
        };
        Self {
            launch,
            program,
            memory,
            helpers: (0..lanes).map(|lane| launch.starts_as_helper(lane)).collect(),
            killed: vec![false; lanes],
            is_optimized,
            texels: BTreeMap::new(),
            lanes,
            values: program.insts.iter().flat_map(|inst| std::iter::repeat_n(initial(inst), lanes)).collect(),
            active: (0..lanes).collect(),
            steps: 0,
            path: vec![0; lanes],
            open: Vec::new(),
        }
    }

    /// Zero for an absent operand.
    pub fn read_wide(&self, value: Value, lane: usize) -> u64 {
        if value.is_some() { self.values[value.0 as usize * self.lanes + lane] } else { 0 }
    }

    pub fn read(&self, value: Value, lane: usize) -> u32 {
        self.read_wide(value, lane) as u32
    }

    pub fn read_float(&self, value: Value, lane: usize) -> f32 {
        let is_half = value.is_some() && self.program[value].ty() == Type::Half;
        if is_half { eval::from_half(self.read(value, lane)) } else { f32::from_bits(self.read(value, lane)) }
    }

    /// The change of `value` along `axis`, in the row or column of `lane`.
    pub fn derivative(&self, value: Value, lane: usize, axis: usize) -> f32 {
        let (before, after) = (lane & !(1 << axis), lane | 1 << axis);
        if after < self.lanes { self.read_float(value, after) - self.read_float(value, before) } else { 0.0 }
    }

    fn run(&mut self) -> Result<()> {
        let (mut at, mut watchdog) = (Value(0), Watchdog::default());
        while at.0 < self.program.insts.len() {
            self.steps += 1;
            let flow = (&self.active, &self.path, &self.open, &self.helpers);
            let state = (flow, &self.values, &self.texels, &*self.memory);
            let verdict = if self.steps > STEP_LIMIT {
                Err(Runaway::OverLimit)
            } else {
                watchdog.observe(1, at.0 as usize, state)
            };
            verdict.with_context(|| text::describe(self.program, at))?;
            if self.program[at].op.is(Traits::MARKER) {
                at = self.steer(at);
                continue;
            }
            for index in 0..self.active.len() {
                let lane = self.active[index];
                let place = || format!("{}, in lane {lane}", text::describe(self.program, at));
                let result = self.execute(at, lane).with_context(place)?;
                self.values[at.0 as usize * self.lanes + lane] = result;
            }
            at = at.next();
        }
        Ok(())
    }

    /// Carries out a marker, and gives the next instruction to run.
    fn steer(&mut self, at: Value) -> Value {
        let marker = self.program[at];
        let condition = marker.condition();
        match marker.op {
            Op::If => {
                let taken = self.lanes_where(&self.active, condition, 1);
                self.open.push(Construct { entered: std::mem::replace(&mut self.active, taken), breaks: 0 });
            }
            Op::Else => {
                let entered = self.open.last().map_or(&[][..], |construct| &construct.entered);
                let taken = &self.active;
                self.active = entered.iter().copied().filter(|lane| taken.binary_search(lane).is_err()).collect();
            }
            Op::EndIf => {
                let otherwise = self.close();
                self.active.iter().for_each(|&lane| self.path[lane] = otherwise.binary_search(&lane).is_ok().into());
                return self.take_phis(at);
            }
            Op::Loop => {
                self.open.push(Construct { entered: self.active.clone(), breaks: 0 });
                return self.begin_round(at, 0);
            }
            Op::BreakIf => {
                let leaving = self.lanes_where(&self.active, condition, 1);
                self.active = self.lanes_where(&self.active, condition, 0);
                if let Some(construct) = self.open.last_mut() {
                    leaving.iter().for_each(|&lane| self.path[lane] = construct.breaks);
                    construct.breaks += 1;
                }
                return if self.active.is_empty() { self.program[marker.opening()].arm_end() } else { at.next() };
            }
            _ if self.active.is_empty() => {
                self.close();
                return self.take_phis(at);
            }
            _ if self.only_idle_helpers_remain() => {
                self.active.iter().for_each(|&lane| self.path[lane] = 0);
                self.close();
                return self.take_phis(at);
            }
            _ => return self.begin_round(marker.opening(), 1),
        }
        if self.active.is_empty() { marker.arm_end() } else { at.next() }
    }

    /// Whether nothing can come of another round of a loop, which such lanes may never leave by themselves.
    fn only_idle_helpers_remain(&self) -> bool {
        self.active.iter().all(|&lane| self.is_idle(lane))
    }

    pub fn is_idle(&self, lane: usize) -> bool {
        let loses_writes = self.helpers[lane] && self.program.ops.intersects(OpSet::MEMORY_WRITES);
        !self.is_optimized && (self.killed[lane] || loses_writes)
    }

    fn lanes_where(&self, lanes: &[usize], condition: Value, holds: u32) -> Vec<usize> {
        lanes.iter().copied().filter(|&lane| self.read(condition, lane) == holds).collect()
    }

    /// Ends the innermost construct, and gives the lanes that were active at its end.
    fn close(&mut self) -> Vec<usize> {
        let entered = self.open.pop().map(|construct| construct.entered).unwrap_or_default();
        std::mem::replace(&mut self.active, entered)
    }

    fn begin_round(&mut self, start: Value, path: usize) -> Value {
        self.open.last_mut().into_iter().for_each(|construct| construct.breaks = 0);
        self.active.iter().for_each(|&lane| self.path[lane] = path);
        self.take_phis(start)
    }

    /// Sets the phis after `marker`, all at once, and gives the instruction after them.
    fn take_phis(&mut self, marker: Value) -> Value {
        let (mut next, mut writes) = (marker.next(), Vec::new());
        for phi in self.program.phis(marker) {
            let operands = self.program.operands(&self.program[phi]);
            let write =
                |&lane: &usize| (phi.0 as usize * self.lanes + lane, self.read_wide(operands[self.path[lane]], lane));
            writes.extend(self.active.iter().map(write));
            next = phi.next();
        }
        writes.into_iter().for_each(|(index, word)| self.values[index] = word);
        next
    }

    fn emit(&mut self, inst: &Inst, lane: usize) -> Result<u32> {
        let operand = self.read(inst.args[0], lane);
        self.memory.invocations.entry(lane).or_default().execute(self.launch.interface, inst, operand).map(|()| 0)
    }

    fn execute(&mut self, at: Value, lane: usize) -> Result<u64> {
        let inst = &self.program[at];
        let [a, b, _] = inst.args;
        let derivative = |lane, axis| {
            let change = self.derivative(a, lane, axis);
            if inst.ty() == Type::Half { eval::to_half(change) } else { change.to_bits() }
        };
        let word = match inst.op {
            arithmetic_ops!() => {
                let operands = inst.args.map(|value| self.read_wide(value, lane));
                let (modes, from) = (self.launch.interface.float_modes, self.program.operand_type(inst));
                return Ok(floats::evaluate(modes, inst.op, inst.ty(), from, operands));
            }
            geometry_ops!() => self.emit(inst, lane)?,
            Op::Output if self.launch.interface.stage == Stage::Geometry => self.emit(inst, lane)?,
            memory_ops!() | Op::Output => return self.access(at, lane),
            Op::Any | Op::All | Op::Ballot | Op::Elect | Op::ReadFirst | lane_ops!() => {
                return Ok(self.across_wave(inst, lane));
            }
            Op::Clock => return Ok(self.steps),
            image_ops!() => self.image(at, lane)?,
            Op::Const => inst.bits(),
            Op::Extract => self.texels.get(&(a, lane)).map_or(POISON, |words| words[inst.index() as usize]),
            Op::System => self.launch.system(inst.system_value().0, inst.system_value().1 as usize, lane),
            Op::Supplied => self.launch.supplied(inst.supplied()),
            Op::Precomputed => anyhow::bail!("only a back end can run a preamble"),
            Op::Input => self.launch.input(inst.io())[0],
            Op::Interpolate => self.launch.interpolate(inst, [a, b].map(|value| self.read_float(value, lane)), lane),
            Op::DdxCoarse => derivative(lane & !3, 0),
            Op::DdyCoarse => derivative(lane & !3, 1),
            Op::DdxFine => derivative(lane, 0),
            Op::DdyFine => derivative(lane, 1),
            Op::Demote => {
                self.helpers[lane] |= self.read(a, lane) != 0;
                self.killed[lane] |= self.read(a, lane) != 0 && inst.flags.contains(Flags::KILLS) && !self.is_optimized;
                0
            }
            Op::IsHelper => self.helpers[lane].into(),
            Op::Barrier | marker_ops!() | phi_ops!() => 0,
        };
        Ok(word.into())
    }
}
