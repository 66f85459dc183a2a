//! Plays RADV: binds a run's data and writes the registers for one of ACO's binaries.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use kshade::api::Feedback;
use kshade::gfx10::raw_buffer_descriptor;
use kshade::internals::sim::case::{Outcome, Run, feedback_key};
use kshade::internals::sim::gfx10::descriptor::BufferDescriptor;
use kshade::internals::sim::gfx10::registers::*;
use kshade::internals::sim::gfx10::{
    Gpu, Meter, POISON, Permission, Primitives, Program, Quad, VertexIds, WaveSize, disassemble, mnemonic,
};
use kshade::internals::sim::machine::Vertex;
use kshade::internals::sim::raster;
use kshade::{Request, Source, Target, host};
use serde::Deserialize;

use super::inputs::Inputs;
use super::scene::{Scene, record_pixel, record_vertex};
use crate::Setting;
use crate::partners;

/// The upper half of every one-SGPR pointer, which the code has built in.
pub const ADDRESS_HIGH: u32 = 0xffff_8000;
/// RADV passes the scratch base as the start of a descriptor, with SWIZZLE_ENABLE set.
const SWIZZLE_ENABLE: u64 = 1 << 63;

const SCRATCH_WAVES: u32 = 32;
/// A merged program has two user SGPRs first, and the rest from this one on.
const FIRST_MERGED_USER_SGPR: u32 = 8;
/// The peer has no name for the table of feedback buffers.
const FEEDBACK_BUFFERS: &str = "user_data5";

/// Descriptors, each with its place in RADV's table of rings.
pub type Rings = [(usize, [u32; 4])];

/// What the peer saves beside the code.
#[derive(Deserialize)]
pub struct Facts {
    stage: String,
    wave: u32,
    code_bytes: usize,
    rsrc1: u32,
    pub rsrc2: u32,
    scratch_bytes_per_wave: u32,
    user_sgprs: BTreeMap<String, Vec<u32>>,
    inline_push_constant_dwords: Vec<usize>,
    descriptors: Vec<Binding>,
    #[serde(default)]
    param_of_location: BTreeMap<u32, u32>,
    #[serde(default)]
    workgroup_size: [u32; 3],
    pub patches_per_group: Option<u32>,
    #[serde(default)]
    pub lds_blocks: u32,
    /// What `chains.py` adds.
    #[serde(default)]
    registers: Vec<(u32, u32)>,
    primitive_id_parameter: Option<u32>,
    #[serde(flatten)]
    pixel: Option<PixelFacts>,
}

#[derive(Deserialize)]
struct PixelFacts {
    spi_ps_input_ena: u32,
    spi_ps_input_addr: u32,
    spi_shader_col_format: u32,
    num_interp: u32,
    input_locations: Vec<u32>,
}

#[derive(Deserialize)]
struct Binding {
    set: u32,
    binding: u32,
    #[serde(rename = "type")]
    kind: String,
    count: usize,
    offset: usize,
}

pub struct Binary {
    pub facts: Facts,
    inputs: Inputs,
    feedback: Feedback,
    bytes: Vec<u8>,
    pub program: Program,
    pub target: Target,
    pub wave: WaveSize,
    /// The peer saves no export state, so that is read from the listing.
    pub listing: String,
    pub mnemonics: Vec<String>,
}

impl Binary {
    pub fn load(path: &Path, module: &[u8], setting @ Setting { chip, .. }: Setting) -> Result<Self> {
        let read = |suffix| std::fs::read(path.with_added_extension(suffix)).context("the peer saved no binary");
        let (facts, bytes): (Facts, _) = (serde_json::from_slice(&read("json")?)?, read("bin")?);
        let wave = if facts.wave == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        let declared =
            host::reflect(&Request { source: Source { bytes: module, ..Source::default() }, ..Request::default() });
        let code = &bytes[..facts.code_bytes];
        let listing = disassemble(code, chip, wave);
        Ok(Binary {
            program: Program::decode(code, chip, wave)?,
            mnemonics: listing.lines().map(|line| mnemonic(line).into()).collect(),
            listing,
            inputs: Inputs::of(module),
            feedback: declared.map(|it| it.feedback).unwrap_or_default(),
            facts,
            bytes,
            target: setting.target(),
            wave,
        })
    }

    /// The code, without what ACO uses and LLVM does not decode: a comparison with DPP, and SGPRs that run into VCC.
    pub fn code_for_llvm(&self) -> impl Iterator<Item = &u8> {
        let is_unknown = |text: &str| (text.starts_with("v_cmp") && text.contains("_dpp")) || text.contains(":107]");
        self.program.lines().filter(move |(_, text)| !is_unknown(text)).flat_map(|(bytes, _)| bytes)
    }

    /// The outcome, and what it took.
    pub fn run(&self, run: &Run) -> Result<(Outcome, Meter)> {
        let (scene, memory) = Scene::map(run, self.target, ADDRESS_HIGH)?;
        let (facts, mut gpu) = (&self.facts, Gpu::with(memory, POISON));
        let stage = match &*facts.stage {
            "vert" => VS,
            "frag" => PS,
            _ => COMPUTE,
        };
        self.bind(stage, &[], run, &scene, &mut gpu)?;
        let mut outcome = Outcome::default();
        match (&*facts.stage, &facts.pixel) {
            (_, Some(pixel)) => self.shade_fragment(pixel, run, &mut gpu, &mut outcome)?,
            ("vert", _) => self.shade_vertex(run, &mut gpu, &mut outcome)?,
            _ => {
                for (address, length) in (COMPUTE_NUM_THREAD_X..).step_by(4).zip(facts.workgroup_size) {
                    gpu.registers.write(address, length);
                }
                gpu.dispatch(&self.program, run.groups.unwrap_or([1; 3]))?;
            }
        }
        scene.collect(&gpu.memory, &mut outcome)?;
        Ok((outcome, gpu.meter))
    }

    /// Loads the code into a stage, and writes its registers.
    pub fn bind(&self, stage: StageRegisters, rings: &Rings, run: &Run, scene: &Scene, gpu: &mut Gpu) -> Result<()> {
        let (facts, (sizes, wave32)) = (&self.facts, stage.wave32);
        gpu.load_code(stage, [&self.bytes[..], &[0; 192]].concat());
        gpu.registers.write(stage.resources, facts.rsrc1);
        gpu.registers.write(stage.resources + 4, facts.rsrc2);
        gpu.registers.write_masked(sizes, 1 << wave32, u32::from(self.wave == WaveSize::Wave32) << wave32);
        let scratch = facts.scratch_bytes_per_wave.div_ceil(1024) << 12 | SCRATCH_WAVES;
        gpu.registers.write(stage.scratch_ring, scratch.max(gpu.registers.get(stage.scratch_ring).unwrap_or(0)));
        // The peer does not save this one. A shuffle across a wave64 takes two shared VGPRs.
        let shuffles = self.wave == WaveSize::Wave64 && self.listing.contains("ds_bpermute");
        gpu.registers.write(COMPUTE_PGM_RSRC3, shuffles.into());
        facts.registers.iter().for_each(|&(address, value)| gpu.registers.write(address, value));
        let register_of = |sgpr: u32| match (&*facts.stage, sgpr.checked_sub(FIRST_MERGED_USER_SGPR)) {
            ("tesc" | "geom", Some(later)) => stage.user_data + 4 * later,
            ("tesc", None) => SPI_SHADER_USER_DATA_ADDR_LO_HS + 4 * sgpr,
            ("geom", None) => SPI_SHADER_USER_DATA_ADDR_LO_GS + 4 * sgpr,
            _ => stage.user_data + 4 * sgpr,
        };
        for (name, sgprs) in &facts.user_sgprs {
            for (&sgpr, value) in sgprs.iter().zip(self.user_data(name, sgprs.len(), rings, run, scene, gpu)?) {
                gpu.registers.write(register_of(sgpr), value);
            }
        }
        Ok(())
    }

    /// Turns stream-out on, and gives the table of its buffers. RADV's descriptors check no range, so only the
    /// hardware's count keeps the stores inside. Each starts a word early, so that the code must add the offset.
    fn begin_capture(&self, run: &Run, scene: &Scene, gpu: &mut Gpu) -> Vec<u32> {
        let (table, mut descriptors) = (&self.feedback, Vec::new());
        for buffer in 0..4 {
            let key = feedback_key(buffer);
            gpu.registers
                .write(VGT_STRMOUT_BUFFER_SIZE_0 + 16 * buffer, 1 + run.buffers.get(&key).map_or(0, Vec::len) as u32);
            gpu.registers.write(VGT_STRMOUT_VTX_STRIDE_0 + 16 * buffer, table.stride(buffer) / 4);
            gpu.stream_out.set_offset(buffer, 4);
            descriptors.extend(raw_buffer_descriptor(scene.address(&key).wrapping_sub(4), u32::MAX));
        }
        gpu.registers.write(VGT_STRMOUT_CONFIG, 0b1111);
        gpu.registers
            .write(VGT_STRMOUT_BUFFER_CONFIG, (0..4).map(|stream| table.buffers_of(stream) << (4 * stream)).sum());
        gpu.captured = Some(Primitives { stream: 0, corners: 1 });
        descriptors
    }

    /// The values of the `count` user SGPRs that RADV calls `name`.
    fn user_data(
        &self,
        name: &str,
        count: usize,
        rings: &Rings,
        run: &Run,
        scene: &Scene,
        gpu: &mut Gpu,
    ) -> Result<Vec<u32>> {
        let halves = |address: u64| vec![address as u32, (address >> 32) as u32];
        let ring_bytes = SCRATCH_WAVES * self.facts.scratch_bytes_per_wave.next_multiple_of(1024);
        let scratch = halves(gpu.memory.lend(ring_bytes.into()) & ((1 << 48) - 1) | SWIZZLE_ENABLE);
        let builtin = |name| run.builtin(name, 0).unwrap_or(0);
        let groups = run.groups.unwrap_or([1; 3]).to_vec();
        let table = match name {
            "rings" if self.facts.stage == "comp" => return Ok(scratch),
            "grid_size" if count == 3 => return Ok(groups),
            "view_index" => return Ok(vec![builtin("ViewIndex")]),
            // The draw ID, if it is read, comes between the two bases.
            "base_vertex" if count == 3 => return Ok(vec![builtin("BaseVertex"), 0, builtin("BaseInstance")]),
            "base_vertex" => return Ok(vec![builtin("BaseVertex"), builtin("BaseInstance")]),
            "inline_push_constants" => {
                let word = |&index: &usize| run.push.get(index).copied().unwrap_or(POISON);
                return Ok(self.facts.inline_push_constant_dwords.iter().map(word).collect());
            }
            "rings" => {
                let mut table = scratch;
                table.resize(4 * rings.iter().map(|(place, _)| place + 1).max().unwrap_or(1), 0);
                rings.iter().for_each(|(place, words)| table[4 * place..][..4].copy_from_slice(words));
                table
            }
            FEEDBACK_BUFFERS => self.begin_capture(run, scene, gpu),
            // The peer saves no binding of a geometry shader's partner.
            "set3" if self.facts.stage == "geom" => scene.descriptor(partners::TABLE).into(),
            "grid_size" => groups,
            "push_constants" => run.push.iter().copied().chain(std::iter::repeat(POISON)).take(64).collect(),
            "vertex_buffers" => {
                let read = run.inputs.iter().filter(|&(&location, _)| self.inputs.is_read(location));
                read.flat_map(|(_, words)| vertex_buffer(words, gpu)).collect()
            }
            _ => match name.strip_prefix("set").and_then(|set| set.parse().ok()) {
                Some(set) => self.descriptor_set(set, scene)?,
                None => bail!("the adapter does not supply {name}"),
            },
        };
        Ok(halves(gpu.memory.map_words(name, &table, Permission::Read)))
    }

    fn descriptor_set(&self, set: u32, scene: &Scene) -> Result<Vec<u32>> {
        let mut table = Vec::new();
        for binding in self.facts.descriptors.iter().filter(|binding| binding.set == set) {
            let (words, has_sampler) = match binding.kind.as_str() {
                "combined_image_sampler" => (24, true),
                "sampled_image" | "input_attachment" => (16, false),
                "storage_image" => (8, false),
                kind => (4, kind == "sampler"),
            };
            table.resize(table.len().max(binding.offset / 4 + words * binding.count), 0);
            for (element, slot) in table[binding.offset / 4..].chunks_mut(words).take(binding.count).enumerate() {
                let plain = format!("{set}.{}", binding.binding);
                let key = Some(format!("{plain}[{element}]")).filter(|key| scene.has(key)).unwrap_or(plain);
                slot.iter_mut().zip(scene.descriptor(&key)).for_each(|(word, &value)| *word = value);
                if has_sampler {
                    slot[words - 4..].copy_from_slice(&scene.sampler(&key)?);
                }
            }
        }
        Ok(table)
    }

    fn shade_vertex(&self, run: &Run, gpu: &mut Gpu, outcome: &mut Outcome) -> Result<()> {
        let count = |target: &str| self.listing.matches(target).count() as u32;
        let (positions, parameters) = (count("exp pos"), count("exp param"));
        let distances = run.expect.builtins.get("ClipDistance").map_or(0, |expected| expected.words.len() as u32);
        let distance_vectors = distances.div_ceil(4).min(positions - 1);
        // USE_VTX_POINT_SIZE and VS_OUT_MISC_VEC_ENA.
        let misc = if positions > 1 + distance_vectors { 1 << 16 | 1 << 21 } else { 0 };
        gpu.registers.write(PA_CL_VS_OUT_CNTL, misc | ((1 << distance_vectors) - 1) << 22 | ((1 << distances) - 1));
        gpu.registers.write(SPI_SHADER_POS_FORMAT, 0x4444 >> (16 - 4 * positions));
        let last = self.facts.param_of_location.values().copied().chain(parameters.checked_sub(1)).max();
        gpu.registers.write(SPI_VS_OUT_CONFIG, last.map_or(1 << 7, |last| last << 1));
        gpu.registers.write(VGT_PRIMITIVEID_EN, 1);

        let id = |index, base| run.builtin(index, 0).map_or(0, |id| id.wrapping_sub(run.builtin(base, 0).unwrap_or(0)));
        let (vertex_id, instance_id) = (id("VertexIndex", "BaseVertex"), id("InstanceIndex", "BaseInstance"));
        let vertex = VertexIds { vertex_id, instance_id, primitive_id: 0 };
        let wave = &[vertex; 3][..if gpu.captured.is_some() { 1 } else { 3 }];
        self.record_vertex(&gpu.run_vertices(&self.program, wave)?[wave.len() / 2], outcome);
        Ok(())
    }

    pub fn record_vertex(&self, vertex: &Vertex, outcome: &mut Outcome) {
        let words = |parameter: u32| (4 * parameter..).take(4).map(|at| vertex.varyings.get(&at).copied()).collect();
        record_vertex(vertex, outcome);
        outcome.outputs.extend(self.facts.param_of_location.iter().map(|(&location, &it)| (location, words(it))));
        outcome.builtins.extend(self.facts.primitive_id_parameter.map(|it| ("PrimitiveId".into(), words(it))));
    }

    fn shade_fragment(&self, facts: &PixelFacts, run: &Run, gpu: &mut Gpu, outcome: &mut Outcome) -> Result<()> {
        const KILL_ENABLE: u32 = 1 << 6;
        const DUAL_QUAD_DISABLE: u32 = 1 << 15;
        let formats = (0..8).map(|target| (target, facts.spi_shader_col_format >> (4 * target) & 15));
        let present: Vec<_> = formats.filter(|&(_, format)| format != 0).collect();
        let (exports, exports_depth) = (self.listing.contains("exp "), self.listing.contains("exp mrtz"));
        let (registers, kills) = (&mut gpu.registers, if exports { KILL_ENABLE } else { 0 });
        // A shader that only discards gets the format 32_R, for its export memory.
        let packed = present.iter().rev().fold(0, |packed, (_, format)| packed << 4 | format);
        registers.write(SPI_SHADER_COL_FORMAT, packed.max((exports && !exports_depth).into()));
        registers.write(CB_SHADER_MASK, present.iter().map(|(target, _)| 15 << (4 * target)).sum());
        registers.write(SPI_SHADER_Z_FORMAT, exports_depth.into());
        registers.write(DB_SHADER_CONTROL, DUAL_QUAD_DISABLE | kills | u32::from(exports_depth));
        registers.write(SPI_PS_INPUT_ENA, facts.spi_ps_input_ena);
        registers.write(SPI_PS_INPUT_ADDR, facts.spi_ps_input_addr);
        registers.write_masked(SPI_PS_IN_CONTROL, 63, facts.num_interp);

        let (raster, layer) = (raster::Quad::of_run(run, run.frag_coord()), run.builtin("Layer", 0).unwrap_or(0));
        let mut quad = Quad { raster, layer, ..Quad::default() };
        for attribute in 0..facts.num_interp {
            registers.write(SPI_PS_INPUT_CNTL_0 + 4 * attribute, attribute);
        }
        for (attribute, &location) in (0..).zip(&facts.input_locations) {
            let channels = [0, 1, 2, 3].map(|channel| run.input_at_vertices(location, channel).unwrap_or([POISON; 3]));
            quad.parameters.insert(attribute, channels);
        }
        let lane = quad.raster.anchor as usize;
        record_pixel(&gpu.run_quads(&self.program, &[quad])?[lane], outcome);
        Ok(())
    }
}

/// A buffer in which every vertex has the same four words.
fn vertex_buffer(words: &[u32], gpu: &mut Gpu) -> [u32; 4] {
    const FOUR_UNSIGNED_WORDS: u32 = 75;
    let address = gpu.memory.map_words("a vertex attribute", words, Permission::Read);
    BufferDescriptor::elements(address, 0, u32::MAX, FOUR_UNSIGNED_WORDS).words()
}
