//! A launch of a pipeline with made-up resources at made-up addresses, to show the stream that a driver would get.

use anyhow::Result;
use kshade::api::{
    Bound, Descriptor, ImageLayout, Launch, NO_BINDING, Range, Resource, ResourceKind, Stage, Uploaded, View, Work,
    topology, view_type, vk_format,
};
use kshade::host::{Binary, Recorded};
use kshade::{Linkage, Target};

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
    /// Draw points, not triangles.
    #[arg(long)]
    points: bool,
}

impl WorkArguments {
    pub fn work(&self, stages: &[Binary], samples: u32) -> Work {
        let buffer = |is_used: bool, place: u64| match is_used {
            true => Range { address: FIRST_ADDRESS - place * SPACING, bytes: SPACING },
            false => Range::default(),
        };
        let topology = match stages[0].result.summary.stage {
            Stage::TessControl => topology::PATCH_LIST,
            _ if self.points => topology::POINT_LIST,
            _ => topology::TRIANGLE_LIST,
        };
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

/// All that a launch of `stages` needs.
pub struct StandIns<'a> {
    stages: &'a [Binary],
    linkages: Vec<Linkage>,
    code_addresses: Vec<u64>,
    resources: Vec<Bound>,
    push_constants: Vec<u8>,
    work: Work,
}

impl<'a> StandIns<'a> {
    pub fn new(stages: &'a [Binary], work: Work) -> Result<Self> {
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
        let mut resources = Vec::new();
        for result in stages.iter().map(|stage| &stage.result) {
            for resource in result.resources.iter().filter(|resource| resource.binding.set != NO_BINDING) {
                let (set, binding, stage) = (resource.binding.set, resource.binding.binding, result.summary.stage);
                let descriptor = stand_in(first.summary.target, resource, &mut place)?;
                let element =
                    |element| Some(Bound { set, binding, element, stage, descriptor: descriptor?, ..Bound::default() });
                resources.extend((0..resource.binding.count.max(1)).filter_map(element));
            }
        }
        for input in first.inputs.iter() {
            let (kind, format) = (ResourceKind::VertexBuffer, vk_format::R32G32B32A32_SFLOAT);
            let view = View {
                kind,
                format,
                stride: ATTRIBUTE_BYTES,
                address: place(BUFFER_BYTES),
                bytes: BUFFER_BYTES,
                ..View::default()
            };
            let descriptor = describe(first.summary.target, &view)?;
            resources.push(Bound { binding: input.slot.into(), descriptor, ..Bound::default() });
        }
        let push_bytes = stages.iter().map(|stage| stage.result.summary.push_constant_bytes).max().unwrap_or(0);
        Ok(Self { stages, linkages, code_addresses, resources, push_constants: vec![0; push_bytes as usize], work })
    }

    pub fn record(&self) -> Result<Recorded> {
        let uploaded = |(index, stage): (usize, &'a Binary)| Uploaded {
            result: &stage.result,
            output: &stage.output,
            address: self.code_addresses[index],
            linkage: (index > 0).then(|| &self.linkages[index]),
        };
        let stages: Vec<_> = self.stages.iter().enumerate().map(uploaded).collect();
        let workspace = Range { address: WORKSPACE_ADDRESS, bytes: kshade::workspace_bytes(&stages, &self.work)? };
        let (resources, push_constants) = (&self.resources[..], &self.push_constants[..]);
        let launch = Launch { stages: &stages, resources, push_constants, work: Work { workspace, ..self.work } };
        Ok(kshade::host::record(&launch, DATA_ADDRESS)?)
    }
}

fn describe(target: Target, view: &View) -> Result<Descriptor> {
    let mut descriptor = Descriptor::default();
    kshade::describe(target, view, &mut descriptor)?;
    Ok(descriptor)
}

/// A resource of the right kind, unless the launch makes it itself. `place` finds room for so many bytes.
fn stand_in(target: Target, resource: &Resource, place: &mut impl FnMut(u64) -> u64) -> Result<Option<Descriptor>> {
    use ResourceKind::*;
    let mut view =
        View { kind: resource.binding.kind, bytes: BUFFER_BYTES.max(resource.bytes.into()), ..View::default() };
    match view.kind {
        VertexBuffer | PushConstants | OffchipRing | FactorRing | FenceBuffer => return Ok(None),
        Sampler => {
            let mut descriptor = Descriptor::default();
            kshade::describe_sampler(target, &kshade::api::Sampler::default(), &mut descriptor)?;
            return Ok(Some(descriptor));
        }
        UniformBuffer | StorageBuffer | ClipPlanes | SamplePositions => {}
        UniformTexelBuffer | StorageTexelBuffer => view.format = vk_format::R32_UINT,
        Texture | StorageImage => {
            (view.format, view.view_type) = (vk_format::R8G8B8A8_UNORM, view_type::PLANE);
            view.size = [IMAGE_SIDE, IMAGE_SIDE, 1];
            let mut layout = ImageLayout::default();
            kshade::lay_out_image(target, &view, &mut layout)?;
            view.bytes = layout.bytes;
        }
    }
    describe(target, &View { address: place(view.bytes), ..view }).map(Some)
}
