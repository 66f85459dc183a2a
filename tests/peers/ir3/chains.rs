//! Judges the simulator's geometry and tessellation stages by Turnip's binaries. Each case's shader is compiled with
//! partners, so that every stage of its pipeline is Mesa's code. This module gives them the constants that Turnip would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kshade::internals::sim::case::{Case, Emitted, Expected, Outcome, Run, Stage};
use kshade::internals::sim::ir3::isa::Reg;
use kshade::internals::sim::ir3::*;
use kshade::internals::sim::tessellator::Domain;

use crate::binary::{Binary, Driver, module_in, operands, spirv, upload, words_of};
use crate::listing::number_after;
use crate::mesa::{self, POISONS};
use crate::partners::{self, Interface};
use crate::turnip;

/// The run's primitive is the last of so many. The others have its vertices in another order.
const PRIMITIVES: u32 = 3;
const OWN: u32 = PRIMITIVES - 1;
/// The place of the first patch in the buffers.
const FIRST_PLACE: u32 = 5;
const PARAMETERS: &str = "parameters";
const FACTORS: &str = "factors";
const LOCAL_STORAGE_BYTES: u32 = 16 << 10;

/// A case, and the stages that it runs among.
struct Pipeline {
    case: Case,
    module: Vec<u32>,
    interface: Interface,
    is_tessellated: bool,
}

/// A geometry shader that reads its primitive's id runs after tessellation too, where the id takes another way.
fn sample(files: &[&str], step: usize) -> Result<Vec<Pipeline>> {
    ensure!(step > 0, "the step must be at least 1");
    let mut all = Vec::new();
    for file in files {
        let is_chained =
            |case: &Case| case.spirv.is_some() && matches!(case.stage, Stage::Tesc | Stage::Tese | Stage::Geom);
        for case in Case::load(Path::new(file))?.into_iter().filter(is_chained).step_by(step) {
            let (is_geometry, again) = (case.stage == Stage::Geom, case.clone());
            all.push(Pipeline::new(case, !is_geometry)?);
            if is_geometry && again.runs.iter().any(|run| run.builtin("PrimitiveId", 0).is_some()) {
                all.push(Pipeline::new(Case { name: again.name + " after tessellation", ..again }, true)?);
            }
        }
    }
    ensure!(!all.is_empty(), "there is no case of these stages");
    Ok(all)
}

/// Writes out the pipelines for `save_chains.py`.
pub fn extract(folder: &Path, step: usize, files: &[&str]) -> Result<()> {
    for pipeline in sample(files, step)? {
        std::fs::create_dir_all(module_in(folder, &pipeline.case))?;
        std::fs::write(pipeline.path(folder, pipeline.case.stage, ".spv"), pipeline.case.source_bytes()?)?;
        for (stage, text) in pipeline.partners()? {
            std::fs::write(pipeline.path(folder, stage, ""), text)?;
        }
    }
    Ok(())
}

/// Prints a line for each case that fails. The kinds of instruction that the others executed go to the file `kinds`.
pub fn check(folder: &Path, step: usize, kinds: &Path, files: &[&str]) -> Result<()> {
    let (pipelines, mut passed, mut executed) = (sample(files, step)?, 0, BTreeSet::new());
    for pipeline in &pipelines {
        match pipeline.check(folder) {
            Ok(words) => {
                passed += 1;
                executed.extend(words);
            }
            Err(error) => println!("turnip {}\t{}", pipeline.case.name, format!("{error:#}").replace('\n', " ")),
        }
    }
    eprintln!("turnip: Mesa's geometry and tessellation stages pass {passed} of {} pipelines", pipelines.len());
    mesa::write_kinds(kinds, Chip::A630, &executed)
}

impl Pipeline {
    fn new(case: Case, is_tessellated: bool) -> Result<Self> {
        let interface = Interface::of(&case).with_context(|| case.name.clone())?;
        Ok(Self { module: words_of(&case.source_bytes()?), interface, case, is_tessellated })
    }

    fn path(&self, folder: &Path, stage: Stage, extension: &str) -> PathBuf {
        module_in(folder, &self.case).join(format!("shader.{stage:?}{extension}").to_lowercase())
    }

    /// The operands of an execution mode, if the case's module has it.
    fn mode(&self, mode: u32) -> Option<&[u32]> {
        operands(&self.module, spirv::OP_EXECUTION_MODE).find(|it| it[1] == mode).map(|it| &it[2..])
    }

    fn domain(&self) -> Domain {
        match self.case.stage {
            Stage::Geom => Domain::Quads,
            _ if self.mode(spirv::TRIANGLES).is_some() => Domain::Triangles,
            _ if self.mode(spirv::ISOLINES).is_some() => Domain::Isolines,
            _ => Domain::Quads,
        }
    }

    fn input_vertices(&self) -> Result<u32> {
        let mut primitives = spirv::INPUT_PRIMITIVES.into_iter();
        let vertices = match self.case.stage {
            Stage::Geom => primitives.find(|&(mode, _)| self.mode(mode).is_some()).map(|(_, vertices)| vertices),
            _ => self.case.runs.first().and_then(|run| run.patch_vertices),
        };
        vertices.context("the case does not say how many vertices it reads")
    }

    fn output_vertices(&self) -> Result<u32> {
        Ok(self.mode(spirv::OUTPUT_VERTICES).context("the module has no count of vertices")?[0])
    }

    fn partners(&self) -> Result<Vec<(Stage, String)>> {
        let (interface, numbering) = (&self.interface, (Stage::Vert, partners::NUMBERING_VERTEX.into()));
        Ok(match self.case.stage {
            Stage::Tesc => vec![
                (Stage::Vert, interface.feeding_vertex()),
                (Stage::Tese, interface.storing_evaluation(self.domain())),
            ],
            Stage::Tese => vec![numbering, (Stage::Tesc, interface.feeding_control(self.input_vertices()?))],
            _ if self.is_tessellated => {
                vec![
                    numbering,
                    (Stage::Tesc, partners::IDLE_CONTROL.into()),
                    (Stage::Tese, interface.feeding_evaluation()),
                ]
            }
            _ => vec![(Stage::Vert, interface.feeding_vertex())],
        })
    }

    /// Returns the words that the runs executed.
    fn check(&self, folder: &Path) -> Result<BTreeSet<u64>> {
        ensure!(!self.case.runs.is_empty(), "the case has no run");
        let stages = self.partners()?.into_iter().map(|(stage, _)| stage).chain([self.case.stage]);
        let load = |stage| Ok((stage, Binary::load(Driver::Turnip, &self.case, &self.path(folder, stage, ".spv"))?));
        let (binaries, mut executed) = (stages.map(load).collect::<Result<Vec<_>>>()?, BTreeSet::new());
        for (index, given) in self.case.runs.iter().enumerate() {
            let (vertices, mut run) = (self.input_vertices()? as usize, given.clone());
            let rotated = (0..PRIMITIVES as usize * vertices).map(|at| (at + OWN as usize - at / vertices) % vertices);
            run.buffers.insert(partners::TABLE.into(), self.interface.table(given, rotated));
            for poison in POISONS {
                let resources = Resources::new(Chip::A630, &run);
                let mut draw =
                    Draw { pipeline: self, binaries: &binaries, run: &run, poison, resources, executed: &mut executed };
                draw.launch().and_then(|outcome| run.expect.check(&outcome)).with_context(|| format!("run {index}"))?;
            }
        }
        Ok(executed)
    }
}

/// One run of a pipeline.
struct Draw<'a> {
    pipeline: &'a Pipeline,
    binaries: &'a [(Stage, Binary)],
    run: &'a Run,
    poison: u32,
    resources: Resources<'a>,
    executed: &'a mut BTreeSet<u64>,
}

impl<'a> Draw<'a> {
    fn binary(&self, stage: Stage) -> &'a Binary {
        &self.binaries.iter().find(|it| it.0 == stage).expect("the pipeline has the stage").1
    }

    fn port(&self, stage: Stage, name: &str) -> Result<Option<Reg>> {
        let ports = self.binary(stage).listing.ports("inputs")?;
        Ok(ports
            .iter()
            .find(|port| port.name.strip_prefix("SYSTEM_VALUE_") == Some(name))
            .and_then(|port| port.register))
    }

    /// In words: a vertex, or a control shader's patch.
    fn output_size(&self, stage: Stage) -> Result<u32> {
        self.binary(stage).listing.fact("output_size")
    }

    /// The first two parameters of both stages of a wave: the bytes of a primitive and of a vertex in local storage.
    fn strides(&self, first: Stage) -> Result<[u32; 2]> {
        let bytes = 4 * self.output_size(first)?;
        Ok([bytes * self.pipeline.input_vertices()?, bytes])
    }

    /// Does some work with a stage, which has `parameters` and the map of the outputs of the stage `before`.
    fn with<T>(
        &mut self,
        stage: Stage,
        before: Option<Stage>,
        parameters: &[u32],
        work: impl FnOnce(&Shader, &mut Resources) -> Result<T>,
    ) -> Result<T> {
        let (binary, listing) = (self.binary(stage), &self.binary(stage).listing);
        let mut constants = binary.constants(stage, self.run, self.poison)?;
        turnip::push_constants(binary, self.run, &mut constants, self.poison)?;
        let places = before.iter().flat_map(|&before| self.binary(before).listing.lines("; output_loc: "));
        let places = places.map(|line| number_after(line, "")).collect::<Result<Vec<_>>>()?;
        for (name, words) in [("primitive_param", parameters), ("primitive_map", &places)] {
            if let Some(range) = listing.constant_range(name)? {
                upload(&mut constants, range.start, &words[..words.len().min(range.len())]);
            }
        }
        let result = work(&binary.shader(stage, constants, self.poison)?, &mut self.resources);
        self.executed.extend(binary.words_where(&std::mem::take(&mut self.resources.executed))?);
        result.with_context(|| format!("the {stage:?} stage"))
    }

    fn link(&self, first: Stage, second: Stage, header: &str) -> Result<Link> {
        Ok(Link {
            header: self.port(second, header)?.context("the second stage has no header")?,
            primitive_id: self.port(first, "PRIMITIVE_ID")?,
            passes_primitive_id: self.port(second, "PRIMITIVE_ID")?.is_some(),
        })
    }

    fn launch(&mut self) -> Result<Outcome> {
        let (pipeline, mut outcome) = (self.pipeline, Outcome::default());
        turnip::bind(self.binary(pipeline.case.stage), &mut self.resources)?;
        let (vertices, vertex_id) = (pipeline.input_vertices()?, self.port(Stage::Vert, "VERTEX_ID")?);
        let first_id = self.run.builtin("PrimitiveId", 0).unwrap_or(0).wrapping_sub(OWN);
        let numbers = |primitive: u32| primitive * vertices..(primitive + 1) * vertices;
        let primitive = |number: u32| Primitive {
            id: first_id.wrapping_add(number),
            vertices: numbers(number).map(|at| Vec::from_iter(vertex_id.map(|register| (register, at)))).collect(),
        };
        let primitives: Vec<_> = (0..PRIMITIVES).map(primitive).collect();
        if !pipeline.is_tessellated {
            let strides = self.strides(Stage::Vert)?;
            outcome.emitted = self.emit(Stage::Vert, None, &strides, &primitives)?;
            return Ok(outcome);
        }

        let (factors, parameters) = self.control(&primitives)?;
        let coordinates = self.port(Stage::Tese, "TESS_COORD")?;
        let place = self.port(Stage::Tese, "REL_PATCH_ID_IR3")?;
        let ports = Evaluation { coordinates: [coordinates, coordinates.map(|u| u.plus(1))], place };
        let (own, id_port) = (&factors[OWN as usize], self.port(Stage::Tese, "PRIMITIVE_ID")?);
        let own_point = |point| {
            [ports.inputs(point, FIRST_PLACE + OWN), Vec::from_iter(id_port.map(|it| (it, own.primitive_id)))].concat()
        };
        match pipeline.case.stage {
            Stage::Geom => {
                let primitive = |(number, factors): (u32, &Factors)| Primitive {
                    id: factors.primitive_id,
                    vertices: numbers(number).map(|at| ports.inputs([at as f32, 0.0], FIRST_PLACE + number)).collect(),
                };
                let primitives: Vec<_> = (0..).zip(&factors).map(primitive).collect();
                outcome.emitted = self.emit(Stage::Tese, Some(Stage::Tesc), &parameters, &primitives)?;
            }
            Stage::Tese => {
                let inputs =
                    own_point([0, 1].map(|axis| f32::from_bits(self.run.builtin("TessCoord", axis).unwrap_or(0))));
                let mut thread = self.with(Stage::Tese, Some(Stage::Tesc), &parameters, |shader, resources| {
                    shader.run_vertex(&inputs, resources)
                })?;
                self.binary(Stage::Tese).collect(
                    &mut thread,
                    &self.run.expect.outputs,
                    &self.run.expect.builtins,
                    &mut outcome,
                )?;
            }
            _ => {
                let outputs = pipeline.output_vertices()?;
                self.resources
                    .add_buffer(partners::RESULTS, vec![self.poison; pipeline.interface.result_words(outputs)]);
                self.with(Stage::Tese, Some(Stage::Tesc), &parameters, |shader, resources| {
                    (0..outputs).try_for_each(|at| shader.run_vertex(&own_point([at as f32, 0.0]), resources).map(drop))
                })?;
                pipeline.interface.record(self.resources.buffer_words(partners::RESULTS), &mut outcome);
                for (name, levels) in [("TessLevelOuter", &own.levels.outer), ("TessLevelInner", &own.levels.inner)] {
                    outcome.builtins.insert(name.into(), levels.iter().copied().map(Some).collect());
                }
            }
        }
        Ok(outcome)
    }

    /// Runs the first two stages, and gives each patch's factors, and the parameters of the evaluation shader.
    fn control(&mut self, patches: &[Primitive]) -> Result<(Vec<Factors>, Vec<u32>)> {
        let (pipeline, strides) = (self.pipeline, self.strides(Stage::Vert)?);
        let (domain, patch_words, inputs) =
            (pipeline.domain(), self.output_size(Stage::Tesc)?, pipeline.input_vertices()?);
        let output_vertices = match pipeline.case.stage {
            Stage::Tesc => pipeline.output_vertices()?,
            Stage::Tese => inputs,
            _ => 1,
        };
        let mut addresses = Vec::new();
        for (name, words) in [(PARAMETERS, patch_words as usize), (FACTORS, Factors::words(domain))] {
            self.resources.add_buffer(name, vec![self.poison; words * (FIRST_PLACE + PRIMITIVES) as usize]);
            let address = self.resources.buffer_address(name);
            addresses.extend([address as u32, (address >> 32) as u32]);
        }
        let parameters = |strides: [u32; 2], vertices| [&strides[..], &[patch_words, vertices], &addresses].concat();

        let state = Patches {
            link: self.link(Stage::Vert, Stage::Tesc, "TCS_HEADER_IR3")?,
            place: self.port(Stage::Tesc, "REL_PATCH_ID_IR3")?,
            output_vertices,
            patch_bytes: strides[0],
            wave_bytes: LOCAL_STORAGE_BYTES,
        };
        let waves = self.with(Stage::Vert, None, &strides, |shader, resources| {
            state.shade_inputs(shader, patches, FIRST_PLACE, resources)
        })?;
        self.with(Stage::Tesc, Some(Stage::Vert), &parameters(strides, inputs), |shader, resources| {
            Patches::control(shader, waves, resources)
        })?;
        let stored = self.resources.buffer_words(FACTORS).chunks(Factors::words(domain)).skip(FIRST_PLACE as usize);
        let factors = stored.map(|words| Factors::new(domain, words)).collect();
        Ok((factors, parameters(self.strides(Stage::Tese)?, output_vertices)))
    }

    /// Runs the stage `first` and the geometry shader, and gives the vertices of the run's primitive.
    fn emit(
        &mut self,
        first: Stage,
        before: Option<Stage>,
        parameters: &[u32],
        primitives: &[Primitive],
    ) -> Result<Vec<Emitted>> {
        let (pipeline, binary, strides) = (self.pipeline, self.binary(Stage::Geom), self.strides(first)?);
        let flags = binary
            .listing
            .ports("outputs")?
            .iter()
            .find(|port| port.name == "GS_VERTEX_FLAGS")
            .and_then(|port| port.register);
        let state = Geometry {
            link: self.link(first, Stage::Geom, "GS_HEADER_IR3")?,
            primitive_bytes: strides[0],
            invocations: pipeline.mode(spirv::INVOCATIONS).map_or(1, |count| count[0]),
            max_vertices: pipeline.output_vertices()?,
            has_points: pipeline.mode(spirv::OUTPUT_POINTS).is_some(),
            flags: flags.context("the shader has no vertex flags")?,
        };
        // The listing does not say how long an output is, so each vertex is asked for all that any of them is checked for.
        let checked = || self.run.expect.emitted.iter().flatten();
        let outputs = widest(checked().flat_map(|vertex| &vertex.outputs));
        let builtins = widest(checked().flat_map(|vertex| &vertex.builtins));
        let read = |thread: &mut Thread| {
            let mut vertex = Outcome::default();
            binary.collect(thread, &outputs, &builtins, &mut vertex).map(|()| vertex)
        };
        let waves = self
            .with(first, before, parameters, |shader, resources| state.shade_inputs(shader, primitives, resources))?;
        let all = self
            .with(Stage::Geom, Some(first), &strides, |shader, resources| state.emit(shader, waves, resources, read))?;
        let own = all.into_iter().filter(|(emission, _)| emission.primitive == OWN as usize);
        Ok(own.map(|(emission, vertex)| Emitted { new_strip: emission.starts_strip, vertex }).collect())
    }
}

/// For each key, an expectation that checks every word that some of these do.
fn widest<'a, K: Ord + Clone + 'a>(all: impl Iterator<Item = (&'a K, &'a Expected)>) -> BTreeMap<K, Expected> {
    let mut widest = BTreeMap::<K, Expected>::new();
    for (key, expected) in all {
        let words = &mut widest.entry(key.clone()).or_default().words;
        words.resize(words.len().max(expected.words.len()), None);
        words.iter_mut().zip(&expected.words).for_each(|(word, more)| *word = word.or(*more));
    }
    widest
}
