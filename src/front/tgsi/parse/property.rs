//! `PROPERTY`. A value is Gallium's number, or the name that Mesa prints for it.

use super::Parser;
use super::keywords::keywords;
use crate::api::Stage;
use crate::arena::Result;
use crate::front::outputs::MAX_DISTANCES;
use crate::ir::{DepthLayout, Extras, Spacing, TessDomain};

const MAX_WORKGROUP_LANES: u32 = 1024;
const MAX_PATCH_VERTICES: u32 = 32;

keywords! {
    Property {
        FS_COORD_ORIGIN, FS_COORD_PIXEL_CENTER, FS_COLOR0_WRITES_ALL_CBUFS, FS_DEPTH_LAYOUT, FS_EARLY_DEPTH_STENCIL,
        VS_PROHIBIT_UCPS, VS_WINDOW_SPACE_POSITION, VS_POSITION_WINDOW_SPACE,
        NUM_CLIPDIST_ENABLED, NUM_CULLDIST_ENABLED,
        TCS_VERTICES_OUT, TES_PRIM_MODE, TES_SPACING, TES_VERTEX_ORDER_CW, TES_POINT_MODE,
        CS_FIXED_BLOCK_WIDTH, CS_FIXED_BLOCK_HEIGHT, CS_FIXED_BLOCK_DEPTH, LEGACY_MATH_RULES, MUL_ZERO_WINS,
        FS_POST_DEPTH_COVERAGE, LAYER_VIEWPORT_RELATIVE, VS_BLIT_SGPRS_AMD, CS_USER_DATA_COMPONENTS_AMD,
        NEXT_SHADER, SEPARABLE_PROGRAM, FS_BLEND_EQUATION_ADVANCED,
        GS_INPUT_PRIMITIVE, GS_OUTPUT_PRIMITIVE, GS_MAX_OUTPUT_VERTICES, GS_INVOCATIONS,
    }
}

keywords! {
    Origin { UPPER_LEFT, LOWER_LEFT }
}

keywords! {
    PixelCenter { HALF_INTEGER, INTEGER }
}

keywords! {
    Primitive {
        POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN, QUADS,
        QUAD_STRIP, POLYGON, LINES_ADJACENCY, LINE_STRIP_ADJACENCY, TRIANGLES_ADJACENCY,
    }
}

impl Parser<'_, '_> {
    /// A property that is not given is zero.
    pub(super) fn set_default_properties(&mut self) {
        match self.interface.stage {
            Stage::Compute => self.interface.workgroup_size = [0; 3],
            Stage::TessEvaluation => self.interface.tessellation.spacing = Spacing::FractionalOdd,
            Stage::Geometry => {
                (self.interface.geometry.input_vertices, self.interface.geometry.output_corners) = (1, 1)
            }
            _ => {}
        }
    }

    #[inline(never)]
    pub(super) fn property(&mut self) -> Result {
        use Property::*;
        let property = self.text.keyword(Property::find).ok_or_else(|| self.text.expected("an unknown property"))?;
        self.cx.set_position(self.text.position());
        let named = match property {
            FS_COORD_ORIGIN => self.text.keyword(Origin::find).map(|origin| origin as u32),
            FS_COORD_PIXEL_CENTER => self.text.keyword(PixelCenter::find).map(|center| center as u32),
            TES_PRIM_MODE | GS_INPUT_PRIMITIVE | GS_OUTPUT_PRIMITIVE => {
                self.text.keyword(Primitive::find).map(|primitive| primitive as u32)
            }
            NEXT_SHADER if !self.text.starts_line() => self.text.keyword(|word| word.text.first().map(|_| 0)),
            _ => None,
        };
        match named {
            Some(value) => self.set_property(property, value),
            // A number on the next line is an instruction's.
            None if self.text.starts_line() || !self.text.peek().is_ascii_digit() => {
                Err(self.text.expected("expected a value of this property"))
            }
            None => self.text.unsigned().and_then(|value| self.set_property(property, value)),
        }
    }

    fn set_property(&mut self, property: Property, value: u32) -> Result {
        use Property::*;
        const LINES: u32 = Primitive::LINES as u32;
        const TRIANGLES: u32 = Primitive::TRIANGLES as u32;
        const QUADS: u32 = Primitive::QUADS as u32;
        let (properties, interface, is_set) = (&mut self.shader.properties, &mut *self.interface, value != 0);
        let (stage, tessellation) = (interface.stage, &mut interface.tessellation);
        match (property, value) {
            (FS_COORD_ORIGIN, 0..=1) => properties.lower_left_origin = is_set,
            (FS_COORD_PIXEL_CENTER, 0..=1) => properties.integer_pixel_center = is_set,
            (FS_COLOR0_WRITES_ALL_CBUFS, _) => properties.broadcast_color = is_set,
            (FS_EARLY_DEPTH_STENCIL, _) => interface.early_fragment_tests = is_set && stage == Stage::Fragment,
            (FS_DEPTH_LAYOUT, 0 | 1 | 4) => interface.depth_layout = DepthLayout::Any,
            (FS_DEPTH_LAYOUT, 2) => interface.depth_layout = DepthLayout::Greater,
            (FS_DEPTH_LAYOUT, 3) => interface.depth_layout = DepthLayout::Less,
            (VS_PROHIBIT_UCPS | VS_WINDOW_SPACE_POSITION | VS_POSITION_WINDOW_SPACE, _) => {
                properties.prohibit_clip_planes |= is_set;
            }
            (NUM_CLIPDIST_ENABLED, ..=MAX_DISTANCES) => {
                (interface.clip_distances, properties.counts_distances) = (value, true);
            }
            (NUM_CULLDIST_ENABLED, ..=MAX_DISTANCES) => {
                (interface.cull_distances, properties.counts_distances) = (value, true);
            }
            (TCS_VERTICES_OUT, 1..=MAX_PATCH_VERTICES) => tessellation.output_vertices = value,
            (TES_PRIM_MODE, LINES) => tessellation.domain = TessDomain::Isolines,
            (TES_PRIM_MODE, TRIANGLES) => tessellation.domain = TessDomain::Triangles,
            (TES_PRIM_MODE, QUADS) => tessellation.domain = TessDomain::Quads,
            (TES_SPACING, 0) => tessellation.spacing = Spacing::FractionalOdd,
            (TES_SPACING, 1) => tessellation.spacing = Spacing::FractionalEven,
            (TES_SPACING, 2) => tessellation.spacing = Spacing::Equal,
            (TES_VERTEX_ORDER_CW, _) => tessellation.clockwise = is_set,
            (TES_POINT_MODE, _) => tessellation.points = is_set,
            (CS_FIXED_BLOCK_WIDTH | CS_FIXED_BLOCK_HEIGHT | CS_FIXED_BLOCK_DEPTH, _) if stage != Stage::Compute => {}
            (CS_FIXED_BLOCK_WIDTH, _) => interface.workgroup_size[0] = value,
            (CS_FIXED_BLOCK_HEIGHT, _) => interface.workgroup_size[1] = value,
            (CS_FIXED_BLOCK_DEPTH, _) => interface.workgroup_size[2] = value,
            (LEGACY_MATH_RULES | MUL_ZERO_WINS, _) => properties.legacy_math = is_set,
            (FS_POST_DEPTH_COVERAGE, 1..) if stage == Stage::Fragment => {
                interface.post_depth_coverage = true;
                self.require(Extras::POST_DEPTH_COVERAGE);
            }
            (LAYER_VIEWPORT_RELATIVE, 1..) => return Err(self.cx.unsupported("viewport-relative layers")),
            (VS_BLIT_SGPRS_AMD | CS_USER_DATA_COMPONENTS_AMD, 1..) => {
                return Err(self.cx.unsupported("radeonsi's private properties"));
            }
            (FS_COORD_ORIGIN | FS_COORD_PIXEL_CENTER | FS_DEPTH_LAYOUT | TES_PRIM_MODE | TES_SPACING, _)
            | (NUM_CLIPDIST_ENABLED | NUM_CULLDIST_ENABLED | TCS_VERTICES_OUT, _) => {
                return Err(self.cx.invalid("the property cannot have this value"));
            }
            (FS_POST_DEPTH_COVERAGE, _)
            | (LAYER_VIEWPORT_RELATIVE | VS_BLIT_SGPRS_AMD | CS_USER_DATA_COMPONENTS_AMD, 0) => {}
            (GS_INPUT_PRIMITIVE | GS_OUTPUT_PRIMITIVE | GS_MAX_OUTPUT_VERTICES | GS_INVOCATIONS, _)
                if stage.is_geometry() =>
            {
                return self.set_geometry_property(property, value);
            }
            // These are for the driver, or for another stage.
            (NEXT_SHADER | SEPARABLE_PROGRAM | FS_BLEND_EQUATION_ADVANCED, _)
            | (GS_INPUT_PRIMITIVE | GS_OUTPUT_PRIMITIVE | GS_MAX_OUTPUT_VERTICES | GS_INVOCATIONS, _) => {}
        }
        Ok(())
    }

    fn set_geometry_property(&mut self, property: Property, value: u32) -> Result {
        use Primitive::*;
        const INPUTS: [(Primitive, u8); 5] =
            [(POINTS, 1), (LINES, 2), (TRIANGLES, 3), (LINES_ADJACENCY, 4), (TRIANGLES_ADJACENCY, 6)];
        const OUTPUTS: [(Primitive, u8); 3] = [(POINTS, 1), (LINE_STRIP, 2), (TRIANGLE_STRIP, 3)];
        let geometry = &mut self.interface.geometry;
        let (choices, vertices) = match property {
            Property::GS_INPUT_PRIMITIVE => (INPUTS.as_slice(), &mut geometry.input_vertices),
            Property::GS_OUTPUT_PRIMITIVE => (OUTPUTS.as_slice(), &mut geometry.output_corners),
            Property::GS_INVOCATIONS => return geometry.declare_invocations(self.cx, value),
            _ => return geometry.declare_max_vertices(self.cx, value),
        };
        let chosen = choices.iter().find(|&&(primitive, _)| primitive as u32 == value);
        *vertices = chosen.ok_or_else(|| self.cx.invalid("the property cannot have this value"))?.1;
        Ok(())
    }

    /// Checks that the stage has what it cannot do without.
    pub(super) fn check_properties(&mut self) -> Result {
        let interface = &mut *self.interface;
        interface.early_fragment_tests |= interface.post_depth_coverage;
        match interface.stage {
            Stage::Compute if interface.workgroup_size == [0; 3] => {
                interface.is_size_supplied = true;
                self.require(Extras::SUPPLIED_GROUP_SIZE);
                Ok(())
            }
            Stage::Compute => {
                interface.workgroup_size = interface.workgroup_size.map(|size| size.max(1));
                match interface.workgroup_size.into_iter().fold(1, u32::saturating_mul) {
                    ..=MAX_WORKGROUP_LANES => Ok(()),
                    _ => Err(self.cx.over_limit("the workgroup is too large", MAX_WORKGROUP_LANES)),
                }
            }
            Stage::TessControl if interface.tessellation.output_vertices == 0 => {
                Err(self.cx.invalid("a control shader needs the property TCS_VERTICES_OUT"))
            }
            Stage::TessEvaluation if interface.tessellation.domain == TessDomain::Unknown => {
                Err(self.cx.invalid("an evaluation shader needs the property TES_PRIM_MODE"))
            }
            _ => Ok(()),
        }
    }
}
