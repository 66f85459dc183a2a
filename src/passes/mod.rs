//! The middle end: from loose IR to strict, optimised IR and the facts that a back end needs about it.

use crate::api::Compiled;
use crate::arena::{Context, Result, Table};
use crate::ir::{Capabilities, Interface, Program, Value};

/// Sees the program after each step. Hosts print and validate through it; `()` sees nothing and costs nothing.
pub trait Observer {
    fn after_pass(&mut self, _name: &'static str, _interface: &Interface, _program: &Program) {}
}

impl Observer for () {}

/// How a value may differ between the lanes of a wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    /// The same in every lane, and computed once a wave by the target's scalar unit.
    #[default]
    Scalar,
    /// The same in every active lane, but computed by each.
    Uniform,
    Divergent,
}

/// What is known about the finished program.
pub struct Analysis<'a> {
    /// How often live instructions use each value, saturating. An instruction that is live for its effect, or a marker
    /// of a live construct, counts one more. So zero means dead: a back end skips it.
    pub uses: Table<'a, Value, u8>,
    /// Of each value. For a marker: of the condition of its `If`, or the worst of its loop's `BreakIf`s.
    pub uniformity: Table<'a, Value, Uniformity>,
}

impl<'a> Analysis<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { uses: Table::new(cx), uniformity: Table::new(cx) }
    }

    #[inline]
    pub fn is_live(&self, at: Value) -> bool {
        self.uses[at] != 0
    }
}

/// One shader on its way through the compiler.
pub struct Shader<'a> {
    pub cx: &'a Context<'a>,
    pub capabilities: Capabilities,
    pub interface: Interface<'a>,
    pub program: Program<'a>,
    /// Valid after [`optimize`].
    pub analysis: Analysis<'a>,
}

impl<'a> Shader<'a> {
    pub fn new(cx: &'a Context<'a>, capabilities: Capabilities) -> Self {
        Self { cx, capabilities, interface: Interface::new(cx), program: Program::new(cx), analysis: Analysis::new(cx) }
    }
}

/// Runs the passes. `result` gets the array placements, the loop count, and the flags that do not depend on a target.
pub fn optimize(shader: &mut Shader, _result: &mut Compiled, _observer: &mut impl Observer) -> Result {
    Err(shader.cx.unsupported("the middle end"))
}
