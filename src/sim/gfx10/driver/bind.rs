//! Uploads a result, writes its registers, and fills its descriptor tables and supplies from a run.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use crate::api::{Binding, Compiled, Place, RegisterSpace, ResourceKind, Supply, SupplyKind, SupplyPlace};
use crate::back::gfx10::{formatted_buffer_descriptor, raw_buffer_descriptor};
use crate::sim::case::Run;
use crate::sim::gfx10::registers::COMPUTE_DISPATCH_INITIATOR;
use crate::sim::gfx10::{Gpu, Permission, Scene, descriptor};

/// No shader may assume this, so it is not zero.
const ADDRESS_HIGH: u32 = 0x7abc;

/// One launch being prepared.
pub struct Job<'a> {
    compiled: &'a Compiled,
    pub run: &'a Run,
    pub gpu: Gpu,
    pub scene: Scene<'a>,
    code_address: u64,
    /// The descriptors that a stage's own set-up makes, vertex buffers and rings, by their entry in the resources.
    pub stage_descriptors: BTreeMap<usize, Vec<[u32; 4]>>,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub tess_modes: u32,
    pub patch_vertices: u32,
}

impl<'a> Job<'a> {
    pub fn new(compiled: &'a Compiled, upload: &[u8], run: &'a Run, poison: u32) -> Self {
        let mut gpu = Gpu::new(ADDRESS_HIGH, poison);
        let code_address = gpu.memory.map("the upload", upload.into(), Permission::Read);
        for write in compiled.registers.iter() {
            let address =
                if write.space == RegisterSpace::Dispatch { COMPUTE_DISPATCH_INITIATOR } else { write.offset };
            gpu.registers.write_masked(address, write.mask, write.value);
        }
        let written = compiled.resources.iter().filter(|resource| resource.written).map(|resource| &resource.binding);
        let keys =
            |binding| (0..run.resource_count(binding)).filter_map(move |element| run.resource_key(binding, element));
        let written: Vec<_> = written.flat_map(keys).collect();
        let scene = Scene::map(run, &mut gpu.memory, |key| written.iter().any(|written| written == key));
        Job {
            compiled,
            run,
            gpu,
            scene,
            code_address,
            stage_descriptors: BTreeMap::new(),
            base_vertex: 0,
            base_instance: 0,
            tess_modes: 0,
            patch_vertices: 0,
        }
    }

    pub fn framebuffer_height(&self) -> f32 {
        self.run.builtin("FramebufferHeight", 0).map_or(4096.0, f32::from_bits)
    }

    /// Writes every value that the result asks the driver for.
    pub fn supply(&mut self) -> Result<()> {
        for supply in self.compiled.supplies.iter() {
            let words = self.words_of(supply).with_context(|| format!("cannot supply {supply:?}"))?;
            ensure!(
                supply.place == SupplyPlace::Register && supply.words as usize <= words.len(),
                "{supply:?} is wrong"
            );
            for (index, word) in (0..supply.words).zip(words) {
                self.gpu.registers.write(supply.offset + 4 * index, word);
            }
        }
        Ok(())
    }

    fn words_of(&mut self, supply: &Supply) -> Result<Vec<u32>> {
        let (run, index, poison) = (self.run, supply.index as usize, self.gpu.poison);
        let halves = |address: u64| vec![address as u32, (address >> 32) as u32];
        let builtin = |name| vec![run.builtin(name, 0).unwrap_or(0)];
        Ok(match supply.kind {
            SupplyKind::CodeAddress => vec![(self.code_address >> 8) as u32, (self.code_address >> 40) as u32],
            SupplyKind::TableAddress => halves(self.table(supply.index)?),
            SupplyKind::ScratchAddress => halves(self.gpu.scratch_ring()),
            SupplyKind::Descriptor => self.descriptor(index, supply.first)?,
            SupplyKind::LastDescriptor => vec![run.resource_count(self.binding(index)?) - 1],
            SupplyKind::PushConstants => (index..self.compiled.summary.push_constant_bytes as usize / 4)
                .map(|word| run.push.get(word).copied().unwrap_or(poison))
                .collect(),
            SupplyKind::BaseVertex => vec![self.base_vertex],
            SupplyKind::BaseInstance => vec![self.base_instance],
            SupplyKind::TessModes => vec![self.tess_modes],
            SupplyKind::PatchVertices => vec![self.patch_vertices],
            SupplyKind::DrawIndex => builtin("DrawIndex"),
            SupplyKind::ViewIndex => builtin("ViewIndex"),
            SupplyKind::AlphaReference => builtin("AlphaReference"),
            SupplyKind::FramebufferHeight => vec![self.framebuffer_height().to_bits()],
            SupplyKind::GroupCount => run.groups().into_iter().skip(index).collect(),
            _ => bail!("GFX10 has no use for it"),
        })
    }

    fn binding(&self, entry: usize) -> Result<&'a Binding> {
        Ok(&self.compiled.resources.get(entry).context("the result lists no such resource")?.binding)
    }

    /// Maps a table that ends with its last descriptor, and has poison in its gaps.
    fn table(&mut self, number: u32) -> Result<u64> {
        let mut table = Vec::new();
        for (entry, resource) in self.compiled.resources.iter().enumerate() {
            let binding = &resource.binding;
            if (binding.place, binding.table) != (Place::Table, number) {
                continue;
            }
            for element in 0..self.run.resource_count(binding) {
                let words = self.descriptor(entry, element)?;
                let stride = if binding.stride == 0 { words.len() } else { binding.stride as usize / 4 };
                let start = binding.offset as usize / 4 + element as usize * stride;
                table.resize(table.len().max(start + words.len()), self.gpu.poison);
                table[start..start + words.len()].copy_from_slice(&words);
            }
        }
        Ok(self.gpu.memory.map_words(&format!("descriptor table {number}"), &table, Permission::Read))
    }

    /// What the run does not give is bound as a null descriptor. A uniform buffer ends where the result says it may.
    fn descriptor(&mut self, entry: usize, element: u32) -> Result<Vec<u32>> {
        let (run, binding) = (self.run, self.binding(entry)?);
        let key = run.resource_key(binding, element).unwrap_or_default();
        let needed = self.compiled.resources[entry].bytes;
        let uniforms = |(address, bytes): (u64, u32)| raw_buffer_descriptor(address, bytes.min(needed));
        let mut constants = |name: &str, words: &[u32]| {
            uniforms((self.gpu.memory.map_words(name, words, Permission::Read), 4 * words.len() as u32))
        };
        let mut builtin = |name| constants(name, run.builtins.get(name).map_or(&[], Vec::as_slice));
        let words = match binding.kind {
            ResourceKind::Texture | ResourceKind::StorageImage => {
                return Ok(self
                    .scene
                    .image(&key)
                    .map_or([0; 8], |(address, image)| descriptor::image(address, image))
                    .into());
            }
            ResourceKind::UniformBuffer => self.scene.buffer(&key).map_or([0; 4], uniforms),
            ResourceKind::StorageBuffer => {
                self.scene.buffer(&key).map_or([0; 4], |(address, bytes)| raw_buffer_descriptor(address, bytes))
            }
            ResourceKind::UniformTexelBuffer | ResourceKind::StorageTexelBuffer => {
                self.scene.image(&key).map_or([0; 4], |(address, image)| {
                    formatted_buffer_descriptor(
                        address,
                        16,
                        image.size[0],
                        descriptor::texel_format(image.word_type),
                        4,
                    )
                })
            }
            ResourceKind::Sampler => descriptor::SAMPLER,
            ResourceKind::ClipPlanes => builtin("ClipPlanes"),
            ResourceKind::SamplePositions => builtin("SamplePositions"),
            ResourceKind::PushConstants => constants("the push constants", &run.push),
            ResourceKind::VertexBuffer
            | ResourceKind::OffchipRing
            | ResourceKind::FactorRing
            | ResourceKind::FenceBuffer => {
                let descriptor = self.stage_descriptors.get(&entry).and_then(|all| all.get(element as usize));
                *descriptor.with_context(|| format!("the stage has no {:?}", binding.kind))?
            }
        };
        Ok(words.into())
    }
}
