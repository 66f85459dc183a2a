//! Stands in for the primitive assembler and the rasteriser, whose viewport and targets are the driver's and so in no
//! stream of ours. It turns shaded vertices into quads of pixels: by edge functions, or as a case states them.

use anyhow::{Context, Result, bail, ensure};

use super::case::{Barycentrics, Plane};
use super::machine::Vertex;
use crate::api::topology;

/// Two by two pixels of one primitive. Pixels 0 and 1 are the upper row.
#[derive(Clone, Debug, Default)]
pub struct Quad {
    /// The primitive's number within its instance.
    pub primitive: u32,
    /// Its vertices among the instance's, the provoking one first. A point has the same one three times.
    pub corners: [usize; 3],
    /// A bit for each pixel that is covered. The others are helpers.
    pub coverage: u32,
    /// So is every sample of all four.
    pub is_fully_covered: bool,
    /// The pixel that `frag_coord` and `barycentrics` describe.
    pub anchor: u32,
    /// x, y, depth and 1/w, as `FragCoord` has them.
    pub frag_coord: [f32; 4],
    pub barycentrics: Barycentrics,
    pub front_facing: bool,
    pub sample: u32,
    pub sample_mask: u32,
    pub point_coord: [u32; 2],
}

impl Quad {
    /// From the anchor to a pixel, in pixels.
    pub fn offset(&self, pixel: u32) -> [f32; 2] {
        [0, 1].map(|axis| (pixel >> axis & 1) as f32 - (self.anchor >> axis & 1) as f32)
    }

    /// A pixel's column and row.
    pub fn place(&self, pixel: u32) -> [i32; 2] {
        [0, 1].map(|axis| (self.frag_coord[axis] + self.offset(pixel)[axis]).floor() as i32)
    }
}

#[derive(Clone, Debug)]
pub enum Rasterizer {
    /// Triangles are drawn to a target of this width and height, with one sample, and neither clipped nor culled.
    Viewport([u32; 2]),
    /// Whatever the positions are, these quads are shaded together. Each takes the corners of its `primitive`.
    Quads(Vec<Quad>),
}

impl Rasterizer {
    /// The quads of one instance. `topology` is Vulkan's number, and a strip starts anew at each vertex in `restarts`.
    pub fn quads(&self, topology: u32, vertices: &[Vertex], restarts: &[usize]) -> Result<Vec<Quad>> {
        let primitives: Vec<_> = primitives(topology, vertices.len(), restarts)?.into_iter().map(corners).collect();
        match self {
            Self::Quads(quads) => {
                let placed = |quad: &Quad| {
                    let corners = primitives.get(quad.primitive as usize).context("the draw has too few primitives")?;
                    Ok(Quad { corners: *corners, ..quad.clone() })
                };
                quads.iter().map(placed).collect()
            }
            Self::Viewport(size) => {
                let triangles = (0..).zip(primitives).map(|(number, corners)| {
                    let triangle = Triangle::new(corners.map(|corner| &vertices[corner]), *size)?;
                    Ok(triangle.quads(*size, Quad { primitive: number, corners, ..Quad::default() }))
                });
                Ok(triangles.collect::<Result<Vec<_>>>()?.concat())
            }
        }
    }
}

/// The vertices of each primitive, with the adjacent ones, in the order in which a geometry shader gets them.
pub fn primitives(topology: u32, vertices: usize, restarts: &[usize]) -> Result<Vec<Vec<usize>>> {
    let ends: Vec<_> = [0].into_iter().chain(restarts.iter().copied()).chain([vertices]).collect();
    let strips = ends.windows(2).map(|strip| assemble(topology, strip[0], strip[1] - strip[0]));
    Ok(strips.collect::<Result<Vec<_>>>()?.concat())
}

/// The same for `count` vertices from `first` on.
fn assemble(topology: u32, first: usize, count: usize) -> Result<Vec<Vec<usize>>> {
    let (size, step) = match topology {
        topology::POINT_LIST => (1, 1),
        topology::LINE_LIST => (2, 2),
        topology::LINE_STRIP => (2, 1),
        topology::TRIANGLE_LIST => (3, 3),
        topology::TRIANGLE_STRIP | topology::TRIANGLE_FAN => (3, 1),
        topology::LINE_LIST_WITH_ADJACENCY => (4, 4),
        topology::LINE_STRIP_WITH_ADJACENCY => (4, 1),
        topology::TRIANGLE_LIST_WITH_ADJACENCY => (6, 6),
        topology::TRIANGLE_STRIP_WITH_ADJACENCY => (6, 2),
        _ => bail!("topology {topology} cannot be rasterised"),
    };
    let primitives = (count + step).saturating_sub(size) / step;
    let vertices = |n: usize| match topology {
        topology::TRIANGLE_STRIP => vec![n, n + 1 + n % 2, n + 2 - n % 2],
        topology::TRIANGLE_FAN => vec![n + 1, n + 2, 0],
        topology::TRIANGLE_STRIP_WITH_ADJACENCY => {
            let (before, after) = (if n == 0 { 1 } else { 2 * n - 2 }, 2 * n + 6 - usize::from(n + 1 == primitives));
            let mut around = vec![2 * n, before, 2 * n + 2, after, 2 * n + 4, 2 * n + 3];
            if n % 2 == 1 {
                around[1..].reverse();
            }
            around
        }
        _ => (n * step..n * step + size).collect(),
    };
    Ok((0..primitives).map(|number| vertices(number).into_iter().map(|at| first + at).collect()).collect())
}

/// The vertices of a primitive that are its own.
pub fn without_adjacency(primitive: Vec<usize>) -> Vec<usize> {
    match primitive[..] {
        [_, first, second, _] => vec![first, second],
        [first, _, second, _, third, _] => vec![first, second, third],
        _ => primitive,
    }
}

/// What is rasterised of a primitive.
fn corners(primitive: Vec<usize>) -> [usize; 3] {
    let own = without_adjacency(primitive);
    [0, 1, 2].map(|corner| own[corner.min(own.len() - 1)])
}

/// x and y in pixels, depth and 1/w of each corner.
struct Triangle([[f32; 4]; 3]);

impl Triangle {
    fn new(vertices: [&Vertex; 3], [width, height]: [u32; 2]) -> Result<Self> {
        let mut corners = [[0.0; 4]; 3];
        for (corner, vertex) in corners.iter_mut().zip(vertices) {
            let [Some(x), Some(y), Some(z), Some(w)] = vertex.position.map(|word| word.map(f32::from_bits)) else {
                bail!("a vertex has no whole position");
            };
            ensure!(w > 0.0, "a vertex is behind the eye, and nothing here clips");
            *corner = [(x / w + 1.0) * width as f32 / 2.0, (y / w + 1.0) * height as f32 / 2.0, z / w, 1.0 / w];
        }
        Ok(Self(corners))
    }

    /// Twice the signed area between a point and the edge opposite a corner.
    fn edge(&self, corner: usize, [x, y]: [f32; 2]) -> f32 {
        let [from, to] = [1, 2].map(|step| self.0[(corner + step) % 3]);
        (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])
    }

    fn area(&self) -> f32 {
        self.edge(0, [self.0[0][0], self.0[0][1]])
    }

    fn weights(&self, point: [f32; 2]) -> [f32; 3] {
        [0, 1, 2].map(|corner| self.edge(corner, point) / self.area())
    }

    /// A centre on an edge belongs to the triangle that lies to its right, or else below it.
    fn covers(&self, [x, y]: [f32; 2]) -> bool {
        let [here, right, below] = [[x, y], [x + 1.0, y], [x, y + 1.0]].map(|point| self.weights(point));
        (0..3).all(|corner| [here[corner], right[corner], below[corner]] > [0.0; 3])
    }

    fn blend(&self, component: usize, point: [f32; 2]) -> f32 {
        self.weights(point).iter().zip(&self.0).map(|(weight, corner)| weight * corner[component]).sum()
    }

    fn quads(&self, [width, height]: [u32; 2], primitive: Quad) -> Vec<Quad> {
        let origins = (0..height).step_by(2).flat_map(|y| (0..width).step_by(2).map(move |x| [x, y]));
        let quad = |[column, row]: [u32; 2]| {
            let centre = |pixel: u32| [(column + pixel % 2) as f32 + 0.5, (row + pixel / 2) as f32 + 0.5];
            let is_covered =
                |&pixel: &u32| column + pixel % 2 < width && row + pixel / 2 < height && self.covers(centre(pixel));
            let coverage = (0..4).filter(is_covered).map(|pixel| 1 << pixel).sum();
            let plane = |weights: &dyn Fn([f32; 2]) -> [f32; 2]| {
                let [center, right, below] = [0, 1, 2].map(|pixel| weights(centre(pixel)));
                let [dx, dy] = [right, below].map(|next| [next[0] - center[0], next[1] - center[1]]);
                Plane { center, dx, dy }
            };
            let linear = |point| [1, 2].map(|corner| self.weights(point)[corner]);
            let perspective =
                |point| [1, 2].map(|corner| self.weights(point)[corner] * self.0[corner][3] / self.blend(3, point));
            let [x, y] = centre(0);
            (coverage != 0).then(|| Quad {
                coverage,
                is_fully_covered: coverage == 0b1111,
                frag_coord: [x, y, self.blend(2, [x, y]), self.blend(3, [x, y])],
                barycentrics: Barycentrics {
                    perspective: plane(&perspective),
                    linear: plane(&linear),
                    ..Barycentrics::default()
                },
                // Counter-clockwise, as Vulkan counts it with y downwards.
                front_facing: self.area() < 0.0,
                sample_mask: 1,
                ..primitive.clone()
            })
        };
        if self.area() == 0.0 { Vec::new() } else { origins.filter_map(quad).collect() }
    }
}
