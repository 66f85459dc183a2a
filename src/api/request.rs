//! A request: what to compile, where its resources are, the state that changes the code, and what the caller grants.
//! Zero is a safe default for every field.

use super::{Feedback, PipelineState};
use crate::arena::Poll;

/// The budget of a request that names none.
pub const DEFAULT_BUDGET: u64 = 20_000_000;
/// The push constants that a request grants if it names no amount.
pub const DEFAULT_PUSH_CONSTANT_BYTES: u32 = 256;
/// In a result, the set and the binding of a sampler that the source does not have. The hardware needs its slot
/// filled, and any sampler that this library makes will do.
pub const NO_BINDING: u32 = u32::MAX;

/// In a binding map, the count of an array whose length each launch decides. Only a table can hold one.
pub const VARIABLE_COUNT: u32 = u32::MAX;

/// What a builder's record starts with. The first byte is not text.
pub(crate) const RECORD_MAGIC: [u8; 4] = *b"\x89KSB";

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub enum Target {
    /// Not a chip: a request must name one.
    #[default]
    None = 0,
    Gfx1010 = 1,
    Gfx1030 = 2,
    A330 = 3,
    A420 = 4,
    A530 = 5,
    A618 = 6,
    A630 = 7,
    Nv50 = 8,
    Nva3 = 9,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::FromRepr)]
#[cfg_attr(feature = "std", derive(serde::Serialize))]
pub enum Stage {
    /// In a request: whichever the source has.
    #[default]
    Any = 0,
    Vertex = 1,
    TessControl = 2,
    TessEvaluation = 3,
    Fragment = 4,
    Compute = 5,
    Geometry = 6,
}

impl Stage {
    /// Never in a build without the feature, so that what depends on it costs such a build nothing.
    #[inline]
    pub(crate) fn is_geometry(self) -> bool {
        cfg!(feature = "geometry") && self == Self::Geometry
    }
}

/// One shader.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Source<'a> {
    /// SPIR-V in either byte order or a builder's record, as its magic number tells; or else TGSI text.
    pub bytes: &'a [u8],
    /// The SPIR-V entry point. Empty means the only one of `stage`, or else `main`.
    pub entry_point: &'a [u8],
    pub stage: Stage,
    pub specializations: &'a [Specialization],
}

/// The value of a SPIR-V specialisation constant. One of 64 bits takes two entries with the same id, low word first; a
/// single entry is extended, for a double from a 32-bit float.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub id: u32,
    pub bits: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    pub target: Target,
    pub source: Source<'a>,
    /// The vertex shader to merge with a control shader, or the vertex or evaluation shader to merge with a geometry
    /// shader where [`Target::merges_geometry`]. Without one, each input comes from the attribute of its slot.
    pub previous: Option<Source<'a>>,
    /// Where the resources are. With a map, a resource that it lacks is an error. Without one, the compiler chooses
    /// and the result tells.
    pub bindings: Option<&'a [Binding]>,
    pub state: State,
    /// The formats of the attributes and the colour targets, and the YCbCr conversions. It adds to `state`.
    pub pipeline: Option<&'a PipelineState>,
    /// What transform feedback captures. It takes the place of SPIR-V's decorations.
    pub feedback: Option<&'a Feedback>,
    pub grants: Grants,
    pub poll: Option<Poll<'a>>,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::FromRepr)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
pub enum ResourceKind {
    /// In TGSI, `CONST[n]` is binding *n* of set 0; the other kinds go by their numbers likewise.
    #[default]
    UniformBuffer = 0,
    StorageBuffer = 1,
    /// A sampled image or a subpass input. A combined image and sampler is a texture and a sampler at one binding.
    Texture = 2,
    Sampler = 3,
    StorageImage = 4,
    UniformTexelBuffer = 5,
    StorageTexelBuffer = 6,
    /// The buffer behind a vertex attribute, whose slot is the binding.
    VertexBuffer = 7,
    /// The push constants as a uniform buffer, where they do not all fit in registers.
    PushConstants = 8,
    /// A uniform buffer of eight user clip planes, four floats each.
    ClipPlanes = 9,
    /// A uniform buffer with x and y of each sample within its pixel, as floats from 0 to 1.
    SamplePositions = 10,
    /// The ring from the control to the evaluation shader.
    OffchipRing = 11,
    /// The ring from the control shader to the tessellator.
    FactorRing = 12,
    /// Tesla: 2 KiB of video memory that a fence reads. Its contents do not matter, so one serves all shaders.
    FenceBuffer = 13,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::FromRepr)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize))]
pub enum Place {
    /// Descriptors in memory: element *i* is `offset + i * stride` bytes into table number `table`.
    #[default]
    Table = 0,
    /// One descriptor in the user registers from number `offset` on.
    UserRegisters = 1,
    /// Hardware slots: element *i* is slot `offset + i`.
    Slot = 2,
    /// The same among the textures, for a storage image or buffer that an Adreno reads through its texture unit.
    TextureSlot = 3,
}

/// Where one resource, or one array of them, is found.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "std", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Binding {
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    /// The array length. In a map, zero means one, and it may be [`VARIABLE_COUNT`].
    /// In a result, zero means that the driver supplies
    /// [`SupplyKind::LastDescriptor`](super::SupplyKind::LastDescriptor).
    pub count: u32,
    pub place: Place,
    pub table: u32,
    pub offset: u32,
    /// Zero means the size of the descriptor.
    pub stride: u32,
}

/// The values of [`State::alpha_test`]: when a fragment is kept, comparing its alpha with the reference.
pub mod alpha_test {
    pub const ALWAYS: u32 = 0;
    pub const NEVER: u32 = 1;
    pub const LESS: u32 = 2;
    pub const EQUAL: u32 = 3;
    pub const LESS_OR_EQUAL: u32 = 4;
    pub const GREATER: u32 = 5;
    pub const NOT_EQUAL: u32 = 6;
    pub const GREATER_OR_EQUAL: u32 = 7;
}

/// The bits of [`State::flags`].
pub mod state_flag {
    /// Colours with no interpolation mode of their own are flat.
    pub const FLAT_SHADING: u32 = 1 << 0;
    /// Row 0 of the framebuffer is the bottom of the picture.
    pub const BOTTOM_UP_FRAMEBUFFER: u32 = 1 << 1;
    /// `varyings` and `patch_varyings` are set. Without this, the neighbouring stage is taken to use every slot.
    pub const LINKED: u32 = 1 << 2;
    /// The driver cannot copy parts of uniform buffers into the constant file.
    pub const NO_PROMOTED_UNIFORMS: u32 = 1 << 3;
    /// No texture is sampled before the shader starts.
    pub const NO_PREFETCH: u32 = 1 << 4;
    /// `fragment_varyings` is set.
    pub const FRAGMENT_LINKED: u32 = 1 << 5;
    /// Blending takes colour outputs 0 and 1 as its two sources. SPIR-V says so itself; TGSI and the builder cannot.
    pub const DUAL_SOURCE: u32 = 1 << 6;
    /// No texture that is gathered from has a swizzle in its descriptor. An a420 cannot gather without this promise.
    pub const UNSWIZZLED_GATHERS: u32 = 1 << 7;
    /// On GFX10, each vertex attribute is fetched a component at a time, through four descriptors. An attribute that is
    /// not aligned to its whole size, or to four bytes, needs this.
    pub const UNALIGNED_ATTRIBUTES: u32 = 1 << 8;
    /// A fragment shader runs once a sample, and interpolates there, even if its source does not ask for that.
    pub const SAMPLE_SHADING: u32 = 1 << 9;
    /// An a6xx gets no preamble: each thread computes what is the same in the whole draw, and no code writes a constant.
    pub const NO_PREAMBLE: u32 = 1 << 10;
    /// The output ends with a map from the code back to the source. The code is the same as without.
    pub const SOURCE_MAP: u32 = 1 << 11;
    pub const ALL: u32 = (1 << 12) - 1;
}

/// The bits of [`State::tess_modes`]. With no spacing it is equal, and with no winding counter-clockwise.
pub mod tess_mode {
    pub const TRIANGLES: u32 = 1 << 0;
    pub const QUADS: u32 = 1 << 1;
    pub const ISOLINES: u32 = 1 << 2;
    pub const FRACTIONAL_ODD: u32 = 1 << 3;
    pub const FRACTIONAL_EVEN: u32 = 1 << 4;
    pub const CLOCKWISE: u32 = 1 << 5;
    pub const POINTS: u32 = 1 << 6;
    /// The domain's origin is OpenGL's, which turns the winding round. TGSI implies it.
    pub const LOWER_LEFT_ORIGIN: u32 = 1 << 7;
    pub const DOMAINS: u32 = (1 << 3) - 1;
    pub const SPACINGS: u32 = 3 << 3;
    pub const ALL: u32 = (1 << 8) - 1;
}

/// Pipeline state that changes the code.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    /// A bit for each slot below 64 that the later of two stages reads and the earlier one writes. The earlier stage
    /// drops its other varyings, and the later one reads them as zero.
    pub varyings: u64,
    /// The same for the per-patch slots.
    pub patch_varyings: u32,
    pub flags: u32,
    /// The size of a subgroup: 32 or 64 on GFX10, and 64 or 128 on a6xx, where 32 means 64. Zero means 64. Other
    /// chips have one size, whether this is 32 or 64. `summary.wave_size` tells what the code has.
    pub wave_size: u32,
    /// A bit for each vertex attribute that steps by instance. Formats are in the descriptors, not in the code.
    pub instanced_attributes: u32,
    /// How many colour targets a shader writes that writes "all" of them. Zero means one.
    pub color_count: u32,
    /// A bit for each colour target whose format takes 16-bit floats without loss.
    pub half_color_targets: u32,
    /// Samples a pixel. Zero means one.
    pub samples: u32,
    /// Vertices in the patches that this stage reads. Zero means as many as the control shader writes.
    pub patch_vertices: u32,
    /// A bit for each user clip plane.
    pub clip_planes: u32,
    pub alpha_test: u32,
    /// What the other tessellation stage declares, in bits from [`tess_mode`]. The shader's own modes are added.
    pub tess_modes: u32,
    /// The vertices that a control shader writes, if only the evaluation shader declares that.
    pub output_vertices: u32,
    /// The mask that an evaluation or a geometry shader shares with the fragment shader. Their `varyings` are for inputs.
    pub fragment_varyings: u64,
    /// A bit for each vertex attribute that is as [`state_flag::UNALIGNED_ATTRIBUTES`] says of all.
    pub unaligned_attributes: u32,
    /// Four bits for each colour target: the components that nothing reads, and that are dropped.
    pub unused_colors: u32,
}

impl Request<'_> {
    /// How many instances share an element of the attribute in `slot`. Zero if it steps by vertex.
    pub(crate) fn divisor(&self, slot: u32) -> u32 {
        let attribute = self.pipeline.and_then(|pipeline| pipeline.attributes.get(slot as usize));
        attribute.map_or(0, |it| it.divisor).max(self.state.instanced_attributes.unbounded_shr(slot) & 1)
    }
}

impl State {
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The state whose `varyings` describe the outputs of `stage`.
    pub fn for_outputs_of(&self, stage: Stage) -> Self {
        if stage != Stage::TessEvaluation && !stage.is_geometry() {
            return *self;
        }
        let linked = if self.has(state_flag::FRAGMENT_LINKED) { state_flag::LINKED } else { 0 };
        Self { varyings: self.fragment_varyings, flags: self.flags & !state_flag::LINKED | linked, ..*self }
    }

    /// Whether the neighbouring stage may use `slot`.
    pub fn may_share(&self, slot: u32) -> bool {
        let (mask, bit) =
            if slot < super::slot::PATCH { (self.varyings, slot) } else { (self.patch_varyings.into(), slot % 32) };
        !self.has(state_flag::LINKED) || mask >> bit & 1 != 0
    }

    /// Whether the neighbouring stage is known to use `slot`.
    pub fn is_linked_to(&self, slot: u32) -> bool {
        self.has(state_flag::LINKED) && self.may_share(slot)
    }
}

/// What the shader and its compilation may use.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Grants {
    /// Units of work. Zero means [`DEFAULT_BUDGET`].
    pub budget: u64,
    /// Bytes of scratch memory a lane. Zero means none.
    pub scratch_bytes: u32,
    /// Bytes of shared memory a workgroup. Zero means all that the chip has.
    pub shared_bytes: u32,
    /// 32-bit registers a lane. Zero means all that the chip has. If this is below what the shader's fixed inputs,
    /// outputs and widest instruction need, the error's number is the least that will do.
    pub registers: u32,
    /// The farthest that a short branch may reach, in words. Zero means the chip's own range; tests lower it to
    /// exercise long branches.
    pub branch_range: u32,
    /// One lets the shader use raw GPU addresses. Those escape every bounds check: it can then reach all that its
    /// address space maps.
    pub raw_addresses: u32,
    /// If this is not zero, the shader must end. Loops that are not proved short then draw their rounds from a counter
    /// of this size, and stop when it runs out; and a barrier that part of a workgroup might miss is refused.
    pub loop_rounds: u32,
    /// The bytes of push constants that the driver holds. Zero means [`DEFAULT_PUSH_CONSTANT_BYTES`].
    pub push_constant_bytes: u32,
    /// Bytes of control-flow stack a wave, on Tesla. Zero means all that the chip can use.
    pub stack_bytes: u32,
}

impl Grants {
    pub fn work_budget(&self) -> u64 {
        if self.budget == 0 { DEFAULT_BUDGET } else { self.budget }
    }

    pub fn push_constant_ceiling(&self) -> u32 {
        if self.push_constant_bytes == 0 { DEFAULT_PUSH_CONSTANT_BYTES } else { self.push_constant_bytes }
    }

    pub fn register_ceiling(&self) -> u32 {
        if self.registers == 0 { u32::MAX } else { self.registers }
    }
}
