//! From text to a [`Shader`], in one sweep, and a second over the instructions to pair their constructs.

mod declaration;
mod format;
mod instruction;
mod operand;
mod property;
mod semantic;
mod structure;

use super::keywords::{self, keywords};
use super::scanner::Scanner;
use super::shader::{DeclarationId, Shader};
use crate::api::{Source, Stage, State};
use crate::arena::{Context, ErrorCode, Result, Vec};
use crate::ir::{Extras, Interface};

keywords! {
    Header { VERT, FRAG, COMP, TESS_CTRL, TESS_EVAL, GEOM, TASK, MESH }
}

keywords! {
    Statement { DCL, IMM, PROPERTY }
}

/// About the length of an instruction as Mesa prints it, and the most instructions to make room for at the start.
const BYTES_PER_INSTRUCTION: u32 = 56;
const MAX_EXPECTED_INSTRUCTIONS: u32 = 2048;

struct Parser<'a, 'p> {
    cx: &'a Context<'a>,
    text: Scanner<'a, 'p>,
    shader: &'p mut Shader<'a>,
    interface: &'p mut Interface<'a>,
    state: &'p State,
    /// The declaration of each array; see `array_key`.
    arrays: Vec<'a, DeclarationId>,
    /// Some inputs or outputs share a register, with different components.
    has_overlaps: bool,
}

#[inline(never)]
pub fn parse<'a>(
    cx: &'a Context<'a>,
    source: &Source,
    state: &State,
    shader: &mut Shader<'a>,
    interface: &mut Interface<'a>,
) -> Result {
    let expected = (source.bytes.len() as u32 / BYTES_PER_INSTRUCTION).min(MAX_EXPECTED_INSTRUCTIONS);
    (shader.instructions, shader.operands) = (Vec::with_capacity(cx, expected), Vec::with_capacity(cx, expected * 3));
    let text = Scanner::new(cx, source.bytes)?;
    let mut parser = Parser { cx, text, shader, interface, state, arrays: Vec::new(cx), has_overlaps: false };
    let start = parser.text.position();
    parser.header(source.stage)?;
    while !parser.text.at_end() {
        cx.set_position(parser.text.position());
        cx.spend(4)?;
        parser.statement()?;
    }
    cx.set_position(start);
    parser.check_properties()?;
    structure::link(cx, parser.shader)
}

impl Parser<'_, '_> {
    fn header(&mut self, wanted: Stage) -> Result {
        self.cx.set_position(self.text.position());
        self.interface.stage = match self.text.keyword(Header::find) {
            Some(Header::VERT) => Stage::Vertex,
            Some(Header::FRAG) => Stage::Fragment,
            Some(Header::COMP) => Stage::Compute,
            Some(Header::TESS_CTRL) => Stage::TessControl,
            Some(Header::TESS_EVAL) => Stage::TessEvaluation,
            Some(Header::GEOM) if cfg!(feature = "geometry") => {
                self.require(Extras::GEOMETRY);
                Stage::Geometry
            }
            Some(Header::GEOM) => return Err(self.cx.unsupported("geometry shaders, in a build without them")),
            Some(Header::TASK | Header::MESH) => return Err(self.cx.unsupported("task and mesh shaders")),
            None if self.text.at_end() => return Err(self.cx.invalid("the source is empty")),
            None => {
                let cause = "not SPIR-V, nor TGSI, which starts with VERT, FRAG, COMP, GEOM, TESS_CTRL or TESS_EVAL";
                return Err(self.cx.invalid(cause));
            }
        };
        if wanted != Stage::Any && wanted != self.interface.stage {
            return Err(self.cx.fail(ErrorCode::InvalidRequest, "the shader is not of the requested stage"));
        }
        self.set_default_properties();
        Ok(())
    }

    fn statement(&mut self) -> Result {
        if self.text.peek().is_ascii_digit() {
            self.text.unsigned()?;
            self.text.expect(b':')?;
            return self.instruction();
        }
        match self.text.keyword(Statement::find) {
            Some(Statement::DCL) => self.declaration(),
            Some(Statement::IMM) => self.immediate(),
            Some(Statement::PROPERTY) => self.property(),
            None => self.instruction(),
        }
    }

    /// The translator, which knows the chip, refuses the shader at this place if that lacks `extra`.
    fn require(&mut self, extra: Extras) {
        self.shader.extras.push((extra, self.cx.position()));
    }

    /// `(number)`.
    fn parenthesized(&mut self, limit: u32, what: &'static str) -> Result<u32> {
        self.text.expect(b'(')?;
        let number = self.text.unsigned_below(limit, what)?;
        self.text.expect(b')')?;
        Ok(number)
    }
}
