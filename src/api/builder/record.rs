//! The record that builder calls write and the front end reads: calls of six little-endian words.
//!
//! | | word 0 | word 1 | words 2 to 5 |
//! |---|---|---|---|
//! | the heading, which is call 0 | [`RECORD_MAGIC`] | the stage | the calls made, itself included, then zeros |
//! | each other call | a hash of the record so far | [`Kind`], and a variant from bit 8 | values, then numbers, then zeros |
//!
//! A value is written as the number of the call that gave it. Zero is an absent one.
//!
//! Users store records, so a new kind of call goes at the end of the list.

use super::Value;
use crate::api::RECORD_MAGIC;

/// The bytes of a record that each call takes. Beginning takes as many.
pub const CALL_BYTES: usize = 24;
/// Stands for a value that is not from this record, so that the front end refuses it in its place.
const FOREIGN: u32 = u32::MAX;
const MAX_VARIANT: u32 = u32::MAX >> 8;

macro_rules! kinds {
    ($($name:ident)*) => {
        /// Which call it is.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Kind { $($name),* }

        impl Kind {
            const ALL: &[Kind] = &[$(Kind::$name),*];
        }
    };
}

kinds! {
    Word Boolean Ratio Arithmetic Join Slice Exact
    WorkgroupSize System Input Output
    If Else EndIf Loop EndLoop BreakIf ContinueIf ReturnIf DiscardIf Barrier
    Variable Array Shared UniformBuffer PushConstants StorageBuffer Pointer Texture StorageImage Sampler
    Load Store Atomic CompareExchange Size Sample
    Constant Convert Ballot Elect Shuffle Reduce Scan
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Call {
    check: u32,
    pub code: u32,
    pub operands: [u32; 4],
}

impl Call {
    pub fn read(bytes: &[u8; CALL_BYTES]) -> Self {
        let mut words = [0; 6];
        words.iter_mut().zip(bytes.as_chunks().0).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
        let [check, code, operands @ ..] = words;
        Self { check, code, operands }
    }

    fn write(&self, bytes: &mut [u8; CALL_BYTES]) {
        let [a, b, c, d] = self.operands;
        let words = [self.check, self.code, a, b, c, d];
        bytes.as_chunks_mut().0.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    }

    pub fn kind(&self) -> Option<Kind> {
        Kind::ALL.get(usize::from(self.code as u8)).copied()
    }

    pub fn variant(&self) -> u32 {
        self.code >> 8
    }
}

pub(crate) fn begin(buffer: &mut [u8], stage: u32) {
    if let Some(heading) = buffer.first_chunk_mut() {
        Call { check: u32::from_le_bytes(RECORD_MAGIC), code: stage, operands: [1, 0, 0, 0] }.write(heading);
    }
}

/// Appends a call. If it does not fit it is still counted, so that the error can tell the size needed.
#[inline(never)]
pub(crate) fn append(buffer: &mut [u8], kind: Kind, variant: u32, values: &[Value], numbers: &[u32]) -> Value {
    let calls = buffer.as_chunks_mut().0;
    let Some(first) = calls.first_mut() else { return Value::default() };
    let mut heading = Call::read(first);
    let number = heading.operands[0];
    heading.operands[0] = number.saturating_add(1);
    heading.write(first);

    let check_of = |call: u32| calls.get(call as usize).map(|bytes| Call::read(bytes).check);
    let is_ours = |value: &Value| (1..number).contains(&value.call) && check_of(value.call) == Some(value.check);
    let given = values.iter().map(|value| if is_ours(value) { value.call } else { FOREIGN });
    let mut call = Call { code: kind as u32 | variant.min(MAX_VARIANT) << 8, ..Call::default() };
    call.operands.iter_mut().zip(given.chain(numbers.iter().copied())).for_each(|(place, word)| *place = word);
    let before = check_of(number.wrapping_sub(1)).unwrap_or(0) ^ heading.code;
    let mix = |hash: u32, word: u32| (hash.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1);
    call.check = call.operands.into_iter().fold(mix(before, call.code), mix);
    if let Some(bytes) = calls.get_mut(number as usize) {
        call.write(bytes);
    }
    Value { call: number, check: call.check }
}

/// The part of the buffer that is written. Where not even the heading fitted, the magic number alone tells that.
pub(crate) fn written(buffer: &[u8]) -> &[u8] {
    let calls = buffer.as_chunks().0;
    let Some(heading) = calls.first() else { return &RECORD_MAGIC };
    calls.get(..Call::read(heading).operands[0] as usize).unwrap_or(calls).as_flattened()
}
