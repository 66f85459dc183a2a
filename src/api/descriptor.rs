//! Buffers, linear images and samplers as a driver knows them, and the descriptors that a chip needs for them.
//! Enumerations have Vulkan's numbers.

use super::{Format, ResourceKind, Target};

pub const MAX_LEVELS: usize = 16;
pub const MAX_DESCRIPTOR_WORDS: usize = 16;
/// A level of detail is in steps of one over this, since a kernel has no floats.
pub const LOD_STEPS: u32 = 256;

/// The values of `VkImageViewType`.
pub mod view_type {
    pub const LINE: u32 = 0;
    pub const PLANE: u32 = 1;
    pub const VOLUME: u32 = 2;
    pub const CUBE: u32 = 3;
    pub const LINE_ARRAY: u32 = 4;
    pub const PLANE_ARRAY: u32 = 5;
    pub const CUBE_ARRAY: u32 = 6;
}

/// The values of `VkComponentSwizzle`.
pub mod swizzle {
    pub const IDENTITY: u32 = 0;
    pub const ZERO: u32 = 1;
    pub const ONE: u32 = 2;
    pub const R: u32 = 3;
    pub const G: u32 = 4;
    pub const B: u32 = 5;
    pub const A: u32 = 6;
}

/// The values of `VkFilter` and `VkSamplerMipmapMode`.
pub mod filter {
    pub const NEAREST: u32 = 0;
    pub const LINEAR: u32 = 1;
}

/// The values of `VkSamplerAddressMode`.
pub mod address_mode {
    pub const REPEAT: u32 = 0;
    pub const MIRRORED_REPEAT: u32 = 1;
    pub const CLAMP_TO_EDGE: u32 = 2;
    pub const CLAMP_TO_BORDER: u32 = 3;
    pub const MIRROR_CLAMP_TO_EDGE: u32 = 4;
}

/// A buffer, a texel buffer, the buffer of one vertex attribute, or a linear image. Leave at zero what does not apply.
/// With an address of zero it is null: it reads as zero, and takes no stores.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct View {
    /// For an attribute, that of its first element.
    pub address: u64,
    /// No shader reaches past so many.
    pub bytes: u64,
    /// What it will be bound as. Clip planes and sample positions are uniform buffers under their own kinds.
    pub kind: ResourceKind,
    /// A [`vk_format`](super::vk_format).
    pub format: u32,
    /// For an attribute, the bytes from one element to the next.
    pub stride: u32,
    /// A [`view_type`].
    pub view_type: u32,
    /// The width, the height, and the slices, layers or faces. Zero means one.
    pub size: [u32; 3],
    /// Zero means one.
    pub levels: u32,
    /// Zero means one.
    pub samples: u32,
    /// The bytes from row to row, for an image of one level. Zero means the least that the chip allows.
    pub row_pitch: u32,
    /// For a texture, a [`swizzle`] for each of red, green, blue and alpha.
    pub swizzle: [u32; 4],
}

/// Where a component of a texture comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    /// Counted from the texel's lowest bit.
    Channel(u32),
    Zero,
    One,
}

impl View {
    pub fn is_null(&self) -> bool {
        self.address == 0
    }

    pub fn is_image(&self) -> bool {
        matches!(self.kind, ResourceKind::Texture | ResourceKind::StorageImage)
    }

    /// The size of a level. Only a volume loses slices.
    pub fn size_of_level(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size.map(|side| side.max(1));
        let halved = |side: u32| side.unbounded_shr(level).max(1);
        [halved(width), halved(height), if self.view_type == view_type::VOLUME { halved(depth) } else { depth }]
    }

    /// What the swizzle and the order of `format`'s channels make of red, green, blue and alpha.
    pub fn selectors(&self, format: Format) -> [Selector; 4] {
        let channel = |component: u32| match component {
            3 if format.components() < 4 => Selector::One,
            _ if component >= format.components() => Selector::Zero,
            0 | 2 if format.is_blue_first => Selector::Channel(2 - component),
            _ => Selector::Channel(component),
        };
        let [red, green, blue, alpha] = self.swizzle;
        [(0, red), (1, green), (2, blue), (3, alpha)].map(|(component, choice)| match choice {
            swizzle::IDENTITY => channel(component),
            swizzle::ZERO => Selector::Zero,
            swizzle::ONE => Selector::One,
            _ => channel(choice - swizzle::R),
        })
    }
}

/// As `VkSamplerCreateInfo`. All zero is the nearest texel of level 0, repeating.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "std", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Sampler {
    /// A [`filter`], as are the next two.
    pub mag_filter: u32,
    pub min_filter: u32,
    pub mipmap_mode: u32,
    /// An [`address_mode`] for each axis.
    pub address_modes: [u32; 3],
    /// In [`LOD_STEPS`] to a level, as are the next two.
    pub lod_bias: i32,
    pub min_lod: u32,
    pub max_lod: u32,
    /// Up to 16. Zero means one.
    pub max_anisotropy: u32,
    pub compare_enable: u32,
    /// A `VkCompareOp`.
    pub compare_op: u32,
    /// A `VkBorderColor` that is not custom.
    pub border_color: u32,
    pub unnormalized_coordinates: u32,
}

/// What a launch binds. A driver with a tiled or compressed image describes it as a linear one, and then changes the
/// words.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// With its defaults filled in. A sampler has only its kind.
    pub view: View,
    pub target: Target,
    /// How many of `words` the chip reads. Zero where it takes such a resource by its address alone.
    pub word_count: u32,
    /// For an attribute on Adreno: the four words of `VFD_FETCH`, and the format's bits of `VFD_DECODE`.
    pub words: [u32; MAX_DESCRIPTOR_WORDS],
    /// For a storage image or buffer that the chip can also read as a texture: that descriptor. On an a330, the
    /// addresses of a texture's levels.
    pub texture_words: [u32; MAX_DESCRIPTOR_WORDS],
    /// For an image: where level 0 lies.
    pub base_level: LevelLayout,
}

impl Descriptor {
    pub fn used_words(&self) -> &[u32] {
        self.words.get(..self.word_count as usize).unwrap_or(&self.words)
    }
}

/// In bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LevelLayout {
    /// Of the level's first slice or layer, from the image's address.
    pub offset: u64,
    /// From one slice or layer to the next.
    pub slice_pitch: u64,
    pub row_pitch: u32,
    /// Where the chip has no linear form of such an image, it is cut into tiles of so many rows, each `tile_bytes` long,
    /// which lie side by side. One row for a linear image.
    pub tile_rows: u32,
}

/// Where a chip expects the texels of an image.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageLayout {
    /// The memory that it takes.
    pub bytes: u64,
    /// Its address must be a multiple of this.
    pub alignment: u32,
    pub texel_bytes: u32,
    /// The bytes in a row of one tile, a power of two. Zero for a linear image.
    pub tile_bytes: u32,
    /// The samples of a pixel lie as texels do, in a block of this width and height.
    pub sample_grid: [u32; 2],
    pub level_count: u32,
    pub levels: [LevelLayout; MAX_LEVELS],
}

impl ImageLayout {
    /// Where a sample of a texel is, in bytes from the image's address.
    pub fn offset_of(&self, level: u32, [x, y, z]: [u32; 3], sample: u32) -> u64 {
        let level = self.levels.get(level as usize).copied().unwrap_or_default();
        let (across, down) = (self.sample_grid[0].max(1), self.sample_grid[1].max(1));
        // A block that is two high is made of squares of four samples.
        let [column, row] = if down == 2 {
            [sample & 1 | sample >> 2 << 1, sample >> 1 & 1]
        } else {
            [sample % across, sample / across]
        };
        let byte = x.wrapping_mul(across).wrapping_add(column).wrapping_mul(self.texel_bytes);
        let row = y.wrapping_mul(down).wrapping_add(row);
        let (tile_bytes, tile_rows) = (self.tile_bytes.max(1), level.tile_rows.max(1));
        let product = |count: u32, bytes: u32| u64::from(count) * u64::from(bytes);
        let tile =
            product(row - row % tile_rows, level.row_pitch).wrapping_add(product(byte - byte % tile_bytes, tile_rows));
        let within = product(row % tile_rows, tile_bytes) + u64::from(byte % tile_bytes);
        [level.offset, level.slice_pitch.wrapping_mul(z.into()), tile, within].into_iter().fold(0, u64::wrapping_add)
    }
}
