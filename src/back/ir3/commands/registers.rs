//! The registers that a stream writes and no result does, under their names in Mesa's database.

pub mod a4xx {
    pub const HLSQ_MODE_CONTROL: u16 = 0x0e05;
    pub const UCHE_INVALIDATE0: u16 = 0x0e8a;
    pub const SP_SP_CTRL_REG: u16 = 0x22c0;
    pub const TPL1_TP_TEX_COUNT: u16 = 0x2381;
    pub const TPL1_TP_FS_TEX_COUNT: u16 = 0x23a0;
    pub const TPL1_TP_CS_BORDER_COLOR_BASE_ADDR: u16 = 0x23a4;
    pub const HLSQ_UPDATE_CONTROL: u16 = 0x23db;
}

pub mod a5xx {
    pub const UCHE_CACHE_INVALIDATE_MIN_LO: u16 = 0x0e91;
    pub const SP_SP_CNTL: u16 = 0xe580;
    pub const SP_CS_CONFIG: u16 = 0xe589;
    pub const TPL1_VS_TEX_COUNT: u16 = 0xe700;
    pub const TPL1_TP_BORDER_COLOR_BASE_ADDR: u16 = 0xe706;
    pub const TPL1_FS_TEX_COUNT: u16 = 0xe750;
    pub const HLSQ_UPDATE_CNTL: u16 = 0xe78a;
    pub const HLSQ_CS_CONFIG: u16 = 0xe790;
    pub const HLSQ_CS_KERNEL_GROUP_X: u16 = 0xe7b9;
}

pub mod a6xx {
    pub use super::super::super::state::registers::a6xx::*;

    pub const CP_SCRATCH_REG: u16 = 0x0883;
    pub const GRAS_SU_DEPTH_PLANE_CNTL: u16 = 0x8094;
    pub const GRAS_LRZ_CNTL: u16 = 0x8100;
    pub const RB_FS_OUTPUT_CNTL1: u16 = 0x880c;
    pub const RB_RENDER_COMPONENTS: u16 = 0x880d;
    pub const RB_DEPTH_PLANE_CNTL: u16 = 0x8870;
    pub const RB_LRZ_CNTL: u16 = 0x8898;
    pub const VPC_SO_CNTL: u16 = 0x9216;
    pub const VPC_SO_PROG: u16 = 0x9217;
    pub const VPC_SO_BUFFER_BASE: u16 = 0x921a;
    pub const VPC_SO_BUFFER_OFFSET: u16 = 0x921e;
    pub const VPC_SO_BUFFER_STRIDE: u16 = 0x921d;
    pub const VPC_SO_FLUSH_BASE: u16 = 0x921f;
    pub const VPC_SO_STREAM_CNTL: u16 = 0x9305;
    pub const VPC_SO_DISABLE: u16 = 0x9306;
    pub const PC_RESTART_INDEX: u16 = 0x9803;
    pub const PC_PRIMITIVE_CNTL_0: u16 = 0x9b00;
    pub const PC_MULTIVIEW_CNTL: u16 = 0x9b07;
    pub const PC_TESSFACTOR_ADDR: u16 = 0x9e08;
    pub const VFD_MULTIVIEW_CNTL: u16 = 0xa008;
    pub const VFD_INDEX_OFFSET: u16 = 0xa00e;
    pub const VFD_FETCH: u16 = 0xa010;
    pub const VFD_DECODE: u16 = 0xa090;
    pub const SP_HS_CONFIG: u16 = 0xa83b;
    pub const SP_DS_CONFIG: u16 = 0xa863;
    pub const SP_GS_CONFIG: u16 = 0xa894;
    pub const SP_FS_RENDER_COMPONENTS: u16 = 0xa98b;
    pub const SP_CS_IBO: u16 = 0xa9f2;
    pub const SP_CS_IBO_COUNT: u16 = 0xaa00;
    pub const SP_IBO: u16 = 0xab1a;
    pub const SP_IBO_COUNT: u16 = 0xab20;
    pub const SP_PS_TP_BORDER_COLOR_BASE_ADDR: u16 = 0xb180;
    pub const SP_TP_BORDER_COLOR_BASE_ADDR: u16 = 0xb302;
    pub const HLSQ_HS_CNTL: u16 = 0xb801;
    pub const HLSQ_DS_CNTL: u16 = 0xb802;
    pub const HLSQ_GS_CNTL: u16 = 0xb803;
    pub const HLSQ_CONTROL_1_REG: u16 = 0xb982;
    pub const HLSQ_CS_KERNEL_GROUP_X: u16 = 0xb999;
    pub const HLSQ_INVALIDATE_CMD: u16 = 0xbb08;

    // For the vertex, the fragment and the compute stage.
    pub const SP_XS_PVT_MEM_HW_STACK_OFFSET: [u16; 3] = [0xa825, 0xa9a9, 0xa9bd];
    pub const SP_XS_TEX_COUNT: [u16; 3] = [0xa822, 0xa9a7, 0xa9ba];
    pub const SP_XS_TEX_SAMP: [u16; 3] = [SP_VS_TEX_SAMP, 0xa9e0, 0xa9e2];
    pub const SP_XS_TEX_CONST: [u16; 3] = [SP_VS_TEX_CONST, 0xa9e4, 0xa9e6];

    /// The bits of `HLSQ_INVALIDATE_CMD`, which drops what was loaded of code, constants and descriptors.
    pub mod invalidate {
        pub const DRAW_STAGES: u32 = 0x1f;
        pub const COMPUTE_STAGE: u32 = 1 << 5;
        pub const COMPUTE_STORAGE: u32 = 1 << 6;
        pub const DRAW_STORAGE: u32 = 1 << 7;
        pub const COMPUTE_SETS: u32 = 0x1f << 9;
        pub const DRAW_SETS: u32 = 0x1f << 14;
        pub const ALL: u32 = 0xfffff;
    }
}
