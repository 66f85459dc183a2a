//! What a driver may advertise for a chip, by Vulkan's names. `docs/features.md` has the values.

/// The values of `VkShaderStageFlagBits`.
pub mod stage_bit {
    pub const VERTEX: u32 = 1 << 0;
    pub const TESSELLATION_CONTROL: u32 = 1 << 1;
    pub const TESSELLATION_EVALUATION: u32 = 1 << 2;
    pub const GEOMETRY: u32 = 1 << 3;
    pub const FRAGMENT: u32 = 1 << 4;
    pub const COMPUTE: u32 = 1 << 5;
}

/// The values of `VkSubgroupFeatureFlagBits`.
pub mod subgroup_operation {
    pub const BASIC: u32 = 1 << 0;
    pub const VOTE: u32 = 1 << 1;
    pub const ARITHMETIC: u32 = 1 << 2;
    pub const BALLOT: u32 = 1 << 3;
    pub const SHUFFLE: u32 = 1 << 4;
    pub const SHUFFLE_RELATIVE: u32 = 1 << 5;
    pub const CLUSTERED: u32 = 1 << 6;
    pub const QUAD: u32 = 1 << 7;
    pub const ROTATE: u32 = 1 << 9;
    pub const ROTATE_CLUSTERED: u32 = 1 << 10;
}

/// The limits and features of Vulkan that depend on the compiler, each under Vulkan's name and with its meaning there.
/// A chip without a stage has zero for that stage's limits.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Serialize), serde(rename_all = "camelCase"))]
pub struct DeviceFeatures {
    pub max_vertex_input_attributes: u32,
    /// With the position's four.
    pub max_vertex_output_components: u32,
    pub max_tessellation_patch_size: u32,
    pub max_fragment_input_components: u32,
    pub max_fragment_output_attachments: u32,
    pub max_clip_distances: u32,
    pub max_cull_distances: u32,
    pub max_combined_clip_and_cull_distances: u32,
    pub max_compute_shared_memory_size: u32,
    pub max_compute_work_group_count: [u32; 3],
    pub max_compute_work_group_invocations: u32,
    pub max_compute_work_group_size: [u32; 3],

    /// Where the request's state names no `wave_size`. Zero on a chip without subgroup operations.
    pub subgroup_size: u32,
    pub min_subgroup_size: u32,
    pub max_subgroup_size: u32,
    /// Bits from [`stage_bit`].
    pub subgroup_supported_stages: u32,
    /// Bits from [`subgroup_operation`].
    pub subgroup_supported_operations: u32,
    pub subgroup_quad_operations_in_all_stages: bool,
    pub subgroup_size_control: bool,
    pub subgroup_broadcast_dynamic_id: bool,
    pub shader_subgroup_extended_types: bool,
    pub shader_subgroup_rotate: bool,
    pub shader_subgroup_rotate_clustered: bool,
    pub shader_subgroup_uniform_control_flow: bool,
    pub shader_maximal_reconvergence: bool,
    pub shader_subgroup_clock: bool,
    pub shader_device_clock: bool,

    pub tessellation_shader: bool,
    pub shader_tessellation_and_geometry_point_size: bool,
    pub shader_draw_parameters: bool,
    pub shader_clip_distance: bool,
    pub shader_cull_distance: bool,
    pub shader_output_layer: bool,
    pub shader_output_viewport_index: bool,
    pub sample_rate_shading: bool,
    pub dual_src_blend: bool,
    pub shader_demote_to_helper_invocation: bool,
    pub shader_terminate_invocation: bool,
    /// The extension `VK_EXT_shader_stencil_export`.
    pub shader_stencil_export: bool,
    /// The extension `VK_EXT_post_depth_coverage`.
    pub post_depth_coverage: bool,
    pub compute_derivative_group_quads: bool,
    pub compute_derivative_group_linear: bool,

    pub shader_int8: bool,
    pub shader_int16: bool,
    pub shader_int64: bool,
    pub shader_float16: bool,
    pub shader_float64: bool,
    pub shader_integer_dot_product: bool,
    pub integer_dot_product_4x8_bit_packed_unsigned_accelerated: bool,
    pub integer_dot_product_4x8_bit_packed_signed_accelerated: bool,
    pub shader_expect_assume: bool,

    pub shader_signed_zero_inf_nan_preserve_float16: bool,
    pub shader_signed_zero_inf_nan_preserve_float32: bool,
    pub shader_signed_zero_inf_nan_preserve_float64: bool,
    pub shader_denorm_preserve_float16: bool,
    pub shader_denorm_preserve_float32: bool,
    pub shader_denorm_preserve_float64: bool,
    pub shader_denorm_flush_to_zero_float16: bool,
    pub shader_denorm_flush_to_zero_float32: bool,
    pub shader_denorm_flush_to_zero_float64: bool,
    #[cfg_attr(feature = "std", serde(rename = "shaderRoundingModeRTEFloat16"))]
    pub shader_rounding_mode_rte_float16: bool,
    #[cfg_attr(feature = "std", serde(rename = "shaderRoundingModeRTEFloat32"))]
    pub shader_rounding_mode_rte_float32: bool,
    #[cfg_attr(feature = "std", serde(rename = "shaderRoundingModeRTEFloat64"))]
    pub shader_rounding_mode_rte_float64: bool,
    #[cfg_attr(feature = "std", serde(rename = "shaderRoundingModeRTZFloat16"))]
    pub shader_rounding_mode_rtz_float16: bool,
    #[cfg_attr(feature = "std", serde(rename = "shaderRoundingModeRTZFloat32"))]
    pub shader_rounding_mode_rtz_float32: bool,
    #[cfg_attr(feature = "std", serde(rename = "shaderRoundingModeRTZFloat64"))]
    pub shader_rounding_mode_rtz_float64: bool,
    pub shader_float_controls2: bool,

    pub vertex_pipeline_stores_and_atomics: bool,
    pub fragment_stores_and_atomics: bool,
    pub storage_buffer_8_bit_access: bool,
    pub storage_buffer_16_bit_access: bool,
    pub uniform_and_storage_buffer_8_bit_access: bool,
    pub uniform_and_storage_buffer_16_bit_access: bool,
    pub storage_push_constant8: bool,
    pub storage_push_constant16: bool,
    pub storage_input_output16: bool,
    pub scalar_block_layout: bool,
    pub variable_pointers_storage_buffer: bool,
    pub variable_pointers: bool,
    /// A request must grant `raw_addresses` for it, and the shader is then not contained.
    pub buffer_device_address: bool,
    pub vulkan_memory_model: bool,
    pub vulkan_memory_model_device_scope: bool,
    pub shader_zero_initialize_workgroup_memory: bool,
    pub workgroup_memory_explicit_layout: bool,
    pub workgroup_memory_explicit_layout_8_bit_access: bool,
    pub workgroup_memory_explicit_layout_16_bit_access: bool,

    pub shader_buffer_int64_atomics: bool,
    pub shader_shared_int64_atomics: bool,
    pub shader_image_int64_atomics: bool,
    pub shader_buffer_float32_atomics: bool,
    pub shader_buffer_float32_atomic_add: bool,
    pub shader_buffer_float32_atomic_min_max: bool,
    pub shader_buffer_float64_atomics: bool,
    pub shader_buffer_float64_atomic_add: bool,
    pub shader_buffer_float64_atomic_min_max: bool,
    pub shader_shared_float32_atomics: bool,
    pub shader_shared_float32_atomic_add: bool,
    pub shader_shared_float32_atomic_min_max: bool,
    pub shader_shared_float64_atomics: bool,
    pub shader_shared_float64_atomic_add: bool,
    pub shader_shared_float64_atomic_min_max: bool,
    pub shader_image_float32_atomics: bool,
    pub shader_image_float32_atomic_add: bool,
    pub shader_image_float32_atomic_min_max: bool,

    pub image_cube_array: bool,
    pub shader_image_gather_extended: bool,
    pub shader_resource_residency: bool,
    pub shader_resource_min_lod: bool,
    pub sampler_ycbcr_conversion: bool,
    pub shader_storage_image_extended_formats: bool,
    pub shader_storage_image_multisample: bool,
    pub shader_storage_image_read_without_format: bool,
    pub shader_storage_image_write_without_format: bool,

    pub runtime_descriptor_array: bool,
    pub shader_uniform_buffer_array_dynamic_indexing: bool,
    pub shader_sampled_image_array_dynamic_indexing: bool,
    pub shader_storage_buffer_array_dynamic_indexing: bool,
    pub shader_storage_image_array_dynamic_indexing: bool,
    pub shader_uniform_buffer_array_non_uniform_indexing: bool,
    pub shader_sampled_image_array_non_uniform_indexing: bool,
    pub shader_storage_buffer_array_non_uniform_indexing: bool,
    pub shader_storage_image_array_non_uniform_indexing: bool,

    pub geometry_shader: bool,
    pub transform_feedback: bool,
    pub geometry_streams: bool,
    pub max_geometry_shader_invocations: u32,
    pub max_geometry_output_vertices: u32,
    pub max_transform_feedback_streams: u32,
    pub max_transform_feedback_buffers: u32,
    pub max_transform_feedback_buffer_data_stride: u32,

    /// Room to grow into. It is zero.
    #[cfg_attr(feature = "std", serde(skip))]
    pub reserved: [u8; 8],
}
