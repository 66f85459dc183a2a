//! Well-defined random programs, as trees. Each can be written as SPIR-V or TGSI, and evaluated with no help from the
//! compiler, so a fault in a front end or an algebraic rule cannot hide in the reference.

mod atomics;
mod declare;
mod evaluate;
pub mod feedback;
mod generate;
mod launch;
mod operators;
mod spirv;
mod subgroups;
mod tgsi;
mod typed;

use atomics::{Atomic, Cell};
use feedback::Capturing;
use kshade::Request;
use kshade::api::{Stage, state_flag};
use operators::{Need, Operator};

pub struct Program {
    pub stage: Stage,
    pub is_tgsi: bool,
    /// Of a workgroup or a patch, or a geometry shader's invocations.
    lanes: u32,
    /// The vertices of each primitive that an evaluation or a geometry shader makes.
    corners: u32,
    /// The most vertices that an invocation emits.
    max_vertices: u32,
    capturing: Option<Capturing>,
    /// SPIR-V's float controls, each with its width.
    float_modes: Vec<(&'static str, u32)>,
    /// What it may use.
    needs: Vec<Need>,
    variables: Vec<Kind>,
    memories: Vec<Memory>,
    /// Each calls only those before it. The last is `main`.
    functions: Vec<Vec<Statement>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Word,
    /// All ones or zero.
    Bool,
    /// Short enough that no arithmetic rounds: see [`operators`].
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Private,
    Shared,
    Storage,
    /// Storage behind a raw address.
    Raw,
    Uniform,
    Push,
    Input,
    Output,
    Texture,
    /// The texel of a colour target that the fragment covers.
    Framebuffer,
}

/// `rows` of `length` vectors. A row is a lane's part, a vertex of a patch, or one descriptor of an array.
struct Memory {
    space: Space,
    kind: Kind,
    rows: u32,
    length: u32,
    width: u32,
    role: Role,
    /// Its binding, or its first location.
    slot: u32,
    contents: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    ReadOnly,
    /// Each lane has its own row, and sees the others only between two barriers.
    Owned,
    /// All lanes update it, with one atomic that commutes.
    Tally(&'static Atomic),
    /// It is indexed with any number. Its words all have a low half of zero, which is the half that loads keep. So a
    /// stray access shows only if it escapes.
    Decoy,
}

enum Expression {
    Constant(Kind, u32),
    Lane,
    Variable(usize),
    Load(Box<Place>),
    Apply(&'static Operator, Vec<Expression>),
    /// A branch, with a phi at its end: the condition, then the two values.
    Choose(Kind, Box<[Expression; 3]>),
}

struct Place {
    memory: usize,
    /// The row, the element and the component.
    indices: [Expression; 3],
    /// A variable pointer: where the condition holds, the other place stands for this one.
    alternative: Option<Box<(Expression, Place)>>,
}

enum Statement {
    Assign(usize, Expression),
    Store(Place, Expression),
    /// The value and the comparand, and the variable that takes the old value.
    Atomic(&'static Atomic, Place, [Expression; 2], Option<usize>),
    If(Expression, [Vec<Statement>; 2]),
    Loop(Loop),
    /// Each case falls into the next. The default has no number.
    Switch(Expression, Vec<(Option<u32>, Vec<Statement>)>),
    Jump(Jump),
    Call(usize),
    Barrier,
    /// To a stream.
    Emit(u32),
    EndStrip(u32),
}

struct Loop {
    test: Expression,
    tests_last: bool,
    body: Vec<Statement>,
    /// An assignment, to which `continue` leads.
    step: Box<Statement>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Jump {
    Break,
    Continue,
    Return,
    Kill,
}

impl Program {
    /// As text: TGSI, or the SPIR-V assembler's.
    pub fn listing(&self) -> String {
        if self.is_tgsi { tgsi::write(self) } else { spirv::write(self) }
    }

    pub fn source(&self) -> Vec<u8> {
        use crate::assembler::{assemble, bytes};
        if self.is_tgsi { self.listing().into_bytes() } else { bytes(&assemble(5, &self.listing())) }
    }

    /// Gives `request` the state that the program is meant for.
    pub fn apply<'a>(&'a self, request: &mut Request<'a>) {
        request.state.patch_vertices = self.patch_vertices().unwrap_or(0);
        request.feedback = self.capturing.as_ref().map(|it| &it.table);
        if self.is_unread() {
            request.state.flags |= state_flag::FRAGMENT_LINKED;
            request.state.flags |= if self.stage == Stage::Vertex { state_flag::LINKED } else { 0 };
        }
    }

    fn is_unread(&self) -> bool {
        self.capturing.as_ref().is_some_and(|it| it.is_unread)
    }

    /// Those of the patch or the primitive that it reads.
    fn input_vertices(&self) -> u32 {
        self.memories[1].rows
    }

    fn patch_vertices(&self) -> Option<u32> {
        matches!(self.stage, Stage::TessControl | Stage::TessEvaluation).then(|| self.input_vertices())
    }

    fn has(&self, need: Need) -> bool {
        self.needs.contains(&need)
    }

    /// Whether the source shows the rows of `memory` as a dimension.
    fn has_rows(&self, memory: &Memory) -> bool {
        match memory.space {
            Space::Private | Space::Push | Space::Framebuffer => false,
            Space::Input => !matches!(self.stage, Stage::Vertex | Stage::Fragment),
            Space::Output => self.stage == Stage::TessControl,
            Space::Uniform => memory.rows > 1,
            _ => true,
        }
    }
}

impl Space {
    fn is_written(self) -> bool {
        !matches!(self, Space::Uniform | Space::Push | Space::Input | Space::Texture | Space::Framebuffer)
    }
}

impl Place {
    fn new(memory: usize, indices: [Expression; 3]) -> Self {
        Self { memory, indices, alternative: None }
    }
}

impl Memory {
    /// The type of its elements, if it is a tally whose two components make one number.
    fn wide_cell(&self) -> Option<Cell> {
        if let Role::Tally(atomic) = self.role { Some(atomic.cell).filter(|cell| cell.is_wide()) } else { None }
    }

    fn words(&self) -> usize {
        (self.rows * self.length * self.width) as usize
    }
}
