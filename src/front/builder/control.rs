//! Arms, loops and jumps. The call that begins an arm stays an [`Class::OpenArm`] until that ends, so one look tells
//! whether a value is still in scope.

use super::{Class, Definition, Translator};
use crate::api::Stage;
use crate::api::builder::record::Kind;
use crate::arena::{Context, Position, Result, Vec};
use crate::ir::{Fence, Inst, Label, Type, Value};

/// Where the jumps of a loop go.
#[derive(Clone, Copy)]
struct Exits {
    whole: Label,
    body: Label,
}

#[derive(Clone, Copy, Default)]
struct Arm {
    /// The call that began it, and the kind of that. The shader's own arm has none.
    call: u32,
    kind: Option<Kind>,
    innermost_loop: Option<Exits>,
}

pub(super) struct Nesting<'a> {
    current: Arm,
    outer: Vec<'a, Arm>,
    /// The whole shader, if anything returns.
    shader: Option<Label>,
    has_continues: bool,
}

impl<'a> Nesting<'a> {
    pub fn new(cx: &'a Context<'a>, has_continues: bool) -> Self {
        Self { current: Arm::default(), outer: Vec::new(cx), shader: None, has_continues }
    }

    pub fn arm(&self) -> u32 {
        self.current.call
    }
}

impl Translator<'_, '_, '_> {
    pub(super) fn begin_shader(&mut self, has_returns: bool) {
        self.definitions.push(Definition { class: Class::OpenArm, ..Definition::default() });
        self.nesting.shader = has_returns.then(|| self.flow.begin_block(self.b));
    }

    pub(super) fn end_shader(&mut self) -> Result {
        self.cx.set_position(Position { line: self.nesting.arm(), ..Position::default() });
        self.require(self.nesting.outer.is_empty(), "an arm or a loop is never ended")?;
        if self.nesting.shader.is_some() {
            self.flow.end(self.b);
        }
        Ok(())
    }

    pub(super) fn condition(&self) -> Result<Value> {
        let condition = self.values(0)?;
        self.require((condition.ty, condition.width) == (Type::Bool, 1), "a condition is not one boolean")?;
        Ok(condition.at(0))
    }

    fn open_arm(&mut self, kind: Kind) {
        let nesting = &mut self.nesting;
        nesting.outer.push(nesting.current);
        (nesting.current.call, nesting.current.kind) = (self.definitions.len(), Some(kind));
        self.result.class = Class::OpenArm;
    }

    /// Ends the current arm, which must be of one of these kinds.
    fn close_arm(&mut self, kinds: [Kind; 2], mismatch: &'static str) -> Result {
        self.require(self.nesting.current.kind.is_some_and(|kind| kinds.contains(&kind)), mismatch)?;
        self.definitions[self.nesting.arm()].class = Class::Nothing;
        self.nesting.current = self.nesting.outer.pop().unwrap_or_default();
        Ok(())
    }

    #[inline(never)]
    pub(super) fn structure(&mut self, kind: Kind) -> Result {
        match kind {
            Kind::If => {
                let condition = self.condition()?;
                self.flow.begin_if(self.b, condition);
                self.open_arm(kind);
            }
            Kind::Else => {
                self.close_arm([Kind::If; 2], "an else does not follow the first arm of an if")?;
                self.flow.begin_else(self.b);
                self.open_arm(kind);
            }
            Kind::EndIf => {
                self.close_arm([Kind::If, Kind::Else], "an if is ended, but the innermost construct is not one")?;
                self.flow.end(self.b);
            }
            Kind::Loop => {
                let whole = self.flow.begin_loop(self.b);
                let body = if self.nesting.has_continues { self.flow.begin_block(self.b) } else { whole };
                self.open_arm(kind);
                self.nesting.current.innermost_loop = Some(Exits { whole, body });
            }
            _ => {
                self.close_arm([Kind::Loop; 2], "a loop is ended, but the innermost construct is not one")?;
                if self.nesting.has_continues {
                    self.flow.end(self.b);
                }
                self.flow.end(self.b);
            }
        }
        Ok(())
    }

    pub(super) fn jump(&mut self, kind: Kind) -> Result {
        let (condition, exits) = (self.condition()?, self.nesting.current.innermost_loop);
        let label = match kind {
            Kind::BreakIf => exits.map(|exits| exits.whole),
            Kind::ContinueIf => exits.map(|exits| exits.body),
            Kind::ReturnIf => self.nesting.shader,
            _ => {
                self.require_stage(Stage::Fragment)?;
                self.flow.kill_if(self.b, condition);
                return Ok(());
            }
        };
        let label = label.ok_or_else(|| self.cx.invalid("a break or a continue is outside any loop"))?;
        self.flow.leave_if(self.b, condition, label);
        Ok(())
    }

    pub(super) fn barrier(&mut self) -> Result {
        self.require_stage(Stage::Compute)?;
        self.b.emit(Inst::barrier(Fence::EXECUTION | Fence::SHARED));
        Ok(())
    }
}
