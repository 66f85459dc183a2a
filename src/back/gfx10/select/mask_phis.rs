//! Booleans cross joins as lane masks.
//!
//! A mask is one value for the whole wave, so a phi of masks can only choose between the ways that the wave takes.
//! Where lanes part, each way therefore brings its mask with the other lanes cleared, and the join unites them. An arm
//! that the wave may skip has a phi with a preset for that case, and a loop accumulates the lanes as they leave.

use super::*;
use crate::back::select::live_phis;

/// What one arm of a divergent `If` gives a boolean phi.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Incoming {
    Constant(bool),
    /// A value from before the `If`.
    Outer(Value),
    Inner(Value),
}

fn mask_constant(holds: bool) -> Operand {
    if holds { ALL_ONES } else { ZERO }
}

impl Selector<'_, '_> {
    /// Whether `mask` is known to be clear in the lanes that are not active.
    fn is_masked_by_exec(&self, mask: Operand) -> bool {
        let since = self.constructs.last().map_or(Temp(0), |construct| construct.same_lanes_since);
        mask == EXEC || mask.temp().is_some_and(|temp| temp >= since && self.masked_by_exec.contains(temp))
    }

    /// Notes that the result of `opcode` is clear in inactive lanes, if its sources make it so.
    pub(super) fn track_exec_masking(&mut self, opcode: Opcode, sources: &[Operand], result: Operand) {
        let &[a, b] = sources else { return };
        let is_masked_by_exec = match opcode {
            S_AND => self.is_masked_by_exec(a) || self.is_masked_by_exec(b),
            S_ANDN2 => self.is_masked_by_exec(a),
            S_OR | S_XOR => self.is_masked_by_exec(a) && self.is_masked_by_exec(b),
            _ => false,
        };
        if is_masked_by_exec {
            self.masked_by_exec.insert(Temp(result.value));
        }
    }

    /// The lanes of `lanes` in which `condition` is `wanted`.
    fn lanes_where(&mut self, lanes: Operand, condition: Value, wanted: bool) -> Operand {
        let (mask, inverted) = self.mask_of(condition);
        match (mask.bits(), inverted == wanted) {
            (Some(bits), is_negated) if (bits != 0) == is_negated => ZERO,
            (Some(_), _) => lanes,
            (None, false) if lanes == EXEC && self.is_masked_by_exec(mask) => mask,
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

    /// What has been accumulated for `phi` so far.
    fn accumulated(&self, phi: Value) -> Operand {
        self.values[phi].temp().map_or(ZERO, Operand::of)
    }

    fn accumulate(&mut self, phi: Value, lanes: Operand) {
        let all = self.unite(self.accumulated(phi), lanes);
        self.values[phi] = if all.temp().is_some() { all } else { self.mask_op(S_MOV, &[all]) };
    }

    /// What each arm of the `If` at `opening` gives `phi`.
    fn incoming_of(&self, phi: Value, opening: Value) -> [Incoming; 2] {
        let program = &self.shader.program;
        let (condition, [first, second, _]) = (program[opening].condition(), program[phi].args);
        [(first, true), (second, false)].map(|(value, is_first)| match program.constant(value) {
            Some(bit) => Incoming::Constant(bit != 0),
            None if value == condition => Incoming::Constant(is_first),
            None if program.are_opposite(value, condition) => Incoming::Constant(!is_first),
            None if value < opening => Incoming::Outer(value),
            None => Incoming::Inner(value),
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
                self.accumulate_outer(phi);
                continue;
            }
            // What has been accumulated goes round the loop in a phi of its own.
            self.walk.add_edge(self.accumulated(phi));
            if kind == Kind::Loop {
                self.values[phi] = self.phi(self.chip.mask());
            }
        }
    }

    /// Before its `If`: accumulates the lanes of `phi` that no machine phi will bring.
    fn accumulate_outer(&mut self, phi: Value) {
        let (arms, condition) = (self.incoming_of(phi, self.walk.at), self.shader.program[self.walk.at].condition());
        let has_phi = arms.iter().any(|incoming| matches!(incoming, Incoming::Inner(_)));
        for (incoming, is_first) in arms.into_iter().zip([true, false]) {
            let lanes = match incoming {
                Incoming::Outer(value) => self.operand(value),
                Incoming::Constant(holds) if !has_phi => mask_constant(holds),
                _ => continue,
            };
            let lanes = self.lanes_where(lanes, condition, is_first);
            self.accumulate(phi, lanes);
        }
    }

    /// Adds what leaves the arm that ends at a marker of `kind`. `phi` has a machine phi for each inner incoming value.
    pub(super) fn add_incoming(&mut self, phi: Value, kind: Kind) {
        let program = &self.shader.program;
        let join = if kind == Kind::Else { program[self.walk.at].arm_end() } else { self.walk.at };
        let [first, second] = self.incoming_of(phi, program[join].opening());
        for (arm_end, incoming, other) in [(Kind::Else, first, second), (Kind::EndIf, second, first)] {
            let Incoming::Inner(value) = incoming else { continue };
            let preset = other == Incoming::Constant(true);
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
        let all = self.unite(self.accumulated(phi), lanes);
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
        let arms = self.incoming_of(phi, program[self.walk.at].opening());
        for _ in arms.iter().filter(|incoming| matches!(incoming, Incoming::Inner(_))) {
            let part = self.phi(self.chip.mask());
            self.incoming_masks.push((phi, part));
            if !arms.contains(&Incoming::Constant(true)) {
                self.masked_by_exec.insert(Temp(part.value));
            }
        }
    }

    /// After a marker: unites its machine phis with what was accumulated before.
    pub(super) fn unite_incoming(&mut self) {
        while let Some((phi, part)) = self.incoming_masks.pop() {
            self.accumulate(phi, part);
        }
    }
}
