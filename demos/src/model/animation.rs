//! Plays the first animation of a file in a loop.

use super::document::{Document, item, known};
use super::nodes::Pose;
use anyhow::{Result, ensure};
use glam::{Quat, Vec4};
use gltf::json::animation::{Interpolation, Property};

struct Channel {
    node: usize,
    property: Property,
    interpolation: Interpolation,
    times: Vec<f32>,
    /// One for each time; for a spline three, with a tangent on either side.
    values: Vec<Vec4>,
}

impl Channel {
    fn sample(&self, seconds: f32) -> Vec4 {
        let passed = self.times.partition_point(|time| *time <= seconds);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (seconds - self.times[from]) / span } else { 0.0 };
        let value = |i: usize| self.values[i];
        match self.interpolation {
            Interpolation::Step => value(from),
            Interpolation::Linear if self.property == Property::Rotation => {
                Quat::from_vec4(value(from)).slerp(Quat::from_vec4(value(to)), t).into()
            }
            Interpolation::Linear => value(from).lerp(value(to), t),
            Interpolation::CubicSpline => {
                let slopes = (value(3 * from + 2) * (1.0 - t) - value(3 * to) * t) * span * t * (1.0 - t);
                value(3 * from + 1).lerp(value(3 * to + 1), t * t * (3.0 - 2.0 * t)) + slopes
            }
        }
    }
}

#[derive(Default)]
pub struct Animation {
    channels: Vec<Channel>,
    duration: f32,
}

impl Animation {
    pub fn first_of(document: &Document) -> Result<Self> {
        let mut all = Self::default();
        let Some(animation) = document.root.animations.first() else { return Ok(all) };
        for channel in &animation.channels {
            let (sampler, node) =
                (item(&animation.samplers, channel.sampler, "animation sampler")?, channel.target.node);
            item(&document.root.nodes, node, "node")?;
            let property = known(channel.target.path, "animated property")?;
            if property == Property::MorphTargetWeights {
                continue;
            }
            let interpolation = known(sampler.interpolation, "interpolation")?;
            let times = document.floats::<1>(sampler.input)?.into_flattened();
            let values: Vec<_> = document.floats(sampler.output)?.into_iter().map(Vec4::from_array).collect();
            let needed = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
            let (keys, given) = (times.len(), values.len());
            ensure!(keys > 0 && given >= needed, "the animation of node {node} has {keys} times and {given} values");
            all.duration = all.duration.max(times[keys - 1]);
            all.channels.push(Channel { node: node.value(), property, interpolation, times, values });
        }
        Ok(all)
    }

    /// The seconds of one loop.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    pub fn apply(&self, seconds: f32, poses: &mut [Pose]) {
        for channel in &self.channels {
            let (value, pose) = (channel.sample(seconds % self.duration.max(f32::EPSILON)), &mut poses[channel.node]);
            match channel.property {
                Property::Translation => pose.translation = value.truncate(),
                Property::Rotation => pose.rotation = value,
                Property::Scale => pose.scale = value.truncate(),
                Property::MorphTargetWeights => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_interpolation_passes_between_its_keys_and_holds_outside() {
        let sample = |interpolation, values: &[f32]| {
            let values = values.iter().copied().map(Vec4::splat).collect();
            let channel = Channel { node: 0, property: Property::Scale, interpolation, times: vec![1.0, 3.0], values };
            [0.0, 1.5, 9.0].map(|seconds| channel.sample(seconds).x)
        };
        assert_eq!(sample(Interpolation::Step, &[0.0, 8.0]), [0.0, 0.0, 8.0]);
        assert_eq!(sample(Interpolation::Linear, &[0.0, 8.0]), [0.0, 2.0, 8.0]);
        // The cube of the time since the first key.
        assert_eq!(sample(Interpolation::CubicSpline, &[7.0, 0.0, 0.0, 12.0, 8.0, 7.0]), [0.0, 0.125, 8.0]);
    }
}
