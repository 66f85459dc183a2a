//! The IR's verifier, interpreter and text form, on programs written an instruction at a time.
#![cfg(feature = "std")]

mod interpreter;
mod text;
mod verifier;

use kshade::api::{ResourceKind, Stage};
use kshade::internals::arena::Context;
use kshade::internals::ir::{Inst, Interface, Op, Program, ResourceDecl, SystemValue, Type, Value};

const NONE: Value = Value::NONE;

/// A compute shader of four lanes with one storage buffer. Unlike the builder, it neither folds nor corrects.
struct Draft<'a> {
    interface: Interface<'a>,
    program: Program<'a>,
}

fn draft<T>(write: impl FnOnce(&mut Draft) -> T) -> T {
    let mut arena = Box::new_uninit_slice(1 << 16);
    let cx = Context::new(&mut arena, u64::MAX, None);
    let mut interface = Interface::new(&cx);
    (interface.stage, interface.workgroup_size) = (Stage::Compute, [4, 1, 1]);
    interface.resources.push(ResourceDecl { kind: ResourceKind::StorageBuffer, count: 1, ..ResourceDecl::default() });
    write(&mut Draft { interface, program: Program::new(&cx) })
}

impl Draft<'_> {
    fn push(&mut self, inst: Inst) -> Value {
        self.program.ops.insert(inst.op);
        self.program.insts.push(inst)
    }

    fn op<const N: usize>(&mut self, op: Op, operands: [Value; N]) -> Value {
        self.push(Inst::new(op, operands))
    }

    fn word(&mut self, bits: u32) -> Value {
        self.push(Inst::new(Op::Const, []).with_bits(bits))
    }

    fn truth(&mut self) -> Value {
        self.push(Inst::new(Op::Const, []).with_bits(1).with_type(Type::Bool))
    }

    fn lane(&mut self) -> Value {
        self.push(Inst::new(Op::System, []).with_system_value(SystemValue::LocalId, 0))
    }

    fn with_word(&mut self, op: Op, a: Value, bits: u32) -> Value {
        let b = self.word(bits);
        self.op(op, [a, b])
    }

    /// Adds a marker that ends the arm begun at `arm`, and points at `opening`.
    fn end(&mut self, op: Op, arm: Value, opening: Value) -> Value {
        let marker = self.push(Inst::new(op, []).linked_to(opening));
        self.program.insts[arm] = self.program[arm].linked_to(marker);
        marker
    }

    /// An `If`, and the values that its arms give.
    fn branch(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool) -> Value) -> [Value; 2] {
        let opening = self.op(Op::If, [condition]);
        let then = arm(self, true);
        let middle = self.end(Op::Else, opening, opening);
        let otherwise = arm(self, false);
        self.end(Op::EndIf, middle, opening);
        [then, otherwise]
    }

    fn break_if(&mut self, start: Value, condition: Value) {
        self.push(Inst::new(Op::BreakIf, [condition]).linked_to(start));
    }

    fn exit_phi(&mut self, values: &[Value]) -> Value {
        let start = self.program.pool.len();
        self.program.pool.extend_from_slice(values);
        self.op(Op::ExitPhi, [Value(start), Value(values.len() as u32)])
    }
}
