//! The rules that one instruction must keep, whatever the registers hold.

use anyhow::{Context, Result, bail, ensure};
use std::ops::Range;

use super::blame;
use crate::back::machine::print;
use crate::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Traits};
use crate::back::regalloc::File;

pub(super) fn check(function: &Function, files: &[File]) -> Result<()> {
    let defined = vec![None; function.classes.len() as usize];
    let mut rules = Rules { function, files, defined, has_moved: false };
    function.insts.keys().try_for_each(|at| blame(function, at, rules.instruction(&function.insts[at])))
}

/// Every operand is in one vector, most of them alone.
fn vectors(operands: &[Operand]) -> impl Iterator<Item = &[Operand]> {
    operands.chunk_by(|_, next| next.is(Constraints::ADJACENT))
}

struct Rules<'f, 'a> {
    function: &'f Function<'a>,
    files: &'f [File],
    /// The first definition of each temp.
    defined: Vec<Option<Inst>>,
    has_moved: bool,
}

impl Rules<'_, '_> {
    fn class(&self, operand: &Operand) -> Option<Class> {
        self.function.classes.get(operand.temp()?).copied()
    }

    fn units(operand: &Operand, class: Class) -> Range<u32> {
        u32::from(operand.register)..u32::from(operand.register) + u32::from(class.size)
    }

    fn overlap(&self, a: &Operand, b: &Operand) -> bool {
        let (Some(a_class), Some(b_class)) = (self.class(a), self.class(b)) else { return false };
        let (a_units, b_units) = (Self::units(a, a_class), Self::units(b, b_class));
        (a_class.file, a.is(Constraints::IN_SLOT)) == (b_class.file, b.is(Constraints::IN_SLOT))
            && a_units.start < b_units.end
            && b_units.start < a_units.end
    }

    fn instruction(&mut self, inst: &Inst) -> Result<()> {
        let (defs, uses) = (self.function.defs(inst), self.function.uses(inst));
        for operand in defs.iter().chain(uses).filter(|operand| operand.is(Constraints::TEMP)) {
            self.place(inst, operand).with_context(|| print::operand(self.function, operand))?;
        }
        if inst.kind == Kind::Move {
            self.has_moved = true;
            return self.copy(defs, uses);
        }
        ensure!(inst.kind != Kind::Entry || !self.has_moved, "a move comes before the preloaded values are defined");
        vectors(defs).chain(vectors(uses)).try_for_each(|vector| self.vector(vector))?;
        let tied = self.tie(defs, uses)?;
        for (index, def) in defs.iter().enumerate().filter(|(_, def)| def.is(Constraints::TEMP)) {
            let first = *self.defined[def.value as usize].get_or_insert(*inst);
            ensure!(first == *inst || self.recomputes(inst, &first), "%{} is defined twice", def.value);
            ensure!(!defs[..index].iter().any(|other| self.overlap(def, other)), "two definitions overlap");
        }
        for vector in vectors(defs).filter(|vector| vector.iter().any(|def| def.is(Constraints::EARLY))) {
            let mut others = uses.iter().filter(|&used| !tied.iter().any(|member| std::ptr::eq(member, used)));
            let clash = others.any(|used| vector.iter().any(|def| self.overlap(def, used)));
            ensure!(!clash, "an early definition overlaps a use");
        }
        Ok(())
    }

    /// Whether `again` is sure to give what `first` gave.
    fn recomputes(&self, again: &Inst, first: &Inst) -> bool {
        let fields = |inst: &Inst| (inst.kind, inst.traits, inst.op, inst.imm, inst.modifiers, inst.defs().len());
        let sources = self.function.uses(again);
        fields(again) == (Kind::Target, Traits::PURE, first.op, first.imm, first.modifiers, 1)
            && fields(again) == fields(first)
            && sources == self.function.uses(first)
            && sources.iter().all(|source| source.temp().is_none())
    }

    fn place(&self, inst: &Inst, operand: &Operand) -> Result<()> {
        let class = self.class(operand).context("it has no class")?;
        let file = self.files.get(usize::from(class.file)).context("its file does not exist")?;
        ensure!(operand.register != Operand::NO_REGISTER, "it has no register");
        let is_copied = inst.kind == Kind::Move || operand.is(Constraints::EDGE);
        ensure!(!(class.is_array && is_copied), "an array is moved");
        if operand.is(Constraints::IN_SLOT) {
            ensure!(is_copied, "only moves and edges can reach a slot");
            return Ok(());
        }
        let units = Self::units(operand, class);
        ensure!(units.start.is_multiple_of(class.align.into()), "it is not aligned to {}", class.align);
        ensure!(units.end <= class.ceiling.into(), "it is above its class's ceiling of {}", class.ceiling);
        let is_spare_in_reach = class.is_array || file.spare < class.ceiling;
        ensure!(is_spare_in_reach, "the spare register is above its class's ceiling of {}", class.ceiling);
        let in_spare = operand.register == file.spare && (inst.kind == Kind::Move || inst.kind.is_marker());
        ensure!(file.allocatable.contains_all(units) || in_spare, "its register is not allocatable");
        Ok(())
    }

    fn copy(&self, defs: &[Operand], uses: &[Operand]) -> Result<()> {
        let ([to], [from]) = (defs, uses) else { bail!("a move needs one definition and one use") };
        let class = self.class(to).context("a move must define a temp")?;
        if let Some(source) = self.class(from) {
            ensure!((source.file, source.size) == (class.file, class.size), "a move changes file or size");
            ensure!(!(to.is(Constraints::IN_SLOT) && from.is(Constraints::IN_SLOT)), "a move from slot to slot");
        } else {
            ensure!(from.is(Constraints::CONSTANT), "a move must read a temp or a constant");
            ensure!(!to.is(Constraints::IN_SLOT), "a move of a constant to a slot");
        }
        Ok(())
    }

    fn vector(&self, members: &[Operand]) -> Result<()> {
        let [first, _, ..] = members else { return Ok(()) };
        let file = self.class(first).context("a vector holds only temps")?.file;
        let start = u32::from(first.register);
        let mut end = start;
        for member in members {
            let class = self.class(member).context("a vector holds only temps")?;
            ensure!(class.file == file && u32::from(member.register) == end, "%{} is not adjacent", member.value);
            end += u32::from(class.size);
        }
        let align = (end - start).next_power_of_two().min(self.files[usize::from(file)].vector_align.max(1).into());
        ensure!(first.is(Constraints::FIXED) || start.is_multiple_of(align), "a vector is not aligned to {align}");
        Ok(())
    }

    /// Returns the vector of uses that is tied.
    fn tie<'o>(&self, defs: &'o [Operand], uses: &'o [Operand]) -> Result<&'o [Operand]> {
        let tied = |operands| vectors(operands).find(|vector| vector[0].is(Constraints::TIED));
        let place = |operand: &Operand| (self.class(operand).map(|class| class.file), operand.register);
        match (tied(defs), tied(uses)) {
            (None, None) => Ok(&[]),
            (Some(def), Some(used)) if place(&def[0]) == place(&used[0]) => Ok(used),
            _ => bail!("the tied operands are not in one register"),
        }
    }
}
