//! The fields of a compute shader's workgroup.

use super::*;

/// Less one. y and z follow.
pub const LOCAL_WIDTH: Row = [
    NO,
    bits(a4xx::HLSQ_CL_NDRANGE_0, 2, 11),
    bits(a5xx::HLSQ_CS_NDRANGE_0, 2, 11),
    bits(a6xx::HLSQ_CS_NDRANGE_0, 2, 11),
];
/// In KiB less one, and at least 1.
pub const SHARED_SIZE: Row = a6xx(bits(a6xx::SP_CS_CTRL_REG1, 0, 4));
/// `CONSTANTRAMMODE`: the constants have 128 vec4, and 64 more for each step.
pub const CONSTANT_ROOM: Row = a6xx(bits(a6xx::SP_CS_CTRL_REG1, 5, 6));
/// `HLSQ_CL_CONTROL_0` and `1`, `HLSQ_CL_KERNEL_CONST` and `HLSQ_CL_WG_OFFSET` name words of the constant file.
pub static FIGURES: [(Row, u32); 7] = {
    use super::super::counts::a4xx::*;
    [
        (a4xx(bits(a4xx::HLSQ_CL_CONTROL_0, 0, 11)), GROUP_ID),
        (a4xx(bits(a4xx::HLSQ_CL_CONTROL_0, 12, 23)), DIMENSIONS),
        (a4xx(bits(a4xx::HLSQ_CL_CONTROL_1, 0, 11)), SPARE),
        (a4xx(bits(a4xx::HLSQ_CL_CONTROL_1, 12, 23)), GROUP_SIZE),
        (a4xx(bits(a4xx::HLSQ_CL_KERNEL_CONST, 0, 11)), SPARE),
        (a4xx(bits(a4xx::HLSQ_CL_KERNEL_CONST, 12, 23)), GROUP_COUNTS),
        (a4xx(bits(a4xx::HLSQ_CL_WG_OFFSET, 0, 11)), SPARE),
    ]
};
