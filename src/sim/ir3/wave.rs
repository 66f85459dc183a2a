//! One wave, and the loop that steps it. The instructions themselves are in [`super::execute`].

use anyhow::{Context, Result, ensure};

use super::bindings::Bindings;
use super::clock::Clock;
use super::control::Control;
use super::hazards::{Reader, Scoreboard, Wait};
use super::isa::{Body, Field, FlowOp, Instruction, Reg};
use super::registers::{Cell, Footprint, Lanes, RegisterFile, each};
use super::resources::Scratch;
use super::{Shader, Varying};
use crate::sim::probe::{self, FailedAt};
use crate::sim::watchdog::{Runaway, Watchdog};

/// What the waves of a launch have in common.
pub struct Core<'a> {
    pub generation: u32,
    pub resources: &'a mut dyn Bindings,
    pub constants: Vec<u32>,
    pub preamble_done: bool,
    pub shared: Scratch,
    /// Those of each quad. `None` outside the fragment stage.
    pub varyings: Option<&'a [Vec<Varying>]>,
    /// What the two stages of a chained wave share.
    pub local_storage: Option<Scratch>,
    pub is_before_rasteriser: bool,
    pub may_kill: bool,
}

impl<'a> Core<'a> {
    pub fn new(shader: &Shader, resources: &'a mut dyn Bindings) -> Core<'a> {
        Core {
            generation: shader.chip.generation(),
            resources,
            constants: shader.constants.clone(),
            preamble_done: false,
            shared: Scratch::new("shared", 0, 1, shader.poison),
            varyings: None,
            local_storage: None,
            is_before_rasteriser: false,
            may_kill: false,
        }
    }

    pub fn before_rasteriser(shader: &Shader, resources: &'a mut dyn Bindings) -> Core<'a> {
        Core { is_before_rasteriser: true, ..Core::new(shader, resources) }
    }
}

/// Why a wave stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Barrier,
    /// It goes on in the next stage.
    Chain,
    End,
}

/// Where a0.x stands in the `(ul)` protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressState {
    /// Never written, or past its last use.
    Released,
    Written,
    InUse,
}

/// Where the varying storage stands in the `(ei)` protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputState {
    Open,
    /// An `ldlv` has not been waited for.
    Loading,
    Freed,
}

pub struct Wave {
    pub footprint: Footprint,
    /// The threads that the hardware has room for; `width` of them exist.
    pub size: usize,
    pub width: usize,
    pub registers: RegisterFile,
    pub scoreboard: Scoreboard,
    pub control: Control,
    pub private: Scratch,
    /// Threads that run only for their neighbours' derivatives, killed ones among them. They write no buffer or image.
    pub helpers: Lanes,
    pub has_whole_quads: bool,
    pub address: AddressState,
    pub input: InputState,
    pub poison: u32,
    /// Where the program starts in what a probe watches, while the wave has yet to learn which lane that follows.
    watched: Option<u32>,
    /// That start, and the lane.
    followed: Option<(u32, usize)>,
    steps_left: u64,
    single_size: usize,
    taking_turns: u32,
    after_barrier: bool,
    owes_sy: bool,
    clock_before_preamble: Clock,
}

impl Wave {
    pub fn new(shader: &Shader, width: usize) -> Wave {
        Wave {
            footprint: shader.footprint,
            size: shader.wave_size(),
            width,
            registers: RegisterFile::new(&shader.footprint, width, shader.poison),
            scoreboard: Scoreboard::new(shader.footprint.halves()),
            control: Control::new(Lanes::MAX >> (Lanes::BITS as usize - width), shader.branch_stack as usize),
            private: Scratch::new("private", shader.private_bytes, width, shader.poison),
            helpers: 0,
            has_whole_quads: false,
            address: AddressState::Released,
            input: InputState::Open,
            poison: shader.poison,
            watched: probe::start_of(shader.code),
            followed: None,
            steps_left: shader.step_limit,
            single_size: shader.chip.single_wave(),
            taking_turns: shader.waves_taking_turns(),
            after_barrier: false,
            owes_sy: false,
            clock_before_preamble: Clock::default(),
        }
    }

    pub fn run(&mut self, program: &[Instruction], core: &mut Core) -> Result<Stop> {
        if let Some(start) = self.watched.take() {
            self.followed = probe::claim(start, self.control.active() & !self.helpers).map(|lane| (start, lane));
        }
        let mut watchdog = Watchdog::default();
        loop {
            let index = self.control.next;
            let instruction = program.get(index).context("the wave runs past the end of the code")?;
            let offset = 8 * index as u32;
            let place = || FailedAt { offset, description: format!("instruction {index} `{instruction}`") };
            let stop = match self.followed {
                Some((start, lane)) => self.step_followed(instruction, core, start + offset, lane),
                None => self.step(instruction, core),
            };
            let stop = stop.with_context(place)?;
            if !self.control.is_predicated() || self.control.active() != 0 {
                core.resources.note_executed(index, program.len());
            }
            if let Some(stop) = stop {
                return Ok(stop);
            }
            let memory = (&self.private, &core.shared, &core.local_storage, &*core.resources);
            watchdog.observe(1, index, (&self.control, &self.registers, self.helpers, memory)).with_context(place)?;
        }
    }

    #[cold]
    fn step_followed(
        &mut self,
        instruction: &Instruction,
        core: &mut Core,
        offset: u32,
        lane: usize,
    ) -> Result<Option<Stop>> {
        let cells = self.footprint.cells();
        let values = |wave: &Wave| Vec::from_iter(cells.iter().map(|&cell| wave.registers.get(cell, lane)));
        let (is_active, before) = (self.control.will_run(lane), values(self));
        let stop = self.step(instruction, core);
        let name = |index: usize| cells[index].name.to_string();
        let wants_more = probe::record(offset, is_active, &before, &values(self), name);
        self.followed = self.followed.filter(|_| wants_more);
        stop
    }

    fn step(&mut self, instruction: &Instruction, core: &mut Core) -> Result<Option<Stop>> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Runaway::OverLimit)?;
        self.control.arrive(instruction.jp)?;
        self.synchronize(instruction)?;
        if instruction.is_flow(FlowOp::PreambleStart) {
            self.clock_before_preamble = self.scoreboard.clock;
        }
        self.scoreboard.clock.issue(instruction);
        let is_before_main = !core.preamble_done;
        let ends = [(FlowOp::End, Stop::End), (FlowOp::ChainShader, Stop::Chain)];
        let mut stop = ends.into_iter().find_map(|(op, stop)| instruction.is_flow(op).then_some(stop));
        match &instruction.body {
            Body::Flow(flow) => self.flow(flow, instruction.repeat, core)?,
            Body::Move(mov) => self.single_move(mov, instruction.repeat, core)?,
            Body::Permute(permute) => self.permute(permute)?,
            Body::ActiveMask(destination) => self.active_mask(*destination, instruction.repeat)?,
            Body::Alu(alu) => self.alu(alu, instruction.repeat, core)?,
            Body::Texture(texture) => self.texture(texture, core)?,
            Body::Memory(memory) => self.memory(memory, core)?,
            Body::Barrier(barrier) => {
                self.after_barrier = true;
                stop = barrier.waits_for_group.then_some(Stop::Barrier);
            }
        }
        self.scoreboard.slot += u64::from(instruction.nops);
        self.scoreboard.retire();
        if is_before_main && core.preamble_done {
            // A preamble runs once a draw, but every wave waits for its own prefetches.
            self.scoreboard.clock = self.clock_before_preamble;
        } else if matches!(stop, Some(Stop::End | Stop::Chain)) {
            // A double wave does the work of two, or of one if half of it is empty.
            let cycles = self.scoreboard.clock.cycles(self.taking_turns);
            (0..self.width.div_ceil(self.single_size)).for_each(|_| core.resources.note_cycles(cycles));
        }
        if instruction.ul {
            self.address = AddressState::Released;
        }
        Ok(stop)
    }

    fn synchronize(&mut self, instruction: &Instruction) -> Result<()> {
        if std::mem::take(&mut self.after_barrier) {
            // Categories 5 and 6 have no (ss), so Mesa puts `(ss)nop` before them and leaves (sy) on them.
            let defers_sy = instruction.ss && !instruction.sy && instruction.is_flow(FlowOp::Nop);
            ensure!(instruction.ss && (instruction.sy || defers_sy), "missing (ss) or (sy) after a barrier or fence");
            self.owes_sy = defers_sy;
        } else if std::mem::take(&mut self.owes_sy) {
            ensure!(instruction.sy, "missing (sy) after a barrier or fence");
        }
        if instruction.ss {
            self.scoreboard.wait(Wait::Ss);
            if self.input == InputState::Loading {
                self.input = InputState::Open;
            }
        }
        if instruction.sy {
            self.scoreboard.wait(Wait::Sy);
        }
        Ok(())
    }

    /// Resolves a source of the active threads, and checks that its value is there.
    pub fn source(&mut self, register: Reg, reader: Reader) -> Result<Cell> {
        let cell = self.footprint.cell(register)?;
        self.scoreboard.read(cell, self.control.active(), reader)?;
        Ok(cell)
    }

    /// Resolves a run of sources of category 5 or 6.
    pub fn late_sources(&mut self, first: Reg, count: u32, wait: Wait) -> Result<Vec<Cell>> {
        let source = |register: Reg| {
            ensure!(register.number < Reg::FIRST_SHARED, "{register} cannot be used here");
            self.source(register, Reader::Late(wait))
        };
        (0..count).map(|step| first.plus(step)).map(source).collect()
    }

    /// The first `count` values of a field of category 6, for every thread.
    pub fn late_field(&mut self, field: Field, count: u32, wait: Wait) -> Result<Vec<[u32; 4]>> {
        Ok(match field {
            Field::Immediate(value) => vec![[value, 0, 0, 0]; self.width],
            Field::Register(first) => {
                let cells = self.late_sources(first, count, wait)?;
                let values = |lane| std::array::from_fn(|i| cells.get(i).map_or(0, |&c| self.registers.get(c, lane)));
                (0..self.width).map(values).collect()
            }
        })
    }

    /// Resolves a destination of the active threads, and checks that nothing still uses it.
    pub fn destination(&mut self, register: Reg, wait: Option<Wait>) -> Result<Cell> {
        let cell = self.footprint.cell(register)?;
        self.scoreboard.write(cell, self.control.active(), wait)?;
        Ok(cell)
    }

    /// Writes the components in `mask` of each active thread's result.
    pub fn write_results(&mut self, first: Reg, mask: u32, wait: Wait, results: &[[u32; 4]]) -> Result<()> {
        self.write_lanes(self.control.active(), first, mask, wait, results)
    }

    pub fn write_lanes(&mut self, lanes: Lanes, first: Reg, mask: u32, wait: Wait, results: &[[u32; 4]]) -> Result<()> {
        for component in each(mask.into()) {
            let register = first.plus(component as u32);
            ensure!(register.number < Reg::FIRST_SHARED, "{register} cannot be used here");
            let cell = self.footprint.cell(register)?;
            self.scoreboard.write(cell, lanes, Some(wait))?;
            each(lanes).for_each(|lane| self.registers.set(cell, lane, results[lane][component]));
        }
        Ok(())
    }

    /// The result of `compute` for each active thread, and zeros for the others.
    pub fn for_active(&self, mut compute: impl FnMut(usize) -> Result<[u32; 4]>) -> Result<Vec<[u32; 4]>> {
        let mut results = vec![[0; 4]; self.width];
        for lane in each(self.control.active()) {
            results[lane] = compute(lane)?;
        }
        Ok(results)
    }

    /// Fails unless all active threads have the same value.
    pub fn require_uniform(&self, values: &[[u32; 4]], what: &str) -> Result<()> {
        let mut active = each(self.control.active()).map(|lane| values[lane]);
        let first = active.next();
        ensure!(active.all(|value| Some(value) == first), "{what} is marked uniform, and differs between threads");
        Ok(())
    }
}
