//! What a driver must know of a chip, where front ends and passes need not. Each family fills it in from the data that
//! its own refusals go by.

#[derive(Clone, Copy, Default)]
pub struct Hardware {
    pub attributes: u32,
    /// The vectors of four that a vertex shader can pass to a fragment shader, beside the position.
    pub varyings: u32,
    pub color_targets: u32,
    /// Zero on a chip without a compute stage, which has no storage buffers or images either.
    pub workgroup_lanes: u32,
    pub workgroup_depth: u32,
    /// The most of the shared memory in its capabilities that the back end may take for itself.
    pub reserved_shared_bytes: u32,
    /// The least and the most that a request can choose.
    pub wave_sizes: [u32; 2],
    pub has_subgroups_in_draws: bool,
    pub has_storage_in_draws: bool,
    pub has_atomics: bool,
    /// Transform feedback can leave words of a vertex as they are.
    pub has_feedback_gaps: bool,
    /// A geometry shader's invocations have only the room for vertices that Vulkan gives to each one.
    pub shares_emitted_words: bool,
    pub has_clip_and_cull_distances: bool,
    pub has_layer_and_viewport_outputs: bool,
    pub has_sample_shading: bool,
    pub has_dual_sources: bool,
    pub tells_helper_lanes: bool,
    pub has_cube_arrays: bool,
    pub has_gathers: bool,
    pub has_sparse_images: bool,
    /// Of every kind of sample.
    pub clamps_levels: bool,
    /// It loads any format from a storage image that the shader writes too.
    pub converts_loaded_texels: bool,
    pub has_multisampled_storage: bool,
    pub has_unsized_descriptor_arrays: bool,
}
