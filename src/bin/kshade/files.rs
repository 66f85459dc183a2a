//! Reads shaders, says where in them an error is, and writes results whole or not at all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use kshade::internals::front::MAX_SOURCE_BYTES;
use kshade::{Error, Source};

use crate::ShaderFault;

/// The letters of a source line that an error shows, on each side of its column.
const EXCERPT_REACH: usize = 100;

pub struct ShaderFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl ShaderFile {
    /// Reads no more than the compiler needs in order to refuse a file that is too long.
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(u64::from(MAX_SOURCE_BYTES) + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { name: path.display().to_string(), bytes })
    }

    pub fn source(&self) -> Source<'_> {
        Source { bytes: &self.bytes, ..Source::default() }
    }

    /// Lays a failure to compile or run at this file's door, with the line of text that it names.
    pub fn blame(&self, error: impl Into<anyhow::Error>) -> anyhow::Error {
        let error = error.into();
        let excerpt = error.downcast_ref().and_then(|error| self.excerpt(error)).unwrap_or_default();
        let message = format!("{}: {error:#}{excerpt}", self.name);
        if crate::is_wrong_request(&error) { anyhow!(message) } else { ShaderFault(message).into() }
    }

    fn excerpt(&self, error: &Error) -> Option<String> {
        // A builder call has a number and no column.
        let column = error.position.column.checked_sub(1)? as usize;
        let text = String::from_utf8_lossy(&self.bytes);
        let line = text.trim_start_matches('\u{feff}').lines().nth(error.position.line.checked_sub(1)? as usize)?;
        let skipped = column.saturating_sub(EXCERPT_REACH);
        // Control characters would move the caret, or command the terminal.
        let letters = line.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        let shown: String = letters.skip(skipped).take(2 * EXCERPT_REACH).collect();
        Some(format!("\n    {shown}\n    {}^", " ".repeat(column - skipped)))
    }
}

/// Reads the file that an option names.
pub fn json<T: serde::de::DeserializeOwned>(path: &str) -> Result<T, String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())
}

/// Writes to `path`, or else to standard output. It refuses to replace one of `inputs`.
pub fn write(path: Option<&Path>, bytes: &[u8], inputs: &[&Path]) -> Result<()> {
    let Some(path) = path.filter(|&path| path != "-") else {
        let mut out = std::io::stdout().lock();
        return Ok(out.write_all(bytes).and_then(|()| out.flush())?);
    };
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    ensure!(!inputs.iter().any(|&input| real(input) == real(path)), "{} is an input too", path.display());
    let is_device = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    let written = if is_device { fs::write(path, bytes) } else { replace(&real(path), bytes) };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// The old file stays until the new one is complete, and passes its mode on.
fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let draft: PathBuf = path.with_file_name(format!(".kshade-{}", std::process::id()));
    let mut file = File::create_new(&draft)?;
    let mut finish = || {
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        fs::rename(&draft, path)
    };
    finish().inspect_err(|_| drop(fs::remove_file(&draft)))
}
