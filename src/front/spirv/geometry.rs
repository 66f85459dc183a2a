//! What a geometry shader adds: its execution modes, and the instructions that emit.

use super::{Opcode, Translator};
use crate::arena::Result;
use crate::front::outputs::Outputs;
use spirv::ExecutionMode;

impl Translator<'_, '_, '_> {
    /// Takes the execution modes of a geometry shader, and says whether `mode` was one.
    #[inline(never)]
    pub(super) fn geometry_mode(&mut self, mode: ExecutionMode, operand: u32) -> Result<bool> {
        use ExecutionMode::*;
        let geometry = &mut self.b.interface.geometry;
        match mode {
            InputPoints => geometry.input_vertices = 1,
            InputLines => geometry.input_vertices = 2,
            Triangles => geometry.input_vertices = 3,
            InputLinesAdjacency => geometry.input_vertices = 4,
            InputTrianglesAdjacency => geometry.input_vertices = 6,
            OutputPoints => geometry.output_corners = 1,
            OutputLineStrip => geometry.output_corners = 2,
            OutputTriangleStrip => geometry.output_corners = 3,
            OutputVertices => geometry.declare_max_vertices(self.cx, operand)?,
            Invocations => geometry.declare_invocations(self.cx, operand)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn check_geometry_modes(&self) -> Result {
        let geometry = &self.b.interface.geometry;
        self.require(geometry.input_vertices != 0, "a geometry shader declares no input primitive")?;
        self.require(geometry.output_corners != 0, "a geometry shader declares no output primitive")
    }

    /// `EmitVertex` or `EndPrimitive`, or their forms with a stream. The outputs keep their values from one vertex to the next.
    #[inline(never)]
    pub(super) fn emitting_instruction(&mut self, opcode: Opcode) -> Result {
        if !self.stage().is_geometry() {
            return Err(self.cx.invalid("only a geometry shader emits"));
        }
        let names_stream = matches!(opcode, Opcode::EmitStreamVertex | Opcode::EndStreamPrimitive);
        let stream = if names_stream { self.constant(0)? } else { 0 };
        self.require(
            stream == 0 || self.b.interface.geometry.has_streams,
            "a stream is named without GeometryStreams",
        )?;
        if matches!(opcode, Opcode::EndPrimitive | Opcode::EndStreamPrimitive) {
            self.b.end_primitive(stream);
            return self.cx.check();
        }
        let (position, scalars, mut outputs) = (self.inst.at, self.scalars.len(), Outputs::new(self.cx));
        self.gather_outputs(&mut outputs)?;
        self.scalars.truncate(scalars);
        self.seek(position)?;
        outputs.emit_vertex(self.b, self.state, stream)
    }
}
