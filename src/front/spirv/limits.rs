//! The limits of the SPIR-V front end. Past one, a module is refused at once with an error that names it.

/// The id bound that every SPIR-V consumer is expected to allow.
pub const MAX_ID_BOUND: u32 = 0x3f_ffff;
/// The table of ids is dense, so the ids in use must be below this, or below twice the module's length in words.
pub const MAX_SPARSE_ID: u32 = 1 << 16;
pub const MAX_TYPES: u32 = 0xfffe;
/// How deeply arrays and structs may nest.
pub const MAX_TYPE_DEPTH: u32 = 64;
/// The scalars in one value, such as a struct that is loaded whole.
pub const MAX_VALUE_SCALARS: u32 = 1 << 16;
/// Resources and shared variables that are declared.
pub const MAX_GLOBALS: u32 = 0xffff;
/// The elements of an array of descriptors.
pub const MAX_DESCRIPTORS: u32 = 1 << 20;
/// The last byte of a buffer that an access can reach.
pub const MAX_ADDRESS: u32 = (1 << 31) - 1;
pub const MAX_MATRIX_STRIDE: u32 = 0xffff;
/// Above what any chip has. Each target applies its own limit.
pub const MAX_SHARED_BYTES: u32 = 1 << 20;
pub const MAX_WORKGROUP_SIZE: u32 = 1024;
pub const MAX_PATCH_VERTICES: u32 = 32;
/// Calls, selections, loops and switches that are open at once. A loop or a switch counts twice.
pub const MAX_OPEN_CONSTRUCTS: u32 = 1024;
/// Calls that are inlined, in all.
pub const MAX_CALLS: u32 = 1 << 15;
