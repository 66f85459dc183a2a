//! Raw addresses, which are 64-bit integers.

use crate::arena::{Grant, Result};
use crate::ir::{Addresses, Builder, Op, Type, Value};

/// Refuses a shader that has raw addresses, unless the chip has them too and the request allows them.
pub fn require_addresses(b: &Builder) -> Result {
    match b.capabilities.addresses {
        Addresses::Allowed => Ok(()),
        Addresses::Present => Err(b.cx.not_granted(Grant::RawAddresses, 1)),
        Addresses::Absent => Err(b.cx.unsupported("raw addresses on this chip")),
    }
}

/// The address of element `index`, an integer of any width, of the array at `base`.
pub fn element_address(b: &mut Builder, base: Value, index: Value, is_signed: bool, stride: u32) -> Value {
    let index = b.resize(index, Type::Double, is_signed);
    let distance = b.with_word(Op::IMul, index, stride);
    b.iadd(base, distance)
}
