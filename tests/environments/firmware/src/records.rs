//! Reads what the host made of the shaders, a little at a time. `tests/environments/record` describes the file.

use semihosting::fs::File;
use semihosting::io::Read;

const CHUNK_BYTES: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Header {
    pub result_bytes: usize,
    pub arena_field: usize,
    pub families: usize,
    pub shaders: usize,
    pub required: usize,
}

pub struct Records {
    file: File,
    pub header: Header,
}

impl Records {
    pub fn open() -> Self {
        let mut records = Self { file: defmt::unwrap!(File::open(c"records").ok()), header: Header::default() };
        let [result_bytes, arena_field, families, shaders, required] = [(); _].map(|()| records.number());
        Self { header: Header { result_bytes, arena_field, families, shaders, required }, ..records }
    }

    fn read(&mut self, bytes: &mut [u8]) {
        defmt::assert!(self.file.read_exact(bytes).is_ok(), "the records end early");
    }

    pub fn number(&mut self) -> usize {
        let mut bytes = [0; 4];
        self.read(&mut bytes);
        usize::from_le_bytes(bytes)
    }

    /// The length of the next shader, if it fits in `buffer`.
    pub fn read_source(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let bytes = self.number();
        match buffer.get_mut(..bytes) {
            Some(source) => self.read(source),
            None => self.skip(bytes),
        }
        (bytes <= buffer.len()).then_some(bytes)
    }

    #[inline(never)]
    pub fn skip(&mut self, bytes: usize) {
        let mut buffer = [0; CHUNK_BYTES];
        (0..bytes).step_by(CHUNK_BYTES).for_each(|done| self.read(&mut buffer[..CHUNK_BYTES.min(bytes - done)]));
    }

    /// Whether the next bytes are `expected`.
    #[inline(never)]
    pub fn go_on_with(&mut self, expected: &[u8]) -> bool {
        let mut buffer = [0; CHUNK_BYTES];
        expected.chunks(CHUNK_BYTES).all(|chunk| {
            self.read(&mut buffer[..chunk.len()]);
            buffer[..chunk.len()] == *chunk
        })
    }
}
