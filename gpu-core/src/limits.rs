//! The engine's limits. The driver reports these, and the stages size their tables by them.

use crate::{Error, Result};

/// Invocations in a subgroup, on every host.
pub const SUBGROUP_SIZE: usize = 8;
/// The largest allocation or image, whatever memory the machine has.
pub const MAX_ALLOCATION_BYTES: u64 = 1 << 46;
/// The largest buffer. Offsets inside one fit a word, and the last word of all is past the end of any.
pub const MAX_BUFFER_BYTES: u64 = (1 << 32) - 4;
/// The most bytes of a buffer that transform feedback, a kernel or an acceleration structure uses. Their offsets are signed.
pub const MAX_SIGNED_RANGE: u64 = (1 << 31) - 4096;
/// The most buffers that a device has at once, and the most views.
pub const MAX_LIVE_OBJECTS: u32 = (1 << 20) - 2;
/// The largest width or height of an image, a framebuffer or a viewport.
pub const MAX_IMAGE_SIZE: u32 = 16384;
/// The largest side of a 3D image.
pub const MAX_IMAGE_SIZE_3D: u32 = 4096;
/// The most layers of an image.
pub const MAX_LAYERS: u32 = 2048;
/// The most mip levels of an image.
pub const MAX_LEVELS: usize = 15;
/// The sample counts of attachments.
pub const SAMPLE_COUNTS: [u32; 4] = [1, 2, 4, 8];
/// The most elements of a texel buffer.
pub const MAX_TEXEL_BUFFER_ELEMENTS: u32 = 1 << 27;
/// Colour attachments of a pass.
pub const MAX_COLOR_ATTACHMENTS: usize = 8;
/// Viewports, each with its scissor.
pub const MAX_VIEWPORTS: usize = 16;
/// Clip distances of a vertex, and cull distances.
pub const MAX_CLIP_DISTANCES: u32 = 8;
/// Vertex buffers bound at once, and vertex attributes.
pub const MAX_VERTEX_BUFFERS: usize = 32;
/// Locations, of four components each, between two stages.
pub const MAX_LOCATIONS: u32 = 32;
/// Descriptor sets bound at once.
pub const MAX_DESCRIPTOR_SETS: usize = 8;
/// Bytes of push constants.
pub const MAX_PUSH_CONSTANT_BYTES: usize = 256;
/// Invocations in a workgroup, and along each of its axes.
pub const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;
/// Workgroups of a dispatch along each axis.
pub const MAX_WORKGROUP_COUNT: u32 = 65535;
/// Bytes of workgroup memory.
pub const MAX_WORKGROUP_BYTES: u32 = 65536;
/// Bits of a window coordinate below the pixel.
pub const SUBPIXEL_BITS: u32 = 8;
/// The largest point size and line width, in pixels.
pub const MAX_POINT_SIZE: f32 = 256.0;
/// The largest magnitude of a sampler's and a shader's level-of-detail bias together.
pub const MAX_LOD_BIAS: f32 = 16.0;
/// The most threads that one device works with.
pub const MAX_THREADS: usize = 1024;
/// Vertices of a patch, before and after the control shader.
pub const MAX_PATCH_VERTICES: u32 = 32;
/// The most segments that the tessellator cuts an edge into.
pub const MAX_TESSELLATION_LEVEL: u32 = 64;
/// Invocations of a geometry shader for one primitive.
pub const MAX_GEOMETRY_INVOCATIONS: u32 = 32;
/// Vertices that one invocation of a geometry shader emits.
pub const MAX_GEOMETRY_VERTICES: u32 = 1024;
/// Vertex streams of a geometry shader.
pub const MAX_STREAMS: usize = 4;
/// Buffers that transform feedback writes at once.
pub const MAX_CAPTURE_BUFFERS: usize = 4;
/// Bytes from one captured vertex to the next.
pub const MAX_CAPTURE_STRIDE: u32 = 2048;
/// Task or mesh workgroups that one draw, or one task, launches. Each axis has [`MAX_WORKGROUP_COUNT`].
pub const MAX_MESH_WORKGROUPS: u32 = 1 << 22;
/// Vertices, and primitives, of one mesh workgroup.
pub const MAX_MESH_OUTPUTS: u32 = 256;
/// Bytes that a task hands to its mesh workgroups.
pub const MAX_TASK_PAYLOAD_BYTES: u32 = 16384;

/// Refuses more than [`MAX_COLOR_ATTACHMENTS`].
pub fn check_color_count(count: usize) -> Result<()> {
    match count {
        ..=MAX_COLOR_ATTACHMENTS => Ok(()),
        _ => Err(Error::Invalid(format!("{count} colour attachments; the limit is {MAX_COLOR_ATTACHMENTS}"))),
    }
}
