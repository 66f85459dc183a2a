//! Which semantics each stage has, and their slots.

use super::Parser;
use crate::api::{Stage, slot};
use crate::arena::Result;
use crate::front::outputs::CLIP_VERTEX;
use crate::front::tgsi::shader::{Declaration, File, Semantic};
use crate::ir::{Extras, Interface};

const WRONG_PLACE: &str = "this stage has no such input, output or system value";

impl Parser<'_, '_> {
    /// Whether the registers of `file` may be arrays of vertices.
    pub(super) fn has_vertices(&self, file: File) -> bool {
        matches!(
            (self.interface.stage, file),
            (Stage::TessControl, File::IN | File::OUT) | (Stage::TessEvaluation | Stage::Geometry, File::IN)
        )
    }

    pub(super) fn assign_slots(&mut self, declaration: &mut Declaration, semantic_index: Option<u32>) -> Result {
        let (stage, is_input) = (self.interface.stage, declaration.file == File::IN);
        let mut index = semantic_index.unwrap_or(declaration.first.into());
        let (base, count) = match (stage, is_input, declaration.semantic) {
            (Stage::Compute, ..) => return Err(self.cx.invalid(WRONG_PLACE)),
            (Stage::Vertex, true, _) => {
                (declaration.semantic, index) = (Semantic::GENERIC, declaration.first.into());
                (0, slot::ATTRIBUTE_COUNT)
            }
            (_, false, _) if semantic_index.is_none() => return Err(self.text.expected("expected a semantic")),
            // These are system values that are declared as inputs.
            (Stage::Fragment, true, Semantic::POSITION | Semantic::FACE)
            | (Stage::TessControl | Stage::TessEvaluation | Stage::Geometry, true, Semantic::PRIM_ID)
                if index == 0 =>
            {
                return Ok(());
            }
            // An edge flag hides an edge of a polygon's outline, which is the driver's to draw.
            (Stage::Vertex, false, Semantic::EDGEFLAG) if index == 0 => return Ok(()),
            (Stage::Fragment, false, Semantic::COLOR) => (slot::COLOR_TARGET, slot::COLOR_TARGET_COUNT),
            (Stage::Fragment, false, Semantic::POSITION) => (slot::DEPTH, 1),
            (Stage::Fragment, false, Semantic::STENCIL) => {
                self.require(Extras::STENCIL_EXPORT);
                (slot::STENCIL, 1)
            }
            (Stage::Fragment, false, Semantic::SAMPLEMASK) => (slot::SAMPLE_MASK, 1),
            (Stage::Fragment, false, _) => return Err(self.cx.invalid(WRONG_PLACE)),
            (_, _, semantic) => self.varying_slots(declaration.file, semantic)?,
        };
        if index.saturating_add(declaration.len()) > count {
            return Err(self.cx.over_limit("an attribute's number or a semantic's index is too high", count));
        }
        declaration.slot = (base + index) as u8;
        // Cull distances with a semantic of their own get their places once the clip distances are counted.
        if declaration.semantic == Semantic::CULLDIST {
            return Ok(());
        }
        let names = if is_input { &mut self.interface.input_names } else { &mut self.interface.output_names };
        for register in declaration.registers() {
            let earlier = core::mem::replace(&mut names[declaration.slot_of(register)], register as u8);
            if earlier != Interface::UNNAMED && earlier != register as u8 {
                return Err(self.cx.invalid("two registers have the same semantic, or GENERIC[40+n] and TEXCOORD[n]"));
            }
        }
        Ok(())
    }

    /// The first slot and the number of slots.
    fn varying_slots(&self, file: File, semantic: Semantic) -> Result<(u32, u32)> {
        use Semantic::*;
        let (is_fragment, in_patch) = (self.interface.stage == Stage::Fragment, self.has_vertices(file));
        Ok(match semantic {
            // Where a driver has no TEXCOORD semantic, Mesa moves the generic varyings up by nine. Then the slots of
            // TEXCOORD are free for the highest.
            GENERIC => (slot::GENERIC, slot::TEXCOORD + slot::TEXCOORD_COUNT - slot::GENERIC),
            TEXCOORD => (slot::TEXCOORD, slot::TEXCOORD_COUNT),
            COLOR => (slot::FRONT_COLOR, 2),
            BCOLOR => (slot::BACK_COLOR, 2),
            FOG => (slot::FOG, 1),
            PRIM_ID => (slot::PRIMITIVE_ID, 1),
            LAYER => (slot::LAYER, 1),
            VIEWPORT_INDEX => (slot::VIEWPORT, 1),
            CLIPDIST => (slot::CLIP_DISTANCE, 2),
            CULLDIST if file == File::OUT && !in_patch => (slot::CLIP_DISTANCE, 2),
            POSITION => (slot::POSITION, 1),
            PSIZE if !is_fragment => (slot::POINT_SIZE, 1),
            CLIPVERTEX if !is_fragment && !in_patch => (CLIP_VERTEX, 1),
            PCOORD if is_fragment => (slot::POINT_COORD, 1),
            PATCH | TESSOUTER | TESSINNER if self.interface.stage.is_geometry() => {
                return Err(self.cx.invalid(WRONG_PLACE));
            }
            PATCH if in_patch => (slot::PATCH, slot::PATCH_COUNT),
            TESSOUTER if in_patch => (slot::TESS_LEVEL_OUTER, 1),
            TESSINNER if in_patch => (slot::TESS_LEVEL_INNER, 1),
            CULLDIST | CLIPVERTEX => return Err(self.cx.unsupported("CULLDIST or CLIPVERTEX between stages")),
            VIEWPORT_MASK => return Err(self.cx.unsupported("viewport masks")),
            NORMAL => return Err(self.cx.unsupported("NORMAL between stages")),
            _ => return Err(self.cx.invalid(WRONG_PLACE)),
        })
    }

    pub(super) fn check_system_value(&self, semantic: Semantic) -> Result {
        use Semantic::*;
        let stage = self.interface.stage;
        let is_tessellation = matches!(stage, Stage::TessControl | Stage::TessEvaluation);
        let exists = match semantic {
            VERTEXID | VERTEXID_NOBASE | BASEVERTEX | INSTANCEID | BASEINSTANCE | DRAWID => stage == Stage::Vertex,
            POSITION | FACE | PCOORD | SAMPLEID | SAMPLEPOS | SAMPLEMASK | HELPER_INVOCATION => {
                stage == Stage::Fragment
            }
            THREAD_ID | BLOCK_ID | BLOCK_SIZE | GRID_SIZE => stage == Stage::Compute,
            TESSCOORD | TESSOUTER | TESSINNER => stage == Stage::TessEvaluation,
            INVOCATIONID => matches!(stage, Stage::TessControl | Stage::Geometry),
            VERTICESIN => is_tessellation,
            PRIM_ID => is_tessellation || matches!(stage, Stage::Geometry | Stage::Fragment),
            SUBGROUP_SIZE | SUBGROUP_INVOCATION | SUBGROUP_EQ_MASK => true,
            SUBGROUP_GE_MASK | SUBGROUP_GT_MASK | SUBGROUP_LE_MASK | SUBGROUP_LT_MASK => true,
            WORK_DIM | CS_USER_DATA_AMD => return Err(self.cx.unsupported("WORK_DIM and CS_USER_DATA_AMD")),
            _ => false,
        };
        if exists { Ok(()) } else { Err(self.cx.invalid(WRONG_PLACE)) }
    }
}
