//! Reads SGPRs and literals directly, where selection copied them to a VGPR.
//!
//! Selection gives vector instructions only VGPRs and inline constants, so it need not know the rules, which are these.
//! The *constant bus* brings an instruction two scalar values: distinct SGPRs, one literal, a mask. The 64-bit shifts
//! get one, and DPP none. In the short encodings only source 0 can be scalar, so any other costs a swap or a word.
//!
//! The first sweep makes the folds that cost nothing. The second grows instructions, but only for copies that then have
//! no use left. Where an instruction has more candidates than bus, those with the fewest uses go first, as they are the
//! likeliest to vanish.

use super::isa::*;
use crate::arena::{Result, Table};
use crate::machine::{Function, Inst, Kind, Operand, Temp};

#[derive(Clone, Copy, Default)]
struct Copied {
    /// The scalar that the temp is a copy of, if it is one.
    source: Operand,
    /// How many of its uses could be folded by growing.
    growable: u32,
}

struct Folder<'a, 'f> {
    function: &'f mut Function<'a>,
    use_counts: &'f mut Table<'a, Temp, u32>,
    copies: Table<'a, Temp, Copied>,
}

/// How many scalar values `inst` may read.
fn bus_width(inst: &Inst) -> usize {
    match Opcode::of(inst) {
        _ if inst.kind != Kind::Target || modifiers(inst).contains(Modifiers::DPP) => 0,
        V_READFIRSTLANE | V_READLANE | V_MOVRELS => 0,
        V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64 => 1,
        opcode if opcode.is_valu() => 2,
        _ => 0,
    }
}

/// `use_counts` is kept up to date; the copies that reach zero are left for [`Function::remove_dead`].
#[inline(never)]
pub fn fold<'a>(function: &mut Function<'a>, use_counts: &mut Table<'a, Temp, u32>) -> Result {
    let cx = function.cx;
    let copies = Table::filled(cx, function.classes.len(), Copied::default());
    let mut folder = Folder { function, use_counts, copies };
    let mut worth_growing = false;
    for at in folder.function.insts.keys() {
        cx.spend(1)?;
        worth_growing |= folder.fold_into(at, false);
        folder.note_copy(at);
    }
    for at in folder.function.insts.keys().filter(|_| worth_growing) {
        cx.spend(1)?;
        folder.fold_into(at, true);
    }
    Ok(())
}

impl Folder<'_, '_> {
    fn is_vgpr(&self, operand: &Operand) -> bool {
        operand.temp().is_some_and(|temp| self.function.classes[temp].file == VECTOR_FILE)
    }

    fn note_copy(&mut self, at: u32) {
        let inst = &self.function.insts[at];
        if let (V_MOV, 0, [copy], [source]) =
            (Opcode::of(inst), inst.modifiers, self.function.defs(inst), self.function.uses(inst))
            && let (Some(copy), false) = (copy.temp(), self.is_vgpr(source))
        {
            self.copies[copy].source = *source;
        }
    }

    fn source_of(&self, operand: &Operand) -> Option<Operand> {
        let source = self.copies[operand.temp()?].source;
        (!source.is_none()).then_some(source)
    }

    /// Whether the bus has room for `scalar` beside what `inst` reads already.
    fn bus_takes(&self, inst: &Inst, scalar: Operand) -> bool {
        let on_bus = |operand: &Operand| !self.is_vgpr(operand) && operand.bits().and_then(inline_constant).is_none();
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

    /// Whether `inst` needs the long encoding as it stands.
    fn is_long(&self, inst: &Inst) -> bool {
        let uses = self.function.uses(inst);
        Opcode::of(inst).format() == Format::Vop3
            || inst.modifiers != 0
            || uses.iter().any(|operand| operand.is(NEGATED | ABSOLUTE))
            || uses.get(1).is_some_and(|second| !self.is_vgpr(second))
    }

    /// Returns whether a fold was left that growing would allow.
    fn fold_into(&mut self, at: u32, may_grow: bool) -> bool {
        let inst = self.function.insts[at];
        if bus_width(&inst) == 0 {
            return false;
        }
        let mut candidates = [Temp::NONE; 3];
        for (candidate, operand) in candidates.iter_mut().zip(self.function.uses(&inst)) {
            *candidate = operand.temp().filter(|_| self.source_of(operand).is_some()).unwrap_or_default();
        }
        let mut left_one = false;
        while let Some(copy) =
            candidates.iter().copied().filter(|copy| copy.is_some()).min_by_key(|&copy| self.use_counts[copy])
        {
            candidates = candidates.map(|other| if other == copy { Temp::NONE } else { other });
            left_one |= self.fold_copy(at, copy, may_grow);
        }
        left_one
    }

    fn fold_copy(&mut self, at: u32, copy: Temp, may_grow: bool) -> bool {
        let (inst, Copied { source, growable }) = (self.function.insts[at], self.copies[copy]);
        if !self.bus_takes(&inst, source) {
            return false;
        }
        let first = inst.uses().start;
        let reads_copy = |operand: &Operand| operand.temp() == Some(copy);
        let reads = self.function.uses(&inst).iter().filter(|operand| reads_copy(operand)).count() as u32;
        if !self.is_long(&inst) && self.function.uses(&inst).get(1).is_some_and(reads_copy) {
            let other = self.function.operands[first];
            match Opcode::of(&inst).reversed().filter(|_| self.is_vgpr(&other) && !reads_copy(&other)) {
                Some(reversed) => {
                    self.function.insts[at].op = reversed.0;
                    self.function.operands[first] = self.function.operands[first + 1];
                    self.function.operands[first + 1] = other;
                }
                None if !may_grow => {
                    self.copies[copy].growable += reads;
                    return true;
                }
                None if growable < self.use_counts[copy] => return false,
                None => {}
            }
        }
        for operand in self.function.operands.slice_mut(inst.uses()).iter_mut().filter(|operand| reads_copy(operand)) {
            *operand = source.with(operand.constraints & (NEGATED | ABSOLUTE));
        }
        self.use_counts[copy] -= reads;
        if let Some(scalar) = source.temp() {
            self.use_counts[scalar] += reads;
        }
        false
    }
}
