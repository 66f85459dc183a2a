//! Each file in `snapshots/PASS/` goes through that pass alone, and what comes out is compared with the snapshot beside
//! it. `INSTA_UPDATE=always cargo test --test passes snapshots` writes the snapshots anew.
//!
//! A file is for the interpreter's chip. The comment `; chip: halves` gives it halves, pairs and 64-bit sums, and
//! `; lacks: OP...` takes ops away.

use crate::bench::capabilities;
use kshade::Compiled;
use kshade::internals::arena::Context;
use kshade::internals::ir::{Form, Op, text, verify};
use kshade::internals::passes::{Pass, Shader, count_uses};
use std::path::Path;

fn check(folder: &str, pass: fn(&mut Compiled) -> Pass) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes/snapshots").join(folder);
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "ir")).collect();
    assert!(!inputs.is_empty());
    for path in inputs {
        let output = run(&std::fs::read_to_string(&path).unwrap(), pass);
        insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str(), output);
        });
    }
}

fn run(source: &str, pass: fn(&mut Compiled) -> Pass) -> String {
    let mut chip = capabilities();
    if source.contains("; chip: halves") {
        chip.widths = &crate::widths::RICH;
    }
    for name in source.lines().filter_map(|line| line.strip_prefix("; lacks: ")).flat_map(str::split_whitespace) {
        chip.missing.insert(*Op::ALL.iter().find(|op| format!("{op:?}") == name).unwrap());
    }
    let mut arena = Box::new_uninit_slice(1 << 20);
    let cx = &Context::new(&mut arena, 1_000_000, None);
    let shader = &mut Shader::new(cx, chip);
    text::parse(cx, &chip, source, &mut shader.interface, &mut shader.program).unwrap();
    verify(&shader.interface, &shader.program, Form::Loose).unwrap();
    count_uses(shader).unwrap();
    assert_eq!(pass(&mut Box::default()).run(shader, &mut ()), Ok(true), "{:?}\n{source}", cx.error());
    verify(&shader.interface, &shader.program, Form::Strict).unwrap();
    text::print_live(&shader.interface, &shader.program, &shader.analysis.uses)
}

macro_rules! passes {
    ($($folder:ident => $pass:expr;)*) => {
        $(#[test]
        fn $folder() {
            check(stringify!($folder), $pass);
        })*
    };
}

passes! {
    vector_indexing => |_| Pass::VectorIndexing;
    atomics => |_| Pass::LowerAtomics;
    widths => |_| Pass::LowerWidths;
    promote => |_| Pass::MakeStrict;
    unroll => |_| Pass::Unroll;
    flatten => |_| Pass::Flatten;
    termination => |_| Pass::EnsureTermination { rounds: 100 };
    invariance => |_| Pass::ConfineInvariance;
    helpers => |_| Pass::RestrainHelpers;
    lanes => |_| Pass::LowerLanes;
    arrays => |result| Pass::PlaceArrays(result);
    zero_shared => |_| Pass::PrepareAccesses;
    addresses => |_| Pass::PrepareAccesses;
    narrow_accesses => |_| Pass::MergeNarrowAccesses;
    expand => |_| Pass::Expand;
    pair_halves => |_| Pass::PairHalves;
    motion => |_| Pass::Move;
}
