//! Builds a compute shader, optimises it, and runs it in the interpreter before and after.

use kshade::Compiled;
use kshade::api::{ResourceKind, Stage};
use kshade::internals::arena::Context;
use kshade::internals::ir::*;
use kshade::internals::passes::{self, Shader, Uniformity};
use kshade::internals::sim::case::Run;
use kshade::internals::sim::check::Options;
use kshade::internals::sim::{Verifier, ir};

pub const LANES: u32 = 8;
/// The words of output that each lane has.
pub const OUTPUTS: u32 = 16;

pub fn capabilities() -> Capabilities {
    Options::default().capabilities
}

/// Xorshift, so that every run of the tests is the same.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    pub fn word(&mut self) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 24) as u32
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.word() % limit
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }
}

pub fn lane(b: &mut Builder) -> Value {
    b.system(SystemValue::LocalId, 0)
}

/// Word `index` of the input, in every lane.
pub fn uniform(b: &mut Builder, index: u32) -> Value {
    let buffer = b.resource(ResourceKind::UniformBuffer, 0, 0, 1);
    b.emit(Inst::new(Op::LoadUniform, []).with_resource(buffer).with_offset(index * 4))
}

/// Word `row * LANES + lane` of the input.
pub fn input(b: &mut Builder, row: u32) -> Value {
    let (buffer, lane) = (b.resource(ResourceKind::UniformBuffer, 0, 0, 1), lane(b));
    let address = b.with_word(Op::Shl, lane, 2);
    b.emit(Inst::new(Op::LoadUniform, [address]).with_resource(buffer).with_offset(row * LANES * 4))
}

/// An access to word `row * LANES + lane` of the output.
pub fn output_access(b: &mut Builder, op: Op, row: u32, value: Value) -> Inst {
    let (buffer, lane) = (b.resource(ResourceKind::StorageBuffer, 0, 1, 1), lane(b));
    let address = b.with_word(Op::Shl, lane, 2);
    Inst::new(op, [address, Value::NONE, value]).with_resource(buffer).with_offset(row * LANES * 4)
}

pub fn output(b: &mut Builder, row: u32, value: Value) {
    let value = if b.program[value].ty() == Type::Bool { b.select_words(value, 1, 0) } else { value };
    let store = output_access(b, Op::StoreBuffer, row, value);
    b.emit(store);
}

pub fn variable(b: &mut Builder, length: u32, width: u8) -> VariableId {
    let source_id = b.interface.variables.len();
    b.variable(Variable { ty: Type::Word, width, length, source_id })
}

/// `for counter in 0..limit { body }`, as a front end writes it.
pub fn count_to(
    b: &mut Builder,
    flow: &mut Flow,
    limit: Value,
    body: impl FnOnce(&mut Builder, &mut Flow, Label, Value),
) {
    let (counter, zero) = (variable(b, 1, 1), b.word(0));
    b.store_variable(counter, 0, Value::NONE, zero);
    let label = flow.begin_loop(b);
    let count = b.load_variable(counter, 0, Value::NONE);
    let is_done = b.binary(Op::IGe, count, limit);
    flow.leave_if(b, is_done, label);
    let next = b.with_word(Op::IAdd, count, 1);
    b.store_variable(counter, 0, Value::NONE, next);
    body(b, flow, label, count);
    flow.end(b);
}

pub struct Report {
    pub before: Vec<u32>,
    pub after: Vec<u32>,
    pub live: Vec<(Inst, Uniformity)>,
    pub result: Box<Compiled>,
    pub scratch_bytes: u32,
    /// The passes that made a new program.
    pub passes: Vec<&'static str>,
    pub listings: String,
}

impl Report {
    pub fn count(&self, op: Op) -> usize {
        self.live.iter().filter(|(inst, _)| inst.op == op).count()
    }

    pub fn row(&self, row: u32) -> &[u32] {
        &self.after[(row * LANES) as usize..][..LANES as usize]
    }
}

#[derive(Default)]
struct Watcher {
    verifier: Verifier,
    passes: Vec<&'static str>,
}

impl passes::Observer for Watcher {
    fn after_pass(&mut self, name: &'static str, interface: &Interface, program: &Program) {
        self.passes.push(name);
        self.verifier.after_pass(name, interface, program);
    }
}

/// Whether an instruction of another width than a word keeps to what [`Widths`] promises a back end.
fn is_lowered(program: &Program, inst: &Inst, widths: &Widths) -> bool {
    use {Op::*, Type::*};
    let is_held = |ty| ty == Word || ty == Bool || ty == Half && widths.holds_halves();
    let (from, to) = (program.operand_type(inst), inst.ty());
    match inst.op {
        Const => true,
        Truncate => from == Word || from == Double && to == Word || is_held(to) && from == HalfPair,
        ZeroExtend => to == Word,
        High | Pack | Bitcast => [from, to].into_iter().all(|ty| is_held(ty) || matches!(ty, Double | HalfPair)),
        _ if program.is_float64(inst) => widths.has(inst.op, Double) && !from.is_narrow() && !to.is_narrow(),
        Clock => true,
        AtomicBuffer | AtomicGlobal | AtomicShared => widths.atomics.of(inst.op).has(inst.atomic().0, to),
        SignExtend | FConvert | Select | Phi | LoopPhi | ExitPhi => is_held(from) && is_held(to),
        op if op.is(Traits::ALU) => widths.has(op, program.working_type(inst)),
        op => to.is_narrow() && widths.narrow_memory.contains(Modes::of(op)),
    }
}

/// Why the builder refuses what `build` makes.
pub fn refusal(capabilities: Capabilities, build: impl FnOnce(&mut Builder)) -> &'static str {
    let mut arena = Box::new_uninit_slice(1 << 16);
    let cx = &Context::new(&mut arena, 10_000, None);
    build(&mut Builder::new(cx, &capabilities, &mut Interface::new(cx), 16).unwrap());
    let error = cx.error().expect("it is refused");
    assert_eq!(error.code, kshade::ErrorCode::Unsupported);
    error.cause
}

/// [`optimize`], where the output must be the same before and after.
#[track_caller]
pub fn check(capabilities: Capabilities, inputs: &[u32], build: impl FnOnce(&mut Builder, &mut Flow)) -> Report {
    let report = optimize(capabilities, inputs, build, |_| {});
    assert_eq!(report.before, report.after, "\n{}", report.listings);
    report
}

/// `tamper` may change the optimised program before it runs.
#[track_caller]
pub fn optimize(
    capabilities: Capabilities,
    inputs: &[u32],
    build: impl FnOnce(&mut Builder, &mut Flow),
    tamper: impl FnOnce(&mut Program),
) -> Report {
    let mut arena = Box::new_uninit_slice(16 << 20);
    let cx = &Context::new(&mut arena, 10_000_000, None);
    let mut shader = Shader::new(cx, capabilities);
    (shader.interface.stage, shader.interface.workgroup_size) = (Stage::Compute, [LANES, 1, 1]);
    {
        let b = &mut *Builder::new(cx, &capabilities, &mut shader.interface, 64).unwrap();
        let mut flow = Flow::new(cx);
        build(b, &mut flow);
        b.finish(&mut shader.program).unwrap_or_else(|_| panic!("{:?}", cx.error()));
    }
    let buffers = [("0.0".into(), inputs.to_vec()), ("0.1".into(), vec![0; (OUTPUTS * LANES) as usize])];
    let run = Run { buffers: buffers.into(), groups: Some([1; 3]), ..Run::default() };
    let interpret = |shader: &Shader| {
        ir::run(&shader.interface, &shader.program, capabilities.wave_size, &run).map(|it| it.buffers["0.1"].clone())
    };
    let mut listings = text::print(&shader.interface, &shader.program);
    verify(&shader.interface, &shader.program, Form::Loose).unwrap();
    let before = interpret(&shader).unwrap();

    let (mut result, mut watcher) = (Box::default(), Watcher::default());
    passes::optimize(&mut shader, &mut result, &mut watcher).unwrap_or_else(|_| panic!("{:?}\n{listings}", cx.error()));
    listings += &format!("after {:?}:\n{}", watcher.passes, text::print(&shader.interface, &shader.program));
    let verdict = watcher.verifier.verdict(Form::Strict).and(verify(&shader.interface, &shader.program, Form::Strict));
    verdict.unwrap_or_else(|fault| panic!("{fault:#}\n{listings}"));
    let live: Vec<_> = shader.live().map(|(at, inst)| (*inst, shader.analysis.uniformity[at])).collect();
    for (inst, _) in &live {
        let is_gone = matches!(inst.op, Op::LoadVariable | Op::StoreVariable | Op::Component);
        assert!(!is_gone && !capabilities.missing.contains(inst.op), "{:?} is left\n{listings}", inst.op);
    }
    for (_, inst) in shader.live().filter(|(_, inst)| !shader.program.is_basic(inst)) {
        assert!(is_lowered(&shader.program, inst, capabilities.widths), "{inst:?} is left\n{listings}");
    }
    tamper(&mut shader.program);
    let after = interpret(&shader).unwrap_or_else(|fault| panic!("{fault:#}\n{listings}"));
    Report {
        before,
        after,
        live,
        result,
        scratch_bytes: shader.interface.scratch_bytes,
        passes: watcher.passes,
        listings,
    }
}
