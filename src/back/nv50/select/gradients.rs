//! Reads with explicit gradients. The texture unit takes its gradients from the differences across a quad, so for each
//! lane in turn the whole quad is given coordinates that differ by that lane's gradients.
//!
//! The same serves for a bias or a level that would be a fifth argument: it is expressed as gradients.

use super::super::isa::{self, Op, quad, test, texture};
use super::super::operand::{ABSOLUTE, ZERO, reserved};
use super::sampling::{Arguments, unpack};
use super::textures::Access;
use super::{Selector, Words};
use crate::arena::{Fixed, Result};
use crate::back::machine::{Operand, Traits};
use crate::ir::ImageOperands;

/// Along the screen's x, then along its y: the change of each coordinate.
type Gradients = [Fixed<Operand, 3>; 2];

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn sample_by_gradients(&mut self, access: &Access, bits: u64, arguments: &Arguments) -> Result<Words> {
        let axes = if bits & texture::CUBE != 0 { 3 } else { access.axes() };
        let gradients = if access.has(ImageOperands::DDX) {
            let along = |first| Fixed([0, 1, 2].map(|axis| self.argument(access, first + axis)));
            [along(ImageOperands::DDX), along(ImageOperands::DDY)]
        } else if access.has(ImageOperands::BIAS) {
            self.gradients_for_bias(access, arguments, axes)?
        } else {
            self.gradients_for_level(access, arguments, axes)
        };
        Ok(self.fetch_by_gradients(access, bits, arguments, &gradients, axes))
    }

    /// The chip takes the gradients of one lane of a quad at a time.
    #[inline(never)]
    fn fetch_by_gradients(
        &mut self,
        access: &Access,
        bits: u64,
        arguments: &Arguments,
        gradients: &Gradients,
        axes: u32,
    ) -> Words {
        self.out.reserves_registers = true;
        self.list.clear();
        self.list.push(Operand::NONE);
        let changes = gradients.iter().flat_map(|along| along.0.iter().take(axes as usize));
        for &source in arguments.words.0.iter().take(arguments.count as usize).chain(changes) {
            let register = self.register(source);
            self.list.push(register);
        }
        let bits = bits | texture::DERIVATIVES | texture::arguments(arguments.count) | texture::results(access.mask);
        let mut texel = Words::default();
        for lane in 0..4 {
            self.list[0] = Operand::constant(lane);
            self.out.function.push(Op::FetchByGradients.inst(bits, Traits::empty()), &[], &self.list);
            for index in 0..access.mask.count_ones() {
                texel[index] = match lane {
                    0 => self.pure(Op::Move, 0, &[reserved(index)]),
                    _ => self.overwrite(texel[index], isa::only_lane(lane), reserved(index)),
                };
            }
        }
        self.list.clear();
        unpack(texel, access.mask)
    }

    fn two_to_the(&mut self, access: &Access, place: u32) -> Operand {
        self.in_two_steps([Op::PrepareExp2, Op::Exp2], self.argument(access, place))
    }

    #[inline(never)]
    fn gradients_for_bias(&mut self, access: &Access, arguments: &Arguments, axes: u32) -> Result<Gradients> {
        let (scale, mut gradients) = (self.two_to_the(access, ImageOperands::BIAS), Gradients::default());
        for (along, direction) in gradients.iter_mut().zip([quad::ACROSS, quad::DOWN]) {
            for axis in 0..axes {
                let change = self.derivative(direction, arguments.words[axis])?;
                along[axis] = self.compute(Op::FMul, 0, [change, scale]);
            }
        }
        Ok(gradients)
    }

    /// One step on the screen passes 2^level texels of the first level, in one direction.
    #[inline(never)]
    fn gradients_for_level(&mut self, access: &Access, arguments: &Arguments, axes: u32) -> Gradients {
        let mut gradients = [Fixed([Operand::constant(0); 3]); 2];
        if self.argument(access, ImageOperands::LOD) == Operand::constant(0) {
            return gradients;
        }
        let (texels, width) = (self.two_to_the(access, ImageOperands::LOD), self.query_size(access, ZERO, 1)[0]);
        let width = self.compute(Op::UnsignedToFloat, 0, [width]);
        let texel = self.compute(Op::Rcp, 0, [width]);
        let step = self.compute(Op::FMul, 0, [texels, texel]);
        gradients[0][0] = step;
        if axes == 3 {
            // A face is two units wide. The step must lie in it, so it goes along the smaller of x and y.
            let step = self.compute(Op::FAdd, 0, [step, step]);
            let magnitudes = [0, 1].map(|axis| self.modified(arguments.words[axis], ABSOLUTE));
            let is_along_x = self.compute(Op::FSet, test::bits(test::LESS | test::EQUAL), magnitudes);
            gradients[0][0] = self.select_words(is_along_x, step, Operand::constant(0));
            gradients[0][1] = self.select_words(is_along_x, Operand::constant(0), step);
        }
        gradients
    }
}
