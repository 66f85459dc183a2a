//! Every float rule that may round otherwise, on NaN, infinities and zeros of both signs.
//!
//! Each operation is built on each shape of operand that a rule could look for. What it gives is compared with the
//! evaluator's result for the operands *as they were built*, so a step is judged by itself.

use crate::bench::capabilities;
use kshade::internals::arena::Context;
use kshade::internals::ir::eval::evaluate;
use kshade::internals::ir::*;

const SPECIAL: [f32; 9] = [f32::NAN, f32::INFINITY, -f32::INFINITY, 0.0, -0.0, 1.0, -1.0, 0.5, -3.0];
const CONSTANTS: [f32; 8] = [f32::NAN, f32::INFINITY, 0.0, -0.0, 1.0, -1.0, 0.5, 3.0];
const GUARDS: [Op; 7] = [Op::FMin, Op::FMax, Op::FSat, Op::FLt, Op::FGe, Op::FEq, Op::FNe];

/// The values of a program so far, for every pair of special inputs.
struct Rows(Vec<Vec<u32>>);

impl Rows {
    const PAIRS: usize = SPECIAL.len() * SPECIAL.len();

    fn of(&mut self, b: &Builder, value: Value) -> Vec<u32> {
        for inst in b.program.insts.iter().skip(self.0.len()) {
            let operand = |value: Value, pair: usize| self.0.get(value.0 as usize).map_or(0, |row| row[pair]);
            let row = (0..Self::PAIRS).map(|pair| match inst.op {
                Op::Const => inst.bits(),
                Op::Input => {
                    SPECIAL[[pair % SPECIAL.len(), pair / SPECIAL.len()][inst.io().component as usize]].to_bits()
                }
                op => evaluate(op, inst.ty(), inst.args.map(|value| operand(value, pair))),
            });
            self.0.push(row.collect());
        }
        self.0.get(value.0 as usize).cloned().unwrap_or(vec![0; Self::PAIRS])
    }

    /// Builds one operation, and checks its value and what is known of it.
    fn step(&mut self, b: &mut Builder, op: Op, operands: [Value; 3]) -> Value {
        let result = b.ternary(op, operands[0], operands[1], operands[2]);
        let (rows, got, known) = (operands.map(|value| self.of(b, value)), self.of(b, result), b.known(result));
        let is_float = b.program[result].ty() == Type::Word && !matches!(op, Op::FToI | Op::FToU | Op::FToHalfBits);
        for (pair, &got) in got.iter().enumerate() {
            let inputs = [0, 1, 2].map(|place| rows[place][pair]);
            let wanted = evaluate(op, b.program[result].ty(), inputs);
            let [x, y] = [got, wanted].map(f32::from_bits);
            let is_same = got == wanted || is_float && (x == y || x.is_nan() && y.is_nan());
            // Arithmetic may round otherwise, make a number of a NaN, and show the sign of a zero in an infinity.
            let is_near = y.is_nan() || x.is_infinite() && y.is_infinite() || (x - y).abs() <= y.abs().max(1.0) * 1e-5;
            let is_guard = GUARDS.contains(&op) || op == Op::Select;
            let facts_hold = !is_float
                || !(known.is_number && x.is_nan()
                    || known.is_not_negative && x < 0.0
                    || known.is_within_one && x.abs() > 1.0);
            assert!(
                facts_hold && (is_same || !is_guard && is_float && is_near),
                "{op:?} of {:?} from {:?} gives {x}, not {y}; {known:?}",
                inputs.map(f32::from_bits),
                operands.map(|value| b.program.insts.get(value).map(|inst| inst.op)),
            );
        }
        result
    }

    /// Each float operation of `first` and each of `others`.
    fn all_steps(&mut self, b: &mut Builder, first: Value, others: &[Value]) -> Vec<Value> {
        let mut results = Vec::new();
        for &op in Op::ALL.iter().filter(|op| op.is(Traits::FLOAT) && **op != Op::FrexpExponent) {
            for &other in &others[..if op.arity() == 1 { 1 } else { others.len() }] {
                let orders = match op.arity() {
                    1 => vec![[first, Value::NONE, Value::NONE]],
                    2 => vec![[first, other, Value::NONE], [other, first, Value::NONE]],
                    _ => vec![[first, other, others[0]], [others[0], first, other], [other, other, first]],
                };
                for operands in orders {
                    let result = self.step(b, op, operands);
                    if op.is(Traits::TEST) {
                        results.push(self.step(b, Op::Select, [result, first, other]));
                        results.push(self.step(b, Op::Select, [result, other, first]));
                    } else if !matches!(op, Op::FToI | Op::FToU | Op::FToHalfBits) {
                        results.push(result);
                    }
                }
            }
        }
        results.sort();
        results.dedup();
        results
    }
}

#[test]
fn no_rule_changes_a_guard_or_makes_a_nan() {
    let mut arena = Box::new_uninit_slice(64 << 20);
    let (cx, capabilities) = (&Context::new(&mut arena, u64::MAX, None), capabilities());
    let mut interface = Interface::new(cx);
    let b = &mut *Builder::new(cx, &capabilities, &mut interface, 64).unwrap();
    let rows = &mut Rows(Vec::new());
    let [x, y] = [0, 1].map(|component| b.emit(Inst::new(Op::Input, []).with_io(IoAddress { slot: 0, component })));
    let (test, negated) = (b.flt(x, y), [x, y].map(|input| b.fneg(input)));
    let mut leaves = vec![y, x, negated[0], negated[1], b.select_words(test, 1f32.to_bits(), 0)];
    leaves.extend(CONSTANTS.map(|constant| b.float(constant)));

    let mut shapes = rows.all_steps(b, x, &leaves);
    assert!(shapes.len() > 150, "{}", shapes.len());
    // Facts pass through a second level, and `pow` has three.
    for op in [Op::Sqrt, Op::Fract, Op::FSat, Op::Log2] {
        let inner = b.unary(op, x);
        shapes.extend(rows.all_steps(b, inner, &leaves[..10]));
    }
    for shape in shapes {
        rows.all_steps(b, shape, &[&leaves[..3], &leaves[7..10], &[shape]].concat());
    }
    assert_eq!(cx.error(), None);
}
