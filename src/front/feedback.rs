//! The table of transform feedback, whether a request gives it or SPIR-V's decorations do: its checks, and its way from
//! the source to the result. [`Outputs`](super::outputs::Outputs) keeps the words that it names alive.

use crate::api::{
    Capture, Feedback, MAX_CAPTURES, MAX_FEEDBACK_BUFFERS, MAX_FEEDBACK_STRIDE, MAX_VERTEX_STREAMS, Stage,
};
use crate::arena::{BitSet, Context, ErrorCode, Failed, Result, Subject};
use crate::ir::{Builder, Captured, CapturedWord, Extras, Interface, IoAddress};

const TOO_MANY: &str = "too many outputs are captured";
const WORD_BYTES: u32 = 4;

/// Blames the request or the source, whichever has the table.
#[cold]
fn misfit(cx: &Context, captured: &Captured, cause: &'static str, buffer: u32) -> Failed {
    let code = if captured.is_requested { ErrorCode::InvalidRequest } else { ErrorCode::InvalidSource };
    cx.fail_on(code, cause, Subject::FeedbackBuffer, buffer)
}

fn check_buffer(cx: &Context, buffer: u32) -> Result {
    match buffer < MAX_FEEDBACK_BUFFERS as u32 {
        true => Ok(()),
        false => Err(cx.over_limit("too many feedback buffers", MAX_FEEDBACK_BUFFERS as u32)),
    }
}

pub fn check_stream(cx: &Context, stream: u32) -> Result {
    if stream < MAX_VERTEX_STREAMS { Ok(()) } else { Err(cx.over_limit("too many vertex streams", MAX_VERTEX_STREAMS)) }
}

/// Takes a request's table, before a front end runs.
#[inline(never)]
pub fn adopt(cx: &Context, table: &Feedback, interface: &mut Interface) -> Result {
    if !cfg!(feature = "feedback") {
        return Err(cx.unsupported("transform feedback, in a build without it"));
    }
    let captured = &mut interface.captured;
    captured.is_requested = true;
    for buffer in 0..MAX_FEEDBACK_BUFFERS as u32 {
        set_stride(cx, captured, buffer, table.stride(buffer))?;
        check_stream(cx, table.stream(buffer))?;
        captured.streams[buffer] = if table.stride(buffer) == 0 { 0 } else { table.stream(buffer) as u8 };
    }
    interface.geometry.has_streams = captured.streams.0.iter().any(|&stream| stream != 0);
    for &Capture { output, first_component, components, buffer, offset } in table.captures.iter() {
        let (first, count, buffer) = (u32::from(first_component), u32::from(components), u32::from(buffer));
        if count == 0 || first + count > 4 {
            return Err(misfit(cx, captured, "a capture must be one to four components of one output", buffer));
        }
        for word in 0..count {
            let address = IoAddress { slot: output.into(), component: first + word };
            add(cx, captured, CapturedWord { address, buffer, offset: offset.saturating_add(word * WORD_BYTES) })?;
        }
    }
    check_layout(cx, captured)
}

pub fn set_stride(cx: &Context, captured: &mut Captured, buffer: u32, stride: u32) -> Result {
    check_buffer(cx, buffer)?;
    if stride > MAX_FEEDBACK_STRIDE {
        return Err(cx.over_limit("a feedback buffer's stride is too large", MAX_FEEDBACK_STRIDE));
    } else if !stride.is_multiple_of(WORD_BYTES) {
        return Err(misfit(cx, captured, "a feedback buffer's stride is not a multiple of four", buffer));
    } else if ![0, stride].contains(&captured.strides[buffer].into()) {
        return Err(misfit(cx, captured, "a feedback buffer has two strides", buffer));
    }
    captured.strides[buffer] = stride as u16;
    Ok(())
}

#[cfg(feature = "spirv")]
pub fn set_stream(cx: &Context, captured: &mut Captured, buffer: u32, stream: u32) -> Result {
    check_buffer(cx, buffer)?;
    check_stream(cx, stream)?;
    if u32::from(captured.streams[buffer]) != stream && captured.words.iter().any(|word| word.buffer == buffer) {
        return Err(misfit(cx, captured, "a feedback buffer takes outputs of two streams", buffer));
    }
    captured.streams[buffer] = stream as u8;
    cx.spend(captured.words.len() / 8)
}

pub fn add(cx: &Context, captured: &mut Captured, word: CapturedWord) -> Result {
    check_buffer(cx, word.buffer)?;
    if captured.words.len() == 4 * MAX_CAPTURES as u32 {
        return Err(cx.over_limit(TOO_MANY, MAX_CAPTURES as u32));
    }
    captured.words.push(word);
    cx.spend(1)
}

/// Each word must have a place of its own within its buffer's stride.
#[inline(never)]
pub fn check_layout(cx: &Context, captured: &Captured) -> Result {
    let mut taken = BitSet::<u32>::new(cx, MAX_FEEDBACK_BUFFERS as u32 * MAX_FEEDBACK_STRIDE / WORD_BYTES);
    for &CapturedWord { buffer, offset, .. } in captured.words.iter() {
        let (stride, place) = (u32::from(captured.strides[buffer]), buffer * MAX_FEEDBACK_STRIDE);
        let cause = match place.saturating_add(offset) / WORD_BYTES {
            _ if stride == 0 => "a feedback buffer has outputs and no stride",
            _ if offset >= stride => "a captured output does not end within its buffer's stride",
            _ if !offset.is_multiple_of(WORD_BYTES) => "a captured output's offset is not a multiple of four",
            word if taken.contains(word) => "two captured outputs overlap",
            word => {
                taken.insert(word);
                continue;
            }
        };
        return Err(misfit(cx, captured, cause, buffer));
    }
    cx.check()
}

/// Refuses a table that the stage or the chip cannot serve, once a front end has run.
#[inline(never)]
pub fn check_stage(b: &Builder) -> Result {
    let (stage, has_streams) = (b.interface.stage, b.interface.captured.streams.0.iter().any(|&stream| stream != 0));
    if !matches!(stage, Stage::Vertex | Stage::TessEvaluation | Stage::Geometry) {
        return Err(b.cx.bad_request("only a vertex, an evaluation or a geometry shader has transform feedback"));
    } else if has_streams && stage != Stage::Geometry {
        let buffer = b.interface.captured.streams.0.iter().take_while(|&&stream| stream == 0).count() as u32;
        return Err(misfit(b.cx, &b.interface.captured, "only a geometry shader has vertex streams", buffer));
    }
    b.require(Extras::FEEDBACK);
    if has_streams {
        b.require(Extras::VERTEX_STREAMS);
    }
    b.cx.check()
}

/// Writes the table of a result or a reflection, with neighbouring words as one capture.
#[inline(never)]
pub fn report(cx: &Context, captured: &Captured, table: &mut Feedback) -> Result {
    (table.strides, table.streams) = (captured.strides.0.map(u32::from), captured.streams.0.map(u32::from));
    for &CapturedWord { address, buffer, offset } in captured.words.iter() {
        let (output, first_component, buffer) = (address.slot as u8, address.component as u8, buffer as u8);
        let continues = |last: &&mut Capture| {
            (last.output, last.first_component + last.components, last.buffer) == (output, first_component, buffer)
                && last.offset + u32::from(last.components) * WORD_BYTES == offset
        };
        match table.captures.last_mut().filter(continues) {
            Some(last) => last.components += 1,
            None => {
                table.captures.push(cx, TOO_MANY, Capture { output, first_component, components: 1, buffer, offset })?
            }
        }
    }
    Ok(())
}
