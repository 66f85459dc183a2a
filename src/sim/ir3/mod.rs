//! Adreno.
