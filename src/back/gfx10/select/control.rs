//! Control flow, and the ops that look across a wave.
//!
//! A construct whose lanes agree is a scalar branch. A divergent one saves EXEC, narrows it, and restores it at the
//! end; since lanes leave only loops, and only from their top level, no saved mask ever needs correcting. `mask_phis`
//! takes booleans across joins.

use super::opcodes::scalar_comparison;
use super::*;
use crate::api::Stage;
use crate::ir::Fence;

/// An open `If` or loop.
#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    /// Absent unless it is divergent.
    pub saved_exec: Operand,
    /// The first temp that was made with the lanes that are active now.
    pub same_lanes_since: Temp,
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
        if let Some(opcode) = scalar_comparison(program[test].op) {
            let (ty, is_scalar) = (program[left].ty(), self.is_scalar(test));
            if ty == Type::Double && is_scalar {
                return self.set_scc_by_doubles(&program[test]) != inverted;
            }
            if ty == Type::Word && (is_scalar || self.is_in_scalar_unit(left) && self.is_in_scalar_unit(right)) {
                let sources = self.scalar_sources([left, right]);
                self.function.push(inst(opcode, Traits::FEEDS_NEXT), &[], &sources);
                return inverted;
            }
        }
        let (mask, inverted) = self.mask_of(condition);
        self.set_scc_if_any(S_AND, mask);
        inverted
    }

    /// Divergence does not know which storage buffers go through the scalar cache.
    fn is_in_scalar_unit(&self, value: Value) -> bool {
        let is_loaded = self.shader.program[value].op == Op::LoadBuffer;
        self.is_scalar(value) || is_loaded && !self.is_vgpr(self.values[value])
    }

    /// Sets SCC if `opcode` of EXEC and `mask` leaves any lane.
    fn set_scc_if_any(&mut self, opcode: Opcode, mask: Operand) {
        self.function.push(inst(self.chip.on_mask(opcode), Traits::FEEDS_NEXT), &[TEMPORARY], &[EXEC, mask]);
    }

    pub(super) fn in_divergent_flow(&self) -> bool {
        self.constructs.iter().any(|construct| !construct.saved_exec.is_none())
    }

    pub(super) fn save_exec(&mut self, is_divergent: bool) {
        let save = inst(SAVE_EXEC, Traits::FENCE);
        let saved = if is_divergent { self.define(save, self.chip.mask(), &[]) } else { Operand::NONE };
        let same_lanes_since = self.constructs.last().map_or(Temp(0), |outer| outer.same_lanes_since);
        self.constructs.push(Construct { saved_exec: saved, same_lanes_since });
    }

    /// Follows a marker that ends an arm or a loop.
    pub(super) fn change_exec(&mut self, kind: Kind) {
        let (opcode, construct) = match kind {
            Kind::Else => (FLIP_EXEC, self.constructs.last().copied()),
            _ => (RESTORE_EXEC, self.constructs.pop()),
        };
        if let Some(saved) = construct.map(|construct| construct.saved_exec).filter(|saved| !saved.is_none()) {
            self.function.push(inst(opcode, Traits::FENCE), &[], &[saved]);
        }
    }

    /// Replaces each divergent one of `indices` with that of the first active lane, inside a loop that runs until every
    /// lane is served. A load is harmless in the other lanes, and leaving them active keeps derivatives right.
    pub(super) fn begin_waterfall(&mut self, indices: &mut [descriptors::Element], has_effect: bool) -> Waterfall {
        let mut served = Operand::NONE;
        for index in indices.iter_mut().filter(|index| index.divergent) {
            if served.is_none() {
                self.marker(Kind::Loop, Modifiers::empty(), true);
            }
            let first = self.salu(V_READFIRSTLANE, &[index.operand]);
            let matching = self.compare(V_CMP_EQ_U32, &[first, index.operand]);
            served = if served.is_none() { matching } else { self.mask_op(S_AND, &[served, matching]) };
            index.operand = first;
        }
        if !served.is_none() && has_effect {
            self.walk.add_condition(served);
            self.marker(Kind::If, Modifiers::empty(), true);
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
            self.marker(Kind::Else, Modifiers::empty(), true);
            (0..count).for_each(|_| self.walk.add_edge(ZERO));
            first = self.list_phis(count);
            self.marker(Kind::EndIf, Modifiers::empty(), true);
        }
        self.list_edge_values(first, count);
        self.walk.add_condition(waterfall.served);
        self.marker(Kind::BreakIf, Modifiers::empty(), true);
        first = self.list_phis(count);
        self.marker(Kind::EndLoop, Modifiers::empty(), true);
        first
    }

    fn list_edge_values(&mut self, first: Operand, count: u32) {
        (0..count).for_each(|index| self.walk.add_edge(Operand::of(Temp(first.value + index))));
    }

    fn list_phis(&mut self, count: u32) -> Operand {
        (0..count).map(|_| self.phi(VGPR)).reduce(|first, _| first).unwrap_or_default()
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
                let (mask, inverted) = self.mask_of(ir.condition());
                self.set_scc_if_any(if inverted == (ir.op == Op::All) { S_AND } else { S_ANDN2 }, mask);
                self.mask_op(S_CSELECT, &if ir.op == Op::Any { [ALL_ONES, ZERO] } else { [ZERO, ALL_ONES] })
            }
            Op::Ballot if ir.index() >= self.chip.mask().size.into() => self.salu(S_MOV, &[ZERO]),
            Op::Ballot => {
                let mask = self.operand(ir.condition());
                let word = if mask.temp().is_some() { word_of(mask, ir.index() as u16) } else { mask };
                self.salu(S_AND, &[Operand::physical(code::EXEC + ir.index() as u16), word])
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
                let mut mask = self.operand(ir.condition());
                if self.in_divergent_flow() {
                    mask = if mask == ALL_ONES { EXEC } else { self.mask_op(S_AND, &[EXEC, mask]) };
                }
                self.function.push(inst(DEMOTE, Traits::empty()), &[], &[mask]);
                Operand::NONE
            }
            Op::Barrier => {
                let mut fence = ir.fence();
                // One wave keeps in step by itself, and its accesses to LDS stay in order.
                if self.chip.waves_in_group(self.shader.interface.workgroup_size.iter().product()) <= 1 {
                    fence.remove(Fence::EXECUTION);
                    if self.shader.interface.stage == Stage::Compute {
                        fence.remove(Fence::SHARED);
                    }
                }
                // It keeps its order with all that touches memory which may change, and with nothing else.
                self.function.push(inst(BARRIER, Traits::empty()).imm(fence.bits()), &[], &[]);
                Operand::NONE
            }
            Op::Clock => self.clock(ir.index() != 0),
            _ => self.valu(self.cannot_select(), &[]),
        }
    }

    /// Nothing moves across a reading. GFX10.3's `SHADER_CYCLES` would be quicker to read, but wraps at 20 bits.
    fn clock(&mut self, of_device: bool) -> Operand {
        let low = self.new_vector(SGPR, 2);
        self.push_listed(inst(if of_device { S_MEMREALTIME } else { S_MEMTIME }, Traits::FENCE));
        low
    }
}
