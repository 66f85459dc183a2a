//! The subgroup operators. A tree cannot know which lanes share a wave, so each checks its instruction against another
//! way to the same value. It gives its first operand if they agree, and spoils it if not.

use super::operators::{Need, Operator};
use super::typed::{Integer, OTHER_INTEGERS, WORD};

const LARGEST_WAVE: u32 = 64;
const VERDICT: &str = "ReturnValue (Select %uint $agrees $0 (Not %uint $0))";

pub fn operators() -> impl Iterator<Item = Operator> {
    let integers = || OTHER_INTEGERS.into_iter().chain([WORD, WORD]);
    let combining = integers().flat_map(of_integers).chain(of_floats()).chain(of_booleans());
    combining.flat_map(Combination::operators).chain(integers().flat_map(moves))
}

fn needs(ty: &str) -> Vec<Need> {
    match ty {
        "%double" => vec![Need::Subgroups, Need::Doubles],
        "%uint" | "%float" | "%bool" => vec![Need::Subgroups],
        _ => vec![Need::Subgroups, Need::OtherWidths],
    }
}

/// Each is given `$x`, and must give that of lane `$source`. `$first` is the same in all lanes.
const MOVES: [(&str, &str); 12] = [
    ("Shuffle @ #3 $x $source", "BitwiseAnd %uint $1 #31"),
    ("Shuffle @ #3 $x $source", "BitwiseXor %uint $id (BitwiseAnd %uint $1 #7)"),
    ("Broadcast @ #3 $x $source", "BitwiseAnd %uint $first #7"),
    ("ShuffleXor @ #3 $x #1", "BitwiseXor %uint $id #1"),
    ("ShuffleXor @ #3 $x #8", "BitwiseXor %uint $id #8"),
    ("ShuffleXor @ #3 $x #21", "BitwiseXor %uint $id #21"),
    ("ShuffleUp @ #3 $x #3", "ISub %uint $id #3"),
    ("ShuffleDown @ #3 $x #1", "IAdd %uint $id #1"),
    ("RotateKHR @ #3 $x #5 #16", "BitFieldInsert %uint $id (IAdd %uint $id #5) #0 #4"),
    ("QuadSwap @ #3 $x #1", "BitwiseXor %uint $id #2"),
    ("QuadBroadcast @ #3 $x #3", "BitwiseOr %uint $id #3"),
    ("QuadBroadcast @ #3 $x (BitwiseAnd %uint $first #3)", "BitFieldInsert %uint $id $first #0 #2"),
];

/// A lane's value is a function of its number, so that the reader can work it out too.
fn moves(ty: Integer) -> [Operator; MOVES.len()] {
    let value = |lane: &str| {
        let word = |factor: u32| format!("(IMul %uint (IAdd %uint {lane} $first) #{factor})");
        ty.of(&word(0x9e37_79b9), &word(0x85eb_ca6b))
    };
    MOVES.map(|(instruction, source)| {
        let body = format!(
            "$id = Load %uint %subgroup_lane; $first = GroupNonUniformBroadcastFirst %uint #3 $0; $source = {source}
            $x = {}; $moved = GroupNonUniform{}
            $is_active = GroupNonUniformBallotBitExtract %bool #3 (GroupNonUniformBallot %uvec4 #3 #true) $source
            $is_there = LogicalAnd %bool $is_active (ULessThan %bool $source (Load %uint %subgroup_size))
            $agrees = LogicalOr %bool (LogicalNot %bool $is_there) (IEqual %bool $moved ({})); {VERDICT}",
            value("$id"),
            instruction.replace('@', ty.name),
            value("$source")
        );
        Operator::function(&needs(ty.name), "www", body, |[a, ..]| a)
    })
}

/// One way to combine the values of one type.
struct Combination {
    ty: &'static str,
    /// The end of the group instruction's name.
    name: &'static str,
    /// The instruction for two values, without them.
    plain: String,
    identity: String,
    /// The instruction that makes a value of the operands.
    value: String,
    equal: &'static str,
}

/// The instruction of the same name, or that of the extended set.
fn plain(name: &str, ty: &str) -> String {
    if name.ends_with("Min") || name.ends_with("Max") {
        format!("ExtInst {ty} %glsl {name}")
    } else {
        format!("{name} {ty}")
    }
}

fn of_integers(ty: Integer) -> impl Iterator<Item = Combination> {
    let (ones, sign) = (ty.mask(), 1 << (ty.bits - 1));
    let ways = [("IAdd", 0), ("IMul", 1), ("SMin", sign - 1), ("SMax", sign), ("UMin", ones), ("UMax", 0)];
    ways.into_iter().chain([("BitwiseAnd", ones), ("BitwiseOr", 0), ("BitwiseXor", 0)]).map(move |(name, identity)| {
        Combination {
            ty: ty.name,
            name,
            plain: plain(name, ty.name),
            identity: ty.constant(identity),
            // A product of even numbers would soon be zero.
            value: ty.of(if name == "IMul" { "(BitwiseOr %uint $1 #1)" } else { "$1" }, "$0"),
            equal: "IEqual",
        }
    })
}

/// The values are small integers, or for a product 1 and -1, so that no order rounds.
fn of_floats() -> impl Iterator<Item = Combination> {
    let ways = [("FAdd", 0f32), ("FMul", 1.0), ("FMin", f32::INFINITY), ("FMax", f32::NEG_INFINITY)];
    ["%half", "%float", "%float", "%double"].into_iter().flat_map(move |ty| {
        ways.map(|(name, identity)| {
            let (word, shift) =
                (format!("(Constant %float {})", identity.to_bits()), if name == "FMul" { 31 } else { 28 });
            Combination {
                ty,
                name,
                plain: plain(name, ty),
                identity: if ty == "%float" { word } else { format!("(FConvert {ty} {word})") },
                value: format!("ConvertSToF {ty} (BitwiseOr %uint (ShiftRightArithmetic %uint $1 #{shift}) #1)"),
                equal: "FOrdEqual",
            }
        })
    })
}

fn of_booleans() -> [Combination; 3] {
    let ways = [
        ("LogicalAnd", "LogicalAnd", true),
        ("LogicalOr", "LogicalOr", false),
        ("LogicalXor", "LogicalNotEqual", false),
    ];
    ways.map(|(name, opcode, identity)| Combination {
        ty: "%bool",
        name,
        plain: plain(opcode, "%bool"),
        identity: format!("#{identity}"),
        value: format!("{} %bool (BitwiseAnd %uint $1 #7) #0", if identity { "INotEqual" } else { "IEqual" }),
        equal: "LogicalEqual",
    })
}

impl Combination {
    /// The lanes leave a loop in turn, each having combined those of its cluster that left before it. That gives both
    /// scans, and a reduction is the inclusive scan of the cluster's last lane.
    fn operators(self) -> impl Iterator<Item = Operator> {
        let Self { ty, name, plain, identity, value, equal } = self;
        let whole = ["InclusiveScan", "ExclusiveScan", "Reduce"].map(|form| (form, LARGEST_WAVE));
        whole.into_iter().chain([2, 8, 32].map(|cluster| ("ClusteredReduce", cluster))).map(move |(form, cluster)| {
            let size = if cluster == LARGEST_WAVE { String::new() } else { format!("#{cluster}") };
            let expected = match form {
                "InclusiveScan" => "$after".into(),
                "ExclusiveScan" => "$before".into(),
                _ => format!("(GroupNonUniformShuffle {ty} #3 $after (GroupNonUniformUMax %uint #3 {form} $id {size}))"),
            };
            let body = format!(
                "$id = Load %uint %subgroup_lane; $x = {value}; $identity = CopyObject {ty} {identity}; Branch $turn
                $turn = Label; $before = Phi {ty} $identity $start $after $wait
                $distance = BitwiseXor %uint $id (GroupNonUniformBroadcastFirst %uint #3 $id)
                $more = {plain} $before (GroupNonUniformBroadcastFirst {ty} #3 $x)
                $after = Select {ty} (ULessThan %bool $distance #{cluster}) $more $before
                LoopMerge $leave $wait 0; BranchConditional (IEqual %bool $distance #0) $leave $wait
                $wait = Label; Branch $turn
                $leave = Label; $agrees = {equal} %bool (GroupNonUniform{name} {ty} #3 {form} $x {size}) {expected}; {VERDICT}"
            );
            Operator::function(&needs(ty), "www", body, |[a, ..]| a)
        })
    }
}
