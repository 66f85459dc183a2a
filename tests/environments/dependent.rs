//! A program that depends on the crate, for `scripts/test-package`. It prints the words of a shader on gfx1010.

use kshade::{Compiled, Request, Source, Target};

fn main() {
    let bytes = &std::fs::read(std::env::args().nth(1).unwrap()).unwrap();
    let request =
        Request { target: Target::Gfx1010, source: Source { bytes, ..Source::default() }, ..Request::default() };
    let mut arena = Box::new_uninit_slice(kshade::suggested_arena_bytes(bytes.len()));
    let (mut output, mut result) = (vec![0; 1 << 16], Compiled::default());
    kshade::compile(&request, &mut arena, &mut output, &mut result).unwrap();
    for word in output[..result.summary.upload_bytes as usize].as_chunks().0 {
        println!("{:08x}", u32::from_le_bytes(*word));
    }
}
