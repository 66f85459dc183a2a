//! The fields of a vertex shader's attributes and outputs.

use super::*;

/// `VFD_CONTROL_0`: the decodes, the fetches, and the words that they give.
pub const ATTRIBUTE_COUNTS: [Row; 2] = [
    [
        bits(a3xx::VFD_CONTROL_0, 22, 26),
        bits(a4xx::VFD_CONTROL_0, 20, 25),
        bits(a5xx::VFD_CONTROL_0, 0, 5),
        bits(a6xx::VFD_CONTROL_0, 8, 13),
    ],
    [bits(a3xx::VFD_CONTROL_0, 27, 31), bits(a4xx::VFD_CONTROL_0, 26, 31), NO, bits(a6xx::VFD_CONTROL_0, 0, 5)],
];
pub const ATTRIBUTE_WORDS: Row = [bits(a3xx::VFD_CONTROL_0, 0, 17), byte(a4xx::VFD_CONTROL_0, 0), NO, NO];
/// `SP_VS_CTRL_REG1.INITIALOUTSTANDING`, which counts the ids too.
pub const INPUT_WORDS: Row = [bits(a3xx::SP_VS_CTRL_REG1, 24, 30), bits(a4xx::SP_VS_CTRL_REG1, 24, 30), NO, NO];
pub const ATTRIBUTE_MASK: Row = [
    bits(a3xx::VFD_DECODE_INSTR, 0, 3),
    bits(a4xx::VFD_DECODE_INSTR, 0, 3),
    bits(a5xx::VFD_DEST_CNTL_INSTR, 0, 3),
    bits(a6xx::VFD_DEST_CNTL_INSTR, 0, 3),
];
pub const ATTRIBUTE_REGISTER: Row = [
    byte(a3xx::VFD_DECODE_INSTR, 12),
    byte(a4xx::VFD_DECODE_INSTR, 12),
    byte(a5xx::VFD_DEST_CNTL_INSTR, 4),
    byte(a6xx::VFD_DEST_CNTL_INSTR, 4),
];
/// `CONSTFILL` and `LASTCOMPVALID`.
pub const ATTRIBUTE_FILLS: [Row; 2] = [
    [bit(a3xx::VFD_DECODE_INSTR, 4), bit(a4xx::VFD_DECODE_INSTR, 4), NO, NO],
    [bit(a3xx::VFD_DECODE_INSTR, 29), bit(a4xx::VFD_DECODE_INSTR, 29), NO, NO],
];
/// `SWITCHNEXT`: an attribute or an id follows.
pub const ATTRIBUTE_HAS_NEXT: Row = [bit(a3xx::VFD_DECODE_INSTR, 30), bit(a4xx::VFD_DECODE_INSTR, 30), NO, NO];
pub const FIRST_FETCH_HAS_NEXT: Row = [bit(a3xx::VFD_FETCH_INSTR_0, 17), bit(a4xx::VFD_FETCH_INSTR_0, 19), NO, NO];
pub const FIRST_FETCH_ADDRESS: [u16; 4] = [a3xx::VFD_FETCH_INSTR_1, a4xx::VFD_FETCH_INSTR_1, 0, 0];
pub const LINK_COUNT: Row = [
    bits(a3xx::SP_VS_PARAM_REG, 20, 24),
    bits(a4xx::SP_VS_PARAM_REG, 20, 31),
    bits(a5xx::SP_PRIMITIVE_CNTL, 0, 4),
    bits(a6xx::SP_VS_PRIMITIVE_CNTL, 0, 5),
];
pub const LINK_REGISTER: Row = [
    byte(a3xx::SP_VS_OUT_REG, 0),
    byte(a4xx::SP_VS_OUT_REG, 0),
    byte(a5xx::SP_VS_OUT_REG, 0),
    byte(a6xx::SP_VS_OUT_REG, 0),
];
pub const LINK_MASK: Row = [
    bits(a3xx::SP_VS_OUT_REG, 9, 12),
    bits(a4xx::SP_VS_OUT_REG, 9, 12),
    bits(a5xx::SP_VS_OUT_REG, 8, 11),
    bits(a6xx::SP_VS_OUT_REG, 8, 11),
];
pub const LINK_LOCATION: Row = [
    bits(a3xx::SP_VS_VPC_DST_REG, 0, 6),
    byte(a4xx::SP_VS_VPC_DST_REG, 0),
    byte(a5xx::SP_VS_VPC_DST_REG, 0),
    byte(a6xx::SP_VS_VPC_DST_REG, 0),
];
pub const LOCATION_BIAS: [u32; 4] = [8, 8, 0, 0];
/// A register before a5xx, and then a location.
pub const POSITION: Row =
    [byte(a3xx::SP_VS_PARAM_REG, 0), byte(a4xx::SP_VS_PARAM_REG, 0), NO, byte(a6xx::VPC_VS_PACK, 8)];
pub const POINT_SIZE: Row = [
    byte(a3xx::SP_VS_PARAM_REG, 8),
    byte(a4xx::SP_VS_PARAM_REG, 8),
    byte(a5xx::VPC_PACK, 8),
    byte(a6xx::VPC_VS_PACK, 16),
];
