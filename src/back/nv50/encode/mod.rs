//! Writes the code: picks each instruction's form, and turns markers and the allocator's moves into instructions.
//!
//! `join` and `exit` are bits of an ordinary long instruction. So a join waits for the next instruction to carry it,
//! and each instruction is held back until it is known not to be the last.

mod flow;
mod forms;
mod pairs;
mod quads;
#[cfg(all(test, feature = "std"))]
mod round_trip;

pub use forms::Registers;
pub use pairs::Code;
pub use quads::RESERVED_REGISTERS;

use super::isa::{self, Op};
use super::operand::*;
use crate::arena::{Boxed, Context, Result, Vec};
use crate::back::constants::Constants;
use crate::back::machine::{Constraints, Function, Inst, Kind, Operand};
use forms::Instruction;
use pairs::Footprint;

pub struct Encoded<'a> {
    pub code: Code<'a>,
    /// The byte offset of each instruction that has a target.
    pub relocations: Vec<'a, u32>,
    /// The most entries that the control-flow stack can hold at once.
    pub stack_entries: u32,
}

impl<'a> Encoded<'a> {
    pub fn new(function: &Function<'a>) -> Self {
        let cx = function.cx;
        Self { code: Code::new(function), relocations: Vec::new(cx), stack_entries: 0 }
    }
}

struct Encoder<'a, 's> {
    cx: &'a Context<'a>,
    function: &'s Function<'a>,
    constants: &'s mut Constants<'a>,
    out: &'s mut Encoded<'a>,
    registers: Registers,
    /// Where the spill slots start in `l[]`.
    spill_start: u32,
    /// The position of the machine instruction at hand, and of the one that is held.
    at: u32,
    held: Option<(Instruction, Footprint, u32)>,
    /// The next instruction is where lanes meet again.
    is_joining: bool,
    /// No lane can get here.
    has_exited: bool,
    /// Of the predicated arm that is being written, and of the first arm of its `If`.
    predicate: u64,
    arm_predicate: u64,
    /// The walk is in a second arm that was written before the first.
    is_arm_written: bool,
    open: Vec<'a, flow::Construct>,
    /// The branches that leave the open loops.
    exits: Vec<'a, u32>,
    stack_depth: u32,
}

#[inline(never)]
pub fn encode<'a>(
    function: &Function<'a>,
    constants: &mut Constants<'a>,
    registers: Registers,
    spill_start: u32,
    out: &mut Encoded<'a>,
) -> Result {
    let cx = function.cx;
    let mut encoder = Boxed::new(cx, || Encoder {
        cx,
        function,
        constants,
        out,
        registers,
        spill_start,
        at: 0,
        held: None,
        is_joining: false,
        has_exited: false,
        predicate: 0,
        arm_predicate: 0,
        is_arm_written: false,
        open: Vec::new(cx),
        exits: Vec::new(cx),
        stack_depth: 0,
    })?;
    for (at, inst) in function.insts.entries() {
        cx.spend(1)?;
        encoder.at = at;
        if inst.kind.is_marker() {
            encoder.cross(at, inst);
        } else if !encoder.is_arm_written {
            encoder.add(inst);
        }
    }
    cx.check()
}

impl Encoder<'_, '_> {
    /// Anything but a marker.
    fn add(&mut self, inst: &Inst) {
        match (inst.kind, Op::of(inst)) {
            (Kind::Move, _) => self.copy(inst),
            (Kind::Target, Op::Exit) => self.exit(),
            (Kind::Target, Op::FetchByLevel) => self.fetch_by_level(inst),
            (Kind::Target, Op::FetchByGradients) => self.fetch_by_gradients(inst),
            (Kind::Target, op) => self.push(op, isa::bits_of(inst), self.function.defs(inst), self.function.uses(inst)),
            _ => {}
        }
    }

    fn copy(&mut self, inst: &Inst) {
        let (&[to], &[from]) = (self.function.defs(inst), self.function.uses(inst)) else { return };
        let slot = |slot: Operand| {
            let offset = self.spill_start + u32::from(slot.register) * 4;
            isa::access_size(4) | isa::offset(offset, 1)
        };
        if to.is(Constraints::IN_SLOT) {
            self.push(Op::StoreLocal, slot(to), &[], &[from]);
        } else if from.is(Constraints::IN_SLOT) {
            self.push(Op::LoadLocal, slot(from), &[to], &[]);
        } else {
            self.push(Op::Move, 0, &[to], &[from]);
        }
    }

    #[inline]
    fn footprint(&self, op: Op, defs: &[Operand], uses: &[Operand]) -> Footprint {
        let mask = |operands: &[Operand]| {
            operands.iter().fold(0, |mask, operand| match operand.space() {
                Space::Register => mask | 1 << (operand.register % 64),
                Space::Reserved => u64::MAX,
                Space::Primitive | Space::Shared | Space::Constant => mask | Footprint::OTHER_STATE,
                _ => mask,
            })
        };
        let changes_other_state =
            matches!(op, Op::SetAddress | Op::AddAddress | Op::StoreShared | Op::LoadShared | Op::MoveShared);
        Footprint {
            reads: mask(uses),
            writes: mask(defs) | if changes_other_state { Footprint::OTHER_STATE } else { 0 },
        }
    }

    fn push(&mut self, op: Op, bits: u64, defs: &[Operand], uses: &[Operand]) {
        if op.is_control() {
            self.control(op, bits | self.predicate);
            return;
        }
        let mut instruction =
            Instruction::new(op, bits | self.predicate, defs.first().copied().unwrap_or_default(), uses);
        if instruction.sources[0] == Operand::constant(0) {
            instruction.sources[0] = ZERO;
        }
        self.release();
        if self.is_joining && can_be_marked(&instruction) {
            (instruction.bits, self.is_joining) = (instruction.bits | isa::JOIN, false);
        }
        self.settle_join();
        self.held = Some((instruction, self.footprint(op, defs, uses), self.at));
        self.has_exited = false;
    }

    /// Writes the instruction that was held back.
    fn release(&mut self) {
        let Some((mut instruction, footprint, at)) = self.held.take() else { return };
        let (code, registers) = (&mut self.out.code, &self.registers);
        if let Some(value) = instruction.immediate() {
            match instruction.with_immediate(value, registers) {
                Some(long) => return code.push_long(long, footprint, at),
                None if instruction.op == Op::Move => {
                    instruction.sources[0] = constant_at(0, self.constants.literal(value, BANK_BYTES));
                }
                None => _ = self.cx.internal("an instruction does not fit its immediate form"),
            }
        }
        match instruction.short(registers) {
            Some(short) => code.push_short(short, || instruction.long(registers), footprint, at),
            None => code.push_long(instruction.long(registers), footprint, at),
        }
    }

    /// Gives a join that no instruction could carry one of its own.
    fn settle_join(&mut self) {
        if core::mem::take(&mut self.is_joining) {
            self.write(Op::Nop, isa::JOIN);
        }
    }

    /// Writes an instruction without operands, which nothing may pass. Returns its unit.
    fn write(&mut self, op: Op, bits: u64) -> u32 {
        let unit = self.out.code.fence();
        let long = Instruction::new(op, bits, Operand::NONE, &[]).long(&self.registers);
        self.out.code.push_long(long, Footprint::default(), self.at);
        unit
    }

    /// Writes all that is pending. Returns the next unit, which a branch may target.
    fn label(&mut self) -> u32 {
        self.release();
        self.settle_join();
        self.has_exited = false;
        self.out.code.fence()
    }

    fn control(&mut self, op: Op, bits: u64) -> u32 {
        self.label();
        self.write(op, bits)
    }

    fn exit(&mut self) {
        match &mut self.held {
            _ if self.has_exited => {}
            Some((last, ..)) if can_be_marked(last) && last.bits & isa::JOIN == 0 => last.bits |= isa::EXIT,
            _ => _ = self.control(Op::Nop, isa::EXIT),
        }
        self.label();
        self.has_exited = true;
    }
}

/// Whether there is an ordinary long form, with room for `join` or `exit`.
fn can_be_marked(instruction: &Instruction) -> bool {
    instruction.op == Op::Move || instruction.immediate().is_none()
}
