//! Launches a vertex or a fragment shader of a chip before a6xx, for whose draws the library writes no stream. It plays
//! the driver from the result's tables alone, as `docs/ir3.md` describes them.

mod supplies;

use anyhow::{Context, Result, bail, ensure};

use super::state::fields::{self, FixedOutput};
use super::state::{Registers, State, components};
use super::{Chip, Resources, Shader, Varying};
use crate::api::{Compiled, RegisterSpace, Stage, SupplyKind, shader_flag, slot};
use crate::sim::case::{Outcome, Run};

/// An a5xx runs a shader of more code units than this from memory, and is then given no length.
const MAX_PRELOADED_UNITS: u32 = 32;

/// `code` is the output buffer, and `poison` what registers and memory start with.
pub fn run_without_stream(compiled: &Compiled, code: &[u8], run: &Run, poison: u32) -> Result<Outcome> {
    let (chip, summary, mut registers) =
        (Chip::from_target(compiled.summary.target)?, &compiled.summary, Registers::default());
    ensure!(chip.generation() < 6 && summary.stage != Stage::Compute, "this launch takes a command stream");
    for write in compiled.registers.iter().filter(|write| write.space == RegisterSpace::Adreno) {
        ensure!(write.value & !write.mask == 0, "the value for register {:#x} lies outside its mask", write.offset);
        registers.write(write.offset, write.mask, write.value);
    }
    let upload = code.get(..summary.upload_bytes as usize).context("the upload is longer than the output")?;
    let driver = Driver { compiled, state: State::new(chip, summary.stage, &registers)?, upload, run, poison };

    let (mut resources, mut outcome) = (driver.bind()?, Outcome::default());
    let shader = driver.state.shader(driver.code()?, driver.constants(&mut resources)?, poison)?;
    ensure!(
        summary.scratch_stride == shader.private_bytes,
        "the summary has another scratch stride than the registers"
    );
    ensure!(summary.wave_size as usize == shader.wave_size(), "the summary has another wave size than the registers");
    let shader = Shader { private_bytes: summary.scratch_bytes.min(shader.private_bytes), ..shader };
    match summary.stage {
        Stage::Vertex => driver.run_vertex(&shader, &mut resources, &mut outcome)?,
        Stage::Fragment => driver.run_fragment(&shader, &mut resources, &mut outcome)?,
        stage => bail!("the simulator has no model of the {stage:?} stage"),
    }
    resources.report(&mut outcome);
    outcome.buffers.retain(|key, _| run.buffers.contains_key(key));
    Ok(outcome)
}

struct Driver<'a> {
    compiled: &'a Compiled,
    state: State<'a>,
    upload: &'a [u8],
    run: &'a Run,
    poison: u32,
}

impl<'a> Driver<'a> {
    fn generation(&self) -> u32 {
        self.state.chip.generation()
    }

    /// The code with its padding, all of which the chip may fetch.
    fn code(&self) -> Result<&'a [u8]> {
        let unit = 8 * self.state.chip.code_unit() as u32;
        let units = self.compiled.summary.code_bytes.div_ceil(unit);
        let expected = if self.generation() == 5 && units > MAX_PRELOADED_UNITS { 0 } else { units };
        let declared = self.state.get(self.state.program.code_length)?;
        ensure!(declared == expected, "the code length is {declared}, and should be {expected}");
        self.upload.get(..(units * unit) as usize).context("the upload ends before the padding of the code")
    }

    /// Whether an attribute is only there for an early chip to have something to fetch.
    fn fetches_code(&self, index: u32) -> bool {
        let address = if self.generation() == 3 { 0x2247 + 2 * index } else { 0x220b + 4 * index };
        self.compiled.supplies.iter().any(|supply| (supply.kind, supply.offset) == (SupplyKind::CodeAddress, address))
    }

    fn run_vertex(&self, shader: &Shader, resources: &mut Resources, outcome: &mut Outcome) -> Result<()> {
        let (fields, state) = (fields::vertex(self.generation()), &self.state);
        let fetch = |index| {
            let input = self.compiled.inputs.iter().find(|input| input.place == index);
            ensure!(input.is_some() || self.fetches_code(index), "no input has it as its place");
            let word = |component| self.run.varying_at_vertices(input?, component);
            Ok([0, 1, 2, 3].map(|component| word(component).map_or(self.poison, |words| words[0])))
        };
        let builtin = |name| self.run.builtin(name, 0).unwrap_or(0);
        let ids = [("VertexIndex", "BaseVertex"), ("InstanceIndex", "BaseInstance")]
            .map(|(index, base)| (builtin(index).wrapping_sub(builtin(base)), builtin(base)));
        let mut thread = shader.run_vertex(&state.vertex_inputs(&fields, fetch, ids)?, resources)?;
        let storage = thread.varying_storage(&state.links(&fields)?)?;
        for output in self.compiled.outputs.iter() {
            let fixed = match u32::from(output.slot) {
                slot::POSITION => fields.position,
                slot::POINT_SIZE => fields.point_size,
                _ => FixedOutput::Unmarked,
            };
            for component in components(output.components) {
                let word = match fixed {
                    FixedOutput::Register(field) => {
                        let first = state.register(field)?;
                        thread.output(
                            first.with_context(|| format!("{} names no register", field.name))?.plus(component),
                        )?
                    }
                    FixedOutput::Location(field) if state.get(field)? != output.place => {
                        bail!("{} is not the place of slot {}", field.name, output.slot)
                    }
                    _ => {
                        let word = storage.get((output.place + component) as usize).copied().flatten();
                        word.with_context(|| format!("no link writes component {component} of slot {}", output.slot))?
                    }
                };
                outcome.set_varying(output, component as usize, word);
            }
        }
        outcome.split_distances(self.compiled.summary.clip_distances);
        Ok(())
    }

    fn run_fragment(&self, shader: &Shader, resources: &mut Resources, outcome: &mut Outcome) -> Result<()> {
        let (fields, flags) = (fields::fragment(self.generation()), self.compiled.summary.flags);
        let mut fragment = self.state.fragment(&fields)?;
        fragment.varyings = self.varyings(&fields)?;
        let mut thread = shader.run_fragment(&fragment, self.run, resources)?;
        let colors = self.compiled.outputs.iter().filter(|output| u32::from(output.slot) < slot::DEPTH);
        let taken = colors.map(|it| u32::from(it.components) << (4 * (u32::from(it.slot) - slot::COLOR_TARGET))).sum();
        let (outputs, is_dual) = (self.state.fragment_outputs(&fields, taken)?, flags & shader_flag::DUAL_SOURCE != 0);
        ensure!(outputs.is_dual == is_dual, "DUAL_COLOR_IN_ENABLE contradicts the flags");
        let pixel = outputs.read(&mut thread)?;
        self.compiled.record_pixel(&pixel, outcome)
    }

    /// The fragment's inputs, where linking would put them.
    fn varyings(&self, fields: &fields::FragmentFields) -> Result<Vec<Varying>> {
        let (modes, mut varyings) = (self.state.varying_modes(fields)?, Vec::new());
        for (location, mode) in (0..).zip(&modes) {
            let holds =
                |it: &&crate::api::Varying| it.place <= location && it.components >> (location - it.place).min(4) != 0;
            ensure!(self.compiled.inputs.iter().any(|input| holds(&input)), "the varyings are not packed");
            varyings.push(Varying { vertices: [self.poison; 3], flat: *mode == Some(fields::FLAT) });
        }
        for input in self.compiled.inputs.iter() {
            for component in components(input.components) {
                let location = (input.place + component) as usize;
                let is_used = modes.get(location).is_some_and(Option::is_some);
                ensure!(is_used, "location {location} of slot {} is not in use", input.slot);
                ensure!(varyings[location].flat == input.flat, "location {location} has another mode than its slot");
                let given = self.run.varying_at_vertices(input, component as usize);
                varyings[location].vertices = given.filter(|_| modes[location] != Some(fields::ZERO)).unwrap_or([0; 3]);
            }
        }
        Ok(varyings)
    }
}
