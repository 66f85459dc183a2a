//! `kshade_compile` with any request and any buffers. A call must fail cleanly, or give what the Rust API gives.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr;

use anyhow::{Context, Result, ensure};
use kshade::api::{Binding, Capture, Feedback, Place, Specialization, Stage};
use kshade::ffi::{CRequest, CResult, kshade_compile, kshade_nv50_place_code};
use kshade::host::Binary;
use kshade::{Compiled, ErrorCode, Request, Source, Target};

use super::{SHADERS, UNTOUCHED, c_request};
use crate::choices::Choices;
use crate::program::Program;
use crate::{checked, differential, settings};

pub fn check(choices: &mut Choices, shader_choices: &mut Choices) -> Result<()> {
    let mut request = settings::plain_request(choices);
    let program = choices.one_in(2).then(|| Program::generate(shader_choices, request.target));
    let run = program.as_ref().and_then(Program::run);
    let source = program.as_ref().map_or_else(|| choices.pick(&SHADERS).to_vec(), Program::source);
    request.source.bytes = &source;
    program.iter().for_each(|program| program.apply(&mut request));
    let Ok(unmapped) = checked::compile(&mut request, &mut |_, _, _| {})? else { return Ok(()) };
    let mut map = moved_bindings(choices, &unmapped.result);
    let is_wild = choices.one_in(2);
    let constants = [Specialization { id: choices.word(), bits: choices.word() }];
    let mut table = request.feedback.map_or(settings::TABLES[0], |own| *own);
    if is_wild {
        spoil_table(choices, &mut table);
        map.iter_mut().for_each(|entry| spoil_binding(choices, entry));
        spoil_request(choices, &mut request, &constants, &table);
    }
    request.bindings = choices.one_in(2).then_some(&map);
    let expected = checked::compile(&mut request, &mut |_, _, _| {})?;
    if let (Ok(binary), Some(run), false) = (&expected, &run, is_wild) {
        differential::simulate(binary, run).context("with a binding map")?;
    }
    call(choices, &request, expected.as_ref().ok(), &unmapped)
}

/// A map that is as good as the compiler's own.
fn moved_bindings(choices: &mut Choices, result: &Compiled) -> Vec<Binding> {
    let (table, shift) = (choices.up_to(7), choices.pick(&[0, 1, 2, 200]));
    let moved = |binding: Binding| match binding.place {
        Place::Table => Binding { table, offset: binding.offset + 32 * shift, ..binding },
        _ => Binding { offset: binding.offset + shift, ..binding },
    };
    result.resources.iter().rev().map(|resource| moved(resource.binding)).collect()
}

fn spoil_binding(choices: &mut Choices, entry: &mut Binding) {
    let Binding { set, count, table, offset, stride, place, .. } = entry;
    match [set, count, table, offset, stride].into_iter().nth(choices.below(12)) {
        Some(field) => *field = choices.word(),
        None if choices.one_in(3) => *place = choices.pick(&[Place::UserRegisters, Place::Slot, Place::Table]),
        None => {}
    }
}

fn spoil_table(choices: &mut Choices, table: &mut Feedback) {
    let (buffer, capture) = (choices.below(table.strides.len()), choices.below(table.captures.len()));
    let Capture { output, first_component, components, buffer: its_buffer, offset } = &mut table.captures[capture];
    match choices.below(8) {
        field @ 0..4 => *[output, first_component, components, its_buffer][field] = choices.word() as u8,
        field @ 4..7 => *[offset, &mut table.strides[buffer], &mut table.streams[buffer]][field - 4] = choices.word(),
        _ => {}
    }
}

fn spoil_request<'a>(
    choices: &mut Choices,
    request: &mut Request<'a>,
    constants: &'a [Specialization],
    table: &'a Feedback,
) {
    request.state = settings::pipeline_state(choices, request.state);
    request.source.specializations = constants;
    request.source.stage = if choices.one_in(8) { choices.pick(&Stage::ALL) } else { Stage::Any };
    request.source.entry_point = choices.pick(&[&b""[..], b"", b"main", b"main\0", b"mai"]);
    request.previous = choices.one_in(4).then(|| Source { bytes: choices.pick(&SHADERS), ..Source::default() });
    request.feedback = choices.one_in(3).then_some(table);
    let (state, grants) = (&mut request.state, &mut request.grants);
    let fields = [
        &mut state.wave_size,
        &mut state.instanced_attributes,
        &mut state.color_count,
        &mut state.samples,
        &mut state.patch_vertices,
        &mut state.tess_modes,
        &mut state.output_vertices,
        &mut grants.scratch_bytes,
        &mut grants.shared_bytes,
        &mut grants.registers,
        &mut grants.branch_range,
        &mut grants.loop_rounds,
    ];
    fields.into_iter().for_each(|field| *field = if choices.one_in(8) { choices.word() } else { *field });
}

unsafe extern "C" fn count_down(polls: *mut c_void) -> c_int {
    // SAFETY: `call` passes its own cell.
    let polls = unsafe { &*polls.cast::<Cell<i64>>() };
    polls.set(polls.get() - 1);
    c_int::from(polls.get() < 0)
}

/// Often just enough or just too little.
pub fn allowance(choices: &mut Choices, needed: usize) -> usize {
    match choices.below(8) {
        7 => choices.bits() as usize % (needed + 1),
        6 => needed.saturating_sub(1 + choices.below(8)),
        5 => 2 * needed,
        _ => needed,
    }
}

/// `expected` is what the request gives with room to spare. The buffers are sized by that, or else by `like`.
fn call(choices: &mut Choices, request: &Request, expected: Option<&Binary>, like: &Binary) -> Result<()> {
    let Binary { output: whole, result: needs } = expected.unwrap_or(like);
    let polls = Cell::new(if choices.one_in(6) { choices.below(12) as i64 } else { i64::MAX });
    let mut c_request =
        CRequest { poll: Some(count_down), poll_data: ptr::from_ref(&polls).cast_mut().cast(), ..c_request(request) };
    c_request.grants.budget = allowance(choices, needs.statistics.work as usize).max(1) as u64;
    // Each buffer ends where its allocation does, so that a sanitizer sees the first byte too many.
    let (skew, needed) = (choices.below(8), needs.statistics.arena_bytes as usize);
    let arena_bytes = allowance(choices, needed + skew.wrapping_neg() % 8);
    let mut arena = vec![choices.byte(); skew + arena_bytes];
    let mut output = vec![UNTOUCHED; skew + allowance(choices, whole.len())];
    let (arena, output) = (&mut arena[skew..], &mut output[skew..]);
    let has_enough = c_request.grants.budget >= needs.statistics.work
        && arena_bytes >= needed + skew.wrapping_neg() % 8
        && output.len() >= whole.len();

    let mut room = vec![u64::MAX; size_of::<CResult>().div_ceil(8)];
    let result = room.as_mut_ptr().cast::<CResult>();
    let (mut arena_at, mut output_at, mut size) =
        (arena.as_mut_ptr(), output.as_mut_ptr(), size_of::<CResult>() as u32);
    let mistake = choices.below(40).checked_sub(30);
    match mistake {
        Some(0) => c_request.size = choices.up_to(c_request.size - 1) | 1,
        Some(1) => c_request.target = choices.word().max(Target::ALL.len() as u32 + 1),
        Some(2) => c_request.source.stage = choices.word().max(Stage::ALL.len() as u32),
        Some(3) => c_request.source.bytes = ptr::null(),
        Some(4) => c_request.source.length = usize::MAX - choices.below(9),
        Some(5) => c_request.previous.reserved = 1,
        Some(6) => size = choices.up_to(size - 1),
        Some(7) => arena_at = result.cast(),
        Some(8) => output_at = request.source.bytes.as_ptr().cast_mut(),
        Some(_) => (c_request.bindings, c_request.binding_count) = (ptr::dangling::<u8>().cast(), 1),
        None => {}
    }
    // SAFETY: the buffers are as long as they are said to be. A mistake is one that the call must see before any access.
    let (code, result) = unsafe {
        result.cast::<u32>().write(size);
        (kshade_compile(&c_request, arena_at.cast(), arena.len(), output_at.cast(), output.len(), result), result)
    };
    ensure!(code != ErrorCode::Internal, "an internal error");
    if code != ErrorCode::Ok {
        ensure!(output.iter().all(|byte| [0, UNTOUCHED].contains(byte)), "a failed call left code");
    }
    if mistake.is_some() {
        ensure!(code == ErrorCode::InvalidRequest || arena.is_empty() || output.is_empty(), "{mistake:?} gave {code}");
        return Ok(());
    }
    // SAFETY: the call has written all of it.
    let result = unsafe { &*result };
    ensure!(code == result.error.code, "the result has another code than the call returned");
    ensure!(code == ErrorCode::Cancelled || polls.get() >= 0, "a cancelled call gave {code}");
    ensure!(polls.get() >= -1, "a cancelled call polled again");
    let succeeds = expected.is_some() && has_enough && polls.get() >= 0;
    ensure!(succeeds == (code == ErrorCode::Ok), "the call gave {code}, and should succeed: {succeeds}");
    if succeeds {
        let mut compiled = result.compiled.clone();
        compiled.statistics.arena_bytes = needs.statistics.arena_bytes;
        ensure!(compiled == **needs && output.starts_with(whole), "C gets another result than Rust");
        place_code(choices, result, output)?;
    }
    Ok(())
}

fn place_code(choices: &mut Choices, result: &CResult, output: &[u8]) -> Result<()> {
    let mut placed = vec![UNTOUCHED; allowance(choices, result.compiled.summary.code_bytes as usize)];
    let (length, address) = (allowance(choices, output.len()).min(output.len()), choices.word() << 3);
    // SAFETY: each buffer has the length that is passed.
    let code = unsafe {
        kshade_nv50_place_code(
            result,
            output.as_ptr().cast(),
            length,
            address,
            placed.as_mut_ptr().cast(),
            placed.len(),
        )
    };
    ensure!(code == ErrorCode::Ok || placed.iter().all(|&byte| byte == UNTOUCHED), "a failed placing wrote code");
    Ok(())
}
