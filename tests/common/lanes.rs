//! Subgroup operations for the families that build them from little: what each must give, in a workgroup whose last wave
//! is not full, with all lanes active and with some left out.

use crate::common::Shader;
use crate::shaders::{WORDS, dispatch, shader, word};
use kshade::api::State;
use kshade::internals::sim::case::Stage;
use kshade::internals::sim::check::Engine;

const CAPABILITIES: &str =
    "Capability GroupNonUniformVote; Capability GroupNonUniformBallot; Capability GroupNonUniformQuad
    Capability GroupNonUniformShuffle; Capability GroupNonUniformShuffleRelative; Capability GroupNonUniformArithmetic
    Capability GroupNonUniformClustered; Capability GroupNonUniformRotateKHR; Extension \"SPV_KHR_subgroup_rotate\"";
const WIDTH: u32 = 25;
const THREADS: u32 = WIDTH * 3 * 2;

/// What one lane sees: its number, and `%x` of each lane of its wave that is active.
pub struct Wave {
    pub lane: u32,
    pub values: Vec<Option<u32>>,
}

impl Wave {
    /// An inactive lane reads as zero, where no earlier shuffle has left another value.
    pub fn at(&self, lane: u32) -> u32 {
        self.values[lane as usize % self.values.len()].unwrap_or(0)
    }

    fn active(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(&self.values).filter_map(|(lane, value)| Some((lane, (*value)?)))
    }
}

/// Each lane whose word `%x` is not zero replaces it with `result`. `%five` is a uniform that is no constant.
pub fn per_lane(result: &str) -> Shader {
    let own = word("(Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex]))");
    let body = format!(
        "{WORDS}; ExecutionMode %main LocalSize {WIDTH} 3 2; {CAPABILITIES}
        %lane = Load %uint (Variable Input*%uint Input [BuiltIn SubgroupLocalInvocationId]); %own = CopyObject StorageBuffer*%uint {own}
        %five = IAdd %uint #4 (CompositeExtract %uint (Load %uvec3 (Variable Input*%uvec3 Input [BuiltIn NumWorkgroups])) 0)
        %x = Load %uint %own; %is_active = INotEqual %bool %x #0; SelectionMerge %end 0; BranchConditional %is_active %active %end
        active: Store %own ({result}); Branch %end; end:"
    );
    shader(Stage::Comp, &body)
}

/// A lane for which `expected` gives nothing may get anything.
#[track_caller]
pub fn check(engines: &[Engine], wave_size: u32, result: &str, expected: impl Fn(&Wave) -> Option<u32>) {
    println!("{result}");
    let mut shader = per_lane(result).state(State { wave_size, ..State::default() });
    for left_out in [0, 0b100_0100_0011] {
        let before =
            Vec::from_iter((1..=THREADS).map(|at| at.wrapping_mul(0x9e37_79b9) * (!left_out >> ((at - 1) % 11) & 1)));
        let after = (0..THREADS).map(|thread| {
            let (first, lane) = (thread - thread % wave_size, thread % wave_size);
            let value = |at: u32| before.get(at as usize).copied().filter(|&value| value != 0);
            let wave = Wave { lane, values: (first..first + wave_size).map(value).collect() };
            if value(thread).is_some() { expected(&wave) } else { Some(0) }
        });
        let mut run = dispatch(&before, []);
        run["expect"]["buffers"]["0.0"]["words"] = after.collect();
        shader = shader.run(run);
    }
    shader.check_on(engines);
}

pub fn check_votes_and_ballots(engines: &[Engine], wave_size: u32) {
    let check =
        |result: &str, expected: fn(&Wave) -> u32| check(engines, wave_size, result, |wave| Some(expected(wave)));
    let is_rare = "(ULessThan %bool %x #200000000)";
    check(&format!("Select %uint (GroupNonUniformAny %bool #3 {is_rare}) #1 #0"), |wave| {
        wave.active().any(|(_, x)| x < 200_000_000).into()
    });
    check(&format!("Select %uint (GroupNonUniformAll %bool #3 (LogicalNot %bool {is_rare})) #1 #0"), |wave| {
        wave.active().all(|(_, x)| x >= 200_000_000).into()
    });
    check("Select %uint (GroupNonUniformElect %bool #3) #1 #0", |wave| {
        (wave.active().next().unwrap().0 == wave.lane).into()
    });
    check("GroupNonUniformBroadcastFirst %uint #3 %x", |wave| wave.active().next().unwrap().1);
    let ballot = "(GroupNonUniformBallot %uvec4 #3 (SLessThan %bool %x #0))";
    check(&format!("VectorExtractDynamic %uint {ballot} (BitwiseAnd %uint %lane #3)"), |wave| {
        (wave.active().map(|(lane, x)| u128::from(x >> 31) << lane).sum::<u128>() >> (wave.lane % 4 * 32)) as u32
    });
    check("GroupNonUniformBallotBitCount %uint #3 Reduce (GroupNonUniformBallot %uvec4 #3 #true)", |wave| {
        wave.active().count() as u32
    });
}

pub fn check_shuffles(engines: &[Engine], wave_size: u32) {
    let check = |result: &str, source: &dyn Fn(u32) -> u32| {
        check(engines, wave_size, &format!("GroupNonUniform{result}"), |wave| {
            // Tesla reads the workgroup's last lane for one beyond it.
            let last = wave.active().last().unwrap().0;
            Some(source(wave.lane)).filter(|&lane| lane <= last).map(|lane| wave.at(lane))
        });
    };
    check("Shuffle %uint #3 %x (UMod %uint (IMul %uint %lane #7) #19)", &|lane| lane * 7 % 19);
    check("Broadcast %uint #3 %x %five", &|_| 5);
    check("Broadcast %uint #3 %x #6", &|_| 6);
    check("ShuffleXor %uint #3 %x #17", &|lane| lane ^ 17);
    check("ShuffleXor %uint #3 %x %five", &|lane| lane ^ 5);
    check("ShuffleUp %uint #3 %x %five", &|lane| lane.wrapping_sub(5));
    check("ShuffleDown %uint #3 %x #2", &|lane| lane + 2);
    check("RotateKHR %uint #3 %x #9", &|lane| (lane + 9) % wave_size);
    check("RotateKHR %uint #3 %x %five", &|lane| (lane + 5) % wave_size);
    check("RotateKHR %uint #3 %x #3 #8", &|lane| lane & !7 | (lane + 3) & 7);
    check("QuadBroadcast %uint #3 %x #2", &|lane| lane & !3 | 2);
    check("QuadSwap %uint #3 %x #2", &|lane| lane ^ 3);
}

/// The operands of a reduction or a scan, and whether another lane counts for this one.
type Combination = (&'static str, fn(u32, u32) -> bool);

const COMBINATIONS: [Combination; 4] = [
    ("Reduce %x", |_, _| true),
    ("ClusteredReduce %x #8", |other, own| other / 8 == own / 8),
    ("InclusiveScan %x", |other, own| other <= own),
    ("ExclusiveScan %x", |other, own| other < own),
];

pub fn check_reductions(engines: &[Engine], wave_size: u32) {
    for (mode, counts) in COMBINATIONS {
        check(engines, wave_size, &format!("GroupNonUniformIAdd %uint #3 {mode}"), |wave| {
            Some(wave.active().filter(|&(lane, _)| counts(lane, wave.lane)).fold(0, |sum, (_, x)| x.wrapping_add(sum)))
        });
    }
    check_reductions_of_full_waves(engines, wave_size);
}

/// Each of 128 lanes replaces its word `%x` with `result`, outside all control flow.
pub fn in_full_waves(result: &str) -> Shader {
    let own = word("(Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex]))");
    let body = format!(
        "{WORDS}; ExecutionMode %main LocalSize 64 2 1; {CAPABILITIES}; %own = CopyObject StorageBuffer*%uint {own}
        %x = Load %uint %own; Store %own ({result})"
    );
    shader(Stage::Comp, &body)
}

fn check_reductions_of_full_waves(engines: &[Engine], wave_size: u32) {
    let before = Vec::from_iter((1..=128u32).map(|at| at.wrapping_mul(0x9e37_79b9) >> 8));
    for (mode, counts) in COMBINATIONS {
        let members =
            |own: u32| (0..128).filter(move |&other| other / wave_size == own / wave_size && counts(other, own));
        let values = |own| members(own).map(|other| before[other as usize]);
        let sums = Vec::from_iter((0..128).map(|own| values(own).sum::<u32>()));
        let least = Vec::from_iter((0..128).map(|own| values(own).min().unwrap_or(u32::MAX)));
        for (operation, after) in [("IAdd", sums), ("UMin", least)] {
            let shader = in_full_waves(&format!("GroupNonUniform{operation} %uint #3 {mode}"));
            shader.state(State { wave_size, ..State::default() }).run(dispatch(&before, after)).check_on(engines);
        }
    }
}
