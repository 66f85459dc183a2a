//! Machine code before it is encoded, in a form that all targets share.
//!
//! It is SSA in a flat stream with the IR's control-flow markers. The opcodes are the target's and opaque here; what the
//! scheduler and the register allocator need to know is in each instruction's traits and its operands' constraints.
//!
//! There are no phi instructions. A marker lists the values that leave along its edge, and the marker where edges meet
//! defines the phis, all as [`Constraints::EDGE`] operands in matching order:
//!
//! | Marker | Uses | Defines |
//! |---|---|---|
//! | `If` | the condition, if it is a temp | |
//! | `Else` | the values from the first arm | |
//! | `EndIf` | the values from the second arm | the phis |
//! | `Loop` | the first values | the loop's phis |
//! | `BreakIf` | the exit values, then the condition if it is a temp | |
//! | `EndLoop` | the values for the next round | the exit phis |

mod operand;
#[cfg(feature = "std")]
pub mod print;

pub use operand::{Class, Constraints, Operand, Temp};

use crate::api::Origin;
use crate::arena::{Context, Result, Runs, Table, Vec};
use bitflags::bitflags;
use core::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// One of the target's own.
    #[default]
    Target,
    /// Emits nothing, and defines the values that the hardware preloads.
    Entry,
    /// From the allocator: a copy to a register from a register, slot or constant, or to a slot from a register.
    /// Where a class is larger than its alignment, the two registers may overlap.
    Move,
    If,
    Else,
    EndIf,
    Loop,
    BreakIf,
    EndLoop,
}

impl Kind {
    pub fn is_marker(self) -> bool {
        self as u8 >= Kind::If as u8
    }

    /// A scope is an arm or a loop.
    pub fn begins_scope(self) -> bool {
        matches!(self, Kind::If | Kind::Else | Kind::Loop)
    }

    pub fn ends_scope(self) -> bool {
        matches!(self, Kind::Else | Kind::EndIf | Kind::EndLoop)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// On a marker: lanes may take different ways through its construct.
        const DIVERGENT = 1 << 0;
        /// It is not needed if its results are unused.
        const PURE = 1 << 1;
        /// It sets state outside the allocator's view for the next instruction, and lives or dies with that one.
        const FEEDS_NEXT = 1 << 2;
        /// It reads memory that may be written, so it stays behind every instruction with an effect.
        const READS = 1 << 3;
        /// It changes the active lanes or other state that instructions read unseen, or waits for other waves: nothing
        /// moves across it.
        const FENCE = 1 << 4;
        /// It loads what other loads need, and so goes before them.
        const DESCRIPTOR_LOAD = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inst {
    pub kind: Kind,
    pub traits: Traits,
    /// These three are the target's to use.
    pub op: u16,
    pub imm: u32,
    pub modifiers: u32,
    /// Where the operands are in the pool: the definitions, then the uses.
    first: u32,
    def_count: u16,
    use_count: u16,
}

impl Inst {
    /// Without operands until [`Function::push`] gives it some.
    pub fn new(kind: Kind, op: u16, traits: Traits) -> Self {
        Self { kind, op, traits, ..Self::default() }
    }

    #[inline]
    pub fn defs(&self) -> Range<u32> {
        self.first..self.first + u32::from(self.def_count)
    }

    #[inline]
    pub fn uses(&self) -> Range<u32> {
        self.defs().end..self.operands().end
    }

    #[inline]
    pub fn operands(&self) -> Range<u32> {
        self.first..self.first + u32::from(self.def_count) + u32::from(self.use_count)
    }

    /// What dead code leaves in the stream, until the scheduler closes it up.
    const GAP: Self = Self {
        kind: Kind::Target,
        traits: Traits::PURE,
        op: 0,
        imm: 0,
        modifiers: 0,
        first: 0,
        def_count: 0,
        use_count: 0,
    };

    pub fn is_gap(&self) -> bool {
        self.def_count == 0 && self.traits == Traits::PURE
    }

    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }
}

#[derive(Clone, Copy, Default)]
pub struct TempInfo {
    /// The length of the stream when it was made, which is the position of its definition if that came next.
    pub position: u32,
    /// How many operands use it.
    pub uses: u32,
}

pub struct Function<'a> {
    pub cx: &'a Context<'a>,
    pub insts: Vec<'a, Inst>,
    /// Instructions point into the pool, so reordering them moves no operand.
    pub operands: Vec<'a, Operand>,
    pub classes: Table<'a, Temp, Class>,
    /// Kept current as instructions come and go, until the scheduler takes it.
    pub temps: Table<'a, Temp, TempInfo>,
    gaps: u32,
    /// If there is to be a source map: where the instructions came from, by their operands' places, which never change.
    pub origins: Runs<'a, Origin>,
    #[cfg(feature = "std")]
    pub names: &'static print::Names,
}

impl<'a> Function<'a> {
    /// `expected` is a guess at the number of instructions.
    pub fn new(cx: &'a Context<'a>, expected: u32) -> Self {
        Self {
            cx,
            insts: Vec::with_capacity(cx, expected),
            operands: Vec::with_capacity(cx, expected * 3),
            classes: Table::with_capacity(cx, expected),
            temps: Table::with_capacity(cx, expected),
            gaps: 0,
            origins: Runs::new(cx),
            #[cfg(feature = "std")]
            names: &print::Names::NUMBERS,
        }
    }

    /// Says where the instructions that are made from now on come from.
    pub fn set_origin(&mut self, origin: Origin) {
        // A spare operand keeps the earlier instructions apart, even one that has none.
        self.operands.push(Operand::NONE);
        self.origins.set_from(self.operands.len(), origin);
    }

    pub fn origin(&self, inst: &Inst) -> Origin {
        self.origins.at(inst.first)
    }

    /// A new value of `class`, as an operand.
    #[inline]
    pub fn temp(&mut self, class: Class) -> Operand {
        self.temps.push(TempInfo { position: self.insts.len(), uses: 0 });
        Operand::of(self.classes.push(class))
    }

    /// Gives `inst` its operands, without adding it to the stream.
    #[inline(always)]
    pub fn with_operands(&mut self, inst: Inst, defs: &[Operand], uses: &[Operand]) -> Inst {
        let (first, counts) = (self.operands.len(), (u16::try_from(defs.len()), u16::try_from(uses.len())));
        let (Ok(def_count), Ok(use_count)) = counts else {
            self.cx.over_limit("too many values meet at one join", u16::MAX.into());
            return inst;
        };
        self.operands.push_few([defs, uses]);
        Inst { first, def_count, use_count, ..inst }
    }

    /// A copy of `inst` with operands of its own, not yet in the stream.
    pub fn duplicate(&mut self, inst: &Inst) -> Inst {
        let first = self.operands.len();
        inst.operands().for_each(|index| _ = self.operands.push(self.operands[index]));
        Inst { first, ..*inst }
    }

    /// Appends an instruction and returns its position.
    pub fn push(&mut self, inst: Inst, defs: &[Operand], uses: &[Operand]) -> u32 {
        let inst = self.with_operands(inst, defs, uses);
        for used in uses {
            if let Some(info) = used.temp().and_then(|temp| self.temps.get_mut(temp)) {
                info.uses += 1;
            }
        }
        self.insts.push(inst)
    }

    #[inline]
    pub fn defs(&self, inst: &Inst) -> &[Operand] {
        self.operands.slice(inst.defs())
    }

    #[inline]
    pub fn uses(&self, inst: &Inst) -> &[Operand] {
        self.operands.slice(inst.uses())
    }

    /// The position that [`TempInfo`] gives for `operand`, if that is a temp.
    pub fn definition(&self, operand: Operand) -> Option<u32> {
        Some(self.temps.get(operand.temp()?)?.position)
    }

    /// The instructions that are not gaps.
    pub fn live_count(&self) -> u32 {
        self.insts.len().saturating_sub(self.gaps)
    }

    /// Leaves a gap in place of the instruction at `position`.
    pub fn remove(&mut self, position: u32) {
        let inst = core::mem::replace(&mut self.insts[position], Inst::GAP);
        for temp in self.operands.slice(inst.uses()).iter().filter_map(Operand::temp) {
            self.temps[temp].uses = self.temps[temp].uses.wrapping_sub(1);
        }
        self.gaps += 1;
    }

    pub fn close_gaps(&mut self) {
        if core::mem::take(&mut self.gaps) != 0 {
            self.insts.retain(|inst| !inst.is_gap());
        }
    }

    /// Puts the instructions in a new order, without gaps. `positions` are their present ones.
    pub fn reorder(&mut self, positions: impl Iterator<Item = u32>) {
        let mut insts = Vec::with_capacity(self.cx, self.live_count());
        positions.for_each(|position| _ = insts.push(self.insts[position]));
        (self.insts, self.gaps) = (insts, 0);
    }

    /// Removes the pure instructions whose results are unused.
    #[inline(never)]
    pub fn remove_dead(&mut self) -> Result {
        self.cx.spend(self.insts.len() / 2)?;
        let mut is_dead = false;
        for position in self.insts.keys().rev() {
            let inst = &self.insts[position];
            if !inst.is(Traits::FEEDS_NEXT) {
                let is_unused = |def: &Operand| def.temp().is_none_or(|temp| self.temps[temp].uses == 0);
                is_dead = inst.is(Traits::PURE) && self.defs(inst).iter().all(is_unused);
            }
            if is_dead {
                self.remove(position);
            }
        }
        Ok(())
    }
}
