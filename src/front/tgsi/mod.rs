//! The tgsi front end.

use crate::api::{Source, State};
use crate::arena::Result;
use crate::ir::Builder;

pub fn translate(b: &mut Builder, _source: &Source, _state: &State) -> Result {
    Err(b.cx.unsupported("tgsi"))
}
