//! A shader between the front end and the back end, and what the analyses know of it.

use crate::arena::{Context, Table};
use crate::ir::{Capabilities, Inst, Interface, OpSet, Program, Value};

/// How a value may differ between the lanes of a wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uniformity {
    /// The same in every lane, and computed once a wave by the target's scalar unit.
    #[default]
    Scalar,
    /// The same in the whole draw or dispatch, and harmless to compute before it. Only on a target with a preamble.
    Draw,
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
    /// The ops of the live instructions.
    pub live_ops: OpSet,
}

impl<'a> Analysis<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { uses: Table::new(cx), uniformity: Table::new(cx), live_ops: OpSet::EMPTY }
    }

    #[inline]
    pub fn is_live(&self, at: Value) -> bool {
        self.uses[at] != 0
    }

    pub fn live_count(&self) -> u32 {
        self.uses.iter().filter(|&&uses| uses != 0).count() as u32
    }
}

/// One shader on its way through the compiler.
pub struct Shader<'a> {
    pub cx: &'a Context<'a>,
    pub program: Program<'a>,
    /// Valid after [`optimize`](super::optimize).
    pub analysis: Analysis<'a>,
    pub capabilities: Capabilities,
    pub interface: Interface<'a>,
    /// Set by a lowering that leaves the program strict and its uses counted, to spare the next passes both.
    pub is_strict: bool,
}

impl<'a> Shader<'a> {
    /// In line, so that it is built where it will lie. It is too large for a kernel's frame.
    #[inline(always)]
    pub fn new(cx: &'a Context<'a>, capabilities: Capabilities) -> Self {
        Self {
            cx,
            capabilities,
            interface: Interface::new(cx),
            program: Program::new(cx),
            analysis: Analysis::new(cx),
            is_strict: false,
        }
    }

    /// Gives the program's memory back, once a back end has selected from it.
    pub fn release_program(&mut self) {
        (self.program, self.analysis) = (Program::new(self.cx), Analysis::new(self.cx));
    }

    #[inline]
    pub fn has_one_use(&self, value: Value) -> bool {
        self.analysis.uses[value] == 1
    }

    /// An absent value is not.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        value.is_some() && self.analysis.uniformity[value] == Uniformity::Divergent
    }

    /// The end of the bytes that a `LoadUniform` may read.
    pub fn uniform_reach(&self, load: &Inst) -> u32 {
        let address = load.address();
        let farthest = if address.is_some() { self.program.known(address).bound } else { 0 };
        let declared = self.interface.resources[load.resource()].bytes;
        load.offset().saturating_add(farthest).saturating_add(load.ty().bytes()).min(declared)
    }

    /// The live instructions, in order.
    #[inline]
    pub fn live(&self) -> impl Iterator<Item = (Value, &Inst)> {
        let mut rest = self.program.insts.iter().zip(self.analysis.uses.iter()).enumerate();
        core::iter::from_fn(move || {
            loop {
                let (index, (inst, &uses)) = rest.next()?;
                self.cx.pace(index as u32);
                if uses != 0 {
                    return Some((Value(index as u32), inst));
                }
            }
        })
    }
}
