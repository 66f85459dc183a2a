//! Valid requests, chosen at random.

use kshade::api::{Feedback, Grants, State, state_flag, tess_mode};
use kshade::internals::sim::check::Engine;
use kshade::{Request, Source, Target};
use std::sync::LazyLock;

use crate::choices::{Choices, noise};
use crate::program::feedback;

/// The first byte chooses the chip. The others seed the rest of the request, which has its defaults if they are zero.
pub const HEADER_BYTES: usize = 4;

/// Low enough that an input which is merely long does not hold up a campaign.
const BUDGET: u64 = 1_000_000;

static CHIPS: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let built =
        Engine::all().into_iter().filter_map(|engine| if let Engine::Chip(chip) = engine { Some(chip) } else { None });
    // GFX10 has the most code, and Adreno the most chips.
    let share = |chip| {
        if matches!(chip, Target::Gfx1010 | Target::Gfx1030) { 3 } else { 1 + usize::from(chip == Target::Nva3) }
    };
    built.flat_map(|chip| std::iter::repeat_n(chip, share(chip))).collect()
});

/// For the first few outputs, which most shaders have.
pub static TABLES: LazyLock<[Feedback; 64]> = LazyLock::new(|| {
    std::array::from_fn(|seed| {
        let choices = &mut Choices(&noise(seed as u64, 128));
        let (outputs, streams) = (choices.pick(&[1, 2, 3]), choices.pick(&[1, 1, 4]));
        feedback::table(choices, &[0, 1, 2][..outputs], streams)
    })
});

/// A request whose choices do not change what a shader means.
pub fn plain_request<'a>(choices: &mut Choices) -> Request<'a> {
    let target = choices.pick(&CHIPS);
    let is_gfx10 = matches!(target, Target::Gfx1010 | Target::Gfx1030);
    let state = State {
        wave_size: if is_gfx10 { choices.pick(&[0, 32]) } else { 0 },
        flags: choices.pick(&[
            0,
            0,
            state_flag::NO_PROMOTED_UNIFORMS,
            state_flag::NO_PREFETCH | state_flag::NO_PREAMBLE,
        ]),
        ..State::default()
    };
    let grants = Grants {
        budget: BUDGET,
        scratch_bytes: choices.pick(&[u32::MAX, u32::MAX, u32::MAX, u32::MAX, 0, 64]),
        registers: if choices.one_in(2) { 1 + choices.up_to(47) } else { 0 },
        branch_range: choices.pick(&[0, 0, 16, 24, 60, 200]),
        raw_addresses: 1,
        ..Grants::default()
    };
    Request { target, state, grants, ..Request::default() }
}

/// The request that an input's header chooses, for the shader after it.
pub fn split(input: &[u8]) -> Request<'_> {
    let (header, bytes) = input.split_first_chunk::<HEADER_BYTES>().unwrap_or((&[0; _], &[]));
    let seed = u32::from_le_bytes(*header) >> 8;
    let all = [vec![header[0]], if seed == 0 { Vec::new() } else { noise(seed.into(), 64) }].concat();
    let choices = &mut Choices(&all);
    let mut request = Request { source: Source { bytes, ..Source::default() }, ..plain_request(choices) };
    request.grants.shared_bytes = choices.pick(&[0, 256, 1024]);
    request.grants.loop_rounds = choices.pick(&[0, 0, 5]);
    if choices.one_in(2) {
        request.state = pipeline_state(choices, request.state);
    }
    request.feedback = choices.one_in(5).then(|| &TABLES[choices.below(TABLES.len())]);
    request
}

pub fn pipeline_state(choices: &mut Choices, plain: State) -> State {
    use tess_mode::*;
    let mut mask = || u64::from(choices.bits()) << 32 | u64::from(choices.bits());
    State {
        varyings: mask(),
        fragment_varyings: mask(),
        patch_varyings: choices.bits(),
        flags: choices.bits() & state_flag::ALL,
        color_count: choices.up_to(8),
        half_color_targets: choices.pick(&[0, 0, 1, 0xff]),
        samples: choices.pick(&[0, 1, 4, 16]),
        patch_vertices: choices.pick(&[0, 0, 1, 3, 32]),
        clip_planes: choices.pick(&[0, 0, 1, 0x82, 0xff]),
        alpha_test: choices.up_to(15).saturating_sub(8),
        tess_modes: choices.pick(&[0, TRIANGLES, QUADS | FRACTIONAL_ODD, ISOLINES | POINTS, TRIANGLES | CLOCKWISE]),
        output_vertices: choices.pick(&[0, 0, 4]),
        ..plain
    }
}
