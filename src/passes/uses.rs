//! Use counts, and with them dead code: an instruction is live if an effect depends on it.
//!
//! One backward sweep marks the operands of what is live. Only loops point the other way, through a phi or a variable;
//! what they revive behind the sweep goes on a worklist. Nothing is deleted: the next copy, or the back end, skips it.

use super::Shader;
use crate::arena::{BitSet, Context, Result, Table, Vec};
use crate::ir::{Inst, Op, OpSet, Program, Traits, Value};

/// The instructions swept between two charges to the budget.
const BATCH: u32 = 256;

/// A store that the sweep has passed, but that a load earlier in its loop may yet need.
#[derive(Clone, Copy, Default)]
struct WaitingStore {
    store: Value,
    /// The next of the same column, counted from one.
    next: u32,
}

struct Liveness<'a, 'i> {
    cx: &'a Context<'a>,
    program: &'i Program<'a>,
    uses: &'i mut Table<'a, Value, u8>,
    live_ops: OpSet,
    /// Everything from here on has been swept.
    sweep: Value,
    revived: Vec<'a, Value>,
    /// The `If` or `Loop` that the sweep is in.
    open: Value,
    /// The marker that each swept instruction keeps alive: that of the construct around it, or for a phi its own. An
    /// `EndLoop` starts the chain of its breaks. Empty if there is no control flow.
    needs: Table<'a, Value, Value>,
    loaded_columns: BitSet<'a>,
    first_waiting: Vec<'a, u32>,
    waiting: Vec<'a, WaitingStore>,
    /// The start and the end of the outermost loop that the sweep was last in.
    outer_loop: (Value, Value),
}

/// Numbers the (variable, component) pair that an access reaches.
pub(super) fn column(access: &Inst) -> u32 {
    u32::from(access.variable().0) * 4 + access.component()
}

fn has_effect(inst: &Inst) -> bool {
    inst.op.is(Traits::EFFECT) || inst.is_coherent()
}

#[inline(never)]
pub fn count(shader: &mut Shader) -> Result {
    let (cx, program) = (shader.cx, &shader.program);
    let columns = shader.interface.variables.len() * 4;
    // The old table goes first, so that the two are never held together.
    shader.analysis.uses = Table::new(cx);
    shader.analysis.uses = Table::filled(cx, program.insts.len(), 0);
    let mut liveness = Liveness {
        cx,
        program,
        uses: &mut shader.analysis.uses,
        live_ops: OpSet::EMPTY,
        sweep: Value::NONE,
        revived: Vec::new(cx),
        open: Value::NONE,
        needs: Table::filled(cx, if program.has_control_flow() { program.insts.len() } else { 0 }, Value::NONE),
        loaded_columns: BitSet::new(cx, 0),
        first_waiting: Vec::new(cx),
        waiting: Vec::new(cx),
        outer_loop: (Value::NONE, Value(0)),
    };
    let mut unswept = program.insts.len();
    while unswept != 0 {
        let floor = unswept.saturating_sub(BATCH);
        let stop = liveness.sweep_plain(floor, unswept);
        cx.spend(unswept - stop + 1)?;
        unswept = stop;
        if stop > floor {
            unswept -= 1;
            liveness.visit(Value(unswept), columns);
        }
    }
    shader.analysis.live_ops = liveness.live_ops;
    cx.check()
}

impl Liveness<'_, '_> {
    /// Sweeps down from `end` over instructions that are dead or only pass liveness on to their operands, which is most
    /// of them. Returns the last position swept.
    #[inline]
    fn sweep_plain(&mut self, floor: u32, end: u32) -> u32 {
        const STRUCTURE: Traits = Traits::MARKER.union(Traits::PHI).union(Traits::LIST);
        let may_revive = Value(end) > self.outer_loop.0;
        let stores_matter = may_revive || self.program.ops.contains(Op::Component);
        let (uses, mut at, mut is_construct_live) = (&mut **self.uses, end as usize, false);
        for inst in self.program.insts.slice(floor..end).iter().rev() {
            let Some(count) = uses.get_mut(at - 1) else { break };
            if inst.op.is(STRUCTURE | Traits::EFFECT | Traits::READS) {
                match inst.op {
                    Op::StoreVariable if stores_matter || self.loaded_columns.contains(column(inst)) => break,
                    Op::StoreVariable => {}
                    Op::Else | Op::Phi => {}
                    op if op.is(Traits::MARKER) => break,
                    op if op == Op::LoadVariable || op.is(STRUCTURE) => {
                        if *count != 0 || has_effect(inst) {
                            break;
                        }
                    }
                    _ => *count = count.saturating_add(has_effect(inst).into()),
                }
            }
            at -= 1;
            if *count != 0 {
                self.live_ops.insert(inst.op);
                is_construct_live |= inst.op != Op::Const;
                for operand in inst.args {
                    if let Some(count) = uses.get_mut(operand.0 as usize) {
                        *count = count.saturating_add(1);
                    }
                }
            }
        }
        if may_revive {
            self.needs.slice_mut(at as u32..end).fill(self.open);
        }
        if is_construct_live {
            self.keep(self.open);
        }
        at as u32
    }

    #[inline]
    fn visit(&mut self, at: Value, columns: u32) {
        self.sweep = at;
        self.link(at);
        if self.is_root(at, columns) {
            self.uses[at] = self.uses[at].saturating_add(1);
        }
        let mut next = (self.uses[at] != 0).then_some(at);
        while let Some(live) = next {
            self.mark_inputs(live);
            next = self.revived.pop();
        }
    }

    /// Enters the instruction at `at` in [`Liveness::needs`].
    #[inline]
    fn link(&mut self, at: Value) {
        let (program, inst) = (self.program, &self.program[at]);
        match inst.op {
            Op::EndIf | Op::EndLoop => {
                self.needs[inst.opening()] = core::mem::replace(&mut self.open, inst.opening());
                for phi in program.phis(at) {
                    self.needs[phi] = self.open;
                    if self.uses[phi] != 0 {
                        self.keep(self.open);
                    }
                }
            }
            Op::If | Op::Loop => self.open = self.needs[at],
            Op::BreakIf => {
                let end = program[inst.opening()].arm_end();
                self.needs[at] = core::mem::replace(&mut self.needs[end], at);
            }
            Op::ExitPhi => {}
            _ => self.needs.get_mut(at).into_iter().for_each(|marker| *marker = self.open),
        }
    }

    #[inline]
    fn is_root(&mut self, at: Value, columns: u32) -> bool {
        let inst = &self.program[at];
        match inst.op {
            // Until `Component`s are gone, an access does not say which column it reaches.
            Op::StoreVariable if self.program.ops.contains(Op::Component) => true,
            Op::StoreVariable if self.loaded_columns.contains(column(inst)) => true,
            Op::StoreVariable => {
                if at > self.outer_loop.0 {
                    self.first_waiting.resize(columns, 0);
                    let next = self.first_waiting[column(inst)];
                    self.first_waiting[column(inst)] = self.waiting.push(WaitingStore { store: at, next }) + 1;
                }
                false
            }
            Op::EndLoop if at < self.outer_loop.0 => {
                self.outer_loop = (inst.opening(), at);
                false
            }
            _ => has_effect(inst),
        }
    }

    #[inline]
    fn add_use(&mut self, value: Value) {
        let count = &mut self.uses[value];
        let was_dead = *count == 0;
        *count = count.saturating_add(1);
        if was_dead && value >= self.sweep {
            self.revived.push(value);
        }
    }

    fn keep(&mut self, at: Value) {
        if self.uses.get(at) == Some(&0) {
            self.add_use(at);
        }
    }

    #[inline]
    fn mark_inputs(&mut self, at: Value) {
        let program = self.program;
        let inst = &program[at];
        self.live_ops.insert(inst.op);
        let operands = program.operands(inst);
        // The sweep's next charge reports a failure.
        let _ = self.cx.spend(operands.len() as u32 / 4 + u32::from(at > self.sweep));
        for &operand in operands {
            if operand.is_some() {
                self.add_use(operand);
            }
        }
        if let Some(&marker) = self.needs.get(at).filter(|_| inst.op != Op::Const) {
            self.keep(marker);
        }
        match inst.op {
            Op::If | Op::Else | Op::Loop => self.keep(inst.arm_end()),
            Op::LoadVariable => self.load_column(column(inst)),
            _ => {}
        }
    }

    fn load_column(&mut self, column: u32) {
        if !self.loaded_columns.insert(column) {
            return;
        }
        let mut next = self.first_waiting.get(column).copied().unwrap_or(0);
        while let Some(&waiting) = self.waiting.get(next.wrapping_sub(1)) {
            if self.sweep >= self.outer_loop.0 && waiting.store < self.outer_loop.1 {
                self.keep(waiting.store);
            }
            next = waiting.next;
        }
    }
}
