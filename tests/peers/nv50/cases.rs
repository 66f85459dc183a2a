//! Chooses the cases that Mesa is to compile: an even sample of the corpus, and the witnesses beside this file.
//!
//! A witness is GLSL for the instructions that the sample does not reach. It ends with a comment that holds its runs,
//! whose values are worked out from the GLSL. They are in a case file's format, but for floats, which stand as such.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use kshade::internals::sim::case::{Case, Stage};
use serde_json::{Value, json};

/// Each file of cases, and the step between those that are taken from it.
const SAMPLES: [(&str, usize); 5] = [
    ("corpus/apps-spirv", 8),
    ("corpus/piglit-spirv", 80),
    ("corpus/divergence-spirv", 30),
    ("corpus/pitfalls", 1),
    ("modern/geometry", 1),
];
/// Mesa does not finish it within the peer's time limit.
const TOO_SLOW: &str = "pitfalls/branch-over-very-large-body";
/// The fields of a run that hold floats as numbers, not as words.
const NUMBERS: [&str; 3] = ["abs", "rel", "barycentrics"];

/// Writes each case's module to `folder` under the case's name, and all cases to `cases.jsonl` there.
pub fn export(data: &Path, witnesses: &Path, folder: &Path) -> Result<()> {
    let mut cases = Vec::new();
    for (file, step) in SAMPLES {
        let all = Case::load(&data.join(format!("{file}.jsonl")))?.into_iter();
        let usable = all.filter(|case| case.spirv.is_some() && !matches!(case.stage, Stage::Tesc | Stage::Tese));
        cases.extend(usable.step_by(step).filter(|case| case.name != TOO_SLOW));
    }
    for entry in std::fs::read_dir(witnesses)? {
        let path = entry?.path();
        cases.push(witness(&path, folder).with_context(|| format!("in {}", path.display()))?);
    }
    let mut lines = String::new();
    for mut case in cases {
        case.source = case.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-") + ".spv";
        std::fs::write(folder.join(&case.source), case.source_bytes()?)?;
        lines += &(serde_json::to_string(&case)? + "\n");
    }
    Ok(std::fs::write(folder.join("cases.jsonl"), lines)?)
}

fn witness(path: &Path, folder: &Path) -> Result<Case> {
    let module = folder.join("witness");
    let glslang =
        Command::new("glslangValidator").args(["--target-env", "vulkan1.1", "-o"]).args([&module, path]).output();
    let glslang = glslang.context("cannot run glslangValidator; Debian has it in glslang-tools")?;
    ensure!(glslang.status.success(), "{}", String::from_utf8_lossy(&glslang.stdout));
    let text = std::fs::read_to_string(path)?;
    let runs = text.split_once("/* runs").and_then(|(_, rest)| rest.split_once("*/")).context("it has no runs")?.0;
    let mut runs = serde_json::from_str(runs)?;
    floats_to_words(&mut runs);
    Ok(serde_json::from_value(json!({
        "name": format!("witnesses/{}", path.file_name().unwrap_or_default().display()),
        "stage": path.extension().and_then(|stage| stage.to_str()),
        "spirv": base64::engine::general_purpose::STANDARD.encode(std::fs::read(module)?),
        "runs": runs,
    }))?)
}

fn floats_to_words(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(floats_to_words),
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|(name, _)| !NUMBERS.contains(&name.as_str()))
            .for_each(|(_, field)| floats_to_words(field)),
        Value::Number(number) => {
            let word = number.as_i64().map(|whole| whole as u32);
            *value = json!(word.or(number.as_f64().map(|float| (float as f32).to_bits())));
        }
        _ => {}
    }
}
