//! Turns a source language's jumps into the IR's structured form.
//!
//! `break`, `continue`, `return` and the end of a `switch` case are all one thing: leaving a labelled region early. Each
//! label has a flag variable that means "leaving". A jump sets the flags of the labels that it crosses. After that,
//! wherever the code stands directly in a loop that is being left, a `BreakIf` tests the loop's flag; anywhere else, the
//! rest of the region goes under `If !flag`. Promotion and folding turn most flags back into the original conditions.

use super::{Builder, Flags, Inst, Op, Type, Value, Variable, VariableId};
use crate::arena::{Context, Vec};

/// Each jump in a row nests the rest of the region once more. After this many, the guards start afresh.
const MAX_NESTED_GUARDS: usize = 8;

/// A block or a loop that is still open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(u32);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Kind {
    #[default]
    If,
    /// An `If !flag`, which ends with whatever encloses it.
    Skip,
    Block,
    Loop,
    /// See [`Flow::begin_cases`].
    Cases,
}

/// The outermost and the innermost label that lanes may be heading for.
#[derive(Clone, Copy)]
struct Leaving {
    outermost: u32,
    innermost: u32,
}

impl Leaving {
    fn join(self, other: Option<Self>) -> Self {
        let other = other.unwrap_or(self);
        Self { outermost: self.outermost.min(other.outermost), innermost: self.innermost.max(other.innermost) }
    }

    /// What is left once the frame at `depth` has ended.
    fn outside(self, depth: u32) -> Option<Self> {
        (self.outermost < depth).then(|| Self { innermost: self.innermost.min(depth - 1), ..self })
    }
}

#[derive(Clone, Copy, Default)]
struct Frame {
    kind: Kind,
    flag: VariableId,
    leaving: Option<Leaving>,
}

pub struct Flow<'a> {
    frames: Vec<'a, Frame>,
}

fn new_flag(b: &mut Builder) -> VariableId {
    b.variable(Variable { ty: Type::Bool, width: 1, length: 1, source_id: 0 })
}

fn clear_flag(b: &mut Builder, flag: VariableId) {
    let no = b.boolean(false);
    b.store_variable(flag, 0, Value::NONE, no);
}

impl<'a> Flow<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { frames: Vec::new(cx) }
    }

    pub fn begin_if(&mut self, b: &mut Builder, condition: Value) {
        b.begin_if(condition);
        self.frames.push(Frame::default());
    }

    pub fn begin_else(&mut self, b: &mut Builder) {
        self.end_guards(b);
        b.begin_else();
    }

    /// A region that [`Flow::leave_if`] can leave: a function's body, a `switch`, or a loop's body for `continue`.
    pub fn begin_block(&mut self, b: &mut Builder) -> Label {
        self.begin_label(b, Kind::Block)
    }

    /// A row of `If`s or blocks, none of which is entered by a lane that has jumped out of an earlier one. So they need
    /// no guards between them.
    pub fn begin_cases(&mut self) {
        self.frames.push(Frame { kind: Kind::Cases, ..Frame::default() });
    }

    /// A region that repeats until it is left.
    pub fn begin_loop(&mut self, b: &mut Builder) -> Label {
        b.begin_loop();
        self.begin_label(b, Kind::Loop)
    }

    fn begin_label(&mut self, b: &mut Builder, kind: Kind) -> Label {
        let flag = new_flag(b);
        clear_flag(b, flag);
        Label(self.frames.push(Frame { kind, flag, leaving: None }))
    }

    /// Ends the innermost `If`, block, loop or row of cases.
    pub fn end(&mut self, b: &mut Builder) {
        self.end_guards(b);
        let frame = *self.frames.top();
        self.frames.pop();
        match frame.kind {
            Kind::If | Kind::Skip => b.end_if(),
            Kind::Loop => b.end_loop(),
            Kind::Block | Kind::Cases => {}
        }
        let Some(leaving) = frame.leaving.and_then(|leaving| leaving.outside(self.frames.len())) else { return };
        match self.frames.last_mut() {
            Some(row) if row.kind == Kind::Cases => row.leaving = Some(leaving.join(row.leaving)),
            _ => self.divert(b, leaving),
        }
    }

    /// Jumps to the end of `label`'s region. What follows, to the end of the current arm, never runs.
    pub fn leave(&mut self, b: &mut Builder, label: Label) {
        let always = b.boolean(true);
        self.leave_if(b, always, label);
    }

    pub fn leave_if(&mut self, b: &mut Builder, condition: Value, label: Label) {
        if b.program.constant(condition) == Some(0) {
            return;
        }
        // A `BreakIf` from here skips the blocks inside its loop, so their flags are not needed.
        let crossed = self.direct_loop().filter(|&depth| depth >= label.0).map_or(self.frames.len(), |depth| depth + 1);
        for frame in self.frames.slice(label.0..crossed).iter().filter(|frame| frame.flag.is_some()) {
            b.store_variable(frame.flag, 0, Value::NONE, condition);
        }
        self.divert(b, Leaving { outermost: label.0, innermost: label.0 });
    }

    /// Discards the fragment where `condition` holds. The lane stays as a helper, so derivatives still work.
    pub fn kill_if(&mut self, b: &mut Builder, condition: Value) {
        b.emit(Inst::new(Op::Demote, [condition]).with_flags(Flags::KILLS));
    }

    /// The loop in which the next instruction would stand directly.
    fn direct_loop(&self) -> Option<u32> {
        let depth =
            self.frames.keys().rev().find(|&depth| !matches!(self.frames[depth].kind, Kind::Block | Kind::Cases))?;
        (self.frames[depth].kind == Kind::Loop).then_some(depth)
    }

    /// Keeps the lanes that are leaving out of the code that follows.
    fn divert(&mut self, b: &mut Builder, mut leaving: Leaving) {
        // Each step below looks at every frame at most once. A failure is recorded for the caller's next check.
        let _ = b.cx.spend(self.frames.len());
        if let Some(depth) = self.direct_loop().filter(|&depth| depth >= leaving.outermost) {
            let condition = b.load_variable(self.frames[depth].flag, 0, Value::NONE);
            b.break_if(condition, Flags::empty());
            // Saying what is now known spares the loop a phi for each outer flag.
            for frame in self.frames.slice(leaving.outermost..depth).iter().filter(|frame| frame.flag.is_some()) {
                clear_flag(b, frame.flag);
            }
            self.frames[depth].leaving = Some(leaving.join(self.frames[depth].leaving));
            if leaving.innermost <= depth {
                return;
            }
            leaving.outermost = depth + 1;
        }
        if self.frames.iter().rev().take_while(|frame| frame.kind == Kind::Skip).count() >= MAX_NESTED_GUARDS {
            // The flag stays set in the lanes that left earlier, so one new guard keeps those out too.
            self.end_guards(b);
        }
        let top = self.frames.top();
        top.leaving = Some(leaving.join(top.leaving));
        let flag = self.frames.iter().rev().map(|frame| frame.flag).find(|flag| flag.is_some()).unwrap_or_default();
        let left = b.load_variable(flag, 0, Value::NONE);
        let staying = b.unary(Op::Not, left);
        b.begin_if(staying);
        self.frames.push(Frame { kind: Kind::Skip, ..Frame::default() });
    }

    /// Ends the guards in the innermost region. Lanes that began to leave a loop under one get their `BreakIf` from
    /// [`Flow::end`], unless the region is the loop itself, where no guard is ever opened.
    fn end_guards(&mut self, b: &mut Builder) {
        while let Some(&Frame { kind: Kind::Skip, leaving, .. }) = self.frames.last() {
            self.frames.pop();
            if !b.cancel_empty_if() {
                b.end_if();
            }
            let top = self.frames.top();
            top.leaving = leaving.map(|leaving| leaving.join(top.leaving)).or(top.leaving);
        }
    }
}
