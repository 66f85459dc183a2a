//! The cache gives what the compiler would, whatever it has held and whoever else uses it.

use std::mem::MaybeUninit;

use kshade::api::{Binding, Grants, ResourceKind, Specialization, Stage, State, slot};
use kshade::builder::Op;
use kshade::host::{self, Binary};
use kshade::internals::arena::Ring;
use kshade::{Cache, Compiled, ErrorCode, Poll, Request, Source, Target};

use crate::{record, request};

fn variant(number: u32) -> Vec<u8> {
    record(Stage::Fragment, |b| {
        let start = b.get(b.uniform_buffer(0, 0, 1, 1));
        let value = (0..number % 7).fold(start, |value, _| b.unary(Op::Sin, value));
        b.output(slot::COLOR_TARGET, b.binary(Op::Xor, value, b.word(number)));
    })
}

fn through(cache: &Cache, request: &Request) -> Binary {
    let (mut output, mut result) = (vec![0xa5; 4096], Box::<Compiled>::default());
    cache.compile(request, &mut Box::new_uninit_slice(1 << 16), &mut output, &mut result).unwrap();
    output.truncate(result.summary.output_bytes as usize);
    Binary { output, result }
}

/// Checks the answer, and tells whether it was a hit.
#[track_caller]
fn hits(cache: &Cache, request: &Request) -> bool {
    let before = cache.counts().hits;
    assert_eq!(through(cache, request), host::compile(request).unwrap());
    cache.counts().hits != before
}

#[test]
#[cfg(feature = "geometry")]
fn the_key_covers_the_stage_that_is_merged() {
    let mut memory = Box::new_uninit_slice(1 << 16);
    let (cache, stages) = (Cache::new(&mut memory), [None, Some("VERT\nEND"), Some("VERT\nNOP\nEND")]);
    let requests = stages.map(|text| Request {
        previous: text.map(|text| Source { bytes: text.as_bytes(), ..Source::default() }),
        ..request(Target::Gfx1010, b"GEOM\nEND")
    });
    assert_eq!([(); 2].map(|()| requests.each_ref().map(|it| hits(&cache, it))), [[false; 3], [true; 3]]);
}

#[test]
#[cfg(all(feature = "feedback", feature = "tgsi"))]
fn the_key_covers_what_is_captured() {
    let mut memory = Box::new_uninit_slice(1 << 16);
    let tables = [(8, 0), (8, 4), (12, 4)].map(|(stride, offset)| {
        let mut table = kshade::api::Feedback { strides: [stride, 0, 0, 0], ..Default::default() };
        table.captures.assign(&[kshade::api::Capture { components: 1, offset, ..Default::default() }]).unwrap();
        table
    });
    let (cache, plain) = (Cache::new(&mut memory), request(Target::Gfx1010, b"VERT\nDCL OUT[0], GENERIC[0]\nEND"));
    let requests = [3, 0, 1, 2].map(|index| Request { feedback: tables.get(index), ..plain });
    assert_eq!([(); 2].map(|()| requests.each_ref().map(|it| hits(&cache, it))), [[false; 4], [true; 4]]);
}

#[test]
fn only_an_equal_request_hits() {
    let (bytes, other) = (variant(7), variant(14));
    let base = request(Target::Gfx1010, &bytes);
    let map = [Binding { kind: ResourceKind::UniformBuffer, ..Binding::default() }];
    let moved = [Binding { offset: 16, ..map[0] }];
    let constants = [Specialization::default()];
    let others = [
        request(Target::Gfx1010, &other),
        Request { target: Target::Gfx1030, ..base },
        Request { source: Source { stage: Stage::Fragment, ..base.source }, ..base },
        Request { source: Source { entry_point: b"main", ..base.source }, ..base },
        Request { source: Source { specializations: &constants, ..base.source }, ..base },
        Request { state: State { wave_size: 32, ..base.state }, ..base },
        Request { state: State { fragment_varyings: 1 << 63, ..base.state }, ..base },
        Request { grants: Grants { registers: 64, ..base.grants }, ..base },
        Request { bindings: Some(&map), ..base },
        Request { bindings: Some(&moved), ..base },
    ];
    for (index, other) in others.iter().enumerate() {
        // So small that every hash leads to every entry, which leaves the comparison to tell them apart.
        let mut memory = Box::new_uninit_slice(4096);
        let cache = Cache::new(&mut memory);
        let first = if index == others.len() - 1 { &others[index - 1] } else { &base };
        assert_eq!([first, other, first, other].map(|it| hits(&cache, it)), [false, false, true, true], "{index}");
    }
}

#[test]
fn a_hit_needs_no_arena_and_fills_a_used_result() {
    let (bytes, mut memory) = (variant(1), Box::new_uninit_slice(1 << 14));
    let (cache, request) = (Cache::new(&mut memory), request(Target::Gfx1010, &bytes));
    let expected = through(&cache, &request);
    let larger = record(Stage::Compute, |b| b.set(b.storage_buffer(0, 1, 1), b.get(b.uniform_buffer(0, 0, 1, 1))));
    let mut result = host::compile(&crate::request(Target::Gfx1030, &larger)).unwrap().result;
    let (mut output, cancel) = (vec![0; expected.output.len()], || true);
    cache.compile(&Request { poll: Some(Poll::new(&cancel)), ..request }, &mut [], &mut output, &mut result).unwrap();
    assert_eq!(Binary { output, result }, expected);
}

#[test]
fn failures_are_not_kept_and_a_short_output_still_fails() {
    let (bytes, mut memory) = (variant(1), Box::new_uninit_slice(1 << 14));
    let (cache, request) = (Cache::new(&mut memory), request(Target::Gfx1010, &bytes));
    let (mut output, mut result) = ([0; 8], Compiled::default());
    assert_eq!(cache.compile(&request, &mut [], &mut output, &mut result).unwrap_err().code, ErrorCode::ArenaTooSmall);
    assert!(!hits(&cache, &request));
    let error = cache.compile(&request, &mut Box::new_uninit_slice(1 << 16), &mut output, &mut result).unwrap_err();
    assert_eq!((error.code, output, result.registers.len()), (ErrorCode::OutputTooSmall, [0; 8], 0));
}

#[test]
fn a_full_cache_drops_its_oldest_entries() {
    let variants: Vec<_> = (0..100).map(variant).collect();
    let mut memory = Box::new_uninit_slice(16 << 10);
    let cache = Cache::new(&mut memory);
    for (index, bytes) in variants.iter().enumerate() {
        assert!(!hits(&cache, &request(Target::Gfx1010, bytes)));
        for recent in &variants[index.saturating_sub(3)..=index] {
            assert!(hits(&cache, &request(Target::Gfx1010, recent)), "{index}");
        }
    }
    assert!(!hits(&cache, &request(Target::Gfx1010, &variants[70])));
}

#[test]
fn any_memory_will_do() {
    let bytes = variant(2);
    let (mut memory, request) = (vec![MaybeUninit::new(0xff); 2400], request(Target::Gfx1010, &bytes));
    let kept = (0..2300).step_by(23).map(|length| {
        let cache = Cache::new(&mut memory[length % 8..][..length]);
        !hits(&cache, &request) && hits(&cache, &request)
    });
    let kept: Vec<bool> = kept.collect();
    assert!(kept.is_sorted() && !kept[0] && kept[kept.len() - 1], "{kept:?}");
}

#[test]
fn threads_share_a_cache_that_keeps_evicting() {
    let variants: Vec<_> = (0..16).map(variant).collect();
    let requests: Vec<_> =
        variants.iter().map(|bytes| (bytes, host::compile(&request(Target::Gfx1010, bytes)).unwrap())).collect();
    let mut memory = Box::new_uninit_slice(12 << 10);
    let cache = Cache::new(&mut memory);
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (cache, requests) = (&cache, &requests);
            scope.spawn(move || {
                for round in 0..500 {
                    let (bytes, expected) = &requests[(round / 2 * (2 * thread + 1)) % requests.len()];
                    assert_eq!(&through(cache, &request(Target::Gfx1010, bytes)), expected);
                }
            });
        }
    });
    let counts = cache.counts();
    assert!(counts.hits + counts.misses == 2000 && counts.hits > 0 && counts.misses > 16, "{counts:?}");
}

#[test]
fn a_ring_never_shows_an_overwritten_entry_or_another_type() {
    let mut memory = Box::new_uninit_slice(2048);
    let mut ring = Ring::new(&mut memory);
    for round in 0..300u32 {
        let items = vec![round; round as usize * 37 % 150 + 1];
        ring.add(round.wrapping_mul(0x9e37_79b9), Ring::room_for(4 * items.len())).unwrap().put(&items).unwrap();
        let mut newest = None;
        for mut entry in ring.candidates(0) {
            assert_eq!(entry.take::<f32>(), None);
            let read = entry.take::<u32>().unwrap();
            assert_eq!(read, vec![read[0]; read[0] as usize * 37 % 150 + 1]);
            assert_eq!(entry.take::<u32>(), None);
            newest = newest.max(Some(read[0]));
        }
        assert_eq!(newest, Some(round));
    }
    assert!(ring.add(0, 2048).is_none());
}
