//! Plays a file's animations in a loop.

use super::accessor::{Accessors, Numbers};
use super::choice::pick;
use super::field::Field;
use super::nodes::Pose;
use anyhow::{Result, ensure};
use glam::{Quat, Vec3, Vec4};
use serde_json::Value;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
enum Interpolation {
    Step,
    Linear,
    /// Along the shortest arc, for rotations.
    Spherical,
    Spline,
}

/// A value that changes with time.
struct Curve {
    interpolation: Interpolation,
    times: Rc<Numbers>,
    /// A key for each time; for a spline three, with a tangent on either side.
    keys: Rc<Numbers>,
    /// The numbers of a key.
    width: usize,
}

impl Curve {
    fn new(accessors: &mut Accessors, sampler: &Field, target: &Target) -> Result<Self> {
        let name = sampler.at("interpolation");
        let interpolation = match name.text_or("LINEAR")? {
            "STEP" => Interpolation::Step,
            "LINEAR" if matches!(target, Target::Rotation(_)) => Interpolation::Spherical,
            "LINEAR" => Interpolation::Linear,
            "CUBICSPLINE" => Interpolation::Spline,
            _ => return Err(name.unknown()),
        };
        let (times, output) = (accessors.vectors(&sampler.at("input"), 1)?, sampler.at("output"));
        let keys = match target {
            Target::Translation(_) | Target::Scale(_) => accessors.vectors(&output, 3)?,
            Target::Rotation(_) => accessors.vectors(&output, 4)?,
            _ => accessors.numbers(&output)?,
        };
        let needed = times.count() * if interpolation == Interpolation::Spline { 3 } else { 1 };
        ensure!(
            needed > 0 && keys.count() >= needed,
            "{sampler} has {} times and {} values",
            times.count(),
            keys.count()
        );
        let width = if matches!(target, Target::Weights(_)) { keys.values.len() / needed } else { keys.width };
        Ok(Self { interpolation, times, keys, width })
    }

    fn sample(&self, seconds: f32) -> Vec<f32> {
        let times = &self.times.values;
        let passed = times.partition_point(|time| *time <= seconds);
        let (from, to) = (passed.saturating_sub(1), passed.min(times.len() - 1));
        let span = times[to] - times[from];
        let t = if span > 0.0 { (seconds - times[from]) / span } else { 0.0 };
        let key = |index: usize| &self.keys.values[index * self.width..][..self.width];
        let lerp = |from: f32, to: f32, t: f32| from + (to - from) * t;
        let spline = |i: usize| {
            let slopes = (key(3 * from + 2)[i] * (1.0 - t) - key(3 * to)[i] * t) * span * t * (1.0 - t);
            lerp(key(3 * from + 1)[i], key(3 * to + 1)[i], t * t * (3.0 - 2.0 * t)) + slopes
        };
        match self.interpolation {
            Interpolation::Step => key(from).into(),
            Interpolation::Linear => (0..self.width).map(|i| lerp(key(from)[i], key(to)[i], t)).collect(),
            Interpolation::Spherical => {
                Quat::from_slice(key(from)).slerp(Quat::from_slice(key(to)), t).to_array().into()
            }
            Interpolation::Spline => (0..self.width).map(spline).collect(),
        }
    }
}

/// What a curve changes. A number is that of a node.
enum Target {
    Translation(usize),
    Rotation(usize),
    Scale(usize),
    Weights(usize),
    Weight {
        node: usize,
        index: usize,
    },
    Visibility(usize),
    /// A member of an object in a material, a light or a camera.
    Look {
        object: String,
        member: String,
    },
}

impl Target {
    fn at(pointer: &str, poses: &[Pose], looks: &Value) -> Option<Self> {
        let Some(rest) = pointer.strip_prefix("/nodes/") else {
            let (object, member) = pointer.rsplit_once('/')?;
            let is_there = looks.pointer(object)?.is_object() && !pointer.contains("/extras/");
            return is_there.then(|| Self::Look { object: object.into(), member: member.into() });
        };
        let (node, property) = rest.split_once('/')?;
        let node = node.parse().ok().filter(|node| *node < poses.len())?;
        Some(match property {
            "translation" => Self::Translation(node),
            "rotation" => Self::Rotation(node),
            "scale" => Self::Scale(node),
            "weights" => Self::Weights(node),
            "extensions/KHR_node_visibility/visible" => Self::Visibility(node),
            _ => Self::Weight { node, index: property.strip_prefix("weights/")?.parse::<u16>().ok()?.into() },
        })
    }

    fn set(&self, value: Vec<f32>, poses: &mut [Pose], looks: &mut Value) {
        match *self {
            Self::Translation(node) => poses[node].translation = Vec3::from_slice(&value).as_dvec3(),
            Self::Rotation(node) => poses[node].rotation = Vec4::from_slice(&value).as_dvec4(),
            Self::Scale(node) => poses[node].scale = Vec3::from_slice(&value).as_dvec3(),
            Self::Weights(node) => poses[node].weights = value,
            Self::Weight { node, index } => {
                let weights = &mut poses[node].weights;
                weights.resize(weights.len().max(index + 1), 0.0);
                weights[index] = value[0];
            }
            Self::Visibility(node) => poses[node].is_visible = value[0] != 0.0,
            Self::Look { ref object, ref member } => {
                if let Some(Value::Object(object)) = looks.pointer_mut(object) {
                    object.insert(member.clone(), if value.len() == 1 { value[0].into() } else { value.into() });
                }
            }
        }
    }
}

/// The JSON pointer of what a channel changes. One with no target is valid, and does nothing.
fn pointer_of(channel: &Field) -> Result<Option<String>> {
    if let Some(pointer) = channel.find("target/extensions/KHR_animation_pointer/pointer") {
        return Ok(Some(pointer.text()?.into()));
    }
    let Some(node) = channel.find("target/node") else { return Ok(None) };
    Ok(Some(format!("/nodes/{}/{}", node.index_in("nodes")?, channel.at("target/path").text()?)))
}

#[derive(Default)]
pub struct Animation {
    channels: Vec<(Target, Curve)>,
    /// The seconds of one loop.
    pub duration: f32,
    /// Whether it changes a material, a light or a camera.
    pub changes_looks: bool,
}

impl Animation {
    pub fn new(accessors: &mut Accessors, wanted: Option<&str>, poses: &[Pose], looks: &Value) -> Result<Self> {
        let document = accessors.document;
        let list = document.root().at("animations");
        let chosen = match wanted {
            None => vec![list.item(0)],
            Some("all") => list.items()?,
            Some("none") => Vec::new(),
            Some(wanted) => vec![list.item(pick("animation", wanted, &list)?)],
        };
        let mut all = Self::default();
        for animation in chosen {
            for channel in animation.at("channels").items()? {
                let Some(pointer) = pointer_of(&channel)? else { continue };
                let Some(target) = Target::at(&pointer, poses, looks) else {
                    document.warn(format!("the animation of {pointer:?} is left out"));
                    continue;
                };
                let sampler = animation.at("samplers").item(channel.at("sampler").integer()?);
                let curve = Curve::new(accessors, &sampler, &target)?;
                document.budget.spend(curve.width, size_of::<f32>())?;
                all.duration = all.duration.max(curve.times.values[curve.times.count() - 1]);
                all.changes_looks |= matches!(target, Target::Look { .. });
                all.channels.push((target, curve));
            }
        }
        Ok(all)
    }

    pub fn apply(&self, seconds: f32, poses: &mut [Pose], looks: &mut Value) {
        // The very end of the first loop shows the last keys.
        let seconds = if seconds > self.duration { seconds % self.duration.max(f32::EPSILON) } else { seconds };
        for (target, curve) in &self.channels {
            target.set(curve.sample(seconds), poses, looks);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_interpolation_passes_between_its_keys_and_holds_outside() {
        let sample = |interpolation, keys: &[f32]| {
            let scalars = |values: &[f32]| Rc::new(Numbers { values: values.into(), width: 1 });
            let curve = Curve { interpolation, times: scalars(&[1.0, 3.0]), keys: scalars(keys), width: 1 };
            [0.0, 1.5, 9.0].map(|seconds| curve.sample(seconds)[0])
        };
        assert_eq!(sample(Interpolation::Step, &[0.0, 8.0]), [0.0, 0.0, 8.0]);
        assert_eq!(sample(Interpolation::Linear, &[0.0, 8.0]), [0.0, 2.0, 8.0]);
        // The cube of the time since the first key.
        assert_eq!(sample(Interpolation::Spline, &[7.0, 0.0, 0.0, 12.0, 8.0, 7.0]), [0.0, 0.125, 8.0]);
    }
}
