//! A draw on an a6xx: indices and attributes are fetched, the links fill the varying storage, and the quads that the
//! rasteriser makes are shaded. A wave has the vertices of one instance, or its quads.

use anyhow::{Context, Result, bail, ensure};

use super::bound::Bound;
use super::formats::{self, reordered};
use super::{Debt, Processor, SHADER_BLOCK, address_of};
use crate::api::{Stage, topology};
use crate::sim::ir3::state::fields::{self, Field, bit, bits, byte};
use crate::sim::ir3::state::{Registers, State};
use crate::sim::ir3::{Chip, Varying};
use crate::sim::machine::Vertex;
use crate::sim::memory::Memory;
use crate::sim::raster::Quad;

const VFD_INDEX_OFFSET: u32 = 0xa00e;
const VFD_INSTANCE_START_OFFSET: u32 = 0xa00f;
const NO_LOCATION: u32 = 0xff;
const QUAD: usize = 4;

/// The stages and units that the simulator has no model of must be off.
const UNUSED: [(&str, u32, u32); 12] = [
    ("SP_HS_CONFIG", 0xa83b, 0),
    ("SP_DS_CONFIG", 0xa863, 0),
    ("SP_GS_CONFIG", 0xa894, 0),
    ("HLSQ_HS_CNTL", 0xb801, 0),
    ("HLSQ_DS_CNTL", 0xb802, 0),
    ("HLSQ_GS_CNTL", 0xb803, 0),
    ("HLSQ_CONTROL_1_REG", 0xb982, 7),
    ("PC_MULTIVIEW_CNTL", 0x9b07, 0),
    ("VFD_MULTIVIEW_CNTL", 0xa008, 0),
    ("VFD_MODE_CNTL", 0xa007, 0),
    ("VPC_SO_DISABLE", 0x9306, 1),
    ("VPC_POINT_COORD_INVERT", 0x9236, 0),
];

struct Draw {
    initiator: u32,
    instances: u32,
    count: u32,
    first_index: u32,
    /// Their address, and how many there are.
    indices: Option<(u64, u32)>,
}

/// A vertex's varying storage.
type Locations = Vec<Option<u32>>;

impl Processor<'_> {
    pub fn draw_direct(&mut self, body: &[u32]) -> Result<()> {
        self.draw(match *body {
            [initiator, instances, count] => Draw { initiator, instances, count, first_index: 0, indices: None },
            [initiator, instances, count, first_index, low, high, most] => {
                Draw { initiator, instances, count, first_index, indices: Some((address_of(low, high), most)) }
            }
            _ => bail!("a draw has three words, or seven"),
        })
    }

    pub fn draw_indirect(&mut self, body: &[u32]) -> Result<()> {
        self.require_paid(&[Debt::WaitForEngine])?;
        let (initiator, control, indices, record) = match *body {
            [initiator, control, 1, low, high, _] if control & 0xf == 2 => {
                (initiator, control, None, address_of(low, high))
            }
            [initiator, control, 1, low, high, most, at_low, at_high, _] if control & 0xf == 4 => {
                (initiator, control, Some((address_of(low, high), most)), address_of(at_low, at_high))
            }
            _ => bail!("the simulator has a model only of one plain or indexed record"),
        };
        let words = self.machine.memory.read_words(record, 4 + usize::from(indices.is_some()))?;
        let (first_index, [base_vertex, base_instance]) = (words[2], *words.last_chunk().expect("four words or five"));
        self.write(VFD_INDEX_OFFSET, base_vertex);
        self.write(VFD_INSTANCE_START_OFFSET, base_instance);
        if let vec4 @ 1.. = control as usize >> 8 & 0x3fff {
            self.put(SHADER_BLOCK, 1, 4 * vec4, &[0, base_vertex, base_instance, self.machine.poison]);
        }
        self.draw(Draw { initiator, instances: words[1], count: words[0], first_index, indices })
    }

    /// The indices without the base, and the vertices at which a strip restarts.
    fn indices(&self, draw: &Draw) -> Result<(Vec<u32>, Vec<usize>)> {
        let restarts = self.registers.word("PC_PRIMITIVE_CNTL_0", 0x9b00)?;
        ensure!(restarts <= 1, "the simulator has a model only of the first vertex provoking");
        ensure!(
            draw.initiator >> 6 & 3 == if draw.indices.is_some() { 0 } else { 2 },
            "the packet's source does not suit its length"
        );
        let Some((address, most)) = draw.indices else { return Ok(((0..draw.count).collect(), Vec::new())) };
        let restart = if restarts == 1 { Some(self.registers.word("PC_RESTART_INDEX", 0x9803)?) } else { None };
        let (bytes, mut indices, mut starts) = (1 << (draw.initiator >> 10 & 3), Vec::new(), Vec::new());
        for place in (0..draw.count).map(|step| u64::from(draw.first_index) + u64::from(step)) {
            let stored = if place < most.into() {
                self.machine.memory.read(address + place * bytes as u64, bytes)?
            } else {
                &[]
            };
            match stored.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte)) {
                index if Some(index) == restart => starts.push(indices.len()),
                index => indices.push(index),
            }
        }
        Ok((indices, starts))
    }

    fn draw(&mut self, draw: Draw) -> Result<()> {
        self.check_context()?;
        self.registers.require(&UNUSED)?;
        self.registers.agreed(&[0x8094, 0x8870].map(|offset| bits("DEPTH_PLANE_CNTL.Z_MODE", offset, 0, 1)))?;
        ensure!(draw.initiator >> 12 == 0, "the simulator has no model of tessellation or geometry");
        let topology = topology_of(draw.initiator & 0x3f)?;
        let (indices, restarts) = self.indices(&draw)?;

        let registers = &self.registers;
        let (vertex, fragment) =
            (State::new(self.chip, Stage::Vertex, registers)?, State::new(self.chip, Stage::Fragment, registers)?);
        let (first, second) = (self.private_memory(&vertex)?, self.private_memory(&fragment)?);
        ensure!(first.end <= second.start || second.end <= first.start, "the two stages' private memories overlap");
        let (vertex_code, fragment_code) = (self.code(&vertex)?, self.code(&fragment)?);
        let (vertex_shader, fragment_shader) =
            (self.shader(&vertex, &vertex_code)?, self.shader(&fragment, &fragment_code)?);
        let (vertex_program, fragment_program) = (vertex_shader.load()?, fragment_shader.load()?);
        let (vertex_fields, fragment_fields) = (fields::vertex(6), fields::fragment(6));
        let components = registers.agreed(&[0xa98b, 0x880d].map(|offset| bits("RENDER_COMPONENTS", offset, 0, 31)))?;
        let (links, outputs) =
            (vertex.links(&vertex_fields)?, fragment.fragment_outputs(&fragment_fields, components)?);
        let strides = [byte("VPC_VS_PACK.STRIDE_IN_VPC", 0x9301, 0), byte("PC_VS_OUT_CNTL.STRIDE_IN_VPC", 0x9b01, 0)];
        let stride = registers.agreed(&strides)? as usize;
        ensure!(links.iter().skip(stride).all(Option::is_none), "a link leads beyond the stride of a vertex");
        let (inputs, modes) = (fragment.fragment(&fragment_fields)?, fragment.varying_modes(&fragment_fields)?);
        let base_vertex = registers.word("VFD_INDEX_OFFSET", VFD_INDEX_OFFSET)?;
        let base_instance = registers.word("VFD_INSTANCE_START_OFFSET", VFD_INSTANCE_START_OFFSET)?;

        for instance in 0..draw.instances {
            let (mut storage, mut bound) =
                (Vec::new(), Bound::new(&vertex, &self.loaded, &self.preloaded, self.machine));
            for wave in indices.chunks(vertex_shader.wave_size()) {
                let preload = |&index: &u32| {
                    let (vertex_index, memory) = (index.wrapping_add(base_vertex), &*bound.memory);
                    let fetch = |number| attribute(registers, memory, number, vertex_index, (instance, base_instance));
                    vertex.vertex_inputs(&vertex_fields, fetch, [(index, base_vertex), (instance, base_instance)])
                };
                let preloads = wave.iter().map(preload).collect::<Result<Vec<_>>>()?;
                let mut threads =
                    vertex_shader.run_vertices(&vertex_program, &preloads, &mut bound).context("the vertex stage")?;
                for lane in 0..wave.len() {
                    storage.push(threads.at(lane).varying_storage(&links)?);
                }
            }
            self.trace.cycles += bound.cycles;
            let vertices = storage.iter().map(|it| for_rasteriser(registers, it)).collect::<Result<Vec<_>>>()?;
            let quads = self.machine.rasterizer.quads(topology, &vertices, &restarts)?;
            self.trace.vertices.extend(vertices);

            let mut bound = Bound::new(&fragment, &self.loaded, &self.preloaded, self.machine);
            for wave in quads.chunks(fragment_shader.wave_size() / QUAD) {
                let varyings =
                    wave.iter().map(|quad| varyings(registers, &modes, quad, &storage, fragment_shader.poison));
                let varyings = varyings.collect::<Result<Vec<_>>>()?;
                let mut threads = fragment_shader.run_quads(&fragment_program, &inputs, wave, &varyings, &mut bound)?;
                for (number, quad) in wave.iter().enumerate() {
                    let [a, b, c, d] = [0, 1, 2, 3].map(|pixel| outputs.read(threads.at(QUAD * number + pixel)));
                    self.trace.fragments.push((quad.clone(), [a?, b?, c?, d?]));
                }
            }
            self.trace.cycles += bound.cycles;
            self.trace.fragment_cycles += bound.cycles;
        }
        use Debt::*;
        self.owe(&[WriteBack, ColorFlush, DepthFlush, WaitAfterLaunch, WaitForEngine]);
        Ok(())
    }
}

fn topology_of(primitive: u32) -> Result<u32> {
    Ok(match primitive {
        1 | 9 => topology::POINT_LIST,
        2 => topology::LINE_LIST,
        3 => topology::LINE_STRIP,
        4 => topology::TRIANGLE_LIST,
        5 => topology::TRIANGLE_FAN,
        6 => topology::TRIANGLE_STRIP,
        10 => topology::LINE_LIST_WITH_ADJACENCY,
        11 => topology::LINE_STRIP_WITH_ADJACENCY,
        12 => topology::TRIANGLE_LIST_WITH_ADJACENCY,
        13 => topology::TRIANGLE_STRIP_WITH_ADJACENCY,
        _ => bail!("the simulator has no model of primitive type {primitive}"),
    })
}

/// What `VFD_DECODE` number `number` gives a vertex. An element that ends past its buffer is all zero bits.
fn attribute(
    registers: &Registers,
    memory: &Memory,
    number: u32,
    vertex: u32,
    instance: (u32, u32),
) -> Result<[u32; 4]> {
    let decode = |low, high| registers.get(bits("VFD_DECODE_INSTR", 0xa090 + 2 * number, low, high));
    ensure!(decode(0, 4)? < registers.get(bits("VFD_CONTROL_0.FETCH_CNT", 0xa000, 0, 5))?, "it names no fetch");
    let (fetch, format) = (0xa010 + 4 * decode(0, 4)?, formats::of_later_chips(decode(20, 27)?)?);
    let format = reordered(format, decode(28, 29)?)?;
    ensure!(formats::is_float(format) == (decode(31, 31)? == 1), "its FLOAT bit does not suit its format");
    let element = if decode(17, 17)? == 1 {
        let rate = registers.word("VFD_DECODE_STEP_RATE", 0xa091 + 2 * number)?;
        instance.1.wrapping_add(instance.0.checked_div(rate).unwrap_or(0))
    } else {
        vertex
    };
    let offset =
        u64::from(element) * u64::from(registers.word("VFD_FETCH_STRIDE", fetch + 3)?) + u64::from(decode(5, 16)?);
    let base = registers.address(Chip::A630, "VFD_FETCH_BASE", fetch)?;
    let is_inside = offset + format.bytes() as u64 <= registers.word("VFD_FETCH_SIZE", fetch + 2)?.into();
    Ok(format.unpack(if is_inside { memory.read(base + offset, format.bytes())? } else { &[] }))
}

fn for_rasteriser(registers: &Registers, storage: &Locations) -> Result<Vertex> {
    let at = |location: u32| storage.get(location as usize).copied().flatten();
    let twice = |name, offsets: [u32; 2], low| registers.agreed(&offsets.map(|offset| byte(name, offset, low)));
    let enabled = |enables: &[Field], location: u32| {
        anyhow::Ok(at(location).filter({
            let is_enabled = registers.agreed(enables)? == 1;
            move |_| is_enabled
        }))
    };
    let (layers, clips) = ([0x9104, 0x9314], [0x9101, 0x9311]);
    let layer_or_view = |which: u32| {
        let enables = [bit("PC_VS_OUT_CNTL", 0x9b01, 9 + which), bit("GRAS_VS_LAYER_CNTL", 0x809b, which)];
        enabled(&enables, twice("VPC_VS_LAYER_CNTL", layers, 8 * which)?)
    };
    let [clipping, culling] = [0, 8].map(|low| registers.get(byte("GRAS_VS_CL_CNTL", 0x8001, low)));
    let (clipping, culling) = (clipping?, culling?);
    let passed = [twice("VPC_VS_CLIP_CNTL", clips, 0)?, registers.get(byte("PC_VS_OUT_CNTL.CLIP_MASK", 0x9b01, 16))?];
    ensure!(passed == [clipping | culling; 2], "the masks of the clip and cull distances disagree");
    let halves = [twice("VPC_VS_CLIP_CNTL", clips, 8)?, twice("VPC_VS_CLIP_CNTL", clips, 16)?];
    let distances =
        |mask: u32| (0..8).filter(|it| mask >> it & 1 != 0).map(|it| at(halves[it as usize / 4] + it % 4)).collect();
    let position = registers.get(byte("VPC_VS_PACK.POSITIONLOC", 0x9301, 8))?;
    Ok(Vertex {
        position: [0, 1, 2, 3].map(|component| at(position + component)),
        point_size: enabled(
            &[bit("PC_VS_OUT_CNTL.PSIZE", 0x9b01, 8)],
            registers.get(byte("VPC_VS_PACK.PSIZELOC", 0x9301, 16))?,
        )?,
        layer: layer_or_view(0)?,
        viewport: layer_or_view(1)?,
        clip_distances: distances(clipping),
        cull_distances: distances(culling),
        varyings: (0..).zip(storage).filter_map(|(location, word)| Some((location, (*word)?))).collect(),
    })
}

/// What the fragment shader finds at each location, in one quad.
fn varyings(
    registers: &Registers,
    modes: &[Option<u32>],
    quad: &Quad,
    storage: &[Locations],
    poison: u32,
) -> Result<Vec<Varying>> {
    let primitive_id = registers.get(byte("VPC_CNTL_0.PRIMIDLOC", 0x9304, 8))?;
    let enables = [bit("PC_PS_CNTL.PRIMITIVEIDEN", 0x9806, 0), bit("VFD_CONTROL_6.PRIMID4PSEN", 0xa006, 0)];
    ensure!((registers.agreed(&enables)? == 1) == (primitive_id != NO_LOCATION), "the primitive's id is half enabled");
    let varying = |(location, &mode): (u32, &Option<u32>)| {
        let low = location % 16 * 2;
        let vertices =
            match (mode, registers.get(bits("VPC_VARYING_PS_REPL_MODE", 0x9208 + location / 16, low, low + 1))?) {
                (None, _) => [poison; 3],
                (_, axis @ (1 | 2)) => [quad.point_coord[axis as usize - 1]; 3],
                (_, 3) => [(1.0 - f32::from_bits(quad.point_coord[1])).to_bits(); 3],
                _ if location == primitive_id => [quad.primitive; 3],
                (Some(fields::ZERO), _) => [0; 3],
                (Some(fields::ONE), _) => [1f32.to_bits(); 3],
                _ => quad.corners.map(|corner| storage[corner][location as usize].unwrap_or(poison)),
            };
        Ok(Varying { vertices, flat: mode == Some(fields::FLAT) })
    };
    (0..).zip(modes).map(varying).collect()
}
