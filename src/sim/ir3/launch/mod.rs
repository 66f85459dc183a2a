//! Plays the driver: launches a result through its tables alone, as `docs/ir3.md` describes them.

mod demands;
mod fields;
mod fragment;
mod supplies;
mod vertex;

use anyhow::{Context, Result, bail, ensure};

use self::fields::{Field, ProgramFields};
use super::isa::Reg;
use super::shader::MAX_BRANCH_STACK;
use super::{Chip, Compute, Footprint, Resources, Shader};
use crate::api::{Compiled, RegisterSpace, Stage, Target};
use crate::sim::case::{Outcome, Run};

const PRIVATE_UNIT: u32 = 512;
/// An a5xx runs a shader of more code units than this from memory, and is then given no length.
const MAX_PRELOADED_UNITS: u32 = 32;

/// Runs a compiled shader. `code` is the output buffer, and `poison` what registers and memory start with.
pub fn run(compiled: &Compiled, code: &[u8], run: &Run, poison: u32) -> Result<Outcome> {
    run_timed(compiled, code, run, poison).map(|(outcome, _)| outcome)
}

/// [`run`], with the cycles that it takes by the simulator's model of issue and latency.
pub fn run_timed(compiled: &Compiled, code: &[u8], run: &Run, poison: u32) -> Result<(Outcome, u64)> {
    let chip = Chip::from_target(compiled.summary.target)?;
    let stage = compiled.summary.stage;
    ensure!(stage != Stage::Compute || chip.generation() >= 4, "compute starts with a4xx");
    let upload = code.get(..compiled.summary.upload_bytes as usize).context("the upload is longer than the output")?;
    let driver = Driver { compiled, chip, upload, run, poison, program: fields::program(chip.generation(), stage) };

    driver.check_demands()?;
    let mut resources = driver.bind()?;
    let shader = driver.shader(&mut resources)?;
    let mut outcome = Outcome::default();
    match stage {
        Stage::Vertex => driver.run_vertex(&shader, &mut resources, &mut outcome)?,
        Stage::Fragment => driver.run_fragment(&shader, &mut resources, &mut outcome)?,
        Stage::Compute => shader.run_compute(&driver.compute()?, &mut resources)?,
        _ => bail!("the simulator has no model of the {stage:?} stage"),
    }
    let cycles = resources.cycles;
    resources.report(&mut outcome);
    outcome.buffers.retain(|key, _| run.buffers.contains_key(key));
    Ok((outcome, cycles))
}

impl Chip {
    pub fn from_target(target: Target) -> Result<Chip> {
        Ok(match target {
            Target::A330 => Chip::A330,
            Target::A420 => Chip::A420,
            Target::A530 => Chip::A530,
            Target::A618 => Chip::A618,
            Target::A630 => Chip::A630,
            _ => bail!("{target:?} is not an Adreno"),
        })
    }
}

struct Driver<'a> {
    compiled: &'a Compiled,
    chip: Chip,
    upload: &'a [u8],
    run: &'a Run,
    poison: u32,
    program: ProgramFields,
}

impl<'a> Driver<'a> {
    /// The value of a field, which the result must write.
    fn get(&self, Field { name, offset, low, high }: Field) -> Result<u32> {
        let (mut written, mut value) = (0, 0);
        for write in self.compiled.registers.iter().filter(|w| w.space == RegisterSpace::Adreno && w.offset == offset) {
            ensure!(write.mask & written == 0, "bits of register {offset:#x} are written twice");
            ensure!(write.value & !write.mask == 0, "the value for register {offset:#x} lies outside its mask");
            (written, value) = (written | write.mask, value | write.value);
        }
        let mask = u32::MAX >> (31 - high + low) << low;
        ensure!(written & mask == mask, "the result does not write {name}, {offset:x}[{low}-{high}]");
        Ok((value & mask) >> low)
    }

    /// The value of a field, or zero on a chip that lacks it.
    fn get_optional(&self, field: Option<Field>) -> Result<u32> {
        field.map_or(Ok(0), |field| self.get(field))
    }

    fn all_set(&self, fields: &[Field]) -> Result<bool> {
        fields.iter().try_fold(true, |all, &field| Ok(self.get(field)? != 0 && all))
    }

    /// The full register that a field names, if any.
    fn register(&self, field: Field) -> Result<Option<Reg>> {
        Ok(Some(Reg::full(self.get(field)? as u16)).filter(|register| register.number != Reg::NONE))
    }

    fn shader(&self, resources: &mut Resources) -> Result<Shader<'a>> {
        let (fields, summary) = (&self.program, &self.compiled.summary);
        let double_wave = fields.double_wave.iter().map(|&field| self.get(field)).collect::<Result<Vec<_>>>()?;
        ensure!(double_wave.windows(2).all(|pair| pair[0] == pair[1]), "the two fields for the wave size differ");
        let private_size = PRIVATE_UNIT * self.get_optional(fields.private_size)?;
        ensure!(summary.scratch_bytes <= private_size, "{private_size} bytes of private memory are too few");
        ensure!(summary.scratch_stride == private_size, "the summary has another scratch stride than the registers");
        let shader = Shader {
            footprint: Footprint {
                full: self.get(fields.full_footprint)?,
                half: self.get(fields.half_footprint)?,
                merged: self.get_optional(fields.merged)? == 1,
            },
            double_wave: double_wave.contains(&1),
            branch_stack: fields.branch_stack.map_or(Ok(MAX_BRANCH_STACK), |field| self.get(field).map(|n| 2 * n))?,
            constants: self.constants(resources)?,
            private_bytes: summary.scratch_bytes,
            ..Shader::new(self.chip, self.code()?, self.poison)
        };
        ensure!(
            shader.wave_size() == summary.wave_size as usize,
            "the summary has another wave size than the registers"
        );
        Ok(shader)
    }

    /// The code with its padding, all of which the chip may fetch.
    fn code(&self) -> Result<&'a [u8]> {
        let unit = 8 * self.chip.code_unit() as u32;
        let units = self.compiled.summary.code_bytes.div_ceil(unit);
        let expected = if self.chip.generation() == 5 && units > MAX_PRELOADED_UNITS { 0 } else { units };
        let declared = self.get(self.program.code_length)?;
        ensure!(declared == expected, "the code length is {declared}, and should be {expected}");
        self.upload.get(..(units * unit) as usize).context("the upload ends before the padding of the code")
    }

    fn compute(&self) -> Result<Compute> {
        let (fields, summary) = (fields::compute(self.chip.generation()), &self.compiled.summary);
        let [x, y, z] = fields.local_size.map(|field| self.get(field));
        let local_size = [x? + 1, y? + 1, z? + 1];
        ensure!(local_size == summary.workgroup_size, "the summary has another workgroup size than the registers");
        if let Some(field) = fields.shared_size {
            let kib = Some(self.get(field)?).filter(|&less_one| less_one > 0).map_or(32, |less_one| less_one + 1);
            ensure!(summary.shared_bytes <= 1024 * kib, "{kib} KiB of shared memory are too few");
        }
        let in_constants = self.chip.generation() == 4;
        Ok(Compute {
            local_size,
            groups: self.run.groups(),
            local_id: self.register(fields.local_id)?,
            group_id: self.register(fields.group_id)?.filter(|_| !in_constants),
            group_id_constant: in_constants.then_some(self.get(fields.group_id)? as usize),
            shared_bytes: summary.shared_bytes,
        })
    }
}
