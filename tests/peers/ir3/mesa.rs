//! Runs the a630 binaries of Mesa's Vulkan driver, Turnip, in the simulator. This file plays that driver's part.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use kshade::Target;
use kshade::sim::case::{Case, Dim, Expected, Outcome, Run, Stage};
use kshade::sim::cycles::{Comparison, compile_case};
use kshade::sim::ir3::decode::{decode, words};
use kshade::sim::ir3::isa::{AluOp, Body, Memory, Place, Reg};
use kshade::sim::ir3::*;

use crate::listing::{Binding, Listing, number_after, register};

const REQUIRED_PERCENT: usize = 90;
const POISONS: [u32; 2] = [0x7fc0_dead, 0x0001_0001];
/// Push constants lie at c504, in the last 8 vec4 of the constant file.
const PUSH_CONSTANTS_AT: usize = 4 * 504;
const CONSTANT_WORDS: usize = 4 * 512;

fn sample(cases: &Path, step: usize) -> Result<impl Iterator<Item = Case>> {
    ensure!(step > 0, "the step must be at least 1");
    let is_modelled =
        |case: &Case| case.spirv.is_some() && matches!(case.stage, Stage::Vert | Stage::Frag | Stage::Comp);
    Ok(Case::load(cases)?.into_iter().filter(is_modelled).step_by(step))
}

/// Writes out the modules for Mesa to compile.
pub fn extract(cases: &Path, folder: &Path, step: usize) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    sample(cases, step)?.try_for_each(|case| Ok(std::fs::write(folder.join(file_name(&case)), case.source_bytes()?)?))
}

fn file_name(case: &Case) -> String {
    format!("{}.spv", case.name.replace('/', "+"))
}

pub fn check(cases: &Path, folder: &Path, step: usize) -> Result<()> {
    let (mut passed, mut total, mut cycles) = (0, 0, Comparison::default());
    for case in sample(cases, step)? {
        total += 1;
        match check_case(&case, folder) {
            Ok(theirs) => {
                passed += 1;
                let ours = compile_case(&case, Target::A630, 0).with_context(|| case.name.clone())?;
                let timed = |run| run_timed(&ours.result, &ours.output, run, POISONS[0]).map(|(_, cycles)| cycles);
                cycles.add(&case.name, case.runs.iter().map(timed).sum::<Result<_>>()?, theirs);
            }
            Err(error) => println!("{}: {error:#}", case.name),
        }
    }
    print!("{cycles}");
    println!("{passed} of {total} cases pass");
    ensure!(total > 0 && 100 * passed >= REQUIRED_PERCENT * total, "fewer than {REQUIRED_PERCENT}% pass");
    Ok(())
}

/// Returns the cycles of all the runs.
fn check_case(case: &Case, folder: &Path) -> Result<u64> {
    let saved = |extension: &str| std::fs::read(folder.join(format!("{}.{extension}", file_name(case))));
    let as_words = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let mut code = saved("bin").context("Mesa did not compile it")?;
    let listing = Listing(String::from_utf8(saved("ir3")?)?);
    let table_at = Some(listing.fact("constant_data_offset")? as usize).filter(|&offset| offset > 0);
    let table = as_words(&code.split_off(table_at.unwrap_or(code.len())));
    let binary = Binary { code, table, listing, module: as_words(&case.source_bytes()?) };
    let mut total = 0;
    for (index, run) in case.runs.iter().enumerate() {
        for poison in POISONS {
            let launched = binary.launch(case.stage, run, poison);
            let checked = launched.and_then(|(outcome, cycles)| run.expect.check(&outcome).map(|()| cycles));
            total += checked.with_context(|| format!("run {index}"))?;
        }
    }
    Ok(total / POISONS.len() as u64)
}

struct Binary {
    code: Vec<u8>,
    /// The constant arrays that follow the code.
    table: Vec<u32>,
    listing: Listing,
    module: Vec<u32>,
}

/// The values of `VkDescriptorType`.
mod descriptor_type {
    pub const SAMPLER: u32 = 0;
    pub const COMBINED_IMAGE_SAMPLER: u32 = 1;
    pub const UNIFORM_BUFFER: u32 = 6;
    pub const STORAGE_BUFFER: u32 = 7;
    pub const INPUT_ATTACHMENT: u32 = 10;
}

impl Binding {
    /// A combined image and sampler takes two descriptors.
    fn stride(&self) -> u32 {
        if self.descriptor_type == descriptor_type::COMBINED_IMAGE_SAMPLER { 2 } else { 1 }
    }

    fn descriptors(&self) -> std::ops::Range<u32> {
        self.first_descriptor..self.first_descriptor + self.count * self.stride()
    }

    /// What a run calls an element.
    fn key(&self, element: u32) -> String {
        let Binding { set, binding, .. } = self;
        if self.count == 1 { format!("{set}.{binding}") } else { format!("{set}.{binding}[{element}]") }
    }
}

/// The numbers of SPIR-V that the listing leaves us to look up.
mod spirv {
    pub const HEADER_WORDS: usize = 5;
    pub const OP_EXECUTION_MODE: u32 = 16;
    pub const OP_DECORATE: u32 = 71;
    pub const LOCAL_SIZE: u32 = 17;
    pub const BINDING: u32 = 33;
    pub const DESCRIPTOR_SET: u32 = 34;
    pub const INPUT_ATTACHMENT_INDEX: u32 = 43;
}

impl Binary {
    fn launch(&self, stage: Stage, run: &Run, poison: u32) -> Result<(Outcome, u64)> {
        let listing = &self.listing;
        let shader = Shader {
            footprint: Footprint { full: listing.statistic("full")?, half: 0, merged: true },
            branch_stack: listing.fact("branchstack")?,
            constants: self.constants(stage, run, poison)?,
            private_bytes: listing.fact("private_bytes")?,
            ..Shader::new(Chip::A630, &self.code, poison)
        };
        let mut resources = self.bind(run)?;
        let mut outcome = Outcome::default();
        match stage {
            Stage::Vert => {
                self.collect(shader.run_vertex(&self.attributes(run)?, &mut resources)?, run, &mut outcome)?
            }
            Stage::Frag => {
                self.collect(shader.run_fragment(&self.fragment(run)?, run, &mut resources)?, run, &mut outcome)?
            }
            _ => shader.run_compute(&self.compute(run)?, &mut resources)?,
        }
        let cycles = resources.cycles;
        resources.report(&mut outcome);
        Ok((outcome, cycles))
    }

    fn constants(&self, stage: Stage, run: &Run, poison: u32) -> Result<Vec<u32>> {
        let length =
            if run.push.is_empty() { 4 * self.listing.statistic("constlen")? as usize } else { CONSTANT_WORDS };
        let mut constants = vec![poison; length];
        let mut upload = |first: usize, words: &[u32]| {
            constants.iter_mut().skip(first).zip(words).for_each(|(constant, word)| *constant = *word);
        };
        for line in self.listing.lines("@const(") {
            let words = line.split(", ").map(|item| number_after(&item[item.find("0x").unwrap_or(0)..], ""));
            upload(register(line)?.number.into(), &words.collect::<Result<Vec<_>>>()?);
        }
        for line in self.listing.lines(";   driver_params") {
            let [x, y, z] = run.groups.unwrap_or([1; 3]);
            let [base_vertex, base_instance] =
                ["BaseVertex", "BaseInstance"].map(|name| run.builtin(name, 0).unwrap_or(0));
            let parameters = match stage {
                Stage::Comp => [x, y, z, 3, 0, 0, 0, Chip::A630.single_wave() as u32],
                _ => [0, base_vertex, base_instance, 0, 0, 0, 0, 0],
            };
            upload(register(line.trim())?.number.into(), &parameters);
        }
        upload(PUSH_CONSTANTS_AT, &run.push);
        Ok(constants)
    }

    fn bind<'a>(&self, run: &'a Run) -> Result<Resources<'a>> {
        use descriptor_type::*;
        let mut resources = Resources::new(Chip::A630, run);
        resources.add_buffer("table", self.table.clone());
        // It is the only uniform buffer outside the sets, and the listing omits which slot it got.
        (0..2).for_each(|slot| resources.bind_buffer(Table::Uniform, slot, "table"));
        for binding in self.listing.bindings()? {
            let table = Table::Set(binding.set);
            for (element, index) in (0..).zip(binding.descriptors().step_by(binding.stride() as usize)) {
                let key = binding.key(element);
                match binding.descriptor_type {
                    SAMPLER => resources.bind_sampler(table, index, &key),
                    UNIFORM_BUFFER | STORAGE_BUFFER => resources.bind_buffer(table, index, &key),
                    // Turnip keeps two texture slots for each attachment, after a pair for depth and stencil.
                    INPUT_ATTACHMENT => {
                        let attachment = self.attachment_index(binding.set, binding.binding)? + element;
                        resources.bind_image(Table::Texture, 2 * (attachment + 1), &key)
                    }
                    _ => resources.bind_image(table, index, &key),
                }
                if binding.descriptor_type == COMBINED_IMAGE_SAMPLER {
                    resources.bind_sampler(table, index + 1, &key);
                }
            }
        }
        Ok(resources)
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
            // The listing omits the set, so it is the one that has a 2D texture at that index.
            let index = number_after(line, "tex=")?;
            let is_there = |binding: &&Binding| {
                let image =
                    run.textures.get(&binding.key(index.wrapping_sub(binding.first_descriptor) / binding.stride()));
                binding.descriptors().contains(&index) && image.is_some_and(|image| image.dim == Dim::D2)
            };
            let set = Table::Set(self.listing.bindings()?.iter().find(is_there).context("no texture to prefetch")?.set);
            state.prefetches.push(Prefetch {
                location: number_after(line, "src=")?,
                texture: (set, index),
                sampler: (set, number_after(line, "samp=")?),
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
            let instruction = decode(Chip::A630, word)?;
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

    fn compute(&self, run: &Run) -> Result<Compute> {
        let ports = self.listing.ports("inputs")?;
        let input = |name: &str| ports.iter().find(|port| port.name == name).and_then(|port| port.register);
        let local_size = self.operands(spirv::OP_EXECUTION_MODE).find_map(|operands| match *operands {
            [_, spirv::LOCAL_SIZE, x, y, z] => Some([x, y, z]),
            _ => None,
        });
        Ok(Compute {
            local_size: local_size.context("the module has no LocalSize")?,
            groups: run.groups.unwrap_or([1; 3]),
            local_id: input("SYSTEM_VALUE_LOCAL_INVOCATION_ID"),
            group_id: input("SYSTEM_VALUE_WORKGROUP_ID"),
            group_id_constant: None,
            shared_bytes: self.listing.fact("shared_bytes")?,
        })
    }

    /// The listing does not say how long an output is, so only the words that the run checks are read.
    fn collect(&self, mut thread: Thread, run: &Run, outcome: &mut Outcome) -> Result<()> {
        outcome.discarded = thread.is_killed();
        for port in self.listing.ports("outputs")? {
            let Some(first) = port.register else { continue };
            let mut read = |expected: Option<&Expected>| -> Result<Vec<Option<u32>>> {
                let words = (0..4).zip(expected.map_or(&[][..], |expected| &expected.words));
                words.map(|(i, word)| word.map(|_| thread.output(first.plus(i))).transpose()).collect()
            };
            let builtin = match port.name {
                "VARYING_SLOT_POS" => "Position",
                "VARYING_SLOT_PSIZ" => "PointSize",
                "VARYING_SLOT_CLIP_DIST0" => "ClipDistance",
                "VARYING_SLOT_LAYER" => "Layer",
                name => {
                    let location = number_after(name, "VARYING_SLOT_VAR").or(number_after(name, "FRAG_RESULT_DATA"))?;
                    outcome.outputs.insert(location, read(run.expect.outputs.get(&location))?);
                    continue;
                }
            };
            outcome.builtins.insert(builtin.to_owned(), read(run.expect.builtins.get(builtin))?);
        }
        Ok(())
    }

    fn attachment_index(&self, set: u32, binding: u32) -> Result<u32> {
        let has = |decoration: [u32; 3]| self.operands(spirv::OP_DECORATE).any(|operands| operands == decoration);
        let found = self.operands(spirv::OP_DECORATE).find_map(|operands| match *operands {
            [id, spirv::INPUT_ATTACHMENT_INDEX, index] => {
                (has([id, spirv::DESCRIPTOR_SET, set]) && has([id, spirv::BINDING, binding])).then_some(index)
            }
            _ => None,
        });
        found.context("an input attachment has no index")
    }

    /// The operands of each instruction of the module that has this opcode.
    fn operands(&self, opcode: u32) -> impl Iterator<Item = &[u32]> {
        let mut rest = self.module.get(spirv::HEADER_WORDS..).unwrap_or_default();
        let instructions = std::iter::from_fn(move || rest.split_off(..(*rest.first()? as usize >> 16).max(1)));
        instructions.filter(move |words| words[0] & 0xffff == opcode).map(|words| &words[1..])
    }
}
