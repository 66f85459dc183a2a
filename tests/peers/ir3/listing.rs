//! Reads the launch state that Mesa prints around a shader's code.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use kshade::internals::sim::ir3::isa::Reg;

pub struct Listing(pub String);

/// An input or output, as in `r0.z (VARYING_SLOT_VAR0 slot=32 cm=7,il=0,b=1)`.
pub struct Port<'a> {
    pub register: Option<Reg>,
    pub name: &'a str,
    pub details: &'a str,
}

/// As in `set 0 binding 1: VkDescriptorType 1, count 1, base0 descriptor 1`.
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub descriptor_type: u32,
    pub count: u32,
    pub first_descriptor: u32,
}

impl Listing {
    /// What follows `prefix` in each line that starts with it.
    pub fn lines<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(prefix))
    }

    /// A figure on a line of its own, as in `; branchstack: 1`.
    pub fn fact(&self, name: &str) -> Result<u32> {
        number_after(&self.0, &format!("\n; {name}: "))
    }

    /// A figure in the statistics, as in `16 full,`.
    pub fn statistic(&self, name: &str) -> Result<u32> {
        let items = self.lines("; ").filter(|line| line.contains(" prog ")).flat_map(|line| line.split(", "));
        let mut figures = items.filter_map(|item| item.strip_suffix(name)?.trim().parse().ok());
        figures.next().with_context(|| format!("the listing has no `{name}`"))
    }

    /// The words of a part of the constant file, as in `;   driver_params   c4.x (2 vec4)`.
    pub fn constant_range(&self, name: &str) -> Result<Option<Range<usize>>> {
        let Some(place) = self.lines(";   ").find_map(|line| line.strip_prefix(name)) else { return Ok(None) };
        let first = usize::from(register(place.trim())?.number);
        Ok(Some(first..first + 4 * number_after(place, "(")? as usize))
    }

    pub fn constant_offset(&self, name: &str) -> Result<Option<usize>> {
        Ok(self.constant_range(name)?.map(|range| range.start))
    }

    /// The `inputs` or `outputs`.
    pub fn ports(&self, direction: &str) -> Result<Vec<Port<'_>>> {
        let (_, rest) =
            self.0.split_once(&format!(": {direction}:")).context("the listing names no inputs or outputs")?;
        let entries = rest.lines().next().unwrap_or("").split(')').filter_map(|entry| entry.split_once('('));
        let port = |(place, inside): (&str, _)| {
            let (name, details) = str::split_once(inside, ' ').unwrap_or((inside, ""));
            Ok(Port { register: Some(register(place.trim())?).filter(|r| r.number != Reg::NONE), name, details })
        };
        entries.map(port).collect()
    }

    pub fn bindings(&self) -> Result<Vec<Binding>> {
        let binding = |line: &str| {
            Ok(Binding {
                set: number_after(line, "")?,
                binding: number_after(line, "binding ")?,
                descriptor_type: number_after(line, "VkDescriptorType ")?,
                count: number_after(line, "count ")?,
                first_descriptor: number_after(line, " descriptor ")?,
            })
        };
        self.lines("; set ").map(binding).collect()
    }
}

/// The decimal or `0x` number that follows the first `label`.
pub fn number_after(text: &str, label: &str) -> Result<u32> {
    let (_, rest) = text.split_once(label).with_context(|| format!("the listing has no `{}`", label.trim()))?;
    let (digits, radix) = rest.strip_prefix("0x").map_or((rest, 10), |digits| (digits, 16));
    Ok(u32::from_str_radix(digits.split(|c: char| !c.is_digit(radix)).next().unwrap_or(""), radix)?)
}

/// The register or constant that `text` starts with, as in `hr3.y` or `c12.x`.
pub fn register(text: &str) -> Result<Reg> {
    let parts = text.trim_start_matches(['h', 'r', 'c']).split_once('.');
    let Some((vec4, Some(component))) = parts.map(|(vec4, rest)| (vec4, "xyzw".find(rest.get(..1).unwrap_or("?"))))
    else {
        bail!("`{text}` is no register")
    };
    Ok(Reg { number: 4 * vec4.parse::<u16>()? + component as u16, half: text.starts_with('h') })
}
