//! What lies between `VERTEX_BEGIN_GL` and `VERTEX_END_GL`: indices, vertex fetch, and the vertex stage.

use anyhow::{Context, Result, bail, ensure};

use super::super::methods::graphics::*;
use super::super::{Chip, ProgramKind, Vertex};
use super::Engine;
use super::caches::Reader;
use super::textures::format;
use crate::api::texel_format::BLUE_FIRST;
use crate::api::topology;
use crate::sim::machine;

pub const WARP_LANES: usize = 32;
const MAX_VERTICES: usize = 1 << 22;
const INSTANCE_NEXT: u32 = 1 << 28;
const VERTEX_ID_ADDS_START: u32 = 1 << 12;
const CONSTANT_ATTRIBUTE: u32 = 1 << 4;
const ARRAY_ENABLED: u32 = 1 << 29;
const LAYER_FROM_GP: u32 = 1 << 16;

/// The vertices of one instance, as a stage has left them.
#[derive(Default)]
pub struct Shaded {
    /// Vulkan's number.
    pub topology: u32,
    /// The vertices at which a strip starts anew.
    pub restarts: Vec<usize>,
    /// Each one's `o[]`, and what the stage's result map picks from that.
    pub results: Vec<Vec<Option<u32>>>,
    pub entries: Vec<Vec<u32>>,
}

#[derive(Default)]
pub struct Draw {
    /// Vulkan's number, while a draw is open.
    topology: Option<u32>,
    instance: u32,
    /// The number that each vertex is fetched by, and the one that its shader sees. Both are before their bases.
    vertices: Vec<(u32, u32)>,
    restarts: Vec<usize>,
    /// From `VB_ELEMENT_U16_SETUP`: how many halves to drop, and how many to take after them.
    halves: Option<(u32, u32)>,
}

impl Draw {
    pub fn is_open(&self) -> bool {
        self.topology.is_some()
    }
}

impl Engine<'_> {
    pub(super) fn draw_method(&mut self, method: u32, value: u32) -> Result<()> {
        let draw = &mut self.draw;
        match (method, draw.is_open()) {
            (VERTEX_BEGIN_GL, false) => {
                draw.instance = if value & INSTANCE_NEXT == 0 { 0 } else { draw.instance + 1 };
                draw.topology = Some(topology_of(value & !INSTANCE_NEXT)?);
            }
            (VERTEX_BUFFER_FIRST, true) => {}
            (VERTEX_BUFFER_COUNT, true) => {
                ensure!(value as usize <= MAX_VERTICES, "{value} vertices are too many to simulate");
                let first = self.graphics.required(VERTEX_BUFFER_FIRST)?;
                let adds_start = self.graphics.required(VP_GP_BUILTIN_ATTR_EN)? & VERTEX_ID_ADDS_START != 0;
                let numbers = (0..value).map(|count| (first.wrapping_add(count), count));
                draw.vertices.extend(numbers.map(|(number, count)| (number, if adds_start { number } else { count })));
            }
            (VB_ELEMENT_U32, true) => self.index(value)?,
            (VB_ELEMENT_U16_SETUP, true) => draw.halves = (value != 0).then_some((value >> 31, value & 0x3fff_ffff)),
            (VB_ELEMENT_U16, true) => {
                for half in [value & 0xffff, value >> 16] {
                    match &mut self.draw.halves {
                        Some((dropped @ 1.., _)) => *dropped -= 1,
                        Some((_, 0)) => {}
                        Some((_, left)) => {
                            *left -= 1;
                            self.index(half)?;
                        }
                        None => self.index(half)?,
                    }
                }
            }
            (VERTEX_END_GL, true) => self.end_draw()?,
            (VERTEX_BUFFER_COUNT | VB_ELEMENT_U32 | VB_ELEMENT_U16 | VERTEX_END_GL, false) => {
                bail!("method {method:#x} has no VERTEX_BEGIN_GL before it")
            }
            (_, true) => bail!("method {method:#x} stands within a draw"),
            (_, false) => {}
        }
        Ok(())
    }

    fn index(&mut self, index: u32) -> Result<()> {
        if self.graphics.required(PRIM_RESTART_ENABLE)? != 0 && self.graphics.required(PRIM_RESTART_INDEX)? == index {
            self.draw.restarts.push(self.draw.vertices.len());
        } else {
            self.draw.vertices.push((index, index));
        }
        Ok(())
    }

    fn end_draw(&mut self) -> Result<()> {
        let (instance, halves) = (self.draw.instance, self.draw.halves);
        let draw = std::mem::replace(&mut self.draw, Draw { instance, halves, ..Draw::default() });
        let code = self.code(ProgramKind::Vertex)?;
        let (mut gpu, topology) = (self.load(&code)?, draw.topology.context("no draw is open")?);
        let mut shaded = Shaded { topology, restarts: draw.restarts, ..Shaded::default() };
        for warp in draw.vertices.chunks(WARP_LANES) {
            let fetched = warp.iter().map(|&(number, id)| self.fetch_vertex(number, id, instance).map(Some));
            for results in gpu.shade_vertices(&fetched.collect::<Result<Vec<_>>>()?)? {
                shaded.entries.push(gpu.map_results(ProgramKind::Vertex, &results)?);
                shaded.results.push(results);
            }
        }
        if self.has_geometry()? {
            shaded = self.shade_primitives(&shaded, instance)?;
        }
        self.stream_out(&shaded)?;
        let leaving = shaded.results.iter().zip(&shaded.entries).map(|(all, mapped)| self.leaving_vertex(all, mapped));
        let leaving = leaving.collect::<Result<Vec<_>>>()?;
        let quads = self.machine.rasterizer.quads(shaded.topology, &leaving, &shaded.restarts)?;
        self.trace.vertices.extend(leaving);
        self.shade_quads(quads, &shaded.entries)
    }

    fn fetch_vertex(&self, number: u32, id: u32, instance: u32) -> Result<Vertex> {
        let methods = &self.graphics;
        let id_base = if self.chip == Chip::G80 { 0 } else { methods.required(VERTEX_ID_BASE)? };
        let mut vertex = Vertex { vertex_id: id.wrapping_add(id_base), instance_id: instance, ..Vertex::default() };
        let number = number.wrapping_add(methods.required(VB_ELEMENT_BASE)?);
        for (slot, attribute) in (0..).zip(&mut vertex.attributes) {
            if methods.required(VP_ATTR_EN + slot / 8 * 4)? >> (slot % 8 * 4) & 0xf != 0 {
                *attribute = self.attribute(slot, number, instance).with_context(|| format!("in attribute {slot}"))?;
            }
        }
        Ok(vertex)
    }

    fn attribute(&self, slot: u32, vertex: u32, instance: u32) -> Result<[u32; 4]> {
        let (methods, attribute) = (&self.graphics, self.graphics.required(VERTEX_ARRAY_ATTRIB + 4 * slot)?);
        if attribute & CONSTANT_ATTRIBUTE != 0 {
            return Ok([self.machine.poison; 4]);
        }
        let widths: &[u32] = match attribute >> 19 & 0x3f {
            0x01 => &[32; 4],
            0x02 => &[32; 3],
            0x03 => &[16; 4],
            0x04 => &[32; 2],
            0x05 => &[16; 3],
            0x0a => &[8; 4],
            0x0f => &[16; 2],
            0x12 => &[32],
            0x13 => &[8; 3],
            0x18 => &[8; 2],
            0x1b => &[16],
            0x1d => &[8],
            0x30 => &[10, 10, 10, 2],
            0x31 => &[11, 11, 10],
            sizes => bail!("there is no format {sizes:#x}"),
        };
        ensure!(attribute >> 25 & 7 == attribute >> 28 & 7, "the two halves of the type differ");
        let mut format = format(widths, attribute >> 25 & 7)?;
        format.0 |= if attribute >> 31 == 1 { BLUE_FIRST } else { 0 };

        let (array, offset) = (attribute & 0xf, u64::from(attribute >> 5 & 0x3fff));
        let fetch = methods.required(VERTEX_ARRAY_FETCH + 16 * array)?;
        ensure!(fetch & ARRAY_ENABLED != 0, "array {array} is off");
        let element = if methods.required(VERTEX_ARRAY_PER_INSTANCE + 4 * array)? == 0 {
            vertex
        } else {
            let step = instance.checked_div(methods.required(VERTEX_ARRAY_DIVISOR + 16 * array)?);
            step.context("the divisor is zero")?.wrapping_add(methods.required(VB_INSTANCE_BASE)?)
        };
        let start = methods.address(VERTEX_ARRAY_START + 16 * array)? + offset;
        let (address, bytes) = (start + u64::from(element) * u64::from(fetch & 0xfff), format.bytes() as u64);
        let is_inside = address + bytes - 1 <= methods.address(VERTEX_ARRAY_LIMIT + 8 * array)?;
        let address = if is_inside { address } else { methods.address(VERTEX_RUNOUT_ADDRESS)? };
        self.caches.read(Reader::Vertices, address, bytes)?;
        Ok(format.unpack(self.machine.memory.read(address, bytes as usize)?))
    }

    /// `results` is a vertex's `o[]`, and `entries` what the result map picks from that.
    pub(super) fn leaving_vertex(&self, results: &[Option<u32>], entries: &[u32]) -> Result<machine::Vertex> {
        let (methods, entry) = (&self.graphics, |index: u32| entries.get(index as usize).copied());
        let (clip, size) = (methods.required(SEMANTIC_CLIP)?, methods.required(SEMANTIC_PTSZ)?);
        let (enabled, modes) = (methods.required(CLIP_DISTANCE_ENABLE)?, methods.required(CLIP_DISTANCE_MODE)?);
        let distances = |mode: u32| {
            let chosen = (0..clip >> 8 & 0xf).filter(|at| enabled >> at & 1 == 1 && modes >> (4 * at) & 1 == mode);
            chosen.map(|at| entry((clip & 0xff) + at)).collect()
        };
        let chosen = |is_enabled: bool, semantic: u32| {
            ensure!(!is_enabled || self.has_geometry()?, "only a geometry program can choose a layer or a viewport");
            let word = || entry(methods.required(semantic)?).context("a layer or a viewport is beyond the result map");
            is_enabled.then(word).transpose()
        };
        ensure!(entries.len() >= 4, "the result map has no room for a position");
        Ok(machine::Vertex {
            position: [0, 1, 2, 3].map(entry),
            layer: chosen(methods.required(LAYER)? & LAYER_FROM_GP != 0, SEMANTIC_LAYER)?,
            viewport: chosen(methods.required(GP_VIEWPORT_ID_ENABLE)? != 0, SEMANTIC_VIEWPORT)?,
            point_size: entry(size >> 4 & 0xff).filter(|_| size & 1 == 1),
            clip_distances: distances(0),
            cull_distances: distances(1),
            varyings: (0..).zip(results).filter_map(|(place, &word)| Some((place, word?))).collect(),
        })
    }
}

/// Vulkan's number for one of OpenGL's primitives.
fn topology_of(primitive: u32) -> Result<u32> {
    use topology::*;
    Ok(match primitive {
        0x0 => POINT_LIST,
        0x1 => LINE_LIST,
        0x3 => LINE_STRIP,
        0x4 => TRIANGLE_LIST,
        0x5 => TRIANGLE_STRIP,
        0x6 => TRIANGLE_FAN,
        0xa => LINE_LIST_WITH_ADJACENCY,
        0xb => LINE_STRIP_WITH_ADJACENCY,
        0xc => TRIANGLE_LIST_WITH_ADJACENCY,
        0xd => TRIANGLE_STRIP_WITH_ADJACENCY,
        _ => bail!("primitive {primitive:#x} is not simulated"),
    })
}
