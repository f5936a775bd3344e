//! Brings the subject of a scene into the unit ball, so that one camera suits every model.

use super::bounds::Bounds;
use super::shape::outline;
use super::subject::{self, Thing};
use super::world::World;
use anyhow::{Result, ensure};
use glam::{DMat4, DVec3, Vec3};
use std::collections::HashSet;

const MAX_SAMPLES: usize = 1 << 15;

/// Calls `visit` with each point on the outline of each visible part, and the part's node, at each moment.
fn visit_points(world: &mut World, mut visit: impl FnMut(usize, DVec3)) {
    for seconds in world.moments() {
        world.set_time(seconds);
        for part in world.parts.iter().filter(|part| world.tree.placements[part.node].is_visible) {
            let points = part.posed(&world.tree).map_or(part.primitive.outline.clone(), |posed| outline(&posed));
            for (matrix, _) in part.placements(&world.tree) {
                let placed = points.iter().map(|point| matrix.transform_point3(point.as_dvec3()));
                placed.filter(|point| point.is_finite()).for_each(|point| visit(part.node, point));
            }
        }
    }
}

/// The nodes of the subject, and its centre.
fn find_subject(world: &mut World) -> Result<(HashSet<usize>, DVec3)> {
    let mut bounds = vec![Bounds::EMPTY; world.tree.poses.len()];
    visit_points(world, |node, point| bounds[node] = bounds[node].with(point));
    let meshes = world.parts.chunk_by(|a, b| a.node == b.node);
    let things = meshes.map(|parts| Thing { parts, bounds: bounds[parts[0].node] });
    let subject = subject::among(things.filter(|thing| !thing.bounds.is_empty()).collect());
    ensure!(!subject.is_empty(), "its scene has nothing to draw");
    Ok((subject.iter().map(|thing| thing.parts[0].node).collect(), subject::bounds_of(&subject).centre()))
}

pub struct Fit {
    pub matrix: DMat4,
    /// The units of the ball to a metre.
    pub scale: f64,
    /// Points on the outlines of the subject's parts, in the ball. There is at least one.
    pub samples: Vec<Vec3>,
}

impl Fit {
    pub fn new(world: &mut World) -> Result<Self> {
        let (nodes, centre) = find_subject(world)?;
        let (mut radius, mut samples, mut seen, mut stride) = (0.0, Vec::new(), 0usize, 1);
        visit_points(world, |node, point| {
            if !nodes.contains(&node) {
                return;
            }
            radius = point.distance(centre).max(radius);
            if seen.is_multiple_of(stride) {
                samples.push(point);
            }
            seen += 1;
            if samples.len() == MAX_SAMPLES {
                // An even step would keep only one side of each outline.
                (samples, stride) = (samples.iter().copied().step_by(3).collect(), stride * 3);
            }
        });
        let scale = if radius.recip().is_normal() { radius.recip() } else { 1.0 };
        let matrix = DMat4::from_scale(DVec3::splat(scale)) * DMat4::from_translation(-centre);
        let samples = samples.into_iter().map(|point| matrix.transform_point3(point).as_vec3()).collect();
        Ok(Self { matrix, scale, samples })
    }
}
