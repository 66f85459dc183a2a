//! Between a result's tables and a run's keys, for both source languages. Every target's launcher needs the same.

use super::{Outcome, Run};
use crate::api::{Binding, MAX_FEEDBACK_BUFFERS, ResourceKind, Varying, slot};

/// The `source_index` of a SPIR-V built-in.
const BUILT_IN: u8 = u8::MAX;

/// The keys of [`Run::builtins`] that a launcher reads: SPIR-V's names, the driver's state, and TGSI's semantics.
#[rustfmt::skip]
pub const BUILT_IN_INPUTS: &[&str] = &[
    "BaseInstance", "BaseVertex", "ClipDistance", "CullDistance", "DrawIndex", "FragCoord", "FrontFacing",
    "InstanceIndex", "Layer", "PointCoord", "PointSize", "Position", "PrimitiveId", "SampleId", "SampleMask",
    "TessCoord", "TessLevelInner", "TessLevelOuter", "VertexIndex", "ViewIndex", "ViewportIndex", "WorkgroupSize",
    "AlphaReference", "ClipPlanes", "FramebufferHeight", "FullyCoveredEXT", "SamplePositions", "TessModes",
    "BASEINSTANCE", "BASEVERTEX", "INSTANCEID", "VERTEXID",
];

/// The key of a feedback buffer among a run's buffers.
pub fn feedback_key(buffer: u32) -> String {
    format!("FEEDBACK[{buffer}]")
}

/// That of its counter.
pub fn counter_key(buffer: u32) -> String {
    format!("COUNTER[{buffer}]")
}

/// The SPIR-V built-in in a slot, and the word of it at which the slot starts.
fn builtin_in(varying: &Varying) -> Option<(&'static str, usize)> {
    let number = u32::from(varying.slot);
    Some(match number {
        _ if varying.source_index != BUILT_IN => return None,
        slot::PRIMITIVE_ID => ("PrimitiveId", 0),
        slot::LAYER => ("Layer", 0),
        slot::VIEWPORT => ("ViewportIndex", 0),
        slot::CLIP_DISTANCE..slot::POSITION => ("ClipDistance", 4 * (number - slot::CLIP_DISTANCE) as usize),
        slot::POSITION => ("Position", 0),
        slot::POINT_SIZE => ("PointSize", 0),
        slot::POINT_COORD => ("PointCoord", 0),
        slot::TESS_LEVEL_OUTER => ("TessLevelOuter", 0),
        slot::TESS_LEVEL_INNER => ("TessLevelInner", 0),
        slot::DEPTH => ("FragDepth", 0),
        slot::STENCIL => ("FragStencilRefEXT", 0),
        slot::SAMPLE_MASK => ("SampleMask", 0),
        _ => return None,
    })
}

/// Where a slot starts in an output that has a key. TGSI has depth in z and stencil in y.
pub fn first_word_of(slot: u32) -> usize {
    match slot {
        slot::DEPTH => 2,
        slot::STENCIL => 1,
        _ => 0,
    }
}

impl Varying {
    /// The key of this input or output in a run, unless it is a SPIR-V built-in.
    pub fn key(&self) -> Option<u32> {
        (self.source_index != BUILT_IN).then_some(self.source_index.into())
    }
}

impl Run {
    /// The keys of the feedback buffers and their counters that the run gives.
    pub fn feedback_keys(&self) -> impl Iterator<Item = String> {
        let all = (0..MAX_FEEDBACK_BUFFERS as u32).flat_map(|buffer| [feedback_key(buffer), counter_key(buffer)]);
        all.filter(|key| self.buffers.contains_key(key))
    }

    /// The key of one element of a resource, if the run lists it. A sampler has the key of its image.
    pub fn resource_key(&self, binding: &Binding, element: u32) -> Option<String> {
        use ResourceKind::*;
        let (file, is_listed): (_, &dyn Fn(&String) -> bool) = match binding.kind {
            UniformBuffer => ("CONST", &|key| self.buffers.contains_key(key)),
            StorageBuffer => ("BUFFER", &|key| self.buffers.contains_key(key)),
            Texture | Sampler | UniformTexelBuffer => ("SAMP", &|key| self.textures.contains_key(key)),
            StorageImage | StorageTexelBuffer => ("IMAGE", &|key| self.images.contains_key(key)),
            _ => return None,
        };
        let plain = format!("{}.{}", binding.set, binding.binding);
        let indexed = [format!("{plain}[{element}]"), format!("{file}[{}]", binding.binding.wrapping_add(element))];
        indexed.into_iter().chain((element == 0).then_some(plain)).find(is_listed)
    }

    /// The length of an array of resources. An unsized one ends with the last element that the run gives.
    pub fn resource_count(&self, binding: &Binding) -> u32 {
        let keys = self.buffers.keys().chain(self.textures.keys()).chain(self.images.keys());
        let elements = keys.filter_map(|key| super::parse_binding(key));
        let own = elements.filter(|&(set, number, _)| (set, number) == (binding.set, binding.binding));
        if binding.count > 0 { binding.count } else { own.map(|(.., element)| element + 1).max().unwrap_or(1) }
    }

    /// One component of a fragment input at the three vertices, or of an attribute three times, if the run gives it.
    pub fn varying_at_vertices(&self, input: &Varying, component: usize) -> Option<[u32; 3]> {
        match builtin_in(input) {
            Some((name, first)) => Some([self.builtin(name, first + component)?; 3]),
            None => self.input_at_vertices(input.source_index.into(), component),
        }
    }

    /// Gives TGSI's system values their SPIR-V names too. Two of them are declared, and so listed, as inputs.
    pub(crate) fn name_tgsi_builtins(&mut self, tgsi: &str) {
        let base_instance = self.builtin("BASEINSTANCE", 0).unwrap_or(0);
        let mut found: Vec<_> = [("VERTEXID", "VertexIndex", 0), ("INSTANCEID", "InstanceIndex", base_instance)]
            .into_iter()
            .chain([("BASEVERTEX", "BaseVertex", 0), ("BASEINSTANCE", "BaseInstance", 0)])
            .filter_map(|(semantic, name, base)| Some((name, vec![self.builtin(semantic, 0)?.wrapping_add(base)])))
            .collect();
        for declaration in tgsi.lines().filter_map(|line| line.trim().strip_prefix("DCL IN[")) {
            let words = declaration.split(']').next().and_then(|index| self.inputs.get(&index.parse().ok()?));
            match (declaration.split(',').nth(1).map(str::trim), words) {
                (Some("POSITION"), Some(words)) => {
                    let mut position = words.clone();
                    if tgsi.contains("FS_COORD_PIXEL_CENTER INTEGER") {
                        position.iter_mut().take(2).for_each(|word| *word = (f32::from_bits(*word) + 0.5).to_bits());
                    }
                    found.push(("FragCoord", position));
                }
                (Some("FACE"), Some(words)) => found
                    .push(("FrontFacing", words.iter().take(1).map(|&x| (f32::from_bits(x) > 0.0).into()).collect())),
                _ => {}
            }
        }
        for (name, words) in found {
            self.builtins.entry(name.to_owned()).or_insert(words);
        }
    }
}

impl Outcome {
    /// Records one component of an output under the key that the source gives it.
    pub fn set_varying(&mut self, output: &Varying, component: usize, word: u32) {
        match (builtin_in(output), output.slot.into()) {
            (Some((name, first)), _) => self.set_builtin(name, first + component, word),
            (None, slot) => self.set_output(output.source_index.into(), first_word_of(slot) + component, word),
        }
    }

    /// Gives the cull distances their own name. They share their slots with the clip distances, which come first.
    pub fn split_distances(&mut self, clip_distances: u32) {
        let all = self.builtins.get_mut("ClipDistance").filter(|all| all.len() > clip_distances as usize);
        if let Some(culling) = all.map(|all| all.split_off(clip_distances as usize)) {
            self.builtins.insert("CullDistance".into(), culling);
        }
    }
}
