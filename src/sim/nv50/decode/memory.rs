//! The dedicated loads, stores and atomics.

use anyhow::Result;

use super::super::instruction::*;
use super::operands::{ACCESSES, DESTINATION, FIRST, SECOND, THIRD};
use super::{Fields, plain, width};

const LOCK: u32 = 55;
const WIDE: u32 = 58;

/// What `l[]` and `g[]` instructions move, by their three-bit code.
const TRANSFERS: [Type; 8] = [
    Type::integer(false, 8),
    Type::integer(true, 8),
    Type::integer(false, 16),
    Type::integer(true, 16),
    Type::raw(64),
    Type::raw(128),
    Type::B32,
    Type::integer(true, 32),
];

impl Fields {
    pub(super) fn load_attribute(&self) -> Result<Instruction> {
        self.only_in(&[ProgramKind::Vertex, ProgramKind::Geometry])?;
        if !(self.flag(53) && self.flag(WIDE)) {
            return self.unknown();
        }
        let attribute = self.indexed(Form::Long, Space::Attribute, Type::B32, FIRST, 7);
        Ok(plain(Op::LoadAttribute { lanes: self.small(THIRD, 4) }, self.destination(32), [attribute]))
    }

    pub(super) fn store_output(&self) -> Result<Instruction> {
        if self.field(54, 2) != 3 {
            return self.unknown();
        }
        let output = self.indexed(Form::Long, Space::Output, Type::B32, FIRST, 14);
        Ok(plain(Op::StoreNear { unlock: false }, output, [self.register(Form::Long, THIRD, 32)]))
    }

    pub(super) fn load_constant(&self) -> Instruction {
        self.load_near(self.constant_bank(), false)
    }

    pub(super) fn load_shared(&self) -> Result<Instruction> {
        self.only_in(&[ProgramKind::Compute])?;
        self.needs(Since::G84);
        let lock = self.choose(ACCESSES, 46, 47) == Type::B32 && self.flag_since(LOCK, Since::G200);
        Ok(Instruction {
            flags_out: if lock { self.forced_flags_out() } else { None },
            ..self.load_near(Space::Shared, lock)
        })
    }

    fn load_near(&self, space: Space, lock: bool) -> Instruction {
        let access = self.choose(ACCESSES, 46, 47);
        plain(
            Op::LoadNear { lock },
            self.destination(width(self.flag(WIDE))),
            [self.far(space, access, access.bits / 8)],
        )
    }

    pub(super) fn store_shared(&self) -> Result<Instruction> {
        self.only_in(&[ProgramKind::Compute])?;
        let bits = if self.flag(54) { 8 } else { width(self.flag(WIDE)) };
        let unlock = bits == 32 && self.flag_since(LOCK, Since::G200);
        let value = self.register(Form::Long, THIRD, width(self.flag(53)));
        Ok(plain(Op::StoreNear { unlock }, self.far(Space::Shared, Type::raw(bits), bits / 8), [value]))
    }

    pub(super) fn local_or_global(&self) -> Result<Instruction> {
        let access = TRANSFERS[self.field(53, 3) as usize];
        let data = |field| self.register(Form::Long, field, access.bits.max(32));
        let global = |slot| {
            self.only_in(&[ProgramKind::Compute])?;
            anyhow::Ok(Operand::Global { slot: self.small(slot, 4), register: self.small(FIRST, 7) })
        };
        Ok(match self.subopcode() {
            2..=5 if access == Type::integer(true, 32) => return self.unknown(),
            2 => plain(Op::Load(access), data(DESTINATION), [self.far(Space::Local, access, 1)]),
            3 => plain(Op::Store(access), self.far(Space::Local, access, 1), [data(DESTINATION)]),
            4 => plain(Op::Load(access), data(DESTINATION), [global(SECOND)?]),
            5 => plain(Op::Store(access), global(SECOND)?, [data(DESTINATION)]),
            6 => match self.atomic(access)? {
                Op::Atomic(Atomic::Exchange | Atomic::CompareExchange, _) => return self.unknown(),
                op => plain(op, Operand::None, [global(SECOND)?, data(DESTINATION)]),
            },
            _ => {
                let op = self.atomic(access)?;
                let replacement =
                    if matches!(op, Op::Atomic(Atomic::CompareExchange, _)) { data(THIRD) } else { Operand::None };
                plain(op, data(DESTINATION), [global(23)?, data(SECOND), replacement])
            }
        })
    }

    fn atomic(&self, access: Type) -> Result<Op> {
        let (word, signed, pair) = (access == Type::B32, access == Type::integer(true, 32), access.bits == 64);
        self.needs(if pair { Since::G200 } else { Since::G84 });
        let number = Type::integer(signed, access.bits);
        Ok(match self.field(34, 4) {
            0x0 if word || signed || pair => Op::Atomic(Atomic::Add, number),
            0x1 if word || pair => Op::Atomic(Atomic::Exchange, access),
            0x2 if word || pair => Op::Atomic(Atomic::CompareExchange, access),
            0x4 if word => Op::Atomic(Atomic::Increment, number),
            0x5 if word => Op::Atomic(Atomic::Decrement, number),
            0x6 if word || signed => Op::Atomic(Atomic::Max, number),
            0x7 if word || signed => Op::Atomic(Atomic::Min, number),
            0xa if word => Op::Atomic(Atomic::And, access),
            0xb if word => Op::Atomic(Atomic::Or, access),
            0xc if word => Op::Atomic(Atomic::Xor, access),
            _ => return self.unknown(),
        })
    }
}
