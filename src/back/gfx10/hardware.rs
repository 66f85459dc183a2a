//! What a driver is told of GFX10. Both generations have the same.

use super::chip::MAX_WORKGROUP_LANES;
use super::isa::export::MAX_PARAMETERS;
use crate::api::slot;
use crate::back::Hardware;

pub const HARDWARE: Hardware = Hardware {
    attributes: slot::ATTRIBUTE_COUNT,
    varyings: MAX_PARAMETERS,
    color_targets: slot::COLOR_TARGET_COUNT,
    workgroup_lanes: MAX_WORKGROUP_LANES,
    workgroup_depth: MAX_WORKGROUP_LANES,
    reserved_shared_bytes: 0,
    wave_sizes: [32, 64],
    has_subgroups_in_draws: true,
    has_storage_in_draws: true,
    has_atomics: true,
    has_feedback_gaps: true,
    shares_emitted_words: false,
    has_clip_and_cull_distances: true,
    has_layer_and_viewport_outputs: true,
    has_sample_shading: true,
    has_dual_sources: true,
    tells_helper_lanes: true,
    has_cube_arrays: true,
    has_gathers: true,
    has_sparse_images: true,
    clamps_levels: true,
    converts_loaded_texels: true,
    has_multisampled_storage: true,
    has_unsized_descriptor_arrays: true,
};
