//! What a driver is told of each generation.

use super::chip::{Chip, MAX_THREADS};
use super::locations::{has_link, most_links};
use crate::api::{Target, slot};
use crate::back::Hardware;

pub fn hardware(target: Target) -> Hardware {
    let chip = Chip::of(target);
    let since = |generation| chip.generation >= generation;
    Hardware {
        attributes: chip.attributes,
        varyings: most_links(chip).saturating_sub(has_link(chip, slot::POSITION).into()),
        color_targets: chip.color_targets,
        workgroup_lanes: if since(4) { MAX_THREADS } else { 0 },
        workgroup_depth: MAX_THREADS,
        reserved_shared_bytes: 0,
        wave_sizes: [chip.single_wave, 2 * chip.single_wave],
        has_subgroups_in_draws: false,
        has_storage_in_draws: since(4),
        has_atomics: since(4),
        has_feedback_gaps: true,
        shares_emitted_words: false,
        has_clip_and_cull_distances: since(5),
        has_layer_and_viewport_outputs: since(6),
        has_sample_shading: since(5),
        has_dual_sources: chip.has_dual_sources(),
        tells_helper_lanes: since(4),
        has_cube_arrays: since(4),
        has_gathers: since(5),
        has_sparse_images: false,
        clamps_levels: false,
        converts_loaded_texels: since(5),
        has_multisampled_storage: false,
        has_unsized_descriptor_arrays: true,
    }
}
