//! The ranges of a request's fields, checked once for Rust and C callers alike.

use super::{Request, Stage, Target, alpha_test, slot, state_flag, tess_mode};
use crate::arena::{Context, ErrorCode, Result, Subject};

/// The entries of a binding map.
pub const MAX_BINDINGS: u32 = 4096;
/// The specialisation constants of one source.
pub const MAX_SPECIALIZATIONS: u32 = 1024;
pub const MAX_PATCH_VERTICES: u32 = 32;
/// The vertices that one invocation of a geometry shader may declare.
pub const MAX_EMITTED_VERTICES: u32 = 256;
/// The invocations of a geometry shader for each primitive.
pub const MAX_GEOMETRY_INVOCATIONS: u32 = 32;
pub const MAX_SAMPLES: u32 = 16;
pub const MAX_CLIP_PLANES: u32 = 8;

impl Target {
    /// Every chip, whether or not this build has its family.
    pub const ALL: [Target; 9] = {
        use Target::*;
        [Gfx1010, Gfx1030, A330, A420, A530, A618, A630, Nv50, Nva3]
    };

    /// Whether a geometry shader takes the stage before it as [`Request::previous`]. Where it does not, each of the two
    /// is compiled alone, and they are linked.
    #[inline]
    pub fn merges_geometry(self) -> bool {
        !cfg!(all(feature = "geometry", feature = "nv50")) || !matches!(self, Self::Nv50 | Self::Nva3)
    }
}

impl Stage {
    pub const ALL: [Stage; 7] = {
        use Stage::*;
        [Any, Vertex, TessControl, TessEvaluation, Fragment, Compute, Geometry]
    };
}

impl Request<'_> {
    /// Refuses a field that is out of range on every target. The rest of the compiler relies on this.
    #[inline(never)]
    pub fn validate(&self, cx: &Context) -> Result {
        let require = |holds: bool, cause| if holds { Ok(()) } else { Err(cx.fail(ErrorCode::InvalidRequest, cause)) };
        let at_most = |value: usize, limit: u32, cause| match value <= limit as usize {
            true => Ok(()),
            false => Err(cx.fail_on(ErrorCode::InvalidRequest, cause, Subject::Limit, limit)),
        };
        let state = &self.state;
        require(state.flags & !state_flag::ALL == 0, "state.flags has an unknown bit")?;
        if !cfg!(feature = "source-map") && state.has(state_flag::SOURCE_MAP) {
            return Err(cx.unsupported("source maps, in a build without the feature `source-map`"));
        }
        let is_doubled = state.wave_size == 128 && matches!(self.target, Target::A618 | Target::A630);
        require(
            matches!(state.wave_size, 0 | 32 | 64) || is_doubled,
            "state.wave_size must be 32 or 64, or 128 on a6xx",
        )?;
        at_most(state.color_count as usize, slot::COLOR_TARGET_COUNT, "state.color_count is too large")?;
        let half_targets_exist = state.half_color_targets >> slot::COLOR_TARGET_COUNT == 0;
        require(half_targets_exist, "state.half_color_targets names a colour target past the eighth")?;
        at_most(state.samples as usize, MAX_SAMPLES, "state.samples is too large")?;
        require(state.samples.count_ones() <= 1, "state.samples must be a power of two")?;
        at_most(state.patch_vertices as usize, MAX_PATCH_VERTICES, "state.patch_vertices is too large")?;
        at_most(state.output_vertices as usize, MAX_PATCH_VERTICES, "state.output_vertices is too large")?;
        require(state.tess_modes & !tess_mode::ALL == 0, "state.tess_modes has an unknown bit")?;
        require(state.clip_planes >> MAX_CLIP_PLANES == 0, "state.clip_planes names a plane past the eighth")?;
        require(state.alpha_test <= alpha_test::GREATER_OR_EQUAL, "state.alpha_test names no comparison")?;
        require(self.grants.raw_addresses <= 1, "grants.raw_addresses must be 0 or 1")?;
        at_most(self.bindings.map_or(0, <[_]>::len), MAX_BINDINGS, "the binding map has too many entries")?;
        self.pipeline.map_or(Ok(()), |pipeline| pipeline.validate(cx))?;
        if cfg!(feature = "feedback") {
            require(self.feedback.is_none_or(|it| it.captures.is_sound()), "feedback.captures has too many entries")?;
        }
        let earlier_constants = self.previous.map_or(0, |previous| previous.specializations.len());
        let constants = self.source.specializations.len().max(earlier_constants);
        at_most(constants, MAX_SPECIALIZATIONS, "there are too many specialisation constants")
    }
}
