//! The copy from an old stream to a new one, on which every pass is built.
//!
//! A pass pulls the live instructions one by one, and either builds something in an instruction's place or asks for a
//! plain [`Rebuild::copy`]. Everything goes through the [`Builder`], so it is folded and numbered again. On the way,
//! control flow that has become constant or trivial is dissolved (`branches`, `loops`), and conditions that the path
//! has already decided become constants (`conditions`). What nothing has touched skips the rules (`settled`).
//!
//! A pass may also keep [`Cell`]s: names whose value changes along the way. The copy makes their phis.

mod branches;
mod conditions;
mod loops;
mod predication;
mod regroup;
mod settled;

use super::{Analysis, Shader, uses};
use crate::arena::{BitSet, Boxed, Result, Table, Vec};
use crate::ir::{Builder, Inst, Op, Program, Traits, Type, Value};
use branches::{Branch, Join};
use conditions::PathConditions;
pub(super) use loops::LoopPlan;
use loops::OpenLoop;
pub(super) use predication::Predication;

/// An entry of the value map that is assigned to, like a variable. It is zero until then.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    /// An old value, or a key past them all from [`Rebuild::add_cells`].
    pub key: Value,
    pub ty: Type,
    /// The last old position at which it matters. It gets no phis after that.
    pub live_until: Value,
}

/// An entry of the undo log, by which an `Else` gets back the cells as they were before its `If`.
#[derive(Clone, Copy, Default)]
struct Assignment {
    cell: Cell,
    before: Value,
}

pub(crate) struct Rebuild<'a, 'i> {
    pub b: Boxed<'a, Builder<'a, 'i>>,
    pub old: &'i Program<'a>,
    pub analysis: &'i Analysis<'a>,
    finished: &'i mut Program<'a>,
    /// The new value of each old value, then of each cell.
    map: Table<'a, Value, Value>,
    copied: Table<'a, Value, settled::Copied>,
    cursor: Value,
    next_repeated_input: u32,
    conditions: PathConditions<'a>,
    branches: Vec<'a, Branch>,
    log: Vec<'a, Assignment>,
    joins: Vec<'a, Join>,
    /// The cells that have a join in the `If` at hand.
    joined: BitSet<'a, Value>,
    loops: Vec<'a, OpenLoop>,
    /// The cells that the open loops assign.
    loop_cells: Vec<'a, Cell>,
    /// For the open loops: their phis, then for each break so far a row of the values that leave by it.
    loop_values: Vec<'a, Value>,
    list: Vec<'a, Value>,
}

/// Replaces the shader's program with the copy that `pass` makes, and counts its uses.
#[inline]
pub(crate) fn rebuild<'a>(shader: &mut Shader<'a>, pass: impl FnOnce(&mut Rebuild<'a, '_>) -> Result) -> Result {
    {
        let cx = shader.cx;
        let old = Boxed::new(cx, || core::mem::replace(&mut shader.program, Program::new(cx)))?;
        let r = &mut *Rebuild::new(shader, &old)?;
        pass(r)?;
        r.b.finish(r.finished)?;
    }
    uses::count(shader)
}

impl<'a, 'i> Rebuild<'a, 'i> {
    #[inline(never)]
    fn new(shader: &'i mut Shader<'a>, old: &'i Program<'a>) -> Result<Boxed<'a, Self>> {
        let Shader { cx, capabilities, interface, program, analysis, .. } = shader;
        let cx = *cx;
        let live = analysis.live_count();
        let map = Table::filled(cx, old.insts.len(), Value::NONE);
        let b = Builder::new(cx, capabilities, interface, live + live / 8 + 16)?;
        Boxed::new(cx, || Self {
            b,
            old,
            analysis,
            finished: program,
            map,
            copied: Table::filled(cx, old.insts.len(), settled::Copied::default()),
            cursor: Value(0),
            next_repeated_input: 0,
            conditions: PathConditions::new(cx),
            branches: Vec::new(cx),
            log: Vec::new(cx),
            joins: Vec::new(cx),
            joined: BitSet::new(cx, 0),
            loops: Vec::new(cx),
            loop_cells: Vec::new(cx),
            loop_values: Vec::new(cx),
            list: Vec::new(cx),
        })
    }

    /// The next live instruction on the path that the copy takes. Constants are not shown: [`Rebuild::value`] makes
    /// them where they are first used.
    #[inline]
    pub fn next(&mut self) -> Result<Option<Value>> {
        let (first, mut at) = (self.cursor, self.cursor);
        let found = loop {
            match (self.old.insts.get(at), self.analysis.uses.get(at)) {
                (Some(inst), Some(&uses)) if uses == 0 || inst.op == Op::Const => at = at.next(),
                (inst, _) => break inst.map(|_| at),
            }
        };
        self.cursor = at.next();
        self.take_origin_of(found.unwrap_or_default());
        self.b.cx.spend(self.cursor.0 - first.0).map(|()| found)
    }

    /// If there is to be a source map, what is built from now on comes from where the old instruction at `at` did.
    #[inline]
    pub fn take_origin_of(&mut self, at: Value) {
        if self.old.origins.is_kept() {
            self.set_origin(at);
        }
    }

    #[cold]
    #[inline(never)]
    fn set_origin(&mut self, at: Value) {
        let (origin, new) = (self.old.visit(self.b.cx, at), &mut self.b.program);
        new.origins.set_from(new.insts.len(), origin);
    }

    /// The new value of an old one, which may be absent.
    #[inline]
    pub fn value(&mut self, old: Value) -> Value {
        match self.map.get(old) {
            None => Value::NONE,
            Some(&Value::NONE) => self.unmapped_value(old),
            Some(&new) => new,
        }
    }

    /// A constant, or a loose value whose definition was not on the path.
    #[inline(never)]
    fn unmapped_value(&mut self, old: Value) -> Value {
        let inst = &self.old[old];
        if inst.op != Op::Const {
            return self.b.constant(inst.ty(), 0);
        }
        let new = self.b.constant(inst.ty(), inst.bits());
        (self.map[old], self.copied[old]) = (new, settled::Copied::whole(new));
        new
    }

    /// Says what takes the place of the old instruction at `at`.
    #[inline]
    pub fn define(&mut self, at: Value, value: Value) {
        self.map[at] = value;
    }

    /// The old instruction at `at`, which takes no list, with new operands.
    #[inline]
    pub fn translated(&mut self, at: Value) -> Inst {
        let inst = self.old[at];
        let [a, b, c] = inst.args;
        inst.with_args([self.value(a), self.value(b), self.value(c)])
    }

    pub fn copy(&mut self, at: Value) {
        let old @ &Inst { op, args: [a, b, c], .. } = &self.old[at];
        if op.is(Traits::MARKER | Traits::PHI | Traits::LIST) {
            return self.copy_special(at, op);
        }
        if op == Op::FAdd && self.start_chain_with_term(at) {
            return;
        }
        let mut inst = old.with_args([self.value(a), self.value(b), self.value(c)]);
        if self.conditions.len() != 0 && matches!(op, Op::And | Op::Or | Op::Not | Op::Select | Op::Demote) {
            inst.args = inst.args.map(|operand| self.conditions.apply(&mut self.b, operand));
        }
        self.map[at] = self.emit_copy(at, old, inst);
    }

    #[inline(never)]
    fn copy_special(&mut self, at: Value, op: Op) {
        match op {
            Op::If => self.begin_if(at, false),
            Op::Else => self.begin_else(at),
            Op::EndIf => self.end_if(at),
            Op::Loop => self.begin_loop(at, LoopPlan::Keep, &[]),
            Op::BreakIf => self.break_also_if(at, Value::NONE),
            Op::EndLoop => self.end_loop(),
            // Their markers have dealt with them.
            Op::Phi | Op::LoopPhi | Op::ExitPhi => {}
            _ => {
                let old = self.old;
                self.list.clear();
                for &operand in old.operands(&old[at]) {
                    let value = self.value(operand);
                    self.list.push(value);
                }
                self.map[at] = self.b.emit_list(old[at], &self.list);
            }
        }
    }

    /// The live phis after an old marker.
    fn live_phis(&self, marker: Value) -> impl Iterator<Item = Value> + use<'a, 'i> {
        let (old, analysis) = (self.old, self.analysis);
        old.phis(marker).filter(move |&phi| analysis.is_live(phi))
    }

    /// Makes room for `count` cells, whose keys follow the old values.
    pub fn add_cells(&mut self, count: u32) {
        self.map.resize(self.old.insts.len().saturating_add(count), Value::NONE);
    }

    pub fn read(&mut self, cell: Cell) -> Value {
        self.or_zero(self.map[cell.key], cell.ty)
    }

    pub fn assign(&mut self, cell: Cell, value: Value) {
        let before = core::mem::replace(&mut self.map[cell.key], value);
        if !self.branches.is_empty() {
            self.log.push(Assignment { cell, before });
        }
    }

    /// Turns an old value that has just been copied into a cell, so that it outlives its scope.
    pub fn keep_alive(&mut self, cell: Cell) {
        let value = core::mem::take(&mut self.map[cell.key]);
        self.assign(cell, value);
    }

    fn or_zero(&mut self, value: Value, ty: Type) -> Value {
        if value.is_none() { self.b.constant(ty, 0) } else { value }
    }
}
