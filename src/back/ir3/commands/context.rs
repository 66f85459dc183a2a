//! The state that no launch changes, and the flushes. The values are those of Mesa's drivers, most of them copied from
//! Qualcomm's; registers that nobody has named go by their offsets.

use super::Emitter;
use super::packets::{Event, Opcode, packets};
use super::registers::{a4xx, a5xx, a6xx};
use crate::api::Target;

/// In `CP_SET_DRAW_STATE`. A group that an earlier submission left would be replayed over our registers.
const DISABLE_ALL_GROUPS: u32 = 1 << 18;
/// For the last of the UCHE's invalidation registers. Those before it give a range, which it then ignores.
const INVALIDATE_ALL_OF_UCHE: u32 = 0x12;
const RENDER_MODE_BYPASS: u32 = 1;

static A4XX: &[[u32; 2]] = &packets(
    4,
    [
        (0x0c81, 0),    // GRAS_DEBUG_ECO_CONTROL
        (0x0ec3, 0x1e), // SP_MODE_CONTROL
        (0x0f03, 0x3a), // TPL1_TP_MODE_CONTROL
        (0x0e8c, 7),    // UCHE_CACHE_WAYS_VFD
        (0x0e80, 0),    // UCHE_CACHE_MODE_CONTROL
        (a4xx::HLSQ_MODE_CONTROL, 3),
        (0x2380, 0), // TPL1_TP_TEX_OFFSET
        (0x0d01, 1),
        (0x0e42, 0),
        (0x0cc5, 6),
        (0x0cc6, 0),
        (0x0ec2, 0x40000),
    ],
);

static A5XX: &[[u32; 2]] = &packets(
    5,
    [
        (a5xx::HLSQ_UPDATE_CNTL, 0xfffff),
        (0xe58a, 0),           // SP_VS_CONFIG_MAX_CONST
        (0xe58b, 0),           // SP_FS_CONFIG_MAX_CONST
        (0x0cc6, 0x44),        // RB_MODE_CNTL
        (0x0cc4, 0x10_0000),   // RB_DBG_ECO_CNTL
        (0x0e42, 0),           // VFD_MODE_CNTL
        (0x0d02, 0x1f),        // PC_MODE_CNTL
        (0x0ec2, 0x1e),        // SP_MODE_CNTL
        (0x0ec0, 0x4000_0800), // SP_DBG_ECO_CNTL
        (0x0f02, 0x544),       // TPL1_MODE_CNTL
        (0x0e00, 0x80),        // HLSQ_TIMEOUT_THRESHOLD_0
        (0x0e01, 0),           // HLSQ_TIMEOUT_THRESHOLD_1
        (0x0e60, 0x400),       // VPC_DBG_ECO_CNTL
        (0x0e06, 1),           // HLSQ_MODE_CNTL
        (0x0e62, 0),           // VPC_MODE_CNTL
        (0xe764, 0),           // TPL1_TP_FS_ROTATION_CNTL
        (0xe600, 0),           // SP_HS_CTRL_REG0
        (0xe640, 0),           // SP_GS_CTRL_REG0
        (0xe5ab, 0),
        (0xe5c2, 0),
        (0xe5db, 0),
    ],
);
/// Three unnamed registers for each stage, before its lengths.
const A5XX_STAGE_RUNS: [u16; 6] = [0xe7c0, 0xe7c5, 0xe7ca, 0xe7cf, 0xe7d4, 0xe7d9];

static A6XX: &[[u32; 2]] = &packets(
    6,
    [
        (0x8e04, 0x0410_0000), // RB_DBG_ECO_CNTL
        (0xae04, 0),           // SP_FLOAT_CNTL: halves may be infinite
        (0xae00, 0),           // SP_DBG_ECO_CNTL
        (0xae0f, 0x3f),        // SP_PERFCTR_ENABLE
        (0xb600, 0x10_8000),   // TPL1_DBG_ECO_CNTL
        (0x9600, 0),           // VPC_DBG_ECO_CNTL
        (0x8600, 0x880),       // GRAS_DBG_ECO_CNTL
        (0xbe04, 0x8_0000),    // HLSQ_DBG_ECO_CNTL
        (0xbb11, 0),           // HLSQ_SHARED_CONSTS
        (0x0e19, 4),           // UCHE_CLIENT_PF
        (0x9804, 0x1f),        // PC_MODE_CNTL
        (0xa007, 0),           // VFD_MODE_CNTL
        (0xb309, 0xa2),        // SP_TP_MODE_CNTL, with ISAMMODE_GL
        (0x9236, 0),           // VPC_POINT_COORD_INVERT: a point's coordinates start at its top
        (a6xx::VPC_SO_STREAM_CNTL, 0),
        (a6xx::VPC_SO_DISABLE, 1),
        (0x8864, 0), // RB_ALPHA_CONTROL: the alpha test is in the code
        (0x8099, 0), // GRAS_SU_CONSERVATIVE_RAS_CNTL
        (0x980a, 0), // PC_DGEN_SU_CONSERVATIVE_RAS_CNTL
        (a6xx::SP_IBO_COUNT, 0),
        (a6xx::GRAS_LRZ_CNTL, 0),
        (a6xx::RB_LRZ_CNTL, 0),
        (0xb605, 0x44),
        (0xbe00, 0x80),
        (0xbe01, 0),
        (0xb182, 0),
        (0xb183, 0),
        (0x8e01, 1),
        (0xa9a8, 0),
        (0x8811, 0x10),
        (0x8110, 0),
        (0x88f0, 0),
        (0x9300, 0),
        (0x80af, 0),
        (0x9210, 0),
        (0x9211, 0),
        (0x9602, 0),
        (0x9e72, 0),
    ],
);
const A6XX_RENDER_RUN: u16 = 0x8818;
/// `SP_CHICKEN_BITS`, and an unnamed register of the UCHE.
static A618: [[u32; 2]; 2] = packets(6, [(0xae03, 0x430), (0x0e12, 1)]);
static A630: [[u32; 2]; 2] = packets(6, [(0xae03, 0x1430), (0x0e12, 0x1000_0001)]);

impl Emitter<'_, '_, '_> {
    #[inline(never)]
    pub fn context(&mut self) {
        // Most of these registers have one copy, which running work reads.
        self.wait_for_idle();
        match self.chip.generation {
            4 => {
                self.out.extend(A4XX.as_flattened());
                self.packet(Opcode::InvalidateState, &[0x1000]);
                return self.packet(Opcode::SetDrawState, &[DISABLE_ALL_GROUPS, 0]);
            }
            5 => {
                self.packet(Opcode::SetRenderMode, &[RENDER_MODE_BYPASS, 0, 0, 0, 0]);
                self.out.extend(A5XX.as_flattened());
                A5XX_STAGE_RUNS.into_iter().for_each(|first| self.registers(first, &[0; 3]));
            }
            _ => {
                self.register(a6xx::HLSQ_INVALIDATE_CMD, a6xx::invalidate::ALL);
                self.out.extend(A6XX.as_flattened());
                self.out.extend(if self.job.target() == Target::A618 { &A618 } else { &A630 }.as_flattened());
                self.registers(A6XX_RENDER_RUN, &[0; 7]);
            }
        }
        self.packet(Opcode::SetDrawState, &[DISABLE_ALL_GROUPS, 0, 0]);
    }

    /// Waits for the shaders, and writes the UCHE back to memory.
    pub fn write_back(&mut self) {
        self.event(if self.chip.generation == 4 { Event::CacheFlush } else { Event::CacheFlushStamped });
        self.wait_for_idle();
    }

    pub fn invalidate_cache(&mut self) {
        match self.chip.generation {
            4 => self.registers(a4xx::UCHE_INVALIDATE0, &[0, INVALIDATE_ALL_OF_UCHE]),
            5 => self.registers(a5xx::UCHE_CACHE_INVALIDATE_MIN_LO, &[0, 0, 0, 0, INVALIDATE_ALL_OF_UCHE]),
            _ => self.event(Event::CacheInvalidate),
        }
        self.wait_for_idle();
    }

    pub fn flush_before(&mut self) {
        self.write_back();
        self.invalidate_cache();
        if self.chip.is_a6xx() {
            self.packet(Opcode::WaitForEngine, &[]);
        }
    }

    pub fn flush_after(&mut self) {
        self.wait_for_idle();
        if !self.job.is_dispatch() {
            self.event(Event::ColorFlushStamped);
            self.event(Event::DepthFlushStamped);
        }
        self.write_back();
    }
}
