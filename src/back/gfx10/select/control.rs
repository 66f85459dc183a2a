//! Control flow, and the ops that look across a wave.
//!
//! A construct whose lanes agree is a scalar branch. A divergent one saves EXEC, narrows it, and restores it at the
//! end; since lanes leave only loops, and only from their top level, no saved mask ever needs correcting. Booleans cross
//! joins as the words 0 and 1, or as masks where the same lanes are active on both sides.

use super::alu::scalar_comparison;
use super::*;
use crate::back::edges::live_phis;
use crate::ir::{Fence, Type};

#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    /// Absent unless the construct is divergent.
    saved_exec: Operand,
    /// The first temp of the current arm.
    arm_start: Temp,
}

/// A loop that gives an access one descriptor at a time, when its lanes want different ones.
#[derive(Clone, Copy)]
pub(super) struct Waterfall {
    /// The lanes that want this round's descriptors. Absent if the lanes agree and there is no loop.
    served: Operand,
    has_effect: bool,
}

impl Selector<'_, '_> {
    /// Sets SCC to a condition that is not divergent, for the next instruction. Returns whether SCC is its inverse.
    pub(super) fn set_scc(&mut self, condition: Value) -> bool {
        let program = &self.shader.program;
        let inverted = program[condition].op == Op::Not;
        let test = if inverted { program[condition].args[0] } else { condition };
        let [left, right, _] = program[test].args;
        let is_scalar = || self.is_scalar(test) || self.is_in_scalar_unit(left) && self.is_in_scalar_unit(right);
        if let Some(opcode) = scalar_comparison(program[test].op).filter(|_| is_scalar()) {
            let sources = [self.scalar_source(left), self.scalar_source(right)];
            self.function.push(inst(opcode, Traits::FEEDS_NEXT), &[], &sources);
            return inverted;
        }
        let (mask, inverted) = self.mask_of(condition);
        self.set_scc_if_any(S_AND, mask);
        inverted
    }

    /// Divergence does not know which storage buffers go through the scalar cache.
    fn is_in_scalar_unit(&self, value: Value) -> bool {
        let is_loaded = self.shader.program[value].op == Op::LoadBuffer;
        self.is_scalar(value) || is_loaded && !self.is_vgpr(Operand::of(self.values[value].temp))
    }

    /// Sets SCC if `opcode` of EXEC and `mask` leaves any lane.
    fn set_scc_if_any(&mut self, opcode: Opcode, mask: Operand) {
        self.function.push(inst(self.chip.on_mask(opcode), Traits::FEEDS_NEXT), &[TEMPORARY], &[EXEC, mask]);
    }

    pub(super) fn in_divergent_flow(&self) -> bool {
        self.constructs.iter().any(|construct| !construct.saved_exec.is_none())
    }

    fn open(&mut self, divergent: bool) {
        let save = inst(SAVE_EXEC, Traits::FENCE);
        let saved_exec = if divergent { self.define(save, self.chip.mask(), &[]) } else { Operand::NONE };
        self.constructs.push(Construct { saved_exec, arm_start: self.function.classes.next_key() });
    }

    /// Adds a marker of the innermost construct, with the operands in `defs` and `uses`, and what goes with it.
    fn push_marker(&mut self, kind: Kind, modifiers: Modifiers) {
        let Construct { saved_exec, arm_start } = *self.constructs.top();
        let traits = if saved_exec.is_none() { Traits::empty() } else { Traits::DIVERGENT };
        self.push_listed(Inst::new(kind, 0, traits).modified(modifiers));
        self.block_start = self.function.classes.next_key();
        self.offset_barycentrics = None;
        if self.shader.program.ops.contains(Op::NewArray) {
            self.m0 = M0Holds::Unknown;
        }
        let follower = match kind {
            Kind::Else => FLIP_EXEC,
            Kind::EndIf | Kind::EndLoop => RESTORE_EXEC,
            _ => return,
        };
        for loaded in self.descriptors.iter_mut().filter(|loaded| loaded.temp >= arm_start) {
            loaded.temp = Temp::NONE;
        }
        if !saved_exec.is_none() {
            self.function.push(inst(follower, Traits::FENCE), &[], &[saved_exec]);
        }
        if kind != Kind::Else {
            self.constructs.pop();
        }
    }

    #[inline(never)]
    pub(super) fn marker(&mut self, at: Value, ir: &ir::Inst) -> Operand {
        let shader = self.shader;
        if ir.op == Op::Loop && at >= self.outer_loop_end {
            self.outer_loop_end = Value(ir.imm);
            self.load_descriptors_for(at);
        }
        for (phi, value) in self.edges.cross(shader, at) {
            let operand = self.edge_value(phi, value);
            self.uses.push(operand.with(Constraints::EDGE));
        }
        if matches!(ir.op, Op::If | Op::Loop) {
            self.open(self.shader.is_divergent(at));
        }
        for phi in live_phis(shader, at) {
            let word = if self.is_scalar(phi) { SGPR } else { VGPR };
            let temp = self.function.temp(if self.is_mask_phi(phi) { self.chip.mask() } else { word });
            self.values[phi].temp = Temp(temp.value);
            self.defs.push(temp.with(Constraints::EDGE));
        }
        let (kind, modifiers) = match ir.op {
            Op::If => (Kind::If, self.branch_condition(ir.args[0], self.shader.is_divergent(at))),
            Op::BreakIf if shader.program.constant(ir.args[0]) == Some(1) => (Kind::BreakIf, Modifiers::UNCONDITIONAL),
            Op::BreakIf => (Kind::BreakIf, self.branch_condition(ir.args[0], self.shader.is_divergent(ir.args[0]))),
            Op::Else => (Kind::Else, Modifiers::empty()),
            Op::EndIf => (Kind::EndIf, Modifiers::empty()),
            Op::Loop => (Kind::Loop, Modifiers::empty()),
            _ if shader.program.repeats(at) => (Kind::EndLoop, Modifiers::empty()),
            _ => (Kind::EndLoop, Modifiers::UNCONDITIONAL),
        };
        let keeps_masks = kind == Kind::EndIf && !self.shader.is_divergent(at);
        self.push_marker(kind, modifiers);
        for phi in live_phis(shader, at).filter(|&phi| shader.program[phi].ty() == Type::Bool && !keeps_masks) {
            let word = Operand::of(self.values[phi].temp);
            let mask = if self.is_vgpr(word) {
                self.compare(V_CMP_U32.plus(relation::LESS), ZERO, word)
            } else {
                self.function.push(inst(S_CMP_LG, Traits::FEEDS_NEXT), &[], &[word, ZERO]);
                self.mask_op(S_CSELECT, &[ALL_ONES, ZERO])
            };
            self.values[phi].temp = Temp(mask.value);
        }
        Operand::NONE
    }

    /// A divergent branch takes a mask as its last use; any other tests SCC.
    fn branch_condition(&mut self, condition: Value, divergent: bool) -> Modifiers {
        let inverted = if divergent {
            let (mask, inverted) = self.mask_of(condition);
            self.uses.push(mask);
            inverted
        } else {
            self.set_scc(condition)
        };
        if inverted { Modifiers::INVERTED } else { Modifiers::empty() }
    }

    /// Whether `phi`, which belongs to the innermost construct, is a boolean at the end of a scalar branch.
    fn is_mask_phi(&self, phi: Value) -> bool {
        let is_scalar_branch = self.constructs.last().is_some_and(|construct| construct.saved_exec.is_none());
        let ir = &self.shader.program[phi];
        ir.op == Op::Phi && ir.ty() == Type::Bool && is_scalar_branch
    }

    fn edge_value(&mut self, phi: Value, value: Value) -> Operand {
        if self.is_mask_phi(phi) {
            return self.operand(value);
        }
        let arms = |inverted| if inverted { [ZERO, ONE] } else { [ONE, ZERO] };
        match (self.shader.program.constant(value), self.shader.program[phi].ty() == Type::Bool, self.is_scalar(phi)) {
            (Some(bits), ..) => Operand::constant(bits),
            (None, false, true) => self.scalar_source(value),
            (None, false, false) => self.vgpr(value),
            (None, true, true) => {
                let inverted = self.set_scc(value);
                self.salu(S_CSELECT, &arms(inverted))
            }
            (None, true, false) => {
                let (mask, inverted) = self.mask_of(value);
                let [then, otherwise] = arms(inverted);
                self.valu(V_CNDMASK, &[otherwise, then, mask])
            }
        }
    }

    /// Replaces each divergent one of `indices` with that of the first active lane, inside a loop that runs until every
    /// lane is served. A load is harmless in the other lanes, and leaving them active keeps derivatives right.
    pub(super) fn begin_waterfall(&mut self, indices: &mut [memory::Element], has_effect: bool) -> Waterfall {
        let mut served = Operand::NONE;
        for index in indices.iter_mut().filter(|index| index.divergent) {
            if served.is_none() {
                self.open(true);
                self.push_marker(Kind::Loop, Modifiers::empty());
            }
            let first = self.salu(V_READFIRSTLANE, &[index.operand]);
            let matching = self.compare(V_CMP_U32.plus(relation::EQUAL), first, index.operand);
            served = if served.is_none() { matching } else { self.mask_op(S_AND, &[served, matching]) };
            index.operand = first;
        }
        if !served.is_none() && has_effect {
            self.open(true);
            self.uses.push(served);
            self.push_marker(Kind::If, Modifiers::empty());
        }
        Waterfall { served, has_effect }
    }

    /// The access gave `count` VGPRs with consecutive numbers from `first`. Returns the first of their values after it.
    pub(super) fn end_waterfall(&mut self, waterfall: Waterfall, mut first: Operand, count: u32) -> Operand {
        if waterfall.served.is_none() {
            return first;
        }
        if waterfall.has_effect {
            self.list_edge_values(first, count);
            self.push_marker(Kind::Else, Modifiers::empty());
            self.uses.resize(count, ZERO.with(Constraints::EDGE));
            first = self.list_phis(count);
            self.push_marker(Kind::EndIf, Modifiers::empty());
        }
        self.list_edge_values(first, count);
        self.uses.push(waterfall.served);
        self.push_marker(Kind::BreakIf, Modifiers::empty());
        first = self.list_phis(count);
        self.push_marker(Kind::EndLoop, Modifiers::empty());
        first
    }

    fn list_edge_values(&mut self, first: Operand, count: u32) {
        for index in 0..count {
            self.uses.push(Operand::of(Temp(first.value + index)).with(Constraints::EDGE));
        }
    }

    fn list_phis(&mut self, count: u32) -> Operand {
        let first = self.new_vector(VGPR, count);
        self.defs.iter_mut().for_each(|phi| phi.constraints = Constraints::TEMP | Constraints::EDGE);
        first
    }

    pub(super) fn lane_id(&mut self) -> Operand {
        let low = self.valu(V_MBCNT_LO, &[ALL_ONES, ZERO]);
        if self.chip.is_wave64() { self.valu(V_MBCNT_HI, &[ALL_ONES, low]) } else { low }
    }

    #[inline(never)]
    pub(super) fn wave_op(&mut self, ir: &ir::Inst) -> Operand {
        match ir.op {
            Op::Any | Op::All => {
                // All lanes agree if there is none that does not.
                let (mask, inverted) = self.mask_of(ir.args[0]);
                self.set_scc_if_any(if inverted == (ir.op == Op::All) { S_AND } else { S_ANDN2 }, mask);
                self.mask_op(S_CSELECT, &if ir.op == Op::Any { [ALL_ONES, ZERO] } else { [ZERO, ALL_ONES] })
            }
            Op::Ballot if ir.imm >= self.chip.mask().size.into() => self.salu(S_MOV, &[ZERO]),
            Op::Ballot => {
                let mask = self.operand(ir.args[0]);
                let word = if mask.temp().is_some() { word_of(mask, ir.imm as u16) } else { mask };
                self.salu(S_AND, &[Operand::physical(code::EXEC + ir.imm as u16), word])
            }
            Op::Elect => {
                let first = self.salu(self.chip.on_mask(S_FF1), &[EXEC]);
                self.mask_op(S_LSHL, &[ONE, first])
            }
            Op::ReadFirst => {
                let value = self.operand(ir.args[0]);
                self.make_sgpr(value)
            }
            Op::IsHelper => {
                self.define(inst(self.chip.on_mask(S_NOT), Traits::empty()), self.chip.mask(), &[LIVE_LANES])
            }
            Op::Demote => {
                let mut mask = self.operand(ir.args[0]);
                if self.in_divergent_flow() {
                    mask = if mask == ALL_ONES { EXEC } else { self.mask_op(S_AND, &[EXEC, mask]) };
                }
                self.function.push(inst(DEMOTE, Traits::empty()), &[], &[mask]);
                Operand::NONE
            }
            _ => {
                let mut fence = Fence::from_bits_truncate(ir.imm);
                // One wave keeps in step by itself.
                if self.chip.waves_in_group(self.shader.interface.workgroup_size.iter().product()) <= 1 {
                    fence.remove(Fence::EXECUTION);
                }
                self.function.push(inst(BARRIER, Traits::FENCE).imm(fence.bits()), &[], &[]);
                Operand::NONE
            }
        }
    }
}
