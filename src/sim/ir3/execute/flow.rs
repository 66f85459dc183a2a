//! Category 0: branches, predication and the end of a thread.

use anyhow::{Result, bail, ensure};

use crate::sim::ir3::hazards::Reader;
use crate::sim::ir3::isa::{Flow, FlowOp, Predicate, Reg};
use crate::sim::ir3::registers::{Lanes, each};
use crate::sim::ir3::wave::{AddressState, Core, InputState, Wave};

impl Wave {
    pub fn flow(&mut self, flow: &Flow, repeat: u32, core: &mut Core) -> Result<()> {
        use FlowOp::*;
        let active = self.control.active();
        let mut holds = [0; 2];
        for (lanes, &condition) in holds.iter_mut().zip(&flow.conditions) {
            *lanes = self.lanes_where(condition)?;
        }
        if flow.ends_helpers {
            self.has_whole_quads = false;
        }
        let all_if = |condition: bool| if condition { active } else { 0 };
        let taken = match flow.op {
            Jump => active,
            Branch => holds[0],
            BranchOr => holds[0] | holds[1],
            BranchAnd => holds[0] & holds[1],
            BranchAny => all_if(holds[0] != 0),
            BranchAll => all_if(holds[0] == active),
            GetOne => active & active.wrapping_sub(1),
            PreambleStart => all_if(core.preamble_done),
            _ => self.straight_flow(flow.op, holds[0], core).map(|()| 0)?,
        };
        if let Some(offset) = flow.offset {
            self.require_address_released()?;
            self.control.branch(taken, (self.control.next - 1).wrapping_add_signed(offset as isize))?;
        }
        if !matches!(flow.op, Jump | Branch | BranchOr | BranchAnd) {
            self.scoreboard.slot += 1 + u64::from(repeat);
        }
        Ok(())
    }

    fn straight_flow(&mut self, op: FlowOp, holds: Lanes, core: &mut Core) -> Result<()> {
        match op {
            FlowOp::Nop => {}
            FlowOp::Kill => {
                ensure!(core.may_kill, "kill outside a fragment or geometry shader");
                self.helpers |= holds;
            }
            FlowOp::PreambleEnd => core.preamble_done = true,
            FlowOp::PredicateTrue | FlowOp::PredicateFalse => {
                let p0 = Predicate { component: 0, inverted: false };
                let condition = if self.control.is_predicated() { 0 } else { self.lanes_where(p0)? };
                self.control.predicate(condition, op == FlowOp::PredicateTrue);
            }
            FlowOp::PredicateEnd => self.control.end_predication(),
            FlowOp::ChainShader => {}
            FlowOp::End | FlowOp::ChainMask => {
                ensure!(self.control.is_converged(), "the wave ends while some threads wait elsewhere");
                self.require_address_released()?;
                let holds_storage =
                    core.varyings.is_some_and(|quads| !quads[0].is_empty()) && self.input != InputState::Freed;
                ensure!(!holds_storage || core.generation >= 5, "missing (ei): the varying storage is never freed");
            }
            _ => bail!("the simulator has no model of {}", op.name()),
        }
        Ok(())
    }

    pub fn require_address_released(&self) -> Result<()> {
        ensure!(self.address != AddressState::InUse, "missing (ul) on the last relative access");
        Ok(())
    }

    fn lanes_where(&mut self, condition: Predicate) -> Result<Lanes> {
        let cell = self.source(Reg::P0.plus(condition.component), Reader::Control)?;
        let holds = |&lane: &usize| (self.registers.get(cell, lane) != 0) != condition.inverted;
        Ok(each(self.control.active()).filter(holds).fold(0, |lanes, lane| lanes | 1 << lane))
    }
}
