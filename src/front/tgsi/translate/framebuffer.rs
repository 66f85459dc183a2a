//! FBFETCH, as a fetch from a texture that the driver binds to the colour target.

use super::Translator;
use crate::api::{ResourceKind, slot, state_flag};
use crate::front::tgsi::shader::{File, MAX_SMALL_FILE, Semantic, Target};
use crate::ir::{ImageOperands as Place, Op, SystemValue, Value};

/// The targets' textures come after those of all SVIEW registers.
const FIRST_TARGET_BINDING: u32 = MAX_SMALL_FILE;

impl Translator<'_, '_, '_> {
    /// One channel of FBFETCH. An indirect one fetches each colour in reach, and chooses.
    #[inline(never)]
    pub(super) fn fetch_color(&mut self, channel: u32) -> Value {
        let (operand, zero, cx) = (self.operand(0), self.b.word(0), self.cx);
        let ((wanted, reach), mut value, mut is_color) = (self.register_choice(&operand), zero, false);
        for number in reach.take_while(|_| operand.file == File::OUT && cx.spend(8).is_ok()) {
            let Some(register) = self.shader.register(File::OUT, number) else { continue };
            let declaration = &self.shader.declarations[register.declaration];
            if declaration.semantic == Semantic::COLOR {
                let texel = self.fetch_pixel(declaration.slot_of(number) - slot::COLOR_TARGET);
                let candidate = self.b.extract(texel, operand.component(channel));
                let is_wanted = self.b.with_word(Op::IEq, wanted, number);
                (value, is_color) = (self.b.select(is_wanted, candidate, value), true);
            }
        }
        if !is_color {
            cx.invalid("FBFETCH takes an output whose semantic is COLOR");
        }
        self.modified(0, value)
    }

    #[inline(never)]
    fn fetch_pixel(&mut self, color: u32) -> Value {
        let target = if self.state.has(state_flag::DUAL_SOURCE) { 0 } else { color };
        let is_multisampled = self.state.samples > 1;
        let form = if is_multisampled { Target::D2ArrayMsaa } else { Target::D2Array }.form();
        let (layer, b, mut operands) = (self.flat_scalar(slot::LAYER), &mut *self.b, Place::default());
        let texture = b.resource(ResourceKind::Texture, 0, FIRST_TARGET_BINDING + target, 1);
        if !is_multisampled {
            operands[Place::LOD] = b.word(0);
        }
        operands[Place::LAYER] = if b.program.constant(layer).is_some() {
            layer
        } else {
            // A framebuffer without layers ignores the one that the earlier stage writes.
            let size = b.image(Op::QuerySize, texture, form, &operands);
            let layers = b.extract(size, 2);
            let last = b.with_word(Op::ISub, layers, 1);
            b.binary(Op::UMin, layer, last)
        };
        for axis in 0..2 {
            let position = b.system(SystemValue::FragCoord, axis);
            operands[Place::COORDINATE + axis] = b.unary(Op::FToI, position);
        }
        if is_multisampled {
            (operands[Place::SAMPLE], b.interface.is_per_sample) = (b.system(SystemValue::SampleId, 0), true);
        }
        b.image(Op::Fetch, texture, form, &operands)
    }
}
