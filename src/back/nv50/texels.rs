//! Packs and unpacks the texels of storage images, which the hardware reads and writes as plain memory.
//!
//! After this pass a `LoadImage` gives, and a `StoreImage` takes, the words of a texel as they lie there. The
//! conversion is written once, for a format that is a value. Where the source declares it, that is a constant, and all
//! but its own few instructions fold away. Otherwise the driver supplies it.

use crate::api::texel_format::{BLUE_FIRST, FLOAT, NORMALIZED, SIGNED, WIDTH_BITS};
use crate::arena::{Boxed, Fixed, Result};
use crate::ir::{Builder, ImageForm, ImageOperands, Inst, Op, OpSet, Type, Value};
use crate::passes::{self, Observer, Rebuild, Shader};

/// From here on, this result of a storage image's `QuerySize` is its format.
pub const FORMAT_RESULT: u32 = 3;
/// The floats of 11 and 10 bits are the first bits of a half after its sign.
const HALF_BITS: u32 = 16;
const HALF_MAGNITUDE_BITS: u32 = 15;
/// The format of four whole words. Another, taken from it, leaves in each field what that channel lacks of a word.
const FOUR_WORDS: u32 = u32::BITS * (1 | 1 << WIDTH_BITS | 1 << (2 * WIDTH_BITS) | 1 << (3 * WIDTH_BITS));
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
    shader.is_strict = true;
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
    let mut channels = Fixed([zero; 4]);
    r.b.exact = true;
    for place in 0..4 {
        let value = r.b.select(format.is_blue_first, given(crossed(place)), given(place));
        channels[place] = format.pack(&mut r.b, value, place);
    }
    let words = format.join(&mut r.b, channels);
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

/// The size of a channel. Of an absent one, only the width means anything.
struct Channel {
    width: Value,
    /// The rest of a word, modulo a word.
    spare: Value,
    /// As many ones as it is wide, which are the largest unsigned number. Half of it is the largest signed one.
    mask: Value,
    largest: Value,
}

impl Format {
    /// That of the image which the old instruction at `access` reads or writes.
    #[inline(never)]
    fn of(r: &mut Rebuild, access: Value) -> Self {
        let inst: &Inst = &r.old[access];
        let word = match r.b.interface.resources[inst.resource()].format.word() {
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

    fn width(&self, b: &mut Builder, place: u32) -> Value {
        let lowered = b.with_word(Op::UShr, self.word, place * WIDTH_BITS);
        b.with_word(Op::And, lowered, (1 << WIDTH_BITS) - 1)
    }

    /// Counted from the texel's first bit. A shift takes it modulo a word.
    fn offset(&self, b: &mut Builder, place: u32) -> Value {
        (0..place).fold(b.word(0), |offset, earlier| {
            let width = self.width(b, earlier);
            b.iadd(offset, width)
        })
    }

    fn channel(&self, b: &mut Builder, place: u32) -> Channel {
        let (whole, ones) = (b.word(FOUR_WORDS), b.word(u32::MAX));
        let spares = b.isub(whole, self.word);
        let spare = b.with_word(Op::UShr, spares, place * WIDTH_BITS);
        let (mask, sign_bits) = (b.binary(Op::UShr, ones, spare), b.select_words(self.is_signed, 1, 0));
        Channel { width: self.width(b, place), spare, mask, largest: b.binary(Op::UShr, mask, sign_bits) }
    }

    /// Whether the first channel has fewer than `bits` bits. The floats of a texel are all words, all halves or all less.
    fn is_narrower(&self, b: &mut Builder, bits: u32) -> Value {
        let width = self.width(b, 0);
        b.with_word(Op::ULt, width, bits)
    }

    /// The value of the channel at `place`.
    #[inline(never)]
    fn unpack(&self, b: &mut Builder, words: &Texel, place: u32) -> Value {
        let (channel, offset) = (self.channel(b, place), self.offset(b, place));
        let word_index = b.with_word(Op::UShr, offset, u32::BITS.ilog2());
        let word = (1..=place).fold(words[0], |word, index| {
            let is_there = b.with_word(Op::IEq, word_index, index);
            b.select(is_there, words[index], word)
        });
        let lowered = b.binary(Op::UShr, word, offset);
        let (unsigned, raised) = (b.and(lowered, channel.mask), b.binary(Op::Shl, lowered, channel.spare));
        let signed = b.binary(Op::IShr, raised, channel.spare);
        let integer = b.select(self.is_signed, signed, unsigned);

        let (steps, largest) = (b.unary(Op::IToF, integer), b.unary(Op::UToF, channel.largest));
        let step = b.unary(Op::Rcp, largest);
        let fraction = b.fmul(steps, step);
        // The lowest signed number is one step below -1.
        let bounded = b.with_float(Op::FMax, fraction, -1.0);
        let fraction = b.select(self.is_signed, bounded, fraction);

        let (magnitude_bits, kept) =
            (b.word(HALF_MAGNITUDE_BITS), b.with_word(Op::UMin, channel.width, HALF_MAGNITUDE_BITS));
        let dropped = b.isub(magnitude_bits, kept);
        let half = b.binary(Op::Shl, unsigned, dropped);
        let (widened, is_narrow_float) = (b.unary(Op::HalfBitsToF, half), self.is_narrow_float(b));
        let value = b.select(self.is_normalized, fraction, integer);
        let value = b.select(is_narrow_float, widened, value);

        let (is_real, is_present) = (b.or(self.is_float, self.is_normalized), b.with_word(Op::INe, channel.width, 0));
        let absent = if place == 3 { b.select_words(is_real, 1f32.to_bits(), 1) } else { b.word(0) };
        b.select(is_present, value, absent)
    }

    /// The bits of `value` as the channel at `place`. What is out of range is clamped, and a NaN is zero in a normalised
    /// channel. An absent channel may give any bits, since they will lie past the texel.
    #[inline(never)]
    fn pack(&self, b: &mut Builder, value: Value, place: u32) -> Value {
        let channel = self.channel(b, place);
        if b.program.constant(channel.width) == Some(0) {
            return b.word(0);
        }
        let largest = b.unary(Op::UToF, channel.largest);
        let scaled = b.fmul(value, largest);
        let steps = b.unary(Op::RoundEven, scaled);
        let [unsigned, signed] = [Op::FToU, Op::FToI].map(|conversion| {
            let converted = b.unary(conversion, steps);
            b.select(self.is_normalized, converted, value)
        });
        let unsigned = b.binary(Op::UMin, unsigned, channel.largest);
        // Only integers go one step further below zero than above it.
        let imbalance = b.select_words(self.is_normalized, 0, u32::MAX);
        let least = b.isub(imbalance, channel.largest);
        let signed = b.binary(Op::IMax, signed, least);
        let signed = b.binary(Op::IMin, signed, channel.largest);
        let signed = b.and(signed, channel.mask);
        let integer = b.select(self.is_signed, signed, unsigned);

        let (narrowed, is_narrow_float) = (self.narrow_float(b, value, place, &channel), self.is_narrow_float(b));
        b.select(is_narrow_float, narrowed, integer)
    }

    /// The words of a texel, from the bits of its channels. If it has several, its channels are of one width.
    fn join(&self, b: &mut Builder, channels: Texel) -> Texel {
        let beside = |b: &mut Builder, low, high, offset| {
            let raised = b.binary(Op::Shl, high, offset);
            b.or(low, raised)
        };
        let ([first_width, third_width], middle) = ([0, 2].map(|place| self.width(b, place)), self.offset(b, 2));
        let lower = beside(b, channels[0], channels[1], first_width);
        let upper = beside(b, channels[2], channels[3], third_width);
        let (all, is_one_word) = (beside(b, lower, upper, middle), b.with_word(Op::ULt, middle, u32::BITS));
        let (first, are_narrow) = (b.select(is_one_word, all, lower), self.is_narrower(b, u32::BITS));
        Fixed([
            b.select(are_narrow, first, channels[0]),
            b.select(are_narrow, upper, channels[1]),
            channels[2],
            channels[3],
        ])
    }

    /// A float of 32 bits goes as an unsigned integer does: unchanged.
    fn is_narrow_float(&self, b: &mut Builder) -> Value {
        let is_narrow = self.is_narrower(b, u32::BITS);
        b.and(self.is_float, is_narrow)
    }

    /// A float that is narrower than a half has no sign, and keeps a finite number finite. Three of those fill a texel.
    fn narrow_float(&self, b: &mut Builder, value: Value, place: u32, channel: &Channel) -> Value {
        let is_unsigned = if place < 3 { self.is_narrower(b, HALF_BITS) } else { b.constant(Type::Bool, 0) };
        let positive = b.with_float(Op::FMax, value, 0.0);
        let bounded = b.with_float(Op::FMin, positive, LARGEST_HALF);
        let is_below_infinity = b.with_float(Op::FLt, value, f32::INFINITY);
        let is_clamped = b.and(is_unsigned, is_below_infinity);
        let value = b.select(is_clamped, bounded, value);
        let half = b.unary(Op::FToHalfBits, value);
        let rise = b.select_words(is_unsigned, u32::BITS - HALF_MAGNITUDE_BITS, u32::BITS - HALF_BITS);
        let raised = b.binary(Op::Shl, half, rise);
        b.binary(Op::UShr, raised, channel.spare)
    }
}
