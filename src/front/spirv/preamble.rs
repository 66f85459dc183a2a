//! The start of a module: capabilities, instruction sets, the choice of an entry point, and its execution modes.

use super::decorations::Qualifiers;
use super::float_controls::FloatControls;
use super::ids::{Kind, Marks};
use super::limits::{MAX_PATCH_VERTICES, MAX_WORKGROUP_SIZE};
use super::types::TypeId;
use super::{Opcode, Translator};
use crate::api::Stage;
use crate::arena::{ErrorCode, Result, Subject};
use crate::ir::{DepthLayout, DerivativeGroup, Extras, Spacing, TessDomain};
use spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel};

#[derive(Clone, Copy, Default)]
pub(super) struct EntryPoint {
    pub function: u32,
    /// That of its `OpEntryPoint`.
    pub position: u32,
    /// Of several that fit the request, the first will do.
    pub may_be_any: bool,
    /// Every float operation is exact, as if it had `NoContraction`.
    pub exact: bool,
    pub floats: FloatControls,
    /// Without their capabilities, a block may declare the distances, but they take no room.
    pub has_clip_distances: bool,
    pub has_cull_distances: bool,
    pub has_variable_pointers: bool,
    /// It has the mode `Xfb`, and the request has no table.
    pub captures: bool,
    /// Some variable is `Aliased`.
    pub has_aliases: bool,
    /// Shared variables may be blocks, and whether those of this entry point are.
    pub has_workgroup_layout: bool,
    pub has_workgroup_blocks: bool,
    /// `COHERENT` and `VOLATILE`, if anything in the module is.
    pub coherence: Qualifiers,
    /// Some type is not 32 bits wide. Until then, no instruction needs to ask about widths.
    pub has_other_widths: bool,
    /// The position of the first execution mode that names constants, which come after it.
    pub modes_with_ids: Option<u32>,
    /// A constant that is decorated `WorkgroupSize` overrides the execution modes.
    pub workgroup_size: Option<[u32; 3]>,
    /// The result of the `OpSpecConstantOp` whose operation is the current instruction.
    pub wrapped_result: Option<(TypeId, u32)>,
}

/// The entry points that could be the one that the request means.
#[derive(Default)]
struct Candidates {
    count: u32,
    position: u32,
    named_main: u32,
}

/// Some of these allow more than is implemented. The rest is refused where it is used.
const CAPABILITIES: &[u16] = {
    macro_rules! numbers {
        ($($name:ident)*) => { &[$(Capability::$name as u16),*] };
    }
    numbers! {
        Shader Matrix Geometry Tessellation TessellationPointSize GeometryPointSize ImageGatherExtended
        StorageImageMultisample UniformBufferArrayDynamicIndexing SampledImageArrayDynamicIndexing
        StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing ClipDistance CullDistance ImageCubeArray
        SampleRateShading InputAttachment SparseResidency MinLod Sampled1D Image1D SampledCubeArray SampledBuffer
        ImageBuffer ImageMSArray StorageImageExtendedFormats ImageQuery DerivativeControl InterpolationFunction
        StorageImageReadWithoutFormat StorageImageWriteWithoutFormat MultiViewport GroupNonUniform GroupNonUniformVote
        GroupNonUniformBallot GroupNonUniformArithmetic GroupNonUniformShuffle GroupNonUniformShuffleRelative
        GroupNonUniformClustered GroupNonUniformQuad ShaderLayer ShaderViewportIndex UniformDecoration SubgroupBallotKHR
        DrawParameters SubgroupVoteKHR DeviceGroup MultiView DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE
        StencilExportEXT ShaderViewportIndexLayerEXT ShaderNonUniform RuntimeDescriptorArray
        InputAttachmentArrayDynamicIndexing UniformTexelBufferArrayDynamicIndexing
        StorageTexelBufferArrayDynamicIndexing UniformBufferArrayNonUniformIndexing SampledImageArrayNonUniformIndexing
        StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing InputAttachmentArrayNonUniformIndexing
        UniformTexelBufferArrayNonUniformIndexing StorageTexelBufferArrayNonUniformIndexing VulkanMemoryModel
        VulkanMemoryModelDeviceScope DemoteToHelperInvocation ExpectAssumeKHR Float16 Int8 Int16 Int64
        StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess StoragePushConstant8
        StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16
        PhysicalStorageBufferAddresses VariablePointers VariablePointersStorageBuffer WorkgroupMemoryExplicitLayoutKHR
        WorkgroupMemoryExplicitLayout8BitAccessKHR WorkgroupMemoryExplicitLayout16BitAccessKHR Float64 Int64Atomics
        Int64ImageEXT AtomicFloat32AddEXT AtomicFloat64AddEXT AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT DotProduct
        DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked GroupNonUniformRotateKHR DenormPreserve
        RoundingModeRTZ FloatControls2 ShaderClockKHR SampleMaskPostDepthCoverage ComputeDerivativeGroupQuadsKHR
        ComputeDerivativeGroupLinearKHR
    }
};

/// What to call a capability that is refused. The error has its number too.
fn feature_name(capability: u32) -> &'static str {
    macro_rules! names {
        ($($($variant:ident)|* => $name:literal,)*) => {
            $(if $(capability == Capability::$variant as u32)||* { return $name; })*
        };
    }
    names! {
        AtomicFloat16AddEXT | AtomicFloat16MinMaxEXT => "16-bit atomics",
        Kernel | Addresses => "OpenCL kernels",
        UntypedPointersKHR | DescriptorHeapEXT => "descriptor heaps and untyped pointers",
        RayQueryKHR | RayTracingKHR => "ray tracing",
        MeshShadingEXT => "mesh shaders",
        FragmentBarycentricKHR => "barycentric coordinates",
        FragmentShadingRateKHR => "fragment shading rates",
        TransformFeedback | GeometryStreams => "transform feedback, in a build without it",
    }
    "a capability"
}

pub(super) fn stage_of(model: u32) -> Option<Stage> {
    match ExecutionModel::from_u32(model)? {
        ExecutionModel::Vertex => Some(Stage::Vertex),
        ExecutionModel::TessellationControl => Some(Stage::TessControl),
        ExecutionModel::TessellationEvaluation => Some(Stage::TessEvaluation),
        ExecutionModel::Geometry => Some(Stage::Geometry),
        ExecutionModel::Fragment => Some(Stage::Fragment),
        ExecutionModel::GLCompute => Some(Stage::Compute),
        _ => None,
    }
}

impl Translator<'_, '_, '_> {
    /// Reads up to the first instruction after the entry points.
    #[inline(never)]
    pub(super) fn read_preamble(&mut self) -> Result {
        let mut candidates = Candidates::default();
        loop {
            self.advance()?;
            match self.opcode() {
                Opcode::Capability => self.capability()?,
                // Whatever an extension adds is honoured or refused where it is used.
                Opcode::Extension => {}
                Opcode::ExtInstImport => self.import_instructions()?,
                Opcode::MemoryModel => self.check_memory_model()?,
                Opcode::EntryPoint => self.consider_entry_point(&mut candidates),
                _ => break,
            }
        }
        let declarations = self.inst.at;
        self.choose_entry_point(&candidates)?;
        self.seek(declarations)
    }

    fn capability(&mut self) -> Result {
        let capability = self.word(0);
        self.entry.has_clip_distances |= capability == Capability::ClipDistance as u32;
        self.entry.has_cull_distances |= capability == Capability::CullDistance as u32;
        self.entry.has_variable_pointers |= capability == Capability::VariablePointers as u32
            || capability == Capability::VariablePointersStorageBuffer as u32;
        self.entry.has_workgroup_layout |= (Capability::WorkgroupMemoryExplicitLayoutKHR as u32
            ..=Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR as u32)
            .contains(&capability);
        let is_for_streams = capability == Capability::GeometryStreams as u32;
        if cfg!(feature = "feedback") && (is_for_streams || capability == Capability::TransformFeedback as u32) {
            self.b.interface.geometry.has_streams |= is_for_streams;
            return Ok(());
        }
        if CAPABILITIES.iter().any(|&known| u32::from(known) == capability) {
            return Ok(());
        }
        Err(self.cx.fail_on(ErrorCode::Unsupported, feature_name(capability), Subject::SpirvCapability, capability))
    }

    fn check_memory_model(&self) -> Result {
        use {AddressingModel::*, MemoryModel::*};
        match (AddressingModel::from_u32(self.word(0)), MemoryModel::from_u32(self.word(1))) {
            (Some(Logical | PhysicalStorageBuffer64), Some(Simple | GLSL450 | Vulkan)) => Ok(()),
            (Some(Physical32 | Physical64) | None, _) => Err(self.cx.unsupported("physical or unknown addressing")),
            (_, Some(OpenCL) | None) => Err(self.cx.unsupported("OpenCL's or an unknown memory model")),
        }
    }

    fn import_instructions(&mut self) -> Result {
        let starts_with = |prefix: &[u8]| self.string_matches(1, prefix, false);
        let kind = if self.string_matches(1, b"GLSL.std.450", true) {
            Kind::GlslInstructions
        } else if starts_with(b"NonSemantic.") || starts_with(b"DebugInfo") || starts_with(b"OpenCL.DebugInfo") {
            Kind::IgnoredInstructions
        } else {
            Kind::UnknownInstructions
        };
        self.define(self.word(0), kind, TypeId::NONE, 0)
    }

    fn consider_entry_point(&self, candidates: &mut Candidates) {
        let (stage, name) = (self.source.stage, self.source.entry_point);
        let is_of_stage = stage == Stage::Any || stage_of(self.word(0)) == Some(stage);
        if !is_of_stage || !name.is_empty() && !self.string_matches(2, name, true) {
            return;
        }
        let is_main = name.is_empty() && self.string_matches(2, b"main", true);
        candidates.count += 1;
        candidates.named_main += u32::from(is_main);
        if is_main || candidates.count == 1 {
            candidates.position = self.inst.at;
        }
    }

    fn choose_entry_point(&mut self, candidates: &Candidates) -> Result {
        match (candidates.count, candidates.named_main) {
            (1, _) | (_, 1) => self.seek(candidates.position)?,
            (1.., _) if self.entry.may_be_any => self.seek(candidates.position)?,
            (0, _) if self.source.stage == Stage::Any && self.source.entry_point.is_empty() => {
                return Err(self.cx.invalid("the module has no entry point"));
            }
            (0, _) => return Err(self.cx.fail(ErrorCode::InvalidRequest, "no entry point has that name and stage")),
            _ => {
                return Err(self.cx.fail(ErrorCode::InvalidRequest, "several entry points fit: give a name and stage"));
            }
        }
        self.b.interface.stage = stage_of(self.word(0)).ok_or_else(|| self.cx.unsupported("this kind of shader"))?;
        if self.stage() == Stage::Geometry {
            self.b.require_geometry()?;
        }
        (self.entry.function, self.entry.position) = (self.word(1), self.inst.at);
        for index in self.after_string(2)..self.inst.operand_count() {
            self.definition_mut(self.word(index))?.marks |= Marks::INTERFACE;
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn execution_mode(&mut self) -> Result {
        use ExecutionMode as Mode;
        if self.word(0) != self.entry.function {
            return Ok(());
        }
        let (cx, number) = (self.cx, self.word(1));
        let refusal = |cause| cx.fail_on(ErrorCode::Unsupported, cause, Subject::SpirvExecutionMode, number);
        let mode = Mode::from_u32(number).ok_or_else(|| refusal("an unknown execution mode"))?;
        let operands = [2, 3, 4].map(|index| self.optional_word(index).unwrap_or(0));
        if self.stage().is_geometry() && self.geometry_mode(mode, operands[0])? {
            return Ok(());
        }
        let interface = &mut *self.b.interface;
        let tessellation = &mut interface.tessellation;
        match mode {
            Mode::LocalSize => interface.workgroup_size = operands,
            Mode::LocalSizeId | Mode::FPFastMathDefault => drop(self.entry.modes_with_ids.get_or_insert(self.inst.at)),
            Mode::EarlyFragmentTests => interface.early_fragment_tests = true,
            Mode::DepthLess => interface.depth_layout = DepthLayout::Less,
            Mode::DepthGreater => interface.depth_layout = DepthLayout::Greater,
            Mode::Triangles => tessellation.domain = TessDomain::Triangles,
            Mode::Quads => tessellation.domain = TessDomain::Quads,
            Mode::Isolines => tessellation.domain = TessDomain::Isolines,
            Mode::SpacingEqual => tessellation.spacing = Spacing::Equal,
            Mode::SpacingFractionalEven => tessellation.spacing = Spacing::FractionalEven,
            Mode::SpacingFractionalOdd => tessellation.spacing = Spacing::FractionalOdd,
            Mode::VertexOrderCw => tessellation.clockwise = true,
            Mode::PointMode => tessellation.points = true,
            Mode::OutputVertices => {
                tessellation.output_vertices = operands[0];
                self.limit(operands[0], MAX_PATCH_VERTICES, "a patch has too many vertices")?;
            }
            Mode::DenormPreserve
            | Mode::DenormFlushToZero
            | Mode::SignedZeroInfNanPreserve
            | Mode::RoundingModeRTE
            | Mode::RoundingModeRTZ => self.float_mode(mode, operands[0])?,
            Mode::PostDepthCoverage => {
                (interface.post_depth_coverage, interface.early_fragment_tests) = (true, true);
                self.b.require(Extras::POST_DEPTH_COVERAGE);
            }
            Mode::DerivativeGroupQuadsKHR | Mode::DerivativeGroupLinearKHR if interface.stage == Stage::Compute => {
                let is_linear = mode == Mode::DerivativeGroupLinearKHR;
                interface.derivative_group = if is_linear { DerivativeGroup::Linear } else { DerivativeGroup::Quads };
                self.b.require(Extras::COMPUTE_DERIVATIVES);
            }
            Mode::Xfb if cfg!(feature = "feedback") && !matches!(interface.stage, Stage::Fragment | Stage::Compute) => {
                // GLSL lets a control shader say so, though it is never the last before the rasteriser.
                self.entry.captures = interface.stage != Stage::TessControl && !interface.captured.is_requested;
            }
            // These say what holds anyway.
            Mode::OriginUpperLeft
            | Mode::VertexOrderCcw
            | Mode::SubgroupUniformControlFlowKHR
            | Mode::MaximallyReconvergesKHR => {}
            // These say what the outputs tell anyway, or make a promise that nothing here uses.
            Mode::DepthReplacing | Mode::StencilRefReplacingEXT | Mode::DepthUnchanged => {}
            Mode::OriginLowerLeft | Mode::PixelCenterInteger => {
                return Err(refusal("OpenGL's fragment coordinate conventions"));
            }
            _ => return Err(refusal("an execution mode")),
        }
        Ok(())
    }

    /// It may depend on constants, so it is settled after them.
    pub(super) fn finish_workgroup_size(&mut self) -> Result {
        if let Some(position) = self.entry.modes_with_ids {
            self.read_modes_with_ids(position)?;
        }
        let size = self.b.interface.workgroup_size;
        let is_compute = self.stage() == Stage::Compute;
        self.b.interface.workgroup_size = if is_compute { self.entry.workgroup_size.unwrap_or(size) } else { [1; 3] };
        Ok(())
    }

    /// Settles and checks the sizes that the stage needs.
    pub(super) fn finish_execution_modes(&mut self) -> Result {
        self.finish_workgroup_size()?;
        let [x, y, z] = self.b.interface.workgroup_size;
        let lanes = x.saturating_mul(y).saturating_mul(z);
        self.require(lanes != 0, "the workgroup is empty")?;
        self.limit(lanes, MAX_WORKGROUP_SIZE, "the workgroup is too large")?;
        let has_whole_quads = match self.b.interface.derivative_group {
            DerivativeGroup::None => true,
            DerivativeGroup::Linear => lanes.is_multiple_of(4),
            DerivativeGroup::Quads => (x | y).is_multiple_of(2),
        };
        if !has_whole_quads {
            // The defaults of specialisation constants are often ones, which no application means.
            let is_from_constants = self.entry.modes_with_ids.is_some() || self.entry.workgroup_size.is_some();
            self.require(is_from_constants, "a workgroup with derivatives does not divide into quads")?;
            self.b.interface.derivative_group = DerivativeGroup::None;
        }
        if self.stage() == Stage::TessControl && self.b.interface.tessellation.output_vertices == 0 {
            if self.state.output_vertices == 0 {
                return Err(self.cx.unsupported("a control shader without OutputVertices or state.output_vertices"));
            }
            self.b.interface.tessellation.output_vertices = self.state.output_vertices;
        }
        if self.stage().is_geometry() { self.check_geometry_modes() } else { Ok(()) }
    }

    #[inline(never)]
    fn read_modes_with_ids(&mut self, first: u32) -> Result {
        self.seek(first)?;
        while self.inst.is(Opcode::ExecutionMode) || self.inst.is(Opcode::ExecutionModeId) {
            match ExecutionMode::from_u32(self.word(1)).filter(|_| self.word(0) == self.entry.function) {
                Some(ExecutionMode::LocalSizeId) => {
                    self.b.interface.workgroup_size = [self.constant(2)?, self.constant(3)?, self.constant(4)?];
                }
                Some(ExecutionMode::FPFastMathDefault) => self.entry.exact |= self.is_exact_under(self.constant(3)?)?,
                _ => {}
            }
            self.advance()?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn stage(&self) -> Stage {
        self.b.interface.stage
    }

    /// For an instruction that takes derivatives. In a compute shader without quads they are zero, as GLSL has it.
    pub(super) fn has_derivatives(&self) -> Result<bool> {
        if self.stage() == Stage::Compute {
            return Ok(self.b.interface.derivative_group != DerivativeGroup::None);
        }
        let cause = "only a fragment shader or a compute shader takes derivatives";
        self.require(self.stage() == Stage::Fragment, cause).map(|()| true)
    }

    pub(super) fn require_fragment_stage(&self) -> Result {
        self.require(self.stage() == Stage::Fragment, "only a fragment shader may have this instruction")
    }
}
