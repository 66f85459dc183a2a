//! `l[]` holds the arrays that are indexed by a variable, packed, and nothing else.

use super::*;
use kshade::internals::sim::nv50::methods::graphics::LOCAL_SIZE_LOG;
use std::collections::BTreeSet;

/// Declares `float[64]` as array `id`, at `TEMP[100 * id]`.
fn declared(id: u32) -> String {
    format!("DCL TEMP[{}..{}], ARRAY({id})\n", 100 * id, 100 * id + 63)
}

/// Sets element *i* of array `id` to `source` + *i*.
fn filled(id: u32, source: &str) -> String {
    let next = |at: u32| format!("UADD TEMP[{at}].x, TEMP[{}].x, IMM[0].x\n", at - 1);
    format!("MOV TEMP[{}].x, {source}\n{}", 100 * id, (100 * id + 1..100 * id + 64).map(next).collect::<String>())
}

/// Element `IN[0].x` of array `id`.
fn element(id: u32) -> String {
    format!("TEMP[IN[0].x+{}]({id}).x", 100 * id)
}

fn with_arrays(body: &str) -> String {
    vertex(&format!("{}{}IMM UINT32 {{1, 0, 0, 0}}\n{body}", declared(1), declared(2)))
}

fn local_accesses(listing: &str) -> Vec<&str> {
    listing.lines().filter(|line| line.contains(" l[")).collect()
}

/// The offset of each word of `l[]` that is stored to at a constant address, and how many such stores of a word there are.
fn stored_words(listing: &str) -> (BTreeSet<u32>, usize) {
    let stores = local_accesses(listing).into_iter().filter(|line| line.contains("st ") && !line.contains("l[$a"));
    let words = stores.flat_map(|line| {
        let offset = line.split_once("l[0x").unwrap().1.split_once(']').unwrap().0;
        let words = [("b128", 4), ("b64", 2), ("b32", 1)].into_iter().find(|size| line.contains(size.0)).unwrap().1;
        (u32::from_str_radix(offset, 16).unwrap()..).step_by(4).take(words)
    });
    let words: Vec<u32> = words.collect();
    (words.iter().copied().collect(), words.len())
}

fn first_bytes(bytes: u32) -> BTreeSet<u32> {
    (0..bytes).step_by(4).collect()
}

#[test]
fn an_indexed_array_of_64_floats_takes_256_bytes() {
    let text = with_arrays(&format!("{}MOV OUT[0], {}", filled(1, "IN[1].x"), element(1)));
    let runs = [0, 37, 63].map(|index| gives([index; 4], [500; 4], exact([500 + index; 4])));
    runs.into_iter().fold(Shader::tgsi(&text), Shader::run).check_on(&BOTH);
    assert_eq!(stored_words(&listing(&text)), (first_bytes(256), 64));
    let binary = compile(&text);
    assert_eq!((binary.result.summary.scratch_bytes, 8 << method(&binary, LOCAL_SIZE_LOG)), (256, 256));
}

#[test]
fn direct_temporaries_beside_it_never_touch_local_memory() {
    let alone = with_arrays(&format!("{}MOV OUT[0], {}", filled(1, "IN[1].x"), element(1)));
    // Plain temporaries that live across the indexed access and a loop, and a whole array with constant indices.
    let beside = with_arrays(&format!(
        "UMUL TEMP[0], IN[1], IN[1]\n{}{}MOV TEMP[1], {}\nMOV TEMP[2].x, IN[0].y
         BGNLOOP\nUSLT TEMP[3].x, IN[0].z, TEMP[2].x\nUIF TEMP[3].x\nBRK\nENDIF
         UADD TEMP[0], TEMP[0], TEMP[263].x\nUADD TEMP[2].x, TEMP[2].x, IMM[0].x\nENDLOOP\nUADD OUT[0], TEMP[0], TEMP[1]",
        filled(2, "IN[1].y"),
        filled(1, "IN[1].x"),
        element(1)
    ));
    let sum = |square: u32| square + 2 * (3 + 63) + (2 + 9);
    Shader::tgsi(&beside).run(gives([9, 1, 2, 0], [2, 3, 4, 5], exact([4, 9, 16, 25].map(sum)))).check_on(&BOTH);
    let (alone, listing) = (listing(&alone), listing(&beside));
    assert_eq!(stored_words(&listing), (first_bytes(256), 64), "{listing}");
    assert_eq!(local_accesses(&listing).len(), local_accesses(&alone).len(), "{listing}");
    assert_eq!(local_accesses(&listing).iter().filter(|line| line.contains("ld ")).count(), 1, "{listing}");
    assert_eq!(compile(&beside).result.summary.scratch_bytes, 256);
}

#[test]
fn two_arrays_share_local_memory_unless_they_live_together() {
    let (first, second) = (filled(1, "IN[1].x"), filled(2, "IN[1].y"));
    let (read, sum) = (format!("MOV TEMP[0].x, {}\n", element(1)), format!("UADD OUT[0], TEMP[0].x, {}", element(2)));
    for (body, bytes) in [(format!("{first}{read}{second}{sum}"), 256), (format!("{first}{second}{read}{sum}"), 512)] {
        let text = with_arrays(&body);
        Shader::tgsi(&text).run(gives([5; 4], [100, 2000, 0, 0], exact([2110; 4]))).check_on(&BOTH);
        assert_eq!(stored_words(&listing(&text)), (first_bytes(bytes), 128));
        assert_eq!(compile(&text).result.summary.scratch_bytes, bytes);
    }
}

#[test]
fn without_a_grant_of_scratch_an_array_stays_in_registers() {
    let mut shader = Shader::tgsi(&with_arrays(&format!("{}MOV OUT[0], {}", filled(1, "IN[1].x"), element(1))));
    shader.options.grants.scratch_bytes = 0;
    shader.run(gives([37; 4], [500; 4], exact([537; 4]))).check_on(&BOTH);
}
