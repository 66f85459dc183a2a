//! Finds loads and stores of neighbouring words that one wide access can serve.
//!
//! The IR keeps them scalar, so that unused words drop out. One scan gathers them into groups, comparing each with the
//! few groups opened last. A load group is issued where its first member stands, and a store group at its last.

use crate::arena::{Fixed, Result, Table};
use crate::ir::{Flags, Inst, Op, OpSet, Traits, Type, Value};
use crate::passes::Shader;

/// How many groups can take members at a time.
const OPEN_GROUPS: usize = 12;
/// A load further than this from its group would hold a register for too long.
const MAX_DISTANCE: u32 = 400;

const ACCESSES: OpSet = OpSet::of(&[Op::LoadUniform, Op::LoadBuffer, Op::LoadGlobal, Op::LoadShared, Op::LoadScratch])
    .union(OpSet::of(&[Op::StoreBuffer, Op::StoreGlobal, Op::StoreShared, Op::StoreScratch]))
    .union(OpSet::of(&[Op::LoadConstant]));

crate::key! {
    GroupId(u16)
}

#[derive(Clone, Copy, Default)]
pub struct Group {
    /// The member at which to issue the access.
    pub anchor: Value,
    /// The byte offset of the first word.
    pub offset: u32,
    /// A load may span words that no member reads; a store has no gaps.
    pub words: u32,
    /// For a store, the value of each word.
    pub stored: Fixed<Value, 4>,
    /// The back end's: where it put a load's first word.
    pub loaded: u32,
}

pub struct Groups<'a> {
    ids: Table<'a, Value, GroupId>,
    groups: Table<'a, GroupId, Group>,
    /// No group has members on both sides of this, where a preamble starts.
    pub boundary: Value,
}

fn stored_value(inst: &Inst) -> Option<Value> {
    inst.op.is_store().then(|| inst.stored())
}

fn is_shared(op: Op) -> bool {
    matches!(op, Op::LoadShared | Op::StoreShared)
}

impl Group {
    fn try_add(&mut self, at: Value, access: &Inst, max_words: u32) -> bool {
        let (start, end) = (self.offset.min(access.offset()), (self.offset + self.words * 4).max(access.offset() + 4));
        let words = (end - start) / 4;
        if words > max_words || !(access.offset() ^ self.offset).is_multiple_of(4) {
            return false;
        }
        match stored_value(access) {
            Some(_) if words != self.words + 1 => return false,
            Some(value) => {
                if access.offset() == start {
                    self.stored = Fixed([value, self.stored[0], self.stored[1], self.stored[2]]);
                } else {
                    self.stored[self.words] = value;
                }
                self.anchor = at;
            }
            // It may be volatile, so each word is read once, in order, and none that the source does not read.
            None if access.flags.contains(Flags::COHERENT) && access.offset() != self.offset + self.words * 4 => {
                return false;
            }
            None if at.0 - self.anchor.0 > MAX_DISTANCE => return false,
            None => {}
        }
        (self.offset, self.words) = (start, words);
        true
    }
}

impl<'a> Groups<'a> {
    pub fn new(shader: &Shader<'a>) -> Self {
        Self { ids: Table::new(shader.cx), groups: Table::new(shader.cx), boundary: Value::NONE }
    }

    /// `max_words` gives the widest access that could serve an instruction (at most 4 for a store), or zero to leave it
    /// out. The members of a group have the same `route`, where a back end has several for one base.
    #[inline(never)]
    pub fn find<Route: PartialEq>(
        &mut self,
        shader: &Shader,
        route: impl Fn(&Inst) -> Route,
        max_words: impl Fn(Value, &Inst) -> u32,
    ) -> Result {
        let program = &shader.program;
        if !shader.analysis.live_ops.intersects(ACCESSES) {
            return Ok(());
        }
        shader.cx.spend(program.insts.len())?;
        let mut open = heapless::Vec::<GroupId, OPEN_GROUPS>::new();
        for (at, inst) in shader.live() {
            if at == self.boundary {
                open.clear();
            }
            let limit = if ACCESSES.contains(inst.op) && inst.ty() == Type::Word { max_words(at, inst) } else { 0 };
            if limit == 0 && !inst.op.is(Traits::MARKER | Traits::READS | Traits::EFFECT) {
                continue;
            }
            let joined = open.iter().rev().copied().filter(|_| limit != 0).find(|&id| {
                let anchor = &program[self.groups[id].anchor];
                anchor.has_same_base(inst) && route(anchor) == route(inst) && self.groups[id].try_add(at, inst, limit)
            });
            if inst.op.is(Traits::MARKER | Traits::READS | Traits::EFFECT) {
                open.retain(|&id| Some(id) == joined || self.outlasts(shader, id, inst));
            }
            if limit == 0 {
                continue;
            }
            if self.groups.next_key().is_none() {
                return Err(shader.cx.over_limit("too many memory accesses", GroupId::NONE.0.into()));
            }
            let id = joined.unwrap_or_else(|| {
                let stored = Fixed([stored_value(inst).unwrap_or_default(); 4]);
                let id = self.groups.push(Group { anchor: at, offset: inst.offset(), words: 1, stored, loaded: 0 });
                let oldest = open.first().copied().filter(|_| open.is_full());
                open.retain(|&other| Some(other) != oldest);
                // There is room now.
                let _ = open.push(id);
                id
            });
            self.ids.resize(program.insts.len(), GroupId::NONE);
            self.ids[at] = id;
        }
        shader.cx.check()
    }

    /// Whether a group can still take members after `inst`.
    fn outlasts(&self, shader: &Shader, id: GroupId, inst: &Inst) -> bool {
        let anchor = self.groups[id].anchor;
        match (shader.program[anchor].op, inst.op) {
            // What is constant can serve a whole arm, the constructs inside it included.
            (Op::LoadUniform | Op::LoadConstant, Op::Else) => anchor < shader.program[inst.arm_end()].opening(),
            (Op::LoadUniform | Op::LoadConstant, Op::EndIf | Op::EndLoop) => anchor < inst.opening(),
            (Op::LoadUniform | Op::LoadConstant, _) => true,
            _ if (shader.program[anchor].flags & inst.flags).contains(Flags::COHERENT) => false,
            (op, other) if !ACCESSES.contains(other) => op.is(Traits::READS) && other.is(Traits::READS),
            (op, other) => {
                let is_unchanging = |load| shader.interface.is_unchanging(load);
                let is_apart =
                    is_shared(op) != is_shared(other) || is_unchanging(&shader.program[anchor]) || is_unchanging(inst);
                is_apart || op.is(Traits::READS) && other.is(Traits::READS)
            }
        }
    }

    /// The group of an access that `max_words` accepted.
    pub fn of(&mut self, access: Value) -> &mut Group {
        &mut self.groups[self.ids[access]]
    }
}
