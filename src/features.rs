//! What a driver may advertise. It follows from what the passes know of a chip, what its back end says of the hardware,
//! and the Cargo features of this build.

use crate::api::{DeviceFeatures, MAX_GROUPS, MAX_PATCH_VERTICES, Request, Target, stage_bit, subgroup_operation};
use crate::api::{
    MAX_EMITTED_VERTICES, MAX_FEEDBACK_BUFFERS, MAX_FEEDBACK_STRIDE, MAX_GEOMETRY_INVOCATIONS, MAX_VERTEX_STREAMS,
};
use crate::arena::{self, Context, Error};
use crate::back::{self, Hardware};
use crate::front::outputs::MAX_DISTANCES;
use crate::ir::{Addresses, AtomicOp, AtomicSet, Capabilities, Extras, FloatModes, Op, Type};

/// What only SPIR-V can ask for depends on this.
const HAS_SPIRV: bool = cfg!(feature = "spirv");

/// The features and limits that this build compiles for `target`. It fails if the build lacks the chip's family.
///
/// ```
/// use kshade::Target;
///
/// let features = kshade::features(Target::A630)?;
/// assert!(features.shader_int8 && !features.shader_float64);
/// assert_eq!(features.max_compute_shared_memory_size, 32 << 10);
/// # Ok::<(), kshade::Error>(())
/// ```
pub fn features(target: Target) -> Result<DeviceFeatures, Error> {
    let mut features = DeviceFeatures::default();
    write_features(target, &mut features).map(|()| features)
}

/// `features` must be zero beforehand, and stays so after an error.
#[inline(never)]
pub(crate) fn write_features(target: Target, features: &mut DeviceFeatures) -> Result<(), Error> {
    let cx = Context::new(&mut [], 0, None);
    let _ = describe(&cx, target, features);
    cx.error().map_or(Ok(()), Err)
}

#[inline(never)]
fn describe(cx: &Context, target: Target, features: &mut DeviceFeatures) -> arena::Result {
    let capabilities = back::capabilities(cx, &Request { target, ..Request::default() })?;
    let chip = Chip { capabilities: &capabilities, hardware: &back::hardware(cx, target)? };
    chip.draws(features);
    chip.numbers(features);
    chip.float_controls(features);
    chip.textures(features);
    if chip.hardware.workgroup_lanes != 0 {
        chip.workgroups(features);
        chip.storage(features);
    }
    if chip.hardware.has_atomics {
        chip.atomics(features);
    }
    if !capabilities.missing.contains(Op::Ballot) {
        chip.subgroups(features);
    }
    Ok(())
}

struct Chip<'c> {
    capabilities: &'c Capabilities,
    hardware: &'c Hardware,
}

impl Chip<'_> {
    fn has(&self, extra: Extras) -> bool {
        self.capabilities.extras.contains(extra)
    }

    fn has_float64(&self) -> bool {
        cfg!(feature = "float64") && self.capabilities.widths.has(Op::FAdd, Type::Double)
    }

    fn tessellates(&self) -> bool {
        self.capabilities.tessellator.is_some()
    }

    fn has_geometry(&self) -> bool {
        cfg!(feature = "geometry") && self.has(Extras::GEOMETRY)
    }

    fn draws(&self, it: &mut DeviceFeatures) {
        let hardware = self.hardware;
        it.max_vertex_input_attributes = hardware.attributes;
        it.max_fragment_input_components = 4 * hardware.varyings;
        it.max_vertex_output_components = it.max_fragment_input_components + 4;
        it.max_fragment_output_attachments = hardware.color_targets;
        if self.tessellates() {
            (it.tessellation_shader, it.max_tessellation_patch_size) = (true, MAX_PATCH_VERTICES);
        }
        if self.has_geometry() {
            (it.geometry_shader, it.max_geometry_output_vertices) = (true, MAX_EMITTED_VERTICES);
            it.max_geometry_shader_invocations =
                if hardware.shares_emitted_words { 1 } else { MAX_GEOMETRY_INVOCATIONS };
        }
        it.shader_tessellation_and_geometry_point_size = it.tessellation_shader || it.geometry_shader;
        if cfg!(feature = "feedback") && self.has(Extras::FEEDBACK) {
            (it.transform_feedback, it.geometry_streams) =
                (hardware.has_feedback_gaps, self.has_geometry() && self.has(Extras::VERTEX_STREAMS));
            it.max_transform_feedback_streams = if it.geometry_streams { MAX_VERTEX_STREAMS } else { 1 };
            it.max_transform_feedback_buffers = MAX_FEEDBACK_BUFFERS as u32;
            it.max_transform_feedback_buffer_data_stride = MAX_FEEDBACK_STRIDE;
        }
        if hardware.has_clip_and_cull_distances {
            (it.shader_clip_distance, it.shader_cull_distance) = (true, true);
            (it.max_clip_distances, it.max_cull_distances) = (MAX_DISTANCES, MAX_DISTANCES);
            it.max_combined_clip_and_cull_distances = MAX_DISTANCES;
        }
        it.shader_draw_parameters = true;
        it.shader_output_layer = hardware.has_layer_and_viewport_outputs;
        it.shader_output_viewport_index = hardware.has_layer_and_viewport_outputs;
        it.sample_rate_shading = hardware.has_sample_shading;
        it.dual_src_blend = hardware.has_dual_sources;
        it.shader_demote_to_helper_invocation = hardware.tells_helper_lanes;
        it.shader_terminate_invocation = true;
        it.shader_stencil_export = self.has(Extras::STENCIL_EXPORT);
        it.post_depth_coverage = self.has(Extras::POST_DEPTH_COVERAGE);
    }

    /// The passes lower every width and dot product that a chip lacks, but for doubles.
    fn numbers(&self, it: &mut DeviceFeatures) {
        (it.shader_int8, it.shader_int16, it.shader_int64, it.shader_float16) = (true, true, true, true);
        it.shader_float64 = self.has_float64();
        (it.storage_push_constant8, it.storage_push_constant16) = (true, true);
        (it.storage_input_output16, it.scalar_block_layout) = (HAS_SPIRV, HAS_SPIRV);
        it.shader_integer_dot_product = true;
        // The saturating forms tell, since a back end may take the plain ones and multiply.
        it.integer_dot_product_4x8_bit_packed_unsigned_accelerated = !self.capabilities.missing.contains(Op::UDot4Sat);
        it.integer_dot_product_4x8_bit_packed_signed_accelerated = !self.capabilities.missing.contains(Op::IDot4Sat);
        (it.shader_expect_assume, it.shader_maximal_reconvergence) = (HAS_SPIRV, HAS_SPIRV);
        it.shader_subgroup_clock = self.has(Extras::WAVE_CLOCK);
        it.shader_device_clock = HAS_SPIRV && self.has(Extras::DEVICE_CLOCK);
    }

    /// Each row is for 16, 32 and 64 bits. Only keeping denormals and truncating need a mode of the chip.
    fn float_controls(&self, it: &mut DeviceFeatures) {
        use FloatModes as Modes;
        let has_doubles = HAS_SPIRV && self.has_float64();
        let by_code = [HAS_SPIRV, HAS_SPIRV, has_doubles];
        let has = |mode| HAS_SPIRV && self.capabilities.float_modes.contains(mode);
        let by_mode = |half, word, double| [has(half), has(word), has(double) && has_doubles];
        [
            it.shader_signed_zero_inf_nan_preserve_float16,
            it.shader_signed_zero_inf_nan_preserve_float32,
            it.shader_signed_zero_inf_nan_preserve_float64,
        ] = by_code;
        [
            it.shader_denorm_flush_to_zero_float16,
            it.shader_denorm_flush_to_zero_float32,
            it.shader_denorm_flush_to_zero_float64,
        ] = by_code;
        [it.shader_denorm_preserve_float16, it.shader_denorm_preserve_float32, it.shader_denorm_preserve_float64] =
            by_mode(Modes::KEEPS_HALF_DENORMALS, Modes::KEEPS_WORD_DENORMALS, Modes::KEEPS_DOUBLE_DENORMALS);
        [
            it.shader_rounding_mode_rte_float16,
            it.shader_rounding_mode_rte_float32,
            it.shader_rounding_mode_rte_float64,
        ] = by_code;
        [
            it.shader_rounding_mode_rtz_float16,
            it.shader_rounding_mode_rtz_float32,
            it.shader_rounding_mode_rtz_float64,
        ] = by_mode(Modes::TRUNCATES_HALVES, Modes::TRUNCATES_WORDS, Modes::TRUNCATES_DOUBLES);
        it.shader_float_controls2 = HAS_SPIRV;
    }

    /// And the arrays of uniform buffers.
    fn textures(&self, it: &mut DeviceFeatures) {
        let hardware = self.hardware;
        it.image_cube_array = hardware.has_cube_arrays;
        it.shader_image_gather_extended = hardware.has_gathers;
        it.shader_resource_residency = HAS_SPIRV && hardware.has_sparse_images;
        it.shader_resource_min_lod = HAS_SPIRV && hardware.clamps_levels;
        it.sampler_ycbcr_conversion = cfg!(feature = "launch");
        it.runtime_descriptor_array = HAS_SPIRV && hardware.has_unsized_descriptor_arrays;
        it.shader_uniform_buffer_array_dynamic_indexing = true;
        it.shader_uniform_buffer_array_non_uniform_indexing = true;
        it.shader_sampled_image_array_dynamic_indexing = true;
        it.shader_sampled_image_array_non_uniform_indexing = true;
    }

    fn workgroups(&self, it: &mut DeviceFeatures) {
        let Hardware { workgroup_lanes: lanes, workgroup_depth, reserved_shared_bytes, .. } = *self.hardware;
        it.max_compute_shared_memory_size = self.capabilities.shared_bytes.saturating_sub(reserved_shared_bytes);
        it.max_compute_work_group_count = [MAX_GROUPS; 3];
        it.max_compute_work_group_invocations = lanes;
        it.max_compute_work_group_size = [lanes, lanes, workgroup_depth];
        it.compute_derivative_group_quads = HAS_SPIRV && self.has(Extras::COMPUTE_DERIVATIVES);
        it.compute_derivative_group_linear = it.compute_derivative_group_quads;
        it.shader_zero_initialize_workgroup_memory = true;
        it.workgroup_memory_explicit_layout = HAS_SPIRV;
        it.workgroup_memory_explicit_layout_8_bit_access = HAS_SPIRV;
        it.workgroup_memory_explicit_layout_16_bit_access = HAS_SPIRV;
    }

    fn storage(&self, it: &mut DeviceFeatures) {
        let hardware = self.hardware;
        // A geometry shader that runs once for each of its vertices cannot read what it writes.
        let replays_geometry = self.has_geometry() && self.capabilities.chain().is_some();
        it.vertex_pipeline_stores_and_atomics = hardware.has_storage_in_draws && !replays_geometry;
        it.fragment_stores_and_atomics = hardware.has_storage_in_draws;
        (it.storage_buffer_8_bit_access, it.uniform_and_storage_buffer_8_bit_access) = (true, true);
        (it.storage_buffer_16_bit_access, it.uniform_and_storage_buffer_16_bit_access) = (true, true);
        (it.variable_pointers_storage_buffer, it.variable_pointers) = (HAS_SPIRV, HAS_SPIRV);
        it.buffer_device_address = self.capabilities.addresses != Addresses::Absent;
        it.shader_storage_image_extended_formats = hardware.converts_loaded_texels;
        it.shader_storage_image_read_without_format = hardware.converts_loaded_texels;
        it.shader_storage_image_write_without_format = true;
        it.shader_storage_image_multisample = hardware.has_multisampled_storage;
        it.shader_storage_buffer_array_dynamic_indexing = true;
        it.shader_storage_buffer_array_non_uniform_indexing = true;
        it.shader_storage_image_array_dynamic_indexing = true;
        it.shader_storage_image_array_non_uniform_indexing = true;
    }

    /// A loop around a compare-and-swap stands for any other atomic of its width. Each row of floats is for the plain
    /// atomics, sums, and minima and maxima.
    fn atomics(&self, it: &mut DeviceFeatures) {
        let atomics = &self.capabilities.widths.atomics;
        let is_wide = |set: AtomicSet| set.has(AtomicOp::CompareExchange, Type::Double);
        let on_words = |set: AtomicSet| [set.has(AtomicOp::CompareExchange, Type::Word); 3];
        let on_doubles = |set| [is_wide(set) && self.has_float64(); 3];
        (it.vulkan_memory_model, it.vulkan_memory_model_device_scope) = (HAS_SPIRV, HAS_SPIRV);
        it.shader_buffer_int64_atomics = is_wide(atomics.buffer);
        it.shader_shared_int64_atomics = is_wide(atomics.shared);
        it.shader_image_int64_atomics = HAS_SPIRV && is_wide(atomics.image);
        [
            it.shader_buffer_float32_atomics,
            it.shader_buffer_float32_atomic_add,
            it.shader_buffer_float32_atomic_min_max,
        ] = on_words(atomics.buffer);
        [
            it.shader_buffer_float64_atomics,
            it.shader_buffer_float64_atomic_add,
            it.shader_buffer_float64_atomic_min_max,
        ] = on_doubles(atomics.buffer);
        [
            it.shader_shared_float32_atomics,
            it.shader_shared_float32_atomic_add,
            it.shader_shared_float32_atomic_min_max,
        ] = on_words(atomics.shared);
        [
            it.shader_shared_float64_atomics,
            it.shader_shared_float64_atomic_add,
            it.shader_shared_float64_atomic_min_max,
        ] = on_doubles(atomics.shared);
        [it.shader_image_float32_atomics, it.shader_image_float32_atomic_add, it.shader_image_float32_atomic_min_max] =
            on_words(atomics.image);
    }

    fn subgroups(&self, it: &mut DeviceFeatures) {
        use {stage_bit::*, subgroup_operation::*};
        // Vulkan counts a broadcast from any lane among the ballots.
        const MOVING_VALUES: u32 =
            ARITHMETIC | BALLOT | SHUFFLE | SHUFFLE_RELATIVE | CLUSTERED | QUAD | ROTATE | ROTATE_CLUSTERED;
        let moves_values = cfg!(feature = "subgroups") && self.capabilities.can_lower(Op::Shuffle);
        let in_draws = self.hardware.has_subgroups_in_draws;
        let tessellation = if self.tessellates() { TESSELLATION_CONTROL | TESSELLATION_EVALUATION } else { 0 };
        let geometry = if self.has_geometry() { GEOMETRY } else { 0 };
        it.subgroup_size = self.capabilities.wave_size;
        [it.min_subgroup_size, it.max_subgroup_size] = self.hardware.wave_sizes;
        it.subgroup_size_control = true;
        it.subgroup_supported_stages = COMPUTE | if in_draws { VERTEX | tessellation | geometry | FRAGMENT } else { 0 };
        it.subgroup_supported_operations = BASIC | VOTE | if moves_values { MOVING_VALUES } else { 0 };
        it.subgroup_quad_operations_in_all_stages = moves_values && in_draws;
        (it.subgroup_broadcast_dynamic_id, it.shader_subgroup_extended_types) = (moves_values, moves_values);
        (it.shader_subgroup_rotate, it.shader_subgroup_rotate_clustered) = (moves_values, moves_values);
        it.shader_subgroup_uniform_control_flow = HAS_SPIRV;
    }
}
