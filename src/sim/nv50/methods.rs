//! The class methods that the simulator reads, by their names in envytools, and a record of the writes to them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

/// Methods that every subchannel takes. An address has its high word first.
pub mod channel {
    pub const OBJECT: u32 = 0x000;
    pub const SEMAPHORE_ADDRESS: u32 = 0x010;
    pub const SEMAPHORE_SEQUENCE: u32 = 0x018;
    pub const SEMAPHORE_TRIGGER: u32 = 0x01c;
    pub const DMA_SEMAPHORE: u32 = 0x060;
    pub const FIRST_OF_A_CLASS: u32 = 0x100;
    pub const SERIALIZE: u32 = 0x110;
}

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
    /// A byte for each input of the next stage.
    pub const VP_RESULT_MAP: u32 = 0x16bc;
    pub const FP_MULTISAMPLE: u32 = 0x1928;
    pub const FP_CTRL_UNK196C: u32 = 0x196c;
    pub const FP_INTERPOLANT_CTRL: u32 = 0x1988;
    pub const FP_REG_ALLOC_TEMP: u32 = 0x198c;
    pub const FP_CONTROL: u32 = 0x19a8;

    // The geometry stage.
    pub const GP_ADDRESS: u32 = 0x0f70;
    pub const GP_TEX_LIMITS: u32 = 0x13b8;
    pub const GP_START_ID: u32 = 0x1410;
    pub const GP_VERTEX_OUTPUT_COUNT: u32 = 0x1420;
    pub const GP_BIND_TSC: u32 = 0x144c;
    pub const GP_BIND_TIC: u32 = 0x1450;
    pub const GP_ENABLE: u32 = 0x1798;
    pub const GP_REG_ALLOC_TEMP: u32 = 0x17a0;
    pub const GP_REG_ALLOC_RESULT: u32 = 0x17a8;
    pub const GP_RESULT_MAP_SIZE: u32 = 0x17ac;
    pub const GP_OUTPUT_PRIMITIVE_TYPE: u32 = 0x17b0;
    pub const GP_RESULT_MAP: u32 = 0x17fc;

    // Stream output.
    pub const DMA_STRMOUT: u32 = 0x01a8;
    pub const STRMOUT_PARAMS_LATCH: u32 = 0x0da4;
    pub const STRMOUT_PRIMITIVE_LIMIT: u32 = 0x0da8;
    pub const STRMOUT_BUFFERS_CTRL: u32 = 0x1294;
    /// A byte for each entry of the rasteriser's result map.
    pub const STRMOUT_MAP: u32 = 0x1480;
    /// A word for each buffer.
    pub const STRMOUT_OFFSET: u32 = 0x1780;
    pub const STRMOUT_ENABLE: u32 = 0x17b8;
    /// These three repeat every 16 bytes.
    pub const STRMOUT_ADDRESS: u32 = 0x1a80;
    pub const STRMOUT_NUM_ATTRIBS: u32 = 0x1a88;
    pub const STRMOUT_OFFSET_LIMIT: u32 = 0x1a8c;

    // The context.
    pub const DMA_QUERY: u32 = 0x0188;
    pub const DMA_VTXBUF: u32 = 0x018c;
    pub const DMA_TEXTURE: u32 = 0x01a4;
    pub const LOCAL_WARPS_LOG_ALLOC: u32 = 0x0f44;
    pub const LINKED_TSC: u32 = 0x1234;
    pub const FRAG_COLOR_CLAMP_EN: u32 = 0x13a8;
    pub const UNK1400_LANES: u32 = 0x1400;
    pub const COND_MODE: u32 = 0x1558;
    pub const TEX_MISC: u32 = 0x1664;
    pub const PROVOKING_VERTEX_LAST: u32 = 0x1684;
    pub const VERTEX_TWO_SIDE_ENABLE: u32 = 0x1688;
    pub const PIXEL_CENTER_INTEGER: u32 = 0x1924;
    pub const REG_MODE: u32 = 0x19a0;

    // Memory, and what is bound.
    pub const STACK_ADDRESS: u32 = 0x0d94;
    pub const CB_ADDR: u32 = 0x0f00;
    pub const CB_DATA: u32 = 0x0f04;
    pub const CB_DATA_END: u32 = 0x0f44;
    pub const VP_ADDRESS: u32 = 0x0f7c;
    pub const FP_ADDRESS: u32 = 0x0fa4;
    pub const CB_DEF_ADDRESS: u32 = 0x1280;
    pub const CB_DEF_SET: u32 = 0x1288;
    pub const LOCAL_ADDRESS: u32 = 0x12d8;
    pub const TSC_FLUSH: u32 = 0x1330;
    pub const TIC_FLUSH: u32 = 0x1334;
    pub const TEX_CACHE_CTL: u32 = 0x1338;
    pub const CODE_CB_FLUSH: u32 = 0x1440;
    pub const VP_BIND_TSC: u32 = 0x1444;
    pub const VP_BIND_TIC: u32 = 0x1448;
    pub const FP_BIND_TSC: u32 = 0x1454;
    pub const FP_BIND_TIC: u32 = 0x1458;
    pub const TSC_ADDRESS: u32 = 0x155c;
    pub const TIC_ADDRESS: u32 = 0x1574;
    pub const SET_PROGRAM_CB: u32 = 0x1694;
    pub const QUERY_ADDRESS: u32 = 0x1b00;
    pub const QUERY_SEQUENCE: u32 = 0x1b08;
    pub const QUERY_GET: u32 = 0x1b0c;

    // Vertices.
    pub const VERTEX_ARRAY_FETCH: u32 = 0x0900;
    pub const VERTEX_ARRAY_START: u32 = 0x0904;
    pub const VERTEX_ARRAY_DIVISOR: u32 = 0x090c;
    pub const VERTEX_BUFFER_FIRST: u32 = 0x0d74;
    pub const VERTEX_BUFFER_COUNT: u32 = 0x0d78;
    pub const VERTEX_RUNOUT_ADDRESS: u32 = 0x0f84;
    pub const VERTEX_ARRAY_PER_INSTANCE: u32 = 0x1000;
    pub const VERTEX_ARRAY_LIMIT: u32 = 0x1080;
    pub const VERTEX_ID_BASE: u32 = 0x1118;
    pub const VERTEX_ARRAY_FLUSH: u32 = 0x142c;
    pub const VB_ELEMENT_BASE: u32 = 0x1434;
    pub const VB_INSTANCE_BASE: u32 = 0x1438;
    pub const VERTEX_BEGIN_GL: u32 = 0x15dc;
    pub const VERTEX_END_GL: u32 = 0x15e0;
    pub const VB_ELEMENT_U32: u32 = 0x15e8;
    pub const VB_ELEMENT_U16_SETUP: u32 = 0x15ec;
    pub const VB_ELEMENT_U16: u32 = 0x15f0;
    pub const PRIM_RESTART_ENABLE: u32 = 0x1644;
    pub const PRIM_RESTART_INDEX: u32 = 0x1648;
    pub const VERTEX_ARRAY_ATTRIB: u32 = 0x1ac0;

    // What the entries of the result map mean.
    pub const SEMANTIC_VIEWPORT: u32 = 0x0fd4;
    pub const POINT_COORD_REPLACE_MAP: u32 = 0x13c0;
    pub const CLIP_DISTANCE_ENABLE: u32 = 0x1510;
    pub const POINT_SPRITE_ENABLE: u32 = 0x1520;
    pub const LAYER: u32 = 0x15cc;
    pub const GP_VIEWPORT_ID_ENABLE: u32 = 0x1900;
    pub const SEMANTIC_CLIP: u32 = 0x1908;
    pub const SEMANTIC_LAYER: u32 = 0x190c;
    pub const SEMANTIC_PTSZ: u32 = 0x1910;
    pub const SEMANTIC_PRIM_ID: u32 = 0x1914;
    pub const CLIP_DISTANCE_MODE: u32 = 0x1940;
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
    pub const LAUNCH: u32 = 0x368;

    // The context.
    pub const DMA_GLOBAL: u32 = 0x1a0;
    pub const DMA_LOCAL: u32 = 0x1b8;
    pub const DMA_TEXTURE: u32 = 0x1cc;
    pub const UNK0290: u32 = 0x290;
    pub const UNK02A0: u32 = 0x2a0;
    pub const LANES32_ENABLE: u32 = 0x2b8;
    pub const LOCAL_WARPS_LOG_ALLOC: u32 = 0x2fc;
    pub const LINKED_TSC: u32 = 0x378;
    pub const UNK0384: u32 = 0x384;
    pub const GRIDID: u32 = 0x388;
    pub const REG_MODE: u32 = 0x3b8;

    // Memory, and what is bound.
    pub const CP_ADDRESS: u32 = 0x210;
    pub const STACK_ADDRESS: u32 = 0x218;
    pub const TSC_ADDRESS: u32 = 0x22c;
    pub const CB_ADDR: u32 = 0x238;
    pub const CB_DATA: u32 = 0x23c;
    pub const CB_DATA_END: u32 = 0x27c;
    pub const TSC_FLUSH: u32 = 0x27c;
    pub const TIC_FLUSH: u32 = 0x280;
    pub const LOCAL_ADDRESS: u32 = 0x294;
    pub const CB_DEF_ADDRESS: u32 = 0x2a4;
    pub const CB_DEF_SET: u32 = 0x2ac;
    pub const TIC_ADDRESS: u32 = 0x2c4;
    pub const CODE_CB_FLUSH: u32 = 0x380;
    pub const BIND_TSC: u32 = 0x3c0;
    pub const BIND_TIC: u32 = 0x3c4;
    pub const SET_PROGRAM_CB: u32 = 0x3c8;
    pub const TEX_CACHE_CTL: u32 = 0x3d0;
    pub const GLOBAL: u32 = 0x400;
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

    /// Each of these methods must have been given this value.
    pub fn require(&self, values: &[(u32, u32)]) -> Result<()> {
        for &(method, value) in values {
            ensure!(self.required(method)? == value, "method {method:#x} is not {value:#x}");
        }
        Ok(())
    }

    /// Of the array of methods that starts at `first`.
    pub fn byte(&self, first: u32, index: u32) -> Result<u8> {
        Ok(self.required(first + index / 4 * 4)?.to_le_bytes()[index as usize % 4])
    }

    pub fn address(&self, high: u32) -> Result<u64> {
        let address = u64::from(self.required(high)?) << 32 | u64::from(self.required(high + 4)?);
        ensure!(address >> 40 == 0, "the address in method {high:#x} has more than 40 bits");
        Ok(address)
    }

    /// Something else has taken the method's place.
    pub fn forget(&mut self, method: u32) {
        self.0.remove(&method);
    }

    /// A method that is zero until a program asks for more.
    pub fn or_zero(&self, method: u32) -> u32 {
        self.0.get(&method).copied().unwrap_or(0)
    }
}
