//! Shared memory starts as zero, and loads are forwarded only where nothing can come between.

use crate::bench::*;
use kshade::api::shader_flag;
use kshade::internals::ir::*;

#[test]
fn every_word_of_shared_memory_is_cleared() {
    for words in [1, 3, 8, 12, 31, 32, 100, 1001, 1024] {
        let count_marked = |b: &mut Builder, _: &mut Flow| {
            b.interface.shared_bytes = words * 4;
            let count = (0..words).fold(b.word(0), |count, word| {
                let loaded = b.emit(Inst::new(Op::LoadShared, [Value::NONE]).with_offset(word * 4));
                let is_marked = b.clamp_index(loaded, 2);
                b.iadd(count, is_marked)
            });
            output(b, 0, count);
        };
        // The interpreter's memory is zero from the start, so have the clearing leave a mark instead.
        let mark = |program: &mut Program| {
            let not_zero = program.insts.keys().find(|&at| program.constant(at).is_some_and(|bits| bits != 0)).unwrap();
            for at in program.insts.keys().filter(|&at| program[at].op == Op::StoreShared).collect::<Vec<_>>() {
                assert_eq!(program.constant(program[at].args[1]), Some(0));
                program.insts[at].args[1] = not_zero;
            }
        };
        let report = optimize(capabilities(), &[], count_marked, mark);
        assert_eq!(report.row(0), [words; LANES as usize]);
        assert_ne!(report.result.summary.flags & shader_flag::USES_BARRIER, 0);
    }
}
