//! Puts the image of a run into memory, where the library's layout says that its texels go.

use anyhow::Result;

use super::Scene;
use crate::api::{Descriptor, Format, ImageLayout, ResourceKind, Target, View, view_type, vk_format};
use crate::sim::case::{Dim, Image, WordType};
use crate::sim::memory::{Memory, Permission};
use crate::sim::surface::{Place, Surface};
use crate::sim::texel;

pub struct Placed {
    pub descriptor: Descriptor,
    pub surface: Surface,
    layout: ImageLayout,
}

impl Placed {
    fn address_of(&self, (level, position, sample): Place) -> u64 {
        self.descriptor.view.address + self.layout.offset_of(level, position, sample)
    }

    pub fn read_back(&self, memory: &Memory) -> Result<Vec<u32>> {
        Ok(self.surface.load(memory, |place| self.address_of(place))?.texels)
    }
}

impl Scene {
    /// `declared` is the texel format that the shader names, or zero. Without one, a texel is the run's four words.
    pub fn place_image(
        &mut self,
        name: &str,
        image: &Image,
        kind: ResourceKind,
        declared: u32,
        permission: Permission,
    ) -> Result<Placed> {
        let (number, format) = choose_format(image, declared, crate::sim::chip::packs_texels_in_code(self.target));
        let (mut view, mut layout) = (View { kind, format: number, ..View::default() }, ImageLayout::default());
        // GFX10 has no linear image with several samples, so there the driver writes the words for its own layout.
        let tiles_samples = image.sample_count() > 1 && matches!(self.target, Target::Gfx1010 | Target::Gfx1030);
        if view.is_image() {
            (view.view_type, view.size) = (type_of(image.dim), image.size);
            (view.levels, view.samples) = (image.levels(), image.sample_count());
            if tiles_samples {
                (view.size[0], view.samples) = (view.size[0] * view.samples, 1);
            }
            crate::lay_out_image(self.target, &view, &mut layout)?;
        } else {
            (layout.texel_bytes, layout.bytes) = (format.bytes(), u64::from(image.size[0] * format.bytes()));
        }
        let (memory, padding) = (&mut self.machine.memory, self.machine.poison.to_le_bytes().into_iter().cycle());
        view.address = memory.map(name, padding.take(layout.bytes as usize).collect(), permission);
        view.bytes = layout.bytes;
        let surface = Surface::of(image, texel::Format(format.word()));
        #[cfg_attr(not(feature = "gfx10"), expect(unused_mut))]
        let mut placed = Placed { descriptor: self.describe(&view)?, surface, layout };
        #[cfg(feature = "gfx10")]
        if tiles_samples {
            placed.layout.sample_grid = [surface.samples, 1];
            crate::sim::gfx10::descriptor::make_multisampled(
                &mut placed.descriptor.words,
                image.size[0],
                surface.samples,
            );
        }
        surface.upload(&mut self.machine.memory, image, |place| placed.address_of(place))?;
        Ok(placed)
    }
}

/// A case's texels are as the shader sees them, whatever it declares. So the declared format serves only if it holds
/// them exactly, or if the code depends on it.
fn choose_format(image: &Image, declared: u32, is_binding: bool) -> (u32, Format) {
    let whole_words = match image.word_type {
        WordType::U32 => vk_format::R32G32B32A32_UINT,
        WordType::I32 => vk_format::R32G32B32A32_SINT,
        WordType::F32 | WordType::F16 => vk_format::R32G32B32A32_SFLOAT,
    };
    let is_exact = |format: Format| {
        let (packed, words) = (texel::Format(declared), (0..4).cycle().zip(&image.texels));
        words
            .filter(|&(channel, _)| channel < format.components() as usize)
            .all(|(at, &it)| packed.stored(at, it) == it)
    };
    let mut known = (0..=vk_format::D32_SFLOAT).filter_map(|number| Some((number, Format::from_vulkan(number)?)));
    let named = known.clone().find(|&(_, format)| format.word() == declared && (is_binding || is_exact(format)));
    named.or_else(|| known.find(|&(number, _)| number == whole_words)).expect("the formats of four words are known")
}

fn type_of(dim: Dim) -> u32 {
    match dim {
        Dim::D1 | Dim::Buffer => view_type::LINE,
        Dim::D1Array => view_type::LINE_ARRAY,
        Dim::D2 | Dim::Subpass => view_type::PLANE,
        Dim::D2Array => view_type::PLANE_ARRAY,
        Dim::D3 => view_type::VOLUME,
        Dim::Cube => view_type::CUBE,
        Dim::CubeArray => view_type::CUBE_ARRAY,
    }
}
