//! Records that version 1 wrote open, and mean what they did.

mod calls;

use kshade::Target;
use kshade::api::Stage;
use kshade::builder::{AtomicOp, Builder, Interpolation, Op, Shape, SystemValue};
use kshade::internals::sim::case;
use serde_json::json;

use crate::common::{Shader, exact};
use crate::record;

const PREFIX_SUMS: &[u8] = include_bytes!("prefix_sums.record");

#[test]
fn a_stored_record_runs() {
    let expected = [111, 0.0f32.to_bits(), 11, 0.5f32.to_bits(), 1, 1.0f32.to_bits(), 0, 1.5f32.to_bits()];
    let buffers = json!({"0.0": [1, 10, 100, 1000], "0.1": vec![7; 8]});
    let run = json!({"buffers": buffers, "expect": {"buffers": {"0.1": exact(expected)}}});
    Shader::record(case::Stage::Comp, PREFIX_SUMS).may_refuse(&[Target::A330]).run(run).check();
}

/// So the tests of today's calls speak for stored ones too.
#[test]
fn each_released_call_and_name_is_recorded_as_it_was() {
    assert_eq!(record(Stage::Compute, calls::prefix_sums), PREFIX_SUMS);
    assert_eq!(record(Stage::Fragment, calls::vocabulary), include_bytes!("vocabulary.record"));
}
