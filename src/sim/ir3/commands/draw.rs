//! A draw on an a6xx: its packets, its indices and attributes, and the state of its stages.

use anyhow::{Context, Result, bail, ensure};

use super::feedback::{BUFFERS, Capture};
use super::formats::{self, reordered};
use super::pipeline::{Assembly, Pipeline, Program, Subdraws};
use super::{Debt, PC_TESSFACTOR_ADDR, Processor, SHADER_BLOCK, address_of};
use crate::api::{Stage, topology};
use crate::sim::ir3::isa::Reg;
use crate::sim::ir3::state::fields::{self, bits, byte};
use crate::sim::ir3::state::{Enabled, Registers, State};
use crate::sim::ir3::{Chip, Factors};
use crate::sim::memory::Memory;
use crate::sim::tessellator::Domain;

const VFD_INDEX_OFFSET: u32 = 0xa00e;
const VFD_INSTANCE_START_OFFSET: u32 = 0xa00f;
// In a draw's first word.
const GS_ENABLE: u32 = 1 << 16;
const TESS_ENABLE: u32 = 1 << 17;
/// The primitive type that patches add their vertex count to.
const PATCHES: u32 = 0x1f;
/// With more vec4 of constants in all stages of a draw, the chip hangs.
const MAX_DRAW_CONSTANTS: usize = 512;

/// The units that the simulator has no model of must be off.
const UNUSED: [(&str, u32, u32); 5] = [
    ("HLSQ_CONTROL_1_REG", 0xb982, 7),
    ("PC_MULTIVIEW_CNTL", 0x9b07, 0),
    ("VFD_MULTIVIEW_CNTL", 0xa008, 0),
    ("VFD_MODE_CNTL", 0xa007, 0),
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
        let enabled =
            Enabled { tessellation: draw.initiator & TESS_ENABLE != 0, geometry: draw.initiator & GS_ENABLE != 0 };
        let (assembly, (indices, restarts)) = (self.assembly(draw.initiator, enabled)?, self.indices(&draw)?);

        let registers = &self.registers;
        let states =
            enabled.stages().into_iter().chain([Stage::Fragment]).map(|it| State::new(self.chip, it, registers));
        let states = states.collect::<Result<Vec<_>>>()?;
        let (vertex, last) = (&states[0], &states[states.len() - 2]);
        vertex.check_stages(enabled)?;
        let constants = states.iter().map(State::constant_words).sum::<Result<usize>>()? / 4;
        ensure!(constants <= MAX_DRAW_CONSTANTS, "the stages have {constants} vec4 of constants in all");
        let private_memory = states.iter().map(|state| self.private_memory(state)).collect::<Result<Vec<_>>>()?;
        for (at, one) in private_memory.iter().enumerate() {
            let is_apart = private_memory[..at].iter().all(|other| one.end <= other.start || other.end <= one.start);
            ensure!(is_apart, "two stages' private memories overlap");
        }
        let codes = states.iter().map(|state| self.code(state)).collect::<Result<Vec<_>>>()?;
        let mut programs = Vec::new();
        for (state, code) in states.iter().zip(&codes) {
            let shader = self.shader(state, code)?;
            let instructions = shader.load().with_context(|| format!("the {:?} stage", state.stage))?;
            programs.push(Program { state, shader, instructions });
        }

        let base_vertex = registers.word("VFD_INDEX_OFFSET", VFD_INDEX_OFFSET)?;
        let base_instance = registers.word("VFD_INSTANCE_START_OFFSET", VFD_INSTANCE_START_OFFSET)?;
        let (fragment, stages) = programs.split_last().expect("a draw has a fragment stage");
        let mut pipeline = Pipeline {
            registers,
            stages,
            fragment,
            links: links(last)?,
            private_memory: &private_memory,
            loaded: &self.loaded,
            preloaded: &self.preloaded,
            machine: self.machine,
            trace: &mut self.trace,
            capture: Capture::new(registers, &self.feedback_program)?,
            instance: 0,
        };
        let vertex_fields = fields::vertex(6);
        for instance in 0..draw.instances {
            let inputs = indices.iter().map(|&index| {
                let (vertex_index, memory) = (index.wrapping_add(base_vertex), &pipeline.machine.memory);
                let fetch = |number| attribute(registers, memory, number, vertex_index, (instance, base_instance));
                vertex.vertex_inputs(&vertex_fields, fetch, [(index, base_vertex), (instance, base_instance)])
            });
            let inputs = inputs.collect::<Result<_>>()?;
            pipeline.instance = instance;
            pipeline.run(assembly, inputs, restarts.clone())?;
        }
        let unflushed = pipeline.capture.finish(&mut self.registers);
        use Debt::*;
        (0..BUFFERS)
            .filter(|buffer| unflushed >> buffer & 1 == 1)
            .for_each(|buffer| self.owe(&[FeedbackFlush(buffer)]));
        self.owe(&[WriteBack, ColorFlush, DepthFlush, WaitAfterLaunch, WaitForEngine]);
        Ok(())
    }

    fn assembly(&self, initiator: u32, enabled: Enabled) -> Result<Assembly> {
        let (primitive, patch_type) = (initiator & 0x3f, (initiator & !(GS_ENABLE | TESS_ENABLE)) >> 12);
        ensure!(enabled.tessellation == (primitive > PATCHES), "patches go with TESS_ENABLE, and only they");
        let domain = [Domain::Quads, Domain::Triangles, Domain::Isolines].get(patch_type as usize);
        let &domain = domain.with_context(|| format!("{initiator:#x} has bits that start no draw"))?;
        if !enabled.tessellation {
            return topology_of(primitive).map(Assembly::Topology);
        }
        self.require_paid(&[Debt::WaitAfterFactorAddress])?;
        let (patch_vertices, size) =
            (primitive - PATCHES, self.subdraw_size.context("CP_SET_SUBDRAW_SIZE is missing")?);
        ensure!(size != 0 && size.is_multiple_of(patch_vertices), "a subdraw of {size} vertices has no whole patches");
        let factor_buffer = self.registers.address(self.chip, "PC_TESSFACTOR_ADDR", PC_TESSFACTOR_ADDR)?;
        ensure!(factor_buffer.is_multiple_of(32), "PC_TESSFACTOR_ADDR is not aligned");
        let patches = size / patch_vertices;
        let bytes = 4 * Factors::words(domain) as u64 * u64::from(patches);
        self.machine.memory.require_lent("the factor buffer", factor_buffer, bytes)?;
        Ok(Assembly::Patches(Subdraws { patch_vertices, patches, domain, factor_buffer }))
    }
}

/// The register of the last stage before the rasteriser that goes to each location.
fn links(last: &State) -> Result<Vec<Option<Reg>>> {
    let (links, stage) = (last.links(&fields::outputs(last.stage))?, last.stage);
    let stride = last.registers.agreed(&[
        byte("VPC_xS_PACK.STRIDE_IN_VPC", 0x9301 + fields::output_bank(stage), 0),
        byte("PC_xS_OUT_CNTL.STRIDE_IN_VPC", fields::out_control(stage), 0),
    ])?;
    ensure!(links.iter().skip(stride as usize).all(Option::is_none), "a link leads beyond the stride of a vertex");
    ensure!(stage == Stage::Vertex || links.iter().any(Option::is_some), "the chip hangs if the stage has no output");
    Ok(links)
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
