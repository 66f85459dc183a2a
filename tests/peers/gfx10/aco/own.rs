//! Cases of our own, for the instructions that no case of the corpus makes ACO use.
//!
//! Each is a GLSL file that states its run in comments, with those of an included file in its place. The lines that
//! start with `//:` are the run, in JSON. A comment `// = 7` or `// = 0.5` gives the next word of buffer 0.1, or the next
//! float of buffer 0.2. `results.glsl` has the functions that store them. The values follow from the language's
//! definitions, and come from no compiler.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use kshade::internals::sim::case::{Case, Expected, Run, WordType};
use serde_json::json;

const RESULTS: [(&str, WordType); 2] = [("0.1", WordType::U32), ("0.2", WordType::F32)];

fn word(text: &str) -> Result<(WordType, u32)> {
    Ok(match text.strip_prefix("0x") {
        Some(digits) => (WordType::U32, u32::from_str_radix(digits, 16)?),
        None if text.contains('.') => (WordType::F32, text.parse::<f32>()?.to_bits()),
        None => (WordType::U32, text.parse::<i64>()? as u32),
    })
}

/// Turns each float in a list into its bits, so that a run can be written in plain numbers.
fn floats_to_words(value: &mut serde_json::Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.iter_mut().filter(|(key, _)| *key != "barycentrics").for_each(|(_, field)| floats_to_words(field));
    }
    for item in value.as_array_mut().into_iter().flatten() {
        match (item.as_i64(), item.as_f64()) {
            (Some(integer), _) => *item = json!(integer as u32),
            (None, Some(float)) => *item = json!((float as f32).to_bits()),
            _ => floats_to_words(item),
        }
    }
}

fn run_of(text: &str) -> Result<Run> {
    let mut run = serde_json::from_str(&String::from_iter(text.lines().filter_map(|line| line.strip_prefix("//:"))))?;
    floats_to_words(&mut run);
    let mut run: Run = serde_json::from_value(run)?;
    let stated = text.lines().filter_map(|line| line.split_once("// = ")).flat_map(|(_, values)| values.split(", "));
    let stated = stated.map(|text| word(text).with_context(|| text.to_owned())).collect::<Result<Vec<_>>>()?;
    for (key, word_type) in RESULTS {
        let words: Vec<_> = stated.iter().filter(|(ty, _)| *ty == word_type).map(|&(_, word)| Some(word)).collect();
        run.buffers.insert(key.into(), vec![0xbad; words.len() + 1]);
        run.expect.buffers.insert(key.into(), Expected { word_type, words, abs: 1e-5, ..Expected::default() });
    }
    Ok(run)
}

fn text_with_includes(path: &Path) -> Result<String> {
    let expand = |line: &str| match line.strip_prefix("#include ") {
        Some(name) => text_with_includes(&path.with_file_name(name.trim_matches('"'))),
        None => Ok(format!("{line}\n")),
    };
    std::fs::read_to_string(path)?.lines().map(expand).collect()
}

fn case_of(path: &Path, scratch: &Path) -> Result<Case> {
    let (name, module) = (path.file_name().and_then(|name| name.to_str()).unwrap_or_default(), scratch.join("own.spv"));
    let output = Command::new("glslangValidator")
        .args(["--target-env", "vulkan1.2", "-o"])
        .args([&module, path])
        .output()
        .context("cannot run glslangValidator, which is in glslang-tools")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let spirv = base64::engine::general_purpose::STANDARD.encode(std::fs::read(module)?);
    let case = json!({"name": format!("own/{name}"), "stage": name.rsplit('.').next(), "spirv": spirv});
    Ok(Case { runs: vec![run_of(&text_with_includes(path)?)?], ..serde_json::from_value(case)? })
}

pub fn load(folder: &Path, scratch: &Path) -> Result<Vec<Case>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension != "glsl"));
    paths.sort();
    let cases = paths.iter().map(|path| case_of(path, scratch).with_context(|| path.display().to_string()));
    let cases = cases.collect::<Result<Vec<_>>>()?;
    std::fs::write(
        scratch.join("own.jsonl"),
        String::from_iter(cases.iter().map(|case| format!("{}\n", json!(case)))),
    )?;
    Ok(cases)
}
