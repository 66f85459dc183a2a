//! Watches the executed instructions for sequences that the hardware gets wrong without stalling.

use anyhow::{Result, bail, ensure};

use crate::sim::gfx10::Chip;
use crate::sim::gfx10::isa::scalar_ops::{self, Action, Counter, Encoding};
use crate::sim::gfx10::isa::vector_ops::{self, Shape};
use crate::sim::gfx10::isa::*;

const EXEC_BITS: u128 = RegisterSet::EXEC.scalar;

/// A way to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    Vmem,
    Lds,
    Smem,
}

/// The open hazards of gfx1010. Those that one instruction makes by itself are found when it is decoded.
#[derive(Default)]
pub struct Hazards {
    /// The SGPRs that memory instructions may not have read yet, under the counter that proves they have.
    read_by_loads: u128,
    read_by_stores: u128,
    read_by_lds: u128,
    read_by_scalar_loads: u128,
    exec_read_outside_valu: bool,
    after_cmpx: bool,
    /// Which of VMEM and LDS was used last, and whether a branch has come since.
    last_path: Option<(Path, bool)>,
    after_writelane: bool,
}

impl Hazards {
    pub fn observe(&mut self, instruction: &Instruction) -> Result<()> {
        self.adjacent(instruction)?;
        let (reads, writes) = (instruction.reads.scalar, instruction.writes.scalar);
        match &instruction.body {
            Body::Vector(vector) => return self.valu(Some(vector), writes),
            Body::Interpolate(_) => return self.valu(None, writes),
            Body::Scalar(scalar) => {
                self.scalar_write(writes)?;
                self.salu(scalar);
            }
            Body::ScalarLoad(_) => {
                self.scalar_write(writes)?;
                self.read_by_scalar_loads |= reads;
            }
            Body::Lds(_) => {
                self.read_by_lds |= reads | EXEC_BITS;
                self.take_path(Path::Lds)?;
            }
            Body::Buffer(_) | Body::Flat(_) | Body::Image(_) => {
                let returns = instruction.writes != RegisterSet::default();
                *if returns { &mut self.read_by_loads } else { &mut self.read_by_stores } |= reads | EXEC_BITS;
                self.take_path(Path::Vmem)?;
            }
            Body::Export(_) => {}
        }
        self.exec_read_outside_valu |= reads & EXEC_BITS != 0;
        Ok(())
    }

    /// The other hazard between neighbours, a buffer offset after two NSA words, needs an NSA that is refused anyway.
    fn adjacent(&mut self, instruction: &Instruction) -> Result<()> {
        let is_nsa = matches!(instruction.body, Body::Image(Image { nsa_words: 1.., .. }));
        ensure!(!(is_nsa && self.after_writelane), "hazard: NSA right after v_writelane");
        self.after_writelane = matches!(&instruction.body, Body::Vector(vector) if matches!(vector.op.action, vector_ops::Action::WriteLane));
        Ok(())
    }

    fn scalar_write(&self, writes: u128) -> Result<()> {
        match lowest(writes & (self.read_by_loads | self.read_by_stores | self.read_by_lds)) {
            Some(register) => bail!("hazard: a scalar write of {register}, which VMEM or LDS may not have read yet"),
            None => Ok(()),
        }
    }

    fn valu(&mut self, vector: Option<&Vector>, writes: u128) -> Result<()> {
        if let Some(register) = lowest(writes & self.read_by_scalar_loads) {
            bail!("hazard: a VALU write of {register}, which SMEM may not have read yet");
        }
        let overtakes = writes & EXEC_BITS != 0 && self.exec_read_outside_valu;
        ensure!(!overtakes, "hazard: a VALU write of EXEC after another unit read it");
        self.exec_read_outside_valu &= writes == 0;
        (self.read_by_loads, self.read_by_stores, self.read_by_lds) = (0, 0, 0);
        match vector.map(|vector| (vector.op.action, vector.op.shape)) {
            Some((vector_ops::Action::Permute16 { .. }, _)) if self.after_cmpx => {
                bail!("hazard: v_permlane after v_cmpx")
            }
            Some((vector_ops::Action::Nop, _)) => {}
            other => self.after_cmpx = matches!(other, Some((_, Shape::WritesExec))),
        }
        Ok(())
    }

    fn salu(&mut self, scalar: &Scalar) {
        let immediate = u32::from(scalar.immediate);
        match scalar.op.action {
            Action::Wait => {
                let limits = scalar_ops::wait_limits(scalar.immediate);
                limits.into_iter().filter(|&(_, limit, _)| limit == 0).for_each(|(counter, ..)| self.drain(counter));
            }
            Action::WaitFor(counter) if immediate == 0 && scalar.sources[0].registers().first == NULL => {
                self.drain(counter);
            }
            Action::WaitDependencies => {
                let (vm_vsrc, sa_sdst) = (field(immediate, 2, 3), flag(immediate, 0));
                if vm_vsrc == 0 {
                    (self.read_by_loads, self.read_by_stores, self.read_by_lds) = (0, 0, 0);
                }
                self.exec_read_outside_valu &= sa_sdst;
            }
            Action::Branch(_) | Action::SetPc | Action::Call => {
                self.last_path = self.last_path.map(|(path, _)| (path, true))
            }
            _ => {}
        }
        let has_result = !scalar.dst.is_off() || matches!(scalar.op.action, Action::Compare(_) | Action::Compute(..));
        if scalar.op.encoding != Encoding::Sopp && has_result {
            self.read_by_scalar_loads = 0;
        }
    }

    fn drain(&mut self, counter: Counter) {
        match counter {
            Counter::Vm => self.read_by_loads = 0,
            Counter::Vs => (self.read_by_stores, self.last_path) = (0, None),
            Counter::Lgkm => (self.read_by_lds, self.read_by_scalar_loads) = (0, 0),
            Counter::Exp => {}
        }
    }

    fn take_path(&mut self, path: Path) -> Result<()> {
        let crossed = matches!(self.last_path.replace((path, false)), Some((last, true)) if last != path);
        ensure!(!crossed, "hazard: a branch between LDS and VMEM without `s_waitcnt_vscnt null, 0`");
        Ok(())
    }
}

fn lowest(sgprs: u128) -> Option<Registers> {
    (sgprs != 0).then(|| Registers::new(sgprs.trailing_zeros(), 1))
}

/// On both chips, a float atomic reads the denormal mode up to three wait states after it issues.
#[derive(Default)]
pub struct FloatAtomic {
    wait_states: u32,
}

impl FloatAtomic {
    pub fn observe(&mut self, instruction: &Instruction) -> Result<()> {
        self.wait_states = match &instruction.body {
            Body::Buffer(Buffer { access: Access::Atomic(atomic), .. })
            | Body::Flat(Flat { access: Access::Atomic(atomic), .. })
            | Body::Image(Image { action: ImageAction::Atomic(atomic), .. })
                if atomic.is_float() =>
            {
                3
            }
            _ if self.wait_states == 0 => 0,
            Body::Vector(_) => 0,
            Body::Scalar(scalar) => match scalar.op.action {
                Action::DenormalMode => bail!("hazard: s_denorm_mode right after a float atomic"),
                Action::Wait | Action::WaitFor(_) => 0,
                _ if scalar.op.name == "s_nop" => self.wait_states.saturating_sub(u32::from(scalar.immediate) + 1),
                _ => self.wait_states - 1,
            },
            _ => self.wait_states - 1,
        };
        Ok(())
    }
}

/// What is left of an `s_clause`, which may hold memory instructions of one kind only.
#[derive(Default)]
pub struct Clause {
    remaining: u32,
    path: Option<Path>,
}

impl Clause {
    pub fn observe(&mut self, instruction: &Instruction, chip: Chip) -> Result<()> {
        if self.remaining == 0 {
            if let Body::Scalar(Scalar { op, immediate, .. }) = &instruction.body
                && let Action::Clause = op.action
            {
                *self = Clause { remaining: field((*immediate).into(), 0, 6) + 1, path: None };
            }
            return Ok(());
        }
        self.remaining -= 1;
        let path = match &instruction.body {
            Body::Image(image) if image.nsa_words > 0 && chip == Chip::Gfx1010 => bail!("hazard: NSA in a clause"),
            Body::Scalar(scalar) if matches!(scalar.op.action, Action::Hint) => return Ok(()),
            Body::Buffer(_) | Body::Flat(_) | Body::Image(_) => Path::Vmem,
            Body::Lds(_) => Path::Lds,
            Body::ScalarLoad(_) => Path::Smem,
            _ => bail!("a clause holds an instruction that is not a memory access"),
        };
        ensure!(*self.path.get_or_insert(path) == path, "a clause mixes kinds of memory access");
        Ok(())
    }
}
