//! Descriptors and launches from any fields. A call must fail cleanly, or write a whole stream and nothing past it.

use std::{mem, ptr};

use anyhow::{Result, ensure};
use kshade::api::{Bound, Feedback, FeedbackBuffer, ImageLayout, Range, ResourceKind, Sampler, View, Work};
use kshade::api::{topology, view_type, vk_format};
use kshade::ffi::{
    CLaunch, CLaunchResult, CLinkResult, CResult, CUploaded, kshade_describe, kshade_describe_sampler, kshade_launch,
    kshade_lay_out_image, kshade_link, kshade_texel_offset,
};
use kshade::{ErrorCode, Request, Source};

use super::cache::compile;
use super::compile::allowance;
use super::{SHADERS, c_request};
use crate::choices::Choices;
use crate::settings;

const UNTOUCHED: u32 = 0xa5a5_a5a5;
const AMPLE_WORDS: usize = 1 << 16;
const VERTEX: &[u8] = include_bytes!("../../../tests/feedback/mesa/chain.vert.tgsi");
const CONTROL: &[u8] = include_bytes!("../../../tests/feedback/mesa/chain.tesc.tgsi");
const EVALUATION: &[u8] = include_bytes!("../../../tests/feedback/mesa/chain.tese.tgsi");
const GEOMETRY: &[u8] = include_bytes!("../../../tests/feedback/mesa/chain.geom.tgsi");
const FRAGMENT: &[u8] = include_bytes!("../../../tests/feedback/mesa/chain.frag.tgsi");
const PIPELINES: [&[&[u8]]; 12] = [
    &[SHADERS[0], SHADERS[1]],
    &[SHADERS[2]],
    &[SHADERS[0]],
    &[SHADERS[0], SHADERS[3]],
    &[SHADERS[3], SHADERS[4]],
    &[VERTEX, FRAGMENT],
    &[VERTEX, GEOMETRY],
    &[VERTEX, GEOMETRY, FRAGMENT],
    &[VERTEX, CONTROL, EVALUATION],
    &[VERTEX, CONTROL, EVALUATION, FRAGMENT],
    &[VERTEX, CONTROL, EVALUATION, GEOMETRY, FRAGMENT],
    &[EVALUATION, GEOMETRY, FRAGMENT],
];

/// Most often as it is.
fn spoil<const N: usize>(choices: &mut Choices, fields: [&mut u32; N]) {
    while choices.one_in(3) {
        *fields[choices.below(N)] = choices.word();
    }
}

fn range(choices: &mut Choices, address: u64, bytes: u64) -> Range {
    let wild = |choices: &mut Choices| u64::from(choices.word()) << choices.pick(&[0, 8, 32]);
    match choices.below(16) {
        15 => Range { address: wild(choices), bytes },
        14 => Range { address, bytes: wild(choices) },
        _ => Range { address, bytes },
    }
}

fn describe(choices: &mut Choices, target: u32, kind: ResourceKind, bound: &mut Bound) -> Result<()> {
    if kind == ResourceKind::Sampler {
        let mut it = Sampler::default();
        let ([u, v, w], bias) = (it.address_modes.each_mut(), &mut 0);
        let levels = [&mut it.min_lod, &mut it.max_lod, &mut it.max_anisotropy, &mut it.mipmap_mode, &mut *bias];
        spoil(choices, levels);
        spoil(choices, [u, v, w, &mut it.mag_filter, &mut it.compare_enable, &mut it.compare_op, &mut it.border_color]);
        it.lod_bias = *bias as i32;
        // SAFETY: both are valid, and the error may be null.
        let code = unsafe { kshade_describe_sampler(target, &it, &mut bound.descriptor, ptr::null_mut()) };
        ensure!(code != ErrorCode::Internal, "an internal error for {it:?}");
        return Ok(());
    }
    let Range { address, bytes } = range(choices, 0x1000_0000, 1 << 24);
    let mut view = View { kind, address, bytes, stride: 16, view_type: view_type::PLANE, ..View::default() };
    view.format = if choices.one_in(2) { choices.up_to(vk_format::D32_SFLOAT) } else { vk_format::R32_UINT };
    view.size = [1 + choices.up_to(70), 1 + choices.up_to(70), 1];
    let ([x, y, z], [red, ..]) = (view.size.each_mut(), view.swizzle.each_mut());
    spoil(
        choices,
        [x, y, z, red, &mut view.view_type, &mut view.levels, &mut view.samples, &mut view.row_pitch, &mut view.stride],
    );
    let mut layout = ImageLayout::default();
    // SAFETY: each is valid, and the error may be null.
    let (code, laid_out) = unsafe {
        let code = kshade_describe(target, &view, &mut bound.descriptor, ptr::null_mut());
        (code, kshade_lay_out_image(target, &view, &mut layout, ptr::null_mut()))
    };
    ensure!(code != ErrorCode::Internal && laid_out != ErrorCode::Internal, "an internal error for {view:?}");
    if code == ErrorCode::Ok && view.is_image() && !view.is_null() {
        for level in 0..layout.level_count {
            let [x, y, z] = view.size_of_level(level).map(|side| side - 1);
            // SAFETY: it is valid.
            let last = unsafe { kshade_texel_offset(&layout, level, x, y, z, view.samples.max(1) - 1) };
            ensure!(last + u64::from(layout.texel_bytes) <= view.bytes, "a texel lies outside {view:?}");
        }
    }
    Ok(())
}

fn feedback_buffers(choices: &mut Choices, table: Option<&Feedback>) -> Vec<FeedbackBuffer> {
    let count =
        if choices.one_in(8) { choices.up_to(5) } else { table.map_or(0, |it| 32 - it.buffers().leading_zeros()) };
    let buffer = |number: u32| {
        let range_of_counter = range(choices, 0x6000_0000 + 4 * u64::from(number), 4);
        let mut it = FeedbackBuffer { range: range(choices, 0x5000_0000, 4096), ..FeedbackBuffer::default() };
        if choices.one_in(2) {
            (it.counter, it.resumes) = (range_of_counter.address, choices.up_to(1));
        }
        it.offset = if choices.one_in(8) { choices.word() } else { choices.pick(&[0, 0, 16]) };
        it
    };
    (0..count).map(buffer).collect()
}

fn work(choices: &mut Choices, sources: &[&[u8]]) -> Work {
    let topology = match sources {
        _ if choices.one_in(8) => choices.up_to(topology::PATCH_LIST),
        [_, CONTROL, ..] => topology::PATCH_LIST,
        [_, GEOMETRY, ..] => topology::TRIANGLE_LIST + choices.up_to(2),
        _ => choices.up_to(topology::TRIANGLE_FAN),
    };
    let mut it = Work { groups: [1; 3], count: 3, instances: 1, topology, ..Work::default() };
    it.workspace = range(choices, 0x4000_0000, 1 << 30);
    if choices.one_in(3) {
        (it.indices, it.index_bytes) = (range(choices, 0x2000_0000, 4096), choices.pick(&[2, 4]));
    }
    if choices.one_in(3) {
        it.indirect = range(choices, 0x3000_0000, 20);
    }
    let [x, y, z] = it.groups.each_mut();
    spoil(choices, [x, y, z, &mut it.count, &mut it.first, &mut it.instances, &mut it.first_instance, &mut it.omit]);
    spoil(choices, [&mut it.samples, &mut it.topology, &mut it.primitive_restart, &mut it.framebuffer_height]);
    it
}

/// Each stage that the chip runs as a program of its own. The table is for the last before the rasteriser.
fn compile_stages(plain: Request, sources: &[&[u8]], table: Option<&Feedback>) -> Vec<(Box<CResult>, Vec<u8>)> {
    let takes_previous = |bytes: &&[u8]| *bytes == CONTROL || *bytes == GEOMETRY && plain.target.merges_geometry();
    let capturing = sources.iter().rposition(|bytes| ![FRAGMENT, SHADERS[1], SHADERS[3]].contains(bytes));
    let source = |at: usize| Source { bytes: sources[at], ..plain.source };
    let compile_one = |at: usize| {
        let (previous, feedback) =
            (takes_previous(&sources[at]).then(|| source(at - 1)), table.filter(|_| Some(at) == capturing));
        compile(ptr::null_mut(), &c_request(&Request { source: source(at), previous, feedback, ..plain }), 8192)
    };
    (0..sources.len()).filter(|at| !sources.get(at + 1).is_some_and(takes_previous)).map(compile_one).collect()
}

fn link(earlier: &CResult, later: &CResult) -> Box<CLinkResult> {
    // SAFETY: zero is a value of each field, and both results are from the compiler.
    unsafe {
        let mut linked = Box::<CLinkResult>::new_zeroed().assume_init();
        linked.size = size_of::<CLinkResult>() as u32;
        kshade_link(earlier, later, &mut *linked);
        linked
    }
}

pub fn check(choices: &mut Choices) -> Result<()> {
    let (mut first, sources) = (settings::plain_request(choices), choices.pick(&PIPELINES));
    (first.state.patch_vertices, first.grants.registers) = (3, 0);
    let table = choices.one_in(2).then(|| &settings::TABLES[choices.below(settings::TABLES.len())]);
    let compiled = compile_stages(first, sources, table);
    let links = Vec::from_iter(compiled.windows(2).map(|pair| link(&pair[0].0, &pair[1].0)));

    let (mut stages, mut resources) = (Vec::new(), Vec::new());
    for (result, output) in &compiled {
        let address = range(choices, 0x0100_0000 + 0x1_0000 * stages.len() as u64, 0).address;
        let linked = stages.len().checked_sub(1).map_or(ptr::null(), |earlier: usize| ptr::from_ref(&*links[earlier]));
        stages.push(CUploaded {
            address,
            result: &**result,
            output: output.as_ptr().cast(),
            output_bytes: output.len(),
            linked,
        });
        let own = result.compiled.resources.iter().map(|it| (it.binding.kind, it.binding.set, it.binding.binding));
        let attributes = result.compiled.inputs.iter().map(|it| (ResourceKind::VertexBuffer, 0, it.slot.into()));
        for (kind, set, binding) in own.chain(attributes) {
            let mut bound = Bound { set, binding, ..Bound::default() };
            describe(choices, first.target as u32, kind, &mut bound)?;
            if choices.one_in(8) {
                spoil(
                    choices,
                    [&mut bound.dynamic_offset, &mut bound.range, &mut bound.element, &mut bound.descriptor.word_count],
                );
            }
            resources.push(bound);
        }
    }

    let (work, pushed) = (work(choices, sources), vec![1u8; choices.pick(&[256, 256, 256, 0, 7])]);
    let (data_address, feedback) = (range(choices, 0x0200_0000, 0).address, feedback_buffers(choices, table));
    let call = |[command_words, data_words]: [usize; 2]| {
        // Each buffer ends where its allocation does, so that a sanitizer sees the first word too many.
        let (mut commands, mut data) = (vec![UNTOUCHED; command_words], vec![UNTOUCHED; data_words]);
        let launch = CLaunch {
            size: size_of::<CLaunch>() as u32,
            reserved: 0,
            data_address,
            work,
            work_reserved: [0; _],
            stages: stages.as_ptr(),
            stage_count: stages.len(),
            resources: resources.as_ptr(),
            resource_count: resources.len(),
            push_constants: pushed.as_ptr().cast(),
            push_constant_bytes: pushed.len(),
            commands: commands.as_mut_ptr(),
            command_words,
            data: data.as_mut_ptr(),
            data_words,
            feedback: feedback.as_ptr(),
            feedback_count: feedback.len(),
        };
        // SAFETY: zero is a value of each field, and each buffer has the length that is passed.
        let mut result = CLaunchResult { size: size_of::<CLaunchResult>() as u32, ..unsafe { mem::zeroed() } };
        let code = unsafe { kshade_launch(&launch, &mut result) };
        let used = [result.written.command_words, result.written.data_words].map(|words| words as usize);
        let rest = [commands.split_off(used[0]), data.split_off(used[1])].concat();
        ensure!(code == result.error.code && code != ErrorCode::Internal, "launching gave {code}");
        let is_clean = |&word: &u32| word == UNTOUCHED || code != ErrorCode::Ok && word == 0;
        ensure!(rest.iter().all(is_clean) && (code == ErrorCode::Ok || used == [0; 2]), "words lie past the stream");
        Ok((code == ErrorCode::Ok).then_some([commands, data]))
    };
    let Some(whole) = call([AMPLE_WORDS; 2])? else { return Ok(()) };
    let room = whole.each_ref().map(|words| allowance(choices, words.len()));
    let fits = room[0] >= whole[0].len() && room[1] >= whole[1].len();
    ensure!(call(room)? == fits.then_some(whole), "the stream depends on its room");
    Ok(())
}
