//! What a run produced, what it should have produced, and the comparison of the two.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::{Context, Result, bail, ensure};
use half::f16;
use serde::{Deserialize, Serialize};

use super::WordMap;
use crate::sim::texel::Format;

/// The results of one run, under the keys that [`Expect`] uses. A word that was not written is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Outcome {
    pub discarded: bool,
    /// By location or TGSI `OUT` index. Per-vertex outputs of a control shader have four words a vertex.
    pub outputs: BTreeMap<u32, Vec<Option<u32>>>,
    /// By SPIR-V `BuiltIn` name.
    pub builtins: BTreeMap<String, Vec<Option<u32>>>,
    pub buffers: WordMap,
    /// Level 0 of each storage image.
    pub images: WordMap,
    /// For the images that were held packed. A case expects what the shader wrote, before the format rounded it.
    #[serde(skip)]
    pub image_formats: BTreeMap<String, Format>,
    /// What a geometry shader emitted: by invocation, and then in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub emitted: Vec<Emitted>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Emitted {
    /// It is a point, an invocation's first vertex, or the first after the end of a primitive.
    pub new_strip: bool,
    /// Only its outputs and built-ins are used.
    pub vertex: Outcome,
}

impl Outcome {
    pub fn set_output(&mut self, key: u32, index: usize, word: u32) {
        set(self.outputs.entry(key).or_default(), index, word);
    }

    pub fn set_builtin(&mut self, name: &str, index: usize, word: u32) {
        set(self.builtins.entry(name.to_owned()).or_default(), index, word);
    }
}

fn set(words: &mut Vec<Option<u32>>, index: usize, word: u32) {
    words.resize(words.len().max(index + 1), None);
    words[index] = Some(word);
}

/// The results that a run must give. Those that it does not list are not checked.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub discarded: bool,
    pub outputs: BTreeMap<u32, Expected>,
    pub builtins: BTreeMap<String, Expected>,
    pub buffers: BTreeMap<String, Expected>,
    pub images: BTreeMap<String, Expected>,
    /// Every vertex that a geometry shader emits, also those of unfinished strips.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emitted: Option<Vec<ExpectedVertex>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExpectedVertex {
    pub new_strip: bool,
    pub outputs: BTreeMap<u32, Expected>,
    pub builtins: BTreeMap<String, Expected>,
}

impl ExpectedVertex {
    fn check(&self, Emitted { new_strip, vertex }: &Emitted) -> Result<()> {
        ensure!(self.new_strip == *new_strip, "it {} a strip", if *new_strip { "starts" } else { "does not start" });
        check_all("output", &self.outputs, &vertex.outputs, &BTreeMap::new())?;
        check_all("built-in", &self.builtins, &vertex.builtins, &BTreeMap::new())
    }
}

impl Expect {
    /// Fails on the first word of `outcome` that is missing or wrong.
    pub fn check(&self, outcome: &Outcome) -> Result<()> {
        ensure!(self.discarded || !outcome.discarded, "the fragment was discarded");
        ensure!(outcome.discarded || !self.discarded, "the fragment was not discarded");
        check_all("output", &self.outputs, &outcome.outputs, &BTreeMap::new())?;
        check_all("built-in", &self.builtins, &outcome.builtins, &BTreeMap::new())?;
        if let Some(expected) = &self.emitted {
            let (got, wanted) = (outcome.emitted.len(), expected.len());
            ensure!(got == wanted, "got {got} emitted vertices, expected {wanted}");
            for (index, (expected, emitted)) in expected.iter().zip(&outcome.emitted).enumerate() {
                expected.check(emitted).with_context(|| format!("emitted vertex {index}"))?;
            }
        }
        check_all("buffer", &self.buffers, &outcome.buffers, &BTreeMap::new())?;
        check_all("image", &self.images, &outcome.images, &outcome.image_formats)
    }
}

fn check_all<K: Ord + Display, W: Copy + Into<Option<u32>>>(
    kind: &str,
    expected: &BTreeMap<K, Expected>,
    results: &BTreeMap<K, Vec<W>>,
    formats: &BTreeMap<K, Format>,
) -> Result<()> {
    for (key, expected) in expected {
        let result = results.get(key).map_or(&[][..], Vec::as_slice);
        for (index, want) in expected.words.iter().enumerate() {
            let Some(want) = *want else { continue };
            let got = result.get(index).and_then(|&word| word.into());
            let is_rounded =
                |got| formats.get(key).is_some_and(|&format| expected.accepts_stored(got, want, format, index % 4));
            if !got.is_some_and(|got| expected.accepts(got, want) || is_rounded(got)) {
                let got = got.map_or("nothing".to_owned(), |got| expected.word_type.show(got));
                bail!("{kind} {key}, word {index}: got {got}, expected {}", expected.word_type.show(want));
            }
        }
    }
    Ok(())
}

/// The words of one result. `None` is not checked.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expected {
    #[serde(rename = "type")]
    pub word_type: WordType,
    pub words: Vec<Option<u32>>,
    /// A float passes within `abs + rel * |expected|`.
    pub abs: f64,
    pub rel: f64,
    /// Where the values came from.
    pub from: String,
}

impl Expected {
    fn accepts(&self, got: u32, want: u32) -> bool {
        let is_close = |got: f64, want: f64| want.is_finite() && (got - want).abs() <= self.abs + self.rel * want.abs();
        match self.word_type {
            WordType::F32 => got == want || is_close(f32::from_bits(got).into(), f32::from_bits(want).into()),
            WordType::F16 => std::iter::zip(halves(got), halves(want))
                .all(|(got, want)| got.to_bits() == want.to_bits() || is_close(got.into(), want.into())),
            WordType::I32 | WordType::U32 => got == want,
        }
    }

    /// Whether `got` is what a channel of `format` keeps of some word that is acceptable.
    fn accepts_stored(&self, got: u32, want: u32, format: Format, channel: usize) -> bool {
        let value = f64::from(f32::from_bits(want));
        let margin = self.abs + self.rel * value.abs();
        let stored = |value: f64| f32::from_bits(format.stored(channel, (value as f32).to_bits()));
        let is_between = (stored(value - margin)..=stored(value + margin)).contains(&f32::from_bits(got));
        got == format.stored(channel, want) || (self.word_type == WordType::F32 && is_between)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WordType {
    #[default]
    F32,
    /// Two half floats, the first in the low bits. Only results have this type.
    F16,
    I32,
    U32,
}

fn halves(word: u32) -> [f16; 2] {
    [word, word >> 16].map(|bits| f16::from_bits(bits as u16))
}

impl WordType {
    fn show(self, word: u32) -> String {
        match self {
            WordType::F32 => format!("{:?} ({word:#010x})", f32::from_bits(word)),
            WordType::F16 => format!("{:?} ({word:#010x})", halves(word)),
            WordType::I32 => format!("{} ({word:#010x})", word as i32),
            WordType::U32 => format!("{word} ({word:#010x})"),
        }
    }
}
