//! Executes the scalar ALU and program control.

use std::cmp::Ordering;

use anyhow::{Context, Result, bail, ensure};

use super::float_mode::{DENORMAL_MODE, DX10_CLAMP, ROUND_MODE};
use super::{Flow, Group, Wave};
use crate::sim::gfx10::Chip;
use crate::sim::gfx10::isa::scalar_ops::{self, Action, Condition, Message, Scc};
use crate::sim::gfx10::isa::{EXEC, Instruction, M0, Part, Registers, Scalar, Type, VCC, field};

const HW_REG_MODE: u32 = 1;
const HW_REG_FLAT_SCR_LO: u32 = 20;
const HW_REG_FLAT_SCR_HI: u32 = 21;
const HW_REG_SHADER_CYCLES: u32 = 29;
const SHADER_CYCLES_BITS: u32 = 20;

/// The bit that stands for the order of two integers in a comparison opcode.
pub(super) fn order_bit(ty: Type, a: i64, b: i64) -> u32 {
    match if ty == Type::U64 { (a as u64).cmp(&(b as u64)) } else { a.cmp(&b) } {
        Ordering::Less => 1,
        Ordering::Equal => 2,
        Ordering::Greater => 4,
    }
}

impl Group<'_> {
    pub(super) fn scalar(&mut self, wave: &mut Wave, instruction: &Instruction, scalar: &Scalar) -> Result<Flow> {
        let (op, immediate) = (scalar.op, u32::from(scalar.immediate));
        let mut values = [0; 2];
        for ((value, &source), &ty) in values.iter_mut().zip(&scalar.sources).zip(&op.sources) {
            *value = ty.wrap(wave.read(source, ty, 0) as i64);
        }
        let [a, b] = values;
        let return_address = self.setup.code_address + u64::from(instruction.offset + instruction.size);
        match op.action {
            Action::Compute(arithmetic, scc) => {
                let exact = arithmetic(a, b, wave.scc);
                let result = op.dst.wrap(exact);
                wave.write_scalar(scalar.dst, result as u64);
                wave.scc = match scc {
                    Scc::Kept => wave.scc,
                    Scc::NonZero => result != 0,
                    Scc::Overflow => result != exact,
                    Scc::ChoseFirst => result != b,
                };
            }
            Action::Compare(orders) => wave.scc = orders & order_bit(op.sources[0], a, b) != 0,
            Action::ChangeExec { combine, returns_old } => {
                let exec = Registers::new(EXEC, scalar.dst.count);
                let old = wave.read_scalar(exec);
                let new = op.dst.wrap(combine(a, old as i64, false)) as u64;
                wave.write_scalar(scalar.dst, if returns_old { old } else { new });
                wave.write_scalar(exec, new);
                wave.scc = new != 0;
            }
            Action::MoveRelative { source: true } => {
                let source = wave.relative_sgprs(scalar.sources[0].registers())?;
                wave.waits.check_indexed(source, false, 0)?;
                wave.write_scalar(scalar.dst, wave.read_scalar(source));
            }
            Action::MoveRelative { source: false } => {
                let dst = wave.relative_sgprs(scalar.dst)?;
                wave.waits.check_indexed(dst, true, 0)?;
                wave.write_scalar(dst, a as u64);
            }
            Action::GetPc => wave.write_scalar(scalar.dst, return_address),
            Action::SetPc => {
                wave.write_scalar(scalar.dst, return_address);
                wave.next = self.program.index_at(a.wrapping_sub(self.setup.code_address as i64) << 16 >> 16)?;
            }
            Action::Call => {
                wave.write_scalar(scalar.dst, return_address);
                wave.next = self.program.index_at(scalar.target_from(instruction))?;
            }
            Action::Branch(condition) if wave.holds(condition) => {
                wave.next = self.program.index_at(scalar.target_from(instruction))?;
            }
            Action::GetRegister => {
                let (number, part) = hardware_register_field(immediate);
                let value = match number {
                    HW_REG_SHADER_CYCLES if self.program.chip == Chip::Gfx1030 => {
                        field(self.time(wave) as u32, 0, SHADER_CYCLES_BITS)
                    }
                    _ => *wave.hardware_register(number)?,
                };
                wave.write_scalar(scalar.dst, part.extract(value).into());
            }
            Action::SetRegister => {
                let (number, part) = hardware_register_field(immediate);
                let register = wave.hardware_register(number)?;
                *register = part.insert(*register, a as u32);
                ensure!(wave.mode >> DX10_CLAMP <= 1, "MODE is modelled only up to DX10_CLAMP");
            }
            Action::RoundMode => wave.mode = ROUND_MODE.insert(wave.mode, immediate),
            Action::DenormalMode => wave.mode = DENORMAL_MODE.insert(wave.mode, immediate),
            Action::Wait => {
                for (counter, limit, _) in scalar_ops::wait_limits(scalar.immediate) {
                    wave.clock.wait_until(wave.waits.wait(counter, limit));
                }
            }
            Action::WaitFor(counter) => {
                wave.clock.wait_until(wave.waits.wait(counter, immediate.saturating_add(a as u32)))
            }
            Action::Barrier => return Ok(Flow::Barrier),
            Action::Message => wave.send(scalar.immediate)?,
            Action::End => return self.setup.exports.check_complete(&wave.exported).map(|()| Flow::End),
            Action::CodeEnd => bail!("the code runs into its padding"),
            Action::Branch(_) | Action::WaitDependencies | Action::Clause | Action::Prefetch | Action::Hint => {}
        }
        Ok(Flow::Continue)
    }
}

impl Wave {
    fn send(&mut self, immediate: u16) -> Result<()> {
        let (message, _) = Message::decode(immediate).context("the message is not modelled")?;
        let id = self.message_id.context("hazard: a message from a wave with no invocation of a geometry shader")?;
        ensure!(self.sgprs[M0 as usize] == id, "M0 does not hold the wave's id");
        // LLVM warns that a message without lanes may hang the chip. ACO sends the last one with whatever lanes are left.
        ensure!(self.exec() != 0 || message == Message::Done, "hazard: a message with no active lane");
        ensure!(self.messages.last().is_none_or(|it| it.0 != Message::Done), "the wave has said that it is done");
        let is_early = message == Message::Done && self.waits.has_stores_in_flight();
        ensure!(!is_early, "missing wait: the copy shader may start before the stores are done");
        self.messages.push((message, self.exec()));
        Ok(())
    }

    fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Always => true,
            Condition::Scc(value) => self.scc == value,
            Condition::VccIsZero(value) => (self.vcc() == 0) == value,
            Condition::ExecIsZero(value) => (self.exec() == 0) == value,
        }
    }

    fn relative_sgprs(&self, base: Registers) -> Result<Registers> {
        let index = self.sgprs[M0 as usize];
        let first = base.first.saturating_add(index);
        let exists = !base.is_off() && first <= VCC - base.count && first.is_multiple_of(base.count);
        ensure!(exists, "there is no SGPR {index} after {base}");
        Ok(Registers { first, ..base })
    }

    fn hardware_register(&mut self, number: u32) -> Result<&mut u32> {
        match number {
            HW_REG_MODE => Ok(&mut self.mode),
            HW_REG_FLAT_SCR_LO => Ok(&mut self.flat_scratch[0]),
            HW_REG_FLAT_SCR_HI => Ok(&mut self.flat_scratch[1]),
            other => bail!("hardware register {other} is not modelled"),
        }
    }
}

/// The register that the immediate of `s_getreg` or `s_setreg` names, and the bits of it.
fn hardware_register_field(immediate: u32) -> (u32, Part) {
    (field(immediate, 0, 6), Part { low: field(immediate, 6, 5), bits: field(immediate, 11, 5) + 1 })
}
