//! Indexing into a vector, under each setting of the target's switches.

use crate::bench::*;
use kshade::api::ResourceKind;
use kshade::internals::ir::*;

const INDICES: [u32; 8] = [0, 1, 2, 3, 3, 2, 1, 0];

fn switches(modes: Modes, bits: u32) -> Capabilities {
    let [constant_loads, dynamic_loads, constant_stores, dynamic_stores] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
    let vector_indexing = VectorIndexing { modes, constant_loads, dynamic_loads, constant_stores, dynamic_stores };
    Capabilities { vector_indexing, flatten_limit: 0, ..capabilities() }
}

fn component(b: &mut Builder, address: Value, index: Value, step: u32) -> Value {
    b.emit(Inst::new(Op::Component, [address, index]).with_vector_layout(VectorLayout { width: 4, step }))
}

/// Each lane has a vector of four words in the output buffer, at `offset`.
fn buffer_access(b: &mut Builder, op: Op, offset: u32, index: Value, value: Value) -> Value {
    let (buffer, lane) = (b.resource(ResourceKind::StorageBuffer, 0, 1, 1), lane(b));
    let vector = b.with_word(Op::Shl, lane, 4);
    let address = component(b, vector, index, 4);
    b.emit(Inst::new(op, [address, Value::NONE, value]).with_resource(buffer).with_offset(offset))
}

/// A store and a load with a dynamic index, then the same with a constant one.
fn all_four_accesses(b: &mut Builder, constant: u32) {
    let (dynamic, constant, value) = (input(b, 0), b.word(constant), b.word(99));
    for (row, index) in [(0, dynamic), (1, constant)] {
        buffer_access(b, Op::StoreBuffer, row * LANES * 16, index, value);
        b.emit(Inst::barrier(Fence::MEMORY));
        let loaded = buffer_access(b, Op::LoadBuffer, 0, index, Value::NONE);
        output(b, 8 + row, loaded);
    }
}

#[test]
fn each_switch_lowers_its_own_kind_of_access() {
    for bits in 0..16 {
        let report = check(switches(Modes::BUFFER, bits), &INDICES, |b, _| all_four_accesses(b, 2));
        assert_eq!(report.count(Op::LoadBuffer), if bits & 2 != 0 { 5 } else { 2 }, "switches {bits:04b}");
        assert_eq!(report.count(Op::StoreBuffer), if bits & 8 != 0 { 7 } else { 4 }, "switches {bits:04b}");
        assert_eq!(report.count(Op::If), if bits & 8 != 0 { 3 } else { 0 }, "switches {bits:04b}");

        // Lowered, a constant index past the end stores nothing and loads zero. Otherwise it is clamped.
        let report = optimize(switches(Modes::BUFFER, bits), &INDICES, |b, _| all_four_accesses(b, 4), |_| {});
        let stored =
            report.after[LANES as usize * 4..][..LANES as usize * 4].iter().filter(|&&word| word == 99).count();
        assert_eq!(stored, if bits & 4 != 0 { 0 } else { LANES as usize }, "switches {bits:04b}");
        assert_eq!(report.row(9)[3], if bits & 1 != 0 { 0 } else { 99 }, "switches {bits:04b}");
    }
}

#[test]
fn modes_outside_the_set_are_left_to_address_arithmetic() {
    let report = check(switches(Modes::all() - Modes::BUFFER, 15), &INDICES, |b, _| all_four_accesses(b, 2));
    assert_eq!([Op::LoadBuffer, Op::StoreBuffer, Op::If].map(|op| report.count(op)), [2, 4, 0]);
    assert!(report.passes.contains(&"vector indexing"), "the verifier must see every new program");
}

#[test]
fn a_vector_in_a_variable_needs_no_branches_and_no_memory() {
    for bits in 0..16 {
        let report = check(switches(Modes::VARIABLE, bits), &INDICES, |b, _| {
            let (vector, index, lane) = (variable(b, 1, 4), input(b, 0), lane(b));
            let address = component(b, Value::NONE, index, 1);
            b.store_variable(vector, 0, address, lane);
            let other = b.with_word(Op::And, lane, 3);
            let address = component(b, Value::NONE, other, 1);
            let loaded = b.load_variable(vector, 0, address);
            output(b, 0, loaded);
        });
        assert_eq!((report.count(Op::If), report.result.arrays.len()), (0, 0));
        assert_eq!(report.row(0), [0, 1, 2, 3, 0, 0, 0, 0]);
    }
}

#[test]
fn invocations_may_write_different_components_of_one_shared_vector() {
    for bits in 0..16 {
        let report = check(switches(Modes::SHARED, bits), &[], |b, flow| {
            b.interface.shared_bytes = 16;
            let lane = lane(b);
            let is_writer = b.with_word(Op::ULt, lane, 2);
            flow.begin_if(b, is_writer);
            let (address, value) = (component(b, Value::NONE, lane, 4), b.with_word(Op::IAdd, lane, 50));
            b.emit(Inst::new(Op::StoreShared, [address, value]));
            flow.end(b);
            b.emit(Inst::barrier(Fence::EXECUTION | Fence::SHARED));
            for row in 0..3 {
                let word = b.emit(Inst::new(Op::LoadShared, [Value::NONE]).with_offset(row * 4));
                output(b, row, word);
            }
        });
        assert_eq!([0, 1, 2].map(|row| report.row(row)[0]), [50, 51, 0]);
        assert_eq!(report.count(Op::LoadShared), 3, "a store reads nothing");
    }
}
