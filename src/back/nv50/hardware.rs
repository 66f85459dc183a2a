//! What a driver is told of each chip.

use super::chip::{Chip, Features, MAX_BLOCK_DEPTH, MAX_THREADS, WARP_LANES};
use super::isa::Op;
use super::survey::{ATTRIBUTES, Exchange, MAX_VARYING_WORDS};
use crate::api::{Target, slot};
use crate::back::Hardware;

pub fn hardware(target: Target) -> Hardware {
    let chip = Chip::of(target);
    Hardware {
        attributes: ATTRIBUTES,
        varyings: MAX_VARYING_WORDS / 4,
        color_targets: slot::COLOR_TARGET_COUNT,
        workgroup_lanes: MAX_THREADS,
        workgroup_depth: MAX_BLOCK_DEPTH,
        reserved_shared_bytes: MAX_THREADS * Exchange::THREAD_BYTES,
        wave_sizes: [WARP_LANES; 2],
        has_subgroups_in_draws: false,
        has_storage_in_draws: false,
        has_atomics: chip.has(Op::Atomic),
        has_feedback_gaps: false,
        shares_emitted_words: true,
        has_clip_and_cull_distances: true,
        has_layer_and_viewport_outputs: false,
        has_sample_shading: chip.features.contains(Features::SAMPLE_SHADING),
        has_dual_sources: true,
        tells_helper_lanes: false,
        has_cube_arrays: chip.features.contains(Features::CUBE_ARRAYS),
        has_gathers: true,
        has_sparse_images: false,
        clamps_levels: false,
        converts_loaded_texels: true,
        has_multisampled_storage: false,
        has_unsized_descriptor_arrays: false,
    }
}
