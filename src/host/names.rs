//! Targets by name.

use std::fmt;
use std::str::FromStr;

use crate::Target;

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = || Target::ALL.map(|target| target.to_string()).join(", ");
        let found = Target::ALL.into_iter().find(|target| target.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("the targets are {}", names()))
    }
}
