//! Two stages as two programs, of which the first jumps to the second. Nothing but the vertices passes between them:
//! the first stores the words that the second reads, primitive after primitive, in the shared memory of their wave.

use super::layout::{Layout, Place, SLOT_BYTES, clamp_vertex};
use super::merged::Vertex;
use super::usage::{self, SLOTS, Usage};
use crate::api::Stage;
use crate::arena::{Boxed, Result};
use crate::ir::{Builder, Chain, Inst, Value};
use crate::passes::rebuild::rebuild;
use crate::passes::{self, Observer, Shader};

/// The stage before a control or a geometry shader, if the request has one.
pub type Earlier<'a> = Option<Boxed<'a, Shader<'a>>>;

/// The vertices that the second program reads.
pub struct Inputs {
    chain: &'static Chain,
    usage: Usage,
    layout: Layout,
    /// Of a patch or a primitive.
    vertices: u32,
}

impl Inputs {
    /// Lays out what `later` reads, and leaves the bytes of a vertex in its interface.
    #[inline(never)]
    pub fn new<'a>(later: &mut Shader<'a>, chain: &'static Chain, vertices: u32) -> Result<Boxed<'a, Self>> {
        let mut boxed =
            Boxed::new(later.cx, || Self { chain, usage: Usage::default(), layout: Layout::default(), vertices })?;
        let inputs = &mut *boxed;
        usage::of_inputs(later, false, &mut inputs.usage)?;
        inputs.layout.pack(|slot| inputs.usage[slot].loaded != 0);
        // No chip is known to take vertices of no size.
        inputs.layout.vertex_bytes = inputs.layout.vertex_bytes.max(SLOT_BYTES);
        if inputs.bytes() > chain.wave_bytes {
            return Err(later.cx.over_limit("the inputs of a patch have too many bytes", chain.wave_bytes));
        }
        later.interface.geometry.input_stride = inputs.layout.vertex_bytes as u16;
        Ok(boxed)
    }

    /// Of a patch or a primitive.
    pub fn bytes(&self) -> u32 {
        self.vertices * self.layout.vertex_bytes
    }

    fn of_primitive(&self, b: &mut Builder) -> Place {
        let (start, primitive) = (Place::shared(b.word(0)), self.chain.primitive.read(b));
        start.indexed(b, primitive, self.bytes())
    }

    /// Lowers a `LoadPatchInput`. Past the last vertex, it reads the last.
    #[inline(never)]
    pub fn load(&self, b: &mut Builder, mut load: Inst) -> Value {
        let vertices = b.word(self.vertices);
        clamp_vertex(b, &mut load, vertices);
        self.of_primitive(b).of(b, &self.layout, &load).load(b)
    }

    /// Makes `earlier` the first program, whose resources move to `set` if there is one. Without such a stage it makes a
    /// vertex shader, which passes on the attribute of each slot.
    #[inline(never)]
    pub fn feed<'a>(
        &self,
        earlier: &mut Earlier<'a>,
        set: Option<u32>,
        later: &Shader<'a>,
        observer: &mut impl Observer,
    ) -> Result {
        let is_given = earlier.is_some();
        let earlier = &mut **match earlier {
            Some(given) => given,
            None => earlier.insert(empty_vertex_shader(later)?),
        };
        earlier.interface.chained_to = Some(later.interface.stage);
        earlier.interface.resources.iter_mut().for_each(|declared| declared.set = set.unwrap_or(declared.set));
        passes::simplify(earlier, observer)?;
        self.store(earlier, is_given)?;
        observer.after_pass("store vertices", &earlier.interface, &earlier.program);
        Ok(())
    }

    #[inline(never)]
    fn store(&self, earlier: &mut Shader, is_given: bool) -> Result {
        let end = is_given.then(|| earlier.program.insts.next_key());
        rebuild(earlier, |r| {
            let ((mut vertex, _), b) = (Vertex::compute(r, end)?, &mut *r.b);
            let number = self.chain.vertex.read(b);
            let own = self.of_primitive(b).indexed(b, number, self.layout.vertex_bytes);
            for word in (0..SLOTS * 4).filter(|word| self.usage[word / 4].loaded >> (word % 4) & 1 != 0) {
                let value = vertex.word(b, word);
                own.plus(self.layout.offset(word)).store(b, value);
            }
            Ok(())
        })
    }
}

#[inline(never)]
fn empty_vertex_shader<'a>(later: &Shader<'a>) -> Result<Boxed<'a, Shader<'a>>> {
    let mut shader = Boxed::new(later.cx, || Shader::new(later.cx, later.capabilities))?;
    (shader.interface.stage, shader.interface.input_names) = (Stage::Vertex, later.interface.input_names);
    Ok(shader)
}
