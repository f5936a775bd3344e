//! The routine that runs one task or mesh workgroup, of either extension.

use super::record::{self, Record};
use super::resources::TextureClasses;
use super::vertex::{self, VertexInputs};
use super::workgroup::{self, Workgroup};
use crate::interface::Primitive;
use crate::ir::{Array, Builder, Op, Shared, StageOp, Value};
use crate::{Options, Routine, Scratch, Shader, Stage};
use gpu_core::Result;
use gpu_core::memory::OVERREAD_BYTES;
use std::mem::offset_of;
use std::sync::atomic::{AtomicBool, Ordering};

/// What shapes the routine, besides its shader and textures. Both records are empty for a task shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MeshKey {
    /// The record of a vertex.
    pub vertex: Record,
    /// The record of a primitive. Its `CullPrimitive` is zero for one that is kept.
    pub primitive: Record,
}

/// One workgroup. Its memory and all that it writes are cleared for it. A task shader uses none of the last three.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MeshWorkgroup {
    /// What a compute shader would have.
    pub workgroup: Workgroup,
    /// The draw.
    pub inputs: *const VertexInputs,
    /// The shader's `Interface::payload_bytes`, padded as a span is. A mesh shader only reads them.
    pub payload: *mut u8,
    /// Takes `Interface::output_vertices` records.
    pub vertices: *mut u32,
    /// Takes `Interface::output_primitives` records.
    pub primitives: *mut u32,
    /// Takes the vertex of each corner of that many primitives, which may be any number. It is padded as a span is.
    pub corners: *mut u32,
}

#[repr(C)]
struct Call {
    group: MeshWorkgroup,
    counts: *mut u32,
}

/// A compiled task or mesh stage.
pub struct MeshRoutine {
    routine: Routine,
    shader: Shader,
    key: MeshKey,
    subgroups_per_call: u32,
}

impl MeshRoutine {
    /// Compiles `shader` for this key and these textures.
    pub fn new(shader: &Shader, key: &MeshKey, classes: &TextureClasses, options: &Options) -> Result<Self> {
        let b = &Builder::new();
        let interface = shader.interface();
        let call = b.emit(Op::Argument, &[]);
        let array = |field| b.pointer_field(call, field);
        let place = |which| match which {
            Array::PrimitivesOut => {
                (&key.primitive, array(offset_of!(Call, group.primitives)), interface.output_primitives)
            }
            _ => (&key.vertex, array(offset_of!(Call, group.vertices)), interface.output_vertices),
        };
        let provide = |op, args: &[Value]| match op {
            StageOp::Read(which, word) => match place(which) {
                (_, _, 0) => b.word(0),
                (record, records, count) => record.load_back(b, records, b.umin(args[0], count - 1), word),
            },
            StageOp::Write(which, first) => {
                let (record, records, count) = place(which);
                record.store_run(b, records, args[0], b.and(args[1], b.ult(args[0], count)), first, &args[2..]);
                args[0]
            }
            StageOp::Shared(Shared::Payload) => array(offset_of!(Call, group.payload)),
            StageOp::Shared(Shared::Corners) => array(offset_of!(Call, group.corners)),
            StageOp::Shared(Shared::Counts) => array(offset_of!(Call, counts)),
            _ => vertex::of_draw(b, array(offset_of!(Call, group.inputs)), op),
        };
        let subgroups_per_call = workgroup::link_workgroup(b, shader, classes, call, provide);
        let name = format!("{} shader {}", shader.stage(), shader.0.name);
        let routine = Routine::new(&b.function(), &name, options)?;
        Ok(Self { routine, shader: shader.clone(), key: key.clone(), subgroups_per_call })
    }

    /// Runs a task workgroup, and gives how many mesh workgroups it starts along each axis: any numbers at all.
    ///
    /// # Safety
    /// The workgroup is as its fields say, the resources are live, and the textures have the compiled classes.
    pub unsafe fn run_task(&self, group: &MeshWorkgroup, scratch: &mut Scratch, stop: &AtomicBool) -> [u32; 3] {
        debug_assert_eq!(self.shader.stage(), Stage::Task);
        // SAFETY: the workgroup is as its fields say, the resources are live, and the textures have the compiled
        // classes.
        unsafe {
            group.payload.write_bytes(0, self.shader.interface().payload_bytes as usize);
            self.run(group, [0, 1, 1], scratch, stop)
        }
    }

    /// Runs a mesh workgroup, and gives how many vertices and primitives it has made: never more than it declares.
    ///
    /// # Safety
    /// As for [`Self::run_task`].
    pub unsafe fn run_mesh(&self, group: &MeshWorkgroup, scratch: &mut Scratch, stop: &AtomicBool) -> [u32; 2] {
        debug_assert_eq!(self.shader.stage(), Stage::Mesh);
        let interface = self.shader.interface();
        let max_vertices = interface.output_vertices;
        let max_primitives = interface.output_primitives;
        let corners = max_primitives * interface.output_primitive.map_or(0, Primitive::vertices);
        // SAFETY: the workgroup is as its fields say, and the resources are live and of the compiled classes.
        let [primitives, vertices, _] = unsafe {
            record::clear(group.vertices, &self.key.vertex, max_vertices);
            record::clear(group.primitives, &self.key.primitive, max_primitives);
            group.corners.write_bytes(0, corners as usize);
            // The older extension has no count of vertices.
            self.run(group, [0, max_vertices, 0], scratch, stop)
        };
        [vertices.min(max_vertices), primitives.min(max_primitives)]
    }

    unsafe fn run(
        &self,
        group: &MeshWorkgroup,
        initial: [u32; 3],
        scratch: &mut Scratch,
        stop: &AtomicBool,
    ) -> [u32; 3] {
        let mut counts = [0; 3 + OVERREAD_BYTES / 4];
        counts[..3].copy_from_slice(&initial);
        let call = Call { group: *group, counts: counts.as_mut_ptr() };
        // SAFETY: the promise to the caller.
        unsafe {
            group.workgroup.memory.write_bytes(0, self.shader.interface().workgroup_bytes as usize);
            self.routine.call(
                std::ptr::from_ref(&call).cast(),
                group.workgroup.table,
                self.subgroups_per_call,
                scratch,
                stop,
            );
        }
        scratch.pulse.beat.store(true, Ordering::Relaxed);
        [counts[0], counts[1], counts[2]]
    }
}
