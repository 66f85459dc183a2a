//! Machine instructions to hardware instructions: registers for temps, the allocator's moves, the pseudo-instructions,
//! and the code at the start and the end.

use super::super::geometry::message;
use super::super::hazards::Counts;
use super::super::isa::*;
use super::super::state::rounding_modes;
use super::super::tessellation::control_sgpr;
use super::Emitter;
use super::control::is_pseudo;
use crate::back::machine::{Constraints, Inst, Kind, Operand};
use crate::ir::{Fence, Type};

/// The `s_setreg` operands for all 32 bits of `FLAT_SCR_LO` and `FLAT_SCR_HI`.
const FLAT_SCRATCH_HALVES: [u32; 2] = [20 | 31 << 11, 21 | 31 << 11];
/// One past the largest offset that a scratch instruction holds.
const SCRATCH_OFFSETS: u32 = 1 << 11;
const INTERPOLATIONS_TOGETHER: usize = 6;

impl Emitter<'_, '_> {
    #[inline(always)]
    pub(super) fn argument(&self, operand: &Operand) -> Argument {
        let argument = if let Some(temp) = operand.temp() {
            let class = self.function.classes[temp];
            let first = self.frame.first_codes[u32::from(class.file)];
            let whole = Argument::registers(first.wrapping_add(operand.register), class.size);
            word_index(operand).map_or(whole, |index| whole.word(index.into()))
        } else if let Some(bits) = operand.bits() {
            Argument::constant(bits)
        } else {
            match operand.register {
                Operand::NO_REGISTER => Argument::NONE,
                code::EXEC | code::LIVE_LANES | code::TEMPORARY | code::SPARE => self.mask(operand.register),
                code::FIRST_VGPR.. => Argument::registers(operand.register, 0),
                other => Argument::register(other),
            }
        };
        Argument { modifiers: operand.constraints & SOURCE_MODIFIERS, ..argument }
    }

    /// Makes `hardware` what `inst` is with its registers, each vector as one argument.
    #[inline]
    fn resolve(&self, inst: &Inst, hardware: &mut Hardware) {
        (hardware.opcode, hardware.imm, hardware.modifiers) = (Opcode::of(inst), inst.imm, modifiers(inst));
        (hardware.result, hardware.carry) = (Argument::NONE, Argument::NONE);
        hardware.sources.clear();
        for def in self.function.defs(inst) {
            let part = self.argument(def);
            if def.is(Constraints::ADJACENT) {
                hardware.result.size += part.size;
            } else if hardware.result.size == 0 {
                hardware.result = part;
            } else {
                hardware.carry = part;
            }
        }
        for operand in self.function.uses(inst) {
            let part = self.argument(operand);
            match hardware.sources.last_mut() {
                Some(vector) if operand.is(Constraints::ADJACENT) => vector.size += part.size,
                _ => _ = hardware.sources.push(part),
            }
        }
    }

    /// Lowers the instruction at `at`, and returns how many that covered. It works in `hardware`, which is too large to
    /// make anew each time, or to keep on the stack.
    #[inline]
    pub(super) fn lower(&mut self, at: u32, hardware: &mut Hardware) -> u32 {
        let inst = &self.function.insts[at];
        if cfg!(feature = "subgroups") && modifiers(inst).contains(Modifiers::ALL_LANES) != self.runs_all_lanes {
            self.switch_lanes();
        }
        match inst.kind {
            Kind::Target if Opcode::of(inst) != V_MOV || !self.is_vector_move(inst) => {}
            Kind::Entry => return 1,
            Kind::Target | Kind::Move => {
                return self.lower_moves(self.function.insts.slice(at..self.function.insts.len()));
            }
            _ => return self.lower_marker(at, inst),
        }
        if Opcode::of(inst) == INTERPOLATE {
            return self.lower_interpolations(at);
        }
        self.resolve(inst, hardware);
        match hardware.opcode {
            SAVE_EXEC => self.lower_exec_change(at, SAVE_EXEC, hardware.result),
            FLIP_EXEC | RESTORE_EXEC => self.lower_exec_change(at, hardware.opcode, hardware.source(0)),
            _ => {
                self.lower_alone(hardware);
                1
            }
        }
    }

    #[inline(never)]
    fn lower_alone(&mut self, hardware: &mut Hardware) {
        match hardware.opcode {
            opcode if opcode.format() == Format::Pseudo => self.lower_pseudo(hardware),
            opcode if opcode.format() == Format::Scratch => self.put_scratch_access(hardware),
            EXPORT if self.releases_pixels(hardware) => {
                self.finish_stores();
                self.put(hardware);
            }
            _ if hardware.modifiers.contains(Modifiers::EXACT) => {
                self.op(self.chip.on_mask(S_AND_SAVEEXEC), self.mask(code::TEMPORARY), &[self.mask(code::LIVE_LANES)]);
                self.put(hardware);
                self.mask_op(S_MOV, code::EXEC, &[self.mask(code::TEMPORARY)]);
            }
            opcode if cfg!(feature = "float64") && opcode.is(Properties::FLOAT64) => self.put_on_doubles(hardware),
            _ => self.put(hardware),
        }
    }

    /// Halves and doubles share a rounding mode. Where they are to differ, it is that of halves between instructions.
    #[inline(never)]
    fn put_on_doubles(&mut self, hardware: &Hardware) {
        // Mesa and LLVM differ on which mode rounds this conversion, so both are that of its result.
        let result = if hardware.opcode == V_CVT_F32_F64 { Type::Word } else { Type::Double };
        let [usual, wanted] = [Type::Half, result].map(|ty| rounding_modes(self.survey.float_modes, ty));
        if wanted != usual {
            self.put_word(Word::program_control(S_ROUND_MODE, wanted));
        }
        self.put(hardware);
        if wanted != usual {
            self.put_word(Word::program_control(S_ROUND_MODE, usual));
        }
    }

    /// The second half of an interpolation must wait for the first, so neighbours do all their first halves together.
    #[inline(never)]
    fn lower_interpolations(&mut self, at: u32) -> u32 {
        let function = self.function;
        // The attribute, and the registers of the result, i and j.
        let mut batch = heapless::Vec::<(u32, [u16; 3]), INTERPOLATIONS_TOGETHER>::new();
        for inst in function.insts.iter().skip(at as usize).take_while(|inst| is_pseudo(inst, INTERPOLATE)) {
            let &[result, i, j] = function.operands.slice(inst.operands()) else { break };
            let registers @ [result, i, _] = [result.register, i.register, j.register];
            let clashes = batch.iter().any(|&(_, [earlier, _, j])| result == j || result == earlier || i == earlier);
            if clashes || batch.push((inst.imm, registers)).is_err() {
                break;
            }
        }
        for opcode in [V_INTERP_P1, V_INTERP_P2] {
            for &(attribute, [result, i, j]) in &batch {
                let weight = Argument::vgpr(if opcode == V_INTERP_P1 { i } else { j }.into());
                let mut half = Hardware::new(opcode, Argument::vgpr(result.into()), &[weight]);
                half.imm = attribute;
                self.put(&half);
            }
        }
        batch.len().max(1) as u32
    }

    #[inline(never)]
    fn lower_pseudo(&mut self, hardware: &Hardware) {
        let (result, [first, second, third]) = (hardware.result, [0, 1, 2].map(|index| hardware.source(index)));
        match hardware.opcode {
            DEMOTE => {
                self.mask_op(S_ANDN2, code::LIVE_LANES, &[self.mask(code::LIVE_LANES), first]);
                self.branch(S_CBRANCH_SCC0, self.all_discarded);
            }
            BARRIER => self.barrier(Fence::from_bits_truncate(hardware.imm)),
            MESSAGE if cfg!(feature = "geometry") => self.send(hardware.imm),
            DESCRIBE_CONSTANTS => {
                self.address_of(self.constants, result, false);
                let [_, _, size, control] = super::super::raw_buffer_descriptor(0, hardware.imm);
                self.op(S_MOV, result.word(2), &[Argument::constant(size)]);
                self.op(S_MOV, result.word(3), &[Argument::constant(control)]);
            }
            ZERO_ARRAY => {
                (0..u16::from(result.size) / 2).for_each(|pair| self.clear_pair(result.code + 2 * pair));
                if result.size % 2 != 0 {
                    self.op(V_MOV, result.word(u32::from(result.size) - 1), &[Argument::constant(0)]);
                }
            }
            READ_ARRAY => {
                self.op(if second.size == 0 { V_MOV } else { V_MOVRELS }, result, &[first.word(hardware.imm)])
            }
            WRITE_ARRAY => {
                self.op(if third.size == 0 { V_MOV } else { V_MOVRELD }, first.word(hardware.imm), &[second])
            }
            PERMUTE_OTHER_HALF if cfg!(feature = "subgroups") => self.permute_other_half(result, first, second),
            _ => _ = self.function.cx.internal("a pseudo-instruction has no lowering"),
        }
    }

    /// Pixels may start once the last position is out, and must not overtake this wave's stores.
    fn releases_pixels(&self, export: &Hardware) -> bool {
        let is_last_position = export.imm >> 4 >= export::FIRST_POSITION && export.modifiers.contains(Modifiers::DONE);
        is_last_position && (self.survey.writes_memory || self.frame.scratch_bytes != 0)
    }

    /// The copy shader may start as soon as the wave says that it is done.
    fn send(&mut self, message: u32) {
        if message == message::DONE {
            self.finish_stores();
        }
        self.pending.waits.note_message();
        self.put_word(Word::program_control(S_SENDMSG, message));
    }

    fn finish_stores(&mut self) {
        self.wait_if_pending(Counts { vector: 0, ..Counts::NONE });
        let wait = self.pending.hazards.settle_stores();
        self.put_word(wait);
    }

    /// `s_barrier` waits for no memory, and the caches of the two halves of a workgroup processor are not coherent.
    fn barrier(&mut self, fence: Fence) {
        if fence.contains(Fence::SHARED) {
            self.wait_if_pending(Counts { lgkm: 0, ..Counts::NONE });
        }
        let orders_memory = fence.contains(Fence::MEMORY);
        if orders_memory && self.survey.writes_memory {
            self.finish_stores();
        } else if orders_memory {
            // Loads return in order, but may read in any.
            self.wait_if_pending(Counts { vector: 0, ..Counts::NONE });
        }
        if fence.contains(Fence::EXECUTION) {
            self.op(S_BARRIER, Argument::NONE, &[]);
        }
        if orders_memory {
            self.op(BUFFER_GL1_INV, Argument::NONE, &[]);
            self.op(BUFFER_GL0_INV, Argument::NONE, &[]);
        }
    }

    /// An access needs a register for its address; the last source is the scalar one.
    pub(super) fn put_scratch_access(&mut self, hardware: &mut Hardware) {
        let base = match (hardware.source(0).size, hardware.imm & !(SCRATCH_OFFSETS - 1)) {
            (0, 0) => code::SCRATCH_BASE,
            (0, excess) => {
                self.op(S_MOV, Argument::register(code::TEMPORARY), &[Argument::constant(excess)]);
                code::TEMPORARY
            }
            _ if hardware.source(0).is_vgpr() => code::NULL,
            _ => hardware.sources.first_mut().map_or(code::NULL, |address| core::mem::take(address).code),
        };
        hardware.imm &= SCRATCH_OFFSETS - 1;
        _ = hardware.sources.resize_default(2);
        _ = hardware.sources.push(Argument::register(base));
        self.put(hardware);
    }

    #[inline(never)]
    pub(super) fn prologue(&mut self) {
        if let Some(byte) = self.entry.lane_count_byte {
            // A field of all ones, as wide as bits 16 to 22 say.
            let (width, counts) =
                (Argument::register(code::TEMPORARY), Argument::register(control_sgpr::LANE_COUNTS as u16));
            self.op(S_LSHL, width, &[counts, Argument::constant(16 - byte * 8)]);
            self.op(S_BFE_U64, Argument::registers(code::EXEC, 2), &[Argument::constant(u32::MAX), width]);
        }
        if cfg!(feature = "geometry") && self.entry.starts_all_lanes {
            self.mask_op(S_MOV, code::EXEC, &[Argument::constant(u32::MAX)]);
        }
        if self.frame.scratch_bytes != 0 {
            let (base, address) = (
                Argument::registers((self.entry.first_user_sgpr + self.entry.scratch_address) as u16, 2),
                Argument::registers(code::TEMPORARY, 2),
            );
            self.op(S_ADD, address.word(0), &[base.word(0), Argument::register(self.entry.scratch_offset as u16)]);
            self.op(S_ADDC, address.word(1), &[base.word(1), Argument::constant(0)]);
            for (half, register) in (0..).zip(FLAT_SCRATCH_HALVES) {
                self.put_word(Word::set_register(register, code::TEMPORARY + half));
            }
            self.op(S_MOV, Argument::register(code::SCRATCH_BASE), &[Argument::constant(0)]);
        }
        if self.survey.tracks_live_lanes() {
            self.mask_op(S_MOV, code::LIVE_LANES, &[self.mask(code::EXEC)]);
        }
        if self.survey.runs_helpers {
            self.mask_op(S_WQM, code::EXEC, &[self.mask(code::EXEC)]);
        }
    }

    #[inline(never)]
    pub(super) fn epilogue(&mut self) {
        self.put_word(Word::program_control(S_ENDPGM, 0));
        if self.labels.is_wanted(self.all_discarded) {
            self.pending = Default::default();
            self.bind(self.all_discarded);
            self.mask_op(S_MOV, code::EXEC, &[Argument::constant(0)]);
            let mut nothing = Hardware::new(EXPORT, Argument::NONE, &[]);
            (nothing.imm, nothing.modifiers) = (export::NULL << 4, Modifiers::DONE | Modifiers::VALID_MASK);
            self.put(&nothing);
            self.put_word(Word::program_control(S_ENDPGM, 0));
        }
    }
}
