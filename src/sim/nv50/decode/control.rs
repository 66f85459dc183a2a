//! Control instructions.

use anyhow::Result;

use super::super::instruction::*;
use super::{Fields, bare, plain};

const LIMITED: u32 = 38;

impl Fields {
    pub(super) fn short_control(&self) -> Result<Instruction> {
        Ok(bare(Op::Control(match self.opcode() {
            0x9 => Control::Trap,
            0xb => {
                self.needs(Since::G84);
                Control::Breakpoint
            }
            _ => return self.unknown(),
        })))
    }

    pub(super) fn control(&self) -> Result<Instruction> {
        let target = || (self.field(11, 16) | self.field(46, 6) << 16) * 4;
        let mut source = Operand::None;
        let control = match self.opcode() {
            0x0 if self.kind == ProgramKind::Fragment => Control::Discard,
            0x1 => Control::Branch(target()),
            0x2 => Control::Call { target: target(), limited: self.flag(LIMITED) },
            0x3 => Control::Return,
            0x4 => Control::PushBreak(target()),
            0x5 => Control::Break,
            0x6 => Control::QuadOn,
            0x7 => Control::QuadPop,
            0x8 => Control::Barrier {
                arrive: self.flag(25),
                wait: self.flag(26),
                number: self.small(21, 4),
                count: (!self.flag(46)).then(|| self.field(9, 12)),
            },
            0x9 => Control::Trap,
            0xa => Control::PushJoin(target()),
            0xb => Control::Breakpoint,
            0xc => {
                source = self.far(self.constant_bank(), Type::B32, 1);
                Control::BranchIndirect { limited: self.flag(LIMITED) }
            }
            0xd => Control::PushReturn { target: target(), limited: self.flag(LIMITED) },
            _ => return self.unknown(),
        };
        self.needs(match control {
            Control::Breakpoint => Since::G84,
            Control::BranchIndirect { .. } | Control::PushReturn { .. } => Since::Gt215,
            _ => Since::G80,
        });
        let mut instruction = plain(Op::Control(control), Operand::None, [source]);
        if matches!(
            control,
            Control::Discard | Control::Branch(_) | Control::Return | Control::Break | Control::Breakpoint
        ) {
            instruction.predicate = self.predicate()?;
        } else {
            // The hardware ignores the predicate of the others.
            self.field(39, 7);
        }
        Ok(instruction)
    }
}
