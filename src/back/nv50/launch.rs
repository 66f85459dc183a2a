//! The class methods that a driver writes for a shader. Their names are those of envytools.

use super::layout::{File, Layout, slots_in_use};
use super::{Chip, MIN_REGISTERS};
use crate::api::{Compiled, RegisterSpace, RegisterWrite, Request, Stage, Supply, SupplyKind, shader_flag, slot};
use crate::arena::{Context, Grant, Result};
use crate::back::output;
use crate::passes::Shader;

pub mod graphics {
    pub const STACK_SIZE_LOG: u32 = 0x0d9c;
    pub const FP_RESULT_COUNT: u32 = 0x1298;
    pub const LOCAL_SIZE_LOG: u32 = 0x12e0;
    pub const VP_TEX_LIMITS: u32 = 0x13b4;
    pub const FP_TEX_LIMITS: u32 = 0x13bc;
    pub const VP_START_ID: u32 = 0x140c;
    pub const FP_START_ID: u32 = 0x1414;
    pub const POINT_SPRITE_ENABLE: u32 = 0x1520;
    pub const NOPERSPECTIVE_BITMAP: u32 = 0x1540;
    pub const VP_GP_BUILTIN_ATTR_EN: u32 = 0x164c;
    pub const VP_ATTR_EN: u32 = 0x1650;
    pub const POINT_SPRITE_CTRL: u32 = 0x1660;
    pub const SAMPLE_SHADING: u32 = 0x169c;
    pub const VP_REG_ALLOC_TEMP: u32 = 0x16b0;
    pub const VP_REG_ALLOC_RESULT: u32 = 0x16b8;
    pub const FP_MULTISAMPLE: u32 = 0x1928;
    pub const FP_DEPTH_CONTROL: u32 = 0x196c;
    pub const FP_INTERPOLANT_CTRL: u32 = 0x1988;
    pub const FP_REG_ALLOC_TEMP: u32 = 0x198c;
    pub const FP_CONTROL: u32 = 0x19a8;

    /// The vertex id, counted from the draw's first vertex.
    pub const VERTEX_ID: u32 = 0x1001;
    pub const INSTANCE_ID: u32 = 0x10;
    pub const MULTIPLE_RESULTS: u32 = 1;
    pub const EXPORTS_DEPTH: u32 = 1 << 8;
    pub const USES_DISCARD: u32 = 1 << 20;
    pub const DEPTH_FROM_SHADER: u32 = 0x11;
    pub const EXPORTS_SAMPLE_MASK: u32 = 1;
    pub const PER_SAMPLE: u32 = 2;
    pub const SHADES_SAMPLES: u32 = 0x10;
    pub const ORIGIN_UPPER_LEFT: u32 = 0x10;
    /// The varyings follow the position in the result map.
    pub const FIRST_VARYING: u32 = 4;
}

mod compute {
    pub const STACK_SIZE_LOG: u32 = 0x220;
    pub const LOCAL_SIZE_LOG: u32 = 0x29c;
    pub const BLOCK_ALLOC: u32 = 0x2b4;
    pub const CP_REG_ALLOC_TEMP: u32 = 0x2c0;
    pub const BLOCKDIM_LATCH: u32 = 0x2f8;
    pub const USER_PARAM_COUNT: u32 = 0x374;
    pub const SHARED_SIZE: u32 = 0x3a8;
    pub const BLOCKDIM_XY: u32 = 0x3ac;
    pub const BLOCKDIM_Z: u32 = 0x3b0;
    pub const CP_START_ID: u32 = 0x3b4;
    pub const TEX_LIMITS: u32 = 0x3bc;
    pub const USER_PARAM: u32 = 0x600;
}

const MIN_STACK_ENTRIES: u32 = 4;
const MAX_STACK_ENTRIES: u32 = 1 << 12;
/// Times two to the `STACK_SIZE_LOG`, this is what Mesa reserves for a warp. By envytools an eighth of it is used.
const STACK_UNIT_BYTES: u32 = 32;
const MIN_LOCAL_BYTES: u32 = 16;
const MAX_LOCAL_BYTES: u32 = 1 << 16;
pub const MAX_SHARED_BYTES: u32 = 1 << 14;
const SHARED_GRAIN: u32 = 64;
const LOCAL_UNIT_BYTES: u32 = 8;
const MAX_SAMPLES: u32 = 8;
/// In `TEX_LIMITS`. Mesa allows so many textures and samplers, and they serve nearly every shader.
const USUAL_TEXTURES: u32 = 32;
const SAMPLERS_LOG2: u32 = 4;

struct Methods<'s> {
    cx: &'s Context<'s>,
    space: RegisterSpace,
    result: &'s mut Compiled,
}

impl Methods<'_> {
    #[inline(never)]
    fn write(&mut self, offset: u32, value: u32) -> Result {
        let write = RegisterWrite { space: self.space, offset, mask: u32::MAX, value };
        self.result.registers.push(self.cx, "too many methods", write)
    }

    fn write_pair(&mut self, offset: u32, value: u64) -> Result {
        self.write(offset, value as u32)?;
        self.write(offset + 4, (value >> 32) as u32)
    }

    fn supply(&mut self, kind: SupplyKind, offset: u32) -> Result {
        self.result.supplies.push(
            self.cx,
            "too many supplied values",
            Supply { kind, words: 1, offset, ..<_>::default() },
        )
    }

    fn has(&self, flag: u32) -> bool {
        self.result.summary.flags & flag != 0
    }
}

fn bits_if(condition: bool, bits: u32) -> u32 {
    if condition { bits } else { 0 }
}

/// `size` rounded up to a power of two of at least `least`. Zero stands for none.
fn rounded_size(size: u32, least: u32) -> u32 {
    bits_if(size != 0, size.max(least).next_power_of_two())
}

fn log2(power_of_two: u32) -> u32 {
    bits_if(power_of_two != 0, power_of_two.trailing_zeros())
}

/// The methods that every stage has.
struct Common {
    space: RegisterSpace,
    start: u32,
    registers: u32,
    stack: u32,
    local: u32,
    texture_limits: u32,
}

static VERTEX: Common = Common {
    space: RegisterSpace::Method3d,
    start: graphics::VP_START_ID,
    registers: graphics::VP_REG_ALLOC_TEMP,
    stack: graphics::STACK_SIZE_LOG,
    local: graphics::LOCAL_SIZE_LOG,
    texture_limits: graphics::VP_TEX_LIMITS,
};
static FRAGMENT: Common = Common {
    start: graphics::FP_START_ID,
    registers: graphics::FP_REG_ALLOC_TEMP,
    texture_limits: graphics::FP_TEX_LIMITS,
    ..VERTEX
};
static COMPUTE: Common = Common {
    space: RegisterSpace::MethodCompute,
    start: compute::CP_START_ID,
    registers: compute::CP_REG_ALLOC_TEMP,
    stack: compute::STACK_SIZE_LOG,
    local: compute::LOCAL_SIZE_LOG,
    texture_limits: compute::TEX_LIMITS,
};

/// The summary has the registers and the scratch memory already.
#[inline(never)]
pub fn describe(
    shader: &Shader,
    request: &Request,
    chip: &Chip,
    layout: &Layout,
    stack_entries: u32,
    result: &mut Compiled,
) -> Result {
    let (cx, stage, summary) = (shader.cx, shader.interface.stage, &mut result.summary);
    if stack_entries > MAX_STACK_ENTRIES {
        return Err(cx.over_limit("the shader would overflow the chip's control-flow stack", MAX_STACK_ENTRIES));
    } else if summary.scratch_bytes > MAX_LOCAL_BYTES {
        return Err(cx.over_limit("the shader needs more local memory than the chip has", MAX_LOCAL_BYTES));
    }
    let stack = log2(2 * rounded_size(stack_entries, MIN_STACK_ENTRIES));
    summary.stack_bytes = bits_if(stack != 0, STACK_UNIT_BYTES << stack);
    summary.scratch_stride = rounded_size(summary.scratch_bytes, MIN_LOCAL_BYTES);
    output::check_scratch(cx, summary.scratch_stride, request.grants.scratch_bytes)?;
    if (1..summary.stack_bytes).contains(&request.grants.stack_bytes) {
        return Err(cx.not_granted(Grant::StackBytes, summary.stack_bytes));
    }

    let (registers, local) = (summary.registers.max(MIN_REGISTERS), log2(summary.scratch_stride / LOCAL_UNIT_BYTES));
    let textures = slots_in_use(result, File::Texture).max(USUAL_TEXTURES).next_power_of_two();
    let common = match stage {
        Stage::Vertex => &VERTEX,
        Stage::Fragment => &FRAGMENT,
        _ => &COMPUTE,
    };
    let methods = &mut Methods { cx, space: common.space, result };
    methods.supply(SupplyKind::CodeAddress, common.start)?;
    methods.write(common.registers, registers)?;
    methods.write(common.stack, stack)?;
    methods.write(common.local, local)?;
    methods.write(common.texture_limits, log2(textures) << 4 | SAMPLERS_LOG2)?;
    match stage {
        Stage::Vertex => vertex(methods, layout),
        Stage::Fragment => {
            results(methods, layout)?;
            multisampling(methods, chip, layout, request.state.samples)?;
            interpolants(methods, layout)
        }
        _ => block(methods, shader, request, layout),
    }
}

fn vertex(methods: &mut Methods, layout: &Layout) -> Result {
    use graphics::*;
    let ids = bits_if(layout.reads_vertex_id, VERTEX_ID) | bits_if(layout.reads_instance_id, INSTANCE_ID);
    methods.write(VP_REG_ALLOC_RESULT, layout.outputs.len().max(1))?;
    methods.write_pair(VP_ATTR_EN, layout.inputs.low_slots())?;
    methods.write(VP_GP_BUILTIN_ATTR_EN, ids)
}

fn results(methods: &mut Methods, layout: &Layout) -> Result {
    use graphics::*;
    let (writes_depth, discards) = (layout.writes(slot::DEPTH), methods.has(shader_flag::DISCARDS));
    // With no other effects, only these can tell when the tests ran.
    if methods.has(shader_flag::EARLY_FRAGMENT_TESTS) && (discards || writes_depth || layout.writes(slot::SAMPLE_MASK))
    {
        return Err(methods.cx.unsupported("the chip has no early tests for a shader that changes depth or coverage"));
    }
    let control = bits_if(layout.color_count() > 1, MULTIPLE_RESULTS)
        | bits_if(writes_depth, EXPORTS_DEPTH)
        | bits_if(discards, USES_DISCARD);
    methods.write(FP_RESULT_COUNT, layout.result_registers())?;
    methods.write(FP_CONTROL, control)?;
    methods.write(FP_DEPTH_CONTROL, bits_if(writes_depth, DEPTH_FROM_SHADER))
}

fn multisampling(methods: &mut Methods, chip: &Chip, layout: &Layout, samples: u32) -> Result {
    use graphics::*;
    let is_per_sample = methods.has(shader_flag::PER_SAMPLE);
    if !chip.is_gt215 {
        return if is_per_sample { Err(methods.cx.unsupported("the G80 cannot shade each sample")) } else { Ok(()) };
    } else if is_per_sample && samples > MAX_SAMPLES {
        return Err(methods.cx.over_limit("a pixel has more samples than the chip can shade", MAX_SAMPLES));
    }
    // Mesa never exports a mask without the second bit. How often the shader runs is for `SAMPLE_SHADING` to say.
    let mask = bits_if(layout.writes(slot::SAMPLE_MASK), EXPORTS_SAMPLE_MASK | PER_SAMPLE);
    methods.write(FP_MULTISAMPLE, mask | bits_if(is_per_sample, PER_SAMPLE))?;
    methods.write(SAMPLE_SHADING, if is_per_sample && samples > 1 { SHADES_SAMPLES | samples } else { 1 })
}

fn interpolants(methods: &mut Methods, layout: &Layout) -> Result {
    use graphics::*;
    if layout.interpolated.of_slot(slot::POINT_COORD) | layout.inputs.of_slot(slot::POINT_COORD) != 0 {
        methods.write(POINT_SPRITE_ENABLE, 1)?;
        methods.write(POINT_SPRITE_CTRL, ORIGIN_UPPER_LEFT)?;
    }
    let smooth = layout.interpolated.len();
    methods.write(
        FP_INTERPOLANT_CTRL,
        layout.position << 24 | smooth << 16 | FIRST_VARYING << 8 | (smooth + layout.inputs.len()),
    )?;
    let addresses = layout.linear.slots().flat_map(|slot| {
        (0..4)
            .filter(move |component| layout.linear.of_slot(slot) >> component & 1 != 0)
            .map(move |component| slot * 4 + component)
    });
    let linear =
        addresses.fold(0, |bits, address| bits | 1u64.wrapping_shl(FIRST_VARYING + layout.interpolated.rank(address)));
    methods.write_pair(NOPERSPECTIVE_BITMAP, linear)
}

fn block(methods: &mut Methods, shader: &Shader, request: &Request, layout: &Layout) -> Result {
    use compute::*;
    let ([x, y, z], variables) = (shader.interface.workgroup_size, shader.interface.shared_bytes);
    let room = MAX_SHARED_BYTES - layout.shared_start();
    output::check_shared(methods.cx, variables, request.grants.shared_bytes, room)?;
    (methods.result.summary.workgroup_size, methods.result.summary.shared_bytes) = ([x, y, z], variables);
    methods.write(SHARED_SIZE, (layout.shared_start() + variables).next_multiple_of(SHARED_GRAIN))?;
    methods.write(USER_PARAM_COUNT, u32::from(layout.reads_group_layer) << 8)?;
    if layout.reads_group_layer {
        methods.supply(SupplyKind::GroupLayer, USER_PARAM)?;
    }
    methods.write(BLOCKDIM_XY, y << 16 | x)?;
    methods.write(BLOCKDIM_Z, z)?;
    methods.write(BLOCK_ALLOC, 1 << 16 | (x * y * z))?;
    methods.write(BLOCKDIM_LATCH, 1)
}
