//! The values of the class methods that a driver writes for a shader.

use super::chip::{Chip, Features, MAX_SHARED_BYTES, MIN_REGISTERS};
use super::methods::{SAMPLERS_LOG2, TEXTURES_LOG2, compute, graphics};
use super::survey::{File, Survey, slots_in_use};
use crate::api::{Compiled, RegisterSpace, RegisterWrite, Request, Stage, Supply, SupplyKind, shader_flag, slot};
use crate::arena::{Context, Grant, Result};
use crate::back::output;
use crate::passes::Shader;

/// The varyings follow the position in the result map.
pub const FIRST_VARYING: u32 = 4;
const MIN_STACK_ENTRIES: u32 = 4;
const MAX_STACK_ENTRIES: u32 = 1 << 12;
/// Times two to the `STACK_SIZE_LOG`, this is what Mesa reserves for a warp. By envytools an eighth of it is used.
const STACK_UNIT_BYTES: u32 = 32;
const MIN_LOCAL_BYTES: u32 = 16;
const MAX_LOCAL_BYTES: u32 = 1 << 16;
const SHARED_GRAIN: u32 = 64;
const LOCAL_UNIT_BYTES: u32 = 8;
const MAX_SAMPLES: u32 = 8;
/// In `TEX_LIMITS`. Mesa allows so many textures and samplers, and they serve nearly every shader.
const USUAL_TEXTURES: u32 = 32;
const SAMPLERS: u32 = 16;

struct Methods<'s> {
    cx: &'s Context<'s>,
    space: RegisterSpace,
    result: &'s mut Compiled,
}

impl Methods<'_> {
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

/// Whether the shader runs in the mode in which zero times anything is zero. Only draws are known to have it.
pub fn has_legacy_products(shader: &Shader) -> bool {
    shader.interface.has_legacy_products && shader.interface.stage != Stage::Compute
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
static GEOMETRY: Common = Common {
    start: graphics::GP_START_ID,
    registers: graphics::GP_REG_ALLOC_TEMP,
    texture_limits: graphics::GP_TEX_LIMITS,
    ..VERTEX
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
    survey: &Survey,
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
        _ if stage.is_geometry() => &GEOMETRY,
        Stage::Fragment => &FRAGMENT,
        _ => &COMPUTE,
    };
    let methods = &mut Methods { cx, space: common.space, result };
    methods.supply(SupplyKind::CodeAddress, common.start)?;
    methods.write(common.registers, registers)?;
    methods.write(common.stack, stack)?;
    methods.write(common.local, local)?;
    methods.write(common.texture_limits, TEXTURES_LOG2.of(log2(textures)) | SAMPLERS_LOG2.of(log2(SAMPLERS)))?;
    if stage != Stage::Compute {
        methods.write(graphics::ISA_FLAGS, graphics::MUL_ZERO_WINS.of(has_legacy_products(shader)))?;
    }
    match stage {
        Stage::Vertex => vertex(methods, chip, survey),
        #[cfg(feature = "geometry")]
        Stage::Geometry => super::geometry::describe(shader, survey, &mut methods.result.summary)?
            .into_iter()
            .try_for_each(|(method, value)| methods.write(method, value)),
        Stage::Fragment => {
            results(methods, survey)?;
            multisampling(methods, chip, survey, request.state.samples)?;
            interpolants(methods, survey)
        }
        _ => block(methods, shader, request, survey),
    }
}

fn vertex(methods: &mut Methods, chip: &Chip, survey: &Survey) -> Result {
    use graphics::*;
    let ids = VERTEX_ID.of(survey.reads_vertex_id)
        | VERTEX_ID_DRAW_ARRAYS_ADD_START
            .of(survey.reads_vertex_id && chip.features.contains(Features::VERTEX_ID_BASE))
        | INSTANCE_ID.of(survey.reads_instance_id);
    methods.write(VP_REG_ALLOC_RESULT, survey.outputs.len().max(1))?;
    methods.write_pair(VP_ATTR_EN, survey.inputs.low_slots())?;
    methods.write(VP_GP_BUILTIN_ATTR_EN, ids)
}

fn results(methods: &mut Methods, survey: &Survey) -> Result {
    use graphics::*;
    let (writes_depth, discards) = (survey.writes(slot::DEPTH), methods.has(shader_flag::DISCARDS));
    // With no other effects, only these can tell when the tests ran.
    if methods.has(shader_flag::EARLY_FRAGMENT_TESTS) && (discards || writes_depth || survey.writes(slot::SAMPLE_MASK))
    {
        return Err(methods.cx.unsupported("the chip has no early tests for a shader that changes depth or coverage"));
    }
    let control = MULTIPLE_RESULTS.of(survey.color_count() > 1) | EXPORTS_Z.of(writes_depth) | USES_KIL.of(discards);
    methods.write(FP_RESULT_COUNT, survey.result_registers())?;
    methods.write(FP_CONTROL, control)?;
    methods.write(FP_DEPTH_CONTROL, bits_if(writes_depth, DEPTH_FROM_SHADER))
}

fn multisampling(methods: &mut Methods, chip: &Chip, survey: &Survey, samples: u32) -> Result {
    use graphics::*;
    let is_per_sample = methods.has(shader_flag::PER_SAMPLE);
    if !chip.features.contains(Features::SAMPLE_SHADING) {
        return if is_per_sample { Err(methods.cx.unsupported("the G80 cannot shade each sample")) } else { Ok(()) };
    } else if is_per_sample && samples > MAX_SAMPLES {
        return Err(methods.cx.over_limit("a pixel has more samples than the chip can shade", MAX_SAMPLES));
    }
    // Mesa never exports a mask without the second bit. How often the shader runs is for `SAMPLE_SHADING` to say.
    let (has_mask, shades_several) = (survey.writes(slot::SAMPLE_MASK), is_per_sample && samples > 1);
    methods.write(FP_MULTISAMPLE, EXPORT_SAMPLE_MASK.of(has_mask) | FORCE_PER_SAMPLE.of(has_mask || is_per_sample))?;
    let shaded = if shades_several { samples } else { 1 };
    methods.write(SAMPLE_SHADING, SAMPLE_SHADING_ENABLE.of(shades_several) | MIN_SAMPLES.of(shaded))
}

fn interpolants(methods: &mut Methods, survey: &Survey) -> Result {
    use graphics::*;
    if survey.interpolated.of_slot(slot::POINT_COORD) | survey.inputs.of_slot(slot::POINT_COORD) != 0 {
        methods.write(POINT_SPRITE_ENABLE, 1)?;
        methods.write(POINT_SPRITE_CTRL, ORIGIN_UPPER_LEFT.of(true))?;
    }
    let smooth = survey.interpolated.len();
    let counts = INTERPOLANT_COUNT.of(smooth + survey.inputs.len()) | COUNT_NONFLAT.of(smooth);
    methods.write(FP_INTERPOLANT_CTRL, counts | INTERPOLANT_OFFSET.of(FIRST_VARYING) | UMASK.of(survey.position))?;
    let addresses = survey.linear.slots().flat_map(|slot| {
        (0..4)
            .filter(move |component| survey.linear.of_slot(slot) >> component & 1 != 0)
            .map(move |component| slot * 4 + component)
    });
    let linear =
        addresses.fold(0, |bits, address| bits | 1u64.wrapping_shl(FIRST_VARYING + survey.interpolated.rank(address)));
    methods.write_pair(NOPERSPECTIVE_BITMAP, linear)
}

fn block(methods: &mut Methods, shader: &Shader, request: &Request, survey: &Survey) -> Result {
    use compute::*;
    let ([x, y, z], variables) = (shader.interface.workgroup_size, shader.interface.shared_bytes);
    let reserved = survey.shared_start() + survey.exchange.bytes;
    let room = MAX_SHARED_BYTES - reserved;
    output::check_shared(methods.cx, variables, request.grants.shared_bytes, room)?;
    methods.result.summary.shared_bytes = variables;
    methods.write(SHARED_SIZE, (reserved + variables).next_multiple_of(SHARED_GRAIN))?;
    methods.write(USER_PARAM_COUNT, PARAM_COUNT.of(survey.reads_group_layer))?;
    if survey.reads_group_layer {
        methods.supply(SupplyKind::GroupLayer, USER_PARAM)?;
    }
    if shader.interface.is_size_supplied {
        return Ok(());
    }
    methods.result.summary.workgroup_size = [x, y, z];
    block_methods([x, y, z]).into_iter().try_for_each(|(method, value)| methods.write(method, value))
}

/// In the order in which they must be written.
pub fn block_methods([x, y, z]: [u32; 3]) -> [(u32, u32); 4] {
    use compute::*;
    let allocation = THREADS.of(x * y * z) | BARRIERS.of(1u32);
    [(BLOCKDIM_XY, BLOCK_X.of(x) | BLOCK_Y.of(y)), (BLOCKDIM_Z, z), (BLOCK_ALLOC, allocation), (BLOCKDIM_LATCH, 1)]
}
