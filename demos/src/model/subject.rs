//! Tells the subject of a scene from its ground, walls and sky.

use super::bounds::Bounds;
use super::parts::Part;
use glam::DVec3;

/// Only so many of the largest things may be scenery.
const MAX_SCENERY: usize = 16;
/// How many times the subject's size a ground is, at least.
const GROUND_RATIO: f64 = 2.5;
/// The same for a wall, or a sky with an outside, which the camera must fit within.
const WALL_RATIO: f64 = 4.0;
/// A flat thing is at most this thick, for its width.
const FLATNESS: f64 = 0.05;
/// A sky fills at least this share of its box. An open dome fills 0.39.
const SKY_FILL: f64 = 0.3;
/// The middle of a landscape has this share of its triangles, and is worth framing if it is that much smaller.
const MIDDLE_SHARE: f64 = 0.8;
const MIDDLE_RATIO: f64 = 2.0;

/// The mesh at one node, and the space that it ever takes in the world.
pub struct Thing<'a> {
    pub parts: &'a [Part],
    pub bounds: Bounds,
}

pub fn bounds_of(things: &[Thing]) -> Bounds {
    Bounds::around(things.iter().flat_map(|thing| [thing.bounds.low, thing.bounds.high]))
}

impl Thing<'_> {
    fn detail(&self) -> f64 {
        self.parts.iter().map(|part| f64::from(part.primitive.index_count) * part.instance_count() as f64).sum()
    }

    /// The share of its own box that it encloses, which is negative if it faces inwards.
    fn fill(&self) -> f64 {
        let points = self.parts.iter().flat_map(|part| &part.primitive.outline);
        let own = Bounds::around(points.map(|point| point.as_dvec3()));
        let volume: f64 = self.parts.iter().map(|part| part.primitive.enclosure.volume_with(own.centre())).sum();
        volume / own.extent().element_product()
    }

    fn is_sky_to(&self, subject: Bounds) -> bool {
        let offset = (subject.centre() - self.bounds.centre()).abs();
        let is_around = offset.cmple(self.bounds.extent() * DVec3::new(0.25, 0.55, 0.25)).all();
        let shows_its_inside = |part: &Part| {
            let traits = part.material.traits;
            traits.is_double_sided && !traits.is_blended && !traits.is_glass
        };
        let is_roomy = self.bounds.size() >= subject.size() * WALL_RATIO && self.parts.iter().all(shows_its_inside);
        is_around && (self.fill() <= -SKY_FILL || (is_roomy && self.fill() >= SKY_FILL))
    }

    fn is_scenery_to(&self, subject: Bounds) -> bool {
        let (extent, ratio) = (self.bounds.extent(), self.bounds.size() / subject.size());
        let offset = (subject.centre() - self.bounds.centre()).abs();
        let is_flat_across = |axis: usize| {
            let spans = |other: usize| extent[axis] <= extent[other] * FLATNESS && offset[other] < extent[other] / 2.0;
            spans((axis + 1) % 3) && spans((axis + 2) % 3)
        };
        let stands_on_it = subject.centre().y > self.bounds.high.y && subject.extent().y > extent.y;
        let is_ground = ratio >= GROUND_RATIO && is_flat_across(1) && stands_on_it;
        let is_wall = ratio >= WALL_RATIO && (0..3).any(|axis| is_flat_across(axis) && offset[axis] > subject.size());
        subject.size() > 0.0 && (is_ground || is_wall || self.is_sky_to(subject))
    }
}

/// Roads and fields under a sky run out to the horizon, and what there is to see is where the triangles are.
fn keep_the_middle(things: &mut Vec<Thing>) {
    let total: f64 = things.iter().map(Thing::detail).sum();
    let centre = things.iter().map(|thing| thing.bounds.centre() * thing.detail()).sum::<DVec3>() / total;
    let reach = |thing: &Thing| thing.bounds.centre().distance(centre) + thing.bounds.size() / 2.0;
    things.sort_by(|a, b| reach(a).total_cmp(&reach(b)));
    let (mut count, mut detail) = (0, 0.0);
    while detail < total * MIDDLE_SHARE {
        detail += things[count].detail();
        count += 1;
    }
    if bounds_of(&things[..count]).size() * MIDDLE_RATIO < bounds_of(things).size() {
        things.truncate(count);
    }
}

/// Those of `things` that a viewer has come to see.
pub fn among(mut things: Vec<Thing>) -> Vec<Thing> {
    things.sort_by(|a, b| b.bounds.size().total_cmp(&a.bounds.size()));
    let is_scenery_before = |first: &usize| {
        let subject = bounds_of(&things[*first..]);
        things[..*first].iter().all(|thing| thing.is_scenery_to(subject))
    };
    let first = (1..things.len().min(MAX_SCENERY + 1)).rfind(is_scenery_before).unwrap_or(0);
    let mut subject = things.split_off(first);
    if things.iter().any(|scenery| scenery.is_sky_to(bounds_of(&subject))) {
        keep_the_middle(&mut subject);
    }
    subject
}
