//! Shaders from WGSL, and from IR or GLSL for what WGSL cannot say.

use gpu_shader::interface::Interface;
use gpu_shader::ir::{Builder, Builtin, Output, StageOp};
use gpu_shader::{Shader, Stage};
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// With none of naga's own checks, clamps or flips, which would hide the engine's.
pub fn spirv(wgsl: &str) -> Vec<u32> {
    let enable = if wgsl.contains("binding_array") { "enable wgpu_binding_array;\n" } else { "" };
    let wgsl = &format!("{enable}{wgsl}");
    let module = naga::front::wgsl::parse_str(wgsl).unwrap_or_else(|e| panic!("{}", e.emit_to_string(wgsl)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.unwrap_or_else(|e| panic!("{}", e.emit_to_string(wgsl)));
    let flags = spv::WriterFlags::empty();
    let options = spv::Options { lang_version: (1, 3), flags, force_loop_bounding: false, ..Default::default() };
    spv::write_vec(&module, &info, &options, None).unwrap()
}

/// A fragment shader, by way of `glslangValidator`.
pub fn glsl_fragment(source: &str) -> Shader {
    glsl(Stage::Fragment, source)
}

/// A shader of any stage, by way of `glslangValidator`.
pub fn glsl(stage: Stage, source: &str) -> Shader {
    shader(&glsl_module(stage, source), stage, "main")
}

pub fn glsl_module(stage: Stage, source: &str) -> Vec<u32> {
    let (ending, target) = match stage {
        Stage::Vertex => ("vert", "vulkan1.1"),
        Stage::Fragment if source.contains("GL_EXT_mesh_shader") => ("frag", "vulkan1.2"),
        Stage::Fragment => ("frag", "vulkan1.1"),
        Stage::Compute => ("comp", "vulkan1.1"),
        Stage::TessellationControl => ("tesc", "vulkan1.1"),
        Stage::TessellationEvaluation => ("tese", "vulkan1.1"),
        Stage::Geometry => ("geom", "vulkan1.1"),
        Stage::Task => ("task", "vulkan1.2"),
        Stage::Mesh => ("mesh", "vulkan1.2"),
        Stage::RayGeneration => ("rgen", "vulkan1.2"),
        Stage::Intersection => ("rint", "vulkan1.2"),
        Stage::AnyHit => ("rahit", "vulkan1.2"),
        Stage::ClosestHit => ("rchit", "vulkan1.2"),
        Stage::Miss => ("rmiss", "vulkan1.2"),
        Stage::Callable => ("rcall", "vulkan1.2"),
    };
    let (version, target) = if source.contains("GL_EXT_ray") { (460, "vulkan1.2") } else { (450, target) };
    test_modules::glsl(ending, &format!("--target-env {target}"), &format!("#version {version}\n{source}"))
}

pub fn shader(spirv: &[u32], stage: Stage, entry: &str) -> Shader {
    Shader::from_spirv(spirv, stage, entry, &[]).unwrap()
}

/// Hands a [`Vertex`](super::Vertex)'s colour on in each of the ways that it can be interpolated.
const PASS_THROUGH: &str = "
    struct In {
        @builtin(position) position: vec4f,
        @location(0) color: vec4f,
        @location(1) @interpolate(flat) flat_color: vec4f,
        @location(2) @interpolate(linear) linear_color: vec4f,
    }
    @vertex fn vertex(@location(0) position: vec4f, @location(1) color: vec4f) -> In {
        return In(position, color, color, color);
    }";

#[derive(Clone, PartialEq)]
pub struct Shaders {
    pub vertex: Shader,
    pub fragment: Option<Shader>,
}

impl Shaders {
    /// The entry points `vertex` and `fragment`.
    pub fn new(wgsl: &str) -> Self {
        let spirv = spirv(wgsl);
        let fragment = Some(shader(&spirv, Stage::Fragment, "fragment"));
        Self { vertex: shader(&spirv, Stage::Vertex, "vertex"), fragment }
    }

    /// The entry point `fragment`, which takes an `In`.
    pub fn fragment(wgsl: &str) -> Self {
        Self::new(&format!("{PASS_THROUGH}\n{wgsl}"))
    }

    /// A fragment shader that writes one expression of `in`.
    pub fn color(expression: &str) -> Self {
        Self::fragment(&format!("@fragment fn fragment(in: In) -> @location(0) vec4f {{ return {expression}; }}"))
    }

    /// Replaces the vertex shader by one that also writes channels of the colour to other outputs. Where those are
    /// integers, it converts them.
    pub fn routing(self, outputs: &[(Output, u8)]) -> Self {
        let b = Builder::new();
        let (input, write) =
            (|slot| b.stage(StageOp::Input(slot), &[]), |to, x| _ = b.stage(StageOp::Output(to), &[x]));
        (0..4).for_each(|i| write(Output::Position(i), input(i)));
        (0..12).for_each(|slot| write(Output::Slot(slot), input(4 + slot % 4)));
        for &(output, channel) in outputs {
            let (x, is_integer) = (input(4 + channel), matches!(output, Output::Layer | Output::ViewportIndex));
            write(output, if is_integer { b.trunc_to_int(x) } else { x });
        }
        Self { vertex: Shader::from_ir(Stage::Vertex, "routing", &b.finish(), Interface::default()), ..self }
    }

    /// A fragment shader whose colour is one, and then up to three built-ins, as floats.
    pub fn showing(builtins: &[Builtin]) -> Self {
        let b = Builder::new();
        let shown = |&builtin: &Builtin| match (builtin, b.stage(StageOp::Builtin(builtin), &[])) {
            (Builtin::ClipDistance(_) | Builtin::CullDistance(_) | Builtin::FragCoord(_), float) => float,
            (_, integer) => b.int_to_float(integer),
        };
        let channels = [b.float(1.0)].into_iter().chain(builtins.iter().map(shown)).chain([b.word(0); 3]);
        (0..4).zip(channels).for_each(|(slot, x)| _ = b.stage(StageOp::Output(Output::Slot(slot)), &[x]));
        let fragment = Shader::from_ir(Stage::Fragment, "showing", &b.finish(), Interface::default());
        Self { fragment: Some(fragment), ..Self::flat() }
    }

    /// Writes the provoking vertex's colour.
    pub fn flat() -> Self {
        Self::color("in.flat_color")
    }

    /// Also writes the provoking vertex's colour, but is long enough that hidden pixels are worth skipping.
    pub fn costly_flat() -> Self {
        Self::color("in.flat_color + max(sin(in.position) * cos(in.color) + exp(sin(in.color)) - 9.0, vec4f())")
    }
}
