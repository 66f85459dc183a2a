//! A launch of a pipeline at made-up addresses, to show the stream that a driver would get.

use anyhow::{Context, Result, ensure};
use kshade::api::{
    Binding, Bound, FeedbackBuffer, ImageLayout, Launch, NO_BINDING, Range, ResourceKind, Sampler, Stage, Uploaded,
    View, Work, topology, view_type, vk_format,
};
use kshade::host::{Binary, Recorded};
use kshade::{Linkage, Target};

use crate::files;

/// Each object has this much of the address space, which the oldest chips keep below 4 GiB.
const SPACING: u64 = 1 << 16;
const FIRST_ADDRESS: u64 = 0x1000_0000;
const DATA_ADDRESS: u64 = 0x0100_0000;
const WORKSPACE_ADDRESS: u64 = 0x8000_0000;
const BUFFER_BYTES: u64 = 4096;
const IMAGE_SIDE: u32 = 64;
const ATTRIBUTE_BYTES: u32 = 16;

/// The dispatch or the draw that a stream makes.
#[derive(clap::Args)]
#[command(next_help_heading = "The launch")]
pub struct WorkArguments {
    /// The workgroups in x, or the vertices.
    #[arg(long, value_name = "N", default_value = "111")]
    count: u32,
    /// Take the counts from a buffer.
    #[arg(long)]
    indirect: bool,
    /// Draw with 16-bit indices.
    #[arg(long)]
    indexed: bool,
    /// Transform feedback goes on from its counters, and writes them.
    #[arg(long)]
    resume: bool,
    /// Draw points, not triangles.
    #[arg(long)]
    points: bool,
    /// The formats and sizes of images, texel buffers and attributes, and the samplers, as a JSON list.
    #[arg(long, value_name = "VIEWS.json", value_parser = files::json::<Views>)]
    views: Option<Views>,
}

/// A name of its own, or the option would take a list of files.
type Views = Vec<Given>;

/// What the user says of all the elements of a resource. A sampler's view has only its kind.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    set: u32,
    binding: u32,
    view: View,
    sampler: Sampler,
}

impl WorkArguments {
    fn work(&self, stages: &[Binary], samples: u32) -> Work {
        let buffer = |is_used: bool, place: u64| match is_used {
            true => Range { address: FIRST_ADDRESS - place * SPACING, bytes: SPACING },
            false => Range::default(),
        };
        let chosen = if self.points { topology::POINT_LIST } else { topology::TRIANGLE_LIST };
        let topology = stages.iter().find_map(|stage| stage.result.summary.input_topology()).unwrap_or(chosen);
        Work {
            indirect: buffer(self.indirect, 1),
            indices: buffer(self.indexed, 2),
            index_bytes: if self.indexed { 2 } else { 0 },
            topology,
            count: self.count,
            instances: 1,
            samples,
            groups: [self.count, 1, 1],
            workgroup_size: [1; 3],
            ..Work::default()
        }
    }
}

/// One element of a resource.
#[derive(Clone, Copy)]
pub struct Item {
    /// It has no descriptor yet.
    pub bound: Bound,
    pub view: View,
    sampler: Sampler,
    /// Its format, its size or its sampler's state is made up too.
    pub is_guessed: bool,
}

/// All that a launch of `stages` needs.
#[derive(Clone)]
pub struct StandIns<'a> {
    pub stages: &'a [Binary],
    /// What joins each stage to the one before.
    pub linkages: Vec<Linkage>,
    pub code_addresses: Vec<u64>,
    pub data_address: u64,
    pub items: Vec<Item>,
    pub push_constants: Vec<u32>,
    pub feedback: Vec<FeedbackBuffer>,
    pub work: Work,
}

impl<'a> StandIns<'a> {
    pub fn new(stages: &'a [Binary], arguments: &WorkArguments, samples: u32) -> Result<Self> {
        let (first, mut linkages) = (&stages[0].result, vec![Linkage::default(); stages.len()]);
        for (pair, linkage) in stages.windows(2).zip(&mut linkages[1..]) {
            kshade::link(&pair[0].result, &pair[1].result, linkage)?;
        }
        let mut next = FIRST_ADDRESS;
        let mut place = |bytes: u64| {
            let address = next;
            next += bytes.next_multiple_of(SPACING) + SPACING;
            address
        };
        let code_addresses = stages.iter().map(|stage| place(stage.upload().len() as u64)).collect();

        let (given, wanted) = (arguments.views.as_deref().unwrap_or_default(), wanted(stages));
        let names = |it: &Given, binding: &Binding| {
            (it.set, it.binding, it.view.kind) == (binding.set, binding.binding, binding.kind)
        };
        for it in given {
            let is_used = wanted.iter().any(|(_, binding, _)| names(it, binding));
            ensure!(is_used, "--views: the pipeline uses no {:?} at {}.{}", it.view.kind, it.set, it.binding);
        }
        let mut items = Vec::new();
        for (stage, binding, least_bytes) in wanted {
            let own = given.iter().find(|it| names(it, &binding));
            let mut view = own.map_or(guess(binding.kind), |it| it.view);
            view.bytes = bytes_of(first.summary.target, &view, least_bytes).with_context(|| name_of(&binding))?;
            let is_guessed = own.is_none() && (view.format != 0 || view.kind == ResourceKind::Sampler);
            for element in 0..binding.count.max(1) {
                let bound = Bound { set: binding.set, binding: binding.binding, element, stage, ..Bound::default() };
                let (view, sampler) =
                    (View { address: place(view.bytes), ..view }, own.copied().unwrap_or_default().sampler);
                items.push(Item { bound, view, sampler, is_guessed });
            }
        }

        let used = stages.iter().fold(0, |used, stage| used | stage.result.feedback.buffers());
        let buffer = |number: u32| match used >> number & 1 {
            0 => FeedbackBuffer::default(),
            _ => FeedbackBuffer {
                range: Range { address: place(BUFFER_BYTES), bytes: BUFFER_BYTES },
                counter: if arguments.resume { place(4) } else { 0 },
                resumes: arguments.resume.into(),
                offset: 0,
            },
        };
        let feedback = (0..u32::BITS - used.leading_zeros()).map(buffer).collect();
        let push_bytes = stages.iter().map(|stage| stage.result.summary.push_constant_bytes).max().unwrap_or(0);
        let (push_constants, work) = (vec![0; push_bytes.div_ceil(4) as usize], arguments.work(stages, samples));
        let mut all = Self {
            stages,
            linkages,
            code_addresses,
            data_address: DATA_ADDRESS,
            items,
            push_constants,
            feedback,
            work,
        };
        all.work.workspace =
            Range { address: WORKSPACE_ADDRESS, bytes: kshade::workspace_bytes(&all.uploaded(), &work)? };
        Ok(all)
    }

    pub fn target(&self) -> Target {
        self.stages[0].result.summary.target
    }

    fn uploaded(&self) -> Vec<Uploaded<'_>> {
        let uploaded = |(index, stage): (usize, &'a Binary)| Uploaded {
            result: &stage.result,
            output: &stage.output,
            address: self.code_addresses[index],
            linkage: (index > 0).then(|| &self.linkages[index]),
        };
        self.stages.iter().enumerate().map(uploaded).collect()
    }

    pub fn record(&self) -> Result<Recorded> {
        let described = |item: &Item| {
            let mut bound = item.bound;
            let outcome = match item.view.kind {
                ResourceKind::Sampler => kshade::describe_sampler(self.target(), &item.sampler, &mut bound.descriptor),
                _ => kshade::describe(self.target(), &item.view, &mut bound.descriptor),
            };
            outcome.map(|()| bound).with_context(|| item.name())
        };
        let resources = &self.items.iter().map(described).collect::<Result<Vec<_>>>()?;
        let push_constants = &Vec::from_iter(self.push_constants.iter().flat_map(|word| word.to_le_bytes()));
        let launch =
            Launch { stages: &self.uploaded(), resources, push_constants, feedback: &self.feedback, work: self.work };
        Ok(kshade::host::record(&launch, self.data_address)?)
    }
}

impl Item {
    pub fn name(&self) -> String {
        name_of(&Binding {
            kind: self.view.kind,
            set: self.bound.set,
            binding: self.bound.binding,
            ..Binding::default()
        })
    }
}

fn name_of(binding: &Binding) -> String {
    format!("the {:?} at {}.{}", binding.kind, binding.set, binding.binding)
}

/// What the driver must bind for each stage, with the least bytes that it may have.
fn wanted(stages: &[Binary]) -> Vec<(Stage, Binding, u32)> {
    use ResourceKind::*;
    let first = &stages[0].result;
    let attribute = |slot: u8| Binding { kind: VertexBuffer, binding: slot.into(), ..Binding::default() };
    let attributes = first.inputs.iter().map(|input| (first.summary.stage, attribute(input.slot), 0));
    let own = stages
        .iter()
        .flat_map(|it| it.result.resources.iter().map(|own| (it.result.summary.stage, own.binding, own.bytes)));
    let is_the_drivers = |(_, binding, _): &(Stage, Binding, u32)| {
        binding.set != NO_BINDING
            && !matches!(binding.kind, VertexBuffer | PushConstants | OffchipRing | FactorRing | FenceBuffer)
    };
    own.filter(is_the_drivers).chain(attributes).collect()
}

fn guess(kind: ResourceKind) -> View {
    use ResourceKind::*;
    let view = View { kind, ..View::default() };
    match kind {
        VertexBuffer => View { format: vk_format::R32G32B32A32_SFLOAT, stride: ATTRIBUTE_BYTES, ..view },
        UniformTexelBuffer | StorageTexelBuffer => View { format: vk_format::R32_UINT, ..view },
        Texture | StorageImage => {
            let size = [IMAGE_SIDE, IMAGE_SIDE, 1];
            View { format: vk_format::R8G8B8A8_UNORM, view_type: view_type::PLANE, size, ..view }
        }
        _ => view,
    }
}

fn bytes_of(target: Target, view: &View, least: u32) -> Result<u64> {
    let mut layout = ImageLayout::default();
    if view.is_image() {
        kshade::lay_out_image(target, view, &mut layout)?;
    }
    Ok([view.bytes, layout.bytes, least.into(), BUFFER_BYTES].into_iter().find(|&bytes| bytes != 0).unwrap_or(0))
}
