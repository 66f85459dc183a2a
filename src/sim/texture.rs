//! The texture unit that all simulators share: nearest filtering within a level and between levels, by Vulkan's rules.
//!
//! A lookup has three steps, because chips divide them differently between code and hardware. [`Image::locate`] turns
//! coordinates into a [`Point`], [`Image::lod`] turns gradients into a level of detail, and [`Image::sample`] or
//! [`Image::gather`] reads.

use super::case::{Dim, Image, Wrap};

/// Four words read from an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texel {
    pub words: [u32; 4],
    /// False if the read touched a part of a sparse image that has no memory.
    pub resident: bool,
}

/// A place in an image.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// Normalised coordinates; for a cube, within the face.
    pub uvw: [f32; 3],
    /// The layer; for a cube, `6 * layer + face`.
    pub slice: u32,
}

/// A filtered read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lookup {
    pub point: Point,
    /// The level of detail, with any bias and clamp applied.
    pub lod: f32,
    pub offset: [i32; 3],
    /// The value to compare depth with.
    pub reference: Option<f32>,
}

/// The face that a direction points at, in the order +X, -X, +Y, -Y, +Z, -Z.
pub fn cube_face([x, y, z]: [f32; 3]) -> u32 {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        4 + u32::from(z < 0.0)
    } else if y.abs() >= x.abs() {
        2 + u32::from(y < 0.0)
    } else {
        u32::from(x < 0.0)
    }
}

/// A vector in the axes of a face: across, down and outwards.
pub fn face_axes(face: u32, [x, y, z]: [f32; 3]) -> [f32; 3] {
    match face {
        0 => [-z, -y, x],
        1 => [z, -y, -x],
        2 => [x, z, y],
        3 => [x, -z, -y],
        4 => [x, -y, z],
        _ => [-x, -y, -z],
    }
}

/// Turns the gradient of a direction into that of the coordinates within its face.
pub fn cube_gradient(direction: [f32; 3], gradient: [f32; 3]) -> [f32; 3] {
    let face = cube_face(direction);
    let ([s, t, major], [ds, dt, d_major]) = (face_axes(face, direction), face_axes(face, gradient));
    let scale = 0.5 / (major * major);
    [(ds * major - s * d_major) * scale, (dt * major - t * d_major) * scale, 0.0]
}

impl Image {
    pub fn levels(&self) -> u32 {
        1 + self.mips.len() as u32
    }

    pub fn sample_count(&self) -> u32 {
        self.samples.unwrap_or(1)
    }

    /// Array layers; for a cube, whole cubes.
    pub fn layers(&self) -> u32 {
        match self.dim {
            Dim::D3 => 1,
            Dim::Cube | Dim::CubeArray => self.size[2] / 6,
            _ => self.size[2],
        }
    }

    /// Width, height, and slices, layers or faces of a level.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let shrink = |length: u32| length.checked_shr(level).unwrap_or(0).max(1);
        let [width, height, depth] = self.size;
        [shrink(width), shrink(height), if self.dim == Dim::D3 { shrink(depth) } else { depth }]
    }

    /// Rounds and clamps a layer coordinate.
    pub fn layer(&self, coordinate: f32) -> u32 {
        (coordinate.round_ties_even() as u32).min(self.layers().saturating_sub(1))
    }

    /// Where a shader's coordinates point. The layer follows the last coordinate, as in SPIR-V.
    pub fn locate(&self, [x, y, z, w]: [f32; 4]) -> Point {
        match self.dim {
            Dim::D1 | Dim::Buffer => Point { uvw: [x, 0.0, 0.0], slice: 0 },
            Dim::D1Array => Point { uvw: [x, 0.0, 0.0], slice: self.layer(y) },
            Dim::D2 | Dim::Subpass => Point { uvw: [x, y, 0.0], slice: 0 },
            Dim::D2Array => Point { uvw: [x, y, 0.0], slice: self.layer(z) },
            Dim::D3 => Point { uvw: [x, y, z], slice: 0 },
            Dim::Cube | Dim::CubeArray => {
                let face = cube_face([x, y, z]);
                let [s, t, major] = face_axes(face, [x, y, z]);
                Point { uvw: [0.5 * s / major + 0.5, 0.5 * t / major + 0.5, 0.0], slice: 6 * self.layer(w) + face }
            }
        }
    }

    /// The unclamped level of detail, from the gradients of [`Point::uvw`] along the screen's axes.
    pub fn lod(&self, dx: [f32; 3], dy: [f32; 3]) -> f32 {
        let texels = |gradient: [f32; 3]| {
            (0..self.filtered_axes()).map(|axis| (gradient[axis] * self.size[axis] as f32).powi(2)).sum::<f32>().sqrt()
        };
        texels(dx).max(texels(dy)).log2()
    }

    /// The level nearest to a level of detail.
    pub fn level(&self, lod: f32) -> u32 {
        (((lod + 0.5).ceil() - 1.0) as u32).min(self.levels() - 1)
    }

    /// Reads the nearest texel. A depth comparison gives its result, 0.0 or 1.0, in all four words.
    pub fn sample(&self, lookup: &Lookup) -> Texel {
        self.read_near(lookup, 0.0, [0, 0])
    }

    /// Reads one component of the four texels that linear filtering would blend.
    pub fn gather(&self, lookup: &Lookup, component: usize) -> Texel {
        let corners = [[0, 1], [1, 1], [1, 0], [0, 0]].map(|corner| self.read_near(lookup, 0.5, corner));
        Texel {
            words: corners.map(|texel| texel.words[component & 3]),
            resident: corners.iter().all(|texel| texel.resident),
        }
    }

    /// Reads one texel by its integer position. Outside the image it is zero.
    pub fn fetch(&self, position: [i32; 3], level: u32, sample: u32) -> Texel {
        let resident = self.is_resident(position, level);
        let words = self.word_index(position, level, sample).filter(|_| resident).and_then(|index| {
            let texels = if level == 0 { &self.texels } else { &self.mips[level as usize - 1] };
            texels.get(index..)?.first_chunk().copied()
        });
        Texel { words: words.unwrap_or_default(), resident }
    }

    /// The texel that a store or an atomic changes; `None` if the write is dropped.
    pub fn texel_mut(&mut self, position: [i32; 3], level: u32, sample: u32) -> Option<&mut [u32; 4]> {
        let index = self.word_index(position, level, sample).filter(|_| self.is_resident(position, level))?;
        let texels = if level == 0 { &mut self.texels } else { &mut self.mips[level as usize - 1] };
        texels.get_mut(index..)?.first_chunk_mut()
    }

    pub fn store(&mut self, position: [i32; 3], level: u32, sample: u32, words: [u32; 4]) {
        if let Some(texel) = self.texel_mut(position, level, sample) {
            *texel = words;
        }
    }

    fn filtered_axes(&self) -> usize {
        match self.dim {
            Dim::D1 | Dim::D1Array | Dim::Buffer => 1,
            Dim::D3 => 3,
            _ => 2,
        }
    }

    /// Reads the texel `corner` steps beyond the one that lies `back` texels before the lookup's point.
    fn read_near(&self, lookup: &Lookup, back: f32, corner: [i32; 2]) -> Texel {
        let level = self.level(lookup.lod);
        let extent = self.extent(level);
        let mut position = [0, 0, lookup.point.slice as i32];
        for axis in 0..self.filtered_axes() {
            let length = i64::from(extent[axis]);
            let step = i64::from(lookup.offset[axis]) + i64::from(corner.get(axis).copied().unwrap_or(0));
            let texel = ((lookup.point.uvw[axis] * length as f32 - back).floor() as i64).saturating_add(step);
            let clamps = self.wrap == Wrap::Clamp || self.dim.is_cube();
            position[axis] = if clamps { texel.clamp(0, length - 1) } else { texel.rem_euclid(length) } as i32;
        }
        let mut texel = self.fetch(position, level, 0);
        if let Some(reference) = lookup.reference {
            let passes = self.compare.passes(reference, f32::from_bits(texel.words[0]));
            texel.words = [f32::from(u8::from(passes)).to_bits(); 4];
        }
        texel
    }

    fn is_resident(&self, [x, y, z]: [i32; 3], level: u32) -> bool {
        !self.absent.contains(&[x as u32, y as u32, z as u32, level])
    }

    fn word_index(&self, position: [i32; 3], level: u32, sample: u32) -> Option<usize> {
        let [width, height, depth] = self.extent(level);
        let [x, y, z] = position.map(|coordinate| coordinate as u32);
        let inside = level < self.levels() && sample < self.sample_count() && x < width && y < height && z < depth;
        let steps = [(height, y), (width, x), (self.sample_count(), sample), (4, 0)];
        let step = |index: usize, (count, at): (u32, u32)| index.checked_mul(count as usize)?.checked_add(at as usize);
        steps.into_iter().try_fold(z as usize, step).filter(|_| inside)
    }
}
