//! Fits operands to an instruction: exchanges them where that helps, and loads into registers those that still do not
//! fit. Recent loads are remembered, so a uniform that several instructions cannot take is loaded once.

use super::super::isa::{Form, Op, field, test};
use super::super::operand::*;
use super::Selector;
use crate::arena::Fixed;
use crate::back::machine::{Constraints, Operand};
use crate::back::select::{Reach, Recipe, Select, scatter};
use crate::ir::Value;

/// What was made further back than this is made again, since holding on to it costs a register.
const MAX_DISTANCE: u32 = 256;
/// The cache's places for steps, which come after those for loads.
const STEP_PLACES: u32 = 32;
/// How many IR instructions are searched for the next use of an operand.
const LOOKAHEAD: u32 = 24;

type Sources = Fixed<Operand, 3>;

/// What the cache holds a register for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Made {
    Load(Operand),
    /// An instruction that is not in the IR, where value numbering would have shared it.
    Step {
        op: Op,
        bits: [u32; 2],
        sources: [Operand; 2],
    },
}

impl Default for Made {
    fn default() -> Self {
        Self::Load(Operand::NONE)
    }
}

impl Recipe for Made {
    const PLACES: u32 = 32;

    fn place(self) -> u32 {
        let sum_up = |source: Operand| source.value ^ u32::from(source.register ^ source.constraints.bits()) << 7;
        match self {
            Self::Load(source) if source.space() == Space::Attribute => source.value / 4 % Self::PLACES,
            Self::Load(source) => scatter(sum_up(source), Self::PLACES),
            Self::Step { op, bits: [low, high], sources: [a, b] } => {
                let fields = [op as u32, low, high, sum_up(a), sum_up(b)];
                let sum = fields.into_iter().fold(0u32, |sum, field| sum.wrapping_mul(31).wrapping_add(field));
                Self::PLACES + scatter(sum, STEP_PLACES)
            }
        }
    }

    fn reach(self) -> Reach {
        Reach::Instructions(MAX_DISTANCE)
    }
}

impl Selector<'_, '_> {
    /// Adds an arithmetic instruction on any operands, and returns its result.
    #[inline]
    pub(super) fn compute<const N: usize>(&mut self, op: Op, bits: u64, sources: [Operand; N]) -> Operand {
        self.compute_from(op, bits, &sources)
    }

    /// The same as a step of an access, unless a recent access took that step too. The second source may be absent.
    #[inline(never)]
    pub(super) fn step(&mut self, op: Op, bits: u64, sources: [Operand; 2]) -> Operand {
        self.once(Made::Step { op, bits: [bits as u32, (bits >> 32) as u32], sources }, |this| {
            this.compute_from(op, bits, if sources[1].is_none() { &sources[..1] } else { &sources })
        })
    }

    #[inline(never)]
    fn compute_from(&mut self, op: Op, mut bits: u64, given: &[Operand]) -> Operand {
        let mut sources = Sources::default();
        let mut are_registers = true;
        for (index, &source) in (0..).zip(given) {
            sources[index] = if source.is(DEFERRED) { self.settle_modifiers(op, index, source) } else { source };
            if source == Operand::constant(0) {
                sources[index] = ZERO;
            }
            are_registers &= sources[index].is(Constraints::TEMP);
        }
        if !are_registers {
            if op.info().form.contains(Form::COMMUTES) && self.should_exchange(sources[0], sources[1]) {
                (sources[0], sources[1]) = (sources[1], sources[0]);
                bits = if op.info().form.contains(Form::COMPARES) { test::mirrored(bits) } else { bits };
            }
            self.fit_memory_operands(op, bits, &mut sources);
        }
        // A multiply-add is short only if it accumulates in place.
        if op.info().short != 0 && sources[2].is(Constraints::TEMP) {
            sources[2] = sources[2].with(Constraints::HINT);
        }
        self.pure(op, bits, sources.0.get(..given.len()).unwrap_or_default())
    }

    /// Computes the modifiers that source number `index` of `op` cannot take.
    fn settle_modifiers(&mut self, op: Op, index: u32, source: Operand) -> Operand {
        let info = op.info();
        let accepted = if Fixed(info.modifiers.sign)[index] == 0 { Constraints::empty() } else { info.accepts };
        if !source.is(DEFERRED.difference(accepted)) {
            return source;
        }
        let kept = source.constraints & (accepted & NEGATE | MINUS | HALF);
        self.register(source.without(kept)).with(kept)
    }

    fn should_exchange(&self, a: Operand, b: Operand) -> bool {
        match (a.is_constant(), a.is_near(), b.is_constant(), b.is_near()) {
            (true, _, true, _) => self.is_better_loaded(b, a),
            (_, true, _, true) => self.is_better_loaded(a, b),
            (a_is_constant, _, _, b_is_near) => a_is_constant || b_is_near,
        }
    }

    /// Of two operands that cannot both stay in memory, whether to load `a`: it is loaded already, or needed sooner.
    fn is_better_loaded(&self, a: Operand, b: Operand) -> bool {
        let [a, b] = [a, b].map(|operand| operand.without(Constraints::TARGET));
        if let Some(known) =
            [a, b].into_iter().find(|&operand| self.walk.recall(&self.out.function, Made::Load(operand)).is_some())
        {
            return known == a;
        }
        let later = (self.walk.at.0 + 1..self.program.insts.len().min(self.walk.at.0 + LOOKAHEAD)).map(Value);
        let operands = later.flat_map(|at| self.program.uses(at)).filter_map(|value| self.values.get(value));
        operands.copied().find(|&operand| operand == a || operand == b) == Some(a)
    }

    fn fit_memory_operands(&mut self, op: Op, bits: u64, sources: &mut Sources) {
        let form = op.info().form;
        let takes_memory = form.contains(Form::MEMORY);
        let constant = match (sources[1].is_constant(), sources[2].is_constant()) {
            (true, true) if self.is_better_loaded(sources[1], sources[2]) => 2,
            (true, _) => 1,
            _ => 2,
        };
        // An instruction has one address register, which `s[]` would claim.
        let takes_near = match sources[0].space() {
            Space::Shared => !self.needs_address_register(sources[constant]),
            Space::Primitive => !sources[constant].is_constant(),
            _ => !sources[0].is(HALF),
        };
        for index in 0..3 {
            let source = sources[index];
            let fits = match source.space() {
                Space::Attribute | Space::Primitive | Space::Shared => takes_memory && index == 0 && takes_near,
                Space::Constant | Space::Immediate => takes_memory && index == constant,
                _ => true,
            };
            if !fits {
                sources[index] = self.load_keeping_modifiers(source);
            }
        }
        if let Some(literal) = sources[constant].bits() {
            let modifiers = sources[constant].constraints & Constraints::TARGET;
            let end = CONSTANT_REACH << sources[constant].element_bytes_log2();
            let may_be_immediate = form.contains(Form::IMMEDIATE) && bits == 0 && !sources[0].is_near();
            sources[constant] = match self.out.constants.literal_below(literal, end) {
                Some(offset) => constant_at(0, offset).with(modifiers),
                None if may_be_immediate && modifiers.is_empty() && self.use_low_form() => sources[constant],
                None => self.load_keeping_modifiers(sources[constant]),
            };
        }
        match sources[0].space() {
            Space::Shared => sources[0] = self.within_reach(sources[0], SHARED_REACH),
            Space::Primitive => sources[0] = self.within_reach(sources[0], CONSTANT_REACH),
            _ => {}
        }
        if sources[constant].space() == Space::Constant && Fixed(op.info().fields)[constant] != field::NONE {
            sources[constant] = self.within_reach(sources[constant], CONSTANT_REACH);
        }
    }

    /// Whether a form that reaches only the lower registers may be used. The caller then must use it.
    pub(super) fn use_low_form(&mut self) -> bool {
        self.out.uses_low_registers |= self.out.may_use_low_registers;
        self.out.may_use_low_registers
    }

    fn load_keeping_modifiers(&mut self, source: Operand) -> Operand {
        self.load(source.without(Constraints::TARGET)).with(source.constraints & Constraints::TARGET)
    }

    /// A register that holds `source`, which has no modifiers.
    fn load(&mut self, source: Operand) -> Operand {
        if source.is(Constraints::TEMP) { source } else { self.find_or_make(source, Self::move_to_register) }
    }

    /// A register that holds `source`, with its modifiers applied.
    #[inline]
    pub(super) fn register(&mut self, source: Operand) -> Operand {
        if source.constraints == Constraints::TEMP { source } else { self.find_or_make(source, Self::copy) }
    }

    fn find_or_make(&mut self, source: Operand, make: impl FnOnce(&mut Self, Operand) -> Operand) -> Operand {
        // A store may have changed `s[]` since.
        if source.space() == Space::Shared {
            return make(self, source);
        }
        self.once(Made::Load(source), |this| make(this, source))
    }

    /// A register for an instruction to overwrite, or to have in a certain place. Loading it anew is never worse than
    /// the copy that a shared one would need.
    pub(super) fn own_register(&mut self, source: Operand) -> Operand {
        if source.constraints == Constraints::TEMP { source } else { self.copy(source) }
    }

    /// A new register that holds `source`, with its modifiers applied.
    #[inline(never)]
    pub(super) fn copy(&mut self, source: Operand) -> Operand {
        if !source.is(DEFERRED) {
            return self.move_to_register(source);
        }
        let source = if source.space() == Space::Attribute { source } else { self.load_keeping_modifiers(source) };
        if source.is(INVERT) {
            self.pure(Op::Or, 0, &[source, ZERO])
        } else {
            self.pure(Op::FloatToFloat, 0, &[source])
        }
    }

    /// `source` with a further modifier, which costs nothing unless floats and bits get mixed.
    pub(super) fn modified(&mut self, source: Operand, modifier: Constraints) -> Operand {
        let family = if modifier == INVERT { INVERT } else { NEGATE | ABSOLUTE };
        let is_mixed = source.is(DEFERRED.difference(family)) || source.space() == Space::Immediate;
        let source = if is_mixed { self.register(source) } else { source };
        if modifier == ABSOLUTE { source.without(NEGATE).with(ABSOLUTE) } else { source.flip(modifier) }
    }
}
