//! A stream with holes, for a kernel that has no library: the words of one launch, and for each address, size and count
//! the fields that it goes to.
//!
//! The fields are not written down a second time. Each parameter is varied, the library writes the stream again, and each
//! word that moves is matched with a shifted and masked copy of the value. A parameter stays only if the patches then give
//! the library's stream when all vary at once. One that does not is fixed, and the header says so.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Result, bail, ensure};
use kshade::api::{MAX_GROUPS, ResourceKind, Stage, UPLOAD_ALIGNMENT, WORKSPACE_ALIGNMENT};

use crate::request::stage_name;
use crate::stand_ins::StandIns;

const PROBES: u64 = 24;
/// The widths to try for an address and for a size or a count. A chip refuses those that it lacks.
const ADDRESS_BITS: &[u32] = &[48, 47, 40, 32];
const COUNT_BITS: &[u32] = &[31, 30, 27, 24, 16];
/// An object may not cross a multiple of 4 GiB, so the probes leave a quarter of that after its start.
const LAST_START: u64 = 3 << 30;

/// Where a parameter is in a launch.
#[derive(Clone, Copy)]
enum Source {
    Code(usize),
    Data,
    Workspace,
    Indirect,
    Indices,
    IndexBytes,
    Address(usize),
    Bytes(usize),
    PushConstant(usize),
    FeedbackAddress(usize),
    FeedbackBytes(usize),
    Counter(usize),
    Groups(usize),
    Count,
    Instances,
    First,
    FirstInstance,
}

impl Source {
    fn set(self, launch: &mut StandIns, value: u64) -> u64 {
        use std::mem::replace;
        let (work, word) = (&mut launch.work, |place: &mut u32| replace(place, value as u32).into());
        match self {
            Source::Code(stage) => replace(&mut launch.code_addresses[stage], value),
            Source::Data => replace(&mut launch.data_address, value),
            Source::Workspace => replace(&mut work.workspace.address, value),
            Source::Indirect => replace(&mut work.indirect.address, value),
            Source::Indices => replace(&mut work.indices.address, value),
            Source::IndexBytes => replace(&mut work.indices.bytes, value),
            Source::Address(item) => replace(&mut launch.items[item].view.address, value),
            Source::Bytes(item) => replace(&mut launch.items[item].view.bytes, value),
            Source::PushConstant(index) => word(&mut launch.push_constants[index]),
            Source::FeedbackAddress(buffer) => replace(&mut launch.feedback[buffer].range.address, value),
            Source::FeedbackBytes(buffer) => replace(&mut launch.feedback[buffer].range.bytes, value),
            Source::Counter(buffer) => replace(&mut launch.feedback[buffer].counter, value),
            Source::Groups(axis) => word(&mut work.groups[axis]),
            Source::Count => word(&mut work.count),
            Source::Instances => word(&mut work.instances),
            Source::First => word(&mut work.first),
            Source::FirstInstance => word(&mut work.first_instance),
        }
    }
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub least: u64,
    pub most: u64,
    /// Its values are multiples of this power of two.
    pub step: u64,
    source: Source,
    is_address: bool,
}

impl Parameter {
    /// The ends of its range first, and then values that look random.
    fn probe(&self, number: u64) -> u64 {
        let noise = BuildHasherDefault::<DefaultHasher>::default().hash_one((&self.name, number));
        let value = match number {
            0 => self.least,
            1 => self.most,
            _ => self.least + ((noise % (self.most - self.least + 1)) >> (number % 3 * 6)) / self.step * self.step,
        };
        let crosses = (self.is_address || matches!(self.source, Source::Bytes(_) | Source::FeedbackBytes(_)))
            && value % (1 << 32) > LAST_START;
        if crosses { value - (1 << 30) } else { value }
    }
}

/// It adds `((value * factor + bias) >> shift & mask) << place` to a word.
#[derive(Clone, Copy)]
pub struct Patch {
    pub word: usize,
    pub parameter: usize,
    pub factor: u32,
    pub bias: i32,
    pub shift: u32,
    pub mask: u32,
    pub place: u32,
}

impl Patch {
    fn of(&self, value: u64) -> u32 {
        let scaled = value.wrapping_mul(self.factor.into()).wrapping_add_signed(self.bias.into());
        ((scaled >> self.shift) as u32 & self.mask) << self.place
    }
}

pub struct Template<'a> {
    pub base: StandIns<'a>,
    /// The commands, the data and the splices, before any patch.
    pub words: Vec<u32>,
    pub lengths: [usize; 3],
    pub parameters: Vec<Parameter>,
    pub patches: Vec<Patch>,
    /// What could not be left open, with its value.
    pub fixed: Vec<(String, u64)>,
}

fn words_of(launch: &StandIns) -> Result<([usize; 3], Vec<u32>)> {
    let stream = launch.record()?;
    let splices = stream.written.splices.iter();
    let splices = splices
        .flat_map(|it| [it.address as u32, (it.address >> 32) as u32, it.words, it.position, it.repeats, it.period]);
    let parts = [stream.commands, stream.data, splices.collect()];
    Ok((parts.each_ref().map(Vec::len), parts.concat()))
}

impl<'a> Template<'a> {
    pub fn new(base: StandIns<'a>) -> Result<Self> {
        if let Some(item) = base.items.iter().find(|item| item.is_guessed) {
            bail!("--views must describe {}, since a template holds its descriptor", item.name());
        }
        let (lengths, words) = words_of(&base)?;
        let (parameters, patches, fixed) = Default::default();
        let mut template = Self { base, words, lengths, parameters, patches, fixed };
        for (parameter, widths) in candidates(&template.base) {
            let mut widths =
                widths.iter().map(|bits| Parameter { most: (1 << bits) - parameter.step, ..parameter.clone() });
            if !widths.any(|parameter| template.open(parameter).is_some()) {
                ensure!(
                    !parameter.is_address,
                    "this stream has no template: its {} is in no plain field",
                    parameter.name
                );
                template.fixed.push((parameter.name, parameter.source.set(&mut template.base.clone(), 0)));
            }
        }
        Ok(template)
    }

    /// The stream with these values for the first parameters, unless it is refused or has another shape.
    fn stream_with(&self, settings: impl IntoIterator<Item = (Source, u64)>) -> Option<Vec<u32>> {
        let mut launch = self.base.clone();
        settings.into_iter().for_each(|(source, value)| _ = source.set(&mut launch, value));
        words_of(&launch).ok().filter(|(lengths, _)| *lengths == self.lengths).map(|(_, words)| words)
    }

    /// Makes it a parameter, if patches can follow it.
    fn open(&mut self, parameter: Parameter) -> Option<()> {
        let values = Vec::from_iter((0..PROBES).map(|number| parameter.probe(number)));
        let streams =
            values.iter().map(|&it| self.stream_with([(parameter.source, it)])).collect::<Option<Vec<_>>>()?;
        let (mut words, mut patches) = (self.words.clone(), self.patches.clone());
        let before = parameter.source.set(&mut self.base.clone(), 0);
        for word in (0..words.len()).filter(|&word| streams.iter().any(|stream| stream[word] != streams[0][word])) {
            let seen = Vec::from_iter(values.iter().zip(&streams).map(|(&value, stream)| (value, stream[word])));
            let patch = Patch { word, parameter: self.parameters.len(), ..self.fit(&seen)? };
            words[word] = words[word].wrapping_sub(patch.of(before));
            patches.push(patch);
        }

        let parameters = Vec::from_iter(self.parameters.iter().cloned().chain([parameter]));
        for number in 0..PROBES {
            let values = Vec::from_iter(parameters.iter().map(|parameter| parameter.probe(number)));
            let mut patched = words.clone();
            patches.iter().for_each(|it| patched[it.word] = patched[it.word].wrapping_add(it.of(values[it.parameter])));
            self.stream_with(parameters.iter().map(|it| it.source).zip(values)).filter(|stream| *stream == patched)?;
        }
        (self.words, self.patches, self.parameters) = (words, patches, parameters);
        Some(())
    }

    /// The patch that explains how a word moved with the values. The widest field comes first, so no bit is lost.
    fn fit(&self, seen: &[(u64, u32)]) -> Option<Patch> {
        let place = seen.iter().fold(0, |moved, (_, word)| moved | word ^ seen[0].1).trailing_zeros();
        let sides = self.base.stages[0].result.summary.workgroup_size.map(|side| side >> side.trailing_zeros().min(31));
        let shapes = [1].into_iter().chain(sides).flat_map(|factor| (0..48).map(move |shift| (factor, shift)));
        let biased =
            shapes.flat_map(|(factor, shift)| [0, -1, (1i32 << shift.min(30)) - 1].map(|bias| (factor, shift, bias)));
        let mut patches = biased.flat_map(|(factor, shift, bias)| {
            (place..32).map(move |spare| Patch {
                word: 0,
                parameter: 0,
                factor,
                bias,
                shift,
                mask: u32::MAX >> spare,
                place,
            })
        });
        patches.find(|patch| {
            let rest = |&(value, word): &(u64, u32)| word.wrapping_sub(patch.of(value));
            seen.iter().all(|probe| rest(probe) == rest(&seen[0]))
        })
    }
}

/// What a kernel would like to choose at each launch, with the widths to try. Addresses come first, since they must serve.
fn candidates(base: &StandIns) -> Vec<(Parameter, &'static [u32])> {
    let (mut addresses, mut numbers, work) = (Vec::new(), Vec::new(), &base.work);
    let mut address = |name: &str, source, step: u32| {
        let (name, step) = (format!("{name}_address"), step.into());
        addresses.push((Parameter { name, least: step, most: 0, step, source, is_address: true }, ADDRESS_BITS));
    };
    let mut number = |name: &str, source, [least, step]: [u64; 2], widths: &'static [u32]| {
        numbers.push((Parameter { name: name.into(), least, most: 0, step, source, is_address: false }, widths));
    };
    for (index, stage) in base.stages.iter().enumerate() {
        address(&format!("{}_code", stage_name(stage.result.summary.stage)), Source::Code(index), UPLOAD_ALIGNMENT);
    }
    address("data", Source::Data, UPLOAD_ALIGNMENT);
    address("workspace", Source::Workspace, WORKSPACE_ALIGNMENT);
    for (index, item) in base.items.iter().enumerate().filter(|(_, item)| item.view.kind != ResourceKind::Sampler) {
        let (bound, kind) = (&item.bound, format!("{:?}", item.view.kind).to_lowercase());
        let name = format!("{}_{kind}_{}_{}_{}", stage_name(bound.stage), bound.set, bound.binding, bound.element);
        address(
            &name,
            Source::Address(index),
            if item.view.is_image() { WORKSPACE_ALIGNMENT } else { UPLOAD_ALIGNMENT },
        );
        let bytes = format!("{name}_bytes");
        match item.view.kind {
            ResourceKind::StorageBuffer => number(&bytes, Source::Bytes(index), [4, 4], &COUNT_BITS[1..]),
            _ => number(&bytes, Source::Bytes(index), [0, 1], &[]),
        }
    }
    for (index, buffer) in base.feedback.iter().enumerate().filter(|(_, it)| it.range.address != 0) {
        address(&format!("feedback_{index}"), Source::FeedbackAddress(index), UPLOAD_ALIGNMENT);
        number(&format!("feedback_{index}_bytes"), Source::FeedbackBytes(index), [4, 4], &COUNT_BITS[1..]);
        if buffer.counter != 0 {
            address(&format!("counter_{index}"), Source::Counter(index), 4);
        }
    }
    for index in 0..base.push_constants.len() {
        number(&format!("push_constant_{index}"), Source::PushConstant(index), [0, 1], &[32]);
    }
    if work.is_indexed() {
        address("indices", Source::Indices, UPLOAD_ALIGNMENT);
        number("indices_bytes", Source::IndexBytes, [0, 1], &[]);
    }
    if work.is_indirect() {
        address("indirect", Source::Indirect, UPLOAD_ALIGNMENT);
    } else if base.stages[0].result.summary.stage == Stage::Compute {
        for (axis, name) in ["groups_x", "groups_y", "groups_z"].into_iter().enumerate() {
            number(name, Source::Groups(axis), [1, 1], const { &[MAX_GROUPS.count_ones()] });
        }
    } else {
        let counts = [("count", Source::Count, 1), ("instances", Source::Instances, 1)];
        let starts = [("first", Source::First, 0), ("first_instance", Source::FirstInstance, 0)];
        counts.into_iter().chain(starts).for_each(|(name, source, least)| number(name, source, [least, 1], COUNT_BITS));
    }
    addresses.append(&mut numbers);
    addresses
}
