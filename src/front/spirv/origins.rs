//! Which variables a chosen pointer or image can have come from.
//!
//! Translation cannot tell, since a loop uses a phi before it has seen all that flows into it. So the first such use
//! makes one sweep over the module, which puts two ids in one class wherever a reference can flow between them; a
//! variable is in the class of what it holds (Steensgaard's analysis). A class too large only costs speed, and one too
//! small only makes a pointer null, so containment does not rest on this.

use super::ids::Kind;
use super::pointers::GlobalId;
use super::words::Instruction;
use super::{Opcode, Translator};
use crate::arena::{Result, Vec};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Content {
    /// Or not seen yet.
    #[default]
    Data,
    References,
    /// Null or undefined. Unrelated choices share such a constant, and must not be joined through it.
    Nothing,
}

/// An id's node in the forest of classes.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// Zero at the root.
    parent: u32,
    /// At the root: the first of the class's variables.
    first: GlobalId,
    content: Content,
    is_joined: bool,
}

impl Translator<'_, '_, '_> {
    /// The first of the variables that the references in `id` can point into. Each leads to the next.
    #[inline(never)]
    pub(super) fn first_origin(&mut self, id: u32) -> Result<GlobalId> {
        if self.origins.is_empty() {
            self.find_origins()?;
        }
        let root = self.class_of(id);
        Ok(self.origins.get(root).map_or(GlobalId::NONE, |root| root.first))
    }

    #[inline(never)]
    fn find_origins(&mut self) -> Result {
        let (resume, ids) = (self.inst.at, self.module.id_bound().min(self.module.id_limit() + 1));
        self.cx.spend(ids / 16)?;
        self.origins.resize(ids, Origin::default());
        let (mut function, mut combinations) = (0, Vec::new(self.cx));
        self.inst = Instruction::HEADER;
        while self.inst.end < self.module.len() {
            self.advance()?;
            match self.opcode() {
                Opcode::Function => function = self.word(1),
                Opcode::ReturnValue => self.join_if_references(function, self.word(0)),
                Opcode::Store | Opcode::CopyMemory => self.join_if_references(self.word(0), self.word(1)),
                Opcode::ConstantNull | Opcode::Undef => self.note_content(self.word(1), Content::Nothing),
                Opcode::SampledImage => {
                    self.note_content(self.word(1), Content::References);
                    combinations.push([self.word(1), self.word(2), self.word(3)]);
                }
                opcode => self.follow_result(opcode)?,
            }
        }
        // A sampler would otherwise join all the images that it ever samples.
        for &[both, image, sampler] in combinations.iter() {
            if self.origins.get(both).is_some_and(|both| both.is_joined) {
                self.join(both, image);
                self.join(both, sampler);
            }
        }
        for global in self.globals.keys().rev() {
            let root = self.class_of(self.globals[global].id);
            self.globals[global].next = core::mem::replace(&mut self.origins[root].first, global);
        }
        self.seek(resume)
    }

    /// Joins the result of the current instruction with the operands that its references come from.
    fn follow_result(&mut self, opcode: Opcode) -> Result {
        use Opcode::*;
        let count = self.inst.operand_count();
        let (sources, step) = match opcode {
            AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | Load
            | Image
            | CopyObject
            | CopyLogical
            | CompositeExtract
            | FunctionCall => (2..3, 1),
            CompositeInsert => (2..4, 1),
            CompositeConstruct => (2..count, 1),
            Select => (3..5, 1),
            Phi => (2..count, 2),
            Variable => (3..count, 1),
            FunctionParameter => (0..0, 1),
            _ => return Ok(()),
        };
        if opcode == FunctionCall {
            self.follow_arguments()?;
        }
        let ty = self.definition(self.word(0));
        if ty.kind == Kind::PointerType || ty.kind == Kind::Type && self.types[ty.ty].holds_references {
            self.cx.spend(count)?;
            self.note_content(self.word(1), Content::References);
            let mut index = sources.start;
            while index < sources.end {
                // The parts of a struct may be mere numbers.
                if matches!(opcode, CompositeConstruct | CompositeInsert) {
                    self.join_if_references(self.word(1), self.word(index));
                } else {
                    self.join(self.word(1), self.word(index));
                }
                index += step;
            }
        }
        Ok(())
    }

    fn follow_arguments(&mut self) -> Result {
        let mut previous = self.module.instruction(self.lookup(self.word(2), Kind::Function)?.data);
        for argument in 3..self.inst.operand_count() {
            self.cx.spend(1)?;
            let Some(Instruction { end, .. }) = previous else { break };
            previous = self.module.instruction(self.skip_debug_instructions(end)?);
            if let Some(parameter) = previous.and_then(|parameter| self.module.operand(&parameter, 1)) {
                self.join_if_references(parameter, self.word(argument));
            }
        }
        Ok(())
    }

    fn note_content(&mut self, id: u32, content: Content) {
        if let Some(origin) = self.origins.get_mut(id) {
            origin.content = content;
        }
    }

    fn join_if_references(&mut self, id: u32, source: u32) {
        if self.origins.get(source).is_some_and(|source| source.content == Content::References) {
            self.join(id, source);
        }
    }

    #[inline(never)]
    fn join(&mut self, id: u32, source: u32) {
        let can_join = |id| id != 0 && self.origins.get(id).is_some_and(|origin| origin.content != Content::Nothing);
        if !can_join(id) || !can_join(source) {
            return;
        }
        (self.origins[id].is_joined, self.origins[source].is_joined) = (true, true);
        let (one, other) = (self.class_of(id), self.class_of(source));
        if one != other {
            self.origins[one].parent = other;
        }
    }

    /// The root above `id`. Halving the path on the way keeps the steps logarithmic on average.
    fn class_of(&mut self, mut id: u32) -> u32 {
        while let Some(parent) = self.origins.get(id).map(|origin| origin.parent).filter(|&parent| parent != 0) {
            // A failure is recorded for the caller's next check.
            let _ = self.cx.spend(1);
            let above = self.origins[parent].parent;
            if above == 0 {
                return parent;
            }
            (self.origins[id].parent, id) = (above, above);
        }
        id
    }
}
