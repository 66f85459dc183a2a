//! Finds a loop that cannot end, long before a simulator's limit of instructions does.
//!
//! A simulator is deterministic, so once its whole state comes round again, it will do so for ever. As in Brent's method,
//! the state is noted each time that the count of instructions doubles, and compared on the next visits to that place.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Nearly every launch is over by then.
const FIRST_NOTE: u64 = 1 << 16;
/// Looking at the whole state is slow, so it is paid for by this many instructions.
const STEPS_A_LOOK: u64 = 1 << 14;

/// The error of a launch that does not end.
#[derive(Debug)]
pub enum Runaway {
    Repeats,
    OverLimit,
}

impl fmt::Display for Runaway {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Runaway::Repeats => "a runaway loop: it comes back here with nothing changed, so it never ends",
            Runaway::OverLimit => "a runaway loop: it is still running at the simulator's limit of instructions",
        })
    }
}

impl std::error::Error for Runaway {}

#[derive(Default)]
pub struct Watchdog {
    steps: u64,
    noted_at: u64,
    place: usize,
    digest: u64,
    looks_left: u64,
}

impl Watchdog {
    /// `steps` more instructions have led to `place`. `state` is all else that decides what happens from there on.
    #[inline]
    pub fn observe(&mut self, steps: u64, place: usize, state: impl Hash) -> Result<(), Runaway> {
        self.steps += steps;
        if self.steps >= FIRST_NOTE.max(2 * self.noted_at) {
            let (steps, looks_left) = (self.steps, self.steps / STEPS_A_LOOK);
            *self = Self { steps, noted_at: steps, place, digest: digest(state), looks_left };
        } else if self.looks_left > 0 && place == self.place {
            self.looks_left -= 1;
            if digest(state) == self.digest {
                return Err(Runaway::Repeats);
            }
        }
        Ok(())
    }
}

#[cold]
fn digest(state: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    state.hash(&mut hasher);
    hasher.finish()
}
