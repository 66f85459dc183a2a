//! Random programs with every kind of jump, variables, arrays and memory must give the same output after the passes.

use crate::bench::*;
use kshade::internals::ir::*;

const PROGRAMS: u64 = 600;

struct Generator {
    random: Random,
    /// The values that dominate the current place in the source, whether or not their scope in the IR has ended.
    words: Vec<Value>,
    tests: Vec<Value>,
    arrays: Vec<(VariableId, u32, u32)>,
    labels: Vec<Label>,
    /// How many more statements there may be.
    fuel: u32,
}

impl Generator {
    fn word(&mut self, b: &mut Builder) -> Value {
        match self.random.below(8) {
            0 => b.word(self.random.below(6)),
            1..4 => *self.words.last().unwrap(),
            _ => self.random.pick(&self.words),
        }
    }

    fn test(&mut self, b: &mut Builder) -> Value {
        let earlier = self.random.pick(&self.tests);
        let (x, y) = (self.word(b), self.word(b));
        let (x, y) = (b.with_word(Op::And, x, 3), b.with_word(Op::And, y, 3));
        let fresh = b.binary(self.random.pick(&[Op::IEq, Op::INe, Op::ULt, Op::IGe]), x, y);
        let test = match self.random.below(8) {
            0 => earlier,
            1 => b.not(earlier),
            2 => b.binary(self.random.pick(&[Op::And, Op::Or, Op::Xor]), earlier, fresh),
            _ => fresh,
        };
        self.tests.push(test);
        test
    }

    /// A variable, an offset and an element that is in range.
    fn place(&mut self, b: &mut Builder) -> (VariableId, u32, Value) {
        let (array, length, width) = self.random.pick(&self.arrays);
        let component = self.random.below(width);
        if length == 1 || self.random.below(2) == 0 {
            return (array, self.random.below(length) * 4 + component, Value::NONE);
        }
        let index = self.word(b);
        (array, component, b.with_word(Op::URem, index, length))
    }

    fn shared(&mut self, b: &mut Builder, op: Op, value: Value) -> Value {
        let lane = lane(b);
        let mut address = b.with_word(Op::Shl, lane, 4);
        let mut offset = self.random.below(4) * 4;
        if self.random.below(3) == 0 {
            let index = self.word(b);
            let part = b.with_word(Op::And, index, 12);
            (address, offset) = (b.iadd(address, part), 0);
        }
        b.emit(Inst::new(op, [address, value]).with_offset(offset))
    }

    fn statement(&mut self, b: &mut Builder, flow: &mut Flow) {
        let (x, y) = (self.word(b), self.word(b));
        let value = match self.random.below(24) {
            0..4 => b.binary(self.random.pick(&[Op::IAdd, Op::ISub, Op::Xor, Op::IMul, Op::UMin]), x, y),
            4..8 => {
                let (array, offset, element) = self.place(b);
                b.load_variable(array, offset, element)
            }
            8..12 => {
                let (array, offset, element) = self.place(b);
                return b.store_variable(array, offset, element, x);
            }
            12 => return output(b, self.random.below(4), x),
            13 => {
                let load = output_access(b, Op::LoadBuffer, self.random.below(4), Value::NONE);
                b.emit(load)
            }
            14 => self.shared(b, Op::LoadShared, Value::NONE),
            15 => {
                self.shared(b, Op::StoreShared, x);
                return;
            }
            16 => uniform(b, self.random.below(16)),
            17 => {
                let (test, label) = (self.test(b), self.random.pick(&self.labels));
                return flow.leave_if(b, test, label);
            }
            18..21 => return self.branch(b, flow),
            21 => {
                let label = flow.begin_block(b);
                self.region(b, flow, Some(label));
                return flow.end(b);
            }
            _ => return self.repeat(b, flow),
        };
        self.words.push(value);
    }

    fn branch(&mut self, b: &mut Builder, flow: &mut Flow) {
        let test = self.test(b);
        flow.begin_if(b, test);
        for arm in 0..=self.random.below(2) {
            if arm == 1 {
                flow.begin_else(b);
            }
            self.region(b, flow, None);
            if self.random.below(5) == 0 {
                flow.leave(b, self.random.pick(&self.labels));
            }
        }
        flow.end(b);
    }

    fn repeat(&mut self, b: &mut Builder, flow: &mut Flow) {
        let limit = self.word(b);
        let limit =
            if self.random.below(2) == 0 { b.word(self.random.below(5)) } else { b.with_word(Op::And, limit, 3) };
        count_to(b, flow, limit, |b, flow, label, count| {
            // The count dominates what follows the loop too, which makes it a loose value.
            self.words.push(count);
            self.labels.push(label);
            let body = flow.begin_block(b);
            self.region(b, flow, Some(body));
            flow.end(b);
            self.labels.pop();
        });
    }

    fn region(&mut self, b: &mut Builder, flow: &mut Flow, label: Option<Label>) {
        let lengths = (self.words.len(), self.tests.len(), self.labels.len());
        self.labels.extend(label);
        for _ in 0..self.random.below(7) {
            if let Some(fuel) = self.fuel.checked_sub(1) {
                self.fuel = fuel;
                self.statement(b, flow);
            }
        }
        self.words.truncate(lengths.0);
        self.tests.truncate(lengths.1);
        self.labels.truncate(lengths.2);
    }
}

fn generate(b: &mut Builder, flow: &mut Flow, mut random: Random) {
    b.interface.shared_bytes = LANES * 16;
    let shapes = [(1, 1), (1, 2), (1, 4), (random.pick(&[1, 3, 7]), 2), (random.pick(&[2, 5, 12, 40]), 1)];
    let arrays = shapes.map(|(length, width)| (variable(b, length, width as u8), length, width)).to_vec();
    let words = vec![input(b, 0), input(b, 1), uniform(b, 0), uniform(b, 1)];
    let tests = vec![b.binary(Op::ULt, words[0], words[1]), b.binary(Op::ULt, words[2], words[3])];
    let labels = vec![flow.begin_block(b)];
    let mut generator = Generator { fuel: 10 + random.below(50), random, words, tests, arrays, labels };
    while let Some(fuel) = generator.fuel.checked_sub(1) {
        generator.fuel = fuel;
        generator.statement(b, flow);
    }
    flow.end(b);
    for row in 4..OUTPUTS {
        let (array, length, width) = generator.random.pick(&generator.arrays);
        let offset = generator.random.below(length) * 4 + generator.random.below(width);
        let value = b.load_variable(array, offset, Value::NONE);
        output(b, row, value);
    }
}

#[test]
fn random_programs_keep_their_meaning() {
    let programs = std::env::var("KSHADE_PROGRAMS").map_or(PROGRAMS, |count| count.parse().unwrap());
    let mut passes = std::collections::BTreeSet::new();
    for seed in 0..programs {
        let mut random = Random::new(seed);
        let inputs: Vec<u32> = (0..2 * LANES).map(|_| random.word()).collect();
        let mut capabilities = Capabilities { flatten_limit: random.pick(&[0, 4, 30]), ..capabilities() };
        capabilities.arrays.divergent_register_index = random.below(2) == 0;
        capabilities.missing = random.pick(&[OpSet::EMPTY, OpSet::of(&[Op::URem, Op::UMulHigh, Op::UBitField])]);
        passes.extend(check(capabilities, &inputs, |b, flow| generate(b, flow, random)).passes);
    }
    for pass in ["promote", "unroll", "flatten", "place arrays", "expand"] {
        assert!(passes.contains(pass), "no program needed {pass}");
    }
}
