//! One copy for the two steps that prepare memory accesses: `zero_shared` and `addresses`.
//!
//! It does the work of `expand` on the way, which then has no copy to make.

use super::addresses::Splitting;
use super::rebuild::rebuild;
use super::zero_shared::Zeroing;
use super::{Shader, expand};
use crate::arena::Result;

#[inline(never)]
pub(super) fn run(shader: &mut Shader) -> Result<bool> {
    let (zeroing, mut splitting) = (Zeroing::plan(shader)?, Splitting::plan(shader)?);
    if zeroing.is_none() && splitting.is_none() {
        return Ok(false);
    }
    rebuild(shader, |r| {
        if let Some(zeroing) = &zeroing {
            zeroing.clear(&mut r.b);
        }
        while let Some(at) = r.next()? {
            match &mut splitting {
                _ if zeroing.as_ref().is_some_and(|zeroing| zeroing.arrive_at(r, at)) => {}
                _ if expand::is_missing(r.b.capabilities, r.old, &r.old[at]) => expand::replace(r, at)?,
                Some(splitting) => splitting.visit(r, at),
                None => r.copy(at),
            }
        }
        Ok(())
    })?;
    Ok(true)
}
