//! Builds the static library as a C user does, and runs the example against it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use kshade::api::Grants;
use kshade::{Request, Source, Target, host};

pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
pub const STRICT: [&str; 6] = ["-Iinclude", "-Wall", "-Wextra", "-Wundef", "-pedantic", "-Werror"];

/// What a command printed, if it succeeded.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Builds a program of `examples/c` from these files, the first of which names it.
pub fn build(files: &[&str]) -> PathBuf {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(SCRATCH).join("c-example");
        let build = "rustc --lib --crate-type staticlib --profile embed --no-default-features --features";
        let mut cargo = Command::new(env!("CARGO"));
        output(
            cargo.args(build.split(' ')).args(["rt,spirv,builder,gfx10,ir3,nv50,launch", "--target-dir"]).arg(&folder),
        );
        folder.join("embed/libkshade.a")
    });
    let (sources, program) = (
        files.iter().map(|file| format!("examples/c/{file}.c")),
        Path::new(SCRATCH).join(Path::new(files[0]).file_name().unwrap()),
    );
    output(
        Command::new("cc")
            .args(STRICT)
            .args(["-std=c99", "-Iexamples/c"])
            .args(sources)
            .arg(&*LIBRARY)
            .arg("-o")
            .arg(&program),
    );
    program
}

#[test]
fn the_example_gets_the_code_that_rust_gets() {
    let program = build(&["compile"]);
    let printed = output(Command::new(&program).arg("examples/shaders/histogram.comp.spv"));
    let expected = host::compile(&Request {
        target: Target::Gfx1010,
        source: Source { bytes: crate::SHADER, ..Source::default() },
        grants: Grants { scratch_bytes: 1024, ..Grants::default() },
        ..Request::default()
    })
    .unwrap();
    let words = printed.lines().filter_map(|line| line.strip_prefix("upload "));
    let upload: Vec<u8> = words.flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes()).collect();
    assert_eq!(upload, expected.upload());
    for write in expected.result.registers.iter() {
        assert!(printed.contains(&format!("register {:05x} = {:08x}", write.offset, write.value)), "{printed}");
    }
    assert!(printed.contains(": 00100000 00000000 00001000 31016fac"), "{printed}");

    let cut = Path::new(SCRATCH).join("cut.spv");
    std::fs::write(&cut, &crate::SHADER[..200]).unwrap();
    let refused = Command::new(&program).arg(cut).output().unwrap();
    assert_eq!((refused.status.code(), refused.stdout.len()), (Some(1), 0));
}
