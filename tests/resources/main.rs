//! Whatever a caller lends, it gets either the one right result or a clean error.
#![cfg(all(feature = "std", feature = "spirv", feature = "tgsi"))]

use std::cell::Cell;
use std::mem::MaybeUninit;

use kshade::api::Grants;
use kshade::host::{self, Binary};
use kshade::internals::sim::check::{Engine, is_unsupported};
use kshade::{Compiled, Error, ErrorCode, Poll, Request, Source, Target};

const SHADERS: [&[u8]; 5] = [
    include_bytes!("../../examples/shaders/histogram.comp.spv"),
    include_bytes!("../../examples/shaders/mandelbrot.frag.spv"),
    include_bytes!("../../examples/shaders/sprite.vert.spv"),
    include_bytes!("../../examples/shaders/sprite.frag.spv"),
    include_bytes!("../../examples/shaders/rings.tgsi"),
];
/// The arena hands out multiples of this, so the sizes in between fail in the same place.
const GRAIN: usize = 8;
const UNWRITTEN: u8 = 0x5a;

/// A request, what it compiles to, and memory to try it in.
struct Sample {
    request: Request<'static>,
    expected: Binary,
    memory: Vec<MaybeUninit<u8>>,
}

/// Each shader on a chip of each family that takes it.
fn samples() -> Vec<Sample> {
    let targets = [Target::Gfx1010, Target::A630, Target::Nva3].into_iter();
    let built = targets.filter(|&target| Engine::all().contains(&Engine::Chip(target)));
    let sample = |target, bytes| {
        let (source, grants) =
            (Source { bytes, ..Source::default() }, Grants { scratch_bytes: 1024, ..Grants::default() });
        let request = Request { target, source, grants, ..Request::default() };
        match host::compile(&request) {
            Err(error) if is_unsupported(&error) && target == Target::Nva3 => None,
            compiled => {
                Some(Sample { request, expected: compiled.unwrap(), memory: vec![MaybeUninit::uninit(); 1 << 20] })
            }
        }
    };
    let samples: Vec<_> = built.flat_map(|target| SHADERS.map(|bytes| sample(target, bytes))).flatten().collect();
    assert!(!samples.is_empty(), "this build has no target");
    samples
}

impl Sample {
    fn peak(&self) -> usize {
        self.expected.result.statistics.arena_bytes as usize
    }

    fn work(&self) -> u64 {
        self.expected.result.statistics.work
    }

    fn with_budget(&self, budget: u64) -> Request<'static> {
        Request { grants: Grants { budget, ..self.request.grants }, ..self.request }
    }

    /// Compiles in an arena that starts `skew` past a multiple of the grain. A success must give the expected result,
    /// and a failure must leave nothing.
    fn compile(
        &mut self,
        request: &Request,
        skew: usize,
        arena_bytes: usize,
        output_bytes: usize,
    ) -> Result<(), Error> {
        let start = self.memory.as_ptr().align_offset(GRAIN) + skew;
        let (mut output, mut result) = (vec![UNWRITTEN; output_bytes], (*self.expected.result).clone());
        let verdict = kshade::compile(request, &mut self.memory[start..start + arena_bytes], &mut output, &mut result);
        if verdict.is_ok() {
            let (used, rest) = output.split_at(self.expected.output.len());
            assert!(used == self.expected.output && rest.iter().all(|&byte| byte == UNWRITTEN));
            result.statistics.arena_bytes -= (skew.wrapping_neg() % GRAIN) as u32;
            assert_eq!(result, *self.expected.result);
        } else {
            assert!(output.iter().all(|&byte| byte == UNWRITTEN || byte == 0));
            (result.statistics.work, result.statistics.arena_bytes) = (0, 0);
            assert!(result == Compiled::default());
        }
        verdict
    }

    fn code(&mut self, request: &Request, skew: usize, arena_bytes: usize) -> ErrorCode {
        let verdict = self.compile(request, skew, arena_bytes, self.expected.output.len() + 4);
        verdict.map_or_else(|error| error.code, |()| ErrorCode::Ok)
    }
}

#[test]
fn every_arena_below_the_peak_is_too_small() {
    for mut sample in samples() {
        let (request, peak) = (sample.request, sample.peak());
        for bytes in (0..peak).step_by(GRAIN).chain(peak - 2 * GRAIN..peak) {
            assert_eq!(sample.code(&request, 0, bytes), ErrorCode::ArenaTooSmall, "{bytes} of {peak} bytes");
        }
    }
}

#[test]
fn every_larger_arena_gives_the_same_result_whatever_it_held() {
    for mut sample in samples() {
        let (request, peak) = (sample.request, sample.peak());
        for (round, bytes) in (peak..peak + 3 * GRAIN).chain([peak + 1000, 2 * peak, 1 << 19]).enumerate() {
            let poison = |at: usize| [0, 0xff, 1, at as u8, (at * at / 7 + round) as u8][round % 5];
            sample
                .memory
                .iter_mut()
                .take(bytes)
                .enumerate()
                .for_each(|(at, byte)| *byte = MaybeUninit::new(poison(at)));
            assert_eq!(sample.code(&request, 0, bytes), ErrorCode::Ok, "{bytes} bytes, with a peak of {peak}");
        }
    }
}

#[test]
fn any_alignment_serves_and_costs_only_its_padding() {
    for mut sample in samples() {
        for skew in 1..GRAIN {
            let shifted = [&[0; GRAIN][..skew], sample.request.source.bytes].concat();
            let request = Request { source: Source { bytes: &shifted[skew..], ..Source::default() }, ..sample.request };
            let least = sample.peak() + GRAIN - skew;
            assert_eq!(sample.code(&request, skew, least), ErrorCode::Ok);
            assert_eq!(sample.code(&request, skew, least - 1), ErrorCode::ArenaTooSmall);
        }
    }
}

#[test]
fn the_work_spent_is_exactly_the_least_budget() {
    for mut sample in samples() {
        let (work, peak) = (sample.work(), sample.peak());
        for budget in (1..work + 3).chain([2 * work, u64::MAX]) {
            let expected = if budget < work { ErrorCode::OutOfBudget } else { ErrorCode::Ok };
            assert_eq!(sample.code(&sample.with_budget(budget), 0, peak), expected, "{budget} of {work} units");
        }
    }
}

#[test]
fn any_poll_can_cancel_and_is_then_the_last() {
    for mut sample in samples() {
        for cancelling in 1.. {
            let polls = Cell::new(0);
            let cancels = || polls.replace(polls.get() + 1) + 1 == cancelling;
            let code = sample.code(&Request { poll: Some(Poll::new(&cancels)), ..sample.request }, 0, sample.peak());
            if polls.get() < cancelling {
                assert!(code == ErrorCode::Ok && polls.get() > sample.work() / 4096);
                break;
            }
            assert_eq!((code, polls.get()), (ErrorCode::Cancelled, cancelling));
        }
    }
}

#[test]
fn a_short_output_buffer_is_told_the_size_needed() {
    for mut sample in samples() {
        let (request, peak, needed) = (sample.request, sample.peak(), sample.expected.output.len());
        for bytes in [0, 1, needed / 2, needed - 1] {
            let error = sample.compile(&request, 0, peak, bytes).unwrap_err();
            assert_eq!((error.code, error.number as usize), (ErrorCode::OutputTooSmall, needed));
        }
        sample.compile(&request, 0, peak, needed).unwrap();
    }
}
