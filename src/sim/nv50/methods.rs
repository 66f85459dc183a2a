//! The class methods that the simulator reads, by their names in envytools, and a record of the writes to them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

/// Methods of the 3D class.
pub mod graphics {
    pub const STACK_SIZE_LOG: u32 = 0x0d9c;
    pub const FP_RESULT_COUNT: u32 = 0x1298;
    pub const LOCAL_SIZE_LOG: u32 = 0x12e0;
    pub const VP_TEX_LIMITS: u32 = 0x13b4;
    pub const FP_TEX_LIMITS: u32 = 0x13bc;
    pub const VP_START_ID: u32 = 0x140c;
    pub const FP_START_ID: u32 = 0x1414;
    /// Four words.
    pub const NOPERSPECTIVE_BITMAP: u32 = 0x1540;
    pub const VP_GP_BUILTIN_ATTR_EN: u32 = 0x164c;
    /// Two words.
    pub const VP_ATTR_EN: u32 = 0x1650;
    pub const POINT_SPRITE_CTRL: u32 = 0x1660;
    pub const ISA_FLAGS: u32 = 0x1690;
    pub const SAMPLE_SHADING: u32 = 0x169c;
    pub const VP_RESULT_MAP_SIZE: u32 = 0x16ac;
    pub const VP_REG_ALLOC_TEMP: u32 = 0x16b0;
    pub const VP_REG_ALLOC_RESULT: u32 = 0x16b8;
    /// A byte for each input of the rasteriser.
    pub const VP_RESULT_MAP: u32 = 0x16bc;
    pub const FP_MULTISAMPLE: u32 = 0x1928;
    pub const FP_CTRL_UNK196C: u32 = 0x196c;
    pub const FP_INTERPOLANT_CTRL: u32 = 0x1988;
    pub const FP_REG_ALLOC_TEMP: u32 = 0x198c;
    pub const FP_CONTROL: u32 = 0x19a8;
}

/// Methods of the compute class.
pub mod compute {
    pub const STACK_SIZE_LOG: u32 = 0x220;
    pub const LOCAL_SIZE_LOG: u32 = 0x29c;
    pub const BLOCK_ALLOC: u32 = 0x2b4;
    pub const CP_REG_ALLOC_TEMP: u32 = 0x2c0;
    pub const BLOCKDIM_LATCH: u32 = 0x2f8;
    pub const USER_PARAM_COUNT: u32 = 0x374;
    pub const ISA_FLAGS: u32 = 0x37c;
    pub const GRIDDIM: u32 = 0x3a4;
    pub const SHARED_SIZE: u32 = 0x3a8;
    pub const BLOCKDIM_XY: u32 = 0x3ac;
    pub const BLOCKDIM_Z: u32 = 0x3b0;
    pub const CP_START_ID: u32 = 0x3b4;
    pub const TEX_LIMITS: u32 = 0x3bc;
    /// 64 words.
    pub const USER_PARAM: u32 = 0x600;
}

/// The last value written to each method of one class.
#[derive(Clone, Debug, Default)]
pub struct Methods(BTreeMap<u32, u32>);

impl Methods {
    pub fn write(&mut self, method: u32, value: u32) {
        self.0.insert(method, value);
    }

    /// A method that a launch depends on. Left unwritten, it would hold whatever the last program needed.
    pub fn required(&self, method: u32) -> Result<u32> {
        self.0.get(&method).copied().with_context(|| format!("method {method:#x} was not written"))
    }

    /// A method that is zero until a program asks for more.
    pub fn or_zero(&self, method: u32) -> u32 {
        self.0.get(&method).copied().unwrap_or(0)
    }
}
