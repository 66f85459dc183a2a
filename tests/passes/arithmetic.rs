//! The rules, the facts about values and the expansions, against the evaluator.

use crate::bench::*;
use kshade::internals::ir::eval::evaluate;
use kshade::internals::ir::*;

const EDGES: [u32; 20] =
    [0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 255, 0xff00, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_fff0, !1, !0];

fn integer(random: &mut Random) -> u32 {
    if random.below(3) == 0 { random.word() >> random.below(32) } else { random.pick(&EDGES) }
}

/// A value, with what it must be in each lane by the evaluator alone.
#[derive(Clone, Copy)]
struct Tracked {
    value: Value,
    lanes: [u32; LANES as usize],
}

const ABSENT: Tracked = Tracked { value: Value::NONE, lanes: [0; _] };

fn apply(b: &mut Builder, op: Op, operands: [Tracked; 3]) -> Tracked {
    let [x, y, z] = std::array::from_fn(|index| if index < op.arity() as usize { operands[index] } else { ABSENT });
    let ty = b.program[if op == Op::Select { y } else { x }.value].ty();
    let lanes = std::array::from_fn(|lane| evaluate(op, ty, [x.lanes[lane], y.lanes[lane], z.lanes[lane]]));
    Tracked { value: b.ternary(op, x.value, y.value, z.value), lanes }
}

fn constant(b: &mut Builder, bits: u32) -> Tracked {
    Tracked { value: b.word(bits), lanes: [bits; _] }
}

fn tracked_input(b: &mut Builder, inputs: &[u32], row: u32) -> Tracked {
    Tracked { value: input(b, row), lanes: std::array::from_fn(|lane| inputs[(row * LANES) as usize + lane]) }
}

/// Builds random expressions of `ops` and outputs the last ones. Gives what came out and what should have.
fn expressions(seed: u64, ops: &[Op], exact: bool, number: fn(&mut Random) -> u32) -> (Report, Vec<u32>) {
    let mut random = Random::new(seed);
    let inputs: Vec<u32> = (0..2 * LANES).map(|_| number(&mut random)).collect();
    let mut expected = Vec::new();
    let report = check(capabilities(), &inputs, |b, _| {
        b.exact = exact;
        let mut words = vec![tracked_input(b, &inputs, 0), tracked_input(b, &inputs, 1)];
        let mut tests = vec![apply(b, Op::ULt, [words[0], words[1], ABSENT])];
        for row in 0..OUTPUTS {
            let recent = |random: &mut Random, all: &[Tracked]| random.pick(&all[all.len().saturating_sub(4)..]);
            let mut operands = [4, 2, 2].map(|odds| match random.below(odds) {
                0 => constant(b, number(&mut random)),
                _ => recent(&mut random, &words),
            });
            let op = random.pick(ops);
            if matches!(op, Op::And | Op::Or | Op::Xor | Op::Not | Op::Select) && random.below(2) == 0 {
                operands = [(); 3].map(|()| recent(&mut random, &tests));
            } else if op == Op::Select {
                operands[0] = recent(&mut random, &tests);
            } else if matches!(op, Op::And | Op::Or | Op::Xor | Op::Not) && ops.contains(&Op::FAdd) {
                operands = [recent(&mut random, &tests), tests[0], ABSENT];
            }
            let result = apply(b, op, operands);
            output(b, row, result.value);
            expected.extend(result.lanes);
            if b.program[result.value].ty() == Type::Bool { &mut tests } else { &mut words }.push(result);
            let known = b.known(result.value);
            let holds = |&bits: &u32| bits <= known.bound && bits.trailing_zeros() >= known.zeros.into();
            assert!(ops.contains(&Op::FAdd) || result.lanes.iter().all(holds), "seed {seed}: {op:?} is not {known:?}");
        }
    });
    (report, expected)
}

const LOGIC: [Op; 6] = [Op::And, Op::Or, Op::Xor, Op::Not, Op::Select, Op::Select];

#[test]
fn integer_rules_are_exact() {
    let all: Vec<Op> = Op::ALL[Op::IAdd as usize..=Op::FindMsb as usize].to_vec();
    for seed in 0..6000 {
        // A few ops at a time, so that the patterns of the rules come up.
        let mut random = Random::new(!seed);
        let ops: Vec<Op> =
            (0..6).map(|index| if index < 4 { random.pick(&all) } else { random.pick(&LOGIC) }).collect();
        let (report, expected) = expressions(seed, &ops, false, integer);
        assert_eq!(report.after, expected, "seed {seed}\n{}", report.listings);
    }
}

fn float_ops(seed: u64, among: &[Op]) -> Vec<Op> {
    let mut random = Random::new(!seed);
    let mut ops = vec![Op::FAdd, random.pick(&LOGIC), Op::Select];
    ops.extend((0..5).map(|_| random.pick(among)));
    ops
}

const PLAIN_FLOAT_OPS: [Op; 15] = {
    use Op::*;
    [FMul, FMad, FMulLegacy, FMin, FMax, FNeg, FNeg, FAbs, FSat, Floor, Trunc, FLt, FGe, FEq, FNe]
};

#[test]
fn exact_float_rules_honour_nan_and_infinity() {
    let number = |random: &mut Random| {
        random.pick(&[0.0, -0.0, 1.0, -1.0, 0.1, 3.0, 1e30, f32::INFINITY, -f32::INFINITY, f32::NAN]).to_bits()
    };
    for seed in 0..3000 {
        let (report, expected) = expressions(seed, &float_ops(seed, &PLAIN_FLOAT_OPS), true, number);
        let same = |(&x, &y): (&u32, &u32)| x == y || f32::from_bits(x).is_nan() && f32::from_bits(y).is_nan();
        assert!(report.after.iter().zip(&expected).all(same), "seed {seed}\n{}", report.listings);
    }
}

#[test]
fn loose_float_rules_hold_where_nothing_rounds() {
    let number = |random: &mut Random| random.pick(&[0.0f32, 0.0, 1.0, 1.0, -1.0, 0.5, -1.5, 2.0]).to_bits();
    for seed in 0..3000 {
        let (report, expected) = expressions(seed, &float_ops(seed, &PLAIN_FLOAT_OPS), false, number);
        let is_close = |(&x, &y): (&u32, &u32)| {
            x == y
                || y != 1 && x != 1 && (f32::from_bits(x) - f32::from_bits(y)).abs() <= f32::from_bits(y).abs() * 1e-5
        };
        assert!(report.after.iter().zip(&expected).all(is_close), "seed {seed}\n{}", report.listings);
    }
}

#[test]
fn rules_shorten_the_usual_idioms() {
    let inputs = [0.25f32.to_bits(); 2 * LANES as usize];
    let alu = |build: fn(&mut Builder, Value, Value) -> Value| {
        let report = check(capabilities(), &inputs, |b, _| {
            let (x, y) = (uniform(b, 0), uniform(b, 1));
            let value = build(b, x, y);
            output(b, 0, value);
        });
        let ops = report.live.iter().map(|(inst, _)| inst.op);
        ops.filter(|op| op.is(Traits::ALU) && *op != Op::Shl).collect::<Vec<_>>()
    };
    let clamp = |b: &mut Builder, x, _| {
        let raised = b.with_float(Op::FMax, x, 0.0);
        b.with_float(Op::FMin, raised, 1.0)
    };
    assert_eq!(alu(clamp), [Op::FSat]);
    let inverse_length = |b: &mut Builder, x, _| {
        let root = b.unary(Op::Sqrt, x);
        b.unary(Op::Rcp, root)
    };
    assert_eq!(alu(inverse_length), [Op::Rsq]);
    let masks = |b: &mut Builder, x, y| {
        let [first, second] = [b.flt(x, y), b.ieq(x, y)].map(|test| b.select_words(test, !0, 0));
        let both = b.and(first, second);
        let test = b.with_word(Op::INe, both, 0);
        b.select(test, x, y)
    };
    assert_eq!(alu(masks), [Op::FLt, Op::IEq, Op::And, Op::Select]);
    let clamped_twice = |b: &mut Builder, x, _| {
        let low = b.with_word(Op::URem, x, 8);
        b.clamp_index(low, 8)
    };
    assert_eq!(alu(clamped_twice), [Op::And]);
}

const EXPANDED: [Op; 26] = {
    use Op::*;
    [
        UDiv,
        URem,
        IDiv,
        IRem,
        UMulHigh,
        IMulHigh,
        IAbs,
        UBitField,
        IBitField,
        BitCount,
        BitReverse,
        FindLsb,
        FindMsb,
        Sin,
        Cos,
        Sqrt,
        FMulLegacy,
        FSat,
        Fract,
        Ceil,
        Trunc,
        RoundEven,
        Ldexp,
        FrexpMantissa,
        FrexpExponent,
        FMad,
    ]
};

/// Runs `op` as it is and expanded. With `fixed`, the operands after the first are constants.
fn expand(op: Op, lacks_all: bool, inputs: &[u32], fixed: bool, first_mask: u32) -> Report {
    let missing = OpSet::of(&[op]).union(if lacks_all { OpSet::of(&EXPANDED) } else { OpSet::EMPTY });
    let build = |b: &mut Builder, _: &mut Flow| {
        for row in 0..OUTPUTS {
            let mut operands = [0, 1, 2].map(|place| match row * 3 + place {
                _ if place >= op.arity() => Value::NONE,
                row if fixed && place > 0 => b.word(inputs[(row * LANES) as usize]),
                row => input(b, row),
            });
            operands[0] = b.with_word(Op::And, operands[0], first_mask);
            let value = b.ternary(op, operands[0], operands[1], operands[2]);
            output(b, row, value);
        }
    };
    optimize(Capabilities { missing, ..capabilities() }, inputs, build, |_| {})
}

#[test]
fn integer_expansions_are_exact() {
    for op in EXPANDED.into_iter().take_while(|&op| op != Op::Sin).chain([Op::HalfBitsToF]) {
        for seed in 0..48 {
            let mut random = Random::new(seed);
            let mut number =
                || if random.below(2) == 0 { integer(&mut random) } else { integer(&mut random).wrapping_neg() };
            let inputs: Vec<u32> = (0..OUTPUTS * 3 * LANES).map(|_| number()).collect();
            let report =
                expand(op, seed & 1 != 0, &inputs, seed & 2 != 0, [!0, 0x3ff, !0, !0 >> 1][seed as usize / 4 % 4]);
            let is_nan = |bits| op == Op::HalfBitsToF && f32::from_bits(bits).is_nan();
            for (&before, &after) in report.before.iter().zip(&report.after) {
                assert!(
                    before == after || is_nan(before) && is_nan(after),
                    "{op:?}, seed {seed}: {before:#x} {after:#x}"
                );
            }
        }
    }
}

#[test]
fn float_expansions_agree_with_the_evaluator() {
    let special = [0.0, 0.5, 1.5, 2.5, 1e-9, 65504.0, 65520.0, 6e-8, 6.1e-5, 8388609.0, 1e30];
    for op in EXPANDED.into_iter().skip_while(|&op| op != Op::Sin).chain([Op::SinTurns, Op::CosTurns, Op::FToHalfBits])
    {
        let is_angle = matches!(op, Op::Sin | Op::Cos | Op::SinTurns | Op::CosTurns);
        for seed in 0..8 {
            let mut random = Random::new(seed);
            let mut number = |index: u32| match random.below(2) {
                _ if op == Op::Ldexp && index / LANES % 3 == 1 => random.below(400).wrapping_sub(200),
                _ if is_angle || op == Op::FMad => (random.below(2000) as f32 / 256.0 - 4.0).to_bits(),
                0 => random.pick::<f32>(&special).to_bits() | random.below(2) << 31,
                _ => random.word() & 0x807f_ffff | (100 + random.below(50)) << 23,
            };
            let inputs: Vec<u32> = (0..OUTPUTS * 3 * LANES).map(&mut number).collect();
            let report = expand(op, seed & 1 != 0 && !is_angle, &inputs, false, !0);
            for (&before, &after) in report.before.iter().zip(&report.after) {
                let (x, y) = (f32::from_bits(before), f32::from_bits(after));
                let is_close = is_angle && (x - y).abs() < 1e-5 || op == Op::Sqrt && (x - y).abs() <= x * 1e-6;
                assert!(before == after || is_close, "{op:?}, seed {seed}: {before:#x} {after:#x}");
            }
        }
    }
}
