//! Category 5: textures and derivatives.

use anyhow::Result;

use super::{Word, known};
use crate::sim::ir3::isa::{Body, Texture, TextureBinding, TextureIndices, TextureOp};

pub fn texture(word: &mut Word) -> Result<Body> {
    use TextureOp::*;
    let op = known(TextureOp::from_code(match word.field(54, 58) {
        31 if word.flag(53) => 32 + word.field(19, 20),
        code => code,
    }))?;
    let half = !word.flag(0);
    let result = word.element_type(44)?;
    let mut modifier = |bit| !op.is_quad_shuffle() && word.flag(bit);
    let [three_d, array, shadow, offset, projected] = [48, 49, 50, 52, 53].map(&mut modifier);
    let has_second = offset || matches!(op, FetchLod | SampleBias | SampleLod | QuadBroadcast);
    Ok(Body::Texture(Texture {
        op,
        result,
        write_mask: word.field(40, 43),
        destination: word.register(32, result.is_half()),
        first: (!matches!(op, GetBufferSize | GetInfo | TargetInfo)).then(|| word.register(1, half)),
        second: has_second.then(|| word.register(9, half)),
        three_d,
        array,
        shadow,
        offset,
        projected,
        vector_fetch: op == Fetch && word.flag(18),
        binding: binding(word, op),
    }))
}

fn binding(word: &mut Word, op: TextureOp) -> TextureBinding {
    let immediate = |word: &mut Word, last_sampler_bit, last_texture_bit: Option<u32>| TextureIndices::Immediate {
        sampler: if op.has_sampler() { word.field(21, last_sampler_bit) } else { 0 },
        texture: last_texture_bit.filter(|_| op.has_texture()).map_or(0, |high| word.field(25, high)),
    };
    if !op.has_texture() || !word.flag(51) {
        return TextureBinding { indices: immediate(word, 24, Some(31)), set: None, uses_a1: false };
    }
    let mode = word.field(29, 31);
    let bindless = !matches!(mode, 0 | 4);
    let indices = match mode {
        6 => immediate(word, 24, Some(28)),
        7 => immediate(word, 28, None),
        _ => TextureIndices::Registers { pair: word.register(21, !bindless), uniform: matches!(mode, 0 | 1 | 5) },
    };
    let set = bindless.then(|| word.field(19, 20) << 1 | word.field(47, 47));
    TextureBinding { indices, set, uses_a1: matches!(mode, 1 | 3 | 7) }
}
