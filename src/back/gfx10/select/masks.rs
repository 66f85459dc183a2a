//! Booleans cross joins as lane masks.
//!
//! A mask is one value for the whole wave, so a phi of masks can only choose between the ways that the wave takes.
//! Where lanes part, each way therefore brings its mask with the other lanes cleared, and the join unites them. An arm
//! that the wave may skip has a phi with a preset for that case, and a loop gathers the lanes as they leave.

use super::*;
use crate::back::select::live_phis;

/// How many instructions before a test its opposite is looked for.
const OPPOSITE_REACH: u32 = 3;

/// What one arm of a divergent `If` gives a boolean phi.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Share {
    Constant(bool),
    /// A value from before the `If`.
    Outer(Value),
    Inner(Value),
}

fn mask_constant(holds: bool) -> Operand {
    if holds { ALL_ONES } else { ZERO }
}

impl Selector<'_, '_> {
    /// A test whose opposite has just been made needs no mask of its own, where that may be inverted.
    pub(super) fn opposite_mask(&self, test: Value) -> Option<Operand> {
        let program = &self.shader.program;
        program[test].op.negation()?;
        let before = (test.0.saturating_sub(OPPOSITE_REACH)..test.0).rev().map(Value);
        let mut in_block = before.take_while(|&at| !program[at].op.is(ir::Traits::MARKER));
        let opposite = in_block.find(|&at| program[at].op != Op::Not && program.are_opposite(at, test))?;
        self.values[opposite].temp().map(Operand::of)
    }

    /// Whether `mask` is known to be clear in the lanes that are not active.
    fn is_confined(&self, mask: Operand) -> bool {
        let since = self.constructs.last().map_or(Temp(0), |construct| construct.same_lanes_since);
        mask == EXEC || mask.temp().is_some_and(|temp| temp >= since && self.confined.contains(temp))
    }

    /// Notes that the result of `opcode` is clear in inactive lanes, if its sources make it so.
    pub(super) fn track_confinement(&mut self, opcode: Opcode, sources: &[Operand], result: Operand) {
        let &[a, b] = sources else { return };
        let is_confined = match opcode {
            S_AND => self.is_confined(a) || self.is_confined(b),
            S_ANDN2 => self.is_confined(a),
            S_OR | S_XOR => self.is_confined(a) && self.is_confined(b),
            _ => false,
        };
        if is_confined {
            self.confined.insert(Temp(result.value));
        }
    }

    /// The lanes of `lanes` in which `condition` is `wanted`.
    fn lanes_where(&mut self, lanes: Operand, condition: Value, wanted: bool) -> Operand {
        let (mask, inverted) = self.mask_of(condition);
        match (mask.bits(), inverted == wanted) {
            (Some(bits), is_negated) if (bits != 0) == is_negated => ZERO,
            (Some(_), _) => lanes,
            (None, false) if lanes == EXEC && self.is_confined(mask) => mask,
            (None, false) => self.mask_op(S_AND, &[lanes, mask]),
            (None, true) => self.mask_op(S_ANDN2, &[lanes, mask]),
        }
    }

    fn unite(&mut self, a: Operand, b: Operand) -> Operand {
        match (a, b) {
            (ZERO, EXEC) => self.mask_op(S_MOV, &[EXEC]),
            (ZERO, other) | (other, ZERO) => other,
            _ => self.mask_op(S_OR, &[a, b]),
        }
    }

    /// What has been gathered for `phi` so far.
    fn gathered(&self, phi: Value) -> Operand {
        self.values[phi].temp().map_or(ZERO, Operand::of)
    }

    fn gather(&mut self, phi: Value, lanes: Operand) {
        let all = self.unite(self.gathered(phi), lanes);
        self.values[phi] = if all.temp().is_some() { all } else { self.mask_op(S_MOV, &[all]) };
    }

    /// What each arm of the `If` at `opening` gives `phi`.
    fn shares_of(&self, phi: Value, opening: Value) -> [Share; 2] {
        let program = &self.shader.program;
        let (condition, [first, second, _]) = (program[opening].condition(), program[phi].args);
        [(first, true), (second, false)].map(|(value, is_first)| match program.constant(value) {
            Some(bit) => Share::Constant(bit != 0),
            None if value == condition => Share::Constant(is_first),
            None if program.are_opposite(value, condition) => Share::Constant(!is_first),
            None if value < opening => Share::Outer(value),
            None => Share::Inner(value),
        })
    }

    /// Comes before each marker of a divergent construct.
    pub(super) fn prepare_masks(&mut self, kind: Kind) {
        let (shader, at) = (self.shader, self.walk.at);
        let join = match kind {
            Kind::If => shader.program[shader.program[at].arm_end()].arm_end(),
            Kind::Loop => shader.program[at].arm_end(),
            Kind::EndLoop => at,
            _ => return,
        };
        for phi in live_phis(shader, join).filter(|&phi| shader.program[phi].ty() == Type::Bool) {
            if kind == Kind::If {
                self.gather_outer_shares(phi);
                continue;
            }
            // What has been gathered goes round the loop in a phi of its own.
            self.walk.add_edge(self.gathered(phi));
            if kind == Kind::Loop {
                self.values[phi] = self.phi(self.chip.mask());
            }
        }
    }

    /// Before its `If`: gathers the lanes of `phi` that no machine phi will bring.
    fn gather_outer_shares(&mut self, phi: Value) {
        let (shares, condition) = (self.shares_of(phi, self.walk.at), self.shader.program[self.walk.at].condition());
        let has_phi = shares.iter().any(|share| matches!(share, Share::Inner(_)));
        for (share, is_first) in shares.into_iter().zip([true, false]) {
            let lanes = match share {
                Share::Outer(value) => self.operand(value),
                Share::Constant(holds) if !has_phi => mask_constant(holds),
                _ => continue,
            };
            let lanes = self.lanes_where(lanes, condition, is_first);
            self.gather(phi, lanes);
        }
    }

    /// Adds what leaves the arm that ends at a marker of `kind`. `phi` has a machine phi for each inner share.
    pub(super) fn add_shares(&mut self, phi: Value, kind: Kind) {
        let program = &self.shader.program;
        let join = if kind == Kind::Else { program[self.walk.at].arm_end() } else { self.walk.at };
        let [first, second] = self.shares_of(phi, program[join].opening());
        for (arm_end, share, other) in [(Kind::Else, first, second), (Kind::EndIf, second, first)] {
            let Share::Inner(value) = share else { continue };
            let preset = other == Share::Constant(true);
            let source = if kind != arm_end {
                mask_constant(preset).with(Constraints::PRESET)
            } else if preset {
                let mask = self.operand(value);
                self.mask_op(S_ORN2, &[mask, EXEC])
            } else {
                self.lanes_where(EXEC, value, true)
            };
            self.walk.add_edge(source);
        }
    }

    /// At a `BreakIf`: adds the lanes in which `phi` is true, should the wave leave here.
    pub(super) fn add_leaving_lanes(&mut self, phi: Value, value: Value) {
        let (condition, mut lanes) = (self.shader.program[self.walk.at].condition(), ZERO);
        let some_stay = self.shader.is_divergent(condition);
        if self.shader.program.constant(value) != Some(0) {
            let leaving = if some_stay { self.lanes_where(EXEC, condition, true) } else { EXEC };
            lanes = if value == condition { leaving } else { self.lanes_where(leaving, value, true) };
        }
        let all = self.unite(self.gathered(phi), lanes);
        self.walk.add_edge(all);
        if some_stay {
            self.values[phi] = all;
        }
    }

    pub(super) fn add_mask_phis(&mut self, phi: Value) {
        let program = &self.shader.program;
        if program[phi].op == Op::ExitPhi {
            self.values[phi] = self.phi(self.chip.mask());
            return;
        }
        let shares = self.shares_of(phi, program[self.walk.at].opening());
        for _ in shares.iter().filter(|share| matches!(share, Share::Inner(_))) {
            let part = self.phi(self.chip.mask());
            self.shares.push((phi, part));
            if !shares.contains(&Share::Constant(true)) {
                self.confined.insert(Temp(part.value));
            }
        }
    }

    /// After a marker: unites its machine phis with what was gathered before.
    pub(super) fn unite_shares(&mut self) {
        while let Some((phi, part)) = self.shares.pop() {
            self.gather(phi, part);
        }
    }
}
