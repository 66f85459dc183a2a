//! Pins the ABI, in Rust and in the header. A struct may only grow at its end or into its reserved words, and a number never changes.
#![cfg(target_pointer_width = "64")]

use std::mem::offset_of;
use std::path::Path;
use std::process::Command;

use kshade::api::*;
use kshade::builder::Value;
use kshade::ffi::{CBuilder, CError, CFeaturesResult, CLinkResult, CReflectResult, CRequest, CResult, CSource};
use kshade::internals::arena::{ErrorCode, Position, Subject};

use crate::programs::{SCRATCH, STRICT, output};

/// Checks that Rust has these numbers, and gives the C expressions that must have them too.
macro_rules! pinned {
    ($($rust:ty as $c:ident, $size:literal { $($field:ident $offset:literal)* })*) => {
        [$((size_of::<$rust>(), format!("sizeof(struct {})", stringify!($c)), $size),
           $((offset_of!($rust, $field), format!("offsetof(struct {}, {})", stringify!($c), stringify!($field)), $offset),)*)*]
    };
}

/// Each fact is a number as Rust has it, the same as a C expression, and what both must be.
fn hold_in_both_languages(name: &str, facts: &[(usize, String, usize)]) {
    let mut source = String::from("#include \"kshade.h\"\n");
    for (index, (rust, c, pinned)) in facts.iter().enumerate() {
        assert_eq!(rust, pinned, "{c}");
        source += &format!("typedef char fact_{index}[{c} == {pinned} ? 1 : -1];\n");
    }
    let path = Path::new(SCRATCH).join(name);
    std::fs::write(&path, source).unwrap();
    output(Command::new("cc").args(STRICT).args(["-std=c99", "-fsyntax-only"]).arg(path));
}

#[test]
fn the_header_has_the_version_of_the_library() {
    hold_in_both_languages("version.c", &[(kshade::ffi::kshade_version() as usize, "KSHADE_VERSION".into(), 2)]);
}

#[test]
fn structs_keep_their_layout() {
    let facts = pinned! {
        CSource as kshade_source, 56 {
            bytes 0 length 8 entry_point 16 entry_point_length 24 specializations 32 specialization_count 40 stage 48
        }
        CRequest as kshade_request, 360 {
            size 0 target 4 source 8 previous 64 bindings 120 binding_count 128 state 136 grants 264 poll 328
            poll_data 336 pipeline 344 feedback 352
        }
        CReflectResult as kshade_reflect_result, 34232 { size 0 error 4 reflection 192 }
        Reflection as kshade_reflection, 34040 {
            entry_point 0 workgroup_size 4 push_constant_offset 16 push_constant_bytes 20 entry_points 64
        }
        EntryPoint as kshade_entry_point, 132 { stage 0 name 4 }
        DeclaredConstant as kshade_declared_constant, 16 { id 0 scalar 4 bits 5 default_words 8 }
        DeclaredResource as kshade_declared_resource, 36 {
            kind 0 set 4 binding 8 count 12 bytes 16 element_bytes 20 view_type 24 format 28 flags 32
        }
        DeclaredVarying as kshade_declared_varying, 12 {
            location 0 slot 4 component 5 length 6 scalar 7 bits 8 flat 9 per_patch 10 second_source 11
        }
        Specialization as kshade_specialization, 8 { id 0 bits 4 }
        Binding as kshade_binding, 32 { kind 0 set 4 binding 8 count 12 place 16 table 20 offset 24 stride 28 }
        State as kshade_state, 72 {
            varyings 0 patch_varyings 8 flags 12 wave_size 16 instanced_attributes 20 color_count 24
            half_color_targets 28 samples 32 patch_vertices 36 clip_planes 40 alpha_test 44
            tess_modes 48 output_vertices 52 fragment_varyings 56 unaligned_attributes 64 unused_colors 68
        }
        Grants as kshade_grants, 40 {
            budget 0 scratch_bytes 8 shared_bytes 12 registers 16 branch_range 20 raw_addresses 24 loop_rounds 28
            push_constant_bytes 32 stack_bytes 36
        }
        Position as kshade_position, 12 { word 0 line 4 column 8 }
        CError as kshade_error, 188 { code 0 subject 4 number 8 position 12 cause 24 grant 152 }
        CResult as kshade_result, 34048 { size 0 error 4 reserved 192 compiled 576 }
        Compiled as kshade_compiled, 33472 {
            summary 0 statistics 192 registers 256 supplies 1796 resources 7944 inputs 30476 outputs 30992
            divisors 31508 arrays 31640 feedback 32412
        }
        Summary as kshade_summary, 164 {
            target 0 stage 4 output_bytes 8 upload_bytes 12 code_bytes 16 constants_offset 20 constants_bytes 24
            relocations_offset 28 relocation_count 32 wave_size 36 registers 40 scalar_registers 44 waves 48
            scratch_bytes 52 shared_bytes 56 workgroup_size 60 input_vertices 72 output_vertices 76
            patches_per_group 80 flags 84 tess_modes 88 ring_patch_bytes 92 ring_vertex_bytes 96 ring_group_bytes 100
            clip_distances 104 cull_distances 108 push_constant_bytes 112 scratch_stride 116 stack_bytes 120
            primitive_vertices 124 invocations 128 output_topology 132 emitted_vertices 136 emitted_vertex_bytes 140
            copy_offset 144 copy_bytes 148 source_map_offset 152 source_map_count 156 chained_offset 160
        }
        MappedCode as kshade_mapped_code, 20 { code_offset 0 origin 4 }
        Origin as kshade_origin, 16 { position 0 in_previous 12 }
        SourceLine as kshade_source_line, 24 { line 0 column 4 file 8 text 16 }
        Statistics as kshade_statistics, 24 { work 0 arena_bytes 8 instructions 12 spills 16 loops 20 }
        RegisterWrite as kshade_register_write, 16 { space 0 offset 4 mask 8 value 12 }
        Supply as kshade_supply, 24 { kind 0 index 4 first 8 words 12 place 16 offset 20 }
        Resource as kshade_resource, 44 { binding 0 read 32 written 33 bytes 36 format 40 }
        Varying as kshade_varying, 8 { slot 0 components 1 source_index 2 flat 3 place 4 }
        ArrayPlacement as kshade_array_placement, 24 { source_id 0 length 4 components 8 home 12 offset 16 bytes 20 }
        CLinkResult as kshade_link_result, 1732 { size 0 error 4 linkage 192 }
        Linkage as kshade_linkage, 1540 { registers 0 }
        CFeaturesResult as kshade_features_result, 412 { size 0 error 4 features 192 }
        DeviceFeatures as kshade_device_features, 220 {
            max_vertex_input_attributes 0 subgroup_size 64 subgroup_quad_operations_in_all_stages 84
            shader_storage_image_array_non_uniform_indexing 188 geometry_shader 189
            max_geometry_shader_invocations 192 max_geometry_output_vertices 196 max_transform_feedback_buffer_data_stride 208
        }
        Feedback as kshade_feedback, 1060 { strides 0 streams 16 captures 32 }
        Capture as kshade_capture, 8 { output 0 first_component 1 components 2 buffer 3 offset 4 }
        FeedbackBuffer as kshade_feedback_buffer, 32 { range 0 counter 16 offset 24 resumes 28 }
        CacheCounts as kshade_cache_counts, 8 { hits 0 misses 4 }
        CBuilder as kshade_builder, 16 { buffer 0 bytes 8 }
        Value as kshade_value, 8 { call 0 check 4 }
    };
    hold_in_both_languages("layout.c", &facts);
}

/// The enumerants count from zero, in this order.
macro_rules! numbered {
    ($($rust:ident::$variant:ident $c:ident)*) => {
        [$(($rust::$variant as usize, stringify!($c))),*].into_iter().zip(0..).map(|((rust, c), at)| (rust, c.into(), at))
    };
}

#[test]
fn errors_keep_their_numbers() {
    let codes = numbered! {
        ErrorCode::Ok KSHADE_OK
        ErrorCode::InvalidRequest KSHADE_ERROR_INVALID_REQUEST
        ErrorCode::InvalidSource KSHADE_ERROR_INVALID_SOURCE
        ErrorCode::Unsupported KSHADE_ERROR_UNSUPPORTED
        ErrorCode::Limit KSHADE_ERROR_LIMIT
        ErrorCode::NotGranted KSHADE_ERROR_NOT_GRANTED
        ErrorCode::ArenaTooSmall KSHADE_ERROR_ARENA_TOO_SMALL
        ErrorCode::OutputTooSmall KSHADE_ERROR_OUTPUT_TOO_SMALL
        ErrorCode::OutOfBudget KSHADE_ERROR_OUT_OF_BUDGET
        ErrorCode::Cancelled KSHADE_ERROR_CANCELLED
        ErrorCode::Internal KSHADE_ERROR_INTERNAL
    };
    let subjects = numbered! {
        Subject::None KSHADE_SUBJECT_NONE
        Subject::Limit KSHADE_SUBJECT_LIMIT
        Subject::Needed KSHADE_SUBJECT_NEEDED
        Subject::Binding KSHADE_SUBJECT_BINDING
        Subject::SpirvOpcode KSHADE_SUBJECT_SPIRV_OPCODE
        Subject::SpirvCapability KSHADE_SUBJECT_SPIRV_CAPABILITY
        Subject::SpirvBuiltIn KSHADE_SUBJECT_SPIRV_BUILT_IN
        Subject::SpirvId KSHADE_SUBJECT_SPIRV_ID
        Subject::Slot KSHADE_SUBJECT_SLOT
        Subject::SpirvDecoration KSHADE_SUBJECT_SPIRV_DECORATION
        Subject::SpirvExecutionMode KSHADE_SUBJECT_SPIRV_EXECUTION_MODE
        Subject::SpirvStorageClass KSHADE_SUBJECT_SPIRV_STORAGE_CLASS
        Subject::FeedbackBuffer KSHADE_SUBJECT_FEEDBACK_BUFFER
    };
    hold_in_both_languages("numbers.c", &codes.chain(subjects).collect::<Vec<_>>());
}

/// A name that is put before the end of its list moves the last one.
#[test]
fn the_other_enumerations_only_grow_at_their_ends() {
    use kshade::builder::*;
    let facts = [
        (Target::Nva3 as usize, "TARGET_NVA3", 9),
        (Stage::Compute as usize, "STAGE_COMPUTE", 5),
        (Stage::Geometry as usize, "STAGE_GEOMETRY", 6),
        (ResourceKind::FactorRing as usize, "RESOURCE_KIND_FACTOR_RING", 12),
        (Place::Slot as usize, "PLACE_SLOT", 2),
        (RegisterSpace::MethodCompute as usize, "REGISTER_SPACE_METHOD_COMPUTE", 6),
        (SupplyKind::PatchVertices as usize, "SUPPLY_KIND_PATCH_VERTICES", 22),
        (SupplyKind::CopiedRing as usize, "SUPPLY_KIND_COPIED_RING", 28),
        (Op::Ddy as usize, "OP_DDY", 66),
        (AtomicOp::Exchange as usize, "ATOMIC_OP_EXCHANGE", 8),
        (SystemValue::SampleId as usize, "SYSTEM_VALUE_SAMPLE_ID", 8),
        (Interpolation::Centroid as usize, "INTERPOLATION_CENTROID", 3),
        (Shape::TexelBuffer as usize, "SHAPE_TEXEL_BUFFER", 6),
        (CALL_BYTES, "CALL_BYTES", 24),
    ];
    hold_in_both_languages("ends.c", &facts.map(|(rust, c, pinned)| (rust, format!("KSHADE_{c}"), pinned)));
}
