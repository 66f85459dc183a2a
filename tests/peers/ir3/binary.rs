//! Launches one of Mesa's binaries in the simulator, from what its listing says of inputs, outputs and constants.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use kshade::internals::sim::case::{Case, Expected, Outcome, Run, Stage};
use kshade::internals::sim::ir3::decode::{decode, words};
use kshade::internals::sim::ir3::isa::{AluOp, Body, Memory, Place, Reg};
use kshade::internals::sim::ir3::*;
use kshade::internals::sim::machine::Cycles;

use crate::listing::{Listing, number_after, register};
use crate::{gallium, turnip};

/// The word of `ir3_driver_params_cs` at which the workgroup's id starts.
const GROUP_ID_PARAMETER: usize = 12;

/// The Mesa driver that made a binary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    Turnip,
    Gallium(Chip),
}

impl Driver {
    /// `turnip`, or a chip for Gallium.
    pub fn from_name(name: &str) -> Result<Driver> {
        Ok(if name == "turnip" { Driver::Turnip } else { Driver::Gallium(Chip::from_name(name)?) })
    }

    pub fn chip(self) -> Chip {
        match self {
            Driver::Turnip => Chip::A630,
            Driver::Gallium(chip) => chip,
        }
    }
}

pub struct Binary {
    pub driver: Driver,
    pub code: Vec<u8>,
    /// The constant arrays that follow the code.
    pub table: Vec<u32>,
    pub listing: Listing,
    module: Vec<u32>,
}

/// What one run did.
pub struct Launch {
    pub outcome: Outcome,
    pub cycles: Cycles,
    /// For each instruction.
    pub executed: Vec<bool>,
}

/// The numbers of SPIR-V that the listing leaves us to look up.
pub mod spirv {
    pub const HEADER_WORDS: usize = 5;
    pub const OP_EXECUTION_MODE: u32 = 16;
    pub const OP_CONSTANTS: [u32; 2] = [43, 50];
    pub const OP_COMPOSITES: [u32; 2] = [44, 51];
    pub const OP_DECORATE: u32 = 71;
    pub const OP_EXECUTION_MODE_ID: u32 = 331;
    pub const INVOCATIONS: u32 = 0;
    /// A geometry shader's modes, and the vertices of each.
    pub const INPUT_PRIMITIVES: [(u32, u32); 5] = [(19, 1), (20, 2), (21, 4), (TRIANGLES, 3), (23, 6)];
    pub const TRIANGLES: u32 = 22;
    pub const ISOLINES: u32 = 25;
    pub const OUTPUT_VERTICES: u32 = 26;
    pub const OUTPUT_POINTS: u32 = 27;
    pub const BUILT_IN: u32 = 11;
    pub const LOCAL_SIZE: u32 = 17;
    pub const WORKGROUP_SIZE: u32 = 25;
    pub const LOCAL_SIZE_ID: u32 = 38;
    pub const BINDING: u32 = 33;
    pub const DESCRIPTOR_SET: u32 = 34;
    pub const INPUT_ATTACHMENT_INDEX: u32 = 43;
}

pub fn module_in(folder: &Path, case: &Case) -> PathBuf {
    folder.join(format!("{}.spv", case.name.replace('/', "+")))
}

pub fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The operands of each instruction of a module that has this opcode.
pub fn operands(module: &[u32], opcode: u32) -> impl Iterator<Item = &[u32]> {
    let mut rest = module.get(spirv::HEADER_WORDS..).unwrap_or_default();
    let instructions = std::iter::from_fn(move || rest.split_off(..(*rest.first()? as usize >> 16).max(1)));
    instructions.filter(move |words| words[0] & 0xffff == opcode).map(|words| &words[1..])
}

impl Binary {
    /// What Mesa made lies beside the path `module`.
    pub fn load(driver: Driver, case: &Case, module: &Path) -> Result<Binary> {
        let saved = |extension: &str| std::fs::read(module.with_added_extension(extension));
        let code = saved("bin").context("Mesa did not compile it")?;
        let listing = Listing(String::from_utf8(saved("ir3")?)?);
        let mut binary = Binary { driver, code, table: Vec::new(), listing, module: words_of(&case.source_bytes()?) };
        if let table_at @ 1.. = binary.fact("constant_data_offset", 0)? {
            binary.table = words_of(&binary.code.split_off(table_at as usize));
        }
        Ok(binary)
    }

    /// A figure that only Turnip's listings have. Gallium's code gets `ample`.
    fn fact(&self, name: &str, ample: u32) -> Result<u32> {
        if self.driver == Driver::Turnip { self.listing.fact(name) } else { Ok(ample) }
    }

    pub fn shader(&self, stage: Stage, constants: Vec<u32>, poison: u32) -> Result<Shader<'_>> {
        let (chip, listing) = (self.driver.chip(), &self.listing);
        let merged = chip.generation() >= 6;
        let half = if merged { 0 } else { listing.statistic("half")? };
        Ok(Shader {
            footprint: Footprint { full: listing.statistic("full")?, half, merged },
            branch_stack: self.fact("branchstack", 8)?,
            constants,
            double_wave: self.is_double(stage)?,
            private_bytes: self.fact("private_bytes", if chip.generation() >= 5 { 1024 } else { 0 })?,
            ..Shader::new(chip, &self.code, poison)
        })
    }

    /// Launches a vertex, fragment or compute shader.
    pub fn launch(&self, stage: Stage, run: &Run, poison: u32) -> Result<Launch> {
        let mut resources = Resources::new(self.driver.chip(), run);
        let mut constants = self.constants(stage, run, poison)?;
        if self.driver == Driver::Turnip {
            turnip::bind(self, &mut resources)?;
            turnip::push_constants(self, run, &mut constants, poison)?;
        } else {
            gallium::bind(self, run, &mut resources, &mut constants)?;
        }
        let (shader, mut outcome) = (self.shader(stage, constants, poison)?, Outcome::default());
        let thread = match stage {
            Stage::Vert => Some(shader.run_vertex(&self.attributes(run)?, &mut resources)?),
            Stage::Frag => Some(shader.run_fragment(&self.fragment(run)?, run, &mut resources)?),
            _ => shader.run_compute(&self.compute(run)?, &mut resources).map(|()| None)?,
        };
        if let Some(mut thread) = thread {
            self.collect(&mut thread, &run.expect.outputs, &run.expect.builtins, &mut outcome)?;
        }
        let (cycles, executed) = (resources.cycles, std::mem::take(&mut resources.executed));
        resources.report(&mut outcome);
        Ok(Launch { outcome, cycles, executed })
    }

    /// Turnip doubles a wave that has the threads for it, wherever a pair of those fits.
    fn is_double(&self, stage: Stage) -> Result<bool> {
        let chip = self.driver.chip();
        let has_threads = match stage {
            Stage::Comp => self.local_size()?.iter().product::<u32>() as usize > chip.single_wave(),
            _ => stage == Stage::Frag,
        };
        Ok(self.driver == Driver::Turnip && has_threads && 2 * self.listing.statistic("full")? <= chip.register_file())
    }

    /// The constant file, with the literals and the driver's parameters.
    pub fn constants(&self, stage: Stage, run: &Run, poison: u32) -> Result<Vec<u32>> {
        let mut constants = vec![poison; 4 * self.listing.statistic("constlen")? as usize];
        for line in self.listing.lines("@const(") {
            let words = line.split(", ").map(|item| number_after(&item[item.find("0x").unwrap_or(0)..], ""));
            upload(&mut constants, register(line)?.number.into(), &words.collect::<Result<Vec<_>>>()?);
        }
        if let Some(first) = self.listing.constant_offset("driver_params")? {
            let [x, y, z] = run.groups.unwrap_or([1; 3]);
            let [base_vertex, base_instance] =
                ["BaseVertex", "BaseInstance"].map(|name| run.builtin(name, 0).unwrap_or(0));
            let lanes = (self.driver.chip().single_wave() as u32) << u32::from(self.is_double(stage)?);
            let parameters = match stage {
                Stage::Comp => {
                    [[x, y, z, 3, 0, 0, 0, lanes].as_slice(), &self.local_size()?, &[lanes.ilog2()]].concat()
                }
                _ => vec![0, base_vertex, base_instance, 0, 0, 0, 0, 0],
            };
            // What follows them in the file may be in use.
            let count = number_after(&self.listing.0, "num_driver_params:  ").map_or(8, |count| count as usize);
            let parameters = &parameters[..count.max(8).min(parameters.len())];
            upload(&mut constants, first, parameters);
        }
        Ok(constants)
    }

    fn attributes(&self, run: &Run) -> Result<Vec<(Reg, u32)>> {
        let mut inputs = Vec::new();
        for port in self.listing.ports("inputs")? {
            let Some(first) = port.register else { continue };
            let builtin = |name| run.builtin(name, 0).unwrap_or(0);
            let words = match port.name {
                "SYSTEM_VALUE_VERTEX_ID" => vec![builtin("VertexIndex")],
                "SYSTEM_VALUE_INSTANCE_ID" => vec![builtin("InstanceIndex").wrapping_sub(builtin("BaseInstance"))],
                "SYSTEM_VALUE_VIEW_INDEX" => vec![builtin("ViewIndex")],
                name => run.inputs.get(&number_after(name, "VERT_ATTRIB_GENERIC")?).cloned().unwrap_or_default(),
            };
            let mask = number_after(&port.details.replace("cm=", "cm=0x"), "cm=")?;
            inputs.extend((0..).zip(words).filter(|(i, _)| mask >> i & 1 == 1).map(|(i, word)| (first.plus(i), word)));
        }
        Ok(inputs)
    }

    fn fragment(&self, run: &Run) -> Result<Fragment> {
        let mut state = Fragment { whole_quads: true, ..Fragment::default() };
        let flat = self.flat_locations()?;
        for port in self.listing.ports("inputs")? {
            match port.name {
                "SYSTEM_VALUE_BARYCENTRIC_PERSP_PIXEL" => {
                    state.weights.extend(port.register.map(|register| (Weights::PerspectivePixel, register)))
                }
                "SYSTEM_VALUE_SAMPLE_MASK_IN" => state.sample_mask = port.register,
                "SYSTEM_VALUE_SAMPLE_ID" => state.sample_id = port.register.map(|id| Reg::half(id.number)),
                "SYSTEM_VALUE_BARYCENTRIC_PERSP_CENTER_RHW" => state.center_rhw = port.register,
                "SYSTEM_VALUE_FRAG_COORD" => {
                    (state.coord_xy, state.coord_zw) = (port.register, port.register.map(|xy| xy.plus(2)))
                }
                "SYSTEM_VALUE_FRONT_FACE" => state.face = port.register.map(|face| Reg::half(face.number)),
                // An input that was dead code.
                "VARYING_SLOT_POS" => {}
                "VARYING_SLOT_LAYER" => {
                    let place = number_after(port.details, "il=")? as usize;
                    state
                        .varyings
                        .resize(state.varyings.len().max(place + 1), Varying { vertices: [0; 3], flat: true });
                }
                name => {
                    let (location, first) =
                        (number_after(name, "VARYING_SLOT_VAR")?, number_after(port.details, "il=")?);
                    let mask = number_after(&port.details.replace("cm=", "cm=0x"), "cm=")?;
                    for component in (0..4).filter(|component| mask >> component & 1 == 1) {
                        let place = (first + component) as usize;
                        let vertices = run.input_at_vertices(location, component as usize).unwrap_or_default();
                        let varying = Varying { vertices, flat: flat.contains(&(first + component)) };
                        state.varyings.resize(state.varyings.len().max(place + 1), varying);
                        state.varyings[place] = varying;
                    }
                }
            }
        }
        for line in self.listing.lines("@tex(") {
            let index = number_after(line, "tex=")?;
            let [textures, samplers] = match self.driver {
                Driver::Turnip => [turnip::prefetched_set(self, run, index)?; 2],
                Driver::Gallium(_) => [Table::Texture, Table::Sampler],
            };
            state.prefetches.push(Prefetch {
                location: number_after(line, "src=")?,
                texture: (textures, index),
                sampler: (samplers, number_after(line, "samp=")?),
                destination: register(line)?,
                write_mask: number_after(line, "wrmask=")?,
            });
        }
        Ok(state)
    }

    /// The listing does not say which varyings are flat, but the way that the code fetches them does.
    fn flat_locations(&self) -> Result<Vec<u32>> {
        let mut locations = Vec::new();
        for word in words(&self.code)? {
            let instruction = decode(self.driver.chip(), word)?;
            match instruction.body {
                Body::Alu(alu) if alu.op == AluOp::Flat => {
                    let Place::Immediate(first) = alu.sources[0].place else { bail!("flat.b without a location") };
                    locations.extend(first as u32..=first as u32 + instruction.repeat);
                }
                Body::Memory(Memory::LoadVarying { location, count, .. }) => {
                    locations.extend(location..location + count)
                }
                _ => {}
            }
        }
        Ok(locations)
    }

    /// An a4xx has the workgroup's id among the driver's parameters, if the code reads that far.
    fn group_id_constant(&self) -> Result<Option<usize>> {
        let length = 4 * self.listing.statistic("constlen")? as usize;
        let first = self.listing.constant_offset("driver_params")?.map(|parameters| parameters + GROUP_ID_PARAMETER);
        Ok(first.filter(|&first| self.driver.chip().generation() == 4 && first < length))
    }

    /// The built-in's value wins over an execution mode.
    fn local_size(&self) -> Result<[u32; 3]> {
        use spirv::*;
        let definition = |opcodes: [u32; 2], id: u32| {
            opcodes.iter().flat_map(|&opcode| self.operands(opcode)).find(|it| it[1] == id).map(|it| &it[2..])
        };
        let mode = |opcode, mode| self.operands(opcode).find(|it| it[1] == mode).map(|it| &it[2..]);
        let built_in = self.operands(OP_DECORATE).find(|it| it[1..] == [BUILT_IN, WORKGROUP_SIZE]);
        let ids =
            built_in.and_then(|it| definition(OP_COMPOSITES, it[0])).or(mode(OP_EXECUTION_MODE_ID, LOCAL_SIZE_ID));
        let sides = match ids {
            Some(ids) => ids.iter().map(|&id| definition(OP_CONSTANTS, id).map(|value| value[0])).collect(),
            None => mode(OP_EXECUTION_MODE, LOCAL_SIZE).map(<[_]>::to_vec),
        };
        sides.and_then(|sides| sides.try_into().ok()).context("the module has no workgroup size")
    }

    fn compute(&self, run: &Run) -> Result<Compute> {
        let ports = self.listing.ports("inputs")?;
        let input = |name: &str| ports.iter().find(|port| port.name == name).and_then(|port| port.register);
        Ok(Compute {
            local_size: self.local_size()?,
            groups: run.groups.unwrap_or([1; 3]),
            local_id: input("SYSTEM_VALUE_LOCAL_INVOCATION_ID"),
            group_id: input("SYSTEM_VALUE_WORKGROUP_ID"),
            group_id_constant: self.group_id_constant()?,
            shared_bytes: self.fact("shared_bytes", 32 << 10)?,
        })
    }

    /// The listing does not say how long an output is, so only the words that are checked are read.
    pub fn collect(
        &self,
        thread: &mut Thread,
        outputs: &BTreeMap<u32, Expected>,
        builtins: &BTreeMap<String, Expected>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        outcome.discarded = thread.is_killed();
        for port in self.listing.ports("outputs")? {
            let Some(first) = port.register else { continue };
            let skipped = if port.name == "VARYING_SLOT_CLIP_DIST1" { 4 } else { 0 };
            let mut read = |expected: Option<&Expected>| -> Result<Vec<(usize, u32)>> {
                let words = (0..4).zip(expected.iter().flat_map(|it| it.words.iter().enumerate().skip(skipped)));
                let checked = words.filter(|(_, (_, word))| word.is_some());
                checked.map(|(component, (at, _))| Ok((at, thread.output(first.plus(component))?))).collect()
            };
            let builtin = match port.name {
                "VARYING_SLOT_POS" => "Position",
                "VARYING_SLOT_PSIZ" => "PointSize",
                "VARYING_SLOT_CLIP_DIST0" | "VARYING_SLOT_CLIP_DIST1" => "ClipDistance",
                "VARYING_SLOT_LAYER" => "Layer",
                "VARYING_SLOT_VIEWPORT" => "ViewportIndex",
                "VARYING_SLOT_PRIMITIVE_ID" => "PrimitiveId",
                "GS_VERTEX_FLAGS" => continue,
                name => {
                    let location = number_after(name, "VARYING_SLOT_VAR").or(number_after(name, "FRAG_RESULT_DATA"))?;
                    read(outputs.get(&location))?
                        .into_iter()
                        .for_each(|(at, word)| outcome.set_output(location, at, word));
                    continue;
                }
            };
            read(builtins.get(builtin))?.into_iter().for_each(|(at, word)| outcome.set_builtin(builtin, at, word));
        }
        Ok(())
    }

    pub fn operands(&self, opcode: u32) -> impl Iterator<Item = &[u32]> {
        operands(&self.module, opcode)
    }

    /// The words of the instructions that are marked.
    pub fn words_where(&self, marks: &[bool]) -> Result<Vec<u64>> {
        Ok(words(&self.code)?.zip(marks).filter_map(|(word, is_marked)| is_marked.then_some(word)).collect())
    }
}

/// Writes as much of `words` as the declared constants have room for.
pub fn upload(constants: &mut [u32], first: usize, words: &[u32]) {
    constants.iter_mut().skip(first).zip(words).for_each(|(constant, word)| *constant = *word);
}
