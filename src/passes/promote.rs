//! Promotion: variables become SSA values, and loose values get the phis that carry them out of their scopes.
//!
//! A column (one component of all the elements of a variable) is promoted unless live code indexes it dynamically. Each
//! of its words becomes a cell of the copy, which makes the phis. Scans beforehand find how long each cell matters and
//! which cells each loop assigns, so that a temporary deep in a nest costs no phis outside it.

use super::Shader;
use super::rebuild::{Cell, LoopPlan, rebuild};
use super::uses::column;
use crate::arena::{BitSet, Boxed, Context, Result, Table, Vec};
use crate::ir::{Inst, Op, Traits, Type, Value};

#[derive(Clone, Copy, Default)]
struct Column {
    is_indexed: bool,
    /// Only the elements up to the last one in use get cells.
    length: u32,
    first_word: u32,
}

#[derive(Clone, Copy)]
struct Element {
    live_until: Value,
    /// A store is known to have run up to this position, the end of its arm, and stands inside so many loops.
    stored_until: Value,
    store_depth: u32,
}

impl Default for Element {
    fn default() -> Self {
        Self { live_until: Value(0), stored_until: Value(0), store_depth: 0 }
    }
}

/// A range of [`Promotion::loop_cells`].
#[derive(Clone, Copy, Default)]
struct Assigned {
    opening: Value,
    start: u32,
    end: u32,
}

struct Promotion<'a> {
    first_key: u32,
    columns: Vec<'a, Column>,
    words: Vec<'a, Element>,
    /// The last use of each loose value, and `NONE` for the others. Empty if there are none.
    loose_until: Table<'a, Value, Value>,
    /// For each live loop, in order.
    loops: Vec<'a, Assigned>,
    loop_cells: Vec<'a, Cell>,
}

/// Returns whether it made a new program. With `is_loose` it does whenever there is control flow.
#[inline(never)]
pub(super) fn run(shader: &mut Shader, is_loose: bool) -> Result<bool> {
    let (cx, live_ops) = (shader.cx, shader.analysis.live_ops);
    let may_need_repair = is_loose && shader.program.has_control_flow();
    if !may_need_repair && !live_ops.contains(Op::LoadVariable) {
        return Ok(false);
    }
    let promotion = &mut *Boxed::new(cx, || Promotion::new(cx, shader.program.insts.len()))?;
    promotion.choose_columns(shader)?;
    if !may_need_repair && promotion.words.is_empty() {
        return Ok(false);
    }
    promotion.find_lifetimes(shader)?;
    if live_ops.contains(Op::Loop) {
        promotion.find_loop_assignments(shader)?;
    }
    rebuild(shader, |r| {
        r.add_cells(promotion.words.len());
        let mut loops = promotion.loops.iter();
        while let Some(at) = r.next()? {
            let inst = &r.old[at];
            match (inst.op, promotion.word_of(inst)) {
                (Op::LoadVariable, Some(word)) => {
                    let value = r.read(promotion.word_cell(word, inst.ty()));
                    r.define(at, value);
                }
                (Op::StoreVariable, Some(word)) => {
                    let value = r.value(inst.stored());
                    r.assign(promotion.word_cell(word, inst.ty()), value);
                }
                (Op::Loop, _) => {
                    let assigned = loops.find(|assigned| assigned.opening == at).copied().unwrap_or_default();
                    r.begin_loop(at, LoopPlan::Keep, promotion.loop_cells.slice(assigned.start..assigned.end));
                }
                _ => r.copy(at),
            }
            if let Some(cell) = promotion.loose_cell(at, inst) {
                r.keep_alive(cell);
            }
        }
        Ok(())
    })?;
    Ok(true)
}

impl<'a> Promotion<'a> {
    fn new(cx: &'a Context<'a>, first_key: u32) -> Self {
        Self {
            first_key,
            columns: Vec::new(cx),
            words: Vec::new(cx),
            loose_until: Table::new(cx),
            loops: Vec::new(cx),
            loop_cells: Vec::new(cx),
        }
    }

    /// The promoted word that `inst` loads or stores, if any.
    #[inline]
    fn word_of(&self, inst: &Inst) -> Option<u32> {
        if !matches!(inst.op, Op::LoadVariable | Op::StoreVariable) {
            return None;
        }
        let column = &self.columns[column(inst)];
        (!column.is_indexed).then_some(column.first_word + inst.element())
    }

    fn word_cell(&self, word: u32, ty: Type) -> Cell {
        Cell { key: Value(self.first_key + word), ty, live_until: self.words[word].live_until }
    }

    #[inline]
    fn loose_cell(&self, at: Value, inst: &Inst) -> Option<Cell> {
        let live_until = *self.loose_until.get(at).filter(|until| until.is_some())?;
        Some(Cell { key: at, ty: inst.ty(), live_until })
    }

    #[inline(never)]
    fn choose_columns(&mut self, shader: &Shader) -> Result {
        if !shader.analysis.live_ops.contains(Op::LoadVariable) && !shader.analysis.live_ops.contains(Op::StoreVariable)
        {
            return Ok(());
        }
        self.columns.resize(shader.interface.variables.len() * 4, Column::default());
        shader.cx.spend(shader.analysis.live_count())?;
        for (_, inst) in shader.live() {
            if matches!(inst.op, Op::LoadVariable | Op::StoreVariable) {
                let column = &mut self.columns[column(inst)];
                column.is_indexed |= inst.address().is_some();
                column.length = column.length.max(inst.element() + 1);
            }
        }
        let mut words = 0u32;
        for column in self.columns.iter_mut().filter(|column| !column.is_indexed && column.length != 0) {
            shader.cx.spend(column.length)?;
            column.first_word = words;
            words = words.saturating_add(column.length);
        }
        self.words.resize(words, Element::default());
        shader.cx.check()
    }

    #[inline(never)]
    fn find_lifetimes(&mut self, shader: &Shader<'a>) -> Result {
        let (cx, program) = (shader.cx, &shader.program);
        let (mut arms, mut loop_ends) = (Vec::<Value>::new(cx), Vec::<Value>::new(cx));
        let mut closed = BitSet::new(cx, program.insts.len());
        for (at, inst) in shader.live() {
            cx.spend(1)?;
            if inst.op.is(Traits::MARKER) {
                if matches!(inst.op, Op::Else | Op::EndIf | Op::EndLoop) {
                    closed.insert_range(arms.pop().unwrap_or(at)..at);
                }
                if matches!(inst.op, Op::If | Op::Else | Op::Loop) {
                    arms.push(at);
                }
                if inst.op == Op::Loop {
                    loop_ends.push(inst.arm_end());
                } else if inst.op == Op::EndLoop {
                    loop_ends.pop();
                }
            }
            for &operand in program.operands(inst) {
                if closed.contains(operand) && program[operand].op != Op::Const && !inst.op.is(Traits::PHI) {
                    self.loose_until.resize(program.insts.len(), Value::NONE);
                    self.loose_until[operand] = at;
                }
            }
            let Some(word) = self.word_of(inst) else { continue };
            let word = &mut self.words[word];
            let is_stored = at < word.stored_until;
            if inst.op == Op::LoadVariable {
                // The value may come round any loop that does not hold the store.
                let carrier = loop_ends.get(if is_stored { word.store_depth } else { 0 });
                word.live_until = word.live_until.max(carrier.copied().unwrap_or(at));
            } else if !is_stored {
                word.stored_until = arms.last().map_or(Value::NONE, |&arm| program[arm].arm_end());
                word.store_depth = loop_ends.len();
            }
        }
        Ok(())
    }

    /// Each loop hands on to the one around it only the cells that outlive it, so the work is that of the phis.
    #[inline(never)]
    fn find_loop_assignments(&mut self, shader: &Shader<'a>) -> Result {
        let cx = shader.cx;
        let (mut assigned, mut open) = (Vec::<Cell>::new(cx), Vec::<(u32, u32)>::new(cx));
        let mut seen = BitSet::new(cx, 0);
        for (at, inst) in shader.live() {
            cx.spend(1)?;
            match (inst.op, self.word_of(inst)) {
                (Op::Loop, _) => {
                    open.push((self.loops.push(Assigned { opening: at, start: 0, end: 0 }), assigned.len()));
                }
                (Op::EndLoop, _) => {
                    let (index, first) = open.pop().unwrap_or_default();
                    cx.spend(assigned.len() - first)?;
                    let start = self.loop_cells.len();
                    for &cell in assigned.slice(first..assigned.len()) {
                        if cell.live_until >= at && seen.insert(cell.key) {
                            self.loop_cells.push(cell);
                        }
                    }
                    assigned.truncate(first);
                    for &cell in self.loop_cells.slice(start..self.loop_cells.len()) {
                        seen.remove(cell.key);
                        assigned.push(cell);
                    }
                    self.loops[index] = Assigned { start, end: self.loop_cells.len(), ..self.loops[index] };
                }
                _ if open.is_empty() => {}
                (Op::StoreVariable, Some(word)) => {
                    assigned.push(self.word_cell(word, inst.ty()));
                }
                _ => assigned.extend_from_slice(self.loose_cell(at, inst).as_slice()),
            }
        }
        Ok(())
    }
}
