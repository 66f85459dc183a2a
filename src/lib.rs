//! A `no_std`, allocation-bounded GPU shader compiler.
#![cfg_attr(not(feature = "std"), no_std)]

#[cfg(feature = "std")]
pub mod sim;
