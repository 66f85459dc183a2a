//! A table that cannot be served is refused, with its cause.

use crate::shaders::{module, source};
use crate::table;
use kshade::api::Feedback;
use kshade::internals::sim::case::Stage;
use kshade::internals::sim::check::{Options, with_ir};
use kshade::{Error, ErrorCode, Request, Source, Target, host};

const VERTEX: &str = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL OUT[1], PSIZE\nMOV OUT[0], IN[0]\nEND";

fn request<'a>(text: &'a str, table: &'a Feedback) -> Request<'a> {
    Request {
        source: Source { bytes: text.as_bytes(), ..Source::default() },
        feedback: Some(table),
        ..Request::default()
    }
}

#[track_caller]
fn refuses(request: &Request, code: ErrorCode, cause: &str) {
    let error = with_ir(request, false, Options::default().capabilities, &mut (), |_, ()| Ok(())).expect_err(cause);
    let error: Error = error.downcast().unwrap();
    assert!(error.code == code && error.to_string().contains(cause), "{error}");
}

#[test]
fn a_bad_table_is_named() {
    use ErrorCode::*;
    for (table, code, cause) in [
        (table(&[(6, 0)], &[]), InvalidRequest, "stride is not a multiple of four"),
        (table(&[(2052, 0)], &[]), Limit, "stride is too large"),
        (table(&[(4, 4)], &[]), Limit, "too many vertex streams"),
        (table(&[(4, 1)], &[]), InvalidRequest, "only a geometry shader has vertex streams"),
        (table(&[(4, 0)], &[(0, 0, 1, 4, 0)]), Limit, "too many feedback buffers"),
        (table(&[(4, 0)], &[(0, 0, 1, 2, 0)]), InvalidRequest, "feedback buffer 2"),
        (table(&[(16, 0)], &[(0, 2, 3, 0, 0)]), InvalidRequest, "one to four components"),
        (table(&[(16, 0)], &[(0, 0, 4, 0, 4)]), InvalidRequest, "within its buffer's stride"),
        (table(&[(16, 0)], &[(0, 0, 4, 0, u32::MAX)]), InvalidRequest, "within its buffer's stride"),
        (table(&[(16, 0)], &[(0, 0, 1, 0, 2)]), InvalidRequest, "offset is not a multiple of four"),
        (table(&[(16, 0)], &[(0, 0, 2, 0, 0), (0, 2, 2, 0, 4)]), InvalidRequest, "overlap"),
        (table(&[(16, 0)], &[(2, 0, 1, 0, 0)]), InvalidRequest, "an OUT register"),
        (table(&[(16, 0)], &[(1, 1, 1, 0, 0)]), InvalidRequest, "an OUT register or a component"),
    ] {
        refuses(&request(VERTEX, &table), code, cause);
    }
    refuses(&request("FRAG\nEND", &table(&[(4, 0)], &[])), InvalidRequest, "only a vertex, an evaluation or");
    let (module, patch) = (module(Stage::Vert, ""), table(&[(4, 0)], &[(200, 0, 1, 0, 0)]));
    refuses(&Request { source: source(&module), ..request("", &patch) }, InvalidRequest, "slot 200");
}

#[test]
fn bad_decorations_are_named() {
    let output = |ty: &str, location: u32, decorations: &str| {
        format!("%o{location} = Variable Output*{ty} Output [Location {location}] [XfbBuffer 0] {decorations};")
    };
    let first = output("%uint", 0, "[XfbStride 8] [Offset 0]");
    for (outputs, cause) in [
        (output("%uint", 0, "[Offset 0]"), "no stride"),
        (output("%uvec3", 0, "[XfbStride 8] [Offset 0]"), "within its buffer's stride"),
        (output("(TypeInt 16 0)", 0, "[XfbStride 8] [Offset 0]"), "fewer than 32 bits"),
        (first.clone() + &output("%uint", 1, "[XfbStride 12] [Offset 4]"), "two strides"),
        (first.clone() + &output("%uint", 1, "[Stream 1] [Offset 4]"), "two streams"),
        (first.clone() + &output("%uint", 1, "[Offset 0]"), "overlap"),
    ] {
        let module = module(Stage::Vert, &format!("Capability TransformFeedback; ExecutionMode %main Xfb; {outputs}"));
        refuses(&Request { source: source(&module), ..Request::default() }, ErrorCode::InvalidSource, cause);
    }
}

#[test]
fn a_chip_without_it_says_so() {
    let table = table(&[(16, 0)], &[(0, 0, 4, 0, 0)]);
    for target in Target::ALL
        .into_iter()
        .filter(|&it| kshade::features(it).is_ok_and(|it| it.max_transform_feedback_buffers == 0))
    {
        let error = host::compile(&Request { target, ..request(VERTEX, &table) }).unwrap_err();
        assert!(error.code == ErrorCode::Unsupported && error.cause.contains("transform feedback"), "{error}");
    }
}
