//! Filtered reads. The texture unit takes at most four arguments, and has one level of detail for a whole quad; what a
//! shader may ask beyond that is built from several fetches.

use super::super::chip::Features;
use super::super::isa::{self, Op, quad, test, texture};
use super::super::operand::{ABSOLUTE, ZERO};
use super::memory::vector;
use super::textures::Access;
use super::{Selector, Words, pure_traits};
use crate::arena::{Fixed, Result};
use crate::back::machine::{Constraints, Operand};
use crate::ir::{self, Dim, ImageOperands};

/// The hardware reads nine bits of a layer.
const LAST_LAYER: u32 = 511;
/// The weight of the lowest bit of a queried level of detail.
const LEVEL_UNIT: f32 = 1.0 / 256.0;
const INLINE_OFFSETS: core::ops::Range<i32> = -8..8;

/// Coordinates, then the layer, the reference, and the bias or level.
#[derive(Clone, Copy, Default)]
pub(super) struct Arguments {
    pub words: Fixed<Operand, 6>,
    pub count: u32,
}

impl Arguments {
    pub fn of(only: Operand) -> Self {
        Self { words: Fixed([only; _]), count: 1 }
    }

    pub fn push(&mut self, argument: Operand) {
        self.words[self.count] = argument;
        self.count += 1;
    }
}

/// Puts each of the `packed` results at the component that `mask` gives it.
pub(super) fn unpack(packed: Words, mask: u32) -> Words {
    let place = |component: u32| packed[(mask & !(!0 << component)).count_ones()];
    Fixed([0, 1, 2, 3].map(|component| if mask >> component & 1 != 0 { place(component) } else { Operand::NONE }))
}

impl Selector<'_, '_> {
    /// One texture instruction, for the components in `mask`.
    #[inline(never)]
    pub(super) fn texture(&mut self, op: Op, bits: u64, arguments: &Arguments, mask: u32) -> Words {
        let (mut registers, mask) = (Words::default(), mask.max(1));
        (0..arguments.count).for_each(|index| registers[index] = self.own_register(arguments.words[index]));
        let results = self.temps(mask.count_ones());
        let traits = pure_traits(bits & isa::PREDICATE != 0 || op == Op::FetchByLevel);
        let inst = op.inst(bits | texture::arguments(arguments.count) | texture::results(mask), traits);
        let uses = vector(&mut registers, arguments.count, Constraints::TIED);
        self.out.function.push(inst, vector(&mut { results }, mask.count_ones(), Constraints::TIED), uses);
        unpack(results, mask)
    }

    #[inline(never)]
    pub(super) fn sample(&mut self, access: &Access) -> Result<Words> {
        let (mut arguments, kind) = (Arguments::default(), self.sample_kind(access)?);
        let mut bits = access.slots | self.coordinates(access, &mut arguments);
        if self.has_compute_quads() && self.program.takes_derivatives(self.walk.at) {
            bits |= texture::DERIVATIVES;
        }
        if kind == texture::QUERY_LEVEL {
            let levels = self.texture(Op::Texture, bits | kind, &arguments, access.mask);
            return Ok(Fixed(levels.0.map(|level| if level.is_none() { level } else { self.level_to_float(level) })));
        }
        if access.form.arrayed {
            arguments.push(self.layer(self.argument(access, ImageOperands::LAYER)));
        }
        let level_at = access.value(if kind == texture::BIAS { ImageOperands::BIAS } else { ImageOperands::LOD });
        let has_level = kind == texture::BIAS || kind == texture::LEVEL;
        let compares = access.has(ImageOperands::REFERENCE);
        if arguments.count == texture::MAX_ARGUMENTS && (compares || has_level) {
            if access.has(ImageOperands::DDX) {
                return Err(self.cx.unsupported("the chip's texture instructions have no fifth argument"));
            }
            // Only a cube array is so long. Its faces can be read as the layers of a plain one.
            let face = self.texture(Op::Texture, bits | texture::PREPARE, &arguments, 0b111);
            (arguments, bits) = (Arguments::default(), access.slots | bits & texture::DERIVATIVES);
            (0..3).for_each(|index| arguments.push(face[index]));
        }
        if compares {
            arguments.push(self.argument(access, ImageOperands::REFERENCE));
        }
        if access.has(ImageOperands::DDX) || has_level && arguments.count == texture::MAX_ARGUMENTS {
            return self.sample_by_gradients(access, bits, &arguments);
        } else if has_level {
            arguments.push(self.values[level_at]);
        }
        Ok(match (kind, self.shader.is_divergent(level_at)) {
            (texture::BIAS, true) => self.sample_by_bias(bits | kind, &mut arguments, access.mask),
            (texture::LEVEL, true) => self.texture(Op::FetchByLevel, bits | kind, &arguments, access.mask),
            _ => self.texture(Op::Texture, bits | kind, &arguments, access.mask),
        })
    }

    /// The nearest layer to a float.
    fn layer(&mut self, float: Operand) -> Operand {
        if let Some(bits) = float.bits() {
            let fold = |op, bits| ir::eval::evaluate(op, ir::Type::Word, [bits, 0, 0]);
            return Operand::constant(fold(ir::Op::FToU, fold(ir::Op::RoundEven, bits)).min(LAST_LAYER));
        }
        let nearest = self.step(Op::FloatToInteger, isa::ROUND_NEAREST, [float, Operand::NONE]);
        self.step(Op::IMin, 0, [nearest, Operand::constant(LAST_LAYER)])
    }

    fn sample_kind(&self, access: &Access) -> Result<u64> {
        if access.has(ImageOperands::MIN_LOD) {
            return Err(self.cx.unsupported("the chip cannot clamp the level of detail of one fetch"));
        }
        Ok(match access.op {
            ir::Op::QueryLod => {
                self.require(Features::LEVEL_QUERY, "the G80 cannot query the level of detail")?;
                texture::QUERY_LEVEL
            }
            ir::Op::Gather if access.form.gather_component != 0 => {
                return Err(self.cx.unsupported("the chip gathers only the first component of a cube"));
            }
            ir::Op::Gather if access.has(ImageOperands::REFERENCE) => {
                return Err(self.cx.unsupported("the chip has no gather from a cube with a depth comparison"));
            }
            ir::Op::Gather => {
                self.require(Features::GATHER, "the G80 cannot gather from a cube").map(|()| texture::GATHER)?
            }
            _ if access.has(ImageOperands::LOD) => texture::LEVEL,
            _ if self.argument(access, ImageOperands::BIAS) != Operand::constant(0) => texture::BIAS,
            _ => texture::AUTOMATIC,
        })
    }

    fn level_to_float(&mut self, level: Operand) -> Operand {
        let units = self.compute(Op::SignedToFloat, 0, [level]);
        self.compute(Op::FMul, 0, [units, Operand::constant(LEVEL_UNIT.to_bits())])
    }

    /// Adds the coordinates to `arguments`, and returns the bits that go with them.
    #[inline(never)]
    fn coordinates(&mut self, access: &Access, arguments: &mut Arguments) -> u64 {
        let axes = access.form.dim.coordinates();
        (0..axes).for_each(|axis| arguments.push(self.argument(access, ImageOperands::COORDINATE + axis)));
        if access.form.dim == Dim::Cube {
            // With gradients, the encoder scales each lane's direction after it has spread them over the quad.
            if !access.has(ImageOperands::DDX) {
                self.scale_direction(arguments);
            }
            return texture::CUBE;
        }
        let mut bits = 0;
        for axis in (0..axes).filter(|axis| access.has(ImageOperands::OFFSET + axis)) {
            let offset = self.argument(access, ImageOperands::OFFSET + axis);
            if let Some(texels) = offset.bits().filter(|&texels| INLINE_OFFSETS.contains(&(texels as i32))) {
                bits |= texture::offset(axis, texels);
                continue;
            }
            // Only a gather can have such an offset, and it reads the first level.
            let size = self.query_size(access, ZERO, 1 << axis)[axis];
            let [size, offset] = [size, offset].map(|integer| self.compute(Op::SignedToFloat, 0, [integer]));
            let texel = self.compute(Op::Rcp, 0, [size]);
            arguments.words[axis] = self.compute(Op::FMad, 0, [offset, texel, arguments.words[axis]]);
        }
        bits
    }

    /// The hardware wants the largest component of a cube's direction to be 1 or -1.
    fn scale_direction(&mut self, arguments: &mut Arguments) {
        let [x, y, z] = [0, 1, 2].map(|axis| self.modified(arguments.words[axis], ABSOLUTE));
        let larger = self.step(Op::FMax, 0, [x, y]);
        let largest = self.step(Op::FMax, 0, [larger, z]);
        let scale = self.step(Op::Rcp, 0, [largest, Operand::NONE]);
        (0..3).for_each(|axis| arguments.words[axis] = self.compute(Op::FMul, 0, [arguments.words[axis], scale]));
    }

    /// The whole quad fetches with the bias of its first lane, and again for each other lane whose bias differs.
    #[inline(never)]
    fn sample_by_bias(&mut self, bits: u64, arguments: &mut Arguments, mask: u32) -> Words {
        let last = arguments.count.wrapping_sub(1);
        let own = self.register(arguments.words[last]);
        let of_lane = |this: &mut Self, lane| this.pure(Op::Quad, quad::bits(lane, [quad::ADD; 4]), &[own, ZERO]);
        let first = of_lane(self, 0);
        arguments.words[last] = first;
        let mut texel = self.texture(Op::Texture, bits, arguments, mask);
        for lane in 1..4 {
            arguments.words[last] = of_lane(self, lane);
            self.compute(Op::FSet, test::bits(test::ANY ^ test::EQUAL), [arguments.words[last], first]);
            let differs = self.guard_on_last();
            let other = self.texture(Op::Texture, bits | differs, arguments, mask);
            for component in (0..4).filter(|component| mask >> component & 1 != 0) {
                texel[component] = self.overwrite(texel[component], differs | isa::only_lane(lane), other[component]);
            }
        }
        texel
    }
}
