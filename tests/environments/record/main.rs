//! Records what the host makes of many shaders, for the kernel and firmware tests to compare with.
//!
//! Usage: `record OUTPUT FEATURES [FOLDER]`. The shaders are generated ones, those in `FOLDER`, and damaged copies.
//! Numbers in the file are 32 bits wide and little-endian:
//!
//! | Part | Contents |
//! |---|---|
//! | Header | The size of a result, the offset of its `arena_bytes`, the families, the shaders, and how many of those must compile for every family |
//! | Each shader | Its length and its bytes, then an outcome for each family |
//! | Each outcome | The target, the length of the output, the C result with `arena_bytes` zero, and the output |
#![allow(unsafe_code)]

mod generate;

use std::mem::offset_of;
use std::{env, fs, slice};

use anyhow::{Result, bail};
use kshade::Target::{self, *};
use kshade::ffi::{CRequest, CResult, kshade_compile};
use walkdir::WalkDir;

const REQUIRED: usize = 200;
const GENERATED: usize = 240;
const FAMILIES: [(&str, &[Target]); 3] =
    [("gfx10", &[Gfx1010, Gfx1030]), ("ir3", &[A330, A420, A530, A618, A630]), ("nv50", &[Nv50, Nva3])];

fn push_numbers(file: &mut Vec<u8>, numbers: &[usize]) {
    file.extend(numbers.iter().flat_map(|&number| (number as u32).to_le_bytes()));
}

fn push_outcome(file: &mut Vec<u8>, source: &[u8], target: Target, arena: &mut [u8], output: &mut [u8]) {
    // SAFETY: zero is a value of every field.
    let (mut request, mut result): (CRequest, CResult) = unsafe { std::mem::zeroed() };
    (request.size, request.target) = (size_of::<CRequest>() as u32, target as u32);
    (request.source.bytes, request.source.length) = (source.as_ptr().cast(), source.len());
    result.size = size_of::<CResult>() as u32;
    let (arena_start, output_start) = (arena.as_mut_ptr().cast(), output.as_mut_ptr().cast());
    // SAFETY: each pointer comes with its length.
    unsafe { kshade_compile(&request, arena_start, arena.len(), output_start, output.len(), &mut result) };

    // It alone depends on the size of a pointer.
    result.compiled.statistics.arena_bytes = 0;
    let output = &output[..result.compiled.summary.output_bytes as usize];
    push_numbers(file, &[target as usize, output.len()]);
    // SAFETY: the call wrote every byte.
    file.extend(unsafe { slice::from_raw_parts((&raw const result).cast::<u8>(), size_of::<CResult>()) });
    file.extend(output);
}

fn shaders_in(folder: &str) -> Result<Vec<Vec<u8>>> {
    let mut shaders = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "spv" || extension == "tgsi") {
            shaders.push(fs::read(path)?);
        }
    }
    Ok(shaders)
}

/// Cut short, and with a word overwritten.
fn damage(source: &[u8]) -> [Vec<u8>; 2] {
    let (middle, mut overwritten) = (source.len() / 8 * 4, source.to_vec());
    overwritten.iter_mut().skip(middle).take(4).for_each(|byte| *byte = 0xff);
    [source[..middle].to_vec(), overwritten]
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [path, features, folder @ ..] = &arguments[..] else { bail!("usage: record OUTPUT FEATURES [FOLDER]") };
    let families: Vec<_> = FAMILIES.iter().filter(|(name, _)| features.split(',').any(|it| it == *name)).collect();

    let mut shaders: Vec<_> = (0..GENERATED).map(|seed| generate::shader(seed as u32).into_bytes()).collect();
    shaders.extend(shaders_in(folder.first().map_or("examples/shaders", String::as_str))?);
    let damaged: Vec<_> = shaders.iter().step_by(16).flat_map(|source| damage(source)).collect();
    // With a folder, its own shaders must make up the number.
    let required = if folder.is_empty() { REQUIRED } else { REQUIRED + GENERATED + damaged.len() };
    shaders.extend(damaged);

    let (mut file, mut arena, mut output) = (Vec::new(), vec![0; 64 << 20], vec![0; 16 << 20]);
    let arena_field = offset_of!(CResult, compiled.statistics.arena_bytes);
    push_numbers(&mut file, &[size_of::<CResult>(), arena_field, families.len(), shaders.len(), required]);
    for (index, source) in shaders.iter().enumerate() {
        push_numbers(&mut file, &[source.len()]);
        file.extend(source);
        for (_, targets) in &families {
            push_outcome(&mut file, source, targets[index % targets.len()], &mut arena, &mut output);
        }
    }
    Ok(fs::write(path, file)?)
}
