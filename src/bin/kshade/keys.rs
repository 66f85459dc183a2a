//! Refuses a key of `kshade run` that names nothing, since the shader would then run without the value that was meant.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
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
    buffers: Vec<Binding>,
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
                if matches!(it.kind, ResourceKind::UniformBuffer | ResourceKind::StorageBuffer) {
                    let (kind, set, binding, count) = (it.kind, it.set, it.binding, it.count);
                    keys.buffers.push(Binding { kind, set, binding, count, ..Binding::default() });
                }
            }
            Ok(())
        });
        found.map_err(|error| job.file.blame(error))?;
        Ok(Self { is_tgsi: Language::of(&job.file.bytes) == Language::Tgsi, ..keys })
    }

    pub fn require_input(&self, key: u32) -> Result<()> {
        ensure!(
            self.inputs.contains(&key),
            "--input {key}: the shader uses no such input; it uses {}",
            choices(&self.inputs)
        );
        Ok(())
    }

    pub fn require_buffer(&self, key: &str) -> Result<()> {
        let is_known = case::fixed_address(key).is_some()
            || self.buffers.iter().any(|it| names(key, it))
            || self.captures.iter().any(|it| it == key);
        let known: BTreeSet<_> =
            self.buffers.iter().map(|it| self.first_key(it)).chain(self.captures.clone()).collect();
        let key = key.escape_debug();
        ensure!(is_known, "--buffer {key}: the shader uses no such buffer; it uses {}", choices(known));
        Ok(())
    }

    fn first_key(&self, buffer: &Binding) -> String {
        match buffer.kind {
            ResourceKind::UniformBuffer if self.is_tgsi => format!("CONST[{}]", buffer.binding),
            _ if self.is_tgsi => format!("BUFFER[{}]", buffer.binding),
            _ => format!("{}.{}", buffer.set, buffer.binding),
        }
    }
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
