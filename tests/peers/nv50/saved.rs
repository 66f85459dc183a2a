//! One of Mesa's binaries with the interface that was saved beside it, and how to launch it on a corpus run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail};
use kshade::api::texel_format::{FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};
use kshade::internals::sim::case::{Emitted, Outcome, Run, Stage};
use kshade::internals::sim::nv50::methods::{compute, graphics};
use kshade::internals::sim::nv50::{Chip, Global, Gpu, Interpolant, Primitive, Quad, Vertex};
use kshade::internals::sim::raster;
use serde::Deserialize;

use crate::surface::Surface;

const POISON: u32 = 0xdead_beef;
/// Mesa gives every program eight stack entries.
const STACK_SIZE_LOG: u32 = 4;
const TEX_LIMITS: u32 = 0x54;
/// The constant buffer of Mesa's own, and the word of it where the twelve for each `g[]` slot start.
const AUXILIARY_BANK: usize = 15;
const SLOT_DESCRIPTIONS: usize = 0x3c4 / 4;
const DESCRIPTION_WORDS: usize = 12;
/// Its slot for the memory that a fence reads.
const FENCE_SLOT: usize = 15;
const FENCE_WORDS: usize = 512;

const METHODS: [(&str, u32); 20] = [
    ("VP_ATTR_EN_0", graphics::VP_ATTR_EN),
    ("VP_ATTR_EN_1", graphics::VP_ATTR_EN + 4),
    ("VP_GP_BUILTIN_ATTR_EN", graphics::VP_GP_BUILTIN_ATTR_EN),
    ("VP_REG_ALLOC_TEMP", graphics::VP_REG_ALLOC_TEMP),
    ("VP_REG_ALLOC_RESULT", graphics::VP_REG_ALLOC_RESULT),
    ("GP_REG_ALLOC_TEMP", graphics::GP_REG_ALLOC_TEMP),
    ("GP_REG_ALLOC_RESULT", graphics::GP_REG_ALLOC_RESULT),
    ("GP_OUTPUT_PRIMITIVE_TYPE", graphics::GP_OUTPUT_PRIMITIVE_TYPE),
    ("GP_VERTEX_OUTPUT_COUNT", graphics::GP_VERTEX_OUTPUT_COUNT),
    ("FP_REG_ALLOC_TEMP", graphics::FP_REG_ALLOC_TEMP),
    ("FP_RESULT_COUNT", graphics::FP_RESULT_COUNT),
    ("FP_CONTROL", graphics::FP_CONTROL),
    ("FP_CTRL_UNK196C", graphics::FP_CTRL_UNK196C),
    ("FP_INTERPOLANT_CTRL", graphics::FP_INTERPOLANT_CTRL),
    ("NOPERSPECTIVE_BITMAP_0", graphics::NOPERSPECTIVE_BITMAP),
    ("NOPERSPECTIVE_BITMAP_1", graphics::NOPERSPECTIVE_BITMAP + 4),
    ("CP_REG_ALLOC_TEMP", compute::CP_REG_ALLOC_TEMP),
    ("SHARED_SIZE", compute::SHARED_SIZE),
    ("BLOCKDIM_XY", compute::BLOCKDIM_XY),
    ("BLOCKDIM_Z", compute::BLOCKDIM_Z),
];

/// `NAME.json`, from the peer's `compile --save` and `save_geometry.py`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Interface {
    local_bytes: u32,
    methods: BTreeMap<String, String>,
    input_locations: BTreeMap<String, u32>,
    uniform_blocks: BTreeMap<String, usize>,
    storage_blocks: BTreeMap<String, usize>,
    c0: Vec<String>,
    samplers: Vec<String>,
    inputs: Vec<String>,
    outputs: BTreeMap<String, usize>,
}

/// `NAME.reflect.json`, from `spirv-cross --reflect`. It gives the sets and bindings behind GLSL's names.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reflection {
    types: BTreeMap<String, Variable>,
    inputs: Vec<Variable>,
    ubos: Vec<Variable>,
    ssbos: Vec<Variable>,
    textures: Vec<Variable>,
    separate_images: Vec<Variable>,
    subpass_inputs: Vec<Variable>,
    images: Vec<Variable>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Variable {
    name: String,
    r#type: String,
    array: Vec<u32>,
    location: u32,
    set: u32,
    binding: u32,
    format: String,
}

impl Variable {
    fn glsl_name(&self) -> String {
        self.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
    }

    fn key(&self, element: usize) -> String {
        let index = if self.array.is_empty() { String::new() } else { format!("[{element}]") };
        format!("{}.{}{index}", self.set, self.binding)
    }

    /// The word for a format such as `rgba8_snorm`.
    fn texel_format(&self) -> u32 {
        let (channels, rest) = self.format.split_at(self.format.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
        let (width, kind) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit()).unwrap_or(rest.len()));
        let flags = match kind {
            "f" => FLOAT,
            "i" => SIGNED,
            "ui" => 0,
            "_snorm" => NORMALIZED | SIGNED,
            _ => NORMALIZED,
        };
        let width = width.parse().unwrap_or(0);
        flags | channels.bytes().fold(0, |later, _| later << WIDTH_BITS | width)
    }

    fn locations(&self) -> u32 {
        let columns = self.r#type.strip_prefix("mat").and_then(|size| size[..1].parse().ok()).unwrap_or(1);
        columns * self.array.iter().product::<u32>()
    }
}

/// The corpus key of the variable that a GLSL name stands for. spirv-cross may have added to the end of the name.
fn key_of<'a>(name: &str, element: usize, variables: impl IntoIterator<Item = &'a Variable>) -> Option<String> {
    let name = name.trim_start_matches("SPIRV_Cross_Combined").trim_start_matches("_RESERVED_IDENTIFIER_FIXUP_");
    let candidates = variables.into_iter().filter(|variable| name.starts_with(&variable.glsl_name()));
    Some(candidates.max_by_key(|variable| variable.name.len())?.key(element))
}

/// Reads `3.y` as (3, 1).
fn place(text: &str) -> Option<(u32, usize)> {
    let (number, rest) = text.split_once('.')?;
    Some((number.parse().ok()?, "xyzw".find(rest.chars().next()?)?))
}

pub struct Saved {
    pub code: Vec<u8>,
    glsl: String,
    interface: Interface,
    reflection: Reflection,
}

impl Saved {
    /// `None` if Mesa did not compile the shader.
    pub fn load(folder: &Path, name: &str) -> Result<Option<Saved>> {
        let path = |extension| folder.join(format!("{name}.{extension}"));
        let read = |extension| {
            std::fs::read(path(extension)).with_context(|| format!("cannot read {}", path(extension).display()))
        };
        if !path("bin").exists() {
            return Ok(None);
        }
        let interface = serde_json::from_slice(&read("json")?)?;
        let mut reflection: Reflection = serde_json::from_slice(&read("reflect.json")?)?;
        // GLSL knows a block by the name of its type, unless an earlier block took that. Without names, by both ids.
        let mut taken = BTreeSet::new();
        for block in &mut reflection.ssbos {
            let Some(Variable { name, .. }) = reflection.types.get(&block.r#type) else { continue };
            if *name == block.r#type {
                block.name.insert_str(0, name);
            } else if taken.insert(name) {
                block.name.clone_from(name);
            }
        }
        Ok(Some(Saved { code: read("bin")?, glsl: String::from_utf8(read("glsl")?)?, interface, reflection }))
    }

    /// The outcome, and [`Gpu::executed`].
    pub fn launch(&self, stage: Stage, run: &Run) -> Result<(Outcome, Vec<bool>)> {
        let mut gpu = Gpu::new(Chip::Gt215, &self.code, 0, POISON);
        for (name, method) in METHODS {
            if let Some(value) = self.interface.methods.get(name) {
                gpu.methods.write(method, u32::from_str_radix(value.trim_start_matches("0x"), 16)?);
            }
        }
        let (start, stack, local) = match stage {
            Stage::Comp => (compute::CP_START_ID, compute::STACK_SIZE_LOG, compute::LOCAL_SIZE_LOG),
            Stage::Frag => (graphics::FP_START_ID, graphics::STACK_SIZE_LOG, graphics::LOCAL_SIZE_LOG),
            Stage::Geom => (graphics::GP_START_ID, graphics::STACK_SIZE_LOG, graphics::LOCAL_SIZE_LOG),
            _ => (graphics::VP_START_ID, graphics::STACK_SIZE_LOG, graphics::LOCAL_SIZE_LOG),
        };
        gpu.methods.write(start, 0);
        gpu.methods.write(stack, STACK_SIZE_LOG);
        gpu.methods.write(local, (self.interface.local_bytes.max(16).next_power_of_two() / 8).ilog2());
        for limits in [graphics::VP_TEX_LIMITS, graphics::GP_TEX_LIMITS, graphics::FP_TEX_LIMITS, compute::TEX_LIMITS] {
            gpu.methods.write(limits, TEX_LIMITS);
        }
        self.bind(&mut gpu, run)?;
        let outcome = match stage {
            Stage::Vert => self.vertex(&mut gpu, run),
            Stage::Geom => self.primitive(&mut gpu, run),
            Stage::Frag => self.fragment(&mut gpu, run),
            Stage::Comp => self.dispatch(&mut gpu, run),
            _ => bail!("Tesla has no tessellation"),
        };
        Ok((outcome?, gpu.executed))
    }

    fn bind<'a>(&self, gpu: &mut Gpu<'a>, run: &'a Run) -> Result<()> {
        let (interface, reflection) = (&self.interface, &self.reflection);
        gpu.constants[0] =
            Some(interface.c0.iter().map(|word| u32::from_str_radix(word, 16)).collect::<Result<_, _>>()?);
        for (name, &bank) in &interface.uniform_blocks {
            let element = name.split(['[', ']']).nth(1).map_or(Ok(0), str::parse)?;
            // The one block that is no uniform buffer holds the push constants.
            let words = key_of(name, element, &reflection.ubos).map_or(Some(&run.push), |key| run.buffers.get(&key));
            gpu.constants[bank] = words.cloned();
        }
        self.bind_storage(gpu, run);
        for (slot, name) in interface.samplers.iter().enumerate() {
            let element = interface.samplers[..slot].iter().filter(|earlier| *earlier == name).count();
            let images =
                reflection.textures.iter().chain(&reflection.separate_images).chain(&reflection.subpass_inputs);
            let image = key_of(name, element, images).and_then(|key| run.textures.get(&key));
            gpu.textures.extend(image.map(|image| (slot as u8, image)));
            gpu.samplers.insert(slot as u8);
        }
        Ok(())
    }

    /// Binds the `g[]` slots, and describes them as `nv50_compute.c` does.
    fn bind_storage(&self, gpu: &mut Gpu, run: &Run) {
        let mut descriptions = [[0; DESCRIPTION_WORDS]; 16];
        for (key, slot) in self.storage() {
            let Some(words) = run.buffers.get(&key) else { continue };
            gpu.globals[slot] = Some(Global::linear(words.clone()));
            descriptions[slot][0] = words.len() as u32 * 4;
        }
        for (key, slot, surface) in self.surfaces(run) {
            let ([width, height, depth], bytes) = (run.images[&key].size, surface.format.bytes() as u32);
            gpu.globals[slot] = Some(surface.upload(POISON));
            // After the rows of a layer come the samples' shifts, and those of a tile of 64 bytes by 4 rows.
            descriptions[slot] = [width, height, depth, bytes, surface.layer_rows(), 0, 0, 0, 6, 2, 0, 0];
        }
        gpu.globals[FENCE_SLOT] = Some(Global::linear(vec![POISON; FENCE_WORDS]));
        gpu.constants[AUXILIARY_BANK] = Some([&[POISON; SLOT_DESCRIPTIONS], descriptions.as_flattened()].concat());
        // The word after those of the last slot is the address that a fence reads, here in its own slot.
        gpu.constants[AUXILIARY_BANK].get_or_insert_default().push(0);
    }

    /// The images have the slots after the buffers, in order.
    fn surfaces<'a>(&self, run: &'a Run) -> impl Iterator<Item = (String, usize, Surface<'a>)> {
        let images = self.reflection.images.iter().filter_map(|image| Some((image, run.images.get(&image.key(0))?)));
        let slots = images.zip(self.interface.storage_blocks.len()..);
        slots.map(|((variable, image), slot)| (variable.key(0), slot, Surface::new(image, variable.texel_format())))
    }

    fn storage(&self) -> impl Iterator<Item = (String, usize)> {
        let blocks = self.interface.storage_blocks.iter();
        blocks.filter_map(|(name, &slot)| Some((key_of(name, 0, &self.reflection.ssbos)?, slot)))
    }

    /// Mesa numbers the active attributes in the order of their locations.
    fn attribute_locations(&self) -> Vec<u32> {
        let active = |input: &&Variable| self.interface.input_locations.values().any(|&at| at == input.location);
        let inputs = self.reflection.inputs.iter().filter(active);
        let mut locations: Vec<u32> =
            inputs.flat_map(|input| input.location..input.location + input.locations()).collect();
        locations.sort_unstable();
        locations
    }

    fn vertex(&self, gpu: &mut Gpu, run: &Run) -> Result<Outcome> {
        let id = |name| run.builtin(name, 0).unwrap_or(0);
        let mut vertex =
            Vertex { attributes: [[POISON; 4]; 16], vertex_id: id("VertexIndex"), instance_id: id("InstanceIndex") };
        // Unless c0[] has constant arrays, it holds just the uniform that spirv-cross adds.
        if let Some(words @ [0, 0, 0, 0]) = gpu.constants[0].as_deref_mut() {
            words[0] = id("BaseInstance");
        }
        for (attribute, location) in vertex.attributes.iter_mut().zip(self.attribute_locations()) {
            *attribute = run.inputs.get(&location).and_then(|words| words.first_chunk().copied()).unwrap_or(*attribute);
        }

        self.name_results(&gpu.shade_vertices(&[Some(vertex)])?.remove(0), "PointSize")
    }

    fn primitive(&self, gpu: &mut Gpu, run: &Run) -> Result<Outcome> {
        let layouts =
            [("points", 1), ("lines", 2), ("triangles", 3), ("lines_adjacency", 4), ("triangles_adjacency", 6)];
        let layout = layouts.into_iter().find(|(name, _)| self.glsl.contains(&format!("{name}) in;")));
        let vertex = |vertex: usize| {
            // The peer's vertex shader writes neither. They follow the position in this order.
            let size = self.glsl.contains("].gl_PointSize").then_some(("PointSize", 4 * vertex));
            let mut builtins = size.into_iter().chain((8 * vertex..).map(|index| ("ClipDistance", index)));
            let mut word = |name: &String| match name.split_once([' ', '.']) {
                Some(("position", axis)) => run.builtin("Position", 4 * vertex + "xyzw".find(axis)?),
                Some((_, at)) => place(at).and_then(|(at, it)| run.inputs.get(&at)?.get(4 * vertex + it).copied()),
                None => builtins.next().and_then(|(name, index)| run.builtin(name, index)),
            };
            self.interface.inputs.iter().map(|name| word(name).unwrap_or(POISON)).collect()
        };
        let vertices = (0..layout.context("the GLSL names no input primitive")?.1).map(vertex).collect();
        let primitive = Primitive { vertices, id: run.builtin("PrimitiveId", 0).unwrap_or(0) };
        let mut outcome = Outcome::default();
        for it in gpu.shade_primitives(&[primitive])?.remove(0) {
            let vertex = self.name_results(&it.results, "PrimitiveId")?;
            outcome.emitted.push(Emitted { new_strip: it.starts_strip, vertex });
        }
        Ok(outcome)
    }

    /// `other` is the one built-in that the interface does not name.
    fn name_results(&self, results: &[Option<u32>], other: &str) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let mut unnamed = (0..results.len()).filter(|slot| !self.interface.outputs.values().any(|named| named == slot));
        if let Some(word) = unnamed.next().and_then(|slot| results[slot]) {
            outcome.set_builtin(other, 0, word);
        }
        for (name, &slot) in &self.interface.outputs {
            let Some(&Some(word)) = results.get(slot) else { continue };
            if let Some((location, component)) = name.strip_prefix("location ").and_then(place) {
                outcome.set_output(location, component, word);
            } else if let Some(index) = name.strip_prefix("clip_cull ") {
                outcome.set_builtin("ClipDistance", index.parse()?, word);
            } else if let Some(builtin) = name.strip_prefix("builtin ") {
                outcome.set_builtin(builtin, 0, word);
            } else if let Some(component) = name.strip_prefix("position.").and_then(|axis| "xyzw".find(axis)) {
                outcome.set_builtin("Position", component, word);
            }
        }
        Ok(outcome)
    }

    fn fragment(&self, gpu: &mut Gpu, run: &Run) -> Result<Outcome> {
        let per_sample = run.builtins.contains_key("SampleId");
        // Where the run leaves w open, it is not 1, so that a missing perspective correction shows.
        let ([x, y, z, _], w) = (run.frag_coord(), run.builtin("FragCoord", 3).map_or(0.25, f32::from_bits));
        let quad = &raster::Quad::of_run(run, [x, y, z, w]);
        let input = |name: &String| {
            let given = name
                .strip_prefix("location ")
                .and_then(place)
                .and_then(|(location, component)| run.input_at_vertices(location, component));
            Interpolant::across(quad, given.unwrap_or([POISON; 3]), per_sample)
        };
        let inputs = self.interface.inputs.iter().filter(|name| !name.starts_with("position")).map(input).collect();
        let fragment = &gpu.shade_quad(&Quad::of(quad, inputs, per_sample))?[quad.anchor as usize];
        let mut outcome = Outcome { discarded: fragment.is_none(), ..Outcome::default() };
        for (register, &word) in fragment.iter().flatten().enumerate() {
            outcome.set_output(register as u32 / 4, register % 4, word);
        }
        Ok(outcome)
    }

    fn dispatch(&self, gpu: &mut Gpu, run: &Run) -> Result<Outcome> {
        let ([x, y, z], area) =
            (run.groups.context("the run has no group counts")?, gpu.methods.required(compute::BLOCKDIM_XY)?);
        let threads = (area & 0xffff) * (area >> 16) * gpu.methods.required(compute::BLOCKDIM_Z)?;
        gpu.methods.write(compute::BLOCK_ALLOC, 1 << 16 | threads);
        gpu.methods.write(compute::BLOCKDIM_LATCH, 1);
        gpu.methods.write(compute::GRIDDIM, y << 16 | x);
        gpu.methods.write(compute::USER_PARAM_COUNT, 1 << 8);
        for layer in 0..z {
            gpu.methods.write(compute::USER_PARAM, layer << 16 | z);
            gpu.launch()?;
        }
        let buffers = self.storage().filter_map(|(key, slot)| Some((key, gpu.globals[slot].take()?.words))).collect();
        let mut outcome = Outcome { buffers, ..Outcome::default() };
        for (key, slot, surface) in self.surfaces(run) {
            outcome
                .images
                .insert(key.clone(), surface.download(&gpu.globals[slot].take().unwrap_or_default(), POISON)?);
            outcome.image_formats.insert(key, surface.format);
        }
        Ok(outcome)
    }
}
