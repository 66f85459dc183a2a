//! The operand fields. Each holds a register number, or with its type bit set, an offset into a memory space.

use anyhow::{Result, bail, ensure};

use super::super::instruction::*;
use super::Fields;

pub const DESTINATION: u32 = 2;
pub const FIRST: u32 = 9;
pub const SECOND: u32 = 16;
pub const THIRD: u32 = 46;
const INCREMENT: u32 = 25;
/// The `o[]` index that stands for no destination.
const SINK: u32 = 127;

/// The ways to read `s[]` and `c[]`, by their two-bit code.
pub const ACCESSES: [Type; 4] = [Type::integer(false, 8), Type::integer(false, 16), Type::integer(true, 16), Type::B32];

fn field_width(form: Form) -> u32 {
    if form == Form::Long { 7 } else { 6 }
}

/// Anything narrower than a word lives in a half register, and 24-bit factors in a whole one.
fn container(bits: u32) -> u32 {
    if bits <= 16 { 16 } else { bits.max(32) }
}

impl Fields {
    pub(super) fn register(&self, form: Form, field: u32, bits: u32) -> Operand {
        let number = self.small(field, field_width(form));
        match container(bits) {
            16 => Operand::Half(number),
            bits => Operand::Register { number, bits },
        }
    }

    pub(super) fn address_register(&self, form: Form) -> u8 {
        self.small(26, 2) | if form == Form::Long { self.small(34, 1) << 2 } else { 0 }
    }

    /// `space[offset]`, with the offset counted in elements.
    pub(super) fn direct(&self, space: Space, access: Type, field: u32, width: u32) -> Memory {
        let offset = (self.field(field, width) * access.bits / 8) as i32;
        Memory { space, access, base: 0, offset, increment: false }
    }

    /// `space[$a + offset]`.
    pub(super) fn indexed(&self, form: Form, space: Space, access: Type, field: u32, width: u32) -> Operand {
        Operand::Memory(Memory { base: self.address_register(form), ..self.direct(space, access, field, width) })
    }

    /// As [`Self::indexed`], or `space[$a++offset]` with a signed offset.
    fn stepping(&self, form: Form, space: Space, access: Type, field: u32, width: u32) -> Operand {
        if !self.flag(INCREMENT) {
            return self.indexed(form, space, access, field, width);
        }
        let offset = self.signed(field, width) * (access.bits / 8) as i32;
        Operand::Memory(Memory { space, access, base: self.address_register(form), offset, increment: true })
    }

    /// The operand of a dedicated load or store, whose offset reaches all 64 KiB in units of `unit` bytes.
    pub(super) fn far(&self, space: Space, access: Type, unit: u32) -> Operand {
        let offset = (self.field(FIRST, 16 - unit.ilog2()) * unit) as i32;
        let base = self.address_register(Form::Long);
        Operand::Memory(Memory { space, access, base, offset, increment: self.flag(INCREMENT) })
    }

    pub(super) fn constant_bank(&self) -> Space {
        Space::Constant(self.small(54, 4))
    }

    /// The destination of a long instruction: a register, `o[]` or nothing.
    pub(super) fn destination(&self, bits: u32) -> Operand {
        if bits > 32 || !self.flag(35) {
            self.register(Form::Long, DESTINATION, bits)
        } else if self.field(DESTINATION, 7) == SINK {
            Operand::Sink
        } else {
            Operand::Memory(self.direct(Space::Output, Type::raw(container(bits)), DESTINATION, 7))
        }
    }

    /// The first source: a register, or the program's own input space.
    pub(super) fn first(&self, form: Form, bits: u32) -> Result<Operand> {
        let width = field_width(form);
        let (memory, primitive) = match form {
            _ if bits > 32 => (false, false),
            Form::Long => (self.flag(53), self.field(23, 2) == 3),
            Form::Short => (self.flag(24), self.flag(24) && self.flag(23)),
            Form::Immediate => (self.flag(24), self.flag(24) && self.kind != ProgramKind::Compute),
        };
        Ok(match self.kind {
            ProgramKind::Geometry if primitive => self.indexed(form, Space::Primitive, Type::B32, FIRST, width),
            _ if primitive => bail!("the source type bits select p[] in a {:?} program", self.kind),
            _ if !memory => self.register(form, FIRST, bits),
            ProgramKind::Fragment => bail!("the first source of a fragment instruction cannot be memory"),
            ProgramKind::Compute => {
                let access = ACCESSES[self.field(FIRST + width - 2, 2) as usize];
                ensure!(access.bits <= container(bits), "a 16-bit source cannot be a word of s[]");
                self.stepping(form, Space::Shared, access, FIRST, width - 2)
            }
            _ => Operand::Memory(self.direct(Space::Attribute, Type::B32, FIRST, width)),
        })
    }

    /// The second source of a short or immediate instruction.
    pub(super) fn compact_second(&self, form: Form, bits: u32) -> Operand {
        if form == Form::Immediate {
            Operand::Immediate(self.field(SECOND, 6) | self.field(34, 26) << 6)
        } else if self.field(23, 2) == 1 {
            self.stepping(form, Space::Constant(self.small(21, 1)), Type::raw(container(bits)), SECOND, 5)
        } else {
            self.register(form, SECOND, bits)
        }
    }

    pub(super) fn second(&self, bits: u32) -> Operand {
        self.register_or_constant(SECOND, 1, bits)
    }

    pub(super) fn third(&self, bits: u32) -> Operand {
        self.register_or_constant(THIRD, 2, bits)
    }

    fn register_or_constant(&self, field: u32, selector: u32, bits: u32) -> Operand {
        let access = Type::raw(container(bits));
        // The instruction has one address register, and `s[]` or `p[]` in the first source takes it.
        let (constant, addressed) = match self.field(23, 2) {
            _ if bits > 32 => (false, false),
            3 => (!self.flag(53), false),
            selected => (selected == selector, self.kind != ProgramKind::Compute || !self.flag(53)),
        };
        match (constant, addressed) {
            (false, _) => self.register(Form::Long, field, bits),
            (true, true) => self.stepping(Form::Long, self.constant_bank(), access, field, 7),
            (true, false) => Operand::Memory(self.direct(self.constant_bank(), access, field, 7)),
        }
    }
}
