//! Use counts, and with them dead code: an instruction is live if an effect depends on it.
//!
//! One backward sweep marks the operands of what is live. Only loops point the other way, through a phi or a variable;
//! what they revive behind the sweep goes on a worklist. Nothing is deleted: the next copy, or the back end, skips it.

use super::{Shader, spend_in_batches};
use crate::arena::{BitSet, Context, Result, Table, Vec};
use crate::ir::{Flags, Inst, Op, OpSet, Program, Traits, Value};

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
    /// The marker that each instruction keeps alive. Empty if there is no control flow.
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
        needs: link_markers(cx, program)?,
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

/// Links an instruction to the construct around it, a phi to its own, and an `EndLoop` to the chain of its breaks.
fn link_markers<'a>(cx: &'a Context<'a>, program: &Program) -> Result<Table<'a, Value, Value>> {
    if !program.has_control_flow() {
        return Ok(Table::new(cx));
    }
    let mut needs = Table::filled(cx, program.insts.len(), Value::NONE);
    let (mut open, mut last_marked) = (Value::NONE, Value::NONE);
    for (at, inst) in program.insts.entries() {
        spend_in_batches(cx, at)?;
        match inst.op {
            Op::Const | Op::Else => {}
            op if !op.is(Traits::MARKER | Traits::PHI) => needs[at] = open,
            Op::If | Op::Loop => (needs[at], open, last_marked) = (open, at, at),
            Op::EndIf | Op::EndLoop => (last_marked, open) = (open, needs[open]),
            Op::BreakIf => {
                let end = program[open].arm_end();
                (needs[at], needs[end]) = (needs[end], at);
            }
            _ => needs[at] = last_marked,
        }
    }
    Ok(needs)
}

impl Liveness<'_, '_> {
    /// Sweeps down from `end` over instructions that only pass liveness on to their operands, which is most of them.
    /// Returns the last position swept.
    #[inline]
    fn sweep_plain(&mut self, floor: u32, end: u32) -> u32 {
        const SPECIAL: Traits =
            Traits::EFFECT.union(Traits::READS).union(Traits::MARKER).union(Traits::PHI).union(Traits::LIST);
        let (uses, needs, mut live_ops) = (&mut **self.uses, &*self.needs, self.live_ops);
        let mut at = end as usize;
        for inst in self.program.insts.slice(floor..end).iter().rev() {
            if inst.op.is(SPECIAL) {
                break;
            }
            if uses.get(at - 1) != Some(&0) {
                if needs.get(at - 1).is_some_and(|marker| uses.get(marker.0 as usize) == Some(&0)) {
                    break;
                }
                live_ops.insert(inst.op);
                for operand in inst.args {
                    if let Some(count) = uses.get_mut(operand.0 as usize) {
                        *count = count.saturating_add(1);
                    }
                }
            }
            at -= 1;
        }
        self.live_ops = live_ops;
        at as u32
    }

    #[inline]
    fn visit(&mut self, at: Value, columns: u32) {
        self.sweep = at;
        if self.is_root(at, columns) {
            self.uses[at] = self.uses[at].saturating_add(1);
        }
        let mut next = (self.uses[at] != 0).then_some(at);
        while let Some(live) = next {
            self.mark_inputs(live);
            next = self.revived.pop();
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
            op => op.is(Traits::EFFECT) || inst.flags.contains(Flags::COHERENT),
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
        // The sweep's next charge reports a failure.
        let _ = self.cx.spend(program.operands(inst).len() as u32 / 4 + u32::from(at > self.sweep));
        for &operand in program.operands(inst) {
            if operand.is_some() {
                self.add_use(operand);
            }
        }
        if let Some(&marker) = self.needs.get(at) {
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
