//! Which of the latest effects may have changed what a load reads.
//!
//! Two accesses are known apart if they are to different kinds of memory, or to different offsets from one address.
//! Different buffers may overlap. Other lanes' stores need not be seen before a barrier, which changes everything.

use super::{Inst, Op, Program, Value};

/// A load looks back over so many effects: enough for the stores of two vectors.
const REMEMBERED: usize = 8;

pub(super) struct RecentEffects {
    /// The latest first.
    positions: [Value; REMEMBERED],
    /// Nothing is known of the effects before this.
    horizon: Value,
}

impl RecentEffects {
    pub(super) fn since(horizon: Value) -> Self {
        Self { positions: [Value::NONE; REMEMBERED], horizon }
    }

    pub(super) fn push(&mut self, effect: Value) {
        let forgotten = self.positions.iter_mut().fold(effect, |newer, place| core::mem::replace(place, newer));
        if forgotten.is_some() {
            self.horizon = forgotten;
        }
    }

    /// The position since which the memory that `load` reads has surely not changed.
    pub(super) fn last_change(&self, program: &Program, load: &Inst) -> Value {
        let mut known = self.positions.into_iter().take_while(|effect| effect.is_some());
        known.find(|&effect| may_change(&program[effect], load)).unwrap_or(self.horizon)
    }
}

fn may_change(effect: &Inst, load: &Inst) -> bool {
    use Op::*;
    let is_beside = || effect.address() == load.address() && !overlap(effect, load);
    // The second operand says which buffer, vertex or array, for the accesses that have such a choice.
    let same_object = || effect.has_same_object(load) && effect.args[1] == load.args[1];
    match effect.op {
        StoreShared => load.op == LoadShared && !is_beside(),
        StoreScratch => load.op == LoadScratch && !is_beside(),
        StoreArray => load.op == LoadArray && same_object() && !is_beside(),
        StorePatchOutput => load.op == LoadPatchOutput && !(same_object() && is_beside()),
        StoreBuffer if load.op == LoadBuffer => !(same_object() && is_beside()),
        StoreGlobal if load.op == LoadGlobal => !(same_object() && is_beside()),
        StoreBuffer | StoreGlobal | StoreImage => matches!(load.op, LoadBuffer | LoadGlobal | LoadImage),
        Demote => load.op == IsHelper,
        Output | NewArray | super::geometry_ops!() => false,
        // A barrier or an atomic, and whatever effect is added to the IR, may change all that other lanes can reach.
        _ => !matches!(load.op, LoadScratch | LoadArray),
    }
}

/// Whether two accesses from one address meet.
fn overlap(store: &Inst, load: &Inst) -> bool {
    let counts_bytes = !matches!(load.op, Op::LoadArray | Op::LoadPatchOutput);
    let extent = |access: &Inst| if counts_bytes { access.ty().bytes() } else { 1 };
    load.offset().wrapping_sub(store.offset()) < extent(store)
        || store.offset().wrapping_sub(load.offset()) < extent(load)
}

/// What `load` gives, if `effect` is a store to the same bytes. Buffers get none of this: a store outside one is
/// dropped, and must not be seen.
pub(super) fn forwarded(effect: &Inst, load: &Inst) -> Option<Value> {
    let is_same_memory = match (effect.op, load.op) {
        (Op::StoreShared, Op::LoadShared) | (Op::StoreScratch, Op::LoadScratch) => true,
        (Op::StoreArray, Op::LoadArray) => effect.array() == load.array(),
        _ => false,
    };
    let bytes = |access: &Inst| (access.address(), access.offset(), access.ty());
    (is_same_memory && bytes(effect) == bytes(load)).then(|| effect.stored())
}
