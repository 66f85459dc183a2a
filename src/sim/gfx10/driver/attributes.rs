//! Puts vertex attributes into buffers, in a format and at an alignment of the caller's choice.

use anyhow::{Context, Result};

use super::{Driver, Job};
use crate::back::gfx10::{attribute_component_descriptor, formatted_buffer_descriptor};
use crate::sim::case::WordType;
use crate::sim::gfx10::isa::format::Format;
use crate::sim::gfx10::{Permission, descriptor};

/// How the driver stores every attribute. By default a run's four words stay as they are.
#[derive(Clone, Copy, Debug)]
pub struct AttributeLayout {
    /// The hardware's number.
    pub format: u32,
    /// The bytes before each element, which add to the stride.
    pub padding: u32,
}

impl Default for AttributeLayout {
    fn default() -> Self {
        Self { format: descriptor::texel_format(WordType::U32), padding: 0 }
    }
}

impl Driver<'_> {
    /// Binds at `entry` a buffer whose elements from `first` on are `elements`. Those before are not mapped.
    pub(super) fn bind_attribute(&self, job: &mut Job, entry: usize, first: i64, elements: &[[u32; 4]]) -> Result<()> {
        let AttributeLayout { format: code, padding } = self.attribute_layout;
        let format = Format::from_code(code).with_context(|| format!("there is no buffer format {code}"))?;
        let stored = |&element: &[u32; 4]| {
            let bytes = format.pack(element).to_le_bytes().into_iter().take(format.bytes());
            std::iter::repeat_n(0xa5, padding as usize).chain(bytes)
        };
        let start = job.gpu.memory.map("a vertex buffer", elements.iter().flat_map(stored).collect(), Permission::Read);
        let (stride, components) = (padding + format.bytes() as u32, format.widths.len() as u32);
        let address = start.wrapping_add_signed(i64::from(padding) - first * i64::from(stride));
        let count = u32::try_from(first + elements.len() as i64).unwrap_or(u32::MAX);
        let descriptors = match self.compiled.resources[entry].binding.count {
            1 => vec![formatted_buffer_descriptor(address, stride, count, code, components)],
            _ => {
                (0..4).map(|at| attribute_component_descriptor(address, stride, count, code, components, at)).collect()
            }
        };
        job.stage_descriptors.insert(entry, descriptors);
        Ok(())
    }
}
