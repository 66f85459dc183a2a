//! What a geometry shader declares, how it emits, and what its lowering must know of a chip.

use super::{Builder, Extras, Inst, IoAddress, Op, Preloaded, Tessellator, Type, Value, Variable, VariableId};
use crate::api::{MAX_EMITTED_VERTICES, MAX_GEOMETRY_INVOCATIONS, MAX_VERTEX_STREAMS, Summary, topology};
use crate::arena::{Context, Fixed, Result};

/// A triangle with its three neighbours.
const MAX_PRIMITIVE_VERTICES: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    /// Of the primitive that it reads, with the adjacent ones.
    pub input_vertices: u8,
    /// Of each primitive that it emits: one for points, two for a strip of lines, three for one of triangles.
    pub output_corners: u8,
    /// Zero means one.
    pub invocations: u8,
    /// The most that one invocation emits.
    pub max_vertices: u16,
    /// It may emit to other streams than 0.
    pub has_streams: bool,
    /// While a front end runs: the variable that counts its vertices, with a component for each stream.
    pub counter: VariableId,
    /// Once it is lowered: the bytes from one input vertex to the next in shared memory. A chained control shader has
    /// them here too.
    pub input_stride: u16,
    /// Likewise, for each stream: the words that a vertex takes in the ring.
    pub ring_words: Fixed<u8, { MAX_VERTEX_STREAMS as usize }>,
}

impl Geometry {
    pub fn invocations(&self) -> u32 {
        u32::from(self.invocations).max(1)
    }

    /// What a result says of the stage on every chip.
    pub fn report(&self, summary: &mut Summary) {
        (summary.primitive_vertices, summary.invocations) = (self.input_vertices.into(), self.invocations());
        summary.emitted_vertices = self.max_vertices.max(1).into();
        summary.output_topology = match self.output_corners {
            1 => topology::POINT_LIST,
            2 => topology::LINE_STRIP,
            _ => topology::TRIANGLE_STRIP,
        };
    }

    pub fn declare_invocations(&mut self, cx: &Context, count: u32) -> Result {
        if count > MAX_GEOMETRY_INVOCATIONS {
            return Err(cx.over_limit("a geometry shader has too many invocations", MAX_GEOMETRY_INVOCATIONS));
        }
        self.invocations = count as u8;
        Ok(())
    }

    pub fn declare_max_vertices(&mut self, cx: &Context, count: u32) -> Result {
        if count > MAX_EMITTED_VERTICES {
            return Err(cx.over_limit("a geometry shader emits too many vertices", MAX_EMITTED_VERTICES));
        }
        self.max_vertices = count as u16;
        Ok(())
    }
}

/// A component of the vertices that a lowered geometry shader emits.
#[derive(Clone, Copy, Debug, Default)]
pub struct EmittedWord {
    pub stream: u32,
    pub address: IoAddress,
    /// Its bits, if all vertices have the same. The others take the words of a vertex in the ring, in order.
    pub constant: Option<u32>,
}

/// A chip that runs a geometry shader and the stage before it as one program, on a group of primitives. The vertices
/// pass between the two through shared memory, and those that are emitted go to a ring.
#[derive(Clone, Copy, Debug)]
pub struct MergedGeometry {
    pub wave_size: u32,
    /// How many of the wave's lanes are vertices, and how many are invocations of the geometry shader.
    pub vertex_lanes: Preloaded,
    pub invocation_lanes: Preloaded,
    pub wave_in_group: Preloaded,
    /// For each vertex of the primitive, its number in the group.
    pub vertices: [Preloaded; MAX_PRIMITIVE_VERTICES],
    pub primitive_id: Preloaded,
    pub invocation: Preloaded,
    /// What an evaluation shader gets as the first half of such a program.
    pub tessellator: &'static Tessellator,
    /// The room in the ring for all that one invocation emits.
    pub max_emitted_words: u32,
}

impl Builder<'_, '_> {
    pub fn require_geometry(&self) -> Result {
        if !cfg!(feature = "geometry") {
            return Err(self.cx.unsupported("geometry shaders, in a build without them"));
        }
        self.require(Extras::GEOMETRY);
        self.cx.check()
    }

    /// Emits the vertex that `write_outputs` gives, unless the invocation has reached its declared maximum.
    pub fn emit_vertex(&mut self, stream: u32, write_outputs: impl FnOnce(&mut Self) -> Result) -> Result {
        if !self.has_stream(stream) {
            return self.cx.check();
        }
        let streams = if self.interface.geometry.has_streams { MAX_VERTEX_STREAMS } else { 1 };
        if self.interface.geometry.counter.is_none() {
            self.interface.geometry.counter =
                self.variable(Variable { ty: Type::Word, width: streams as u8, length: 1, source_id: 0 });
        }
        let Geometry { counter, max_vertices, .. } = self.interface.geometry;
        let number = self.load_variable(counter, stream, Value::NONE);
        let mut emitted = number;
        for other in (0..streams).filter(|&other| other != stream) {
            let theirs = self.load_variable(counter, other, Value::NONE);
            emitted = self.iadd(emitted, theirs);
        }
        let has_room = self.with_word(Op::ULt, emitted, max_vertices.into());
        let is_sure = self.program.constant(has_room) == Some(1);
        if !is_sure {
            self.begin_if(has_room);
        }
        write_outputs(self)?;
        self.emit(Inst::new(Op::EmitVertex, [number]).with_index(stream));
        let next = self.with_word(Op::IAdd, number, 1);
        self.store_variable(counter, stream, Value::NONE, next);
        if !is_sure {
            self.end_if();
        }
        Ok(())
    }

    /// Each point is a primitive of its own already.
    pub fn end_primitive(&mut self, stream: u32) {
        if self.has_stream(stream) && self.interface.geometry.output_corners > 1 {
            self.emit(Inst::new(Op::EndPrimitive, []).with_index(stream));
        }
    }

    /// A stream that neither an output nor a buffer names has nothing to emit. One that the chip lacks is an error.
    fn has_stream(&self, stream: u32) -> bool {
        if stream == 0 {
            return true;
        } else if !cfg!(feature = "feedback") {
            self.cx.unsupported("vertex streams, in a build without transform feedback");
        } else if stream >= MAX_VERTEX_STREAMS {
            self.cx.over_limit("too many vertex streams", MAX_VERTEX_STREAMS);
        } else {
            self.require(Extras::VERTEX_STREAMS);
            return self.interface.geometry.has_streams;
        }
        false
    }
}
