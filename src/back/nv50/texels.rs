//! Packs and unpacks the texels of storage images, which the hardware reads and writes as plain memory.
//!
//! After this pass a `LoadImage` gives, and a `StoreImage` takes, the words of a texel as they lie there. The
//! conversion is written once, for a format that is a value. Where the source declares it, that is a constant, and all
//! but its own few instructions fold away. Otherwise the driver supplies it.

use crate::api::texel_format::{BLUE_FIRST, FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};
use crate::arena::{Boxed, Fixed, Result};
use crate::back::resources::format_word;
use crate::ir::{Builder, ImageForm, ImageOperands, Inst, Op, OpSet, Value};
use crate::passes::{self, Observer, Rebuild, Shader};

/// From here on, this result of a storage image's `QuerySize` is its format.
pub const FORMAT_RESULT: u32 = 3;
/// The bits of a half beside its sign. The floats of 11 and 10 bits are the first of them.
const HALF_MAGNITUDE_BITS: u32 = 15;
const LARGEST_HALF: f32 = 65504.0;

type Texel = Fixed<Value, 4>;

#[inline(never)]
pub fn convert_texels(shader: &mut Shader, observer: &mut impl Observer) -> Result {
    if !shader.program.ops.intersects(const { OpSet::of(&[Op::LoadImage, Op::StoreImage]) }) {
        return Ok(());
    }
    // The copy takes a program in the strict form.
    passes::simplify(shader, observer)?;
    passes::rebuild(shader, |r| {
        let operands = &mut *Boxed::new(r.b.cx, ImageOperands::default)?;
        while let Some(at) = r.next()? {
            let inst = &r.old[at];
            match inst.op {
                Op::Extract if r.old[inst.args[0]].op == Op::LoadImage && inst.index() != ImageForm::RESIDENCY => {
                    load(r, at)
                }
                Op::StoreImage => store(r, at, operands),
                _ => r.copy(at),
            }
        }
        Ok(())
    })?;
    observer.after_pass("convert texels", &shader.interface, &shader.program);
    Ok(())
}

/// Replaces the `Extract` at `at`.
#[inline(never)]
fn load(r: &mut Rebuild, at: Value) {
    let (access, channel) = (r.old[at].args[0], r.old[at].index());
    let (format, loaded) = (Format::of(r, access), r.value(access));
    let words = Fixed([0, 1, 2, 3].map(|index| r.b.extract(loaded, index)));
    r.b.exact = true;
    let [straight, crossed] = [channel, crossed(channel)].map(|place| format.unpack(&mut r.b, &words, place));
    let value = r.b.select(format.is_blue_first, crossed, straight);
    r.b.exact = false;
    r.define(at, value);
}

#[inline(never)]
fn store(r: &mut Rebuild, at: Value, operands: &mut ImageOperands) {
    let (old, format, zero) = (r.old, Format::of(r, at), r.b.word(0));
    operands.0.0.fill(Value::NONE);
    for (place, &operand) in (0..).zip(old.operands(&old[at])) {
        operands[place] = r.value(operand);
    }
    let given = |channel| Some(operands[ImageOperands::DATA + channel]).filter(|value| value.is_some()).unwrap_or(zero);
    let mut words = Fixed([zero; 4]);
    r.b.exact = true;
    for place in 0..4 {
        let value = r.b.select(format.is_blue_first, given(crossed(place)), given(place));
        format.pack(&mut r.b, value, place, &mut words);
    }
    r.b.exact = false;
    (0..4).for_each(|index| operands[ImageOperands::DATA + index] = words[index]);
    r.b.emit_list(old[at], operands.list());
}

/// Red and blue change places.
fn crossed(channel: u32) -> u32 {
    if channel.is_multiple_of(2) { channel ^ 2 } else { channel }
}

/// A word of [`texel_format`](crate::api::texel_format), and its flags as booleans.
struct Format {
    word: Value,
    is_float: Value,
    is_normalized: Value,
    is_signed: Value,
    is_blue_first: Value,
}

/// Where a channel lies.
struct Field {
    /// Counted from the texel's first bit. A shift takes it modulo a word.
    offset: Value,
    width: Value,
    /// As many ones, which are the largest unsigned number. Half of it is the largest signed one.
    mask: Value,
    largest: Value,
    /// How many of a half's last bits a float of this width lacks.
    dropped: Value,
}

impl Format {
    /// That of the image which the old instruction at `access` reads or writes.
    #[inline(never)]
    fn of(r: &mut Rebuild, access: Value) -> Self {
        let inst: &Inst = &r.old[access];
        let word = match format_word(r.b.interface.resources[inst.resource()].format) {
            0 => {
                let element = r.value(r.old.operands(inst).first().copied().unwrap_or_default());
                let query =
                    Inst::new(Op::QuerySize, []).with_resource(inst.resource()).with_image_form(inst.image_form());
                let query = r.b.emit_list(query, &[element]);
                r.b.extract(query, FORMAT_RESULT)
            }
            declared => r.b.word(declared),
        };
        let [is_float, is_normalized, is_signed, is_blue_first] = [FLOAT, NORMALIZED, SIGNED, BLUE_FIRST].map(|flag| {
            let bit = r.b.with_word(Op::And, word, flag);
            r.b.with_word(Op::INe, bit, 0)
        });
        Self { word, is_float, is_normalized, is_signed, is_blue_first }
    }

    #[inline(never)]
    fn field(&self, b: &mut Builder, place: u32) -> Field {
        let (mut offset, mut width) = (b.word(0), b.word(0));
        for earlier in 0..=place {
            let lowered = b.with_word(Op::UShr, self.word, earlier * WIDTH_BITS);
            (offset, width) = (b.iadd(offset, width), b.with_word(Op::And, lowered, (1 << WIDTH_BITS) - 1));
        }
        let (is_present, spare) = (b.with_word(Op::INe, width, 0), b.ineg(width));
        let ones = b.select_words(is_present, u32::MAX, 0);
        let mask = b.binary(Op::UShr, ones, spare);
        let halved = b.with_word(Op::UShr, mask, 1);
        let lacking = b.with_word(Op::IAdd, spare, HALF_MAGNITUDE_BITS);
        let dropped = b.with_word(Op::IMax, lacking, 0);
        Field { offset, width, mask, largest: b.select(self.is_signed, halved, mask), dropped }
    }

    /// The value of the channel at `place`.
    #[inline(never)]
    fn unpack(&self, b: &mut Builder, words: &Texel, place: u32) -> Value {
        let field = self.field(b, place);
        let word = (1..=place).fold(words[0], |word, index| {
            let is_there = field.is_in_word(b, index);
            b.select(is_there, words[index], word)
        });
        let lowered = b.binary(Op::UShr, word, field.offset);
        let (unsigned, spare) = (b.and(lowered, field.mask), b.ineg(field.width));
        let raised = b.binary(Op::Shl, lowered, spare);
        let signed = b.binary(Op::IShr, raised, spare);
        let integer = b.select(self.is_signed, signed, unsigned);

        let (steps, largest) = (b.unary(Op::IToF, integer), b.unary(Op::UToF, field.largest));
        let step = b.unary(Op::Rcp, largest);
        let fraction = b.fmul(steps, step);
        // The lowest signed number is one step below -1.
        let bounded = b.with_float(Op::FMax, fraction, -1.0);
        let fraction = b.select(self.is_signed, bounded, fraction);

        let half = b.binary(Op::Shl, unsigned, field.dropped);
        let (widened, is_narrow_float) = (b.unary(Op::HalfBitsToF, half), self.is_narrow_float(b, &field));
        let value = b.select(self.is_normalized, fraction, integer);
        let value = b.select(is_narrow_float, widened, value);

        let (is_real, is_present) = (b.or(self.is_float, self.is_normalized), b.with_word(Op::INe, field.width, 0));
        let absent = if place == 3 { b.select_words(is_real, 1f32.to_bits(), 1) } else { b.word(0) };
        b.select(is_present, value, absent)
    }

    /// Adds `value` to `words`, as the channel at `place`. What is out of range is clamped, and a NaN is zero in a
    /// normalised channel.
    #[inline(never)]
    fn pack(&self, b: &mut Builder, value: Value, place: u32, words: &mut Texel) {
        let field = self.field(b, place);
        let largest = b.unary(Op::UToF, field.largest);
        let scaled = b.fmul(value, largest);
        let steps = b.unary(Op::RoundEven, scaled);
        let [unsigned, signed] = [Op::FToU, Op::FToI].map(|conversion| {
            let converted = b.unary(conversion, steps);
            b.select(self.is_normalized, converted, value)
        });
        let unsigned = b.binary(Op::UMin, unsigned, field.largest);
        let (symmetric, lowest) = (b.ineg(field.largest), b.not(field.largest));
        let least = b.select(self.is_normalized, symmetric, lowest);
        let signed = b.binary(Op::IMax, signed, least);
        let signed = b.binary(Op::IMin, signed, field.largest);
        let integer = b.select(self.is_signed, signed, unsigned);

        let (narrowed, is_narrow_float) = (field.narrow_float(b, value), self.is_narrow_float(b, &field));
        let bits = b.select(is_narrow_float, narrowed, integer);
        let (bits, zero) = (b.and(bits, field.mask), b.word(0));
        let raised = b.binary(Op::Shl, bits, field.offset);
        for index in 0..=place {
            let is_there = field.is_in_word(b, index);
            let part = b.select(is_there, raised, zero);
            words[index] = b.or(words[index], part);
        }
    }

    /// A float of 32 bits goes as an unsigned integer does: unchanged.
    fn is_narrow_float(&self, b: &mut Builder, field: &Field) -> Value {
        let is_narrow = b.with_word(Op::ULt, field.width, u32::BITS);
        b.and(self.is_float, is_narrow)
    }
}

impl Field {
    fn is_in_word(&self, b: &mut Builder, index: u32) -> Value {
        let word = b.with_word(Op::UShr, self.offset, u32::BITS.ilog2());
        b.with_word(Op::IEq, word, index)
    }

    /// A float that is narrower than a half has no sign, and keeps a finite number finite.
    fn narrow_float(&self, b: &mut Builder, value: Value) -> Value {
        let positive = b.with_float(Op::FMax, value, 0.0);
        let bounded = b.with_float(Op::FMin, positive, LARGEST_HALF);
        let (is_unsigned, is_below_infinity) =
            (b.with_word(Op::INe, self.dropped, 0), b.with_float(Op::FLt, value, f32::INFINITY));
        let is_clamped = b.and(is_unsigned, is_below_infinity);
        let value = b.select(is_clamped, bounded, value);
        let half = b.unary(Op::FToHalfBits, value);
        b.binary(Op::UShr, half, self.dropped)
    }
}
