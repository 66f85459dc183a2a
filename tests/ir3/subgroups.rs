//! Subgroups on a6xx, in single waves and in double ones.

use super::*;
use kshade::ErrorCode;
use kshade::api::State;
use kshade::internals::sim::case::Stage;

const A630: [Engine; 1] = [Engine::Chip(Target::A630)];
const SIZES: [u32; 2] = [64, 128];

fn compiled(target: Target, wave_size: u32, shader: &Shader) -> Result<Binary, kshade::Error> {
    let bytes = shader.case.source_bytes().unwrap();
    let (source, state) = (Source { bytes: &bytes, ..Source::default() }, State { wave_size, ..State::default() });
    kshade::host::compile(&Request { target, source, state, ..Request::default() })
}

fn code_for(result: &str) -> String {
    listing_of(&compiled(Target::A630, 0, &lanes::per_lane(result)).unwrap())
}

#[test]
fn votes_and_ballots() {
    SIZES.into_iter().for_each(|size| lanes::check_votes_and_ballots(&A630, size));
}

#[test]
fn shuffles_read_zero_from_an_inactive_lane() {
    SIZES.into_iter().for_each(|size| lanes::check_shuffles(&A630, size));
}

#[test]
fn reductions_and_scans() {
    SIZES.into_iter().for_each(|size| lanes::check_reductions(&A630, size));
}

#[test]
fn a_distance_that_all_lanes_share_takes_one_shuffle_and_no_loop() {
    for (operation, mode) in [("Xor", "shfl.xor"), ("Up", "shfl.rup"), ("Down", "shfl.rdown")] {
        let code = code_for(&format!("GroupNonUniformShuffle{operation} %uint #3 %x %five"));
        assert_eq!(["shfl", mode, "#-"].map(|part| count(&code, part)), [1, 1, 0], "{code}");
    }
}

#[test]
fn a_reduction_of_full_waves_is_six_shuffles() {
    let shader = lanes::in_full_waves("GroupNonUniformIAdd %uint #3 Reduce %x");
    let code = listing_of(&compiled(Target::A630, 0, &shader).unwrap());
    assert_eq!(["shfl.xor", "movmsk", "br"].map(|part| count(&code, part)), [6, 0, 0], "{code}");
}

#[test]
fn one_instruction_gives_all_words_of_a_ballot() {
    let code = code_for("GroupNonUniformBallotBitCount %uint #3 Reduce (GroupNonUniformBallot %uvec4 #3 #true)");
    assert_eq!(["movmsk", "getone"].map(|part| code.matches(part).count()), [1, 0], "{code}");
}

#[test]
fn the_wave_is_the_subgroup() {
    let shader = lanes::per_lane("GroupNonUniformShuffleXor %uint #3 %x #1");
    assert_eq!(SIZES.map(|size| compiled(Target::A630, size, &shader).unwrap().result.summary.wave_size), SIZES);
    assert_eq!(compiled(Target::A530, 128, &shader).unwrap_err().code, ErrorCode::InvalidRequest);
}

#[test]
fn what_turnip_does_not_offer_is_refused() {
    let in_compute = lanes::per_lane("GroupNonUniformShuffleXor %uint #3 %x #1");
    let body = "Capability GroupNonUniformShuffle; Store %out (GroupNonUniformShuffleXor %uvec4 #3 %a #1)";
    let in_vertex = shaders::shader(Stage::Vert, &shaders::with_attributes("%uint", "", body));
    for (target, shader) in [(Target::A530, in_compute), (Target::A630, in_vertex)] {
        let error = compiled(target, 0, &shader).unwrap_err();
        assert!(error.code == ErrorCode::Unsupported && error.cause.contains("the chip has no"), "{error}");
    }
}
