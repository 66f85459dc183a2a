//! What lasts from the front end to the back end: the stage, its resources and its variables.

use super::{Captured, EmittedWord, FirstProgram, FloatModes, Geometry, Inst, Op, TexelFormat, Traits, Type};
use crate::api::{ResourceKind, Stage, slot, tess_mode};
use crate::arena::{Context, Fixed, Table, Vec};

crate::key! {
    ResourceId(u16)
}

crate::key! {
    VariableId(u16)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ResourceDecl {
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    /// The array length: one if it is no array, zero if it is unsized.
    pub count: u32,
    /// The end of what a `LoadUniform` may read, by the source's declarations.
    pub bytes: u32,
    /// Of a storage image or a storage texel buffer.
    pub format: TexelFormat,
    /// Of a storage buffer or image: the shader does not write it, and promises that nothing else does while it runs.
    pub is_unchanging: bool,
}

/// Storage that is private to a lane, and zero until written: an array of vectors. Front ends split a struct into a
/// variable for each member and flatten nested arrays, so that each array can be placed on its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variable {
    pub ty: Type,
    /// Components an element, from 1 to 4.
    pub width: u8,
    pub length: u32,
    /// What the source calls it.
    pub source_id: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TessDomain {
    /// A control shader need not say.
    #[default]
    Unknown,
    Triangles,
    Quads,
    Isolines,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spacing {
    #[default]
    Equal,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tessellation {
    pub domain: TessDomain,
    pub spacing: Spacing,
    pub clockwise: bool,
    pub points: bool,
    pub output_vertices: u32,
}

impl Tessellation {
    /// As bits from [`tess_mode`].
    pub fn modes(&self) -> u32 {
        let modes = [
            (self.domain == TessDomain::Triangles, tess_mode::TRIANGLES),
            (self.domain == TessDomain::Quads, tess_mode::QUADS),
            (self.domain == TessDomain::Isolines, tess_mode::ISOLINES),
            (self.spacing == Spacing::FractionalOdd, tess_mode::FRACTIONAL_ODD),
            (self.spacing == Spacing::FractionalEven, tess_mode::FRACTIONAL_EVEN),
            (self.clockwise, tess_mode::CLOCKWISE),
            (self.points, tess_mode::POINTS),
        ];
        modes.iter().fold(0, |all, &(holds, mode)| if holds { all | mode } else { all })
    }
}

/// What a shader that writes depth promises about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DepthLayout {
    #[default]
    Any,
    Less,
    Greater,
}

/// Which lanes of a compute shader make a quad. For a back end it is always four in a row, from a multiple of four in
/// the order of the hardware's `LocalId`: [`Builder::local_id`](super::Builder::local_id) does the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DerivativeGroup {
    #[default]
    None,
    /// The workgroup's size is a multiple of four.
    Linear,
    /// Its width and its height are even.
    Quads,
}

pub struct Interface<'a> {
    pub stage: Stage,
    pub resources: Table<'a, ResourceId, ResourceDecl>,
    pub variables: Table<'a, VariableId, Variable>,
    /// The constant arrays, one after another. They go into the upload.
    pub constants: Vec<'a, u32>,
    /// For each slot, what the source calls it: see [`Varying::source_index`](crate::api::Varying::source_index).
    pub input_names: Fixed<u8, { slot::COUNT as usize }>,
    pub output_names: Fixed<u8, { slot::COUNT as usize }>,
    pub workgroup_size: [u32; 3],
    /// The launch gives the workgroup's size. Only the product of `workgroup_size` then means anything: the most lanes.
    pub is_size_supplied: bool,
    pub derivative_group: DerivativeGroup,
    pub float_modes: FloatModes,
    /// Some float operations may be [`Flags::INVARIANT`](super::Flags::INVARIANT).
    pub has_invariants: bool,
    /// The source asks that zero times anything be zero, in all of its products.
    pub has_legacy_products: bool,
    pub shared_bytes: u32,
    /// What array placement took, a lane. Spills go after it.
    pub scratch_bytes: u32,
    pub clip_distances: u32,
    pub cull_distances: u32,
    pub early_fragment_tests: bool,
    /// `SampleMaskIn` has only the samples that passed the early tests.
    pub post_depth_coverage: bool,
    /// The source declares an input that asks for a run a sample. That holds even if nothing reads it.
    pub is_per_sample: bool,
    /// Colour outputs 0 and 1 are the two sources of one target's blending.
    pub is_dual_source: bool,
    /// A bit for each colour target whose output is declared as an integer. Only SPIR-V gives outputs a type.
    pub integer_color_targets: u8,
    /// Every loop has been made to end.
    pub is_metered: bool,
    pub depth_layout: DepthLayout,
    pub tessellation: Tessellation,
    pub geometry: Geometry,
    /// Of a lowered geometry shader, by stream and then by address.
    pub emitted: Vec<'a, EmittedWord>,
    pub captured: Captured<'a>,
    /// Of the first program of a [`Chain`](super::Chain): the stage that it jumps to.
    pub chained_to: Option<Stage>,
    pub first: FirstProgram<'a>,
}

impl<'a> Interface<'a> {
    pub const UNNAMED: u8 = u8::MAX;

    #[inline(always)]
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            stage: Stage::Any,
            resources: Table::new(cx),
            variables: Table::new(cx),
            constants: Vec::new(cx),
            input_names: Fixed([Self::UNNAMED; _]),
            output_names: Fixed([Self::UNNAMED; _]),
            workgroup_size: [1; 3],
            is_size_supplied: false,
            derivative_group: DerivativeGroup::None,
            float_modes: FloatModes::empty(),
            has_invariants: false,
            has_legacy_products: false,
            shared_bytes: 0,
            scratch_bytes: 0,
            clip_distances: 0,
            cull_distances: 0,
            early_fragment_tests: false,
            post_depth_coverage: false,
            is_per_sample: false,
            is_dual_source: false,
            integer_color_targets: 0,
            is_metered: false,
            depth_layout: DepthLayout::Any,
            tessellation: Tessellation::default(),
            geometry: Geometry::default(),
            emitted: Vec::new(cx),
            captured: Captured::new(cx),
            chained_to: None,
            first: FirstProgram { output: Vec::new(cx), arrays: 0 },
        }
    }

    /// Whether no store or barrier can change what `load` gives.
    #[inline]
    pub fn is_unchanging(&self, load: &Inst) -> bool {
        load.op.is(Traits::STABLE) || load.op == Op::LoadBuffer && self.resources[load.resource()].is_unchanging
    }

    /// The most lanes that the workgroup can have along `axis`.
    pub fn axis_length(&self, axis: u32) -> u32 {
        self.workgroup_size.get(if self.is_size_supplied { 0 } else { axis as usize }).copied().unwrap_or(0)
    }
}
