//! `kshade run`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use kshade::api::{Stage, slot};
use kshade::internals::sim::case::{self, Barycentrics, Outcome, Plane};
use kshade::internals::sim::check::{self, Engine, Options};

use crate::keys::{self, Keys};
use crate::request::{Job, ShaderArguments, stage_name};
use crate::{files, parallel, trace, words};

const MAX_PICTURE_SIDE: u32 = 2048;
/// Each batch of rows compiles the shader anew, and holds the outcomes of its pixels.
const ROWS_A_BATCH: usize = 8;

/// Simulates one shader and prints what it wrote, or draws a fragment shader into a PNG.
///
/// Each value shows its type: 1.0, 1u, -1i, 0x3f800000 or true.
#[derive(clap::Args)]
pub struct Run {
    /// A chip, or the IR interpreter after the front end (ir-front) or after the passes (ir).
    #[arg(long)]
    target: Engine,
    /// A JSON file with the inputs of one run, as a case has them. Only it gives textures and images. The flags below add to it.
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// An input by its location or IN number, such as 0=0.5,0,0,1.0.
    #[arg(long, value_name = "N=VALUES", value_parser = words::keyed_words::<u32>)]
    input: Vec<(u32, Vec<u32>)>,
    /// A buffer, such as 0.1=1u,2u for set 0 and binding 1, or CONST[0]=1.0,2.0.
    #[arg(long, value_name = "KEY=VALUES", value_parser = words::keyed_words::<String>)]
    buffer: Vec<(String, Vec<u32>)>,
    /// A built-in input by its SPIR-V name, such as VertexIndex=2u.
    #[arg(long, value_name = "NAME=VALUES", value_parser = words::keyed_words::<String>)]
    builtin: Vec<(String, Vec<u32>)>,
    /// The push constants.
    #[arg(long, value_name = "VALUES", value_delimiter = ',', allow_hyphen_values = true, value_parser = words::word)]
    push: Vec<u32>,
    /// The workgroups of a dispatch, such as 4x2.
    #[arg(long, value_name = "XxYxZ", value_parser = words::extent::<3>)]
    groups: Option<[u32; 3]>,
    /// Draw a fragment shader's first colour into this PNG. The inputs that are not given are (u, v, 0, 1).
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// The size of the picture.
    #[arg(long, value_name = "WxH", default_value = "128x128", requires = "output", value_parser = words::extent::<2>)]
    size: [u32; 2],
    /// Print each instruction of one lane, and what it changes. Lanes count on through the waves of the run.
    #[arg(long, value_name = "LANE", num_args = 0..=1, default_missing_value = "0", conflicts_with = "output")]
    #[arg(value_parser = lane)]
    trace: Option<usize>,
    #[command(flatten)]
    shader: ShaderArguments,
}

impl Run {
    pub fn run(self) -> Result<()> {
        let job = self.shader.load(self.target)?;
        let keys = Keys::of(&job)?;
        self.require_known_keys(&keys)?;
        let mut run = self.gather_inputs(&job)?;
        keys.left_out(&run).iter().for_each(|note| crate::complain(&anyhow!("{}: note: {note}", job.file.name)));
        if let Some(lane) = self.trace {
            let Engine::Chip(target) = self.target else { bail!("--trace follows machine code, so it needs a chip") };
            run.alone = true;
            trace::print(&job, target, &run, lane)?;
        }
        let Some(path) = &self.output else { return print(&self.execute(&job, vec![run])?[0]) };
        let inputs: Vec<&Path> = self.shader.paths().into_iter().chain(self.inputs.as_deref()).collect();
        files::write(Some(path), &self.draw(&job, &run)?, &inputs)
    }

    fn require_known_keys(&self, keys: &Keys) -> Result<()> {
        self.input.iter().try_for_each(|(key, words)| keys.require_input(*key, words.len()))?;
        self.buffer.iter().try_for_each(|(key, _)| keys.require_buffer(key))?;
        self.builtin.iter().try_for_each(|(name, _)| keys::require_builtin(name))?;
        let (is_dispatch, stage) = (keys.stage == Stage::Compute, stage_name(keys.stage));
        ensure!(is_dispatch || self.groups.is_none(), "--groups is for a comp shader, and this is a {stage} shader");
        Ok(())
    }

    fn gather_inputs(&self, job: &Job) -> Result<case::Run> {
        let mut run: case::Run = match &self.inputs {
            Some(path) => serde_json::from_str(&files::read_text(path)?)
                .with_context(|| format!("cannot read the inputs of {}", files::name_of(path)))?,
            None => job.case.iter().flat_map(|case| &case.runs).next().cloned().unwrap_or_default(),
        };
        let whole = |(key, words): &(u32, Vec<u32>)| {
            (*key, words.iter().copied().chain(std::iter::repeat(0)).take(words.len().next_multiple_of(4)).collect())
        };
        run.inputs.extend(self.input.iter().map(whole));
        run.buffers.extend(self.buffer.iter().cloned());
        run.builtins.extend(self.builtin.iter().cloned());
        run.groups = self.groups.or(run.groups);
        run.patch_vertices = run.patch_vertices.or(Some(job.state.patch_vertices).filter(|&count| count != 0));
        if !self.push.is_empty() {
            run.push.clone_from(&self.push);
        }
        Ok(run)
    }

    fn execute(&self, job: &Job, runs: Vec<case::Run>) -> Result<Vec<Outcome>> {
        let first = runs[0].clone();
        let outcomes = check::execute_request(job.request(), self.target, Options::default().capabilities, runs);
        outcomes.map_err(|error| match self.target {
            Engine::Chip(target) => job.file.blame(trace::with_line(error, job, target, &first)),
            _ => job.file.blame(error),
        })
    }

    fn draw(&self, job: &Job, run: &case::Run) -> Result<Vec<u8>> {
        let [width, height] = self.size;
        let fits = self.size.iter().all(|side| (1..=MAX_PICTURE_SIDE).contains(side));
        ensure!(fits, "each side of a picture is from 1 to {MAX_PICTURE_SIDE}");
        let color = color_key(job)?;
        let rows: Vec<u32> = (0..height).collect();
        let batches = parallel::map(&rows.chunks(ROWS_A_BATCH).collect::<Vec<_>>(), |rows| {
            let runs = rows.iter().flat_map(|&y| (0..width).map(move |x| pixel_run(run, [x, y], self.size)));
            Ok(self.execute(job, runs.collect())?.iter().flat_map(|outcome| rgba(outcome, color)).collect())
        });
        let pixels = batches.into_iter().collect::<Result<Vec<Vec<u8>>>>()?.concat();

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(file)
    }
}

/// The lane may be left out, so a file that follows the flag is taken for it.
fn lane(text: &str) -> Result<usize> {
    text.parse().ok().context("a lane is a number; put the file before --trace")
}

/// What the source calls its first colour target.
fn color_key(job: &Job) -> Result<u32> {
    let found = check::with_ir(&job.request(), false, Options::default().capabilities, &mut (), |shader, ()| {
        Ok((shader.interface.stage, shader.interface.output_names[slot::COLOR_TARGET]))
    });
    match found.map_err(|error| job.file.blame(error))? {
        (Stage::Fragment, key) if key != kshade::internals::ir::Interface::UNNAMED => Ok(key.into()),
        (Stage::Fragment, _) => Err(anyhow!("the shader writes no first colour to draw")),
        (stage, _) => Err(anyhow!("-o draws a frag shader, and this is a {} shader", stage_name(stage))),
    }
}

/// The run of one pixel of a triangle that covers the picture.
fn pixel_run(given: &case::Run, pixel: [u32; 2], size: [u32; 2]) -> case::Run {
    let ([x, y], [width, height]) = (pixel.map(|index| index as f32 + 0.5), size.map(|side| side as f32));
    let plane = Plane { center: [x / width, y / height], dx: [1.0 / width, 0.0], dy: [0.0, 1.0 / height] };
    let corners = [[0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]].map(|at| at.map(f32::to_bits));
    let mut run = given.clone();
    run.barycentrics = Barycentrics { perspective: plane, linear: plane, ..Barycentrics::default() };
    run.builtins.insert("FragCoord".into(), [x, y, 0.5, 1.0].map(f32::to_bits).into());
    for location in (0..slot::GENERIC_COUNT).filter(|location| !given.inputs.contains_key(location)) {
        run.varyings.entry(location).or_insert_with(|| corners.concat());
    }
    run
}

/// A discarded pixel is transparent, and a colour without alpha opaque.
fn rgba(outcome: &Outcome, color: u32) -> [u8; 4] {
    let words = outcome.outputs.get(&color).map_or(&[][..], Vec::as_slice);
    let channel = |index: usize| match words.get(index).copied().flatten() {
        _ if outcome.discarded => 0,
        Some(word) => (f32::from_bits(word) * 255.0).round() as u8,
        None => 255 * u8::from(index == 3),
    };
    [0, 1, 2, 3].map(channel)
}

fn print(outcome: &Outcome) -> Result<()> {
    let mut out = std::io::stdout().lock();
    if outcome.discarded {
        writeln!(out, "discarded")?;
    }
    for (number, emitted) in outcome.emitted.iter().enumerate() {
        writeln!(out, "vertex {number}{}", if emitted.new_strip { ", which starts a strip" } else { "" })?;
        print(&emitted.vertex)?;
    }
    let outputs = outcome.outputs.iter().map(|(key, words)| (format!("output {key}"), words.clone()));
    let memory = [("buffer", &outcome.buffers), ("image", &outcome.images)].into_iter().flat_map(|(kind, map)| {
        map.iter().map(move |(key, words)| (format!("{kind} {key}"), words.iter().copied().map(Some).collect()))
    });
    for (name, words) in outputs.chain(outcome.builtins.clone()).filter(|_| !outcome.discarded).chain(memory) {
        for (row, words) in words.chunks(4).enumerate() {
            let column = |show: fn(u32) -> String| {
                words.iter().map(|word| word.map_or("-".into(), show)).collect::<Vec<_>>().join(" ")
            };
            let (bits, floats) =
                (column(|word| format!("{word:08x}")), column(|word| format!("{:?}", f32::from_bits(word))));
            writeln!(out, "{:<20} {bits:<36} {floats}", format!("{name} +{}", 4 * row))?;
        }
    }
    Ok(())
}
