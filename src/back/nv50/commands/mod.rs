//! The command stream of a launch.

use crate::api::{Uploaded, Work};
use crate::arena::Result;
use crate::back::commands::{Job, Writer};

pub fn workspace_bytes(_stages: &[Uploaded], _work: &Work) -> u64 {
    0
}

pub fn write(job: &Job, _out: &mut Writer) -> Result {
    Err(job.cx.unsupported("command streams for this chip"))
}
