//! The class methods that follow a shader, each with its fields. The names are those of envytools, where it has any.

use crate::back::field::{Field, bit, bits};

/// Of each stage's `TEX_LIMITS`.
pub const SAMPLERS_LOG2: Field = bits(0, 4);
pub const TEXTURES_LOG2: Field = bits(4, 4);

pub mod graphics {
    use super::*;

    pub const STACK_SIZE_LOG: u32 = 0x0d9c;
    pub const SEMANTIC_VIEWPORT: u32 = 0x0fd4;
    pub const FP_RESULT_COUNT: u32 = 0x1298;
    pub const LOCAL_SIZE_LOG: u32 = 0x12e0;
    pub const VP_TEX_LIMITS: u32 = 0x13b4;
    pub const GP_TEX_LIMITS: u32 = 0x13b8;
    pub const FP_TEX_LIMITS: u32 = 0x13bc;

    /// An array, with eight entries of the result map a word.
    pub const POINT_COORD_REPLACE_MAP: u32 = 0x13c0;
    /// One more than the component of the point's coordinates that takes the entry's place.
    pub const REPLACEMENT: Field = bits(0, 4);

    pub const VP_START_ID: u32 = 0x140c;
    pub const GP_START_ID: u32 = 0x1410;
    pub const FP_START_ID: u32 = 0x1414;
    #[cfg(feature = "geometry")]
    pub const GP_VERTEX_OUTPUT_COUNT: u32 = 0x1420;
    /// An array, with a byte for each entry of the rasteriser's result map.
    pub const STRMOUT_MAP: u32 = 0x1480;
    /// Below it is the entry's place among the captured words.
    pub const IS_CAPTURED: u8 = 0x80;

    /// A bit a distance.
    pub const CLIP_DISTANCE_ENABLE: u32 = 0x1510;
    pub const POINT_SPRITE_ENABLE: u32 = 0x1520;
    /// An array, with a bit for each entry of the result map.
    pub const NOPERSPECTIVE_BITMAP: u32 = 0x1540;

    pub const LAYER: u32 = 0x15cc;
    pub const LAYER_USE_GP: Field = bit(16);

    pub const VP_GP_BUILTIN_ATTR_EN: u32 = 0x164c;
    pub const VERTEX_ID: Field = bit(0);
    pub const INSTANCE_ID: Field = bit(4);
    pub const PRIMITIVE_ID: Field = bit(8);
    pub const VERTEX_ID_DRAW_ARRAYS_ADD_START: Field = bit(12);

    /// An array, with a bit for each component of each attribute.
    pub const VP_ATTR_EN: u32 = 0x1650;

    pub const POINT_SPRITE_CTRL: u32 = 0x1660;
    pub const ORIGIN_UPPER_LEFT: Field = bit(4);

    pub const SAMPLE_SHADING: u32 = 0x169c;
    pub const MIN_SAMPLES: Field = bits(0, 4);
    pub const SAMPLE_SHADING_ENABLE: Field = bit(4);

    pub const VP_RESULT_MAP_SIZE: u32 = 0x16ac;
    pub const VP_REG_ALLOC_TEMP: u32 = 0x16b0;
    pub const VP_REG_ALLOC_RESULT: u32 = 0x16b8;
    /// An array, with a byte for each input of the next stage.
    pub const VP_RESULT_MAP: u32 = 0x16bc;
    pub const GP_ENABLE: u32 = 0x1798;
    pub const GP_REG_ALLOC_TEMP: u32 = 0x17a0;
    #[cfg(feature = "geometry")]
    pub const GP_REG_ALLOC_RESULT: u32 = 0x17a8;
    pub const GP_RESULT_MAP_SIZE: u32 = 0x17ac;
    /// The corners of a primitive: of a point, or of one in a strip.
    #[cfg(feature = "geometry")]
    pub const GP_OUTPUT_PRIMITIVE_TYPE: u32 = 0x17b0;
    pub const GP_RESULT_MAP: u32 = 0x17fc;
    pub const GP_VIEWPORT_ID_ENABLE: u32 = 0x1900;

    pub const SEMANTIC_COLOR: u32 = 0x1904;
    pub const FFC0_ID: Field = bits(0, 8);
    pub const BFC0_ID: Field = bits(8, 8);

    pub const SEMANTIC_CLIP: u32 = 0x1908;
    pub const CLIP_START: Field = bits(0, 8);
    pub const CLIP_NUM: Field = bits(8, 4);

    pub const SEMANTIC_LAYER: u32 = 0x190c;

    pub const ISA_FLAGS: u32 = 0x1690;
    pub const MUL_ZERO_WINS: Field = bit(16);
    pub const SEMANTIC_PTSZ: u32 = 0x1910;
    pub const PTSZ_EN: Field = bit(0);
    pub const PTSZ_ID: Field = bits(4, 8);

    pub const SEMANTIC_PRIM_ID: u32 = 0x1914;

    pub const FP_MULTISAMPLE: u32 = 0x1928;
    pub const EXPORT_SAMPLE_MASK: Field = bit(0);
    pub const FORCE_PER_SAMPLE: Field = bit(1);

    pub const CLIP_DISTANCE_MODE: u32 = 0x1940;
    /// One for each distance.
    pub const DISTANCE_CULLS: Field = bits(0, 4);

    pub const FP_DEPTH_CONTROL: u32 = 0x196c;
    /// Its value for a shader that writes depth. What the two bits mean apart is not known.
    pub const DEPTH_FROM_SHADER: u32 = 0x11;

    pub const FP_INTERPOLANT_CTRL: u32 = 0x1988;
    pub const INTERPOLANT_COUNT: Field = bits(0, 8);
    /// The entry of the result map that holds the first.
    pub const INTERPOLANT_OFFSET: Field = bits(8, 8);
    pub const COUNT_NONFLAT: Field = bits(16, 8);
    /// The components of the position that are interpolated.
    pub const UMASK: Field = bits(24, 4);

    pub const FP_REG_ALLOC_TEMP: u32 = 0x198c;

    pub const FP_CONTROL: u32 = 0x19a8;
    pub const MULTIPLE_RESULTS: Field = bit(0);
    pub const EXPORTS_Z: Field = bit(8);
    pub const USES_KIL: Field = bit(20);
}

pub mod compute {
    use super::*;

    pub const STACK_SIZE_LOG: u32 = 0x220;
    pub const LOCAL_SIZE_LOG: u32 = 0x29c;

    pub const BLOCK_ALLOC: u32 = 0x2b4;
    pub const THREADS: Field = bits(0, 16);
    pub const BARRIERS: Field = bits(16, 8);

    pub const CP_REG_ALLOC_TEMP: u32 = 0x2c0;
    pub const BLOCKDIM_LATCH: u32 = 0x2f8;

    pub const USER_PARAM_COUNT: u32 = 0x374;
    pub const PARAM_COUNT: Field = bits(8, 8);

    pub const SHARED_SIZE: u32 = 0x3a8;

    pub const BLOCKDIM_XY: u32 = 0x3ac;
    pub const BLOCK_X: Field = bits(0, 16);
    pub const BLOCK_Y: Field = bits(16, 16);

    pub const BLOCKDIM_Z: u32 = 0x3b0;
    pub const CP_START_ID: u32 = 0x3b4;
    pub const TEX_LIMITS: u32 = 0x3bc;
    pub const USER_PARAM: u32 = 0x600;
}
