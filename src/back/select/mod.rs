//! The skeleton of instruction selection: one forward walk from the IR to the machine form.
//!
//! The skeleton visits the live instructions, turns the IR's markers and phis into the machine form's, and sweeps dead
//! code. A family implements [`Select`] to say what each op, each branch and each value on an edge becomes. It emits every
//! instruction as it comes. A user that can do its operand's work too just does it, and the operand's instruction dies.
//!
//! - `walk` is where selection stands: the open constructs, and the operands of the next marker.
//! - `cache` remembers what selection put in registers of its own accord.
//! - `product` finds the multiplication that a sum might take in.

mod cache;
mod product;
mod walk;

pub use cache::{Reach, Recipe, scatter};
pub use product::Product;
pub use walk::{Walk, live_phis};

use crate::arena::{Result, Table};
use crate::back::machine::{Class, Function, Kind, Operand};
use crate::ir::{self, Op, Value};

/// What the skeleton needs of a selector's state.
pub struct Parts<'p, 'a, 's, R> {
    pub walk: &'p mut Walk<'a, 's, R>,
    pub function: &'p mut Function<'a>,
    /// Where each value of the IR is.
    pub values: &'p mut Table<'a, Value, Operand>,
}

pub trait Select<'a: 's, 's>: Sized {
    /// The keys of its cache.
    type Recipe: Recipe;
    /// When and how a marker branches.
    type Branch;
    #[cfg(feature = "std")]
    const NAMES: &'static crate::back::machine::print::Names;

    fn parts(&mut self) -> Parts<'_, 'a, 's, Self::Recipe>;

    /// Adds the entry, and what comes before the first instruction.
    fn begin(&mut self) -> Result;

    /// Selects anything but a marker or a phi, and returns where its value is.
    fn select(&mut self, inst: &ir::Inst) -> Result<Operand>;

    /// Adds what comes after the last instruction.
    fn end(&mut self) -> Result;

    fn phi_class(&self, phi: Value) -> Class;

    /// `value` as a temp of the class of `phi`, or as a constant. A constant may stand after its edge.
    fn edge_value(&mut self, phi: Value, value: Value) -> Operand;

    /// Whether `phi` is not simply one phi of the machine form. The next two then add what stands for it.
    fn joins_by_itself(&self, _phi: Value) -> bool {
        false
    }

    fn add_own_edge(&mut self, _kind: Kind, _phi: Value, _value: Value) {}

    fn add_own_phis(&mut self, _phi: Value) {}

    /// The branch of an `If` or a `BreakIf`.
    fn conditional_branch(&mut self, kind: Kind, condition: Value) -> Self::Branch;

    /// That of any other marker. Only the end of a loop that never repeats is not reached.
    fn plain_branch(kind: Kind, is_reached: bool) -> Self::Branch;

    /// Adds a marker with [`Walk::push_marker`], and whatever goes with it. `is_divergent` is about its whole construct.
    fn marker(&mut self, kind: Kind, branch: Self::Branch, is_divergent: bool);

    /// These two surround each marker of the IR, but not those that selection adds of its own accord.
    fn before_marker(&mut self, _kind: Kind) {}

    fn after_marker(&mut self, _kind: Kind) {}

    /// Follows each instruction, once its value has its place.
    fn after_value(&mut self) {}

    fn run(&mut self) -> Result {
        let shader = self.parts().walk.shader;
        #[cfg(feature = "std")]
        {
            self.parts().function.names = Self::NAMES;
        }
        self.begin()?;
        for (at, inst) in shader.live() {
            shader.cx.spend(1)?;
            self.parts().walk.at = at;
            take_origin_of(self, at);
            if !inst.op.is(ir::Traits::MARKER | ir::Traits::PHI) {
                let operand = self.select(inst)?;
                self.parts().values[at] = operand;
            } else if let Some(kind) = marker_kind(inst.op) {
                cross(self, kind, inst);
            }
            self.after_value();
        }
        self.end()?;
        take_origin_of(self, Value::NONE);
        self.parts().function.remove_dead()
    }

    /// A phi for the next marker to define.
    fn phi(&mut self, class: Class) -> Operand {
        let Parts { walk, function, .. } = self.parts();
        walk.add_phi(function.temp(class))
    }

    /// Ends an `If` of selection's own, whose first arm gave `first` and whose second is empty. Each of `second` becomes
    /// the phi of itself and its partner, unless that is absent. `edge` makes an operand fit for a phi of `class`.
    #[inline(never)]
    fn join(
        &mut self,
        first: &[Operand],
        second: &mut [Operand],
        class: Class,
        is_divergent: bool,
        edge: impl Fn(&mut Self, Operand) -> Operand,
    ) {
        for kind in [Kind::Else, Kind::EndIf] {
            for (&first, &second) in first.iter().zip(&*second).filter(|(first, _)| !first.is_none()) {
                let source = edge(self, if kind == Kind::Else { first } else { second });
                self.parts().walk.add_edge(source);
            }
            if kind == Kind::EndIf {
                let joined = first.iter().zip(&mut *second).filter(|(first, _)| !first.is_none());
                joined.for_each(|(_, second)| *second = self.phi(class));
            }
            self.marker(kind, Self::plain_branch(kind, true), is_divergent);
        }
    }

    /// What `make` gives, or gave for the same recipe if that is still within reach.
    fn once(&mut self, recipe: Self::Recipe, make: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let Parts { walk, function, .. } = self.parts();
        walk.recall(function, recipe).unwrap_or_else(|| {
            let result = make(self);
            let Parts { walk, function, .. } = self.parts();
            walk.remember(function, recipe, result);
            result
        })
    }
}

#[inline]
fn take_origin_of<'a: 's, 's>(selector: &mut impl Select<'a, 's>, at: Value) {
    #[cold]
    #[inline(never)]
    fn set_origin(function: &mut Function, program: &ir::Program, at: Value) {
        function.set_origin(program.visit(function.cx, at));
    }
    let Parts { walk, function, .. } = selector.parts();
    if walk.shader.program.origins.is_kept() {
        set_origin(function, &walk.shader.program, at);
    }
}

fn marker_kind(op: Op) -> Option<Kind> {
    Some(match op {
        Op::If => Kind::If,
        Op::Else => Kind::Else,
        Op::EndIf => Kind::EndIf,
        Op::Loop => Kind::Loop,
        Op::BreakIf => Kind::BreakIf,
        Op::EndLoop => Kind::EndLoop,
        _ => return None,
    })
}

/// Selects a marker of the IR: the values that leave along its edge, its branch, and the phis that it defines.
#[inline(never)]
fn cross<'a: 's, 's, S: Select<'a, 's>>(selector: &mut S, kind: Kind, marker: &ir::Inst) {
    let Walk { shader, at, .. } = *selector.parts().walk;
    selector.before_marker(kind);
    for (phi, value) in selector.parts().walk.edge(kind) {
        if selector.joins_by_itself(phi) {
            selector.add_own_edge(kind, phi, value);
        } else {
            let source = selector.edge_value(phi, value);
            selector.parts().walk.add_edge(source);
        }
    }
    let branch = match kind {
        Kind::If | Kind::BreakIf => selector.conditional_branch(kind, marker.condition()),
        _ => S::plain_branch(kind, kind != Kind::EndLoop || shader.program.repeats(at)),
    };
    for phi in live_phis(shader, at) {
        if selector.joins_by_itself(phi) {
            selector.add_own_phis(phi);
        } else {
            let temp = selector.phi(selector.phi_class(phi));
            selector.parts().values[phi] = temp;
        }
    }
    selector.marker(kind, branch, shader.is_divergent(at));
    selector.after_marker(kind);
}
