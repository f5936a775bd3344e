//! The shaders of a graphics pipeline, and the checks of what each hands to the next.

use crate::{Result, ensure, raw, vk};
use gpu_core::state::FixedState;
use gpu_shader::Carried;
use gpu_shader::ir::{Array, Output};

/// Shaders that go together, in the order in which they run.
pub(crate) struct Stages(Vec<raw::Shader>);

impl Stages {
    /// Checks that each shader is given what it reads. The engine would give it zeros.
    pub fn new(shaders: Vec<raw::Shader>, state: &FixedState) -> Result<Self> {
        let lacks_task = shaders[0].stage() == raw::Stage::Mesh && shaders[0].interface().payload_bytes > 0;
        ensure!(!lacks_task, "the mesh shader reads a payload, but there is no task shader");
        shaders.windows(2).try_for_each(|pair| check_link(&pair[0], &pair[1]))?;
        let stages = Self(shaders);
        check_geometry(stages.get(raw::Stage::Geometry), state)?;
        Ok(stages)
    }

    pub fn all(&self) -> &[raw::Shader] {
        &self.0
    }

    pub fn get(&self, stage: raw::Stage) -> Option<&raw::Shader> {
        self.0.iter().find(|shader| shader.stage() == stage)
    }

    /// The shader whose vertices are captured and rasterized.
    pub fn before_fragments(&self) -> &raw::Shader {
        self.0.iter().rfind(|shader| shader.stage() != raw::Stage::Fragment).expect("a pipeline makes vertices")
    }
}

fn check_geometry(geometry: Option<&raw::Shader>, state: &FixedState) -> Result<()> {
    use vk::PrimitiveTopology as Topology;
    let (stream, topology) = (state.rasterization_stream, state.primitive_topology);
    let streams = geometry.map_or(0, |shader| shader.interface().streams) | 1;
    ensure!(streams.unbounded_shr(stream) & 1 != 0, "stream {stream} is drawn, but no geometry shader emits to it");
    let Some(taken) = geometry.and_then(|shader| shader.interface().input_primitive) else { return Ok(()) };
    let has_neighbours =
        (Topology::LINE_LIST_WITH_ADJACENCY..=Topology::TRIANGLE_STRIP_WITH_ADJACENCY).contains(&topology);
    ensure!(
        (taken.vertices() > 3) == has_neighbours,
        "the geometry shader takes {taken:?}, which {topology:?} does not give"
    );
    Ok(())
}

fn check_link(writer: &raw::Shader, reader: &raw::Shader) -> Result<()> {
    let (from, to) = (writer.stage(), reader.stage());
    let (given, needed) = (writer.interface().payload_bytes, reader.interface().payload_bytes);
    ensure!(given >= needed, "the {to} shader reads a payload of {needed} bytes, but the {from} shader has {given}");
    let recorded: Vec<_> = reader.reads(Array::VerticesIn).chain(reader.reads(Array::PatchIn)).collect();
    let is_read = |slot| reader.used_inputs().contains(&Carried::Slot(slot)) || recorded.contains(&Output::Slot(slot));
    for input in reader.interface().inputs.iter().filter(|input| is_read(input.slot)) {
        let written = writer.interface().outputs.iter().find(|output| output.slot == input.slot);
        ensure!(
            written.is_some_and(|output| output.scalar == input.scalar),
            "the {to} shader reads {:?} at location {}, component {}, but the {from} shader writes {}",
            input.scalar,
            input.slot / 4,
            input.slot % 4,
            written.map_or("nothing there".into(), |output| format!("{:?}", output.scalar))
        );
    }
    Ok(())
}
