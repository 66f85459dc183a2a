//! Stands in for the tessellator, which makes the corners of each patch's domain whatever its levels are, unless the
//! machine states the points.

use super::machine::{Levels, Tessellator};
use crate::api::topology;

/// Each has as many corners as its number, and as many outer levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Isolines = 2,
    Triangles = 3,
    Quads = 4,
}

/// What is made of a domain. Triangles turn as Vulkan sees them, with v pointing down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Points,
    Lines,
    Clockwise,
    CounterClockwise,
}

impl Domain {
    /// How many outer and inner levels it has.
    pub fn levels(self) -> (usize, usize) {
        (self as usize, self as usize - 2)
    }

    /// The topology and the points of a patch whose levels are all 1.
    pub fn corners(self, output: Output) -> (u32, &'static [[f32; 2]]) {
        const QUAD: [[f32; 2]; 6] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
        const COUNTER_CLOCKWISE_QUAD: [[f32; 2]; 6] = [QUAD[0], QUAD[2], QUAD[1], QUAD[3], QUAD[5], QUAD[4]];
        let triangles = self as usize - 2;
        match output {
            Output::Points => (topology::POINT_LIST, &QUAD[..self as usize]),
            Output::Lines => (topology::LINE_LIST, &QUAD[..2]),
            Output::Clockwise => (topology::TRIANGLE_LIST, &QUAD[..3 * triangles]),
            Output::CounterClockwise => (topology::TRIANGLE_LIST, &COUNTER_CLOCKWISE_QUAD[..3 * triangles]),
        }
    }
}

impl Tessellator {
    /// The u and v of each point to make in an instance's patch number `patch`.
    pub fn points_in<'a>(&'a self, patch: u32, levels: &Levels, corners: &'a [[f32; 2]]) -> &'a [[f32; 2]] {
        match &self.points {
            Some((own, stated)) if *own == patch => stated,
            // One point of each other patch keeps them company.
            Some(_) => &[[0.0; 2]][..usize::from(self.evaluates_others)],
            None if levels.outer.iter().all(|&level| f32::from_bits(level) > 0.0) => corners,
            None => &[],
        }
    }
}
