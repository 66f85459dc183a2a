//! NVIDIA Tesla.
