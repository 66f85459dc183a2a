//! The address registers of an image instruction, in the hardware's order: offsets, bias, reference, gradients,
//! coordinates, layer, then the level or its clamp. A cube's direction becomes a face and a place on it.

use super::textures::Access;
use super::*;
use crate::ir::{Dim, ImageOperands as Place};

pub(super) type Address = heapless::Vec<Operand, 16>;

/// Each texel offset takes six bits of its own byte.
const OFFSET_MASK: u32 = 0x3f;
/// Face coordinates run from 1 to 2, and each cube of an array takes eight slices.
const FACE_CENTER: Operand = Operand::constant(1.5f32.to_bits());
const SLICES_PER_CUBE: Operand = Operand::constant(8f32.to_bits());

fn float(value: f32) -> Operand {
    Operand::constant(value.to_bits())
}

/// A direction, as the cube instructions split it.
struct CubeFace {
    /// 0 to 5, as a float: +x, -x, +y, -y, +z, -z.
    face: Operand,
    /// The place on the face, from -0.5 to 0.5 once multiplied by `scale`.
    across: [Operand; 2],
    /// Twice the major component, with its sign.
    major: Operand,
    scale: Operand,
}

impl Selector<'_, '_> {
    fn add_address(&mut self, address: &mut Address, operand: Operand) {
        let operand = self.make_vgpr(operand);
        if address.push(operand).is_err() {
            self.shader.cx.internal("an image instruction has too many addresses");
        }
    }

    /// Adds those of the `count` operands from `place` on that are present.
    fn add_operands(&mut self, address: &mut Address, access: &Access, place: u32, count: u32) {
        for value in (place..place + count).map(|place| access.operands[place]).filter(|value| value.is_some()) {
            let operand = self.vgpr(value);
            self.add_address(address, operand);
        }
    }

    /// Fills `address`, and returns the opcode of a read.
    #[inline(never)]
    pub(super) fn image_address(&mut self, access: &Access, address: &mut Address) -> Opcode {
        let lod = access.operands[Place::LOD];
        let has_lod = lod.is_some() && self.shader.program.constant(lod) != Some(0) && !access.form.multisampled;
        match access.ir.op {
            Op::Sample | Op::Gather | Op::QueryLod => self.sample_address(access, has_lod, address),
            Op::QuerySize | Op::QueryLevels => {
                let level = if has_lod { self.operand(lod) } else { ZERO };
                self.add_address(address, level);
                IMAGE_GET_RESINFO
            }
            op => {
                let dimensions = if access.form.dim == Dim::Cube { 2 } else { access.form.dim.coordinates() };
                self.add_operands(address, access, Place::COORDINATE, dimensions);
                self.add_operands(address, access, Place::LAYER, 1);
                self.add_operands(address, access, Place::SAMPLE, 1);
                let reads_level = has_lod && op == Op::Fetch && access.form.dim != Dim::Buffer;
                self.add_operands(address, access, Place::LOD, reads_level.into());
                if reads_level { IMAGE_LOAD_MIP } else { IMAGE_LOAD }
            }
        }
    }

    fn sample_address(&mut self, access: &Access, has_lod: bool, address: &mut Address) -> Opcode {
        let (op, has) = (access.ir.op, |place| access.operands.has(place));
        let level = match () {
            () if has(Place::DDX) => Level::Gradients,
            () if has_lod => Level::Explicit,
            () if has(Place::BIAS) && !has(Place::LOD) => Level::Biased,
            () if has(Place::LOD) || op == Op::Gather || !self.survey.takes_derivatives => Level::Zero,
            () => Level::Implicit,
        };
        let clamps = has(Place::MIN_LOD) && !matches!(level, Level::Explicit | Level::Zero);
        let (has_bias, offsets) = (level == Level::Biased, self.packed_offsets(access));
        offsets.into_iter().for_each(|offsets| self.add_address(address, offsets));
        self.add_operands(address, access, Place::BIAS, has_bias.into());
        self.add_operands(address, access, Place::REFERENCE, 1);
        // The hardware truncates a layer, where the source languages round it.
        let layer = has(Place::LAYER).then(|| {
            let layer = self.float_source(access.operands[Place::LAYER]);
            self.valu(V_RNDNE, &[layer])
        });
        if access.form.dim == Dim::Cube {
            self.cube_address(access, layer, address);
        } else {
            for place in [Place::DDX, Place::DDY, Place::COORDINATE] {
                self.add_operands(address, access, place, access.form.dim.coordinates());
            }
            layer.into_iter().for_each(|layer| self.add_address(address, layer));
        }
        self.add_operands(address, access, Place::LOD, has_lod.into());
        self.add_operands(address, access, Place::MIN_LOD, clamps.into());
        if op == Op::QueryLod {
            return IMAGE_GET_LOD;
        }
        let (gathers, compares, has_offset) = (op == Op::Gather, has(Place::REFERENCE), offsets.is_some());
        SampleForm { gathers, level, clamps, compares, has_offset }.opcode().unwrap_or_else(|| self.cannot_select())
    }

    fn packed_offsets(&mut self, access: &Access) -> Option<Operand> {
        let (program, offset) = (&self.shader.program, |axis: u32| access.operands[Place::OFFSET + axis]);
        let fixed = (0..3).map(|axis| (program.constant(offset(axis)).unwrap_or(0) & OFFSET_MASK) << (8 * axis));
        let mut packed = Operand::constant(fixed.sum());
        for axis in (0..3).filter(|&axis| offset(axis).is_some() && program.constant(offset(axis)).is_none()) {
            let value = self.vgpr(offset(axis));
            let field = self.valu(V_AND, &[Operand::constant(OFFSET_MASK), value]);
            packed = self.valu_on(V_LSHL_OR, [field, Operand::constant(8 * axis), packed]);
        }
        (packed != ZERO).then_some(packed)
    }

    #[inline(never)]
    fn cube_address(&mut self, access: &Access, layer: Option<Operand>, address: &mut Address) {
        let direction = [0, 1, 2].map(|axis| self.float_source(access.operands[Place::COORDINATE + axis]));
        // The reciprocal waits for the major axis, so that goes first.
        let [major, s, t, face] = [V_CUBEMA, V_CUBESC, V_CUBETC, V_CUBEID].map(|opcode| self.valu(opcode, &direction));
        let cube = CubeFace { face, across: [s, t], major, scale: self.valu(V_RCP, &[major.with(ABSOLUTE)]) };
        for place in [Place::DDX, Place::DDY].into_iter().filter(|&place| access.operands.has(place)) {
            let gradient = [0, 1, 2].map(|axis| self.vgpr(access.operands[place + axis]));
            self.add_cube_gradient(&cube, gradient, address);
        }
        for across in cube.across {
            let coordinate = self.valu_on(V_FMA, [across, cube.scale, FACE_CENTER]);
            self.add_address(address, coordinate);
        }
        let slice = layer.map_or(face, |layer| {
            let layer = self.valu(V_MAX_F32, &[ZERO, layer]);
            self.valu_on(V_FMA, [layer, SLICES_PER_CUBE, face])
        });
        self.add_address(address, slice);
    }

    /// Projects a gradient of the direction onto the face, by the quotient rule.
    #[inline(never)]
    fn add_cube_gradient(&mut self, cube: &CubeFace, [x, y, z]: [Operand; 3], address: &mut Address) {
        let [past_x, past_y] = [2.0, 4.0].map(|first_face| self.compare(V_CMP_LE_F32, &[float(first_face), cube.face]));
        let is_positive = self.compare(V_CMP_LE_F32, &[ZERO, cube.major]);
        let sign = self.valu(V_CNDMASK, &[float(-1.0), float(1.0), is_positive]);
        let [x_signed, y_signed, z_signed] = [x, y, z].map(|component| self.valu(V_MUL_F32, &[sign, component]));
        let mut by_axis = |on_x: Operand, on_y: Operand, on_z: Operand| {
            let rest = self.valu(V_CNDMASK, &[on_y, on_z, past_y]);
            self.valu(V_CNDMASK, &[on_x, rest, past_x])
        };
        let across =
            [by_axis(z_signed.with(NEGATED), x, x_signed), by_axis(y.with(NEGATED), z_signed, y.with(NEGATED))];
        let major = by_axis(x_signed, y_signed, z_signed);
        let twice_scale = self.valu(V_ADD_F32, &[cube.scale, cube.scale]);
        let relative_growth = self.valu(V_MUL_F32, &[major, twice_scale]);
        for (change, place) in across.into_iter().zip(cube.across) {
            let corrected = self.valu(V_FMA, &[place.with(NEGATED), relative_growth, change]);
            let gradient = self.valu(V_MUL_F32, &[corrected, cube.scale]);
            self.add_address(address, gradient);
        }
    }
}
