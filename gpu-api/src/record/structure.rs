//! Records builds and updates of acceleration structures.

use super::Recorder;
use crate::structure::{Bottoms, Stored};
use crate::{BottomLevel, Device, Geometry, Instance, Result, TopLevel, ensure, raw, vk};
use gpu_ray::{Build, Kind, Place, Range, Shape};
use std::sync::Arc;

const INSTANCE_BYTES: u32 = size_of::<vk::AccelerationStructureInstanceKHR>() as u32;

/// The geometries of one structure, whose buffers a recorder keeps.
struct Input(Vec<gpu_ray::Geometry>);

impl Input {
    fn kind(&self) -> Kind {
        self.0.first().map_or(Kind::Triangles, |geometry| geometry.shape.kind())
    }

    fn counts(&self) -> Vec<u32> {
        self.0.iter().map(|geometry| geometry.range.primitive_count).collect()
    }
}

impl Device {
    /// Submits the build of a bottom level, which later work sees. Its `geometries` are all triangles or all boxes.
    pub fn create_bottom_level(&self, geometries: &[Geometry]) -> Result<BottomLevel> {
        let mut recorder = self.record();
        let input = recorder.use_geometries(geometries)?;
        Ok(BottomLevel { device: self.clone(), stored: self.submit_build(recorder, input, Bottoms::default())? })
    }

    /// Submits the build of a top level, which later work sees.
    pub fn create_top_level(&self, instances: &[Instance]) -> Result<TopLevel> {
        let mut recorder = self.record();
        let input = recorder.use_instances(instances)?;
        let bottoms = instances.iter().map(|one| (one.bottom.stored.room.address, one.bottom.stored.clone()));
        Ok(TopLevel { device: self.clone(), stored: self.submit_build(recorder, input, bottoms.collect())? })
    }

    fn submit_build(&self, mut recorder: Recorder, input: Input, bottoms: Bottoms) -> Result<Arc<Stored>> {
        let stored = Stored::new(self, input.kind(), input.counts(), bottoms)?;
        recorder.build(&stored, input, false)?;
        self.submit(&recorder.finish()?)?;
        Ok(stored)
    }
}

impl Recorder {
    /// Moves the primitives of `bottom` to those of `geometries`, of which each has as many as at its creation.
    ///
    /// That is quicker than a build, but rays get slower the further the primitives move apart. A top level with an
    /// instance of `bottom` needs an update of its own afterwards.
    pub fn update_bottom_level(&mut self, bottom: &BottomLevel, geometries: &[Geometry]) -> Result<()> {
        self.device.check_owns(&bottom.device, "the bottom level")?;
        let input = self.use_geometries(geometries)?;
        self.build(&bottom.stored, input, true)
    }

    /// Replaces the instances of `top` with as many others, of the bottom levels that it was created with.
    pub fn update_top_level(&mut self, top: &TopLevel, instances: &[Instance]) -> Result<()> {
        self.device.check_owns(&top.device, "the top level")?;
        for (index, instance) in instances.iter().enumerate() {
            let is_kept = top.stored.bottoms.contains_key(&instance.bottom.stored.room.address);
            ensure!(is_kept, "instance {index} is of a bottom level that the top level was not created with");
        }
        let input = self.use_instances(instances)?;
        self.build(&top.stored, input, true)
    }

    fn use_geometries(&mut self, geometries: &[Geometry]) -> Result<Input> {
        geometries.iter().flat_map(Geometry::buffers).try_for_each(|buffer| self.use_buffer(buffer))?;
        geometries.iter().map(Geometry::lower).collect::<Result<_>>().map(Input)
    }

    fn use_instances(&mut self, instances: &[Instance]) -> Result<Input> {
        let device = &self.device;
        instances.iter().try_for_each(|instance| device.check_owns(&instance.bottom.device, "a bottom level"))?;
        let packed = device.create_buffer_from(&instances.iter().map(Instance::pack).collect::<Result<Vec<_>>>()?)?;
        self.use_buffer(&packed)?;
        let (data, range) =
            (Place::Span(packed.raw.memory()), Range::default().primitive_count(instances.len() as u32));
        Ok(Input(vec![gpu_ray::Geometry {
            shape: Shape::Instances,
            data,
            stride: INSTANCE_BYTES,
            is_opaque: false,
            range,
        }]))
    }

    fn build(&mut self, stored: &Arc<Stored>, input: Input, is_update: bool) -> Result<()> {
        let (built, given) = ((&stored.counts, stored.kind), (&input.counts(), input.kind()));
        ensure!(
            built == given,
            "a structure of {:?} {:?} is updated with {:?} {:?}",
            built.0,
            built.1,
            given.0,
            given.1
        );
        let target = stored.room;
        let source = is_update.then_some(target);
        let build = Build { kind: stored.kind, geometries: input.0, source, target, is_hasty: false };
        self.recording.retain(stored);
        self.recording.commands.structure_command(raw::StructureCommand::Build(vec![build]))
    }
}
