//! A launch as the families read it: what is bound to each resource, the value of each supply, and each register as
//! the stages and their links leave it.

use super::Writer;
use crate::api::{
    Binding, Bound, Descriptor, Feedback, FeedbackBuffer, Format, Launch, MAX_FEEDBACK_BUFFERS, NO_BINDING, Range,
    RegisterWrite, Resource, ResourceKind, Sampler, Stage, Summary, Supply, SupplyKind, Target, UPLOAD_ALIGNMENT,
    Uploaded, View, Work, launch_step,
};
use crate::arena::{Context, ErrorCode, Failed, Result, Subject};
use crate::back::descriptors;
use core::cell::Cell;

pub struct Job<'j> {
    pub cx: &'j Context<'j>,
    pub launch: &'j Launch<'j>,
    /// The compute shader, or the stage that reads the attributes.
    pub first: &'j Uploaded<'j>,
    /// The copy of the push constants in the stream's data, if a stage reads them as a buffer.
    pushed: Range,
    /// Where the last search of the resources ended. The next starts there, so a list in order is walked once.
    cursor: Cell<usize>,
}

impl<'j> Job<'j> {
    pub(super) fn new(cx: &'j Context<'j>, launch: &'j Launch<'j>, first: &'j Uploaded<'j>) -> Self {
        Self { cx, launch, first, pushed: Range::default(), cursor: Cell::new(0) }
    }

    pub fn target(&self) -> Target {
        self.first.result.summary.target
    }

    pub fn work(&self) -> &'j Work {
        &self.launch.work
    }

    pub fn stages(&self) -> &'j [Uploaded<'j>] {
        self.launch.stages
    }

    pub fn stage(&self, stage: Stage) -> Option<&'j Uploaded<'j>> {
        self.stages().iter().find(|it| it.result.summary.stage == stage)
    }

    pub fn geometry(&self) -> Option<&'j Summary> {
        self.stages().iter().map(|it| &it.result.summary).find(|it| it.stage.is_geometry())
    }

    /// The stage whose outputs transform feedback would capture: the last before the rasteriser.
    pub fn last_vertex_stage(&self) -> &'j Uploaded<'j> {
        self.stages().iter().rfind(|it| it.result.summary.stage != Stage::Fragment).unwrap_or(self.first)
    }

    /// That stage's table, if the draw captures. The launch then has a sound buffer for each that is in use.
    pub fn feedback(&self) -> Option<&'j Feedback> {
        (cfg!(feature = "feedback") && !self.launch.feedback.is_empty())
            .then(|| &self.last_vertex_stage().result.feedback)
    }

    /// The buffers that the draw captures to, each with its number.
    #[allow(dead_code, reason = "a build may have no family that captures")]
    pub fn feedback_buffers(&self) -> impl Iterator<Item = (u32, &'j FeedbackBuffer)> + Clone + use<'j> {
        let used = self.feedback().map_or(0, Feedback::buffers);
        (0..MAX_FEEDBACK_BUFFERS as u32).zip(self.launch.feedback).filter(move |(number, _)| used >> number & 1 != 0)
    }

    pub fn is_dispatch(&self) -> bool {
        self.first.result.summary.stage == Stage::Compute
    }
}

/// Registers.
impl Job<'_> {
    /// The writes of the stages and then those of their links, in order. Later ones replace the bits of earlier ones.
    pub fn writes(&self) -> impl Iterator<Item = &RegisterWrite> + Clone {
        let own = self.stages().iter().flat_map(|stage| stage.result.registers.iter());
        own.chain(self.stages().iter().filter_map(|stage| stage.linkage).flat_map(|it| it.registers.iter()))
    }
}

/// Resources.
impl<'j> Job<'j> {
    /// Whether the launch's list must have it by its set and binding. Attributes go by their slots, and the rest are
    /// made here or carved from the workspace.
    pub fn is_the_drivers(resource: &Resource) -> bool {
        use ResourceKind::*;
        !matches!(resource.binding.kind, VertexBuffer | PushConstants | OffchipRing | FactorRing | FenceBuffer)
            && resource.binding.set != NO_BINDING
    }

    /// The elements of a resource. An unsized array ends with the last one that is bound.
    pub fn count(&self, stage: &Uploaded, resource: &Resource) -> Result<u32> {
        let binding = &resource.binding;
        if binding.count != 0 {
            return Ok(binding.count);
        }
        let elements =
            self.launch.resources.iter().filter(|bound| names(bound, stage, binding)).map(|bound| bound.element);
        elements.max().map(|last| last.saturating_add(1)).ok_or_else(|| self.lacks(binding))
    }

    pub fn bound(&self, stage: &Uploaded, resource: &Resource, element: u32) -> Result<&'j Bound> {
        self.find(stage, &resource.binding, element)
    }

    /// The buffer of the vertex attribute in `slot`.
    pub fn attribute(&self, slot: u32) -> Result<&'j Descriptor> {
        let binding = Binding { kind: ResourceKind::VertexBuffer, binding: slot, ..Binding::default() };
        Ok(&self.find(self.first, &binding, 0)?.descriptor)
    }

    fn find(&self, stage: &Uploaded, binding: &Binding, element: u32) -> Result<&'j Bound> {
        let (all, start) = (self.launch.resources, self.cursor.get());
        let is_wanted =
            |&index: &usize| all.get(index).is_some_and(|it| it.element == element && names(it, stage, binding));
        let index = (start..all.len()).chain(0..start).find(is_wanted).ok_or_else(|| self.lacks(binding))?;
        self.cursor.set(index);
        let bound = all.get(index).filter(|bound| bound.descriptor.target == self.target());
        bound.ok_or_else(|| self.misbound("a descriptor was made for another target, or not at all", binding))
    }

    /// The memory that the shader may reach, after any dynamic offset.
    pub fn range(&self, bound: &Bound) -> Result<Range> {
        let (view, offset) = (&bound.descriptor.view, u64::from(bound.dynamic_offset));
        if bound.dynamic_offset | bound.range == 0 {
            return Ok(Range { address: view.address, bytes: view.bytes });
        }
        let binding = Binding { set: bound.set, binding: bound.binding, ..Binding::default() };
        if !matches!(view.kind, ResourceKind::UniformBuffer | ResourceKind::StorageBuffer) {
            return Err(self.misbound("a binding has an offset or a range, and is no plain buffer", &binding));
        }
        let rest = view.bytes.checked_sub(offset).filter(|&rest| rest >= bound.range.into());
        let rest = rest.ok_or_else(|| self.misbound("a dynamic offset or a range leaves its buffer", &binding))?;
        let bytes = if bound.range == 0 { rest } else { bound.range.into() };
        Ok(Range { address: view.address.wrapping_add(offset), bytes })
    }

    /// The descriptor of one element. `spare` holds it if it must be made now. The workspace's kinds are the family's.
    pub fn descriptor<'d>(
        &self,
        stage: &Uploaded,
        resource: &Resource,
        element: u32,
        spare: &'d mut Descriptor,
    ) -> Result<&'d Descriptor>
    where
        'j: 'd,
    {
        let (kind, Range { address, bytes }) = match resource.binding.kind {
            ResourceKind::VertexBuffer => return self.attribute(resource.binding.binding),
            ResourceKind::Sampler if resource.binding.set == NO_BINDING => {
                descriptors::describe_sampler_in(self.cx, self.target(), &Sampler::default(), spare)?;
                return Ok(spare);
            }
            ResourceKind::PushConstants => (ResourceKind::UniformBuffer, self.pushed),
            kind => match self.bound(stage, resource, element)? {
                bound if bound.dynamic_offset | bound.range == 0 => return Ok(&bound.descriptor),
                bound => (kind, self.range(bound)?),
            },
        };
        descriptors::describe_in(self.cx, self.target(), &View { address, bytes, kind, ..View::default() }, spare)?;
        Ok(spare)
    }

    /// The entry of a stage's resources that a supply names.
    pub fn resource_of(&self, stage: &Uploaded<'j>, supply: &Supply) -> Result<&'j Resource> {
        let resource = stage.result.resources.get(supply.index as usize);
        resource.ok_or_else(|| self.cx.bad_request("a result's supply names no resource"))
    }

    #[cold]
    fn lacks(&self, binding: &Binding) -> Failed {
        use ResourceKind::*;
        let cause = match binding.kind {
            UniformBuffer => "the launch lacks a uniform buffer",
            StorageBuffer => "the launch lacks a storage buffer",
            Texture => "the launch lacks a texture",
            Sampler => "the launch lacks a sampler",
            StorageImage => "the launch lacks a storage image",
            UniformTexelBuffer | StorageTexelBuffer => "the launch lacks a texel buffer",
            VertexBuffer => "the launch lacks the buffer of a vertex attribute",
            ClipPlanes => "the launch lacks the clip planes",
            SamplePositions => "the launch lacks the sample positions",
            PushConstants | OffchipRing | FactorRing | FenceBuffer => {
                "a result asks for a resource that its chip lacks"
            }
        };
        self.misbound(cause, binding)
    }

    #[cold]
    pub fn misbound(&self, cause: &'static str, binding: &Binding) -> Failed {
        self.cx.fail_on(
            ErrorCode::InvalidRequest,
            cause,
            Subject::Binding,
            binding.set << 16 | binding.binding & 0xffff,
        )
    }

    pub(super) fn place_push_constants(&mut self, out: &mut Writer) -> Result {
        let resources = self.stages().iter().flat_map(|stage| stage.result.resources.iter());
        let bytes = resources.filter(|it| it.binding.kind == ResourceKind::PushConstants).map(|it| it.bytes).max();
        if let Some(bytes) = bytes.filter(|_| self.work().includes(launch_step::RESOURCES)) {
            // Chips fetch constants in whole blocks.
            let padded = bytes.div_ceil(UPLOAD_ALIGNMENT).saturating_mul(UPLOAD_ALIGNMENT);
            let data = out.reserve(padded / 4, UPLOAD_ALIGNMENT)?;
            (0..bytes.div_ceil(4)).for_each(|index| out.set(data, index, word_of(self.launch.push_constants, index)));
            self.pushed = Range { address: data.address, bytes: padded.into() };
        }
        Ok(())
    }
}

/// Supplies.
impl<'j> Job<'j> {
    /// Word `index` of a supply, counted from its first. The family gives those kinds itself whose form is its own:
    /// addresses of code, tables and scratch, descriptors, uniform ranges, buffer addresses, image layouts and the
    /// group's layer.
    pub fn supplied(&self, stage: &Uploaded<'j>, supply: &Supply, index: u32) -> Result<u32> {
        use SupplyKind::*;
        let (work, summary) = (self.work(), &stage.result.summary);
        let bound =
            |words_each: u32| self.bound(stage, self.resource_of(stage, supply)?, supply.first + index / words_each);
        let summary_of = |stage| self.stage(stage).map(|it| &it.result.summary);
        let of_three = |words: [u32; 3], index: u32| words.get(index as usize).copied().unwrap_or(0);
        Ok(match supply.kind {
            PushConstants => word_of(self.launch.push_constants, supply.index.saturating_add(index)),
            Literals => word_of(stage.output, summary.constants_offset / 4 + supply.first + index),
            ConstantsAddress => {
                let offset = summary.constants_offset.wrapping_add(supply.first.wrapping_mul(4));
                stage.address.wrapping_add(offset.into()).unbounded_shr(32 * index) as u32
            }
            LastDescriptor => self.count(stage, self.resource_of(stage, supply)?)? - 1,
            BaseVertex => work.base_vertex(),
            BaseInstance => work.first_instance,
            DrawIndex => work.draw_index,
            ViewIndex => work.view_index,
            GroupCount => of_three(work.groups, supply.index + index),
            GroupSize => of_three(work.workgroup_size, supply.index + index),
            AlphaReference => work.alpha_reference,
            FramebufferHeight => float_bits(work.framebuffer_height),
            BufferSize => self.range(bound(1)?)?.bytes.try_into().unwrap_or(u32::MAX),
            ImageSize => of_three(bound(3)?.descriptor.view.size, index % 3),
            ImageSamples => bound(1)?.descriptor.view.samples.checked_ilog2().unwrap_or(0),
            ImageFormat => Format::from_vulkan(bound(1)?.descriptor.view.format).map_or(0, Format::word),
            TessModes => {
                let mut summaries = self.stages().iter().map(|it| &it.result.summary);
                summaries.find(|it| it.evaluates_patches()).map_or(0, |it| it.tess_modes)
            }
            PatchVertices => summary_of(Stage::TessControl).map_or(0, |it| it.output_vertices),
            CodeAddress | TableAddress | ScratchAddress | Descriptor | UniformRange | BufferAddress | ImageLayout
            | GroupLayer | CopyAddress | EmittingRing | CopiedRing | FeedbackBuffer | ChainedAddress
            | OffchipRingAddress | FactorRingAddress => {
                return Err(self.cx.bad_request("a result has a supply that its chip has no use for"));
            }
        })
    }
}

fn names(bound: &Bound, stage: &Uploaded, binding: &Binding) -> bool {
    (bound.binding, bound.set, bound.descriptor.view.kind) == (binding.binding, binding.set, binding.kind)
        && (bound.stage == Stage::Any || bound.stage == stage.result.summary.stage)
}

/// Past the end of `bytes` it is zero.
fn word_of(bytes: &[u8], index: u32) -> u32 {
    let rest = bytes.get((index as usize).saturating_mul(4)..).unwrap_or_default();
    match rest.first_chunk() {
        Some(&word) => u32::from_le_bytes(word),
        None => rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)),
    }
}

/// A whole number as a float, without the FPU. Past 24 bits it is cut short.
fn float_bits(number: u32) -> u32 {
    const EXPONENT_BIAS: u32 = 127;
    const MANTISSA_BITS: u32 = 23;
    number.checked_ilog2().map_or(0, |exponent| {
        (exponent + EXPONENT_BIAS) << MANTISSA_BITS | number << (31 - exponent) << 1 >> (32 - MANTISSA_BITS)
    })
}
