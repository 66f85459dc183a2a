//! The four address registers, as a cache.
//!
//! An indexed operand names an entry in a list of accesses, and gets its address register only when an instruction
//! uses it. An operand reaches few words, so an address register also serves as a window onto far constants.

use super::super::isa::{self, Op, shared};
use super::super::operand::*;
use super::Selector;
use crate::arena::{Context, Fixed, Vec};
use crate::back::machine::Operand;
use crate::ir::{self, Value};

const REGISTERS: u32 = 4;
const MAX_SHIFT: u32 = 15;

/// `(base << shift) + offset`, in bytes. The base is a register, a pointer in `a[]`, or absent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Address {
    base: Operand,
    shift: u32,
    pub offset: u32,
}

impl Address {
    pub fn scaled(base: Operand, shift: u32, offset: u32) -> Self {
        Self { base, shift, offset }
    }

    pub fn after(self, bytes: u32) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

pub(super) struct Addresses<'a> {
    accesses: Vec<'a, Address>,
    /// What `$a1` to `$a4` hold, and when each was last used. The default address is in `$a0`, so it means "nothing".
    held: Fixed<(Address, u32), { REGISTERS as usize }>,
    clock: u32,
}

impl<'a> Addresses<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { accesses: Vec::new(cx), held: Fixed::default(), clock: 0 }
    }

    pub fn forget(&mut self) {
        self.held = Fixed::default();
    }

    /// The register for `address`, and whether it holds that already.
    fn claim(&mut self, address: Address) -> (u32, bool) {
        if address == Address::default() {
            return (0, true);
        }
        let known = (0..REGISTERS).find(|&index| self.held[index].0 == address);
        let index = known.or_else(|| (0..REGISTERS).min_by_key(|&index| self.held[index].1)).unwrap_or(0);
        self.clock += 1;
        self.held[index] = (address, self.clock);
        (index + 1, known.is_some())
    }
}

impl Selector<'_, '_> {
    /// The address `index + offset`, where `index` may be absent.
    pub(super) fn address(&mut self, index: Value, offset: u32) -> Address {
        let Some(inst) = self.program.insts.get(index) else { return Address { offset, ..Address::default() } };
        let shift = self.program.constant(inst.args[1]).filter(|&shift| inst.op == ir::Op::Shl && shift <= MAX_SHIFT);
        let base = self.values[if shift.is_some() { inst.args[0] } else { index }];
        Address { base: self.register(base), shift: shift.unwrap_or(0), offset }
    }

    /// `space` at `address`, as an operand for later.
    pub(super) fn memory_operand(&mut self, space: Operand, address: Address) -> Operand {
        if address.base.is_none() {
            space.relative_to(0, address.offset)
        } else {
            space.indexed(self.addresses.accesses.push(address))
        }
    }

    fn address_of(&self, operand: Operand) -> Address {
        if operand.is_indexed() {
            self.addresses.accesses[operand.value]
        } else {
            Address { offset: operand.value, ..Address::default() }
        }
    }

    pub(super) fn needs_address_register(&self, operand: Operand) -> bool {
        let end = CONSTANT_REACH << operand.element_bytes_log2();
        operand.space() == Space::Constant && (operand.is_indexed() || operand.value >= end)
    }

    /// The number of an address register that holds `address`.
    fn address_register(&mut self, address: Address) -> u32 {
        let (number, is_set) = self.addresses.claim(address);
        if !is_set {
            let (base, is_base_set) = self.addresses.claim(Address { offset: 0, ..address });
            if !is_base_set || address.offset == 0 {
                self.effect(Op::SetAddress, isa::set_address(base, address.shift), &[], &[address.base]);
            }
            if address.offset != 0 {
                self.effect(Op::AddAddress, isa::add_address(number, base, address.offset), &[], &[]);
            }
        }
        number
    }

    /// `operand` as an address register plus fewer than `elements` elements.
    pub(super) fn within_reach(&mut self, operand: Operand, elements: u32) -> Operand {
        let (register, rest) = self.window(self.address_of(operand), elements << operand.element_bytes_log2());
        operand.relative_to(register, rest)
    }

    /// `address` as an address register, and an offset below `reach`, which is a power of two.
    fn window(&mut self, address: Address, reach: u32) -> (u32, u32) {
        let rest = address.offset & reach.wrapping_sub(1);
        (self.address_register(Address { offset: address.offset - rest, ..address }), rest)
    }

    /// The bits of a load or store at `address`, whose offset field counts units of `unit` bytes.
    pub(super) fn address_bits(&mut self, address: Address, unit: u32) -> u64 {
        let register = self.address_register(Address { offset: 0, ..address });
        isa::address_register(register) | isa::offset(address.offset, unit)
    }

    /// A new register with so many bytes of `s[]`.
    pub(super) fn read_shared(&mut self, address: Address, bytes: u32) -> Operand {
        if self.chip.has(Op::LoadShared) {
            let bits = self.address_bits(address, bytes) | shared::load(bytes);
            return self.pure(Op::LoadShared, bits, &[]);
        }
        let (register, rest) = self.window(address, SHARED_REACH * bytes);
        self.pure(
            Op::MoveShared,
            isa::address_register(register) | isa::offset(rest, bytes) | shared::operand(bytes),
            &[],
        )
    }

    /// A new register with `source`, which has no modifiers.
    pub(super) fn move_to_register(&mut self, source: Operand) -> Operand {
        let source = match source.space() {
            Space::Constant => self.within_reach(source, BANK_BYTES / 4),
            Space::Shared if self.chip.has(Op::LoadShared) && self.address_of(source).offset >= SHARED_REACH * 4 => {
                return self.read_shared(self.address_of(source), 4);
            }
            Space::Shared => self.within_reach(source, SHARED_REACH),
            Space::Primitive => self.within_reach(source, CONSTANT_REACH),
            _ => source,
        };
        self.pure(Op::Move, 0, &[source])
    }
}
