//! Reads SGPRs and literals directly, where selection copied them to a VGPR.
//!
//! Selection gives vector instructions only VGPRs and inline constants, so it need not know the rules, which are these.
//! The *constant bus* brings an instruction two scalar values: distinct SGPRs, one literal, a mask. DPP gets none, and
//! SDWA no literal. In the short encodings only source 0 can be scalar, so any other costs a swap or a word.
//!
//! The first sweep makes the folds that cost nothing. The second grows instructions, but only for copies that then have
//! no use left. Where an instruction has more candidates than bus, those with the fewest uses go first, as they are the
//! likeliest to vanish.

use super::isa::*;
use crate::arena::{Result, Table, Vec};
use crate::back::machine::{Function, Inst, Kind, Operand, Temp};

#[derive(Clone, Copy, Default)]
struct Copied {
    /// The scalar that the temp is a copy of, if it is one.
    source: Operand,
    /// How many of its uses could be folded by growing.
    growable: u32,
}

struct Folder<'a, 'f> {
    function: &'f mut Function<'a>,
    copies: Table<'a, Temp, Copied>,
}

/// How many scalar values `inst` may read.
fn bus_width(inst: &Inst) -> usize {
    match Opcode::of(inst) {
        _ if inst.kind != Kind::Target || modifiers(inst).contains(Modifiers::DPP) => 0,
        V_READFIRSTLANE | V_READLANE | V_WRITELANE | V_PERMLANEX16 | V_MOVRELS => 0,
        // Its sources are vectors, which selection has placed.
        opcode if opcode.is(Properties::DOUBLES) => 0,
        opcode if opcode.is_valu() => 2,
        _ => 0,
    }
}

/// Whether `inst` can name the constant `bits`, and would read what a register with those bits gives.
fn takes_constant(inst: &Inst, sources: &[Operand], bits: u32) -> bool {
    let opcode = Opcode::of(inst);
    let reads_high_half = || sources.iter().any(|source| source.is(FROM_HIGH));
    match inline_constant(bits) {
        None if modifiers(inst).contains(Modifiers::PARTS) => false,
        _ if !opcode.is(Properties::HALVES) => true,
        Some(number) => number < code::FIRST_FLOAT,
        // LLVM reads only 16 bits of such a literal, even for a word.
        None if matches!(opcode, V_FMA_MIX_F32 | V_FMA_MIXLO_F16 | V_FMA_MIXHI_F16) => false,
        None => !opcode.has_short_form() || !reads_high_half(),
    }
}

/// Removes the copies that have no use left. Inlined, its tables would stay on the stack through allocation.
#[inline(never)]
pub fn fold(function: &mut Function) -> Result {
    let cx = function.cx;
    let copies = Table::filled(cx, function.classes.len(), Copied::default());
    let mut folder = Folder { function, copies };
    let mut worth_growing = Vec::new(cx);
    for at in folder.function.insts.keys() {
        cx.spend(1)?;
        let inst = &folder.function.insts[at];
        let is_move = Opcode::of(inst) == V_MOV;
        if folder.reads_copy(inst) && folder.fold_into(at, false) {
            worth_growing.push(at);
        }
        if is_move {
            folder.note_copy(at);
        }
    }
    for &at in worth_growing.iter() {
        cx.spend(1)?;
        folder.fold_into(at, true);
    }
    Ok(())
}

impl Folder<'_, '_> {
    fn is_vgpr(&self, operand: &Operand) -> bool {
        operand.temp().is_some_and(|temp| self.function.classes[temp].file != SCALAR_FILE)
    }

    fn reads_copy(&self, inst: &Inst) -> bool {
        let is_copy = |temp| self.copies.get(temp).is_some_and(|copy| !copy.source.is_none());
        Opcode::of(inst).is_valu() && self.function.uses(inst).iter().filter_map(Operand::temp).any(is_copy)
    }

    fn note_copy(&mut self, at: u32) {
        let inst = &self.function.insts[at];
        if inst.modifiers == 0
            && let [copy, source] = self.function.operands.slice(inst.operands())
            && let (Some(copy), false) = (copy.temp(), self.is_vgpr(source))
        {
            self.copies[copy] = Copied { source: *source, growable: 0 };
        }
    }

    /// Whether the bus has room for `scalar` beside what `inst` reads already.
    fn bus_takes(&self, inst: &Inst, scalar: Operand) -> bool {
        let on_bus = |operand: &Operand| !self.is_vgpr(operand) && !is_inline(operand);
        let identity =
            |operand: &Operand| (operand.bits().is_some(), operand.value, operand.register, word_index(operand));
        let mut values = heapless::Vec::<_, 4>::new();
        for value in self.function.uses(inst).iter().chain([&scalar]).filter(|operand| on_bus(operand)).map(identity) {
            if !values.contains(&value) && values.push(value).is_err() {
                return false;
            }
        }
        values.len() <= bus_width(inst) && values.iter().filter(|(is_literal, ..)| *is_literal).count() <= 1
    }

    /// Makes the constant `copy`, which only `user` reads, on the scalar unit if the bus has room for an SGPR.
    fn move_to_sgpr(&mut self, user: &Inst, copy: Temp) {
        self.function.classes[copy] = SGPR;
        if self.bus_takes(user, Operand::of(copy)) {
            self.function.insts[self.function.temps[copy].position].op = S_MOV as u16;
            self.copies[copy] = Copied::default();
        } else {
            self.function.classes[copy] = VGPR;
        }
    }

    /// Returns whether a fold was left that growing would allow.
    #[inline]
    fn fold_into(&mut self, at: u32, may_grow: bool) -> bool {
        let inst = self.function.insts[at];
        let (mut candidates, mut count) = ([Temp::NONE; 3], 0);
        for (candidate, operand) in candidates.iter_mut().zip(self.function.uses(&inst)) {
            if let Some(copy) = operand.temp().filter(|&temp| !self.copies[temp].source.is_none()) {
                (*candidate, count) = (copy, count + 1);
            }
        }
        if count == 0 || bus_width(&inst) == 0 {
            return false;
        }
        let mut left_one = false;
        while let Some(copy) = self.least_used(candidates, count) {
            candidates = candidates.map(|other| if other == copy { Temp::NONE } else { other });
            left_one |= self.fold_copy(at, copy, may_grow);
        }
        left_one
    }

    /// `count` is how many candidates there were at first.
    #[inline]
    fn least_used(&self, [a, b, c]: [Temp; 3], count: u32) -> Option<Temp> {
        if count == 1 {
            return Some(a.min(b).min(c)).filter(|only| only.is_some());
        }
        [a, b, c].into_iter().filter(|copy| copy.is_some()).min_by_key(|&copy| self.function.temps[copy].uses)
    }

    fn fold_copy(&mut self, at: u32, copy: Temp, may_grow: bool) -> bool {
        let (inst, Copied { source, growable }) = (self.function.insts[at], self.copies[copy]);
        // A bit for each source that is the copy, and for each that is no VGPR.
        let (mut reads, mut scalars, mut is_modified) = (0u32, 0u32, inst.modifiers != 0);
        for (index, operand) in self.function.uses(&inst).iter().take(3).enumerate() {
            reads |= u32::from(operand.temp() == Some(copy)) << index;
            scalars |= u32::from(!self.is_vgpr(operand)) << index;
            is_modified |= operand.is(SOURCE_MODIFIERS);
        }
        let is_readable = source.bits().is_none_or(|bits| takes_constant(&inst, self.function.uses(&inst), bits));
        let (first, count) = (inst.uses().start, (reads & 1) + (reads >> 1 & 1) + (reads >> 2));
        if !is_readable || scalars != 0 && !self.bus_takes(&inst, source) {
            if source.bits().is_some() && self.function.temps[copy].uses == count {
                self.move_to_sgpr(&inst, copy);
            }
            return false;
        }
        let is_short = Opcode::of(&inst).has_short_form() && !is_modified;
        if is_short && reads & 0b10 != 0 {
            match Opcode::of(&inst).reversed().filter(|_| (scalars | reads) & 1 == 0) {
                Some(reversed) => {
                    self.function.insts[at].op = reversed as u16;
                    let operands = &mut self.function.operands;
                    (operands[first], operands[first + 1]) = (operands[first + 1], operands[first]);
                }
                None if !may_grow => {
                    self.copies[copy].growable += count;
                    return true;
                }
                None if growable < self.function.temps[copy].uses => return false,
                None => {}
            }
        }
        for operand in self.function.operands.slice_mut(inst.uses()) {
            if operand.temp() == Some(copy) {
                *operand = source.with(operand.constraints & SOURCE_MODIFIERS);
            }
        }
        self.function.temps[copy].uses -= count;
        if let Some(scalar) = source.temp() {
            self.function.temps[scalar].uses += count;
        }
        if self.function.temps[copy].uses == 0 {
            self.function.remove(self.function.temps[copy].position);
        }
        false
    }
}
