//! A launch: the stages, what is bound to them and the work to do, and the memory that its commands are written to.
//! `docs/launching.md` is the guide.

use super::{Compiled, Descriptor, FeedbackBuffer, Linkage, Stage};
use crate::arena::List;

pub const MAX_STAGES: usize = 4;
pub const MAX_SPLICES: usize = 8;
/// The most workgroups in each dimension of a dispatch.
pub const MAX_GROUPS: u32 = 65535;
/// The most lanes in a workgroup whose size the launch gives. OpenGL promises so many.
pub const MAX_SUPPLIED_GROUP_LANES: u32 = 512;
/// What an upload's address, and that of a stream's data, must be a multiple of.
pub const UPLOAD_ALIGNMENT: u32 = 256;
pub const WORKSPACE_ALIGNMENT: u32 = 4096;

/// A compiled stage whose upload is in GPU memory.
#[derive(Clone, Copy, Debug)]
pub struct Uploaded<'a> {
    pub result: &'a Compiled,
    /// The compiler's output buffer, or at least its upload.
    pub output: &'a [u8],
    /// Where the GPU sees a copy of the upload.
    pub address: u64,
    /// What joins it to the stage before it. The first stage has none.
    pub linkage: Option<&'a Linkage>,
}

/// One element of a resource. Its kind is the descriptor's.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bound {
    pub set: u32,
    /// For a vertex attribute, its location. Clip planes and sample positions have zero here and for the set.
    pub binding: u32,
    pub element: u32,
    /// The one stage that sees it, as TGSI numbers each stage's resources apart. Zero means all.
    pub stage: Stage,
    /// For a uniform or a storage buffer: where in the descriptor's view the shader's part starts.
    pub dynamic_offset: u32,
    /// The bytes of that part. Zero means the rest.
    pub range: u32,
    pub descriptor: Descriptor,
}

/// GPU memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub address: u64,
    pub bytes: u64,
}

/// The parts of a stream before and after the dispatch or the draw, in their order, as bits of [`Work::omit`].
pub mod launch_step {
    /// State that no shader changes. It is needed once in each submission.
    pub const CONTEXT: u32 = 1 << 0;
    /// Waits for earlier work, and drops what the caches hold of code and data.
    pub const FLUSH_BEFORE: u32 = 1 << 1;
    /// The stages' code and registers, and the workspace.
    pub const PIPELINE: u32 = 1 << 2;
    /// Constants, push constants and resources.
    pub const RESOURCES: u32 = 1 << 3;
    /// Waits for the shaders, and writes back what they stored.
    pub const FLUSH_AFTER: u32 = 1 << 4;
    pub const ALL: u32 = (1 << 5) - 1;
}

/// The values of `VkPrimitiveTopology`.
pub mod topology {
    pub const POINT_LIST: u32 = 0;
    pub const LINE_LIST: u32 = 1;
    pub const LINE_STRIP: u32 = 2;
    pub const TRIANGLE_LIST: u32 = 3;
    pub const TRIANGLE_STRIP: u32 = 4;
    pub const TRIANGLE_FAN: u32 = 5;
    pub const LINE_LIST_WITH_ADJACENCY: u32 = 6;
    pub const LINE_STRIP_WITH_ADJACENCY: u32 = 7;
    pub const TRIANGLE_LIST_WITH_ADJACENCY: u32 = 8;
    pub const TRIANGLE_STRIP_WITH_ADJACENCY: u32 = 9;
    pub const PATCH_LIST: u32 = 10;
}

/// A dispatch or a draw, as the stages decide. Counts are Vulkan's: with a count of zero nothing runs.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Memory for the GPU alone, of the size that `workspace_bytes` tells. Launches that may run at once need one each.
    pub workspace: Range,
    /// Unless its address is zero, the counts are here, as `VkDispatchIndirectCommand`, `VkDrawIndirectCommand` or
    /// `VkDrawIndexedIndirectCommand`.
    pub indirect: Range,
    pub indices: Range,
    /// 2 or 4 in an indexed draw, and otherwise zero.
    pub index_bytes: u32,
    /// One if an index of all ones ends a strip.
    pub primitive_restart: u32,
    /// A [`topology`].
    pub topology: u32,
    /// The vertices, or the indices.
    pub count: u32,
    /// The first vertex, or the first index.
    pub first: u32,
    /// Added to each index.
    pub vertex_offset: i32,
    pub instances: u32,
    pub first_instance: u32,
    pub draw_index: u32,
    pub view_index: u32,
    /// Samples a pixel. Zero means one.
    pub samples: u32,
    /// In pixels, for a shader whose origin is not the framebuffer's.
    pub framebuffer_height: u32,
    /// The bits of a float, for the alpha test.
    pub alpha_reference: u32,
    /// One if the depth test is on, and neither alpha to coverage nor a read of the depth buffer needs it after the
    /// shader. The test then runs early where the shader allows.
    pub early_depth: u32,
    /// Must be zero.
    pub reserved: u32,
    pub groups: [u32; 3],
    /// For a compute shader that leaves it open.
    pub workgroup_size: [u32; 3],
    /// Bits from [`launch_step`], for what an earlier launch in the same submission has done already.
    pub omit: u32,
}

impl Work {
    pub fn includes(&self, step: u32) -> bool {
        self.omit & step == 0
    }

    pub fn is_indirect(&self) -> bool {
        self.indirect.address != 0
    }

    pub fn is_indexed(&self) -> bool {
        self.index_bytes != 0
    }

    /// What `BaseVertex` is in a direct draw.
    pub fn base_vertex(&self) -> u32 {
        if self.is_indexed() { self.vertex_offset as u32 } else { self.first }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Launch<'a> {
    /// A compute shader, or the stages of a draw in their order. A draw needs no fragment stage.
    pub stages: &'a [Uploaded<'a>],
    /// In any order, though that of the results is fastest. An unsized array ends with its last element here.
    pub resources: &'a [Bound],
    pub push_constants: &'a [u8],
    /// By their numbers, up to the last that is in use. With none, a draw captures nothing.
    pub feedback: &'a [FeedbackBuffer],
    pub work: Work,
}

/// The memory that a launch is written to.
#[derive(Debug, Default)]
pub struct Stream<'a> {
    pub commands: &'a mut [u32],
    /// For descriptor tables and constants. The GPU reads it while the launch runs, and no shader may write it.
    pub data: &'a mut [u32],
    /// Where the GPU sees `data`.
    pub data_address: u64,
}

/// Words that the GPU must fetch from elsewhere, as if they stood in the commands.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Splice {
    pub address: u64,
    pub words: u32,
    /// The number of command words that come before them.
    pub position: u32,
    /// They are fetched so many times in all, each time `period` command words after the last.
    pub repeats: u32,
    pub period: u32,
}

/// How much of a [`Stream`] is in use.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Written {
    pub command_words: u32,
    pub data_words: u32,
    /// Only Tesla has any, where it has no packet that reads memory. Each is an entry of its own in the channel's ring.
    pub splices: List<Splice, MAX_SPLICES>,
}

impl Written {
    /// In place, so that no bytes of the stack reach its padding.
    pub(crate) fn clear(&mut self) {
        (self.command_words, self.data_words) = (0, 0);
        self.splices.clear();
    }
}
