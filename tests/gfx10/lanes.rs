//! Shuffles, reductions and scans, against the same operations done lane by lane here. The simulator poisons every
//! register that the shader has not written, so a stale read shows as a wrong value.

use super::*;
use half::f16;
use kshade::api::State;
use kshade::internals::sim::case::Stage;
use shaders::{WORDS, coloured, dispatch, fragment, module, on_words, pixel, scalars, shader, word};

const CAPABILITIES: &str = r#"Capability GroupNonUniformArithmetic; Capability GroupNonUniformClustered
    Capability GroupNonUniformShuffle; Capability GroupNonUniformShuffleRelative; Capability GroupNonUniformQuad
    Capability GroupNonUniformBallot; Capability GroupNonUniformRotateKHR; Extension "SPV_KHR_subgroup_rotate"
    Capability Int64; Capability Float64; Capability Int16; Capability Float16
    %ulong = TypeInt 64 0; %double = TypeFloat 64; %ushort = TypeInt 16 0; %half = TypeFloat 16
    %lane = Load %uint (Variable Input*%uint Input [BuiltIn SubgroupLocalInvocationId] [Flat])"#;

/// Which lanes of a workgroup run the operation: those of `size` whose bit in `pattern` is set, modulo 32.
#[derive(Clone, Copy, Debug)]
struct Group {
    size: u32,
    pattern: u32,
}

const FULL: Group = Group { size: 64, pattern: u32::MAX };
/// Leaves out the first and the last lane of some rows.
const DIVERGENT: Group = Group { size: 64, pattern: 0x5b6e_7d9a };
const GROUPS: [Group; 3] = [FULL, DIVERGENT, Group { size: 50, pattern: u32::MAX }];

/// The value of each lane of a wave, if it is active.
type Wave = [Option<u64>];

/// Each active lane replaces its 64 bits in the buffer, which are `%wide` and whose low word is `%x`, with `result`.
fn body(group: Group, result: &str) -> String {
    let (Group { size, pattern }, [low, high]) = (group, ["%at", "(IAdd %uint %at #1)"].map(word));
    let capabilities = CAPABILITIES.replace("[Flat]", "");
    let is_active = match pattern {
        u32::MAX => "#true".into(),
        _ => format!("(INotEqual %bool (BitFieldUExtract %uint #{pattern} (BitwiseAnd %uint %lane #31) #1) #0)"),
    };
    format!(
        "{WORDS}; {capabilities}; ExecutionMode %main LocalSize {size} 1 1
        %at = IMul %uint (Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])) #2
        SelectionMerge %end 0; BranchConditional {is_active} %active %end
        active: %x = Load %uint {low}; %wide = Bitcast %ulong (CompositeConstruct %uvec2 %x (Load %uint {high}))
        %result = Bitcast %uvec2 {result}
        Store {low} (CompositeExtract %uint %result 0); Store {high} (CompositeExtract %uint %result 1)
        Branch %end; end:"
    )
}

/// `reference` gets a wave and the number of a lane in it.
#[track_caller]
fn check(result: &str, input: impl Fn(u64) -> u64, reference: impl Fn(&Wave, usize) -> u64) {
    let words = |values: &[u64]| Vec::from_iter(values.iter().flat_map(|&value| [value as u32, (value >> 32) as u32]));
    let before = Vec::from_iter((0..64).map(input));
    for (group, wave_size) in GROUPS.into_iter().flat_map(|group| [(group, 32), (group, 64)]) {
        let is_active = |lane: u32| lane < group.size && group.pattern >> (lane % 32) & 1 != 0;
        let lanes = Vec::from_iter((0..).zip(&before).map(|(lane, &value)| is_active(lane).then_some(value)));
        let of_wave = |wave| Vec::from_iter((0..wave_size as usize).map(|lane| reference(wave, lane)));
        let results = lanes.chunks(wave_size as usize).flat_map(of_wave).zip(0..);
        let after =
            Vec::from_iter(results.map(|(new, lane)| if is_active(lane) { new } else { before[lane as usize] }));
        println!("{result} in {group:?}");
        let mut shader = shader(Stage::Comp, &body(group, result)).state(State { wave_size, ..State::default() });
        // The least that will do, so that the whole-wave registers spill.
        shader.options.grants.registers = if group.size == 50 { 1 } else { 0 };
        shader.run(dispatch(words(&before), words(&after))).check_on(&BOTH);
    }
}

/// Odd, so that no product vanishes.
fn scrambled(lane: u64) -> u64 {
    (lane + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1
}

/// `operation` gives `%x` of the lane that `source` names, given the lane and the wave's size.
#[track_caller]
fn check_move(operation: &str, source: impl Fn(usize, usize) -> usize) {
    let low_word = |wave: &Wave, lane| wave[source(lane, wave.len()) % wave.len()].unwrap_or(0) & u64::from(u32::MAX);
    check(&format!("(UConvert %ulong (GroupNonUniform{operation}))"), scrambled, low_word);
}

#[test]
fn a_shuffle_reaches_every_lane_and_reads_zero_in_an_inactive_one() {
    check_move("Shuffle %uint #3 %x (IAdd %uint (IMul %uint %lane #13) #7)", |lane, _| lane * 13 + 7);
    for bits in [1, 3, 6, 15, 16, 27, 32, 45] {
        check_move(&format!("ShuffleXor %uint #3 %x #{bits}"), |lane, _| lane ^ bits);
    }
}

#[test]
fn a_broadcast_from_an_inactive_lane_is_zero() {
    for lane in [0, 1, 31] {
        check_move(&format!("Broadcast %uint #3 %x #{lane}"), |_, _| lane);
    }
    let size = "(Load %uint (Variable Input*%uint Input [BuiltIn SubgroupSize]))";
    let group = "(CompositeExtract %uint (Load %uvec3 (Variable Input*%uvec3 Input [BuiltIn WorkgroupId])) 0)";
    check_move(&format!("Broadcast %uint #3 %x (ISub %uint (IAdd %uint {size} {group}) #2)"), |_, size| size - 2);
}

#[test]
fn rotations_go_round_their_clusters() {
    check_move("RotateKHR %uint #3 %x #5", |lane, _| lane + 5);
    for (by, cluster) in [(1, 2), (3, 4), (7, 8), (5, 16), (19, 32)] {
        check_move(&format!("RotateKHR %uint #3 %x #{by} #{cluster}"), |lane, _| {
            lane / cluster * cluster + (lane + by) % cluster
        });
    }
}

#[test]
fn quads() {
    check_move("QuadBroadcast %uint #3 %x #2", |lane, _| lane & !3 | 2);
    for direction in 0..3 {
        check_move(&format!("QuadSwap %uint #3 %x #{direction}"), |lane, _| lane ^ (direction + 1));
    }
}

/// Checks the reduction, two clustered ones and both scans of `name`, on `ty` of `bits` bits.
#[track_caller]
fn check_combining(
    name: &str,
    (ty, bits): (&str, u32),
    identity: u64,
    input: impl Fn(u64) -> u64,
    combine: impl Fn(u64, u64) -> u64,
) {
    let mask = u64::MAX >> (64 - bits);
    let integer = ["%ushort", "%uint", "%ulong"][bits as usize / 32];
    let resize = |ty, value: &str| format!("({} {ty} {value})", if bits == 64 { "CopyObject" } else { "UConvert" });
    let operand = format!("(Bitcast {ty} {})", resize(integer, "%wide"));
    type Lanes = fn(usize) -> std::ops::Range<usize>;
    let forms: [(_, _, Lanes); 5] = [
        ("Reduce", "", |_| 0..64),
        ("ClusteredReduce", "#4", |lane| lane & !3..(lane | 3) + 1),
        ("ClusteredReduce", "#32", |lane| lane & !31..(lane | 31) + 1),
        ("InclusiveScan", "", |lane| 0..lane + 1),
        ("ExclusiveScan", "", |lane| 0..lane),
    ];
    for (form, cluster, lanes) in forms {
        let result = format!("(Bitcast {integer} (GroupNonUniform{name} {ty} #3 {form} {operand} {cluster}))");
        check(&resize("%ulong", &result), &input, |wave, lane| {
            let values = lanes(lane).filter_map(|lane| *wave.get(lane)?);
            values.fold(identity, |all, value| combine(all, value & mask) & mask) & mask
        });
    }
}

#[test]
fn integers_combine_at_each_width() {
    for ty @ (_, bits) in [("%ushort", 16), ("%uint", 32), ("%ulong", 64)] {
        let signed = |value: &u64| (value << (64 - bits)) as i64;
        check_combining("IAdd", ty, 0, scrambled, u64::wrapping_add);
        check_combining("IMul", ty, 1, scrambled, u64::wrapping_mul);
        check_combining("UMax", ty, 0, scrambled, u64::max);
        check_combining("SMin", ty, u64::MAX >> (65 - bits), scrambled, |a, b| std::cmp::min_by_key(a, b, signed));
        check_combining("BitwiseAnd", ty, u64::MAX, |lane| !(1 << (lane * 7 % 64)), |a, b| a & b);
    }
}

#[test]
fn floats_combine_at_each_width() {
    type Codec = (fn(f64) -> u64, fn(u64) -> f64);
    let types: [(_, Codec); 3] = [
        (("%half", 16), (|x| f16::from_f64(x).to_bits().into(), |bits| f16::from_bits(bits as u16).into())),
        (("%float", 32), (|x| (x as f32).to_bits().into(), |bits| f32::from_bits(bits as u32).into())),
        (("%double", 64), (f64::to_bits, f64::from_bits)),
    ];
    for (ty, (encode, decode)) in types {
        // Small enough that no order of the sum rounds.
        let input = |lane| encode((lane * 11 % 23) as f64 + 0.5);
        check_combining("FAdd", ty, 0, input, |a, b| encode(decode(a) + decode(b)));
        check_combining("FMin", ty, encode(f64::INFINITY), input, |a, b| encode(decode(a).min(decode(b))));
    }
}

#[test]
fn a_full_wave_needs_no_change_of_exec() {
    let listing = |group| {
        let module = module(Stage::Comp, &body(group, "(UConvert %ulong (GroupNonUniformIAdd %uint #3 Reduce %x))"));
        listing_of(&compile_validated(request(&module)).unwrap())
    };
    assert!(!listing(FULL).contains("exec"), "{}", listing(FULL));
    assert_eq!(count(&listing(DIVERGENT), "s_or_saveexec"), 1, "{}", listing(DIVERGENT));
}

#[test]
fn the_live_pixels_of_a_quad_combine() {
    // The pixel is at (2.5, 4.5), in the upper left of its quad.
    let body = format!(
        "{CAPABILITIES}; %column = CompositeExtract %float %at 0; %row = CompositeExtract %float %at 1
        Store %out (CompositeConstruct %vec4 (GroupNonUniformFAdd %float #3 Reduce %column)
            (GroupNonUniformFMax %float #3 ClusteredReduce %row #4) (GroupNonUniformFMul %float #3 ExclusiveScan %row)
            (GroupNonUniformShuffle %float #3 %row (IAdd %uint %lane #2)))"
    );
    let mut run = coloured(pixel([0.0; 4]), [12.0, 5.5, 1.0, 5.5]);
    run["builtins"]["FullyCoveredEXT"] = json!([1]);
    fragment(&body.replace("\n            ", " ")).run(run).check_on(&BOTH);
}

/// The driver puts two more pixels in lanes 1 and 2, which in a wave of 64 are in the other half.
#[test]
fn pixels_of_other_primitives_take_part() {
    let body = format!(
        "{CAPABILITIES}; %column = CompositeExtract %float %at 0
        %first = GroupNonUniformShuffle %float #3 %column (Select %uint (UGreaterThan %bool %lane #2) #1 %lane)
        %below = GroupNonUniformFAdd %float #3 ExclusiveScan %column
        Store %out (CompositeConstruct %vec4 %first %below (GroupNonUniformFMin %float #3 Reduce %column) #0.0)"
    );
    fragment(&body).run(coloured(pixel([0.0; 4]), [5.5, 10.0, 2.5, 0.0])).check_on(&BOTH);
}

#[test]
fn a_quad_operation_reads_helper_lanes() {
    let body = format!("{CAPABILITIES}; Store %out (GroupNonUniformQuadSwap %vec4 #3 %at #2)");
    fragment(&body).run(coloured(pixel([0.0; 4]), [3.5, 5.5, 0.25, 1.0])).check_on(&BOTH);
}

/// Whatever other vertices are in the wave, a lane can read itself, and the sum of ones is the count of the lanes.
#[test]
fn a_vertex_shader_shuffles_and_reduces() {
    let body = "%count = GroupNonUniformBallotBitCount %uint #3 Reduce (GroupNonUniformBallot %uvec4 #3 #true)
        %sum = GroupNonUniformIAdd %uint #3 Reduce (ExtInst %uint %glsl UMin (BitwiseOr %uint %x #1) #1)
        %own = GroupNonUniformShuffle %uint #3 %x (IAdd %uint %lane (ShiftLeftLogical %uint %y #6))
        Store %out (CompositeConstruct %uvec4 %own (ISub %uint %sum %count) #0 #0)";
    on_words(&CAPABILITIES.replace("[Flat]", ""), body).run(scalars(&[77, 3], [77, 0])).check_on(&BOTH);
}
