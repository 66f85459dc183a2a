//! A result: what to upload, what to program, and what to supply. Each target's page under `docs/` says how the
//! tables are filled in for it.

use super::{Binding, Feedback, Stage, Target, topology};
use crate::arena::List;

pub const MAX_REGISTER_WRITES: usize = 96;
pub const MAX_SUPPLIES: usize = 256;
/// A combined image and sampler takes two.
pub const MAX_RESOURCES: usize = 512;
pub const MAX_ATTRIBUTES: usize = 32;
pub const MAX_VARYINGS: usize = 64;
pub const MAX_REPORTED_ARRAYS: usize = 32;

/// Everything about a compiled shader except its bytes, which are in the caller's output buffer. It is tens of
/// kilobytes long, so keep it off a kernel stack.
#[repr(C)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compiled {
    pub summary: Summary,
    /// Room for `summary` to grow into. It is zero.
    pub summary_reserved: [u32; 7],
    pub statistics: Statistics,
    /// Room for `statistics` to grow into. It is zero.
    pub statistics_reserved: [u32; 10],
    pub registers: List<RegisterWrite, MAX_REGISTER_WRITES>,
    pub supplies: List<Supply, MAX_SUPPLIES>,
    pub resources: List<Resource, MAX_RESOURCES>,
    pub inputs: List<Varying, MAX_VARYINGS>,
    pub outputs: List<Varying, MAX_VARYINGS>,
    /// For each vertex attribute up to the last that steps by instance: how many instances share an element, or zero if
    /// it steps by vertex.
    pub divisors: List<u32, MAX_ATTRIBUTES>,
    /// Where the dynamically indexed arrays went. Those past the capacity of the list are not reported.
    pub arrays: List<ArrayPlacement, MAX_REPORTED_ARRAYS>,
    /// What transform feedback captures, by slot.
    pub feedback: Feedback,
}

impl Compiled {
    /// How many instances share an element of the attribute in `slot`. Zero if it steps by vertex.
    pub fn divisor(&self, slot: u32) -> u32 {
        self.divisors.get(slot as usize).copied().unwrap_or(0)
    }

    /// Empties the result in place.
    pub fn clear(&mut self) {
        self.summary = Summary::default();
        self.statistics = Statistics::default();
        self.registers.clear();
        self.supplies.clear();
        self.resources.clear();
        self.inputs.clear();
        self.outputs.clear();
        self.divisors.clear();
        self.arrays.clear();
        self.feedback.clear();
    }
}

/// What joins two stages.
#[repr(C)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linkage {
    /// To be written after the stages' own, whose bits they replace.
    pub registers: List<RegisterWrite, MAX_REGISTER_WRITES>,
}

/// The layout of the output buffer, and the launch state as decoded figures.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct Summary {
    pub target: Target,
    pub stage: Stage,
    /// Bytes of the output buffer in use.
    pub output_bytes: u32,
    /// Bytes to upload from the start of the buffer: the code, its padding and its constants.
    pub upload_bytes: u32,
    /// The code alone, without its padding.
    pub code_bytes: u32,
    pub constants_offset: u32,
    pub constants_bytes: u32,
    /// Relocations follow the upload, in the target's own format.
    pub relocations_offset: u32,
    pub relocation_count: u32,
    pub wave_size: u32,
    /// The footprint in 32-bit registers a lane, before the hardware's rounding.
    pub registers: u32,
    /// The footprint in registers that a wave shares.
    pub scalar_registers: u32,
    /// How many waves the footprint lets one SIMD hold.
    pub waves: u32,
    /// Bytes a lane, before the hardware's rounding.
    pub scratch_bytes: u32,
    /// Bytes a workgroup.
    pub shared_bytes: u32,
    pub workgroup_size: [u32; 3],
    /// For tessellation: the vertices of a patch that this stage reads, those that it writes, and patches a group.
    pub input_vertices: u32,
    pub output_vertices: u32,
    pub patches_per_group: u32,
    /// Bits from [`shader_flag`].
    pub flags: u32,
    /// Bits from [`tess_mode`](super::tess_mode): the shader's own and the request's.
    pub tess_modes: u32,
    /// In the off-chip ring: the bytes of a patch's per-patch slots, of each vertex after them, and of a whole group.
    pub ring_patch_bytes: u32,
    pub ring_vertex_bytes: u32,
    pub ring_group_bytes: u32,
    /// The slots of the distances hold so many that clip, and then so many that cull.
    pub clip_distances: u32,
    pub cull_distances: u32,
    /// The result asks for no byte of the push constants past so many. They are within the declared block and the grant.
    pub push_constant_bytes: u32,
    /// The scratch memory that the hardware takes for each lane: `scratch_bytes` after its rounding. It is within the
    /// grant.
    pub scratch_stride: u32,
    /// The memory that the hardware takes for each wave's control-flow stack. It is within the grant.
    pub stack_bytes: u32,
    /// For a geometry shader: the vertices of the primitive that it reads, with the adjacent ones, and its invocations.
    pub primitive_vertices: u32,
    pub invocations: u32,
    /// The [`topology`] of what it emits: a list of points, or a strip of lines or of triangles.
    pub output_topology: u32,
    /// The most vertices that an invocation emits, and the bytes that each takes in a ring.
    pub emitted_vertices: u32,
    pub emitted_vertex_bytes: u32,
    /// Where in the upload the code is that copies those vertices to the rasteriser, on a chip that needs such.
    pub copy_offset: u32,
    pub copy_bytes: u32,
    /// If the request asks for a source map: where in the output buffer its [`MappedCode`](super::MappedCode) entries are.
    pub source_map_offset: u32,
    pub source_map_count: u32,
    /// On a6xx a control or a geometry shader and the stage before it are two programs. The earlier starts the upload, and
    /// this is where the later starts. `code_bytes` ends with that.
    pub chained_offset: u32,
}

impl Summary {
    /// Whether the code has an evaluation shader in it: its own, or one that was merged with a geometry shader.
    pub fn evaluates_patches(&self) -> bool {
        self.stage == Stage::TessEvaluation || self.stage.is_geometry() && self.tess_modes != 0
    }

    /// The list of primitives that a draw must have if this stage is its first. A strip or a fan of such will do too.
    pub fn input_topology(&self) -> Option<u32> {
        Some(match self.primitive_vertices {
            _ if self.stage == Stage::TessControl => topology::PATCH_LIST,
            _ if !self.stage.is_geometry() => return None,
            1 => topology::POINT_LIST,
            2 => topology::LINE_LIST,
            3 => topology::TRIANGLE_LIST,
            4 => topology::LINE_LIST_WITH_ADJACENCY,
            _ => topology::TRIANGLE_LIST_WITH_ADJACENCY,
        })
    }
}

/// The bits of [`Summary::flags`].
pub mod shader_flag {
    /// Every loop was proved to end.
    pub const BOUNDED: u32 = 1 << 0;
    pub const DISCARDS: u32 = 1 << 1;
    pub const WRITES_MEMORY: u32 = 1 << 2;
    /// The shader must run once a sample, not once a pixel.
    pub const PER_SAMPLE: u32 = 1 << 3;
    pub const EARLY_FRAGMENT_TESTS: u32 = 1 << 4;
    pub const USES_BARRIER: u32 = 1 << 5;
    /// Colour outputs 0 and 1 are the two sources of one target's blending.
    pub const DUAL_SOURCE: u32 = 1 << 6;
}

/// After a failure only `work` and `arena_bytes` are set.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Statistics {
    /// The least budget that serves.
    pub work: u64,
    /// The least arena that serves, at the same alignment and word size.
    pub arena_bytes: u32,
    pub instructions: u32,
    /// The stores in the code that move a value out of its register file.
    pub spills: u32,
    pub loops: u32,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub enum RegisterSpace {
    /// GFX10: written by `SET_SH_REG`.
    #[default]
    Shader = 0,
    /// GFX10: written by `SET_CONTEXT_REG`.
    Context = 1,
    /// GFX10: written by `SET_UCONFIG_REG`.
    UserConfig = 2,
    /// GFX10: the initiator word of a dispatch packet.
    Dispatch = 3,
    /// Adreno: a register.
    Adreno = 4,
    /// Tesla: a method of the 3D class.
    Method3d = 5,
    /// Tesla: a method of the compute class.
    MethodCompute = 6,
}

/// The shader decides the bits of `mask`. The rest are the driver's, or another stage's.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct RegisterWrite {
    pub space: RegisterSpace,
    pub offset: u32,
    pub mask: u32,
    pub value: u32,
}

/// A value that only the driver knows.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub enum SupplyKind {
    /// Where the upload is, in the form that the target's register takes.
    #[default]
    CodeAddress = 0,
    /// Where descriptor table number `index` is, low word first.
    TableAddress = 1,
    /// Where the scratch memory is, low word first.
    ScratchAddress = 2,
    /// The descriptor of entry `index` of the result's resources.
    Descriptor = 3,
    /// The highest valid index into the unsized array at entry `index` of the result's resources.
    LastDescriptor = 4,
    /// The push constants from word `index` on.
    PushConstants = 5,
    BaseVertex = 6,
    BaseInstance = 7,
    DrawIndex = 8,
    ViewIndex = 9,
    /// The number of workgroups in dimension `index`.
    GroupCount = 10,
    /// A float.
    AlphaReference = 11,
    /// In pixels, as a float.
    FramebufferHeight = 12,
    /// The words at [`Summary::constants_offset`], from word `first` on.
    Literals = 13,
    /// The words of the uniform buffer at entry `index` of the result's resources, from word `first` on. Past its end
    /// they are zero.
    UniformRange = 14,
    /// The address of each buffer at entry `index` of the result's resources, from element `first` on, low word first.
    BufferAddress = 15,
    /// Likewise, its size in bytes.
    BufferSize = 16,
    /// Likewise for each image: the bytes to the next texel, row and slice, and the low word of its address.
    ImageLayout = 17,
    /// Likewise: its width, its height, and its slices, layers or faces.
    ImageSize = 18,
    /// Likewise: log2 of its samples.
    ImageSamples = 19,
    /// Where the hardware's grid has two dimensions: the z of the workgroups being launched.
    GroupLayer = 20,
    /// For a control shader compiled without a domain: the evaluation shader's [`Summary::tess_modes`].
    TessModes = 21,
    /// For an evaluation shader compiled without a patch size: the control shader's [`Summary::output_vertices`].
    PatchVertices = 22,
    /// For each storage image at entry `index` of the result's resources, from element `first` on: its
    /// [`texel_format`]. It is asked for only where [`Resource::format`] is zero.
    ImageFormat = 23,
    /// For a shader that leaves it to the launch: the workgroup's size in dimension `index`.
    GroupSize = 24,
    /// The address of the upload plus [`Summary::constants_offset`] and `first` words, low word first.
    ConstantsAddress = 25,
    /// The address of the upload plus [`Summary::copy_offset`], in the form of [`SupplyKind::CodeAddress`].
    CopyAddress = 26,
    /// The descriptor of the ring of emitted vertices, as the geometry shader writes stream `index` to it.
    EmittingRing = 27,
    /// The same ring as a plain buffer, for the code that copies from it.
    CopiedRing = 28,
    /// The descriptor of feedback buffer `index`, as a plain buffer. An empty one if the draw captures nothing.
    FeedbackBuffer = 29,
    /// The address of the upload plus [`Summary::chained_offset`], in the form of [`SupplyKind::CodeAddress`].
    ChainedAddress = 30,
    /// Where the ring from the control to the evaluation shader is: the low word if `index` is 0, and else the high one.
    OffchipRingAddress = 31,
    /// Likewise for the ring from the control shader to the tessellator.
    FactorRingAddress = 32,
}

impl SupplyKind {
    /// The kind with this number.
    pub fn from_bits(bits: u32) -> Self {
        Self::from_repr(bits).unwrap_or_default()
    }
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub enum SupplyPlace {
    /// Consecutive hardware registers. On GFX10 they are in [`RegisterSpace::Shader`].
    #[default]
    Register = 0,
    /// Consecutive words of the constant file.
    Constant = 1,
    /// The same for the earlier of two programs: see [`Summary::chained_offset`].
    EarlierConstant = 2,
}

/// A value that the driver must write before a launch, and where.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct Supply {
    pub kind: SupplyKind,
    pub index: u32,
    /// For the kinds that take a part of something: the word or array element at which the part starts.
    pub first: u32,
    pub words: u32,
    pub place: SupplyPlace,
    pub offset: u32,
}

/// A resource that the code uses.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct Resource {
    pub binding: Binding,
    pub read: bool,
    pub written: bool,
    /// It is zero. As padding it could carry stale bytes of the stack.
    #[cfg_attr(feature = "std", serde(skip))]
    pub reserved: u16,
    /// For a uniform buffer, the push constants, the clip planes and the sample positions: the bytes that it must have.
    /// They are within what the source declares. Zero for other kinds.
    pub bytes: u32,
    /// For a storage image or a storage texel buffer: the [`texel_format`] that the source declares, or zero.
    pub format: u32,
}

/// A texel's format as one word. From bit 0 on it has the width of each of four channels, in the order in which they
/// lie from the texel's lowest bit; zero stands for an absent one. With no flag they are unsigned integers.
pub mod texel_format {
    /// The bits that each width takes.
    pub const WIDTH_BITS: u32 = 6;
    /// Of 32 or 16 bits, or of 11 or 10 without a sign.
    pub const FLOAT: u32 = 1 << 24;
    pub const NORMALIZED: u32 = 1 << 25;
    /// For integers and normalised numbers.
    pub const SIGNED: u32 = 1 << 26;
    /// The order is blue, green, red and alpha.
    pub const BLUE_FIRST: u32 = 1 << 27;
}

/// An input or output slot that the code uses.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct Varying {
    /// A number from [`slot`](super::slot).
    pub slot: u8,
    /// A bit for each component in use.
    pub components: u8,
    /// What the source calls it: the location in SPIR-V, the register number in TGSI. 255 for a SPIR-V built-in.
    pub source_index: u8,
    /// For a fragment input: it is not interpolated.
    pub flat: bool,
    /// Where the hardware holds it. A launch needs only that of a vertex input, and only if it is written by hand.
    ///
    /// On GFX10: a vertex input's binding, a fragment input's attribute, an output's export target, or between the
    /// tessellation stages the byte offset in a patch of the off-chip ring.
    /// On Adreno: the number of a vertex input's fetch, or the location of a varying's x.
    /// On Tesla: the word of its lowest component in `a[]`, `o[]` or `v[]`, or a fragment output's first register.
    pub place: u32,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub enum ArrayHome {
    /// Plain values, chosen between by compares and selects.
    #[default]
    Selects = 0,
    /// Consecutive registers, reached through an index register.
    Registers = 1,
    Scratch = 2,
    /// It never changes, and lies among the constants of the upload.
    Upload = 3,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub struct ArrayPlacement {
    /// The variable's id in SPIR-V, the first register's number in TGSI.
    pub source_id: u32,
    pub length: u32,
    /// A bit for each component that is indexed dynamically.
    pub components: u32,
    pub home: ArrayHome,
    /// In scratch memory, or from [`Summary::constants_offset`]: where it starts, in bytes.
    pub offset: u32,
    pub bytes: u32,
}

/// How the calls on a cache have gone. The counts wrap round.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheCounts {
    pub hits: u32,
    pub misses: u32,
}
