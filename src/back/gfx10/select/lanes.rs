//! Moves values between lanes.
//!
//! DPP reaches within a row of 16 lanes, `v_permlanex16` the neighbouring row, and `ds_bpermute` any of 32 lanes. Each
//! gives zero for a source that is not active. Only shared VGPRs join the halves of a wave of 64.
//!
//! Some sequences need every lane to take part. Where all are known to be active, those are ordinary code. Elsewhere
//! they run with EXEC full, in registers that no other value uses, and start by giving the inactive lanes a constant.

use super::super::survey::crosses_halves;
use super::*;
use crate::api::Stage;
use crate::ir::LanePattern;

/// The bit of a lane's number that tells the halves of a wave of 64 apart.
const HALF_BIT: Operand = Operand::constant(HALF_LANES);

/// A sequence in the making, in which every lane takes part.
#[derive(Clone, Copy)]
pub(super) struct WholeWave {
    pub has_inactive_lanes: bool,
    first_inst: u32,
    first_temp: Temp,
}

/// `opcode` with its first source from another lane.
pub(super) fn with_dpp(opcode: Opcode, dpp: Dpp) -> Inst {
    inst(opcode, Traits::PURE).modified(Modifiers::DPP).imm(dpp.bits())
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn lane_op(&mut self, ir: &ir::Inst) -> Operand {
        let [value, lane, _] = ir.args;
        match ir.op {
            Op::Shuffle if self.shader.is_divergent(lane) => {
                let (value, lane) = (self.vgpr(value), self.vgpr(lane));
                self.shuffle(ir, value, lane)
            }
            Op::Shuffle => {
                let read = self.read_lane(value, lane);
                self.make_vgpr(read)
            }
            Op::ReadLane => self.read_lane(value, lane),
            Op::Swizzle | Op::QuadSwizzle => self.swizzle(ir),
            _ => self.combine_lanes(ir),
        }
    }

    fn are_all_lanes_active(&self) -> bool {
        let interface = &self.shader.interface;
        let lanes: u32 = interface.workgroup_size.iter().product();
        let fills_waves = !interface.is_size_supplied && lanes & (self.chip.wave_size - 1) == 0;
        interface.stage == Stage::Compute && fills_waves && !self.in_divergent_flow()
    }

    /// Until [`Selector::end_whole_wave`], nothing may go into the cache.
    pub(super) fn begin_whole_wave(&self) -> WholeWave {
        let (first_inst, first_temp) = (self.function.insts.len(), self.function.classes.next_key());
        WholeWave { has_inactive_lanes: !self.are_all_lanes_active(), first_inst, first_temp }
    }

    /// `value`, with `filler` in the lanes that are not active.
    pub(super) fn fill_inactive_lanes(&mut self, sequence: WholeWave, value: Operand, filler: u32) -> Operand {
        if !sequence.has_inactive_lanes {
            return value;
        }
        self.valu(V_CNDMASK, &[Operand::constant(filler), value, ACTIVE_LANES])
    }

    /// Turns the instructions since the beginning into ones on all lanes. The caller then copies the results out, and
    /// calls [`Selector::keep_together`].
    pub(super) fn end_whole_wave(&mut self, sequence: WholeWave) {
        if !sequence.has_inactive_lanes {
            return;
        }
        let Function { insts, classes, .. } = &mut *self.function;
        for inst in insts.slice_mut(sequence.first_inst..insts.len()) {
            inst.modifiers |= Modifiers::ALL_LANES.bits();
        }
        for class in classes.iter_mut().skip(sequence.first_temp.0 as usize).filter(|class| **class == VGPR) {
            class.file = WHOLE_WAVE_FILE;
        }
    }

    /// Keeps the scheduler from putting anything into the sequence, where each would cost two changes of EXEC. The
    /// sequence dies with its last instruction, so that stays if there are several results.
    pub(super) fn keep_together(&mut self, sequence: WholeWave, results: usize) {
        let insts = &mut self.function.insts;
        if let [rest @ .., last] = insts.slice_mut(sequence.first_inst..insts.len())
            && sequence.has_inactive_lanes
        {
            rest.iter_mut().for_each(|inst| inst.traits = Traits::FEEDS_NEXT);
            last.traits.set(Traits::PURE, results == 1);
        }
    }

    /// `v_readlane` ignores EXEC, so what it finds in an inactive lane is dropped.
    fn read_lane(&mut self, value: Value, lane: Value) -> Operand {
        let value = self.operand(value);
        if !self.is_vgpr(value) {
            return self.make_register(value);
        }
        let lane = match self.shader.program.constant(lane) {
            Some(number) => Operand::constant(number & (self.chip.wave_size - 1)),
            None => self.scalar_source(lane),
        };
        let found = self.salu(V_READLANE, &[value, lane]);
        if self.are_all_lanes_active() {
            return found;
        }
        self.function.push(inst(self.chip.on_mask(S_BITCMP1), Traits::FEEDS_NEXT), &[], &[EXEC, lane]);
        self.salu(S_CSELECT, &[found, ZERO])
    }

    fn swizzle(&mut self, ir: &ir::Inst) -> Operand {
        let (value, pattern) = (self.vgpr(ir.args[0]), ir.lane_pattern());
        let dpp = match pattern {
            _ if (0..QUAD_LANES).all(|lane| pattern.source(lane) < QUAD_LANES) => {
                Dpp::quad([0, 1, 2, 3].map(|lane| pattern.source(lane)))
            }
            LanePattern::Xor(bits) if u32::from(bits) < ROW_LANES => Dpp::xor(bits.into()),
            LanePattern::Rotate { by, cluster } if u32::from(cluster) == ROW_LANES => Dpp::rotate(by.into()),
            LanePattern::Xor(bits) if u32::from(bits) < HALF_LANES => {
                let places = (0..ROW_LANES)
                    .rfold(0u64, |places, lane| places << 4 | u64::from(pattern.source(lane) % ROW_LANES));
                return self.read_other_row(value, places);
            }
            _ => {
                let lane = self.source_lane(pattern);
                return self.shuffle(ir, value, lane);
            }
        };
        self.define(with_dpp(V_MOV, dpp), VGPR, &[value])
    }

    fn source_lane(&mut self, pattern: LanePattern) -> Operand {
        let own = self.lane_id();
        match pattern {
            LanePattern::Rotate { by, cluster } => {
                let further = self.valu(V_ADD_U32, &[Operand::constant(by.into()), own]);
                self.valu(V_BFI, &[Operand::constant(u32::from(cluster).wrapping_sub(1)), further, own])
            }
            _ => self.valu(V_XOR, &[Operand::constant(pattern.source(0)), own]),
        }
    }

    /// Each lane reads in the other row of its 32 lanes. `places` has four bits for each lane of a row that say where.
    pub(super) fn read_other_row(&mut self, value: Operand, places: u64) -> Operand {
        let [low, high] = self.make_scalar_sources([places as u32, (places >> 32) as u32].map(Operand::constant));
        self.valu(V_PERMLANEX16, &[value, low.with(ZERO_IF_INACTIVE), high])
    }

    /// A `Shuffle` or a `Swizzle`, in which each lane reads `value` in its `lane`.
    fn shuffle(&mut self, ir: &ir::Inst, value: Operand, lane: Operand) -> Operand {
        let address = self.valu(V_LSHLREV, &[Operand::constant(2), lane]);
        if !crosses_halves(self.shader, ir) {
            return self.valu(DS_BPERMUTE, &[address, value]);
        }
        let all_cross = ir.op == Op::Swizzle && matches!(ir.lane_pattern(), LanePattern::Xor(_));
        let crossing = (!all_cross).then(|| self.lanes_that_cross(lane));
        let sequence = self.begin_whole_wave();
        let value = self.fill_inactive_lanes(sequence, value, 0);
        let near = crossing.map(|_| self.valu(DS_BPERMUTE, &[address, value]));
        let far = self.valu(PERMUTE_OTHER_HALF, &[address, value]);
        self.end_whole_wave(sequence);
        let result = match near.zip(crossing) {
            Some((near, crossing)) => self.valu(V_CNDMASK, &[near, far, crossing]),
            None if sequence.has_inactive_lanes => self.valu(V_MOV, &[far]),
            None => far,
        };
        self.keep_together(sequence, 1);
        result
    }

    /// The mask of the lanes whose `source` is in the other half of the wave.
    fn lanes_that_cross(&mut self, source: Operand) -> Operand {
        let own = self.lane_id();
        let difference = self.valu(V_XOR, &[source, own]);
        let half = self.valu(V_AND, &[HALF_BIT, difference]);
        self.compare(V_CMP_NE_U32, &[ZERO, half])
    }
}
