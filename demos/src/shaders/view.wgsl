// The camera, the clock and the display curve, which every scene has.

struct View {
    to_clip: mat4x4f,
    // Turns (x, y, 1) of clip space into the direction of its ray.
    rays: mat3x3f,
    eye: vec3f,
    seconds: f32,
}
@group(0) @binding(0) var<uniform> view: View;

const TAU = 6.2831853;

struct Ray { @builtin(position) clip: vec4f, @location(0) @interpolate(linear) direction: vec3f }

// One triangle over the whole frame, at the far plane.
@vertex fn cover(@builtin(vertex_index) i: u32) -> Ray {
    let corner = vec2f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1);
    return Ray(vec4f(corner, 1, 1), view.rays * vec3f(corner, 1));
}

// Rolls highlights off and applies a gamma of 2, with one root for each channel.
fn display(light: vec3f) -> vec3f {
    let lifted = light * (light + 0.45);
    return sqrt(lifted / (lifted + 0.42));
}

fn palette(turn: f32) -> vec3f {
    return 0.5 + 0.5 * cos(TAU * (turn + vec3f(0, 0.33, 0.67)));
}
