//! A driver's objects in simulated memory, and the launch that uses them.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::images::Placed as PlacedImage;
use crate::api::{
    Bound, Compiled, Descriptor, FeedbackBuffer, Launch, Linkage, MAX_FEEDBACK_BUFFERS, Range, ResourceKind, Sampler,
    Stage, Target, Uploaded, View, Work, Written, address_mode,
};
use crate::host::{self, Binary, Recorded};
use crate::sim;
use crate::sim::case::{Outcome, Run, Wrap, counter_key, feedback_key, fixed_address};
use crate::sim::machine::{Machine, Submission, Trace};
use crate::sim::memory::{Memory, Permission};

/// Room in the address space for any stream's data.
const DATA_RANGE_BYTES: u64 = 1 << 26;
/// For all of a stage's short uniform buffers. A shader of a few words can declare gigabytes.
const MAX_PADDING_MIB: usize = 64;

pub struct Scene {
    pub target: Target,
    pub machine: Machine,
    pub resources: Vec<Bound>,
    pub push_constants: Vec<u8>,
    pub feedback: Vec<FeedbackBuffer>,
}

/// Where the buffers and the storage images of a run are, by their keys.
#[derive(Default)]
pub struct Placed<'r> {
    buffers: BTreeMap<&'r str, u64>,
    images: BTreeMap<String, PlacedImage>,
}

impl Scene {
    pub fn new(target: Target, poison: u32) -> Self {
        let machine = Machine::new(Memory::new(sim::chip::address_high(target)), poison);
        Self { target, machine, resources: Vec::new(), push_constants: Vec::new(), feedback: Vec::new() }
    }

    pub fn map(&mut self, name: &str, words: &[u32], permission: Permission) -> Range {
        Range { address: self.machine.memory.map_words(name, words, permission), bytes: 4 * words.len() as u64 }
    }

    pub fn describe(&self, view: &View) -> Result<Descriptor> {
        let mut descriptor = Descriptor::default();
        crate::describe(self.target, view, &mut descriptor)?;
        Ok(descriptor)
    }

    /// Binds a new buffer of these words, for one stage.
    pub fn bind_words(&mut self, stage: Stage, kind: ResourceKind, binding: u32, words: &[u32]) -> Result<()> {
        let Range { address, bytes } = self.map(&format!("a {kind:?}"), words, Permission::Read);
        let descriptor = self.describe(&View { kind, address, bytes, ..View::default() })?;
        self.resources.push(Bound { stage, binding, descriptor, ..Bound::default() });
        Ok(())
    }

    /// Maps what `run` gives, and binds it as `result` asks. What the run lacks is null. A store fails unless the result
    /// says that the resource is written.
    pub fn bind_run<'r>(&mut self, result: &Compiled, run: &'r Run) -> Result<Placed<'r>> {
        use ResourceKind::*;
        let pushed = (0..result.summary.push_constant_bytes as usize).step_by(4).map(|byte| run.push.get(byte / 4));
        let poison = self.machine.poison;
        let pushed = pushed.flat_map(|word| word.unwrap_or(&poison).to_le_bytes());
        self.push_constants.extend(pushed.skip(self.push_constants.len()));

        let elements = result.resources.iter().flat_map(|resource| {
            let binding = &resource.binding;
            (0..run.resource_count(binding)).map(move |at| (resource, at, run.resource_key(binding, at)))
        });
        let elements: Vec<_> =
            elements.filter(|(resource, ..)| resource.binding.set != crate::api::NO_BINDING).collect();
        let permission = |key: &str| {
            let is_written = elements.iter().any(|(it, _, own)| it.written && own.as_deref() == Some(key))
                || run.feedback_keys().any(|own| own == key);
            if is_written || fixed_address(key).is_some() { Permission::ReadWrite } else { Permission::Read }
        };
        let mut placed = Placed::default();
        for (key, words) in &run.buffers {
            let memory = &mut self.machine.memory;
            let address = fixed_address(key).unwrap_or_else(|| memory.reserve(4 * words.len() as u64));
            let bytes = words.iter().flat_map(|word| word.to_le_bytes()).chain(vec![0; run.spare_bytes as usize]);
            memory.map_at(address, key, bytes.collect(), permission(key));
            placed.buffers.insert(key, address);
        }

        let mut padding_words = 0;
        for (resource, element, key) in &elements {
            let (binding, key) = (&resource.binding, key.as_deref().unwrap_or_default());
            let null = View { kind: binding.kind, ..View::default() };
            let descriptor = match binding.kind {
                UniformBuffer | ClipPlanes | SamplePositions => {
                    let given = run.buffers.get(key).or(run.builtins.get(&format!("{:?}", binding.kind)));
                    let (mut words, needed) = (given.cloned().unwrap_or_default(), resource.bytes.div_ceil(4) as usize);
                    let address = match placed.buffers.get(key) {
                        Some(&address) if words.len() >= needed => address,
                        // An application's buffer may be short, and then a driver binds a padded copy.
                        _ => {
                            padding_words += needed.saturating_sub(words.len());
                            ensure!(
                                4 * padding_words <= MAX_PADDING_MIB << 20,
                                "uniform buffer {}.{} must have {} bytes, and a run pads with at most {MAX_PADDING_MIB} MiB",
                                binding.set,
                                binding.binding,
                                resource.bytes
                            );
                            words.resize(needed.max(words.len()), 0);
                            self.map("a padded uniform buffer", &words, Permission::Read).address
                        }
                    };
                    self.describe(&View { address, bytes: 4 * words.len() as u64, ..null })?
                }
                StorageBuffer => self.describe(&placed.buffers.get(key).map_or(null, |&address| View {
                    address,
                    bytes: 4 * run.buffers[key].len() as u64 + u64::from(run.spare_bytes),
                    ..null
                }))?,
                Texture | UniformTexelBuffer => match run.textures.get(key) {
                    Some(image) => self.place_image(key, image, binding.kind, 0, Permission::Read)?.descriptor,
                    None => self.describe(&null)?,
                },
                StorageImage | StorageTexelBuffer => match run.images.get(key) {
                    Some(_) if placed.images.contains_key(key) => placed.images[key].descriptor,
                    Some(image) => {
                        let image = self.place_image(key, image, binding.kind, resource.format, permission(key))?;
                        placed.images.entry(key.into()).or_insert(image).descriptor
                    }
                    None => self.describe(&null)?,
                },
                Sampler => self.sampler_of(run, key)?,
                VertexBuffer | PushConstants | OffchipRing | FactorRing | FenceBuffer => continue,
            };
            let (stage, set, binding) = (result.summary.stage, binding.set, binding.binding);
            self.resources.push(Bound { stage, set, binding, element: *element, descriptor, ..Bound::default() });
        }
        Ok(placed)
    }

    /// A run states a sampler with its image. One that stands alone has the state that the run's textures share.
    pub fn sampler_of(&self, run: &Run, key: &str) -> Result<Descriptor> {
        let others = run.textures.values().filter(|image| !image.dim.is_cube());
        let image = run.textures.get(key).or_else(|| others.max_by_key(|it| it.wrap == Wrap::Clamp));
        let (wrap, compare) = image.map(|image| (image.wrap, image.compare)).unwrap_or_default();
        let sampler = Sampler {
            address_modes: [if wrap == Wrap::Clamp { address_mode::CLAMP_TO_EDGE } else { address_mode::REPEAT }; 3],
            max_lod: (crate::api::MAX_LEVELS as u32 - 1) * crate::api::LOD_STEPS,
            compare_enable: 1,
            compare_op: compare as u32,
            ..Sampler::default()
        };
        let mut descriptor = Descriptor::default();
        crate::describe_sampler(self.target, &sampler, &mut descriptor)?;
        Ok(descriptor)
    }

    /// Uploads and links the stages, lends a workspace, and runs the stream of `work`.
    pub fn launch(&mut self, stages: &[&Binary], work: Work) -> Result<Trace> {
        let (commands, written) = self.record(stages, work)?;
        sim::execute(self.target, Submission { commands: &commands, splices: &written.splices }, &mut self.machine)
    }

    /// All of [`Scene::launch`] but the submission. It gives the command words.
    pub fn record(&mut self, stages: &[&Binary], mut work: Work) -> Result<(Vec<u32>, Written)> {
        let mut linkages = vec![Linkage::default(); stages.len()];
        for (pair, linkage) in stages.windows(2).zip(&mut linkages[1..]) {
            crate::link(&pair[0].result, &pair[1].result, linkage)?;
        }
        let memory = &mut self.machine.memory;
        let mut uploaded = Vec::new();
        for (index, (binary, linkage)) in stages.iter().zip(&linkages).enumerate() {
            let mut upload = binary.upload().to_vec();
            upload.resize(upload.len() + sim::chip::bytes_after_upload(self.target), 0);
            let address = memory.map("the upload", upload, Permission::Read);
            let linkage = (index > 0).then_some(linkage);
            uploaded.push(Uploaded { result: &binary.result, output: &binary.output, address, linkage });
        }
        let bytes = crate::workspace_bytes(&uploaded, &work)?;
        work.workspace = Range { address: memory.lend(bytes), bytes };

        let launch = Launch {
            stages: &uploaded,
            resources: &self.resources,
            push_constants: &self.push_constants,
            feedback: &self.feedback,
            work,
        };
        let data_address = memory.reserve(DATA_RANGE_BYTES);
        let Recorded { commands, data, written } = host::record(&launch, data_address)?;
        let data = data.iter().flat_map(|word| word.to_le_bytes());
        memory.map_at(data_address, "the stream's data", data.collect(), Permission::Read);
        Ok((commands, written))
    }
}

impl Placed<'_> {
    /// Those that the run gives. Each resumes from its counter, if it has one.
    pub fn feedback_buffers(&self, run: &Run) -> Vec<FeedbackBuffer> {
        let address = |key: &str| self.buffers.get(key).copied().unwrap_or(0);
        let buffer = |number| {
            let (key, counter) = (feedback_key(number), address(&counter_key(number)));
            let range =
                Range { address: address(&key), bytes: run.buffers.get(&key).map_or(0, |it| 4 * it.len() as u64) };
            FeedbackBuffer { range, counter, offset: 0, resumes: (counter != 0).into() }
        };
        let count = if run.feedback_keys().next().is_some() { MAX_FEEDBACK_BUFFERS as u32 } else { 0 };
        (0..count).map(buffer).collect()
    }

    /// Copies the buffers and storage images, as they are now, into an outcome.
    pub fn collect(&self, memory: &Memory, run: &Run, outcome: &mut Outcome) -> Result<()> {
        for (&key, &address) in &self.buffers {
            outcome.buffers.insert(key.into(), memory.read_words(address, run.buffers[key].len())?);
        }
        for (key, image) in &run.images {
            let placed = self.images.get(key);
            outcome.images.insert(key.clone(), placed.map_or(Ok(image.texels.clone()), |it| it.read_back(memory))?);
            outcome.image_formats.extend(placed.map(|it| (key.clone(), it.surface.format)));
        }
        Ok(())
    }
}
