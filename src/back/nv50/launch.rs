//! The class methods that a driver writes for a shader. Their names are those of envytools.

use super::layout::Layout;
use super::{Chip, MIN_REGISTERS};
use crate::api::{Compiled, RegisterSpace, RegisterWrite, Request, Stage, Supply, SupplyKind, shader_flag, slot};
use crate::arena::{Context, Result};
use crate::back::output;
use crate::passes::Shader;

pub mod graphics {
    pub const STACK_SIZE_LOG: u32 = 0x0d9c;
    pub const FP_RESULT_COUNT: u32 = 0x1298;
    pub const LOCAL_SIZE_LOG: u32 = 0x12e0;
    pub const VP_START_ID: u32 = 0x140c;
    pub const FP_START_ID: u32 = 0x1414;
    pub const NOPERSPECTIVE_BITMAP: u32 = 0x1540;
    pub const VP_GP_BUILTIN_ATTR_EN: u32 = 0x164c;
    pub const VP_ATTR_EN: u32 = 0x1650;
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
    pub const USER_PARAM: u32 = 0x600;
}

const MIN_STACK_ENTRIES: u32 = 4;
const MAX_STACK_ENTRIES: u32 = 1 << 12;
const MIN_LOCAL_BYTES: u32 = 16;
const MAX_LOCAL_BYTES: u32 = 1 << 16;
pub const MAX_SHARED_BYTES: u32 = 1 << 14;
const SHARED_GRAIN: u32 = 64;

struct Methods<'s> {
    cx: &'s Context<'s>,
    space: RegisterSpace,
    result: &'s mut Compiled,
}

impl Methods<'_> {
    #[inline(never)]
    fn write_masked(&mut self, offset: u32, mask: u32, value: u32) -> Result {
        let write = RegisterWrite { space: self.space, offset, mask, value };
        self.result.registers.push(self.cx, "too many methods", write)
    }

    fn write(&mut self, offset: u32, value: u32) -> Result {
        self.write_masked(offset, u32::MAX, value)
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

/// Log2 of `size` in `unit`s, after rounding it up to a power of two of at least `least`. Zero stands for none.
fn size_log2(size: u32, least: u32, unit_log2: u32) -> u32 {
    bits_if(size != 0, size.max(least).next_power_of_two().trailing_zeros() - unit_log2)
}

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
    let (cx, stage, summary) = (shader.cx, shader.interface.stage, result.summary);
    if stack_entries > MAX_STACK_ENTRIES {
        return Err(cx.over_limit("the shader would overflow the chip's control-flow stack", MAX_STACK_ENTRIES));
    } else if summary.scratch_bytes > MAX_LOCAL_BYTES {
        return Err(cx.over_limit("the shader needs more local memory than the chip has", MAX_LOCAL_BYTES));
    }
    output::check_scratch(cx, summary.scratch_bytes, request.grants.scratch_bytes)?;
    use {compute as c, graphics as g};
    let (space, [start, registers, stack, local]) = match stage {
        Stage::Vertex => {
            (RegisterSpace::Method3d, [g::VP_START_ID, g::VP_REG_ALLOC_TEMP, g::STACK_SIZE_LOG, g::LOCAL_SIZE_LOG])
        }
        Stage::Fragment => {
            (RegisterSpace::Method3d, [g::FP_START_ID, g::FP_REG_ALLOC_TEMP, g::STACK_SIZE_LOG, g::LOCAL_SIZE_LOG])
        }
        _ => {
            (RegisterSpace::MethodCompute, [c::CP_START_ID, c::CP_REG_ALLOC_TEMP, c::STACK_SIZE_LOG, c::LOCAL_SIZE_LOG])
        }
    };
    let methods = &mut Methods { cx, space, result };
    methods.supply(SupplyKind::CodeAddress, start)?;
    methods.write(registers, summary.registers.max(MIN_REGISTERS))?;
    methods.write(stack, bits_if(stack_entries != 0, size_log2(stack_entries, MIN_STACK_ENTRIES, 0) + 1))?;
    methods.write(local, size_log2(summary.scratch_bytes, MIN_LOCAL_BYTES, 3))?;
    match stage {
        Stage::Vertex => vertex(methods, layout),
        Stage::Fragment => fragment(methods, chip, layout),
        _ => block(methods, shader, request, layout),
    }
}

fn vertex(methods: &mut Methods, layout: &Layout) -> Result {
    use graphics::*;
    let ids = bits_if(layout.reads_vertex_id, VERTEX_ID) | bits_if(layout.reads_instance_id, INSTANCE_ID);
    methods.write(VP_REG_ALLOC_RESULT, layout.outputs.len())?;
    methods.write_pair(VP_ATTR_EN, layout.inputs.low_slots())?;
    methods.write_masked(VP_GP_BUILTIN_ATTR_EN, VERTEX_ID | INSTANCE_ID, ids)
}

fn fragment(methods: &mut Methods, chip: &Chip, layout: &Layout) -> Result {
    use graphics::*;
    let (writes_depth, is_per_sample) = (layout.writes(slot::DEPTH), methods.has(shader_flag::PER_SAMPLE));
    let control = bits_if(layout.color_count() > 1, MULTIPLE_RESULTS)
        | bits_if(writes_depth, EXPORTS_DEPTH)
        | bits_if(methods.has(shader_flag::DISCARDS), USES_DISCARD);
    methods.write(FP_RESULT_COUNT, if layout.result_registers() == 0 { 4 } else { layout.result_registers() })?;
    methods.write_masked(FP_CONTROL, MULTIPLE_RESULTS | EXPORTS_DEPTH | USES_DISCARD, control)?;
    methods.write(FP_DEPTH_CONTROL, bits_if(writes_depth, DEPTH_FROM_SHADER))?;
    if chip.is_gt215 {
        let mask = bits_if(layout.writes(slot::SAMPLE_MASK), EXPORTS_SAMPLE_MASK);
        methods.write(FP_MULTISAMPLE, mask | bits_if(is_per_sample, PER_SAMPLE))?;
    } else if is_per_sample {
        return Err(methods.cx.unsupported("the G80 cannot shade each sample"));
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
