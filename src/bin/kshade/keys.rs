//! Holds the data of `kshade run` against what the shader takes, since it would run without the value that was meant. A
//! key that names nothing is refused, and a resource that is left out is noted.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use kshade::Request;
use kshade::api::{Binding, ResourceKind, Stage};
use kshade::internals::front::Language;
use kshade::internals::ir::Interface;
use kshade::internals::sim::case::{self, Run};
use kshade::internals::sim::check::{self, Options};

use crate::request::Job;
use crate::words::choices;

/// What a job's shaders take.
#[derive(Default)]
pub struct Keys {
    pub stage: Stage,
    inputs: BTreeSet<u32>,
    resources: Vec<Binding>,
    push_bytes: u32,
    /// Those of the feedback buffers and their counters.
    captures: Vec<String>,
    is_tgsi: bool,
}

impl Keys {
    pub fn of(job: &Job) -> Result<Self> {
        // A vertex shader that is merged with a control shader reads the same run.
        let mut keys = job.previous.as_deref().map_or(Ok(Self::default()), Self::of)?;
        let found = check::with_ir(&job.request(), false, Options::default().capabilities, &mut (), |shader, ()| {
            let Interface { stage, input_names, resources, captured, .. } = &shader.interface;
            let used = (0..).zip(captured.strides.0).filter(|&(_, stride)| stride != 0);
            keys.captures =
                used.flat_map(|(buffer, _)| [case::feedback_key(buffer), case::counter_key(buffer)]).collect();
            keys.stage = *stage;
            keys.inputs
                .extend(input_names.0.iter().filter(|&&name| name != Interface::UNNAMED).map(|&it| u32::from(it)));
            for it in resources.iter() {
                let (kind, set, binding, count) = (it.kind, it.set, it.binding, it.count);
                keys.resources.push(Binding { kind, set, binding, count, ..Binding::default() });
            }
            Ok(())
        });
        found.map_err(|error| job.file.blame(error))?;
        let declared = kshade::host::reflect(&Request { source: job.request().source, ..Request::default() });
        keys.push_bytes = keys.push_bytes.max(declared.map_or(0, |found| found.push_constant_bytes));
        Ok(Self { is_tgsi: Language::of(&job.file.bytes) == Language::Tgsi, ..keys })
    }

    pub fn require_input(&self, key: u32, words: usize) -> Result<()> {
        ensure!(
            self.inputs.contains(&key),
            "--input {key}: the shader uses no such input; it uses {}",
            choices(&self.inputs)
        );
        let has_one_vertex = matches!(self.stage, Stage::Vertex | Stage::Fragment);
        ensure!(words <= 4 || !has_one_vertex, "--input {key}: an input has 4 values, and {words} are given");
        Ok(())
    }

    pub fn require_buffer(&self, key: &str) -> Result<()> {
        let buffers = || self.resources.iter().filter(|it| is_buffer(it.kind));
        let is_known = case::fixed_address(key).is_some()
            || buffers().any(|it| names(key, it))
            || self.captures.iter().any(|it| it == key);
        let known: BTreeSet<_> = buffers().filter_map(|it| self.first_key(it)).chain(self.captures.clone()).collect();
        let key = key.escape_debug();
        ensure!(is_known, "--buffer {key}: the shader uses no such buffer; it uses {}", choices(known));
        Ok(())
    }

    /// A note on each resource that `run` leaves out, and on push constants that it leaves short.
    pub fn left_out(&self, run: &Run) -> Vec<String> {
        let is_given =
            |it: &Binding| (0..run.resource_count(it)).any(|element| run.resource_key(it, element).is_some());
        let note = |it: &Binding| match self.first_key(it)? {
            key if is_buffer(it.kind) => Some(format!("buffer {key} is unbound; --buffer gives it")),
            key => Some(format!("texture or image {key} is unbound; --inputs gives it")),
        };
        let (declared, given) = (self.push_bytes as usize, size_of_val(&run.push[..]));
        let push =
            (given < declared).then(|| format!("--push gives {given} of {declared} bytes; the rest are undefined"));
        self.resources.iter().filter(|it| !is_given(it)).filter_map(note).chain(push).collect()
    }

    /// Of a resource that a run gives by a key of its own.
    fn first_key(&self, resource: &Binding) -> Option<String> {
        use ResourceKind::*;
        let file = match resource.kind {
            UniformBuffer => "CONST",
            StorageBuffer => "BUFFER",
            Texture | UniformTexelBuffer => "SAMP",
            StorageImage | StorageTexelBuffer => "IMAGE",
            _ => return None,
        };
        let Binding { set, binding, .. } = resource;
        Some(if self.is_tgsi { format!("{file}[{binding}]") } else { format!("{set}.{binding}") })
    }
}

fn is_buffer(kind: ResourceKind) -> bool {
    matches!(kind, ResourceKind::UniformBuffer | ResourceKind::StorageBuffer)
}

/// Whether a launcher would find an element of `buffer` under `key`.
fn names(key: &str, buffer: &Binding) -> bool {
    let run = Run { buffers: [(key.into(), Vec::new())].into(), ..Run::default() };
    let index = key.split(['[', ']']).nth(1).and_then(|digits| digits.parse().ok()).unwrap_or(0);
    // SPIR-V's keys count the elements of one array, and TGSI's all buffers.
    let mut elements = [Some(index), u32::checked_sub(index, buffer.binding)].into_iter().flatten();
    elements.any(|element| (buffer.count == 0 || element < buffer.count) && run.resource_key(buffer, element).is_some())
}

pub fn require_builtin(name: &str) -> Result<()> {
    let (known, shown) = (case::BUILT_IN_INPUTS, name.escape_debug());
    ensure!(known.contains(&name), "--builtin {shown}: there is no such built-in; the names are {}", known.join(", "));
    Ok(())
}
